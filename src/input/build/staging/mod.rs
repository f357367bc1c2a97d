//! Goes through a kustomization's references, and decides which of them kustomize may follow.
//!
//! The files may be a stranger's. kustomize sees only a copy, in which every reference has been checked, and its own
//! rule keeps it from reading a file outside that. What is remote, outside the repository or a plugin's is left out
//! and reported, so the rest still builds.

use super::charts::{CHART_FILE, Charts};
use super::inflation::HelmChart;
use super::kustomization::{self, Additions, Use};
use super::plugins;
use super::release::Release;
use super::staged::{LeftOut, Part, Staged};
use crate::input::document::content::Content;
use crate::input::document::file::File;
use crate::input::document::origin::{Generator, Located};
use crate::input::parallel::lock;
use crate::input::revision::{Exclusions, Found, Unreachable, View};
use crate::json::Json;
use crate::text::{cut, digest, or_default, without_secrets};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

const DEEPEST: usize = 50;
const MOST_LEFT_OUT: usize = 1000;

/// Stages the kustomizations of one view.
pub struct Stager<'a> {
    pub view: View,
    charts: &'a Charts<'a>,
    excluded: &'a Exclusions,
    /// Without additions.
    done: Mutex<HashMap<PathBuf, Arc<Staged>>>,
}

/// One kustomization, while its references are gone through.
struct Draft<'a> {
    stager: &'a Stager<'a>,
    folder: &'a Path,
    /// The folders that include this one, and itself.
    chain: Vec<&'a Path>,
    file: Arc<File>,
    namespace: String,
    parts: Vec<Part>,
    left_out: Vec<LeftOut>,
    other_inputs: Vec<Arc<File>>,
    fetches: bool,
}

fn is_remote(path: &str) -> bool {
    let host = path.split('/').next().unwrap_or_default();
    path.contains("://")
        || path.starts_with("git::")
        || host.contains(['@', ':'])
        || (host.trim_matches('.').contains('.') && path.contains('/'))
}

/// A URL's query or login may be a credential.
fn shown(reference: &str) -> String {
    without_secrets(cut(reference.split(['?', '\n']).next().unwrap_or_default(), 200))
}

impl<'a> Stager<'a> {
    pub fn new(view: View, charts: &'a Charts<'a>, excluded: &'a Exclusions) -> Stager<'a> {
        Stager { view, charts, excluded, done: Mutex::default() }
    }

    /// A folder without a kustomization gets one, as Flux would give it.
    pub fn stage(&self, folder: &Path, additions: &Additions) -> Arc<Staged> {
        self.stage_within(folder, additions, &[])
    }

    /// A release with a post-renderer's patches and images, each of which sees what the one before it gave.
    pub fn stage_release(
        &self,
        release: &Release,
        origin: &Arc<Generator>,
        renderers: &[Additions],
    ) -> Option<Arc<Staged>> {
        let (path, release) = (PathBuf::from("chart.yaml"), Box::new(release.clone()));
        let mut inner = (format!("./{}", path.display()), Part::Chart { path, release, origin: origin.clone() });
        let mut outermost = None;
        for additions in renderers {
            let mut draft = Draft::new(self, Path::new(""), &[], origin.object.file().clone());
            let mut value = json!({});
            additions.add_to(&mut value);
            draft.take_references(&mut value);
            value["resources"] = json!([inner.0]);
            draft.parts.push(inner.1);
            let staged = Arc::new(draft.finish(value));
            inner = (format!("../{}", staged.name), Part::Folder { staged: staged.clone(), usage: Use::Resource });
            outermost = Some(staged);
        }
        outermost
    }

    fn stage_within(&self, folder: &Path, additions: &Additions, chain: &[&Path]) -> Arc<Staged> {
        let is_as_it_is = *additions == Additions::default();
        if is_as_it_is && let Some(staged) = lock(&self.done).get(folder) {
            return staged.clone();
        }
        let mut draft = Draft::new(self, folder, chain, self.view.tree.empty_file(folder));
        let mut value = draft.read_kustomization();
        additions.add_to(&mut value);
        draft.namespace = value.text("namespace").to_owned();
        draft.take_references(&mut value);
        draft.take_charts(&mut value);
        let staged = Arc::new(draft.finish(value));
        if is_as_it_is {
            lock(&self.done).insert(folder.to_owned(), staged.clone());
        }
        staged
    }

    /// Flux lists every YAML file below a folder, and stops at each folder that has a kustomization.
    fn generated_resources(&self, folder: &Path) -> Vec<String> {
        let (view, mut resources) = (&self.view, Vec::new());
        view.walk(folder, &mut |path, found| {
            let is_yaml = path.extension().is_some_and(|it| it == "yaml" || it == "yml");
            let is_resource = match found {
                Ok(Found::Folder(inner)) if kustomization::file_in(view, inner).is_some() => true,
                Ok(Found::Folder(inner)) => return view.file_in(inner, CHART_FILE).is_none(),
                Ok(Found::File(_)) if !is_yaml => false,
                Ok(Found::File(file)) => view.tree.read(file).map_or(true, |file| {
                    file.content.may_hold_objects()
                        && file.content.mentions("apiVersion")
                        && file.content.mentions("kind")
                }),
                Err(Unreachable::NotFound) => false,
                Err(_) => is_yaml || path.extension().is_none(),
            };
            if is_resource {
                resources.push(format!("./{}", path.display()));
            }
            false
        });
        resources
    }
}

impl<'a> Draft<'a> {
    fn new(stager: &'a Stager<'a>, folder: &'a Path, chain: &[&'a Path], file: Arc<File>) -> Draft<'a> {
        let (namespace, parts, left_out, other_inputs, fetches) = Default::default();
        Draft {
            stager,
            folder,
            chain: [chain, &[folder]].concat(),
            file,
            namespace,
            parts,
            left_out,
            other_inputs,
            fetches,
        }
    }

    fn view(&self) -> &'a View {
        &self.stager.view
    }

    fn read_kustomization(&mut self) -> Value {
        let Some(path) = kustomization::file_in(self.view(), self.folder) else {
            return json!({"resources": self.stager.generated_resources(self.folder)});
        };
        let parsed = self.view().tree.read(&path).map_err(|error| error.to_string()).and_then(|file| {
            self.file = file;
            kustomization::parse(&self.file.content).map_err(|error| error.to_string())
        });
        parsed.unwrap_or_else(|why| {
            let (name, file) = (path.file_name().unwrap_or_default().to_string_lossy(), self.file.clone());
            self.leave_out(&name, why, file.content.digest(), Use::Patch);
            json!({"resources": []})
        })
    }

    /// `inputs` is all that is known of what is left out.
    fn leave_out(&mut self, reference: &str, why: impl ToString, inputs: &str, usage: Use) {
        self.left_out.push(LeftOut {
            folder: self.view().tree.name_of(self.folder),
            reference: shown(reference),
            why: why.to_string(),
            digest: digest(format!("{reference} {inputs}"), 32),
            alters_others: !matches!(usage, Use::Resource | Use::Generator),
        });
    }

    fn take_references(&mut self, kustomization: &mut Value) {
        kustomization::each_reference(kustomization, &mut |reference, usage| match self.take(reference, usage) {
            Some(copy) => {
                *reference = copy;
                true
            }
            None => false,
        });
    }

    /// The reference to its copy, or `None` if it is left out.
    fn take(&mut self, reference: &str, usage: Use) -> Option<String> {
        let is_plugin = matches!(usage, Use::Generator | Use::Transformer);
        if is_plugin && (reference.contains('\n') || reference.starts_with('{')) {
            return self.take_plugins("a plugin", &Content::new(reference), usage);
        }
        let (key, path) = kustomization::split_key(reference, usage);
        let copy = match self.view().find(self.folder, path) {
            Ok(found)
                if matches!(usage, Use::Resource | Use::Component) && self.stager.excluded.cover(found.path()) =>
            {
                None
            }
            Ok(Found::Folder(folder)) => self.take_folder(path, &folder, usage),
            Ok(Found::File(file)) => self.take_file(path, &file, usage),
            Err(why) => self.take_unreachable(path, why, usage),
        };
        Some(format!("{key}{}", copy?))
    }

    fn take_unreachable(&mut self, path: &str, why: Unreachable, usage: Use) -> Option<String> {
        let is_remote = why == Unreachable::NotFound && is_remote(path);
        if usage == Use::Secret && why == Unreachable::NotFound && !is_remote {
            // Such a file is often kept out of git, and a Secret's values are never used.
            let name = Path::new(path).file_name().unwrap_or_default();
            return Some(self.add_copy(
                Path::new(&format!(".{}", self.parts.len())).join(name),
                File::empty(path.into()),
                usage,
            ));
        }
        if self.stager.excluded.cover(&self.folder.join(path)) {
            return None;
        }
        match why {
            _ if is_remote && path.to_lowercase().contains("file:") => {
                self.leave_out(path, Unreachable::Outside, "", usage)
            }
            _ if is_remote && self.stager.charts.builder.allows_remote => {
                self.fetches = true;
                return Some(path.to_owned());
            }
            _ if is_remote => self.leave_out(path, "is remote; pass --allow-remote to fetch it", "", usage),
            Unreachable::Submodule(ref commit) => self.leave_out(path, &why, commit, usage),
            _ => self.leave_out(path, why, "", usage),
        }
        None
    }

    fn take_folder(&mut self, path: &str, folder: &Path, usage: Use) -> Option<String> {
        if kustomization::file_in(self.view(), folder).is_none() {
            self.leave_out(path, "is a folder without a kustomization", "", usage);
            return None;
        }
        if self.chain.len() > DEEPEST || self.chain.contains(&folder) {
            self.leave_out(path, "includes itself, or nests too deep", "", usage);
            return None;
        }
        let staged = self.stager.stage_within(folder, &Additions::default(), &self.chain);
        if matches!(usage, Use::Generator | Use::Transformer) {
            return self.take_plugin_folder(path, staged, usage);
        }
        let reference = format!("../{}", staged.name);
        self.parts.push(Part::Folder { staged, usage });
        Some(reference)
    }

    fn take_file(&mut self, path: &str, source: &Path, usage: Use) -> Option<String> {
        let file = match self.view().tree.read(source) {
            Ok(file) => file,
            Err(why) => {
                self.leave_out(path, why, "", usage);
                return None;
            }
        };
        if matches!(usage, Use::Generator | Use::Transformer) {
            self.other_inputs.push(file.clone());
            return self.take_plugins(path, &file.content, usage);
        }
        // Flux lets a kustomization read any file of the repository, and kustomize only those below it.
        let (path, steps) = (Path::new(path), Path::new(path).components());
        let name = path.file_name().unwrap_or_default();
        let is_below = steps.clone().all(|step| matches!(step, Component::Normal(_) | Component::CurDir));
        let copy = if is_below && !kustomization::FILE_NAMES.iter().any(|reserved| name == *reserved) {
            steps.filter(|step| *step != Component::CurDir).collect()
        } else {
            Path::new(&format!(".{}", self.parts.len())).join(name)
        };
        Some(self.add_copy(copy, file, usage))
    }

    fn add_copy(&mut self, path: PathBuf, file: Arc<File>, usage: Use) -> String {
        // With the dot, no name can pass for a URL.
        let reference = format!("./{}", path.display());
        self.parts.push(Part::Copy { path, file, usage });
        reference
    }

    /// The settings of plugins can be the output of a kustomization, which is then built first, to check them.
    fn take_plugin_folder(&mut self, path: &str, staged: Arc<Staged>, usage: Use) -> Option<String> {
        self.other_inputs.extend(staged.inputs());
        let settings = match super::plain::read(&staged) {
            _ if !staged.left_out.is_empty() => Err("cannot be read whole".to_owned()),
            Some((objects, _)) => Ok(crate::yaml::stream(&Vec::from_iter(objects.iter().map(|it| it.item.value())))),
            None => self.stager.charts.builder.build_text(&staged).map_err(|why| why.to_string()),
        };
        match settings {
            Ok(text) => self.take_plugins(path, &Content::new(text), usage),
            Err(why) => {
                self.leave_out(path, why, &staged.name, usage);
                None
            }
        }
    }

    /// Only kustomize's own generators and transformers run. They get a file of their settings that is made here.
    fn take_plugins(&mut self, name: &str, content: &Arc<Content>, usage: Use) -> Option<String> {
        let Ok(documents) = content.documents() else {
            self.leave_out(name, "is not valid YAML", content.digest(), usage);
            return None;
        };
        let mut kept = Vec::new();
        for settings in documents {
            if !plugins::is_builtin(settings) {
                let files =
                    plugins::texts_in(settings).into_iter().filter_map(|it| self.view().read(self.folder, it).ok());
                let files = Vec::from_iter(files);
                let inputs = format!("{settings} {}", String::from_iter(files.iter().map(|it| it.content.digest())));
                self.leave_out(name, "needs a plugin, and none is run; use --render", &inputs, usage);
                self.other_inputs.extend(files);
            } else if plugins::is_chart(settings) {
                self.take_chart(settings, "");
            } else if plugins::paths_in(settings).into_iter().all(|path| self.take_in_place(path, settings, usage)) {
                kept.push(settings.clone());
            }
        }
        if kept.is_empty() {
            return None;
        }
        let file = File::new(self.file.name.clone(), Content::new(crate::yaml::stream(&kept)));
        Some(self.add_copy(format!(".{}/plugins.yaml", self.parts.len()).into(), file, usage))
    }

    /// A builtin's settings are not rewritten, so its file must keep its path in the copy.
    fn take_in_place(&mut self, path: &str, settings: &Value, usage: Use) -> bool {
        let left_out = self.left_out.len();
        let is_in_place =
            self.take(path, Use::Data).is_some_and(|copy| copy.replace("./", "") == path.replace("./", ""));
        if !is_in_place && self.left_out.len() == left_out {
            self.leave_out(path, "is not below the kustomization whose plugin reads it", &settings.to_string(), usage);
        }
        is_in_place
    }

    /// tsk8s runs Helm itself, and hands kustomize the output as a resource.
    fn take_charts(&mut self, kustomization: &mut Value) {
        let Some(fields) = kustomization.as_object_mut() else { return };
        let globals = kustomization::lowered(fields.remove("helmglobals").unwrap_or_default());
        for charts in ["helmcharts", "helmchartinflationgenerator"].map(|name| fields.remove(name)).iter().flatten() {
            charts.items("").iter().for_each(|entry| self.take_chart(entry, globals.text("charthome")));
        }
        let rendered = self.parts.iter().filter_map(|part| match part {
            Part::Chart { path, .. } => Some(json!(format!("./{}", path.display()))),
            _ => None,
        });
        let rendered = Vec::from_iter(rendered);
        if !rendered.is_empty() {
            kustomization["resources"] = [kustomization.items("resources"), &rendered].concat().into();
        }
    }

    fn take_chart(&mut self, entry: &Value, home: &str) {
        let mut chart = match HelmChart::parse(entry) {
            Ok(chart) => chart,
            Err(why) => return self.leave_out("a chart", why, &entry.to_string(), Use::Resource),
        };
        chart.chart_home = or_default(&chart.chart_home, home).to_owned();
        chart.namespace = or_default(&chart.namespace, &self.namespace).to_owned();
        let (name, mut values) = (format!("the chart {}", chart.name), chart.values_files(self.view(), self.folder));
        self.other_inputs.extend_from_slice(&values);
        match chart.release(self.stager.charts, self.view(), self.folder) {
            Ok(release) => {
                for why in &release.chart.missing {
                    self.leave_out(&name, format!("is rendered in part: {why}"), &release.digest(), Use::Resource);
                }
                values.push(self.file.clone());
                let origin = Arc::new(Generator { object: Located::whole_file(&self.file), values });
                let path = format!(".{}/chart.yaml", self.parts.len()).into();
                self.parts.push(Part::Chart { path, release: Box::new(release), origin });
            }
            Err(why) => {
                let inputs = format!("{entry} {}", String::from_iter(values.iter().map(|it| it.content.digest())));
                self.leave_out(&name, why, &inputs, Use::Resource);
            }
        }
    }

    fn finish(mut self, mut kustomization: Value) -> Staged {
        let plain_namespace = self.plain_namespace(&kustomization);
        let (mut everything, mut transforming) = (String::new(), String::new());
        for part in &self.parts {
            let (digest, usage) = match part {
                Part::Copy { file, usage, .. } => (file.content.digest().to_owned(), *usage),
                Part::Chart { release, .. } => (release.digest(), Use::Resource),
                Part::Folder { staged, usage } => {
                    self.fetches |= staged.fetches;
                    self.left_out.extend(staged.left_out.iter().map(|inner| LeftOut {
                        alters_others: inner.alters_others || *usage == Use::Component,
                        ..inner.clone()
                    }));
                    (staged.name.clone(), *usage)
                }
            };
            everything += &digest;
            if usage != Use::Resource {
                transforming += &digest;
            }
        }
        let effect = effect_on_resources(&kustomization, &transforming, &everything);
        kustomization["buildmetadata"] = json!(["originAnnotations"]);
        let text = kustomization.to_string();
        let name = digest(format!("{} {text} {everything}", self.folder.display()), 24);
        // Folders that include one another many times over must not multiply their lists.
        let mut seen = HashSet::new();
        self.left_out.retain(|it| seen.insert((it.folder.clone(), it.digest.clone())));
        if self.left_out.len() > MOST_LEFT_OUT {
            let rest = self.left_out.split_off(MOST_LEFT_OUT);
            let inputs = String::from_iter(rest.iter().map(|it| it.digest.as_str()));
            self.leave_out("more", "is left out than can be listed", &inputs, Use::Patch);
        }
        for left_out in &mut self.left_out {
            let whole = if left_out.alters_others { &name } else { "" };
            left_out.digest = digest(format!("{} {effect} {whole}", left_out.digest), 32);
        }
        let Draft { file, parts, left_out, other_inputs, fetches, .. } = self;
        Staged { name, text, file, parts, plain_namespace, fetches, left_out, other_inputs }
    }

    fn plain_namespace(&self, kustomization: &Value) -> Option<String> {
        let is_plain = |(name, value): (&String, &Value)| match name.as_str() {
            "apiversion" => value == "kustomize.config.k8s.io/v1beta1",
            "kind" => value == "Kustomization",
            "namespace" => value.is_string(),
            "resources" => value.as_array().is_some_and(|items| items.iter().all(|it| !it.text("").is_empty())),
            _ => false,
        };
        (!self.fetches && kustomization.pairs("").all(is_plain)).then(|| kustomization.text("namespace").to_owned())
    }
}

/// A digest of what a kustomization does to each of its resources. It leaves out the other resources, so that a
/// change to a local file beside a remote base is judged by its own output.
fn effect_on_resources(kustomization: &Value, transforming: &str, everything: &str) -> String {
    let is_effect = |name: &str| !matches!(name, "resources" | "bases" | "images" | "apiversion" | "kind");
    let fields = Vec::from_iter(kustomization.pairs("").filter(|(name, _)| is_effect(name)));
    // These can copy a field from one resource into another.
    let copies =
        ["replacements", "vars", "components", "transformers"].iter().any(|name| !kustomization.items(name).is_empty());
    digest(format!("{} {}", json!(fields), if copies { everything } else { transforming }), 32)
}
