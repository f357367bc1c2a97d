//! Traefik's own kinds of route.

use super::controllers::{Controller, Controllers};
use super::doubt::{Blind, Doubt};
use super::front::{Fronts, Route};
use super::ingresses::class_named;
use super::pods::TRAEFIK;
use super::surroundings::{Surroundings, TRAEFIK_ROUTES};
use super::traefik_rule::{self, Alternative};
use crate::api::names::annotation::INGRESS_CLASS;
use crate::api::{Key, Kind, Object};
use crate::json::lenient_text;
use crate::reconcilers::exposures::exposure::Destination;
use crate::text::{or_default, unless_blank};
use serde::Deserialize;
use std::collections::HashSet;
use std::rc::Rc;

const PROVIDER: &str = "kubernetescrd";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    ingress_class_name: String,
    entry_points: Vec<String>,
    routes: Vec<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Rule {
    r#match: String,
    services: Vec<Reference>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reference {
    kind: String,
    name: String,
    namespace: String,
    #[serde(deserialize_with = "lenient_text")]
    port: String,
}

/// A TraefikService, which shares traffic out among others.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Sharing {
    weighted: Rule,
    highest_random_weight: Rule,
    mirroring: Option<Mirroring>,
}

#[derive(Deserialize)]
struct Mirroring {
    #[serde(flatten)]
    main: Reference,
    #[serde(default)]
    mirrors: Vec<Reference>,
}

pub fn add(fronts: &mut Fronts, surroundings: &Surroundings, controllers: &Controllers) {
    for object in TRAEFIK_ROUTES.into_iter().flat_map(|kind| surroundings.all(kind)) {
        let spec = object.spec::<Spec>().map_err(|error| Blind::malformed(&error));
        let (spec, routes) =
            match spec.and_then(|spec| routes_of(surroundings, &object.key, &spec).map(|it| (spec, it))) {
                Ok(both) => both,
                Err(blind) => {
                    fronts.unplaced.push(Doubt::of(object, blind));
                    continue;
                }
            };
        let running = Vec::from_iter(controllers.named(TRAEFIK).map(|place| &controllers.all[place]));
        if running.is_empty() {
            fronts.unplaced.push(Doubt::of(object, Blind::NoController("Traefik's Service".into())));
        }
        for controller in running.into_iter().filter(|controller| serves(surroundings, controller, object, &spec)) {
            let front = fronts.of_service(surroundings, controller.service);
            let ports = controller.ports_for(&spec.entry_points, object.key.kind == Kind::IngressRouteUdp);
            ports.into_iter().for_each(|port| front.add(port, &routes));
        }
    }
}

fn serves(surroundings: &Surroundings, controller: &Controller, object: &Object, spec: &Spec) -> bool {
    let class =
        unless_blank(&spec.ingress_class_name).or(object.meta.annotations.get(INGRESS_CLASS).map(String::as_str));
    if !controller.has_known_flags() {
        return class.is_none_or(|name| controller.is_of_the_release_of(&class_named(surroundings, name)));
    }
    let only = controller.flag(&format!("providers.{PROVIDER}.ingressclass")).and_then(unless_blank);
    controller.provides(PROVIDER, &object.key.namespace)
        && (class == only || (only.is_none() && class == Some(TRAEFIK)))
}

fn routes_of(surroundings: &Surroundings, key: &Key, spec: &Spec) -> Result<Vec<Rc<Route>>, Blind> {
    let mut routes = Vec::new();
    for (place, rule) in spec.routes.iter().enumerate() {
        let is_udp = key.kind == Kind::IngressRouteUdp;
        let alternatives = if is_udp { Some(vec![Alternative::default()]) } else { traefik_rule::parse(&rule.r#match) };
        let malformed = || {
            Blind::Unreadable(format!(
                "has a rule at spec.routes[{place}].match that tsk8s cannot read; mend or split it"
            ))
        };
        let to = destination(surroundings, &key.namespace, &rule.services);
        for Alternative { host, path, conditions } in alternatives.ok_or_else(malformed)? {
            let path = (key.kind == Kind::IngressRoute).then(|| or_default(&path, "/"));
            routes.push(Rc::new(Route { conditions, ..Route::new(key, &host, path, to.clone()) }));
        }
    }
    Ok(routes)
}

fn destination(surroundings: &Surroundings, namespace: &str, references: &[Reference]) -> Destination {
    let resolved = |it: &Reference, namespace: &str| {
        let kind = if it.kind == Kind::TraefikService.name() { Kind::TraefikService } else { Kind::Service };
        (kind.key(or_default(&it.namespace, namespace), &it.name), it.port.clone())
    };
    let mut waiting = Vec::from_iter(references.iter().map(|it| resolved(it, namespace)));
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    while let Some((key, port)) = waiting.pop() {
        if key.kind == Kind::Service {
            all.push(surroundings.destination(&key, port));
        } else if let Some(sharing) = surroundings.get(&key).and_then(|object| object.spec::<Sharing>().ok()) {
            let mirrors = sharing.mirroring.iter().flat_map(|it| it.mirrors.iter().chain([&it.main]));
            let further =
                sharing.weighted.services.iter().chain(&sharing.highest_random_weight.services).chain(mirrors);
            if seen.insert(key.clone()) {
                waiting.extend(further.map(|it| resolved(it, &key.namespace)));
            }
        } else {
            all.push(Destination::named(if key.name.contains('@') { key.name.to_string() } else { key.to_string() }));
        }
    }
    Destination::of_all(all)
}
