//! Runs another program, within limits.

use super::scratch::ProcessGroup;
use crate::input::document::load::{self, LoadError, MAX_MIB};
use std::io::Read;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

pub const TIME_LIMIT: Duration = Duration::from_secs(120);
#[cfg(target_os = "linux")]
const MOST_MEMORY_GIB: u64 = 4;
const MOST_COMPLAINT_BYTES: u64 = 1 << 20;

/// What git and an HTTP client need.
const NETWORK_VARIABLES: [&str; 9] = [
    "PATH",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

/// Each message is worded to follow the name of what was being built.
#[derive(Clone, Debug, thiserror::Error)]
pub enum BuildError {
    #[error("needs {0} on PATH")]
    NoProgram(&'static str),
    #[error("could not be built: {0}")]
    Io(String),
    #[error("takes more than {} s to build", .0.as_secs())]
    TooSlow(Duration),
    #[error("builds to more than {MAX_MIB} MiB")]
    TooLarge,
    #[error("does not build: {0}")]
    Failed(String),
    #[error("builds to what cannot be read: {0}")]
    Unreadable(String),
    #[error("gives other objects each time that it is rendered")]
    Unstable,
}

impl From<std::io::Error> for BuildError {
    fn from(error: std::io::Error) -> BuildError {
        BuildError::Io(error.to_string())
    }
}

impl BuildError {
    /// For a command that is not a build.
    pub fn cause(&self) -> String {
        if let BuildError::Failed(why) | BuildError::Io(why) = self { why.clone() } else { format!("it {self}") }
    }

    /// Replaces all that a program wrote to stderr by the part of it that may be shown.
    pub fn explained(self, explain: impl FnOnce(&str) -> String) -> BuildError {
        match self {
            BuildError::Failed(complaints) if complaints.contains("out of memory") => {
                BuildError::Failed("it takes too much memory".into())
            }
            BuildError::Failed(complaints) => {
                BuildError::Failed(crate::text::cut(&explain(&complaints), 400).to_owned())
            }
            other => other,
        }
    }
}

pub fn on_path(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    // A relative entry could name a program among the files.
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    which::which_in_global(name, std::env::join_paths(folders).ok()).ok()?.next()
}

/// With an empty environment.
pub fn isolated(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    // kustomize and Helm are Go programs that live for a moment, a third of which would go to collecting garbage.
    command.env_clear().env("GOGC", "off").env("GOMEMLIMIT", "512MiB").stderr(Stdio::piped());
    command
}

pub fn pass_on(command: &mut Command, variables: &[&str]) {
    command.envs(variables.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
}

pub fn allow_network(command: &mut Command) {
    pass_on(command, &NETWORK_VARIABLES);
    command.env("GIT_ALLOW_PROTOCOL", "https:http").env("GIT_TERMINAL_PROMPT", "0");
}

/// Runs a program on files that may be a stranger's, and returns what it prints.
pub fn run(command: &mut Command) -> Result<Vec<u8>, BuildError> {
    let (child, group) = ProcessGroup::spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()))?;
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Pid, Resource, Rlimit, prlimit};
        let bytes = Some(MOST_MEMORY_GIB << 30);
        let _ = prlimit(Some(Pid::from_child(&child)), Resource::Data, Rlimit { current: bytes, maximum: bytes });
    }
    output_of(child, &group, TIME_LIMIT)
}

/// Runs a command that the user gave.
pub fn run_trusted(command: &mut Command, limit: Duration) -> Result<Vec<u8>, BuildError> {
    let (child, group) = ProcessGroup::spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()))?;
    output_of(child, &group, limit)
}

fn output_of(mut child: Child, group: &ProcessGroup, limit: Duration) -> Result<Vec<u8>, BuildError> {
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let (finished, awaiting_finish) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let watchdog = scope.spawn(move || {
            let is_late = awaiting_finish.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
            if is_late {
                group.kill();
            }
            is_late
        });
        let complaints = scope.spawn(|| stderr.map(read_complaints).unwrap_or_default());
        let output = stdout.map_or(Ok(Vec::new()), load::read_bytes);
        if output.is_err() {
            group.kill();
        }
        let complaints = complaints.join().unwrap_or_default();
        let status = child.wait();
        drop(finished);
        match (watchdog.join().unwrap_or_default(), output, status?) {
            (true, ..) => Err(BuildError::TooSlow(limit)),
            (_, Err(LoadError::TooLarge), _) => Err(BuildError::TooLarge),
            (_, Err(error), _) => Err(BuildError::Io(error.to_string())),
            (_, Ok(output), status) if status.success() => Ok(output),
            (.., status) if complaints.trim().is_empty() => Err(BuildError::Failed(status.to_string())),
            _ => Err(BuildError::Failed(complaints)),
        }
    })
}

fn read_complaints(mut stderr: impl Read) -> String {
    let mut bytes = Vec::new();
    let _ = (&mut stderr).take(MOST_COMPLAINT_BYTES).read_to_end(&mut bytes);
    // The program must not block on a full pipe.
    let _ = std::io::copy(&mut stderr, &mut std::io::sink());
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
#[test]
fn a_program_is_stopped_at_the_limits_with_all_that_it_started() {
    let shell = |script: &str, limit| run_trusted(Command::new("sh").args(["-c", script]), limit);
    assert!(matches!(shell("sleep 600 & sleep 600", Duration::from_millis(50)), Err(BuildError::TooSlow(_))));
    assert!(matches!(shell("cat /dev/zero", TIME_LIMIT), Err(BuildError::TooLarge)));
    assert_eq!(shell("echo done", TIME_LIMIT).unwrap(), b"done\n");
}
