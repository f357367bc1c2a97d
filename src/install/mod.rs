//! The objects that install tsk8s. No I/O.

mod credentials;
mod default_pod;
pub mod gateway;
mod inherited;
mod names;
mod objects;
mod options;
mod pod;
mod present;
pub mod rbac;
mod schema;
mod sidecar;
mod workloads;

pub use credentials::{CredentialMount, IDENTITY_TOKEN_FOLDER, OAUTH_SECRET};
pub use inherited::Inherited;
pub use names::{NAME, PROXY_NAME};
pub use objects::{AUTH_PROXY_ROLE, crds};
pub use options::Install;
pub use pod::main_container;
pub use present::{Present, typed};
pub use rbac::Mode;
pub use schema::would_narrow;
pub use sidecar::{SIDECAR, api_server_proxy, has_sidecar};
