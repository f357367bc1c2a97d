//! From the paths on the command line to places in repositories.

use super::build::kustomization::{self, FILE_NAMES};
use super::deploy::Inputs;
use super::document::content::Content;
use super::document::diagnostic::Diagnostic;
use super::document::file::File;
use super::document::load::{self, LoadError};
use super::revision::git::{Git, work_tree_around};
use super::revision::{FileTree, Found, View};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The inputs, by the repository that each is in.
#[derive(Default)]
pub struct Located {
    pub repositories: Vec<Inputs>,
    pub diagnostics: Vec<Diagnostic>,
}

/// A path of `-f`, or of `-k`.
#[derive(Clone)]
pub struct Given {
    pub path: PathBuf,
    pub is_built: bool,
}

pub fn here() -> PathBuf {
    std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default()
}

/// Canonical, also for a path that does not exist.
pub fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved =
        |folder: &Path| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?).components().collect());
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.clone())
}

/// The git work tree that holds the folder, or else the current folder if that does.
pub fn known_root(folder: &Path) -> Option<PathBuf> {
    let here = here();
    let is_below_here = here.parent().is_some() && folder.starts_with(&here);
    work_tree_around(folder).map(Path::to_owned).or(is_below_here.then_some(here))
}

/// With no repository to go by, kustomize's own rule holds: any folder that has a kustomization, and no other.
/// Returns the root of all those that `folder` refers to, and the folders themselves from there.
fn with_referenced_folders(folder: &Path, is_a_tree: bool) -> (PathBuf, Vec<PathBuf>) {
    let everything = View::of(&FileTree::on_disk(Path::new("/"), Vec::new()));
    let start = folder.strip_prefix("/").unwrap_or(folder).to_owned();
    let mut pending = Vec::new();
    if is_a_tree {
        pending.push(start.clone());
        everything.walk(&start, &mut |_, found| match found {
            Ok(Found::Folder(inner)) if inner.starts_with(&start) => {
                pending.push(inner.clone());
                true
            }
            _ => false,
        });
    }
    let (mut readable, mut seen) = (BTreeSet::from([start.clone()]), BTreeSet::new());
    while let Some(folder) = pending.pop() {
        for found in kustomization::included_by(&everything, &folder, kustomization::in_folder(&everything, &folder)) {
            if let Found::Folder(inner) = found
                && !inner.starts_with(&start)
                && kustomization::file_in(&everything, &inner).is_some()
                && seen.insert(inner.clone())
            {
                readable.insert(inner.clone());
                pending.push(inner);
            }
        }
    }
    let root = start.ancestors().find(|above| readable.iter().all(|it| it.starts_with(above))).unwrap_or(&start);
    (Path::new("/").join(root), readable.iter().filter_map(|it| Some(it.strip_prefix(root).ok()?.to_owned())).collect())
}

impl Located {
    /// `root_of` can name the repository of a canonical path.
    pub fn of(given: &[Given], root_of: impl Fn(&Path) -> Option<PathBuf>) -> Located {
        let mut located = Located::default();
        for Given { path, is_built } in given {
            if let Err(why) = located.add(path, *is_built, &root_of) {
                located.diagnostics.push(Diagnostic::new(
                    &File::empty(path.display().to_string()),
                    None,
                    why.to_string(),
                ));
            }
        }
        located
    }

    fn add(
        &mut self,
        path: &Path,
        is_built: bool,
        root_of: &dyn Fn(&Path) -> Option<PathBuf>,
    ) -> Result<(), LoadError> {
        if path == Path::new("-") {
            self.add_stream("(standard input)", load::read_bytes(std::io::stdin().lock())?);
            return Ok(());
        }
        let file_type = path.metadata()?.file_type();
        let Some(real) = path.canonicalize().ok().filter(|_| file_type.is_dir() || file_type.is_file()) else {
            self.add_stream(&path.display().to_string(), load::read_bytes(std::fs::File::open(path)?)?);
            return Ok(());
        };
        let folder = if file_type.is_dir() { &real } else { real.parent().unwrap_or(&real) };
        let is_built = is_built || (file_type.is_file() && FILE_NAMES.iter().any(|name| real.ends_with(name)));
        if is_built && !FILE_NAMES.iter().any(|name| folder.join(name).is_file()) {
            return Err(LoadError::Io("-k needs a folder with a kustomization; use -f for other files".into()));
        }
        let inputs = self.around(folder, root_of(&real), is_built || file_type.is_dir());
        let within =
            |path: &Path| inputs.tree.root().and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path).to_owned();
        let (folder, file) = (within(folder), within(&real));
        if is_built {
            inputs.kustomizations.push(folder);
        } else if file_type.is_dir() {
            inputs.folders.push(folder);
        } else if !inputs.files.contains(&file) {
            inputs.files.push(file);
        }
        Ok(())
    }

    pub fn add_stream(&mut self, name: &str, bytes: Vec<u8>) {
        self.around(&here(), None, false).streams.push(File::new(name.to_owned(), Content::new(bytes)));
    }

    fn around(&mut self, folder: &Path, chosen_root: Option<PathBuf>, is_a_tree: bool) -> &mut Inputs {
        let (root, readable) = match chosen_root.or_else(|| known_root(folder)) {
            Some(root) => (root, Vec::new()),
            None => with_referenced_folders(folder, is_a_tree),
        };
        let is_whole = readable.len() <= 1;
        let held =
            self.repositories.iter().position(|it| is_whole && it.tree.root() == Some(&root) && it.tree.is_whole());
        let place = held.unwrap_or(self.repositories.len());
        if held.is_none() {
            let remote_urls = if root.join(".git").exists() { Git::at(&root).remote_urls() } else { Vec::new() };
            self.repositories
                .push(Inputs::new(FileTree::on_disk(&root, if is_whole { Vec::new() } else { readable }), remote_urls));
        }
        &mut self.repositories[place]
    }
}

/// The same inputs in another revision of their repository. One that did not exist there is empty.
pub fn in_revision(given: &[Given], tree: &Arc<FileTree>, remote_urls: Vec<String>) -> Inputs {
    let (view, mut inputs) = (View::of(tree), Inputs::new(tree.clone(), remote_urls));
    for Given { path, is_built } in given {
        let path = absolute(path);
        let Some(within) = tree.root().and_then(|root| path.strip_prefix(root).ok()) else { continue };
        match view.find(Path::new(""), within) {
            Ok(Found::Folder(folder)) if *is_built && kustomization::file_in(&view, &folder).is_some() => {
                inputs.kustomizations.push(folder)
            }
            Ok(Found::Folder(folder)) => inputs.folders.push(folder),
            Ok(Found::File(file)) if FILE_NAMES.iter().any(|name| file.ends_with(name)) => {
                inputs.kustomizations.extend(file.parent().map(Path::to_owned));
            }
            Ok(Found::File(file)) => inputs.files.push(file),
            Err(_) => {}
        }
    }
    inputs
}
