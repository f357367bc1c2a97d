//! The command line: each subcommand's flags, and its exit code. What the subcommands do is in `commands/`.

mod access;
mod apiserver_proxy;
mod args;
mod await_node;
mod cleanup;
mod completions;
mod describe;
mod doctor;
mod exit;
mod files;
mod fwegress;
mod gateway;
mod help;
mod inputs;
mod manifests;
mod output;
mod plan;
mod reconcile;
mod status;
mod watch;

use crate::api::Kind;
use crate::commands::output::{Terminal, print};
use crate::commands::runtime;
use crate::plan::diff::safe_text;
use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use std::process::ExitCode;

/// Connects Kubernetes to Tailscale, and says what it will do first
#[derive(Parser)]
#[command(name = "tsk8s", version, propagate_version = true, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, global = true, value_enum, default_value_t, value_name = "WHEN", help_heading = "Output")]
    color: clap::ColorChoice,
    /// The form of the logs on stderr
    #[arg(long, global = true, value_enum, default_value = "text", env = "TSK8S_LOG_FORMAT", help_heading = "Output")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(Subcommand)]
enum Command {
    /// Print what would open, to whom, and what would be disrupted; needs read access only
    Plan(plan::Args),
    /// List every way into and out of the cluster, and who can use it
    Access(access::Args),
    /// Print the plan, apply it and exit
    Reconcile(reconcile::Args),
    /// Keep reconciling, as an operator
    Watch(watch::Args),
    /// Finish deletions and remove leftovers; --all uninstalls
    Cleanup(cleanup::Args),
    /// Show each resource, its tailnet name and whether it works
    Status(status::Args),
    /// Show one resource: its exposures, devices, children and Events, and what to do next
    Describe(describe::Args),
    /// Check whether the set-up can work
    Doctor(doctor::Args),
    /// Spread the traffic sent to a Pod over egress proxies
    #[command(subcommand)]
    Fwegress(fwegress::Command),
    /// Serve the Kubernetes API to the tailnet, beside a tailscaled
    ApiserverProxy(apiserver_proxy::Args),
    /// Serve a Gateway's routes to the tailnet, beside a tailscaled
    Gateway(gateway::Args),
    /// Wait until no other Pod uses the operator's own node
    #[command(hide = true)]
    AwaitNode(await_node::Args),
    /// Print everything needed to install tsk8s
    Manifests(manifests::Args),
    /// Print the CustomResourceDefinitions
    Crds,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

fn command() -> clap::Command {
    help::shortened(Cli::command())
}

/// Runs the command line that this process was started with.
pub fn run() -> ExitCode {
    completions::answer_if_asked(command);
    let typed = |mut matches| Cli::from_arg_matches_mut(&mut matches).map_err(|error| error.format(&mut command()));
    let cli = match command().try_get_matches().and_then(typed) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            // clap would exit 2, which here means that a plan has changes.
            return ExitCode::from(if usage.use_stderr() { exit::FAILURE } else { exit::SUCCESS });
        }
    };
    let terminal = output::terminal(cli.color);
    crate::logging::start(cli.log_format == LogFormat::Json, terminal.stderr_color);
    let _ = crate::tls::provider().install_default();
    let outcome = runtime::for_this_thread().and_then(|runtime| {
        let outcome = runtime.block_on(cli.command.run(terminal));
        // A DNS lookup that outlived its limit must not hold up the exit.
        runtime.shutdown_background();
        outcome
    });
    ExitCode::from(outcome.unwrap_or_else(|error| {
        tracing::error!("{}", safe_text(&format!("{error:#}")));
        exit::FAILURE
    }))
}

impl Command {
    /// Whether it runs until it is stopped, so that its log is all that it prints.
    fn keeps_running(&self) -> bool {
        matches!(
            self,
            Command::Watch(_)
                | Command::ApiserverProxy(_)
                | Command::Gateway(_)
                | Command::AwaitNode(_)
                | Command::Fwegress(fwegress::Command::Apply { watch: true, .. })
        )
    }

    /// Returns the exit code. An error means 1.
    async fn run(self, terminal: Terminal) -> Result<u8> {
        if self.keeps_running() {
            tracing::info!("tsk8s {}", env!("CARGO_PKG_VERSION"));
        }
        match self {
            Command::Plan(args) => plan::run(args, terminal).await,
            Command::Access(args) => access::run(args, terminal).await,
            Command::Reconcile(args) => reconcile::run(args, terminal).await,
            Command::Watch(args) => watch::run(args).await,
            Command::Cleanup(args) => cleanup::run(args, terminal).await,
            Command::Status(args) => status::run(args).await,
            Command::Describe(args) => describe::run(args).await,
            Command::Doctor(args) => doctor::run(args).await,
            Command::Fwegress(command) => fwegress::run(command).await,
            Command::ApiserverProxy(args) => apiserver_proxy::run(args).await,
            Command::Gateway(args) => gateway::run(args).await,
            Command::AwaitNode(args) => await_node::run(args).await,
            Command::Manifests(args) => manifests::run(args).await,
            Command::Crds => print(&crate::yaml::stream(&crate::install::crds(Kind::custom()))).map(|()| exit::SUCCESS),
            Command::Completions { shell } => completions::print_script(shell),
        }
    }
}

#[cfg(test)]
#[test]
fn every_subcommand_is_well_formed() {
    command().debug_assert();
}
