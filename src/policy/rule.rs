//! An ACL or a grant.

use super::addresses::{Addresses, PRIVATE};
use super::extent::{Area, Extent};
use super::ports::{Ports, Traffic};
use super::reach::Grant;
use super::selector::{Answer, Peer, Selector, Source};
use ipnet::IpNet;
use std::rc::Rc;

pub const KUBERNETES: &str = "tailscale.com/cap/kubernetes";

/// Where a connection goes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    Peer(Peer),
    /// Reaching any part of the subnet counts.
    Subnet(IpNet),
    Internet,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    /// Reaching any one of the goals counts.
    pub goals: Vec<Goal>,
    pub traffic: Traffic,
    /// The tags of the device that routes to a subnet or the internet, if that is known.
    pub router: Option<Vec<String>>,
}

pub type Target = (Selector, Rc<[Ports]>);

#[derive(Default)]
pub struct Rule {
    pub line: usize,
    pub sources: Vec<Rc<Source>>,
    pub(super) targets: Vec<Target>,
    pub(super) capabilities: Vec<String>,
    /// Those that its sources act as at a Kubernetes API server.
    pub(super) kubernetes_groups: Vec<String>,
    pub(super) enforces_recording: bool,
    /// If there are any, only routers with one of these tags carry it.
    pub(super) via: Vec<String>,
    /// It depends on the source's posture, or on something else that no file shows.
    pub(super) is_conditional: bool,
}

impl Rule {
    /// Which parts of a request the rule grants, through the destinations with these indices.
    pub(super) fn grants(&self, targets: &[usize], request: &Request) -> Vec<Grant> {
        let mut grants = Vec::new();
        for &target in targets {
            let (selector, all_ports) = &self.targets[target];
            match &request.traffic {
                Traffic::Capability(name) if &**name == KUBERNETES => {
                    let answer = self.reaches(target, request);
                    grants.extend(self.kubernetes_groups.iter().map(|group| (answer, Extent::Group(group.clone()))));
                }
                Traffic::Capability(name) if self.capabilities.iter().any(|granted| **granted == **name) => {
                    grants.push((self.reaches(target, request), Extent::Whole));
                }
                Traffic::Capability(_) => {}
                Traffic::Port(..) => {
                    let carries = Answer::any(all_ports.iter().map(|ports| ports.allow(&request.traffic)));
                    grants.push((carries.min(self.reaches(target, request)), Extent::Whole));
                }
                Traffic::Any => {
                    for goal in &request.goals {
                        let answer = self.reaches_goal(selector, goal, request);
                        for ports in all_ports.iter().filter(|_| answer != Answer::No) {
                            let extent = Extent::Ports(area(selector, goal), ports.clone());
                            grants.push((answer.min(ports.allow(&Traffic::Any)), extent));
                        }
                    }
                }
            }
        }
        grants.retain(|(answer, _)| *answer != Answer::No);
        grants
    }

    /// Whether the destination with this index matches one of the request's goals.
    pub(super) fn reaches(&self, target: usize, request: &Request) -> Answer {
        Answer::any(request.goals.iter().map(|goal| self.reaches_goal(&self.targets[target].0, goal, request)))
    }

    fn reaches_goal(&self, selector: &Selector, goal: &Goal, request: &Request) -> Answer {
        let answer = reaches(selector, goal).min(self.routes(goal, request));
        if self.is_conditional { answer.min(Answer::Unknown) } else { answer }
    }

    fn routes(&self, goal: &Goal, request: &Request) -> Answer {
        match (goal, &request.router) {
            _ if self.via.is_empty() => Answer::Yes,
            // `via` chooses among routers, and no router stands in front of a peer.
            (Goal::Peer(_), _) => Answer::No,
            (_, Some(tags)) => tags.iter().any(|tag| self.via.contains(tag)).into(),
            (_, None) => Answer::Unknown,
        }
    }
}

fn reaches(selector: &Selector, goal: &Goal) -> Answer {
    match (selector, goal) {
        (_, Goal::Peer(peer)) => selector.covers(peer),
        (Selector::Any, _) | (Selector::Internet, Goal::Internet) => Answer::Yes,
        (Selector::Unknown, _) => Answer::Unknown,
        (Selector::Addresses(addresses), Goal::Subnet(subnet)) => addresses.overlaps(&(*subnet).into()).into(),
        // Whether public addresses and `autogroup:internet` stand in for each other is not documented.
        (Selector::Addresses(addresses), Goal::Internet) if !PRIVATE.covers(addresses) => Answer::Unknown,
        (Selector::Internet, Goal::Subnet(subnet)) if !PRIVATE.covers(&(*subnet).into()) => Answer::Unknown,
        _ => Answer::No,
    }
}

/// The part of a goal that a destination stands for.
fn area(selector: &Selector, goal: &Goal) -> Area {
    match (goal, selector) {
        (Goal::Peer(_), _) => Area::Peer,
        (Goal::Internet, Selector::Addresses(addresses)) => Area::Subnet(Addresses::clone(addresses)),
        (Goal::Internet, _) => Area::Internet,
        (Goal::Subnet(subnet), Selector::Addresses(addresses)) => Area::Subnet(addresses.within(*subnet)),
        (Goal::Subnet(subnet), _) => Area::Subnet((*subnet).into()),
    }
}
