//! What Flux and Argo CD would apply from one revision: finds the entry points, and expands each as its tool would.

mod argo;
mod catalog;
mod context;
mod flux;
mod pointer;
mod repository;
mod unit;
mod unread;

pub use catalog::Fetch;
pub use flux::variables::{Variables, names_in};
pub use pointer::is_understood;
pub use repository::Commits;
pub use unit::{Idle, Owner, Placement, Unit};
pub use unread::{Contents, Unread};
