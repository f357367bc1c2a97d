//! The tailnets' policies, from files or from the API. Only the commands that write nothing read them.

use crate::access::{TailnetRules, Tailnets};
use crate::api::Kind;
use crate::api_error::ApiError;
use crate::engine::Live;
use crate::input;
use crate::policy::{self, Policy};
use crate::tailscale::{Api, Client};
use crate::world::World;
use anyhow::{Result, anyhow};
use std::path::Path;
use std::rc::Rc;

#[derive(Default)]
pub struct Policies {
    pub tailnets: Tailnets,
    /// Those that the API should have given, and did not.
    pub failures: Vec<String>,
}

pub fn parse(name: &str, text: &str) -> Result<Rc<Policy>> {
    let short_name = Path::new(name).file_name().map_or(name.into(), |name| name.to_string_lossy());
    policy::parse(&short_name, text).map(Rc::new).map_err(|error| anyhow!("{name}:{error}"))
}

pub fn from_file(path: &Path) -> Result<Rc<Policy>> {
    let name = path.display().to_string();
    parse(&name, &input::read_text(path).map_err(|error| anyhow!("{name} {error}"))?)
}

impl Policies {
    /// `file` stands for the default tailnet's policy.
    pub async fn read(file: Option<&Path>, live: Option<&Live>, world: &World) -> Result<Policies> {
        let mut policies = Policies::default();
        let file = file.map(from_file).transpose()?;
        for name in [""].into_iter().chain(world.all(Kind::Tailnet).map(|tailnet| tailnet.name())) {
            let mut rules =
                TailnetRules { policy: file.clone().filter(|_| name.is_empty()), ..TailnetRules::default() };
            if let Some(client) = live.and_then(|live| live.client(name).ok()) {
                let (text, has_https, has_magic_dns) = ask(&client, rules.policy.is_none()).await;
                (rules.has_https, rules.has_magic_dns) = (has_https, has_magic_dns);
                let title = if name.is_empty() { "policy".to_owned() } else { format!("{name}'s policy") };
                match text {
                    Ok(Some(text)) => rules.policy = Some(parse(&title, &text)?),
                    Ok(None) => {}
                    Err(error) => policies.failures.push(format!("the tailnet's {title} could not be read: {error}")),
                }
            }
            policies.tailnets.insert(name.to_owned(), rules);
        }
        Ok(policies)
    }

    /// Of the default tailnet's policy.
    pub fn name(&self) -> Option<String> {
        Some(self.tailnets.get("")?.policy.as_ref()?.name.clone())
    }
}

/// The policy, and whether HTTPS and MagicDNS are on, as far as the token's scopes go.
async fn ask(client: &Client, needs_policy: bool) -> (Result<Option<String>, ApiError>, Option<bool>, Option<bool>) {
    // Credentials that do not work are reported by whatever else needs them.
    let Ok(scopes) = client.scopes().await else { return (Ok(None), None, None) };
    let may_read = |scope: &str| {
        let is_it = |held: &str| [scope, "all"].contains(&held.trim_end_matches(":read"));
        scopes.as_ref().is_none_or(|scopes| scopes.split(' ').any(is_it))
    };
    let text = async {
        if !needs_policy || !may_read("policy_file") {
            return Ok(None);
        }
        match client.policy().await {
            Err(error) if error.is(403) || error.is(404) => Ok(None),
            reply => reply.map(Some),
        }
    };
    let has_https = async { if may_read("networking_settings") { client.has_https().await } else { None } };
    let has_magic_dns = async { if may_read("dns") { client.has_magic_dns().await } else { None } };
    futures::join!(text, has_https, has_magic_dns)
}
