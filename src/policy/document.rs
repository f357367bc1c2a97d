//! The policy, and the questions that it answers.

use super::addresses::{Addresses, TAILNET};
use super::assertion::Assertion;
use super::prefixes::PrefixMap;
use super::reach::{Memberships, Reach};
use super::rule::{Goal, Request, Rule};
use super::selector::{Answer, Identity, Peer, Selector};
use ipnet::IpNet;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

/// The index of a rule, and the index of one of its destinations.
type Target = (usize, usize);

#[derive(Default)]
pub struct Policy {
    /// Its file, or where else it came from.
    pub name: String,
    /// It has neither `acls` nor `grants`.
    pub allows_everything: bool,
    pub assertions: Vec<Assertion>,
    rules: Vec<Rule>,
    targets: Targets,
    pub(super) memberships: Rc<Memberships>,
    /// Each group whose members the file lists.
    pub(super) groups: HashMap<String, Rc<BTreeSet<String>>>,
    pub(super) tag_owners: HashMap<String, Vec<String>>,
    pub(super) route_approvers: PrefixMap<Selector>,
    pub(super) exit_node_approvers: Vec<Selector>,
    /// By a Tailscale Service's name or tag.
    pub(super) service_approvers: HashMap<String, Vec<Selector>>,
    pub(super) funnel_nodes: Vec<Selector>,
}

/// The rules' destinations, by what a request can be for.
#[derive(Default)]
struct Targets {
    all: Vec<Target>,
    /// By a tag or a Tailscale Service.
    by_name: HashMap<String, Vec<Target>>,
    /// The destinations that can match a tagged device without naming its tag or its address.
    general: Vec<Target>,
    /// Destinations that are single tailnet addresses. A device whose addresses are unknown may have one of them.
    named_hosts: Vec<Target>,
    /// The destinations that can match any subnet.
    routed: Vec<Target>,
    /// Many rules can share one large set of addresses, so its prefixes are indexed only once.
    by_set: HashMap<*const Addresses, Vec<Target>>,
    sets: PrefixMap<*const Addresses>,
}

fn any_covers<'a>(selectors: impl IntoIterator<Item = &'a Selector>, peer: &Peer) -> Answer {
    Answer::any(selectors.into_iter().map(|selector| selector.covers(peer)))
}

impl Targets {
    fn add(&mut self, selector: &Selector, target: Target) {
        self.all.push(target);
        match selector {
            Selector::Tag(name) | Selector::Service(name) => {
                self.by_name.entry(name.to_lowercase()).or_default().push(target)
            }
            Selector::Any | Selector::Unknown => {
                self.general.push(target);
                self.routed.push(target);
            }
            Selector::Tagged => self.general.push(target),
            Selector::Internet => self.routed.push(target),
            Selector::Addresses(addresses) => {
                let set = Rc::as_ptr(addresses);
                if !self.by_set.contains_key(&set) {
                    addresses.prefixes().into_iter().for_each(|prefix| self.sets.insert(prefix, set));
                }
                self.by_set.entry(set).or_default().push(target);
                if addresses.overlaps(&TAILNET) {
                    if addresses.names_tailnet_hosts() { &mut self.named_hosts } else { &mut self.general }
                        .push(target);
                }
            }
            _ => {}
        }
    }

    fn overlapping(&self, prefix: IpNet) -> impl Iterator<Item = &Target> {
        BTreeSet::from_iter(self.sets.overlapping(prefix)).into_iter().flat_map(|set| &self.by_set[set])
    }

    /// The destinations that may match one of the goals, sorted. Some may turn out not to.
    fn candidates(&self, goals: &[Goal]) -> Vec<Target> {
        let mut found: Vec<Target> = Vec::new();
        for goal in goals {
            let (peer, name, tags) = match goal {
                Goal::Peer(peer @ Peer { identity: Identity::Tagged(tags), .. }) => (peer, None, tags),
                Goal::Peer(peer @ Peer { identity: Identity::Service(name, tags), .. }) => (peer, Some(name), tags),
                Goal::Subnet(subnet) => {
                    found.extend(self.routed.iter().chain(self.overlapping(*subnet)));
                    continue;
                }
                _ => return self.all.clone(),
            };
            found.extend(&self.general);
            found.extend(tags.iter().chain(name).filter_map(|name| self.by_name.get(&name.to_lowercase())).flatten());
            found.extend(peer.addresses.iter().flat_map(|address| self.overlapping((*address).into())));
            if peer.addresses.is_empty() && !peer.is_new {
                found.extend(&self.named_hosts);
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

impl Policy {
    pub(super) fn add_rule(&mut self, mut rule: Rule) {
        for (place, (selector, _)) in rule.targets.iter().enumerate() {
            self.targets.add(selector, (self.rules.len(), place));
        }
        rule.sources.retain(|source| !source.selector.is_nobody());
        self.rules.push(rule);
    }

    /// The rules that may allow a request, in the file's order, each with those of its destinations that matter.
    fn candidates(&self, request: &Request) -> Vec<(&Rule, Vec<usize>)> {
        let targets = self.targets.candidates(&request.goals);
        let of_one_rule = |targets: &[Target]| (&self.rules[targets[0].0], targets.iter().map(|it| it.1).collect());
        let mut rules: Vec<(&Rule, Vec<usize>)> = targets.chunk_by(|a, b| a.0 == b.0).map(of_one_rule).collect();
        rules.sort_by_key(|(rule, _)| rule.line);
        rules
    }

    /// With `only`, just the sources that include that peer.
    pub fn reach(&self, request: &Request, only: Option<&Peer>) -> Reach {
        let mut reach = Reach::new(&self.name, &self.memberships);
        for (rule, targets) in self.candidates(request) {
            let grants = rule.grants(&targets, request);
            for source in rule.sources.iter().filter(|_| !grants.is_empty()) {
                let holds = only.map_or(Answer::Yes, |peer| source.covers(peer));
                let grants = grants.iter().map(|(answer, extent)| (holds.min(*answer), extent.clone()));
                reach.admit(source, rule.line, grants.collect());
            }
        }
        reach
    }

    /// Whether a grant for the Kubernetes API has `enforceRecorder`.
    pub fn enforces_recording(&self, request: &Request) -> bool {
        let mut rules = self.candidates(request).into_iter().filter(|(rule, _)| rule.enforces_recording);
        rules.any(|(rule, targets)| targets.iter().any(|target| rule.reaches(*target, request) != Answer::No))
    }

    /// A group that the file lists stands for its members, and any other name for itself.
    pub fn peers_of(&self, peer: &Peer) -> Vec<Peer> {
        match &peer.identity {
            Identity::Role(name) if self.groups.contains_key(name) => {
                self.groups[name].iter().map(|login| Identity::User(login.clone()).into()).collect()
            }
            _ => vec![peer.clone()],
        }
    }

    /// `None` if the tag is not defined.
    pub fn owners_of(&self, tag: &str) -> Option<&[String]> {
        self.tag_owners.get(&tag.to_lowercase()).map(Vec::as_slice)
    }

    pub fn approves_route(&self, route: IpNet, router: &Peer) -> Answer {
        any_covers(self.route_approvers.containing(route), router)
    }

    pub fn approves_exit_node(&self, node: &Peer) -> Answer {
        any_covers(&self.exit_node_approvers, node)
    }

    pub fn approves_host(&self, service: &str, tags: &[String], host: &Peer) -> Answer {
        let names = tags.iter().map(String::as_str).chain([service]);
        any_covers(names.filter_map(|name| self.service_approvers.get(&name.to_lowercase())).flatten(), host)
    }

    pub fn allows_funnel(&self, node: &Peer) -> Answer {
        any_covers(&self.funnel_nodes, node)
    }
}
