//! The hosts and paths of other controllers' Ingresses.

use super::controllers::{Class, Controller, Controllers};
use super::doubt::{Blind, Doubt};
use super::front::{Fronts, Route};
use super::pods::{INGRESS_NGINX, TRAEFIK};
use super::surroundings::Surroundings;
use crate::api::names::annotation::{INGRESS_CLASS, TRAEFIK_ENTRY_POINTS};
use crate::api::{Key, Kind, Object};
use crate::json::Json;
use crate::reconcilers::exposures::exposure::Destination;
use crate::reconcilers::exposures::exposure::EXACT_PATH;
use crate::reconcilers::port_text;
use crate::text::{or_default, unless_blank};
use k8s_openapi::api::networking::v1::{IngressBackend, IngressSpec};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

const TRAEFIK_CONTROLLER: &str = "traefik.io/ingress-controller";
const NGINX_CONTROLLER: &str = "k8s.io/ingress-nginx";

/// How an Ingress chooses its controller.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Choice {
    Class(String),
    /// The annotation that was used before IngressClasses existed.
    Annotation(String),
    None,
}

impl Choice {
    fn of(ingress: &Object, spec: &IngressSpec) -> Choice {
        match (&spec.ingress_class_name, ingress.meta.annotations.get(INGRESS_CLASS)) {
            (Some(name), _) => Choice::Class(name.clone()),
            (None, Some(name)) => Choice::Annotation(name.clone()),
            (None, None) => Choice::None,
        }
    }

    fn name(&self) -> Option<&str> {
        match self {
            Choice::Class(name) | Choice::Annotation(name) => Some(name),
            Choice::None => None,
        }
    }
}

pub fn class_named(surroundings: &Surroundings, name: &str) -> Class {
    let object = surroundings.get(&Kind::IngressClass.key("", name));
    Class::new(name, object, object.map(Object::body).unwrap_or_default().text("spec.controller"))
}

pub fn add(fronts: &mut Fronts, surroundings: &Surroundings, controllers: &Controllers, ingresses: &[&Object]) {
    add_classes(fronts, surroundings, controllers);
    let mut readable = Vec::new();
    // A new Ingress has no address yet, and will get that of the others of its class.
    let mut by_status: HashMap<Choice, BTreeSet<usize>> = HashMap::new();
    for ingress in ingresses {
        match ingress.spec::<IngressSpec>() {
            Ok(spec) => {
                let (choice, addresses) = (Choice::of(ingress, &spec), surroundings.published_addresses(ingress));
                by_status.entry(choice.clone()).or_default().extend(controllers.at(&addresses));
                readable.push((ingress, spec, choice, addresses));
            }
            Err(error) => fronts.unplaced.push(Doubt::of(ingress, Blind::malformed(&error))),
        }
    }
    let mut candidates: HashMap<Choice, (Option<Class>, BTreeSet<usize>)> = HashMap::new();
    for (ingress, spec, choice, addresses) in readable {
        let (class, running) = candidates.entry(choice.clone()).or_insert_with(|| {
            let class = choice.name().map(|name| class_named(surroundings, name));
            let mut running = class.as_ref().map(|class| controllers.running(class)).unwrap_or_default();
            running.extend([TRAEFIK, INGRESS_NGINX].into_iter().flat_map(|name| controllers.named(name)));
            (class, running)
        });
        let is_missing = matches!(choice, Choice::Class(_))
            && surroundings.listed.contains(&Kind::IngressClass)
            && class.as_ref().is_some_and(|class| class.controller.is_empty());
        let mut serving = if addresses.is_empty() { by_status[&choice].clone() } else { controllers.at(&addresses) };
        serving.extend(running.iter().filter(|place| {
            !is_missing && serves(&controllers.all[**place], &choice, class.as_ref(), &ingress.key.namespace)
        }));
        if serving.is_empty() && !is_missing {
            let what =
                choice.name().map_or("its controller".to_owned(), |name| format!("the controller of the class {name}"));
            fronts.unplaced.push(Doubt::of(ingress, Blind::NoController(what)));
        }
        let routes = routes_of(surroundings, &ingress.key, &spec);
        let chosen = ingress.meta.annotations.get(TRAEFIK_ENTRY_POINTS);
        let entry_points = Vec::from_iter(chosen.into_iter().flat_map(|list| list.split(',')).map(str::to_owned));
        for controller in serving.into_iter().map(|place| &controllers.all[place]) {
            let front = fronts.of_service(surroundings, controller.service);
            front.names.extend(choice.name().map(str::to_owned));
            controller.ports_for(&entry_points, false).into_iter().for_each(|port| front.add(port, &routes));
        }
    }
}

/// Links each class to its controller, even if no Ingress uses it yet.
fn add_classes(fronts: &mut Fronts, surroundings: &Surroundings, controllers: &Controllers) {
    for class in surroundings.all(Kind::IngressClass).map(|object| class_named(surroundings, object.name())) {
        let choice = Choice::Class(class.name.clone());
        for controller in controllers.running(&class).into_iter().map(|place| &controllers.all[place]) {
            if serves(controller, &choice, Some(&class), &controller.service.key.namespace) {
                fronts.of_service(surroundings, controller.service).names.insert(class.name.clone());
            }
        }
    }
}

fn serves(controller: &Controller, choice: &Choice, class: Option<&Class>, namespace: &str) -> bool {
    if !controller.has_known_flags() {
        // Traefik takes Ingresses that name no class, unless it is told otherwise.
        return class
            .map_or(controller.is_traefik(), |class| controller.runs(class) && controller.is_of_the_release_of(class));
    }
    // If the IngressClass was not read, its controller is guessed from its name.
    let is_for = |wanted: &str| {
        class.is_some_and(|class| class.controller == wanted || (class.controller.is_empty() && controller.runs(class)))
    };
    if controller.is_traefik() {
        let only = controller.flag("providers.kubernetesingress.ingressclass").and_then(unless_blank);
        let takes_it = match choice {
            Choice::Class(name) if only == Some(name) => {
                class.is_some_and(|it| or_default(&it.controller, TRAEFIK_CONTROLLER) == TRAEFIK_CONTROLLER)
            }
            Choice::Class(_) => only.is_none() && is_for(TRAEFIK_CONTROLLER),
            Choice::Annotation(name) => only.unwrap_or(TRAEFIK) == name,
            Choice::None => only.is_none(),
        };
        let stands_in_for_nginx = class.is_some_and(|it| it.name == "nginx" || it.controller == NGINX_CONTROLLER);
        return (takes_it && controller.provides("kubernetesingress", namespace))
            || (stands_in_for_nginx && controller.provides("kubernetesingressnginx", namespace));
    }
    let takes_it = match choice {
        Choice::Class(_) => is_for(controller.flag("controller-class").unwrap_or(NGINX_CONTROLLER)),
        Choice::Annotation(name) => controller.flag("ingress-class").unwrap_or("nginx") == name,
        Choice::None => controller.flag("watch-ingress-without-class") == Some("true"),
    };
    takes_it && controller.flag("watch-namespace").is_none_or(|only| only == namespace || only.contains('$'))
}

fn routes_of(surroundings: &Surroundings, ingress: &Key, spec: &IngressSpec) -> Vec<Rc<Route>> {
    let destination = |backend: &IngressBackend| match (&backend.service, &backend.resource) {
        (Some(it), _) => surroundings.destination(&Kind::Service.key(&ingress.namespace, &it.name), port_text(it)),
        (None, Some(it)) => Destination::named(format!("{}/{}/{}", it.kind, ingress.namespace, it.name)),
        (None, None) => Destination::default(),
    };
    let mut routes =
        Vec::from_iter(spec.default_backend.iter().map(|it| Route::new(ingress, "", Some("/"), destination(it))));
    for rule in spec.rules.iter().flatten() {
        for path in rule.http.iter().flat_map(|http| &http.paths) {
            let (host, text) = (rule.host.as_deref().unwrap_or_default(), path.path.as_deref().unwrap_or_default());
            let mut route = Route::new(ingress, host, Some(or_default(text, "/")), destination(&path.backend));
            route.conditions.extend((path.path_type == "Exact").then(|| EXACT_PATH.to_owned()));
            routes.push(route);
        }
    }
    routes.into_iter().map(Rc::new).collect()
}
