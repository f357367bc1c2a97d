//! Manifests from files: found as a GitOps tool finds them, read as kubectl reads them, checked, and laid over the
//! cluster.

mod comparison;
mod files;
mod kustomization;
mod kustomize;
mod loader;
mod manifests;
mod mistake;
mod others;
mod overlay;
mod pointer;
mod reader;
mod repository;
mod roots;
mod scalar;
mod schema;
mod staging;
pub mod tree;
mod unit;
mod unread;
mod values;
mod variables;
mod walk;
mod words;

pub use comparison::Comparison;
pub use files::read_text;
pub use kustomization::has_kustomization;
pub use kustomize::Kustomize;
#[cfg(test)]
pub use manifests::Namespaces;
pub use manifests::{CHOOSE, Manifests};
pub use mistake::Mistake;
pub use overlay::{delete, lay};
pub use reader::{Paths, Reader};
pub use repository::Checkout;
