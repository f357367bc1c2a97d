//! The flags of `tsk8s apiserver-proxy`, most of which `watch` has too.

use super::args::{Access, Listen, parse_positive_duration};
use super::exit;
use crate::commands::apiserver_proxy::{self, Serving};
use crate::data_paths::apiserver_proxy::CertificateSource;
use crate::tailscale::local::LocalApi;
use anyhow::Result;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "API server proxy")]
pub struct ServingArgs {
    /// tailscaled's socket
    #[arg(
        long,
        env = "TSK8S_TAILSCALED_SOCKET",
        default_value = "/var/run/tailscale/tailscaled.sock",
        value_name = "PATH"
    )]
    socket: PathBuf,
    /// The port to serve, on the tailnet and on loopback
    #[arg(long, env = "TSK8S_PROXY_PORT", default_value_t = 443, value_name = "PORT")]
    proxy_port: u16,
    /// A PEM certificate chain, for control servers that issue none
    #[arg(long, env = "TSK8S_TLS_CERT", requires = "tls_key", value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// Its PEM private key
    #[arg(long, env = "TSK8S_TLS_KEY", requires = "tls_cert", value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// How often to fetch the certificate, or read its files, again
    #[arg(long, env = "TSK8S_TLS_RELOAD", default_value = "10m", value_parser = parse_positive_duration, value_name = "DURATION")]
    tls_reload: Duration,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    health: Listen,
    #[command(flatten)]
    serving: ServingArgs,
    #[command(flatten)]
    access: Access,
}

impl ServingArgs {
    pub fn serving(self) -> Serving {
        Serving {
            tailscaled: LocalApi::new(self.socket),
            port: self.proxy_port,
            certificate: CertificateSource { files: self.tls_cert.zip(self.tls_key), reload_every: self.tls_reload },
        }
    }
}

pub async fn run(args: Args) -> Result<u8> {
    apiserver_proxy::run(&args.access.connection()?, &args.serving.serving(), &args.health.listen).await?;
    Ok(exit::SUCCESS)
}
