//! `tsk8s describe`.

use super::output::{conclude, print};
use super::reference::{self, Selection};
use super::session::Session;
use super::status::{not_ours, tell_gaps};
use crate::cli::args::Access;
use crate::engine::past;
use crate::render::describe::{self, Happening};
use crate::render::{Report, status};
use crate::text::or_default;
use crate::world::ReadGap;
use anyhow::{Result, bail};
use std::collections::BTreeSet;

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
    if selection.named.len() != 1 {
        bail!("name one resource, such as svc/web; `tsk8s status` lists them");
    }
    let session = Session::reading(&args.access.connection()?).await?;
    let key = reference::keys(&selection.named, session.namespace(&args.namespace)).remove(0);
    let mut world = session.observe().await?;
    let mut plan = session.diagnose(&mut world, |other| *other == key).await;
    if !plan.resources.contains_key(&key) {
        bail!(not_ours(&world, &key));
    }

    let objects = world.get(&key).into_iter().chain(world.children(&key).map(|(child, _)| child));
    let uids = BTreeSet::from_iter(objects.map(|object| &object.meta.uid));
    let mut happenings = Vec::new();
    for namespace in BTreeSet::from([or_default(&key.namespace, "default"), &world.settings.namespace]) {
        match past::events_in(&session.live, namespace).await {
            Ok(events) => {
                let about_it = events
                    .into_iter()
                    .filter(|(_, it)| it.involved_object.uid.as_ref().is_some_and(|uid| uids.contains(uid)));
                happenings
                    .extend(about_it.map(|(object, event)| Happening { time: past::time_of(&object, &event), event }));
            }
            Err(error) => {
                _ = plan.gaps.insert(ReadGap::unchecked(format!("the Events of the namespace {namespace}: {error}")))
            }
        }
    }
    let mut report = Report::of(&world, plan);
    report.review.list_everything(true);
    report.review.retain(|other| *other == key);
    for row in status::rows(&report.plan) {
        print(&describe::page(&row, &report, &world, &mut happenings))?;
    }
    Ok(conclude(tell_gaps(&report.plan)))
}
