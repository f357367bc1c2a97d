//! What a plan interrupts or takes away, and why.

use super::mark::Mark;
use super::side::Side;
use crate::api::names::first_label;
use crate::api::{Key, Kind};
use crate::plan::diff::{self, Field};
use crate::plan::{self, Change, Op, Plan, Resource};
use crate::text::{listed, or_default, some_of};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum DisruptionKind {
    /// With the device's name.
    DeviceRemoval(String),
    Restart,
    Stop,
    Other,
}

#[derive(Clone, Debug)]
pub struct Disruption {
    pub resource: Key,
    /// Only where files are for several clusters.
    pub cluster: Option<std::sync::Arc<str>>,
    pub kind: DisruptionKind,
    /// The rest of a sentence that starts with the resource's name.
    pub what: String,
    pub why: String,
}

impl Disruption {
    pub fn mark(&self) -> Option<Mark> {
        match self.kind {
            DisruptionKind::DeviceRemoval(_) => Some(Mark::DeviceRemoval),
            DisruptionKind::Restart => Some(Mark::Restart),
            DisruptionKind::Stop | DisruptionKind::Other => None,
        }
    }

    fn removal(resource: &Key, device: &str, why: &str) -> Disruption {
        Disruption {
            resource: resource.clone(),
            cluster: None,
            kind: DisruptionKind::DeviceRemoval(first_label(device).to_owned()),
            what: format!("removes the device {device}"),
            why: why.to_owned(),
        }
    }

    pub fn text(&self) -> String {
        format!("{}: {}", self.what, self.why)
    }

    /// Everything about the disruption that an approval covers. A restart keeps its fingerprint when its wave comes.
    pub fn fingerprint(&self) -> String {
        format!("{} {:?} {:?} {}", self.resource, self.cluster, self.kind, self.why)
    }
}

impl std::fmt::Display for Disruption {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.cluster {
            Some(cluster) => write!(f, "{} ({cluster}) {}", self.resource, self.text()),
            None => write!(f, "{} {}", self.resource, self.text()),
        }
    }
}

pub fn of_plan(plan: &Plan) -> Vec<Disruption> {
    let mut all = Vec::new();
    for resource in plan.resources.values() {
        all.extend(resource.changes.iter().filter_map(|change| of_change(resource, change)));
        if let Some(later) = &resource.later {
            let wave = plan
                .pending_waves
                .waves
                .get(&resource.key)
                .map_or("a later wave".to_owned(), |wave| format!("wave {wave}"));
            let (what, why) = (format!("restarts its proxy in {wave}"), causes(later));
            all.push(Disruption {
                resource: resource.key.clone(),
                cluster: None,
                kind: DisruptionKind::Restart,
                what,
                why,
            });
        }
    }
    all
}

/// Devices that will be removed with their replicas, although the plan cannot show it: offline, during a pause, or
/// before a Pod has started.
pub fn foreseen(before: &Side, after: &Side, plan: &Plan) -> Vec<Disruption> {
    let mut all = Vec::new();
    for (key, set) in &before.sets {
        let (left, why) = match after.sets.get(key) {
            Some(set) => (set.devices.len(), "it is no longer wanted"),
            None => (0, "its resource goes, or no longer asks for it"),
        };
        if !plan.resources.get(key).is_some_and(removes_a_device) {
            all.extend(set.devices.iter().skip(left).map(|device| Disruption::removal(key, device, why)));
        }
    }
    all
}

fn removes_a_device(resource: &Resource) -> bool {
    resource.changes.iter().any(|change| matches!(change.op, Op::DeleteDevice { .. }))
}

fn of_change(resource: &Resource, change: &Change) -> Option<Disruption> {
    let has = |mark| change.disruption() == Some(mark);
    let pods = |key: &Key| if key.kind == Kind::StatefulSet { "its proxy" } else { "its Pods" };
    let is_made_anew =
        |key: &Key| resource.changes.iter().any(|it| matches!(&it.op, Op::Create(new) if new.key == *key));
    let (kind, what) = match &change.op {
        Op::DeleteDevice { device, .. } => {
            return Some(Disruption::removal(
                &resource.key,
                or_default(&device.name, &device.node_id),
                &change.reason(),
            ));
        }
        Op::Update { after, .. } if has(plan::Impact::RestartsPods) => {
            let (what, why) = (format!("restarts {}", pods(&after.key)), causes(change));
            return Some(Disruption {
                resource: resource.key.clone(),
                cluster: None,
                kind: DisruptionKind::Restart,
                what,
                why,
            });
        }
        Op::Delete(pod) if has(plan::Impact::RestartsPods) => {
            (DisruptionKind::Restart, format!("replaces {}", pod.key))
        }
        Op::Rename { device, name, .. } => {
            (DisruptionKind::Other, format!("renames the device {} to {name}", device.label()))
        }
        Op::Delete(old) if has(plan::Impact::StopsPods) && is_made_anew(&old.key) => {
            (DisruptionKind::Restart, format!("restarts {}", pods(&old.key)))
        }
        Op::Delete(old) if has(plan::Impact::StopsPods) && !removes_a_device(resource) => {
            (DisruptionKind::Stop, format!("stops {}", pods(&old.key)))
        }
        Op::Delete(old) if has(plan::Impact::RemovesCertificate) => {
            (DisruptionKind::Other, format!("removes the certificate for {}", old.name()))
        }
        Op::Retag { device, tags, .. } => {
            let name = or_default(&device.name, &device.node_id);
            (
                DisruptionKind::Other,
                format!("retags the device {name} from {} to {}", listed(&device.tags), listed(tags)),
            )
        }
        Op::Service { id, after: None, .. } => (DisruptionKind::Other, format!("removes the Tailscale Service {id}")),
        Op::Service { id, before: Some(before), after: Some(after) } if before.owners() != after.owners() => {
            (DisruptionKind::Other, format!("changes the owners of the Tailscale Service {id}"))
        }
        _ => return None,
    };
    Some(Disruption { resource: resource.key.clone(), cluster: None, kind, what, why: change.reason() })
}

fn causes(change: &Change) -> String {
    let mut fields = diff::fields(change);
    fields.sort_by_key(|field| !field.path.ends_with(".image"));
    let is_scaled = fields.iter().any(|field| field.path == "spec.replicas");
    let mut causes = Vec::new();
    for field in &fields {
        // Each replica has a volume.
        if let Some(cause) = cause(field).filter(|_| !(is_scaled && field.path.contains(".volume")))
            && !causes.contains(&cause)
        {
            causes.push(cause);
        }
    }
    or_default(&some_of(&causes, 4), &change.reason()).to_owned()
}

fn cause(Field { path, before, after }: &Field) -> Option<String> {
    let text =
        |value: &Option<Value>| value.as_ref().map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
    let changes = |name: &str, before: Option<String>, after: Option<String>| match (before, after) {
        (Some(before), Some(after)) => format!("{name} changes from {before} to {after}"),
        (None, Some(after)) => format!("{name} is set to {after}"),
        _ => format!("{name} is removed"),
    };
    if path == "spec.replicas" {
        return Some(changes("the number of replicas", text(before), text(after)));
    }
    let path = path.strip_prefix("spec.template.")?;
    // These repeat a variable.
    if path.contains("tailscale.com/operator-last-set") {
        return None;
    }
    if path.ends_with(".image") {
        let (before, after) = (text(before)?, text(after)?);
        return Some(match (before.rsplit_once(':'), after.rsplit_once(':')) {
            (Some((old, from)), Some((new, to))) if old == new => format!("the image changes from {from} to {to}"),
            _ => format!("the image changes from {before} to {after}"),
        });
    }
    if let Some((variable, rest)) = path.split_once(".env[").and_then(|(_, rest)| rest.split_once(']')) {
        return Some(if rest.is_empty() {
            changes(variable, text(before), text(after))
        } else {
            format!("{variable} changes")
        });
    }
    let within = path.split_once("ontainers[").and_then(|(_, rest)| rest.split_once("].")).map(|(_, field)| field);
    let field = within.or(path.split_once('.').map(|(_, field)| field))?;
    Some(format!("a change to `{}`", field.split(['.', '[']).next()?))
}
