//! `tsk8s describe`.

use super::output::{ListFormat, print};
use super::reference::Reference;
use super::session::{Connection, Session};
use super::status::{not_ours, tell_gaps};
use crate::api::Key;
use crate::engine::past;
use crate::plan::{Options, Plan};
use crate::render::describe::{self, Happening};
use crate::render::{Report, status};
use crate::text::{or_default, some_of};
use crate::world::ReadGap;
use anyhow::{Result, bail};
use std::collections::BTreeSet;

pub struct Describe {
    pub connection: Connection,
    pub subject: Subject,
    /// For a resource that is named without one.
    pub namespace: Option<String>,
    pub format: ListFormat,
}

pub enum Subject {
    Resource(Reference),
    /// A name or an address, as `status` lists it.
    OnTheTailnet(String),
}

/// Returns the errors.
pub async fn run(args: Describe) -> Result<Vec<String>> {
    let session = Session::reading(&args.connection).await?;
    let mut world = session.observe().await?;
    let key = match &args.subject {
        Subject::Resource(reference) => reference.key(session.namespace(&args.namespace)),
        Subject::OnTheTailnet(name) => {
            resource_named(name, args.namespace.as_deref(), &session.preview(&mut world, &Options::default()).await)?
        }
    };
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
    happenings.sort_by_key(|happening| happening.time);
    let mut report = Report::of(&world, plan);
    report.review.list_everything(true);
    report.review.retain(|other| *other == key);
    for row in status::rows(&report.plan) {
        match args.format {
            ListFormat::Text => print(&describe::page(&row, &report, &world, &happenings))?,
            ListFormat::Json => print(&format!("{:#}\n", describe::document(&row, &report, &world, &happenings)))?,
        }
    }
    Ok(tell_gaps(&report.plan))
}

fn resource_named(name: &str, namespace: Option<&str>, plan: &Plan) -> Result<Key> {
    let wanted = name.trim_start_matches("svc:").trim_end_matches('.');
    let rows = status::rows(plan);
    let keys = rows.iter().filter(|row| row.answers_to(wanted)).map(|row| &row.resource.key);
    let is_in_scope = |key: &&Key| key.namespace.is_empty() || namespace.is_none_or(|it| *it == *key.namespace);
    match Vec::from_iter(keys.filter(is_in_scope))[..] {
        [key] => Ok(key.clone()),
        [] => {
            let unseen = plan.gaps.first().map(|gap| format!(" (not checked: {})", gap.why)).unwrap_or_default();
            bail!(
                "no resource has the tailnet name {name}{unseen}; `tsk8s status` lists the names, or name a resource \
                 such as svc/web"
            )
        }
        ref several => bail!("{name} is the tailnet name of {}; name one of them", some_of(several, 5)),
    }
}
