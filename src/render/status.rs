//! `tsk8s status`: each resource, where it is on the tailnet, and what holds it up.

use super::json::{SCHEMA_VERSION, identity};
use crate::api::names::first_label;
use crate::api::{Key, placeholder};
use crate::plan::diff::safe_text;
use crate::plan::{NUMBERED_NAME, Plan, Resource};
use crate::reconcilers::quotas::rules;
use crate::reconcilers::{Endpoint, ResourceState};
use crate::text::counted;
use crate::workloads::Warning;
use crate::world::differing;
use jiff::Timestamp;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::net::IpAddr;

pub struct Row<'a> {
    pub resource: &'a Resource,
    pub state: &'static str,
    /// Without what is not known yet.
    pub(super) endpoints: Vec<Endpoint>,
    detail: String,
}

pub fn rows(plan: &Plan) -> Vec<Row<'_>> {
    plan.resources.values().filter(|resource| resource.is_ours).map(|resource| row(plan, resource)).collect()
}

fn row<'a>(plan: &Plan, resource: &'a Resource) -> Row<'a> {
    let is_pending = !resource.changes.is_empty();
    let state = match resource.state {
        ResourceState::Ready | ResourceState::Unchecked | ResourceState::Removed if is_pending => "pending",
        _ => resource.state.word(),
    };
    let mut details = vec![resource.state.detail()];
    if resource.later.is_some() {
        details.extend(plan.pending_waves.awaited.first().map(|first| format!("{first} must come back first")));
    }
    if plan.pending_waves.awaited.contains(&resource.key) {
        details.push(format!("it holds up {}", counted(plan.pending_waves.waves.len(), "later restart")));
    }
    let lasting = resource.warnings.iter().filter(|it| {
        [NUMBERED_NAME, rules::FORBIDDEN, Warning::NO_ENDPOINT, Warning::CANNOT_START].contains(&it.reason)
    });
    details.extend(lasting.map(|it| it.field_error.message.clone()));
    if is_pending {
        details.push(format!("{} for the next reconcile", counted(resource.changes.len(), "change")));
    }
    details.retain(|detail| !detail.is_empty());
    let known = |text: &String| (!placeholder::is_in(text)).then(|| safe_text(text));
    let endpoint = |it: &Endpoint| Endpoint {
        name: known(&it.name).unwrap_or_default(),
        addresses: it.addresses.iter().filter_map(known).collect(),
    };
    let endpoints =
        resource.endpoints.iter().map(endpoint).filter(|it| !it.name.is_empty() || !it.addresses.is_empty());
    Row { resource, state, endpoints: endpoints.collect(), detail: safe_text(&details.join("; ")) }
}

pub fn table(rows: &[Row]) -> String {
    let cells = |row: &Row| {
        let column = |cell: fn(&Endpoint) -> String| Vec::from_iter(row.endpoints.iter().map(cell)).join("\n");
        let (names, addresses) = (column(|it| it.name.clone()), column(|it| it.addresses.join(",")));
        vec![safe_text(&row.resource.key.to_string()), row.state.to_owned(), names, addresses, row.detail.clone()]
    };
    match rows {
        [] => "No resources use Tailscale.".into(),
        rows => super::text::table(
            &["Resource", "State", "Tailnet name", "Addresses", "Detail"],
            rows.iter().map(cells).collect(),
        ),
    }
}

pub fn document(rows: &[Row]) -> Value {
    json!({"schemaVersion": SCHEMA_VERSION, "resources": rows.iter().map(Row::document).collect::<Value>()})
}

/// What `status --watch` has shown of each resource.
#[derive(PartialEq)]
pub struct Lines(BTreeMap<Key, [String; 4]>);

impl Lines {
    pub fn of(rows: &[Row]) -> Lines {
        let cells = |row: &Row| {
            [
                row.state.to_owned(),
                Vec::from_iter(row.names()).join(","),
                Vec::from_iter(row.addresses()).join(","),
                row.detail.clone(),
            ]
        };
        Lines(rows.iter().map(|row| (row.resource.key.clone(), cells(row))).collect())
    }

    /// A line for each resource that has changed or gone.
    pub fn since(&self, earlier: &Lines, now: Timestamp) -> String {
        let gone = ["removed".to_owned(), String::new(), String::new(), String::new()];
        let cells = |key: &Key| {
            let [state, names, addresses, detail] = self.0.get(key).unwrap_or(&gone).clone();
            [format!("{now:.0}"), safe_text(&key.to_string()), state, names, addresses, detail]
        };
        let changed = Vec::from_iter(differing(&earlier.0, &self.0).map(cells));
        super::text::aligned(&changed).into_iter().map(|line| line + "\n").collect()
    }
}

impl Row<'_> {
    pub fn is_ready(&self) -> bool {
        self.resource.state == ResourceState::Ready && self.resource.changes.is_empty()
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.endpoints.iter().map(|it| it.name.as_str()).filter(|name| !name.is_empty())
    }

    fn addresses(&self) -> impl Iterator<Item = &str> {
        self.endpoints.iter().flat_map(|it| &it.addresses).map(String::as_str)
    }

    /// Whether `wanted` is one of its addresses, or one of its tailnet names with or without the domain.
    pub fn answers_to(&self, wanted: &str) -> bool {
        let is_it = |name: &str| name.eq_ignore_ascii_case(wanted) || first_label(name).eq_ignore_ascii_case(wanted);
        let is_a_name = |name: &&str| name.parse::<IpAddr>().is_err();
        self.names().filter(is_a_name).any(is_it) || self.addresses().any(|address| address == wanted)
    }

    pub(super) fn document(&self) -> Value {
        let endpoint = |it: &Endpoint| json!({"name": it.name, "addresses": it.addresses});
        let mut entry = identity(&self.resource.key);
        entry["state"] = self.state.into();
        entry["names"] = self.names().collect();
        entry["addresses"] = self.addresses().collect();
        entry["endpoints"] = self.endpoints.iter().map(endpoint).collect();
        entry["detail"] = self.detail.as_str().into();
        entry["pendingChanges"] = self.resource.changes.len().into();
        entry
    }
}
