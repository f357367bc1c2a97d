//! Argo CD's Applications and ApplicationSets.

pub mod application;
mod directory;
mod helm;
mod kustomize;
mod parameters;
mod patterns;
mod template;
