//! As much of an API server and its controllers as the engine can tell apart, with faults on request.

use super::fakes::proxy;
use super::fakes::tailnet::{Tailnet, number};
use crate::api::{Key, Kind, Object, Part};
use crate::api_error::ApiError;
use crate::cluster::List;
use crate::engine::Remote;
use crate::json::{Json, drop_nulls};
use crate::shutdown::{Interruption, Shutdown};
use crate::tailscale::Transport;
use crate::world::{Ownership, ReadGap, Source, World, classify, trim};
use serde_json::{Value, json};
use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::task::Poll;

#[derive(Default)]
pub struct Memory {
    pub objects: RefCell<BTreeMap<Key, Value>>,
    /// By the name of their Tailnet resource.
    tailnets: RefCell<BTreeMap<String, Tailnet>>,
    /// Each write that took effect, on either side.
    pub writes: RefCell<Vec<String>>,
    pub reads: RefCell<Vec<String>>,
    /// Requests whose description holds this text get this status and message.
    pub faults: RefCell<Vec<(&'static str, u16, &'static str)>>,
    /// Calls to Tailscale whose description, with a final space, holds this text take effect and then get this reply.
    pub odd_replies: RefCell<Vec<(&'static str, u16, Value)>>,
    /// Rewrites each StatefulSet that is stored, as a mutating webhook does.
    pub webhook: Cell<Option<fn(&mut Value)>>,
    pub client: RefCell<Option<String>>,
    pub resolver_config: RefCell<Option<String>>,
    /// The run dies after this many half-steps: before a write, after it, before the next.
    pub fuse: Cell<Option<usize>>,
    pub killed: RefCell<Shutdown>,
    /// Requests whose description holds this text take effect, and get no reply for as long as it is here.
    pub hangs: RefCell<Vec<&'static str>>,
    /// Has each request and each reply take a random number of polls.
    pub delays: RefCell<Option<fastrand::Rng>>,
    /// What watches have yet to tell, once a test has asked for that: each object, and whether it was deleted.
    pub events: RefCell<Option<Vec<(Object, bool)>>>,
    pub pods_are_pending: Cell<bool>,
    pub is_read_only: Cell<bool>,
    pub lacks_credentials: Cell<bool>,
    pub hosts: RefCell<BTreeMap<String, Vec<Ipv4Addr>>>,
    /// `None` is a run outside the cluster.
    pub probes_pass: Cell<Option<bool>>,
    /// Every object is created at this time, so that no test depends on when a second ends.
    started: RefCell<Option<jiff::Timestamp>>,
    version: Cell<u64>,
    incarnations: RefCell<BTreeMap<Key, u32>>,
}

impl Memory {
    pub fn tailnet_named(&self, name: &str) -> RefMut<'_, Tailnet> {
        RefMut::map(self.tailnets.borrow_mut(), |all| {
            all.entry(name.to_owned()).or_insert_with(|| Tailnet::named(name))
        })
    }

    pub fn start_at(&self, time: &str) {
        self.started.replace(time.parse().ok());
    }

    #[track_caller]
    fn assert_meant_for(&self, tailnet: &str, text: &str) {
        for other in self.tailnets.borrow().values().filter(|other| other.name != tailnet) {
            assert!(!other.is_named_in(text), "`{text}` is of the tailnet {:?}, and went to {tailnet:?}", other.name);
        }
    }

    /// The tailnet that a Pod's resource names. `None` once the resource is gone.
    fn tailnet_for(&self, pod: &Value) -> Option<String> {
        let (workload, _) = pod.text("metadata.name").rsplit_once('-')?;
        let objects = self.objects.borrow();
        let workload = objects.get(&Kind::StatefulSet.key("tailscale", workload))?;
        let parent = match classify(&Object::from_value(Kind::StatefulSet, workload.clone()), "tailscale") {
            Ownership::Child(parent, _) => objects.get(&parent)?,
            _ => return None,
        };
        Some(parent.text("spec.tailnet").to_owned())
    }

    fn run_container(&self, pod: &Value) {
        let Some(tailnet) = self.tailnet_for(pod) else { return };
        let secrets = self.all(Kind::Secret);
        self.assert_meant_for(&tailnet, proxy::config_of(pod, &secrets).text("AuthKey"));
        let patches = proxy::run(pod, &secrets, &self.all(Kind::ConfigMap), &mut self.tailnet_named(&tailnet));
        for (secret, data) in patches {
            self.edit(&Kind::Secret.key("tailscale", &secret), &json!({"data": data}));
        }
    }

    fn store(&self, key: &Key, mut object: Value) -> Object {
        drop_nulls(&mut object);
        if let (Kind::StatefulSet, Some(webhook)) = (key.kind, self.webhook.get()) {
            webhook(&mut object);
        }
        if key.kind == Kind::StatefulSet {
            let held = self.objects.borrow().get(key).cloned().unwrap_or_default();
            let generation =
                held["metadata"]["generation"].as_u64().unwrap_or(0) + u64::from(held["spec"] != object["spec"]);
            object.put("metadata.generation", generation);
        }
        let has_changed = self.objects.borrow().get(key) != Some(&object);
        if has_changed {
            self.version.set(self.version.get() + 1);
            object.put("metadata.resourceVersion", self.version.get().to_string());
        }
        let stored = Object::from_value(key.kind, object.clone());
        let is_gone = stored.is_deleting() && stored.meta.finalizers.is_empty();
        if let Some(events) = self.events.borrow_mut().as_mut().filter(|_| has_changed) {
            events.push((stored.clone(), is_gone));
        }
        match is_gone {
            true => self.objects.borrow_mut().remove(key),
            false => self.objects.borrow_mut().insert(key.clone(), object),
        };
        stored
    }

    pub fn insert(&self, kind: Kind, mut object: Value) -> Object {
        let key = kind.key(object.text("metadata.namespace"), object.text("metadata.name"));
        let incarnation = *self
            .incarnations
            .borrow_mut()
            .entry(key.clone())
            .and_modify(|count| *count += u32::from(kind.is_parent()))
            .or_default();
        let [a, b, c, d] =
            number(&format!("{key}{incarnation}{}", object["metadata"]["annotations"]["template"])).to_be_bytes();
        object.put("metadata.uid", format!("uid-{a:x}-{b:x}-{c:x}-{d:x}"));
        object.put(
            "metadata.creationTimestamp",
            format!("{:.0}", self.started.borrow_mut().get_or_insert_with(jiff::Timestamp::now)),
        );
        object.put("metadata.generation", kind.is_custom().then_some(1));
        if kind == Kind::Service
            && object.text("spec.clusterIP").is_empty()
            && object.text("spec.type") != "ExternalName"
        {
            let mut addresses = vec![format!("10.96.{c}.{}", d | 1), format!("fd00:96::1{c:02x}:1{d:02x}")];
            addresses.truncate(if object.text("spec.ipFamilyPolicy").ends_with("DualStack") { 2 } else { 1 });
            object.put("spec.clusterIP", addresses[0].as_str());
            object.put("spec.clusterIPs", addresses);
        }
        self.store(&key, object)
    }

    pub fn edit(&self, key: &Key, patch: &Value) {
        let mut object = self.objects.borrow().get(key).unwrap_or_else(|| panic!("{key} does not exist")).clone();
        json_patch::merge(&mut object, patch);
        if key.kind.is_custom() && patch.get("spec").is_some() {
            object["metadata"]["generation"] = (object["metadata"]["generation"].as_i64().unwrap() + 1).into();
        }
        self.store(key, object);
    }

    pub fn remove(&self, key: &Key) {
        if self.objects.borrow().contains_key(key) {
            self.edit(key, &json!({"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}}));
        }
    }

    fn all(&self, kind: Kind) -> proxy::Objects {
        self.objects
            .borrow()
            .iter()
            .filter(|(key, _)| key.kind == kind)
            .map(|(key, object)| (key.name.to_string(), object.clone()))
            .collect()
    }

    /// Takes away the Pods and StatefulSets that were told to go. Returns whether there were any.
    pub fn finish_deletions(&self) -> bool {
        let (before, workloads) = (self.objects.borrow().len(), self.all(Kind::StatefulSet));
        let is_leaving = |workload: &Value| !workload.at("metadata.deletionTimestamp").is_null();
        for name in self.all(Kind::Pod).into_keys() {
            let Some((workload, ordinal)) = name.rsplit_once('-') else { continue };
            if workloads
                .get(workload)
                .is_none_or(|it| is_leaving(it) || it["spec"]["replicas"].as_u64() <= ordinal.parse().ok())
            {
                self.remove(&Kind::Pod.key("tailscale", &name));
            }
        }
        for (name, _) in workloads.iter().filter(|(_, workload)| is_leaving(workload)) {
            self.edit(&Kind::StatefulSet.key("tailscale", name), &json!({"metadata": {"finalizers": null}}));
        }
        before != self.objects.borrow().len()
    }

    /// One turn of the StatefulSet controller, the garbage collector and the kubelet. Returns whether any acted.
    pub fn let_controllers_act(&self) -> bool {
        let before = (self.version.get(), self.objects.borrow().len());
        self.finish_deletions();
        let mut wanted_pods = BTreeMap::new();
        for (name, workload) in
            self.all(Kind::StatefulSet).into_iter().filter(|(_, it)| it.at("metadata.deletionTimestamp").is_null())
        {
            let template = workload.at("spec.template");
            let (revision, mut labels) =
                (number(&template.to_string()).to_string(), template["metadata"]["labels"].clone());
            labels["controller-revision-hash"] = revision.as_str().into();
            for ordinal in 0..workload["spec"]["replicas"].as_u64().unwrap() {
                let annotations = json!({"template": revision});
                let meta = json!({"name": format!("{name}-{ordinal}"), "namespace": "tailscale", "labels": labels, "annotations": annotations});
                wanted_pods.insert(format!("{name}-{ordinal}"), json!({"metadata": meta, "spec": template["spec"]}));
            }
            let ready = if self.pods_are_pending.get() { &json!(0) } else { &workload["spec"]["replicas"] };
            let status = json!({"readyReplicas": ready, "observedGeneration": workload["metadata"]["generation"], "updateRevision": revision});
            self.edit(&Kind::StatefulSet.key("tailscale", &name), &json!({"status": status}));
        }
        for (name, pod) in
            self.all(Kind::Pod).into_iter().filter(|(_, pod)| !pod["metadata"]["annotations"]["template"].is_null())
        {
            // The real controller never replaces a Pod that is not ready.
            let stays = |wanted: &Value| {
                wanted["metadata"]["annotations"] == pod["metadata"]["annotations"] || cannot_start(&pod)
            };
            if wanted_pods.get(&name).is_some_and(stays) {
                wanted_pods.remove(&name);
            } else {
                self.remove(&Kind::Pod.key("tailscale", &name));
            }
        }
        wanted_pods.into_values().for_each(|pod| drop(self.insert(Kind::Pod, pod)));
        for (key, object) in self.objects.clone().into_inner() {
            let is_alive =
                |owner: &Value| self.objects.borrow().values().any(|it| it["metadata"]["uid"] == owner["uid"]);
            if !object.items("metadata.ownerReferences").iter().all(is_alive) {
                self.remove(&key);
            }
        }
        for (name, pod) in self
            .all(Kind::Pod)
            .into_iter()
            .filter(|(_, pod)| !self.pods_are_pending.get() && pod["metadata"].get("annotations").is_some())
        {
            if cannot_start(&pod) {
                let waiting = json!({"name": "tailscale", "state": {"waiting": {"reason": "ImagePullBackOff"}}});
                self.edit(&Kind::Pod.key("tailscale", &name), &json!({"status": {"containerStatuses": [waiting]}}));
                continue;
            }
            if pod.get("status").is_none() {
                self.edit(&Kind::Pod.key("tailscale", &name), &json!({"status": proxy::running_status(&pod)}));
            }
            self.run_container(&pod);
        }
        before != (self.version.get(), self.objects.borrow().len())
    }

    fn injected(&self, request: &str) -> Result<(), ApiError> {
        self.faults
            .borrow()
            .iter()
            .find(|(part, ..)| request.contains(part))
            .map_or(Ok(()), |(_, status, message)| Err(ApiError::http(*status, *message)))
    }

    fn read(&self, request: String) -> Result<(), ApiError> {
        self.injected(&request).map(|()| self.reads.borrow_mut().push(request))
    }

    async fn travel(&self) {
        let mut polls =
            self.delays.borrow_mut().as_mut().map_or(0, |rng| if rng.u8(..10) == 0 { 30 } else { rng.u8(..3) });
        pend_while(|| polls.checked_sub(1).map(|fewer| polls = fewer).is_some()).await;
    }

    async fn reply<T>(&self, request: &str, reply: T) -> T {
        pend_while(|| self.hangs.borrow().iter().any(|part| request.contains(part))).await;
        self.travel().await;
        reply
    }

    async fn burn_fuse(&self) {
        if self.fuse.replace(self.fuse.get().and_then(|left| left.checked_sub(1))) == Some(0) {
            self.killed.borrow().request(Interruption::Signal("SIGKILL"));
        }
        if self.killed.borrow().reason().is_some() {
            std::future::pending().await
        }
    }

    async fn write<T>(&self, request: String, effect: impl FnOnce() -> Result<T, ApiError>) -> Result<T, ApiError> {
        assert!(!self.is_read_only.get(), "a read-only run tried to {request}");
        self.burn_fuse().await;
        self.travel().await;
        self.injected(&request)?;
        let done = effect()?;
        self.writes.borrow_mut().push(request.clone());
        self.burn_fuse().await;
        self.reply(&request, Ok(done)).await
    }

    fn guarded(&self, key: &Key, expected: &Value) -> Result<Value, ApiError> {
        let held = self.objects.borrow().get(key).cloned().ok_or(ApiError::http(404, "not found"))?;
        let holds = |field| expected.get(field).is_none_or(|value| *value == held["metadata"][field]);
        if holds("uid") && holds("resourceVersion") { Ok(held) } else { Err(ApiError::http(409, "conflict")) }
    }
}

fn cannot_start(pod: &Value) -> bool {
    pod.text("spec.containers.0.image").contains("typo")
}

async fn pend_while(mut is_pending: impl FnMut() -> bool) {
    std::future::poll_fn(|context| {
        if !is_pending() {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// The API of the tailnet with this name.
struct TailnetApi<'a>(&'a Memory, String);

impl Transport for TailnetApi<'_> {
    async fn call(&self, method: http::Method, path: &str, body: Option<&Value>) -> Result<bytes::Bytes, ApiError> {
        let (TailnetApi(memory, name), path) = (self, path.trim_end_matches("?fields=all"));
        memory.assert_meant_for(name, path);
        let request = if name.is_empty() { format!("{method} {path}") } else { format!("{method} {path} on {name}") };
        let odd = memory.odd_replies.borrow().iter().find(|(part, ..)| format!("{request} ").contains(part)).cloned();
        let answer = || {
            let usual = memory.tailnet_named(name).answer(method.as_str(), path, body.unwrap_or(&Value::Null));
            match odd.map_or(usual, |(_, status, reply)| (status, reply)) {
                (200, reply) => Ok(reply.to_string().into()),
                (status, reply) => {
                    let status = http::StatusCode::from_u16(status).unwrap();
                    Err(ApiError::from_reply(status, &Default::default(), reply.to_string().as_bytes()))
                }
            }
        };
        if method == http::Method::GET {
            memory.reply(&request, memory.read(request.clone()).and_then(|()| answer())).await
        } else {
            memory.write(request, answer).await
        }
    }
}

impl Remote for Memory {
    fn configure(&self, _: &World) -> Vec<String> {
        Vec::new()
    }

    fn tailnet(&self, name: &str) -> Result<impl Transport, ReadGap> {
        if self.lacks_credentials.get() {
            Err(ReadGap::unchecked("the tailnet"))
        } else {
            Ok(TailnetApi(self, name.to_owned()))
        }
    }

    fn client_id(&self, _: &str) -> Option<String> {
        self.client.borrow().clone()
    }

    fn resolver_config(&self) -> Option<String> {
        self.resolver_config.borrow().clone()
    }

    async fn dry_run(&self, key: &Key, exists: bool, body: &Value) -> Result<(), ApiError> {
        self.injected(&format!("{} {key}", if exists { "update" } else { "create" }))?;
        if exists { self.guarded(key, &body["metadata"]).map(drop) } else { Ok(()) }
    }

    fn is_read_only(&self) -> bool {
        self.is_read_only.get()
    }

    async fn list(&self, source: &Source) -> Result<Option<List>, ApiError> {
        match self.read(format!("list {} {}", source.kind.plural(), source.selector)) {
            Err(error) if error.is(404) => return Ok(None),
            result => result?,
        }
        let kind = match source.kind {
            Kind::BackendSlice => Kind::EndpointSlice,
            Kind::RouteNamespace => Kind::Namespace,
            Kind::TlsSecret => Kind::Secret,
            Kind::CaBundle => Kind::ConfigMap,
            kind => kind,
        };
        let is_listed =
            |key: &Key| key.kind == kind && (source.namespace.is_empty() || *key.namespace == source.namespace);
        let listed = |(_, object): (_, &Value)| trim(Object::from_value(source.kind, object.clone()), "tailscale");
        let objects: Vec<Object> = self.objects.borrow().iter().filter(|(key, _)| is_listed(key)).map(listed).collect();
        Ok(Some(List { objects, version: self.version.get().to_string() }))
    }

    async fn get(&self, key: &Key) -> Result<Option<Object>, ApiError> {
        self.read(format!("get {key}"))?;
        let found = self.objects.borrow().get(key).map(|object| Object::from_value(key.kind, object.clone()));
        self.reply("get", Ok(found)).await
    }

    async fn create(&self, kind: Kind, object: &Value) -> Result<Object, ApiError> {
        let key = kind.key(object.text("metadata.namespace"), object.text("metadata.name"));
        let exists = || self.objects.borrow().contains_key(&key);
        self.write(format!("create {key}"), || {
            if exists() { Err(ApiError::http(409, "exists")) } else { Ok(self.insert(kind, object.clone())) }
        })
        .await
    }

    async fn patch(&self, key: &Key, part: Part, patch: &Value) -> Result<Object, ApiError> {
        assert!(patch.at("metadata.resourceVersion").is_string(), "an unguarded patch of {key}");
        assert_eq!(patch.get("status").is_some(), part == Part::Status, "{key}");
        let effect = || {
            let mut object = self.guarded(key, &patch["metadata"])?;
            json_patch::merge(&mut object, patch);
            Ok(self.store(key, object))
        };
        self.write(format!("update {key}{}", part.suffix()), effect).await
    }

    async fn delete(&self, key: &Key, preconditions: Value, _: Option<u32>) -> Result<Option<Object>, ApiError> {
        assert!(preconditions["uid"].is_string(), "an unguarded delete of {key}");
        let effect = || {
            self.guarded(key, &preconditions)?;
            if key.kind == Kind::StatefulSet {
                self.edit(key, &json!({"metadata": {"finalizers": ["foregroundDeletion"]}}));
            }
            self.remove(key);
            Ok(self.objects.borrow().get(key).map(|object| Object::from_value(key.kind, object.clone())))
        };
        self.write(format!("delete {key}"), effect).await
    }

    async fn resolve(&self, host: &str) -> Option<Vec<Ipv4Addr>> {
        self.hosts.borrow().get(host).cloned()
    }

    async fn probe(&self, _: &str, _: &str, _: u32) -> Option<bool> {
        self.probes_pass.get()
    }
}
