//! The files of a commit. Only their names are read at first.

use super::disk::Disk;
use super::entry::{Entry, Listing};
use super::git::{Git, GitError, Mode};
use crate::input::document::load::LoadError;
use crate::input::parallel;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Default)]
pub struct Commit {
    folders: HashMap<PathBuf, Listing>,
    blobs: HashMap<PathBuf, Blob>,
    /// The repository itself, then each submodule that is at hand.
    pub mounts: Vec<Mount>,
}

pub struct Mount {
    pub folder: PathBuf,
    pub git: Arc<Git>,
    pub tree: String,
}

struct Blob {
    git: Arc<Git>,
    id: String,
    is_in_work_tree: bool,
}

impl Commit {
    /// With a `work_tree`, it notes which files are the same there, so that git need not be asked for those.
    pub fn read(git: Git, revision: &str, work_tree: Option<&Disk>) -> Result<Commit, GitError> {
        let mut commit = Commit::default();
        commit.folders.insert(PathBuf::new(), Listing::new());
        commit.mount(Path::new(""), Arc::new(git), revision, work_tree)?;
        Ok(commit)
    }

    fn mount(&mut self, at: &Path, git: Arc<Git>, revision: &str, work_tree: Option<&Disk>) -> Result<(), GitError> {
        let tree = git.tree_of(revision)?;
        let differing = || work_tree.and_then(|disk| differing_files(&git, &tree, disk, at));
        let (entries, differing) = parallel::both(|| git.list(&tree), differing);
        self.mounts.push(Mount { folder: at.to_owned(), git: git.clone(), tree });
        for listed in entries? {
            let path = at.join(&listed.path);
            let entry = match listed.mode {
                Mode::File => Entry::File,
                Mode::Link => Entry::Link,
                Mode::Submodule => {
                    let folder = git.folder().join(&listed.path);
                    let is_checked_out = folder.join(".git").exists();
                    if is_checked_out && self.mount(&path, Arc::new(Git::at(&folder)), &listed.id, work_tree).is_ok() {
                        continue;
                    }
                    Entry::AbsentSubmodule(listed.id.clone())
                }
            };
            self.add(&path, entry);
            let is_in_work_tree =
                listed.mode == Mode::File && differing.as_ref().is_some_and(|paths| !paths.contains(&listed.path));
            self.blobs.insert(path, Blob { git: git.clone(), id: listed.id, is_in_work_tree });
        }
        Ok(())
    }

    fn add(&mut self, path: &Path, entry: Entry) {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return };
        if !self.folders.contains_key(parent) {
            self.add(parent, Entry::Folder);
        }
        self.folders.entry(parent.to_owned()).or_default().insert(name.to_owned(), entry);
    }

    pub fn list(&self, folder: &Path) -> Listing {
        self.folders.get(folder).cloned().unwrap_or_default()
    }

    pub fn is_same_in_work_tree(&self, path: &Path) -> bool {
        self.blobs.get(path).is_some_and(|blob| blob.is_in_work_tree)
    }

    pub fn read_file(&self, path: &Path) -> Result<Vec<u8>, LoadError> {
        let blob = self.blobs.get(path).ok_or_else(|| std::io::Error::from(std::io::ErrorKind::NotFound))?;
        blob.git.read_blob(&blob.id)
    }
}

/// `None` if git cannot tell, in which case every file is read from the commit.
fn differing_files(git: &Git, tree: &str, disk: &Disk, at: &Path) -> Option<HashSet<PathBuf>> {
    let mut differing = git.differing_from(tree).ok()?;
    differing.extend(disk.index_of(at).overlooked.iter().cloned());
    Some(differing)
}
