//! A ProxyGroup as it stands: what its Pods report and what its config lists.

use crate::api::names::{AUTH_PROXY_ACCOUNT, annotation, label};
use crate::api::specs::{self, GroupType, ProxyGroupSpec};
use crate::api::validate::annotation_field;
use crate::api::{Key, Kind, Object, placeholder};
use crate::json::Json;
use crate::proxy::{Stop, config, parts};
use crate::reconcilers::Context;
use crate::world::{NodeState, Role, World};
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

pub const SERVE_FILE: &str = "serve-config.json";
pub const STREAMS_FILE: &str = "ingress-config.json";
pub const EGRESS_FILE: &str = "egress-services";

pub struct Backend {
    pub ordinal: u32,
    pub state: NodeState,
    pub pod: Option<Arc<Object>>,
    pub addresses: Vec<String>,
    /// What the proxy says that it has programmed.
    pub egress: Value,
    pub streams: Value,
}

impl Backend {
    pub fn address(&self, ipv6: bool) -> Option<&str> {
        self.addresses.iter().map(String::as_str).find(|address| parts::is_ipv6(address) == ipv6)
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
    domain: Option<String>,
    /// The live ConfigMap's files, each a map by service.
    pub serve: Value,
    pub streams: Value,
    pub egress: Value,
    /// What each replica's config tells it to advertise.
    pub told: BTreeMap<u32, HashSet<String>>,
}

pub fn config_map_name(group: &str, group_type: GroupType) -> String {
    format!("{group}-{}-config", if group_type == GroupType::Ingress { "ingress" } else { "egress" })
}

impl Group {
    pub fn read(cx: &Context, group: &Object) -> Result<Group, Stop> {
        let key = group.key.clone();
        let spec: ProxyGroupSpec = specs::read(group).map_err(|_| Stop::Waiting(format!("{key} to be valid")))?.0;
        let (mut backends, mut told) = (Vec::new(), BTreeMap::new());
        for ordinal in cx
            .children(&key)
            .filter_map(|(_, role)| if let Role::State(n) | Role::Pod(n) = role { Some(n) } else { None })
            .collect::<std::collections::BTreeSet<_>>()
        {
            let name = format!("{}-{ordinal}", key.name);
            let state =
                cx.child(&key, Kind::Secret, &name).and_then(|secret| NodeState::read(secret).ok()).unwrap_or_default();
            let pod = cx.local(Kind::Pod, &name).cloned();
            let addresses =
                pod.iter().flat_map(|pod| parts::pod_ips(&pod.body()).map(str::to_owned).collect::<Vec<_>>()).collect();
            backends.push(Backend {
                ordinal,
                egress: state.json(EGRESS_FILE),
                streams: state.json(STREAMS_FILE),
                state,
                pod,
                addresses,
            });
        }
        for (secret, role) in cx.children(&key) {
            if let Role::Config(ordinal) = role {
                told.insert(ordinal, config::current(secret).texts("AdvertiseServices").map(str::to_owned).collect());
            }
        }
        let files = cx
            .child(&key, Kind::ConfigMap, &config_map_name(&key.name, spec.group_type))
            .map(|it| it.entries())
            .unwrap_or_default();
        let file = |name| files.get(name).and_then(|text| serde_json::from_str::<Value>(text).ok()).unwrap_or_default();
        let (is_available, domain) = match cx.is_blind() {
            false => (
                backends.iter().any(Backend::is_running),
                backends.iter().find_map(|it| it.state.domain()).map(str::to_owned),
            ),
            true => (
                parts::condition(&group.body(), "ProxyGroupAvailable")["status"] == "True",
                Some(domain_without_secrets(cx, &key, &spec)),
            ),
        };
        let serve = file(SERVE_FILE)["Services"].clone();
        Ok(Group {
            key,
            spec,
            backends,
            is_available,
            domain,
            serve,
            streams: file(STREAMS_FILE),
            egress: file(EGRESS_FILE),
            told,
        })
    }

    pub fn account(&self) -> &str {
        if self.spec.impersonates() { AUTH_PROXY_ACCOUNT } else { &self.key.name }
    }

    /// The tailnet's MagicDNS domain, once a Pod of the group is running.
    pub fn available_domain(&self) -> Result<&str, Stop> {
        self.domain
            .as_deref()
            .filter(|_| self.is_available)
            .ok_or_else(|| Stop::Waiting(format!("{} to have a running Pod", self.key)))
    }

    /// How many Pods really advertise a Tailscale Service.
    pub fn advertising(&self, service: &str) -> usize {
        self.backends.iter().filter(|backend| backend.state.advertised.contains(service)).count()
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
    from_role.or_else(|| cx.tailnet_domain(&spec.tailnet)).unwrap_or(placeholder::UNKNOWN).to_owned()
}

pub fn tailnet_of(world: &World, group: &str) -> String {
    world
        .get(&Kind::ProxyGroup.key("", group))
        .map(|group| group.body().text("spec.tailnet").to_owned())
        .unwrap_or_default()
}

/// The group that a Service or Ingress names, if it is of the type needed.
pub fn joinable(cx: &Context, name: &str, needed: GroupType) -> Result<Rc<Group>, Stop> {
    let field = annotation_field(annotation::PROXY_GROUP);
    let group = cx.group(name, &field)?;
    if group.spec.group_type != needed {
        let needed = if needed == GroupType::Ingress { "ingress" } else { "egress" };
        return Err(Stop::invalid(field, format!("{} is not of type {needed}; name a group that is", group.key)));
    }
    cx.login_server(&group.spec.tailnet)
        .map_err(|_| Stop::Waiting(format!("Tailnet/{} to be ready", group.spec.tailnet)))?;
    Ok(group)
}
