//! What the inputs' folders hold, before anything is built.

use super::start::Start;
use super::unit::Unit;
use super::unread::{Contents, Unread};
use crate::input::build::{CHART_FILE, kustomization};
use crate::input::document::diagnostic::Diagnostic;
use crate::input::document::file::File;
use crate::input::document::load::LoadError;
use crate::input::parallel::{self, Memo};
use crate::input::revision::{Exclusions, FileTree, Found, Unreachable, View};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The inputs that are in one repository.
pub struct Inputs {
    pub tree: Arc<FileTree>,
    pub remote_urls: Vec<String>,
    /// `-f FOLDER`.
    pub folders: Vec<PathBuf>,
    /// `-k`.
    pub kustomizations: Vec<PathBuf>,
    /// `-f FILE`.
    pub files: Vec<PathBuf>,
    pub streams: Vec<Arc<File>>,
}

/// A top-level input: a kustomization, a chart or a file that no kustomization includes.
pub struct Top {
    pub start: Start,
    /// `None` for a stream.
    pub path: Option<PathBuf>,
    pub is_named: bool,
    /// It lies in the folder of a kustomization that does not list it.
    pub is_unlisted: bool,
}

pub struct Scan {
    pub view: View,
    pub tops: Vec<Top>,
    /// The files that may hold objects, those that kustomizations include too.
    pub manifests: Vec<(Option<PathBuf>, Arc<File>)>,
    /// The files that may be the values of a release of Flux itself.
    pub instance_values: Vec<Arc<File>>,
    /// Every file in the folders, with its path from the folder that was named.
    pub files: BTreeMap<PathBuf, PathBuf>,
    /// What could not be read.
    pub unreadable: Unit,
    inclusions: Memo<PathBuf, Arc<[Found]>>,
}

#[derive(Default)]
struct Listing {
    kustomizations: BTreeSet<PathBuf>,
    charts: BTreeSet<PathBuf>,
    files: BTreeMap<PathBuf, PathBuf>,
    unread: Vec<Unread>,
}

impl Inputs {
    pub fn new(tree: Arc<FileTree>, remote_urls: Vec<String>) -> Inputs {
        let (folders, kustomizations, files, streams) = Default::default();
        Inputs { tree, remote_urls, folders, kustomizations, files, streams }
    }
}

impl Top {
    pub fn folder(&self) -> &Path {
        let path = self.path.as_deref().unwrap_or(Path::new(""));
        if matches!(self.start, Start::Kustomization(_) | Start::Chart(_)) {
            path
        } else {
            path.parent().unwrap_or(path)
        }
    }
}

fn is_manifest_name(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

impl Listing {
    fn add_tree(&mut self, view: &View, folder: &Path, excluded: &Exclusions) {
        self.add_folder(view, folder);
        view.walk(folder, &mut |relative, found| {
            let path = folder.join(relative);
            // Editors and package managers keep their own copies in such folders.
            let is_hidden =
                relative.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b".") || it == "node_modules");
            if excluded.cover(&path) || ((is_hidden || found.is_err()) && view.tree.is_ignored_by_git(&path)) {
                return false;
            }
            match found {
                Ok(Found::Folder(inner)) => self.add_folder(view, inner),
                Ok(Found::File(file)) => _ = self.files.entry(file.clone()).or_insert_with(|| relative.to_owned()),
                Err(Unreachable::NotFound) => {}
                Err(_)
                    if path.extension().is_some()
                        && !is_manifest_name(&path)
                        && view.tree.link_target(&path).is_ok() => {}
                Err(why) => {
                    let target = view.tree.link_target(&path).unwrap_or_default();
                    let unread = Unread::new(view.tree.name_of(&path), why, format!("{why:?} {relative:?} {target:?}"));
                    self.unread.push(unread.holding(Contents::Anything));
                }
            }
            true
        });
    }

    fn add_folder(&mut self, view: &View, folder: &Path) {
        if kustomization::file_in(view, folder).is_some() {
            self.kustomizations.insert(folder.to_owned());
        } else if view.file_in(folder, CHART_FILE).is_some() && !self.is_part_of_a_chart(folder) {
            self.charts.insert(folder.to_owned());
        }
    }

    fn is_part_of_a_chart(&self, path: &Path) -> bool {
        let is_a_charts_own = |step: &Path| {
            let name = step.file_name().unwrap_or_default().to_string_lossy();
            (["templates", "charts", "crds", CHART_FILE].contains(&&*name) || name.starts_with("values"))
                && step.parent().is_some_and(|folder| self.charts.contains(folder))
        };
        !self.charts.is_empty() && path.ancestors().any(is_a_charts_own)
    }

    fn may_be_a_manifest(&self, path: &Path) -> bool {
        let is_a_kustomization = kustomization::FILE_NAMES.iter().any(|name| path.ends_with(name));
        is_manifest_name(path) && !is_a_kustomization && !self.is_part_of_a_chart(path)
    }
}

impl Scan {
    pub fn of(inputs: &Inputs, excluded: &Exclusions) -> Scan {
        let (view, mut listing) = (View::of(&inputs.tree), Listing::default());
        inputs.folders.iter().for_each(|folder| listing.add_tree(&view, folder, excluded));
        let unreadable = Unit { unread: std::mem::take(&mut listing.unread), ..Unit::default() };
        let (tops, manifests, instance_values, files, inclusions) = Default::default();
        let mut scan = Scan { view, tops, manifests, instance_values, files, unreadable, inclusions };

        let kustomizations = Vec::from_iter(listing.kustomizations.iter().chain(&inputs.kustomizations));
        let inclusions = parallel::map(&kustomizations, |folder| scan.included_by(folder));
        let references = kustomizations
            .iter()
            .zip(&inclusions)
            .flat_map(|(folder, all)| all.iter().map(move |it| (folder, it.path())));
        let included =
            HashSet::<&Path>::from_iter(references.filter(|(folder, path)| **folder != path).map(|(_, path)| path));
        let is_unlisted = |path: &Path| path.ancestors().skip(1).any(|folder| listing.kustomizations.contains(folder));
        for folder in BTreeSet::from_iter(kustomizations.iter().copied()) {
            let is_named = inputs.kustomizations.contains(folder);
            let is_component = || kustomization::in_folder(&scan.view, folder)["kind"] == "Component";
            if is_named || (!included.contains(folder.as_path()) && !is_component()) {
                scan.tops.push(Top {
                    start: Start::Kustomization(folder.clone()),
                    path: Some(folder.clone()),
                    is_named,
                    is_unlisted: false,
                });
            }
        }
        for folder in &listing.charts {
            scan.tops.push(Top {
                start: Start::Chart(folder.clone()),
                path: Some(folder.clone()),
                is_named: false,
                is_unlisted: is_unlisted(folder),
            });
        }

        let mut paths =
            BTreeSet::from_iter(listing.files.keys().filter(|path| listing.may_be_a_manifest(path)).cloned());
        let outside =
            inputs.kustomizations.iter().flat_map(|folder| scan.closure(folder)).filter(|path| is_manifest_name(path));
        let outside = BTreeSet::from_iter(outside.filter(|path| !paths.contains(path)));
        paths.extend(outside.iter().cloned());
        paths.retain(|path| !inputs.files.contains(path));
        for (path, file) in scan.read_manifests(Vec::from_iter(paths)) {
            if !included.contains(path.as_path()) && !outside.contains(&path) {
                let is_unlisted = is_unlisted(&path);
                scan.tops.push(Top {
                    start: Start::File(file.clone()),
                    path: Some(path.clone()),
                    is_named: false,
                    is_unlisted,
                });
            }
            scan.manifests.push((Some(path), file));
        }
        scan.add_named(inputs);
        Scan { files: listing.files, ..scan }
    }

    /// Those that may hold objects. The others are not kept in memory.
    fn read_manifests(&mut self, paths: Vec<PathBuf>) -> Vec<(PathBuf, Arc<File>)> {
        let tree = &self.view.tree;
        let read = |path: &PathBuf| {
            let file = tree.read(path)?;
            let is_of_flux = file.content.mentions("sync:") && file.content.mentions("instance:");
            let may_hold_objects = file.content.may_hold_objects();
            if !may_hold_objects && file.content.bytes.len() > 1 << 20 {
                tree.forget(path);
                return Ok(None);
            }
            Ok(Some((file, may_hold_objects, is_of_flux)))
        };
        let mut manifests = Vec::new();
        for (read, path) in parallel::map(&paths, read).into_iter().zip(paths) {
            match read {
                Ok(Some((file, may_hold_objects, is_of_flux))) => {
                    self.instance_values.extend(is_of_flux.then(|| file.clone()));
                    self.unreadable.skipped += usize::from(!may_hold_objects);
                    manifests.extend(may_hold_objects.then_some((path, file)));
                }
                // A file this large is left to the search for markers.
                Ok(None) | Err(LoadError::TooLarge) => self.unreadable.skipped += 1,
                Err(why) => {
                    self.unreadable.diagnostics.push(Diagnostic::new(&tree.empty_file(&path), None, why.to_string()))
                }
            }
        }
        manifests
    }

    fn add_named(&mut self, inputs: &Inputs) {
        for path in &inputs.files {
            match inputs.tree.read(path) {
                Ok(file) => {
                    self.tops.push(Top {
                        start: Start::Named(file.clone()),
                        path: Some(path.clone()),
                        is_named: true,
                        is_unlisted: false,
                    });
                    self.manifests.push((Some(path.clone()), file));
                }
                Err(why) => self.unreadable.diagnostics.push(Diagnostic::new(
                    &inputs.tree.empty_file(path),
                    None,
                    why.to_string(),
                )),
            }
        }
        for file in &inputs.streams {
            self.tops.push(Top { start: Start::Stream(file.clone()), path: None, is_named: true, is_unlisted: false });
            self.manifests.push((None, file.clone()));
        }
    }

    fn included_by(&self, folder: &Path) -> Arc<[Found]> {
        let read =
            || kustomization::included_by(&self.view, folder, kustomization::in_folder(&self.view, folder)).into();
        self.inclusions.get(folder.to_owned(), read)
    }

    /// The files and folders that a folder's kustomization includes, at any depth.
    pub fn closure(&self, folder: &Path) -> HashSet<PathBuf> {
        let (mut all, mut pending) = (HashSet::new(), vec![folder.to_owned()]);
        while let Some(folder) = pending.pop() {
            for found in self.included_by(&folder).iter() {
                if all.insert(found.path().to_owned()) && matches!(found, Found::Folder(_)) {
                    pending.push(found.path().to_owned());
                }
            }
        }
        all
    }
}
