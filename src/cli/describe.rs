//! The flags of `tsk8s describe`.

use super::args::Access;
use super::exit;
use crate::commands::describe::{self, Describe, Subject};
use crate::commands::output::ListFormat;
use crate::commands::reference::Selection;
use anyhow::{Result, bail};

#[derive(clap::Args)]
pub struct Args {
    /// Such as svc/web, `svc web`, Service/shop/web or pg/inbound; or a tailnet name or address
    #[arg(value_name = "RESOURCE", required = true, num_args = 1..=2)]
    resource: Vec<String>,
    /// The namespace of a resource that is named without one
    #[arg(short, long)]
    namespace: Option<String>,
    /// The form of the result
    #[arg(short, long, value_enum, default_value = "text")]
    output: ListFormat,
    #[command(flatten)]
    access: Access,
}

fn subject(words: &[String]) -> Result<Subject> {
    if let [name] = words
        && !name.contains('/')
    {
        return Ok(Subject::OnTheTailnet(name.clone()));
    }
    let selection = Selection::parse(words).map_err(anyhow::Error::msg)?;
    let Ok([resource]) = <[_; 1]>::try_from(selection.named) else {
        bail!("name one resource, such as svc/web; `tsk8s status` lists them");
    };
    Ok(Subject::Resource(resource))
}

pub async fn run(args: Args) -> Result<u8> {
    let command = Describe {
        subject: subject(&args.resource)?,
        connection: args.access.connection()?,
        namespace: args.namespace,
        format: args.output,
    };
    describe::run(command).await.map(exit::with_errors)
}
