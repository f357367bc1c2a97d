//! What `tsk8s fwegress` says of a change.

use crate::data_paths::fwegress::{Comparison, Firewall, Selection};
use crate::text::{counted, listed};
use std::collections::BTreeSet;
use std::net::IpAddr;

pub fn describe(verb: &str, firewall: &Firewall, held: &Comparison, wanted: &BTreeSet<IpAddr>) -> String {
    let added = wanted.difference(&held.backends).map(|backend| format!("+ {backend}\n"));
    let lines: String = added.chain(held.backends.difference(wanted).map(|backend| format!("- {backend}\n"))).collect();
    let repair = if lines.is_empty() { "~ the rules differ from what they should be\n" } else { "" };
    format!("{lines}{repair}{verb}: {} with {}.\n", counted(wanted.len(), "backend"), firewall.name())
}

pub fn report_unreachable(selection: &Selection) {
    if !selection.unreachable.is_empty() {
        tracing::warn!(
            "not using {}: the Pod has no address of that family; a dual-stack Pod gives both in POD_IP",
            listed(&selection.unreachable)
        );
    }
}
