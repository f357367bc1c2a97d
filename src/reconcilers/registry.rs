//! Which reconciler serves which kind.

use super::Reconciler;
use super::hostnames::claims::NameUse;
use super::kinds::{
    annotations, connector, dns_config, gateway, group, ingress, peer_relay, policy, proxy_class, recorder, service,
    tailnet,
};
use crate::api::description::TagsField;
use crate::api::specs::CommonSpec;
use crate::api::{Kind, Object};
use crate::world::World;
use serde_json::Value;

/// The match names every kind, so that a new one does not compile until it is registered.
pub fn for_kind(kind: Kind) -> Option<&'static dyn Reconciler> {
    use Kind::*;
    Some(match kind {
        #[cfg(test)]
        Beacon => &crate::reconcilers::kinds::example_kind::Beacons,
        Connector => &connector::Connectors,
        DnsConfig => &dns_config::DnsConfigs,
        Gateway => &gateway::Gateways,
        GatewayClass => &gateway::GatewayClasses,
        HttpRoute | GrpcRoute => &gateway::Routes,
        ListenerSet => &gateway::ListenerSets,
        BackendTlsPolicy => &gateway::TlsPolicies,
        Ingress => &ingress::Ingresses,
        PeerRelay => &peer_relay::PeerRelays,
        ProxyClass => &proxy_class::ProxyClasses,
        ProxyGroup => &group::ProxyGroups,
        ProxyGroupPolicy => &policy::Policies,
        Recorder => &recorder::Recorders,
        Service => &service::Services,
        Tailnet => &tailnet::Tailnets,
        Secret | ServiceAccount | Role | RoleBinding | ConfigMap | StatefulSet | Deployment | EndpointSlice
        | ServiceMonitor | DisruptionBudget | AdmissionPolicy | AdmissionBinding | Pod | Node | BackendSlice
        | Namespace | Event | Lease | Crd | IngressClass | ClusterRole | ClusterRoleBinding | CronJob => return None,
        ReferenceGrant | RouteNamespace | TlsSecret | CaBundle => return None,
        // Only a review reads these.
        XListenerSet | TlsRoute | TcpRoute | UdpRoute | EnvoyProxy | CiliumConfig | IngressRoute | IngressRouteTcp
        | IngressRouteUdp | TraefikService | Rollout | DaemonSet | Job | ReplicaSet | Endpoints => return None,
    })
}

/// The CustomResourceDefinition of a custom kind.
pub fn crd(kind: Kind) -> Option<Value> {
    Some(for_kind(kind)?.crd()?.manifest(kind))
}

/// The tags that a resource's devices would get, whatever else is wrong with it.
pub fn wanted_tags(world: &World, parent: &Object) -> Vec<String> {
    let kind = parent.key.kind;
    let (Some(description), Some(reconciler)) = (kind.as_parent(), for_kind(kind)) else { return Vec::new() };
    match description.tags {
        TagsField::NoDevices => Vec::new(),
        TagsField::Annotation => annotations::tags(world, parent).unwrap_or_default(),
        TagsField::Spec => match parent.spec::<CommonSpec>() {
            Ok(spec) if !spec.tags.is_empty() => spec.tags,
            _ => reconciler.default_tags(&world.settings),
        },
    }
}

pub fn asks_for_a_tailscale_service(world: &World, resource: &Object) -> bool {
    let names = for_kind(resource.key.kind).map(|reconciler| reconciler.names(world, resource)).unwrap_or_default();
    names.iter().any(|name| name.used_for == NameUse::Service)
}

#[cfg(test)]
#[test]
fn every_parent_has_a_reconciler_and_every_custom_kind_a_crd() {
    for kind in Kind::all() {
        assert_eq!((for_kind(kind).is_some(), crd(kind).is_some()), (kind.is_parent(), kind.is_custom()), "{kind}");
    }
}
