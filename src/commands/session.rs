//! A command's connection to a cluster and its tailnets, and what a one-shot writer does around its work.

use crate::api::Key;
use crate::cluster::Target;
use crate::cluster::lease::Contender;
use crate::engine::{self, Live, Writer, observe};
use crate::install;
use crate::plan::{Options, Plan};
use crate::render::Report;
use crate::settings::Overrides;
use crate::shutdown::{Interruption, Shutdown};
use crate::tailscale::Credentials;
use crate::world::World;
use anyhow::{Result, anyhow, bail};
use std::cell::RefCell;
use std::time::Duration;

/// How long a write in flight may go on after `--timeout`.
const LAST_WRITE: Duration = Duration::from_secs(5);

pub const NO_CREDENTIALS: &str = "no Tailscale credentials; set CLIENT_ID_FILE and CLIENT_SECRET_FILE, or CLIENT_ID for federation, or TSK8S_CLIENT_SECRET, or TSK8S_API_TOKEN";

/// Which cluster and tailnet a command works on.
#[derive(Clone)]
pub struct Connection {
    pub target: Target,
    pub credentials: Option<Credentials>,
    pub overrides: Overrides,
}

/// For the commands that write and then exit.
pub struct WriteLimits {
    pub force: bool,
    pub concurrency: usize,
    pub timeout: Duration,
    pub lock_timeout: Duration,
    pub teardown_wait: Duration,
}

pub struct Session {
    pub live: Live,
    pub overrides: Overrides,
}

impl Session {
    pub async fn reading(connection: &Connection) -> Result<Session> {
        Session::open(connection, true).await
    }

    pub async fn writing(connection: &Connection) -> Result<Session> {
        Session::open(connection, false).await
    }

    async fn open(connection: &Connection, read_only: bool) -> Result<Session> {
        let Connection { target, credentials, overrides } = connection.clone();
        if credentials.is_none() && !read_only {
            bail!(NO_CREDENTIALS);
        }
        let cluster = target.connect().await?;
        Ok(Session { live: Live::new(cluster, &overrides.namespace, credentials, read_only), overrides })
    }

    /// For resources that are named without one.
    pub fn namespace<'a>(&'a self, chosen: &'a Option<String>) -> &'a str {
        chosen.as_deref().unwrap_or(&self.live.cluster.config.default_namespace)
    }

    /// The state of each resource, including the extra checks that only `status` and `describe` make for the wanted
    /// ones.
    pub async fn diagnose(&self, world: &mut World, is_wanted: impl Fn(&Key) -> bool) -> Plan {
        let wanted = Vec::from_iter(world.resources().into_iter().filter(|key| is_wanted(key)).cloned());
        observe::hosts(&self.live, world, &wanted).await;
        let mut plan = self.preview(world, &Options::default()).await;
        engine::past_failures::add_failures(&self.live, world, &mut plan).await;
        plan.resources.retain(|key, resource| resource.is_ours && is_wanted(key));
        engine::endpoints::add_warnings(&self.live, world, &mut plan).await;
        if let Some(proxy) = install::api_server_proxy(world).filter(|proxy| is_wanted(&proxy.deployment)) {
            plan.resources.insert(proxy.deployment.clone(), proxy.examine(world));
        }
        plan
    }

    pub async fn observe(&self) -> Result<World> {
        Ok(observe::everything(&self.live, &self.overrides).await?)
    }

    /// What applying would do. `world` keeps the answers that had to be fetched.
    pub async fn preview(&self, world: &mut World, options: &Options) -> Plan {
        self.preview_with(world, options, false).await
    }

    /// With `in_haste`, it does not wait long for a tailnet.
    pub async fn preview_with(&self, world: &mut World, options: &Options, in_haste: bool) -> Plan {
        let mut copy = world.clone();
        let mut plan = engine::preview_with(&mut copy, options, &self.live, in_haste).await;
        world.learn_from(&copy);
        plan.add_what_the_cluster_shows(world);
        plan
    }

    /// The preview, and what it opens and disrupts.
    pub async fn report(&self, world: &mut World, options: &Options) -> Report {
        let plan = self.preview(world, options).await;
        Report::of(world, plan)
    }

    /// Observes under the Lease, runs `work`, and releases the Lease whatever happens.
    ///
    /// With `in_haste`, `work` begins even if the tailnet has not answered yet.
    pub async fn exclusively<T>(
        &self,
        command: &str,
        mut world: World,
        limits: &WriteLimits,
        in_haste: bool,
        work: impl AsyncFnOnce(&Writer<Live>, World) -> Result<T>,
    ) -> Result<T> {
        let shutdown = Shutdown::on_signals();
        shutdown.time_out_after(limits.timeout);
        let held = RefCell::new(None);
        let acquire = async {
            let lease = Contender::new(&self.live.cluster, &self.overrides.namespace, command)
                .acquire(limits.lock_timeout)
                .await?;
            self.live.write_during(&lease.tenure);
            let (ended, shutdown) = (lease.tenure.ended.clone(), shutdown.clone());
            tokio::spawn(async move { shutdown.request(ended.requested().await) });
            held.replace(Some(lease));
            anyhow::Ok(())
        };
        let run = async {
            let observed = shutdown
                .unless(observe::fill_once_permitted(&self.live, &self.overrides, &mut world, in_haste, acquire))
                .await;
            observed.map_err(|why| {
                anyhow!("{why} while reading the cluster and the tailnet, or waiting for the Lease")
            })??;
            if !limits.force
                && let Some(running) = world.official_operator()
            {
                return Err(running.into());
            }
            let writer = Writer {
                remote: &self.live,
                shutdown: &shutdown,
                concurrency: limits.concurrency,
                patience: limits.teardown_wait,
            };
            work(&writer, world).await
        };
        let result = tokio::time::timeout(limits.timeout + LAST_WRITE, run)
            .await
            .unwrap_or_else(|_| Err(anyhow!("{} while a write was unanswered", Interruption::Timeout(limits.timeout))));
        if let Some(lease) = held.take() {
            lease.release().await;
        }
        result
    }
}
