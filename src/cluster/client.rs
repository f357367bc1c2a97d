//! Requests to the API server, each with a deadline.

use crate::api::{Key, Kind, Object, Part};
use crate::api_error::{ApiError, Repeat, escaped, with_retries, within};
use crate::json::Json;
use crate::text::with_causes;
use crate::world::Source;
use bytes::Bytes;
use http::Method;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use std::time::Duration;

#[derive(Clone)]
pub struct Cluster {
    pub client: kube::Client,
    pub config: kube::Config,
    /// Running in a Pod, where cluster names and addresses can be reached.
    pub is_inside: bool,
    pub deadline: Duration,
}

pub struct List {
    pub objects: Vec<Object>,
    pub version: String,
}

#[derive(Deserialize)]
struct Page<'a> {
    metadata: PageMeta,
    #[serde(borrow, default)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageMeta {
    resource_version: String,
    r#continue: String,
}

fn collection(kind: Kind, namespace: &str) -> String {
    collection_in(kind.api_version(), kind, namespace)
}

fn collection_in(api_version: &str, kind: Kind, namespace: &str) -> String {
    let root = if kind.group().is_empty() { "api" } else { "apis" };
    let scope = if namespace.is_empty() { String::new() } else { format!("/namespaces/{}", escaped(namespace)) };
    format!("/{root}/{api_version}{scope}/{}", kind.plural())
}

pub fn path(key: &Key) -> String {
    format!("{}/{}", collection(key.kind, &key.namespace), escaped(&key.name))
}

/// For about half a megabyte, since several pages are in memory at once.
pub(super) fn page_size(kind: Kind) -> u32 {
    if kind == Kind::Service { 500 } else { 125 }
}

fn query(source: &Source) -> String {
    let fields =
        if source.fields.is_empty() { String::new() } else { format!("&fieldSelector={}", escaped(&source.fields)) };
    format!(
        "{}?labelSelector={}{fields}",
        collection_in(source.api_version, source.kind, &source.namespace),
        escaped(&source.selector)
    )
}

/// serde's own messages quote the text, which may be a Secret's.
pub(super) fn unreadable(error: &serde_json::Error) -> ApiError {
    ApiError::unanswered(if error.is_eof() { "the reply was cut short" } else { "the reply is not the expected JSON" })
}

fn parse(kind: Kind, body: &[u8]) -> Result<Object, ApiError> {
    Object::parse(kind, &String::from_utf8_lossy(body)).map_err(|error| unreadable(&error))
}

fn content_type(method: &Method, kind: Option<Kind>) -> &'static str {
    match (method, kind) {
        // Merges a Pod's conditions by type, so that the kubelet's are never overwritten.
        (&Method::PATCH, Some(Kind::Pod)) => "application/strategic-merge-patch+json",
        (&Method::PATCH, _) => "application/merge-patch+json",
        _ => "application/json",
    }
}

/// A rejection can quote the object.
fn without_data(message: &str) -> String {
    let is_data = |word: &str| {
        word.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| run.len() > 40)
            || (word.contains("data") && word.len() > 40)
    };
    Vec::from_iter(message.split(' ').map(|word| if is_data(word) { "(hidden)" } else { word })).join(" ")
}

impl Cluster {
    /// `kind` is that of the objects at `path`, if they are of one that tsk8s reads.
    async fn send(
        &self,
        method: &Method,
        kind: Option<Kind>,
        path: &str,
        body: Option<&Value>,
    ) -> Result<http::Response<kube::client::Body>, ApiError> {
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header("content-type", content_type(method, kind))
            .header("accept", "application/json");

        let request = request.body(body.map(|body| body.to_string().into_bytes()).unwrap_or_default().into());
        let reply = self.client.send(request.map_err(|error| ApiError::local(error.to_string()))?).await;
        let reply = reply.map_err(|error| {
            ApiError::unanswered(format!("no reply from {}: {}", self.config.cluster_url, with_causes(&error)))
        })?;
        tracing::debug!("{method} {path}: {}", reply.status());
        if reply.status().is_success() {
            return Ok(reply);
        }
        let (head, body) = reply.into_parts();
        let mut api_error =
            ApiError::from_reply(head.status, &head.headers, &body.collect_bytes().await.unwrap_or_default());
        if kind == Some(Kind::Secret) {
            api_error.message = without_data(&api_error.message);
        }
        Err(api_error)
    }

    /// `read` is part of each attempt, so that a garbled reply is retried too.
    async fn exchange<T>(
        &self,
        method: Method,
        kind: Option<Kind>,
        path: &str,
        body: Option<&Value>,
        read: impl Fn(Bytes) -> Result<T, ApiError>,
    ) -> Result<T, ApiError> {
        let attempt =
            || async {
                let reply = self.send(&method, kind, path, body).await?.into_body().collect_bytes().await;
                read(reply.map_err(|error| {
                    ApiError::unanswered(format!("the reply was cut short: {}", with_causes(&error)))
                })?)
            };
        with_retries(Repeat::Freely, || within(self.deadline, attempt())).await
    }

    pub async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value, ApiError> {
        self.exchange(method, None, path, body, |reply| {
            serde_json::from_slice(&reply).map_err(|error| unreadable(&error))
        })
        .await
    }

    pub async fn get(&self, key: &Key) -> Result<Option<Object>, ApiError> {
        absent_if_404(
            self.exchange(Method::GET, Some(key.kind), &path(key), None, |reply| parse(key.kind, &reply)).await,
        )
    }

    /// `None` if the kind is not installed. Each object goes through `keep` as its page arrives.
    pub async fn list(&self, source: &Source, keep: impl Fn(Object) -> Object) -> Result<Option<List>, ApiError> {
        let limit = page_size(source.kind);
        let (mut objects, mut token) = (Vec::new(), String::new());
        loop {
            let path = format!("{}&limit={limit}&continue={}", query(source), escaped(&token));
            let page = self.exchange(Method::GET, Some(source.kind), &path, None, |reply| {
                let page: Page = serde_json::from_slice(&reply).map_err(|error| unreadable(&error))?;
                let items = page
                    .items
                    .unwrap_or_default()
                    .into_iter()
                    .map(|item| Object::parse(source.kind, item.get()).map(&keep));
                Ok((items.collect::<Result<Vec<_>, _>>().map_err(|error| unreadable(&error))?, page.metadata))
            });
            let (mut items, meta) = match page.await {
                Err(api_error) if api_error.is(404) && source.kind.may_be_absent() && token.is_empty() => {
                    return Ok(None);
                }
                page => page?,
            };
            objects.append(&mut items);
            if meta.r#continue.is_empty() {
                return Ok(Some(List { objects, version: meta.resource_version }));
            }
            token = meta.r#continue;
        }
    }

    pub async fn create(&self, kind: Kind, object: &Value) -> Result<Object, ApiError> {
        let path = format!("{}?fieldManager=tsk8s", collection(kind, object.text("metadata.namespace")));
        self.exchange(Method::POST, Some(kind), &path, Some(object), |reply| parse(kind, &reply)).await
    }

    pub async fn patch(&self, key: &Key, part: Part, patch: &Value) -> Result<Object, ApiError> {
        let path = format!("{}{}?fieldManager=tsk8s", path(key), part.suffix());
        self.exchange(Method::PATCH, Some(key.kind), &path, Some(patch), |reply| parse(key.kind, &reply)).await
    }

    /// A dry run of a patch, or of a creation. Admission and quotas have their say.
    pub async fn dry_run(&self, key: &Key, exists: bool, body: &Value) -> Result<(), ApiError> {
        let (method, path) =
            if exists { (Method::PATCH, path(key)) } else { (Method::POST, collection(key.kind, &key.namespace)) };
        let path = format!("{path}?fieldManager=tsk8s&dryRun=All");
        self.exchange(method, Some(key.kind), &path, Some(body), |_| Ok(())).await
    }

    /// Returns the object if it lingers.
    pub async fn delete(
        &self,
        key: &Key,
        preconditions: Value,
        grace_seconds: Option<u32>,
    ) -> Result<Option<Object>, ApiError> {
        let propagation = if key.kind.is_workload() { "Foreground" } else { "Background" };
        let options = json!({"preconditions": preconditions, "propagationPolicy": propagation, "gracePeriodSeconds": grace_seconds});
        let reply = absent_if_404(
            self.exchange(Method::DELETE, Some(key.kind), &path(key), Some(&options), |reply| parse(key.kind, &reply))
                .await,
        )?;
        Ok(reply.filter(|object| object.is_deleting() && !object.meta.finalizers.is_empty()))
    }
}

fn absent_if_404<T>(reply: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match reply {
        Err(api_error) if api_error.is(404) => Ok(None),
        reply => reply.map(Some),
    }
}
