//! A ProxyGroup's shared config, computed in this one place from everything that uses the group.

use super::live::{Backend, Group};
use crate::api::names::{annotation, label};
use crate::api::{Key, Kind};
use crate::json::Json;
use crate::proxy::Stop;
use crate::proxy::publish::Publication;
use crate::reconcilers::ingress_routes::PlainHttp;
use crate::reconcilers::{Context, Standing, claims, for_kind, held_services, ingress, service};
use crate::world::Source;
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

pub struct WebShare {
    pub group: Rc<Group>,
    pub publication: Publication,
    pub domain: String,
    pub serve: Value,
    pub certified: bool,
    pub http: PlainHttp,
}

pub struct StreamShare {
    pub group: Rc<Group>,
    pub publication: Publication,
    pub fqdn: String,
    pub mapping: Value,
}

pub struct EgressShare {
    pub group: Rc<Group>,
    pub target: Value,
}

/// What one resource asks of its group.
pub enum Share {
    Web(WebShare),
    Stream(StreamShare),
    Egress(EgressShare),
}

pub struct Members(BTreeMap<Key, Result<Share, Stop>>);

#[derive(Default)]
pub struct SharedConfig {
    pub serve: Map<String, Value>,
    pub streams: Map<String, Value>,
    pub egress: Map<String, Value>,
    everywhere: BTreeSet<String>,
    /// Advertised by a replica once it has the routes.
    once_routed: BTreeSet<String>,
    /// Advertised by whichever replicas do so now.
    unchanged: BTreeSet<String>,
}

impl Members {
    pub fn gather(cx: &Context) -> Members {
        let served = cx
            .standings
            .iter()
            .filter(|(_, standing)| **standing == Standing::Served)
            .filter_map(|(key, _)| cx.get(key));
        let member = |parent: &std::sync::Arc<crate::api::Object>| {
            let group = parent.annotation(annotation::PROXY_GROUP).filter(|_| !parent.key.kind.is_custom())?;
            let share = claims::may_proceed(cx, &parent.key).and_then(|()| match parent.key.kind {
                Kind::Ingress => ingress::share(cx, parent, group).map(Share::Web),
                _ => service::share(cx, parent, group),
            });
            Some((parent.key.clone(), share))
        };
        Members(served.filter_map(member).collect())
    }

    pub fn share(&self, parent: &Key) -> Option<&Result<Share, Stop>> {
        self.0.get(parent)
    }

    /// Whether the entries that `parent` has now must stay as they are.
    fn keeps_entries(&self, cx: &Context, parent: &Key, standing: Standing) -> bool {
        match (standing, self.0.get(parent)) {
            (Standing::Leaving, _) | (_, Some(Ok(Share::Egress(_)))) => false,
            (Standing::Held, _) | (_, Some(Err(_))) => true,
            // An old name serves until the new one exists.
            (
                _,
                Some(Ok(Share::Web(WebShare { publication, .. }) | Share::Stream(StreamShare { publication, .. }))),
            ) => !publication.established,
            // It is moving to a proxy of its own, if it can.
            (_, None) => cx
                .get(parent)
                .zip(for_kind(parent.kind))
                .is_none_or(|(object, it)| crate::reconcilers::reconcile(cx, it, object).is_err()),
        }
    }

    pub fn config(&self, cx: &Context, group: &Group) -> SharedConfig {
        let mut config = SharedConfig::default();
        let copy = |to: &mut Map<String, Value>, from: &Value, name: &str| {
            to.extend(from.get(name).map(|entry| (name.to_owned(), entry.clone())))
        };
        for (parent, standing) in cx.standings.iter().filter(|(parent, _)| !parent.kind.is_custom()) {
            let services: Vec<_> = held_services(cx, parent)
                .into_iter()
                .filter(|id| id.tailnet == group.spec.tailnet && group.lists(&id.name))
                .collect();
            let has_front = cx.children(parent).any(|(child, _)| child.label(label::SERVICE_TYPE).is_some());
            if (has_front || !services.is_empty()) && self.keeps_entries(cx, parent, *standing) {
                for id in services {
                    copy(&mut config.serve, &group.serve, &id.name);
                    copy(&mut config.streams, &group.streams, &id.name);
                    config.unchanged.insert(id.name);
                }
                if has_front {
                    copy(&mut config.egress, &group.egress, &service::egress_key(parent));
                }
            }
        }
        let ready = self.with_ready_endpoints(cx);
        for (parent, share) in self.0.iter().filter_map(|(parent, share)| Some((parent, share.as_ref().ok()?))) {
            match share {
                Share::Web(web) if web.group.key == group.key && web.publication.established => {
                    let name = &web.publication.id.name;
                    config.serve.insert(name.clone(), web.serve.clone());
                    config.everywhere.extend((web.certified || web.http != PlainHttp::Off).then(|| name.clone()));
                }
                Share::Stream(stream) if stream.group.key == group.key && stream.publication.established => {
                    let name = stream.publication.id.name.clone();
                    config.streams.insert(name.clone(), stream.mapping.clone());
                    match &ready {
                        Some(ready) => config.once_routed.extend(ready.contains(parent).then_some(name)),
                        None => drop(config.unchanged.insert(name)),
                    }
                }
                Share::Egress(egress) if egress.group.key == group.key => {
                    config.egress.extend(
                        service::config_entry(cx, parent, egress).map(|entry| (service::egress_key(parent), entry)),
                    );
                }
                _ => {}
            }
        }
        config
    }

    /// Reads the EndpointSlices of the Services on ingress groups, and no others.
    fn with_ready_endpoints(&self, cx: &Context) -> Option<HashSet<Key>> {
        let on_group = |key: &&Key| key.kind == Kind::Service && cx.claims().of(key).iter().any(|name| name.is_service);
        let names: BTreeSet<&str> = self.0.keys().filter(on_group).map(|key| &*key.name).collect();
        let selector = match names.len() {
            0 => return None,
            1..=200 => format!("{} in ({})", label::SLICE_SERVICE, Vec::from_iter(names).join(",")),
            // More names would not fit in a URL.
            _ => label::SLICE_SERVICE.to_owned(),
        };
        let slices =
            cx.listed(Source { selector, ..Source::all(Kind::BackendSlice) }).map_err(|gap| cx.note(gap)).ok()?;
        let ready = slices.filter(|slice| {
            slice.body().items("endpoints").iter().any(|endpoint| *endpoint.at("conditions.ready") != false)
        });
        Some(
            ready
                .filter_map(|slice| Some(Kind::Service.key(&slice.key.namespace, slice.label(label::SLICE_SERVICE)?)))
                .collect(),
        )
    }
}

impl SharedConfig {
    pub fn advertised_by(&self, group: &Group, ordinal: u32) -> BTreeSet<&str> {
        let does_now = |name: &String| group.told.get(&ordinal).is_some_and(|told| told.contains(name));
        let backend = group.backends.iter().find(|backend| backend.ordinal == ordinal);
        let is_current = |backend: &&Backend| {
            let reported = |ipv6| {
                Some(backend.streams.text(if ipv6 { "podIPv6" } else { "podIPv4" }))
                    .filter(|address| !address.is_empty())
            };
            !backend.addresses.is_empty()
                && [false, true].into_iter().all(|ipv6| reported(ipv6) == backend.address(ipv6))
        };
        let routes = backend.filter(is_current).map_or(&Value::Null, |backend| &backend.streams["configs"]);
        let routed =
            self.once_routed.iter().filter(|name| does_now(name) || routes.get(name) == self.streams.get(*name));
        self.everywhere
            .iter()
            .chain(routed)
            .chain(self.unchanged.iter().filter(|name| does_now(name)))
            .map(String::as_str)
            .collect()
    }
}
