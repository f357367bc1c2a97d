//! Runs kustomize and Helm on private copies of files that may be a stranger's, and keeps what they give by content.

mod cache;
pub mod process;
pub mod scratch;
pub mod values;

