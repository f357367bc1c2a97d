//! The lists that fill the `World`.

use super::ReadGap;
use crate::api::Kind;
use crate::api::description::Listed;

/// One list request, and the watch that follows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Source {
    pub kind: Kind,
    pub api_version: &'static str,
    /// Empty for the whole cluster.
    pub namespace: String,
    pub selector: String,
    /// A field selector. Watches take none.
    pub fields: String,
}

impl Source {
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
    pub fn slices_of<'k>(services: impl IntoIterator<Item = &'k crate::api::Key>) -> Option<Source> {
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
    pub fn standard(namespace: &str) -> Vec<Source> {
        let source = |kind: Kind| match kind.description().listed {
            Listed::Everywhere => Some(Source::all(kind)),
            Listed::Locally => Some(Source::within(kind, namespace)),
            Listed::LocallyWith(label, value) => {
                Some(Source { selector: format!("{label}={value}"), ..Source::within(kind, namespace) })
            }
            Listed::OnRequest | Listed::ForReview | Listed::Never => None,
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
