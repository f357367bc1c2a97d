//! `tsk8s status`.

use super::output::{ListFormat, print, print_for_a_reader};
use super::reference::{Reference, Selection};
use super::session::{Connection, Session};
use crate::api::Key;
use crate::plan::Plan;
use crate::render::status::{self, Lines, Row};
use crate::shutdown::Shutdown;
use crate::text::{nearest, printable, some_of};
use crate::world::World;
use anyhow::Result;
use std::time::{Duration, Instant};

/// `--watch` polls, since a tailnet sends no events and a read-only account may not watch.
const POLL_EVERY: Duration = Duration::from_secs(2);

pub struct Status {
    pub connection: Connection,
    pub selection: Selection,
    pub namespace: Option<String>,
    /// A resource that is named without a namespace is looked for in all of them.
    pub all_namespaces: bool,
    /// A resource that is not ready is an error.
    pub check: bool,
    pub format: ListFormat,
}

/// The selected resources at one moment.
struct Look {
    plan: Plan,
    /// An error for each resource that was named and is not ours.
    missing: Vec<String>,
}

impl Status {
    fn is_named(&self, reference: &Reference, key: &Key, session: &Session) -> bool {
        let namespace = if self.all_namespaces { &key.namespace } else { session.namespace(&self.namespace) };
        reference.key(namespace) == *key
    }

    fn selects(&self, key: &Key, session: &Session) -> bool {
        let Selection { kinds, named } = &self.selection;
        if !named.is_empty() {
            return named.iter().any(|reference| self.is_named(reference, key, session));
        }
        let is_asked_for = kinds.contains(&key.kind);
        let is_in_scope = match &self.namespace {
            Some(namespace) if !self.all_namespaces => {
                **namespace == *key.namespace || (is_asked_for && key.namespace.is_empty())
            }
            _ => true,
        };
        is_in_scope && (is_asked_for || kinds.is_empty())
    }

    async fn look(&self, session: &Session) -> Result<Look> {
        let mut world = session.observe().await?;
        let plan = session.diagnose(&mut world, |key| self.selects(key, session)).await;
        let mut missing = Vec::new();
        for reference in &self.selection.named {
            if !plan.resources.keys().any(|key| self.is_named(reference, key, session)) {
                missing.push(not_ours(&world, &reference.key(session.namespace(&self.namespace))));
            }
        }
        Ok(Look { plan, missing })
    }
}

fn unready(rows: &[Row]) -> Vec<String> {
    rows.iter().filter(|row| !row.is_ready()).map(|row| format!("{} is {}", row.resource.key, row.state)).collect()
}

/// Returns the errors.
pub async fn run(args: Status) -> Result<Vec<String>> {
    let Look { plan, missing: mut errors } = args.look(&Session::reading(&args.connection).await?).await?;
    let rows = status::rows(&plan);
    print(&match args.format {
        ListFormat::Text => format!("{}\n", status::table(&rows)),
        ListFormat::Json => format!("{:#}\n", status::document(&rows)),
    })?;
    errors.extend(tell_gaps(&plan));
    let unready = unready(&rows);
    if args.check && !unready.is_empty() {
        errors.push(format!("--check: {}", some_of(&unready, 5)));
    }
    Ok(errors)
}

/// Prints the status, and then each change to it, until it is stopped. With `check` it ends once all are ready.
pub async fn watch(args: Status) -> Result<Vec<String>> {
    let session = Session::reading(&args.connection).await?;
    match Shutdown::on_signals().unless(follow(&args, &session)).await {
        Ok(ended) => ended.map(|()| Vec::new()),
        Err(why) if args.check => Ok(vec![format!("--check: {why} before all were ready")]),
        Err(_) => Ok(Vec::new()),
    }
}

async fn follow(args: &Status, session: &Session) -> Result<()> {
    let (mut shown, mut told): (Option<Lines>, Vec<String>) = (None, Vec::new());
    loop {
        let began = Instant::now();
        let troubles = match args.look(session).await {
            Err(error) if shown.is_none() => return Err(error),
            Err(error) => vec![format!("the status above may be out of date: {error:#}")],
            Ok(Look { plan, missing }) => {
                let rows = status::rows(&plan);
                let lines = Lines::of(&rows);
                let news = match (&shown, args.format) {
                    (Some(shown), _) if *shown == lines => String::new(),
                    (_, ListFormat::Json) => format!("{}\n", status::document(&rows)),
                    (None, ListFormat::Text) => format!("{}\n", status::table(&rows)),
                    (Some(shown), ListFormat::Text) => lines.since(shown, jiff::Timestamp::now()),
                };
                let has_a_reader = print_for_a_reader(&news)?;
                let has_failures = plan.gaps.iter().any(|gap| gap.is_failure());
                if !has_a_reader || (args.check && missing.is_empty() && !has_failures && unready(&rows).is_empty()) {
                    return Ok(());
                }
                shown = Some(lines);
                missing.into_iter().chain(plan.gaps.iter().map(|gap| format!("not checked: {}", gap.why))).collect()
            }
        };
        for trouble in troubles.iter().filter(|trouble| !told.contains(trouble)) {
            tracing::warn!("{}", printable(trouble));
        }
        told = troubles;
        // A large cluster is read for at most a quarter of the time.
        tokio::time::sleep(POLL_EVERY.max(began.elapsed() * 3)).await;
    }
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
