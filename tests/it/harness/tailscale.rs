//! The fake tailnet behind HTTP and OAuth.

use super::faults::Faults;
use super::http::{self, Request};
use crate::fakes::tailnet::{SECRET_MARK, Tailnet};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

#[derive(Default)]
pub struct Api {
    tailnet: Mutex<Tailnet>,
    pub faults: Faults,
    /// The client secret, or the identity token, that earns an access token. So does any JWT.
    pub secret: Mutex<String>,
    pub tokens: Mutex<Vec<String>>,
    /// While there is none, tokens lack the scopes for it and for the settings.
    pub policy: Mutex<Option<String>>,
    /// Tokens do not name this scope. The calls that take it are still answered.
    pub withheld_scope: Mutex<Option<&'static str>>,
    /// The port of a control server, which gets whatever is not an API call.
    pub control: OnceLock<u16>,
    port: OnceLock<u16>,
}

impl Api {
    pub fn start() -> Arc<Api> {
        let api = Arc::new(Api { secret: format!("tskey-client-{SECRET_MARK}").into(), ..Api::default() });
        let served = api.clone();
        let port = http::serve(move |request, stream| match served.control.get() {
            Some(control) if !request.path.starts_with("/api/") => request.pipe(stream, *control),
            _ => served.faults.answer(&request, stream, || {
                let (status, body) = served.answer(&request);
                (status, body.as_str().map_or_else(|| body.to_string(), str::to_owned))
            }),
        });
        api.port.set(port).unwrap();
        api
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port.get().unwrap())
    }

    pub fn tailnet(&self) -> MutexGuard<'_, Tailnet> {
        self.tailnet.lock().unwrap()
    }

    fn answer(&self, request: &Request) -> (u16, Value) {
        let path = percent_encoding::percent_decode_str(request.path.trim_start_matches("/api/v2")).decode_utf8_lossy();
        let (scheme, credential) = request.header("authorization").split_once(' ').unwrap_or_default();
        let basic = || String::from_utf8(BASE64_STANDARD.decode(credential).unwrap()).unwrap();
        let credential = if scheme == "Basic" { basic() } else { credential.to_owned() };
        let mut tokens = self.tokens.lock().unwrap();
        let secret = self.secret.lock().unwrap().clone();
        let policy = self.policy.lock().unwrap().clone();
        let is_known = |it: &str| it == secret || (path.ends_with("-exchange") && it.starts_with("eyJ"));
        if path.starts_with("/oauth/") && request.body.split(['&', '=']).chain(credential.split(':')).any(is_known) {
            tokens.push(format!("tskey-api-{}-{SECRET_MARK}", fastrand::u64(..)));
            let more = if policy.is_some() { " policy_file:read networking_settings:read" } else { "" };
            let withheld = *self.withheld_scope.lock().unwrap();
            let held = ["auth_keys", "devices:core", "services"].into_iter().filter(|it| Some(*it) != withheld);
            let scope = Vec::from_iter(held).join(" ") + more;
            (200, json!({"access_token": tokens.last(), "token_type": "Bearer", "expires_in": 3600, "scope": scope}))
        } else if tokens.iter().any(|token| token == credential.trim_end_matches(':')) {
            match (&*path, policy) {
                ("/tailnet/-/acl", Some(policy)) => (200, policy.into()),
                ("/tailnet/-/settings", Some(_)) => (200, json!({"httpsEnabled": false})),
                _ => self.tailnet().answer(
                    &request.method,
                    &path,
                    &serde_json::from_str(&request.body).unwrap_or_default(),
                ),
            }
        } else {
            (401, json!({"message": "API token invalid"}))
        }
    }
}
