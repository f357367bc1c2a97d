//! The flags of `tsk8s doctor`.

use super::args::{Access, PolicyArgs};
use super::exit;
use crate::commands::doctor::{self, Doctor};
use crate::commands::output::ListFormat;
use crate::install::Mode;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// The way of running to check the rights and scopes for [default: the installed one, or cronjob]
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// Check the rights of this ServiceAccount, in place of your own
    #[arg(long, value_name = "NAME")]
    service_account: Option<String>,
    /// The form of the result
    #[arg(short, long, value_enum, default_value = "text")]
    output: ListFormat,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    access: Access,
}

pub async fn run(args: Args) -> Result<u8> {
    let command = Doctor {
        connection: args.access.connection()?,
        mode: args.mode,
        service_account: args.service_account,
        policy: args.policy.policy,
        format: args.output,
    };
    Ok(if doctor::run(command).await? { exit::SUCCESS } else { exit::FAILURE })
}
