//! The one cryptography provider, for kube, reqwest and the API server proxy alike.

use rustls::crypto::CryptoProvider;

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but is kube's default and builds in a fraction of the time"
)]
pub fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}
