//! The flags of `tsk8s gateway`.

use super::args::ClusterArgs;
use super::exit;
use crate::commands::gateway::{self, Config};
use crate::workloads::config::gateway::SOCKET;
use anyhow::Result;
use std::net::IpAddr;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The name of the Gateway's StatefulSet, after which its ConfigMaps and Secret are named
    name: String,
    /// The namespace that they are in
    #[arg(short, long, default_value = crate::settings::DEFAULT_NAMESPACE)]
    namespace: String,
    /// The Pod's addresses, separated by commas. Probes and metrics are served on port 9003 of the first
    #[arg(long, env = "POD_IPS", value_name = "IP", value_delimiter = ',', required = true)]
    pod_ips: Vec<IpAddr>,
    /// tailscaled's socket
    #[arg(long, default_value = SOCKET, value_name = "FILE")]
    socket: PathBuf,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub async fn run(args: Args) -> Result<u8> {
    let Args { name, namespace, pod_ips, socket, cluster } = args;
    gateway::run(Config { target: cluster.target(), name, namespace, pod_ips, socket }).await.map(|()| exit::SUCCESS)
}
