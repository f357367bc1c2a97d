//! What may be reachable from the tailnet, where that cannot be decided.

use crate::api::{Key, Object};
use crate::text::digest;

#[derive(Clone)]
pub enum Blind {
    /// Completes the resource's name, and says what would decide it.
    Unreadable(String),
    /// It depends on this, which is not among the objects. It may be in an input that could not be read.
    OutOfSight(Key),
    /// The same for a controller's Service, whose name is not known.
    NoController(String),
}

#[derive(Clone)]
pub struct Doubt {
    pub resource: Key,
    pub blind: Blind,
    /// Of what would be reachable.
    pub digest: String,
}

impl Blind {
    /// The same, said of what stands behind `gateway`.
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

    /// Without labels, which hold a chart's version.
    pub(super) fn digest_of(object: &Object) -> String {
        let class = object.meta.annotations.get(crate::api::names::annotation::INGRESS_CLASS);
        digest(format!("{} {class:?} {}", object.key, object.body()["spec"]), 32)
    }
}
