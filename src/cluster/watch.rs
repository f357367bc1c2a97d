//! Follows one list for as long as it is wanted, through expiry, restarts and CRDs that come and go.

use super::client::{Cluster, List, query, unreadable};
use crate::api::Object;
use crate::fault::{Fault, escaped};
use crate::text::{printable, with_causes};
use crate::world::Source;
use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::time::Duration;
use tokio::sync::mpsc::UnboundedSender;

/// The server ends a watch after this long, so a longer silence means a dead connection.
const WATCH_LENGTH: Duration = Duration::from_secs(270);
const LOOK_FOR_CRD_EVERY: Duration = Duration::from_secs(5);

pub enum Event {
    Changed(Object),
    Deleted(Object),
    /// `None` if the kind is not installed.
    Listed(Source, Option<List>),
}

/// Stops when dropped.
pub struct Watcher(tokio::task::JoinHandle<()>);

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.abort();
    }
}

#[derive(Deserialize)]
struct Line<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

impl Cluster {
    /// Starts with a list unless `version` is that of one.
    pub fn watch(
        &self,
        source: Source,
        mut version: Option<String>,
        keep: impl Fn(Object) -> Object + Send + Sync + 'static,
        events: UnboundedSender<Event>,
    ) -> Watcher {
        let cluster = self.clone();
        Watcher(tokio::spawn(async move {
            let (mut failures, mut is_absent) = (0u32, false);
            while !events.is_closed() {
                let step = match &mut version {
                    Some(version) => {
                        let silence = tokio::time::timeout(
                            WATCH_LENGTH + cluster.deadline,
                            cluster.follow(&source, version, &keep, &events),
                        );
                        silence.await.unwrap_or_else(|_| Err(Fault::timeout(WATCH_LENGTH)))
                    }
                    None => cluster.list(&source, &keep).await.map(|list| {
                        version = list.as_ref().map(|list| list.version.clone());
                        if !std::mem::replace(&mut is_absent, list.is_none()) || list.is_some() {
                            let _ = events.send(Event::Listed(source.clone(), list));
                        }
                    }),
                };
                let pause = match step {
                    Ok(()) if is_absent => LOOK_FOR_CRD_EVERY,
                    Ok(()) => {
                        failures = 0;
                        Duration::from_millis(20)
                    }
                    Err(fault) => {
                        failures += 1;
                        version = None;
                        if failures == 2 {
                            tracing::warn!(
                                "cannot watch {}, and will keep trying: {}",
                                source.kind.plural(),
                                printable(&fault.to_string())
                            );
                        }
                        Duration::from_millis((125 << failures.min(5)) + fastrand::u64(..250))
                    }
                };
                tokio::time::sleep(pause).await;
            }
        }))
    }

    async fn follow(
        &self,
        source: &Source,
        version: &mut String,
        keep: impl Fn(Object) -> Object,
        events: &UnboundedSender<Event>,
    ) -> Result<(), Fault> {
        let path = format!(
            "{}&watch=1&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
            query(source),
            WATCH_LENGTH.as_secs(),
            escaped(version)
        );
        let opened =
            tokio::time::timeout(self.deadline, self.send(&http::Method::GET, Some(source.kind), &path, None)).await;
        let mut body = opened.map_err(|_| Fault::timeout(self.deadline))??.into_body();
        let mut buffer = Vec::new();
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|error| Fault::unanswered(with_causes(&error)))?;
            buffer.extend_from_slice(frame.data_ref().map_or(&[][..], |data| data));
            let complete = buffer.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
            for line in buffer[..complete].split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
                let line: Line = serde_json::from_slice(line).map_err(|error| unreadable(&error))?;
                if line.r#type == "ERROR" {
                    return Err(Fault::unanswered("the watch expired"));
                }
                let object = Object::parse(source.kind, line.object.get()).map_err(|error| unreadable(&error))?;
                version.clone_from(&object.meta.resource_version);
                let _ = match line.r#type {
                    "BOOKMARK" => continue,
                    "DELETED" => events.send(Event::Deleted(object)),
                    _ => events.send(Event::Changed(keep(object))),
                };
            }
            buffer.drain(..complete);
        }
        Ok(())
    }
}
