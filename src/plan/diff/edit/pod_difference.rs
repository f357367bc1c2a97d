//! How a Pod template that somebody else made differs from ours.

use super::defaults::{covers, with_defaults};
use crate::api::{Object, names};
use crate::json::{Json, is_blank};
use crate::workloads::Child;
use crate::workloads::standalone::Job;
use serde_json::Value;

#[derive(Default)]
pub struct PodDifference {
    /// What their template has, and ours lacks.
    pub lost: Vec<String>,
    /// What our template adds, or sets differently.
    pub changed: Vec<String>,
}

/// The lists whose items are compared by name, and what each calls an item.
const NAMED: [(&str, &str); 6] = [
    ("containers", "container"),
    ("initContainers", "init container"),
    ("env", "variable"),
    ("volumes", "volume"),
    ("volumeMounts", "mount"),
    ("ports", "port"),
];

impl PodDifference {
    pub fn of(live: &Object, wanted: &Child) -> PodDifference {
        let (body, mut difference) = (live.body(), PodDifference::default());
        let (theirs, ours) = (body.at("spec.template"), wanted.value.at("spec.template"));
        difference.add_fields(&theirs["spec"], &with_defaults("spec", &theirs["spec"], &ours["spec"]));
        for field in ["labels", "annotations"] {
            if !covers(field, &theirs["metadata"][field], &ours["metadata"][field]) {
                difference.changed.push(format!("the Pod's {field}"));
            }
        }
        difference
    }

    pub fn is_empty(&self) -> bool {
        self.lost.is_empty() && self.changed.is_empty()
    }

    /// Compares the direct fields of a Pod or a container. Deeper down, a field that only they have is probably a
    /// server default.
    fn add_fields(&mut self, theirs: &Value, ours: &Value) {
        for (field, value) in theirs.pairs("") {
            match NAMED.iter().find(|(list, _)| list == field) {
                Some((_, noun)) => self.add_items(field, noun, value, &ours[field]),
                // The older name of `serviceAccountName`.
                None if field == "serviceAccount" || is_blank(value) => {}
                None if field == "serviceAccountName" && *value != ours[field] => {
                    self.lost.push(format!("ServiceAccount {}", value.text("")));
                }
                None if ours[field].is_null() => self.lost.push(field.clone()),
                None if !covers(field, value, &ours[field]) => self.changed.push(field.clone()),
                None if value.items("").len() > ours[field].items("").len() => {
                    self.lost.push(format!("some of its {field}"));
                }
                None => {}
            }
        }
        let is_added =
            |(field, value): &(&String, &Value)| is_blank(&theirs[field]) && !covers(field, &theirs[field], value);
        self.changed.extend(ours.pairs("").filter(is_added).map(|(field, _)| field.clone()));
    }

    fn add_items(&mut self, field: &str, noun: &str, theirs: &Value, ours: &Value) {
        let count = self.lost.len() + self.changed.len();
        let named = |list: &'_ Value, name: &str| list.items("").iter().rfind(|it| it["name"] == name).cloned();
        for item in theirs.items("") {
            let name = item.text("name");
            match named(ours, name) {
                Some(own) if noun.ends_with("container") => self.add_fields(item, &own),
                // Of a variable that is set twice, the last counts.
                Some(own) if named(theirs, name).is_some_and(|last| covers("", &last, &own)) => {}
                // These follow the number of replicas and the target.
                None if names::ordinal(name).is_some() || Job::is_target_variable(name) => {
                    self.changed.push(format!("{noun} {name}"));
                }
                Some(_) => self.changed.push(format!("{noun} {name}")),
                None => self.lost.push(format!("{noun} {name}")),
            }
        }
        let added = ours.items("").iter().map(|item| item.text("name")).filter(|name| named(theirs, name).is_none());
        self.changed.extend(added.map(|name| format!("{noun} {name}")));
        if count == self.lost.len() + self.changed.len() && !covers(field, theirs, ours) {
            self.changed.push(format!("the order of its {noun}s"));
        }
    }
}
