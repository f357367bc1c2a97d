//! The lists that fill the `World`.

use super::ReadGap;
use crate::api::Key;
use crate::api::Kind;
use crate::api::description::Listed;
use crate::settings::Settings;

/// One list request, and the watch that follows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Source {
    pub kind: Kind,
    pub api_version: &'static str,
    /// Empty for the whole cluster.
    pub namespace: String,
    pub selector: String,
    /// A field selector.
    pub fields: String,
}

/// Which objects a list stands for in the `World`: all of a kind, or for a kind that is listed by namespace, those in one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ListId {
    pub kind: Kind,
    namespace: String,
}

impl ListId {
    pub fn new(kind: Kind, namespace: &str) -> ListId {
        let is_one_of_several = kind.description().listed == Listed::ByNamespace;
        ListId { kind, namespace: if is_one_of_several { namespace.to_owned() } else { String::new() } }
    }

    pub fn covers(&self, key: &Key) -> bool {
        key.kind == self.kind && (self.namespace.is_empty() || *key.namespace == self.namespace)
    }
}

impl Source {
    pub fn id(&self) -> ListId {
        ListId::new(self.kind, &self.namespace)
    }

    pub fn all(kind: Kind) -> Source {
        Source {
            kind,
            api_version: kind.api_version(),
            namespace: String::new(),
            selector: String::new(),
            fields: String::new(),
        }
    }

    /// The EndpointSlices of these Services, and of others of the same names. `None` for no Service.
    pub fn slices_of<'k>(services: impl IntoIterator<Item = &'k Key>) -> Option<Source> {
        use crate::api::names::label::SLICE_SERVICE;
        let names = std::collections::BTreeSet::from_iter(services.into_iter().map(|key| &*key.name));
        let selector = match names.len() {
            0 => return None,
            1..=200 => format!("{SLICE_SERVICE} in ({})", Vec::from_iter(names).join(",")),
            // More names would not fit in a URL.
            _ => SLICE_SERVICE.to_owned(),
        };
        Some(Source { selector, ..Source::all(Kind::BackendSlice) })
    }

    pub fn within(kind: Kind, namespace: &str) -> Source {
        Source { namespace: namespace.to_owned(), ..Source::all(kind) }
    }

    /// What every run reads.
    pub fn standard(settings: &Settings) -> Vec<Source> {
        let namespace = &settings.namespace;
        let source = |kind: Kind| match kind.description().listed {
            Listed::Everywhere => Some(Source::all(kind)),
            Listed::Locally => Some(Source::within(kind, namespace)),
            Listed::LocallyWith(label, value) => {
                Some(Source { selector: format!("{label}={value}"), ..Source::within(kind, namespace) })
            }
            // The Gateway API had only this version of a ReferenceGrant until 1.5, and still has it.
            Listed::ForGateways if kind == Kind::ReferenceGrant => {
                settings.gateway.then(|| Source { api_version: kind.older_api_versions()[0], ..Source::all(kind) })
            }
            Listed::ForGateways => settings.gateway.then(|| Source::all(kind)),
            Listed::OnRequest | Listed::ByNamespace | Listed::ForReview | Listed::Never => None,
        };
        Kind::all().filter_map(source).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Listing {
    Complete,
    NotInstalled,
    /// The list could not be read. This must never be treated as an empty list.
    Missing(ReadGap),
}
