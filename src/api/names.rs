//! Labels, annotations, finalizers and fixed object names.

use crate::text::{cut, digest};

pub mod label {
    pub const MANAGED: &str = "tailscale.com/managed";
    pub const PARENT: &str = "tailscale.com/parent-resource";
    pub const PARENT_NAMESPACE: &str = "tailscale.com/parent-resource-ns";
    pub const PARENT_TYPE: &str = "tailscale.com/parent-resource-type";
    pub const SECRET_TYPE: &str = "tailscale.com/secret-type";
    pub const PROXY_GROUP: &str = "tailscale.com/proxy-group";
    pub const SERVICE_TYPE: &str = "tailscale.com/svc-type";
    pub const DOMAIN: &str = "tailscale.com/domain";
    pub const METRICS_TARGET: &str = "tailscale.com/metrics-target";
    pub const METRICS_TYPE: &str = "ts_proxy_type";
    pub const METRICS_PARENT: &str = "ts_proxy_parent_name";
    pub const METRICS_NAMESPACE: &str = "ts_proxy_parent_namespace";
    pub const APP: &str = "app";
    pub const APP_NAME: &str = "app.kubernetes.io/name";
    pub const APP_INSTANCE: &str = "app.kubernetes.io/instance";
    pub const APP_VERSION: &str = "app.kubernetes.io/version";
    pub const APP_MANAGER: &str = "app.kubernetes.io/managed-by";
    pub const POD_NAME: &str = "statefulset.kubernetes.io/pod-name";
    pub const REVISION: &str = "controller-revision-hash";
    pub const POD_SECURITY: &str = "pod-security.kubernetes.io/enforce";
    pub const SLICE_SERVICE: &str = "kubernetes.io/service-name";
    pub const SLICE_MANAGER: &str = "endpointslice.kubernetes.io/managed-by";
    /// On a Service that a Gateway controller made: the standard label, then Envoy Gateway's, Istio's and Cilium's.
    pub const GATEWAY: [&str; 4] = [
        "gateway.networking.k8s.io/gateway-name",
        "gateway.envoyproxy.io/owning-gateway-name",
        "istio.io/gateway-name",
        "io.cilium.gateway/owning-gateway",
    ];
    /// Envoy Gateway keeps the Services in a namespace of its own.
    pub const GATEWAY_NAMESPACE: &str = "gateway.envoyproxy.io/owning-gateway-namespace";
    /// With `mergeGateways`, in place of the Gateway's name.
    pub const GATEWAY_CLASS: &str = "gateway.envoyproxy.io/owning-gatewayclass";
}

pub mod annotation {
    pub const EXPOSE: &str = "tailscale.com/expose";
    pub const HOSTNAME: &str = "tailscale.com/hostname";
    pub const TAGS: &str = "tailscale.com/tags";
    pub const TAILNET_IP: &str = "tailscale.com/tailnet-ip";
    pub const OLD_TAILNET_IP: &str = "tailscale.com/ts-tailnet-target-ip";
    pub const TAILNET_FQDN: &str = "tailscale.com/tailnet-fqdn";
    pub const PROXY_CLASS: &str = "tailscale.com/proxy-class";
    pub const PROXY_GROUP: &str = "tailscale.com/proxy-group";
    pub const FUNNEL: &str = "tailscale.com/funnel";
    pub const HTTP_REDIRECT: &str = "tailscale.com/http-redirect";
    pub const HTTP_ENDPOINT: &str = "tailscale.com/http-endpoint";
    pub const FORWARD_CLUSTER_TRAFFIC: &str = "tailscale.com/experimental-forward-cluster-traffic-via-ingress";

    /// All that users may set under `tailscale.com/`.
    pub const KNOWN: [&str; 12] = [
        EXPOSE,
        HOSTNAME,
        TAGS,
        TAILNET_IP,
        OLD_TAILNET_IP,
        TAILNET_FQDN,
        PROXY_CLASS,
        PROXY_GROUP,
        FUNNEL,
        HTTP_REDIRECT,
        HTTP_ENDPOINT,
        FORWARD_CLUSTER_TRAFFIC,
    ];

    /// The way to choose an Ingress's controller before there were classes.
    pub const INGRESS_CLASS: &str = "kubernetes.io/ingress.class";
    pub const TRAEFIK_ENTRY_POINTS: &str = "traefik.ingress.kubernetes.io/router.entrypoints";
    /// Each asks Cilium, MetalLB or kube-vip for these addresses, with commas between them.
    pub const LOAD_BALANCER_ADDRESSES: [&str; 5] = [
        "lbipam.cilium.io/ips",
        "io.cilium/lb-ipam-ips",
        "metallb.io/loadBalancerIPs",
        "metallb.universe.tf/loadBalancerIPs",
        "kube-vip.io/loadbalancerIPs",
    ];

    /// On a standalone proxy's Pod, which repeats its target in one of these.
    pub const LAST_CLUSTER_IP: &str = "tailscale.com/operator-last-set-cluster-ip";
    pub const LAST_CLUSTER_NAME: &str = "tailscale.com/operator-last-set-cluster-dns-name";
    pub const LAST_TAILNET_IP: &str = "tailscale.com/operator-last-set-ts-tailnet-target-ip";
    pub const LAST_TAILNET_FQDN: &str = "tailscale.com/operator-last-set-ts-tailnet-target-fqdn";

    pub const PAUSED: &str = "tsk8s/paused";
    pub const UNPRIVILEGED: &str = "tsk8s/unprivileged";
    pub const PROXY_PROTOCOL: &str = "tsk8s/proxy-protocol";
    /// On a Gateway.
    pub const REPLICAS: &str = "tsk8s/replicas";
    /// On a route.
    pub const CAPABILITY: &str = "tsk8s/require-capability";
    /// On a namespace for whose Pods OpenShift chooses the user ID.
    pub const UID_RANGE: &str = "openshift.io/sa.scc.uid-range";
    /// On each child: see `world::Applied`.
    pub const APPLIED: &str = "tsk8s/applied";
    /// On a Secret that was given an auth key: see `workloads::keys::KeyRecord`.
    pub const KEY: &str = "tsk8s/key";
    /// On a workload: see `plan::rollout::Record`.
    pub const ROLLOUT: &str = "tsk8s/rollout";
    /// On a certificate that outlives its Ingress.
    pub const KEEP_UNTIL: &str = "tsk8s/keep-until";
    /// On a group's first config Secret: see `reconcilers::kinds::group::cached_certificates::Record`.
    pub const CERTIFICATES: &str = "tsk8s/certificates";
    /// The chart puts this on the RoleBinding `proxies`, which it keeps only until a run has replaced it.
    pub const SUPERSEDED: &str = "tsk8s/superseded";
    /// The chart puts this on ConfigMap `tsk8s`, since a GitOps tool shows nobody its notes.
    pub const UNKNOWN_VALUES: &str = "tsk8s/unknown-values";
}

pub mod finalizer {
    pub const MAIN: &str = "tailscale.com/finalizer";
    pub const GROUP_INGRESS: &str = "tailscale.com/ingress-pg-finalizer";
    pub const GROUP_SERVICE: &str = "tailscale.com/service-pg-finalizer";
    pub const API_SERVER: &str = "tailscale.com/kube-apiserver-finalizer";
    const DNS_RECORDS: &str = "tailscale.com/dns-records-reconciler";

    pub fn is_ours(name: &str) -> bool {
        [MAIN, API_SERVER, DNS_RECORDS].contains(&name) || is_of_a_member(name)
    }

    /// Later official releases put the group's name and a dot in front.
    pub fn is_of_a_member(name: &str) -> bool {
        let prefix = name.strip_suffix(GROUP_INGRESS).or(name.strip_suffix(GROUP_SERVICE));
        prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
    }
}

pub const SETTINGS: &str = "tsk8s";
pub const LEDGER: &str = "tsk8s-state";
/// A second copy of the owner ID, for when the ledger is lost.
pub const OWNER: &str = "tsk8s-owner";
pub const LEASE: &str = "tsk8s";
/// The official chart gives its operator this variable, whatever the names and the image.
pub const OFFICIAL_VARIABLE: &str = "OPERATOR_INITIAL_TAGS";
pub const PROXIES_ACCOUNT: &str = "proxies";
/// Also the name of its RoleBinding.
pub const PROXIES_ROLE: &str = "tsk8s-proxies";
pub const AUTH_PROXY_ACCOUNT: &str = "kube-apiserver-auth-proxy";
pub const SLICE_MANAGER: &str = "tailscale.com";
pub const INGRESS_CONTROLLER: &str = "tailscale.com/ts-ingress";
pub const GATEWAY_CONTROLLER: &str = "tsk8s/gateway";
/// The value of `label::SECRET_TYPE` on the Secret with a Gateway's certificates.
pub const GATEWAY_TLS: &str = "gateway-tls";
pub const EGRESS_GATE: &str = "tailscale.com/egress-services";

/// Whether a label or annotation is one of Tailscale's or ours.
pub fn speaks_to_us(name: &str) -> bool {
    name.starts_with("tailscale.com/") || name.starts_with("tsk8s")
}

/// Whether an annotation looks meant to guard a route. One that is misspelt must not leave the route open.
pub fn may_be_a_guard(name: &str) -> bool {
    let last_part = name.rsplit('/').next().unwrap_or_default();
    last_part.contains("capa") && crate::text::nearest(last_part, ["require-capability"]).is_some()
}

/// Fits a name into a label, in the way that the official operator's metrics labels do.
pub fn label_value(name: &str) -> String {
    if name.len() <= 63 || super::placeholder::is_in(name) {
        name.to_owned()
    } else {
        format!("{}-{}", cut(name, 54), digest(name, 8))
    }
}

/// The `N` of `anything-N`.
pub fn ordinal(name: &str) -> Option<u32> {
    let (_, digits) = name.rsplit_once('-')?;
    digits.parse().ok().filter(|number: &u32| number.to_string() == digits)
}

pub fn first_label(name: &str) -> &str {
    name.split('.').next().unwrap_or_default()
}

/// The condition in which `watch` tells, on its own Pod, whether its API server proxy serves.
pub mod proxy_condition {
    pub const NAME: &str = "tsk8s/APIServerProxy";
    pub const SERVING: &str = "Serving";
    pub const STARTING: &str = "Starting";
    pub const FAILED: &str = "Failed";
}
