//! Puts exposures to the tailnets' policies.

use super::entry::{Admission, Entry, Reach};
use super::side::Side;
use crate::api::{Key, placeholder, validate};
use crate::policy::{Answer, Goal, Identity, Peer, Policy, Request, Traffic};
use crate::reconcilers::exposure::{Exposure, Port, Way};
use crate::world::{Device, NodeState, Role, ServiceId, View, World};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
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

/// A person, or a device with tags, as given to `--from`.
#[derive(Clone)]
pub struct Who(String, Peer);

impl FromStr for Who {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Who, Self::Err> {
        let identity = match validate::tag_list(text) {
            Ok(tags) => Identity::Tagged(tags),
            Err(_) if text.contains('@') && !text.contains([':', ',', ' ']) => Identity::User(text.to_lowercase()),
            Err(_) => {
                return Err("give a login name such as dev@example.com, or a device's tags such as tag:ci,tag:prod");
            }
        };
        Ok(Who(text.to_owned(), identity.into()))
    }
}

/// A tailnet, a request and, for an egress, its source.
type Question = (String, Request, Option<Peer>);

pub struct Judge<'a> {
    pub(super) view: View<'a>,
    pub(super) tailnets: &'a Tailnets,
    from: &'a [Who],
    domains: RefCell<HashMap<String, Option<Rc<str>>>>,
    known: RefCell<HashMap<Question, Rc<Reach>>>,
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
        let (domains, known, peers) = Default::default();
        Judge { view: View::new(world, true), tailnets, from, domains, known, peers }
    }

    pub(super) fn policy(&self, tailnet: &str) -> Option<&'a Policy> {
        self.tailnets.get(tailnet)?.policy.as_deref()
    }

    pub fn entries(&self, side: &Side) -> Vec<Entry> {
        side.exposures().map(|exposure| self.entry(side, exposure)).collect()
    }

    fn entry(&self, side: &Side, exposure: &Exposure) -> Entry {
        let policy = self.policy(&exposure.tailnet);
        let proxy = policy.map(|_| self.proxy(side, exposure));
        let reach = policy.zip(proxy.as_ref()).map(|(policy, proxy)| self.reach(policy, exposure, proxy));
        let answer = |peer: &Peer| match &reach {
            _ if exposure.is_public => Answer::Yes,
            _ if exposure.way == Way::Egress => Answer::No,
            Some(reach) => reach.admits(peer),
            None => Answer::Unknown,
        };
        Entry {
            from: self.from.iter().map(|Who(text, peer)| (text.clone(), answer(peer))).collect(),
            needs_approval: policy
                .zip(proxy)
                .is_some_and(|(policy, proxy)| approval(policy, exposure, &proxy) == Answer::No),
            domain: self.domain(&exposure.tailnet),
            forbidden_by: side.forbidden.get(&exposure.resource).map(|rule| rule.as_str().into()),
            exposure: exposure.clone(),
            origin: None,
            reach,
        }
    }

    fn domain(&self, tailnet: &str) -> Option<Rc<str>> {
        let find =
            || self.view.joined_domain(tailnet).as_deref().or_else(|| self.view.tailnet_domain(tailnet)).map(Rc::from);
        self.domains.borrow_mut().entry(tailnet.to_owned()).or_insert_with(find).clone()
    }

    /// The devices that carry an exposure.
    pub(super) fn proxy(&self, side: &Side, exposure: &Exposure) -> Peer {
        let is_on_a_group = exposure.service.is_some() && exposure.proxy != exposure.resource;
        let identity = match side.offers.get(&exposure.proxy) {
            _ if !is_on_a_group => tagged(&exposure.tags),
            Some(group) => tagged(&group.tags),
            None => Identity::Unknown,
        };
        Peer { identity, addresses: self.addresses_of(&exposure.proxy) }
    }

    fn addresses_of(&self, resource: &Key) -> Vec<IpAddr> {
        let states = self.view.children(resource).filter(|(_, role)| matches!(role, Role::State(_)));
        let mut addresses =
            Vec::from_iter(states.flat_map(|(secret, _)| NodeState::read(secret)).flat_map(|it| it.addresses));
        for (id, record) in self.view.holdings(resource).into_iter().flat_map(|held| &held.devices) {
            let device = self.view.devices(&record.tailnet, 0).and_then(|(devices, _)| devices.get(id));
            addresses.extend(device.into_iter().flat_map(|device| device.addresses.clone()));
        }
        parsed(&addresses)
    }

    fn reach(&self, policy: &Policy, exposure: &Exposure, proxy: &Peer) -> Rc<Reach> {
        let source = (exposure.way == Way::Egress).then(|| proxy.clone());
        let question = (exposure.tailnet.clone(), self.request(exposure, proxy), source);
        let mut known = self.known.borrow_mut();
        known
            .entry(question)
            .or_insert_with_key(|(_, request, source)| Rc::new(admissions(policy, request, source.as_ref())))
            .clone()
    }

    fn request(&self, exposure: &Exposure, proxy: &Peer) -> Request {
        let service = exposure.service.as_ref().map(|name| {
            let live = self.view.service(&ServiceId { tailnet: exposure.tailnet.clone(), name: name.clone() });
            let addresses = live.ok().flatten().map(|it| parsed(&it.addrs)).unwrap_or_default();
            Goal::Peer(Peer { identity: Identity::Service(name.clone(), exposure.tags.clone()), addresses })
        });
        let (device, subnets) = (Goal::Peer(proxy.clone()), exposure.routes().into_iter().map(Goal::Subnet));
        let goals = match exposure.way {
            Way::Web | Way::Service | Way::Recorder | Way::Relay => vec![service.unwrap_or(device)],
            // Each replica also serves the API under its own name.
            Way::KubeApi => service.into_iter().chain([device]).collect(),
            Way::Route => subnets.collect(),
            Way::ExitNode => vec![Goal::Internet],
            Way::AppConnector => subnets.chain([device, Goal::Internet]).collect(),
            Way::Egress => vec![self.target(exposure)],
        };
        let traffic = match exposure.port {
            _ if exposure.way == Way::Relay => Traffic::Capability(RELAY),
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
            (None, _) => Goal::Peer(Peer { identity: Identity::Unknown, addresses: Vec::from_iter(address) }),
        }
    }

    fn all_peers(&self, tailnet: &str) -> HashMap<String, Peer> {
        let identity = |device: &Device| match (device.tags.is_empty(), device.user.is_empty()) {
            _ if device.is_external => Identity::Unknown,
            (false, _) => Identity::Tagged(device.tags.clone()),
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
                peers.insert(address.to_string(), Peer { identity: identity.clone(), addresses: vec![*address] });
            }
            peers.insert(name.to_lowercase(), Peer { identity, addresses });
        }
        peers
    }
}

pub(super) const RELAY: &str = "tailscale.com/cap/relay";

/// Each source once, with the first rule that surely admits it, or else the first that may.
fn admissions(policy: &Policy, request: &Request, only: Option<&Peer>) -> Reach {
    let (mut admissions, mut places) = (Vec::<Admission>::new(), HashMap::new());
    for (rule, allows) in policy.allowing(request) {
        for source in &rule.sources {
            let applies = only.map_or(allows, |peer| allows.min(source.covers(peer)));
            if applies == Answer::No {
                continue;
            }
            let admission = Admission { source: source.clone(), line: rule.line, applies };
            let place = *places.entry(&source.text).or_insert(admissions.len());
            match admissions.get_mut(place) {
                Some(held) if held.applies < applies => *held = admission,
                Some(_) => {}
                None => admissions.push(admission),
            }
        }
    }
    Reach { policy: policy.name.clone(), admissions }
}

/// Whether the policy approves by itself what the proxy advertises.
fn approval(policy: &Policy, exposure: &Exposure, proxy: &Peer) -> Answer {
    if exposure.way == Way::ExitNode {
        return policy.approves_exit_node(proxy);
    }
    let host = exposure.service.iter().map(|name| policy.approves_host(name, &exposure.tags, proxy));
    let routes = exposure.routes().into_iter().map(|route| policy.approves_route(route, proxy));
    routes.chain(host).min().unwrap_or(Answer::Yes)
}
