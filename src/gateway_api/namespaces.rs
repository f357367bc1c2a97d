//! The namespaces from which a Gateway takes routes and listeners.

use super::types::AllowedNamespaces;
use crate::api::Pairs;
use crate::text::or_default;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use std::collections::HashMap;

/// The API server puts it on every namespace.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// In this order, `min` is "and".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Admitted {
    No,
    /// It depends on the labels of a namespace that was not read.
    Perhaps,
    Yes,
}

/// The labels of each.
#[derive(Default)]
pub struct Namespaces(pub HashMap<String, Pairs>);

impl Namespaces {
    /// `default` is what the API gives `from` when it is left out.
    pub fn admit(&self, allowed: &AllowedNamespaces, default: &str, own: &str, other: &str) -> Admitted {
        match (or_default(&allowed.from, default), &allowed.selector) {
            ("All", _) => Admitted::Yes,
            ("Same", _) if own == other => Admitted::Yes,
            ("Selector", Some(selector)) => self.select(selector, other),
            (from, _) if from.contains("${") || (from == "Same" && (own.contains("${") || other.contains("${"))) => {
                Admitted::Perhaps
            }
            _ => Admitted::No,
        }
    }

    fn select(&self, selector: &LabelSelector, namespace: &str) -> Admitted {
        let meets = |label: &str, operator: &str, values: &[String]| {
            let value = match self.0.get(namespace) {
                _ if label == NAME_LABEL => Some(namespace),
                Some(labels) => labels.get(label).map(String::as_str),
                None => return Admitted::Perhaps,
            };
            let is_listed = value.is_some_and(|value| values.iter().any(|it| it == value));
            let has_variable = values.iter().map(String::as_str).chain(value).any(|it| it.contains("${"));
            match operator {
                "In" if is_listed => Admitted::Yes,
                "In" | "NotIn" if has_variable && !is_listed => Admitted::Perhaps,
                "NotIn" if !is_listed => Admitted::Yes,
                "Exists" if value.is_some() => Admitted::Yes,
                "DoesNotExist" if value.is_none() => Admitted::Yes,
                _ => Admitted::No,
            }
        };
        let labels = selector.match_labels.iter().flatten();
        let by_label = labels.map(|(label, value)| meets(label, "In", std::slice::from_ref(value)));
        let expressions = selector.match_expressions.iter().flatten();
        let by_expression =
            expressions.map(|it| meets(&it.key, &it.operator, it.values.as_deref().unwrap_or_default()));
        by_label.chain(by_expression).min().unwrap_or(Admitted::Yes)
    }
}
