//! The files of a work tree or of a commit, behind one type that no path or link can lead out of.

mod commit;
mod disk;
mod entry;
pub mod git;
mod tree;
pub mod url;
mod view;

pub use tree::{FileTree, Found, Unreachable};
pub use view::{Exclusions, View};
