//! A tailnet's policy file, and what it allows. No I/O. An answer is right or unknown, never a guess.

mod addresses;
mod document;
mod hujson;
mod parse;
mod ports;
mod rule;
mod selector;
#[cfg(test)]
mod tests;

pub use document::Policy;
pub use parse::parse;
pub use ports::Traffic;
pub use rule::{Goal, Request};
pub use selector::{Answer, Identity, Peer, Source};
