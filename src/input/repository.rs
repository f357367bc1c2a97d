//! The repository around an input: how far references may lead, and its earlier revisions.

use crate::text::printable;
use globset::GlobSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// What an input may refer to, and what its files are called.
#[derive(Clone)]
pub struct Repository {
    /// The git work tree that holds the input; else the current folder, if that does; else the input itself.
    pub root: PathBuf,
    /// False in that last case, where kustomize's own rule holds: any folder, and no file outside it.
    pub is_known: bool,
    /// Paths are shown from here.
    pub here: PathBuf,
    /// Before each name, for a revision.
    pub prefix: String,
    pub excluded: GlobSet,
}

fn git_root(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

impl Repository {
    /// `folder` is canonical.
    pub fn around(folder: &Path, excluded: &GlobSet) -> Repository {
        let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
        let is_below = here.parent().is_some() && folder.starts_with(&here);
        let known = git_root(folder).or(is_below.then_some(&here));
        let root = known.unwrap_or(folder).to_owned();
        Repository { is_known: known.is_some(), root, here, prefix: String::new(), excluded: excluded.clone() }
    }

    /// `path` is canonical.
    pub fn holds(&self, path: &Path) -> bool {
        path.strip_prefix(&self.root).is_ok_and(|rest| rest.components().all(|part| part.as_os_str() != ".git"))
    }

    /// The same in every copy of the repository.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    pub fn name_of(&self, path: &Path) -> String {
        let shown = path.strip_prefix(&self.here).unwrap_or(path).display().to_string();
        format!("{}{}", self.prefix, crate::text::or_default(&shown, "."))
    }

    /// A pattern may match the path, or a folder above it, from any folder on.
    pub fn excludes(&self, path: &Path) -> bool {
        !self.excluded.is_empty() && self.relative(path).ancestors().any(|path| self.excluded.is_match(path))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("{0} is in no git work tree")]
    NoRepository(PathBuf),
    #[error("the inputs are in several git work trees")]
    Several,
    #[error("cannot run git: {0}")]
    Io(#[from] std::io::Error),
    #[error("git cannot read that revision ({0}); in CI, fetch it first")]
    Refused(String),
}

/// The files of a revision, in a folder of their own.
pub struct Checkout {
    folder: tempfile::TempDir,
    work_tree: PathBuf,
    revision: String,
}

/// Also for a path that does not exist.
fn absolute(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let resolved =
        |folder: &Path| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?).components().collect());
    Ok(path.ancestors().find_map(resolved).unwrap_or(path.clone()))
}

impl Checkout {
    /// Neither the work tree nor its index is touched.
    pub fn new(revision: &str, inputs: &[PathBuf]) -> Result<Checkout, GitError> {
        let mut work_tree: Option<PathBuf> = None;
        for input in inputs {
            let path = absolute(input)?;
            let root = git_root(&path).ok_or_else(|| GitError::NoRepository(input.clone()))?;
            if work_tree.get_or_insert_with(|| root.to_owned()) != root {
                return Err(GitError::Several);
            }
        }
        let work_tree = work_tree.unwrap_or_default();
        let checkout = Checkout { folder: tempfile::tempdir()?, work_tree, revision: revision.to_owned() };
        std::fs::create_dir(checkout.root())?;
        let tree = checkout.git(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{tree}}")])?;
        checkout.git(&["read-tree", "--no-sparse-checkout", tree.trim()])?;
        checkout.git(&["checkout-index", "--all", &format!("--prefix={}/", checkout.root().display())])?;
        Ok(checkout)
    }

    fn git(&self, arguments: &[&str]) -> Result<String, GitError> {
        let mut git = Command::new("git");
        git.current_dir(&self.work_tree)
            .args(["-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"])
            .args(arguments);
        git.env("GIT_INDEX_FILE", self.folder.path().join("index")).env("GIT_LFS_SKIP_SMUDGE", "1");
        let output = git.stdin(Stdio::null()).output()?;
        if !output.status.success() {
            return Err(GitError::Refused(printable(String::from_utf8_lossy(&output.stderr).trim())));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn root(&self) -> PathBuf {
        self.folder.path().canonicalize().unwrap_or_else(|_| self.folder.path().to_owned()).join("tree")
    }

    /// Where a path of the work tree is in the revision, whether or not it existed then. `None` for one outside.
    pub fn place_of(&self, path: &Path) -> Option<PathBuf> {
        Some(self.root().join(absolute(path).ok()?.strip_prefix(&self.work_tree).ok()?).components().collect())
    }

    pub fn repository(&self, excluded: &GlobSet) -> Repository {
        let prefix = format!("{}:", self.revision);
        Repository { root: self.root(), is_known: true, here: self.root(), prefix, excluded: excluded.clone() }
    }
}
