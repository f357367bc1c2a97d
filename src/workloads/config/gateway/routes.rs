//! A Gateway's listeners and routes, with every reference resolved.

use jiff::Timestamp;
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use std::ops::Not;

/// The most memory for one compiled regular expression, and again for its cache.
const MOST_REGEX_BYTES: usize = 64 << 10;

macro_rules! config {
    ($($(#[$attribute:meta])* pub struct $name:ident $fields:tt)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        $(#[$attribute])*
        pub struct $name $fields
    )*};
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

config! {
    pub struct Listener {
        /// Its name, after the namespace and name of its ListenerSet if it has one.
        pub id: String,
        pub port: u16,
        /// Empty for any.
        #[serde(skip_serializing_if = "String::is_empty")]
        pub hostname: String,
        #[serde(skip_serializing_if = "Not::not")]
        pub has_tls: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub client_check: Option<ClientCheck>,
    }

    pub struct Route {
        /// Such as `HTTPRoute/shop/web`.
        pub name: String,
        /// The older of two routes that match equally well gets the request.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub created: Option<Timestamp>,
        /// The app capability that callers must have.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub capability: Option<String>,
        pub attachments: Vec<Attachment>,
        pub rules: Vec<Rule>,
    }

    pub struct Attachment {
        pub listener: String,
        /// The empty one is any.
        pub hostnames: Vec<String>,
    }

    /// A rule that is not supported keeps only its matches, and so answers with an error. If it were left out, another
    /// rule would get its requests, without the filter or the guard that its author meant them to pass.
    pub struct Rule {
        pub matches: Vec<Match>,
        #[serde(skip_serializing_if = "is_default")]
        pub edits: Edits,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub redirect: Option<Box<Redirect>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub cors: Option<Box<Cors>>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub mirrors: Vec<Mirror>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub backends: Vec<Backend>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub timeout_ms: Option<u64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub backend_timeout_ms: Option<u64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub retry: Option<Box<Retry>>,
    }

    pub struct Match {
        pub path: PathMatch,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub method: Option<String>,
        /// The last segment of the path, for a gRPC method of any service.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub grpc_method: Option<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub headers: Vec<ValueMatch>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub query: Vec<ValueMatch>,
    }

    /// A diff hides each field that is called `value`, since it may be a shared secret.
    pub struct ValueMatch {
        pub name: String,
        pub value: String,
        #[serde(skip_serializing_if = "Not::not")]
        pub is_regex: bool,
    }

    /// The filters that both a rule and one of its backends can have.
    pub struct Edits {
        #[serde(skip_serializing_if = "is_default")]
        pub request: HeaderEdits,
        #[serde(skip_serializing_if = "is_default")]
        pub response: HeaderEdits,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub host: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub path: Option<PathEdit>,
    }

    pub struct HeaderEdits {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub set: Vec<Pair>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub add: Vec<Pair>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub remove: Vec<String>,
    }

    pub struct Pair {
        pub name: String,
        pub value: String,
    }

    pub struct Redirect {
        pub status: u16,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub scheme: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub host: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub port: Option<u16>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub path: Option<PathEdit>,
    }

    pub struct Cors {
        pub origins: Vec<String>,
        pub methods: Vec<String>,
        pub headers: Vec<String>,
        pub exposed_headers: Vec<String>,
        pub allows_credentials: bool,
        pub max_age: u32,
    }

    /// Of every `out_of` requests, `share` are mirrored.
    pub struct Mirror {
        pub target: Target,
        pub share: u32,
        pub out_of: u32,
    }

    pub struct Backend {
        pub weight: u32,
        /// `None` for one that the route may not use. Its share of the requests gets an error.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub target: Option<Target>,
        #[serde(skip_serializing_if = "is_default")]
        pub edits: Edits,
    }

    /// A port of a Service.
    pub struct Target {
        /// `namespace/name`.
        pub service: String,
        pub port: u16,
        /// The name by which EndpointSlices know the port.
        #[serde(skip_serializing_if = "String::is_empty")]
        pub port_name: String,
        /// The Service or its port does not exist yet, or cannot be used as it is.
        #[serde(skip_serializing_if = "Not::not")]
        pub is_unusable: bool,
        #[serde(skip_serializing_if = "Not::not")]
        pub is_http2: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub tls: Option<Box<BackendTls>>,
    }

    pub struct BackendTls {
        /// The key of its BackendTLSPolicy.
        pub policy: String,
        pub hostname: String,
        /// If there are any, the certificate must have one of these in place of `hostname`.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub dns_names: Vec<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub uris: Vec<String>,
        #[serde(skip_serializing_if = "Not::not")]
        pub trusts_system: bool,
    }

    pub struct Retry {
        pub attempts: u32,
        pub codes: Vec<u16>,
        pub backoff_ms: u64,
    }
}

/// What a listener does about clients' certificates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ClientCheck {
    Require,
    /// It asks for one, and takes any answer.
    Ask,
}

/// Literal paths are in normal form.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum PathMatch {
    Exact(String),
    Regex(String),
    Prefix(String),
}

impl Default for PathMatch {
    fn default() -> PathMatch {
        PathMatch::Prefix("/".into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum PathEdit {
    Whole(String),
    /// Replaces the prefix that matched.
    Prefix(String),
}

impl Route {
    /// The oldest first, and then by namespace and name.
    pub fn seniority(&self) -> (Timestamp, &str, &str) {
        let (kind, name) = self.name.split_once('/').unwrap_or_default();
        (self.created.unwrap_or(Timestamp::MAX), name, kind)
    }
}

impl Rule {
    /// Its backends that get requests, and its mirrors.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        let backends = self.backends.iter().filter(|backend| backend.weight > 0).flat_map(|backend| &backend.target);
        backends.chain(self.mirrors.iter().map(|mirror| &mirror.target))
    }
}

/// A regular expression that must match all of a text.
pub fn whole_match(pattern: &str) -> Result<Regex, regex::Error> {
    let build = |pattern: &str| {
        RegexBuilder::new(pattern).size_limit(MOST_REGEX_BYTES).dfa_size_limit(MOST_REGEX_BYTES).build()
    };
    // Without this, `a)|(b` would pass, and escape from the anchors.
    build(pattern)?;
    build(&format!("^(?:{pattern})$"))
}
