//! One HTTPRoute or GRPCRoute: where it attaches, who may use it, and its rules.

use super::backends::Backends;
use super::tls_policies::TlsPolicies;
use super::{filters, matches};
use crate::api::names::annotation::{CAPABILITY, PAUSED};
use crate::api::{FieldError, Key, Kind, Object, names, validate};
use crate::gateway_api::{ParentRef, Refusal, RouteMatch, RouteRule, RouteSpec, Topology};
use crate::text::{cut, listed};
use crate::workloads::config::gateway::{self as config, Attachment, RouteEntry, Rule};
use crate::world::{View, World};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

pub const UNSUPPORTED: &str = "UnsupportedValue";

pub struct Route {
    pub object: Arc<Object>,
    /// Those of its `parentRefs` that lead to a Gateway of ours.
    pub parents: Vec<Parent>,
    /// What it asks to have in the config of each of its Gateways.
    entries: Vec<(Key, Rc<RouteEntry>)>,
    /// Why rules answer with an error, or have lost a match.
    pub refused: Vec<FieldError>,
    pub has_a_working_rule: bool,
    pub unresolved: Vec<FieldError>,
    /// See `Backends::policies_met`.
    pub policies: BTreeMap<Key, Option<Key>>,
}

pub struct Parent {
    pub reference: ParentRef,
    /// The Gateway or ListenerSet that it names.
    pub key: Key,
    pub gateway: Key,
    /// An error has the reason for the condition `Accepted`.
    pub attachments: Result<Vec<Attachment>, FieldError>,
    /// What the rule of the route's namespace has against it.
    pub breach: Option<FieldError>,
}

impl Route {
    /// Each of `parents` is a place in `parentRefs`, what stands there, its key, and its Gateway.
    pub fn new(
        view: &View,
        topology: &Topology,
        policies: &TlsPolicies,
        object: &Arc<Object>,
        parents: Vec<(usize, ParentRef, Key, Key)>,
    ) -> Route {
        let (mut refused, mut has_a_working_rule, mut rules) = (Vec::new(), false, Vec::new());
        let (mut spec, unknown) = object.spec_and_unknown_fields::<RouteSpec>().unwrap_or_else(|error| {
            refused.push(error.into());
            Default::default()
        });
        // The API server's default, for a route that is only in a file.
        if spec.rules.is_empty() && refused.is_empty() && object.key.kind == Kind::HttpRoute {
            spec.rules.push(RouteRule::default());
        }
        let unknown = Vec::from_iter(unknown.iter().map(|path| with_brackets(path)));
        let capability = capability(object);
        let outside_the_rules = unknown.iter().find(|field| !field.starts_with("spec.rules["));
        let objection = capability.clone().err().or(outside_the_rules.map(|field| unsupported(field)));

        let (unresolved, policies_met) = Default::default();
        let mut backends = Backends { view, topology, policies, route: &object.key, unresolved, policies_met };
        for (index, spec) in spec.rules.iter().enumerate() {
            let field = format!("spec.rules[{index}]");
            let mut rule = Rule { matches: matches_of(spec, &field, &mut refused), ..Rule::default() };
            let translated = filters::translate(spec, &field, &mut backends, &mut rule);
            let error =
                translated.err().or_else(|| Some(unsupported(unknown.iter().find(|it| it.starts_with(&field))?)));
            if error.is_some() || objection.is_some() {
                rule = Rule { matches: rule.matches, ..Rule::default() };
            } else {
                has_a_working_rule |= !rule.matches.is_empty();
            }
            refused.extend(error);
            rules.push(rule);
        }
        refused.extend(objection);

        let parent = |(place, reference, key, gateway): (usize, ParentRef, Key, Key)| {
            let field = format!("spec.parentRefs[{place}]");
            let attachments = attach(topology, object, &spec, (&reference, &key), &field);
            let breach = breach(view.world, &object.key, &gateway, attachments.as_deref().unwrap_or_default(), &field);
            Parent { reference, key, gateway, attachments, breach }
        };
        let parents = Vec::from_iter(parents.into_iter().map(parent));
        let capability = capability.unwrap_or_default();
        let entry_for = |gateway: &Key| {
            let route = config::Route {
                name: object.key.to_string(),
                created: object.meta.created,
                capability: capability.clone(),
                attachments: attachments_on(gateway, &parents),
                rules: rules.clone(),
            };
            (gateway.clone(), RouteEntry::new(route))
        };
        let gateways = BTreeSet::from_iter(parents.iter().map(|parent| &parent.gateway));
        Route {
            object: object.clone(),
            entries: gateways.into_iter().map(entry_for).collect(),
            parents,
            refused,
            has_a_working_rule,
            unresolved: backends.unresolved,
            policies: backends.policies_met,
        }
    }

    pub fn gateways(&self) -> impl Iterator<Item = &Key> {
        self.entries.iter().map(|(gateway, _)| gateway)
    }

    pub fn parents_on<'s>(&'s self, gateway: &'s Key) -> impl Iterator<Item = &'s Parent> {
        self.parents.iter().filter(move |parent| parent.gateway == *gateway)
    }

    /// `None` unless it attaches to one of the Gateway's listeners.
    pub fn entry_on(&self, gateway: &Key) -> Option<&Rc<RouteEntry>> {
        let (_, entry) = self.entries.iter().find(|(its_gateway, _)| its_gateway == gateway)?;
        if entry.route().attachments.is_empty() { None } else { Some(entry) }
    }
}

/// Each listener once, however many `parentRefs` lead to it.
fn attachments_on(gateway: &Key, parents: &[Parent]) -> Vec<Attachment> {
    let all = parents.iter().filter(|parent| parent.gateway == *gateway).flat_map(|parent| &parent.attachments);
    let by_listener = BTreeMap::from_iter(all.flatten().map(|attachment| (&attachment.listener, attachment)));
    by_listener.into_values().cloned().collect()
}

/// How the config names a listener. No part of it can hold an underscore.
pub fn listener_id(owner: &Key, name: &str) -> String {
    if owner.kind == Kind::Gateway { name.to_owned() } else { format!("{}_{}_{name}", owner.namespace, owner.name) }
}

/// `spec.rules[0].name` for `spec.rules.0.name`.
fn with_brackets(path: &str) -> String {
    let step = |step: &str| if step.parse::<usize>().is_ok() { format!("[{step}]") } else { format!(".{step}") };
    String::from_iter(path.split('.').map(step)).trim_start_matches('.').to_owned()
}

fn unsupported(field: &str) -> FieldError {
    FieldError::new(field, "tsk8s does not support this field; remove it")
}

/// Those that can be translated. A rule without any matches every request.
fn matches_of(rule: &RouteRule, field: &str, refused: &mut Vec<FieldError>) -> Vec<config::Match> {
    let (everything, mut translated) = ([RouteMatch::default()], Vec::new());
    for (index, matching) in if rule.matches.is_empty() { &everything[..] } else { &rule.matches }.iter().enumerate() {
        match matches::translate(matching, &format!("{field}.matches[{index}]")) {
            Ok(matching) => translated.push(matching),
            Err(error) => refused.push(error),
        }
    }
    translated
}

/// The app capability that callers need. Any doubt about it is an error, and so closes the route.
fn capability(route: &Object) -> Result<Option<String>, FieldError> {
    let is_odd = |name: &&String| {
        ![CAPABILITY, PAUSED].contains(&name.as_str()) && (name.starts_with("tsk8s") || names::may_be_a_guard(name))
    };
    if let Some(name) = route.meta.annotations.keys().find(is_odd) {
        return Err(FieldError::annotation(
            name,
            format!("a route has no such annotation; did you mean {CAPABILITY}?"),
        ));
    }
    let Some(text) = route.meta.annotations.get(CAPABILITY) else { return Ok(None) };
    let is_in_a_name = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
    match text.trim().split_once('/') {
        Some((domain, name))
            if validate::is_dns_name(domain) && (1..=200).contains(&name.len()) && name.chars().all(is_in_a_name) =>
        {
            Ok(Some(text.trim().to_owned()))
        }
        // A review cannot tell who has it, and says so.
        _ if text.contains("${") && route.is_unwritten() => Ok(Some(text.clone())),
        _ => {
            let message = format!(
                "{:?} is not one capability; write a domain and a name, as in example.com/cap/admin",
                cut(text, 80)
            );
            Err(FieldError::annotation(CAPABILITY, message))
        }
    }
}

fn attach(
    topology: &Topology,
    route: &Object,
    spec: &RouteSpec,
    (reference, parent): (&ParentRef, &Key),
    field: &str,
) -> Result<Vec<Attachment>, FieldError> {
    let refusal = match topology.attach(&route.key, spec, reference) {
        Ok(mut found) => {
            // A namespace whose labels are unknown is let in only by a review, which must not miss what may open.
            found.retain(|attachment| attachment.is_certain || route.is_unwritten());
            let attachments = Vec::from_iter(found.into_iter().map(|attachment| Attachment {
                listener: listener_id(parent, &attachment.listener.name),
                hostnames: BTreeSet::from_iter(attachment.hostnames).into_iter().map(str::to_owned).collect(),
            }));
            if !attachments.is_empty() {
                return Ok(attachments);
            }
            Refusal::NotAllowedByListeners
        }
        Err(refusal) => refusal,
    };
    let (reason, message) = match refusal {
        Refusal::NotAllowedByListeners => {
            let (kind, namespace) = (route.key.kind, &route.key.namespace);
            (
                "NotAllowedByListeners",
                format!("{parent} takes no {kind} from {namespace}; see its listeners' allowedRoutes"),
            )
        }
        Refusal::NoMatchingListenerHostname => {
            let message = format!("no listener of {parent} is for {}; change either side", listed(&spec.hostnames));
            ("NoMatchingListenerHostname", message)
        }
        Refusal::NoMatchingParent | Refusal::NotFound(_) | Refusal::NotAGateway => (
            "NoMatchingParent",
            format!("{parent} has no listener in use with this sectionName and port; correct them"),
        ),
    };
    Err(FieldError::new(field, message).with_reason(reason))
}

fn breach(world: &World, route: &Key, gateway: &Key, attachments: &[Attachment], field: &str) -> Option<FieldError> {
    let rule = world.settings.namespace_rules.of(&route.namespace).filter(|_| !attachments.is_empty())?;
    let name = format!("{}/{}", gateway.namespace, gateway.name);
    let of_the_gateway =
        rule.unless_listed(&rule.gateways, "the Gateway", &name).map(|why| FieldError::new(field, why));
    let mut hosts = attachments.iter().flat_map(|attachment| &attachment.hostnames);
    // A pattern's star matches a host's, so only a pattern that covers all of a wildcard allows it.
    let of_a_host =
        hosts.find_map(|host| rule.unless_listed(&rule.domains, "the host", crate::text::or_default(host, "*")));
    let error = of_the_gateway.or(of_a_host.map(|why| FieldError::new("spec.hostnames", why)))?;
    Some(error.with_reason("NotAllowedByListeners"))
}
