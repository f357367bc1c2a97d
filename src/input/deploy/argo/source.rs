//! One of an Application's sources.

use super::{directory, helm_options, kustomize};
use crate::json::lenient_text;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Source {
    #[serde(rename = "repoURL")]
    pub repo_url: String,
    pub path: String,
    #[serde(deserialize_with = "lenient_text")]
    pub target_revision: String,
    pub chart: String,
    #[serde(rename = "ref")]
    pub name: String,
    pub helm: helm_options::Options,
    pub kustomize: kustomize::Options,
    pub directory: directory::Options,
}
