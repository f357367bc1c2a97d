//! Listeners that share a port, each with its own certificate.

use super::*;
use crate::data_paths::gateway::tls::Tls;
use crate::workloads::config::gateway::{Attachment, Purpose, TlsFiles};
use std::sync::Arc;
use tokio_rustls::client::TlsStream;

/// Serves `app.example.com` and `*.example.com`. Returns the certificate of each.
fn serve_two_listeners(bench: &Bench) -> [String; 2] {
    let (mut files, mut everything) = (TlsFiles::default(), route("/", None, json!({})));
    let hosts = ["app.example.com", "*.example.com"];
    let certificates = hosts.map(|host| {
        let made = rcgen::generate_simple_self_signed([host.to_owned()]).unwrap();
        files.add(Purpose::Listener(host), &[made.cert.pem() + &made.signing_key.serialize_pem()]);
        everything.attachments.push(Attachment { listener: host.into(), hostnames: vec![host.into()] });
        made.cert.pem()
    });
    bench.gateway.tls.replace(Tls::new(files));
    bench.serve_on(
        json!(hosts.map(|host| json!({"id": host, "port": 443, "hostname": host, "hasTls": true}))),
        vec![everything],
    );
    certificates
}

/// `None` unless the Gateway shows this certificate for the name.
async fn shake_hands(bench: &Bench, name: &'static str, certificate: &str) -> Option<Wire<TlsStream<DuplexStream>>> {
    let mut wire = bench.bare(443);
    wire.send(proxy_header(DEV)).await;
    let builder = rustls::ClientConfig::builder_with_provider(Arc::new(crate::tls::provider()));
    let builder = builder.with_safe_default_protocol_versions().unwrap();
    let client = builder.with_root_certificates(crate::tls::authorities([certificate]).unwrap()).with_no_client_auth();
    let stream =
        tokio_rustls::TlsConnector::from(Arc::new(client)).connect(name.try_into().unwrap(), wire.0.into_inner());
    Some(Wire(BufReader::new(stream.await.ok()?)))
}

#[test]
fn a_host_is_served_only_after_the_handshake_of_its_own_listener() {
    on_a_bench(async |bench| {
        let [own, wildcard] = serve_two_listeners(&bench);
        assert!(shake_hands(&bench, "app.example.com", &wildcard).await.is_none());
        assert!(shake_hands(&bench, "example.org", &own).await.is_none());
        assert_eq!(shake_hands(&bench, "app.example.com", &own).await.unwrap().get("/", "").await.status(), 200);
        assert_eq!(bench.last_request().header("x-forwarded-proto"), "https");

        let mut wire = shake_hands(&bench, "wiki.example.com", &wildcard).await.unwrap();
        for (host, status) in
            [("WIKI.example.com:443", 200), ("docs.example.com", 200), ("app.example.com", 421), ("example.org", 404)]
        {
            wire.send(format!("GET / HTTP/1.1\r\nHost: {host}\r\n\r\n")).await;
            assert_eq!(wire.receive().await.status(), status, "{host}");
        }
    });
}

#[test]
fn a_new_certificate_serves_new_connections_and_ends_no_old_one() {
    on_a_bench(async |bench| {
        let [old, _] = serve_two_listeners(&bench);
        let mut open = shake_hands(&bench, "app.example.com", &old).await.unwrap();
        let [new, _] = serve_two_listeners(&bench);
        assert!(shake_hands(&bench, "app.example.com", &new).await.is_some());
        assert_eq!(open.get("/", "").await.status(), 200);
    });
}
