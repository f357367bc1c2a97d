//! Follows one list for as long as it is wanted, through expiry, restarts, refusals and CRDs that come and go.

use super::client::{Cluster, page_size, unreadable};
use crate::api::Object;
use crate::api_error::ApiError;
use crate::text::{printable, with_causes};
use crate::world::Source;
use futures::StreamExt;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::runtime::watcher::{self, watcher};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::time::Duration;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{sleep, timeout};

const LOOK_FOR_CRD_EVERY: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A watch sends nothing until something changes, so one that has not failed within this time is assumed to be open.
const PROBATION: Duration = Duration::from_secs(2);

pub enum Event {
    Changed(Object),
    Deleted(Object),
    /// A list begins. Each of its objects comes as `Changed`, so that there is never a second copy of them all.
    Listing,
    Listed,
    NotInstalled,
    /// True while changes are being missed, and false once the watch works again.
    Broken(bool),
}

/// Stops when dropped.
pub struct Watcher(tokio::task::JoinHandle<()>);

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// An object as text. A parsed tree would take ten times the memory, and kube reads only the version.
#[derive(Clone)]
struct Unparsed {
    meta: ObjectMeta,
    text: Box<RawValue>,
}

impl<'de> Deserialize<'de> for Unparsed {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Outer {
            metadata: Versioned,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Versioned {
            resource_version: Option<String>,
        }
        let text = Box::<RawValue>::deserialize(from)?;
        let outer: Outer = serde_json::from_str(text.get()).map_err(serde::de::Error::custom)?;
        Ok(Unparsed {
            meta: ObjectMeta { resource_version: outer.metadata.resource_version, ..Default::default() },
            text,
        })
    }
}

/// The text may be a Secret's.
impl std::fmt::Debug for Unparsed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }
}

impl kube::Resource for Unparsed {
    type DynamicType = Source;
    type Scope = kube::core::DynamicResourceScope;

    fn kind(source: &Source) -> Cow<'_, str> {
        source.kind.name().into()
    }

    fn group(source: &Source) -> Cow<'_, str> {
        source.kind.group().into()
    }

    fn version(source: &Source) -> Cow<'_, str> {
        source.api_version.rsplit('/').next().unwrap_or_default().into()
    }

    fn plural(source: &Source) -> Cow<'_, str> {
        source.kind.plural().into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.meta
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.meta
    }
}

impl Cluster {
    /// Starts with a list. `tag` comes with each event. Each changed object goes through `keep`.
    pub fn watch(
        &self,
        source: Source,
        keep: impl Fn(Object) -> Object + Send + Sync + 'static,
        tag: u64,
        events: UnboundedSender<(u64, Event)>,
    ) -> Watcher {
        let mut follower = Follower {
            cluster: self.clone(),
            source,
            keep: Box::new(keep),
            tag,
            events,
            failures: 0,
            is_broken: false,
        };
        Watcher(tokio::spawn(async move {
            while !follower.events.is_closed() {
                follower.follow().await;
            }
        }))
    }
}

struct Follower {
    cluster: Cluster,
    source: Source,
    keep: Box<dyn Fn(Object) -> Object + Send + Sync>,
    tag: u64,
    events: UnboundedSender<(u64, Event)>,
    /// The number of failures in a row.
    failures: u32,
    is_broken: bool,
}

impl Follower {
    /// Returns when it is time to begin again with a list. After most errors the watch goes on from where it was.
    async fn follow(&mut self) {
        let (client, Source { kind, namespace, selector, fields, .. }) =
            (self.cluster.client.clone(), self.source.clone());
        let api = match namespace.as_str() {
            "" => kube::Api::<Unparsed>::all_with(client, &self.source),
            namespace => kube::Api::namespaced_with(client, namespace, &self.source),
        };
        let config = watcher::Config::default().labels(&selector).fields(&fields).page_size(page_size(kind));
        let (mut stream, mut is_listing) = (watcher(api, config).boxed(), true);
        loop {
            let limit = if is_listing { self.cluster.deadline } else { PROBATION };
            let next = if is_listing || self.failures > 0 {
                timeout(limit, stream.next()).await
            } else {
                Ok(stream.next().await)
            };
            let api_error = match next {
                Ok(Some(Ok(event))) => {
                    is_listing = matches!(event, watcher::Event::Init | watcher::Event::InitApply(_));
                    match self.pass_on(event) {
                        Ok(()) => continue,
                        Err(api_error) => {
                            is_listing = true;
                            api_error
                        }
                    }
                }
                Ok(Some(Err(error))) => error_of(error),
                Ok(None) => return,
                Err(_) if is_listing => ApiError::timeout(limit),
                Err(_) => {
                    self.recover();
                    continue;
                }
            };
            if api_error.is(404) && is_listing && kind.may_be_absent() {
                self.send(Event::NotInstalled);
                self.recover();
                return sleep(LOOK_FOR_CRD_EVERY).await;
            }
            let pause = self.fail(&api_error, is_listing);
            sleep(pause.mul_f64(1.0 + fastrand::f64() / 4.0)).await;
            // While a watch stays refused, a list now and then is all that keeps the objects current.
            if is_listing || api_error.is(404) || api_error.is(410) || pause == LONGEST_PAUSE {
                return;
            }
        }
    }

    fn pass_on(&mut self, event: watcher::Event<Unparsed>) -> Result<(), ApiError> {
        if matches!(event, watcher::Event::Apply(_) | watcher::Event::Delete(_)) {
            self.recover();
        }
        let parse = |it: Unparsed| Object::parse(self.source.kind, it.text.get()).map_err(|error| unreadable(&error));
        self.send(match event {
            watcher::Event::Init => Event::Listing,
            watcher::Event::InitDone => Event::Listed,
            watcher::Event::Apply(it) | watcher::Event::InitApply(it) => Event::Changed((self.keep)(parse(it)?)),
            watcher::Event::Delete(it) => Event::Deleted(parse(it)?),
        });
        Ok(())
    }

    fn send(&self, event: Event) {
        let _ = self.events.send((self.tag, event));
    }

    /// Returns how long to pause. A single failure is usual, as when the API server restarts.
    fn fail(&mut self, api_error: &ApiError, is_listing: bool) -> Duration {
        self.failures += 1;
        if !self.is_broken && (self.failures > 2 || api_error.is(403)) {
            self.is_broken = true;
            self.send(Event::Broken(true));
            let (verb, plural) = (if is_listing { "list" } else { "watch" }, self.source.kind.plural());
            let place = match self.source.namespace.as_str() {
                "" => "all namespaces".to_owned(),
                namespace => format!("the namespace {namespace}"),
            };
            let fix = match api_error.is(403) {
                true => format!(
                    "; grant `{verb}` on {plural} in {place}, as the roles of `tsk8s manifests --from-cluster` do"
                ),
                false => String::new(),
            };
            tracing::warn!("cannot {verb} {plural}, and will keep trying: {}{fix}", printable(&api_error.to_string()));
        }
        // Trying again at once cannot mend a refusal.
        let doublings = self.failures - 1 + if api_error.is(403) { 3 } else { 0 };
        (FIRST_PAUSE * (1 << doublings.min(8))).min(LONGEST_PAUSE)
    }

    fn recover(&mut self) {
        self.failures = 0;
        if std::mem::take(&mut self.is_broken) {
            self.send(Event::Broken(false));
            tracing::info!("watching {} again", self.source.kind.plural());
        }
    }
}

fn error_of(error: watcher::Error) -> ApiError {
    use watcher::Error::{InitialListFailed, NoResourceVersion, WatchError, WatchFailed, WatchStartFailed};
    let error = match error {
        WatchError(status) => kube::Error::Api(status),
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => error,
        NoResourceVersion => return ApiError::unanswered("the reply has no resourceVersion"),
    };
    match error {
        kube::Error::Api(status) => ApiError::http(status.code, crate::text::cut(&status.message, 1000)),
        kube::Error::SerdeError(error) => unreadable(&error),
        error => ApiError::unanswered(with_causes(&error)),
    }
}
