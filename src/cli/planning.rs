//! What `plan` and `access` share: the cluster, the files over it, and the review of the two.

use super::args::Access;
use super::policies::{self, Policies, PolicyArgs};
use super::session::Session;
use crate::access::{Addresses, Judge, Review, Snapshot, Tailnets, Who};
use crate::api::{Key, Kind, Problem};
use crate::engine::{Live, observe, preview};
use crate::input::{self, Manifests, Mistake, Namespaces};
use crate::plan::{Options, Plan};
use crate::proxy::Obstacle;
use crate::reconcilers::Verdict;
use crate::render::{PolicyUse, Report};
use crate::settings::Settings;
use crate::world::{Gap, World};
use anyhow::{Result, bail};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Inputs {
    /// As if these manifests were applied: a file, a folder, or - (repeatable)
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    pub files: Vec<PathBuf>,
    /// Take the cluster to be empty, and use no kubeconfig or credentials
    #[arg(long, requires = "files")]
    pub offline: bool,
    /// The namespace of manifests that name none; `access` also lists no other
    #[arg(short, long)]
    pub namespace: Option<String>,
    #[command(flatten)]
    pub policy: PolicyArgs,
    /// Only what this login name, or a device with these tags joined by commas, can reach (repeatable)
    #[arg(long, value_name = "WHO")]
    pub from: Vec<Who>,
}

/// What there was before the files.
#[derive(clap::Args, Default)]
#[command(next_help_heading = None)]
pub struct Earlier {
    /// Plan as if this resource were deleted (repeatable)
    #[arg(long, value_name = "KIND/NS/NAME")]
    pub delete: Vec<Key>,
    /// The previous revision's manifests; what they hold and -f does not is deleted (repeatable)
    #[arg(long, value_name = "PATH", requires = "files")]
    pub base: Vec<PathBuf>,
    /// The previous revision's policy, to show who gains or loses access
    #[arg(long, value_name = "FILE", help_heading = "Tailnet policy")]
    pub base_policy: Option<PathBuf>,
}

pub struct Planning<'a> {
    pub inputs: &'a Inputs,
    pub earlier: &'a Earlier,
    pub access: &'a Access,
    pub options: &'a Options,
}

impl Planning<'_> {
    /// Whether the plan is of a proposal, and not of the cluster as it is.
    pub fn has_files(&self) -> bool {
        !self.inputs.files.is_empty() || !self.earlier.delete.is_empty() || self.earlier.base_policy.is_some()
    }

    /// Also returns the policies that could not be read.
    pub async fn report(&self) -> Result<(Report, Vec<String>)> {
        let session = if self.inputs.offline { None } else { Some(Session::reading(self.access).await?) };
        let mut world = match &session {
            Some(session) => session.observe().await?,
            None => World::new(Settings::resolve(&self.access.settings.0, None, None)?, jiff::Timestamp::now()),
        };
        if let Some(session) = &session {
            observe::for_review(&session.live, &mut world).await;
        }
        let policies = self.inputs.policy.read(session.as_ref().map(|session| &session.live), &world).await?;
        let mut report = match &session {
            Some(session) if !self.has_files() => self.of_cluster(session, world, &policies.tailnets).await,
            _ => self.with_files(session.as_ref(), world, &policies).await?,
        };
        if !self.options.only.is_empty() {
            report.review.retain(|key| self.options.only.contains(key));
        }
        report
            .plan
            .gaps
            .extend(policies.failures.iter().map(|why| Gap::unchecked(format!("who can reach what, as {why}"))));
        report.policy = policies.name().map_or(PolicyUse::Missing, PolicyUse::Read);
        Ok((report, policies.failures))
    }

    async fn of_cluster(&self, session: &Session, mut world: World, tailnets: &Tailnets) -> Report {
        let mut plan = session.preview(&mut world, self.options).await;
        let snapshot = Snapshot::looking_behind(&world, &Addresses::of(&world));
        plan.gaps.extend(snapshot.gaps().iter().cloned());
        let judge = Judge::new(&world, tailnets, &self.inputs.from);
        let review = Review::between((&snapshot.served(), &judge), (&snapshot.after(&plan), &judge), &plan);
        Report { plan, review, ..Report::default() }
    }

    /// Plans what there is to do anyway, and then what the files add to that.
    ///
    /// Tailscale clients stay as the live cluster configured them, so no file can send credentials elsewhere.
    async fn with_files(&self, session: Option<&Session>, mut world: World, policies: &Policies) -> Result<Report> {
        let remote: Option<&Live> = session.map(|session| &session.live);
        let (manifests, base, mut mistakes) = self.read_files(remote);
        let mut addresses = Addresses::of(&world);
        base.objects.values().chain(manifests.objects.values()).for_each(|it| addresses.add(&it.key, it.status()));
        if session.is_none() {
            world.in_files = Some(Arc::new(base.objects.keys().chain(manifests.objects.keys()).cloned().collect()));
            input::lay(&mut world, &base, &BTreeMap::new());
            world.refresh_settings(&self.access.settings.0)?;
        }

        let mut before = world.clone();
        let mut existing = preview(&mut world, self.options, remote).await;
        before.learn_from(&world);
        session.into_iter().for_each(|session| session.annotate(&mut existing, &before));
        world.history.removals.clear();
        self.lay_files(&mut world, &before, (&manifests, &base), remote, &mut mistakes).await?;
        let (old, new) = (Snapshot::looking_behind(&before, &addresses), Snapshot::looking_behind(&world, &addresses));
        before.settings = world.settings.clone();
        let mut plan = preview(&mut world, self.options, remote).await;

        let base_tailnets = self.base_tailnets(policies)?;
        let judge = Judge::new(&before, &policies.tailnets, &self.inputs.from);
        let base_judge = base_tailnets.as_ref().map(|tailnets| Judge::new(&before, tailnets, &self.inputs.from));
        let served = old.served();
        let earlier = old.wished(&existing, &served);
        let review = Review::of_files(
            (&earlier, base_judge.as_ref().unwrap_or(&judge)),
            (&new.wished(&plan, &earlier), &judge),
            &plan,
        );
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
        mistakes.sort_by_key(|mistake| {
            (mistake.file.clone(), mistake.place.as_ref().map(|place| (place.line, place.column)))
        });
        Ok(Report { plan, mistakes, ..report })
    }

    /// The files, the base, and the mistakes in both.
    fn read_files(&self, remote: Option<&Live>) -> (Manifests, Manifests, Vec<Mistake>) {
        let of_context = remote.map(|live| live.cluster.config.default_namespace.as_str());
        let default = self.inputs.namespace.as_deref().or(of_context).unwrap_or("default");
        let namespaces = Namespaces { default, operator: &self.access.settings.0.namespace };
        let (manifests, base) =
            (Manifests::read(&self.inputs.files, &namespaces), Manifests::read(&self.earlier.base, &namespaces));
        // The base is history: its mistakes cannot be mended any more, unless it cannot be read at all.
        let of_base =
            |mistake: &Mistake| Mistake { is_error: mistake.place.is_none() && mistake.is_error, ..mistake.clone() };
        let mistakes = manifests.mistakes.iter().cloned().chain(base.mistakes.iter().map(of_base)).collect();
        (manifests, base, mistakes)
    }

    async fn lay_files(
        &self,
        world: &mut World,
        before: &World,
        (manifests, base): (&Manifests, &Manifests),
        remote: Option<&Live>,
        mistakes: &mut Vec<Mistake>,
    ) -> Result<()> {
        mistakes.extend(input::lay(world, manifests, &installed_crds(remote, manifests).await));
        // An object in a file that did not parse is not one that was removed.
        if !manifests.mistakes.iter().any(|mistake| mistake.is_error) {
            for key in base.objects.keys().filter(|key| !manifests.objects.contains_key(key)) {
                input::delete(world, key);
            }
        }
        if let Some(absent) =
            self.earlier.delete.iter().find(|key| !input::delete(world, key) && before.get(key).is_none())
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

    fn base_tailnets(&self, policies: &Policies) -> Result<Option<Tailnets>> {
        let Some(path) = &self.earlier.base_policy else { return Ok(None) };
        if policies.name().is_none() {
            bail!("--base-policy needs a policy to compare with; pass --policy FILE");
        }
        let mut tailnets = policies.tailnets.clone();
        tailnets.entry(String::new()).or_default().policy = Some(policies::from_file(path)?);
        Ok(Some(tailnets))
    }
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
