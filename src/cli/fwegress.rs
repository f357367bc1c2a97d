//! `tsk8s fwegress`.

use super::args::{ClusterArgs, parse_positive_duration, variable};
use super::{Outcome, output::print};
use crate::api::{Key, Kind, Object, validate};
use crate::cluster::{Cluster, Event};
use crate::fwegress::readiness::Readiness;
use crate::fwegress::{self, Comparison, Firewall, FirewallMode, Pod, Selection};
use crate::shutdown::Shutdown;
use crate::text::{counted, listed, printable};
use crate::world::Source;
use clap::ValueEnum;
use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::time::Duration;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Program the rules
    Apply {
        /// Keep them current
        #[arg(long)]
        watch: bool,
        /// With --watch, how often to check that the kernel still has them
        #[arg(long, default_value = "2s", value_parser = parse_positive_duration, value_name = "DURATION")]
        check_every: Duration,
        #[command(flatten)]
        args: Args,
    },
    /// Show the difference from what the kernel holds
    Plan {
        /// Exit 2 if there is one
        #[arg(long)]
        detailed_exitcode: bool,
        #[command(flatten)]
        args: Args,
    },
    /// Take the rules out
    Remove(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// The value of the label tailscale.com/fwegress on the EndpointSlices
    #[arg(long, env = "TS_EGRESS_SVC", visible_alias = "egress-svc")]
    service: Option<String>,
    /// The Pod's address; a dual-stack Pod gives both, separated by a comma
    #[arg(long, env = "POD_IP", value_name = "IP")]
    pod_ip: Vec<String>,
    /// The Pod's UID, which its endpoints have as their hostname
    #[arg(long, env = "POD_UID", value_name = "UID")]
    pod_uid: Option<String>,
    /// The Pod on which to set the condition TailscaleRoutesReady
    #[arg(long, env = "POD_NAME", value_name = "NAME")]
    pod_name: Option<String>,
    /// The namespace of the Pod and the EndpointSlices
    #[arg(short, long, env = "POD_NAMESPACE", default_value = "tailscale")]
    namespace: String,
    /// Also use endpoints that have no hostname
    #[arg(long)]
    shared_endpoints: bool,
    /// Use this backend, and no cluster (repeatable)
    #[arg(long, value_name = "IP")]
    backend: Vec<IpAddr>,
    /// The firewall to program [env: TS_DEBUG_FIREWALL_MODE] [default: auto]
    #[arg(long, value_enum)]
    firewall_mode: Option<FirewallMode>,
    #[command(flatten)]
    cluster: ClusterArgs,
}

fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

impl Args {
    fn pod_ips(&self) -> Result<Vec<IpAddr>, String> {
        let texts = self.pod_ip.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|text| !text.is_empty());
        let parse = |text: &str| {
            text.parse()
                .map(|it: IpAddr| it.to_canonical())
                .map_err(|_| format!("POD_IP: {text:?} is not an IP address"))
        };
        let addresses: BTreeSet<IpAddr> = texts.map(parse).collect::<Result<_, _>>()?;
        match addresses.iter().map(IpAddr::is_ipv4).collect::<BTreeSet<_>>().len() == addresses.len() {
            true => Ok(addresses.into_iter().collect()),
            false => {
                Err("POD_IP has two addresses of one family; give one IPv4 address, one IPv6 address, or one of each"
                    .into())
            }
        }
    }

    fn firewall(&self) -> Result<Firewall, String> {
        let from_env = variable("TS_DEBUG_FIREWALL_MODE").map(|text| {
            FirewallMode::from_str(&text, true)
                .map_err(|_| format!("TS_DEBUG_FIREWALL_MODE is {text:?}; use auto, nftables or iptables"))
        });
        Firewall::choose(self.firewall_mode.map(Ok).or(from_env).unwrap_or(Ok(FirewallMode::Auto))?)
    }
}

struct Forwarder {
    args: Args,
    pod: Pod,
    /// Absent with `--backend`.
    cluster: Option<(Cluster, Source)>,
    firewall: Option<Firewall>,
    /// The last selection that could be read.
    wanted: Option<Selection>,
    flows_are_swept: bool,
    reported: Option<Readiness>,
}

pub async fn run(command: Command) -> Outcome {
    if !cfg!(target_os = "linux") {
        return Err("fwegress programs netfilter, so it needs Linux".into());
    }
    match command {
        Command::Remove(args) => remove(args).await,
        Command::Apply { watch: true, check_every, args } => Forwarder::new(args).await?.watch(check_every).await,
        Command::Apply { args, .. } => {
            let mut forwarder = Forwarder::new(args).await?;
            let selection = forwarder.read().await;
            print(&forwarder.converge(selection).await?.unwrap_or_else(|| "No changes.\n".into())).map(|()| 0)
        }
        Command::Plan { detailed_exitcode, args } => {
            let forwarder = Forwarder::new(args).await?;
            let (selection, firewall) = (forwarder.read().await?, forwarder.args.firewall()?);
            report_unreachable(&selection);
            let held = firewall.compare(&selection.routes)?;
            print(&if held.is_equal {
                "No changes.\n".into()
            } else {
                describe("Plan", &firewall, &held, &selection.backends())
            })?;
            Ok(if detailed_exitcode && !held.is_equal { 2 } else { 0 })
        }
    }
}

fn describe(verb: &str, firewall: &Firewall, held: &Comparison, wanted: &BTreeSet<IpAddr>) -> String {
    let added = wanted.difference(&held.backends).map(|backend| format!("+ {backend}\n"));
    let lines: String = added.chain(held.backends.difference(wanted).map(|backend| format!("- {backend}\n"))).collect();
    let repair = if lines.is_empty() { "~ the rules differ from what they should be\n" } else { "" };
    format!("{lines}{repair}{verb}: {} with {}.\n", counted(wanted.len(), "backend"), firewall.name())
}

fn report_unreachable(selection: &Selection) {
    if !selection.unreachable.is_empty() {
        tracing::warn!(
            "not using {}: the Pod has no address of that family; a dual-stack Pod gives both in POD_IP",
            listed(&selection.unreachable)
        );
    }
}

async fn remove(args: Args) -> Outcome {
    let mut firewall = args.firewall()?;
    let held = firewall.apply(&[])?;
    print(&if held.is_equal {
        "No changes.\n".into()
    } else {
        describe("Applied", &firewall, &held, &BTreeSet::new())
    })?;
    let swept = if held.backends.is_empty() {
        Ok(())
    } else {
        fwegress::drop_stale_flows(&args.pod_ips()?, &[], &held.backends)
    };
    if let Some(name) = given(&args.pod_name).filter(|_| args.backend.is_empty() && given(&args.service).is_some()) {
        let cluster = args.cluster.target().connect().await?;
        Readiness::not("RoutesRemoved", "the rules were taken out")
            .report(&cluster, &Kind::Pod.key(&args.namespace, name))
            .await?;
    }
    swept.map(|()| 0)
}

impl Forwarder {
    async fn new(args: Args) -> Result<Forwarder, String> {
        let pod = Pod {
            addresses: args.pod_ips()?,
            uid: given(&args.pod_uid).unwrap_or_default().to_owned(),
            takes_shared_endpoints: args.shared_endpoints,
        };
        if pod.addresses.is_empty() {
            return Err("POD_IP is not set; give it the Pod's status.podIPs, or pass --pod-ip".into());
        }
        let cluster = match given(&args.service) {
            _ if !args.backend.is_empty() => None,
            None => return Err("TS_EGRESS_SVC is not set; set it, or pass --service or --backend".into()),
            Some(service) if !validate::is_label_value(service) => {
                return Err(format!("TS_EGRESS_SVC is {service:?}, which cannot be a label's value"));
            }
            Some(_) if pod.uid.is_empty() && !args.shared_endpoints => {
                return Err(
                    "POD_UID is not set; give it the Pod's metadata.uid, or pass --pod-uid or --shared-endpoints"
                        .into(),
                );
            }
            Some(service) => {
                let source = Source {
                    kind: Kind::EndpointSlice,
                    namespace: args.namespace.clone(),
                    selector: format!("tailscale.com/fwegress={service}"),
                };
                Some((args.cluster.target().connect().await?, source))
            }
        };
        Ok(Forwarder { args, pod, cluster, firewall: None, wanted: None, flows_are_swept: false, reported: None })
    }

    async fn read(&self) -> Result<Selection, String> {
        let Some((cluster, source)) = &self.cluster else {
            return Selection::of(&self.pod.addresses, self.args.backend.iter().copied());
        };
        let list = cluster
            .list(source, |slice| slice)
            .await
            .map_err(|fault| format!("cannot list the EndpointSlices, so the rules stay as they are: {fault}"))?;
        fwegress::from_slices(&self.pod, list.iter().flat_map(|list| &list.objects))
    }

    /// Programs the kernel and reports readiness. Returns a description of the change, if there was one.
    async fn converge(&mut self, selection: Result<Selection, String>) -> Result<Option<String>, String> {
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
            (Err(why), _) => Readiness::not("FirewallFailed", why),
            (_, Err(why)) => Readiness::not("BackendsUnknown", why),
            _ => Readiness::not("NoBackends", "no ready endpoint of the Pod's address family is meant for this Pod"),
        };
        let mut reported = Ok(());
        if let Some(((cluster, _), name)) =
            self.cluster.as_ref().zip(given(&self.args.pod_name)).filter(|_| self.reported.as_ref() != Some(&readiness))
        {
            reported = readiness.report(cluster, &Kind::Pod.key(&self.args.namespace, name)).await;
            self.reported = reported.is_ok().then_some(readiness);
        }
        let (change, _) = programmed?;
        unread.and(reported).map(|()| change)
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
    fn program(&mut self) -> Result<(Option<String>, bool), String> {
        let firewall = match &mut self.firewall {
            Some(firewall) => firewall,
            none => none.insert(self.args.firewall()?),
        };
        let Some(wanted) = &self.wanted else { return Ok((None, self.has_working_rules())) };
        let (held, backends) = (firewall.apply(&wanted.routes)?, wanted.backends());
        if !held.is_equal || !self.flows_are_swept {
            self.flows_are_swept = true;
            let removed: BTreeSet<_> = held.backends.difference(&backends).copied().collect();
            match fwegress::drop_stale_flows(&self.pod.addresses, &wanted.routes, &removed) {
                Err(why) if removed.is_empty() => tracing::warn!("{}", printable(&why)),
                swept => swept.map_err(|why| {
                    format!("the rules are in place, but UDP flows to removed backends are not dropped: {why}")
                })?,
            }
        }
        Ok(((!held.is_equal).then(|| describe("Applied", firewall, &held, &backends)), !backends.is_empty()))
    }

    /// The rules outlive the process, so that a restart drops no traffic.
    async fn watch(mut self, check_every: Duration) -> Outcome {
        let shutdown = Shutdown::on_signals();
        let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
        let _watcher = self
            .cluster
            .as_ref()
            .map(|(cluster, source)| cluster.watch(source.clone(), None, |slice| slice, sender.clone()));
        let mut slices: Option<BTreeMap<Key, Object>> = None;
        let mut told = String::new();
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
                Err(why) if why != told => {
                    tracing::error!("{}", printable(&why));
                    told = why;
                }
                Err(_) => {}
            }
            let Ok(first) = shutdown.unless(tokio::time::timeout(check_every, events.recv())).await else {
                return Ok(0);
            };
            for event in first.ok().flatten().into_iter().chain(std::iter::from_fn(|| events.try_recv().ok())) {
                match event {
                    Event::Listed(_, list) => {
                        slices = Some(
                            list.into_iter().flat_map(|list| list.objects).map(|it| (it.key.clone(), it)).collect(),
                        )
                    }
                    Event::Changed(slice) => drop(slices.get_or_insert_default().insert(slice.key.clone(), slice)),
                    Event::Deleted(slice) => drop(slices.get_or_insert_default().remove(&slice.key)),
                }
            }
        }
    }
}
