//! `tsk8s manifests`.

use super::args::{ClusterArgs, SettingArgs};
use super::output::print;
use crate::api::{Kind, names, official};
use crate::install::{CredentialMount, Install, Mode};
use crate::settings::{Note, Origin, Settings};
use anyhow::{Context, Result, anyhow, bail};
use k8s_openapi::api::apps::v1::DeploymentSpec;

#[derive(clap::Args)]
pub struct Args {
    /// How tsk8s is to run
    #[arg(long, value_enum, default_value = "cronjob")]
    mode: Mode,
    /// The tsk8s image, built from the Dockerfile
    #[arg(long, default_value = concat!("tsk8s:", env!("CARGO_PKG_VERSION")))]
    image: String,
    /// The CronJob's schedule
    #[arg(long, default_value = "*/2 * * * *")]
    schedule: String,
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
    /// Copy the settings, credentials volume and ServiceAccount of the official operator's Deployment
    #[arg(long)]
    from_operator: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    settings: SettingArgs,
}

pub async fn run(mut args: Args) -> Result<u8> {
    let mut overrides = args.settings.0;
    let mut credentials = CredentialMount::oauth();
    let (mut crds, mut official): (Vec<Kind>, _) = (Kind::custom().filter(|_| !args.no_crds).collect(), None);
    if args.from_operator {
        let cluster = args.cluster.target().connect().await?;
        let read =
            async |key: crate::api::Key| cluster.get(&key).await.map_err(|fault| anyhow!("cannot read {key}: {fault}"));
        let key = Kind::Deployment.key(&overrides.namespace, names::OFFICIAL_DEPLOYMENT);
        let missing = || anyhow!("{key} is not the official operator's Deployment; check --operator-namespace");
        let deployment = read(key.clone()).await?.ok_or_else(missing)?;
        let name = official::container(&deployment).ok_or_else(missing)?.name;
        let pod =
            deployment.spec::<DeploymentSpec>().with_context(|| key.to_string())?.template.spec.unwrap_or_default();
        let container = pod.containers.iter().find(|container| container.name == name).ok_or_else(missing)?;
        credentials = CredentialMount::copied(&pod, container);
        if args.mode != Mode::Ci && args.service_account.is_none() {
            args.service_account = pod.service_account_name.filter(|name| !name.is_empty()).or(Some("default".into()));
        }
        args.allow_impersonation |=
            read(Kind::ServiceAccount.key(&overrides.namespace, names::AUTH_PROXY_ACCOUNT)).await?.is_some();
        // An installed CRD may be newer than ours, and replacing it would drop its further fields.
        for kind in std::mem::take(&mut crds) {
            crds.extend(read(kind.crd()).await?.is_none().then_some(kind));
        }
        official = Some(deployment);
    }
    if let Some((id, audience)) = args.client_id.as_ref().zip(args.audience.as_ref()) {
        credentials = CredentialMount::federated(id, audience);
    }
    if let Some(account) = args.service_account.as_ref().filter(|_| args.mode != Mode::Ci) {
        overrides.values.entry("OPERATOR_SERVICE_ACCOUNT_NAME").or_insert((account.clone(), Origin::Flag));
    }
    let settings = Settings::resolve(&overrides, None, official.as_ref())?;
    settings.notes.iter().filter(|note| matches!(note, Note::NotCopied(_))).for_each(|note| tracing::warn!("{note}"));
    let account = args.service_account.as_deref().unwrap_or(if args.mode == Mode::Ci {
        "tsk8s-ci"
    } else {
        &settings.service_account
    });
    if let Some(problem) = crate::api::validate::image("--image", &args.image) {
        bail!("{problem}");
    }
    if !crate::api::validate::is_object_name(account) {
        bail!("--service-account: {account:?} cannot be a name; use lowercase letters, digits and hyphens");
    }
    if args.schedule.split_whitespace().count() != 5 && !args.schedule.starts_with('@') {
        bail!("--schedule: {:?} is not a cron schedule; write five fields, such as \"*/5 * * * *\"", args.schedule);
    }
    let (mode, image, schedule, allow_impersonation) =
        (args.mode, &args.image, &args.schedule, args.allow_impersonation);
    let install = Install {
        mode,
        settings: &settings,
        image,
        schedule,
        account,
        credentials,
        crds,
        allow_impersonation,
        ci_reads_secrets: args.with_secrets,
    };
    print(&crate::yaml::stream(&install.objects())).map(|()| 0)
}
