//! The flags of `tsk8s describe`.

use super::args::Access;
use super::exit;
use crate::commands::describe::{self, Describe};
use crate::commands::reference::Selection;
use anyhow::{Result, bail};

#[derive(clap::Args)]
pub struct Args {
    /// Such as svc/web, `svc web`, Service/shop/web or pg/inbound
    #[arg(value_name = "RESOURCE", required = true, num_args = 1..=2)]
    resource: Vec<String>,
    /// The namespace of a resource that is named without one
    #[arg(short, long)]
    namespace: Option<String>,
    #[command(flatten)]
    access: Access,
}

pub async fn run(args: Args) -> Result<u8> {
    let selection = Selection::parse(&args.resource).map_err(anyhow::Error::msg)?;
    let Ok([resource]) = <[_; 1]>::try_from(selection.named) else {
        bail!("name one resource, such as svc/web; `tsk8s status` lists them");
    };
    let command = Describe { connection: args.access.connection()?, resource, namespace: args.namespace };
    describe::run(command).await.map(exit::with_errors)
}
