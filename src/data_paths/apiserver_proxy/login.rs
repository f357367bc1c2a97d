//! Brings tailscaled to `Running`, and back to it.

use super::health::{Health, Report};
use crate::api_error::ApiError;
use crate::settings::Settings;
use crate::tailscale::local::{LocalApi, Status};
use crate::tailscale::{Api, Client, Credentials};
use crate::text::printable;
use std::time::{Duration, Instant};

const POLL_EVERY: Duration = Duration::from_millis(250);
const CHECK_EVERY: Duration = Duration::from_secs(10);
/// A login that has got nowhere in this long is tried again, with another key. The key lasts no longer, so one
/// whose reply was lost does not stay usable.
const LOGIN_LIMIT: Duration = Duration::from_secs(600);

#[derive(Debug, thiserror::Error)]
pub enum LoginError {
    #[error("tailscaled must log in, and there are no Tailscale credentials to make a key with")]
    NoCredentials,
    #[error("cannot make an auth key for OPERATOR_INITIAL_TAGS: {0}")]
    Key(ApiError),
    #[error("tailscaled refused the login: {0}")]
    Refused(ApiError),
    #[error("cannot start tailscaled's connection: {0}")]
    Resume(ApiError),
    #[error("tailscaled refused OPERATOR_HOSTNAME: {0}")]
    Rename(ApiError),
}

pub struct Node<'a> {
    pub settings: &'a Settings,
    pub tailscaled: &'a LocalApi,
    pub credentials: Option<&'a Credentials>,
    /// For a call to the Tailscale API.
    pub deadline: Duration,
    pub report: Report<'a>,
    /// What was last logged.
    pub told: String,
}

impl Node<'_> {
    fn say_once(&mut self, news: &str) {
        (self.report)(Health::Starting(news.to_owned()));
        if self.told != news {
            tracing::info!("{}", printable(news));
            news.clone_into(&mut self.told);
        }
    }

    pub async fn until_running(&mut self) -> Result<Status, LoginError> {
        let mut login_began: Option<Instant> = None;
        loop {
            let status = self.tailscaled.status().await.unwrap_or_else(|api_error| {
                self.say_once(&format!("waiting: {api_error}"));
                Status::default()
            });
            match status.backend_state.as_str() {
                "Running" => {
                    self.correct_hostname(&status).await?;
                    return Ok(status);
                }
                "NeedsLogin" if login_began.is_none_or(|began| began.elapsed() > LOGIN_LIMIT) => {
                    self.log_in().await?;
                    login_began = Some(Instant::now());
                }
                "NeedsMachineAuth" => self.say_once("an admin must approve this device in the admin console"),
                "Stopped" => self.tailscaled.resume().await.map_err(LoginError::Resume)?,
                _ => {}
            }
            tokio::time::sleep(POLL_EVERY).await;
        }
    }

    /// A node that is logged in keeps the hostname of its first login.
    async fn correct_hostname(&mut self, status: &Status) -> Result<(), LoginError> {
        let (has, wants) = (&status.node.hostname, &self.settings.operator_hostname);
        if !has.is_empty() && !has.eq_ignore_ascii_case(wants) {
            self.tailscaled.rename(wants).await.map_err(LoginError::Rename)?;
            self.say_once(&format!("renaming this device from {has} to {wants}"));
        }
        Ok(())
    }

    /// Returns once the node has another name than in `known`, and so needs another certificate.
    pub async fn stay_logged_in(&mut self, known: &Status) -> Result<(), LoginError> {
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            if self.until_running().await?.cert_domains != known.cert_domains {
                return Ok(());
            }
            (self.report)(Health::Serving);
        }
    }

    async fn log_in(&mut self) -> Result<(), LoginError> {
        let Node { settings, tailscaled, .. } = *self;
        let credentials = self.credentials.ok_or(LoginError::NoCredentials)?.clone();
        let client = Client::new(&settings.login_server, credentials, self.deadline).map_err(LoginError::Key)?;
        let made = client.create_key(&settings.operator_tags, "tsk8s API server proxy", LOGIN_LIMIT).await;
        let (id, key) = made.map_err(LoginError::Key)?;
        if let Err(api_error) = tailscaled.log_in(&key, &settings.login_server, &settings.operator_hostname).await {
            let _ = client.revoke_key(&id).await;
            return Err(LoginError::Refused(api_error));
        }
        self.say_once(&format!("logging in as {}", settings.operator_hostname));
        Ok(())
    }
}
