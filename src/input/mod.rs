//! Manifests from files: found as Flux and Argo CD find them, read as kubectl reads them, checked, and applied to a
//! copy of the cluster.

mod build;
mod deploy;
mod document;
mod installation;
mod locate;
mod manifests;
mod markers;
mod others;
mod overlay;
mod parallel;
mod placed;
mod reader;
mod render;
mod revision;
mod schema;
mod strays;
mod switches;
mod unknowns;

pub use deploy::{Contents, Idle, Owner, SELECTED_CLUSTERS, Unit, Unread};
pub use document::diagnostic::Diagnostic;
pub use document::load::read_text;
pub use document::tree;
pub use installation::{INGRESS_CLASS, Installation};
pub use manifests::{Manifest, Manifests, Rules};
pub use markers::Markers;
pub use others::unread_route;
pub use overlay::{delete, lay};
pub use placed::{Placed, UnreadIn};
pub use reader::{Base, Request, Revision, Revisions};
pub use revision::Exclusions;
