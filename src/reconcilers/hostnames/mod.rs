//! Decides which resource gets a tailnet name that several ask for.

pub mod claims;
pub mod conflicts;
pub mod handover;
pub mod holders;
