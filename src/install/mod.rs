//! The objects that install tsk8s. No I/O.

mod credentials;
mod objects;
mod options;
pub mod rbac;
mod workloads;

pub use credentials::{CredentialMount, IDENTITY_TOKEN_FOLDER, OAUTH_SECRET};
pub use objects::{AUTH_PROXY_ROLE, crds};
pub use options::Install;
pub use rbac::Mode;
