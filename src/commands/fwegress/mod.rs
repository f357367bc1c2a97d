//! `tsk8s fwegress`.

mod config;
mod forwarder;
mod report;

pub use config::Config;

use super::output::print;
use crate::api::Kind;
use crate::data_paths::fwegress::readiness::Readiness;
use crate::data_paths::fwegress::{self, Firewall};
use anyhow::Result;
use forwarder::Forwarder;
use report::{describe, report_unreachable};
use std::collections::BTreeSet;
use std::time::Duration;

const NO_CHANGES: &str = "No changes.\n";

pub async fn apply(config: Config) -> Result<()> {
    let mut forwarder = Forwarder::new(config).await?;
    let selection = forwarder.read().await;
    print(forwarder.converge(selection).await?.as_deref().unwrap_or(NO_CHANGES))
}

pub async fn watch(config: Config, check_every: Duration) -> Result<()> {
    Forwarder::new(config).await?.watch(check_every).await
}

/// Returns whether the kernel's rules differ from the wanted ones.
pub async fn plan(config: Config) -> Result<bool> {
    let forwarder = Forwarder::new(config).await?;
    let (selection, firewall) = (forwarder.read().await?, Firewall::choose(forwarder.config.firewall_mode)?);
    report_unreachable(&selection);
    let held = firewall.compare(&selection.routes)?;
    print(&if held.is_equal { NO_CHANGES.into() } else { describe("Plan", &firewall, &held, &selection.backends()) })?;
    Ok(!held.is_equal)
}

pub async fn remove(config: Config) -> Result<()> {
    let mut firewall = Firewall::choose(config.firewall_mode)?;
    let held = firewall.apply(&[])?;
    print(&if held.is_equal { NO_CHANGES.into() } else { describe("Applied", &firewall, &held, &BTreeSet::new()) })?;
    let swept = if held.backends.is_empty() {
        Ok(())
    } else {
        fwegress::drop_stale_flows(&config.pod_ips, &[], &held.backends)
    };
    if let Some(name) = config.pod_name.filter(|_| config.backends.is_empty() && config.service.is_some()) {
        let cluster = config.target.connect().await?;
        Readiness::not("RoutesRemoved", "the rules were taken out")
            .report(&cluster, &Kind::Pod.key(&config.namespace, &name))
            .await?;
    }
    Ok(swept?)
}
