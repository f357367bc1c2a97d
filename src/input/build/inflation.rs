//! An entry of a kustomization's `helmCharts`.

use super::charts::Charts;
use super::kustomization::lowered;
use super::pull::RemoteChart;
use super::release::Release;
use super::values;
use crate::input::document::file::File;
use crate::input::revision::{Found, View};
use crate::json::lenient_text;
use crate::text::{cut, or_default};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::path::Path;
use std::sync::Arc;

/// Its fields' names are in lower case. The aliases are those of `helmChartInflationGenerator`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HelmChart {
    #[serde(alias = "chartname")]
    pub name: String,
    #[serde(alias = "chartversion", deserialize_with = "lenient_text")]
    version: String,
    #[serde(alias = "chartrepourl")]
    repo: String,
    #[serde(rename = "charthome")]
    pub chart_home: String,
    #[serde(rename = "releasename")]
    release_name: String,
    #[serde(alias = "releasenamespace")]
    pub namespace: String,
    #[serde(rename = "valuesfile", alias = "values")]
    values_file: String,
    #[serde(rename = "additionalvaluesfiles")]
    additional_values_files: Vec<String>,
    #[serde(rename = "valuesinline", alias = "valueslocal")]
    values_inline: Map<String, Value>,
    #[serde(rename = "valuesmerge")]
    values_merge: String,
    #[serde(rename = "includecrds")]
    includes_crds: bool,
    #[serde(rename = "skiphooks")]
    skips_hooks: bool,
    #[serde(rename = "apiversions")]
    api_versions: Vec<String>,
    #[serde(rename = "kubeversion", deserialize_with = "lenient_text")]
    kube_version: String,
}

impl HelmChart {
    pub fn parse(entry: &Value) -> Result<HelmChart, String> {
        let mut entry = lowered(entry.clone());
        if let Some(fields) = entry.as_object_mut() {
            fields.retain(|_, field| !field.is_null());
        }
        serde_path_to_error::deserialize(entry).map_err(|error| format!("has an unusable {}", error.path()))
    }

    /// The values files that can be read, the last first.
    pub fn values_files(&self, view: &View, folder: &Path) -> Vec<Arc<File>> {
        let names = [&self.values_file].into_iter().chain(&self.additional_values_files).rev();
        names.filter_map(|name| view.read(folder, name).ok()).collect()
    }

    /// The error is worded to follow the chart's name.
    pub fn release(&self, charts: &Charts, view: &View, folder: &Path) -> Result<Release, String> {
        let home = Path::new(or_default(&self.chart_home, "charts"));
        // kustomize keeps what it has downloaded in the first of these.
        let copies = [home.join(format!("{}-{}", self.name, self.version)).join(&self.name), home.join(&self.name)];
        let copy = if self.repo.is_empty() || self.version.is_empty() { &copies[1] } else { &copies[0] };
        let chart = match view.find(folder, copy) {
            Ok(found @ Found::Folder(_)) => charts.local(view, &found),
            _ => charts.remote(&RemoteChart::new(&self.repo, &self.name, &self.version))?,
        };
        let read = |name: &str| {
            let file = view.read(folder, name).map_err(|why| why.to_string());
            file.and_then(|file| values::parse(&file.content))
                .map_err(|why| format!("has values in {}, which {why}", cut(name, 200)))
        };
        let mut all = match self.values_file.as_str() {
            "" if self.values_merge == "merge" => {
                chart.file("values.yaml").map_or(Ok(values::empty()), |it| values::parse(&it))?
            }
            "" => values::empty(),
            name => read(name)?,
        };
        let mut inline = Value::Object(self.values_inline.clone());
        match self.values_merge.as_str() {
            _ if self.values_inline.is_empty() => {}
            "replace" => all = inline,
            "merge" => {
                values::merge(&mut inline, &all);
                all = inline;
            }
            _ => values::merge(&mut all, &inline),
        }
        for name in &self.additional_values_files {
            values::merge(&mut all, &read(name)?);
        }
        let (name, namespace) =
            (or_default(&self.release_name, "release-name"), or_default(&self.namespace, "default"));
        Ok(Release {
            kube_version: self.kube_version.clone(),
            api_versions: self.api_versions.clone(),
            skips_crds: !self.includes_crds,
            skips_hooks: self.skips_hooks,
            ..Release::new(name, namespace, chart, all)
        })
    }
}
