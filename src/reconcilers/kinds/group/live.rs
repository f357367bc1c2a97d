//! Reads a ProxyGroup's live state, for the group's own reconciler and for those of its members.

use crate::api::description::Direction;
use crate::api::names::{annotation, label};
use crate::api::specs::{CommonSpec, GroupType, ProxyGroupSpec};
use crate::api::validate::annotation_field;
use crate::api::{Entries, Key, Kind, Object, placeholder};
use crate::reconcilers::kinds::{proxy_class, tailnet};
use crate::reconcilers::live_group::{Backend, Group};
use crate::reconcilers::{Context, ExposureSet};
use crate::text::or_default;
use crate::workloads::config::{self, egress, ingress, serve};
use crate::workloads::privilege::Running;
use crate::workloads::{NotReadyReason, Privilege};
use crate::world::{Role, ServiceId, World};
use serde::de::DeserializeOwned;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

pub const AVAILABLE: &str = "ProxyGroupAvailable";

pub fn config_map_name(group: &str, group_type: GroupType) -> String {
    format!("{group}-{}-config", if group_type == GroupType::Ingress { "ingress" } else { "egress" })
}

fn file<T: DeserializeOwned + Default>(files: &Entries, name: &str) -> T {
    files.get(name).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

impl Group {
    /// The group that `field` names.
    pub fn named(cx: &Context, name: &str, field: &str) -> Result<Rc<Group>, NotReadyReason> {
        let object = cx.dependency(Kind::ProxyGroup, name, field)?;
        Group::cached(cx, object)
    }

    /// Those whose spec can be read.
    pub fn all(cx: &Context) -> impl Iterator<Item = Rc<Group>> {
        cx.world.all(Kind::ProxyGroup).filter_map(|group| Group::named(cx, group.name(), "").ok())
    }

    /// Also those that are being deleted, whose Pods serve until they are gone.
    pub fn existing(cx: &Context) -> impl Iterator<Item = Rc<Group>> {
        cx.world.all(Kind::ProxyGroup).flat_map(|group| Group::cached(cx, group))
    }

    /// The group that a Service or Ingress names, if it is of the type needed.
    pub fn to_join(cx: &Context, name: &str, needed: Direction) -> Result<Rc<Group>, NotReadyReason> {
        let field = annotation_field(annotation::PROXY_GROUP);
        let group = Group::named(cx, name, &field)?;
        if group.spec.group_type.direction() != Some(needed) {
            let message = format!("{} is not of type {}; name a group that is", group.key, needed.word());
            return Err(NotReadyReason::invalid(field, message));
        }
        tailnet::login_server(cx, &group.spec.tailnet)
            .map_err(|_| NotReadyReason::Waiting(format!("Tailnet/{} to be ready", group.spec.tailnet)))?;
        Ok(group)
    }

    fn cached(cx: &Context, group: &Object) -> Result<Rc<Group>, NotReadyReason> {
        cx.view.shared(&cx.cache.groups, group.key.clone(), || Group::read(cx, group).map(Rc::new))
    }

    fn read(cx: &Context, group: &Object) -> Result<Group, NotReadyReason> {
        let key = group.key.clone();
        let spec: ProxyGroupSpec = group.spec().map_err(|_| NotReadyReason::Waiting(format!("{key} to be valid")))?;
        let (mut ordinals, mut told) = (BTreeSet::new(), BTreeMap::new());
        for (child, role) in cx.world.children(&key) {
            match role {
                Role::State(ordinal) | Role::Pod(ordinal) => _ = ordinals.insert(ordinal),
                Role::Config(ordinal) => {
                    let services = config::current(child).unwrap_or_default().advertise_services;
                    told.insert(ordinal, HashSet::from_iter(services));
                }
                Role::Certificate | Role::Other => {}
            }
        }
        let backends: Vec<Backend> =
            ordinals.into_iter().map(|ordinal| Backend::read(cx.world, &key, ordinal)).collect();
        let (is_available, domain) = if cx.world.secrets_unreadable() {
            (group.has_condition(AVAILABLE), Some(domain_without_secrets(cx, &key, &spec)))
        } else {
            let domain = backends.iter().find_map(|backend| backend.state.domain());
            (backends.iter().any(Backend::is_running), domain.map(str::to_owned))
        };
        let config_map = cx.world.child(&key, Kind::ConfigMap, &config_map_name(&key.name, spec.group_type));
        let files = config_map.and_then(|config_map| config_map.entries().ok()).unwrap_or_default();
        let running = Running::of(cx.world, &key);
        let class = proxy_class::named(cx, or_default(&spec.proxy_class, &cx.world.settings.default_class), "");
        let wanted = class.ok().and_then(|class| Privilege::of(cx.world, group, &class).ok());
        let held = if running.in_userspace && !running.in_kernel { Privilege::Dropped } else { Privilege::Usual };
        Ok(Group {
            privilege: wanted.unwrap_or(held),
            running,
            serve: file::<serve::GroupConfig>(&files, serve::GROUP_FILE).services,
            streams: file(&files, ingress::FILE),
            egress: file(&files, egress::FILE),
            key,
            spec,
            backends,
            is_available,
            domain,
            told,
            running_configs: OnceCell::new(),
        })
    }
}

/// A certificate's Role is named after the certificate, so it shows the domain too.
fn domain_without_secrets(cx: &Context, group: &Key, spec: &ProxyGroupSpec) -> String {
    let role = cx.world.all(Kind::Role).find(|role| role.label(label::PROXY_GROUP) == Some(&group.name));
    let from_role = role.and_then(|role| Some(role.name().split_once('.')?.1));
    from_role.or_else(|| cx.view.tailnet_domain(&spec.tailnet)).unwrap_or(placeholder::unknown()).to_owned()
}

/// An `ExposureSet` with no exposures yet, for a member of the group with this name.
pub fn member_exposures(
    cx: &Context,
    member: &Key,
    group: &str,
    needed: Direction,
    tags: Vec<String>,
) -> Result<ExposureSet, NotReadyReason> {
    if let Err(not_ready @ NotReadyReason::Invalid(_)) = Group::to_join(cx, group, needed) {
        return Err(not_ready);
    }
    let tailnet = Group::named(cx, group, "").map(|group| group.spec.tailnet.clone()).unwrap_or_default();
    Ok(ExposureSet::new(member, &tailnet, tags, Vec::new()).using(Kind::ProxyGroup, group))
}

pub fn tailnet_of(world: &World, group: &str) -> String {
    let spec = world.get(&Kind::ProxyGroup.key("", group)).and_then(|group| group.spec::<CommonSpec>().ok());
    spec.unwrap_or_default().tailnet
}

/// The ProxyGroups that still tell their Pods about this Tailscale Service.
pub fn advertisers(cx: &Context, service: &ServiceId) -> Vec<Key> {
    let advertising =
        Group::all(cx).filter(|group| group.spec.tailnet == service.tailnet && group.lists(&service.name));
    advertising.map(|group| group.key.clone()).collect()
}
