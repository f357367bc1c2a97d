//! `tsk8s reconcile`.

use super::args::{Access, Limits, Scope, Writing};
use super::gate::Gate;
use super::output::{Format, Output, Terminal, conclude, print};
use super::session::Session;
use crate::access::Mark;
use crate::api::Kind;
use crate::api::names::label;
use crate::engine::events::Reporter;
use crate::engine::{self, Live, Writer, observe};
use crate::metrics::METRICS;
use crate::plan::diff::safe_text;
use crate::plan::{Options, Plan};
use crate::render::{self, Report};
use crate::world::{GapKind, World};
use anyhow::{Result, anyhow, bail};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const POLL_EVERY: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    /// Stay until every resource is ready, or --timeout runs out
    #[arg(long)]
    wait: bool,
    /// Write Prometheus metrics to this file at the end
    #[arg(long, env = "TSK8S_METRICS_FILE", value_name = "FILE")]
    metrics_file: Option<PathBuf>,
    #[command(flatten)]
    gate: Gate,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    access: Access,
}

pub async fn run(args: Args, terminal: Terminal) -> Result<u8> {
    let started = Instant::now();
    let result = reconcile(&args, terminal).await;
    match &result {
        Ok((done, _)) => engine::update_metrics(done, started.elapsed()),
        Err(_) => drop(METRICS.errors.inc()),
    }
    let written = args.metrics_file.as_deref().map_or(Ok(()), write_metrics);
    let (done, interruption) = result?;
    Ok(conclude(
        done.errors(args.scope.ignore_invalid)
            .into_iter()
            .chain(interruption)
            .chain(written.err().map(|error| error.to_string()))
            .collect(),
    ))
}

/// Returns what was done, and why the run ended early if it did.
async fn reconcile(args: &Args, terminal: Terminal) -> Result<(Plan, Option<String>)> {
    let options = Options { only: args.scope.only.clone(), force: args.writing.force.force, cleanup: None };
    if args.gate.fail_on.contains(&Mark::Policy) {
        tracing::warn!("reconcile does not read the tailnet policy; use --fail-on policy with plan");
    }
    let session = Session::writing(&args.access).await?;
    let settings = observe::settings(&session.live, &session.overrides).await?;
    if settings.is_paused() && !options.ignores_global_pause() {
        // Not even the Lease is taken, so that it stays free for whoever is mending things.
        let report = session.report(&mut session.observe().await?, &options).await;
        return args.output.show(&report, terminal).map(|()| (report.plan, None));
    }
    // A refusal must rest on the whole plan.
    let in_haste = args.gate.fail_on.is_empty();
    let work = async |writer: &Writer<Live>, mut world: World| {
        let planned = writer.shutdown.unless(session.preview_with(&mut world, &options, in_haste)).await;
        let report = Report::of(&world, planned.map_err(|why| anyhow!("{why} while planning"))?);
        let refusals = args.gate.refusals(&report.review, &[]);
        if args.output.format == Format::Text || !refusals.is_empty() {
            args.output.show(&report, terminal)?;
        }
        if !refusals.is_empty() {
            bail!("nothing was changed, because of {}", refusals.join("; "));
        }
        advise(&world);
        let Report { plan: mut done, review, .. } = report;
        let has_work = done.has_changes() || done.gaps.iter().any(|gap| gap.kind == GapKind::Late);
        if has_work {
            drop(done);
            done = writer.apply(&mut world, &options).await;
        }
        let mut reporter = Reporter::default();
        reporter.report(&session.live, &world, &done).await;
        if args.wait {
            wait(&session, writer, &options, &mut world, &mut done).await?;
            reporter.report(&session.live, &world, &done).await;
        }
        let waiting =
            crate::text::listed(done.waiting().take(5).map(|it| format!("{} is {}", it.key, it.verdict.detail())));
        let interruption = writer
            .shutdown
            .reason()
            .map(|why| if waiting.is_empty() { why.to_string() } else { format!("{why}: {waiting}") });
        let report = Report { plan: done, review, ..Report::default() };
        match args.output.format {
            Format::Text if has_work || args.wait => print(&format!("{}\n", render::text::outcome(&report.plan)))?,
            Format::Text => {}
            _ => args.output.show(&report, terminal)?,
        }
        Ok((report.plan, interruption))
    };
    session.exclusively("reconcile", (settings, &args.writing, &args.limits), in_haste, work).await
}

async fn wait(
    session: &Session,
    writer: &Writer<'_, Live>,
    options: &Options,
    world: &mut World,
    done: &mut Plan,
) -> Result<()> {
    let progress = indicatif::ProgressBar::new_spinner();
    progress.enable_steady_tick(Duration::from_millis(120));
    while done.errors(true).is_empty() {
        let Some(first) = done.waiting().next().map(|it| format!("{} is {}", it.key, it.verdict.detail())) else {
            break;
        };
        progress.set_message(safe_text(&format!("{} not ready; {first}", done.waiting().count())));
        let fresh = async {
            tokio::time::sleep(POLL_EVERY).await;
            session.observe().await
        };
        let Ok(fresh) = writer.shutdown.unless(fresh).await else { break };
        let history = std::mem::take(&mut world.history);
        *world = fresh?;
        world.history = history;
        let later = writer.apply(world, options).await;
        if writer.shutdown.reason().is_none() || later.has_changes() {
            done.add_plan(later);
        }
    }
    progress.finish_and_clear();
    Ok(())
}

/// Set-ups that a run on a schedule serves badly.
fn advise(world: &World) {
    let holds_pod_ips = world.all(Kind::DnsConfig).next().is_some()
        || world.all(Kind::EndpointSlice).any(|it| it.label(label::SERVICE_TYPE).is_some());
    if holds_pod_ips {
        tracing::warn!("{}", super::doctor::POD_IP_ADVICE);
    }
}

/// Through a rename, so that a collector never reads half a file.
fn write_metrics(file: &Path) -> Result<()> {
    let partial = file.with_added_extension("partial");
    std::fs::write(&partial, METRICS.text())
        .and_then(|()| std::fs::rename(&partial, file))
        .map_err(|error| anyhow!("cannot write {}: {error}", file.display()))
}
