//! `--render`: the user's own command, run in each revision.

use super::build::process::{self, BuildError};
use super::build::scratch::Scratch;
use super::locate;
use super::revision::FileTree;
use super::revision::git::GitError;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(600);
/// The command may run what a pull request has changed, and has no use for these.
const CREDENTIALS: [&str; 5] =
    ["TSK8S_API_TOKEN", "TSK8S_CLIENT_SECRET", "TSK8S_IDENTITY_TOKEN_FILE", "CLIENT_SECRET_FILE", "CLIENT_ID_FILE"];

pub const NAME: &str = "(the output of --render)";

/// What the command writes to stderr goes to ours.
pub fn run(command: &str, folder: &Path) -> Result<Vec<u8>, BuildError> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]).current_dir(folder);
    for variable in CREDENTIALS {
        shell.env_remove(variable);
    }
    process::run_trusted(&mut shell, TIME_LIMIT)
}

/// A commit's files, in a private folder.
pub struct Checkout {
    _scratch: Scratch,
    /// The folder that stands for the current one. It may not have existed yet.
    pub here: PathBuf,
}

impl Checkout {
    pub fn of(commit: &FileTree) -> Result<Checkout, GitError> {
        let scratch = Scratch::new()?;
        let root = scratch.make_folder("tree")?;
        for (index, mount) in commit.mounts().iter().enumerate() {
            let own_index = scratch.path().join(format!("index-{index}"));
            for mut step in mount.git.check_out(&mount.tree, &root.join(&mount.folder), &own_index) {
                process::run_trusted(&mut step, TIME_LIMIT).map_err(|error| GitError::Refused(error.to_string()))?;
            }
        }
        let here = locate::here();
        let within = commit.root().and_then(|root| here.strip_prefix(root).ok()).unwrap_or(Path::new(""));
        Ok(Checkout { here: root.join(within), _scratch: scratch })
    }
}
