//! A resource as users name it: as plans print it, or as kubectl takes it.

use crate::api::{Key, Kind};
use crate::reconcilers::for_kind;
use crate::text::listed;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub kind: Kind,
    namespace: Option<String>,
    name: String,
}

pub fn short_name(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Service => Some("svc"),
        Kind::Ingress => Some("ing"),
        Kind::Gateway => Some("gtw"),
        Kind::GatewayClass => Some("gc"),
        _ => for_kind(kind).and_then(|reconciler| reconciler.crd()?.short_name),
    }
}

/// By its name, plural or short name, with or without its API group.
pub fn kind_named(text: &str) -> Result<Kind, String> {
    let text = text.to_lowercase();
    let (word, group) = text.split_once('.').unwrap_or((&text, ""));
    let is_it = |kind: &Kind| {
        let is_named =
            kind.name().eq_ignore_ascii_case(word) || kind.plural() == word || short_name(*kind) == Some(word);
        is_named && (group.is_empty() || (!kind.group().is_empty() && group.ends_with(kind.group())))
    };
    let kinds = || Kind::parents().map(|(kind, _)| kind);
    kinds()
        .find(is_it)
        .ok_or_else(|| format!("{word:?} is not a kind that tsk8s serves; use one of {}", listed(kinds())))
}

impl FromStr for Reference {
    type Err = String;

    fn from_str(text: &str) -> Result<Reference, String> {
        let parts: Vec<&str> = text.split('/').collect();
        let kind = kind_named(parts[0])?;
        let (namespace, name) = match (kind.is_namespaced(), &parts[1..]) {
            (_, [name]) | (false, ["", name]) if !name.is_empty() => (None, name),
            (true, [namespace, name]) if !namespace.is_empty() && !name.is_empty() => {
                (Some(namespace.to_string()), name)
            }
            (true, _) => return Err(format!("write {kind}/NAMESPACE/NAME, or {kind}/NAME with -n")),
            (false, _) => return Err(format!("write {kind}/NAME")),
        };
        Ok(Reference { kind, namespace, name: name.to_string() })
    }
}

impl Reference {
    /// `namespace` is for one that names none.
    pub fn key(&self, namespace: &str) -> Key {
        self.kind.key(self.namespace.as_deref().unwrap_or(namespace), &self.name)
    }
}

pub fn keys(references: &[Reference], namespace: &str) -> Vec<Key> {
    references.iter().map(|reference| reference.key(namespace)).collect()
}

/// Positional words: `svc/web ing/docs`, `svc web db`, or kinds alone.
#[derive(Debug, Default, PartialEq)]
pub struct Selection {
    pub kinds: Vec<Kind>,
    pub named: Vec<Reference>,
}

impl Selection {
    pub fn parse(words: &[String]) -> Result<Selection, String> {
        let named: Result<Vec<_>, _> = match words {
            [kinds] if !kinds.contains('/') => {
                return Ok(Selection {
                    kinds: kinds.split(',').map(kind_named).collect::<Result<_, _>>()?,
                    named: Vec::new(),
                });
            }
            [kind, names @ ..] if !kind.contains('/') => {
                names.iter().map(|name| format!("{kind}/{name}").parse()).collect()
            }
            _ => words.iter().map(|word| word.parse()).collect(),
        };
        Ok(Selection { kinds: Vec::new(), named: named? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(words: &str) -> Result<String, String> {
        let selection = Selection::parse(&Vec::from_iter(words.split(' ').map(String::from)))?;
        Ok(listed(selection.kinds) + &listed(keys(&selection.named, "here")))
    }

    #[test]
    fn kubectls_spellings_and_ours_name_the_same_resource() {
        for (words, meant) in [
            ("Service/shop/web", "Service/shop/web"),
            ("svc/web ing/docs", "Service/here/web, Ingress/here/docs"),
            ("services web db", "Service/here/web, Service/here/db"),
            ("ingress.networking.k8s.io/a.b", "Ingress/here/a.b"),
            ("pg/in", "ProxyGroup/in"),
            ("proxygroups.v1alpha1.tailscale.com in", "ProxyGroup/in"),
            ("Connector//lan", "Connector/lan"),
            ("svc,cn", "Service, Connector"),
        ] {
            assert_eq!(read(words).as_deref(), Ok(meant));
        }
    }

    #[test]
    fn what_names_no_resource_is_refused_with_the_right_form() {
        for (words, fix) in [
            ("pod/web", "use one of"),
            ("services.serving.knative.dev/web", "use one of"),
            ("svc/", "Service/NAMESPACE/NAME"),
            ("pg/shop/in", "ProxyGroup/NAME"),
            ("svc/web db", "use one of"),
        ] {
            assert!(read(words).unwrap_err().contains(fix), "{words}");
        }
    }
}
