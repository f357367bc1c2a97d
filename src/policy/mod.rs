//! A tailnet's policy file, and what it allows. No I/O. An answer is right or unknown, never a guess.

mod addresses;
mod assertion;
mod document;
mod extent;
mod gains;
mod hujson;
mod parse;
mod ports;
mod prefixes;
mod reach;
mod rule;
mod selector;
#[cfg(test)]
mod tests;

pub use assertion::{Assertion, Subject};
pub use document::Policy;
pub use gains::Gains;
pub use parse::parse;
pub use ports::Traffic;
pub use prefixes::PrefixMap;
pub use reach::{Admission, Reach};
pub use rule::{Goal, KUBERNETES, Request};
pub use selector::{Answer, Identity, Peer, is_role};
