//! The objects that tsk8s does not act on, and that decide what an exposure leads to. Only a review reads them.

use super::addresses;
use super::pods::Pods;
use crate::api::{Key, Kind, Object, Pairs};
use crate::gateway_api::ROUTE_KINDS;
use crate::json::{Json, as_text};
use crate::world::World;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

pub const TRAEFIK_ROUTES: [Kind; 3] = [Kind::IngressRoute, Kind::IngressRouteTcp, Kind::IngressRouteUdp];
/// Those that are also in a `World`, and are taken from there.
const FROM_THE_WORLD: [Kind; 3] = [Kind::Service, Kind::Ingress, Kind::ProxyClass];

#[derive(Clone, Default)]
pub struct Surroundings {
    objects: BTreeMap<Key, Arc<Object>>,
    /// The addresses in the status of objects from files. A `World` ignores a file's status.
    in_files: HashMap<Key, Vec<String>>,
    /// The kinds that were listed in full from the live cluster.
    pub listed: BTreeSet<Kind>,
    /// The kind and name of each object that has a marker, and that tsk8s cannot follow.
    pub unfollowed: BTreeSet<(String, String)>,
}

impl Surroundings {
    /// Whether a file's objects of this kind belong here, and not in a `World`.
    pub fn holds(kind: Kind) -> bool {
        let shared = [Kind::Namespace, Kind::IngressClass, Kind::BackendSlice, Kind::Endpoints];
        kind.is_for_review() || kind.makes_pods() || shared.contains(&kind)
    }

    /// The kind with this group and name, in any version, if it is one that belongs here.
    pub fn kind_named(group: &str, name: &str) -> Option<Kind> {
        let has_group = |kind: Kind| {
            kind.group() == group || kind.older_api_versions().iter().any(|it| it.split('/').next() == Some(group))
        };
        Kind::all().find(|kind| kind.name() == name && Surroundings::holds(*kind) && has_group(*kind))
    }

    /// A Gateway API route, or one of Traefik's.
    pub fn is_route(kind: Kind) -> bool {
        ROUTE_KINDS.contains(&kind) || TRAEFIK_ROUTES.contains(&kind)
    }

    /// Cuts a live object down to what is read of it.
    pub fn trimmed(mut object: Object) -> Object {
        if object.key.kind.makes_pods() {
            object.set_body(&json!({"pods": Pods::of(&object.to_value())}));
            (object.meta.labels, object.meta.annotations) = Default::default();
        }
        object
    }

    pub fn add_live(&mut self, kind: Kind, objects: Vec<Object>) {
        self.listed.insert(kind);
        // A Job that a CronJob created is left out, since the CronJob is listed.
        let is_its_own = |object: &Object| kind != Kind::Job || object.meta.owner_references.is_empty();
        self.objects.extend(objects.into_iter().filter(is_its_own).map(|it| (it.key.clone(), Arc::new(it))));
    }

    /// Applies a file's object on top of the stored one, whose status is kept.
    pub fn lay(&mut self, key: &Key, mut value: Value) {
        let held = self.objects.get(key).map(|held| held.status_value()).unwrap_or_default();
        let texts = |field: &str| Pairs::from_iter(value.pairs(field).map(|(name, it)| (name.clone(), as_text(it))));
        let (labels, annotations) = (texts("metadata.labels"), texts("metadata.annotations"));
        if key.kind.makes_pods() && value["pods"].is_null() {
            value = json!({"pods": Pods::of(&value)});
        } else if !held.is_null() {
            value.put("status", held);
        }
        value.put("metadata", json!({}));
        let mut object = Object::from_value(key.kind, value);
        (object.key, object.meta.labels, object.meta.annotations) = (key.clone(), labels, annotations);
        self.objects.insert(key.clone(), Arc::new(object));
    }

    pub fn remove(&mut self, key: &Key) {
        self.objects.remove(key);
    }

    pub fn note_status(&mut self, key: &Key, status: &Value) {
        self.in_files.entry(key.clone()).or_default().extend(addresses::in_status(status));
    }

    pub fn with(mut self, world: &World) -> Surroundings {
        let objects = FROM_THE_WORLD.into_iter().flat_map(|kind| world.all(kind));
        self.objects.extend(objects.map(|object| (object.key.clone(), object.clone())));
        self
    }

    /// Copies from `lender` the wanted objects that are missing here.
    pub fn borrow_from(&mut self, lender: &Surroundings, is_wanted: impl Fn(&Key) -> bool) {
        for (key, object) in lender.objects.iter().filter(|(key, _)| is_wanted(key)) {
            self.objects.entry(key.clone()).or_insert_with(|| object.clone());
        }
        self.unfollowed.extend(lender.unfollowed.iter().cloned());
    }

    /// What is being deleted counts as gone, here and in `all`.
    pub(super) fn get(&self, key: &Key) -> Option<&Object> {
        self.objects.get(key).map(AsRef::as_ref).filter(|object| !object.is_deleting())
    }

    pub(super) fn all(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        let objects = self.objects.range(kind.key("", "")..).take_while(move |(key, _)| key.kind == kind);
        objects.map(|(_, object)| object.as_ref()).filter(|object| !object.is_deleting())
    }

    /// Every route object, Ingresses included.
    pub(super) fn routes(&self) -> impl Iterator<Item = &Object> {
        ROUTE_KINDS.into_iter().chain(TRAEFIK_ROUTES).chain([Kind::Ingress]).flat_map(|kind| self.all(kind))
    }

    pub(super) fn has_gateways_or_routes(&self) -> bool {
        let kinds = Kind::all().filter(|kind| kind.is_for_review() && !kind.makes_pods());
        kinds.chain([Kind::IngressClass]).any(|it| self.all(it).next().is_some())
    }

    /// The names and addresses in its status.
    pub(super) fn published_addresses(&self, object: &Object) -> Vec<String> {
        let mut all = self.in_files.get(&object.key).cloned().unwrap_or_default();
        if object.body_text().contains(r#""status""#) {
            all.extend(addresses::in_status(&object.status_value()));
        }
        all
    }
}
