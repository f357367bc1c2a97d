//! A work tree, or a plain folder.

use super::entry::{Entry, Listing};
use super::git::{Git, Index};
use crate::input::parallel::Memo;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub struct Disk {
    pub root: PathBuf,
    /// By the root of the work tree or of a submodule.
    indexes: Memo<PathBuf, Arc<Index>>,
    ignored: OnceLock<HashSet<PathBuf>>,
}

impl Disk {
    pub fn new(root: &Path) -> Disk {
        Disk { root: root.to_owned(), indexes: Memo::default(), ignored: OnceLock::new() }
    }

    pub fn is_repository(&self, folder: &Path) -> bool {
        self.root.join(folder).join(".git").exists()
    }

    pub fn index_of(&self, repository: &Path) -> Arc<Index> {
        let read = || Arc::new(Git::at(&self.root.join(repository)).index().unwrap_or_default());
        self.indexes.get(repository.to_owned(), read)
    }

    /// Sockets, pipes and devices are left out, as is `.git`, which can hold credentials.
    pub fn list(&self, folder: &Path) -> std::io::Result<Listing> {
        let mut listing = Listing::new();
        for found in std::fs::read_dir(self.root.join(folder))? {
            let found = found?;
            let (name, file_type) = (found.file_name(), found.file_type()?);
            if name.eq_ignore_ascii_case(".git") {
                continue;
            }
            if file_type.is_dir() {
                listing.insert(name, Entry::Folder);
            } else if file_type.is_symlink() {
                listing.insert(name, Entry::Link);
            } else if file_type.is_file() {
                listing.insert(name, Entry::File);
            }
        }
        Ok(listing)
    }

    /// A submodule that is not checked out is an empty folder, which only the index can tell from any other.
    pub fn absent_submodule(&self, empty_folder: &Path) -> Option<String> {
        let repository = empty_folder.ancestors().skip(1).find(|folder| self.is_repository(folder))?;
        self.index_of(repository).submodules.get(empty_folder.strip_prefix(repository).ok()?).cloned()
    }

    pub fn is_ignored(&self, path: &Path) -> bool {
        let ask = || {
            if self.is_repository(Path::new("")) {
                Git::at(&self.root).ignored().unwrap_or_default()
            } else {
                HashSet::new()
            }
        };
        self.ignored.get_or_init(ask).contains(path)
    }
}
