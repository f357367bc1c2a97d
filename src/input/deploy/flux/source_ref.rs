//! A Flux pointer's reference to its source.

use serde::Deserialize;

/// `flux bootstrap` and the Flux Operator give this name to the source that they start from.
pub const BOOTSTRAP_NAME: &str = "flux-system";

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct SourceRef {
    pub kind: String,
    pub name: String,
    pub namespace: String,
}
