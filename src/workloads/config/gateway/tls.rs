//! The certificates and keys of one Gateway. They are all in one entry of one Secret, so that any change to them
//! reaches the Pod at once.

use crate::api::Object;
use crate::text::digest;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub fn tls_secret_name(workload: &str) -> String {
    format!("{workload}-tls")
}

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// The certificates, with their keys, of the listener with this ID.
    Listener(&'a str),
    /// The authorities that this listener trusts for its clients.
    Clients(&'a str),
    /// The authorities that this BackendTLSPolicy trusts.
    Backends(&'a str),
    /// The certificate and key that the Gateway shows to backends.
    ClientCertificate,
}

impl Purpose<'_> {
    fn key(self) -> String {
        match self {
            Purpose::Listener(id) => format!("listener {id}"),
            Purpose::Clients(id) => format!("clients {id}"),
            Purpose::Backends(policy) => format!("backends {policy}"),
            Purpose::ClientCertificate => "client certificate".into(),
        }
    }
}

/// Not `Debug`: it holds private keys.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct TlsFiles {
    /// PEM text by its digest, so that listeners can share a file.
    files: BTreeMap<String, String>,
    /// The digests of the files for each purpose.
    uses: BTreeMap<String, Vec<String>>,
}

impl TlsFiles {
    pub const ENTRY: &str = "tsk8s.tls";

    pub fn read(secret: &Object) -> Option<TlsFiles> {
        serde_json::from_str(secret.entries().ok()?.get(TlsFiles::ENTRY)?).ok()
    }

    /// How much the Secret would grow by.
    pub fn bytes_for(&self, purpose: Purpose, files: &[String]) -> usize {
        let new = files.iter().filter(|pem| !self.files.contains_key(&digest(pem, 32)));
        // JSON takes two bytes for the end of each line.
        purpose.key().len() + files.len() * 80 + new.map(|pem| pem.len() + pem.lines().count()).sum::<usize>()
    }

    pub fn add(&mut self, purpose: Purpose, files: &[String]) {
        self.uses.insert(purpose.key(), files.iter().map(|pem| digest(pem, 32)).collect());
        self.files.extend(files.iter().map(|pem| (digest(pem, 32), pem.clone())));
    }

    pub fn digests(&self, purpose: Purpose) -> &[String] {
        self.uses.get(&purpose.key()).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, purpose: Purpose) -> Vec<&str> {
        self.digests(purpose).iter().filter_map(|digest| Some(self.files.get(digest)?.as_str())).collect()
    }
}
