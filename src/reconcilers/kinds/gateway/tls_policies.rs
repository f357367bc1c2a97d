//! BackendTLSPolicy: it has a status for each of our Gateways whose routes lead to its Service.

use super::conditions::{ACCEPTED, RESOLVED_REFS, SharedList, and_unless, reference_to, status_only};
use super::status::health_issue;
use crate::api::crd::Crd;
use crate::api::{FieldError, Key, Kind, Object};
use crate::gateway_api::RouteSpec;
use crate::reconcilers::routing::index::check_lists;
use crate::reconcilers::routing::ours::is_our_route;
use crate::reconcilers::routing::tls_policies::targets_of;
use crate::reconcilers::{Context, ExposureSet, Outcome, Reconciler, ResourceState, Status};
use crate::text::or_default;
use crate::workloads::NotReadyReason;
use crate::world::World;

const ANCESTORS: SharedList = SharedList { name: "ancestors", reference: "ancestorRef", most: 16 };

pub struct TlsPolicies;

fn leads_to(route: &Object, service: &Key) -> bool {
    // Most routes have nothing to do with the Service, and need not be parsed.
    if !route.body_text().contains(&*service.name) {
        return false;
    }
    let rules = route.spec::<RouteSpec>().unwrap_or_default().rules;
    let mirrors =
        rules.iter().flat_map(|rule| &rule.filters).filter_map(|it| Some(&it.request_mirror.as_ref()?.backend_ref));
    let mut backends = rules.iter().flat_map(|rule| &rule.backend_refs).chain(mirrors);
    backends
        .any(|it| it.name == *service.name && or_default(&it.namespace, &route.key.namespace) == &*service.namespace)
}

impl Reconciler for TlsPolicies {
    fn crd(&self) -> Option<Crd> {
        None
    }

    fn serves(&self, world: &World, policy: &Object) -> bool {
        let (targets, mut routes) = (targets_of(policy), world.all(Kind::HttpRoute).chain(world.all(Kind::GrpcRoute)));
        routes.any(|route| targets.iter().any(|(service, _)| leads_to(route, service)) && is_our_route(world, route))
    }

    fn reconcile(&self, cx: &Context, policy: &Object) -> Result<Outcome, NotReadyReason> {
        check_lists(cx.world)?;
        let (index, key) = (cx.routing_index(), &policy.key);
        let (mut ours, mut state) = (Vec::new(), ResourceState::Ready);
        for gateway in index.topology.gateways.keys() {
            let routes = cx.routes_of(gateway);
            let routes = routes.iter().filter(|route| route.entry_on(gateway).is_some());
            // `None`, for a port on which this policy counts, comes first.
            let Some(rival) = routes.filter_map(|route| route.policies.get(key)).min() else { continue };
            let conflict = rival.as_ref().map(|rival| {
                FieldError::new("spec.targetRefs", format!("{rival} is older, and for the same port; remove one"))
                    .with_reason("Conflicted")
            });
            let invalid = conflict.or(index.policies.get(key).and_then(|policy| policy.error.clone()));
            let certificates = cx.certificates(gateway);
            let resolution = certificates.of_policies.get(key).cloned().unwrap_or_default();
            let no_authority = resolution
                .error
                .clone()
                .filter(|_| resolution.is_empty)
                .map(|it| it.with_reason("NoValidCACertificate"));
            let status = and_unless(Status::default(), ACCEPTED, invalid.as_ref().or(no_authority.as_ref()));
            ours.push((reference_to(gateway), and_unless(status, RESOLVED_REFS, resolution.error.as_ref())));
            if let Some(error) = invalid {
                state = NotReadyReason::from(error).into();
            } else if let Some(error) = &resolution.error {
                state = ResourceState::Degraded(vec![health_issue(key, "lacks an authority", error)]);
            } else if certificates.is_unchecked && state == ResourceState::Ready {
                state = ResourceState::Unchecked;
            }
        }
        Ok(status_only(ANCESTORS.with_ours(policy, ours, cx.world.now), state))
    }

    fn stopped(&self, _: &Context, _: &Object, _: &NotReadyReason) -> Status {
        Status::default()
    }

    fn exposures(&self, _: &Context, policy: &Object) -> Result<ExposureSet, NotReadyReason> {
        Ok(ExposureSet::nothing(&policy.key))
    }

    fn finalizer_when_stopped(&self, _: &Object) -> Option<&'static str> {
        None
    }

    fn retired(&self, world: &World, policy: &Object) -> Status {
        ANCESTORS.without_ours(policy, world.now)
    }

    fn waits_outside_the_cluster(&self) -> bool {
        false
    }
}
