//! The names and the user of the workloads that run tsk8s.

/// Of the CronJob or the operator's Deployment, of its container and of its roles.
pub const NAME: &str = "tsk8s";

pub const PROXY_NAME: &str = "tsk8s-apiserver-proxy";

/// The user of our image.
pub const USER: i64 = 65532;
