//! The policy, and the questions that it answers.

use super::addresses::TAILNET;
use super::rule::{Goal, Request, Rule};
use super::selector::{Answer, Identity, Peer, Selector};
use ipnet::IpNet;
use std::collections::HashMap;

#[derive(Default)]
pub struct Policy {
    /// Its file, or where else it came from.
    pub name: String,
    rules: Vec<Rule>,
    /// The rules that name each tag or Tailscale Service as a destination.
    by_target: HashMap<String, Vec<usize>>,
    /// Those that can reach a tagged device without naming its tag.
    general: Vec<usize>,
    pub(super) tag_owners: HashMap<String, Vec<String>>,
    pub(super) route_approvers: Vec<(IpNet, Vec<Selector>)>,
    pub(super) exit_node_approvers: Vec<Selector>,
    /// By a Tailscale Service's name or tag.
    pub(super) service_approvers: HashMap<String, Vec<Selector>>,
    pub(super) funnel_nodes: Vec<Selector>,
}

fn any_covers<'a>(selectors: impl IntoIterator<Item = &'a Selector>, peer: &Peer) -> Answer {
    Answer::any(selectors.into_iter().map(|selector| selector.covers(peer)))
}

impl Policy {
    pub(super) fn add_rule(&mut self, mut rule: Rule) {
        let index = self.rules.len();
        for (selector, _) in &rule.targets {
            match selector {
                Selector::Tag(name) | Selector::Service(name) => {
                    self.by_target.entry(name.to_lowercase()).or_default().push(index)
                }
                Selector::Any | Selector::Tagged | Selector::Unknown => self.general.push(index),
                Selector::Addresses(addresses) if addresses.overlaps(&TAILNET) => self.general.push(index),
                _ => {}
            }
        }
        rule.sources.retain(|source| !source.selector.is_nobody());
        self.rules.push(rule);
    }

    /// The rules that may allow a request, in the file's order, and whether each does.
    pub fn allowing(&self, request: &Request) -> Vec<(&Rule, Answer)> {
        let rules = self.candidates(request).into_iter().map(|index| &self.rules[index]);
        let mut allowing: Vec<_> =
            rules.map(|rule| (rule, rule.allows(request))).filter(|it| it.1 != Answer::No).collect();
        allowing.sort_by_key(|(rule, _)| rule.line);
        allowing
    }

    fn candidates(&self, request: &Request) -> Vec<usize> {
        let mut indexes = self.general.clone();
        for goal in &request.goals {
            let (name, tags) = match goal {
                Goal::Peer(Peer { identity: Identity::Tagged(tags), .. }) => (None, tags),
                Goal::Peer(Peer { identity: Identity::Service(name, tags), .. }) => (Some(name), tags),
                _ => return (0..self.rules.len()).collect(),
            };
            indexes
                .extend(tags.iter().chain(name).filter_map(|name| self.by_target.get(&name.to_lowercase())).flatten());
        }
        indexes.sort_unstable();
        indexes.dedup();
        indexes
    }

    /// `None` if the tag is not defined.
    pub fn owners_of(&self, tag: &str) -> Option<&[String]> {
        self.tag_owners.get(&tag.to_lowercase()).map(Vec::as_slice)
    }

    pub fn approves_route(&self, route: IpNet, router: &Peer) -> Answer {
        let wider = self.route_approvers.iter().filter(|(prefix, _)| prefix.contains(&route));
        any_covers(wider.flat_map(|(_, approvers)| approvers), router)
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
