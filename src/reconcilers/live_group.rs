//! The live state of a ProxyGroup: what its Pods report, and what its config lists.

use crate::api::names::AUTH_PROXY_ACCOUNT;
use crate::api::specs::ProxyGroupSpec;
use crate::api::{Key, Kind, Object, kept};
use crate::workloads::address::is_ipv6;
use crate::workloads::config::{egress, ingress, serve};
use crate::workloads::privilege::Running;
use crate::workloads::{NotReadyReason, Privilege};
use crate::world::{NodeState, World};
use serde_json::Value;
use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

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
    pub fn read(world: &World, group: &Key, ordinal: u32) -> Backend {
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
    /// The MagicDNS domain that the Pods report.
    pub domain: Option<String>,
    /// The entries of the live ConfigMap's files, by service. They stay JSON, so that one can be kept exactly.
    pub serve: BTreeMap<String, Value>,
    pub streams: BTreeMap<String, Value>,
    pub egress: BTreeMap<String, Value>,
    /// What each replica's config tells it to advertise.
    pub told: BTreeMap<u32, HashSet<String>>,
    /// The serve configs that running Pods have taken up, parsed when first needed.
    pub running_configs: OnceCell<Vec<serve::GroupConfig>>,
}

impl Group {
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
