//! The settings that exist.

pub struct Definition {
    /// The environment variable, and the key in ConfigMap `tsk8s`.
    pub name: &'static str,
    pub flag: &'static str,
    pub default: &'static str,
    pub help: &'static str,
}

const fn define(name: &'static str, flag: &'static str, default: &'static str, help: &'static str) -> Definition {
    Definition { name, flag, default, help }
}

#[rustfmt::skip]
pub const DEFINITIONS: &[Definition] = &[
    define("OPERATOR_LOGGING", "logging", "info", "Log level: info, debug or dev. kube-apiserver ProxyGroups follow it"),
    define("OPERATOR_SECRET", "operator-secret", "operator", "Secret with the state of the operator's own node"),
    define("OPERATOR_LOGIN_SERVER", "login-server", "", "Control server, for both login and API calls, if not Tailscale's"),
    define("OPERATOR_DEFAULT_LOAD_BALANCER", "default-load-balancer", "false", "Also serve LoadBalancer Services that name no class"),
    define("OPERATOR_INGRESS_CLASS_NAME", "ingress-class-name", "tailscale", "The class of the Ingresses to serve"),
    define("OPERATOR_SERVICE_ACCOUNT_NAME", "operator-service-account", "operator", "ServiceAccount whose tokens a Tailnet with an audience uses"),
    define("OPERATOR_HOSTNAME", "operator-hostname", "tailscale-operator", "Tailnet name of the API server proxy"),
    define("OPERATOR_INITIAL_TAGS", "operator-initial-tags", "tag:k8s-operator", "Tags with which the API server proxy joins"),
    define("APISERVER_PROXY", "apiserver-proxy", "", "API server proxy mode: true, noauth or false"),
    define("AUTH_PROXY", "auth-proxy", "false", "The older way to say APISERVER_PROXY=true"),
    define("PROXY_IMAGE", "proxy-image", "tailscale/tailscale:v1.102.3", "Image of the proxies"),
    define("K8S_PROXY_IMAGE", "k8s-proxy-image", "tailscale/k8s-proxy:v1.102.3", "Image of kube-apiserver ProxyGroups"),
    define("PROXY_TAGS", "proxy-tags", "tag:k8s", "Tags for resources that name none, separated by commas"),
    define("PROXY_PRIORITY_CLASS_NAME", "proxy-priority-class-name", "", "PriorityClass of standalone proxies"),
    define("PROXY_FIREWALL_MODE", "proxy-firewall-mode", "auto", "Proxies' firewall: auto, nftables, iptables, or none to leave it unsaid"),
    define("PROXY_DEFAULT_CLASS", "proxy-default-class", "", "ProxyClass for Services, Ingresses and ProxyGroups that name none"),
    define("TSK8S_CLUSTER_DOMAIN", "cluster-domain", "", "The cluster's DNS domain; unset, the one that a run in the cluster found"),
    define("TSK8S_OPERATOR_ID", "operator-id", "", "Owner ID that marks Tailscale Services as this cluster's"),
    define("TSK8S_ORPHAN_GRACE", "orphan-grace", "10m", "How old the children of a missing parent must be before they go"),
    define("TSK8S_NO_PRUNE", "no-prune", "false", "Never remove the children of a missing parent"),
    define("TSK8S_MAX_REMOVALS", "max-removals", "10", "Most orphans and disowned resources that one run may tear down"),
    define("TSK8S_RECLAIM_TAG", "reclaim-tag", "", "A tag that only this cluster gives; a former cluster's devices with it give up their names"),
    define("TSK8S_MAX_RESTARTS", "max-restarts", "25%", "How many resources a shared change restarts at a time, after the first; 100% is all at once"),
    define("TSK8S_DISRUPTION_BUDGETS", "disruption-budgets", "false", "Give each resource with several replicas a PodDisruptionBudget"),
    define("TSK8S_NAMESPACE_RULES", "namespace-rules", "", "YAML that limits the tags, names and ways in or out of each namespace"),
    define("TSK8S_UNPRIVILEGED", "unprivileged", "false", "Run proxies in userspace, under the restricted Pod Security level"),
    define("TSK8S_ACCOUNT_PER_PROXY", "account-per-proxy", "false", "Give each privileged proxy an account of its own, in place of the shared proxies"),
    define("TSK8S_REPLACE_UNKNOWN", "replace-unknown", "false", "Replace Pod templates and delete children that a newer official operator made, in stages"),
    define("TSK8S_RETAG", "retag", "false", "Also undo differences in tags that tsk8s did not cause"),
    define("TSK8S_KEEP_CERTIFICATES", "keep-certificates", "0s", "How long to keep a deleted Ingress's certificate for reuse"),
    define("TSK8S_GATEWAY", "gateway", "false", "Serve the Gateways whose class has the controller tsk8s/gateway"),
    define("TSK8S_GATEWAY_IMAGE", "gateway-image", "", "Image of tsk8s that Gateways' Pods run; the chart and `manifests` set it to their own"),
    define("TSK8S_GATEWAY_CLASS", "gateway-class", "tsk8s", "The GatewayClass that the chart and `manifests` make; --offline takes it to exist"),
    define("TSK8S_GATEWAY_CERTIFICATE_NAMESPACES", "gateway-certificate-namespaces", "", "Namespaces in which Gateways' certificates may be read, separated by commas"),
];
