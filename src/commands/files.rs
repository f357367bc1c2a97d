//! Reads both revisions of the manifests.

use crate::api::Key;
use crate::engine::Live;
use crate::input::{Request, Revisions};
use anyhow::Result;
use serde_json::Value;
use std::sync::mpsc;

/// The files may refer to objects that only the cluster holds. Without `live` those stay unknown.
pub async fn read(request: Request, live: Option<&Live>) -> Result<Revisions> {
    // Reading blocks, so it has threads of its own, while this one answers their questions to the cluster.
    let (questions, mut asked) = tokio::sync::mpsc::unbounded_channel::<(Key, mpsc::Sender<Option<Value>>)>();
    let has_cluster = live.is_some();
    let reading = tokio::task::spawn_blocking(move || {
        let fetch = |key: &Key| {
            let (reply, answer) = mpsc::channel();
            has_cluster.then(|| questions.send((key.clone(), reply)))?.ok()?;
            answer.recv().ok()?
        };
        Revisions::read(&request, &fetch)
    });
    let mut known = std::collections::HashMap::new();
    while let (Some((key, reply)), Some(live)) = (asked.recv().await, live) {
        if !known.contains_key(&key) {
            known.insert(key.clone(), live.cluster.get(&key).await.ok().flatten().map(|object| object.to_value()));
        }
        let _ = reply.send(known[&key].clone());
    }
    Ok(reading.await??)
}
