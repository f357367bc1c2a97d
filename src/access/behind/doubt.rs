//! Things that may be reachable from the tailnet, where the review cannot decide.

use crate::api::{Key, Object};
use crate::text::digest;

#[derive(Clone)]
pub enum Blind {
    /// The rest of a sentence that starts with the resource's name. It says what would settle the question.
    Unreadable(String),
    /// The answer depends on this object, which was not read. It may be in an input that could not be built.
    OutOfSight(Key),
    /// As `OutOfSight`, for a controller's Service whose name is unknown.
    NoController(String),
}

#[derive(Clone)]
pub struct Doubt {
    pub resource: Key,
    pub blind: Blind,
    /// A digest of what would be reachable.
    pub digest: String,
}

impl Blind {
    /// The same reason, worded for a route behind `gateway`.
    pub(super) fn about(&self, gateway: &Key) -> Blind {
        match self {
            Blind::Unreadable(why) => Blind::Unreadable(format!("is behind {gateway}, which {why}")),
            _ => self.clone(),
        }
    }

    pub(super) fn malformed(error: &crate::api::Unreadable) -> Blind {
        Blind::Unreadable(format!("cannot be read ({error}); mend it, or give its variables with --set"))
    }
}

impl Doubt {
    pub(super) fn new(resource: &Key, blind: Blind, inputs: &str) -> Doubt {
        Doubt { resource: resource.clone(), blind, digest: digest(format!("{resource} {inputs}"), 32) }
    }

    pub(super) fn of(object: &Object, blind: Blind) -> Doubt {
        Doubt { resource: object.key.clone(), blind, digest: Doubt::digest_of(object) }
    }

    /// Labels are left out, since they hold a chart's version and would make every version bump a change.
    pub(super) fn digest_of(object: &Object) -> String {
        let class = object.meta.annotations.get(crate::api::names::annotation::INGRESS_CLASS);
        digest(format!("{} {class:?} {}", object.key, object.body()["spec"]), 32)
    }
}
