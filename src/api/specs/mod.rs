//! The `tailscale.com/v1alpha1` types. Their doc comments are the CRDs' descriptions.
//!
//! Reconcilers write status as JSON, so the status types only give the CRDs their schema.

mod common;
mod connector;
mod dns_config;
mod peer_relay;
mod proxy_class;
mod proxy_group;
mod recorder;
mod tailnet;

pub use common::*;
pub use connector::*;
pub use dns_config::*;
pub use peer_relay::*;
pub use proxy_class::*;
pub use proxy_group::*;
pub use recorder::*;
pub use tailnet::*;

use super::{Object, Problem};
use serde::de::DeserializeOwned;

/// A resource's spec, and the paths of the fields in it that this version does not know.
pub fn read<T: DeserializeOwned>(resource: &Object) -> Result<(T, Vec<String>), Problem> {
    let spec = resource.body().get_mut("spec").map_or_else(|| serde_json::json!({}), serde_json::Value::take);
    let mut unknown = Vec::new();
    let mut note = |path: serde_ignored::Path| unknown.push(format!("spec.{}", path.to_string().replace("?.", "")));
    let spec =
        serde_path_to_error::deserialize(serde_ignored::Deserializer::new(spec, &mut note)).map_err(|error| {
            let field = format!("spec.{}", error.path());
            Problem::new(field.trim_end_matches('.'), format!("{}; correct this value", error.inner()))
        })?;
    Ok((spec, unknown))
}
