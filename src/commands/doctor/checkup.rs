//! What `doctor` has found, a line for each thing.

use crate::plan::diff::safe_text;
use crate::render::json::SCHEMA_VERSION;
use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Grade {
    Ok,
    Warn,
    Fail,
    Skip,
}

#[derive(Serialize)]
struct Check {
    result: Grade,
    topic: String,
    message: String,
}

#[derive(Default)]
pub struct Checkup {
    checks: Vec<Check>,
}

impl Checkup {
    fn add(&mut self, result: Grade, topic: &str, message: &str) {
        self.checks.push(Check { result, topic: safe_text(topic), message: safe_text(message) });
    }

    pub fn warn(&mut self, topic: &str, message: &str) {
        self.add(Grade::Warn, topic, message);
    }

    pub fn skip(&mut self, topic: &str, why: &str) {
        self.add(Grade::Skip, topic, why);
    }

    pub fn check(&mut self, topic: &str, result: Result<String>) {
        match result {
            Ok(finding) => self.add(Grade::Ok, topic, &finding),
            Err(fix) => self.add(Grade::Fail, topic, &format!("{fix:#}")),
        }
    }

    pub fn has_passed(&self) -> bool {
        self.checks.iter().all(|check| check.result != Grade::Fail)
    }

    pub fn text(&self) -> String {
        let line = |Check { result, topic, message }: &Check| {
            let word = match result {
                Grade::Ok => "ok",
                Grade::Warn => "warn",
                Grade::Fail => "FAIL",
                Grade::Skip => "skip",
            };
            format!("{word:<4}  {topic}: {message}\n")
        };
        self.checks.iter().map(line).collect()
    }

    pub fn document(&self) -> Value {
        json!({"schemaVersion": SCHEMA_VERSION, "passed": self.has_passed(), "checks": self.checks})
    }
}
