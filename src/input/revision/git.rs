//! Asks git about a repository. Nothing here writes to it, or to its index.

use crate::input::document::load::{LoadError, MAX_MIB};
use crate::input::parallel::lock;
use crate::text::printable;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Mutex;

const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";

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

pub struct Git {
    folder: PathBuf,
    /// `git cat-file --batch`, started when the first file is read.
    reader: Mutex<Option<BlobReader>>,
}

struct BlobReader {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    File,
    Link,
    Submodule,
}

pub struct TreeEntry {
    pub path: PathBuf,
    pub mode: Mode,
    /// Of the blob, or of a submodule's commit.
    pub id: String,
}

/// What the index says of the work tree.
#[derive(Default)]
pub struct Index {
    /// The commit of each submodule.
    pub submodules: HashMap<PathBuf, String>,
    /// Files whose changes git has been told to overlook.
    pub overlooked: Vec<PathBuf>,
}

/// The nearest folder that has a `.git`, starting with `path` itself.
pub fn work_tree_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

fn as_path(bytes: &[u8]) -> PathBuf {
    Path::new(OsStr::from_bytes(bytes)).components().collect()
}

/// The records of a listing made with `-z`.
fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

/// The words before a record's tab, and the path after it.
fn fields_and_path(record: &[u8]) -> Option<(Vec<&str>, PathBuf)> {
    let tab = record.iter().position(|byte| *byte == b'\t')?;
    Some((str::from_utf8(&record[..tab]).ok()?.split(' ').collect(), as_path(&record[tab + 1..])))
}

impl Git {
    pub fn at(folder: &Path) -> Git {
        Git { folder: folder.to_owned(), reader: Mutex::default() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn command(&self) -> Command {
        let mut git = Command::new("git");
        git.current_dir(&self.folder).args(["-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"]);
        // A hook sets these for the repository that runs it, which a submodule is not.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            git.env_remove(variable);
        }
        git.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_LFS_SKIP_SMUDGE", "1").stdin(Stdio::null());
        git
    }

    fn run(&self, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
        let output = self.command().args(arguments).output()?;
        if !output.status.success() {
            return Err(GitError::Refused(printable(String::from_utf8_lossy(&output.stderr).trim())));
        }
        Ok(output.stdout)
    }

    fn line(&self, arguments: &[&str]) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?).trim().to_owned())
    }

    fn paths(&self, arguments: &[&str]) -> Result<HashSet<PathBuf>, GitError> {
        Ok(records(&self.run(arguments)?).map(as_path).collect())
    }

    pub fn tree_of(&self, revision: &str) -> Result<String, GitError> {
        self.line(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{tree}}")])
    }

    pub fn list(&self, tree: &str) -> Result<Vec<TreeEntry>, GitError> {
        let listing = self.run(&["ls-tree", "-r", "-z", "--full-tree", tree])?;
        let entry = |record| {
            let (fields, path) = fields_and_path(record)?;
            let [mode, _, id] = fields[..] else { return None };
            let mode = match mode {
                SUBMODULE_MODE => Mode::Submodule,
                LINK_MODE => Mode::Link,
                _ => Mode::File,
            };
            Some(TreeEntry { path, mode, id: id.to_owned() })
        };
        Ok(records(&listing).filter_map(entry).collect())
    }

    pub fn index(&self) -> Result<Index, GitError> {
        let mut index = Index::default();
        for (fields, path) in records(&self.run(&["ls-files", "-z", "-v", "--stage"])?).filter_map(fields_and_path) {
            match fields[..] {
                [_, SUBMODULE_MODE, commit, _] => _ = index.submodules.insert(path, commit.to_owned()),
                ["H", ..] => {}
                _ => index.overlooked.push(path),
            }
        }
        Ok(index)
    }

    /// The tracked files that may differ between `tree` and the work tree. One that was merely touched is among them.
    pub fn differing_from(&self, tree: &str) -> Result<HashSet<PathBuf>, GitError> {
        self.paths(&["diff-index", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty", tree, "--"])
    }

    /// A folder that is ignored as a whole stands for its files.
    pub fn ignored(&self) -> Result<HashSet<PathBuf>, GitError> {
        self.paths(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
    }

    pub fn remote_urls(&self) -> Vec<String> {
        let listing = self.line(&["config", "--get-regexp", r"^remote\..*\.(push)?url$"]).unwrap_or_default();
        listing.lines().filter_map(|line| Some(line.split_once(' ')?.1.to_owned())).collect()
    }

    pub fn read_blob(&self, id: &str) -> Result<Vec<u8>, LoadError> {
        let mut held = lock(&self.reader);
        let mut reader = match held.take() {
            Some(reader) => reader,
            None => BlobReader::start(self.command())?,
        };
        // After an error the rest of a reply may be unread, so that reader is not used again.
        let bytes = reader.read(id)?;
        *held = Some(reader);
        Ok(bytes)
    }

    /// The commands that write all files of `tree` into `folder`, through an index of their own.
    pub fn check_out(&self, tree: &str, folder: &Path, index: &Path) -> [Command; 2] {
        let prefix = format!("--prefix={}/", folder.display());
        [["read-tree", "--no-sparse-checkout", tree], ["checkout-index", "--all", &prefix]].map(|arguments| {
            let mut git = self.command();
            git.args(arguments).env("GIT_INDEX_FILE", index).stderr(Stdio::piped());
            git
        })
    }
}

impl BlobReader {
    fn start(mut git: Command) -> std::io::Result<BlobReader> {
        git.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = git.spawn()?;
        match (child.stdin.take(), child.stdout.take()) {
            (Some(requests), Some(replies)) => Ok(BlobReader { child, requests, replies: BufReader::new(replies) }),
            _ => Err(std::io::Error::other("git has no pipes")),
        }
    }

    fn read(&mut self, id: &str) -> Result<Vec<u8>, LoadError> {
        self.requests.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<usize>().ok());
        let size =
            size.ok_or_else(|| LoadError::Io("git does not have its contents; in CI, fetch them first".into()))?;
        if size as u64 > MAX_MIB << 20 {
            return Err(LoadError::TooLarge);
        }
        // A line end follows the contents.
        let mut bytes = vec![0; size + 1];
        self.replies.read_exact(&mut bytes)?;
        bytes.truncate(size);
        Ok(bytes)
    }
}

impl Drop for BlobReader {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
