//! Hashes of the inputs to a Pod template. They tell a resource's own edit from a change that many resources share.

use crate::api::Object;
use crate::api::names::annotation::UNPRIVILEGED;
use crate::api::specs::ProxyClassSpec;
use crate::settings::Settings;
use crate::text::digest;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct TemplateHashes {
    /// A hash of what the resource itself specifies for its Pods.
    pub own: String,
    /// A hash of the settings and the version of tsk8s, and one of the ProxyClass.
    pub shared: Vec<String>,
}

impl TemplateHashes {
    /// The chosen class and the privilege are added here, so `own` need not include them.
    pub fn new(
        settings: &Settings,
        parent: &Object,
        class: &ProxyClassSpec,
        own: impl std::fmt::Display,
    ) -> TemplateHashes {
        // A new default class is a change of the settings.
        let chosen = if class.name == settings.default_class { "" } else { &class.name };
        let shared = [&settings.pod_digest, &class.digest].into_iter().filter(|it| !it.is_empty()).cloned().collect();
        let privilege = parent.annotation(UNPRIVILEGED).unwrap_or_default();
        TemplateHashes { own: digest(format!("{chosen} {privilege} {own}"), 8), shared }
    }
}
