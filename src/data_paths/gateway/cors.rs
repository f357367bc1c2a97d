//! The CORS filter, which says which other sites' pages may use a route.

use crate::workloads::config::gateway as config;
use http::header::{
    ACCESS_CONTROL_ALLOW_CREDENTIALS, ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS,
    ACCESS_CONTROL_ALLOW_ORIGIN, ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE, ACCESS_CONTROL_REQUEST_HEADERS,
    ACCESS_CONTROL_REQUEST_METHOD, ORIGIN, VARY,
};
use http::{HeaderMap, HeaderValue, Method};

pub struct Cors {
    origins: Vec<String>,
    /// Each is a list with commas, a star, or empty.
    methods: HeaderValue,
    headers: HeaderValue,
    exposed_headers: HeaderValue,
    allows_credentials: bool,
    max_age: HeaderValue,
}

/// An origin's scheme, host and port.
fn parts_of(origin: &str) -> Option<(&str, &str, &str)> {
    let (scheme, authority) = origin.split_once("://")?;
    let usual_port = if scheme == "https" { "443" } else { "80" };
    let with_port = authority.rsplit_once(':').filter(|_| !authority.ends_with(']'));
    let (host, port) = with_port.unwrap_or((authority, usual_port));
    Some((scheme, host, port))
}

fn allows(pattern: &str, origin: &str) -> bool {
    let (Some((scheme, hosts, port)), Some(origin)) = (parts_of(pattern), parts_of(origin)) else {
        return pattern == "*";
    };
    let has_the_host = match hosts.strip_prefix('*') {
        Some(suffix) => origin.1.len() > suffix.len() && origin.1.ends_with(suffix),
        None => origin.1 == hosts,
    };
    has_the_host && (scheme, port) == (origin.0, origin.2)
}

pub fn is_preflight(method: &Method, headers: &HeaderMap) -> bool {
    method == Method::OPTIONS && headers.contains_key(ORIGIN) && headers.contains_key(ACCESS_CONTROL_REQUEST_METHOD)
}

impl Cors {
    pub fn new(cors: config::Cors) -> Option<Cors> {
        let list = |names: &[String]| {
            if names.iter().any(|name| name == "*") { "*".parse().ok() } else { names.join(", ").parse().ok() }
        };
        Some(Cors {
            origins: cors.origins.iter().map(|origin| origin.to_lowercase()).collect(),
            methods: list(&cors.methods)?,
            headers: list(&cors.headers)?,
            exposed_headers: list(&cors.exposed_headers)?,
            allows_credentials: cors.allows_credentials,
            max_age: cors.max_age.into(),
        })
    }

    /// The request's origin, if it is allowed.
    pub fn allowed_origin(&self, request: &HeaderMap) -> Option<HeaderValue> {
        let origin = request.get(ORIGIN)?;
        let text = origin.to_str().ok()?;
        self.origins.iter().any(|pattern| allows(pattern, text)).then(|| origin.clone())
    }

    /// The filter alone decides, so whatever the backend has allowed is removed.
    pub fn edit_response(&self, allowed_origin: Option<HeaderValue>, response: &mut HeaderMap) {
        for name in [ACCESS_CONTROL_ALLOW_ORIGIN, ACCESS_CONTROL_ALLOW_CREDENTIALS, ACCESS_CONTROL_EXPOSE_HEADERS] {
            response.remove(name);
        }
        response.append(VARY, HeaderValue::from_static("Origin"));
        let Some(origin) = allowed_origin else { return };
        response.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        if self.allows_credentials {
            response.insert(ACCESS_CONTROL_ALLOW_CREDENTIALS, HeaderValue::from_static("true"));
        }
        // With credentials, a browser takes the star for a header's name.
        let exposed = if self.exposed_headers == "*" && self.allows_credentials {
            crate::text::listed(response.keys()).parse().ok()
        } else {
            Some(self.exposed_headers.clone()).filter(|list| !list.is_empty())
        };
        response.extend(exposed.map(|list| (ACCESS_CONTROL_EXPOSE_HEADERS, list)));
    }

    /// The headers that only a preflight request gets, if its origin is allowed.
    pub fn add_preflight_headers(&self, request: &HeaderMap, response: &mut HeaderMap) {
        for (name, allowed, asked) in [
            (ACCESS_CONTROL_ALLOW_METHODS, &self.methods, ACCESS_CONTROL_REQUEST_METHOD),
            (ACCESS_CONTROL_ALLOW_HEADERS, &self.headers, ACCESS_CONTROL_REQUEST_HEADERS),
        ] {
            let list = if allowed == "*" { request.get(asked) } else { Some(allowed) };
            response.extend(list.filter(|list| !list.is_empty()).map(|list| (name, list.clone())));
        }
        response.insert(ACCESS_CONTROL_MAX_AGE, self.max_age.clone());
    }
}

#[cfg(test)]
#[test]
fn an_origin_must_agree_in_scheme_host_and_port() {
    for (pattern, origin, right) in [
        ("https://a.example", "https://a.example:443", true),
        ("https://a.example", "http://a.example", false),
        ("https://a.example", "https://a.example:8443", false),
        ("https://a.example", "https://a.example.evil.example", false),
        ("https://*.a.example", "https://x.y.a.example", true),
        ("https://*.a.example", "https://evila.example", false),
        ("https://*", "https://b.example", true),
        ("https://*", "null", false),
        ("*", "null", true),
    ] {
        assert_eq!(allows(pattern, origin), right, "{pattern} {origin}");
    }
}
