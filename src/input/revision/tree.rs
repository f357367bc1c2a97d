//! One revision's files. Paths start at its root, and those that it returns have no link or `..` in them.

use super::commit::{Commit, Mount};
use super::disk::Disk;
use super::entry::{Entry, Listing};
use super::git::{Git, GitError};
use crate::input::document::content::Content;
use crate::input::document::file::File;
use crate::input::document::load::{self, LoadError};
use crate::input::parallel::Memo;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// As in Linux.
const MOST_LINKS: usize = 40;

pub struct FileTree {
    store: Store,
    /// Before each file's name: the revision, or another repository's address.
    prefix: String,
    /// Where the work tree is. `None` for a tree that is not one of the two revisions compared.
    root: Option<PathBuf>,
    here: PathBuf,
    /// Outside any repository, only these folders may be read. Empty for no such limit.
    readable: Vec<PathBuf>,
    listings: Memo<PathBuf, Result<Arc<Listing>, Unreachable>>,
    files: Memo<PathBuf, Result<Arc<File>, LoadError>>,
}

enum Store {
    Disk(Disk),
    /// With the work tree, which has the files that have not changed.
    Commit(Commit, Option<Arc<FileTree>>),
}

/// A name in a folder, with what it leads to.
pub type Listed = (PathBuf, Result<Found, Unreachable>);

#[derive(Clone, Debug, PartialEq)]
pub enum Found {
    File(PathBuf),
    Folder(PathBuf),
}

/// Each message is worded to follow the name of a path.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unreachable {
    #[error("does not exist")]
    NotFound,
    #[error("is not a folder")]
    NotAFolder,
    #[error("is left out of what Flux fetches, by a .sourceignore or by its GitRepository")]
    Hidden,
    #[error("is outside the repository")]
    Outside,
    /// With its commit.
    #[error("is in a submodule that is not at hand; check out submodules, with both revisions' commits")]
    Submodule(String),
    #[error("cannot be read: {0}")]
    Io(String),
}

impl Found {
    pub fn path(&self) -> &Path {
        let (Found::File(path) | Found::Folder(path)) = self;
        path
    }
}

impl FileTree {
    fn new(store: Store, prefix: String, root: Option<PathBuf>) -> FileTree {
        let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
        FileTree { store, prefix, root, here, readable: Vec::new(), listings: Memo::default(), files: Memo::default() }
    }

    /// `root` is canonical.
    pub fn on_disk(root: &Path, readable: Vec<PathBuf>) -> Arc<FileTree> {
        let tree = FileTree::new(Store::Disk(Disk::new(root)), String::new(), Some(root.to_owned()));
        Arc::new(FileTree { readable, ..tree })
    }

    /// An earlier revision of this work tree.
    pub fn at_revision(self: &Arc<FileTree>, revision: &str) -> Result<Arc<FileTree>, GitError> {
        let Store::Disk(disk) = &self.store else { return Err(GitError::NoRepository(self.here.clone())) };
        let commit = Commit::read(Git::at(&disk.root), revision, Some(disk))?;
        Ok(Arc::new(FileTree::new(
            Store::Commit(commit, Some(self.clone())),
            format!("{revision}:"),
            self.root.clone(),
        )))
    }

    /// A commit that a pointer names. Its files' names start with `title`.
    pub fn of_commit(git: Git, revision: &str, title: &str) -> Result<Arc<FileTree>, GitError> {
        let commit = Commit::read(git, revision, None)?;
        Ok(Arc::new(FileTree::new(Store::Commit(commit, None), format!("{title}:"), None)))
    }

    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    pub fn is_whole(&self) -> bool {
        self.readable.is_empty()
    }

    /// The repository and the submodules that a commit is made of. A folder on disk has none.
    pub fn mounts(&self) -> &[Mount] {
        if let Store::Commit(commit, _) = &self.store { &commit.mounts } else { &[] }
    }

    pub fn is_submodule(&self, folder: &Path) -> bool {
        match &self.store {
            _ if folder.as_os_str().is_empty() => false,
            Store::Disk(disk) => disk.is_repository(folder),
            Store::Commit(commit, _) => commit.mounts.iter().any(|mount| mount.folder == folder),
        }
    }

    /// Whether git vouches that a file of this commit is the same in the work tree.
    pub fn is_same_in_work_tree(&self, path: &Path) -> bool {
        matches!(&self.store, Store::Commit(commit, _) if commit.is_same_in_work_tree(path))
    }

    pub fn is_ignored_by_git(&self, path: &Path) -> bool {
        matches!(&self.store, Store::Disk(disk) if disk.is_ignored(path))
    }

    /// From the current folder, and the same in both revisions.
    pub fn name_of(&self, path: &Path) -> String {
        let shown = match &self.root {
            None => path.to_owned(),
            Some(root) => relative_to(&root.join(path), &self.here, root),
        };
        crate::text::or_default(&shown.to_string_lossy(), ".").trim_end_matches('/').to_owned()
    }

    fn listing(&self, folder: &Path) -> Result<Arc<Listing>, Unreachable> {
        self.listings.get(folder.to_owned(), || match &self.store {
            Store::Commit(commit, _) => Ok(Arc::new(commit.list(folder))),
            Store::Disk(disk) => {
                let listing = disk.list(folder).map_err(|error| Unreachable::Io(error.to_string()))?;
                if listing.is_empty()
                    && let Some(commit) = disk.absent_submodule(folder)
                {
                    return Err(Unreachable::Submodule(commit));
                }
                Ok(Arc::new(listing))
            }
        })
    }

    pub fn list(&self, folder: &Path) -> Result<Vec<Listed>, Unreachable> {
        let followed = |(name, entry): (&OsString, &Entry)| {
            let path = folder.join(name);
            let found = match entry {
                Entry::File => Ok(Found::File(path.clone())),
                _ => self.find(folder, Path::new(name)),
            };
            (path, found)
        };
        Ok(self.listing(folder)?.iter().map(followed).collect())
    }

    /// Follows `reference` from `folder`.
    pub fn find(&self, folder: &Path, reference: &Path) -> Result<Found, Unreachable> {
        let found = self.follow(folder, reference, &mut 0)?;
        if !self.readable.is_empty() && !self.readable.iter().any(|folder| found.path().starts_with(folder)) {
            return Err(Unreachable::Outside);
        }
        if let Found::Folder(folder) = &found {
            self.listing(folder)?;
        }
        Ok(found)
    }

    fn follow(&self, folder: &Path, reference: &Path, links: &mut usize) -> Result<Found, Unreachable> {
        let mut found = Found::Folder(folder.to_owned());
        for step in reference.components() {
            let Found::Folder(folder) = &found else { return Err(Unreachable::NotFound) };
            found = match step {
                Component::CurDir => continue,
                Component::ParentDir => Found::Folder(folder.parent().ok_or(Unreachable::Outside)?.to_owned()),
                Component::RootDir | Component::Prefix(_) => return Err(Unreachable::Outside),
                Component::Normal(name) if name == ".git" => return Err(Unreachable::Outside),
                Component::Normal(name) => match self.listing(folder)?.get(name).ok_or(Unreachable::NotFound)? {
                    Entry::File => Found::File(folder.join(name)),
                    Entry::Folder => Found::Folder(folder.join(name)),
                    Entry::AbsentSubmodule(commit) => return Err(Unreachable::Submodule(commit.clone())),
                    Entry::Link => self.follow_link(folder, &folder.join(name), links)?,
                },
            };
        }
        Ok(found)
    }

    fn follow_link(&self, folder: &Path, link: &Path, links: &mut usize) -> Result<Found, Unreachable> {
        *links += 1;
        if *links > MOST_LINKS {
            return Err(Unreachable::Io("its links lead round in a circle".into()));
        }
        let target = self.link_target(link).map_err(|error| Unreachable::Io(error.to_string()))?;
        match self.root.as_ref().and_then(|root| target.strip_prefix(root).ok()) {
            Some(from_the_root) => self.follow(Path::new(""), from_the_root, links),
            None => self.follow(folder, &target, links),
        }
    }

    pub fn link_target(&self, link: &Path) -> Result<PathBuf, LoadError> {
        match &self.store {
            Store::Disk(disk) => Ok(disk.root.join(link).read_link()?),
            Store::Commit(commit, _) => Ok(OsString::from_vec(commit.read_file(link)?).into()),
        }
    }

    /// The file of this name in `folder`, if there is one.
    pub fn file_in(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        if let Ok(Found::File(path)) = self.find(folder, Path::new(name)) { Some(path) } else { None }
    }

    /// `path` is one that this tree has returned.
    pub fn read(&self, path: &Path) -> Result<Arc<File>, LoadError> {
        self.files.get(path.to_owned(), || {
            let content = match &self.store {
                Store::Disk(disk) => Content::new(load::read_bytes(std::fs::File::open(disk.root.join(path))?)?),
                Store::Commit(commit, Some(work_tree)) if commit.is_same_in_work_tree(path) => {
                    work_tree.read(path)?.content.clone()
                }
                Store::Commit(commit, _) => Content::new(commit.read_file(path)?),
            };
            Ok(self.file(path, content))
        })
    }

    /// Frees a file that was read only to be looked at.
    pub fn forget(&self, path: &Path) {
        self.files.forget(&path.to_owned());
        if let Store::Commit(_, Some(work_tree)) = &self.store {
            work_tree.forget(path);
        }
    }

    /// For a message about a folder, or about a file that could not be read.
    pub fn empty_file(&self, path: &Path) -> Arc<File> {
        self.file(path, Arc::default())
    }

    fn file(&self, path: &Path, content: Arc<Content>) -> Arc<File> {
        match &self.root {
            Some(root) => File::in_revision(&self.prefix, &self.name_of(path), Some(root.join(path)), content),
            None => File::new(format!("{}{}", self.prefix, path.display()), content),
        }
    }
}

/// Climbs from `here` only while that stays in the repository. Otherwise the path is absolute.
fn relative_to(path: &Path, here: &Path, root: &Path) -> PathBuf {
    let starts = here.ancestors().enumerate().filter(|(steps, start)| *steps == 0 || start.starts_with(root));
    for (steps, start) in starts {
        if let Ok(rest) = path.strip_prefix(start) {
            return PathBuf::from_iter(std::iter::repeat_n("..", steps)).join(rest);
        }
    }
    path.to_owned()
}

#[cfg(test)]
#[test]
fn no_reference_or_link_leads_out_of_the_tree() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap().join("repo");
    std::fs::create_dir_all(root.join(".git")).unwrap();
    std::fs::create_dir_all(root.join("apps")).unwrap();
    for file in ["apps/web.yaml", ".git/config", "../outside.yaml"] {
        std::fs::write(root.join(file), "").unwrap();
    }
    let links =
        [("inside", "apps".into()), ("absolute", root.join("apps")), ("out", "..".into()), ("loop", "loop".into())];
    for (link, target) in links {
        std::os::unix::fs::symlink::<PathBuf, _>(target, root.join(link)).unwrap();
    }
    let tree = FileTree::on_disk(&root, Vec::new());
    let find = |reference: &str| tree.find(Path::new("apps"), Path::new(reference));
    for reference in ["./web.yaml", "../inside/web.yaml", "../absolute/../apps/web.yaml"] {
        assert_eq!(find(reference), Ok(Found::File("apps/web.yaml".into())), "{reference}");
    }
    for reference in ["../../outside.yaml", "../out/outside.yaml", "/etc/hostname", "../.git/config"] {
        assert_eq!(find(reference), Err(Unreachable::Outside), "{reference}");
    }
    assert!(matches!(find("../loop"), Err(Unreachable::Io(_))));
}
