//! An input that may hold resources of ours, and whose contents cannot be seen.

use crate::api::{Key, Kind};

#[derive(Clone)]
pub struct Unread {
    /// Names the input, and says why.
    pub message: String,
    /// The same in two revisions if the input is. `None` is like no other.
    pub digest: Option<String>,
    pub may_hold: Contents,
}

/// Which of the previous revision's objects may be in it, and so are not taken to be deleted.
#[derive(Clone)]
pub enum Contents {
    Nothing,
    One(Key),
    /// Its name is not known.
    OneOf(Kind),
    Anything,
}

impl Unread {
    pub fn new(message: String, content: impl AsRef<[u8]>, may_hold: Contents) -> Unread {
        Unread { message, digest: Some(crate::text::digest(content, 32)), may_hold }
    }
}
