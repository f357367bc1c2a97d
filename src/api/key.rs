//! The identity of an object.

use super::Kind;
use crate::text::listed;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// An object's identity. It has no UID, so that it survives a restore.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: Kind,
    pub namespace: Arc<str>,
    pub name: Arc<str>,
}

impl Key {
    /// The object of another kind that has the same name.
    pub fn twin(&self, kind: Kind) -> Key {
        Key { kind, ..self.clone() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.namespace {
            "" => write!(f, "{}/{}", self.kind, self.name),
            namespace => write!(f, "{}/{namespace}/{}", self.kind, self.name),
        }
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Kind {
    pub fn key(self, namespace: &str, name: &str) -> Key {
        Key { kind: self, namespace: if self.is_namespaced() { namespace } else { "" }.into(), name: name.into() }
    }

    pub fn crd(self) -> Key {
        Kind::Crd.key("", &format!("{}.{}", self.plural(), self.group()))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BadKey {
    #[error("the kind must be one of {}", listed(Kind::parents().map(|(kind, _)| kind)))]
    Kind,
    #[error("write {0}/NAMESPACE/NAME")]
    Namespaced(Kind),
    #[error("write {0}/NAME")]
    ClusterScoped(Kind),
}

/// Reads the key of a parent.
impl FromStr for Key {
    type Err = BadKey;

    fn from_str(text: &str) -> Result<Key, BadKey> {
        let parts: Vec<&str> = text.split('/').collect();
        let kind = Kind::named(parts[0]).filter(|kind| kind.is_parent()).ok_or(BadKey::Kind)?;
        match (kind.is_namespaced(), &parts[1..]) {
            (true, [namespace, name]) if !namespace.is_empty() && !name.is_empty() => Ok(kind.key(namespace, name)),
            (false, [name] | ["", name]) if !name.is_empty() => Ok(kind.key("", name)),
            (true, _) => Err(BadKey::Namespaced(kind)),
            (false, _) => Err(BadKey::ClusterScoped(kind)),
        }
    }
}

/// Which part of an object a write goes to. The API server keeps an object and its status apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Object,
    Status,
}

impl Part {
    /// What follows an object's name in a URL.
    pub fn suffix(self) -> &'static str {
        match self {
            Part::Object => "",
            Part::Status => "/status",
        }
    }
}
