//! The flags of `tsk8s manifests`.

use super::args::{ClusterArgs, SettingArgs};
use super::exit;
use crate::commands::manifests::{self, Manifests, Start};
use crate::install::Mode;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// Start from the present installation, and change only what flags say
    #[arg(long, conflicts_with_all = ["from_operator", "offline"])]
    from_cluster: bool,
    /// Start from the official operator's settings, Pod and ServiceAccount
    #[arg(long, conflicts_with = "offline")]
    from_operator: bool,
    /// Read no cluster, not even for the settings that it holds
    #[arg(long)]
    offline: bool,
    /// How tsk8s is to run [default: cronjob]
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// The tsk8s image [default: tsk8s, tagged with this version]
    #[arg(long)]
    image: Option<String>,
    /// The CronJob's schedule [default: */2 * * * *]
    #[arg(long)]
    schedule: Option<String>,
    /// The ServiceAccount to run as [default: operator, or tsk8s-ci]
    #[arg(long, value_name = "NAME")]
    service_account: Option<String>,
    /// Use workload identity federation with this client, in place of Secret operator-oauth
    #[arg(long, value_name = "ID", requires = "audience")]
    client_id: Option<String>,
    /// The audience of the projected token
    #[arg(long, requires = "client_id")]
    audience: Option<String>,
    /// Add ServiceAccount kube-apiserver-auth-proxy, which kube-apiserver ProxyGroups in auth mode need
    #[arg(long)]
    allow_impersonation: bool,
    /// Let the ci identity read Secrets, and with them node keys and the write credential
    #[arg(long)]
    with_secrets: bool,
    /// Leave the CRDs out
    #[arg(long)]
    no_crds: bool,
    /// Leave the user IDs to OpenShift, where no cluster can be read to find that out
    #[arg(long)]
    openshift: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    settings: SettingArgs,
}

pub async fn run(args: Args) -> Result<u8> {
    let start = if args.from_cluster {
        Start::Installation
    } else if args.from_operator {
        Start::OfficialOperator
    } else if args.offline {
        Start::Nothing
    } else {
        Start::Settings
    };
    let command = Manifests {
        target: args.cluster.target(),
        overrides: args.settings.0,
        start,
        mode: args.mode,
        image: args.image,
        schedule: args.schedule,
        service_account: args.service_account,
        federation: args.client_id.zip(args.audience),
        allow_impersonation: args.allow_impersonation,
        ci_reads_secrets: args.with_secrets,
        no_crds: args.no_crds,
        openshift: args.openshift,
    };
    manifests::run(command).await.map(|()| exit::SUCCESS)
}
