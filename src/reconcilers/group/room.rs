//! The room in an ingress group's ConfigMap.

use super::live::Group;
use crate::api::{Key, Problem};
use crate::proxy::config;
use crate::reconcilers::share::Entry;
use crate::reconcilers::{Budget, Context, Limits};
use crate::world::ServiceId;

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
    /// Fails if `member`'s entry grows past a limit.
    pub fn make_room(&self, cx: &Context, member: &Key, field: &str, entry: &Entry) -> Result<(), Problem> {
        let (service, text, held) = match entry {
            Entry::Web { service, config, .. } => (service, config::text(config), self.serve.get(service)),
            Entry::Stream { service, mappings } => (service, config::text(mappings), self.streams.get(service)),
            // The limit on ports bounds these.
            Entry::Egress(_) => return Ok(()),
        };
        let (wanted, held) = (size(service, &text), held.map_or(0, |held| size(service, &config::text(held))));
        if wanted <= held {
            return Ok(());
        }
        cx.with_budget(&self.key, || self.bytes_in_use(cx), |budget| budget.take(member, field, wanted, wanted - held))
    }

    fn bytes_in_use(&self, cx: &Context) -> Budget {
        let mut budget = Budget::new(format!("{}'s config", self.key), &BYTES);
        for (name, entry) in self.serve.iter().chain(&self.streams) {
            let holder = cx.taker(&ServiceId { tailnet: self.spec.tailnet.clone(), name: name.clone() });
            budget.add(holder.as_ref().map_or("", |(key, _)| &key.namespace), size(name, &entry.to_string()));
        }
        budget
    }
}
