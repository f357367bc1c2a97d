//! A Flux HelmRelease.

use super::source::Source;
use super::source_ref::SourceRef;
use super::substitution::is_readable;
use super::{CommonMetadata, KubeConfig, SUSPENDED, place};
use crate::input::build::{Additions, Chart, Release, values};
use crate::input::deploy::context::{Context, note_stand_in, note_unknown_values};
use crate::input::deploy::spec::typed;
use crate::input::deploy::unit::{Tool, Unit};
use crate::input::document::content::Content;
use crate::input::document::file::File;
use crate::input::document::item::Item;
use crate::input::document::origin::{Generator, Located};
use crate::json::{as_text, lenient_text};
use crate::text::{cut, digest, or_default};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::path::Path;
use std::sync::Arc;

/// As in Helm.
const LONGEST_NAME: usize = 53;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    chart: ChartTemplate,
    chart_ref: Option<SourceRef>,
    release_name: String,
    target_namespace: String,
    suspend: bool,
    kube_config: KubeConfig,
    values: Map<String, Value>,
    values_from: Vec<ValuesReference>,
    post_renderers: Vec<PostRenderer>,
    common_metadata: CommonMetadata,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ChartTemplate {
    spec: ChartSpec,
}

/// Also the spec of a HelmChart.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ChartSpec {
    /// A name, or a path in a git repository.
    chart: String,
    #[serde(deserialize_with = "lenient_text")]
    version: String,
    source_ref: SourceRef,
    values_files: Vec<String>,
    ignore_missing_values_files: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ValuesReference {
    kind: String,
    name: String,
    values_key: String,
    target_path: String,
    optional: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PostRenderer {
    kustomize: Patches,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Patches {
    patches: Vec<Value>,
    images: Vec<Value>,
    /// This and the next are those of the API's beta versions.
    patches_strategic_merge: Vec<Value>,
    patches_json6902: Vec<Value>,
}

/// The merged result of `values` and `valuesFrom`.
struct Values {
    known: Value,
    /// The last first.
    files: Vec<Arc<File>>,
    /// Each source whose contents cannot be read, with a fingerprint that changes when they do.
    unknown: Vec<(String, String)>,
}

/// A chart that is not at hand.
struct NoChart {
    why: String,
    /// Everything that is known about the chart, for its digest.
    identity: String,
}

type Pointer<'a> = (&'a Unit, &'a Item);

pub fn expand(cx: &Context, parent: &Unit, pointer: &Located) -> Unit {
    let written = pointer.item.value()["spec"].take();
    let parsed = typed::<Spec>(&written);
    let suspended = parsed.as_ref().is_ok_and(|spec| spec.suspend).then_some(SUSPENDED);
    let mut unit = parent.below(pointer, Tool::Helm, suspended, suspended);
    let read = parsed.and_then(|spec| Ok((read_values(cx, (parent, &pointer.item), &spec, &mut unit)?, spec)));
    let (mut values, spec) = match read {
        Ok(read) => read,
        Err(why) => {
            // The values that cannot be read may be in a ConfigMap, which is in no digest here.
            unit.add_unread(why, &format!("{written} {}", referenced_values(cx, (parent, &pointer.item), &written)));
            return unit;
        }
    };
    unit.default_namespace = or_default(&spec.target_namespace, parent.namespace_of(&pointer.item)).into();
    place(&mut unit, &spec.kube_config, spec.suspend);
    let name = release_name(&spec, &pointer.item.name);
    match find_chart(cx, (parent, &pointer.item), &spec, &mut unit, &mut values.files) {
        Ok(chart) => {
            let release = Release::new(&name, &unit.default_namespace, chart, values.known.clone());
            let origin = Generator { object: pointer.clone(), values: values.files };
            let renderers = Vec::from_iter(spec.post_renderers.iter().map(|it| it.kustomize.additions()));
            let unseen = cx.repository.render(&mut unit, release, origin, &renderers);
            values
                .unknown
                .extend(unseen.into_iter().map(|(path, variable)| (format!("{path}: {variable}"), String::new())));
            spec.common_metadata.add_to(&mut unit);
            note_unknown_values(&mut unit, &values.unknown, &values.known);
        }
        Err(NoChart { why, identity }) => {
            let (renderers, metadata) = (&written["postRenderers"], &written["commonMetadata"]);
            let inputs = format!("{identity} {name} {} {:?} {renderers} {metadata}", values.known, values.unknown);
            unit.add_unread(why, &inputs);
        }
    }
    unit
}

fn release_name(spec: &Spec, own_name: &str) -> String {
    let name = match (spec.release_name.as_str(), spec.target_namespace.as_str()) {
        ("", "") => own_name.to_owned(),
        ("", namespace) => format!("{namespace}-{own_name}"),
        (chosen, _) => chosen.to_owned(),
    };
    if name.len() > LONGEST_NAME { format!("{}-{}", cut(&name, LONGEST_NAME - 13), digest(&name, 12)) } else { name }
}

fn referenced_values(cx: &Context, pointer: Pointer, spec: &Value) -> String {
    let references = typed::<Vec<ValuesReference>>(&spec["valuesFrom"]).unwrap_or_default();
    let found = references.iter().filter_map(|it| cx.catalog.get(pointer, &it.kind, "", &it.name));
    found.map(|definition| definition.object.item.text().to_owned()).collect()
}

/// Later sources override earlier ones, and `values` overrides them all, except for those that have a `targetPath`.
fn read_values(cx: &Context, pointer: Pointer, spec: &Spec, unit: &mut Unit) -> Result<Values, String> {
    let mut all = Values { known: values::empty(), files: Vec::new(), unknown: Vec::new() };
    let mut at_paths = Vec::new();
    for (index, reference) in spec.values_from.iter().enumerate() {
        let (title, key) =
            (format!("{}/{}", reference.kind, reference.name), or_default(&reference.values_key, "values.yaml"));
        let source = cx.catalog.get(pointer, &reference.kind, "", &reference.name);
        let object = source.as_ref().map(|source| source.object.item.value());
        let entry = object.as_ref().map(|it| it["data"].get(key).or(it["stringData"].get(key)).map(as_text));
        let text = match entry {
            Some(Some(text)) if is_readable(&reference.kind, &text) => text,
            Some(None) if reference.optional => continue,
            Some(None) => return Err(format!("takes values from {title}, which has no {}", cut(key, 100))),
            _ if reference.target_path.is_empty() => {
                all.unknown.push((title, entry.flatten().unwrap_or_default()));
                continue;
            }
            // An unknown value becomes a variable, so that it shows wherever the chart puts it.
            _ => {
                let name = format!("valuesFrom{index}");
                let fingerprint = format!("{title} {key} {}", entry.flatten().unwrap_or_default());
                Arc::make_mut(&mut unit.fingerprints).insert(name.clone(), fingerprint);
                format!("${{{name}}}")
            }
        };
        if reference.target_path.is_empty() {
            let parsed = values::parse(&Content::new(text.as_str()));
            values::merge(
                &mut all.known,
                &parsed.map_err(|why| format!("takes values from {title}, whose {key} {why}"))?,
            );
            let file = source.map(|it| it.file_with(&text).unwrap_or_else(|| it.object.file().clone()));
            all.files.splice(0..0, file);
        } else {
            at_paths.push((&reference.target_path, text));
        }
    }
    values::merge(&mut all.known, &spec.values.clone().into());
    for (path, text) in at_paths {
        let quoted = ['"', '\''].iter().find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote));
        let value = quoted.map_or_else(|| values::typed(&text), Value::from);
        values::set(&mut all.known, path, value).map_err(|why| format!("has an unusable targetPath: {why}"))?;
    }
    Ok(all)
}

fn find_chart(
    cx: &Context,
    pointer: Pointer,
    spec: &Spec,
    unit: &mut Unit,
    files: &mut Vec<Arc<File>>,
) -> Result<Arc<Chart>, NoChart> {
    let wanted = match &spec.chart_ref {
        None => spec.chart.spec.clone(),
        Some(reference) if reference.kind == "HelmChart" => {
            let found = cx.catalog.get(pointer, "HelmChart", &reference.namespace, &reference.name);
            let mut wanted =
                found.and_then(|it| typed::<ChartSpec>(&it.object.item.value()["spec"]).ok()).unwrap_or_else(|| {
                    ChartSpec { chart: reference.name.clone(), source_ref: reference.clone(), ..ChartSpec::default() }
                });
            wanted.source_ref.namespace.clone_from(&reference.namespace);
            wanted
        }
        // An OCIRepository that is not among the files is most often named after its chart.
        Some(reference) => {
            ChartSpec { chart: reference.name.clone(), source_ref: reference.clone(), ..ChartSpec::default() }
        }
    };
    let source = Source::find(cx, pointer, &wanted.source_ref);
    let identity = format!("{} {} {:?} {}", wanted.chart, wanted.version, wanted.values_files, source.identity);
    let chart = chart_from(cx, &wanted, &source, unit, files).map_err(|why| NoChart { why, identity })?;
    if chart.is_stand_in() {
        note_stand_in(unit, source.spec.as_ref().map_or("", |spec| &spec.url));
    }
    Ok(chart)
}

fn chart_from(
    cx: &Context,
    wanted: &ChartSpec,
    source: &Source,
    unit: &mut Unit,
    files: &mut Vec<Arc<File>>,
) -> Result<Arc<Chart>, String> {
    let charts = cx.repository.charts;
    let remote = match (source.reference.kind.as_str(), &source.spec) {
        ("HelmRepository", Some(spec)) => Some(spec.chart(&wanted.chart, &wanted.version)),
        ("OCIRepository", Some(spec)) => Some(spec.chart_in_registry()),
        _ => None,
    };
    let last_step = wanted.chart.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let name = remote.as_ref().map_or(last_step, |remote| &remote.name);
    let unusable = |why: String| format!("has the chart {}, which {why}", cut(name, 100));
    if let Some(remote) = &remote {
        let chart = charts.remote(remote).map_err(unusable)?;
        return with_values_files(&chart, wanted, |path| chart.file(path));
    }
    let stager = match source.files(cx, unit) {
        Ok(stager) => stager,
        Err(why) => return charts.replacement(name, &wanted.version).ok_or_else(|| unusable(why)),
    };
    let (view, root) = (&stager.view, Path::new(""));
    let in_source = |path: &str| source.path_of(path.trim_start_matches('/'));
    let found = view.find(root, in_source(&wanted.chart)).map_err(|why| unusable(why.to_string()))?;
    let read = |path: &str| view.read(root, &in_source(path)).ok();
    files.extend(wanted.values_files.iter().rev().filter_map(|path| read(path)));
    with_values_files(&charts.local(view, &found), wanted, |path| Some(read(path)?.content.clone()))
}

/// `valuesFiles` take the place of the chart's own `values.yaml`.
fn with_values_files(
    chart: &Arc<Chart>,
    wanted: &ChartSpec,
    read: impl Fn(&str) -> Option<Arc<Content>>,
) -> Result<Arc<Chart>, String> {
    if wanted.values_files.is_empty() || chart.is_stand_in() {
        return Ok(chart.clone());
    }
    let mut merged = values::empty();
    for path in &wanted.values_files {
        let unusable = |why: String| format!("has values in {}, which {why}", cut(path, 200));
        match read(path) {
            Some(content) => values::merge(&mut merged, &values::parse(&content).map_err(unusable)?),
            None if wanted.ignore_missing_values_files => {}
            None => return Err(unusable("does not exist".into())),
        }
    }
    chart.with_values_file(&merged).map_err(|why| why.to_string())
}

impl Patches {
    fn additions(&self) -> Additions {
        let merges = self.patches_strategic_merge.iter().map(|patch| serde_json::json!({"patch": patch.to_string()}));
        let operations = self
            .patches_json6902
            .iter()
            .map(|it| serde_json::json!({"patch": it["patch"].to_string(), "target": it["target"]}));
        let patches = self.patches.iter().cloned().chain(merges).chain(operations).collect();
        Additions { patches, images: self.images.clone(), ..Additions::default() }
    }
}
