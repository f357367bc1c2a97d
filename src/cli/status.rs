//! The flags of `tsk8s status`.

use super::args::Access;
use super::exit;
use crate::commands::output::ListFormat;
use crate::commands::reference::Selection;
use crate::commands::status::{self, Status};
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// Only these: svc/web, Service/shop/web, `svc web db`, or a kind
    #[arg(value_name = "RESOURCE")]
    resources: Vec<String>,
    /// Only this namespace's resources, and the namespace of those that are named without one
    #[arg(short, long)]
    namespace: Option<String>,
    /// Look in every namespace, also for resources that are named without one
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Keep printing what changes; with --check, until all are ready
    #[arg(short, long)]
    watch: bool,
    /// Exit 1 unless all are ready
    #[arg(long)]
    check: bool,
    /// The form of the result
    #[arg(short, long, value_enum, default_value = "text")]
    output: ListFormat,
    #[command(flatten)]
    access: Access,
}

pub async fn run(args: Args) -> Result<u8> {
    let command = Status {
        selection: Selection::parse(&args.resources).map_err(anyhow::Error::msg)?,
        connection: args.access.connection()?,
        namespace: args.namespace,
        all_namespaces: args.all_namespaces,
        check: args.check,
        format: args.output,
    };
    let errors = if args.watch { status::watch(command).await? } else { status::run(command).await? };
    Ok(exit::with_errors(errors))
}
