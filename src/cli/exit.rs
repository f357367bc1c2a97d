//! The exit codes.

use crate::plan::diff::safe_text;
use crate::render::MOST_SHOWN;

/// Done, or merely waiting.
pub const SUCCESS: u8 = 0;
/// A failure, an invalid resource or bad usage.
pub const FAILURE: u8 = 1;
/// Only under `--detailed-exitcode`.
pub const CHANGES: u8 = 2;

/// Logs each error. Any error makes the command fail.
pub fn with_errors(errors: Vec<String>) -> u8 {
    for error in errors.iter().take(MOST_SHOWN) {
        tracing::error!("{}", safe_text(error));
    }
    if errors.is_empty() { SUCCESS } else { FAILURE }
}
