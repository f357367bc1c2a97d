//! What a reconcile writes for `tsk8s gateway`: listeners and routes in ConfigMaps, and certificates in a Secret.
//!
//! Unknown fields are errors, so that a Pod which has not been upgraded yet never ignores a part of a route.

mod layout;
mod parts;
mod routes;
mod tls;

pub use layout::Layout;
pub use parts::{
    Config, Head, MOST_PARTS, PART_BYTES, Part, RouteEntry, UnreadableEntry, digest_of_part, is_config_entry, is_entry,
    part_name,
};
pub use routes::{
    Attachment, Backend, BackendTls, ClientCheck, Cors, Edits, HeaderEdits, Listener, Match, Mirror, Pair, PathEdit,
    PathMatch, Redirect, Retry, Route, Rule, Target, ValueMatch, whole_match,
};
pub use tls::{Purpose, TlsFiles, tls_secret_name};

/// Where `tsk8s gateway` serves its probes and metrics.
pub const ADMIN_PORT: u16 = 9003;
/// A request for this gets its answer once the Gateway has been told to stop, and has finished its requests.
pub const DRAINED_PATH: &str = "/drained";
/// In a volume that both containers have.
pub const SOCKET: &str = "/var/run/tailscale/tailscaled.sock";
