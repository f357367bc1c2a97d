//! `reconcile --wait` and `--settle`: looks again, and applies what has become possible.

use super::passes::Passes;
use crate::api::Key;
use crate::engine::observe;
use crate::plan::diff::safe_text;
use crate::plan::{Plan, Resource};
use crate::workloads::NotReadyReason;
use crate::world::World;
use anyhow::Result;
use std::time::{Duration, Instant};

const POLL_EVERY: Duration = Duration::from_secs(1);
/// About the longest that a Pod's start or a certificate shows no sign of progress.
const LONGEST_LULL: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub enum Stay {
    UntilReady,
    /// For what this run has changed, unless that stops moving.
    WhileProgressing {
        until: Instant,
    },
}

/// A line for each resource that is degraded or waiting.
pub fn unready(plan: &Plan) -> Vec<String> {
    let degraded = plan.degraded().map(|it| format!("{} is degraded: {}", it.key, it.state.detail()));
    let waiting = plan.waiting().map(|it| format!("{} is {}", it.key, it.state.detail()));
    plan.pending_waves.note().into_iter().chain(degraded).chain(waiting).collect()
}

fn changed(done: &Plan) -> impl Iterator<Item = &Resource> {
    done.resources.values().filter(|resource| !resource.changes.is_empty())
}

/// The resources that may still become ready by themselves. A missing dependency or a degraded resource needs a person.
fn coming_up(done: &Plan) -> Vec<String> {
    let waiting = changed(done)
        .filter(|it| matches!(it.state.not_ready_reason(), Some(NotReadyReason::Waiting(_))) && it.later.is_none());
    waiting.map(|it| format!("{} is {}", it.key, it.state.detail())).collect()
}

pub async fn stay(rule: Stay, passes: &mut Passes<'_>, world: &mut World, done: &mut Plan) -> Result<()> {
    let (session, writer, options) = (passes.session, passes.writer, passes.options);
    let progress = indicatif::ProgressBar::new_spinner();
    progress.enable_steady_tick(Duration::from_millis(120));
    let (mut pause, mut last_move, mut were_awaited) = (POLL_EVERY, Instant::now(), Vec::new());
    // A Tailscale Service that has just come up may yet turn out to lack approval.
    let mut has_unchecked_hosts = !world.host_questions(changed(done).map(|it| &it.key)).is_empty();
    while !passes.record.is_refused() {
        let awaited = if rule == Stay::UntilReady { unready(done) } else { coming_up(done) };
        if awaited != were_awaited {
            last_move = Instant::now();
        }
        let is_over = match rule {
            Stay::UntilReady => !done.errors(true).is_empty(),
            Stay::WhileProgressing { until } => Instant::now() + pause >= until || last_move.elapsed() >= LONGEST_LULL,
        };
        if is_over || (awaited.is_empty() && !has_unchecked_hosts) {
            break;
        }
        progress.set_message(safe_text(&format!(
            "{} not ready; {}",
            awaited.len(),
            awaited.first().map_or("", String::as_str)
        )));
        let look = async {
            tokio::time::sleep(if awaited.is_empty() { Duration::ZERO } else { pause }).await;
            let began = Instant::now();
            let mut fresh = session.observe().await?;
            observe::hosts(&session.live, &mut fresh, &Vec::<Key>::from_iter(changed(done).map(|it| it.key.clone())))
                .await;
            anyhow::Ok((fresh, began.elapsed()))
        };
        let Ok(looked) = writer.shutdown.unless(look).await else { break };
        let (mut fresh, took) = looked?;
        // A rollback may have brought it back meanwhile.
        if let Some(running) = fresh.official_operator().filter(|_| !options.force) {
            return Err(running.into());
        }
        // Failures are kept, so that they are retried by the next run and not by this one.
        (fresh.history, fresh.failures) = (std::mem::take(&mut world.history), std::mem::take(&mut world.failures));
        (*world, pause, were_awaited) = (fresh, POLL_EVERY.max(took * 3), awaited);
        let later = passes.run(world).await?;
        let mut questions = world.host_questions(changed(&later).map(|it| &it.key)).into_iter();
        has_unchecked_hosts = questions
            .any(|need| world.facts().gaps().all(|(failed, _)| *failed != need) && !world.facts().knows(&need));
        if later.has_changes() {
            last_move = Instant::now();
        }
        if (writer.shutdown.reason().is_none() && !passes.record.is_refused()) || later.has_changes() {
            done.add_plan(later);
        }
    }
    progress.finish_and_clear();
    Ok(())
}
