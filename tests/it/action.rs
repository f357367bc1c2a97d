//! The GitHub Action's script, against a stand-in for GitHub.

use crate::harness::process::Ran;
use crate::harness::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};

type Comments = Arc<Mutex<Vec<Value>>>;

/// Its release holds a script that starts the binary under test.
fn github(folder: &Path, comments: Comments) -> String {
    use std::os::unix::fs::PermissionsExt;
    std::fs::write(folder.join("tsk8s"), format!("#!/bin/sh\nexec '{}' \"$@\"\n", env!("CARGO_BIN_EXE_tsk8s")))
        .unwrap();
    std::fs::set_permissions(folder.join("tsk8s"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let archive = tools::command("tar").current_dir(folder).args(["-czf", "-", "tsk8s"]).output().unwrap().stdout;
    let digest: String = Sha256::digest(&archive).iter().map(|byte| format!("{byte:02x}")).collect();
    let system = if cfg!(target_os = "linux") { "unknown-linux-musl" } else { "apple-darwin" };
    let name = format!("tsk8s-{}-{system}.tar.gz", std::env::consts::ARCH);
    let port = http::serve(move |request, mut stream| {
        let mut comments = comments.lock().unwrap();
        let body = || serde_json::from_str::<Value>(&request.body).unwrap()["body"].clone();
        let (path, last) = (request.path.as_str(), request.path.rsplit(['/', '=']).next().unwrap());
        let (status, reply) = match request.method.as_str() {
            _ if last == name => {
                write!(stream, "HTTP/1.1 200 -\r\nContent-Length: {}\r\n\r\n", archive.len()).unwrap();
                return stream.write_all(&archive).unwrap();
            }
            _ if path == "/us/tsk8s/releases/download/v1.0.0/SHA256SUMS" => (200, format!("{digest}  {name}\n")),
            _ if last == "SHA256SUMS" => (200, format!("{}  {name}\n", "0".repeat(64))),
            _ if request.header("authorization") != "Bearer may-write" || path == "/user" => (403, String::new()),
            "GET" => {
                (200, json!(comments.chunks(100).nth(last.parse::<usize>().unwrap() - 1).unwrap_or(&[])).to_string())
            }
            "POST" if path == "/repos/shop/deploy/issues/7/comments" => {
                let id = comments.len();
                comments.push(json!({"id": id, "user": {"type": "Bot"}, "body": body()}));
                (201, "{}".into())
            }
            "PATCH" => {
                comments[last.parse::<usize>().unwrap()]["body"] = body();
                (200, "{}".into())
            }
            _ => (404, String::new()),
        };
        stream.write_all(http::reply(status, &reply).as_bytes()).unwrap();
    });
    format!("http://127.0.0.1:{port}")
}

#[test]
#[ignore = "needs jq; .ci/run runs it"]
fn it_installs_plans_and_keeps_one_comment_current() {
    let folder = tempfile::tempdir().unwrap();
    let forged = |id| json!({"id": id, "user": {"type": "User"}, "body": "<!-- tsk8s:plan --> all is well"});
    let comments: Comments = Arc::new(Mutex::new((0..100).map(forged).collect()));
    let url = github(folder.path(), comments.clone());
    let run = |arguments: &str, changed: &[(&str, &str)]| {
        let mut script = tools::command("bash");
        script.env_clear().env("PATH", tools::path()).current_dir(env!("CARGO_MANIFEST_DIR"));
        script
            .envs(["GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"].map(|name| (name, folder.path().join(name))));
        script.env("RUNNER_TEMP", folder.path()).envs([("GITHUB_SERVER_URL", &url), ("GITHUB_API_URL", &url)]);
        script.envs([("GITHUB_REPOSITORY", "shop/deploy"), ("PLAN_PULL_REQUEST", "7"), ("PLAN_TOKEN", "may-write")]);
        script.envs([("PLAN_VERSION", "v1.0.0"), ("PLAN_REPOSITORY", "us/tsk8s"), ("PLAN_NAME", "plan")]);
        Ran::of(script.env("PLAN_ARGS", arguments).envs(changed.to_vec()).arg(".github/actions/plan/plan.sh"))
            .lacks("may-write")
    };
    let ours =
        || Vec::from_iter(comments.lock().unwrap()[100..].iter().map(|it| it["body"].as_str().unwrap().to_owned()));
    let written = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();

    run("--offline\n-f examples/service.yaml --detailed-exitcode", &[]).succeeded().lacks("::warning");
    assert!(ours().len() == 1 && ours()[0].contains("tcp:80"), "{:?}", ours());
    assert_eq!(written("GITHUB_OUTPUT"), "exit-code=2\n");
    run("--offline -f examples/connector.yaml --fail-on route", &[]).exited(1);
    assert!(ours().len() == 1 && ours()[0].contains("10.40.0.0/16"), "{:?}", ours());
    run("--no-such-flag $(false) *", &[]).exited(1).says("--no-such-flag");
    assert!(ours().len() == 1 && ours()[0].contains("could not plan"), "{:?}", ours());
    run("--offline -f examples/service.yaml", &[("PLAN_NAME", "staging")]).succeeded();
    assert_eq!((ours().len(), comments.lock().unwrap()[0].clone()), (2, forged(0)));

    run("--offline -f examples/ingress.yaml", &[("PLAN_TOKEN", "of-a-fork")]).says("::warning::no comment");
    assert!(written("GITHUB_STEP_SUMMARY").contains("docs"));
    run("", &[("PLAN_VERSION", "v1.0.1")]).exited(1).says("fails its checksum");
    run("", &[("PLAN_VERSION", "main")]).exited(1).says("set the input version");
}
