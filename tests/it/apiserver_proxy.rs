//! A real kubectl through the proxy to a real API server, beside a fake tailscaled.

use crate::harness::process::{Process, Ran};
use crate::harness::*;
use serde_json::{Value, json};
use std::io::Write;
use std::sync::{Arc, Mutex};

#[derive(Default)]
struct Daemon {
    state: &'static str,
    whois: Value,
    pair: String,
    logins: Vec<String>,
    hostname: String,
}

impl Daemon {
    fn answer(&mut self, request: &http::Request) -> (u16, String) {
        match request.path.trim_start_matches("/localapi/v0/").split(['?', '/']).next().unwrap() {
            "status" => {
                let name = "proxy.example-net.ts.net";
                (
                    200,
                    json!({"BackendState": self.state, "Self": {"DNSName": format!("{name}."), "HostName": self.hostname}, "CertDomains": [name]})
                        .to_string(),
                )
            }
            "start" => {
                self.logins.push(request.body.clone());
                (self.state, self.hostname) = ("NeedsMachineAuth", "tailscale-operator".into());
                (204, String::new())
            }
            "login-interactive" => (204, String::new()),
            "prefs" => {
                self.hostname =
                    serde_json::from_str::<Value>(&request.body).unwrap()["Hostname"].as_str().unwrap().into();
                (200, "{}".into())
            }
            "whois" if !self.whois.is_null() => (200, self.whois.to_string()),
            "cert" => (200, self.pair.clone()),
            _ => (404, "no match".into()),
        }
    }
}

struct Proxy {
    process: Process,
    lab: Lab,
    daemon: Arc<Mutex<Daemon>>,
    port: u16,
    health_port: u16,
}

impl Proxy {
    fn start(command: &str, mode: &str, account: &str) -> Proxy {
        let lab = Lab::bare();
        lab.install(&format!(
            "--mode {} --apiserver-proxy {mode}",
            if command == "watch" { "operator" } else { "cronjob" }
        ));
        let (port, health_port, socket) = (http::free_port(), http::free_port(), lab.path("socket"));
        let flags = format!(
            "--listen 127.0.0.1:{health_port} --proxy-port {port} --tls-reload 1s --socket {}",
            socket.display()
        );
        let process = lab.start(&format!("{command} {flags} --kubeconfig {}", lab.kubeconfig_of(account)));
        eventually("the wait for tailscaled", || process.log().contains("waiting"));
        let daemon = Arc::new(Mutex::new(Daemon { state: "NeedsLogin", ..Daemon::default() }));
        let (served, listener) = (daemon.clone(), std::os::unix::net::UnixListener::bind(socket).unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(request) = http::Request::read(&mut stream) else { continue };
                let (status, body) = served.lock().unwrap().answer(&request);
                let _ = stream.write_all(http::reply(status, &body).as_bytes());
            }
        });
        let proxy = Proxy { process, lab, daemon, port, health_port };
        proxy.issue_certificate();
        eventually("the call for an admin", || proxy.process.log().contains("approve"));
        proxy.daemon.lock().unwrap().state = "Running";
        eventually("the proxy to serve", || proxy.process.log().contains("serving the Kubernetes API"));
        proxy
    }

    /// kubectl trusts only the latest.
    fn issue_certificate(&self) {
        let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        self.daemon.lock().unwrap().pair = issued.signing_key.serialize_pem() + &issued.cert.pem();
        self.lab.write("proxy.crt", issued.cert.pem());
    }

    fn caller_is(&self, tags: Value, grant: Value) {
        let node = json!({"Name": "runner.example-net.ts.net.", "Tags": tags});
        self.daemon.lock().unwrap().whois = json!({"Node": node, "UserProfile": {"LoginName": "user@example.com"}, "CapMap": {"tailscale.com/cap/kubernetes": [grant]}});
    }

    fn command(&self, arguments: &str) -> std::process::Command {
        let mut kubectl = self.lab.cluster.kubectl();
        kubectl.arg(format!("--server=https://127.0.0.1:{}", self.port)).arg("--certificate-authority");
        kubectl.arg(self.lab.path("proxy.crt")).args(arguments.split(' '));
        kubectl
    }

    /// It sends the administrator's token.
    fn kubectl(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }
}

#[test]
fn rbac_decides_by_the_tailnet_identity() {
    let proxy = Proxy::start("apiserver-proxy", "true", "tsk8s-apiserver-proxy");
    let logins = proxy.daemon.lock().unwrap().logins.clone();
    assert!(logins.len() == 1 && logins[0].contains("tailscale-operator") && logins[0].contains("tskey-auth"));
    assert_eq!(proxy.lab.tailscale.tailnet().keys["k0CNTRL"].tags, json!(["tag:k8s-operator"]));
    assert_eq!(proxy.process.log().matches("approve").count(), 1);
    proxy.kubectl("get --raw /api/v1/namespaces").exited(1).says("does not come from the tailnet");

    proxy.caller_is(Value::Null, json!({}));
    proxy
        .kubectl("get namespaces --as admin --as-group system:masters")
        .exited(1)
        .says(r#"User "user@example.com" cannot"#);
    proxy.caller_is(json!(["tag:ci"]), json!({}));
    proxy.kubectl("auth whoami").says("runner.example-net.ts.net\n").says("tag:ci");
    proxy.lab.kubectl("create clusterrolebinding ops --clusterrole cluster-admin --group ops");
    let ops = json!({"groups": ["ops"]});
    proxy.caller_is(Value::Null, json!({"impersonate": ops}));
    let watch = Process::start(&mut proxy.command("get namespaces --watch"));
    eventually("the list", || watch.log().contains("default"));
    proxy.kubectl("create namespace later").succeeded();
    eventually("the watch to stream", || watch.log().contains("later"));

    let exec = "get --raw /api/v1/namespaces/default/pods/a/exec";
    proxy.caller_is(Value::Null, json!({"impersonate": ops, "enforceRecorder": true, "recorder": ["tag:rec"]}));
    proxy.kubectl(exec).exited(1).says("kube-apiserver ProxyGroup");
    proxy.kubectl("get namespaces").succeeded();
    proxy.caller_is(Value::Null, json!({"impersonate": ops, "enforceRecorder": true}));
    proxy.kubectl("get --raw /api").exited(1).says("kube-apiserver ProxyGroup");

    proxy.caller_is(Value::Null, json!({"impersonate": ops}));
    proxy.issue_certificate();
    eventually("the renewed certificate", || proxy.kubectl("get namespaces").code == 0);
    upgrades_stream_through(&proxy);
    other_sites_are_refused(&proxy);

    proxy.lab.kubectl(r#"patch -n tailscale configmap tsk8s -p {"data":{"OPERATOR_HOSTNAME":"renamed"}}"#);
    eventually("the new hostname", || proxy.daemon.lock().unwrap().hostname == "renamed");
    eventually("the proxy to serve again", || proxy.kubectl("get namespaces").code == 0);
}

fn other_sites_are_refused(proxy: &Proxy) {
    let own = format!("https://127.0.0.1:{}", proxy.port);
    for (origin, site, status) in [
        ("https://evil.example", "", "403"),
        ("null", "", "403"),
        ("https://evil.example", "cross-site", "403"),
        (&own, "same-site", "403"),
        (&own, "", "200"),
        ("https://alias.example", "same-origin", "200"),
        ("https://alias.example", "none", "200"),
    ] {
        let mut curl = tools::command("curl");
        curl.args(["--silent", "--noproxy", "*", "--output", "/dev/null", "--write-out", "%{http_code}"]);
        // curl leaves out a header that has no value.
        curl.args(["--header", &format!("Origin: {origin}"), "--header", &format!("Sec-Fetch-Site: {site}")]);
        let ran = Ran::of(curl.arg("--cacert").arg(proxy.lab.path("proxy.crt")).arg(format!("{own}/api")));
        assert_eq!(ran.out, status, "{origin} {site}");
    }
}

/// The API server passes exec and port-forward to a kubelet, which here accepts the upgrade and then echoes.
fn upgrades_stream_through(proxy: &Proxy) {
    use std::io::Read;
    let certified = rcgen::generate_simple_self_signed(["kubelet".to_owned()]).unwrap();
    #[allow(deprecated, reason = "ring is the provider that the product uses")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let key = rustls::pki_types::PrivateKeyDer::Pkcs8(certified.signing_key.serialize_der().into());
    let server =
        rustls::ServerConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions().unwrap();
    let server =
        Arc::new(server.with_no_client_auth().with_single_cert(vec![certified.cert.der().clone()], key).unwrap());
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut stream = rustls::StreamOwned::new(rustls::ServerConnection::new(server.clone()).unwrap(), stream);
            let request = http::Request::read(&mut stream).unwrap();
            let head =
                format!("HTTP/1.1 101 -\r\nConnection: Upgrade\r\nUpgrade: {}\r\n\r\n", request.header("upgrade"));
            let mut word = [0; 4];
            stream.write_all(head.as_bytes()).and_then(|()| stream.read_exact(&mut word)).unwrap();
            stream.write_all(&word).unwrap();
        }
    });
    let status = json!({"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}], "daemonEndpoints": {"kubeletEndpoint": {"Port": port}}});
    let create = |path, object| assert_eq!(http::call(proxy.lab.cluster.plain_port, "POST", path, &object).0, 201);
    create("/api/v1/nodes", json!({"metadata": {"name": "node"}, "status": status}));
    let spec = json!({"nodeName": "node", "containers": [{"name": "a", "image": "a"}]});
    create("/api/v1/namespaces/default/pods", json!({"metadata": {"name": "a"}, "spec": spec}));

    let mut roots = rustls::RootCertStore::empty();
    roots.add(rustls::pki_types::pem::PemObject::from_pem_file(proxy.lab.path("proxy.crt")).unwrap()).unwrap();
    let client = rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let client = Arc::new(client.with_root_certificates(roots).with_no_client_auth());
    for (path, protocol) in [("exec?command=sh&stdout=true", "websocket"), ("portforward?ports=80", "SPDY/3.1")] {
        let connection = rustls::ClientConnection::new(client.clone(), "127.0.0.1".try_into().unwrap()).unwrap();
        let mut stream =
            rustls::StreamOwned::new(connection, std::net::TcpStream::connect(("127.0.0.1", proxy.port)).unwrap());
        let headers = format!("Host: proxy\r\nConnection: Upgrade\r\nUpgrade: {protocol}");
        write!(stream, "GET /api/v1/namespaces/default/pods/a/{path} HTTP/1.1\r\n{headers}\r\n\r\n").unwrap();
        let mut buffer = [0; 2048];
        let count = stream.read(&mut buffer).unwrap();
        assert!(buffer.starts_with(b"HTTP/1.1 101"), "{}", String::from_utf8_lossy(&buffer[..count]));
        stream.write_all(b"ping").and_then(|()| stream.read_exact(&mut buffer[..4])).unwrap();
        assert_eq!(&buffer[..4], b"ping");
    }
}

#[test]
fn noauth_in_watch_forwards_the_callers_own_credentials() {
    let proxy = Proxy::start("watch", "noauth", "operator");
    let health = || http::call(proxy.health_port, "GET", "/metrics", &Value::Null).0;
    assert_eq!(health(), 200);
    proxy.caller_is(Value::Null, json!({"impersonate": {"groups": ["ops"]}}));
    assert_eq!(health(), 403, "tailscaled says that the connection is from the tailnet");
    proxy.kubectl("auth whoami").says("system:masters").lacks("ops");
    proxy.kubectl("get --raw /api --token wrong").exited(1).says("logged in");
    proxy.lab.run("watch --apiserver-proxy true --auth-proxy").exited(1).says("both set");
}

#[test]
fn a_fault_in_the_proxy_does_not_stop_watch_from_reconciling() {
    let lab = Lab::new();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let socket = lab.path("socket").display().to_string();
    let watch = lab.start(&format!("watch --listen= --apiserver-proxy true --proxy-port {port} --socket {socket}"));
    eventually("a second try", || watch.log().matches("the API server proxy is down").count() > 1);
    lab.apply(exposed("web"));
    eventually("the device", || lab.devices() == ["web"]);
}
