//! Fields that several kinds share.

use crate::api::schema::{each_schema, schema_of};
use k8s_openapi::api::core::v1 as core;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::marker::PhantomData;

pub type TextMap = BTreeMap<String, String>;

pub const HOSTNAME_PREFIX: &str = "^[a-z0-9][a-z0-9-]{0,61}$";
pub const TAG: &str = "^tag:[a-zA-Z][a-zA-Z0-9-]*$";

/// A field of Kubernetes type `T` that goes into a Pod unread, so that newer subfields survive.
#[derive(Deserialize)]
#[serde(transparent, bound = "")]
pub struct Native<T> {
    pub value: Value,
    #[serde(skip)]
    schema: PhantomData<T>,
}

impl<T> Default for Native<T> {
    fn default() -> Self {
        Native { value: Value::Null, schema: PhantomData }
    }
}

impl<T: JsonSchema> JsonSchema for Native<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let mut schema = schema_of::<T>();
        // Kubernetes' descriptions would push a CRD past what `kubectl apply` can store.
        each_schema(&mut schema, &|keywords| drop(keywords.remove("description")));
        Schema::try_from(schema).unwrap_or_default()
    }
}

/// Rust's defaults are not the API's: a CRD states only those that are named with `extend`.
pub fn no_defaults(schema: &mut Schema) {
    let fields = schema.get_mut("properties").and_then(Value::as_object_mut);
    for field in fields.into_iter().flatten().filter_map(|(_, field)| field.as_object_mut()) {
        field.remove("default");
        if let Some(stated) = field.remove("x-default") {
            field.insert("default".into(), stated);
        }
    }
}

/// Declares a struct of the API: camelCase, and every field optional unless listed as `required`.
macro_rules! api_struct {
    ($($(#[$attribute:meta])* pub struct $name:ident $fields:tt)*) => {$(
        #[derive(Default, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default, rename_all = "camelCase")]
        #[schemars(transform = crate::api::specs::no_defaults)]
        $(#[$attribute])*
        pub struct $name $fields
    )*};
}
pub(crate) use api_struct;

api_struct! {
    // The status of a kind that has conditions alone.
    pub struct NoStatus {}

    // Fields that have one meaning in every kind that has them.
    pub struct CommonSpec {
        pub tags: Vec<String>,
        pub tailnet: String,
    }

    #[schemars(extend("required" = ["name"]))]
    pub struct Variable {
        #[schemars(pattern(r"^[-._a-zA-Z][-._a-zA-Z0-9]*$"))]
        pub name: String,
        /// `$(NAME)` stands for a variable defined before this one.
        pub value: String,
    }
}

pub type Affinity = Native<core::Affinity>;
pub type Tolerations = Native<Vec<core::Toleration>>;
pub type PullSecrets = Native<Vec<core::LocalObjectReference>>;
pub type Resources = Native<core::ResourceRequirements>;
pub type PodSecurity = Native<core::PodSecurityContext>;
pub type ContainerSecurity = Native<core::SecurityContext>;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub enum PullPolicy {
    Always,
    Never,
    IfNotPresent,
}

impl PullPolicy {
    pub fn word(self) -> &'static str {
        match self {
            PullPolicy::Always => "Always",
            PullPolicy::Never => "Never",
            PullPolicy::IfNotPresent => "IfNotPresent",
        }
    }
}
