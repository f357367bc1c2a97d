//! Where the resources and the tailnet's policy or settings do not fit together.

use super::entry::Entry;
use super::judge::{Judge, RELAY};
use super::side::Side;
use crate::api::{Key, Kind, placeholder};
use crate::policy::{Answer, Goal, Identity, KUBERNETES, Peer, Policy, Request, Traffic};
use crate::reconcilers::ExposureSet;
use crate::reconcilers::exposures::exposure::{Port, Way};
use crate::text::listed;
use crate::world::same_set;
use serde_json::json;
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub resource: Key,
    pub message: String,
    /// To paste into the policy. Empty where the fix is a setting.
    pub snippet: String,
}

/// A JSON list, as people write it.
fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    format!("[{}]", listed(items.into_iter().map(|item| json!(item.to_string()))))
}

fn tags_of(peer: &Peer) -> &[String] {
    if let Identity::Tagged(tags) = &peer.identity { tags } else { &[] }
}

fn missing_capability(Entry { exposure, granted, .. }: &Entry) -> Option<(String, String)> {
    let capability = exposure.capability().filter(|_| granted.as_ref().is_some_and(|it| it.admissions.is_empty()))?;
    let target = exposure.service.as_ref().map_or_else(|| list(&exposure.tags), |service| list([service]));
    let app = format!("{{{}: [{{}}]}}", json!(capability));
    let snippet = format!(r#""grants": [{{"src": ["autogroup:admin"], "dst": {target}, "app": {app}}}]"#);
    Some((format!("no grant gives {capability} at {}, so every request is refused", exposure.proxy), snippet))
}

impl Judge<'_> {
    /// Only for those of `entries` that `--from` leaves.
    pub fn findings(&self, side: &Side, entries: &[Entry]) -> BTreeSet<Finding> {
        let mut findings = BTreeSet::new();
        let mut add = |resource: &Key, found: Vec<(String, String)>| {
            findings.extend(found.into_iter().map(|(message, snippet)| Finding {
                resource: resource.clone(),
                message,
                snippet,
            }));
        };
        let shown = || entries.iter().filter(|entry| entry.is_asked_about());
        let is_filtered = entries.iter().any(|entry| !entry.from.is_empty());
        let involved = BTreeSet::from_iter(shown().flat_map(|entry| [&entry.exposure.resource, &entry.exposure.proxy]));
        for set in side.sets.values().filter(|set| !is_filtered || involved.contains(&set.resource)) {
            add(&set.resource, self.policy(&set.tailnet).map(|policy| self.of_tags(policy, set)).unwrap_or_default());
        }
        // A route behind a Service would only repeat the findings of that Service.
        for entry in shown().filter(|entry| entry.exposure.through.is_none()) {
            add(&entry.exposure.resource, self.of_settings(entry));
            if let Some(policy) = self.policy(&entry.exposure.tailnet) {
                add(&entry.exposure.resource, self.of_exposure(policy, entry, &self.proxy(side, &entry.exposure)));
            }
        }
        for entry in shown().filter(|entry| entry.exposure.is_route_of_our_gateway()) {
            add(&entry.exposure.resource, Vec::from_iter(missing_capability(entry)));
        }
        let failed = self.run_tests(side).failed.into_iter();
        findings.extend(failed.filter(|finding| !is_filtered || involved.contains(&finding.resource)));
        findings
    }

    /// A client may grant exactly its own tags, or tags that one of its own is an owner of.
    fn of_tags(&self, policy: &Policy, set: &ExposureSet) -> Vec<(String, String)> {
        let operator = &self.view.world.settings.operator_tags;
        let mut found = Vec::new();
        for tag in set.tags.iter().filter(|tag| !placeholder::is_in(tag)) {
            let owners = policy.owners_of(tag);
            let message = match owners {
                None => format!("{tag} is not defined, so no key can have it"),
                // No setting gives the tags of another tailnet's client, so they cannot be checked.
                Some(_) if !set.tailnet.is_empty() || same_set(&set.tags, operator) => continue,
                Some(owners) if owners.iter().any(|owner| operator.contains(owner)) => continue,
                Some(_) => format!("{} does not own {tag}, so the operator may not grant it", listed(operator)),
            };
            let owners = list(owners.unwrap_or_default().iter().chain(operator.first()));
            found.push((message, format!(r#""tagOwners": {{"{tag}": {owners}}}"#)));
        }
        found
    }

    fn of_settings(&self, entry: &Entry) -> Vec<(String, String)> {
        let (exposure, mut found) = (&entry.exposure, Vec::new());
        let Some(rules) = self.tailnets.get(&exposure.tailnet) else { return found };
        let needs_certificate =
            exposure.port == Port::HTTPS && matches!(exposure.way, Way::Web | Way::KubeApi | Way::Recorder);
        let needs_name =
            exposure.way == Way::Egress && exposure.to.name.as_ref().is_some_and(|it| it.ends_with(".ts.net"));
        let fix = "turn it on in the admin console, under DNS";
        if needs_certificate && rules.has_https == Some(false) {
            found.push((format!("HTTPS is off on the tailnet, so there is no certificate; {fix}"), String::new()));
        }
        if (needs_certificate || needs_name) && rules.has_magic_dns == Some(false) {
            found.push((format!("MagicDNS is off on the tailnet, so its names do not resolve; {fix}"), String::new()));
        }
        found
    }

    fn of_exposure(&self, policy: &Policy, entry: &Entry, proxy: &Peer) -> Vec<(String, String)> {
        let (exposure, tags, mut found) = (&entry.exposure, list(tags_of(proxy)), Vec::new());
        if entry.approval == Answer::No {
            let mut approve = |what: String, section: String| {
                found.push((
                    format!("nothing approves {what}, so it needs an admin"),
                    format!(r#""autoApprovers": {{{section}}}"#),
                ));
            };
            for route in
                exposure.routes().into_iter().filter(|route| policy.approves_route(*route, proxy) == Answer::No)
            {
                approve(format!("the route {route}"), format!(r#""routes": {{"{route}": {tags}}}"#));
            }
            if exposure.way == Way::ExitNode {
                approve(format!("the exit node {}", exposure.name), format!(r#""exitNode": {tags}"#));
            } else if let Some(service) = &exposure.service {
                let section = format!(r#""services": {{{}: {tags}}}"#, json!(exposure.tags.first().unwrap_or(service)));
                approve(format!("{} as a host of {service}", exposure.proxy), section);
            }
        }
        if entry.funnel == Answer::No {
            let message = format!("{} lacks the node attribute for Funnel", listed(tags_of(proxy)));
            found.push((message, format!(r#""nodeAttrs": [{{"target": {tags}, "attr": ["funnel"]}}]"#)));
        }
        if policy.allows_everything {
            let message =
                "the policy has neither acls nor grants, so it lets everyone reach everything; add either section";
            found.push((message.to_owned(), String::new()));
        }
        if exposure.way == Way::KubeApi && exposure.resource.kind == Kind::ConfigMap {
            let request = Request { traffic: Traffic::Capability(KUBERNETES.into()), ..self.request(exposure, proxy) };
            if policy.enforces_recording(&request) {
                let message = "a grant has enforceRecorder, and the built-in API server proxy does not record, so it refuses \
                               what must be recorded; use a kube-apiserver ProxyGroup";
                found.push((message.to_owned(), String::new()));
            }
        }
        if entry.reach.as_ref().is_some_and(|reach| reach.admissions.is_empty()) && !exposure.is_public {
            found.push(self.missing_grant(entry, proxy));
        }
        found
    }

    fn missing_grant(&self, entry: &Entry, proxy: &Peer) -> (String, String) {
        let exposure = &entry.exposure;
        let grant = |source: String, target: String| {
            let what = match exposure.way {
                Way::Relay => format!(r#""app": {{"{RELAY}": []}}"#),
                _ => format!(r#""ip": ["{}"]"#, exposure.port),
            };
            format!(r#""grants": [{{"src": {source}, "dst": {target}, {what}}}]"#)
        };
        let to = exposure.to.name.as_deref().unwrap_or_default();
        let target = match exposure.way {
            Way::Route => list([to]),
            Way::ExitNode => list(["autogroup:internet"]),
            Way::Egress => {
                let target = match self.target(exposure) {
                    Goal::Peer(Peer { identity: Identity::Tagged(tags), .. }) => list(tags),
                    Goal::Peer(Peer { identity: Identity::Service(name, _), .. }) => list([name]),
                    Goal::Peer(Peer { addresses, .. }) if !addresses.is_empty() => list(addresses),
                    Goal::Subnet(_) => list([to]),
                    _ => list([format!("the tag or address of {to}")]),
                };
                let message = format!("no rule lets its proxy, {}, reach {to}", listed(tags_of(proxy)));
                return (message, grant(list(tags_of(proxy)), target));
            }
            _ => exposure.service.as_ref().map_or_else(|| list(tags_of(proxy)), |service| list([service])),
        };
        // The paths of one site share a rule.
        let what = if exposure.way == Way::Web { format!("{} {}", exposure.name, exposure.port) } else { entry.what() };
        (format!("nobody can reach {what}"), grant(list(["autogroup:member"]), target))
    }
}
