//! `tsk8s manifests`.

pub mod found;
mod remarks;

use super::output::print;
use crate::api::{Kind, validate};
use crate::cli::args::{ClusterArgs, SettingArgs};
use crate::cluster::ConnectError;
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

#[derive(clap::Args)]
pub struct Args {
    /// Start from the present installation, and change only what flags say
    #[arg(long, conflicts_with_all = ["from_operator", "offline"])]
    from_cluster: bool,
    /// Start from the official operator's settings, Pod and ServiceAccount
    #[arg(long, conflicts_with = "offline")]
    from_operator: bool,
    /// Read no cluster, not even for the settings that it holds
    #[arg(long)]
    offline: bool,
    /// How tsk8s is to run [default: cronjob]
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// The tsk8s image [default: tsk8s, tagged with this version]
    #[arg(long)]
    image: Option<String>,
    /// The CronJob's schedule [default: */2 * * * *]
    #[arg(long)]
    schedule: Option<String>,
    /// The ServiceAccount to run as [default: operator, or tsk8s-ci]
    #[arg(long, value_name = "NAME")]
    service_account: Option<String>,
    /// Use workload identity federation with this client, in place of Secret operator-oauth
    #[arg(long, value_name = "ID", requires = "audience")]
    client_id: Option<String>,
    /// The audience of the projected token
    #[arg(long, requires = "client_id")]
    audience: Option<String>,
    /// Add ServiceAccount kube-apiserver-auth-proxy, which kube-apiserver ProxyGroups in auth mode need
    #[arg(long)]
    allow_impersonation: bool,
    /// Let the ci identity read Secrets, and with them node keys and the write credential
    #[arg(long)]
    with_secrets: bool,
    /// Leave the CRDs out
    #[arg(long)]
    no_crds: bool,
    /// Leave the user IDs to OpenShift, where no cluster can be read to find that out
    #[arg(long)]
    openshift: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    settings: SettingArgs,
}

pub async fn run(args: Args) -> Result<u8> {
    args.check()?;
    let found = args.look().await?;
    let present = Present::of(&found.workloads)?;
    let inherited = args.inherited(&found)?;
    let mode = args.mode(&found, &present)?;

    let kept_account =
        inherited.as_ref().map(|it| it.account.as_str()).or(present.account().filter(|_| args.from_cluster));
    let account = args.service_account.as_deref().or(kept_account.filter(|_| mode != Mode::Ci)).map(str::to_owned);
    let overrides = args.overrides(&found, account.as_ref().filter(|_| mode != Mode::Ci))?;
    let settings = Settings::resolve(&overrides, found.settings.as_ref(), found.official.as_ref())?;
    let usual_account = if mode == Mode::Ci { "tsk8s-ci" } else { &settings.service_account };
    let account = account.as_deref().unwrap_or(usual_account);
    if !validate::is_object_name(account) {
        bail!("--service-account: {account:?} cannot be a name; use lowercase letters, digits and hyphens");
    }
    let starts_from_something = args.from_cluster || args.from_operator;
    let federation = args.client_id.as_ref().zip(args.audience.as_ref());
    let install = Install {
        mode,
        settings: &settings,
        stored: stored(&settings, &found),
        image: args.image.as_deref(),
        schedule: args.schedule.as_deref(),
        account,
        credentials: federation.map(|(id, audience)| CredentialMount::federated(id, audience)),
        crds: args.crds(&found),
        allow_impersonation: args.allow_impersonation || (starts_from_something && found.allows_impersonation()),
        ci_reads_secrets: args.with_secrets,
        has_assigned_users: args.openshift || found.has_assigned_users,
        present,
        keeps_present: args.from_cluster,
        inherited,
        accounts: if starts_from_something { found.accounts.clone() } else { BTreeMap::new() },
    };
    remarks::about(&install, &found).iter().for_each(|remark| tracing::warn!("{}", printable(remark)));
    print(&crate::yaml::stream(&install.objects())).map(|()| 0)
}

impl Args {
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
            let cluster = self.cluster.target().connect().await?;
            let found = Found::read(&cluster, &self.settings.0.namespace).await?;
            Ok(if self.no_crds { Found { crds: Vec::new(), ..found } } else { found })
        };
        if self.from_cluster || self.from_operator {
            return read.await;
        }
        if self.offline || self.mode == Some(Mode::Ci) {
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
        if !self.from_operator {
            return Ok(None);
        }
        match found.official.as_ref().map(Inherited::of).transpose()?.flatten() {
            None => bail!(
                "namespace {} has no Deployment of the official operator; check --operator-namespace",
                self.settings.0.namespace
            ),
            inherited => Ok(inherited),
        }
    }

    fn mode(&self, found: &Found, present: &Present) -> Result<Mode> {
        if !self.from_cluster || self.mode == Some(Mode::Ci) {
            return Ok(self.mode.unwrap_or(Mode::Cronjob));
        }
        if present.mode().is_none() && found.settings.is_none() {
            let fix = "check --operator-namespace, or leave out --from-cluster for a first install";
            bail!("tsk8s is not installed in namespace {}; {fix}", self.settings.0.namespace);
        }
        if self.mode.is_none() && present.is_scheduled() && present.is_watching() {
            bail!("both CronJob tsk8s and Deployment tsk8s are running; say with --mode which is to go on");
        }
        Ok(self.mode.or(present.mode()).unwrap_or(Mode::Cronjob))
    }

    fn overrides(&self, found: &Found, account: Option<&String>) -> Result<Overrides> {
        let mut overrides = self.settings.0.clone();
        let held = found.settings.as_ref().and_then(|it| it.entries().ok()).unwrap_or_default();
        let mut implied = BTreeMap::new();
        if self.from_operator {
            let theirs = Settings::resolve(&overrides, None, found.official.as_ref())?;
            implied.extend(theirs.stored_form().into_iter().map(|(name, value)| (name.into(), value.into())));
        }
        if self.from_operator || !found.settings.as_ref().is_some_and(settings::is_complete) {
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
            Some(_) if self.from_operator => false,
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
