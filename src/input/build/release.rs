//! A chart with its values.

use super::chart::{Chart, calls_random_function};
use super::values;
use serde::Serialize;
use serde_json::{Value, json};
use std::sync::Arc;

#[derive(Clone)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub chart: Arc<Chart>,
    pub values: Value,
    /// They override `values`.
    pub parameters: Vec<Parameter>,
    /// Empty for the usual one.
    pub kube_version: String,
    pub api_versions: Vec<String>,
    pub skips_crds: bool,
    pub skips_hooks: bool,
}

/// A `--set`, or a `--set-string`.
#[derive(Clone, Serialize)]
pub struct Parameter {
    pub name: String,
    pub value: String,
    pub is_text: bool,
}

impl Release {
    pub fn new(name: &str, namespace: &str, chart: Arc<Chart>, values: Value) -> Release {
        Release {
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            chart,
            values,
            parameters: Vec::new(),
            kube_version: String::new(),
            api_versions: Vec::new(),
            skips_crds: false,
            skips_hooks: false,
        }
    }

    /// Two releases with the same digest render the same objects.
    pub fn digest(&self) -> String {
        let Release { name, namespace, chart, values, parameters, kube_version, api_versions, skips_crds, skips_hooks } =
            self;
        let all = json!([
            name,
            namespace,
            chart.digest,
            values,
            parameters,
            kube_version,
            api_versions,
            skips_crds,
            skips_hooks
        ]);
        crate::text::digest(all.to_string(), 32)
    }

    /// With the parameters in them.
    pub(super) fn all_values(&self) -> Value {
        let mut all = self.values.clone();
        for Parameter { name, value, is_text } in &self.parameters {
            // Helm reports a path that is not one.
            let _ = values::set(&mut all, name, if *is_text { value.as_str().into() } else { values::typed(value) });
        }
        all
    }

    /// Many charts take templates in their values.
    pub(super) fn may_be_random(&self) -> bool {
        self.chart.may_be_random() || calls_random_function(self.all_values().to_string().as_bytes())
    }
}
