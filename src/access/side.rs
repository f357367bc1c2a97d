//! All that is open, before or after a change.

use super::behind::{self, Addresses, Route};
use crate::api::{Key, Kind, placeholder};
use crate::plan::Plan;
use crate::proxy::Obstacle;
use crate::reconcilers::exposure::{Exposure, Way};
use crate::reconcilers::{Offer, Survey, Verdict, Wish};
use crate::world::{Gap, World};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default)]
pub struct Side {
    pub(super) offers: BTreeMap<Key, Offer>,
    /// What lies behind ingress controllers and Gateways.
    pub(super) behind: Vec<Exposure>,
    /// The namespace rule against which a resource keeps its offer.
    pub(super) forbidden: BTreeMap<Key, String>,
}

/// What access depends on in a `World`, taken before a preview changes that.
pub struct Snapshot {
    survey: Survey,
    routes: Vec<Route>,
}

impl Snapshot {
    pub fn of(world: &World) -> Snapshot {
        Snapshot { survey: Survey::of(world), routes: Vec::new() }
    }

    /// Also with what lies behind the exposed Services.
    pub fn looking_behind(world: &World, addresses: &Addresses) -> Snapshot {
        let survey = Survey::of(world);
        let wished = survey.wishes.values().filter_map(Wish::offer);
        let exposures = wished.chain(survey.served.values()).flat_map(|offer| &offer.exposures);
        let routes = behind::routes(world, addresses, exposures.filter(|it| it.way == Way::Service));
        Snapshot { survey, routes }
    }

    /// What could not be read of the proxies' config.
    pub fn gaps(&self) -> &BTreeSet<Gap> {
        &self.survey.gaps
    }

    /// What the proxies are configured to serve.
    pub fn served(&self) -> Side {
        self.finished(self.survey.served.clone())
    }

    /// What they will serve once `plan` has been applied and all that it starts has come up.
    pub fn after(&self, plan: &Plan) -> Side {
        let (mut offers, served) = (BTreeMap::new(), &self.survey.served);
        for key in BTreeSet::from_iter(self.survey.wishes.keys().chain(served.keys())) {
            let resource = plan.resources.get(key).filter(|resource| resource.is_ours);
            let offer = match resource.map(|resource| &resource.verdict) {
                Some(Verdict::Removed) => None,
                Some(Verdict::Paused) | None => served.get(key),
                Some(Verdict::NotReady(Obstacle::Failed(_))) if resource.is_some_and(|it| it.is_stopped) => {
                    served.get(key)
                }
                Some(_) if !self.survey.wishes.contains_key(key) => served.get(key),
                Some(_) => self.granted(key, plan).or(served.get(key)),
            };
            offers.extend(offer.map(|offer| (key.clone(), offer.clone())));
        }
        self.finished(offers)
    }

    /// What the resources ask for, paused or not. One that cannot be served has what it has in `kept`.
    pub fn wished(&self, plan: &Plan, kept: &Side) -> Side {
        let offer = |key: &Key| Some((key.clone(), self.granted(key, plan).or(kept.offers.get(key))?.clone()));
        self.finished(self.survey.wishes.keys().filter_map(offer).collect())
    }

    /// `None` for a resource that is stopped, and so keeps what it has.
    fn granted(&self, key: &Key, plan: &Plan) -> Option<&Offer> {
        let is_invalid = |key: &Key| {
            plan.resources
                .get(key)
                .is_some_and(|it| it.is_stopped && matches!(it.verdict.obstacle(), Some(Obstacle::Invalid(_))))
        };
        let offer = self.survey.wishes.get(key)?.offer()?;
        let is_usable = |used: &Key| match used.kind {
            _ if !self.survey.wishes.contains_key(used) => false,
            // A group's own trouble does not stop its members. Those that need a Tailscale Service wait for a Pod.
            Kind::ProxyGroup => {
                let has_pods =
                    self.granted(used, plan).or(self.survey.served.get(used)).is_some_and(|it| !it.devices.is_empty());
                has_pods || offer.exposures.iter().all(|exposure| exposure.service.is_none())
            }
            _ => !is_invalid(used),
        };
        let mut seen = offer.uses.iter().filter(|used| !self.survey.unseen.contains(used));
        (!is_invalid(key) && seen.all(is_usable)).then_some(offer)
    }

    fn finished(&self, offers: BTreeMap<Key, Offer>) -> Side {
        let offers = Side::carried(offers, &self.survey.unseen);
        // Another offer than the one that is served has been granted, and so keeps to the rule.
        let is_kept = |key: &Key| {
            offers.get(key) == self.survey.served.get(key)
                || self.survey.wishes.get(key).and_then(Wish::offer).is_none()
        };
        let mut forbidden = self.survey.forbidden.clone();
        forbidden.retain(|key, _| is_kept(key));
        Side { behind: behind::exposures(&self.routes, &offers), offers, forbidden }
    }
}

impl Side {
    /// A member has only what its group can carry. `unseen` groups are taken to run.
    pub(super) fn carried(mut offers: BTreeMap<Key, Offer>, unseen: &BTreeSet<Key>) -> BTreeMap<Key, Offer> {
        let running = offers.values().filter(|it| it.resource.kind == Kind::ProxyGroup && !it.devices.is_empty());
        let mut groups = BTreeMap::from_iter(running.map(|group| (group.resource.clone(), group.tags.clone())));
        groups.extend(unseen.iter().map(|key| (key.clone(), vec![placeholder::unknown().to_owned()])));
        for offer in offers.values_mut() {
            offer
                .exposures
                .retain(|exposure| exposure.proxy == exposure.resource || groups.contains_key(&exposure.proxy));
            for exposure in offer.exposures.iter_mut().filter(|it| it.way == Way::Egress && it.proxy != it.resource) {
                exposure.tags.clone_from(&groups[&exposure.proxy]);
            }
        }
        offers
    }

    pub fn exposures(&self) -> impl Iterator<Item = &Exposure> {
        self.offers.values().flat_map(|offer| &offer.exposures).chain(&self.behind)
    }
}
