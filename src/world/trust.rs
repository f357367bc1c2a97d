//! What may be done on a tailnet, given how sure we are that it is the right one.

use super::ReadGap;

#[derive(Clone, PartialEq)]
pub enum Trust {
    Full,
    /// We cannot tell which tailnet this is, or our list of it is out of date, so a missing device proves nothing. The
    /// text gives the reason.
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
