//! Argo CD's Applications and ApplicationSets.

pub mod application;
mod directory;
mod generators;
mod git_generator;
mod helm;
mod helm_options;
mod kustomize;
mod parameters;
mod patterns;
mod reading;
pub mod set;
mod source;
mod template;
