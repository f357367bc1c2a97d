//! How far a tailnet's answers can be relied on.

use super::ReadGap;

#[derive(Clone, PartialEq)]
pub enum Trust {
    Full,
    /// Nothing shows which tailnet this is, or how it stands now, so absence from it proves nothing. Each says why.
    NoRemovals(String),
    NoWrites(String),
}

impl Trust {
    pub fn for_writes(self) -> Result<(), ReadGap> {
        if let Trust::NoWrites(why) = self { Err(ReadGap::failed(why)) } else { Ok(()) }
    }

    pub fn for_removals(self) -> Result<(), ReadGap> {
        match self {
            Trust::Full => Ok(()),
            Trust::NoRemovals(why) | Trust::NoWrites(why) => Err(ReadGap::failed(why)),
        }
    }
}
