//! The part of a revision that a deploy tool sees.

use super::tree::{FileTree, Found, Unreachable};
use crate::input::document::file::File;
use crate::input::document::load::LoadError;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Filter = dyn Fn(&Found) -> bool + Send + Sync;

#[derive(Clone)]
pub struct View {
    pub tree: Arc<FileTree>,
    is_hidden: Option<Arc<Filter>>,
}

impl View {
    pub fn of(tree: &Arc<FileTree>) -> View {
        View { tree: tree.clone(), is_hidden: None }
    }

    pub fn hiding(tree: &Arc<FileTree>, is_hidden: impl Fn(&Found) -> bool + Send + Sync + 'static) -> View {
        View { tree: tree.clone(), is_hidden: Some(Arc::new(is_hidden)) }
    }

    fn unless_hidden(&self, found: Found) -> Result<Found, Unreachable> {
        if self.is_hidden.as_ref().is_some_and(|is_hidden| is_hidden(&found)) {
            Err(Unreachable::Hidden)
        } else {
            Ok(found)
        }
    }

    pub fn find(&self, folder: &Path, reference: impl AsRef<Path>) -> Result<Found, Unreachable> {
        self.unless_hidden(self.tree.find(folder, reference.as_ref())?)
    }

    /// A path as Flux and Argo CD write it, from the root, with or without a slash in front.
    pub fn folder(&self, path: &str) -> Result<PathBuf, Unreachable> {
        match self.find(Path::new(""), path.trim_start_matches('/'))? {
            Found::Folder(folder) => Ok(folder),
            Found::File(_) => Err(Unreachable::NotAFolder),
        }
    }

    pub fn file_in(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        if let Ok(Found::File(path)) = self.find(folder, name) { Some(path) } else { None }
    }

    pub fn read(&self, folder: &Path, reference: &str) -> Result<Arc<File>, Unreachable> {
        match self.find(folder, reference)? {
            Found::File(path) => self.tree.read(&path).map_err(|error| match error {
                LoadError::Io(why) => Unreachable::Io(why),
                other => Unreachable::Io(format!("it {other}")),
            }),
            Found::Folder(_) => Err(Unreachable::Io("it is a folder".into())),
        }
    }

    /// Calls `visit` in order with each path below `folder`, relative to it, and with what the path leads to. It goes
    /// into each folder for which `visit` returns true, and into none twice, since links can lead round in a circle.
    pub fn walk(&self, folder: &Path, visit: &mut dyn FnMut(&Path, Result<&Found, &Unreachable>) -> bool) {
        let mut seen = HashSet::from([folder.to_owned()]);
        let mut pending = vec![(PathBuf::new(), folder.to_owned())];
        while let Some((above, folder)) = pending.pop() {
            let mut below = Vec::new();
            for (path, found) in self.tree.list(&folder).unwrap_or_default() {
                let relative = above.join(path.file_name().unwrap_or_default());
                let found = found.and_then(|found| self.unless_hidden(found));
                if found == Err(Unreachable::Hidden) {
                    continue;
                }
                if visit(&relative, found.as_ref())
                    && let Ok(Found::Folder(inner)) = found
                    && (inner == path || !folder.starts_with(&inner))
                    && seen.insert(inner.clone())
                {
                    below.push((relative, inner));
                }
            }
            pending.extend(below.into_iter().rev());
        }
    }

    /// Every file below `folder` that can be read.
    pub fn files_below(&self, folder: &Path) -> Vec<Arc<File>> {
        let mut files = Vec::new();
        self.walk(folder, &mut |_, found| {
            if let Ok(Found::File(path)) = found {
                files.extend(self.tree.read(path));
            }
            true
        });
        files
    }
}

/// `--exclude`.
#[derive(Clone, Default)]
pub struct Exclusions(pub globset::GlobSet);

impl Exclusions {
    /// A pattern may match the path, or a folder above it.
    pub fn cover(&self, path: &Path) -> bool {
        !self.0.is_empty() && path.ancestors().any(|path| self.0.is_match(path))
    }
}
