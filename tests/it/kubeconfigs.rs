//! Kubeconfigs and trusted roots as people have them, and the completions that read them.

use crate::harness::process::Ran;
use crate::harness::*;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

/// Leads every connection to one port, and counts them.
fn socks_proxy(behind: u16) -> (u16, Arc<AtomicUsize>) {
    let (listener, count) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)));
    let (port, counted) = (listener.local_addr().unwrap().port(), count.clone());
    let carry = move |mut client: &TcpStream| -> std::io::Result<()> {
        for reply in [&[5, 0][..], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]] {
            let mut request = [0; 300];
            assert!(client.read(&mut request)? > 2 && request[0] == 5);
            client.write_all(reply)?;
        }
        let server = TcpStream::connect(("127.0.0.1", behind))?;
        std::thread::scope(|scope| {
            let (mut from, mut to) = (client, &server);
            scope.spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
            std::io::copy(&mut &server, &mut client).map(drop)
        })
    };
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            counted.fetch_add(1, SeqCst);
            std::thread::spawn(move || carry(&client));
        }
    });
    (port, count)
}

#[test]
fn a_socks_proxy_is_used() {
    let lab = Lab::new();
    lab.apply(exposed("web"));
    let (port, connections) = socks_proxy(lab.cluster.port);
    let mut kubeconfig = lab.cluster.kubeconfig("admin");
    kubeconfig["clusters"][0]["cluster"]["proxy-url"] = json!(format!("socks5://127.0.0.1:{port}"));
    lab.ok(&format!("plan --kubeconfig {}", lab.write("socks", kubeconfig))).says("+ web tcp:80");
    assert!(connections.load(SeqCst) > 0);
}

/// Answers a refresh with this token, and records what it was sent. Its certificate is the API server's.
fn oidc_issuer(lab: &Lab, token: String) -> (String, Arc<Mutex<String>>) {
    use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
    let (chain, key) =
        (CertificateDer::from_pem_file(lab.path("server.crt")), PrivateKeyDer::from_pem_file(lab.path("server.key")));
    #[expect(deprecated, reason = "the project has no other provider")]
    let builder = rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let tls = builder
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![chain.unwrap()], key.unwrap());
    let (tls, listener) = (Arc::new(tls.unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
    let (url, received) = (format!("https://{}", listener.local_addr().unwrap()), Arc::new(Mutex::new(String::new())));
    let (endpoint, record) = (format!("{url}/token"), received.clone());
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let mut stream = rustls::StreamOwned::new(rustls::ServerConnection::new(tls.clone()).unwrap(), client);
            let Some(request) = http::Request::read(&mut stream) else { continue };
            record.lock().unwrap().push_str(&request.body);
            let body =
                if request.path == "/token" { json!({"id_token": token}) } else { json!({"token_endpoint": endpoint}) };
            stream.write_all(http::reply(200, &body.to_string()).as_bytes()).unwrap();
        }
    });
    (url, received)
}

#[test]
fn an_expired_oidc_token_is_refreshed() {
    let lab = Lab::new();
    lab.apply(exposed("web"));
    // The API server takes a ServiceAccount's token, which has the form of an ID token.
    let (issuer, received) = oidc_issuer(&lab, lab.kubectl("create token -n tailscale operator").trim().to_owned());
    let expired = format!("e30.{}.c2ln", BASE64_URL_SAFE_NO_PAD.encode(r#"{"exp":1}"#));
    let config =
        json!({"idp-issuer-url": issuer, "client-id": "kubectl", "id-token": expired, "refresh-token": "again"});
    let mut kubeconfig = lab.cluster.kubeconfig("");
    kubeconfig["users"][0]["user"] = json!({"auth-provider": {"name": "oidc", "config": config}});
    let mut plan = lab.command(&format!("plan --kubeconfig {}", lab.write("oidc", kubeconfig)));
    Ran::of(plan.env("SSL_CERT_FILE", lab.path("server.crt"))).succeeded().says("+ web tcp:80");
    assert!(received.lock().unwrap().contains("refresh_token=again"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_of_further_roots_does_not_hide_the_systems() {
    let lab = Lab::new();
    let mut doctor = lab.command(&format!("doctor --login-server https://127.0.0.1:{}", lab.cluster.port));
    // With no root at all, there would be no handshake to fail.
    Ran::of(doctor.env("SSL_CERT_DIR", lab.path("empty"))).exited(1).lacks("cannot set up HTTPS").says("certificate");
}

#[test]
fn bash_completes_contexts_namespaces_and_resources() {
    let lab = Lab::new();
    lab.kubectl("apply -f examples/connector.yaml");
    lab.apply(exposed("web"));
    lab.apply(service("bystander", json!({})));
    let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_tsk8s")).parent().unwrap();
    let offered = |words: &str| {
        let script = format!(
            r#"PATH="$0:$PATH"; source completions/tsk8s.bash; COMP_WORDS=(tsk8s {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            complete=$(complete -p tsk8s); complete=${{complete##*-F }}
            "${{complete% *}}" tsk8s "${{COMP_WORDS[COMP_CWORD]}}"; printf '%s\n' "${{COMPREPLY[@]}}""#
        );
        let mut bash = tools::command("bash");
        bash.env("KUBECONFIG", lab.path("front")).current_dir(env!("CARGO_MANIFEST_DIR")).args(["-c", &script]);
        let out = Ran::of(bash.arg(binaries)).succeeded().out;
        Vec::from_iter(out.split_whitespace().filter(|word| !word.starts_with('-'))).join(" ")
    };
    assert_eq!(offered("rec"), "reconcile");
    assert_eq!(offered("plan --context ''"), "lab");
    assert_eq!(offered("status -n tail"), "tailscale");
    assert_eq!(offered("describe s"), "svc/web");
    assert_eq!(offered("reconcile -n tailscale --only ''"), "cn/routes");
    assert_eq!(offered("status --kubeconfig /nonexistent -n ''"), "");
}
