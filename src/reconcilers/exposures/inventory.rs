//! What each resource asks to have open, and what is open for it now.

use super::closings::exposures_once_closed;
use super::device_tags::DeviceTags;
use super::exposure::{Destination, Exposure, Port, Way};
use super::served;
use crate::api::{Key, Kind, Object, names};
use crate::reconcilers::quotas::rules;
use crate::reconcilers::{Claims, Context, Disposition, Dispositions, ExposureSet, for_kind, pass};
use crate::settings::ProxyMode;
use crate::workloads::NotReadyReason;
use crate::world::{DirtySet, ReadGap, View, World};
use std::collections::{BTreeMap, BTreeSet};

/// What a resource asks for.
#[derive(Clone)]
pub enum Requested {
    Exposures(Box<ExposureSet>),
    /// None of the requested backends can be used yet, so for now the resource keeps what it has.
    AwaitsBackends(Box<ExposureSet>),
    /// The resource breaks a rule or is too invalid to read, so it keeps what it has.
    AsBefore,
}

impl Requested {
    pub fn exposures(&self) -> Option<&ExposureSet> {
        if let Requested::Exposures(set) = self { Some(set) } else { None }
    }

    /// Everything that the resource asks for, including what it still waits for.
    pub fn request(&self) -> Option<ExposureSet> {
        let (Requested::Exposures(set) | Requested::AwaitsBackends(set)) = self else { return None };
        let mut request = ExposureSet::clone(set);
        request.exposures.append(&mut request.awaited);
        Some(request)
    }
}

pub struct ExposureInventory {
    /// Without the resources that are gone, being deleted, or not ours.
    pub requests: BTreeMap<Key, Requested>,
    pub served: BTreeMap<Key, ExposureSet>,
    /// What a stopped resource will serve once it has lost the Funnel, route or exit node that it no longer asks for.
    pub once_closed: BTreeMap<Key, ExposureSet>,
    /// ProxyClasses, ProxyGroups and Tailnets that an offline review assumes to exist.
    pub unseen: BTreeSet<Key>,
    /// The resources that have something on a tailnet against their namespace's rule, each with that rule.
    pub forbidden: BTreeMap<Key, String>,
    /// The routes that a Gateway still serves, although they are gone or no longer ours.
    pub departed: BTreeSet<Key>,
    pub gaps: BTreeSet<ReadGap>,
    device_tags: BTreeMap<Key, DeviceTags>,
}

impl ExposureInventory {
    /// Makes no query, and ignores pauses.
    pub fn of(world: &World) -> ExposureInventory {
        ExposureInventory::expecting(world, &[]).0
    }

    /// Also returns what each of these Services would ask for, if it were made and were ours.
    pub fn expecting(
        world: &World,
        services: &[&Object],
    ) -> (ExposureInventory, Vec<Option<Result<ExposureSet, NotReadyReason>>>) {
        let view = View::new(world, true);
        let recorded = world.ledger().into_iter().flat_map(|ledger| ledger.tailnet_records.keys());
        let mut dispositions = Dispositions::from_iter(
            world.named_parents().chain(recorded).map(|key| (key.clone(), Disposition::OutOfScope)),
        );
        for parent in world.parents() {
            let Some(reconciler) = for_kind(parent.key.kind) else { continue };
            if reconciler.is_served(&view, parent, || dispositions.contains_key(&parent.key)) {
                dispositions.insert(parent.key.clone(), Disposition::Serve);
            }
        }
        let mut claims = Claims::default();
        for key in dispositions.keys() {
            let names = world.get(key).zip(for_kind(key.kind)).map(|(parent, it)| it.names(world, parent));
            claims.set(key, names, &mut DirtySet::of_everything());
        }
        let cx = pass::context(&view, &dispositions, &claims);
        let (mut requests, mut sets, mut once_closed) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for (key, disposition) in &dispositions {
            let requested = if disposition.is_served() { requested_by(&cx, key) } else { None };
            // If the config of a resource that is being deleted cannot be read, its spec is the best guess at what it
            // serves.
            let last_requested =
                if requested.is_none() && cx.world.secrets_unreadable() { requested_by(&cx, key) } else { None };
            sets.extend(
                served_as(&cx, key, requested.as_ref().or(last_requested.as_ref())).map(|set| (key.clone(), set)),
            );
            if let Some(set) = exposures_once_closed(&cx, key, requested.as_ref().and_then(Requested::exposures)) {
                once_closed.insert(key.clone(), set);
            }
            requests.extend(requested.map(|requested| (key.clone(), requested)));
        }
        let routes_of = |gateway: &Key| Vec::from_iter(served::routes_of_gateway(&cx, gateway).keys().cloned());
        let mut departed = BTreeSet::from_iter(cx.running_gateways().iter().flat_map(routes_of));
        departed.retain(|route| !dispositions.contains_key(route));
        sets.extend(departed.iter().map(|route| (route.clone(), served::exposures(&cx, route, None))));
        if let Some(set) = built_in_proxy(world) {
            sets.insert(set.resource.clone(), set.clone());
            requests.insert(set.resource.clone(), Requested::Exposures(Box::new(set)));
        }
        let exposures_of = |service: &&Object| {
            for_kind(Kind::Service).filter(|it| it.serves(world, service)).map(|it| it.exposures(&cx, service))
        };
        let expected = Vec::from_iter(services.iter().map(exposures_of));
        let all = requests.values().filter_map(Requested::exposures).chain(expected.iter().flatten().flatten());
        let used = all.flat_map(|set| &set.uses);
        let unseen = used.filter(|key| world.may_exist_unseen(key)).cloned().collect();
        let broken = |key: &Key| Some((key.clone(), rules::broken_by(&cx, key)?));
        let forbidden = dispositions.keys().filter_map(broken).collect();
        let tags_of = |key: &Key| {
            Some((key.clone(), DeviceTags::of(&cx, key, requests.get(key).and_then(Requested::exposures))?))
        };
        let device_tags = sets.keys().filter_map(tags_of).collect();
        let mut inventory = ExposureInventory {
            requests,
            served: sets,
            once_closed,
            unseen,
            forbidden,
            departed,
            gaps: view.unchecked(),
            device_tags,
        };
        inventory.go_by_tags_of_devices(false);
        (inventory, expected)
    }

    /// Replaces the wanted tags with those that the devices really have. If a run is due to retag a device, its request
    /// keeps the wanted tags, unless `despite_retags` is set.
    pub fn go_by_tags_of_devices(&mut self, despite_retags: bool) {
        for (key, tags) in &self.device_tags {
            self.served.get_mut(key).into_iter().chain(self.once_closed.get_mut(key)).for_each(|set| tags.put_on(set));
            if let Some(Requested::Exposures(set)) = self.requests.get_mut(key)
                && (despite_retags || !tags.is_retag_due)
            {
                tags.put_on(set);
            }
        }
    }
}

/// What the proxies are configured to serve for one resource, if anything.
pub fn served_for(cx: &Context, key: &Key) -> Option<ExposureSet> {
    // All that is served for a route can be read from its Gateways' configs.
    let needs_the_request = cx.is_staying(key) && !key.kind.is_served_route();
    let requested = if needs_the_request { requested_by(cx, key) } else { None };
    served_as(cx, key, requested.as_ref())
}

fn served_as(cx: &Context, key: &Key, requested: Option<&Requested>) -> Option<ExposureSet> {
    let set = served::exposures(cx, key, requested.and_then(Requested::exposures));
    (!set.exposures.is_empty() || !set.devices.is_empty()).then_some(set)
}

fn requested_by(cx: &Context, key: &Key) -> Option<Requested> {
    let (reconciler, parent) = (for_kind(key.kind)?, cx.world.get(key)?);
    let set = rules::check(cx, reconciler, parent).and_then(|()| reconciler.exposures(cx, parent));
    Some(match set {
        Ok(set) if set.exposures.is_empty() && !set.awaited.is_empty() => Requested::AwaitsBackends(Box::new(set)),
        Ok(set) => Requested::Exposures(Box::new(set)),
        Err(_) => Requested::AsBefore,
    })
}

/// The built-in API server proxy. It comes from the settings, and no plan creates or removes its device.
pub fn built_in_proxy(world: &World) -> Option<ExposureSet> {
    let settings = &world.settings;
    let to = Destination::api_server(settings.apiserver_proxy? == ProxyMode::Auth);
    let mut set = ExposureSet::nothing(&world.local_key(Kind::ConfigMap, names::SETTINGS));
    let exposure = set.exposure(Way::KubeApi, &settings.operator_hostname, Port::HTTPS);
    set.exposures.push(Exposure { to, tags: settings.operator_tags.clone(), ..exposure });
    Some(set)
}
