//! Text that comes from users and servers, made safe to show.

use regex::Regex;
use sha2::{Digest, Sha256};
use std::fmt::{Display, Write};
use std::sync::LazyLock;

/// Hides secrets and spells out the characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in without_secrets(text).chars() {
        let reorders = matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || reorders {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Hides Tailscale's and Headscale's keys, and the user and password of a URL.
pub fn without_secrets(text: &str) -> String {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"://[^/\s]*@").expect("the pattern is fixed"));
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[th]skey-[A-Za-z0-9_-]*").expect("the pattern is fixed"));
    let text = if text.contains('@') { LOGIN.replace_all(text, "://(hidden)@") } else { text.into() };
    if holds_a_key(&text) { KEY.replace_all(&text, "(hidden key)").into_owned() } else { text.into_owned() }
}

/// Whether the text holds a secret of Tailscale's or Headscale's.
pub fn holds_a_key(text: &str) -> bool {
    text.contains("tskey-") || text.contains("hskey-")
}

/// The first `digits` hex digits of the SHA-256 of `bytes`.
pub fn digest(bytes: impl AsRef<[u8]>, digits: usize) -> String {
    let mut hex = String::with_capacity(64);
    for byte in Sha256::digest(bytes).iter().take(digits.div_ceil(2)) {
        let _ = write!(hex, "{byte:02x}");
    }
    hex.truncate(digits);
    hex
}

/// A number below `bound` that depends on `seed` alone.
pub fn stable_number(seed: &str, bound: u32) -> u32 {
    let hash = Sha256::digest(seed);
    u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]) % bound
}

/// At most `limit` bytes, cut between characters.
pub fn cut(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// The known word that `typed` is probably a misspelling of.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = cut(typed, 100).to_lowercase();
    let distances = known.into_iter().map(|word| (strsim::osa_distance(&typed, &word.to_lowercase()), word));
    distances.filter(|(distance, word)| *distance <= 2 && distance * 3 <= word.len()).min().map(|(_, word)| word)
}

pub fn unless_blank(text: &str) -> Option<&str> {
    if text.is_empty() { None } else { Some(text) }
}

pub fn or_default<'a>(chosen: &'a str, default: &'a str) -> &'a str {
    unless_blank(chosen).unwrap_or(default)
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The first `most` items, and how many more there are.
pub fn some_of(items: &[impl Display], most: usize) -> String {
    match items.len().checked_sub(most) {
        Some(more @ 1..) => format!("{} and {more} more", listed(&items[..most])),
        _ => listed(items),
    }
}

/// An error with its causes, which is where network libraries keep the useful part.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    let mut cause = error.source();
    while let Some(inner) = cause {
        let said = inner.to_string();
        if !text.contains(&said) {
            text = format!("{text}: {said}");
        }
        cause = inner.source();
    }
    text
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("is not UTF-8 or UTF-16 text; save it as UTF-8")]
pub struct NotText;

/// For the files that users save: UTF-8, or UTF-16 with a byte order mark.
pub fn decode(bytes: &[u8]) -> Result<String, NotText> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed { Err(NotText) } else { Ok(text.into_owned()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_codes_and_keys_are_not_passed_on() {
        assert_eq!(printable("a\u{1b}[2J\nb\u{202e}"), "a\\u{1b}[2J\\nb\\u{202e}");
        assert_eq!(printable("bad tskey-auth-k1-abc, sorry"), "bad (hidden key), sorry");
        assert_eq!(printable("hskey-client-a_b-c or tskey-api-d"), "(hidden key) or (hidden key)");
    }

    #[test]
    fn a_login_in_a_url_is_hidden_and_a_path_is_not() {
        assert_eq!(printable("via http://me:p@ss@proxy:3128/ now"), "via http://(hidden)@proxy:3128/ now");
        assert_eq!(printable("http://10.0.0.1:80/@me"), "http://10.0.0.1:80/@me");
    }

    #[test]
    fn only_a_near_miss_gets_a_suggestion() {
        assert_eq!(nearest("hostnmae", ["hostname", "tags"]), Some("hostname"));
        assert_eq!(nearest("colour", ["hostname", "tags"]), None);
    }

    #[test]
    fn text_is_read_in_the_encodings_that_editors_save() {
        let wide = |unit: fn(u16) -> [u8; 2]| Vec::from_iter("\u{feff}a: é".encode_utf16().flat_map(unit));
        for bytes in ["a: é".into(), "\u{feff}a: é".into(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
            assert_eq!(decode(&bytes).as_deref(), Ok("a: é"));
        }
        assert!(decode(b"a: \xe9").is_err());
    }
}
