//! The live state of a ProxyGroup: what its Pods report, and what its config lists.

use crate::api::description::Direction;
use crate::api::names::{AUTH_PROXY_ACCOUNT, annotation, label};
use crate::api::specs::{CommonSpec, GroupType, ProxyGroupSpec};
use crate::api::validate::annotation_field;
use crate::api::{Entries, Key, Kind, Object, kept, placeholder};
use crate::reconcilers::kinds::{proxy_class, tailnet};
use crate::reconcilers::{Context, ExposureSet};
use crate::text::or_default;
use crate::workloads::address::is_ipv6;
use crate::workloads::config::{self, egress, ingress, serve};
use crate::workloads::privilege::Running;
use crate::workloads::{NotReadyReason, Privilege};
use crate::world::{NodeState, Role, ServiceId, World};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;
use std::sync::Arc;

pub const AVAILABLE: &str = "ProxyGroupAvailable";

pub struct Backend {
    pub ordinal: u32,
    pub state: NodeState,
    pub pod: Option<Arc<Object>>,
    pub addresses: Vec<String>,
    /// The egress rules that the proxy reports having set up.
    pub egress: egress::Report,
    pub streams: ingress::Report,
}

impl Backend {
    fn read(world: &World, group: &Key, ordinal: u32) -> Backend {
        let name = format!("{}-{ordinal}", group.name);
        let secret = world.child(group, Kind::Secret, &name);
        let state = secret.and_then(|secret| NodeState::read(secret).ok()).unwrap_or_default();
        let pod = world.local(Kind::Pod, &name).cloned();
        Backend {
            ordinal,
            addresses: pod.as_deref().and_then(kept::Pod::of).map(|pod| pod.addresses()).unwrap_or_default(),
            egress: state.report(egress::FILE).unwrap_or_default(),
            streams: state.report(ingress::FILE).unwrap_or_default(),
            state,
            pod,
        }
    }

    pub fn address(&self, ipv6: bool) -> Option<&str> {
        self.addresses.iter().map(String::as_str).find(|address| is_ipv6(address) == ipv6)
    }

    pub fn is_running(&self) -> bool {
        self.state.fqdn().is_some() && self.pod.as_ref().is_some_and(|pod| self.state.is_from(pod))
    }
}

pub struct Group {
    pub key: Key,
    pub spec: ProxyGroupSpec,
    pub backends: Vec<Backend>,
    pub is_available: bool,
    /// The wanted privilege, or the current one if the wanted one cannot be determined.
    pub privilege: Privilege,
    pub running: Running,
    domain: Option<String>,
    /// The entries of the live ConfigMap's files, by service. They stay JSON, so that one can be kept exactly.
    pub serve: BTreeMap<String, Value>,
    pub streams: BTreeMap<String, Value>,
    pub egress: BTreeMap<String, Value>,
    /// What each replica's config tells it to advertise.
    pub told: BTreeMap<u32, HashSet<String>>,
}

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
        cx.once(&object.key, || Group::read(cx, object).map(Rc::new))
    }

    /// Those whose spec can be read.
    pub fn all(cx: &Context) -> impl Iterator<Item = Rc<Group>> {
        cx.all(Kind::ProxyGroup).filter_map(|group| Group::named(cx, group.name(), "").ok())
    }

    /// Also those that are being deleted, whose Pods serve until they are gone.
    pub fn existing(cx: &Context) -> impl Iterator<Item = Rc<Group>> {
        cx.all(Kind::ProxyGroup).flat_map(|group| cx.once(&group.key, || Group::read(cx, group).map(Rc::new)))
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

    fn read(cx: &Context, group: &Object) -> Result<Group, NotReadyReason> {
        let key = group.key.clone();
        let spec: ProxyGroupSpec = group.spec().map_err(|_| NotReadyReason::Waiting(format!("{key} to be valid")))?;
        let (mut ordinals, mut told) = (BTreeSet::new(), BTreeMap::new());
        for (child, role) in cx.children(&key) {
            match role {
                Role::State(ordinal) | Role::Pod(ordinal) => _ = ordinals.insert(ordinal),
                Role::Config(ordinal) => {
                    let services = config::current(child).unwrap_or_default().advertise_services;
                    told.insert(ordinal, HashSet::from_iter(services));
                }
                Role::Certificate | Role::Other => {}
            }
        }
        let backends: Vec<Backend> = ordinals.into_iter().map(|ordinal| Backend::read(cx, &key, ordinal)).collect();
        let (is_available, domain) = if cx.secrets_unreadable() {
            (group.has_condition(AVAILABLE), Some(domain_without_secrets(cx, &key, &spec)))
        } else {
            let domain = backends.iter().find_map(|backend| backend.state.domain());
            (backends.iter().any(Backend::is_running), domain.map(str::to_owned))
        };
        let config_map = cx.child(&key, Kind::ConfigMap, &config_map_name(&key.name, spec.group_type));
        let files = config_map.and_then(|config_map| config_map.entries().ok()).unwrap_or_default();
        let running = Running::of(cx, &key);
        let class = proxy_class::named(cx, or_default(&spec.proxy_class, &cx.settings.default_class), "");
        let wanted = class.ok().and_then(|class| Privilege::of(cx, group, &class).ok());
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
        })
    }

    pub fn replicas(&self) -> usize {
        self.spec.replicas() as usize
    }

    pub fn uses_the_kernel(&self) -> bool {
        !self.privilege.is_dropped() || self.running.in_kernel
    }

    pub fn uses_userspace(&self) -> bool {
        self.privilege.is_dropped() || self.running.in_userspace
    }

    pub fn account(&self) -> &str {
        if self.spec.impersonates() { AUTH_PROXY_ACCOUNT } else { &self.key.name }
    }

    /// The tailnet's MagicDNS domain, once a Pod of the group is running.
    pub fn available_domain(&self) -> Result<&str, NotReadyReason> {
        match &self.domain {
            // The Pods of a group with no replicas are about to go, so nothing may move onto them.
            Some(domain) if self.is_available && self.replicas() > 0 => Ok(domain),
            _ => Err(NotReadyReason::Waiting(format!("{} to have a running Pod", self.key))),
        }
    }

    /// How many Pods really advertise a Tailscale Service.
    pub fn advertising(&self, service: &str) -> usize {
        self.backends.iter().filter(|backend| backend.state.profile.advertised.contains(service)).count()
    }

    /// Whether any of the group's config names a Tailscale Service.
    pub fn lists(&self, service: &str) -> bool {
        self.serve.get(service).or(self.streams.get(service)).is_some()
            || self.told.values().any(|told| told.contains(service))
    }
}

/// A certificate's Role is named after the certificate, so it shows the domain too.
fn domain_without_secrets(cx: &Context, group: &Key, spec: &ProxyGroupSpec) -> String {
    let role = cx.all(Kind::Role).find(|role| role.label(label::PROXY_GROUP) == Some(&group.name));
    let from_role = role.and_then(|role| Some(role.name().split_once('.')?.1));
    from_role.or_else(|| cx.tailnet_domain(&spec.tailnet)).unwrap_or(placeholder::unknown()).to_owned()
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
