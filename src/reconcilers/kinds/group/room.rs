//! Whether an ingress group's config can take a member's entry.

use crate::api::Key;
use crate::reconcilers::group_entry::Entry;
use crate::reconcilers::live_group::{Backend, Group};
use crate::reconcilers::{Budget, Context, Limits};
use crate::workloads::NotReadyReason;
use crate::workloads::config::{self, serve};
use crate::world::ServiceId;
use serde::Deserialize;

/// Kubernetes allows a ConfigMap 1 MiB.
const BYTES: Limits = Limits {
    unit: "bytes",
    resource: 256 << 10,
    namespace: 750_000,
    total: 1_000_000,
    fix: "use fewer or shorter paths, or another ProxyGroup",
};

/// With its name and the punctuation around the two.
fn size(service: &str, entry: &str) -> usize {
    service.len() + entry.len() + 4
}

impl Group {
    /// Fails if `member`'s entry would exceed a limit, and waits while the entry would crash the Pods.
    pub fn admit(&self, cx: &Context, member: &Key, field: &str, entry: &Entry) -> Result<(), NotReadyReason> {
        let (service, served, mappings) = match entry {
            Entry::Web { service, config, .. } => (service, Some(config), None),
            Entry::Stream { service, mappings, forwards } => (service, forwards.as_ref(), mappings.as_ref()),
            // The limit on ports bounds these.
            Entry::Egress(_) => return Ok(()),
        };
        if served.is_some_and(|served| self.would_refuse(service, served)) {
            return Err(NotReadyReason::Waiting(format!("{} to stop serving the last holder of {service}", self.key)));
        }
        let wanted = served.map(config::text).into_iter().chain(mappings.map(config::text));
        let held =
            [&self.serve, &self.streams].into_iter().filter_map(|entries| entries.get(service)).map(config::text);
        let (wanted, held): (usize, usize) =
            (wanted.map(|it| size(service, &it)).sum(), held.map(|it| size(service, &it)).sum());
        if wanted <= held {
            return Ok(());
        }
        let take = |budget: &mut Budget| budget.take(member, field, wanted, wanted - held);
        Ok(cx.allocator.with_budget(&self.key, || self.bytes_in_use(cx), take)?)
    }

    /// tailscaled refuses to turn a site's port into a forward or back, and containerboot then exits.
    fn would_refuse(&self, service: &str, wanted: &serve::Config) -> bool {
        if !self.uses_userspace() {
            return false;
        }
        let of_replica = |backend: &Backend| serde_json::from_str(backend.state.serve_config()?).ok();
        let running = self.backends.iter().filter(|it| it.is_running());
        let taken = self.running_configs.get_or_init(|| running.filter_map(of_replica).collect());
        let entries = taken.iter().map(|config| &config.services).chain([&self.serve]).filter_map(|it| it.get(service));
        entries.flat_map(serve::Config::deserialize).any(|held| held.clashes_with(wanted))
    }

    fn bytes_in_use(&self, cx: &Context) -> Budget {
        let mut budget = Budget::new(format!("{}'s config", self.key), &BYTES);
        for (name, entry) in self.serve.iter().chain(&self.streams) {
            let holder = cx.holder_or_claimant(&ServiceId { tailnet: self.spec.tailnet.clone(), name: name.clone() });
            budget.add(holder.as_ref().map_or("", |(key, _)| &key.namespace), size(name, &entry.to_string()));
        }
        budget
    }
}
