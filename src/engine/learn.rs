//! Fetches the answers to the planner's queries.

use super::{Remote, past};
use crate::api::{Kind, Object};
use crate::api_error::ApiError;
use crate::cluster::List;
use crate::tailscale::{Api, lacks_feature};
use crate::world::{Answer, Listing, Query, ReadGap, ReadGapKind, Source, World};
use futures::StreamExt;
use futures::future::join_all;
use std::collections::BTreeSet;
use std::time::Duration;
use tokio::time::Instant;

const CONCURRENCY: usize = 32;

/// How long a run with other work to do waits for a tailnet before it starts on that work.
const HASTE: Duration = Duration::from_secs(3);

pub enum Reply {
    List(Source, Result<Option<List>, ApiError>),
    /// With the object, if one that was thought gone was found.
    Answer(Query, Result<Answer, ReadGap>, Option<Box<Object>>),
}

pub async fn ask(remote: &impl Remote, query: Query) -> Reply {
    match &query {
        Query::List(source) => Reply::List(source.clone(), remote.list(source).await),
        Query::Absence(key) => match remote.get(key).await {
            Ok(found) => Reply::Answer(query, Ok(Answer::Flag(found.is_none())), found.map(Box::new)),
            Err(error) => {
                let gap = ReadGap::failed(format!("cannot confirm that {key} is gone: {error}"));
                Reply::Answer(query, Err(gap), None)
            }
        },
        _ => {
            let answer = answer(remote, &query).await;
            Reply::Answer(query, answer, None)
        }
    }
}

/// Waits for every answer. With `in_haste`, it waits only briefly for those from a tailnet.
pub async fn all(remote: &impl Remote, world: &mut World, queries: BTreeSet<Query>, in_haste: bool) {
    let asked = world.next_tick();
    let (late, queries): (Vec<Query>, Vec<Query>) =
        queries.into_iter().partition(|query| query.tailnet().is_some_and(|name| world.facts().is_late(name)));
    late.into_iter().for_each(|query| world.facts.edit().learn(query.clone(), Err(lateness(&query)), asked));
    let deadline = deadline(in_haste);
    let ask = async |query: Query| {
        if query.tailnet().is_none() {
            return ask(remote, query).await;
        }
        let answer = answer_by(deadline, remote, &query).await;
        Reply::Answer(query, answer, None)
    };
    let mut replies = futures::stream::iter(queries).map(ask).buffer_unordered(CONCURRENCY);
    while let Some(reply) = replies.next().await {
        match reply {
            Reply::List(source, list) => store_list(world, source, list, remote.is_read_only()),
            Reply::Answer(query, answer, found) => {
                found.into_iter().for_each(|object| world.absorb(*object));
                world.facts.edit().learn(query, answer, asked);
            }
        }
    }
}

pub fn deadline(in_haste: bool) -> Option<Instant> {
    in_haste.then(|| Instant::now() + HASTE)
}

pub async fn answer_by(deadline: Option<Instant>, remote: &impl Remote, query: &Query) -> Result<Answer, ReadGap> {
    let Some(deadline) = deadline else { return answer(remote, query).await };
    tokio::time::timeout_at(deadline, answer(remote, query)).await.unwrap_or_else(|_| Err(lateness(query)))
}

fn lateness(query: &Query) -> ReadGap {
    let why = format!("what rests on {}, which is slow to answer; the rest is done first", query.addressee());
    ReadGap { kind: ReadGapKind::Late, why }
}

async fn answer(remote: &impl Remote, query: &Query) -> Result<Answer, ReadGap> {
    let gap = |what: &str, error: ApiError| {
        let tailnet = query.tailnet().filter(|name| !name.is_empty());
        let kind = match error.status {
            _ if matches!(query, Query::Services { .. }) && lacks_feature(&error) => ReadGapKind::Unavailable,
            // A reviewer's credentials may lack a scope on purpose.
            Some(403 | 404) if remote.is_read_only() && tailnet.is_none() => ReadGapKind::Unchecked,
            Some(400..=404) => ReadGapKind::Refused,
            _ => ReadGapKind::Failed,
        };
        ReadGap {
            kind,
            why: format!(
                "cannot {what}{}: {error}",
                tailnet.map(|name| format!(" of Tailnet/{name}")).unwrap_or_default()
            ),
        }
    };
    match query {
        Query::Devices { tailnet } => {
            remote.tailnet(tailnet)?.devices().await.map(Answer::Devices).map_err(|it| gap("list the devices", it))
        }
        Query::Device { tailnet, id, is_list_empty } => {
            let found = remote.tailnet(tailnet)?.device(id, *is_list_empty).await;
            found.map(|found| Answer::Device(found.map(Box::new))).map_err(|it| gap("read an unlisted device", it))
        }
        Query::Service(id) => {
            let found = remote.tailnet(&id.tailnet)?.service(&id.name, false).await;
            found.map(|found| Answer::Service(found.map(Box::new))).map_err(|it| gap(&format!("read {}", id.name), it))
        }
        Query::Keys { tailnet } => {
            remote.tailnet(tailnet)?.usable_keys().await.map(Answer::Keys).map_err(|it| gap("list the auth keys", it))
        }
        Query::Key { tailnet, id } => {
            remote.tailnet(tailnet)?.key_state(id).await.map(Answer::Key).map_err(|it| gap("read an auth key", it))
        }
        Query::Services { tailnet } => remote
            .tailnet(tailnet)?
            .services()
            .await
            .map(Answer::Services)
            .map_err(|it| gap("list the Tailscale Services", it)),
        Query::Hosts(id) => {
            let hosts = remote.tailnet(&id.tailnet)?.unapproved_hosts(&id.name).await;
            hosts.map(Answer::UnapprovedHosts).map_err(|error| {
                let why = if error.is(403) {
                    "that takes the write scopes services and devices:core".into()
                } else {
                    error.to_string()
                };
                ReadGap::unchecked(format!("whether the hosts of Tailscale Services are approved: {why}"))
            })
        }
        Query::Refusals { namespace } => past::refusals(remote, namespace)
            .await
            .map(Answer::Refusals)
            .map_err(|error| ReadGap::unchecked(format!("why Pods are missing, as events cannot be listed: {error}"))),
        Query::Addresses { host } => {
            remote.resolve(host).await.map(Answer::Addresses).ok_or_else(|| ReadGap::failed("no address"))
        }
        Query::Routes { pod_ip, urls, attempts } => {
            let reached = join_all(urls.iter().map(|url| remote.probe(url, pod_ip, *attempts))).await;
            let reached: Option<Vec<bool>> = reached.into_iter().collect();
            reached
                .map(|reached| Answer::Flag(!reached.contains(&false)))
                .ok_or_else(|| ReadGap::unchecked("outside the cluster"))
        }
        Query::CrdDeletion(kind) => {
            let crd = remote.get(&kind.crd()).await.map_err(|error| gap(&format!("read {}", kind.crd()), error))?;
            Ok(Answer::Flag(crd.is_some_and(|crd| crd.is_deleting())))
        }
        Query::List(_) | Query::Absence(_) => Err(ReadGap::failed("this is read together with its objects")),
    }
}

pub fn store_list(world: &mut World, source: Source, list: Result<Option<List>, ApiError>, is_read_only: bool) {
    let listing = match list {
        Ok(Some(List { objects, version })) => {
            return world.absorb_list(source, objects, version.parse().unwrap_or_default());
        }
        Ok(None) => {
            world.absorb_list(source.clone(), Vec::<Object>::new(), 0);
            Listing::NotInstalled
        }
        Err(error) if error.is(403) && is_read_only && source.kind == Kind::Secret => Listing::Missing(
            ReadGap::unchecked("proxies' config, auth keys, devices and status, as Secrets may not be read"),
        ),
        Err(error) if error.is(403) && is_read_only && matches!(source.kind, Kind::TlsSecret | Kind::CaBundle) => {
            Listing::Missing(ReadGap::unchecked("Gateways' certificates, as they may not be read"))
        }
        Err(error) if error.is(403) => Listing::Missing(ReadGap::failed(format!(
            "cannot list {}: {error}; `tsk8s doctor` says which rights are missing",
            source.kind.plural()
        ))),
        Err(error) => Listing::Missing(ReadGap::failed(format!("cannot list {}: {error}", source.kind.plural()))),
    };
    world.set_listing(source, listing);
}
