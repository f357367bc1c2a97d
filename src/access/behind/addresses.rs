//! The addresses at which a Service or a Gateway answers, apart from the tailnet.

use crate::api::names::annotation::LOAD_BALANCER_ADDRESSES;
use crate::api::{Object, Pairs, placeholder, validate};
use serde::Deserialize;
use serde_json::Value;
use std::net::IpAddr;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    load_balancer: Balancer,
    addresses: Vec<Address>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Balancer {
    ingress: Vec<Address>,
}

#[derive(Deserialize)]
struct Address {
    ip: Option<String>,
    hostname: Option<String>,
    value: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    r#type: String,
    load_balancer_class: String,
    #[serde(rename = "loadBalancerIP")]
    load_balancer_ip: String,
    #[serde(rename = "externalIPs")]
    external_ips: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Addresses {
    pub known: Vec<IpAddr>,
    /// One of them is a variable that has no value.
    pub has_variable: bool,
    /// A load balancer chooses the address, so no file shows it.
    pub is_left_to_a_pool: bool,
}

pub fn in_status(status: &Value) -> Vec<String> {
    let status = Status::deserialize(status).unwrap_or_default();
    let all = status.load_balancer.ingress.into_iter().chain(status.addresses);
    all.flat_map(|it| [it.ip, it.hostname, it.value]).flatten().filter(|it| !placeholder::is_in(it)).collect()
}

pub fn in_annotations(annotations: &Pairs) -> impl Iterator<Item = &str> {
    LOAD_BALANCER_ADDRESSES.iter().filter_map(|name| annotations.get(*name)).flat_map(|list| list.split(','))
}

impl Addresses {
    /// A requested address takes precedence over a `published` one, which may not reflect the change yet.
    pub fn of_service(service: &Object, also_asked_for: &[&str], published: &[String]) -> Addresses {
        let spec = Spec::deserialize(&service.body()["spec"]).unwrap_or_default();
        let is_balanced = spec.r#type == "LoadBalancer" && spec.load_balancer_class != "tailscale";
        let (mut addresses, mut asked_for) = (Addresses::default(), also_asked_for.to_vec());
        if is_balanced {
            asked_for.extend(in_annotations(&service.meta.annotations).chain([spec.load_balancer_ip.as_str()]));
        }
        asked_for.retain(|address| !address.trim().is_empty());
        if asked_for.is_empty() {
            asked_for.extend(published.iter().map(String::as_str));
            addresses.is_left_to_a_pool = is_balanced && asked_for.is_empty();
        }
        addresses.add(asked_for.into_iter().chain(spec.external_ips.iter().map(String::as_str)));
        addresses
    }

    pub fn add<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) {
        for text in texts {
            self.has_variable |= text.contains("${");
            self.known.extend(text.trim().parse().ok().filter(|address| !validate::is_tailnet_address(*address)));
        }
    }
}
