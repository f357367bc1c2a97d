//! The kinds that tsk8s reads, and the identity of an object.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

macro_rules! kinds {
    ($($variant:ident: $name:literal, $api_version:literal, $plural:literal, $namespaced:literal;)*) => {
        /// Resources are planned, and a resource's children written, in this order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($variant),* }

        impl Kind {
            const ALL: &[Kind] = &[$(Kind::$variant),*];
            pub fn name(self) -> &'static str { match self { $(Kind::$variant => $name),* } }
            pub fn api_version(self) -> &'static str { match self { $(Kind::$variant => $api_version),* } }
            pub fn plural(self) -> &'static str { match self { $(Kind::$variant => $plural),* } }
            pub fn is_namespaced(self) -> bool { match self { $(Kind::$variant => $namespaced),* } }
        }
    };
}

kinds! {
    Tailnet: "Tailnet", "tailscale.com/v1alpha1", "tailnets", false;
    ProxyClass: "ProxyClass", "tailscale.com/v1alpha1", "proxyclasses", false;
    ProxyGroup: "ProxyGroup", "tailscale.com/v1alpha1", "proxygroups", false;
    ProxyGroupPolicy: "ProxyGroupPolicy", "tailscale.com/v1alpha1", "proxygrouppolicies", true;
    DnsConfig: "DNSConfig", "tailscale.com/v1alpha1", "dnsconfigs", false;
    Connector: "Connector", "tailscale.com/v1alpha1", "connectors", false;
    Recorder: "Recorder", "tailscale.com/v1alpha1", "recorders", false;
    PeerRelay: "PeerRelay", "tailscale.com/v1alpha1", "peerrelays", false;
    Ingress: "Ingress", "networking.k8s.io/v1", "ingresses", true;
    Secret: "Secret", "v1", "secrets", true;
    Service: "Service", "v1", "services", true;
    ServiceAccount: "ServiceAccount", "v1", "serviceaccounts", true;
    Role: "Role", "rbac.authorization.k8s.io/v1", "roles", true;
    RoleBinding: "RoleBinding", "rbac.authorization.k8s.io/v1", "rolebindings", true;
    ConfigMap: "ConfigMap", "v1", "configmaps", true;
    StatefulSet: "StatefulSet", "apps/v1", "statefulsets", true;
    Deployment: "Deployment", "apps/v1", "deployments", true;
    EndpointSlice: "EndpointSlice", "discovery.k8s.io/v1", "endpointslices", true;
    ServiceMonitor: "ServiceMonitor", "monitoring.coreos.com/v1", "servicemonitors", true;
    AdmissionPolicy: "ValidatingAdmissionPolicy", "admissionregistration.k8s.io/v1", "validatingadmissionpolicies", false;
    AdmissionBinding: "ValidatingAdmissionPolicyBinding", "admissionregistration.k8s.io/v1", "validatingadmissionpolicybindings", false;
    Pod: "Pod", "v1", "pods", true;
    Node: "Node", "v1", "nodes", false;
    // The slices of users' Services, listed apart from those that tsk8s writes.
    BackendSlice: "EndpointSlice", "discovery.k8s.io/v1", "endpointslices", true;
    Namespace: "Namespace", "v1", "namespaces", false;
    Event: "Event", "v1", "events", true;
    Lease: "Lease", "coordination.k8s.io/v1", "leases", true;
    Crd: "CustomResourceDefinition", "apiextensions.k8s.io/v1", "customresourcedefinitions", false;
    IngressClass: "IngressClass", "networking.k8s.io/v1", "ingressclasses", false;
    ClusterRole: "ClusterRole", "rbac.authorization.k8s.io/v1", "clusterroles", false;
    ClusterRoleBinding: "ClusterRoleBinding", "rbac.authorization.k8s.io/v1", "clusterrolebindings", false;
    CronJob: "CronJob", "batch/v1", "cronjobs", true;
}

impl Kind {
    pub fn named(name: &str) -> Option<Kind> {
        Self::ALL.iter().copied().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    pub fn custom() -> impl Iterator<Item = Kind> {
        Self::ALL.iter().copied().filter(|kind| kind.is_custom())
    }

    pub fn group(self) -> &'static str {
        self.api_version().split_once('/').map_or("", |(group, _)| group)
    }

    pub fn is_custom(self) -> bool {
        self.group() == "tailscale.com"
    }

    /// A kind that users write and tsk8s serves.
    pub fn is_parent(self) -> bool {
        self.is_custom() || matches!(self, Kind::Service | Kind::Ingress)
    }

    pub fn is_workload(self) -> bool {
        matches!(self, Kind::StatefulSet | Kind::Deployment)
    }

    pub fn key(self, namespace: &str, name: &str) -> Key {
        Key { kind: self, namespace: if self.is_namespaced() { namespace } else { "" }.into(), name: name.into() }
    }

    pub fn crd(self) -> Key {
        Kind::Crd.key("", &format!("{}.{}", self.plural(), self.group()))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// An object's identity. It has no UID, so that it survives a restore.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: Kind,
    pub namespace: Arc<str>,
    pub name: Arc<str>,
}

impl Key {
    /// The object of another kind that has the same name.
    pub fn twin(&self, kind: Kind) -> Key {
        Key { kind, ..self.clone() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.namespace {
            "" => write!(f, "{}/{}", self.kind, self.name),
            namespace => write!(f, "{}/{namespace}/{}", self.kind, self.name),
        }
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(text: &str) -> Result<Key, String> {
        let parts: Vec<&str> = text.split('/').collect();
        let kind = Kind::named(parts[0]).filter(|kind| kind.is_parent()).ok_or_else(|| {
            format!("the kind must be one of {}", crate::text::listed(Kind::ALL.iter().filter(|kind| kind.is_parent())))
        })?;
        match (kind.is_namespaced(), &parts[1..]) {
            (true, [namespace, name]) if !namespace.is_empty() && !name.is_empty() => Ok(kind.key(namespace, name)),
            (false, [name] | ["", name]) if !name.is_empty() => Ok(kind.key("", name)),
            (true, _) => Err(format!("write {kind}/NAMESPACE/NAME")),
            (false, _) => Err(format!("write {kind}/NAME")),
        }
    }
}
