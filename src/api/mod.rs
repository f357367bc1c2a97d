//! The vocabulary shared with Kubernetes and with the official operator.

pub mod crd;
mod kind;
pub mod names;
mod object;
pub mod placeholder;
pub mod specs;
pub mod validate;

pub use kind::{Key, Kind};
pub use object::{Meta, Object, decode_entry, encode_entry};
pub use validate::Problem;
