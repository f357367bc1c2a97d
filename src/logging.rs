//! Logs go to stderr. Only our own are shown, since libraries' may quote a request.

use std::sync::atomic::{AtomicBool, Ordering};
use tracing::Level;
use tracing_subscriber::filter::dynamic_filter_fn;
use tracing_subscriber::prelude::*;

static DEBUG: AtomicBool = AtomicBool::new(false);

/// The level is a setting, and so can change while running.
pub fn set_debug(is_on: bool) {
    DEBUG.store(is_on, Ordering::Relaxed);
}

pub fn start(as_json: bool, color: bool) {
    let filter = dynamic_filter_fn(|event, _| {
        event.target().starts_with("tsk8s") && (*event.level() <= Level::INFO || DEBUG.load(Ordering::Relaxed))
    });
    let format =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    let format = if as_json { format.json().flatten_event(true).boxed() } else { format.with_ansi(color).boxed() };
    let _ = tracing_subscriber::registry().with(format.with_filter(filter)).try_init();
}
