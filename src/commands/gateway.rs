//! `tsk8s gateway`.

use crate::cluster::Target;
use crate::data_paths::gateway::DataPlane;
use crate::shutdown::Shutdown;
use crate::tailscale::local::LocalApi;
use crate::workloads::config::gateway::ADMIN_PORT;
use anyhow::{Context, Result};
use rustix::process::{Resource, getrlimit, setrlimit};
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use tokio::net::TcpListener;

pub struct Config {
    pub target: Target,
    pub name: String,
    pub namespace: String,
    pub pod_ips: Vec<IpAddr>,
    pub socket: PathBuf,
}

pub async fn run(Config { target, name, namespace, pod_ips, socket }: Config) -> Result<()> {
    let shutdown = Shutdown::on_signals();
    // Some container runtimes start with a limit of 1,024 open files, and let a program raise it.
    let mut files = getrlimit(Resource::Nofile);
    files.current = files.maximum;
    let _ = setrlimit(Resource::Nofile, files);
    // Each request frees a few pages, which the next would otherwise have to get back from the kernel.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 1000);

    let address = SocketAddr::new(*pod_ips.first().context("--pod-ips names no address")?, ADMIN_PORT);
    let admin =
        TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}; check --pod-ips"))?;
    let (cluster, tailscaled) = (target.connect().await?, LocalApi::new(socket));
    DataPlane { cluster, namespace, name, tailscaled, addresses: pod_ips, admin }.run(&shutdown).await;
    Ok(())
}
