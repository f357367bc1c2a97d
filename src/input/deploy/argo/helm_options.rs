//! The fields of a source's `helm`.

use crate::json::lenient_text;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    pub release_name: String,
    pub namespace: String,
    pub value_files: Vec<String>,
    pub ignore_missing_value_files: bool,
    pub values: Option<String>,
    pub values_object: Option<Map<String, Value>>,
    pub parameters: Vec<NamedValue>,
    pub file_parameters: Vec<NamedFile>,
    pub skip_crds: bool,
    #[serde(deserialize_with = "lenient_text")]
    pub kube_version: String,
    pub api_versions: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NamedValue {
    pub name: String,
    #[serde(deserialize_with = "lenient_text")]
    pub value: String,
    pub force_string: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NamedFile {
    pub name: String,
    pub path: String,
}
