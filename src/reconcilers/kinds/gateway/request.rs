//! What a Gateway asks for on the tailnet.

use super::class;
use super::conditions::NOT_VALID;
use crate::api::names::annotation::{HOSTNAME, REPLICAS};
use crate::api::names::{self, label_value};
use crate::api::validate::{self, annotation_field};
use crate::api::{FieldError, Kind, Object};
use crate::gateway_api::GatewaySpec;
use crate::reconcilers::kinds::annotations;
use crate::reconcilers::routing::index::check_lists;
use crate::reconcilers::routing::ours::{class_key, is_assumed};
use crate::reconcilers::{Context, ExposureSet};
use crate::settings::GATEWAY_IMAGE;
use crate::workloads::NotReadyReason;
use crate::workloads::config::gateway::Head;
use crate::workloads::replicas::numbered;
use crate::world::{ReadGap, ServiceId};

const MOST_REPLICAS: u32 = 20;

pub struct Request<'a> {
    pub gateway: &'a Object,
    pub hostname: String,
    pub tags: Vec<String>,
    pub replicas: u32,
    has_client_certificate: bool,
}

pub fn hostname(gateway: &Object) -> String {
    let default = || label_value(&format!("{}-{}-gateway", gateway.key.namespace, gateway.name()).replace('.', "-"));
    gateway.annotation(HOSTNAME).map_or_else(default, str::to_owned)
}

pub fn replicas(gateway: &Object) -> Result<u32, FieldError> {
    let Some(text) = gateway.annotation(REPLICAS) else { return Ok(1) };
    let count = text.trim().parse().ok().filter(|count| (1..=MOST_REPLICAS).contains(count));
    count.ok_or_else(|| FieldError::annotation(REPLICAS, format!("use a number from 1 to {MOST_REPLICAS}")))
}

/// The name of each replica's device.
pub fn device_names(hostname: &str, replicas: u32) -> Vec<String> {
    if replicas == 1 { vec![hostname.to_owned()] } else { numbered(hostname, replicas) }
}

/// What the spec asks for that tsk8s cannot do.
fn unsupported(spec: &GatewaySpec, unknown: &[String]) -> Vec<FieldError> {
    let mut errors = Vec::new();
    let is_particular =
        |it: &crate::gateway_api::GatewayAddress| !it.value.is_empty() || !matches!(&*it.r#type, "" | "IPAddress");
    if let Some(index) = spec.addresses.iter().position(is_particular) {
        let message = format!("the tailnet chooses the addresses; remove this, and choose the name with {HOSTNAME}");
        errors.push(FieldError::new(format!("spec.addresses[{index}]"), message).with_reason("UnsupportedAddress"));
    }
    let infrastructure = &spec.infrastructure;
    // The Pods are in the operator's namespace, where a label or an annotation can give them rights.
    if infrastructure.parameters_ref.is_some()
        || !infrastructure.labels.is_empty()
        || !infrastructure.annotations.is_empty()
    {
        let message = "tsk8s takes nothing from here; put tailscale.com/ annotations on the Gateway, and the rest in a ProxyClass";
        errors.push(FieldError::new("spec.infrastructure", message).with_reason("InvalidParameters"));
    }
    let unknown = unknown.iter().filter(|field| !field.starts_with("spec.infrastructure."));
    errors.extend(unknown.map(|field| FieldError::new(field, "tsk8s does not support this field; remove it")));
    errors
}

impl Request<'_> {
    pub fn of<'a>(cx: &Context, gateway: &'a Object) -> Result<Request<'a>, NotReadyReason> {
        let (spec, unknown) = gateway.spec_and_unknown_fields::<GatewaySpec>()?;
        let (hostname, tags, replicas) = (hostname(gateway), annotations::tags(cx.world, gateway), replicas(gateway));
        let mut errors = unsupported(&spec, &unknown);
        errors.extend(tags.clone().err().into_iter().chain(replicas.clone().err()));
        let longest = device_names(&hostname, replicas.clone().unwrap_or(1)).pop().unwrap_or_default();
        let field = annotation_field(HOSTNAME);
        errors.extend(validate::hostname(&field, &hostname).or_else(|| validate::hostname(&field, &longest)));
        for name in gateway.meta.annotations.keys().filter(|name| names::may_be_a_guard(name)) {
            errors.push(FieldError::annotation(name, "this guards nothing on a Gateway; put it on each route"));
        }
        NotReadyReason::unless_empty(errors)?;
        let has_client_certificate = spec.tls.backend.client_certificate_ref.is_some();
        Ok(Request { gateway, hostname, tags: tags?, replicas: replicas?, has_client_certificate })
    }

    /// With several replicas, peers connect to a Tailscale Service.
    pub fn service(&self) -> Option<ServiceId> {
        (self.replicas > 1).then(|| ServiceId::new("", &self.hostname))
    }

    pub fn head(&self, service: Option<&ServiceId>) -> Head {
        Head::new(&self.hostname, service.map(|id| id.name.clone()), self.has_client_certificate)
    }

    /// With no exposures yet.
    pub fn exposure_set(&self, cx: &Context) -> ExposureSet {
        let set =
            ExposureSet::new(&self.gateway.key, "", self.tags.clone(), device_names(&self.hostname, self.replicas));
        set.using(Kind::ProxyClass, annotations::chosen_class(cx.world, self.gateway).0)
    }
}

/// The request of a Gateway that can be served.
pub fn checked<'a>(cx: &Context, gateway: &'a Object) -> Result<Request<'a>, NotReadyReason> {
    check_lists(cx.world)?;
    check_class(cx, gateway)?;
    let (request, compiled) = (Request::of(cx, gateway)?, cx.compiled(&gateway.key));
    if compiled.served_listeners().next().is_none() {
        let refusals = compiled.listeners.iter().filter_map(|listener| listener.refusal.clone());
        NotReadyReason::unless_empty(refusals.map(|error| error.with_reason(NOT_VALID)))?;
        return Err(FieldError::new("spec.listeners", "add a listener").with_reason(NOT_VALID).into());
    }
    if cx.world.settings.gateway_image.is_empty() && !cx.world.is_offline() {
        return Err(NotReadyReason::Waiting(format!("{GATEWAY_IMAGE} to name the image of tsk8s for its Pods")));
    }
    Ok(request)
}

fn check_class(cx: &Context, gateway: &Object) -> Result<(), NotReadyReason> {
    let key = class_key(gateway);
    if is_assumed(cx.world, &key) {
        cx.view.note(&ReadGap::unseen(&key));
        return Ok(());
    }
    let class = cx.dependency(Kind::GatewayClass, &key.name, "spec.gatewayClassName")?;
    class::check(class).map_err(|_| NotReadyReason::Waiting(format!("{key} to be accepted")))
}
