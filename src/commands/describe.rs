//! `tsk8s describe`.

use super::output::print;
use super::reference::Reference;
use super::session::{Connection, Session};
use super::status::{not_ours, tell_gaps};
use crate::engine::past;
use crate::render::describe::{self, Happening};
use crate::render::{Report, status};
use crate::text::or_default;
use crate::world::ReadGap;
use anyhow::{Result, bail};
use std::collections::BTreeSet;

pub struct Describe {
    pub connection: Connection,
    pub resource: Reference,
    /// For a resource that is named without one.
    pub namespace: Option<String>,
}

/// Returns the errors.
pub async fn run(args: Describe) -> Result<Vec<String>> {
    let session = Session::reading(&args.connection).await?;
    let key = args.resource.key(session.namespace(&args.namespace));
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
    Ok(tell_gaps(&report.plan))
}
