//! The filters that change a request or a response, and redirects.

use crate::workloads::config::gateway::{self as config, Pair, PathEdit, Redirect};
use http::{HeaderMap, HeaderName, HeaderValue};

pub struct Edits {
    pub request: HeaderEdits,
    pub response: HeaderEdits,
    pub host: Option<HeaderValue>,
    pub path: Option<PathEdit>,
}

pub struct HeaderEdits {
    set: Vec<(HeaderName, HeaderValue)>,
    add: Vec<(HeaderName, HeaderValue)>,
    remove: Vec<HeaderName>,
}

impl Edits {
    /// The outer `None` is for a value that cannot be used, and the inner one for no edits.
    pub fn new(edits: config::Edits) -> Option<Option<Box<Edits>>> {
        if edits == config::Edits::default() {
            return Some(None);
        }
        let (request, response) = (HeaderEdits::new(&edits.request)?, HeaderEdits::new(&edits.response)?);
        let host = edits.host.map(HeaderValue::try_from).transpose().ok()?;
        Some(Some(Box::new(Edits { request, response, host, path: edits.path })))
    }
}

impl HeaderEdits {
    fn new(edits: &config::HeaderEdits) -> Option<HeaderEdits> {
        let header = |pair: &Pair| Some((pair.name.parse().ok()?, pair.value.parse().ok()?));
        Some(HeaderEdits {
            set: edits.set.iter().map(header).collect::<Option<_>>()?,
            add: edits.add.iter().map(header).collect::<Option<_>>()?,
            remove: edits.remove.iter().map(|name| name.parse().ok()).collect::<Option<_>>()?,
        })
    }

    pub fn apply(&self, headers: &mut HeaderMap) {
        for name in &self.remove {
            headers.remove(name);
        }
        for (name, value) in &self.set {
            headers.insert(name, value.clone());
        }
        for (name, value) in &self.add {
            headers.append(name, value.clone());
        }
    }
}

/// `matched_segments` is how many segments of `path` the rule's prefix has matched.
pub fn edited_path(path: &str, matched_segments: usize, edit: &PathEdit) -> String {
    let edited = match edit {
        PathEdit::Whole(whole) => whole.clone(),
        PathEdit::Prefix(prefix) => {
            let rest = path.match_indices('/').nth(matched_segments).map_or("", |(slash, _)| &path[slash..]);
            format!("{}{rest}", prefix.trim_end_matches('/'))
        }
    };
    if edited.is_empty() { "/".into() } else { edited }
}

/// The start of a redirect's URL. The other arguments describe the request.
pub fn redirect_origin(redirect: &Redirect, has_tls: bool, host: &str, port: u16) -> String {
    let scheme = redirect.scheme.as_deref().unwrap_or(if has_tls { "https" } else { "http" });
    let usual_port = if scheme == "https" { 443 } else { 80 };
    let port = redirect.port.unwrap_or(if redirect.scheme.is_some() { usual_port } else { port });
    let host = redirect.host.as_deref().unwrap_or(host);
    if port == usual_port { format!("{scheme}://{host}") } else { format!("{scheme}://{host}:{port}") }
}

#[cfg(test)]
#[test]
fn a_prefix_is_replaced_segment_by_segment() {
    for (path, segments, prefix, right) in [
        ("/foo/bar", 1, "/xyz", "/xyz/bar"),
        ("/foo/bar", 1, "/xyz/", "/xyz/bar"),
        ("/foo/", 1, "/xyz", "/xyz/"),
        ("/foo", 1, "/xyz", "/xyz"),
        ("/foo", 1, "", "/"),
        ("/foo/bar", 1, "/", "/bar"),
        ("/%40a/b/c", 2, "/", "/c"),
        ("/bar", 0, "/xyz", "/xyz/bar"),
    ] {
        assert_eq!(edited_path(path, segments, &PathEdit::Prefix(prefix.into())), right);
    }
}
