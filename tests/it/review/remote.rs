//! Charts and repositories on the network, which here is a server in a namespace of the test's own.

use super::*;
use std::io::Write;
use std::sync::{Arc, Mutex};

/// A Helm repository and an OCI registry that both hold what is in the folder `../served`.
struct Server {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// With a `login`, it refuses all but that `Authorization`.
    fn start(repo: &Repo, login: &'static str) -> Server {
        let (folder, requests) = (repo.path("../served"), Arc::<Mutex<Vec<String>>>::default());
        let log = requests.clone();
        let port = http::serve(move |request, mut stream| {
            log.lock().unwrap().push(request.path.clone());
            let body = std::fs::read(folder.join(request.path.rsplit('/').next().unwrap()));
            let (status, body) = match body {
                _ if request.header("authorization") != login => (401, Vec::new()),
                Ok(body) => (200, body),
                Err(_) => (404, Vec::new()),
            };
            let digest = digest_of(&body);
            let headers = "Connection: close\r\nWWW-Authenticate: Basic realm=\"charts\"\r\nContent-Type: application/vnd.oci.image.manifest.v1+json";
            let head = format!(
                "HTTP/1.1 {status} -\r\n{headers}\r\nDocker-Content-Digest: {digest}\r\nContent-Length: {}\r\n\r\n",
                body.len()
            );
            let _ = stream.write_all(&[head.as_bytes(), if request.method == "HEAD" { &[] } else { &body }].concat());
        });
        Server { url: format!("http://127.0.0.1:{port}"), requests }
    }

    fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn digest_of(bytes: &[u8]) -> String {
    use sha2::Digest;
    format!("sha256:{}", String::from_iter(sha2::Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}"))))
}

fn publish(repo: &Repo, version: &str, defaults: Value) {
    write_chart(repo, "../web");
    repo.write("../web/values.yaml", defaults);
    for arguments in
        [format!("package ../web --version {version} --destination ../served"), "repo index ../served".into()]
    {
        Ran::of(tools::command("helm").args(arguments.split(' ')).current_dir(repo.path(""))).succeeded();
    }
    let blob = |media_type: &str, bytes: Vec<u8>| {
        std::fs::write(repo.path(&format!("../served/{}", digest_of(&bytes))), &bytes).unwrap();
        json!({"mediaType": media_type, "digest": digest_of(&bytes), "size": bytes.len()})
    };
    let config = blob(
        "application/vnd.cncf.helm.config.v1+json",
        json!({"apiVersion": "v2", "name": "web", "version": version}).to_string().into(),
    );
    let archive = blob(
        "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
        std::fs::read(repo.path(&format!("../served/web-{version}.tgz"))).unwrap(),
    );
    let manifest = json!({"schemaVersion": 2, "config": config, "layers": [archive]}).to_string();
    blob("", manifest.clone().into());
    repo.write(&format!("../served/{version}"), manifest);
}

fn release(url: &str, version: &str) -> String {
    let mut chart = chart_from("HelmRepository", "charts", "web");
    chart["spec"]["version"] = version.into();
    together(&[
        flux_source("HelmRepository", "charts", json!({"url": url})),
        helm_release("site", json!({"chart": chart})),
    ])
}

const PRIVATE: &str = "open Ingress/shop/site site; [open]";
const PUBLIC: &str = "open Ingress/shop/site site; [open,public]";

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn a_chart_is_fetched_only_when_allowed_and_a_range_is_looked_up_each_time() {
    network::isolated(|| {
        let (repo, cache) = (Repo::committed(&[]), tempfile::tempdir().unwrap());
        let server = Server::start(&repo, "");
        let plan = |flags: &str| {
            Ran::of(repo.command(&format!("-f . -o json {flags}")).env("XDG_CACHE_HOME", cache.path())).succeeded()
        };
        let summary = |flags: &str| summary_of(&plan(flags).json());
        publish(&repo, "1.0.0", chart_values(false));
        repo.write("site.yaml", release(&server.url, "1.0.0"));
        assert_eq!((summary(""), server.take_requests().len()), ("[unread]".into(), 0));
        assert_eq!((summary("--allow-remote"), server.take_requests().len()), (PRIVATE.into(), 2));
        assert_eq!(
            (summary("--allow-remote"), summary(""), server.take_requests().len()),
            (PRIVATE.into(), PRIVATE.into(), 0)
        );

        repo.write("site.yaml", release(&server.url, "1.x"));
        assert_eq!([summary("--allow-remote"), summary("--allow-remote")], [PRIVATE; 2]);
        publish(&repo, "1.1.0", chart_values(true));
        plan("").says("the chart web 1.x is the one last fetched");
        assert_eq!(summary("--allow-remote"), PUBLIC);
        assert_eq!(summary("--chart web=../served/web-1.0.0.tgz"), PRIVATE);
    });
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn the_users_own_logins_are_used_for_a_repository_and_for_a_registry() {
    network::isolated(|| {
        let repo = Repo::committed(&[]);
        // This is "me:s3cr3t" in base64.
        let (server, login) = (Server::start(&repo, "Basic bWU6czNjcjN0"), "bWU6czNjcjN0");
        publish(&repo, "1.0.0", chart_values(true));
        let host = server.url.trim_start_matches("http://");
        let registry = flux_source(
            "OCIRepository",
            "web",
            json!({"url": format!("oci://{host}/charts/web"), "ref": {"tag": "1.0.0"}, "insecure": true}),
        );
        let from_registry = helm_release(
            "site",
            json!({"chartRef": {"kind": "OCIRepository", "name": "web", "namespace": "flux-system"}}),
        );
        repo.write("../home/.config/helm/registry/config.json", json!({"auths": {host: {"auth": login}}}));
        repo.write(
            "../home/.config/helm/repositories.yaml",
            json!({"repositories": [{"name": "a", "url": server.url, "username": "me", "password": "s3cr3t"}]}),
        );
        for files in [release(&server.url, "1.0.0"), together(&[registry, from_registry])] {
            repo.write("site.yaml", files);
            repo.plan("-f . --allow-remote").succeeded().says("could not be fetched");
            let logged_in =
                Ran::of(repo.command("-f . --allow-remote -o json").env("HOME", repo.path("../home"))).lacks("s3cr3t");
            assert_eq!(summary_of(&logged_in.json()), PUBLIC, "{}", logged_in.json()["unread"]);
        }
    });
}

#[test]
fn another_repository_is_fetched_only_when_allowed() {
    network::isolated(|| {
        let other = Repo::committed(&[("deploy/site.yaml", &site("site", true))]);
        let folder = other.path(".git");
        let port = http::serve(move |request, mut stream| {
            // The two calls of git's smart protocol, answered by git itself.
            let is_greeting = request.method == "GET";
            let mut git = tools::command("git");
            git.args(["upload-pack", "--stateless-rpc"]).args(is_greeting.then_some("--advertise-refs")).arg(&folder);
            let input = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&input, &request.body).unwrap();
            let reply = git
                .env("GIT_PROTOCOL", request.header("git-protocol"))
                .stdin(input.reopen().unwrap())
                .output()
                .unwrap()
                .stdout;
            let kind = if is_greeting { "advertisement" } else { "result" };
            let head = format!(
                "HTTP/1.1 200 -\r\nConnection: close\r\nContent-Type: application/x-git-upload-pack-{kind}\r\n\r\n"
            );
            let _ = stream.write_all(&[head.as_bytes(), &reply].concat());
        });
        let pointer = |url: &str| application("site", json!({"repoURL": url, "path": "deploy"}));
        let repo = Repo::committed(&[("argo/site.yaml", &pointer(&format!("http://127.0.0.1:{port}/other.git")))]);
        assert_eq!([repo.summary("-f ."), repo.summary("-f . --allow-remote")], ["[unread]", PUBLIC]);
        repo.write("argo/site.yaml", pointer(&format!("file://{}", other.path("").display())));
        assert_eq!(repo.summary("-f . --allow-remote"), "[unread]");
    });
}
