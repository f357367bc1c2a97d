//! Request paths in one normal form, so that a route is chosen and authorised for the path that its backend will see.

use std::borrow::Cow;
use std::fmt::Write;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadPath {
    #[error("the path does not start with a slash")]
    Relative,
    #[error("the path has a malformed escape, or a control character")]
    Escape,
    #[error("the path hides a dot segment behind an escaped slash, a backslash or a semicolon")]
    HiddenDots,
}

#[derive(Debug, PartialEq)]
pub struct NormalPath<'a> {
    /// What the backend gets: no dot segments, no repeated slashes, and no needless escapes.
    pub sent: Cow<'a, str>,
    /// What routes are matched against. It has the same segments as `sent`, but only one spelling for each character,
    /// since backends take `%40` and `@` to be the same.
    pub matched: Cow<'a, str>,
    /// How a backend would read the path if it split at escaped slashes and backslashes, and dropped what follows a
    /// semicolon. `None` if there is nothing of the kind.
    pub loose: Option<String>,
}

fn is_unreserved(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'~')
}

/// Whether a byte may stand unescaped in a segment, and means the same to a backend when it is escaped.
fn is_plain(byte: u8) -> bool {
    is_unreserved(byte) || b"!$&'()*+,=:@".contains(&byte)
}

fn is_normal(path: &str) -> bool {
    let mut after_slash = false;
    for byte in path.bytes() {
        if (after_slash && matches!(byte, b'/' | b'.')) || !(byte == b'/' || is_plain(byte)) {
            return false;
        }
        after_slash = byte == b'/';
    }
    true
}

pub fn normalise(path: &str) -> Result<NormalPath<'_>, BadPath> {
    if !path.starts_with('/') {
        return Err(BadPath::Relative);
    }
    if is_normal(path) {
        return Ok(NormalPath { sent: path.into(), matched: path.into(), loose: None });
    }
    let stays_as_sent = |byte: u8, was_escaped: bool| {
        is_unreserved(byte) || (!was_escaped && byte.is_ascii_graphic() && !b"\\\"<>`#?".contains(&byte))
    };
    let sent = without_dot_segments(&respelt(path, stays_as_sent)?);
    let matched = respelt(&sent, |byte, was_escaped| is_plain(byte) || (!was_escaped && matches!(byte, b'/' | b';')))?;
    let loose = read_loosely(&matched)?;
    Ok(NormalPath { sent: sent.into(), matched: matched.into(), loose })
}

/// Escapes every byte but those that `stays_bare` accepts.
fn respelt(path: &str, stays_bare: impl Fn(u8, bool) -> bool) -> Result<String, BadPath> {
    let (mut text, mut bytes) = (String::with_capacity(path.len()), path.bytes());
    while let Some(mut byte) = bytes.next() {
        let was_escaped = byte == b'%';
        if was_escaped {
            let mut digit = || bytes.next().and_then(|it| char::from(it).to_digit(16)).ok_or(BadPath::Escape);
            byte = (digit()? * 16 + digit()?) as u8;
        }
        if byte.is_ascii_control() {
            return Err(BadPath::Escape);
        } else if stays_bare(byte, was_escaped) {
            text.push(byte.into());
        } else {
            let _ = write!(text, "%{byte:02X}");
        }
    }
    Ok(text)
}

fn without_dot_segments(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    if matches!(path.rsplit('/').next(), Some("" | "." | "..")) {
        segments.push("");
    }
    format!("/{}", segments.join("/"))
}

fn read_loosely(matched: &str) -> Result<Option<String>, BadPath> {
    let decoded = matched.replace("%2F", "/").replace("%5C", "/").replace("%3B", ";");
    if decoded == matched && !matched.contains(';') {
        return Ok(None);
    }
    let segments = Vec::from_iter(decoded.split('/').map(|segment| segment.split(';').next().unwrap_or_default()));
    if segments.iter().any(|segment| matches!(*segment, "." | "..")) {
        return Err(BadPath::HiddenDots);
    }
    Ok(Some(without_dot_segments(&segments.join("/"))))
}

/// The prefixes that match a path, the longest first. They have no slash at the end, so the last is empty.
pub fn prefixes_of(path: &str) -> impl Iterator<Item = &str> {
    let shorter = |prefix: &&'_ str| prefix.rfind('/');
    std::iter::successors(Some(path.trim_end_matches('/')), move |prefix| Some(&prefix[..shorter(prefix)?]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn each_spelling_of_a_path_has_the_same_normal_form() {
        for (path, sent, matched) in [
            ("/admin/", "/admin/", "/admin/"),
            ("//admin", "/admin", "/admin"),
            ("/x/../admin/./y", "/admin/y", "/admin/y"),
            ("/../../%61dmin", "/admin", "/admin"),
            ("/x/%2e%2E/admin/y/..", "/admin/", "/admin/"),
            ("/.well-known/a..b", "/.well-known/a..b", "/.well-known/a..b"),
            ("/%40me/[1]", "/%40me/[1]", "/@me/%5B1%5D"),
            ("/caf\u{e9}/caf%c3%a9", "/caf%C3%A9/caf%C3%A9", "/caf%C3%A9/caf%C3%A9"),
            ("/%252e%252e/x", "/%252e%252e/x", "/%252e%252e/x"),
        ] {
            assert_eq!(normalise(path), Ok(NormalPath { sent: sent.into(), matched: matched.into(), loose: None }));
        }
    }

    #[test]
    fn a_path_that_backends_read_in_two_ways_has_both_readings() {
        for (path, loose) in [("/admin%2fx", "/admin/x"), ("/admin;v=1/x", "/admin/x"), ("/\\admin", "/admin")] {
            assert_eq!(normalise(path).unwrap().loose.as_deref(), Some(loose));
        }
        for path in ["/x/..%2fadmin", "/x/..;/admin", "/x\\..\\admin", "/admin%2F%2e%2e%2Fx"] {
            assert_eq!(normalise(path), Err(BadPath::HiddenDots), "{path}");
        }
        for path in ["/%", "/%zz", "/a%00", "/a%0d%0a"] {
            assert_eq!(normalise(path), Err(BadPath::Escape), "{path}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_is_refused_or_gets_a_form_that_no_second_pass_changes(
            path in r"/(/|\.|\.\.|%2[eEfF5]|%5c|%3b|%40|%|;|\\|a|@|[ -~]|\PC){0,12}"
        ) {
            let Ok(normal) = normalise(&path) else { return Ok(()) };
            prop_assert_eq!(&normalise(&normal.sent).unwrap(), &normal);
            prop_assert_eq!(normalise(&normal.matched).unwrap().matched, &*normal.matched);
            prop_assert_eq!(normal.sent.matches('/').count(), normal.matched.matches('/').count());
            prop_assert_eq!(normal.sent.parse::<http::Uri>().unwrap().path().to_owned(), &*normal.sent);
            let decoded = percent_encoding::percent_decode_str(&normal.sent).decode_utf8_lossy();
            prop_assert!(decoded.split(['/', '\\']).all(|segment| segment != ".." && segment != "."));
        }
    }
}
