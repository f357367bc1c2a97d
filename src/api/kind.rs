//! The kinds that tsk8s reads, each described once. Lists, rights and labels derive from this table.

use super::description::{Availability::*, Listed::*, Scope::*, *};
use super::names::{self, label};
use std::fmt;

macro_rules! kinds {
    ($(
        $(#[$attribute:meta])*
        $variant:ident: $name:literal, $api_version:expr, $plural:literal,
            $scope:expr, $listed:expr, $availability:expr, $usage:expr;
    )*) => {
        /// Resources are planned, and a resource's children written, in this order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($(#[$attribute])* $variant),* }

        impl Kind {
            const ALL: &[Kind] = &[$($(#[$attribute])* Kind::$variant),*];

            pub fn description(self) -> &'static Description {
                match self {$(
                    $(#[$attribute])*
                    Kind::$variant => &const { Description {
                        name: $name, api_version: $api_version, plural: $plural,
                        scope: $scope, listed: $listed, availability: $availability, usage: $usage,
                    } },
                )*}
            }
        }
    };
}

const TAILSCALE: &str = "tailscale.com/v1alpha1";
const RBAC: &str = "rbac.authorization.k8s.io/v1";
const GATEWAY_API: &str = "gateway.networking.k8s.io/v1";
const TRAEFIK: &str = "traefik.io/v1alpha1";
const ADMISSION: &str = "admissionregistration.k8s.io/v1";

/// For a kind that has no devices, and no children with its labels.
const CHILDLESS: Usage = Usage::Parent(Parent {
    labels: LabelScheme::Unlabelled,
    metrics_type: None,
    tags: TagsField::NoDevices,
    groups: &[],
    owns_children: false,
});

kinds! {
    Tailnet: "Tailnet", TAILSCALE, "tailnets", Cluster, Everywhere, MayBeAbsent, CHILDLESS;
    ProxyClass: "ProxyClass", TAILSCALE, "proxyclasses", Cluster, Everywhere, MayBeAbsent, CHILDLESS;
    ProxyGroup: "ProxyGroup", TAILSCALE, "proxygroups", Cluster, Everywhere, MayBeAbsent, Usage::Parent(Parent {
        labels: LabelScheme::Tailscale("proxygroup", NamespaceLabel::Omitted),
        metrics_type: Some("proxygroup"), tags: TagsField::Spec, groups: &[], owns_children: true,
    });
    ProxyGroupPolicy: "ProxyGroupPolicy", TAILSCALE, "proxygrouppolicies", Namespaced, Everywhere, MayBeAbsent, CHILDLESS;
    DnsConfig: "DNSConfig", TAILSCALE, "dnsconfigs", Cluster, Everywhere, MayBeAbsent, Usage::Parent(Parent {
        labels: LabelScheme::Tailscale("nameserver", NamespaceLabel::Operators),
        metrics_type: None, tags: TagsField::NoDevices, groups: &[], owns_children: true,
    });
    Connector: "Connector", TAILSCALE, "connectors", Cluster, Everywhere, MayBeAbsent, Usage::Parent(Parent {
        labels: LabelScheme::Tailscale("connector", NamespaceLabel::Parents),
        metrics_type: Some("connector"), tags: TagsField::Spec, groups: &[], owns_children: false,
    });
    Recorder: "Recorder", TAILSCALE, "recorders", Cluster, Everywhere, MayBeAbsent, Usage::Parent(Parent {
        labels: LabelScheme::App("recorder"),
        metrics_type: None, tags: TagsField::Spec, groups: &[], owns_children: true,
    });
    PeerRelay: "PeerRelay", TAILSCALE, "peerrelays", Cluster, Everywhere, MayBeAbsent, Usage::Parent(Parent {
        labels: LabelScheme::Tailscale("peerrelay", NamespaceLabel::Omitted),
        metrics_type: None, tags: TagsField::Spec, groups: &[], owns_children: false,
    });
    #[cfg(test)]
    Beacon: "Beacon", TAILSCALE, "beacons", Namespaced, Everywhere, MayBeAbsent, Usage::Parent(Parent {
        labels: LabelScheme::Tailscale("beacon", NamespaceLabel::Parents),
        metrics_type: Some("beacon"), tags: TagsField::Spec, groups: &[], owns_children: false,
    });
    Ingress: "Ingress", "networking.k8s.io/v1", "ingresses", Namespaced, Everywhere, Always, Usage::Parent(Parent {
        labels: LabelScheme::Tailscale("ingress", NamespaceLabel::Parents),
        metrics_type: Some("ingress_resource"), tags: TagsField::Annotation, groups: &[Direction::Ingress],
        owns_children: false,
    });
    Secret: "Secret", "v1", "secrets", Namespaced, Locally, Always, Usage::Child;
    Service: "Service", "v1", "services", Namespaced, Everywhere, Always, Usage::ParentAndChild(Parent {
        labels: LabelScheme::Tailscale("svc", NamespaceLabel::Parents),
        metrics_type: Some("ingress_service"), tags: TagsField::Annotation,
        groups: &[Direction::Ingress, Direction::Egress], owns_children: false,
    });
    ServiceAccount: "ServiceAccount", "v1", "serviceaccounts", Namespaced, Locally, Always, Usage::Child;
    Role: "Role", RBAC, "roles", Namespaced, Locally, Always, Usage::Child;
    RoleBinding: "RoleBinding", RBAC, "rolebindings", Namespaced, Locally, Always, Usage::Child;
    ConfigMap: "ConfigMap", "v1", "configmaps", Namespaced, Locally, Always, Usage::Child;
    StatefulSet: "StatefulSet", "apps/v1", "statefulsets", Namespaced, Locally, Always, Usage::Child;
    Deployment: "Deployment", "apps/v1", "deployments", Namespaced, Locally, Always, Usage::Child;
    EndpointSlice: "EndpointSlice", "discovery.k8s.io/v1", "endpointslices", Namespaced,
        LocallyWith(label::SLICE_MANAGER, names::SLICE_MANAGER), Always, Usage::Child;
    ServiceMonitor: "ServiceMonitor", "monitoring.coreos.com/v1", "servicemonitors", Namespaced, Locally, MayBeAbsent,
        Usage::Child;
    DisruptionBudget: "PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", Namespaced, Locally, Always, Usage::Child;
    AdmissionPolicy: "ValidatingAdmissionPolicy", ADMISSION, "validatingadmissionpolicies", Cluster, Everywhere,
        MayBeAbsent, Usage::Child;
    AdmissionBinding: "ValidatingAdmissionPolicyBinding", ADMISSION, "validatingadmissionpolicybindings", Cluster,
        Everywhere, MayBeAbsent, Usage::Child;
    Pod: "Pod", "v1", "pods", Namespaced, Locally, Always, Usage::Other;
    Node: "Node", "v1", "nodes", Cluster, OnRequest, Always, Usage::Other;
    // The slices of users' Services, listed apart from those that tsk8s writes.
    BackendSlice: "EndpointSlice", "discovery.k8s.io/v1", "endpointslices", Namespaced, OnRequest, Always, Usage::Other;
    GatewayClass: "GatewayClass", GATEWAY_API, "gatewayclasses", Cluster, ForGateways, MayBeAbsent, CHILDLESS;
    Gateway: "Gateway", GATEWAY_API, "gateways", Namespaced, ForGateways, MayBeAbsent, Usage::Parent(Parent {
        labels: LabelScheme::Tailscale("gateway", NamespaceLabel::Parents),
        metrics_type: Some("gateway"), tags: TagsField::Annotation, groups: &[], owns_children: false,
    });
    ListenerSet: "ListenerSet", GATEWAY_API, "listenersets", Namespaced, ForGateways, MayBeAbsent, CHILDLESS;
    HttpRoute: "HTTPRoute", GATEWAY_API, "httproutes", Namespaced, ForGateways, MayBeAbsent, CHILDLESS;
    GrpcRoute: "GRPCRoute", GATEWAY_API, "grpcroutes", Namespaced, ForGateways, MayBeAbsent, CHILDLESS;
    TlsRoute: "TLSRoute", GATEWAY_API, "tlsroutes", Namespaced, ForReview, MayBeAbsent, Usage::Other;
    TcpRoute: "TCPRoute", GATEWAY_API, "tcproutes", Namespaced, ForReview, MayBeAbsent, Usage::Other;
    UdpRoute: "UDPRoute", GATEWAY_API, "udproutes", Namespaced, ForReview, MayBeAbsent, Usage::Other;
    ReferenceGrant: "ReferenceGrant", GATEWAY_API, "referencegrants", Namespaced, ForGateways, MayBeAbsent, Usage::Other;
    BackendTlsPolicy: "BackendTLSPolicy", GATEWAY_API, "backendtlspolicies", Namespaced, ForGateways, MayBeAbsent, CHILDLESS;
    XListenerSet: "XListenerSet", "gateway.networking.x-k8s.io/v1alpha1", "xlistenersets", Namespaced, ForReview, MayBeAbsent, Usage::Other;
    EnvoyProxy: "EnvoyProxy", "gateway.envoyproxy.io/v1alpha1", "envoyproxies", Namespaced, ForReview, MayBeAbsent, Usage::Other;
    CiliumConfig: "CiliumGatewayClassConfig", "cilium.io/v2alpha1", "ciliumgatewayclassconfigs", Namespaced, ForReview, MayBeAbsent, Usage::Other;
    IngressRoute: "IngressRoute", TRAEFIK, "ingressroutes", Namespaced, ForReview, MayBeAbsent, Usage::Other;
    IngressRouteTcp: "IngressRouteTCP", TRAEFIK, "ingressroutetcps", Namespaced, ForReview, MayBeAbsent, Usage::Other;
    IngressRouteUdp: "IngressRouteUDP", TRAEFIK, "ingressrouteudps", Namespaced, ForReview, MayBeAbsent, Usage::Other;
    TraefikService: "TraefikService", TRAEFIK, "traefikservices", Namespaced, ForReview, MayBeAbsent, Usage::Other;
    Rollout: "Rollout", "argoproj.io/v1alpha1", "rollouts", Namespaced, ForReview, MayBeAbsent, Usage::Other;
    DaemonSet: "DaemonSet", "apps/v1", "daemonsets", Namespaced, ForReview, Always, Usage::Other;
    Job: "Job", "batch/v1", "jobs", Namespaced, ForReview, Always, Usage::Other;
    ReplicaSet: "ReplicaSet", "apps/v1", "replicasets", Namespaced, Never, Always, Usage::Other;
    Endpoints: "Endpoints", "v1", "endpoints", Namespaced, Never, Always, Usage::Other;
    Namespace: "Namespace", "v1", "namespaces", Cluster, Never, Always, Usage::Other;
    // Every namespace's labels, by which listeners choose their routes. `Namespace` is the operator's own alone.
    RouteNamespace: "Namespace", "v1", "namespaces", Cluster, ForGateways, Always, Usage::Other;
    // The certificates and authorities that Gateways refer to, listed apart from the operator's own objects.
    TlsSecret: "Secret", "v1", "secrets", Namespaced, ByNamespace, Always, Usage::Other;
    CaBundle: "ConfigMap", "v1", "configmaps", Namespaced, ByNamespace, Always, Usage::Other;
    Event: "Event", "v1", "events", Namespaced, Never, Always, Usage::Other;
    Lease: "Lease", "coordination.k8s.io/v1", "leases", Namespaced, Never, Always, Usage::Other;
    Crd: "CustomResourceDefinition", "apiextensions.k8s.io/v1", "customresourcedefinitions", Cluster, Never, Always,
        Usage::Other;
    IngressClass: "IngressClass", "networking.k8s.io/v1", "ingressclasses", Cluster, OnRequest, Always, Usage::Other;
    ClusterRole: "ClusterRole", RBAC, "clusterroles", Cluster, Never, Always, Usage::Other;
    ClusterRoleBinding: "ClusterRoleBinding", RBAC, "clusterrolebindings", Cluster, Never, Always, Usage::Other;
    CronJob: "CronJob", "batch/v1", "cronjobs", Namespaced, Never, Always, Usage::Other;
}

impl Kind {
    pub fn all() -> impl DoubleEndedIterator<Item = Kind> {
        Self::ALL.iter().copied()
    }

    pub fn named(name: &str) -> Option<Kind> {
        Kind::all().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    pub fn custom() -> impl Iterator<Item = Kind> {
        Kind::all().filter(|kind| kind.is_custom())
    }

    pub fn parents() -> impl DoubleEndedIterator<Item = (Kind, &'static Parent)> {
        Kind::all().filter_map(|kind| Some((kind, kind.as_parent()?)))
    }

    pub fn name(self) -> &'static str {
        self.description().name
    }

    pub fn api_version(self) -> &'static str {
        self.description().api_version
    }

    pub fn plural(self) -> &'static str {
        self.description().plural
    }

    pub fn group(self) -> &'static str {
        self.api_version().split_once('/').map_or("", |(group, _)| group)
    }

    pub fn is_namespaced(self) -> bool {
        self.description().scope == Namespaced
    }

    pub fn is_custom(self) -> bool {
        self.api_version() == TAILSCALE
    }

    pub fn may_be_absent(self) -> bool {
        self.description().availability == MayBeAbsent
    }

    pub fn as_parent(self) -> Option<&'static Parent> {
        match &self.description().usage {
            Usage::Parent(parent) | Usage::ParentAndChild(parent) => Some(parent),
            Usage::Child | Usage::Other => None,
        }
    }

    pub fn is_parent(self) -> bool {
        self.as_parent().is_some()
    }

    pub fn is_child(self) -> bool {
        matches!(self.description().usage, Usage::Child | Usage::ParentAndChild(_))
    }

    pub fn can_join_groups(self) -> bool {
        self.as_parent().is_some_and(|parent| !parent.groups.is_empty())
    }

    pub fn is_for_review(self) -> bool {
        self.description().listed == ForReview || self.is_served_gateway_api()
    }

    /// Whether this is one of the Gateway API's kinds that tsk8s reads in order to serve its own Gateways.
    pub fn is_served_gateway_api(self) -> bool {
        self.description().listed == ForGateways && self.api_version() == GATEWAY_API
    }

    pub fn is_served_route(self) -> bool {
        matches!(self, Kind::HttpRoute | Kind::GrpcRoute)
    }

    /// Whether a route can name it in `parentRefs`.
    pub fn takes_routes(self) -> bool {
        matches!(self, Kind::Gateway | Kind::ListenerSet)
    }

    /// Those that a review lists throughout the cluster: its own kinds, and some that a run has other uses for.
    pub fn listed_by_a_review() -> impl Iterator<Item = Kind> {
        use Kind::*;
        let shared = [StatefulSet, Deployment, CronJob, Namespace, IngressClass, BackendSlice];
        Kind::all().filter(move |kind| (kind.is_for_review() && *kind != BackendTlsPolicy) || shared.contains(kind))
    }

    /// The versions under which a cluster with older CRDs serves the kind.
    pub fn older_api_versions(self) -> &'static [&'static str] {
        const BETA: &str = "gateway.networking.k8s.io/v1beta1";
        const ALPHA: &str = "gateway.networking.k8s.io/v1alpha2";
        match self {
            Kind::GatewayClass | Kind::Gateway | Kind::HttpRoute | Kind::ReferenceGrant => &[BETA],
            Kind::TlsRoute => &["gateway.networking.k8s.io/v1alpha3", ALPHA],
            Kind::GrpcRoute | Kind::TcpRoute | Kind::UdpRoute => &[ALPHA],
            _ if self.api_version() == TRAEFIK => &["traefik.containo.us/v1alpha1"],
            _ => &[],
        }
    }

    pub fn makes_pods(self) -> bool {
        use Kind::*;
        matches!(self, StatefulSet | Deployment | DaemonSet | ReplicaSet | Rollout | Job | CronJob | Pod)
    }

    /// Whether this is one of the two kinds that run proxies.
    pub fn is_workload(self) -> bool {
        matches!(self, Kind::StatefulSet | Kind::Deployment)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
