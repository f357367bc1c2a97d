//! Private folders and child processes, none of which outlives the run, even if a signal ends it.

use crate::input::parallel::lock;
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use std::fs::{DirBuilder, OpenOptions, Permissions};
use std::io::{Result, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, Once, PoisonError, RwLock, RwLockReadGuard};

/// Held for reading while a file or a process is made. A signal takes it for writing, so nothing new appears while
/// the rest is removed.
static CREATING: RwLock<()> = RwLock::new(());
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static PROCESS_GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

fn may_create() -> RwLockReadGuard<'static, ()> {
    static WATCHER: Once = Once::new();
    WATCHER.call_once(|| {
        if let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT]) {
            std::thread::spawn(move || signals.forever().next().map(clean_up_and_end));
        }
    });
    CREATING.read().unwrap_or_else(PoisonError::into_inner)
}

fn clean_up_and_end(signal: i32) {
    let _no_more = CREATING.write();
    for group in lock(&PROCESS_GROUPS).iter() {
        let _ = kill_process_group(*group, Signal::KILL);
    }
    for folder in lock(&FOLDERS).iter() {
        // A process that has just been killed may still finish one write.
        let _ = std::fs::remove_dir_all(folder).or_else(|_| {
            std::thread::sleep(std::time::Duration::from_millis(100));
            std::fs::remove_dir_all(folder)
        });
    }
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(1);
}

/// A folder that only this user can enter.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Result<Scratch> {
        let _creating = may_create();
        let folder = tempfile::Builder::new().prefix("tsk8s-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        let path = folder.path().canonicalize()?;
        lock(&FOLDERS).push(path.clone());
        let _ = folder.keep();
        Ok(Scratch(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn make_folder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let (_creating, path) = (may_create(), self.0.join(name));
        DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
        Ok(path)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<PathBuf> {
        self.make_folder(name.as_ref().parent().unwrap_or(Path::new("")))?;
        let (_creating, path) = (may_create(), self.0.join(name));
        OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&path)?.write_all(bytes)?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _creating = may_create();
        let _ = std::fs::remove_dir_all(&self.0);
        lock(&FOLDERS).retain(|folder| *folder != self.0);
    }
}

/// A program and all that it starts.
pub struct ProcessGroup(Pid);

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> Result<(Child, ProcessGroup)> {
        let _creating = may_create();
        let child = command.process_group(0).spawn()?;
        let group = Pid::from_child(&child);
        lock(&PROCESS_GROUPS).push(group);
        Ok((child, ProcessGroup(group)))
    }

    pub fn kill(&self) {
        let _ = kill_process_group(self.0, Signal::KILL);
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // A signal kills the programs first. Their failure must not be reported as the run's result.
        let _creating = may_create();
        lock(&PROCESS_GROUPS).retain(|group| *group != self.0);
    }
}
