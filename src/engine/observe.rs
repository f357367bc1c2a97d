//! Reads the cluster into a `World`, with a number of requests that depends on the kinds.

use super::{Remote, learn};
use crate::api::description::Listed;
use crate::api::{Key, Kind, names, official, validate};
use crate::api_error::ApiError;
use crate::settings::{self, Overrides, SettingError, Settings};
use crate::world::{Query, ReadGap, Source, World};
use futures::future::{join_all, try_join};
use jiff::Timestamp;
use std::collections::BTreeMap;

#[derive(Debug, thiserror::Error)]
pub enum ObserveError {
    #[error("cannot read {0}: {1}")]
    Read(Key, ApiError),
    #[error("cannot list the Deployments in namespace {0}, where the official operator's settings would be: {1}")]
    Official(String, ApiError),
    #[error(transparent)]
    List(ReadGap),
    #[error("{0} does not exist; install tsk8s there, or set OPERATOR_NAMESPACE")]
    NoNamespace(Key),
    #[error(transparent)]
    Settings(#[from] SettingError),
}

/// A `World` that holds only the settings and where they came from.
pub async fn settings(remote: &impl Remote, overrides: &Overrides) -> Result<World, ObserveError> {
    let key = Kind::ConfigMap.key(&overrides.namespace, names::SETTINGS);
    let config_map = remote.get(&key).await.map_err(|error| ObserveError::Read(key, error))?;
    let mut deployments = Vec::new();
    if !config_map.as_ref().is_some_and(settings::is_complete) {
        let list = remote.list(&Source::within(Kind::Deployment, &overrides.namespace)).await;
        let list = list.map_err(|error| ObserveError::Official(overrides.namespace.clone(), error))?;
        deployments.extend(list.into_iter().flat_map(|list| list.objects));
    }
    let official = official::deployment(&deployments).cloned();
    let mut world = World::new(Settings::resolve(overrides, config_map.as_ref(), official.as_ref())?, Timestamp::now());
    config_map.into_iter().chain(official).for_each(|object| world.absorb(object));
    world.resolver_domain = remote.resolver_config().and_then(|text| cluster_domain(&text));
    crate::logging::set_debug(world.settings.debug);
    Ok(world)
}

/// The kubelet puts `NAMESPACE.svc.DOMAIN` and `svc.DOMAIN` at the front of a Pod's search list. A Pod with the
/// node's resolver has neither, or by chance the second alone.
fn cluster_domain(resolver_config: &str) -> Option<String> {
    let search = resolver_config.lines().rev().find_map(|line| line.trim().strip_prefix("search"))?;
    let mut names = search.split_whitespace().map(|name| name.trim_end_matches('.'));
    let (first, second) = (names.next()?, names.next()?);
    let domain = second.strip_prefix("svc.").filter(|domain| validate::is_dns_name(domain))?;
    (first.split_once('.')?.1 == second).then(|| domain.to_owned())
}

pub async fn fill(remote: &impl Remote, overrides: &Overrides, world: &mut World) -> Result<(), ObserveError> {
    fill_once_permitted(remote, overrides, world, false, async { Ok(()) }).await
}

/// Fetches the device list while waiting for `permission`, since nearly every run needs it. The key list is fetched
/// afterwards, since another writer may be creating keys until then. With `in_haste`, neither is waited for long.
pub async fn fill_once_permitted<E: From<ObserveError>>(
    remote: &impl Remote,
    overrides: &Overrides,
    world: &mut World,
    in_haste: bool,
    permission: impl Future<Output = Result<(), E>>,
) -> Result<(), E> {
    reconfigure(remote, world);
    let (device_list, key_list) = (Query::Devices { tailnet: String::new() }, Query::Keys { tailnet: String::new() });
    let fetch = async |list: &Query| Ok::<_, E>(learn::answer_by(learn::deadline(in_haste), remote, list).await);
    let cluster = async {
        permission.await?;
        let lists = async { Ok(lists(remote, world).await?) };
        try_join(fetch(&key_list), lists).await
    };
    let (devices, (keys, ())) = try_join(fetch(&device_list), cluster).await?;
    world.facts.edit().learn(device_list, devices, 0);
    world.facts.edit().learn(key_list, keys, 0);
    world.refresh_settings(overrides).map_err(ObserveError::Settings)?;
    reconfigure(remote, world);
    world.now = Timestamp::now();
    Ok(())
}

pub async fn everything(remote: &impl Remote, overrides: &Overrides) -> Result<World, ObserveError> {
    let mut world = settings(remote, overrides).await?;
    fill(remote, overrides, &mut world).await?;
    Ok(world)
}

/// Asks whether the hosts of these resources' Tailscale Services are approved, which takes a call for each.
pub async fn hosts<'k>(remote: &impl Remote, world: &mut World, resources: impl IntoIterator<Item = &'k Key>) {
    let questions = world.host_questions(resources);
    learn::all(remote, world, questions, false).await;
}

/// Applies changed credentials, and forgets what was fetched with the old ones. Returns the tailnets concerned.
pub fn reconfigure(remote: &impl Remote, world: &mut World) -> Vec<String> {
    let mut changed = remote.configure(world);
    let names = [""].into_iter().chain(world.all(Kind::Tailnet).map(|tailnet| tailnet.name()));
    let clients: BTreeMap<String, String> =
        names.filter_map(|name| Some((name.to_owned(), remote.client_id(name)?))).collect();
    // A credential file can be rotated without the client being rebuilt.
    for (tailnet, id) in &clients {
        if world.clients.get(tailnet).is_some_and(|earlier| earlier != id) {
            changed.push(tailnet.clone());
        }
    }
    changed.iter().for_each(|tailnet| world.facts.edit().forget_tailnet(tailnet));
    world.clients = clients;
    changed
}

async fn lists(remote: &impl Remote, world: &mut World) -> Result<(), ObserveError> {
    let namespace = Kind::Namespace.key("", &world.settings.namespace);
    let sources = Source::standard(&world.settings);
    let (found, lists) =
        futures::join!(remote.get(&namespace), join_all(sources.iter().map(|source| remote.list(source))));

    for (source, list) in sources.into_iter().zip(lists) {
        let kind = source.kind;
        // What only Gateways need holds up only them.
        let is_essential = !kind.may_be_absent() && kind.description().listed != Listed::ForGateways;
        learn::store_list(world, source, list, remote.is_read_only());
        if let Some(gap) = world.unreadable(kind).filter(|gap| gap.is_failure() && is_essential) {
            return Err(ObserveError::List(gap.clone()));
        }
    }
    match found.map_err(|error| ObserveError::Read(namespace.clone(), error))? {
        Some(found) => world.absorb(found),
        None if remote.is_read_only() => {}
        None => return Err(ObserveError::NoNamespace(namespace)),
    }
    Ok(())
}
