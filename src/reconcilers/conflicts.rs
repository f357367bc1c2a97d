//! Who gets a tailnet name that several resources ask for: the present holder, or else the oldest.

use super::claims::{Bearer, folded};
use super::{Context, Name};
use crate::api::Key;
use crate::proxy::{Obstacle, Warning, config};
use crate::world::{Role, ServiceId};

pub fn check(cx: &Context, parent: &Key) -> Result<(), Obstacle> {
    cx.claims.of(parent).iter().try_for_each(|name| check_name(cx, parent, name))
}

fn check_name(cx: &Context, parent: &Key, name: &Name) -> Result<(), Obstacle> {
    let (claimants, hostname) = (cx.claims.claimants(&name.id), name.id.hostname());
    let recorded = cx.claims.recorded_holder(&name.id).filter(|holder| *holder != parent);
    if claimants.len() < 2 && recorded.is_none() {
        return Ok(());
    }
    let holder = recorded.or_else(|| claimants.iter().find(|rival| *rival != parent && holds(cx, rival, &name.id)));
    if recorded.is_none() && holds(cx, parent, &name.id) {
        if let Some(rival) = holder {
            let message = format!("{rival} also uses the name {hostname}; rename one");
            cx.warn(parent, Warning::new("NameConflict", &name.field, message));
        }
        return Ok(());
    }
    let staying = claimants.iter().filter(|key| !cx.is_leaving(key)).filter_map(|key| cx.get(key));
    let oldest = staying.min_by_key(|object| object.seniority()).map(|object| &object.key);
    match holder.or(oldest) {
        None => Ok(()),
        Some(winner) if winner == parent => Ok(()),
        Some(winner) if claimants.contains(winner) && !cx.is_leaving(winner) => Err(Obstacle::invalid(
            &name.field,
            format!("{winner} already claims the name {hostname} on this tailnet; choose another"),
        )),
        Some(winner) => Err(Obstacle::Waiting(format!("{winner} to give up the name {hostname}"))),
    }
}

fn holds(cx: &Context, parent: &Key, id: &ServiceId) -> bool {
    let is_named_after_pods = cx.claims.of(parent).iter().any(|name| name.bearer == Bearer::Pod);
    let has_device = cx.children(parent).any(|(secret, role)| match role {
        Role::State(_) if is_named_after_pods => secret.name().eq_ignore_ascii_case(id.hostname()),
        Role::State(_) | Role::Config(_) => {
            config::current(secret).is_some_and(|config| config.hostname.eq_ignore_ascii_case(id.hostname()))
        }
        _ => false,
    });
    has_device || cx.held_services(parent).iter().any(|held| folded(held) == folded(id))
}
