//! What the reconcilers of one pass share, worked out at most once.

use super::claims::Claims;
use super::group::{Group, Members};
use super::{proxy_class, tailnet};
use crate::api::specs::{self, ProxyClassSpec};
use crate::api::{Key, Kind, Object, Problem};
use crate::json::Json;
use crate::proxy::{Stop, Warning};
use crate::text::nearest;
use crate::world::View;
use serde::de::DeserializeOwned;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Deref;
use std::rc::Rc;

/// What this pass does with a resource.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Served,
    Leaving,
    /// Left as it is, and so are its entries in shared config.
    Held,
}

type Cache<T> = RefCell<HashMap<String, Result<T, Stop>>>;

pub struct Context<'a, 'w> {
    view: &'a View<'w>,
    pub standings: BTreeMap<Key, Standing>,
    warnings: RefCell<BTreeMap<Key, Vec<Warning>>>,
    classes: Cache<Rc<ProxyClassSpec>>,
    login_servers: Cache<String>,
    groups: Cache<Rc<Group>>,
    members: OnceCell<Members>,
    claims: OnceCell<Claims>,
    cluster_domain: OnceCell<String>,
    /// Ports in use or given out in this pass, by pool.
    ports: RefCell<HashMap<String, BTreeSet<i64>>>,
}

impl<'w> Deref for Context<'_, 'w> {
    type Target = View<'w>;

    fn deref(&self) -> &View<'w> {
        self.view
    }
}

fn cached<T: Clone>(cache: &Cache<T>, name: &str, make: impl FnOnce() -> Result<T, Stop>) -> Result<T, Stop> {
    if let Some(known) = cache.borrow().get(name) {
        return known.clone();
    }
    let made = make();
    cache.borrow_mut().insert(name.to_owned(), made.clone());
    made
}

impl<'a, 'w> Context<'a, 'w> {
    pub fn new(view: &'a View<'w>, standings: BTreeMap<Key, Standing>) -> Self {
        let (warnings, classes, login_servers, groups, members, claims, cluster_domain, ports) = Default::default();
        Context { view, standings, warnings, classes, login_servers, groups, members, claims, cluster_domain, ports }
    }

    pub fn standing(&self, key: &Key) -> Option<Standing> {
        self.standings.get(key).copied()
    }

    pub fn warn(&self, parent: &Key, warning: Warning) {
        let mut warnings = self.warnings.borrow_mut();
        let held = warnings.entry(parent.clone()).or_default();
        if !held.contains(&warning) {
            held.push(warning);
        }
    }

    pub fn take_warnings(&self, parent: &Key) -> Vec<Warning> {
        self.warnings.borrow_mut().remove(parent).unwrap_or_default()
    }

    /// A custom resource's spec, with a warning for each field that is not understood.
    pub fn spec<T: DeserializeOwned>(&self, parent: &Object) -> Result<T, Stop> {
        let (spec, unknown) = specs::read(parent)?;
        for field in unknown {
            self.warn(
                &parent.key,
                Warning::new("UnknownField", field, "this version of tsk8s does not know the field, and ignores it"),
            );
        }
        Ok(spec)
    }

    /// A resource that `field` names.
    pub fn dependency(&self, kind: Kind, name: &str, field: &str) -> Result<&'w std::sync::Arc<Object>, Stop> {
        let key = kind.key("", name);
        match (self.view.world.get(&key), self.unreadable(kind)) {
            (_, Some(_)) => Err(Stop::Waiting(format!("access to {key}"))),
            (Some(object), _) if !object.is_deleting() || kind == Kind::Tailnet => Ok(object),
            _ => {
                let others = self.all(kind).map(|object| object.name()).filter(|other| *other != name);
                let fix = nearest(name, others)
                    .map_or("create it, or name another".to_owned(), |near| format!("did you mean {near}?"));
                Err(Stop::Missing(Problem::new(field, format!("{key} does not exist; {fix}"))))
            }
        }
    }

    /// A valid ProxyClass. The empty name gives an empty class.
    pub fn class(&self, name: &str, field: &str) -> Result<Rc<ProxyClassSpec>, Stop> {
        let class = if name.is_empty() { None } else { Some(self.dependency(Kind::ProxyClass, name, field)?) };
        cached(&self.classes, name, || match class {
            None => Ok(Rc::default()),
            Some(class) => proxy_class::validated(self, class)
                .map(Rc::new)
                .map_err(|_| Stop::Waiting(format!("{} to be valid", class.key))),
        })
    }

    /// The login server of a usable tailnet.
    pub fn login_server(&self, tailnet: &str) -> Result<String, Stop> {
        if tailnet.is_empty() {
            return Ok(self.settings.login_server.clone());
        }
        cached(&self.login_servers, tailnet, || {
            let unusable = |stop| match stop {
                Stop::Missing(problem) => Stop::NoTailnet(problem),
                _ => Stop::NoTailnet(Problem::new(
                    "spec.tailnet",
                    format!("Tailnet/{tailnet} is not ready; see its status"),
                )),
            };
            let resource = self.dependency(Kind::Tailnet, tailnet, "spec.tailnet").map_err(unusable)?;
            tailnet::checked(self, resource).map(|checked| checked.login_server).map_err(unusable)
        })
    }

    pub(super) fn group(&self, name: &str, field: &str) -> Result<Rc<Group>, Stop> {
        let object = self.dependency(Kind::ProxyGroup, name, field)?;
        cached(&self.groups, name, || Group::read(self, object).map(Rc::new))
    }

    /// A ProxyGroup that still tells its Pods about this Tailscale Service.
    pub fn advertisers(&self, service: &crate::world::ServiceId) -> Vec<Key> {
        let groups = self.all(Kind::ProxyGroup).filter_map(|group| self.group(group.name(), "").ok());
        groups
            .filter(|group| group.spec.tailnet == service.tailnet && group.lists(&service.name))
            .map(|group| group.key.clone())
            .collect()
    }

    pub(super) fn members(&self) -> &Members {
        self.members.get_or_init(|| Members::gather(self))
    }

    pub fn claims(&self) -> &Claims {
        self.claims.get_or_init(|| Claims::gather(self))
    }

    /// Taken from the cluster and not from this machine, so that every run agrees.
    pub fn cluster_domain(&self) -> &str {
        let in_use = |service: &std::sync::Arc<Object>| {
            let body = service.body();
            let (child, rest) = body.text("spec.externalName").split_once('.')?;
            self.child(&service.key, Kind::Service, child)?;
            Some(rest.strip_prefix(&self.settings.namespace)?.strip_prefix(".svc.")?.to_owned())
        };
        self.cluster_domain.get_or_init(|| {
            let inferred =
                || self.parents().filter(|parent| parent.body_text().contains("externalName")).find_map(in_use);
            self.settings.cluster_domain.clone().or_else(inferred).unwrap_or_else(|| "cluster.local".into())
        })
    }

    pub fn cluster_name(&self, service: &str) -> String {
        format!("{service}.{}.svc.{}", self.settings.namespace, self.cluster_domain())
    }

    /// The first of `candidates` that is neither in use nor already given out in this pass.
    pub(super) fn take_port(
        &self,
        pool: &str,
        in_use: impl FnOnce() -> BTreeSet<i64>,
        mut candidates: impl Iterator<Item = i64>,
    ) -> Option<i64> {
        let mut pools = self.ports.borrow_mut();
        let taken = pools.entry(pool.to_owned()).or_insert_with(in_use);
        candidates.find(|port| taken.insert(*port))
    }
}
