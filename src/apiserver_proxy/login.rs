//! Brings tailscaled to `Running`, and back to it.

use super::Proxy;
use crate::json::Json;
use crate::tailscale::{Api, Client};
use crate::text::printable;
use serde_json::Value;
use std::convert::Infallible;
use std::time::{Duration, Instant};

const POLL_EVERY: Duration = Duration::from_millis(250);
const CHECK_EVERY: Duration = Duration::from_secs(10);
/// A login that has got nowhere in this long is tried again, with another key.
const LOGIN_LIMIT: Duration = Duration::from_secs(600);

pub struct Node<'a> {
    proxy: &'a Proxy<'a>,
    told: String,
}

impl<'a> Node<'a> {
    pub fn new(proxy: &'a Proxy<'a>) -> Self {
        Node { proxy, told: String::new() }
    }

    fn say_once(&mut self, news: &str) {
        if self.told != news {
            tracing::info!("{}", printable(news));
            news.clone_into(&mut self.told);
        }
    }

    /// Returns tailscaled's status.
    pub async fn until_running(&mut self) -> Result<Value, String> {
        let mut login_began: Option<Instant> = None;
        loop {
            let status = self.proxy.tailscaled.status().await;
            match status.as_ref().map(|status| status.text("BackendState")) {
                Ok("Running") => return status.map_err(|fault| fault.to_string()),
                Ok("NeedsLogin") if login_began.is_none_or(|began| began.elapsed() > LOGIN_LIMIT) => {
                    self.log_in().await?;
                    login_began = Some(Instant::now());
                }
                Ok("NeedsMachineAuth") => self.say_once("an admin must approve this device in the admin console"),
                Ok("Stopped") => self
                    .proxy
                    .tailscaled
                    .resume()
                    .await
                    .map_err(|fault| format!("cannot start tailscaled's connection: {fault}"))?,
                Ok(_) => {}
                Err(fault) => self.say_once(&format!("waiting: {fault}")),
            }
            tokio::time::sleep(POLL_EVERY).await;
        }
    }

    pub async fn stay_logged_in(&mut self) -> Result<Infallible, String> {
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            self.until_running().await?;
        }
    }

    async fn log_in(&mut self) -> Result<(), String> {
        let Proxy { settings, credentials, tailscaled, cluster, .. } = self.proxy;
        let credentials = credentials
            .clone()
            .ok_or("tailscaled must log in, and there are no Tailscale credentials to make a key with")?;
        let client =
            Client::new(&settings.login_server, credentials, cluster.deadline).map_err(|fault| fault.to_string())?;
        let made = client.create_key(&settings.operator_tags, "tsk8s API server proxy").await;
        let (id, key) = made.map_err(|fault| format!("cannot make an auth key for OPERATOR_INITIAL_TAGS: {fault}"))?;
        if let Err(fault) = tailscaled.log_in(&key, &settings.login_server, &settings.operator_hostname).await {
            let _ = client.revoke_key(&id).await;
            return Err(format!("tailscaled refused the login: {fault}"));
        }
        self.say_once(&format!("logging in as {}", settings.operator_hostname));
        Ok(())
    }
}
