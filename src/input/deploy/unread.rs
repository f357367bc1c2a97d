//! An input that may bear on an exposure, and whose effect cannot be seen.

use crate::api::{Key, Kind};

#[derive(Clone)]
pub struct Unread {
    pub subject: String,
    /// The rest of a sentence that starts with the subject. It says what would make the input readable.
    pub why: String,
    /// A digest of everything that the input's effect depends on, so that it is equal in two revisions if the effect
    /// is. `None` never equals another.
    pub digest: Option<String>,
    pub may_hold: Contents,
    /// The input is assumed to be harmless as it is, and is reported only if a change alters its digest.
    pub only_if_edited: bool,
    /// Such as "Tailscale and Funnel", if what can be seen of it has those words.
    pub mentions: Option<&'static str>,
}

/// Which of the previous revision's objects may be in the input, and so must not be treated as deleted.
#[derive(Clone)]
pub enum Contents {
    Nothing,
    One(Key),
    /// Its name is not known.
    OneOf(Kind),
    /// Whatever its unit applied, directly or through further pointers.
    OfItsUnit,
    Anything,
}

impl Unread {
    pub fn new(subject: impl Into<String>, why: impl ToString, inputs: impl AsRef<str>) -> Unread {
        let inputs = inputs.as_ref();
        let lowercase = inputs.to_lowercase();
        let mentions = match (lowercase.contains("tailscale"), lowercase.contains("funnel")) {
            (true, true) => Some("Tailscale and Funnel"),
            (true, false) => Some("Tailscale"),
            (false, _) => None,
        };
        Unread {
            subject: subject.into(),
            why: why.to_string(),
            digest: Some(crate::text::digest(inputs, 32)),
            may_hold: Contents::OfItsUnit,
            only_if_edited: false,
            mentions,
        }
    }

    pub fn holding(self, may_hold: Contents) -> Unread {
        Unread { may_hold, ..self }
    }

    pub fn if_edited(self) -> Unread {
        Unread { only_if_edited: true, may_hold: Contents::Nothing, ..self }
    }

    /// For an input that may differ between two revisions although no file shows it.
    pub fn always(self) -> Unread {
        Unread { digest: None, ..self }
    }

    pub fn also_depending_on(&mut self, more: &str) {
        if let Some(digest) = &mut self.digest {
            *digest = crate::text::digest(format!("{digest} {more}"), 32);
        }
    }
}
