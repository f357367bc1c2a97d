//! What Flux and Argo CD would apply from one revision: finds the entry points, and expands each as its tool would.

mod catalog;
mod pointer;
mod unit;
mod unread;

pub use catalog::Fetch;
pub use pointer::is_understood;
pub use unit::{Idle, Owner, Placement, Unit};
pub use unread::{Contents, Unread};
