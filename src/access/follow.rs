//! Follows what is open while `watch` runs, at a cost that depends on what has changed.

use super::change::{self, AccessChange};
use super::judge::{Judge, Tailnets};
use super::side::Side;
use crate::api::{Key, Kind, names};
use crate::reconcilers::{Offer, built_in_proxy};
use crate::world::World;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Follower {
    /// `None` until the first offers come, which are no change.
    told: Option<BTreeMap<Key, Offer>>,
    news: BTreeMap<Key, Option<Offer>>,
}

impl Follower {
    pub fn add(&mut self, world: &World, mut offers: Vec<(Key, Option<Offer>)>) {
        offers.push((world.local_key(Kind::ConfigMap, names::SETTINGS), built_in_proxy(world)));
        match self.told {
            Some(_) => self.news.extend(offers),
            None => self.told = Some(offers.into_iter().filter_map(|(key, offer)| Some((key, offer?))).collect()),
        }
    }

    /// Those since the last call.
    pub fn take_changes(&mut self, world: &World) -> Vec<AccessChange> {
        let (Some(told), mut news) = (&mut self.told, std::mem::take(&mut self.news)) else { return Vec::new() };
        news.retain(|key, offer| told.get(key) != offer.as_ref());
        if news.is_empty() {
            return Vec::new();
        }
        // A member has only what its group can carry.
        let is_affected = |offer: &&Offer| {
            offer.resource.kind == Kind::ProxyGroup || offer.exposures.iter().any(|it| news.contains_key(&it.proxy))
        };
        let affected = told.values().filter(is_affected).map(|offer| &offer.resource);
        let keys = BTreeSet::from_iter(affected.chain(news.keys()).cloned());
        let tailnets = Tailnets::new();
        let judge = Judge::new(world, &tailnets, &[]);
        let entries = |offers: &BTreeMap<Key, Offer>| {
            let offers = keys.iter().filter_map(|key| Some((key.clone(), offers.get(key)?.clone())));
            judge.entries(&Side::of(offers.collect()))
        };
        let before = entries(told);
        for (key, offer) in news {
            _ = if let Some(offer) = offer { told.insert(key, offer) } else { told.remove(&key) };
        }
        change::between(&before, &entries(told))
    }
}
