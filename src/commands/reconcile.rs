//! `tsk8s reconcile`.

use super::advice;
use super::gate::Gate;
use super::output::{Format, Output, print};
use super::passes::{Passes, Record};
use super::reference::{self, Reference};
use super::session::{Connection, Session, WriteLimits};
use super::waiting::{Stay, stay};
use crate::access::Mark;
use crate::engine::events::Reporter;
use crate::engine::{self, Live, Writer, observe};
use crate::metrics::METRICS;
use crate::plan::{Options, Plan};
use crate::render::{self, Report};
use crate::world::World;
use anyhow::{Result, anyhow, bail};
use std::path::Path;
use std::time::{Duration, Instant};

pub struct Reconcile {
    pub connection: Connection,
    pub only: Vec<Reference>,
    /// For those in `only` that name none.
    pub namespace: Option<String>,
    /// Stay until every resource is ready.
    pub wait: bool,
    /// How long to stay while what the run has changed is coming up.
    pub settle: Duration,
    pub gate: Gate,
    pub limits: WriteLimits,
    pub output: Output,
}

/// What a run did, and why it ended early if it did.
type Ending = (Plan, Option<String>);

/// Runs `work` and writes the metrics file, also if `work` fails. Returns the run's errors.
pub async fn measured(
    metrics_file: Option<&Path>,
    ignore_invalid: bool,
    work: impl Future<Output = Result<Ending>>,
) -> Result<Vec<String>> {
    let started = Instant::now();
    let result = work.await;
    match &result {
        Ok((done, _)) => engine::update_metrics(done, started.elapsed()),
        Err(_) => drop(METRICS.errors.inc()),
    }
    let written = metrics_file.map_or(Ok(()), write_metrics);
    let (done, interruption) = result?;
    let mut errors = done.errors(ignore_invalid);
    errors.extend(interruption);
    errors.extend(written.err().map(|error| error.to_string()));
    Ok(errors)
}

pub async fn run(args: &Reconcile) -> Result<Ending> {
    let started = Instant::now();
    if args.gate.fail_on.contains(&Mark::Policy) {
        bail!(
            "reconcile reads no tailnet policy, and so cannot fail on one; run `tsk8s plan --fail-on policy` before it"
        );
    }
    let session = Session::writing(&args.connection).await?;
    let only = reference::keys(&args.only, session.namespace(&args.namespace));
    let options = Options { only, force: args.limits.force, cleanup: None };
    let settings = observe::settings(&session.live, &session.overrides).await?;
    if settings.is_paused() && !options.ignores_global_pause() {
        // Not even the Lease is taken, so that it stays free for whoever is mending things.
        let report = session.report(&mut session.observe().await?, &options).await;
        return args.output.show(&report).map(|()| (report.plan, None));
    }
    let in_haste = args.gate.fail_on.is_empty();
    let work = async |writer: &Writer<Live>, mut world: World| {
        let (gate, output) = (&args.gate, &args.output);
        let mut passes =
            Passes { session: &session, writer, options: &options, gate, output, record: Record::default() };
        if let Some(advice) = advice::against_a_schedule(&world) {
            tracing::warn!("{advice}");
        }
        let mut done = passes.run(&mut world).await?;
        let mut reporter = Reporter::default();
        reporter.report(&session.live, &world, &done).await;
        // The last look must end before --timeout does.
        let until = started + args.settle.min(args.limits.timeout * 3 / 4);
        if args.wait || (passes.record.has_written && Instant::now() < until) {
            let rule = if args.wait { Stay::UntilReady } else { Stay::WhileProgressing { until } };
            stay(rule, &mut passes, &mut world, &mut done).await?;
            reporter.report(&session.live, &world, &done).await;
        }
        let waiting = crate::text::listed(crate::commands::waiting::unready(&done).into_iter().take(5));
        let interruption = writer
            .shutdown
            .reason()
            .map(|why| if waiting.is_empty() { why.to_string() } else { format!("{why}: {waiting}") });
        let Record { review, refusal, has_written, .. } = passes.record;
        let report = Report { plan: done, review, refusal, ..Report::default() };
        match args.output.format {
            Format::Text if has_written || args.wait => print(&format!("{}\n", render::text::outcome(&report.plan)))?,
            Format::Text => {}
            _ => args.output.show(&report)?,
        }
        let refusals = report.refusals().join("; ");
        let refused =
            (!refusals.is_empty()).then(|| format!("the run stopped before a later change, because of {refusals}"));
        Ok((report.plan, refused.or(interruption)))
    };
    session.exclusively("reconcile", settings, &args.limits, in_haste, work).await
}

/// Through a rename, so that a collector never reads half a file.
fn write_metrics(file: &Path) -> Result<()> {
    let partial = file.with_added_extension("partial");
    std::fs::write(&partial, METRICS.text())
        .and_then(|()| std::fs::rename(&partial, file))
        .map_err(|error| anyhow!("cannot write {}: {error}", file.display()))
}
