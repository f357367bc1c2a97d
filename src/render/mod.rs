//! A `Report` as text, JSON or Markdown. Every string from outside goes through `safe_text`.

pub mod describe;
pub mod diagnostics;
pub mod json;
pub mod markdown;
mod objects;
mod report;
mod rows;
pub mod status;
mod summary;
pub mod text;

pub use report::{PolicyUse, Refusal, Report};
pub use summary::{MOST_SHOWN, NO_POLICY};
