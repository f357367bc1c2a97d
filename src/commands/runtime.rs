//! The async runtime. One thread is enough for a command, and costs the least memory.

use anyhow::{Context, Result};

pub fn new() -> Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot start")
}
