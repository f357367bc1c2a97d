//! What a user's Service asks for.

use crate::api::names::annotation::*;
use crate::api::validate::{self, annotation_field};
use crate::api::{FieldError, Kind, Object, Unreadable};
use crate::reconcilers::kinds::annotations::{self, is_on};
use crate::reconcilers::kinds::load_balancer::{self, Address};
use crate::reconcilers::kinds::proxy_class;
use crate::reconcilers::{Context, Status, login_server};
use crate::settings::DEFAULT_LOGIN_SERVER;
use crate::workloads::{NotReadyReason, Warning};
use crate::world::{Device, World};
use k8s_openapi::api::core::v1::ServiceSpec;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode<'a> {
    OwnProxy,
    /// With the group's name.
    GroupIngress(&'a str),
    GroupEgress(&'a str),
}

pub struct Request<'a> {
    pub service: &'a Object,
    pub spec: ServiceSpec,
    pub is_load_balancer: bool,
}

pub fn hostname(service: &Object) -> String {
    match service.meta.annotations.get(HOSTNAME) {
        Some(chosen) => chosen.clone(),
        None => format!("{}-{}", service.key.namespace, service.key.name),
    }
}

/// The annotation, in either spelling, and its value.
pub fn tailnet_ip(service: &Object) -> Option<(&'static str, &str)> {
    [TAILNET_IP, OLD_TAILNET_IP].into_iter().find_map(|name| Some((name, service.annotation(name)?)))
}

pub fn has_tailnet_target(service: &Object) -> bool {
    tailnet_ip(service).is_some() || service.annotation(TAILNET_FQDN).is_some()
}

impl<'a> Request<'a> {
    pub fn new(world: &World, service: &'a Object) -> Result<Request<'a>, Unreadable> {
        let spec: ServiceSpec = service.spec()?;
        let is_ours = match &spec.load_balancer_class {
            Some(class) => class == "tailscale",
            None => world.settings.default_load_balancer,
        };
        Ok(Request { is_load_balancer: is_ours && spec.type_.as_deref() == Some("LoadBalancer"), service, spec })
    }

    pub fn is_exposed(&self) -> bool {
        self.is_load_balancer || is_on(self.service, EXPOSE)
    }

    pub fn is_external_name(&self) -> bool {
        self.spec.type_.as_deref() == Some("ExternalName")
    }

    /// `None` if it asks for nothing.
    pub fn mode(&self) -> Option<Mode<'a>> {
        match (self.service.annotation(PROXY_GROUP), has_tailnet_target(self.service), self.is_exposed()) {
            (_, false, false) => None,
            (None, ..) => Some(Mode::OwnProxy),
            (Some(group), true, _) => Some(Mode::GroupEgress(group)),
            (Some(group), false, true) => Some(Mode::GroupIngress(group)),
        }
    }

    /// Validates the Service, and returns its tags.
    pub fn check(&self, cx: &Context) -> Result<Vec<String>, NotReadyReason> {
        let tags = annotations::tags(cx.world, self.service);
        let mut field_errors = Vec::from_iter(tags.clone().err());
        if self.spec.cluster_ip.as_deref() == Some("None") {
            field_errors.push(FieldError::new(
                "spec.clusterIP",
                "a headless Service has no address to forward to; remove `clusterIP: None`",
            ));
        }
        if !matches!(self.mode(), Some(Mode::GroupEgress(_))) {
            field_errors.extend(validate::hostname(&annotation_field(HOSTNAME), &hostname(self.service)));
        }
        if self.service.meta.annotations.get(PROXY_GROUP).is_some_and(String::is_empty) {
            field_errors
                .push(FieldError::annotation(PROXY_GROUP, "is empty; name a ProxyGroup, or remove the annotation"));
        }
        let (ip, fqdn) = (tailnet_ip(self.service), self.service.annotation(TAILNET_FQDN));
        if let Some((name, ip)) = ip.filter(|(_, ip)| ip.parse::<std::net::IpAddr>().is_err()) {
            field_errors.push(FieldError::annotation(name, format!("{ip:?} is not an IP address, such as 100.64.0.1")));
        }
        if let Some(fqdn) = fqdn.filter(|fqdn| !validate::is_magic_dns_name(fqdn) && !self.is_on_own_domain(cx, fqdn)) {
            field_errors.push(FieldError::annotation(
                TAILNET_FQDN,
                format!("{fqdn:?} is not a full MagicDNS name, such as nas.example-net.ts.net"),
            ));
        }
        if fqdn.is_some() && self.service.annotation(TAILNET_IP).is_some() {
            field_errors.push(FieldError::annotation(
                TAILNET_FQDN,
                format!("a Service has one target; remove this or {TAILNET_IP}"),
            ));
        }
        NotReadyReason::unless_empty(field_errors)?;
        Ok(tags?)
    }

    /// Whether the name may be a device's on a control server whose administrator chooses the domain.
    fn is_on_own_domain(&self, cx: &Context, fqdn: &str) -> bool {
        let name = fqdn.strip_suffix('.').unwrap_or(fqdn);
        let Some((_, domain)) = name.split_once('.') else { return false };
        let group = self.service.annotation(PROXY_GROUP).map(|name| Kind::ProxyGroup.key("", name));
        let tailnet = group.map(|group| cx.world.tailnet_of(&group)).unwrap_or_default();
        let has_own_server = || login_server(cx, &tailnet).is_ok_and(|url| url != DEFAULT_LOGIN_SERVER);
        if !validate::is_own_domain_name(name) || !has_own_server() {
            return false;
        }
        if let Some(joined) = cx.view.joined_domain(&tailnet) {
            return domain == joined;
        }
        cx.view.devices(&tailnet, 0).is_none_or(|(devices, _)| devices.values().any(Device::has_a_bare_name))
    }

    /// `class` is the name of the proxy's class, and `place` is what to give one to.
    pub fn warn_if_subnet_is_out_of_reach(&self, cx: &Context, class: &str, place: &str) {
        let Some((name, ip)) = tailnet_ip(self.service).filter(|_| !self.is_exposed()) else { return };
        let is_in_a_subnet = ip.parse().is_ok_and(|ip| !crate::api::validate::is_tailnet_address(ip));
        let is_unseen = !class.is_empty() && cx.world.may_exist_unseen(&Kind::ProxyClass.key("", class));
        if is_in_a_subnet && !is_unseen && proxy_class::named(cx, class, "").is_ok_and(|class| !class.accepts_routes())
        {
            let message = format!(
                "{ip} is outside the tailnet's ranges, so it needs a subnet route; give {place} a ProxyClass with `tailscale.acceptRoutes: true`"
            );
            cx.warn(&self.service.key, Warning::new("RoutesNotAccepted", annotation_field(name), message));
        }
    }

    /// The API server takes addresses only in the status of a LoadBalancer.
    pub fn with_addresses(&self, status: Status, addresses: Vec<Address>) -> Status {
        if self.is_load_balancer { load_balancer::with_addresses(status, addresses) } else { status }
    }
}
