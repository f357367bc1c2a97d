//! Goes through a kustomization's references, and decides which of them kustomize may follow.
//!
//! The files may be a stranger's. kustomize sees only a copy, in which every reference has been checked, and its own
//! rule keeps it from reading a file outside that. What is remote, outside the repository or a plugin's is left out
//! and reported, so the rest still builds.

mod digests;
mod generators;
mod references;

use super::charts::{CHART_FILE, Charts};
use super::kustomization::{self, Additions, Use};
use super::release::Release;
use super::staged::{LeftOut, Part, Staged};
use crate::input::document::file::File;
use crate::input::document::origin::Generator;
use crate::input::parallel::lock;
use crate::input::revision::{Exclusions, Found, Unreachable, View};
use crate::json::Json;
use crate::text::{cut, digest, without_secrets};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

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

    /// `inputs` is everything that is known about the reference, for its digest.
    fn leave_out(&mut self, reference: &str, why: impl ToString, inputs: &str, usage: Use) {
        self.left_out.push(LeftOut {
            folder: self.view().tree.name_of(self.folder),
            reference: shown(reference),
            why: why.to_string(),
            digest: digest(format!("{reference} {inputs}"), 32),
            alters_others: !matches!(usage, Use::Resource | Use::Generator),
        });
    }
}
