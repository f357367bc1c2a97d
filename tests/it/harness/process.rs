//! Programs that have run, and programs that are running.

use std::process::{Child, Command, Stdio};

pub struct Ran {
    pub code: i32,
    pub out: String,
    /// Stdout, then stderr.
    pub all: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let out = String::from_utf8_lossy(&output.stdout).into_owned();
        let all = format!("{out}{}", String::from_utf8_lossy(&output.stderr));
        Ran { code: output.status.code().unwrap_or(-1), out, all }
    }

    #[track_caller]
    pub fn exited(self, code: i32) -> Ran {
        assert_eq!(self.code, code, "{}", self.all);
        self
    }

    #[track_caller]
    pub fn succeeded(self) -> Ran {
        self.exited(0)
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Ran {
        assert!(self.all.contains(text), "no {text:?} in:\n{}", self.all);
        self
    }

    #[track_caller]
    pub fn lacks(self, text: &str) -> Ran {
        assert!(!self.all.contains(text), "{text:?} in:\n{}", self.all);
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

/// Killed when dropped. A failing test prints the end of its log, unless it is quiet.
pub struct Process {
    pub child: Child,
    pub is_quiet: bool,
    log: tempfile::NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Process {
        let log = tempfile::NamedTempFile::new().unwrap();
        let file = || log.as_file().try_clone().unwrap();
        Process {
            child: command.stdin(Stdio::null()).stdout(file()).stderr(file()).spawn().unwrap(),
            is_quiet: false,
            log,
        }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap()).into_owned()
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: `kill` takes no pointers.
        unsafe { libc::kill(self.child.id() as i32, signal) };
    }

    pub fn finish(mut self) -> Ran {
        super::eventually("the program to end", || self.child.try_wait().unwrap().is_some());
        Ran { code: self.child.wait().unwrap().code().unwrap_or(-1), out: self.log(), all: self.log() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
        if std::thread::panicking() && !self.is_quiet {
            let log = self.log();
            let lines: Vec<&str> = log.lines().filter(|line| !line.contains("DEBUG")).collect();
            eprintln!("{}", lines[lines.len().saturating_sub(25)..].join("\n"));
        }
    }
}
