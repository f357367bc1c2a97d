//! The async runtime. One thread is enough for a command, and costs the least memory.

use anyhow::{Context, Result};
use tokio::runtime::{Builder, LocalOptions, LocalRuntime, Runtime};

/// It also runs tasks that cannot leave their thread. A `LocalSet` would make a system call to wake those.
pub fn for_this_thread() -> Result<LocalRuntime> {
    Builder::new_current_thread().enable_all().build_local(LocalOptions::default()).context("cannot start")
}

pub fn for_another_thread() -> Result<Runtime> {
    Builder::new_current_thread().enable_all().build().context("cannot start")
}
