//! Flags that several subcommands share. As officially, an empty variable counts as unset.

use crate::access::Mark;
use crate::api::validate;
use crate::cluster::Target;
use crate::commands::gate::Gate;
use crate::commands::reference::Reference;
use crate::commands::session::{Connection, WriteLimits};
use crate::install::IDENTITY_TOKEN_FOLDER;
use crate::settings::{DEFINITIONS, Origin, Overrides, parse_duration, tidied};
use crate::tailscale::{Credentials, Material};
use anyhow::{Context, Result, bail};
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| tidied(&value.to_string_lossy())).filter(|value| !value.is_empty())
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod's own identity
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// How long one request to either API may take
    #[arg(long, env = "TSK8S_REQUEST_TIMEOUT", default_value = "20s", value_parser = parse_positive_duration, value_name = "DURATION")]
    request_timeout: Duration,
}

impl ClusterArgs {
    pub fn target(&self) -> Target {
        Target {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
            request_timeout: self.request_timeout,
        }
    }
}

pub fn parse_positive_duration(text: &str) -> Result<Duration, &'static str> {
    let duration = parse_duration(text)?;
    if duration.is_zero() { Err("use more than zero") } else { Ok(duration) }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Tailscale credentials (or TSK8S_API_TOKEN, or TSK8S_CLIENT_SECRET)")]
pub struct CredentialArgs {
    /// File with an OAuth client's ID [env: CLIENT_ID_FILE]
    #[arg(long, value_name = "FILE")]
    client_id_file: Option<PathBuf>,
    /// File with an OAuth client's secret [env: CLIENT_SECRET_FILE]
    #[arg(long, value_name = "FILE")]
    client_secret_file: Option<PathBuf>,
    /// The client ID for workload identity federation [env: CLIENT_ID]
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// File with the OIDC token to exchange; by default the Pod's projected one [env: TSK8S_IDENTITY_TOKEN_FILE]
    #[arg(long, value_name = "FILE")]
    identity_token_file: Option<PathBuf>,
}

impl CredentialArgs {
    /// Secrets themselves have no flags, since a command line is visible to every user of a machine.
    pub fn credentials(&self) -> Result<Option<Credentials>> {
        let file = |flag: &Option<PathBuf>, name| {
            flag.clone().or_else(|| variable(name).map(PathBuf::from)).map(Material::File)
        };
        let client_id = self.client_id.clone().or_else(|| variable("CLIENT_ID")).map(|id| Material::text(&id));
        let (id_file, secret_file) =
            (file(&self.client_id_file, "CLIENT_ID_FILE"), file(&self.client_secret_file, "CLIENT_SECRET_FILE"));
        let projected = Path::new(IDENTITY_TOKEN_FOLDER).join("token");
        let is_projected = client_id.is_some() && (projected.exists() || secret_file.is_none());
        let token = file(&self.identity_token_file, "TSK8S_IDENTITY_TOKEN_FILE")
            .or(is_projected.then_some(Material::File(projected)));
        let id = client_id.or(id_file);
        let oauth =
            |id: Option<Material>, secret| Credentials::OAuth { id: id.unwrap_or_else(|| Material::text("")), secret };
        let credentials = match (variable("TSK8S_API_TOKEN"), variable("TSK8S_CLIENT_SECRET"), token, secret_file) {
            (Some(token), ..) => Credentials::Token(token.into()),
            (_, Some(secret), ..) => oauth(id, Material::text(&secret)),
            (_, _, Some(token), _) => {
                Credentials::Federated { id: id.context("an identity token needs CLIENT_ID too")?, token }
            }
            (.., Some(secret)) => oauth(id, secret),
            _ if id.is_some() => bail!("CLIENT_ID_FILE is set, but no secret; set CLIENT_SECRET_FILE"),
            _ => return Ok(None),
        };
        credentials.fingerprint()?;
        Ok(Some(credentials))
    }
}

/// A flag for each of [`DEFINITIONS`], and the operator's namespace.
#[derive(Clone)]
pub struct SettingArgs(pub Overrides);

const NAMESPACE: &str = "OPERATOR_NAMESPACE";

impl FromArgMatches for SettingArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name: &str| {
            let flag = matches.get_one::<String>(name).map(|value| (tidied(value), Origin::Flag));
            flag.or_else(|| variable(name).map(|value| (value, Origin::Environment)))
        };
        let namespace = given(NAMESPACE).map_or(crate::settings::DEFAULT_NAMESPACE.to_owned(), |(value, _)| value);
        if !validate::is_dns_label(&namespace) {
            return Err(clap::Error::raw(
                clap::error::ErrorKind::InvalidValue,
                format!("{NAMESPACE} is {namespace:?}, which cannot be a namespace's name"),
            ));
        }
        Ok(SettingArgs(Overrides {
            namespace,
            values: DEFINITIONS.iter().filter_map(|it| Some((it.name, given(it.name)?))).collect(),
        }))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

impl Args for SettingArgs {
    fn augment_args(command: Command) -> Command {
        let flag = |name: &'static str, flag: &'static str, default: &'static str, help: &str| {
            let shown = if default.is_empty() { String::new() } else { format!(" [default: {default}]") };
            let arg = Arg::new(name)
                .long(flag)
                .help(format!("{help} [env: {name}]{shown}"))
                .help_heading("Settings (these override ConfigMap tsk8s)");
            match default {
                "false" => arg.num_args(0..=1).require_equals(true).default_missing_value("true").value_name("BOOL"),
                _ => arg.value_name("VALUE"),
            }
        };
        let namespace =
            flag(NAMESPACE, "operator-namespace", "tailscale", "The namespace of the proxies and of ConfigMap tsk8s");
        command.arg(namespace).args(DEFINITIONS.iter().map(|it| flag(it.name, it.flag, it.default, it.help)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

/// What every command that looks at a cluster and a tailnet takes.
#[derive(Args, Clone)]
pub struct Access {
    #[command(flatten)]
    pub cluster: ClusterArgs,
    #[command(flatten)]
    pub credentials: CredentialArgs,
    #[command(flatten)]
    pub settings: SettingArgs,
}

impl Access {
    pub fn connection(&self) -> Result<Connection> {
        let credentials = self.credentials.credentials()?;
        Ok(Connection { target: self.cluster.target(), credentials, overrides: self.settings.0.clone() })
    }
}

#[derive(Args)]
pub struct Scope {
    /// Only this resource, such as svc/web or Service/shop/web, even through a cluster-wide pause (repeatable)
    #[arg(long, value_name = "KIND/NS/NAME")]
    pub only: Vec<Reference>,
    /// Invalid resources do not make the exit code 1
    #[arg(long, env = "TSK8S_IGNORE_INVALID", value_parser = clap::builder::FalseyValueParser::new())]
    pub ignore_invalid: bool,
}

#[derive(Args)]
pub struct Force {
    /// Go ahead despite a running official operator, a CRD being deleted, or doubt about a device
    #[arg(long, env = "TSK8S_FORCE", value_parser = clap::builder::FalseyValueParser::new())]
    pub force: bool,
}

#[derive(Args)]
pub struct Writing {
    #[command(flatten)]
    pub force: Force,
    /// How many resources to apply at once, for the cluster and for each tailnet
    #[arg(long, env = "TSK8S_CONCURRENCY", default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..=256), value_name = "N")]
    pub concurrency: u16,
}

#[derive(Args)]
pub struct Limits {
    /// Give up after this long
    #[arg(long, env = "TSK8S_TIMEOUT", default_value = "10m", value_parser = parse_positive_duration, value_name = "DURATION")]
    pub timeout: Duration,
    /// How long to wait for another writer's Lease
    #[arg(long, env = "TSK8S_LOCK_TIMEOUT", default_value = "60s", value_parser = parse_duration, value_name = "DURATION")]
    pub lock_timeout: Duration,
    /// How long to wait for Pods to go; the next run finishes what is left
    #[arg(long, env = "TSK8S_TEARDOWN_WAIT", default_value = "60s", value_parser = parse_duration, value_name = "DURATION")]
    pub teardown_wait: Duration,
}

impl Limits {
    pub fn with(&self, writing: &Writing) -> WriteLimits {
        WriteLimits {
            force: writing.force.force,
            concurrency: writing.concurrency.into(),
            timeout: self.timeout,
            lock_timeout: self.lock_timeout,
            teardown_wait: self.teardown_wait,
        }
    }
}

#[derive(Args)]
pub struct GateArgs {
    /// Exit 1 if the plan earns one of these marks, separated by commas
    #[arg(long, env = "TSK8S_FAIL_ON", value_enum, value_delimiter = ',', value_name = "MARK")]
    fail_on: Vec<Mark>,
    /// Pass --fail-on if what it would refuse is exactly what a plan printed this digest for (repeatable)
    #[arg(long, value_name = "DIGEST")]
    approved: Vec<String>,
}

impl GateArgs {
    pub fn gate(&self) -> Gate {
        Gate { fail_on: self.fail_on.clone(), approved: self.approved.clone() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Tailnet policy")]
pub struct PolicyArgs {
    /// The tailnet policy, in HuJSON; by default the API's, if the credentials may read it
    #[arg(long, env = "TSK8S_POLICY", value_name = "FILE")]
    pub policy: Option<PathBuf>,
}

#[derive(Args)]
pub struct Listen {
    /// Where to serve /healthz, /readyz and /metrics; empty for nowhere
    #[arg(long, env = "TSK8S_LISTEN", default_value = ":8080", value_name = "[HOST]:PORT")]
    pub listen: String,
}
