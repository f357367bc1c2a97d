//! Who gets a tailnet name that several resources ask for: the present holder, or else the oldest.

use super::{Context, Standing, for_kind};
use crate::api::names::{finalizer, first_label};
use crate::api::{Key, Kind};
use crate::json::Json;
use crate::proxy::{Stop, Warning, config};
use crate::world::{Applied, Role, ServiceId};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A hostname, of a device or of a Tailscale Service: the two share one namespace.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub id: ServiceId,
    /// Where the user chooses it.
    pub field: String,
    pub is_service: bool,
}

impl Name {
    pub fn device(tailnet: &str, hostname: &str, field: &str) -> Name {
        Name { id: ServiceId::new(tailnet, hostname), field: field.to_owned(), is_service: false }
    }

    pub fn service(tailnet: &str, hostname: &str, field: &str) -> Name {
        Name { is_service: true, ..Name::device(tailnet, hostname, field) }
    }

    pub fn devices(tailnet: &str, hostnames: &[String], field: &str) -> Vec<Name> {
        hostnames.iter().map(|hostname| Name::device(tailnet, hostname, field)).collect()
    }
}

fn folded(id: &ServiceId) -> ServiceId {
    ServiceId { name: id.name.to_lowercase(), ..id.clone() }
}

#[derive(Default)]
pub struct Claims {
    pub names: BTreeMap<Key, Vec<Name>>,
    claimants: HashMap<ServiceId, Vec<Key>>,
    recorded: HashMap<ServiceId, Key>,
}

impl Claims {
    pub(super) fn gather(cx: &Context) -> Claims {
        let mut claims = Claims::default();
        for parent in cx.standings.keys().filter_map(|key| cx.get(key)) {
            let Some(reconciler) = for_kind(parent.key.kind) else { continue };
            let names = reconciler.names(cx, parent);
            for name in &names {
                let claimants = claims.claimants.entry(folded(&name.id)).or_default();
                if !claimants.contains(&parent.key) {
                    claimants.push(parent.key.clone());
                }
            }
            claims.names.insert(parent.key.clone(), names);
        }
        for (parent, holdings) in cx.ledger().iter().flat_map(|ledger| &ledger.holdings) {
            claims.recorded.extend(holdings.services.keys().map(|id| (folded(id), parent.clone())));
        }
        claims
    }

    pub fn of(&self, parent: &Key) -> &[Name] {
        self.names.get(parent).map_or(&[], Vec::as_slice)
    }

    pub fn is_claimed(&self, id: &ServiceId) -> bool {
        self.claimants.contains_key(&folded(id)) || self.recorded.contains_key(&folded(id))
    }
}

/// The Tailscale Services that `parent` has, going by what exists.
pub fn held_services(cx: &Context, parent: &Key) -> BTreeSet<ServiceId> {
    let recorded: BTreeSet<_> =
        cx.holdings(parent).into_iter().flat_map(|held| held.services.keys().cloned()).collect();
    let claims = cx.claims();
    let claimed = || claims.of(parent).iter().filter(|name| name.is_service).map(|name| name.id.clone());
    let tailnet = claimed().next().map(|id| id.tailnet).unwrap_or_default();
    let certificates =
        cx.children(parent).filter(|(child, role)| *role == Role::Certificate && child.key.kind == Kind::Secret);
    let mut unrecorded: Vec<_> = certificates
        .map(|(secret, _)| {
            ServiceId::new(&Applied::of(secret).map_or(tailnet.clone(), |it| it.tailnet), first_label(secret.name()))
        })
        .collect();
    // The official operator keeps no ledger, and for a Service its finalizer is the only trace.
    let traces = [finalizer::GROUP_INGRESS, finalizer::GROUP_SERVICE];
    let adopting = cx.get(parent).is_some_and(|object| traces.iter().any(|name| object.has_finalizer(name)));
    if adopting && recorded.is_empty() && unrecorded.is_empty() {
        unrecorded.extend(claimed());
    }
    unrecorded.retain(|id| !claims.recorded.contains_key(&folded(id)));
    recorded.into_iter().chain(unrecorded).collect()
}

fn holds(cx: &Context, parent: &Key, name: &ServiceId) -> bool {
    let is_it = |hostname: &str| hostname.eq_ignore_ascii_case(name.hostname());
    let by_device = |(child, role): (&std::sync::Arc<crate::api::Object>, Role)| match role {
        Role::State(_) if parent.kind == Kind::Recorder => is_it(child.name()),
        Role::State(_) | Role::Config(_) => is_it(config::current(child).text("Hostname")),
        _ => false,
    };
    cx.children(parent).any(by_device) || held_services(cx, parent).iter().any(|id| folded(id) == folded(name))
}

pub(super) fn may_proceed(cx: &Context, parent: &Key) -> Result<(), Stop> {
    if let Some(failure) = cx.failures.get(parent) {
        return Err(Stop::Failed(failure.clone()));
    }
    let claims = cx.claims();
    for name in claims.of(parent) {
        let (id, hostname) = (folded(&name.id), name.id.hostname());
        let claimants = claims.claimants.get(&id).map_or(&[][..], Vec::as_slice);
        let recorded = claims.recorded.get(&id).filter(|holder| *holder != parent);
        if claimants.len() < 2 && recorded.is_none() {
            continue;
        }
        let rivals = || claimants.iter().filter(|rival| *rival != parent);
        let holder = recorded.or_else(|| rivals().find(|rival| holds(cx, rival, &id)));
        if recorded.is_none() && holds(cx, parent, &id) {
            if let Some(rival) = holder {
                cx.warn(
                    parent,
                    Warning::new(
                        "NameConflict",
                        &name.field,
                        format!("{rival} also uses the name {hostname}; rename one"),
                    ),
                );
            }
            continue;
        }
        let staying = |key: &&Key| cx.standing(key) != Some(Standing::Leaving);
        let oldest = claimants
            .iter()
            .filter(staying)
            .filter_map(|key| cx.get(key))
            .min_by(|a, b| a.seniority().cmp(&b.seniority()));
        match holder.or(oldest.map(|object| &object.key)).filter(|winner| *winner != parent) {
            Some(winner) if claimants.contains(winner) && staying(&winner) => {
                return Err(Stop::invalid(
                    &name.field,
                    format!("{winner} already claims the name {hostname} on this tailnet; choose another"),
                ));
            }
            Some(winner) => return Err(Stop::Waiting(format!("{winner} to give up the name {hostname}"))),
            None => {}
        }
    }
    Ok(())
}
