//! The ways to authenticate to the Tailscale API.

use crate::api::Key;
use crate::api_error::ApiError;
use crate::cluster::{self, Cluster};
use crate::json::Json;
use secrecy::{ExposeSecret, SecretString};
use std::path::PathBuf;

#[derive(Clone)]
pub enum Material {
    Text(SecretString),
    /// Read again for each request, so that rotation needs no restart.
    File(PathBuf),
    /// A token that the API server makes for a ServiceAccount.
    Requested {
        cluster: Box<Cluster>,
        account: Key,
        audience: String,
    },
}

#[derive(Clone)]
pub enum Credentials {
    Token(SecretString),
    OAuth { id: Material, secret: Material },
    Federated { id: Material, token: Material },
}

impl Material {
    pub fn text(text: &str) -> Material {
        Material::Text(text.trim().into())
    }

    /// `None` for what only a request can give.
    fn stored(&self) -> Result<Option<SecretString>, ApiError> {
        match self {
            Material::Text(text) => Ok(Some(text.clone())),
            Material::Requested { .. } => Ok(None),
            Material::File(path) => {
                let api_error = |why: &dyn std::fmt::Display| {
                    ApiError::local(format!("the credential file {}: {why}", path.display()))
                };
                let text = crate::text::decode(&std::fs::read(path).map_err(|error| api_error(&error))?)
                    .map_err(|why| api_error(&why))?;
                match text.trim() {
                    "" => Err(api_error(&"is empty; put the credential in it")),
                    text if text.contains(char::is_whitespace) => {
                        Err(api_error(&"holds more than one word; keep only the credential"))
                    }
                    text => Ok(Some(text.into())),
                }
            }
        }
    }

    pub(super) async fn read(&self) -> Result<SecretString, ApiError> {
        let Material::Requested { cluster, account, audience } = self else {
            return Ok(self.stored()?.unwrap_or_default());
        };
        let request = serde_json::json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {"audiences": [audience]}});
        let reply =
            cluster.call(http::Method::POST, &format!("{}/token", cluster::path(account)), Some(&request)).await;
        Ok(reply
            .map_err(|api_error| ApiError::local(format!("cannot request a token for {account}: {api_error}")))?
            .text("status.token")
            .into())
    }
}

impl Credentials {
    /// Names the client, and is no secret. The API goes by the ID inside a secret, and ignores the one beside it.
    pub fn id(&self) -> Option<String> {
        let inside = |secret: &SecretString| {
            let text = secret.expose_secret();
            let rest = text.strip_prefix("tskey-client-").or(text.strip_prefix("tskey-api-"))?;
            Some(rest.split_once('-')?.0.to_owned())
        };
        let given = |id: &Material| {
            // People swap the two files, and then this one is the secret.
            let id = id.stored().ok()??;
            Some(crate::text::cut(id.expose_secret(), 64).to_owned()).filter(|id| !crate::text::holds_a_key(id))
        };
        match self {
            Credentials::Token(token) => inside(token),
            Credentials::OAuth { id, secret } => inside(&secret.stored().ok()??).or_else(|| given(id)),
            Credentials::Federated { id, .. } => given(id),
        }
    }

    /// Changes when the credentials do. Fails if a file cannot be used.
    pub fn fingerprint(&self) -> Result<String, ApiError> {
        let (Credentials::OAuth { id, secret } | Credentials::Federated { id, token: secret }) = self else {
            return Ok(String::new());
        };
        let parts = [id.stored()?, secret.stored()?];
        Ok(crate::text::digest(
            parts.iter().flatten().map(ExposeSecret::expose_secret).collect::<Vec<_>>().join(" "),
            32,
        ))
    }
}
