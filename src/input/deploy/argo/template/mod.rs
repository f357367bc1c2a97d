//! Go templates, with the functions that ApplicationSets use. Anything else is an error, and never a guess.
//!
//! A string that contains `${` is a value that only a live system knows. It can be printed, but a condition cannot
//! depend on it.

mod error;
mod evaluate;
mod functions;
mod parse;

pub use error::{LONGEST, TemplateError};
pub use functions::{normalized, within_unknown};

use serde_json::Value;

pub fn render(text: &str, parameters: &Value) -> Result<String, TemplateError> {
    evaluate::run(&parse::parse(text)?, parameters)
}

#[cfg(test)]
mod tests;
