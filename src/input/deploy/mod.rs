//! What Flux and Argo CD would apply from one revision: finds the entry points, and expands each as its tool would.

mod argo;
mod catalog;
mod context;
mod deployment;
mod entry_points;
mod expansion;
mod flux;
mod identity;
mod leftovers;
mod pointer;
mod repository;
mod scan;
mod spec;
mod start;
mod start_unit;
mod unit;
mod unread;
mod written;

pub use argo::application::SELECTED_CLUSTERS;
pub use catalog::Fetch;
pub use deployment::{Deployment, Reading};
pub use flux::variables::names_in;
pub use pointer::is_understood;
pub use repository::Commits;
pub use scan::Inputs;
pub use unit::{Idle, Owner, Unit};
pub use unread::{Contents, Unread};
