//! Finds the cluster as kubectl does, but never falls from a broken kubeconfig to another cluster.

use super::Cluster;
use crate::text::{decode, with_causes};
use kube::config::{KubeConfigOptions, Kubeconfig};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Target {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub request_timeout: Duration,
}

impl Target {
    pub async fn connect(&self) -> Result<Cluster, String> {
        let files = self.files();
        let is_inside = files.is_empty();
        let config = if is_inside {
            let fix = "pass --kubeconfig, set KUBECONFIG, or use `plan --offline`";
            if self.context.is_some() || std::env::var_os("KUBERNETES_SERVICE_HOST").is_none() {
                return Err(format!("no kubeconfig was found; {fix}"));
            }
            kube::Config::incluster()
                .map_err(|error| format!("cannot use the Pod's ServiceAccount: {}; {fix}", with_causes(&error)))?
        } else {
            let mut merged = Kubeconfig::default();
            for file in &files {
                merged = merged.merge(read(file)?).map_err(|error| format!("{}: {error}", file.display()))?;
            }
            let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
            let unusable = |error| format!("{}: {error}; check it with `kubectl config view`", files[0].display());
            kube::Config::from_custom_kubeconfig(merged, &options).await.map_err(unusable)?
        };
        Cluster::new(config, is_inside, self.request_timeout)
    }

    fn files(&self) -> Vec<PathBuf> {
        if let Some(file) = &self.kubeconfig {
            return vec![file.clone()];
        }
        let listed: Vec<PathBuf> = std::env::var_os("KUBECONFIG")
            .iter()
            .flat_map(std::env::split_paths)
            .filter(|it| it != Path::new(""))
            .collect();
        let present: Vec<PathBuf> = listed.iter().filter(|file| file.exists()).cloned().collect();
        match (listed.is_empty(), present.is_empty()) {
            (true, _) => {
                Vec::from_iter(std::env::home_dir().map(|home| home.join(".kube/config")).filter(|file| file.exists()))
            }
            (_, true) => listed,
            _ => present,
        }
    }
}

/// The parser's own message is left out, since it quotes lines that hold credentials.
fn read(file: &Path) -> Result<Kubeconfig, String> {
    let bytes =
        std::fs::read(file).map_err(|error| format!("cannot read the kubeconfig {}: {error}", file.display()))?;
    let text = decode(&bytes).map_err(|fault| format!("{} {fault}", file.display()))?;
    let invalid = |_| format!("{} is not a valid kubeconfig; check it with `kubectl config view`", file.display());
    // `read_from` also resolves paths that are relative to the file.
    Kubeconfig::read_from(file).or_else(|_| Kubeconfig::from_yaml(&text)).map_err(invalid)
}

impl Cluster {
    pub fn new(mut config: kube::Config, is_inside: bool, deadline: Duration) -> Result<Cluster, String> {
        // kube's own retries go on for minutes.
        config.default_retry = false;
        config.connect_timeout = Some(deadline);
        let unusable =
            |error: kube::Error| format!("cannot set up a client for {}: {}", config.cluster_url, with_causes(&error));
        Ok(Cluster { client: kube::Client::try_from(config.clone()).map_err(unusable)?, config, is_inside, deadline })
    }
}
