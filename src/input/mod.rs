//! Manifests from files: found as a GitOps tool finds them, read as kubectl reads them, checked, and laid over the
//! cluster.

mod build;
mod comparison;
mod deploy;
mod document;
mod kustomization;
mod kustomize;
mod loader;
mod manifests;
mod markers;
mod others;
mod overlay;
mod parallel;
mod pointer;
mod reader;
mod repository;
mod revision;
mod roots;
mod schema;
mod staging;
mod unit;
mod unread;
mod values;
mod variables;
mod walk;
mod words;

pub use comparison::Comparison;
pub use document::load::read_text;
pub use document::mistake::Mistake;
pub use document::tree;
use document::{load as files, mistake};
pub use kustomization::has_kustomization;
pub use kustomize::Kustomize;
#[cfg(test)]
pub use manifests::Namespaces;
pub use manifests::{CHOOSE, Manifests};
pub use overlay::{delete, lay};
pub use reader::{Paths, Reader};
pub use repository::Checkout;
