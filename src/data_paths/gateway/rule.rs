//! A route's rules, in the form in which requests use them.

use super::cors::Cors;
use super::edits::Edits;
use super::metrics::SharedFigures;
use crate::api::Kind;
use crate::workloads::config::gateway::{self as config, Mirror, Redirect, Retry, Target};
use std::cell::OnceCell;
use std::rc::Rc;
use std::time::Duration;

/// What all rules of a route share.
pub struct RouteInfo {
    pub name: String,
    pub capability: Option<String>,
    /// Made by the first request, so that idle routes cost nothing.
    pub metrics: OnceCell<SharedFigures>,
}

impl RouteInfo {
    pub fn is_grpc(&self) -> bool {
        self.name.starts_with(Kind::GrpcRoute.name())
    }
}

pub struct Rule {
    pub route: Rc<RouteInfo>,
    pub edits: Option<Box<Edits>>,
    pub redirect: Option<Box<Redirect>>,
    pub cors: Option<Box<Cors>>,
    pub mirrors: Box<[Mirror]>,
    backends: Box<[Backend]>,
    pub timeout: Option<Duration>,
    pub backend_timeout: Option<Duration>,
    pub retry: Option<Box<Retry>>,
}

pub struct Backend {
    weight: u64,
    pub target: Option<Target>,
    pub edits: Option<Box<Edits>>,
}

/// A reconcile checks each value before it writes it, so this means that somebody else has edited the config.
#[derive(Debug, thiserror::Error)]
#[error("{0} has a header, method or regular expression that cannot be used")]
pub struct BadRoute(pub String);

impl Rule {
    /// `None` if a value cannot be used.
    pub fn new(route: &Rc<RouteInfo>, rule: config::Rule) -> Option<Rule> {
        let backend = |backend: config::Backend| {
            Some(Backend { weight: backend.weight.into(), target: backend.target, edits: Edits::new(backend.edits)? })
        };
        let cors = match rule.cors {
            Some(cors) => Some(Box::new(Cors::new(*cors)?)),
            None => None,
        };
        Some(Rule {
            route: route.clone(),
            edits: Edits::new(rule.edits)?,
            redirect: rule.redirect,
            cors,
            mirrors: rule.mirrors.into(),
            backends: rule.backends.into_iter().map(backend).collect::<Option<_>>()?,
            timeout: rule.timeout_ms.map(Duration::from_millis),
            backend_timeout: rule.backend_timeout_ms.map(Duration::from_millis),
            retry: rule.retry,
        })
    }

    /// One at random, by weight. `None` if none has any.
    pub fn choose_backend(&self) -> Option<&Backend> {
        let total: u64 = self.backends.iter().map(|backend| backend.weight).sum();
        let mut place = if total > 1 { fastrand::u64(..total) } else { 0 };
        for backend in &self.backends {
            if place < backend.weight {
                return Some(backend);
            }
            place -= backend.weight;
        }
        None
    }
}
