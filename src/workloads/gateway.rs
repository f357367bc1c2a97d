//! What a Gateway's Pod has besides tailscaled: `tsk8s gateway`, its config, and the right to follow that.

use super::config::gateway::{self as config, ADMIN_PORT, DRAINED_PATH, SOCKET, TlsFiles};
use super::parts::{Downward, container, empty_volume, http_get, requests};
use super::pod::Pod;
use super::{Child, rbac, with};
use crate::api::names::{GATEWAY_TLS, label};
use crate::api::{Entries, FieldError, Key, Kind};
use crate::world::World;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{
    ConfigMap, Container, ContainerPort, Lifecycle, LifecycleHandler, Probe, Secret, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

pub const CONTAINER: &str = "gateway";
const SOCKET_VOLUME: &str = "tailscaled";
/// Through these, others could have tailscaled connect to loopback, where a PROXY header is believed.
const PROXY_VARIABLES: [&str; 2] = ["TS_SOCKS5_SERVER", "TS_OUTBOUND_HTTP_PROXY_LISTEN"];
const PROXY_FLAGS: [&str; 2] = ["socks5-server", "outbound-http-proxy-listen"];

/// `name` is that of the StatefulSet.
pub fn add_data_plane(world: &World, pod: &mut Pod, name: &str) {
    let folder = SOCKET.rsplit_once('/').map_or(SOCKET, |(folder, _)| folder);
    pod.add_env("TS_SOCKET", SOCKET);
    pod.mount(empty_volume(SOCKET_VOLUME), folder);
    let get = |path| Some(http_get(path, IntOrString::Int(ADMIN_PORT.into())));
    // Both containers are told to stop at once, and the last requests need tailscaled.
    let pre_stop = Some(LifecycleHandler { http_get: get(DRAINED_PATH), ..Default::default() });
    pod.main.lifecycle = Some(Lifecycle { pre_stop, ..Default::default() });

    let port = ContainerPort { name: Some(CONTAINER.into()), container_port: ADMIN_PORT.into(), ..Default::default() };
    let socket = VolumeMount { name: SOCKET_VOLUME.into(), mount_path: folder.into(), ..Default::default() };
    let probe =
        Probe { http_get: get("/readyz"), period_seconds: Some(2), timeout_seconds: Some(2), ..Default::default() };
    pod.second = Some(Container {
        args: Some(vec!["gateway".into(), name.into(), format!("--namespace={}", world.settings.namespace)]),
        ports: Some(vec![port]),
        readiness_probe: Some(probe),
        resources: Some(requests("10m", "32Mi")),
        volume_mounts: Some(vec![socket]),
        ..container(CONTAINER, &world.settings.gateway_image, vec![Downward::Ips.env()])
    });
}

/// For a Pod with its ProxyClass applied. `field` is where that is chosen.
pub fn check_class(pod: &Pod, field: &str) -> Result<(), FieldError> {
    let has_a_flag =
        pod.variable("TS_TAILSCALED_EXTRA_ARGS").is_some_and(|it| PROXY_FLAGS.iter().any(|flag| it.contains(flag)));
    if has_a_flag || PROXY_VARIABLES.iter().any(|name| pod.variable(name).is_some_and(|value| !value.is_empty())) {
        let why =
            "its SOCKS or HTTP proxy would let other Pods pose as any caller of the Gateway; use a class without one";
        return Err(FieldError::new(field, why));
    }
    Ok(())
}

/// The first ConfigMap comes last, as it names the others.
pub fn config_maps(world: &World, gateway: &Key, name: &str, parts: Vec<Option<Entries>>) -> Vec<Child> {
    let labels = world.labels_for(gateway);
    let child = |(index, entries): (usize, Option<Entries>)| {
        let key = world.local_key(Kind::ConfigMap, &config::part_name(name, index));
        let keeps_entries = entries.is_none();
        Child { keeps_entries, ..Child::new(key, &labels, &ConfigMap { data: entries, ..Default::default() }) }
    };
    parts.into_iter().enumerate().rev().map(child).collect()
}

pub fn tls_secret(world: &World, gateway: &Key, name: &str, files: &TlsFiles) -> Child {
    let labels = with(&world.labels_for(gateway), &[(label::SECRET_TYPE, GATEWAY_TLS)]);
    let data = Some([(TlsFiles::ENTRY.into(), ByteString(super::config::text(files).into()))].into());
    Child::new(
        world.local_key(Kind::Secret, &config::tls_secret_name(name)),
        &labels,
        &Secret { data, ..Default::default() },
    )
}

/// The right to read the Gateway's own config and certificates, and no other's.
pub fn rights(world: &World, gateway: &Key, name: &str) -> [Child; 2] {
    let further = (1..config::MOST_PARTS).map(|index| config::part_name(name, index)).collect();
    let rules = vec![
        rbac::rule(Kind::ConfigMap, &["list", "watch"], vec![config::part_name(name, 0)]),
        rbac::rule(Kind::ConfigMap, &["get"], further),
        rbac::rule(Kind::Secret, &["list", "watch"], vec![config::tls_secret_name(name)]),
    ];
    rbac::grant(world.local_key(Kind::Role, &config::part_name(name, 0)), &world.labels_for(gateway), &[name], rules)
}
