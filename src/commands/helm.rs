//! What `helm uninstall` of the official chart would still take with it.
//!
//! Helm goes by the manifest that it stored with the release. Annotating the live objects does not stop it.

use crate::api::Object;
use crate::api::names::SETTINGS;
use crate::api_error::ApiError;
use crate::cluster::Cluster;
use crate::json::Json;
use crate::world::Source;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::io::Read;

const MAX_RELEASE_BYTES: u64 = 64 << 20;

/// For each release in the namespace: its name, and the objects that proxies need and that it would delete.
pub async fn exposed(cluster: &Cluster, namespace: &str) -> Result<Vec<(String, Vec<String>)>, ApiError> {
    let selector = "owner=helm,status notin (superseded,uninstalled)".into();
    let source = Source { selector, ..Source::within(crate::api::Kind::Secret, namespace) };
    let releases = cluster.list(&source, |secret| secret).await?.map(|list| list.objects).unwrap_or_default();
    let at_risk = |secret: &Object| {
        let (documents, _) = crate::input::tree::parse(&manifest(secret)?);
        // Our own chart keeps what proxies need. What else it deletes is meant to go with it.
        if documents.iter().any(|it| it.value["kind"] == "ConfigMap" && it.value.text("metadata.name") == SETTINGS) {
            return None;
        }
        let unprotected = documents
            .iter()
            .map(|it| &it.value)
            .filter(|it| is_needed(it) && it.at("metadata.annotations")["helm.sh/resource-policy"] != "keep");
        let objects: Vec<String> =
            unprotected.map(|it| format!("{}/{}", it.text("kind"), it.text("metadata.name"))).collect();
        Some((secret.label("name")?.to_owned(), objects)).filter(|(_, objects)| !objects.is_empty())
    };
    Ok(releases.iter().filter_map(at_risk).collect())
}

fn manifest(secret: &Object) -> Option<String> {
    let zipped = BASE64_STANDARD.decode(secret.entries().ok()?.get("release")?).ok()?;
    let release: Value =
        serde_json::from_reader(flate2::read::GzDecoder::new(&zipped[..]).take(MAX_RELEASE_BYTES)).ok()?;
    Some(release.text("manifest").to_owned())
}

fn is_needed(object: &Value) -> bool {
    use crate::api::names::INGRESS_CONTROLLER;
    use crate::api::names::{AUTH_PROXY_ACCOUNT, PROXIES_ACCOUNT};
    use crate::install::{AUTH_PROXY_ROLE, OAUTH_SECRET};
    match (object.text("kind"), object.text("metadata.name")) {
        ("CustomResourceDefinition", name) => name.ends_with(".tailscale.com"),
        ("IngressClass", _) => object.text("spec.controller") == INGRESS_CONTROLLER,
        ("ServiceAccount", "operator") => true,
        (_, name) => [PROXIES_ACCOUNT, AUTH_PROXY_ACCOUNT, AUTH_PROXY_ROLE, OAUTH_SECRET].contains(&name),
    }
}
