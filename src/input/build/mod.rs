//! Runs kustomize and Helm on private copies of files that may be a stranger's, and keeps what they give by content.

mod builder;
mod cache;
mod chart;
mod charts;
mod helm;
mod index;
mod inflation;
pub mod kustomization;
mod kustomize;
mod operator;
mod output;
mod plain;
mod plugins;
pub mod process;
mod pull;
mod random;
mod release;
pub mod scratch;
mod staged;
mod staging;
pub mod values;
mod version;

pub use builder::{Builder, Built};
pub use chart::Chart;
pub use charts::{CHART_FILE, Charts};
pub use kustomization::Additions;
pub use pull::RemoteChart;
pub use release::{Parameter, Release};
pub use staged::Staged;
pub use staging::Stager;
