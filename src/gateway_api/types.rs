//! The fields of the Gateway API's kinds. They are the same in all its versions that have them.

use super::filters::{Cors, HeaderModifier, Redirect, Rewrite};
use super::read::read;
use super::tls::{GatewayTls, ListenerTls};
use crate::api::{Key, Kind, Pairs};
use crate::text::or_default;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::Deserialize;

pub const ROUTE_KINDS: [Kind; 5] = [Kind::HttpRoute, Kind::GrpcRoute, Kind::TlsRoute, Kind::TcpRoute, Kind::UdpRoute];

read! {
    pub struct GatewayClassSpec {
        pub controller_name: String,
        pub parameters_ref: Option<ParametersRef>,
    }

    pub struct ParametersRef {
        pub kind: String,
        pub name: String,
        pub namespace: String,
    }

    pub struct GatewaySpec {
        pub gateway_class_name: String,
        pub listeners: Vec<Listener>,
        pub addresses: Vec<GatewayAddress>,
        pub infrastructure: Infrastructure,
        pub allowed_listeners: Allowed,
        pub tls: GatewayTls,
    }

    pub struct GatewayAddress {
        pub r#type: String,
        pub value: String,
    }

    /// What a controller puts on the objects that it makes for a Gateway.
    pub struct Infrastructure {
        pub labels: Pairs,
        pub annotations: Pairs,
        pub parameters_ref: Option<ParametersRef>,
    }

    pub struct ListenerSetSpec {
        pub parent_ref: ParentRef,
        pub listeners: Vec<Listener>,
    }

    pub struct Listener {
        pub name: String,
        /// Empty for any.
        pub hostname: String,
        pub port: i32,
        pub protocol: String,
        pub tls: ListenerTls,
        pub allowed_routes: Allowed,
    }

    pub struct Allowed {
        pub namespaces: AllowedNamespaces,
        pub kinds: Vec<GroupKind>,
    }

    pub struct AllowedNamespaces {
        pub from: String,
        pub selector: Option<LabelSelector>,
    }

    pub struct GroupKind {
        pub group: Option<String>,
        pub kind: String,
    }

    /// Of any of the five kinds.
    pub struct RouteSpec {
        pub parent_refs: Vec<ParentRef>,
        pub hostnames: Vec<String>,
        pub rules: Vec<RouteRule>,
    }

    pub struct ParentRef {
        pub group: Option<String>,
        pub kind: String,
        pub name: String,
        pub namespace: String,
        pub section_name: String,
        pub port: Option<i32>,
    }

    pub struct RouteRule {
        pub matches: Vec<RouteMatch>,
        pub filters: Vec<Filter>,
        pub backend_refs: Vec<BackendRef>,
        pub timeouts: Timeouts,
        pub retry: Option<Retry>,
        /// Only for people, and for policies that tsk8s does not have.
        #[serde(rename = "name")]
        pub _name: String,
    }

    pub struct Timeouts {
        pub request: Option<String>,
        pub backend_request: Option<String>,
    }

    pub struct Retry {
        pub codes: Vec<u16>,
        pub attempts: Option<u32>,
        pub backoff: Option<String>,
    }

    pub struct RouteMatch {
        pub path: ValueMatch,
        pub headers: Vec<ValueMatch>,
        pub query_params: Vec<ValueMatch>,
        pub method: Option<Method>,
    }

    pub struct ValueMatch {
        pub r#type: String,
        pub name: String,
        pub value: String,
    }

    pub struct Filter {
        pub r#type: String,
        pub request_header_modifier: HeaderModifier,
        pub response_header_modifier: HeaderModifier,
        pub request_redirect: Redirect,
        pub url_rewrite: Rewrite,
        pub request_mirror: Option<Mirror>,
        pub cors: Cors,
    }

    pub struct Mirror {
        pub backend_ref: BackendRef,
        pub percent: Option<u32>,
        pub fraction: Option<Fraction>,
    }

    pub struct Fraction {
        pub numerator: u32,
        pub denominator: Option<u32>,
    }

    pub struct BackendRef {
        pub group: String,
        pub kind: String,
        pub name: String,
        pub namespace: String,
        pub port: Option<i32>,
        pub weight: Option<u32>,
        pub filters: Vec<Filter>,
    }

    pub struct ReferenceGrantSpec {
        pub from: Vec<GrantEnd>,
        pub to: Vec<GrantEnd>,
    }

    pub struct GrantEnd {
        pub group: String,
        pub kind: String,
        pub namespace: String,
        pub name: String,
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Method {
    Http(String),
    Grpc { r#type: Option<String>, service: Option<String>, method: Option<String> },
}

impl ParentRef {
    /// `None` for a parent that is no Gateway or ListenerSet, such as a mesh's Service.
    pub fn key(&self, own_namespace: &str) -> Option<Key> {
        let name = or_default(&self.kind, "Gateway");
        let kind = [Kind::Gateway, Kind::ListenerSet, Kind::XListenerSet].into_iter().find(|it| it.name() == name)?;
        let has_its_group = self.group.as_deref().is_none_or(|group| group == kind.group());
        has_its_group.then(|| kind.key(or_default(&self.namespace, own_namespace), &self.name))
    }
}

impl BackendRef {
    pub fn kind(&self) -> &str {
        or_default(&self.kind, "Service")
    }
}

impl RouteMatch {
    /// For gRPC, the path of its method.
    pub fn path(&self) -> String {
        match &self.method {
            Some(Method::Grpc { service, method, .. }) if service.is_some() || method.is_some() => {
                format!("/{}/{}", service.as_deref().unwrap_or("*"), method.as_deref().unwrap_or_default())
            }
            _ => or_default(&self.path.value, "/").to_owned(),
        }
    }

    pub fn http_method(&self) -> Option<&str> {
        if let Some(Method::Http(method)) = &self.method { Some(method) } else { None }
    }
}

impl Listener {
    pub fn is_udp(&self) -> bool {
        self.protocol == "UDP"
    }

    /// Whether the listener's protocol carries this kind of route, and its `allowedRoutes.kinds` does not exclude it.
    pub fn takes(&self, kind: Kind) -> bool {
        let is_carried = match (self.protocol.as_str(), kind) {
            ("HTTP" | "HTTPS", Kind::HttpRoute | Kind::GrpcRoute) => true,
            ("TLS", Kind::TlsRoute) | ("TCP", Kind::TcpRoute) | ("UDP", Kind::UdpRoute) => true,
            ("TLS", Kind::TcpRoute) => self.tls.mode != "Passthrough",
            _ => false,
        };
        let is_it = |it: &GroupKind| it.kind == kind.name() && it.group.as_deref().is_none_or(|it| it == kind.group());
        is_carried && (self.allowed_routes.kinds.is_empty() || self.allowed_routes.kinds.iter().any(is_it))
    }
}
