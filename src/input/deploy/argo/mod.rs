//! Argo CD's Applications and ApplicationSets.

pub mod application;
mod directory;
mod generators;
mod git_generator;
mod helm;
mod kustomize;
mod parameters;
mod patterns;
pub mod set;
mod template;
