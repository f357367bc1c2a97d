//! Limits on what one namespace may have, and on the ports and space that all of them share.

pub mod allocator;
pub mod allowed;
pub mod budget;
pub mod rules;
