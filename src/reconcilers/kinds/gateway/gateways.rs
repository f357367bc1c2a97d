//! Gateway: a device on the tailnet, or a Tailscale Service if it has several replicas.

use super::conditions::{ACCEPTED, NOT_VALID, PROGRAMMED, RESOLVED_REFS, and_unless, held_list, pending};
use super::request::{self, Request, device_names};
use super::status::{Listeners, health_issue};
use crate::api::crd::Crd;
use crate::api::names::annotation::HOSTNAME;
use crate::api::names::first_label;
use crate::api::validate::{self, annotation_field};
use crate::api::{Key, Kind, Object, kept, placeholder};
use crate::reconcilers::exposures::routes;
use crate::reconcilers::hostnames::claims::NameUse;
use crate::reconcilers::hostnames::conflicts;
use crate::reconcilers::kinds::annotations;
use crate::reconcilers::routing::index::check_lists;
use crate::reconcilers::routing::ours::is_our_gateway;
use crate::reconcilers::{Context, Endpoint, ExposureSet, Name, Outcome, Reconciler, ResourceState, Status};
use crate::workloads::address::is_ipv6;
use crate::workloads::config::gateway::{ClientCheck, Config, part_name};
use crate::workloads::publish::{Claim, Publication, Standing};
use crate::workloads::replicas::numbered;
use crate::workloads::standalone::{self, Job, Standalone};
use crate::workloads::{NotReadyReason, Privilege, Wanted, gateway};
use crate::world::{NodeState, Role, ServiceId, World};
use serde_json::json;
use std::sync::Arc;

const INSECURE: &str = "InsecureFrontendValidationMode";

pub struct Gateways;

impl Reconciler for Gateways {
    fn crd(&self) -> Option<Crd> {
        None
    }

    fn serves(&self, world: &World, gateway: &Object) -> bool {
        is_our_gateway(world, gateway)
    }

    fn why_disowned(&self) -> &'static str {
        "its class changed"
    }

    fn names(&self, _: &World, gateway: &Object) -> Vec<Name> {
        let (hostname, replicas) = (request::hostname(gateway), request::replicas(gateway).unwrap_or(1));
        let field = annotation_field(HOSTNAME);
        let mut names = Name::each(NameUse::Device, "", &device_names(&hostname, replicas), &field);
        names.extend((replicas > 1).then(|| Name::new(NameUse::Service, "", &hostname, &field)));
        names
    }

    fn reconcile(&self, cx: &Context, gateway: &Object) -> Result<Outcome, NotReadyReason> {
        let request = request::checked(cx, gateway)?;
        let (listeners, live) = (Listeners::of(cx, &gateway.key), cx.live_config(&gateway.key));
        let class = annotations::class(cx, gateway)?;
        let publication = publication(cx, &request)?;
        let service = publication.as_ref().filter(|it| it.established).map(|it| &it.id);
        // A device can take the name only once the Tailscale Service has given it up.
        let keeps_numbers = request.replicas == 1 && !cx.held_services(&gateway.key).is_empty();
        let proxy = Standalone {
            parent: gateway,
            job: Job::Gateway { service: service.map(|id| id.name.clone()) },
            hostnames: if keeps_numbers {
                numbered(&request.hostname, 1)
            } else {
                device_names(&request.hostname, request.replicas)
            },
            tags: request.tags.clone(),
            class: &class,
            class_field: &annotations::chosen_class(cx.world, gateway).1,
            privilege: Privilege::Never,
            forwards: None,
            tailnet: "",
            login_server: &cx.world.settings.login_server,
        };
        let mut wanted = proxy.wanted(cx.view)?;
        wanted
            .template_hashes
            .iter_mut()
            .for_each(|it| it.shared.push(crate::text::digest(&cx.world.settings.gateway_image, 8)));

        let mut config = listeners.compiled.config(request.head(service));
        if cx.is_only_for_its_routes(&gateway.key) {
            (config.head, config.listeners) = (live.config.head.clone(), live.config.listeners.clone());
        } else if request.replicas > 1 && service.is_none() && live.config.head.service.is_some() {
            // The old name keeps serving until the new one exists.
            config.head = live.config.head.clone();
        }
        let name = standalone::name(cx.world, &gateway.key);
        if live.exists || !cx.is_only_for_its_routes(&gateway.key) {
            wanted.children.extend(gateway::config_maps(cx.world, &gateway.key, &name, config.parts(&live.layout)));
        }
        wanted.children.push(gateway::tls_secret(cx.world, &gateway.key, &name, &listeners.certificates.files));
        wanted.children.extend(gateway::rights(cx.world, &gateway.key, &name));
        wanted.publication = publication;
        Ok(outcome(cx, &request, &listeners, wanted))
    }

    fn stopped(&self, cx: &Context, gateway: &Object, not_ready: &NotReadyReason) -> Status {
        let message = not_ready.message();
        let status = match not_ready {
            NotReadyReason::Invalid(_) => Status::of(ACCEPTED, false, not_ready.reason_or("Invalid"), &message)
                .and(PROGRAMMED, false, "Invalid", &message),
            _ => and_unless(Status::default(), ACCEPTED, None).and(PROGRAMMED, false, "Pending", &message),
        };
        if check_lists(cx.world).is_err() {
            return status;
        }
        let statuses = Listeners::of(cx, &gateway.key).statuses(cx, gateway, Some(&message));
        status.with_list("listeners", statuses).dropping(&[RESOLVED_REFS])
    }

    fn exposures(&self, cx: &Context, gateway: &Object) -> Result<ExposureSet, NotReadyReason> {
        check_lists(cx.world)?;
        let request = Request::of(cx, gateway)?;
        let (set, compiled) = (request.exposure_set(cx), cx.compiled(&gateway.key));
        let ports = routes::ports(
            &set,
            &request.head(request.service().as_ref()),
            compiled.served_listeners().map(|it| &it.config),
        );
        Ok(set.with(ports))
    }

    fn closed_config<'w>(&self, cx: &Context<'_, 'w>, gateway: &Object) -> Vec<(&'w Arc<Object>, Object)> {
        let Some(closed) = cx.closed_config(&gateway.key) else { return Vec::new() };
        edits_for(cx, &gateway.key, &closed).unwrap_or_default()
    }

    fn finalizer_when_stopped(&self, _: &Object) -> Option<&'static str> {
        None
    }

    /// Another controller that has taken the Gateway over may have written its own status already.
    fn retired(&self, _: &World, gateway: &Object) -> Status {
        let is_on_a_tailnet = |address: &serde_json::Value| {
            address["value"].as_str().and_then(|it| it.parse().ok()).is_some_and(validate::is_tailnet_address)
        };
        if !gateway.has_our_finalizer() || !held_list(gateway, "addresses").iter().any(is_on_a_tailnet) {
            return Status::default();
        }
        let status = pending(&[ACCEPTED, PROGRAMMED]).dropping(&[RESOLVED_REFS, INSECURE]);
        status.with_list("addresses", Vec::new()).with_list("listeners", Vec::new())
    }

    fn holds_shared_config(&self, _: &Object) -> bool {
        true
    }

    fn always_has_its_own_role(&self) -> bool {
        true
    }
}

/// The edits to the ConfigMaps that there are, which give them this config. `None` if it needs a further one.
fn edits_for<'w>(cx: &Context<'_, 'w>, key: &Key, config: &Config) -> Option<Vec<(&'w Arc<Object>, Object)>> {
    let (name, mut edits) = (standalone::name(cx.world, key), Vec::new());
    for (index, entries) in config.parts(&cx.live_config(key).layout).into_iter().enumerate().rev() {
        let live = cx.world.child(key, Kind::ConfigMap, &part_name(&name, index))?;
        if let Some(entries) = entries
            && live.entries().as_ref() != Ok(&entries)
        {
            edits.push((live, live.edited(|value| value["data"] = json!(entries))));
        }
    }
    Some(edits)
}

/// `None` with one replica, and while a device of the Gateway's own still has the name.
fn publication(cx: &Context, request: &Request) -> Result<Option<Publication>, NotReadyReason> {
    let (Some(id), key) = (request.service(), &request.gateway.key) else { return Ok(None) };
    conflicts::check_service(cx, key)?;
    cx.service_of(key).iter().for_each(|name| cx.allocator.reserve_name(name, key));
    if !cx.holds(key, &id) && has_a_device_named(cx, key, &id) {
        return Ok(None);
    }
    let is_served = cx.live_config(key).config.head.service.as_ref() == Some(&id.name);
    let standing = Standing::of(cx.holds(key, &id), is_served);
    let ports = std::collections::BTreeSet::from_iter(
        cx.compiled(key).served_listeners().map(|it| format!("tcp:{}", it.config.port)),
    );
    let (ports, field) = (Vec::from_iter(ports.iter().map(String::as_str)), annotation_field(HOSTNAME));
    let claim = Claim {
        parent: request.gateway,
        id,
        ports: &ports,
        tags: request.tags.clone(),
        exclusive: false,
        field: &field,
    };
    claim.decide(cx.view, standing).map(Some)
}

fn has_a_device_named(cx: &Context, key: &Key, id: &ServiceId) -> bool {
    let states = cx.world.children(key).filter(|(_, role)| matches!(role, Role::State(_)));
    let mut states = states.flat_map(|(secret, _)| NodeState::read(secret));
    states.any(|state| state.fqdn().is_some_and(|name| first_label(name).eq_ignore_ascii_case(id.hostname())))
}

/// What the Gateway waits for before it serves anything, and otherwise its addresses.
fn addresses(cx: &Context, request: &Request, wanted: &Wanted) -> (Vec<String>, Option<String>) {
    let workload = wanted.workload().and_then(|child| kept::Workload::of(cx.world.get(&child.key)?));
    let has_a_ready_pod = workload.is_some_and(|workload| workload.status.ready_replicas > 0);
    let mut addresses = match (&wanted.publication, request.service()) {
        (Some(publication), _) if publication.established => publication.wanted.addrs.clone(),
        (_, Some(id)) => return (Vec::new(), Some(format!("the Tailscale Service {id} to be made"))),
        _ => wanted.replicas.first().map(|replica| replica.state.addresses.clone()).unwrap_or_default(),
    };
    addresses.retain(|address| !placeholder::is_in(address));
    addresses.sort_by_key(|address| is_ipv6(address));
    let is_serving = has_a_ready_pod && !addresses.is_empty();
    (addresses, (!is_serving).then(|| "a Pod to join the tailnet and be ready".to_owned()))
}

fn outcome(cx: &Context, request: &Request, listeners: &Listeners, wanted: Wanted) -> Outcome {
    let (gateway, (addresses, awaited)) = (request.gateway, addresses(cx, request, &wanted));
    let waiting = awaited.as_ref().map(|what| format!("waiting for {what}"));
    let mut status = match listeners.owned_by(&gateway.key).find_map(|listener| listeners.refusal(listener)) {
        Some(error) => Status::of(ACCEPTED, true, NOT_VALID, error.to_string()),
        None => and_unless(Status::default(), ACCEPTED, None),
    };
    status = match &waiting {
        Some(why) => {
            status.and(PROGRAMMED, false, if addresses.is_empty() { "AddressNotAssigned" } else { "Pending" }, why)
        }
        None => and_unless(status, PROGRAMMED, None),
    };
    let without_client_certificate = listeners.certificates.of_client_certificate.error.as_ref();
    status = and_unless(status, RESOLVED_REFS, without_client_certificate)
        .with_list("listeners", listeners.statuses(cx, gateway, waiting.as_deref()));
    status = if listeners.compiled.served_listeners().any(|it| it.config.client_check == Some(ClientCheck::Ask)) {
        status.and(INSECURE, true, "ConfigurationChanged", "clients without a valid certificate are let in")
    } else {
        status.dropping(&[INSECURE])
    };
    // Addresses that cannot be seen just now stay, or ExternalDNS would remove its records.
    if !addresses.is_empty() {
        status = status
            .with_list("addresses", addresses.iter().map(|it| json!({"type": "IPAddress", "value": it})).collect());
    }
    // Before 1.5 the Gateway API has neither the sets nor this field, which would be dropped and written again.
    if cx.world.is_installed(Kind::ListenerSet) {
        status = status.with_fields(&json!({"attachedListenerSets": listeners.attached_sets(&gateway.key)}));
    }

    let service = wanted.publication.as_ref().map(|publication| {
        let domain = wanted.replicas.iter().find_map(|replica| replica.state.domain());
        let name = domain
            .map_or(publication.id.name.clone(), |domain| format!("{}.{domain}", request.hostname.to_lowercase()));
        Endpoint { name, addresses: publication.wanted.addrs.clone() }
    });
    let mut outcome = Outcome::new(wanted, status).awaiting(awaited);
    outcome.endpoints.splice(..0, service);
    match listeners.state(&gateway.key) {
        ResourceState::Ready => {}
        ResourceState::Unchecked if outcome.state != ResourceState::Ready => {}
        state => outcome.state = state,
    }
    if let Some(error) = without_client_certificate.filter(|_| !outcome.state.is_error()) {
        let mut issues = outcome.state.health_issues().to_vec();
        issues.push(health_issue(&gateway.key, "lacks its certificate for backends", error));
        outcome = outcome.degraded_by(issues);
    }
    outcome
}
