//! The tailscaled beside the API server proxy, and the init container that keeps it from sharing its node.

use super::names::{NAME, PROXY_NAME, USER};
use super::{CredentialMount, Install};
use crate::api::{Kind, Object, kept};
use crate::plan::ApiServerProxy;
use crate::workloads::parts::{Downward, empty_volume, env};
use crate::world::World;
use k8s_openapi::api::core::v1::{Container, PodSpec, Sysctl, VolumeMount};
use std::sync::Arc;

pub const SIDECAR: &str = "tailscaled";
/// The init container, and its subcommand.
const GATE: &str = "await-node";
const SOCKET_FOLDER: &str = "/var/run/tailscale";
const LOW_PORTS: &str = "net.ipv4.ip_unprivileged_port_start";

pub fn has_sidecar(pod: &PodSpec) -> bool {
    pod.containers.iter().any(|container| container.name == SIDECAR)
}

/// `None` if the API server proxy is off, or is still the official operator's.
pub fn api_server_proxy(world: &World) -> Option<ApiServerProxy<'_>> {
    if world.settings.apiserver_proxy.is_none() || world.official_operator().is_some() {
        return None;
    }
    let runs_it = |pod: &&Arc<Object>| {
        let Some(state) = kept::Pod::of(pod) else { return false };
        let has_ended = pod.is_deleting() || matches!(state.status.phase.as_str(), "Succeeded" | "Failed");
        !has_ended && state.spec.init_containers.iter().any(|container| container.name == GATE)
    };
    // The oldest Pod is the one that gets the node.
    let pod = world.all(Kind::Pod).filter(runs_it).min_by_key(|pod| pod.meta.created);
    let stands_alone = match pod {
        Some(pod) => pod.name().starts_with(PROXY_NAME),
        None => world.local(Kind::Deployment, PROXY_NAME).is_some(),
    };
    let deployment = world.local_key(Kind::Deployment, if stands_alone { PROXY_NAME } else { NAME });
    Some(ApiServerProxy { deployment, pod, is_in_the_operator: !stands_alone })
}

/// Removes our items from a list, and the list itself if nothing else is in it.
fn drop_from<T>(list: &mut Option<Vec<T>>, is_ours: impl Fn(&T) -> bool) {
    list.iter_mut().for_each(|items| items.retain(|item| !is_ours(item)));
    list.take_if(|items| items.is_empty());
}

/// `main` is not among the Pod's containers just now.
pub fn remove(pod: &mut PodSpec, main: &mut Container) {
    if !has_sidecar(pod) {
        return;
    }
    pod.containers.retain(|container| container.name != SIDECAR);
    drop_from(&mut pod.init_containers, |container| container.name == GATE);
    drop_from(&mut pod.volumes, |volume| volume.name == SIDECAR);
    drop_from(&mut main.volume_mounts, |mount| mount.name == SIDECAR);
    if let Some(security) = &mut pod.security_context {
        drop_from(&mut security.sysctls, |sysctl| sysctl.name == LOW_PORTS);
    }
}

/// A container that is confined as `main` is and reaches the network as it does, without its credentials.
fn beside(pod: &PodSpec, main: &Container, name: &str) -> Container {
    let mut container = Container {
        name: name.into(),
        env: main.env.clone(),
        env_from: main.env_from.clone(),
        volume_mounts: main.volume_mounts.clone(),
        resources: main.resources.clone(),
        security_context: main.security_context.clone(),
        ..Default::default()
    };
    CredentialMount::of(pod, main).remove_from(&mut container);
    drop_from(&mut container.volume_mounts, |mount| mount.name == SIDECAR);
    container
}

impl Install<'_> {
    /// Keeps a sidecar that is there. `main` is not among the Pod's containers just now.
    pub(super) fn add_sidecar(&self, pod: &mut PodSpec, main: &mut Container) {
        add_gate(pod, main);
        let args = vec![
            "--tun=userspace-networking".to_owned(),
            format!("--state=kube:{}", self.settings.operator_secret),
            format!("--statedir={SOCKET_FOLDER}"),
            format!("--socket={SOCKET_FOLDER}/tailscaled.sock"),
        ];
        let image = Some(self.settings.proxy_image.clone());
        if let Some(held) = pod.containers.iter_mut().find(|container| container.name == SIDECAR) {
            if self.is_given("PROXY_IMAGE") {
                held.image = image;
            }
            if self.is_given("OPERATOR_SECRET") {
                held.args = Some(args);
            }
            return;
        }
        let command = Some(vec!["tailscaled".into()]);
        let mut sidecar = Container { image, command, args: Some(args), ..beside(pod, main, SIDECAR) };
        drop_from(&mut sidecar.env, |variable| variable.name == "TS_LOGS_DIR");
        sidecar.env.get_or_insert_default().push(env("TS_LOGS_DIR", SOCKET_FOLDER));
        let socket = VolumeMount { name: SIDECAR.into(), mount_path: SOCKET_FOLDER.into(), ..Default::default() };
        sidecar.volume_mounts.get_or_insert_default().push(socket.clone());
        main.volume_mounts.get_or_insert_default().push(socket);
        pod.volumes.get_or_insert_default().push(empty_volume(SIDECAR));
        pod.containers.insert(0, sidecar);

        let security = pod.security_context.get_or_insert_default();
        // Tailscale's image names no user, and its socket obeys only the one that tailscaled runs as.
        security.run_as_user.get_or_insert(USER);
        // tailscaled hands the tailnet's port 443 to the same port on loopback.
        drop_from(&mut security.sysctls, |sysctl| sysctl.name == LOW_PORTS);
        security.sysctls.get_or_insert_default().push(Sysctl { name: LOW_PORTS.into(), value: "443".into() });
    }
}

fn add_gate(pod: &mut PodSpec, main: &Container) {
    if let Some(held) = pod.init_containers.iter_mut().flatten().find(|container| container.name == GATE) {
        held.image.clone_from(&main.image);
        return;
    }
    let (image, image_pull_policy) = (main.image.clone(), main.image_pull_policy.clone());
    let mut gate = Container { image, image_pull_policy, args: Some(vec![GATE.into()]), ..beside(pod, main, GATE) };
    let name = Downward::Name.env();
    drop_from(&mut gate.env, |variable| variable.name == name.name);
    gate.env.get_or_insert_default().push(name);
    pod.init_containers.get_or_insert_default().push(gate);
}
