//! The one cryptography provider, for kube, reqwest and the API server proxy alike, and the roots to trust.

use rustls::crypto::CryptoProvider;

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but is kube's default and builds in a fraction of the time"
)]
pub fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// For the official operator, one of `SSL_CERT_FILE` and `SSL_CERT_DIR` adds to the system's roots. For rustls it
/// replaces them, so a Pod that inherits the variable would no longer trust Tailscale.
pub fn hidden_system_roots() -> Vec<reqwest::Certificate> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if is_set("SSL_CERT_FILE") == is_set("SSL_CERT_DIR") {
        return Vec::new();
    }
    let bundles = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];
    let bundle = bundles.iter().find_map(|file| std::fs::read(file).ok()).unwrap_or_default();
    reqwest::Certificate::from_pem_bundle(&bundle).unwrap_or_default()
}
