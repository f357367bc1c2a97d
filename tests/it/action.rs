//! The GitHub Action's script, against a stand-in for GitHub.

use crate::harness::process::Ran;
use crate::harness::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};

type Comments = Arc<Mutex<Vec<Value>>>;

/// An archive with a script that starts `program`, and the line of a checksum file for it.
fn release(folder: &Path, name: &str, path: &str, program: &std::ffi::OsStr) -> (Vec<u8>, String) {
    let script = folder.join("release").join(path);
    std::fs::create_dir_all(script.parent().unwrap()).unwrap();
    let log = folder.join("runs").display().to_string();
    std::fs::write(script, format!("#!/bin/sh\necho \"{path} $*\" >>'{log}'\nexec '{}' \"$@\"\n", program.display()))
        .unwrap();
    let archive =
        tools::command("tar").current_dir(folder.join("release")).args(["-czf", "-", path]).output().unwrap().stdout;
    let digest: String = Sha256::digest(&archive).iter().map(|byte| format!("{byte:02x}")).collect();
    (archive, format!("{digest}  {name}\n"))
}

/// It has releases of the binary under test, of Helm and of kustomize.
fn github(folder: &Path, comments: Comments) -> String {
    let (system, target) =
        if cfg!(target_os = "linux") { ("linux", "unknown-linux-musl") } else { ("darwin", "apple-darwin") };
    let machine = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    let program = |name: &str| tools::command(name).get_program().to_owned();
    let (mut archives, mut checksums) = (std::collections::HashMap::new(), String::new());
    for (name, path, program) in [
        (
            format!("tsk8s-{}-{target}.tar.gz", std::env::consts::ARCH),
            "tsk8s".to_owned(),
            env!("CARGO_BIN_EXE_tsk8s").into(),
        ),
        (format!("helm-v4.2.0-{system}-{machine}.tar.gz"), format!("{system}-{machine}/helm"), program("helm")),
        (format!("kustomize_v5.8.1_{system}_{machine}.tar.gz"), "kustomize".to_owned(), program("kustomize")),
    ] {
        let (archive, checksum) = release(folder, &name, &path, &program);
        archives.insert(name, archive);
        checksums += &checksum;
    }
    let port = http::serve(move |request, mut stream| {
        let mut comments = comments.lock().unwrap();
        let body = || serde_json::from_str::<Value>(&request.body).unwrap()["body"].clone();
        let (path, last) = (request.path.as_str(), request.path.rsplit(['/', '=']).next().unwrap());
        let (status, reply) = match request.method.as_str() {
            _ if archives.contains_key(last) => {
                write!(stream, "HTTP/1.1 200 -\r\nContent-Length: {}\r\n\r\n", archives[last].len()).unwrap();
                return stream.write_all(&archives[last]).unwrap();
            }
            _ if last == "SHA256SUMS" && !path.contains("/v1.0.0/") => (200, checksums.replace(char::is_numeric, "0")),
            _ if last.to_lowercase().contains("sum") => (200, checksums.clone()),
            _ if request.header("authorization") != "Bearer may-write" || path == "/user" => (403, String::new()),
            "GET" if last == "permission" => {
                (200, json!({"permission": if path.contains("/maintainer") { "write" } else { "read" }}).to_string())
            }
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
#[ignore = "needs jq, helm and kustomize; .ci/run runs it"]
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
        script.envs([("PLAN_HELM_RELEASES", &url), ("PLAN_KUSTOMIZE_RELEASES", &url)]).env("PLAN_ALLOW_REMOTE", "true");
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

    let gate = "--offline -f examples/connector.yaml --fail-on route";
    run(gate, &[]).exited(1);
    let command = ours()[0].split('`').find(|words| words.starts_with("/tsk8s approve ")).unwrap().to_owned();
    let say = |login: &str, kind: &str, body: &str, edited_at: &str| {
        let (mut comments, user) = (comments.lock().unwrap(), json!({"login": login, "type": kind}));
        let id = comments.len();
        comments.push(json!({"id": id, "user": user, "body": body, "created_at": "noon", "updated_at": edited_at}));
    };
    say("visitor", "User", &command, "noon");
    say("maintainer-bot", "Bot", &command, "noon");
    say("maintainer", "User", &command, "night");
    say("maintainer", "User", &format!("I would not {command}"), "noon");
    run(gate, &[]).exited(1);
    run(&format!("{gate} {}", command.replace("/tsk8s approve ", "--approved=")), &[]).exited(1).says("may not hold");
    say("maintainer", "User", &format!("{command}\r\nThat route is meant."), "noon");
    run(gate, &[]).succeeded();
    assert!(ours()[0].contains("as someone has approved"), "{:?}", ours());
    run("--offline -f examples/connector.yaml -f examples/service.yaml --fail-on open", &[]).exited(1);
    comments.lock().unwrap().truncate(102);

    run("--offline -f examples/ingress.yaml", &[("PLAN_TOKEN", "of-a-fork")]).says("::warning::no comment");
    assert!(written("GITHUB_STEP_SUMMARY").contains("docs"));
    run("", &[("PLAN_VERSION", "v1.0.1")]).exited(1).says("fails its checksum");
    run("", &[("PLAN_VERSION", "main")]).exited(1).says("set the input version");

    // A runner that has all but Helm and kustomize.
    let bare = folder.path().join("bare");
    std::fs::create_dir(&bare).unwrap();
    for name in "bash cat chmod curl grep gzip jq mkdir mktemp sed sha256sum tar uname".split(' ') {
        std::os::unix::fs::symlink(tools::command(name).get_program(), bare.join(name)).unwrap();
    }
    let app = folder.path().join("app");
    std::fs::create_dir_all(app.join("charts/web/templates")).unwrap();
    std::fs::write(app.join("kustomization.yaml"), "helmCharts: [{name: web}]").unwrap();
    std::fs::write(app.join("charts/web/Chart.yaml"), "apiVersion: v2\nname: web\nversion: 1.0.0").unwrap();
    std::fs::write(app.join("charts/web/templates/web.yaml"), exposed("from-a-chart").to_string()).unwrap();
    let (arguments, path) = (format!("--offline -k {} --fail-on unread", app.display()), bare.display().to_string());
    run(&arguments, &[("PATH", &path)]).succeeded();
    run(&format!("{arguments} --allow-remote"), &[("PATH", &path)]).succeeded();
    assert!(ours()[0].contains("from-a-chart"), "{:?}", ours());
    let count = |words: &str| written("runs").matches(words).count();
    assert_eq!(
        [count("helm template"), count("kustomize build"), count("--fail-on unread --allow-remote\n")],
        [1, 1, 2]
    );
}
