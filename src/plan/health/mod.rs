//! Whether a resource that is set up works.

pub mod api_server_proxy;
pub mod metrics;
pub mod pods;

use super::planner::Planner;
use super::report::Resource;
use crate::api::{Key, Kind, Object, kept, validate};
use crate::reconcilers::{HealthIssue, ResourceState, advertisers, group_of};
use crate::text::{listed, some_of};
use crate::time::later;
use crate::workloads::privilege::Running;
use crate::workloads::{NotReadyReason, Wanted, Warning, certificates};
use crate::world::{Device, OFFLINE_GRACE, Presence, Role, ServiceId, TailnetRecords, View};
use jiff::SignedDuration;
use metrics::{DeviceMetrics, HealthMetrics};
use pods::Pods;

/// Issuing a certificate usually takes under a minute.
const CERTIFICATE_GRACE: SignedDuration = SignedDuration::from_mins(10);

/// What keeps a device from carrying any traffic.
pub fn outage_of(view: &View, device: &Device) -> Option<HealthIssue> {
    let health_issue =
        |reason, cause: &str, fix: &str| HealthIssue::new(reason, format!("the device {}", device.label()), cause, fix);
    let is_long_offline =
        device.missed_at.is_some_and(|now| device.last_seen.is_none_or(|seen| later(seen, OFFLINE_GRACE) <= now));
    if device.authorized == Some(false) {
        Some(
            health_issue("DeviceUnapproved", "is not approved", "approve it under Machines in the admin console")
                .since(device.created),
        )
    } else if !device.tailnet_lock_error.is_empty() {
        let cause = format!("is locked out by tailnet lock: {}", device.tailnet_lock_error);
        Some(
            health_issue("DeviceLockedOut", &cause, "sign it with `tailscale lock sign` on a signing node")
                .since(device.created),
        )
    } else if device.expiry().is_some_and(|expiry| view.has_passed(expiry)) {
        let fix = "extend its key or disable key expiry in the admin console, or restart its Pod to have it join anew";
        Some(health_issue("DeviceExpired", "has an expired key", fix).since(device.expiry()))
    } else if is_long_offline {
        let fix = "check its Pod's log, and that the Pod can reach the control server";
        Some(health_issue("DeviceOffline", "is offline", fix).since(device.last_seen))
    } else {
        None
    }
}

fn unapproved_routes(device: &Device) -> Option<HealthIssue> {
    let (default, mut routes): (Vec<&str>, Vec<&str>) =
        device.unapproved_routes().into_iter().map(String::as_str).partition(|route| route.ends_with("/0"));
    if !default.is_empty() {
        routes.insert(0, "use as an exit node");
    }
    let cause = format!("lacks approval for {}", some_of(&routes, 5));
    let fix = "approve that under Machines in the admin console; `autoApprovers` does so for new devices";
    (!routes.is_empty())
        .then(|| HealthIssue::new("RoutesUnapproved", format!("the device {}", device.label()), cause, fix))
}

impl Planner<'_, '_> {
    /// Makes a served resource waiting or degraded if its Pods, devices or certificates show that it does not work.
    pub fn examine(&self, parent: &Object, wanted: &Wanted, tailnet_records: &TailnetRecords, resource: &mut Resource) {
        let (cx, key) = (&self.cx, &parent.key);
        let pods = Pods::of(cx.view, key);
        let mut health_issues = pods.as_ref().map(|pods| pods.health_issues(cx.view)).unwrap_or_default();
        self.warn_of_tailnet_range(parent, pods.as_ref());
        let mut is_checked = true;
        let mut awaited_device = None;
        for (replica, id, record) in self.current_devices(wanted, tailnet_records) {
            match self.presence(key, id, record) {
                Presence::Present(device) => {
                    let found = Vec::from_iter(outage_of(cx.view, device).into_iter().chain(unapproved_routes(device)));
                    if !found.is_empty() || device.missed_at.is_some() {
                        cx.view.await_outside();
                    }
                    health_issues.extend(found);
                    match device.connected_to_control {
                        Some(true) => {}
                        Some(false) => awaited_device = Some(format!("the device {} to connect", device.label())),
                        None => is_checked = false,
                    }
                }
                Presence::Gone => {
                    let health_issue = self.report_missing(key, replica);
                    // A replica that has asked for a new key is about to rejoin, so its device is not checked.
                    if replica.awaited().is_none() {
                        health_issues.push(health_issue);
                    }
                }
                Presence::Unknown => is_checked = false,
            }
        }
        if let Some(publication) = &wanted.publication {
            match cx.view.unapproved_hosts(&publication.id) {
                Some(Ok(hosts)) => health_issues.extend(self.unapproved_hosts(key, &publication.id, hosts)),
                Some(Err(gap)) => {
                    cx.view.note(gap);
                    is_checked = false;
                }
                None => {}
            }
            health_issues.extend(self.overdue_certificate(key));
        }
        if let Some(group) = group_of(parent) {
            health_issues.extend(self.outage_of_group(&group));
        }
        let certified = wanted.replicas.iter().flat_map(|replica| replica.state.certificates());
        let expiries =
            certified.filter_map(|(domain, chain, _)| Some((domain.to_owned(), certificates::validity(chain)?.end)));
        resource.health_metrics.certificates.extend(expiries);

        health_issues.extend_from_slice(resource.state.health_issues());
        if resource.state.is_error() {
            return;
        }
        if !health_issues.is_empty() {
            resource.state = ResourceState::Degraded(health_issues);
        } else if resource.state == ResourceState::Ready {
            let turn = || resource.later.as_ref().map(|_| "its turn in a staged restart".to_owned());
            match pods.and_then(|pods| pods.awaited()).or(awaited_device).or_else(turn) {
                Some(what) => resource.state = NotReadyReason::Waiting(what).into(),
                None if !is_checked => resource.state = ResourceState::Unchecked,
                None => {}
            }
        }
    }

    /// The state of a stopped resource. A member that waits for a group which is down says what is wrong with that.
    pub fn state_when_stopped(&self, parent: &Object, not_ready: NotReadyReason) -> ResourceState {
        if let NotReadyReason::Waiting(what) = &not_ready
            && let Some(outage) = group_of(parent).and_then(|group| self.outage_of_group(&group))
        {
            return ResourceState::waiting(format!("{what}; {outage}"));
        }
        not_ready.into()
    }

    /// tailscaled's firewall drops what comes from 100.64.0.0/10 and not from the tailnet, replies from the cluster too.
    fn warn_of_tailnet_range(&self, parent: &Object, pods: Option<&Pods>) {
        let cx = &self.cx;
        let cluster_ips = |service: &Object| kept::Backend::of(service).map(|it| it.cluster_ips()).unwrap_or_default();
        let api_server = Kind::Service.key("default", "kubernetes");
        let of_api_server = || cx.world.get(&api_server).map(|it| cluster_ips(it)).unwrap_or_default();
        let mut addresses = cx.view.shared_once(&self.cache.api_server_addresses, of_api_server).clone();
        if parent.key.kind == Kind::Service {
            addresses.extend(cluster_ips(parent));
        }
        addresses.extend(pods.into_iter().flat_map(|pods| &pods.pods).flatten().flat_map(|pod| pod.addresses()));
        let is_in_the_range = |address: &&String| address.parse().is_ok_and(validate::is_tailnet_address);
        if let Some(address) = addresses.iter().find(is_in_the_range)
            && Running::of(cx.world, &parent.key).in_kernel
        {
            let message = format!(
                "the cluster has addresses in Tailscale's range 100.64.0.0/10, such as {address}, and its proxy drops packets \
                 from those; give its tag the node attribute disable-linux-cgnat-drop-rule, or make it unprivileged"
            );
            cx.warn(&parent.key, Warning::new("ClusterInTailnetRange", "status", message));
        }
    }

    /// Uses only stored answers and makes no query, so it also works for a resource that is paused or stopped.
    pub fn add_health_metrics(&self, key: &Key, health_metrics: &mut HealthMetrics) {
        for (id, record) in self.ledger_entry.borrow().tailnet_records.iter().flat_map(|held| &held.devices) {
            health_metrics.devices.extend(self.cx.view.known_device(&record.tailnet, id).map(|device| DeviceMetrics {
                name: device.label().to_owned(),
                is_online: device.connected_to_control,
                unapproved_routes: device.unapproved_routes().len(),
                key_expiry: device.expiry(),
            }));
        }
        health_metrics.devices.shrink_to_fit();
        let expiry = |secret: &Object| Some((secret.name().to_owned(), certificates::validity_in(secret)?.end));
        health_metrics.certificates.extend(self.certificates(key).filter_map(expiry));
    }

    fn certificates(&self, key: &Key) -> impl Iterator<Item = &Object> {
        let secrets = self
            .cx
            .world
            .children(key)
            .filter(|(child, role)| *role == Role::Certificate && child.key.kind == Kind::Secret);
        secrets.map(|(secret, _)| secret.as_ref())
    }

    fn overdue_certificate(&self, key: &Key) -> Option<HealthIssue> {
        let secret = self.certificates(key).find(|secret| !certificates::is_issued(secret))?;
        let since = secret.meta.created.filter(|since| self.cx.view.has_passed(later(*since, CERTIFICATE_GRACE)))?;
        let fix =
            "check that the tailnet has HTTPS enabled, and look for a rate limit in the log of the group's first Pod";
        Some(HealthIssue::new("CertificateOverdue", secret.name(), "has no certificate", fix).since(Some(since)))
    }

    /// Hosts in other clusters are left out, since those clusters report them.
    fn unapproved_hosts(&self, key: &Key, service: &ServiceId, hosts: &[String]) -> Option<HealthIssue> {
        if hosts.is_empty() {
            return None;
        }
        let cx = &self.cx;
        let groups = Vec::from_iter(advertisers(cx, service).into_iter().chain([key.clone()]));
        let is_ours = |id: &&String| {
            groups.iter().any(|it| cx.world.tailnet_records(it).is_some_and(|held| held.devices.contains_key(*id)))
        };
        let name =
            |id: &String| cx.view.known_device(&service.tailnet, id).map_or(id.clone(), |it| it.label().to_owned());
        let ours = listed(hosts.iter().filter(is_ours).map(name));
        if ours.is_empty() {
            return None;
        }
        cx.view.await_outside();
        let fix = "approve them under Services in the admin console, or add `autoApprovers.services` to the policy";
        Some(HealthIssue::new("HostsUnapproved", service, format!("has hosts that are not approved: {ours}"), fix))
    }

    /// Makes no query, so that a member never waits for its group's tailnet to answer.
    fn outage_of_group(&self, group: &Key) -> Option<HealthIssue> {
        let cx = &self.cx;
        let work_out = || {
            let (pods, held) = (Pods::of(cx.view, group)?, cx.world.tailnet_records(group));
            let outage = |(ordinal, pod): (u32, &Option<crate::plan::health::pods::Pod>)| {
                let mut devices =
                    held.into_iter().flat_map(|held| &held.devices).filter(|(_, it)| it.ordinal == ordinal);
                let of_device =
                    || devices.find_map(|(id, it)| outage_of(cx.view, cx.view.known_device(&it.tailnet, id)?));
                pod.as_ref().and_then(|pod| pod.health_issue(cx.view)).or_else(of_device)
            };
            let first = (0..).zip(&pods.pods).map(outage).collect::<Option<Vec<_>>>()?.into_iter().next()?;
            let fix = format!("see `tsk8s describe {group}`");
            let cause = format!("has no replica that works: {} {}", first.subject, first.cause);
            Some(HealthIssue::new("ProxyGroupDown", group, cause, fix).since(first.since))
        };
        cx.view.shared(&self.cache.group_outages, group.clone(), work_out)
    }
}
