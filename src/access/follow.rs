//! Follows what is open while `watch` runs, at a cost that depends on what has changed.

use super::change::{self, AccessChange};
use super::judge::{Judge, Tailnets};
use super::side::Side;
use crate::api::{Key, Kind, names};
use crate::reconcilers::{ExposureSet, built_in_proxy};
use crate::world::World;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Follower {
    /// `None` until the first round, whose exposures are not logged as changes.
    told: Option<BTreeMap<Key, ExposureSet>>,
    news: BTreeMap<Key, Option<ExposureSet>>,
}

impl Follower {
    pub fn add(&mut self, world: &World, mut sets: Vec<(Key, Option<ExposureSet>)>) {
        sets.push((world.local_key(Kind::ConfigMap, names::SETTINGS), built_in_proxy(world)));
        match self.told {
            Some(_) => self.news.extend(sets),
            None => self.told = Some(sets.into_iter().filter_map(|(key, set)| Some((key, set?))).collect()),
        }
    }

    /// The changes since the last call.
    pub fn take_changes(&mut self, world: &World) -> Vec<AccessChange> {
        let (Some(told), mut news) = (&mut self.told, std::mem::take(&mut self.news)) else { return Vec::new() };
        news.retain(|key, set| told.get(key) != set.as_ref());
        if news.is_empty() {
            return Vec::new();
        }
        // A member has only what its group can carry.
        let is_affected = |set: &&ExposureSet| {
            set.resource.kind == Kind::ProxyGroup || set.exposures.iter().any(|it| news.contains_key(&it.proxy))
        };
        let affected = told.values().filter(is_affected).map(|set| &set.resource);
        let keys = BTreeSet::from_iter(affected.chain(news.keys()).cloned());
        let tailnets = Tailnets::new();
        let judge = Judge::new(world, &tailnets, &[]);
        let entries = |sets: &BTreeMap<Key, ExposureSet>| {
            let sets = keys.iter().filter_map(|key| Some((key.clone(), sets.get(key)?.clone())));
            judge.entries(&Side::of(sets.collect()))
        };
        let before = entries(told);
        for (key, set) in news {
            _ = if let Some(set) = set { told.insert(key, set) } else { told.remove(&key) };
        }
        change::between(&before, &entries(told))
    }
}
