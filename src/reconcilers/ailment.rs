//! Why something that is set up does not work.

use jiff::Timestamp;
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub struct Ailment {
    /// The reason of the Event.
    pub reason: &'static str,
    /// The device, Pod or other thing that it is about.
    pub subject: String,
    /// Completes the subject.
    pub cause: String,
    /// Unknown for some, such as a missing approval.
    pub since: Option<Timestamp>,
    pub fix: String,
}

impl Ailment {
    pub fn new(
        reason: &'static str,
        subject: impl ToString,
        cause: impl Into<String>,
        fix: impl Into<String>,
    ) -> Ailment {
        Ailment { reason, subject: subject.to_string(), cause: cause.into(), since: None, fix: fix.into() }
    }

    pub fn since(self, since: Option<Timestamp>) -> Ailment {
        Ailment { since, ..self }
    }

    /// Without the fix.
    pub fn finding(&self) -> String {
        let since = self.since.map(|time| format!(" (since {time:.0})")).unwrap_or_default();
        format!("{} {}{since}", self.subject, self.cause)
    }
}

impl fmt::Display for Ailment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.finding(), self.fix)
    }
}
