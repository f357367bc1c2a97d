//! How tsk8s's Pod gets its Tailscale credentials.

use crate::workloads::parts::{env, secret_volume};
use k8s_openapi::api::core::v1::{
    Container, EnvVar, PodSpec, ProjectedVolumeSource, ServiceAccountTokenProjection, Volume, VolumeMount,
    VolumeProjection,
};

pub const OAUTH_SECRET: &str = "operator-oauth";
pub const IDENTITY_TOKEN_FOLDER: &str = "/var/run/secrets/tailscale/serviceaccount";
const VOLUME: &str = "credentials";
const VARIABLES: [&str; 6] = [
    "CLIENT_ID",
    "CLIENT_ID_FILE",
    "CLIENT_SECRET_FILE",
    "TSK8S_CLIENT_SECRET",
    "TSK8S_API_TOKEN",
    "TSK8S_IDENTITY_TOKEN_FILE",
];

#[derive(Clone, Default)]
pub struct CredentialMount {
    pub env: Vec<EnvVar>,
    pub volumes: Vec<Volume>,
    pub mounts: Vec<VolumeMount>,
}

impl CredentialMount {
    fn new(env: Vec<EnvVar>, volume: Volume, path: &str) -> CredentialMount {
        let mount =
            VolumeMount { name: VOLUME.into(), mount_path: path.into(), read_only: Some(true), ..Default::default() };
        CredentialMount { env, volumes: vec![volume], mounts: vec![mount] }
    }

    pub fn oauth() -> CredentialMount {
        let variables =
            vec![env("CLIENT_ID_FILE", "/oauth/client_id"), env("CLIENT_SECRET_FILE", "/oauth/client_secret")];
        CredentialMount::new(variables, secret_volume(VOLUME, OAUTH_SECRET, None), "/oauth")
    }

    pub fn federated(client_id: &str, audience: &str) -> CredentialMount {
        let token = ServiceAccountTokenProjection {
            audience: Some(audience.into()),
            expiration_seconds: Some(3600),
            path: "token".into(),
        };
        let sources = Some(vec![VolumeProjection { service_account_token: Some(token), ..Default::default() }]);
        let projected = Some(ProjectedVolumeSource { sources, default_mode: None });
        let volume = Volume { name: VOLUME.into(), projected, ..Default::default() };
        CredentialMount::new(vec![env("CLIENT_ID", client_id)], volume, IDENTITY_TOKEN_FOLDER)
    }

    /// Whatever a container uses.
    pub fn of(pod: &PodSpec, container: &Container) -> CredentialMount {
        let mut env = container.env.clone().unwrap_or_default();
        env.retain(|variable| VARIABLES.contains(&variable.name.as_str()));
        let is_pointed_at =
            |path: &str| env.iter().flat_map(|variable| &variable.value).any(|file| file.starts_with(path));
        let mut mounts = container.volume_mounts.clone().unwrap_or_default();
        mounts.retain(|mount| mount.mount_path.starts_with(IDENTITY_TOKEN_FOLDER) || is_pointed_at(&mount.mount_path));
        let mut volumes = pod.volumes.clone().unwrap_or_default();
        volumes.retain(|volume| mounts.iter().any(|mount| mount.name == volume.name));
        CredentialMount { env, volumes, mounts }
    }

    /// Its token is that of the Pod's ServiceAccount.
    pub fn is_federated(&self) -> bool {
        self.env.iter().any(|variable| variable.name == "CLIENT_ID")
    }

    /// Whether the files may belong to root alone, as those of some CSI drivers do.
    pub fn is_custom(&self) -> bool {
        let is_usual = |volume: &Volume| {
            let secret = volume.secret.as_ref().filter(|secret| secret.default_mode.is_none_or(|mode| mode == 0o644));
            secret.is_some() || (volume.projected.is_some() && self.is_federated())
        };
        !self.volumes.iter().all(is_usual)
    }

    pub fn remove_from(&self, container: &mut Container) {
        container.env.iter_mut().for_each(|env| env.retain(|variable| !self.env.contains(variable)));
        container.volume_mounts.iter_mut().for_each(|mounts| mounts.retain(|mount| !self.mounts.contains(mount)));
    }

    /// In place of the credentials that the container has.
    pub fn add_to(&self, pod: &mut PodSpec, container: &mut Container) {
        let held = CredentialMount::of(pod, container);
        held.remove_from(container);
        container.env.get_or_insert_default().extend(self.env.clone());
        container.volume_mounts.get_or_insert_default().extend(self.mounts.clone());
        let volumes = pod.volumes.get_or_insert_default();
        volumes.retain(|volume| !held.volumes.contains(volume));
        volumes.extend(self.volumes.clone());
    }
}
