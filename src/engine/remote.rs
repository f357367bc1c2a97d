//! What the engine needs of the world outside, which tests supply from memory.

use crate::api::{Key, Kind, Object, Part};
use crate::api_error::ApiError;
use crate::cluster::List;
use crate::tailscale::Transport;
use crate::world::{ReadGap, Source, World};
use serde_json::Value;
use std::net::Ipv4Addr;

/// Everything outside the process: one cluster and its tailnets.
pub trait Remote {
    /// Takes the tailnets' addresses and credentials from `world`. Returns the names of those that changed.
    fn configure(&self, world: &World) -> Vec<String>;
    /// The ID of a tailnet's credentials, if they have one.
    fn client_id(&self, tailnet: &str) -> Option<String>;
    /// The text of `/etc/resolv.conf`, if this process runs in the cluster.
    fn resolver_config(&self) -> Option<String>;
    fn tailnet(&self, name: &str) -> Result<impl Transport, ReadGap>;
    /// What may not be read is then unchecked, and not a failure.
    fn is_read_only(&self) -> bool;

    /// Trimmed objects, or `None` if the kind is not installed.
    async fn list(&self, source: &Source) -> Result<Option<List>, ApiError>;
    async fn get(&self, key: &Key) -> Result<Option<Object>, ApiError>;
    async fn create(&self, kind: Kind, object: &Value) -> Result<Object, ApiError>;
    async fn patch(&self, key: &Key, part: Part, patch: &Value) -> Result<Object, ApiError>;
    /// Asks whether the API server would take a patch, or with `exists` false a new object. Nothing is stored.
    async fn dry_run(&self, key: &Key, exists: bool, body: &Value) -> Result<(), ApiError>;
    async fn delete(
        &self,
        key: &Key,
        preconditions: Value,
        grace_seconds: Option<u32>,
    ) -> Result<Option<Object>, ApiError>;

    async fn resolve(&self, host: &str) -> Option<Vec<Ipv4Addr>>;
    /// Whether a request to `url` reaches a healthy Pod at `pod_ip`. `None` from outside the cluster.
    async fn probe(&self, url: &str, pod_ip: &str, attempts: u32) -> Option<bool>;
}
