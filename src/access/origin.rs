//! Where an exposure comes from, and the inputs whose exposures could not be seen.

use std::fmt;
use std::sync::Arc;

#[derive(Debug)]
pub struct Origin {
    /// `None` where there is only one.
    pub cluster: Option<Arc<str>>,
    pub is_applied: bool,
    pub is_suspended: bool,
    /// The file that a reviewer should open, with the line if it is known.
    pub source: Option<String>,
}

impl Origin {
    /// The words that follow the heading "Access". `None` if there is only one cluster.
    pub fn place(&self) -> Option<String> {
        match &self.cluster {
            Some(cluster) if self.is_suspended => Some(format!("in {cluster}, suspended")),
            None if self.is_suspended => Some("in what is suspended".into()),
            _ if !self.is_applied => Some("in files that nothing is seen to apply".into()),
            cluster => cluster.as_ref().map(|cluster| format!("in {cluster}")),
        }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnreadInput {
    pub subject: String,
    /// The rest of a sentence that starts with the subject. It says what would make the input readable.
    pub why: String,
    /// Such as "Tailscale and Funnel", if what can be seen of it has those words.
    pub mentions: Option<&'static str>,
    /// A digest of everything that the input may depend on, so that any change to that ends an approval.
    pub digest: String,
}

impl UnreadInput {
    /// What would make it readable, which follows the last semicolon of every reason that has any.
    pub fn advice(&self) -> Option<&str> {
        Some(self.why.rsplit_once("; ")?.1)
    }
}

impl fmt::Display for UnreadInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mentions {
            Some(words) => write!(f, "{}, which mentions {words}, {}", self.subject, self.why),
            None => write!(f, "{} {}", self.subject, self.why),
        }
    }
}
