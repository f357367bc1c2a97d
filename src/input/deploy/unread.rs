//! An input that may bear on an exposure, and whose effect cannot be seen.

use crate::api::{Key, Kind};

#[derive(Clone)]
pub struct Unread {
    pub subject: String,
    /// Completes the subject, and says what would make it readable.
    pub why: String,
    /// Of all that its effect depends on, so it is the same in two revisions if the effect is. `None` is like no other.
    pub digest: Option<String>,
    pub may_hold: Contents,
    /// It is taken to be harmless as it stands, and counts only if a change gives its subject another digest.
    pub only_if_edited: bool,
    /// Such as "Tailscale and Funnel", if what can be seen of it has those words.
    pub mentions: Option<&'static str>,
}

/// Which of the previous revision's objects may be in it, and so are not taken to be deleted.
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

    /// For what may differ between two revisions although nothing shows it.
    pub fn always(self) -> Unread {
        Unread { digest: None, ..self }
    }

    pub fn also_depending_on(&mut self, more: &str) {
        if let Some(digest) = &mut self.digest {
            *digest = crate::text::digest(format!("{digest} {more}"), 32);
        }
    }
}
