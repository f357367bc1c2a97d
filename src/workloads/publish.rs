//! Claims a Tailscale Service, without ever taking one that is somebody else's.

use super::{NotReadyReason, Warning};
use crate::api::Object;
use crate::text::listed;
use crate::world::{Owner, OwningResource, ServiceId, TailscaleService, View, same_set};

pub struct Claim<'a> {
    pub parent: &'a Object,
    pub id: ServiceId,
    pub ports: &'a [&'a str],
    pub tags: Vec<String>,
    /// No other cluster may share the name.
    pub exclusive: bool,
    /// Where the user chooses the name.
    pub field: &'a str,
}

/// What the cluster shows about whether the parent already has the name.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Newcomer,
    Holder,
    /// The name is in the proxies' config, so the Service is assumed to exist when the tailnet cannot be read.
    Serving,
}

impl Standing {
    pub fn of(holds: bool, is_served: bool) -> Standing {
        match (holds, is_served) {
            (false, _) => Standing::Newcomer,
            (true, false) => Standing::Holder,
            (true, true) => Standing::Serving,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Publication {
    pub id: ServiceId,
    pub live: Option<TailscaleService>,
    pub wanted: TailscaleService,
    /// The Service exists and is ours, so proxies may be told about it.
    pub established: bool,
    pub warning: Option<Warning>,
}

impl Claim<'_> {
    pub fn decide(self, view: &View, standing: Standing) -> Result<Publication, NotReadyReason> {
        let recorded = view
            .world
            .tailnet_records(&self.parent.key)
            .and_then(|tailnet_records| tailnet_records.services.get(&self.id));
        let live = match view.service(&self.id) {
            Ok(live) => live.cloned(),
            Err(gap) if gap.is_failure() => return Err(NotReadyReason::Failed(gap.why.clone())),
            Err(gap) => {
                view.note(gap);
                (standing == Standing::Serving)
                    .then(|| self.over(None, vec![self.entry(view)], recorded.unwrap_or(&self.tags)))
            }
        };
        let (owners, warning) = match &live {
            Some(live) => self.join(view, live)?,
            None => {
                self.check_no_device_has_the_name(view)?;
                (vec![self.entry(view)], None)
            }
        };
        let is_ours = live.as_ref().is_some_and(|live| view.our_owner(live, &self.parent.key).is_some());
        let established = is_ours && standing != Standing::Newcomer;
        let wanted = self.over(live.as_ref(), owners, &self.tags);
        if live.as_ref() != Some(&wanted) {
            view.trust(&self.id.tailnet).for_writes()?;
        }
        Ok(Publication { id: self.id, live, wanted, established, warning })
    }

    /// The parent's own device does not count, since a move to a group removes it first.
    fn check_no_device_has_the_name(&self, view: &View) -> Result<(), NotReadyReason> {
        let Some(device) = view.device_named(&self.id.tailnet, self.id.hostname()) else { return Ok(()) };
        if view.world.tailnet_records(&self.parent.key).is_some_and(|held| held.devices.contains_key(&device.node_id)) {
            return Ok(());
        }
        let fix = "remove it (see `tsk8s cleanup --stale-devices`), or choose another name";
        Err(NotReadyReason::invalid(self.field, format!("the device {} already holds this name; {fix}", device.name)))
    }

    fn entry(&self, view: &View) -> Owner {
        let resource = self.exclusive.then(|| OwningResource {
            kind: self.parent.key.kind.name().into(),
            name: self.parent.name().into(),
            uid: self.parent.meta.uid.clone(),
        });
        Owner { id: view.owner_id().into(), resource, ..Owner::default() }
    }

    /// The Service's owners, with this cluster added.
    fn join(&self, view: &View, live: &TailscaleService) -> Result<(Vec<Owner>, Option<Warning>), NotReadyReason> {
        let refuse = |holder: String, fix: &str| {
            Err(NotReadyReason::invalid(
                self.field,
                format!("the Tailscale Service {} {holder}; {fix}, or choose another name", self.id),
            ))
        };
        let by_hand = "delete it in the admin console";
        let Some(mut owners) = live.owners() else {
            return refuse("has an unreadable owner annotation".into(), by_hand);
        };
        if owners.is_empty() {
            return refuse("was not made by an operator".into(), by_hand);
        }
        let us = view.our_owner(live, &self.parent.key);
        let others = listed(owners.iter().map(|owner| &owner.id).filter(|id| Some(*id) != us.as_ref()));
        let release = "if that cluster is gone, run `tsk8s cleanup --release-owner ID`";
        let resource = owners.iter().find_map(|owner| owner.resource.as_ref());
        if !others.is_empty() && (self.exclusive || resource.is_some()) {
            return refuse(format!("belongs to the cluster with owner ID {others}"), release);
        }
        match resource {
            Some(resource) if !self.exclusive || resource.name != self.parent.name() => {
                return refuse(format!("belongs to ProxyGroup/{}", resource.name), "rename that group's Service");
            }
            None if self.exclusive => {
                return refuse("belongs to an Ingress or Service of this cluster".into(), "remove that");
            }
            _ => {}
        }
        if self.exclusive {
            return Ok((vec![self.entry(view)], None));
        }
        if live.is_owned_by(view.owner_id()) {
            return Ok((owners, None));
        }
        owners.push(self.entry(view));
        let message = format!(
            "{} will be shared with the cluster with owner ID {others}, and traffic may go to either; {release}",
            self.id
        );
        Ok((owners, Some(Warning::new("TailscaleServiceShared", self.field, message))))
    }

    fn over(&self, live: Option<&TailscaleService>, owners: Vec<Owner>, tags: &[String]) -> TailscaleService {
        let mut wanted = live.cloned().unwrap_or_else(|| TailscaleService {
            name: self.id.name.clone(),
            other: [("comment".to_owned(), "Kept by tsk8s: change it in Kubernetes, not here".into())].into(),
            ..TailscaleService::default()
        });
        let ports: Vec<String> = self.ports.iter().map(|port| port.to_string()).collect();
        for (held, ours) in [(&mut wanted.ports, ports), (&mut wanted.tags, tags.to_vec())] {
            if !same_set(held, &ours) {
                *held = ours;
            }
        }
        wanted.set_owners(owners);
        wanted
    }
}
