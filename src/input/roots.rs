//! Where to start in a tree: at what no kustomization includes, and no pointer leads to.

use super::files;
use super::kustomization::{self, included_by};
use super::pointer::{self, Pointer};
use super::repository::Repository;
use super::walk::Listing;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Roots {
    pub kustomizations: Vec<PathBuf>,
    pub loose: Vec<PathBuf>,
    /// Pointers that are in the folder which they apply, as a cluster's first one is, or that apply a named folder.
    pub bootstraps: Vec<(Pointer, PathBuf)>,
    /// The folders that are left to pointers.
    pub targets: BTreeSet<PathBuf>,
    /// The sources that some pointer's path shows to be this repository.
    pub local_sources: HashSet<String>,
}

/// A pointer as it is written, before any build.
struct Found {
    pointer: Pointer,
    file: PathBuf,
}

fn pointers_in(listing: &Listing) -> Vec<Found> {
    let mut found = Vec::new();
    for file in listing.loose.iter().chain(&listing.governed) {
        let text = files::read_text(file).unwrap_or_default();
        if text.contains(pointer::FLUX) || text.contains(pointer::ARGO) {
            // A file with a mistake is reported when it is read for its objects.
            let _ = super::tree::each_object(&text, &mut |document| {
                let pointers = pointer::in_object(&document.value, "flux-system");
                found.extend(pointers.into_iter().map(|pointer| Found { pointer, file: file.clone() }));
            });
        }
    }
    found
}

#[derive(Default)]
struct Inclusions(HashMap<PathBuf, Vec<PathBuf>>);

impl Inclusions {
    fn of(&mut self, folder: &Path) -> &[PathBuf] {
        self.0.entry(folder.to_owned()).or_insert_with(|| included_by(folder))
    }

    fn applies(&mut self, folder: &Path, file: &Path) -> bool {
        if kustomization::file_in(folder).is_none() {
            return file.starts_with(folder);
        }
        let (mut pending, mut seen) = (vec![folder.to_owned()], HashSet::new());
        while let Some(path) = pending.pop() {
            if path.is_dir() && seen.insert(path.clone()) {
                pending.extend_from_slice(self.of(&path));
            } else if path == file {
                return true;
            }
        }
        false
    }
}

/// `named` are the folders on the command line.
pub fn find(listing: &Listing, named: &[PathBuf], repository: &Repository) -> Roots {
    let (found, mut roots, mut inclusions) = (pointers_in(listing), Roots::default(), Inclusions::default());
    let sources = HashSet::<&String>::from_iter(found.iter().map(|it| &it.pointer.source));
    for Found { pointer, .. } in &found {
        let is_the_only_repository = sources.len() == 1 && !pointer.source.starts_with("OCI");
        let has_its_path = !pointer.is_to_the_root() && pointer.folder(repository).is_some();
        if has_its_path
            || pointer.source == "GitRepository/flux-system"
            || (is_the_only_repository && pointer.is_to_the_root())
        {
            roots.local_sources.insert(pointer.source.clone());
        }
    }
    let mut included = HashSet::new();
    for Found { pointer, file } in found.iter().filter(|it| roots.local_sources.contains(&it.pointer.source)) {
        let Some(folder) = pointer.folder(repository) else { continue };
        included.extend(pointer.additions.components.iter().flat_map(|path| folder.join(path).canonicalize()));
        if named.contains(&folder) || inclusions.applies(&folder, file) {
            roots.bootstraps.push((pointer.clone(), folder.clone()));
        }
        roots.targets.insert(folder);
    }
    for folder in &listing.kustomizations {
        included.extend(inclusions.of(folder).iter().filter(|path| *path != folder).cloned());
    }
    // Below a folder without a kustomization, all is applied.
    let open_targets = HashSet::<&Path>::from_iter(
        roots.targets.iter().map(PathBuf::as_path).filter(|it| kustomization::file_in(it).is_none()),
    );
    let is_free = |path: &&PathBuf| {
        !included.contains(*path)
            && !roots.targets.contains(*path)
            && !path.ancestors().any(|folder| open_targets.contains(folder))
    };
    let is_root = |folder: &&PathBuf| {
        (is_free(folder) && !kustomization::is_component(folder))
            || (named.contains(folder) && !roots.targets.contains(*folder))
    };
    roots.kustomizations = listing.kustomizations.iter().filter(is_root).cloned().collect();
    roots.loose = listing.loose.iter().filter(is_free).cloned().collect();
    roots
}
