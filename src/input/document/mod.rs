//! Files and the objects in them, each with the place where it was written.

pub mod content;
pub mod diagnostic;
pub mod file;
pub mod item;
pub mod load;
pub mod origin;
mod scalar;
pub mod tree;
