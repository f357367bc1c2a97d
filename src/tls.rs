//! The one cryptography provider, for kube, reqwest and the API server proxy alike, and the roots to trust.

use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::kx_group;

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
