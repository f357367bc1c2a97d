//! TLS settings for listeners and backends, made from the Gateway's Secret when they are first needed.

use super::verifiers::{AnyClient, AnyOfTheNames};
use crate::tls::{authorities, certified_key, provider};
use crate::workloads::config::gateway::{BackendTls, ClientCheck, Listener, Purpose, TlsFiles};
use foldhash::HashMap;
use rustls::client::verify_server_name;
use rustls::pki_types::ServerName;
use rustls::server::{ClientHello, ParsedCertificate, ResolvesServerCert, WebPkiClientVerifier};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

const HTTP1: &[u8] = b"http/1.1";
pub const HTTP2: &[u8] = b"h2";

/// A change of the Secret replaces this whole, and with it every session that a client could resume.
#[derive(Default)]
pub struct Tls {
    pub files: TlsFiles,
    servers: RefCell<HashMap<Listener, Option<Arc<ServerConfig>>>>,
    clients: RefCell<HashMap<(BackendTls, bool), Option<BackendClient>>>,
}

#[derive(Clone)]
pub struct BackendClient {
    /// Connections are shared only under the same ID, so one that another policy has checked is never used.
    pub id: u64,
    pub name: ServerName<'static>,
    pub for_http1: Arc<ClientConfig>,
    pub for_http2: Arc<ClientConfig>,
}

/// What a client had to prove in its handshake: the digests of the authorities that vouch for it.
pub type ClientProof = Option<Vec<String>>;

#[derive(Debug)]
struct Certificates(Vec<Arc<CertifiedKey>>);

impl ResolvesServerCert for Certificates {
    /// The first that the client can use and that has its name, or else the first that it can use.
    fn resolve(&self, hello: ClientHello) -> Option<Arc<CertifiedKey>> {
        let name = hello.server_name().and_then(|name| ServerName::try_from(name).ok());
        let has_the_name = |certified: &&Arc<CertifiedKey>| {
            let parsed = certified.end_entity_cert().and_then(ParsedCertificate::try_from).ok();
            parsed.zip(name.as_ref()).is_some_and(|(parsed, name)| verify_server_name(&parsed, name).is_ok())
        };
        let mut usable = self.0.iter().filter(|it| it.key.choose_scheme(hello.signature_schemes()).is_some());
        usable.clone().find(has_the_name).or_else(|| usable.next()).cloned()
    }
}

impl Tls {
    pub fn new(files: TlsFiles) -> Tls {
        Tls { files, ..Tls::default() }
    }

    pub fn proof_for(&self, listener: &Listener) -> ClientProof {
        let is_required = listener.client_check == Some(ClientCheck::Require);
        is_required.then(|| self.files.digests(Purpose::Clients(&listener.id)).to_vec())
    }

    /// `None` while the listener lacks its certificate, or the authorities for its clients.
    pub fn server(&self, listener: &Listener) -> Option<Arc<ServerConfig>> {
        self.servers.borrow_mut().entry(listener.clone()).or_insert_with(|| self.new_server(listener)).clone()
    }

    fn new_server(&self, listener: &Listener) -> Option<Arc<ServerConfig>> {
        let files = self.files.get(Purpose::Listener(&listener.id));
        let certificates = Vec::from_iter(files.into_iter().flat_map(certified_key).map(Arc::new));
        certificates.first()?;
        let provider = Arc::new(provider());
        let trusted = || authorities(self.files.get(Purpose::Clients(&listener.id)));
        let verifier = match listener.client_check {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(ClientCheck::Require) => {
                WebPkiClientVerifier::builder_with_provider(trusted()?.into(), provider.clone()).build().ok()?
            }
            Some(ClientCheck::Ask) => Arc::new(AnyClient {
                subjects: trusted()?.subjects(),
                algorithms: provider.signature_verification_algorithms,
            }),
        };
        let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().ok()?;
        let mut server =
            builder.with_client_cert_verifier(verifier).with_cert_resolver(Arc::new(Certificates(certificates)));
        server.alpn_protocols = vec![HTTP2.into(), HTTP1.into()];
        Some(Arc::new(server))
    }

    /// `None` while the policy lacks its authorities, or the Gateway the certificate that it is meant to show.
    pub fn client(&self, tls: &BackendTls, shows_certificate: bool) -> Option<BackendClient> {
        let mut clients = self.clients.borrow_mut();
        clients
            .entry((tls.clone(), shows_certificate))
            .or_insert_with(|| self.new_client(tls, shows_certificate))
            .clone()
    }

    fn new_client(&self, tls: &BackendTls, shows_certificate: bool) -> Option<BackendClient> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let trusted = if tls.trusts_system {
            system_authorities()
        } else {
            authorities(self.files.get(Purpose::Backends(&tls.policy)))?
        };
        let provider = Arc::new(provider());
        let has_other_names = !tls.dns_names.is_empty() || !tls.uris.is_empty();
        let verifier = AnyOfTheNames {
            authorities: trusted,
            dns_names: if has_other_names { tls.dns_names.clone() } else { vec![tls.hostname.clone()] },
            uris: tls.uris.clone(),
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().ok()?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let client = if shows_certificate {
            let certified = certified_key(self.files.get(Purpose::ClientCertificate).first()?).ok()?;
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(certified)))
        } else {
            builder.with_no_client_auth()
        };
        let speaking = |protocol: &[u8]| {
            let mut client = client.clone();
            client.alpn_protocols = vec![protocol.into()];
            Arc::new(client)
        };
        Some(BackendClient {
            id: MADE.fetch_add(1, Ordering::Relaxed),
            name: tls.hostname.clone().try_into().ok()?,
            for_http1: speaking(HTTP1),
            for_http2: speaking(HTTP2),
        })
    }
}

fn system_authorities() -> RootCertStore {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    store
}
