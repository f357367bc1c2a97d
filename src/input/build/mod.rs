//! Runs kustomize and Helm on private copies of files that may be a stranger's, and keeps what they give by content.

mod cache;
mod chart;
mod helm;
mod operator;
mod output;
pub mod process;
mod pull;
mod random;
mod release;
pub mod scratch;
pub mod values;

pub use chart::Chart;
pub use pull::RemoteChart;
pub use release::{Parameter, Release};
