//! `tsk8s reconcile`.

use super::args::{Access, Limits, Scope, Writing};
use super::gate::Gate;
use super::output::{Format, Output, Terminal, conclude, print};
use super::reference;
use super::session::Session;
use super::waiting::{Stay, stay};
use crate::access::Mark;
use crate::api::Kind;
use crate::api::names::label;
use crate::engine::events::Reporter;
use crate::engine::{self, Live, Writer, observe};
use crate::metrics::METRICS;
use crate::plan::{Options, Plan};
use crate::render::{self, Report};
use crate::settings::parse_duration;
use crate::world::{GapKind, World};
use anyhow::{Result, anyhow, bail};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Args {
    /// Stay until every resource is ready, or --timeout runs out
    #[arg(long)]
    wait: bool,
    /// Stay for up to this long while what the run has changed is coming up. Running out is no failure
    #[arg(long, env = "TSK8S_SETTLE", default_value = "0s", value_parser = parse_duration, value_name = "DURATION")]
    settle: Duration,
    /// The namespace of resources that --only names without one
    #[arg(short, long)]
    namespace: Option<String>,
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
    let started = Instant::now();
    if args.gate.fail_on.contains(&Mark::Policy) {
        tracing::warn!("reconcile does not read the tailnet policy; use --fail-on policy with plan");
    }
    let session = Session::writing(&args.access).await?;
    let only = reference::keys(&args.scope.only, session.namespace(&args.namespace));
    let options = Options { only, force: args.writing.force.force, cleanup: None };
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
        let mut report = Report::of(&world, planned.map_err(|why| anyhow!("{why} while planning"))?);
        report.refusal = args.gate.refusal(&report.review, &[]);
        let refusals = report.refusals();
        if args.output.format == Format::Text || !refusals.is_empty() {
            args.output.show(&report, terminal)?;
        }
        if !refusals.is_empty() {
            bail!("nothing was changed, because of {}", refusals.join("; "));
        }
        advise(&world);
        let Report { plan: mut done, review, refusal, .. } = report;
        let has_work = done.has_changes() || done.gaps.iter().any(|gap| gap.kind == GapKind::Late);
        if has_work {
            drop(done);
            done = writer.apply(&mut world, &options).await;
        }
        let mut reporter = Reporter::default();
        reporter.report(&session.live, &world, &done).await;
        // The last look must end before --timeout does.
        let until = started + args.settle.min(args.limits.timeout * 3 / 4);
        if args.wait || (has_work && Instant::now() < until) {
            let rule = if args.wait { Stay::UntilReady } else { Stay::WhileProgressing { until } };
            stay(rule, &session, writer, &options, &mut world, &mut done).await?;
            reporter.report(&session.live, &world, &done).await;
        }
        let waiting = crate::text::listed(super::waiting::unready(&done).into_iter().take(5));
        let interruption = writer
            .shutdown
            .reason()
            .map(|why| if waiting.is_empty() { why.to_string() } else { format!("{why}: {waiting}") });
        let report = Report { plan: done, review, refusal, ..Report::default() };
        match args.output.format {
            Format::Text if has_work || args.wait => print(&format!("{}\n", render::text::outcome(&report.plan)))?,
            Format::Text => {}
            _ => args.output.show(&report, terminal)?,
        }
        Ok((report.plan, interruption))
    };
    session.exclusively("reconcile", (settings, &args.writing, &args.limits), in_haste, work).await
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
