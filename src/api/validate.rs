//! The syntax of names, tags, labels and images.

use super::key::Key;
use regex::Regex;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

/// Something wrong in one field of a user's object, and how to mend it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldError {
    /// Dotted, with list positions and awkward keys in brackets: `spec.tls[0].hosts`.
    pub field: String,
    pub message: String,
    /// The reason for the resource's condition, where that is more particular than "invalid".
    pub reason: Option<&'static str>,
    /// The resource that already has what this one asks for, if that is the only error.
    pub rival: Option<Box<Key>>,
}

impl FieldError {
    pub fn new(field: impl Into<String>, message: impl Into<String>) -> FieldError {
        FieldError { field: field.into(), message: message.into(), reason: None, rival: None }
    }

    pub fn with_reason(self, reason: &'static str) -> FieldError {
        FieldError { reason: Some(reason), ..self }
    }

    pub fn against(self, rival: &Key) -> FieldError {
        FieldError { rival: Some(Box::new(rival.clone())), ..self }
    }

    pub fn annotation(name: &str, message: impl Into<String>) -> FieldError {
        FieldError::new(annotation_field(name), message)
    }
}

impl fmt::Display for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.message)
    }
}

pub fn annotation_field(name: &str) -> String {
    format!("metadata.annotations[{name}]")
}

fn is_word(text: &str, inner: &str) -> bool {
    let edge = |c: char| c.is_ascii_alphanumeric();
    text.len() <= 63
        && text.starts_with(edge)
        && text.ends_with(edge)
        && text.chars().all(|c| edge(c) || inner.contains(c))
}

pub fn is_dns_label(text: &str) -> bool {
    is_word(text, "-")
}

pub fn is_dns_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

/// Kubernetes limits the whole name, not the parts between its dots as DNS does.
pub fn is_object_name(text: &str) -> bool {
    let edge = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_part =
        |part: &str| part.starts_with(edge) && part.ends_with(edge) && part.chars().all(|c| edge(c) || c == '-');
    text.len() <= 253 && text.split('.').all(is_part)
}

pub fn hostname(field: &str, name: &str) -> Option<FieldError> {
    let rule = "use 1 to 63 letters, digits and inner hyphens";
    (!is_dns_label(name)).then(|| FieldError::new(field, format!("{name:?} cannot be a tailnet hostname; {rule}")))
}

/// Each distinct list is kept in the ledger, which all namespaces share.
const MOST_TAGS: usize = 50;
const MOST_TAG_BYTES: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub enum BadTags {
    #[error("{0:?} is not a tag; write `tag:`, a letter, then letters, digits or hyphens, as in tag:k8s")]
    Misspelt(String),
    #[error("the limit is {MOST_TAGS} tags, of {MOST_TAG_BYTES} bytes in all; use fewer or shorter ones")]
    TooMany,
}

pub fn tag_count(tags: &[String]) -> Result<(), BadTags> {
    let fits = tags.len() <= MOST_TAGS && tags.iter().map(String::len).sum::<usize>() <= MOST_TAG_BYTES;
    if fits { Ok(()) } else { Err(BadTags::TooMany) }
}

pub fn tag(text: &str) -> Result<(), BadTags> {
    let name = text.strip_prefix("tag:").unwrap_or_default();
    let is_valid = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    if is_valid { Ok(()) } else { Err(BadTags::Misspelt(text.to_owned())) }
}

/// Reads `tag:a, tag:b`.
pub fn tag_list(text: &str) -> Result<Vec<String>, BadTags> {
    let tags: Vec<String> = text.split(',').take(MOST_TAGS + 1).map(|name| name.trim().to_owned()).collect();
    tag_count(&tags)?;
    tags.iter().try_for_each(|name| tag(name))?;
    Ok(tags)
}

pub fn is_magic_dns_name(text: &str) -> bool {
    let name = text.strip_suffix('.').unwrap_or(text).strip_suffix(".ts.net").unwrap_or_default();
    name.split_once('.').is_some_and(|(host, tailnet)| is_dns_label(host) && is_dns_label(tailnet))
}

/// Whether a name has the form of a device's under Headscale, where any domain but Tailscale's is possible.
pub fn is_own_domain_name(name: &str) -> bool {
    let ends_in_a_word =
        name.rsplit_once('.').is_some_and(|(_, last)| last.starts_with(|c: char| c.is_ascii_alphabetic()));
    ends_in_a_word && is_dns_name(name) && !name.ends_with(".ts.net")
}

/// Whether an address is in the ranges of devices and Tailscale Services. 4via6 addresses are for subnets, and do not
/// count.
pub fn is_tailnet_address(address: std::net::IpAddr) -> bool {
    match address {
        std::net::IpAddr::V4(address) => matches!(address.octets(), [100, 64..=127, ..]),
        std::net::IpAddr::V6(address) => {
            matches!(address.segments(), [0xfd7a, 0x115c, 0xa1e0, fourth, ..] if fourth != 0xb1a)
        }
    }
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_word(text, "-_.")
}

fn is_qualified_name(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, name)) => is_dns_name(prefix) && prefix == prefix.to_lowercase() && is_word(name, "-_."),
        None => is_word(text, "-_."),
    }
}

const NAME_RULE: &str = "up to 63 letters, digits and inner `-`, `_` or `.`";

pub fn labels(field: &str, labels: &BTreeMap<String, String>) -> Vec<FieldError> {
    let field_error = |(name, value): (&String, &String)| {
        let message = match (is_qualified_name(name), is_label_value(value)) {
            (true, true) => return None,
            (false, _) => format!("{name:?} cannot be a label's name; use {NAME_RULE}, after an optional `domain/`"),
            (_, false) => format!("{value:?} cannot be a label's value; use {NAME_RULE}"),
        };
        Some(FieldError::new(format!("{field}[{name}]"), message))
    };
    labels.iter().filter_map(field_error).collect()
}

pub fn annotations(field: &str, annotations: &BTreeMap<String, String>) -> Vec<FieldError> {
    let misnamed = annotations.keys().filter(|name| !is_qualified_name(&name.to_lowercase()));
    let message =
        |name| format!("{name:?} cannot be an annotation's name; use {NAME_RULE}, after an optional `domain/`");
    let mut field_errors: Vec<_> =
        misnamed.map(|name| FieldError::new(format!("{field}[{name}]"), message(name))).collect();
    if annotations.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > 256 << 10 {
        field_errors.push(FieldError::new(field, "Kubernetes allows 256 KiB of annotations in all; shorten them"));
    }
    field_errors
}

pub fn image(field: &str, image: &str) -> Option<FieldError> {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        let registry = r"(?:[a-zA-Z0-9](?:[a-zA-Z0-9.-]*[a-zA-Z0-9])?|\[[0-9a-fA-F:]+\])(?::[0-9]+)?/";
        let part = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*";
        let tag_and_digest = r"(?::[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,127})?(?:@[a-z0-9]+:[0-9a-fA-F]{32,})?";
        Regex::new(&format!("^(?:{registry})?{part}(?:/{part})*{tag_and_digest}$")).expect("the pattern is fixed")
    });
    let fix = "write [registry/]lowercase-name[:tag][@digest]";
    (!REFERENCE.is_match(image)).then(|| FieldError::new(field, format!("{image:?} is not an image reference; {fix}")))
}

/// `tailscale` for `example.com:5000/mirror/tailscale:v1@sha256:…`.
pub fn image_name(image: &str) -> &str {
    let last = image.rsplit('/').next().unwrap_or_default();
    last.split([':', '@']).next().unwrap_or_default()
}

/// The spellings of a boolean that the official operator takes in its environment.
pub fn boolean(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "t" | "1" => Some(true),
        "false" | "f" | "0" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn images_are_checked_as_a_registry_would() {
        let pinned = format!("localhost:5000/a/b_c:v1.2@sha256:{}", "a".repeat(64));
        for good in ["tailscale", "ghcr.io/tailscale/k8s-proxy:v1", &pinned] {
            assert_eq!(image("image", good), None, "{good}");
        }
        for bad in ["", "FOO bar", "a/Upper", "a:", "a//b", "a@sha256:12"] {
            assert!(image("image", bad).is_some(), "{bad}");
        }
        assert_eq!(image_name(&pinned), "b_c");
    }

    #[test]
    fn tags_may_have_spaces_around_their_commas() {
        assert_eq!(tag_list("tag:a, tag:b-2").unwrap(), ["tag:a", "tag:b-2"]);
        for bad in ["prod", "tag:", "tag:1a", "tag:a,", "tag:a b"] {
            assert!(tag_list(bad).is_err(), "{bad}");
        }
    }
}
