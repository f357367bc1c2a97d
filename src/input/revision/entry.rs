//! What a folder lists, on disk or in a commit.

use std::collections::BTreeMap;
use std::ffi::OsString;

#[derive(Clone, PartialEq)]
pub enum Entry {
    File,
    Folder,
    Link,
    /// A submodule whose files are not at hand, with its commit.
    AbsentSubmodule(String),
}

pub type Listing = BTreeMap<OsString, Entry>;
