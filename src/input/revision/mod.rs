//! The files of a work tree or of a commit, behind one type that no path or link can lead out of.

pub mod git;
pub mod url;

