//! Reads the cluster into a `World`, with a number of requests that depends on the kinds.

use super::{Remote, learn};
use crate::api::{Kind, Object, names};
use crate::cluster::List;
use crate::fault::Fault;
use crate::settings::{Overrides, Settings};
use crate::world::{Gap, Listing, Need, Source, World};
use futures::future::{join_all, try_join};
use jiff::Timestamp;
use std::collections::BTreeMap;

/// The version of each list, from which a watch can go on.
pub type Versions = BTreeMap<Kind, String>;

/// A `World` that holds only the settings and where they came from.
pub async fn settings(remote: &impl Remote, overrides: &Overrides) -> Result<World, String> {
    let read = async |kind: Kind, name| {
        let key = kind.key(&overrides.namespace, name);
        remote.get(&key).await.map_err(|fault| format!("cannot read {key}: {fault}"))
    };
    let config_map = read(Kind::ConfigMap, names::SETTINGS).await?;
    let official = if config_map.is_none() { read(Kind::Deployment, names::OFFICIAL_DEPLOYMENT).await? } else { None };
    let mut world = World::new(Settings::resolve(overrides, config_map.as_ref(), official.as_ref())?, Timestamp::now());
    config_map.into_iter().chain(official).for_each(|object| world.absorb(object));
    crate::logging::set_debug(world.settings.debug);
    Ok(world)
}

/// Fills `world`, once `permission` has come. The device list is fetched meanwhile, as nearly every run needs it.
pub async fn fill<T>(
    remote: &impl Remote,
    overrides: &Overrides,
    world: &mut World,
    permission: impl Future<Output = Result<T, String>>,
) -> Result<(T, Versions), String> {
    remote.configure(world);
    let need = Need::Devices { tailnet: String::new() };
    let devices = async { Ok(learn::answer(remote, &need).await) };
    let cluster = async {
        let permitted = permission.await?;
        Ok::<_, String>((permitted, lists(remote, world).await?))
    };
    let (devices, done) = try_join(devices, cluster).await?;
    world.facts.learn(need, devices, 0);
    world.refresh_settings(overrides)?;
    reconfigure(remote, world);
    world.now = Timestamp::now();
    Ok(done)
}

pub async fn everything(remote: &impl Remote, overrides: &Overrides) -> Result<World, String> {
    let mut world = settings(remote, overrides).await?;
    fill(remote, overrides, &mut world, async { Ok(()) }).await?;
    Ok(world)
}

/// What was learnt through other credentials no longer counts.
pub fn reconfigure(remote: &impl Remote, world: &mut World) {
    remote.configure(world).iter().for_each(|tailnet| world.facts.forget_tailnet(tailnet));
}

async fn lists(remote: &impl Remote, world: &mut World) -> Result<Versions, String> {
    let namespace = Kind::Namespace.key("", &world.settings.namespace);
    let sources = Source::standard(&namespace.name);
    let (found, lists) =
        futures::join!(remote.get(&namespace), join_all(sources.iter().map(|source| remote.list(source))));
    let mut versions = Versions::new();
    for (source, list) in sources.into_iter().zip(lists) {
        let kind = source.kind;
        versions.extend(list.iter().flatten().map(|list| (kind, list.version.clone())));
        store(world, source, list, remote.is_read_only());
        // A missing kind of these holds up only the resources that depend on it.
        let is_optional =
            kind.is_custom() || matches!(kind, Kind::ServiceMonitor | Kind::AdmissionPolicy | Kind::AdmissionBinding);
        if let Some(gap) = world.unreadable(kind).filter(|gap| gap.is_fault() && !is_optional) {
            return Err(gap.why.clone());
        }
    }
    match found.map_err(|fault| format!("cannot read {namespace}: {fault}"))? {
        Some(found) => world.absorb(found),
        None if remote.is_read_only() => {}
        None => return Err(format!("{namespace} does not exist; apply `tsk8s manifests`, or set OPERATOR_NAMESPACE")),
    }
    Ok(versions)
}

pub fn store(world: &mut World, source: Source, list: Result<Option<List>, Fault>, is_read_only: bool) {
    let listing = match list {
        Ok(Some(List { objects, version })) => {
            return world.absorb_list(source, objects, version.parse().unwrap_or_default());
        }
        Ok(None) => {
            world.absorb_list(source.clone(), Vec::<Object>::new(), 0);
            Listing::NotInstalled
        }
        Err(fault) if fault.is(403) && is_read_only && source.kind == Kind::Secret => Listing::Missing(Gap::unchecked(
            "proxies' config, auth keys, devices and status, as Secrets may not be read",
        )),
        Err(fault) => Listing::Missing(Gap::failed(format!("cannot list {}: {fault}", source.kind.plural()))),
    };
    world.listings.insert(source.kind, (source, listing));
}
