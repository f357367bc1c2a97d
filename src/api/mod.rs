//! The vocabulary shared with Kubernetes and with the official operator.

pub mod crd;
pub mod description;
pub mod kept;
mod key;
mod kind;
pub mod names;
mod object;
pub mod official;
pub mod placeholder;
mod read;
pub mod schema;
pub mod specs;
pub mod validate;

pub use key::{Key, Part};
pub use kind::Kind;
pub use object::{Meta, Object, Pairs, decode_entry, encode_entry};
pub use read::{Entries, Unreadable};
pub use validate::FieldError;
