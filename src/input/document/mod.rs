//! Files and the objects in them, each with the place where it was written.

pub mod file;
pub mod mistake;
mod scalar;
pub mod tree;
