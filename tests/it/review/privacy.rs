//! Nothing that is secret is printed, copied for others to read, cached, or left behind.

use super::*;
use crate::harness::process::Process;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const PASSWORD: &str = "hunter2-hunter2";

fn everything_below(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.flat_map(|path| [everything_below(&path), vec![path]].concat()).collect()
}

fn is_private(path: &Path) -> bool {
    path.metadata().unwrap().permissions().mode() & 0o077 == 0
}

fn with_secrets() -> Repo {
    let generator = json!({"name": "a", "envs": [".env"], "literals": [format!("token={PASSWORD}")]});
    let repo = Repo::committed(&[
        (".gitignore", &".env\n"),
        ("kustomization.yaml", &json!({"resources": ["web.yaml", "secret.yaml"], "secretGenerator": [generator]})),
        ("secret.yaml", &secret("shop", "b", json!({"password": PASSWORD}))),
        ("web.yaml", &WEB),
    ]);
    repo.write(".env", format!("password={PASSWORD}\n"));
    repo
}

#[test]
fn the_cache_is_private_and_holds_no_secret() {
    let (repo, cache) = (with_secrets(), tempfile::tempdir().unwrap());
    Ran::of(repo.command(AGAINST_HEAD).env("XDG_CACHE_HOME", cache.path())).succeeded().says("no changes");
    let entries = everything_below(cache.path());
    let texts = String::from_iter(entries.iter().map(|path| std::fs::read_to_string(path).unwrap_or_default()));
    assert!(texts.contains("loadBalancerClass") && entries.iter().all(|path| is_private(path)));
    // The second is the password in base64.
    assert!(!texts.contains(PASSWORD) && !texts.contains("aHVudGVyMi1odW50ZXIy"), "{texts}");
}

#[test]
fn a_malformed_secret_is_not_printed() {
    let repo = with_secrets();
    std::fs::write(repo.path(".env"), [b"\xff", PASSWORD.as_bytes()].concat()).unwrap();
    repo.plan("-f .").says("is not KEY=VALUE").lacks(PASSWORD);
    for text in [
        format!("secretGenerator: [{{name: a, literals: [{PASSWORD}]}}]"),
        format!("secretGenerator: [{{name: a, literals: [password={PASSWORD}: [}}]"),
        format!(
            "generators: [\"{{apiVersion: builtin, kind: SecretGenerator, metadata: {{name: a}}, literals: [{PASSWORD}]}}\"]"
        ),
        format!("generators: [\"{{apiVersion: example.com/v1, kind: Vault, token: {PASSWORD}}}\"]"),
    ] {
        repo.write("kustomization.yaml", &text);
        repo.plan("-f .").says("Unread").lacks(PASSWORD);
    }
}

#[test]
fn copies_are_private_and_go_on_a_signal_with_the_program_that_reads_them() {
    let (repo, temporary) = (with_secrets(), tempfile::tempdir().unwrap());
    let started = repo.path("../started");
    repo.write(
        "../bin/kustomize",
        format!("#!/bin/sh\n[ $1 = version ] && exit\necho $$ >{}\nexec /bin/sleep 600", started.display()),
    );
    std::fs::set_permissions(repo.path("../bin/kustomize"), PermissionsExt::from_mode(0o755)).unwrap();
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let _ = std::fs::remove_file(&started);
        let plan =
            Process::start(repo.command("-f .").env("PATH", repo.path("../bin")).env("TMPDIR", temporary.path()));
        let process_id = || std::fs::read_to_string(&started).ok()?.trim().parse::<u32>().ok();
        eventually("kustomize to start", || process_id().is_some());
        let copies = everything_below(temporary.path());
        assert!(
            copies.iter().any(|path| path.ends_with(".env")) && copies.iter().all(|path| is_private(path)),
            "{copies:?}"
        );
        plan.signal(signal);
        plan.finish().exited(-1).lacks("Plan:");
        assert_eq!(everything_below(temporary.path()), [] as [PathBuf; 0]);
        // A process that has ended and that nobody has waited for has no command line.
        let command_line = format!("/proc/{}/cmdline", process_id().unwrap());
        eventually("kustomize to end", || std::fs::read(&command_line).unwrap_or_default().is_empty());
    }
}
