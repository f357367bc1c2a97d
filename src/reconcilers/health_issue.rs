//! Why something that is set up does not work.

use jiff::Timestamp;
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub struct HealthIssue {
    /// The reason of the Event.
    pub reason: &'static str,
    /// The device, Pod or other thing that it is about.
    pub subject: String,
    /// The rest of a sentence that starts with the subject.
    pub cause: String,
    /// Unknown for some, such as a missing approval.
    pub since: Option<Timestamp>,
    pub fix: String,
}

impl HealthIssue {
    pub fn new(
        reason: &'static str,
        subject: impl ToString,
        cause: impl Into<String>,
        fix: impl Into<String>,
    ) -> HealthIssue {
        HealthIssue { reason, subject: subject.to_string(), cause: cause.into(), since: None, fix: fix.into() }
    }

    pub fn since(self, since: Option<Timestamp>) -> HealthIssue {
        HealthIssue { since, ..self }
    }

    /// Without the fix.
    pub fn finding(&self) -> String {
        let since = self.since.map(|time| format!(" (since {time:.0})")).unwrap_or_default();
        format!("{} {}{since}", self.subject, self.cause)
    }
}

impl fmt::Display for HealthIssue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.finding(), self.fix)
    }
}
