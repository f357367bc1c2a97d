//! `tsk8s status`.

use super::output::{conclude, print};
use super::{args::Access, session::Session};
use crate::api::Kind;
use crate::plan::Options;
use crate::render::status;
use crate::world::Source;
use anyhow::Result;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Args {
    /// The form of the result
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
    #[command(flatten)]
    access: Access,
}

pub async fn run(args: Args) -> Result<u8> {
    let session = Session::reading(&args.access).await?;
    let mut world = session.observe().await?;
    let plan = session.preview(&mut world, &Options::default()).await;
    let source = Source::within(Kind::Event, &session.overrides.namespace);
    let events = session.live.cluster.list(&source, |event| event).await.unwrap_or_else(|fault| {
        tracing::warn!(
            "cannot list events, so a refused Pod goes unexplained: {}",
            crate::text::printable(&fault.to_string())
        );
        None
    });
    let rows = status::rows(&plan, &world, &events.map(|list| list.objects).unwrap_or_default());
    print(&match args.output {
        Format::Text => format!("{}\n", status::table(&rows)),
        Format::Json => format!("{:#}\n", status::document(&rows)),
    })?;
    let (failures, unchecked): (Vec<_>, Vec<_>) = plan.gaps.into_iter().partition(|gap| gap.is_failure());
    unchecked.iter().for_each(|gap| tracing::info!("not checked: {}", crate::text::printable(&gap.why)));
    Ok(conclude(failures.into_iter().map(|gap| gap.why).collect()))
}
