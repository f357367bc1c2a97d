//! Runs a policy's own `tests` against the exposures that they are about.

use super::findings::Finding;
use super::judge::Judge;
use super::side::Side;
use crate::api::{Key, validate};
use crate::policy::{Answer, Assertion, Goal, Identity, Peer, Policy, PrefixMap, Request, Subject, Traffic};
use crate::reconcilers::exposures::exposure::Way;
use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub struct Results {
    pub failed: Vec<Finding>,
    /// The tests that cannot be decided, each with the reason.
    pub undecided: BTreeSet<String>,
}

/// The requests that reach one tailnet's exposures, indexed by the destinations that a test can name.
#[derive(Default)]
struct Subjects<'a> {
    /// By a tag or a Tailscale Service, in lower case. Many resources can share one request.
    by_name: HashMap<String, HashMap<Request, Vec<&'a Key>>>,
    /// Each route, with its resource and the tags of its router.
    routes: PrefixMap<(&'a Key, &'a [String])>,
}

impl Judge<'_> {
    pub fn run_tests(&self, side: &Side) -> Results {
        let mut results = Results::default();
        for (tailnet, rules) in self.tailnets {
            let Some(policy) = rules.policy.as_deref().filter(|policy| !policy.assertions.is_empty()) else { continue };
            let subjects = self.subjects(side, tailnet);
            policy.assertions.iter().for_each(|it| self.run_one((tailnet, policy), &subjects, it, &mut results));
        }
        results
    }

    fn subjects<'a>(&self, side: &'a Side, tailnet: &str) -> Subjects<'a> {
        let mut subjects = Subjects::default();
        for exposure in
            side.exposures().filter(|it| it.tailnet == tailnet && it.through.is_none() && it.way != Way::Egress)
        {
            let resource = &exposure.resource;
            exposure
                .routes()
                .into_iter()
                .for_each(|route| subjects.routes.insert(route, (resource, &exposure.tags[..])));
            let request = self.request(exposure, &self.proxy(side, exposure));
            for goal in &request.goals {
                let Goal::Peer(peer) = goal else { continue };
                let names = match &peer.identity {
                    Identity::Tagged(tags) => tags.clone(),
                    Identity::Service(name, tags) => [std::slice::from_ref(name), tags].concat(),
                    _ => Vec::new(),
                };
                for name in names {
                    let request = Request { goals: vec![goal.clone()], ..request.clone() };
                    subjects.by_name.entry(name.to_lowercase()).or_default().entry(request).or_default().push(resource);
                }
                peer.addresses
                    .iter()
                    .for_each(|it| subjects.routes.insert((*it).into(), (resource, &exposure.tags[..])));
            }
        }
        subjects
    }

    fn run_one(
        &self,
        (tailnet, policy): (&str, &Policy),
        subjects: &Subjects,
        test: &Assertion,
        results: &mut Results,
    ) {
        let mut asked: Vec<(Request, Vec<&Key>)> = Vec::new();
        let traffic = test.traffic.clone().unwrap_or(Traffic::Any);
        match &test.subject {
            Subject::Tag(name) | Subject::Service(name) => {
                for (request, resources) in subjects.by_name.get(name).into_iter().flatten() {
                    let mut request = request.clone();
                    // For a port that the device answers on, its other tags and its address count too. For any other
                    // port, only the name in the test does.
                    let answers = request.traffic == traffic || request.traffic == Traffic::Any;
                    if !answers && let Subject::Tag(tag) = &test.subject {
                        let peer = Peer { is_new: true, ..Identity::Tagged(vec![tag.clone()]).into() };
                        request.goals = vec![Goal::Peer(peer)];
                    }
                    asked.push((Request { traffic: traffic.clone(), ..request }, resources.clone()));
                }
            }
            Subject::Addresses(prefix) => {
                for (resource, tags) in subjects.routes.containing(*prefix) {
                    let goal = if validate::is_tailnet_address(prefix.addr()) {
                        Goal::Peer(Peer { addresses: vec![prefix.addr()], ..Identity::Tagged(tags.to_vec()).into() })
                    } else {
                        Goal::Subnet(*prefix)
                    };
                    asked.push((
                        Request { goals: vec![goal], traffic: traffic.clone(), router: Some(tags.to_vec()) },
                        vec![resource],
                    ));
                }
            }
            Subject::Other => {}
        }
        for (request, resources) in asked {
            let reach = self.reach(policy, (tailnet.to_owned(), request, None));
            let answers = Vec::from_iter(test.peers.iter().map(|peer| reach.admits(peer)));
            if test.traffic.is_none() {
                results.undecided.insert(format!("{test}, which is not of one TCP, UDP or SCTP port"));
            } else if answers.contains(&Answer::from(!test.must_accept)) {
                let finding = |resource: &Key| Finding {
                    resource: resource.clone(),
                    message: format!("{test} fails"),
                    snippet: String::new(),
                };
                results.failed.extend(resources.into_iter().map(finding));
            } else if answers.contains(&Answer::Unknown) {
                results.undecided.insert(format!("{test}, which depends on a role, a posture or an address"));
            }
        }
    }
}
