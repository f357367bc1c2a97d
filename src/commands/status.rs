//! `tsk8s status`.

use super::output::{ListFormat, print};
use super::reference::{self, Selection};
use super::session::{Connection, Session};
use crate::api::Key;
use crate::plan::Plan;
use crate::render::status;
use crate::text::{nearest, printable, some_of};
use crate::world::World;
use anyhow::Result;

pub struct Status {
    pub connection: Connection,
    pub selection: Selection,
    pub namespace: Option<String>,
    /// A resource that is not ready is an error.
    pub check: bool,
    pub format: ListFormat,
}

/// Returns the errors.
pub async fn run(args: Status) -> Result<Vec<String>> {
    let (session, selection) = (Session::reading(&args.connection).await?, &args.selection);
    let named = reference::keys(&selection.named, session.namespace(&args.namespace));
    let is_wanted = |key: &Key| {
        if !named.is_empty() {
            return named.contains(key);
        }
        let is_asked_for = selection.kinds.contains(&key.kind);
        let is_in_scope = args
            .namespace
            .as_deref()
            .is_none_or(|it| *it == *key.namespace || (is_asked_for && key.namespace.is_empty()));
        is_in_scope && (is_asked_for || selection.kinds.is_empty())
    };
    let mut world = session.observe().await?;
    let plan = session.diagnose(&mut world, is_wanted).await;
    let rows = status::rows(&plan);
    print(&match args.format {
        ListFormat::Text => format!("{}\n", status::table(&rows)),
        ListFormat::Json => format!("{:#}\n", status::document(&rows)),
    })?;
    let mut errors =
        Vec::from_iter(named.iter().filter(|key| !plan.resources.contains_key(key)).map(|key| not_ours(&world, key)));
    errors.extend(tell_gaps(&plan));
    let unready = Vec::from_iter(
        rows.iter().filter(|row| row.state != "ready").map(|row| format!("{} is {}", row.resource.key, row.state)),
    );
    if args.check && !unready.is_empty() {
        errors.push(format!("--check: {}", some_of(&unready, 5)));
    }
    Ok(errors)
}

/// Logs what could not be checked, and returns what could not be read.
pub fn tell_gaps(plan: &Plan) -> Vec<String> {
    let (failures, unchecked): (Vec<_>, Vec<_>) = plan.gaps.iter().partition(|gap| gap.is_failure());
    unchecked.iter().for_each(|gap| tracing::info!("not checked: {}", printable(&gap.why)));
    failures.into_iter().map(|gap| gap.why.clone()).collect()
}

pub fn not_ours(world: &World, key: &Key) -> String {
    if world.get(key).is_some() {
        return format!("{key} asks nothing of tsk8s; `tsk8s plan` says if an annotation is misspelt");
    }
    let others = Vec::from_iter(world.resources().into_iter().filter(|other| other.kind == key.kind));
    let near = nearest(&key.name, others.iter().map(|other| &*other.name)).unwrap_or(&key.name);
    match others.iter().find(|other| *other.name == *near) {
        Some(meant) => format!("{key} does not exist; did you mean {meant}?"),
        None => format!("{key} does not exist; `tsk8s status` lists those that do"),
    }
}
