//! What Flux and Argo CD would apply from one revision: finds the entry points, and expands each as its tool would.

mod argo;
mod catalog;
mod context;
mod flux;
mod identity;
mod pointer;
mod repository;
mod scan;
mod start;
mod unit;
mod unread;
mod written;

pub use catalog::Fetch;
pub use flux::variables::{Variables, names_in};
pub use pointer::is_understood;
pub use repository::Commits;
pub use scan::Inputs;
pub use unit::{Idle, Owner, Placement, Unit};
pub use unread::{Contents, Unread};
