//! How tsk8s's Pod gets its Tailscale credentials.

use crate::proxy::parts::{env, secret_volume};
use k8s_openapi::api::core::v1::{
    Container, EnvVar, PodSpec, ProjectedVolumeSource, ServiceAccountTokenProjection, Volume, VolumeMount,
    VolumeProjection,
};

pub const OAUTH_SECRET: &str = "operator-oauth";
pub const IDENTITY_TOKEN_FOLDER: &str = "/var/run/secrets/tailscale/serviceaccount";
const VOLUME: &str = "credentials";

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

    /// Whatever the official operator's Pod uses.
    pub fn copied(pod: &PodSpec, container: &Container) -> CredentialMount {
        let mut env = container.env.clone().unwrap_or_default();
        env.retain(|variable| variable.name.starts_with("CLIENT_"));
        let is_pointed_at =
            |path: &str| env.iter().flat_map(|variable| &variable.value).any(|file| file.starts_with(path));
        let mut mounts = container.volume_mounts.clone().unwrap_or_default();
        mounts.retain(|mount| mount.mount_path.starts_with(IDENTITY_TOKEN_FOLDER) || is_pointed_at(&mount.mount_path));
        let mut volumes = pod.volumes.clone().unwrap_or_default();
        volumes.retain(|volume| mounts.iter().any(|mount| mount.name == volume.name));
        CredentialMount { env, volumes, mounts }
    }

    pub fn is_federated(&self) -> bool {
        self.env.iter().any(|variable| variable.name == "CLIENT_ID")
    }
}
