//! Finds charts, with their dependencies: in `--chart`, in the repository, in the cache, or on the network.

use super::builder::Builder;
use super::chart::{Body, Chart, Files, MOST_CHART_MIB};
use super::operator::OperatorChart;
use super::pull::RemoteChart;
use crate::input::document::content::Content;
use crate::input::document::file::File;
use crate::input::parallel::lock;
use crate::input::revision::{Found, View};
use crate::json::{Json, as_text};
use crate::text::{cut, or_default};
use serde_json::Value;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub const CHART_FILE: &str = "Chart.yaml";
const DEEPEST: usize = 10;
/// Dependencies that share dependencies can multiply a chart's size.
const MOST_INPUTS: usize = 50_000;
/// Takes any version, a prerelease too.
const ANY_VERSION: &str = ">=0.0.0-0";

/// The charts of one revision.
pub struct Charts<'a> {
    pub builder: &'a Builder,
    /// `--chart`, by name.
    given: HashMap<String, (View, Found)>,
    /// By the address of their tree, and their folder.
    loaded: Mutex<HashMap<(usize, PathBuf), Arc<Chart>>>,
}

/// A chart's folder, while its files and dependencies are gathered.
#[derive(Default)]
struct Draft {
    files: Files,
    originals: Vec<(PathBuf, Arc<File>)>,
    dependencies: Vec<(String, Arc<Chart>)>,
    missing: Vec<String>,
}

fn first_document(content: Option<&Arc<Content>>) -> Value {
    content.and_then(|content| content.documents().ok()?.first().cloned()).unwrap_or_default()
}

impl<'a> Charts<'a> {
    pub fn new(builder: &'a Builder, given: HashMap<String, (View, Found)>) -> Charts<'a> {
        Charts { builder, given, loaded: Mutex::default() }
    }

    /// The chart given by `--chart`, or else the built-in stand-in for an operator's chart. Neither needs the real
    /// source.
    pub fn replacement(&self, name: &str, version: &str) -> Option<Arc<Chart>> {
        self.replacement_at(name, version, 0)
    }

    fn replacement_at(&self, name: &str, version: &str, depth: usize) -> Option<Arc<Chart>> {
        if let Some((view, found)) = self.given.get(name) {
            return Some(self.load(view, found, depth));
        }
        let operator = OperatorChart::named(name, version)?;
        Some(Arc::new(Chart::new(Body::Operator(operator), Vec::new())))
    }

    /// The error is worded to follow the chart's name.
    pub fn remote(&self, chart: &RemoteChart) -> Result<Arc<Chart>, String> {
        self.replacement(&chart.name, &chart.version).map_or_else(|| self.builder.pull(chart), Ok)
    }

    /// A folder or an archive in a repository.
    pub fn local(&self, view: &View, found: &Found) -> Arc<Chart> {
        let metadata = view.read(found.path(), CHART_FILE).ok();
        match self.given.get(first_document(metadata.as_ref().map(|file| &file.content)).text("name")) {
            Some((view, found)) => self.load(view, found, 0),
            None => self.load(view, found, 0),
        }
    }

    fn load(&self, view: &View, found: &Found, depth: usize) -> Arc<Chart> {
        let key = (Arc::as_ptr(&view.tree) as usize, found.path().to_owned());
        if let Some(chart) = lock(&self.loaded).get(&key) {
            return chart.clone();
        }
        let chart = match found {
            Found::Folder(folder) => self.load_folder(view, folder, depth),
            Found::File(path) => load_archive(view, path),
        };
        lock(&self.loaded).entry(key).or_insert(Arc::new(chart)).clone()
    }

    fn load_folder(&self, view: &View, folder: &Path, depth: usize) -> Chart {
        let mut draft = Draft::read(view, folder);
        // The first version of the format lists dependencies in a file of their own.
        for (list, lock) in [(CHART_FILE, "Chart.lock"), ("requirements.yaml", "requirements.lock")] {
            let mut listed = first_document(draft.files.get(Path::new(list)));
            let locked = first_document(draft.files.get(Path::new(lock)));
            let Some(Value::Array(dependencies)) = listed.get_mut("dependencies") else { continue };
            let mut taken = Vec::new();
            for mut dependency in std::mem::take(dependencies).into_iter().filter(Value::is_object) {
                match self.add_dependency(&mut draft, (view, folder), &mut dependency, &locked, depth) {
                    Ok(()) => taken.push(dependency),
                    // Helm refuses a chart with a missing dependency, so the dependency is taken off the list.
                    Err(why) => {
                        draft.missing.push(format!("its dependency {} {why}", cut(dependency.text("name"), 100)))
                    }
                }
            }
            *dependencies = taken;
            draft.files.insert(list.into(), Content::new(listed.to_string()));
        }
        draft.finish()
    }

    fn add_dependency(
        &self,
        draft: &mut Draft,
        (view, folder): (&View, &Path),
        dependency: &mut Value,
        locked: &Value,
        depth: usize,
    ) -> Result<(), String> {
        let (name, repository) = (dependency.text("name").to_owned(), dependency.text("repository").to_owned());
        let mut version = as_text(&dependency["version"]);
        if !super::version::is_exact_version(&version)
            && let Some(entry) = locked.items("dependencies").iter().find(|entry| entry["name"] == *name)
        {
            version = or_default(&as_text(&entry["version"]), &version).to_owned();
        }
        let vendored = draft.vendored(&name);
        if !vendored.is_empty() && !self.given.contains_key(&name) && !repository.starts_with("file://") {
            return Ok(());
        }
        if depth >= DEEPEST {
            return Err("depends on itself, or nests too deep".into());
        }
        // Two aliases of one chart share its copy.
        if draft.dependencies.iter().all(|(held, _)| *held != name) {
            let chart = match repository.strip_prefix("file://").filter(|_| !self.given.contains_key(&name)) {
                Some(path) => self.load(view, &view.find(folder, path).map_err(|why| why.to_string())?, depth + 1),
                None => match self.replacement_at(&name, &version, depth + 1) {
                    Some(chart) => chart,
                    None => self.builder.pull(&RemoteChart::new(&repository, &name, &version))?,
                },
            };
            if chart.inputs.len() + chart.missing.len() > MOST_INPUTS {
                return Err(format!("has more than {MOST_INPUTS} files"));
            }
            draft.files.retain(|path, _| !vendored.iter().any(|copy| path.starts_with(copy)));
            draft.dependencies.push((name, chart));
        }
        // The copy need not have the version that is asked for.
        dependency["version"] = ANY_VERSION.into();
        Ok(())
    }
}

fn load_archive(view: &View, path: &Path) -> Chart {
    match view.tree.read(path) {
        Ok(file) => {
            let mut chart = Chart::archive(file.content.clone());
            chart.inputs.push(file);
            chart
        }
        Err(why) => Draft { missing: vec![format!("{} {why}", view.tree.name_of(path))], ..Draft::default() }.finish(),
    }
}

impl Draft {
    fn read(view: &View, folder: &Path) -> Draft {
        let (mut draft, mut bytes) = (Draft::default(), 0);
        let mut ignored = ignore::gitignore::GitignoreBuilder::new("");
        for line in view.read(folder, ".helmignore").iter().flat_map(|file| file.text().lines()) {
            let _ = ignored.add_line(None, line.trim());
        }
        let ignored = ignored.build().unwrap_or_else(|_| ignore::gitignore::Gitignore::empty());
        view.walk(folder, &mut |path, found| {
            let is_folder = matches!(found, Ok(Found::Folder(_)));
            if bytes > MOST_CHART_MIB << 20 || (ignored.matched(path, is_folder).is_ignore() && !is_essential(path)) {
                return false;
            }
            let read = match found {
                Ok(Found::Folder(_)) => return true,
                Ok(Found::File(file)) => view.tree.read(file).map_err(|why| why.to_string()),
                Err(why) => Err(why.to_string()),
            };
            match read {
                Ok(file) => {
                    bytes += file.content.bytes.len() as u64;
                    draft.files.insert(path.to_owned(), file.content.clone());
                    draft.originals.push((path.to_owned(), file));
                }
                Err(why) => draft.missing.push(format!("its file {} {why}", path.display())),
            }
            true
        });
        if bytes > MOST_CHART_MIB << 20 {
            draft
                .missing
                .push(format!("its folder holds more than {MOST_CHART_MIB} MiB; list the rest in .helmignore"));
        }
        draft
    }

    /// The folders and archives under `charts/` that hold the chart of this name.
    fn vendored(&self, name: &str) -> Vec<PathBuf> {
        let copy = |(path, content): (&PathBuf, &Arc<Content>)| {
            let steps = Vec::from_iter(path.iter().filter_map(|step| step.to_str()));
            match steps[..] {
                ["charts", _, CHART_FILE] if first_document(Some(content))["name"] == name => {
                    path.parent().map(Path::to_owned)
                }
                ["charts", archive] => {
                    let version = archive.strip_suffix(".tgz")?.strip_prefix(name)?.strip_prefix('-')?;
                    version.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()).then(|| path.clone())
                }
                _ => None,
            }
        };
        self.files.iter().filter_map(copy).collect()
    }

    fn finish(self) -> Chart {
        let reads_files =
            self.files.iter().any(|(path, content)| path.starts_with("templates") && content.mentions(".Files"));
        let mut chart = Chart::new(Body::Folder(self.files), self.dependencies);
        let is_input = |path: &Path| {
            // Files of another chart in a subfolder do not count as used just because this chart can read them.
            let is_another_chart = path.ends_with(CHART_FILE);
            (reads_files && !is_another_chart)
                || is_essential(path)
                || ["templates", "charts", "crds"].iter().any(|it| path.starts_with(it))
        };
        // A missing part is not in the digest, so its description is added, to make a change to it show.
        if !self.missing.is_empty() {
            let originals = String::from_iter(self.originals.iter().map(|(_, file)| file.content.digest()));
            chart.digest = crate::text::digest(format!("{} {originals}", chart.digest), 32);
        }
        chart.inputs.extend(self.originals.into_iter().filter(|(path, _)| is_input(path)).map(|(_, file)| file));
        chart.missing.extend(self.missing);
        chart
    }
}

fn is_essential(path: &Path) -> bool {
    let names =
        [CHART_FILE, "Chart.lock", "requirements.yaml", "requirements.lock", "values.yaml", "values.schema.json"];
    names.iter().any(|name| path == Path::new(name))
}
