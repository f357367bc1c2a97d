//! How far a tailnet's answers can be relied on.

use super::Gap;

#[derive(Clone, PartialEq)]
pub enum Trust {
    Full,
    /// Nothing shows which tailnet this is, or how it stands now, so absence from it proves nothing. Each says why.
    NoRemovals(String),
    NoWrites(String),
}

impl Trust {
    pub fn for_writes(self) -> Result<(), Gap> {
        if let Trust::NoWrites(why) = self { Err(Gap::failed(why)) } else { Ok(()) }
    }

    pub fn for_removals(self) -> Result<(), Gap> {
        match self {
            Trust::Full => Ok(()),
            Trust::NoRemovals(why) | Trust::NoWrites(why) => Err(Gap::failed(why)),
        }
    }
}
