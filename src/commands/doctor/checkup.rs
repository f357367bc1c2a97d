//! What `doctor` has found, a line for each thing.

use crate::plan::diff::safe_text;
use anyhow::Result;

#[derive(Default)]
pub struct Checkup {
    pub text: String,
    pub has_failed: bool,
}

impl Checkup {
    pub fn add(&mut self, state: &str, topic: &str, finding: &str) {
        self.text += &format!("{state:<4}  {topic}: {}\n", safe_text(finding));
    }

    pub fn warn(&mut self, topic: &str, finding: &str) {
        self.add("warn", topic, finding);
    }

    pub fn check(&mut self, topic: &str, result: Result<String>) {
        self.has_failed |= result.is_err();
        self.add(if result.is_ok() { "ok" } else { "FAIL" }, topic, &result.unwrap_or_else(|fix| format!("{fix:#}")));
    }
}
