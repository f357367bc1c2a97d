//! `tsk8s plan`.

use super::args::{Access, Force, Scope};
use super::output::{Output, Terminal, conclude};
use super::session::Session;
use crate::api::{Key, Kind, Problem};
use crate::engine::{Live, preview};
use crate::input::{self, Manifests, Mistake, Namespaces};
use crate::plan::{Options, Plan};
use crate::proxy::Obstacle;
use crate::reconcilers::Verdict;
use crate::render::Report;
use crate::settings::{Overrides, Settings};
use crate::world::World;
use anyhow::{Result, bail};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Plan as if these manifests were applied: a file, a folder, or - (repeatable)
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Plan against an empty cluster, with no kubeconfig or credentials
    #[arg(long, requires = "files")]
    offline: bool,
    /// The namespace of manifests that name none
    #[arg(short, long)]
    namespace: Option<String>,
    /// Plan as if this resource were deleted (repeatable)
    #[arg(long, value_name = "KIND/NS/NAME")]
    delete: Vec<Key>,
    /// The previous revision's manifests; what they hold and -f does not is deleted (repeatable)
    #[arg(long, value_name = "PATH", requires = "files")]
    base: Vec<PathBuf>,
    /// Exit 2 if there are changes
    #[arg(long)]
    detailed_exitcode: bool,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    access: Access,
}

pub async fn run(args: Args, terminal: Terminal) -> Result<u8> {
    let overrides = &args.access.settings.0;
    let options = Options { only: args.scope.only.clone(), force: args.force.force, cleanup: None };
    let session = if args.offline { None } else { Some(Session::reading(&args.access).await?) };
    let mut world = match &session {
        Some(session) => session.observe().await?,
        None => World::new(Settings::resolve(overrides, None, None)?, jiff::Timestamp::now()),
    };
    let report = match &session {
        Some(session) if args.files.is_empty() && args.delete.is_empty() => {
            Report::of(session.preview(&mut world, &options).await)
        }
        _ => with_files(&args, session.as_ref(), world, &options, overrides).await?,
    };
    args.output.show(&report, terminal)?;
    conclude(report.plan.errors(args.scope.ignore_invalid));
    Ok(match (report.has_errors(args.scope.ignore_invalid), args.detailed_exitcode && report.plan.has_changes()) {
        (true, _) => 1,
        (_, true) => 2,
        _ => 0,
    })
}

/// Plans what there is to do anyway, and then what the files add to that.
///
/// Tailscale clients stay as the live cluster configured them, so no file can send credentials elsewhere.
async fn with_files(
    args: &Args,
    session: Option<&Session>,
    mut world: World,
    options: &Options,
    overrides: &Overrides,
) -> Result<Report> {
    let remote: Option<&Live> = session.map(|session| &session.live);
    let default = args
        .namespace
        .as_deref()
        .or(remote.map(|live| live.cluster.config.default_namespace.as_str()))
        .unwrap_or("default");
    let namespaces = Namespaces { default, operator: &overrides.namespace };
    let (mut manifests, base) = (Manifests::read(&args.files, &namespaces), Manifests::read(&args.base, &namespaces));
    // The base is history: its mistakes cannot be mended any more, unless it cannot be read at all.
    let mut mistakes = std::mem::take(&mut manifests.mistakes);
    let is_complete = !mistakes.iter().any(|mistake| mistake.is_error);
    mistakes.extend(
        base.mistakes
            .iter()
            .map(|mistake| Mistake { is_error: mistake.place.is_none() && mistake.is_error, ..mistake.clone() }),
    );
    if session.is_none() {
        input::lay(&mut world, &base, &BTreeMap::new());
        world.refresh_settings(overrides)?;
    }
    let before = world.clone();
    let mut existing = preview(&mut world, options, remote).await;
    session.into_iter().for_each(|session| session.annotate(&mut existing, &before));
    world.history.removals.clear();

    mistakes.extend(input::lay(&mut world, &manifests, &installed_crds(remote, &manifests).await));
    // An object in a file that did not parse is not one that was removed.
    for key in base.objects.keys().filter(|key| is_complete && !manifests.objects.contains_key(key)) {
        input::delete(&mut world, key);
    }
    if let Some(absent) = args.delete.iter().find(|key| !input::delete(&mut world, key) && before.get(key).is_none()) {
        bail!("--delete {absent}: there is no such object");
    }
    if let Err(error) = world.refresh_settings(overrides) {
        let Some(manifest) = manifests.objects.values().find(|it| it.key.kind == Kind::ConfigMap) else {
            return Err(error.into());
        };
        mistakes.push(manifest.mistake(&Problem::new(format!("data[{}]", error.name()), error.to_string()), true));
    }
    let mut plan = preview(&mut world, options, remote).await;
    if session.is_none() {
        plan.gaps.insert(crate::world::Gap::unchecked(crate::engine::OFFLINE));
    } else {
        set_apart(&mut plan, &mut existing, &manifests);
        plan.notes.extend(before.official_operator().map(|running| running.to_string()));
    }
    locate(&mut plan, &manifests, &mut mistakes);
    mistakes
        .sort_by_key(|mistake| (mistake.file.clone(), mistake.place.as_ref().map(|place| (place.line, place.column))));
    let has_news = session.is_some() && (!existing.resources.is_empty() || !existing.gaps.is_empty());
    Ok(Report { plan, existing: has_news.then_some(existing), mistakes, skipped: manifests.skipped })
}

async fn installed_crds(remote: Option<&Live>, manifests: &Manifests) -> BTreeMap<Kind, serde_json::Value> {
    let Some(live) = remote else { return BTreeMap::new() };
    let kinds: BTreeSet<Kind> = manifests.objects.keys().map(|key| key.kind).filter(|kind| kind.is_custom()).collect();
    let read = async |kind: Kind| Some((kind, live.cluster.get(&kind.crd()).await.ok()??.body()));
    futures::future::join_all(kinds.into_iter().map(read)).await.into_iter().flatten().collect()
}

/// Leaves in `plan` what the files cause, and in `existing` what is there without them.
fn set_apart(plan: &mut Plan, existing: &mut Plan, manifests: &Manifests) {
    plan.resources.retain(|key, resource| {
        let Some(earlier) = existing.resources.get(key) else { return true };
        resource.warnings.retain(|warning| !earlier.warnings.contains(warning));
        let is_healthy =
            matches!(resource.verdict, Verdict::Ready | Verdict::Unchecked) && manifests.objects.contains_key(key);
        is_healthy
            || resource.verdict != earlier.verdict
            || !resource.changes.is_empty()
            || !resource.warnings.is_empty()
    });
    existing.resources.retain(|_, it| {
        !it.changes.is_empty()
            || !it.warnings.is_empty()
            || it.verdict.obstacle().is_some_and(|obstacle| !matches!(obstacle, Obstacle::Waiting(_)))
    });
    plan.gaps.extend(existing.gaps.extract_if(.., |gap| !gap.is_failure()));
    plan.gaps.retain(|gap| !existing.gaps.contains(gap));
    existing.notes.clear();
    existing.is_paused = false;
}

/// Turns what the reconcilers found in the files' objects into mistakes with a line.
fn locate(plan: &mut Plan, manifests: &Manifests, mistakes: &mut Vec<Mistake>) {
    for (resource, manifest) in
        plan.resources.values_mut().filter_map(|it| manifests.objects.get(&it.key).map(|manifest| (it, manifest)))
    {
        let problems = resource.verdict.obstacle().map_or(&[][..], Obstacle::problems).to_vec();
        let warnings = resource.warnings.iter().map(|warning| (warning.problem.clone(), warning.fails_review));
        for (problem, is_error) in problems.into_iter().map(|problem| (problem, true)).chain(warnings) {
            if !mistakes.iter().any(|told| told.object.as_ref() == Some(&resource.key) && told.field == problem.field) {
                mistakes.push(manifest.mistake(&problem, is_error));
            }
        }
    }
}
