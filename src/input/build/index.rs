//! Whether a Helm repository's index is still the one by which a range of versions was last resolved.
//!
//! Helm takes longer to start than the rest of a warm run does, and seconds to parse a large index.

use super::process::TIME_LIMIT;
use sha2::{Digest, Sha256};

const MOST_BYTES: usize = 256 << 20;

/// `None` for a registry, and for a repository that does not answer without a login. Helm is then asked.
pub fn digest(repository: &str) -> Option<String> {
    let builder =
        reqwest::Client::builder().user_agent(concat!("tsk8s/", env!("CARGO_PKG_VERSION"))).timeout(TIME_LIMIT);
    let builder = match repository.split_once("://")?.0 {
        "http" => builder.tls_certs_only([]),
        "https" => builder.tls_certs_merge(crate::tls::hidden_system_roots()),
        _ => return None,
    };
    let download = async {
        let request = builder.build().ok()?.get(format!("{repository}/index.yaml"));
        let mut reply = request.send().await.ok()?.error_for_status().ok()?;
        let (mut hash, mut size) = (Sha256::new(), 0);
        while let Some(piece) = reply.chunk().await.ok()? {
            size += piece.len();
            if size > MOST_BYTES {
                return None;
            }
            hash.update(&piece);
        }
        Some(crate::text::digest(hash.finalize(), 32))
    };
    tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?.block_on(download)
}
