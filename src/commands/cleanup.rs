//! `tsk8s cleanup`.

use super::manifests::found;
use super::output::{Format, Output, print};
use super::session::{Connection, Session, WriteLimits};
use super::uninstall;
use crate::api::names::{self, annotation, first_label};
use crate::api::{Kind, Object, Part};
use crate::engine::{Live, Writer, observe};
use crate::plan::{self, Options, Plan, Target};
use crate::reconcilers::{ExposureInventory, ResourceState};
use crate::render;
use crate::world::{NodeState, Role, World};
use anyhow::{Result, anyhow, bail};
use serde_json::json;
use std::collections::BTreeSet;
use std::io::IsTerminal;

pub struct Cleanup {
    pub connection: Connection,
    pub removes: plan::Cleanup,
    /// Also what resources keep against their namespace's rule.
    pub removes_forbidden: bool,
    pub dry_run: bool,
    /// Do not ask.
    pub yes: bool,
    pub limits: WriteLimits,
    pub output: Output,
}

fn options(args: &Cleanup, world: &World) -> Options {
    let mut cleanup = args.removes.clone();
    if args.removes_forbidden {
        cleanup.forbidden = ExposureInventory::of(world).forbidden.into_keys().collect();
    }
    Options { only: Vec::new(), force: args.limits.force, cleanup: Some(cleanup) }
}

/// Returns the run's errors.
pub async fn run(args: Cleanup) -> Result<Vec<String>> {
    let session = if args.dry_run {
        Session::reading(&args.connection).await?
    } else {
        Session::writing(&args.connection).await?
    };
    let mut world = session.observe().await?;
    refuse_if_unsafe(&args, &session, &world)?;
    let first = options(&args, &world);
    let mut report = session.report(&mut world, &first).await;
    if args.removes_forbidden && world.settings.namespace_rules.is_empty() {
        report.plan.note("TSK8S_NAMESPACE_RULES has no rule, so only the operator's own tag is forbidden".into());
    }
    let must_pause = args.removes.all && !world.is_paused();
    if must_pause {
        report
            .plan
            .note("ConfigMap tsk8s gets the annotation tsk8s/paused first, so that no later run undoes this".into());
    }
    args.output.show(&report)?;
    let mut done = report.plan;
    if !args.dry_run && (done.has_changes() || must_pause) {
        confirm(args.yes)?;
        if must_pause {
            pause(&session, &world).await?;
        }
        let shown: BTreeSet<Target> = done.changes().map(|change| change.target()).collect();
        let work = async |writer: &Writer<Live>, mut world: World| {
            let options = options(&args, &world);
            let plan = session.preview(&mut world, &options).await;
            let new = plan.changes().map(|change| change.target()).find(|target| !shown.contains(target));
            if let (Some(new), false) = (new, args.yes) {
                bail!("the plan now also changes {new}; run cleanup again to review it");
            }
            let done = writer.apply(&mut world, &options).await;
            writer.shutdown.reason().map_or(Ok(done), |why| Err(why.into()))
        };
        let settings = observe::settings(&session.live, &session.overrides).await?;
        done = session.exclusively("cleanup", settings, &args.limits, false, work).await?;
        tell(&args, &format!("{}\n", render::text::outcome(&done)))?;
    }
    let mut errors = done.errors(false);
    if args.removes.all && !args.dry_run {
        errors.extend(unfinished(&done));
        if errors.is_empty() {
            let present = found::present(&session.live.cluster, &world.settings.namespace).await.unwrap_or_default();
            tell(&args, &uninstall::what_is_left(&world, &present))?;
        }
    }
    Ok(errors)
}

/// Other formats keep stdout for their one document.
fn tell(args: &Cleanup, text: &str) -> Result<()> {
    if args.output.format == Format::Text {
        return print(text);
    }
    text.lines().for_each(|line| tracing::info!("{line}"));
    Ok(())
}

fn unfinished(done: &Plan) -> impl Iterator<Item = String> {
    let left = done.resources.values().filter(|it| it.state.is_waiting() || it.state == ResourceState::Paused);
    left.map(|it| {
        let first = if it.state == ResourceState::Paused { "remove that annotation, and " } else { "" };
        format!("{} is not finished ({}); {first}run cleanup --all again", it.key, it.state.detail())
    })
}

fn refuse_if_unsafe(args: &Cleanup, session: &Session, world: &World) -> Result<()> {
    if args.removes.release_owner.as_ref() == Some(&world.owner_id()) {
        bail!("--release-owner names this cluster; use --all or --transfer-owner for that");
    }
    if !args.limits.force
        && !args.dry_run
        && let Some(running) = world.official_operator()
    {
        return Err(running.into());
    }
    let host = session
        .live
        .cluster
        .config
        .cluster_url
        .host()
        .unwrap_or_default()
        .trim_matches(['[', ']'])
        .trim_end_matches('.')
        .to_lowercase();
    if args.removes.all && is_one_of_our_proxies(&host, world) {
        bail!(
            "this kubeconfig reaches the cluster through {host}, which --all would remove halfway; use one that goes directly"
        );
    }
    Ok(())
}

fn is_one_of_our_proxies(host: &str, world: &World) -> bool {
    let is_tailnet_name = host.ends_with(".ts.net") || !host.contains(['.', ':']);
    let is_it = |name: &str| {
        !name.is_empty()
            && (name.eq_ignore_ascii_case(host)
                || (is_tailnet_name && first_label(name).eq_ignore_ascii_case(first_label(host))))
    };
    let is_node = |secret: &Object| {
        NodeState::read(secret).is_ok_and(|it| {
            is_it(it.fqdn().unwrap_or(&it.profile.login_name)) || it.addresses.iter().any(|address| address == host)
        })
    };
    let mut children = world.named_parents().flat_map(|parent| world.children(parent));
    let mut services = world
        .ledger()
        .into_iter()
        .flat_map(|ledger| ledger.tailnet_records.values())
        .flat_map(|held| held.services.keys());
    children.any(|(child, role)| {
        (matches!(role, Role::State(_)) && is_node(child)) || (role == Role::Certificate && is_it(child.name()))
    }) || services.any(|id| is_it(id.hostname()))
        || world.operator_node().is_some_and(|node| is_it(&node.login_name))
}

fn confirm(is_confirmed: bool) -> Result<()> {
    if is_confirmed {
        return Ok(());
    }
    if !std::io::stdin().is_terminal() {
        bail!("nothing was changed: without a terminal to ask on, cleanup needs --yes");
    }
    eprint!("Apply this plan? Type yes to go ahead: ");
    let mut answer = String::new();
    match std::io::stdin().read_line(&mut answer) {
        Ok(_) if ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) => Ok(()),
        _ => Err(anyhow!("nothing was changed")),
    }
}

/// Comes before the Lease, since a running `watch` gives that up only when paused.
async fn pause(session: &Session, world: &World) -> Result<()> {
    let (key, cluster) = (world.local_key(Kind::ConfigMap, names::SETTINGS), &session.live.cluster);
    let mut config_map = json!({"metadata": {"name": &*key.name, "namespace": &*key.namespace, "annotations": {annotation::PAUSED: "true"}}});
    let written = if world.get(&key).is_some() {
        cluster.patch(&key, Part::Object, &config_map).await
    } else {
        // The official Deployment may be deleted next, so its settings come along.
        config_map["data"] = json!(world.settings.stored_form());
        cluster.create(Kind::ConfigMap, &Object::from_value(Kind::ConfigMap, config_map).to_value()).await
    };
    written.map(drop).map_err(|error| anyhow!("cannot pause {key}: {error}"))
}
