//! What `plan` and `access` share: the cluster, the files over it, and the review of the two.

use super::args::Access;
use super::files::{Base, FileArgs};
use super::policies::{self, Policies, PolicyArgs};
use super::reference::{self, Reference};
use super::session::Session;
use crate::access::{Addresses, Judge, Review, Snapshot, Tailnets, Who};
use crate::api::{Key, Kind, Problem};
use crate::engine::{Live, observe, preview};
use crate::input::{self, Comparison, Manifests, Mistake};
use crate::plan::{Options, Plan, diff};
use crate::proxy::{Obstacle, Warning};
use crate::reconcilers::Verdict;
use crate::render::{PolicyUse, Report};
use crate::settings::Settings;
use crate::world::{Gap, World};
use anyhow::{Result, bail};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Inputs {
    #[command(flatten)]
    pub files: FileArgs,
    #[command(flatten)]
    pub policy: PolicyArgs,
    /// Only what this login name, or a device with these tags joined by commas, can reach (repeatable)
    #[arg(long, value_name = "WHO", help_heading = "Tailnet policy")]
    pub from: Vec<Who>,
}

/// What there was before the files.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Files")]
pub struct Earlier {
    /// Plan as if this resource were deleted (repeatable)
    #[arg(long, value_name = "KIND/NS/NAME")]
    pub delete: Vec<Reference>,
    /// The previous revision, as git:REF or a path (repeatable); what it holds and -f does not is deleted
    #[arg(long, value_name = "PATH", requires = "manifests")]
    pub base: Vec<PathBuf>,
    /// The previous revision's policy, to show who gains or loses access
    #[arg(long, value_name = "FILE", help_heading = "Tailnet policy")]
    pub base_policy: Option<PathBuf>,
}

pub struct Planning<'a> {
    pub inputs: &'a Inputs,
    pub earlier: &'a Earlier,
    pub access: &'a Access,
    pub only: &'a [Reference],
    pub force: bool,
}

impl Planning<'_> {
    /// Whether the plan is of a proposal, and not of the cluster as it is.
    pub fn has_files(&self) -> bool {
        self.inputs.files.are_given() || !self.earlier.delete.is_empty() || self.earlier.base_policy.is_some()
    }

    /// Also returns the policies that could not be read.
    pub async fn report(&self) -> Result<(Report, Vec<String>)> {
        let session = if self.inputs.files.offline { None } else { Some(Session::reading(self.access).await?) };
        let options = &Options { only: self.keys(session.as_ref(), self.only), force: self.force, cleanup: None };
        let mut world = match &session {
            Some(session) => session.observe().await?,
            None => World::new(Settings::resolve(&self.access.settings.0, None, None)?, jiff::Timestamp::now()),
        };
        if let Some(session) = &session {
            observe::for_review(&session.live, &mut world).await;
        }
        let policies = self.inputs.policy.read(session.as_ref().map(|session| &session.live), &world).await?;
        let mut report = match &session {
            Some(session) if !self.has_files() => self.of_cluster(session, world, options, &policies.tailnets).await,
            _ => self.with_files(session.as_ref(), world, options, &policies).await?,
        };
        if !options.only.is_empty() {
            report.review.retain(|key| options.only.contains(key));
        }
        report
            .plan
            .gaps
            .extend(policies.failures.iter().map(|why| Gap::unchecked(format!("who can reach what, as {why}"))));
        report.policy = policies.name().map_or(PolicyUse::Missing, PolicyUse::Read);
        Ok((report, policies.failures))
    }

    fn keys(&self, session: Option<&Session>, references: &[Reference]) -> Vec<Key> {
        let chosen = &self.inputs.files.namespace;
        reference::keys(references, session.map_or(chosen.as_deref().unwrap_or("default"), |it| it.namespace(chosen)))
    }

    async fn of_cluster(&self, session: &Session, mut world: World, options: &Options, tailnets: &Tailnets) -> Report {
        let mut plan = session.preview(&mut world, options).await;
        let snapshot = Snapshot::looking_behind(&world, &Addresses::of(&world));
        plan.gaps.extend(snapshot.gaps().iter().cloned());
        let judge = Judge::new(&world, tailnets, &self.inputs.from);
        let review = Review::between((&snapshot.served(), &judge), (&snapshot.after(&plan), &judge), &plan);
        Report { plan, review, ..Report::default() }
    }

    /// Plans what there is to do anyway, and then what the files add to that.
    ///
    /// Tailscale clients stay as the live cluster configured them, so no file can send credentials elsewhere.
    async fn with_files(
        &self,
        session: Option<&Session>,
        mut world: World,
        options: &Options,
        policies: &Policies,
    ) -> Result<Report> {
        let remote: Option<&Live> = session.map(|session| &session.live);
        let revision = self.inputs.files.base(&self.earlier.base)?;
        let (manifests, base) = self.inputs.files.read(&revision, &world.settings, remote).await?;
        let comparison = Comparison { files: &manifests, base: base.as_ref() };
        let mut mistakes = manifests.mistakes.clone();
        // The base is history: its mistakes cannot be mended any more, unless it cannot be read at all.
        let of_base = base.iter().flat_map(|base| &base.mistakes).filter(|mistake| mistake.is_error);
        mistakes.extend(of_base.map(|mistake| Mistake { is_error: mistake.position.is_none(), ..mistake.clone() }));
        let both = || base.iter().chain([&manifests]).flat_map(|it| it.objects.values());
        let mut addresses = Addresses::of(&world);
        both().for_each(|it| it.status.iter().for_each(|status| addresses.add(&it.key, status)));
        if session.is_none() {
            world.in_files = Some(Arc::new(both().map(|manifest| manifest.key.clone()).collect()));
            base.iter().for_each(|base| drop(input::lay(&mut world, base, &BTreeMap::new())));
            // Unusable settings in the base must not fail the files that mend them.
            let _ = world.refresh_settings(&self.access.settings.0);
        }

        let mut before = world.clone();
        let mut existing = preview(&mut world, options, remote).await;
        before.learn_from(&world);
        session.into_iter().for_each(|session| session.annotate(&mut existing, &before));
        world.history = Default::default();
        self.lay_files(&mut world, &before, &comparison, session, &mut mistakes).await?;
        let (old, new) = (Snapshot::looking_behind(&before, &addresses), Snapshot::looking_behind(&world, &addresses));
        before.settings = world.settings.clone();
        let mut plan = preview(&mut world, options, remote).await;
        drop(world);
        leave_earlier_restarts(&mut plan, &existing);

        let base_tailnets = self.base_tailnets(policies, &revision, &mut plan)?;
        let judge = Judge::new(&before, &policies.tailnets, &self.inputs.from);
        let base_judge = base_tailnets.as_ref().map(|tailnets| Judge::new(&before, tailnets, &self.inputs.from));
        let served = old.served();
        let earlier = old.wished(&existing, &served);
        let mut review = Review::of_files(
            (&earlier, base_judge.as_ref().unwrap_or(&judge)),
            (&new.wished(&plan, &earlier), &judge),
            &plan,
        );
        review.unread = comparison.unread();
        plan.notes.extend_from_slice(&manifests.notes);
        let mut report =
            Report { review, skipped: manifests.skipped, is_offline: session.is_none(), ..Report::default() };
        if session.is_none() {
            plan.gaps.insert(Gap::unchecked(crate::engine::OFFLINE));
        } else {
            let mut review = Review::between((&served, &judge), (&old.after(&existing), &judge), &existing);
            review.findings.retain(|finding| !report.review.findings.contains(finding));
            set_apart(&mut plan, &mut existing, &manifests);
            plan.notes.extend(before.official_operator().map(|running| running.to_string()));
            let has_news = !existing.resources.is_empty() || !existing.gaps.is_empty() || !review.marks().is_empty();
            report.existing = has_news.then(|| Box::new(Report { plan: existing, review, ..Report::default() }));
        }
        locate(&mut plan, &manifests, &mut mistakes);
        mistakes.sort_by_cached_key(|mistake| {
            (mistake.file.name.clone(), mistake.position.map(|position| position.offset))
        });
        Ok(Report { plan, mistakes, ..report })
    }

    async fn lay_files(
        &self,
        world: &mut World,
        before: &World,
        comparison: &Comparison<'_>,
        session: Option<&Session>,
        mistakes: &mut Vec<Mistake>,
    ) -> Result<()> {
        let (manifests, remote) = (comparison.files, session.map(|session| &session.live));
        mistakes.extend(input::lay(world, manifests, &installed_crds(remote, manifests).await));
        comparison.deleted().into_iter().for_each(|key| _ = input::delete(world, key));
        if let Some(absent) = self
            .keys(session, &self.earlier.delete)
            .iter()
            .find(|key| !input::delete(world, key) && before.get(key).is_none())
        {
            bail!("--delete {absent}: there is no such object");
        }
        if let Err(error) = world.refresh_settings(&self.access.settings.0) {
            let Some(manifest) = manifests.objects.values().find(|it| it.key.kind == Kind::ConfigMap) else {
                return Err(error.into());
            };
            mistakes.push(manifest.mistake(&Problem::new(format!("data[{}]", error.name()), error.to_string()), true));
        }
        Ok(())
    }

    fn base_tailnets(&self, policies: &Policies, base: &Base, plan: &mut Plan) -> Result<Option<Tailnets>> {
        let in_git = base
            .checkout
            .as_ref()
            .zip(self.inputs.policy.policy.as_ref())
            .and_then(|(checkout, path)| checkout.place_of(path));
        let policy = match (&self.earlier.base_policy, in_git) {
            (Some(_), _) if policies.name().is_none() => {
                bail!("--base-policy needs a policy to compare with; pass --policy FILE")
            }
            (Some(path), _) => policies::from_file(path)?,
            (None, Some(path)) if path.exists() => policies::from_file(&path).unwrap_or_else(|_| {
                plan.note("the base's policy is malformed, and is taken to have allowed nothing".into());
                Default::default()
            }),
            (None, Some(_)) => Default::default(),
            (None, None) => return Ok(None),
        };
        let mut tailnets = policies.tailnets.clone();
        tailnets.entry(String::new()).or_default().policy = Some(policy);
        Ok(Some(tailnets))
    }
}

async fn installed_crds(remote: Option<&Live>, manifests: &Manifests) -> BTreeMap<Kind, serde_json::Value> {
    let Some(live) = remote else { return BTreeMap::new() };
    let kinds: BTreeSet<Kind> = manifests.objects.keys().map(|key| key.kind).filter(|kind| kind.is_custom()).collect();
    let read = async |kind: Kind| Some((kind, live.cluster.get(&kind.crd()).await.ok()??.body()));
    futures::future::join_all(kinds.into_iter().map(read)).await.into_iter().flatten().collect()
}

/// A restart that waits for its turn without the files is not their doing.
fn leave_earlier_restarts(plan: &mut Plan, existing: &Plan) {
    for (key, resource) in &mut plan.resources {
        let earlier = existing.resources.get(key).and_then(|it| it.later.as_ref());
        if resource.later.take_if(|later| earlier.is_some_and(|it| diff::fields(it) == diff::fields(later))).is_some() {
            plan.outlook.waves.remove(key);
        }
    }
    if plan.outlook.waves.is_empty() {
        plan.outlook.awaited.clear();
    }
}

/// Leaves in `plan` what the files cause, and in `existing` what is there without them.
fn set_apart(plan: &mut Plan, existing: &mut Plan, manifests: &Manifests) {
    plan.resources.retain(|key, resource| {
        let Some(earlier) = existing.resources.get(key) else { return true };
        let known = HashSet::<&Warning>::from_iter(&earlier.warnings);
        resource.warnings.retain(|warning| !known.contains(warning));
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
            || it.later.is_some()
            || !it.verdict.ailments().is_empty()
            || it.verdict.obstacle().is_some_and(|obstacle| !matches!(obstacle, Obstacle::Waiting(_)))
    });
    plan.gaps.extend(existing.gaps.extract_if(.., |gap| !gap.is_failure()));
    plan.gaps.retain(|gap| !existing.gaps.contains(gap));
    existing.notes.clear();
    existing.is_paused = false;
}

/// Turns what the reconcilers found in the files' objects into mistakes with a line.
fn locate(plan: &mut Plan, manifests: &Manifests, mistakes: &mut Vec<Mistake>) {
    let mut told = HashSet::<(Key, String)>::from_iter(
        mistakes.iter().filter_map(|it| Some((it.object.clone()?, it.field.clone()))),
    );
    for resource in plan.resources.values_mut() {
        let Some(manifest) = manifests.objects.get(&resource.key) else { continue };
        let is_across_roots =
            |problem: &Problem| problem.rival.as_ref().is_some_and(|it| manifests.are_apart(&resource.key, it));
        if let Some(Obstacle::Invalid(problems)) = resource.verdict.obstacle()
            && problems.iter().all(is_across_roots)
        {
            plan.notes.push(format!(
                "{}: {}, if both are for one cluster; {}",
                resource.key,
                resource.verdict.detail(),
                input::CHOOSE
            ));
            resource.verdict = Verdict::Unchecked;
        }
        // What it misses may be in an input that could not be read.
        let is_missing = matches!(resource.verdict.obstacle(), Some(Obstacle::Missing(_) | Obstacle::NoTailnet(_)));
        let is_error = !is_missing || manifests.unread.is_empty();
        let problems =
            resource.verdict.obstacle().map_or(&[][..], Obstacle::problems).iter().map(|problem| (problem, is_error));
        for (problem, is_error) in
            problems.chain(resource.warnings.iter().map(|warning| (&warning.problem, warning.fails_review)))
        {
            if told.insert((resource.key.clone(), problem.field.clone())) {
                mistakes.push(manifest.mistake(problem, is_error));
            }
        }
    }
}
