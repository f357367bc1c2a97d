//! Keeps the kernel and the Pod's condition in step with the backends.

use super::config::Config;
use super::report::{describe, report_unreachable};
use crate::api::{Key, Kind, Object, validate};
use crate::cluster::{Cluster, Event};
use crate::data_paths::fwegress::readiness::Readiness;
use crate::data_paths::fwegress::{self, BackendError, Firewall, Pod, Selection};
use crate::shutdown::Shutdown;
use crate::text::printable;
use crate::world::Source;
use anyhow::{Result, anyhow, bail};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub struct Forwarder {
    pub config: Config,
    pod: Pod,
    /// Absent with `--backend`.
    cluster: Option<(Cluster, Source)>,
    firewall: Option<Firewall>,
    /// The last selection that could be read.
    wanted: Option<Selection>,
    flows_are_swept: bool,
    reported: Option<Readiness>,
}

impl Forwarder {
    pub async fn new(config: Config) -> Result<Forwarder> {
        let pod = Pod {
            addresses: config.pod_ips.clone(),
            uid: config.pod_uid.clone().unwrap_or_default(),
            takes_shared_endpoints: config.shared_endpoints,
        };
        if pod.addresses.is_empty() {
            bail!("POD_IP is not set; give it the Pod's status.podIPs, or pass --pod-ip");
        }
        let cluster = match &config.service {
            _ if !config.backends.is_empty() => None,
            None => bail!("TS_EGRESS_SVC is not set; set it, or pass --service or --backend"),
            Some(service) if !validate::is_label_value(service) => {
                bail!("TS_EGRESS_SVC is {service:?}, which cannot be a label's value");
            }
            Some(_) if pod.uid.is_empty() && !config.shared_endpoints => {
                bail!("POD_UID is not set; give it the Pod's metadata.uid, or pass --pod-uid or --shared-endpoints");
            }
            Some(service) => {
                let selector = format!("tailscale.com/fwegress={service}");
                let source = Source { selector, ..Source::within(Kind::EndpointSlice, &config.namespace) };
                Some((config.target.connect().await?, source))
            }
        };
        Ok(Forwarder { config, pod, cluster, firewall: None, wanted: None, flows_are_swept: false, reported: None })
    }

    pub async fn read(&self) -> Result<Selection, BackendError> {
        let Some((cluster, source)) = &self.cluster else {
            return Selection::of(&self.pod.addresses, self.config.backends.iter().copied());
        };
        let list = cluster.list(source, |slice| slice).await.map_err(BackendError::List)?;
        fwegress::from_slices(&self.pod, list.iter().flat_map(|list| &list.objects))
    }

    /// Programs the kernel and reports readiness. Returns a description of the change, if there was one.
    pub async fn converge(&mut self, selection: Result<Selection, BackendError>) -> Result<Option<String>> {
        let unread = selection.map(|selection| {
            if self.wanted.as_ref() != Some(&selection) {
                report_unreachable(&selection);
            }
            self.wanted = Some(selection);
        });
        let programmed = self.program();
        let readiness = match (&programmed, &unread) {
            (Ok((_, true)), _) => Readiness::ready(),
            (Err(_), _) if self.has_working_rules() => Readiness::ready(),
            (Err(why), _) => Readiness::not("FirewallFailed", &format!("{why:#}")),
            (_, Err(why)) => Readiness::not("BackendsUnknown", &why.to_string()),
            _ => Readiness::not("NoBackends", "no ready endpoint of the Pod's address family is meant for this Pod"),
        };
        let mut reported = Ok(());
        if let (Some((cluster, _)), Some(name)) = (&self.cluster, &self.config.pod_name)
            && self.reported.as_ref() != Some(&readiness)
        {
            reported = readiness.report(cluster, &Kind::Pod.key(&self.config.namespace, name)).await;
            self.reported = reported.is_ok().then_some(readiness);
        }
        let (change, _) = programmed?;
        unread?;
        reported?;
        Ok(change)
    }

    fn has_working_rules(&self) -> bool {
        let forwards = self.pod.addresses.iter().any(|pod| fwegress::check_forwarding(*pod).is_ok());
        forwards
            && self
                .firewall
                .as_ref()
                .is_some_and(|firewall| firewall.compare(&[]).is_ok_and(|held| !held.backends.is_empty()))
    }

    /// Also returns whether the kernel now forwards to any backend.
    fn program(&mut self) -> Result<(Option<String>, bool)> {
        let firewall = match &mut self.firewall {
            Some(firewall) => firewall,
            none => none.insert(Firewall::choose(self.config.firewall_mode)?),
        };
        let Some(wanted) = &self.wanted else { return Ok((None, self.has_working_rules())) };
        let (held, backends) = (firewall.apply(&wanted.routes)?, wanted.backends());
        if !held.is_equal || !self.flows_are_swept {
            self.flows_are_swept = true;
            let removed: BTreeSet<_> = held.backends.difference(&backends).copied().collect();
            match fwegress::drop_stale_flows(&self.pod.addresses, &wanted.routes, &removed) {
                Err(why) if removed.is_empty() => tracing::warn!("{}", printable(&why.to_string())),
                swept => swept.map_err(|why| {
                    anyhow!("the rules are in place, but UDP flows to removed backends are not dropped: {why}")
                })?,
            }
        }
        Ok(((!held.is_equal).then(|| describe("Applied", firewall, &held, &backends)), !backends.is_empty()))
    }

    /// The rules outlive the process, so that a restart drops no traffic.
    pub async fn watch(mut self, check_every: Duration) -> Result<()> {
        let shutdown = Shutdown::on_signals();
        let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
        let _watcher = self
            .cluster
            .as_ref()
            .map(|(cluster, source)| cluster.watch(source.clone(), |slice| slice, 0, sender.clone()));
        let mut slices: Option<BTreeMap<Key, Object>> = None;
        let (mut listed_so_far, mut told) = (None, String::new());
        loop {
            let selection = match &slices {
                Some(slices) => fwegress::from_slices(&self.pod, slices.values()),
                None => self.read().await,
            };
            match self.converge(selection).await {
                Ok(change) => {
                    told.clear();
                    change.iter().for_each(|change| tracing::info!("{}", change.trim().replace('\n', " ")));
                }
                // Without a firewall nothing can ever work, and a crash is easier to see than a log line.
                Err(why) if self.firewall.as_ref().is_none_or(|firewall| firewall.compare(&[]).is_err()) => {
                    return Err(why);
                }
                Err(why) => {
                    let line = format!("{why:#}");
                    if line != told {
                        tracing::error!("{}", printable(&line));
                        told = line;
                    }
                }
            }
            let Ok(first) = shutdown.unless(tokio::time::timeout(check_every, events.recv())).await else {
                return Ok(());
            };
            for (_, event) in first.ok().flatten().into_iter().chain(std::iter::from_fn(|| events.try_recv().ok())) {
                match event {
                    Event::Listing => listed_so_far = Some(BTreeMap::new()),
                    Event::Listed => slices = listed_so_far.take(),
                    Event::NotInstalled | Event::Broken(_) => {}
                    Event::Changed(slice) => {
                        if let Some(held) = listed_so_far.as_mut().or(slices.as_mut()) {
                            held.insert(slice.key.clone(), slice);
                        }
                    }
                    Event::Deleted(slice) => drop(slices.as_mut().map(|held| held.remove(&slice.key))),
                }
            }
        }
    }
}
