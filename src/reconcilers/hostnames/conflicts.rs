//! Names that several resources ask for. Only one can hold a Tailscale Service. Devices can all ask for one name, and
//! the tailnet then adds a number to all but the first.

use super::claims::{FirstDevice, Hold, NameUse, folded};
use crate::api::names::first_label;
use crate::api::{FieldError, Key};
use crate::reconcilers::quotas::allowed;
use crate::reconcilers::{Context, Name};
use crate::workloads::{NotReadyReason, Warning, config};
use crate::world::{NodeState, Role, ServiceId};

pub fn check_devices(cx: &Context, parent: &Key) -> Result<(), NotReadyReason> {
    let mut devices = cx.names_of(parent).iter().filter(|name| name.used_for != NameUse::Service);
    devices.try_for_each(|name| check_device(cx, parent, name))
}

pub fn check_service(cx: &Context, parent: &Key) -> Result<(), NotReadyReason> {
    let Some(name) = cx.service_of(parent) else { return Ok(()) };
    let rival = match cx.holder_or_claimant(&name.id) {
        Some((holder_or_claimant, _)) => Some(holder_or_claimant),
        None => first_device(cx, &name.id).filter(|first| first.hold != Hold::Nothing).map(|first| first.parent),
    };
    match rival {
        Some(rival) if rival != *parent => Err(refusal(cx, name, &rival)),
        _ => Ok(()),
    }
}

fn refusal(cx: &Context, name: &Name, holder: &Key) -> NotReadyReason {
    let hostname = name.id.hostname();
    if cx.is_torn_down(holder) || !cx.asks_for(holder, &name.id) {
        return NotReadyReason::Waiting(format!("{holder} to give up the name {hostname}"));
    }
    let message = format!("{holder} already claims the name {hostname} on this tailnet; choose another");
    FieldError::new(&name.field, message).against(holder).into()
}

fn check_device(cx: &Context, parent: &Key, name: &Name) -> Result<(), NotReadyReason> {
    let service = cx
        .holder_or_claimant(&name.id)
        .filter(|(holder_or_claimant, used_for)| holder_or_claimant != parent && *used_for == NameUse::Service);
    let (rival, is_service) = match (service, first_device(cx, &name.id)) {
        (Some((holder_or_claimant, _)), _) => (holder_or_claimant, true),
        (None, Some(first)) if first.parent != *parent => (first.parent, false),
        _ => return Ok(()),
    };
    // No namespace's choice of a name may stop a resource that serves the whole cluster.
    let yields = (is_service && parent.kind.is_namespaced()) || cx.is_torn_down(&rival);
    if yields && hold(cx, parent, &name.id) == Hold::Nothing {
        return Err(refusal(cx, name, &rival));
    }
    let hostname = name.id.hostname();
    let message =
        format!("{rival} also uses the name {hostname}, so this one's device gets a numbered one; rename one");
    cx.warn(parent, Warning::new("NameConflict", &name.field, message));
    Ok(())
}

/// `None` if fewer than two resources ask for the name.
fn first_device(cx: &Context, id: &ServiceId) -> Option<FirstDevice> {
    let claimants = cx.claimants(id);
    if claimants.len() < 2 {
        return None;
    }
    let rank = |parent: &Key| {
        let (object, hold) = (cx.world.get(parent)?, hold(cx, parent, id));
        let wants_a_device = cx.names_of(parent).iter().any(|name| name.used_for != NameUse::Service);
        let may_get_it = wants_a_device && !cx.is_torn_down(parent) && allowed::allows_names(cx, parent);
        let counts = hold != Hold::Nothing || may_get_it;
        counts.then(|| (hold, object.seniority().0, parent.clone()))
    };
    cx.view.shared(&cx.cache.first_devices, folded(id), || {
        claimants.iter().filter_map(rank).min().map(|(hold, _, parent)| FirstDevice { parent, hold })
    })
}

fn hold(cx: &Context, parent: &Key, id: &ServiceId) -> Hold {
    let is_it = |name: &str| name.eq_ignore_ascii_case(id.hostname());
    let is_named_after_pods = cx.names_of(parent).iter().any(|name| name.used_for == NameUse::Pod);
    let mut hold = Hold::Nothing;
    for (secret, role) in cx.world.children(parent) {
        let is_configured = match role {
            Role::State(_) if NodeState::read(secret).is_ok_and(|it| it.fqdn().map(first_label).is_some_and(is_it)) => {
                return Hold::OnTheTailnet;
            }
            Role::State(_) if is_named_after_pods => is_it(secret.name()),
            Role::State(_) | Role::Config(_) => config::current(secret).is_some_and(|config| is_it(&config.hostname)),
            _ => false,
        };
        if is_configured {
            hold = Hold::InItsConfig;
        }
    }
    hold
}
