//! The hosts, paths and backends in the rules of a Gateway API route.

use super::doubt::Blind;
use super::front::Route;
use super::surroundings::Surroundings;
use crate::api::{Key, Kind};
use crate::gateway_api::{BackendRef, RouteMatch, RouteRule, RouteSpec, Topology};
use crate::reconcilers::exposures::exposure::{Destination, EXACT_PATH, value_condition};
use crate::text::or_default;
use std::collections::BTreeSet;
use std::rc::Rc;

pub struct Rules<'a> {
    pub surroundings: &'a Surroundings,
    pub topology: &'a Topology,
}

impl Rules<'_> {
    pub fn routes_of(&self, key: &Key, spec: &RouteSpec, hosts: &[&str], blind: Option<Blind>) -> Vec<Rc<Route>> {
        let (is_http, mut routes) = (matches!(key.kind, Kind::HttpRoute | Kind::GrpcRoute), Vec::new());
        for rule in &spec.rules {
            let Some(to) = self.destination(key, rule) else { continue };
            let everything = [RouteMatch::default()];
            for matching in if rule.matches.is_empty() { &everything[..] } else { &rule.matches } {
                let path = matching.path();
                for host in hosts {
                    let route = Route::new(key, host, is_http.then_some(&path), to.clone());
                    routes.push(Rc::new(Route { conditions: conditions(matching), blind: blind.clone(), ..route }));
                }
            }
        }
        routes
    }

    /// `None` for a rule that can only answer with an error.
    fn destination(&self, route: &Key, rule: &RouteRule) -> Option<Destination> {
        if rule.filters.iter().any(|filter| filter.r#type == "RequestRedirect") {
            return Some(Destination::named("a redirect"));
        }
        // If this account may list Gateways but not ReferenceGrants, a grant may exist unseen.
        let listed = &self.surroundings.listed;
        let lacks_grants = listed.contains(&Kind::Gateway) && !listed.contains(&Kind::ReferenceGrant);
        let is_usable = |it: &&BackendRef| {
            it.weight != Some(0)
                && (lacks_grants || it.namespace.contains("${") || self.topology.allows_backend(route, it))
        };
        let mirrors = rule.filters.iter().filter_map(|filter| Some(&filter.request_mirror.as_ref()?.backend_ref));
        let mut all = Vec::from_iter(rule.backend_refs.iter().chain(mirrors).filter(is_usable).map(|backend| {
            let namespace = or_default(&backend.namespace, &route.namespace);
            match backend.kind() {
                "Service" => self
                    .surroundings
                    .destination(&Kind::Service.key(namespace, &backend.name), backend.port.unwrap_or_default()),
                kind => Destination::named(format!("{kind}/{namespace}/{}", backend.name)),
            }
        }));
        if all.is_empty() && rule.filters.iter().any(|filter| filter.r#type == "ExtensionRef") {
            all.push(Destination::named("an extension's reply"));
        }
        (!all.is_empty()).then(|| Destination::of_all(all))
    }
}

fn conditions(matching: &RouteMatch) -> BTreeSet<String> {
    let mut conditions = BTreeSet::from_iter(matching.http_method().map(|method| format!("the method {method}")));
    conditions.extend((matching.path.r#type == "Exact").then(|| EXACT_PATH.to_owned()));
    for (what, matches) in [("header", &matching.headers), ("query parameter", &matching.query_params)] {
        conditions.extend(
            matches.iter().map(|it| value_condition(what, &it.name, or_default(&it.r#type, "Exact"), &it.value)),
        );
    }
    conditions
}
