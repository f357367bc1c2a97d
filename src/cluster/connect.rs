//! Finds the cluster as kubectl does, but never falls from a broken kubeconfig to another cluster.

use super::Cluster;
use crate::text::{NotText, decode, with_causes};
use http::header::{HeaderValue, USER_AGENT};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::ConfigExt;
use kube::config::{InClusterError, KubeConfigOptions, Kubeconfig, KubeconfigError};
use std::path::{Path, PathBuf};
use std::time::Duration;

const WAYS_TO_CONNECT: &str = "pass --kubeconfig, set KUBECONFIG, or use `plan --offline`";

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("no kubeconfig was found; {WAYS_TO_CONNECT}")]
    NoKubeconfig,
    #[error("cannot use the Pod's ServiceAccount: {}; {WAYS_TO_CONNECT}", with_causes(.0))]
    NoServiceAccount(InClusterError),
    #[error("cannot read the kubeconfig {0}: {1}")]
    Unreadable(PathBuf, std::io::Error),
    #[error("{0} {1}")]
    NotText(PathBuf, NotText),
    /// The parser's own message is left out, since it quotes lines that hold credentials.
    #[error("{0} is not a valid kubeconfig; check it with `kubectl config view`")]
    Invalid(PathBuf),
    #[error("{0}: {1}; check it with `kubectl config view`")]
    Unusable(PathBuf, Box<KubeconfigError>),
    #[error("cannot set up a client for {url}: {}", with_causes(.error))]
    Client { url: String, error: Box<kube::Error> },
}

#[derive(Clone, Debug)]
pub struct Target {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub request_timeout: Duration,
}

/// In a Pod, this is the Pod's name.
pub fn host_name() -> String {
    let name = std::env::var("HOSTNAME").ok().or_else(|| std::fs::read_to_string("/etc/hostname").ok());
    name.unwrap_or_default().trim().to_owned()
}

impl Target {
    pub async fn connect(&self) -> Result<Cluster, ConnectError> {
        let files = self.files();
        let is_inside = files.is_empty();
        let config = if is_inside {
            if self.context.is_some() || std::env::var_os("KUBERNETES_SERVICE_HOST").is_none() {
                return Err(ConnectError::NoKubeconfig);
            }
            kube::Config::incluster().map_err(ConnectError::NoServiceAccount)?
        } else {
            let mut merged = merge(&files)?;
            let providers = merged.auth_infos.iter_mut().filter_map(|it| it.auth_info.as_mut()?.auth_provider.as_mut());
            for provider in providers.filter(|provider| provider.name == "oidc") {
                // A public client has no secret. kubectl does without, and kube would not refresh.
                provider.config.entry("client-secret".into()).or_default();
            }
            let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
            let unusable = |error| ConnectError::Unusable(files[0].clone(), Box::new(error));
            kube::Config::from_custom_kubeconfig(merged, &options).await.map_err(unusable)?
        };
        Cluster::new(config, is_inside, self.request_timeout)
    }

    pub fn contexts(&self) -> Vec<String> {
        merge(&self.files()).unwrap_or_default().contexts.into_iter().map(|context| context.name).collect()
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

fn merge(files: &[PathBuf]) -> Result<Kubeconfig, ConnectError> {
    let mut merged = Kubeconfig::default();
    for file in files {
        merged = merged.merge(read(file)?).map_err(|error| ConnectError::Unusable(file.clone(), Box::new(error)))?;
    }
    Ok(merged)
}

fn read(file: &Path) -> Result<Kubeconfig, ConnectError> {
    let bytes = std::fs::read(file).map_err(|error| ConnectError::Unreadable(file.into(), error))?;
    let text = decode(&bytes).map_err(|error| ConnectError::NotText(file.into(), error))?;
    let invalid = |_| ConnectError::Invalid(file.into());
    // `read_from` also resolves paths that are relative to the file.
    Kubeconfig::read_from(file).or_else(|_| Kubeconfig::from_yaml(&text)).map_err(invalid)
}

impl Cluster {
    pub fn new(mut config: kube::Config, is_inside: bool, deadline: Duration) -> Result<Cluster, ConnectError> {
        // kube's own retries go on for minutes.
        config.default_retry = false;
        config.connect_timeout = Some(deadline);
        config.headers.push((USER_AGENT, HeaderValue::from_static(concat!("tsk8s/", env!("CARGO_PKG_VERSION")))));
        let unusable =
            |error: kube::Error| ConnectError::Client { url: config.cluster_url.to_string(), error: Box::new(error) };
        let client = if config.proxy_url.is_none() { direct_client(&config) } else { config.clone().try_into() };
        Ok(Cluster { client: client.map_err(unusable)?, config, is_inside, deadline })
    }
}

/// kube's own client leaves Nagle's algorithm on, which holds back the first request of each connection for 40 ms.
fn direct_client(config: &kube::Config) -> Result<kube::Client, kube::Error> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(config.connect_timeout);
    let https = config.rustls_https_connector_with_connector(tcp)?;
    let http = legacy::Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(https);
    let service = tower::ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(tower::BoxError::from)
        .service(http);
    Ok(kube::Client::new(service, &config.default_namespace))
}
