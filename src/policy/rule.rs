//! An ACL or a grant.

use super::addresses::PRIVATE;
use super::ports::{Ports, Traffic};
use super::selector::{Answer, Peer, Selector, Source};
use ipnet::IpNet;
use std::rc::Rc;

/// Where a connection goes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    Peer(Peer),
    /// Any part of it will do.
    Subnet(IpNet),
    Internet,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    /// Any of them will do.
    pub goals: Vec<Goal>,
    pub traffic: Traffic,
    /// The tags of the device that routes to a subnet or the internet, if that is known.
    pub router: Option<Vec<String>>,
}

pub type Target = (Selector, Rc<[Ports]>);

pub struct Rule {
    pub line: usize,
    pub sources: Vec<Rc<Source>>,
    pub(super) targets: Vec<Target>,
    pub(super) capabilities: Vec<String>,
    /// If there are any, only routers with one of these tags carry it.
    pub(super) via: Vec<String>,
    /// It depends on the source's posture, or on something else that no file shows.
    pub(super) is_conditional: bool,
}

impl Rule {
    /// Whether it lets its sources make this request.
    pub fn allows(&self, request: &Request) -> Answer {
        let mut answer = Answer::No;
        for (selector, ports) in &self.targets {
            let carries = match request.traffic {
                Traffic::Capability(name) => self.capabilities.iter().any(|granted| granted == name).into(),
                traffic => Answer::any(ports.iter().map(|ports| ports.allow(traffic))),
            };
            if carries != Answer::No {
                let reaches = request.goals.iter().map(|goal| reaches(selector, goal).min(self.routes(goal, request)));
                answer = answer.max(carries.min(Answer::any(reaches)));
            }
        }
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
        (Selector::Addresses(addresses), Goal::Subnet(subnet)) => addresses.overlaps_prefix(*subnet).into(),
        // Whether public addresses and `autogroup:internet` stand in for each other is not documented.
        (Selector::Addresses(addresses), Goal::Internet) if !PRIVATE.covers(addresses) => Answer::Unknown,
        (Selector::Internet, Goal::Subnet(subnet)) if !PRIVATE.covers(&(*subnet).into()) => Answer::Unknown,
        _ => Answer::No,
    }
}
