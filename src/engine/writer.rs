//! The loop against the real thing: applies each round and folds the replies into the `World`.

use super::apply::{Applier, Effect, WriteError};
use super::converge::{Stage, converge};
use super::{Remote, learn};
use crate::api::{Key, Kind, Meta, Part};
use crate::plan::{Change, Op, Options, Plan, Resource, Round, Target, diff};
use crate::shutdown::Shutdown;
use crate::text::{digest, printable};
use crate::time::later;
use crate::world::{Failure, Gap, Need, Source, World};
use futures::StreamExt;
use jiff::Timestamp;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;
use tokio::time::Instant;

const MAX_CONFLICTS: u32 = 6;

/// Takes in what watches have seen.
pub(super) type Feed<'a> = &'a mut dyn FnMut(&mut World, &mut Vec<(Key, String)>) -> bool;

pub struct Writer<'a, R> {
    pub remote: &'a R,
    pub shutdown: &'a Shutdown,
    pub concurrency: usize,
    /// How long to wait for Pods to go. What is left then is the next run's.
    pub patience: Duration,
}

struct Pass<'a, 'f, R> {
    writer: &'a Writer<'a, R>,
    feed: Option<Feed<'f>>,
    /// Objects that we deleted, by UID, which a late watch event must not bring back.
    buried: Vec<(Key, String)>,
    conflicts: HashMap<Key, u32>,
    /// The resources for which this run has written.
    written: HashSet<Key>,
    waiting_since: Option<Instant>,
    gaps: Vec<Gap>,
}

impl<R: Remote> Writer<'_, R> {
    /// Returns what was done.
    pub async fn apply(&self, world: &mut World, options: &Options) -> Plan {
        self.apply_fed(world, options, None).await
    }

    pub(super) async fn apply_fed(&self, world: &mut World, options: &Options, feed: Option<Feed<'_>>) -> Plan {
        let (buried, conflicts, written, gaps) = Default::default();
        let mut pass = Pass { writer: self, feed, buried, conflicts, written, waiting_since: None, gaps };
        let mut plan = converge(world, options, &mut pass).await;
        pass.catch_up_last(world);
        plan.gaps.extend(pass.gaps);
        plan
    }

    /// Returns how many of the changes were made.
    async fn apply_resource(&self, resource: &Resource) -> (usize, Vec<Effect>, Option<WriteError>) {
        let mut applier = Applier::new(self.remote);
        for (done, change) in resource.changes.iter().enumerate() {
            if self.shutdown.reason().is_some() {
                return (done, applier.effects, None);
            }
            if let Err(error) = applier.apply(change).await {
                return (done, applier.effects, Some(error));
            }
        }
        (resource.changes.len(), applier.effects, None)
    }
}

/// If a further write fails, such as the report of the first failure, both are told.
fn fail(world: &mut World, key: &Key, change: &Change, message: String) {
    let new = || Failure { message: String::new(), targets: Vec::new() };
    let failure = world.failures.entry(key.clone()).or_insert_with(new);
    failure.message = if failure.message.is_empty() { message } else { format!("{}; {message}", failure.message) };
    if let Target::Object(target, part) = change.target() {
        failure.targets.push((target, part));
    }
}

/// The same for two writes that would leave the same behind, but for the time in a status.
fn content(change: &Change) -> String {
    let content = match &change.op {
        Op::Update { part: Part::Status, .. } => format!("{:?}", diff::fields(change)),
        Op::Create(object) | Op::Update { after: object, .. } => {
            let Meta { uid, labels, annotations, finalizers, owner_references, .. } = &object.meta;
            format!("{uid}{labels:?}{annotations:?}{finalizers:?}{owner_references:?}{}", object.body_text())
        }
        Op::Delete(_) | Op::RevokeKey { .. } => String::new(),
        Op::DeleteDevice { device, .. } => device.node_id.clone(),
        Op::Retag { tags, .. } => tags.join(","),
        Op::Service { after, .. } => format!("{after:?}"),
    };
    digest(content, 16)
}

impl<R: Remote> Pass<'_, '_, R> {
    /// Hands over the last tombstones, when the loop ended before another round.
    fn catch_up_last(&mut self, world: &mut World) {
        if let Some(feed) = self.feed.as_mut().filter(|_| !self.buried.is_empty()) {
            feed(world, &mut self.buried);
        }
    }

    async fn apply_all(&mut self, world: &mut World, resources: &mut [Resource]) {
        let writer = self.writer;
        for resource in resources.iter_mut() {
            let is_undone = |change: &Change| {
                world.history.is_backed_off(&change.target().to_string(), || content(change), world.now)
            };
            if let Some(undone) = resource.changes.iter().position(is_undone) {
                let why = format!(
                    "{} does not keep what is written; look for another controller or a webhook that undoes it",
                    resource.changes[undone].target()
                );
                fail(world, &resource.key, &resource.changes[undone], why);
                resource.changes.clear();
            }
        }
        let busy = resources.iter_mut().filter(|resource| !resource.changes.is_empty());
        let mut results = futures::stream::iter(busy)
            .map(async |resource| (writer.apply_resource(resource).await, resource))
            .buffer_unordered(writer.concurrency);
        while let Some(((done, effects, error), resource)) = results.next().await {
            effects.into_iter().for_each(|effect| self.fold(world, effect));
            if let Some(error) = error {
                self.take_error(world, &resource.key, &resource.changes[done], error);
            }
            resource.changes.truncate(done);
            for change in &mut resource.changes {
                self.written.insert(resource.key.clone());
                world.history.note_write(change.target().to_string(), || content(change), world.now);
                if let Some(stored) =
                    change.object_key().filter(|_| change.is_whole).and_then(|key| world.get(key)).cloned()
                {
                    world.history.note_reply(&stored);
                }
                tracing::debug!("{} {}", change.action().word(), printable(&change.target().to_string()));
                // What was created is in the `World` now, and a second copy would double the memory of a cold start.
                if let Op::Create(object) = &mut change.op {
                    *object = world.get(&object.key).unwrap_or(object).clone();
                }
            }
        }
    }

    fn take_error(&mut self, world: &mut World, key: &Key, change: &Change, error: WriteError) {
        let mut verb = change.action().word();
        if let WriteError::Stale = error {
            let conflicts = self.conflicts.entry(key.clone()).or_default();
            *conflicts += 1;
            if *conflicts < MAX_CONFLICTS {
                return;
            }
            verb = "write";
        }
        fail(world, key, change, format!("cannot {verb} {}: {error}", change.target()));
    }

    fn fold(&mut self, world: &mut World, effect: Effect) {
        let tick = world.next_tick();
        match effect {
            Effect::Stored(object) => world.absorb(*object),
            Effect::Gone(key) => {
                if let (Some(_), Some(object)) = (&self.feed, world.get(&key)) {
                    self.buried.push((key.clone(), object.meta.uid.clone()));
                }
                world.remove(&key);
            }
            Effect::Device(id, device) => drop(world.facts.devices.insert(id, (device, tick))),
            Effect::Service(id, service) => drop(world.facts.services.insert(id, (service, tick))),
            Effect::Key(id, is_usable) => drop(world.facts.keys.insert(id, is_usable)),
            Effect::KeyInDoubt(tailnet) => world.facts.forget(&Need::Keys { tailnet }),
        }
    }

    /// Secrets are read last, so that they hold whatever a Pod wrote before it went.
    async fn reread(&self, world: &mut World, resources: &[Key]) -> Result<(), Gap> {
        let remote = self.writer.remote;
        let failed = |what: &dyn std::fmt::Display, fault| Gap::failed(format!("cannot read {what}: {fault}"));
        let lingering = resources
            .iter()
            .flat_map(|key| world.children(key))
            .map(|(child, _)| child)
            .filter(|child| child.is_deleting());
        let lingering: Vec<Key> = lingering
            .map(|child| child.key.clone())
            .filter(|key| !matches!(key.kind, Kind::Pod | Kind::StatefulSet))
            .collect();
        for key in lingering {
            match remote.get(&key).await.map_err(|fault| failed(&key, fault))? {
                Some(object) => world.absorb(object),
                None => world.remove(&key),
            }
        }
        let mut lists = Vec::new();
        for kind in [Kind::StatefulSet, Kind::Pod, Kind::Secret] {
            let source = Source::within(kind, &world.settings.namespace);
            lists.push((remote.list(&source).await.map_err(|fault| failed(&kind.plural(), fault))?, source));
        }
        lists.into_iter().for_each(|(list, source)| learn::store_list(world, source, Ok(list), false));
        Ok(())
    }
}

impl<R: Remote> Stage for Pass<'_, '_, R> {
    fn catch_up(&mut self, world: &mut World) -> bool {
        world.now = world.now.max(Timestamp::now());
        let goes_on = self.feed.as_mut().is_none_or(|feed| feed(world, &mut self.buried));
        goes_on && self.writer.shutdown.reason().is_none()
    }

    async fn learn(&mut self, world: &mut World, needs: BTreeSet<Need>) {
        let _ = self.writer.shutdown.unless(learn::all(self.writer.remote, world, needs)).await;
    }

    async fn perform(&mut self, world: &mut World, round: &mut Round) {
        self.apply_all(world, round.ledger.as_mut_slice()).await;
        self.apply_all(world, &mut round.resources).await;
    }

    async fn await_deletions(&mut self, world: &mut World, resources: &[Key]) -> bool {
        let waited = self.waiting_since.get_or_insert_with(Instant::now).elapsed();
        // What has been stuck since an earlier run would hold up every run.
        let is_recent = |time: Timestamp| later(time, self.writer.patience) > world.now;
        let is_under_way = |key: &Key| {
            self.written.contains(key)
                || world.children(key).any(|(child, _)| child.meta.deleted.is_some_and(is_recent))
        };
        if self.feed.is_some() || waited >= self.writer.patience || !resources.iter().any(is_under_way) {
            return false;
        }
        let wait = async {
            tokio::time::sleep((waited / 4).clamp(Duration::from_millis(100), Duration::from_secs(2))).await;
            self.reread(world, resources).await
        };
        match self.writer.shutdown.unless(wait).await {
            Ok(Ok(())) => return true,
            Ok(Err(gap)) => self.gaps.push(gap),
            Err(_) => {}
        }
        false
    }
}
