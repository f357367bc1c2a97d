//! All that is open, before or after a change.

use super::behind::{Backend, Behind, Doubt, Expected, Reached, Surroundings};
use super::change::identity;
use crate::api::names::annotation;
use crate::api::{Key, Kind, Object, placeholder};
use crate::plan::Plan;
use crate::reconcilers::exposures::exposure::{Destination, Exposure, Way};
use crate::reconcilers::{ExposureInventory, ExposureSet, Requested, ResourceState, for_kind};
use crate::workloads::NotReadyReason;
use crate::world::{ReadGap, World};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

#[derive(Clone, Default)]
pub struct Side {
    pub(super) sets: BTreeMap<Key, ExposureSet>,
    /// What lies behind ingress controllers and Gateways.
    pub reached: Reached,
    /// For each resource that keeps exposures against a namespace rule, that rule.
    pub(super) forbidden: BTreeMap<Key, String>,
    scene: Option<Rc<Scene>>,
}

/// What lies behind the ways in. The commands that write do not read this.
struct Scene {
    behind: Behind,
    /// The ProxyClass of each resource that has proxies.
    classes: HashMap<Key, Key>,
}

/// Everything in a `World` that access depends on, captured before a preview changes that `World`.
pub struct Snapshot {
    inventory: ExposureInventory,
    scene: Option<Rc<Scene>>,
    /// The exposures of the cluster that these objects would join.
    borrowed: BTreeMap<Key, ExposureSet>,
}

/// The exposures of a Gateway's Service, attributed to the Gateway.
fn of_gateway(mut set: ExposureSet, Expected { gateway, service, is_shared }: &Expected) -> ExposureSet {
    let has_a_name = service.meta.annotations.contains_key(annotation::HOSTNAME);
    for exposure in &mut set.exposures {
        if exposure.proxy == exposure.resource {
            exposure.proxy = gateway.clone();
        }
        (exposure.resource, exposure.to) = (gateway.clone(), Destination::named(gateway.to_string()));
        if !has_a_name {
            exposure.name = placeholder::unknown().into();
            exposure.service = exposure.service.as_ref().map(|_| format!("svc:{}", exposure.name));
        }
    }
    if *is_shared {
        // The device stays for as long as any Gateway of the class does.
        set.devices.clear();
    } else if !has_a_name {
        set.devices.fill(format!("of {gateway}"));
    }
    ExposureSet { resource: gateway.clone(), ..set }
}

/// The parts of each exposure that its own resource decides. The rest changes when a backend comes or goes.
fn as_written(set: &ExposureSet) -> BTreeSet<impl Ord> {
    BTreeSet::from_iter(set.exposures.iter().map(|it| (identity(it), &it.to.name, it.is_public, &it.tags)))
}

/// Egress through a ProxyGroup has the group's tags, which are unknown until there is such a group.
fn leave_by_their_groups<'a>(set: &mut ExposureSet, tags_of: impl Fn(&Key) -> Option<&'a Vec<String>>) {
    for exposure in set.exposures.iter_mut().filter(|it| it.way == Way::Egress && it.proxy != it.resource) {
        exposure.tags = tags_of(&exposure.proxy).cloned().unwrap_or_else(|| vec![placeholder::unknown().to_owned()]);
    }
}

impl Snapshot {
    pub fn of(world: &World) -> Snapshot {
        Snapshot { inventory: ExposureInventory::of(world), scene: None, borrowed: BTreeMap::new() }
    }

    /// Also with what lies behind each way in.
    pub fn looking_behind(world: &World, surroundings: Surroundings) -> Snapshot {
        let is_ours = |object: &Object| {
            let held =
                if object.key.kind == Kind::Ingress { Some(object) } else { world.get(&object.key).map(AsRef::as_ref) };
            held.zip(for_kind(object.key.kind)).is_some_and(|(held, ours)| ours.serves(world, held))
        };
        let (mut behind, expected) = Behind::of(surroundings.with(world), is_ours);
        let (mut inventory, sets) =
            ExposureInventory::expecting(world, &Vec::from_iter(expected.iter().map(|it| &it.service)));
        for (expected, set) in expected.iter().zip(sets) {
            match set {
                Some(Ok(set)) => {
                    // The Gateway's controller creates this, and not a run of tsk8s, so it counts as both served and
                    // requested.
                    let set = of_gateway(set, expected);
                    inventory.served.insert(expected.gateway.clone(), set.clone());
                    inventory.requests.insert(expected.gateway.clone(), Requested::Exposures(Box::new(set)));
                }
                Some(Err(not_ready)) => {
                    let detail = ResourceState::NotReady(not_ready).detail();
                    behind.doubt_gateway(expected, &format!("asks for a Service that cannot be planned: {detail}"));
                }
                None => {}
            }
        }
        let class_of = |set: &ExposureSet| {
            Some((set.resource.clone(), set.uses.iter().find(|used| used.kind == Kind::ProxyClass)?.clone()))
        };
        let classes = inventory.requests.values().filter_map(Requested::exposures).filter_map(class_of).collect();
        Snapshot { inventory, scene: Some(Rc::new(Scene { behind, classes })), borrowed: BTreeMap::new() }
    }

    /// For objects that would be added to the cluster of `lender`. They can use each of its objects that `is_wanted`
    /// accepts.
    pub fn joining(world: &World, mut own: Surroundings, lender: &Side, is_wanted: impl Fn(&Key) -> bool) -> Snapshot {
        lender.scene.iter().for_each(|scene| own.borrow_from(&scene.behind.surroundings, &is_wanted));
        let mut borrowed = lender.sets.clone();
        borrowed.retain(|key, _| is_wanted(key));
        Snapshot { borrowed, ..Snapshot::looking_behind(world, own) }
    }

    /// For a list of what is open now: a retag that is still to come does not count.
    pub fn go_by_tags_of_devices(&mut self) {
        self.inventory.go_by_tags_of_devices(true);
    }

    /// What could not be read of the proxies' config.
    pub fn gaps(&self) -> &BTreeSet<ReadGap> {
        &self.inventory.gaps
    }

    /// What the proxies are configured to serve.
    pub fn served(&self) -> Side {
        self.finished(self.inventory.served.clone())
    }

    /// What they will serve once `plan` has been applied and all that it starts has come up.
    pub fn after(&self, plan: &Plan) -> Side {
        let (mut sets, served) = (BTreeMap::new(), &self.inventory.served);
        for key in BTreeSet::from_iter(self.inventory.requests.keys().chain(served.keys())) {
            let resource = plan.resources.get(key).filter(|resource| resource.is_ours);
            let kept = self.inventory.once_closed.get(key).or(served.get(key));
            if let Some(mut set) = served.get(key).filter(|_| self.inventory.departed.contains(key)).cloned() {
                // Its Gateways close it, unless they are left as they are.
                let is_planned =
                    |gateway: &Key| plan.resources.get(gateway).is_some_and(|it| it.state != ResourceState::Paused);
                set.exposures.retain(|exposure| !is_planned(&exposure.proxy));
                sets.insert(key.clone(), set);
                continue;
            }
            let set = match resource.map(|resource| &resource.state) {
                Some(ResourceState::Removed) => None,
                Some(ResourceState::Paused) | None => served.get(key),
                Some(ResourceState::NotReady(NotReadyReason::Failed(_)))
                    if resource.is_some_and(|it| it.is_stopped) =>
                {
                    kept
                }
                Some(_) if !self.inventory.requests.contains_key(key) => kept,
                Some(_) => self.granted(key, plan).or(kept),
            };
            sets.extend(set.map(|set| (key.clone(), set.clone())));
        }
        self.finished(sets)
    }

    /// What the resources ask for, paused or not. A resource that cannot be served keeps what it has in `kept`.
    pub fn as_requested(&self, plan: &Plan, kept: &Side) -> Side {
        self.finished(self.requested_exposures(plan, kept))
    }

    /// As `as_requested`, and with all that is newly asked for since `earlier`, whatever it waits for: a backend, a class, a
    /// group or a name. Once that comes, it opens with no further review.
    pub fn requested_since(&self, earlier: &Snapshot, plan: &Plan, kept: &Side) -> Side {
        let mut sets = Side::carried(self.requested_exposures(plan, kept), &self.inventory.unseen);
        for (key, requested) in &self.inventory.requests {
            if requested.exposures().is_some_and(|set| set.awaited.is_empty() && sets.get(key) == Some(set)) {
                continue;
            }
            let Some(mut request) = requested.request() else { continue };
            let before = earlier.inventory.requests.get(key).and_then(Requested::request);
            if before.is_some_and(|before| as_written(&before) == as_written(&request)) {
                continue;
            }
            leave_by_their_groups(&mut request, |group| sets.get(group).map(|group| &group.tags));
            // What the resource already has stays open while it waits.
            let asked_for = BTreeSet::from_iter(request.exposures.iter().map(identity));
            let mut held = sets.remove(key).map(|set| set.exposures).unwrap_or_default();
            held.retain(|exposure| !asked_for.contains(&identity(exposure)));
            request.exposures.append(&mut held);
            sets.insert(key.clone(), request);
        }
        self.with_what_lies_behind(sets)
    }

    fn requested_exposures(&self, plan: &Plan, kept: &Side) -> BTreeMap<Key, ExposureSet> {
        let set = |key: &Key| {
            let set = self.granted(key, plan).or(self.inventory.once_closed.get(key)).or(kept.sets.get(key))?;
            Some((key.clone(), set.clone()))
        };
        self.inventory.requests.keys().filter_map(set).collect()
    }

    /// `None` for a resource that is stopped, and so keeps what it has.
    fn granted(&self, key: &Key, plan: &Plan) -> Option<&ExposureSet> {
        let is_invalid = |key: &Key| {
            plan.resources.get(key).is_some_and(|it| {
                it.is_stopped && matches!(it.state.not_ready_reason(), Some(NotReadyReason::Invalid(_)))
            })
        };
        let set = self.inventory.requests.get(key)?.exposures()?;
        let is_usable = |used: &Key| match used.kind {
            _ if !self.inventory.requests.contains_key(used) => false,
            // An invalid group does not stop its members. Those that need a Tailscale Service wait for one of its Pods.
            Kind::ProxyGroup => {
                let has_pods = self
                    .granted(used, plan)
                    .or(self.inventory.served.get(used))
                    .is_some_and(|it| !it.devices.is_empty());
                has_pods || set.exposures.iter().all(|exposure| exposure.service.is_none())
            }
            _ => !is_invalid(used),
        };
        let mut seen = set.uses.iter().filter(|used| !self.inventory.unseen.contains(used));
        (!is_invalid(key) && seen.all(is_usable)).then_some(set)
    }

    fn finished(&self, sets: BTreeMap<Key, ExposureSet>) -> Side {
        self.with_what_lies_behind(Side::carried(sets, &self.inventory.unseen))
    }

    fn with_what_lies_behind(&self, mut sets: BTreeMap<Key, ExposureSet>) -> Side {
        sets.extend(self.borrowed.clone());
        // If the plan grants other exposures than those now served, they comply with the rule.
        let is_kept = |key: &Key| {
            sets.get(key) == self.inventory.served.get(key)
                || self.inventory.requests.get(key).and_then(Requested::exposures).is_none()
        };
        let mut forbidden = self.inventory.forbidden.clone();
        forbidden.retain(|key, _| is_kept(key));
        let reached = self.scene.as_ref().map(|scene| scene.behind.reached_through(&sets)).unwrap_or_default();
        Side { reached, sets, forbidden, scene: self.scene.clone() }
    }
}

impl Side {
    pub(super) fn of(sets: BTreeMap<Key, ExposureSet>) -> Side {
        Side { sets: Side::carried(sets, &BTreeSet::new()), ..Side::default() }
    }

    /// Drops the exposures of members whose group or Gateway has no replica. Groups in `unseen` are assumed to be running.
    fn carried(mut sets: BTreeMap<Key, ExposureSet>, unseen: &BTreeSet<Key>) -> BTreeMap<Key, ExposureSet> {
        let running = sets
            .values()
            .filter(|it| matches!(it.resource.kind, Kind::ProxyGroup | Kind::Gateway) && !it.devices.is_empty());
        let mut groups = BTreeMap::from_iter(running.map(|group| (group.resource.clone(), group.tags.clone())));
        groups.extend(unseen.iter().map(|key| (key.clone(), vec![placeholder::unknown().to_owned()])));
        for set in sets.values_mut() {
            set.exposures
                .retain(|exposure| exposure.proxy == exposure.resource || groups.contains_key(&exposure.proxy));
            leave_by_their_groups(set, |group| groups.get(group));
        }
        sets
    }

    pub fn exposures(&self) -> impl Iterator<Item = &Exposure> {
        self.sets.values().flat_map(|set| &set.exposures).chain(&self.reached.exposures)
    }

    /// The resources that have anything on a tailnet.
    pub fn resources(&self) -> impl Iterator<Item = &Key> {
        self.sets.keys()
    }

    pub(super) fn backends_of(&self, exposure: &Exposure) -> Rc<[Backend]> {
        let Some(scene) = &self.scene else { return Rc::default() };
        // A redirected proxy is reported once, and not with each route behind it.
        let class = scene.classes.get(&exposure.proxy).filter(|_| exposure.through.is_none());
        scene.behind.backends.of(&exposure.to, class)
    }

    /// The doubts about objects that `other` does not have in the same form.
    pub fn doubts_beyond(&self, other: &Side) -> Vec<&Doubt> {
        let scene = other.scene.as_ref().filter(|_| !self.reached.doubts.is_empty());
        let known: HashSet<String> = scene.map(|scene| scene.behind.digests()).unwrap_or_default();
        self.reached.doubts.iter().filter(|doubt| !known.contains(&doubt.digest)).collect()
    }
}
