//! Checks exposures against the tailnets' policies.

use super::entry::Entry;
use super::side::Side;
use crate::api::{Key, placeholder, validate};
use crate::policy::{Answer, Goal, Identity, KUBERNETES, Peer, Policy, Reach, Request, Traffic, is_role};
use crate::reconcilers::exposures::exposure::{Exposure, Port, Way};
use crate::world::{Device, NodeState, Role, ServiceId, View, World};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::IpAddr;
use std::rc::Rc;
use std::str::FromStr;

/// What is known of one tailnet's policy and settings.
#[derive(Clone, Default)]
pub struct TailnetRules {
    pub policy: Option<Rc<Policy>>,
    pub has_https: Option<bool>,
    pub has_magic_dns: Option<bool>,
}

/// By the name of their Tailnet resource.
pub type Tailnets = BTreeMap<String, TailnetRules>;

/// A person, a role, a group, or a device with tags, as given to `--from`.
#[derive(Clone)]
pub struct Who(String, Peer);

impl FromStr for Who {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Who, Self::Err> {
        let identity = match validate::tag_list(text) {
            Ok(tags) => Identity::Tagged(tags),
            Err(_) if is_role(text) => Identity::Role(text.to_owned()),
            Err(_) if text.contains('@') && !text.contains([':', ',', ' ']) => Identity::User(text.to_lowercase()),
            Err(_) => {
                return Err(
                    "give a login name such as dev@example.com, a group or role such as autogroup:admin, or a device's tags such as tag:ci,tag:prod",
                );
            }
        };
        Ok(Who(text.to_owned(), identity.into()))
    }
}

/// A tailnet, a request and, for an egress, its source.
type Question = (String, Request, Option<Peer>);

/// Which resources have a device already, whose address a policy may name.
#[derive(Clone)]
pub enum Devices {
    /// Those that have a proxy in the cluster.
    InTheCluster,
    Of(Rc<HashSet<Key>>),
    /// Nothing shows what exists.
    Unknown,
}

pub struct Judge<'a> {
    devices: Devices,
    pub(super) view: View<'a>,
    pub(super) tailnets: &'a Tailnets,
    from: &'a [Who],
    domains: RefCell<HashMap<String, Option<Rc<str>>>>,
    known: RefCell<HashMap<Question, Rc<Reach>>>,
    /// The answer for each cached reach and each `--from`.
    answers: RefCell<HashMap<(*const Reach, usize), Answer>>,
    /// What each name and address on a tailnet belongs to.
    peers: RefCell<HashMap<String, HashMap<String, Peer>>>,
}

fn parsed(addresses: &[String]) -> Vec<IpAddr> {
    addresses.iter().flat_map(|address| address.parse()).collect()
}

fn tagged(tags: &[String]) -> Identity {
    if tags.iter().any(|tag| placeholder::is_in(tag)) { Identity::Unknown } else { Identity::Tagged(tags.to_vec()) }
}

impl<'a> Judge<'a> {
    pub fn new(world: &'a World, tailnets: &'a Tailnets, from: &'a [Who]) -> Judge<'a> {
        let (domains, known, answers, peers) = Default::default();
        Judge {
            devices: Devices::InTheCluster,
            view: View::new(world, true),
            tailnets,
            from,
            domains,
            known,
            answers,
            peers,
        }
    }

    pub fn knowing(self, devices: Devices) -> Judge<'a> {
        Judge { devices, ..self }
    }

    pub(super) fn policy(&self, tailnet: &str) -> Option<&'a Policy> {
        self.tailnets.get(tailnet)?.policy.as_deref()
    }

    pub fn entries(&self, side: &Side) -> Vec<Entry> {
        side.exposures().map(|exposure| self.entry(side, exposure)).collect()
    }

    fn entry(&self, side: &Side, exposure: &Exposure) -> Entry {
        let mut entry = Entry {
            exposure: exposure.clone(),
            reach: None,
            acts_as: None,
            granted: None,
            backends: side.backends_of(exposure),
            from: BTreeMap::new(),
            domain: self.domain(&exposure.tailnet),
            approval: Answer::Yes,
            funnel: Answer::Yes,
            forbidden_by: side.forbidden.get(&exposure.resource).map(|rule| rule.as_str().into()),
            origin: None,
        };
        let policy = self.policy(&exposure.tailnet);
        if let Some(policy) = policy {
            let proxy = self.proxy(side, exposure);
            let request = self.request(exposure, &proxy);
            if exposure.to.impersonates {
                let request = Request { traffic: Traffic::Capability(KUBERNETES.into()), ..request.clone() };
                entry.acts_as = Some(self.reach(policy, (exposure.tailnet.clone(), request, None)));
            }
            if let Some(capability) = exposure.capability() {
                let request = Request { traffic: Traffic::Capability(capability.into()), ..request.clone() };
                entry.granted = Some(self.reach(policy, (exposure.tailnet.clone(), request, None)));
            }
            let source = (exposure.way == Way::Egress).then(|| proxy.clone());
            entry.reach = Some(self.reach(policy, (exposure.tailnet.clone(), request, source)));
            entry.approval = approval(policy, exposure, &proxy);
            entry.funnel = if exposure.is_public { policy.allows_funnel(&proxy) } else { Answer::Yes };
        }
        for (place, Who(text, peer)) in self.from.iter().enumerate() {
            let answer = match policy.zip(entry.reach.as_ref()) {
                _ if exposure.is_public => Answer::Yes,
                _ if exposure.way == Way::Egress => Answer::No,
                Some((policy, reach)) => {
                    let mut answers = self.answers.borrow_mut();
                    let mut admits = |reach: &Rc<Reach>| {
                        *answers
                            .entry((Rc::as_ptr(reach), place))
                            .or_insert_with(|| reach.admits_all(&policy.peers_of(peer)))
                    };
                    admits(reach).min(entry.granted.as_ref().map_or(Answer::Yes, admits))
                }
                None => Answer::Unknown,
            };
            entry.from.insert(text.clone(), answer);
        }
        entry
    }

    fn domain(&self, tailnet: &str) -> Option<Rc<str>> {
        let find =
            || self.view.joined_domain(tailnet).as_deref().or_else(|| self.view.tailnet_domain(tailnet)).map(Rc::from);
        self.domains.borrow_mut().entry(tailnet.to_owned()).or_insert_with(find).clone()
    }

    /// The devices that carry an exposure.
    pub(super) fn proxy(&self, side: &Side, exposure: &Exposure) -> Peer {
        let is_on_a_group = exposure.service.is_some() && exposure.proxy != exposure.resource;
        let identity = match side.sets.get(&exposure.proxy) {
            _ if !is_on_a_group => tagged(&exposure.tags),
            Some(group) => tagged(&group.tags),
            None => Identity::Unknown,
        };
        Peer { identity, addresses: self.addresses_of(&exposure.proxy), is_new: self.is_new(&exposure.proxy) }
    }

    fn is_new(&self, resource: &Key) -> bool {
        match &self.devices {
            // The built-in proxy's device is the operator's own.
            Devices::InTheCluster if resource.kind == crate::api::Kind::ConfigMap => false,
            Devices::InTheCluster => {
                self.view.world.children(resource).next().is_none()
                    && self.view.world.tailnet_records(resource).is_none()
            }
            Devices::Of(resources) => !resources.contains(resource),
            Devices::Unknown => false,
        }
    }

    fn addresses_of(&self, resource: &Key) -> Vec<IpAddr> {
        let states = self.view.world.children(resource).filter(|(_, role)| matches!(role, Role::State(_)));
        let mut addresses =
            Vec::from_iter(states.flat_map(|(secret, _)| NodeState::read(secret)).flat_map(|it| it.addresses));
        for (id, record) in self.view.world.tailnet_records(resource).into_iter().flat_map(|held| &held.devices) {
            let device = self.view.devices(&record.tailnet, 0).and_then(|(devices, _)| devices.get(id));
            addresses.extend(device.into_iter().flat_map(|device| device.addresses.clone()));
        }
        parsed(&addresses)
    }

    pub(super) fn reach(&self, policy: &Policy, question: Question) -> Rc<Reach> {
        let ask = |(_, request, source): &Question| Rc::new(policy.reach(request, source.as_ref()));
        self.known.borrow_mut().entry(question).or_insert_with_key(ask).clone()
    }

    pub(super) fn request(&self, exposure: &Exposure, proxy: &Peer) -> Request {
        let service = exposure.service.as_ref().map(|name| {
            let live = self.view.service(&ServiceId { tailnet: exposure.tailnet.clone(), name: name.clone() });
            let addresses = live.ok().flatten().map(|it| parsed(&it.addrs)).unwrap_or_default();
            let is_new = proxy.is_new
                || (matches!(self.devices, Devices::Of(_))
                    && self.is_new(exposure.front().unwrap_or(&exposure.resource)));
            Goal::Peer(Peer { identity: Identity::Service(name.clone(), exposure.tags.clone()), addresses, is_new })
        });
        let (device, subnets) = (Goal::Peer(proxy.clone()), exposure.routes().into_iter().map(Goal::Subnet));
        let routed =
            Vec::from_iter(exposure.through.iter().flat_map(|it| &it.addresses).map(|it| Goal::Subnet((*it).into())));
        let goals = match exposure.way {
            _ if !routed.is_empty() => routed,
            Way::Web | Way::Service | Way::Recorder | Way::Relay => vec![service.unwrap_or(device)],
            // Each replica also serves the API under its own name.
            Way::KubeApi => service.into_iter().chain([device]).collect(),
            Way::Route => subnets.collect(),
            Way::ExitNode => vec![Goal::Internet],
            Way::AppConnector => subnets.chain([device, Goal::Internet]).collect(),
            Way::Egress => vec![self.target(exposure)],
        };
        let traffic = match exposure.port {
            _ if exposure.way == Way::Relay => Traffic::Capability(RELAY.into()),
            Port::Any => Traffic::Any,
            Port::Tcp(number) => Traffic::Port(Traffic::TCP, number),
            Port::Udp(number) => Traffic::Port(Traffic::UDP, number),
            Port::Sctp(number) => Traffic::Port(Traffic::SCTP, number),
        };
        Request { goals, traffic, router: (exposure.way != Way::Egress).then(|| exposure.tags.clone()) }
    }

    /// Where an egress leads, as far as the tailnet's lists show.
    pub(super) fn target(&self, exposure: &Exposure) -> Goal {
        let target = exposure.to.name.as_deref().unwrap_or_default().to_lowercase();
        let address = target.parse::<IpAddr>().ok();
        let mut peers = self.peers.borrow_mut();
        let peers = peers.entry(exposure.tailnet.clone()).or_insert_with(|| self.all_peers(&exposure.tailnet));
        match (peers.get(&address.map_or(target, |address| address.to_string())), address) {
            (Some(peer), _) => Goal::Peer(peer.clone()),
            (None, Some(address)) if !validate::is_tailnet_address(address) => Goal::Subnet(address.into()),
            (None, _) => Goal::Peer(Peer { addresses: Vec::from_iter(address), ..Identity::Unknown.into() }),
        }
    }

    fn all_peers(&self, tailnet: &str) -> HashMap<String, Peer> {
        let identity = |device: &Device| match (device.tags.is_empty(), device.user.is_empty()) {
            _ if device.is_external => Identity::Unknown,
            (false, _) => Identity::Tagged(device.tags.clone()),
            // A policy for Headscale writes a user who has no email address as `alice@`.
            (true, false) if !device.user.contains('@') => Identity::User(format!("{}@", device.user.to_lowercase())),
            (true, false) => Identity::User(device.user.to_lowercase()),
            (true, true) => Identity::Unknown,
        };
        let devices = self.view.devices(tailnet, 0).into_iter().flat_map(|(devices, _)| devices.values());
        let mut all = Vec::from_iter(devices.map(|it| (it.name.clone(), identity(it), parsed(&it.addresses))));
        for (id, service) in self.view.services(tailnet) {
            let name = format!("{}.{}", id.hostname(), self.domain(tailnet).unwrap_or_default());
            all.push((name, Identity::Service(id.name, service.tags.clone()), parsed(&service.addrs)));
        }
        let mut peers = HashMap::new();
        for (name, identity, addresses) in all {
            // A rule for one of a device's addresses says nothing of the other.
            for address in &addresses {
                peers.insert(address.to_string(), Peer { addresses: vec![*address], ..identity.clone().into() });
            }
            peers.insert(name.to_lowercase(), Peer { addresses, ..identity.into() });
        }
        peers
    }
}

pub(super) const RELAY: &str = "tailscale.com/cap/relay";

/// Whether the policy auto-approves what the proxy advertises.
fn approval(policy: &Policy, exposure: &Exposure, proxy: &Peer) -> Answer {
    if exposure.through.is_some() {
        return Answer::Yes;
    }
    if exposure.way == Way::ExitNode {
        return policy.approves_exit_node(proxy);
    }
    let host = exposure.service.iter().map(|name| policy.approves_host(name, &exposure.tags, proxy));
    let routes = exposure.routes().into_iter().map(|route| policy.approves_route(route, proxy));
    routes.chain(host).min().unwrap_or(Answer::Yes)
}
