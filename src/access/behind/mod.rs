//! What lies behind a way in: the routes of Gateways and ingress controllers, and the Pods that answer in the end.

mod addresses;
mod backends;
mod controllers;
mod declared;
mod doubt;
mod front;
mod gateway_rules;
mod gateways;
mod ingresses;
mod pods;
mod surroundings;
mod topology;
mod traefik;
mod traefik_rule;
mod ways;
mod workloads;

pub use backends::Backend;
pub use declared::{Expected, edits_by_controllers};
pub use doubt::{Blind, Doubt};
pub use pods::Pods;
pub use surroundings::Surroundings;
pub use ways::Reached;

use crate::api::{Kind, Object};
use backends::Backends;
use controllers::Controllers;
use front::Fronts;
use std::collections::HashSet;
use std::rc::Rc;
use workloads::Workloads;

/// The gateways, ingress controllers and backends of one cluster, either before or after a change.
pub struct Behind {
    pub surroundings: Rc<Surroundings>,
    pub backends: Backends,
    fronts: Fronts,
}

impl Behind {
    /// `is_ours` says which Ingresses, Gateways and routes tsk8s serves itself. Also returns the Services that Gateways' controllers have yet to make.
    pub fn of(surroundings: Surroundings, is_ours: impl Fn(&Object) -> bool) -> (Behind, Vec<Expected>) {
        let (surroundings, mut fronts, mut expected) = (Rc::new(surroundings), Fronts::default(), Vec::new());
        let workloads = Workloads::of(&surroundings);
        let others = Vec::from_iter(surroundings.all(Kind::Ingress).filter(|ingress| !is_ours(ingress)));
        if !others.is_empty() || surroundings.has_gateways_or_routes() {
            let controllers = Controllers::of(&surroundings, &workloads);
            expected = gateways::add(&mut fronts, &surroundings, &controllers, &is_ours);
            ingresses::add(&mut fronts, &surroundings, &controllers, &others);
            traefik::add(&mut fronts, &surroundings, &controllers);
        }
        fronts.add_load_balancers(&surroundings);
        (Behind { backends: Backends::new(surroundings.clone(), workloads), surroundings, fronts }, expected)
    }

    /// For a Gateway whose Service would be ours, and could not be served as it is written.
    pub fn doubt_gateway(&mut self, expected: &Expected, why: &str) {
        let (blind, service) = (Blind::Unreadable(why.to_owned()), &expected.service);
        let inputs = format!("{:?} {}", service.meta.annotations, service.body_text());
        self.fronts.unplaced.push(Doubt::new(&expected.gateway, blind.clone(), &inputs));
        self.fronts.of_gateway(&expected.gateway).blind = Some(blind.about(&expected.gateway));
    }

    /// The digests of every object here. A doubt with one of these digests was not caused by the change.
    pub fn digests(&self) -> HashSet<String> {
        let mut digests = HashSet::from_iter(self.fronts.unplaced.iter().map(|doubt| doubt.digest.clone()));
        for front in self.fronts.all() {
            for (port, routes) in &front.ports {
                digests.extend(routes.iter().map(|route| route.digest(&front.key, *port)));
            }
        }
        digests.extend(self.surroundings.routes().map(Doubt::digest_of));
        digests
    }
}
