//! `tsk8s manifests`.

pub mod found;
mod remarks;

use super::output::print;
use crate::api::{Kind, validate};
use crate::cluster::{ConnectError, Target};
use crate::install::{self, CredentialMount, Inherited, Install, Mode, Present};
use crate::settings::{self, DEFINITIONS, Origin, Overrides, Settings, tidied};
use crate::text::printable;
use anyhow::{Result, anyhow, bail};
use found::Found;
use std::collections::BTreeMap;
use std::time::Duration;

const ACCOUNT: &str = "OPERATOR_SERVICE_ACCOUNT_NAME";
/// How long a cluster that was not asked for may hold up the output.
const GLANCE: Duration = Duration::from_secs(5);

pub struct Manifests {
    pub target: Target,
    pub overrides: Overrides,
    pub start: Start,
    pub mode: Option<Mode>,
    pub image: Option<String>,
    pub schedule: Option<String>,
    pub service_account: Option<String>,
    /// The client ID and the audience, for workload identity federation.
    pub federation: Option<(String, String)>,
    pub allow_impersonation: bool,
    pub ci_reads_secrets: bool,
    pub no_crds: bool,
    pub openshift: bool,
}

/// What the manifests start from.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// No cluster is read.
    Nothing,
    /// The settings that the cluster holds, if there is one.
    Settings,
    Installation,
    OfficialOperator,
}

pub async fn run(args: Manifests) -> Result<()> {
    args.check()?;
    let found = args.look().await?;
    let present = Present::of(&found.workloads)?;
    let inherited = args.inherited(&found)?;
    let mode = args.mode(&found, &present)?;

    let kept_account = inherited
        .as_ref()
        .map(|it| it.account.as_str())
        .or(present.account().filter(|_| args.start == Start::Installation));
    let account = args.service_account.as_deref().or(kept_account.filter(|_| mode != Mode::Ci)).map(str::to_owned);
    let overrides = args.effective_overrides(&found, account.as_ref().filter(|_| mode != Mode::Ci))?;
    let settings = Settings::resolve(&overrides, found.settings.as_ref(), found.official.as_ref())?;
    let usual_account = if mode == Mode::Ci { "tsk8s-ci" } else { &settings.service_account };
    let account = account.as_deref().unwrap_or(usual_account);
    if !validate::is_object_name(account) {
        bail!("--service-account: {account:?} cannot be a name; use lowercase letters, digits and hyphens");
    }
    let starts_from_something = matches!(args.start, Start::Installation | Start::OfficialOperator);
    let install = Install {
        mode,
        settings: &settings,
        stored: stored(&settings, &found),
        image: args.image.as_deref(),
        schedule: args.schedule.as_deref(),
        account,
        credentials: args.federation.as_ref().map(|(id, audience)| CredentialMount::federated(id, audience)),
        crds: args.crds(&found),
        allow_impersonation: args.allow_impersonation || (starts_from_something && found.allows_impersonation()),
        ci_reads_secrets: args.ci_reads_secrets,
        has_assigned_users: args.openshift || found.has_assigned_users,
        present,
        keeps_present: args.start == Start::Installation,
        inherited,
        accounts: if starts_from_something { found.accounts.clone() } else { BTreeMap::new() },
    };
    remarks::about(&install, &found).iter().for_each(|remark| tracing::warn!("{}", printable(remark)));
    print(&crate::yaml::stream(&install.objects()))
}

impl Manifests {
    fn check(&self) -> Result<()> {
        if let Some(field_error) = self.image.as_ref().and_then(|image| validate::image("--image", image)) {
            bail!("{field_error}");
        }
        match &self.schedule {
            Some(schedule) if schedule.split_whitespace().count() != 5 && !schedule.starts_with('@') => {
                bail!("--schedule: {schedule:?} is not a cron schedule; write five fields, such as \"*/5 * * * *\"")
            }
            _ => Ok(()),
        }
    }

    /// Applying removes whatever an earlier apply had and this one lacks, so the cluster is read whenever there is one.
    async fn look(&self) -> Result<Found> {
        let read = async {
            let cluster = self.target.connect().await?;
            let found = Found::read(&cluster, &self.overrides.namespace).await?;
            Ok(if self.no_crds { Found { crds: Vec::new(), ..found } } else { found })
        };
        if matches!(self.start, Start::Installation | Start::OfficialOperator) {
            return read.await;
        }
        if self.start == Start::Nothing || self.mode == Some(Mode::Ci) {
            return Ok(Found::default());
        }
        let read = tokio::time::timeout(GLANCE, read).await.unwrap_or_else(|_| Err(anyhow!("it did not answer")));
        Ok(read.unwrap_or_else(|why| {
            if !matches!(why.downcast_ref(), Some(ConnectError::NoKubeconfig)) {
                tracing::warn!("the cluster is not read: {}", printable(&format!("{why:#}")));
            }
            Found::default()
        }))
    }

    fn inherited(&self, found: &Found) -> Result<Option<Inherited>> {
        if self.start != Start::OfficialOperator {
            return Ok(None);
        }
        match found.official.as_ref().map(Inherited::of).transpose()?.flatten() {
            None => bail!(
                "namespace {} has no Deployment of the official operator; check --operator-namespace",
                self.overrides.namespace
            ),
            inherited => Ok(inherited),
        }
    }

    fn mode(&self, found: &Found, present: &Present) -> Result<Mode> {
        if self.start != Start::Installation || self.mode == Some(Mode::Ci) {
            return Ok(self.mode.unwrap_or(Mode::Cronjob));
        }
        if present.mode().is_none() && found.settings.is_none() {
            let fix = "check --operator-namespace, or leave out --from-cluster for a first install";
            bail!("tsk8s is not installed in namespace {}; {fix}", self.overrides.namespace);
        }
        if self.mode.is_none() && present.is_scheduled() && present.is_watching() {
            bail!("both CronJob tsk8s and Deployment tsk8s are running; say with --mode which is to go on");
        }
        Ok(self.mode.or(present.mode()).unwrap_or(Mode::Cronjob))
    }

    fn effective_overrides(&self, found: &Found, account: Option<&String>) -> Result<Overrides> {
        let mut overrides = self.overrides.clone();
        let held = found.settings.as_ref().and_then(|it| it.entries().ok()).unwrap_or_default();
        let mut implied = BTreeMap::new();
        if self.start == Start::OfficialOperator {
            let theirs = Settings::resolve(&overrides, None, found.official.as_ref())?;
            implied.extend(theirs.stored_form().into_iter().map(|(name, value)| (name.into(), value.into())));
        }
        if self.start == Start::OfficialOperator || !found.settings.as_ref().is_some_and(settings::is_complete) {
            implied.extend(found.referenced.clone());
        }
        implied.retain(|name, _| !held.contains_key(name));
        // The usual name need not be stored.
        let is_news = |name: &&String| held.get(ACCOUNT).map_or("operator", String::as_str) != *name;
        implied.extend(account.filter(is_news).map(|account| (ACCOUNT.to_owned(), account.clone())));
        for setting in DEFINITIONS {
            if let Some(value) = implied.get(setting.name).filter(|value| !value.trim().is_empty()) {
                overrides.values.entry(setting.name).or_insert((tidied(value), Origin::OfficialDeployment));
            }
        }
        Ok(overrides)
    }

    fn crds(&self, found: &Found) -> Vec<Kind> {
        let is_wanted = |kind: &Kind| match found.crds.iter().find(|installed| installed.key == kind.crd()) {
            None => true,
            Some(_) if self.start == Start::OfficialOperator => false,
            Some(installed) => !install::crds([*kind]).iter().any(|it| install::would_narrow(&installed.body(), it)),
        };
        Kind::custom().filter(|_| !self.no_crds).filter(is_wanted).collect()
    }
}

/// The entries of ConfigMap `tsk8s`. Those that it has stay as they are written.
fn stored(settings: &Settings, found: &Found) -> BTreeMap<String, String> {
    let mut stored = BTreeMap::from_iter(found.settings.iter().flat_map(|held| held.entries().unwrap_or_default()));
    for (name, (value, origin)) in &settings.values {
        // If the cluster was not read, pinning an image could replace the one that runs there.
        let is_pinned = found.is_read() && settings::PINNED.contains(name);
        if *origin != Origin::ConfigMap && (*origin != Origin::Default || is_pinned) {
            stored.insert(name.to_string(), value.clone());
        }
    }
    stored
}
