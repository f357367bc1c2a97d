//! The flags of `tsk8s await-node`.

use super::args::{ClusterArgs, SettingArgs};
use super::exit;
use crate::commands::await_node;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// The Pod that this runs in
    #[arg(long, env = "POD_NAME", value_name = "NAME")]
    pod: String,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    settings: SettingArgs,
}

pub async fn run(args: Args) -> Result<u8> {
    await_node::run(&args.cluster.target(), &args.settings.0.namespace, &args.pod).await.map(|()| exit::SUCCESS)
}
