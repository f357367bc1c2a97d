//! What `plan` and `access` share: reading the cluster and the files, and reviewing the two.

use super::files;
use super::policies::{self, Policies};
use super::reference::{self, Reference};
use super::session::{Connection, Session};
use crate::access::{Blind, Judge, Review, Snapshot, Surroundings, Tailnets, Who};
use crate::api::Key;
use crate::compare::Comparison;
use crate::engine::{past_failures, surroundings};
use crate::input::{Request, Revisions};
use crate::plan::Options;
use crate::render::{PolicyUse, Report};
use crate::settings::{Overrides, Settings};
use crate::world::{ReadGap, World};
use anyhow::{Result, bail};
use std::path::PathBuf;

pub struct Planning {
    /// `None` for `--offline`.
    pub connection: Option<Connection>,
    pub overrides: Overrides,
    pub files: Request,
    /// For manifests and resources that name none.
    pub namespace: Option<String>,
    /// The resources to plan as if they were deleted.
    pub delete: Vec<Reference>,
    pub policy: Option<PathBuf>,
    pub base_policy: Option<PathBuf>,
    pub from: Vec<Who>,
    pub only: Vec<Reference>,
    pub force: bool,
    /// For `access`.
    pub lists_everything: bool,
}

impl Planning {
    /// Whether the plan is of a proposal, and not of the cluster as it is.
    pub fn has_files(&self) -> bool {
        let Request { files, kustomizations, render, .. } = &self.files;
        let names_manifests = !files.is_empty() || !kustomizations.is_empty() || render.is_some();
        names_manifests || !self.delete.is_empty() || self.base_policy.is_some()
    }

    /// Also returns the policies that could not be read.
    pub async fn report(&self) -> Result<(Report, Vec<String>)> {
        let session = match &self.connection {
            Some(connection) => Some(Session::reading(connection).await?),
            None => None,
        };
        let options = &Options { only: self.keys(session.as_ref(), &self.only), force: self.force, cleanup: None };
        let world = match &session {
            Some(session) => session.observe().await?,
            None => World::new(Settings::resolve(&self.overrides, None, None)?, jiff::Timestamp::now()),
        };
        let (surroundings, gaps) = match &session {
            Some(session) => surroundings::read(&session.live).await,
            None => Default::default(),
        };
        let policies =
            Policies::read(self.policy.as_deref(), session.as_ref().map(|session| &session.live), &world).await?;
        let mut report = match &session {
            Some(session) if !self.has_files() => {
                self.of_cluster(session, (world, surroundings), options, &policies.tailnets).await
            }
            _ => self.with_files(session.as_ref(), (world, surroundings), options, &policies).await?,
        };
        report.plan.gaps.extend(gaps.into_iter().chain(report.review.undecided.iter().map(ReadGap::unchecked)));
        if !options.only.is_empty() {
            report.review.retain(|key| options.only.contains(key));
        }
        report
            .plan
            .gaps
            .extend(policies.failures.iter().map(|why| ReadGap::unchecked(format!("who can reach what, as {why}"))));
        report.policy = policies.name().map_or(PolicyUse::Missing, PolicyUse::Read);
        let mut unread = policies.failures;
        if report.policy == PolicyUse::Missing && unread.is_empty() {
            unread.push(format!("nothing says {}", crate::render::NO_POLICY));
        }
        Ok((report, unread))
    }

    fn default_namespace<'a>(&'a self, session: Option<&'a Session>) -> &'a str {
        match session {
            Some(session) => session.namespace(&self.namespace),
            None => self.namespace.as_deref().unwrap_or("default"),
        }
    }

    fn keys(&self, session: Option<&Session>, references: &[Reference]) -> Vec<Key> {
        reference::keys(references, self.default_namespace(session))
    }

    async fn of_cluster(
        &self,
        session: &Session,
        (mut world, surroundings): (World, Surroundings),
        options: &Options,
        tailnets: &Tailnets,
    ) -> Report {
        let mut plan = session.preview(&mut world, options).await;
        let mut snapshot = Snapshot::looking_behind(&world, surroundings);
        if self.lists_everything {
            snapshot.go_by_tags_of_devices();
        } else {
            past_failures::warn_of_failures(&session.live, &world, &mut plan).await;
        }
        plan.gaps.extend(snapshot.gaps().iter().cloned());
        let judge = Judge::new(&world, tailnets, &self.from);
        let after = snapshot.after(&plan);
        for doubt in &after.reached.doubts {
            if let Blind::Unreadable(why) = &doubt.blind {
                plan.gaps.insert(ReadGap::unchecked(format!("{}, which {why}", doubt.resource)));
            }
        }
        let review = Review::between((&snapshot.served(), &judge), (&after, &judge), &plan);
        Report { plan, review, ..Report::default() }
    }

    async fn with_files(
        &self,
        session: Option<&Session>,
        (world, surroundings): (World, Surroundings),
        options: &Options,
        policies: &Policies,
    ) -> Result<Report> {
        let live = session.map(|session| &session.live);
        let request = Request {
            default_namespace: self.default_namespace(session).to_owned(),
            read_by_caller: Vec::from_iter(self.policy.clone()),
            ..self.files.clone()
        };
        let revisions = files::read(request, live).await?;
        let (base_tailnets, note) = self.base_tailnets(policies, &revisions)?;
        let comparison = Comparison {
            revisions: &revisions,
            world: &world,
            surroundings: &surroundings,
            live,
            overrides: &self.overrides,
            options,
            deletions: &self.keys(session, &self.delete),
            tailnets: &policies.tailnets,
            base_tailnets: base_tailnets.as_ref(),
            from: &self.from,
            lists_everything: self.lists_everything,
        };
        let mut report = comparison.report().await?;
        report.plan.notes.extend(note.map(str::to_owned));
        // The process ends soon, and freeing these piece by piece takes a tenth of a warm run.
        std::mem::forget(revisions);
        Ok(report)
    }

    /// The tailnets with the base's policy, if there is one to compare with, and what to say of it.
    fn base_tailnets(
        &self,
        policies: &Policies,
        revisions: &Revisions,
    ) -> Result<(Option<Tailnets>, Option<&'static str>)> {
        let path = self.policy.as_deref();
        let in_git = path.and_then(|path| Some((path, revisions.file_in_base(path)?)));
        let (policy, note) = match (&self.base_policy, in_git) {
            (Some(_), _) if policies.name().is_none() => {
                bail!("--base-policy needs a policy to compare with; pass --policy FILE")
            }
            (Some(path), _) => (policies::from_file(path)?, None),
            (None, Some((path, Some(text)))) => {
                match text.ok().and_then(|it| policies::parse(&path.to_string_lossy(), &it).ok()) {
                    Some(policy) => (policy, None),
                    None => (
                        Default::default(),
                        Some("the base's policy is malformed, and is taken to have allowed nothing"),
                    ),
                }
            }
            (None, Some((_, None))) => (Default::default(), None),
            (None, None) => return Ok((None, None)),
        };
        let mut tailnets = policies.tailnets.clone();
        tailnets.entry(String::new()).or_default().policy = Some(policy);
        Ok((Some(tailnets), note))
    }
}
