//! Argo CD's Applications and ApplicationSets.

mod parameters;
mod template;
