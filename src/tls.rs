//! The one cryptography provider, for kube, reqwest and our own proxies alike, the roots to trust, and PEM files.

use rustls::RootCertStore;
use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::kx_group;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but is kube's default and builds in a fraction of the time"
)]
pub fn provider() -> CryptoProvider {
    // The first group is the one that every handshake offers. rustls puts P-384 first, which took a tenth of a run's CPU.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    CryptoProvider { kx_groups, ..rustls::crypto::ring::default_provider() }
}

/// For the official operator, one of `SSL_CERT_FILE` and `SSL_CERT_DIR` adds to the system's roots. For rustls it
/// replaces them, so a Pod that inherits the variable would no longer trust Tailscale.
pub fn hidden_system_roots() -> Vec<reqwest::Certificate> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if is_set("SSL_CERT_FILE") == is_set("SSL_CERT_DIR") {
        return Vec::new();
    }
    let folders = openssl_probe::candidate_cert_dirs();
    let roots = folders.flat_map(|folder| rustls_native_certs::load_certs_from_paths(None, Some(folder)).certs);
    roots.filter_map(|root| reqwest::Certificate::from_der(&root).ok()).collect()
}

/// Reads a certificate chain and its private key. The error follows the word "it", and never quotes the text.
pub fn certified_key(pem: &str) -> Result<CertifiedKey, &'static str> {
    let chain = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    if chain.is_empty() {
        return Err("has no PEM certificate");
    }
    let key = PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| "has no PEM private key")?;
    CertifiedKey::from_der(chain, key, &provider()).map_err(|error| match error {
        rustls::Error::InconsistentKeys(_) => "has a key that does not belong to its certificate",
        _ => "has a certificate or key that cannot be used, such as one with fewer than 2048 bits of RSA",
    })
}

/// Reads bundles of certificate authorities. `None` if they hold none.
pub fn authorities<'a>(bundles: impl IntoIterator<Item = &'a str>) -> Option<RootCertStore> {
    let mut store = RootCertStore::empty();
    for bundle in bundles {
        store.add_parsable_certificates(CertificateDer::pem_slice_iter(bundle.as_bytes()).flatten());
    }
    if store.is_empty() { None } else { Some(store) }
}
