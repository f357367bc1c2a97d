//! The whole engine against a cluster in memory: fast enough to try every crash point and many generated clusters.

#[path = "../../../tests/fakes/mod.rs"]
mod fakes;

mod access;
mod classes;
mod closing;
mod crashes;
mod disowning;
mod draining;
mod files;
mod fuzz;
mod gateway_routes;
mod gateways;
mod groups;
mod headscale;
mod health;
mod keys;
mod kinds;
mod limits;
mod losses;
mod memory;
mod names;
mod newer;
mod pinned;
mod properties;
mod reclaim;
mod removal;
mod retags;
mod rights;
mod rollouts;
mod rules;
mod services;
mod stuck;
mod tailnets;
mod tenants;
mod unprivileged;
mod warnings;
mod watching;

use super::{Writer, observe, preview};
use crate::api::{Key, Kind};
use crate::json::Json;
use crate::plan::{Cleanup, Options, Plan};
use crate::reconcilers::ResourceState;
use crate::render::{self, Report};
use crate::settings::{DEFINITIONS, Origin, Overrides};
use crate::shutdown::Shutdown;
use crate::world::World;
use fakes::tailnet::Tailnet;
use memory::Memory;
use serde_json::{Value, json};
use std::cell::RefMut;
use std::time::Duration;

struct Lab {
    memory: Memory,
    overrides: Overrides,
    options: Options,
    /// Added to the clock of each run.
    later: Duration,
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    thread_local!(static RUNTIME: tokio::runtime::Runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap());
    RUNTIME.with(|runtime| runtime.block_on(work))
}

fn key(text: &str) -> Key {
    let parts: Vec<&str> = text.split('/').collect();
    Kind::named(parts[0]).unwrap().key(if parts.len() == 3 { parts[1] } else { "tailscale" }, parts[parts.len() - 1])
}

const EXAMPLES: [&str; 12] = [
    "service",
    "proxyclass",
    "ingress",
    "connector",
    "recorder",
    "peerrelay",
    "dnsconfig",
    "tailnet",
    "proxygrouppolicy",
    "proxygroup-egress",
    "proxygroup-ingress",
    "proxygroup-kube-apiserver",
];

fn example(name: &str) -> String {
    std::fs::read_to_string(format!("{}/examples/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn exposed(name: &str, annotations: Value) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Service", "metadata": {"name": name, "namespace": "shop", "annotations": annotations},
        "spec": {"type": "LoadBalancer", "loadBalancerClass": "tailscale", "ports": [{"name": "http", "port": 80}]},
    })
}

fn custom(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "tailscale.com/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn ingress(name: &str, host: &str, annotations: Value) -> Value {
    json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": name, "namespace": "shop", "annotations": annotations},
        "spec": {"ingressClassName": "tailscale", "tls": [{"hosts": [host]}], "defaultBackend": {"service": {"name": "backend", "port": {"number": 80}}}},
    })
}

fn group(name: &str, group_type: &str) -> Value {
    custom("ProxyGroup", name, json!({"type": group_type, "replicas": 1, "kubeAPIServer": {"mode": "noauth"}}))
}

fn egress(name: &str, annotations: Value, ports: Value) -> Value {
    let mut service = exposed(name, annotations);
    service["metadata"]["annotations"]["tailscale.com/tailnet-fqdn"] = "nas.example-net.ts.net".into();
    service["spec"] = json!({"type": "ExternalName", "externalName": "placeholder", "ports": ports});
    service
}

/// The same object in another namespace.
fn within(namespace: &str, mut object: Value) -> Value {
    object.put("metadata.namespace", namespace);
    object
}

fn backend(namespace: &str) -> Value {
    json!({"kind": "Service", "metadata": {"name": "backend", "namespace": namespace}, "spec": {"ports": [{"port": 80}]}})
}

/// An Ingress with a rule for each path.
fn with_paths(mut ingress: Value, paths: impl IntoIterator<Item = String>) -> Value {
    let backend = ingress["spec"]["defaultBackend"].take();
    let paths: Value =
        paths.into_iter().map(|path| json!({"path": path, "pathType": "Prefix", "backend": backend})).collect();
    ingress["spec"]["rules"] = json!([{"http": {"paths": paths}}]);
    ingress
}

fn on(group: &str) -> Value {
    json!({"tailscale.com/proxy-group": group})
}

/// The changes to objects, without the review.
fn text_of(plan: &Plan) -> String {
    shown(&Report { plan: plan.clone(), ..Report::default() }, true)
}

fn shown(report: &Report, diff: bool) -> String {
    let mut text = Vec::new();
    render::text::write(&mut text, report, render::text::Look { diff, ..Default::default() }).unwrap();
    String::from_utf8(text).unwrap()
}

fn steps(plan: &Plan) -> Vec<String> {
    plan.changes().map(|change| format!("{} {}", change.action().word(), change.target())).collect()
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

impl Lab {
    fn new() -> Lab {
        let overrides = Overrides { namespace: "tailscale".into(), ..Overrides::default() };
        let lab = Lab { memory: Memory::default(), overrides, options: Options::default(), later: Duration::ZERO };
        lab.add(json!({"kind": "Namespace", "metadata": {"name": "tailscale"}}));
        lab.add(backend("shop"));
        lab.add(json!({"kind": "Service", "metadata": {"name": "dns", "namespace": "zone"}, "spec": {"ipFamilyPolicy": "RequireDualStack"}}));
        lab
    }

    /// A settled cluster with these objects.
    fn with(objects: impl IntoIterator<Item = Value>) -> Lab {
        let lab = Lab::new();
        objects.into_iter().for_each(|object| lab.add(object));
        lab.settle();
        lab
    }

    fn set(&mut self, name: &str, value: &str) {
        let name = DEFINITIONS.iter().find(|it| it.name == name).unwrap().name;
        self.overrides.values.insert(name, (value.to_owned(), Origin::Flag));
    }

    fn add(&self, object: Value) {
        self.memory.insert(Kind::named(object.text("kind")).unwrap(), object);
    }

    fn add_yaml(&self, text: &str) {
        for mut object in crate::input::tree::parse(text).0.into_iter().map(|document| document.value) {
            let data: Value = object
                .pairs("stringData")
                .map(|(name, text)| (name.clone(), fakes::proxy::encoded(text.text(""))))
                .collect();
            json_patch::merge(
                &mut object,
                &json!({"stringData": null, "data": Some(data).filter(|it| *it != json!({}))}),
            );
            self.add(object);
        }
    }

    #[track_caller]
    fn get(&self, name: &str) -> Value {
        self.memory.objects.borrow().get(&key(name)).unwrap_or_else(|| panic!("{name} does not exist")).clone()
    }

    fn has(&self, name: &str) -> bool {
        self.memory.objects.borrow().contains_key(&key(name))
    }

    /// The names of the operator namespace's objects of a kind.
    fn names(&self, kind: Kind) -> Vec<String> {
        self.memory
            .objects
            .borrow()
            .keys()
            .filter(|key| key.kind == kind && &*key.namespace == "tailscale")
            .map(|key| key.name.to_string())
            .collect()
    }

    /// The only object of a kind in the operator's namespace.
    #[track_caller]
    fn only(&self, kind: Kind) -> String {
        let [name] = &self.names(kind)[..] else { panic!("not one {kind}: {:?}", self.names(kind)) };
        format!("{kind}/{name}")
    }

    fn edit(&self, name: &str, patch: Value) {
        self.memory.edit(&key(name), &patch);
    }

    fn annotate(&self, name: &str, annotations: Value) {
        self.edit(name, json!({"metadata": {"annotations": annotations}}));
    }

    fn delete(&self, name: &str) {
        self.memory.remove(&key(name));
    }

    fn force_delete(&self, name: &str) {
        self.edit(name, json!({"metadata": {"finalizers": null}}));
        self.delete(name);
    }

    fn tailnet(&self) -> RefMut<'_, Tailnet> {
        self.memory.tailnet_named("")
    }

    fn devices(&self) -> Vec<String> {
        self.tailnet().devices.keys().cloned().collect()
    }

    fn services(&self) -> Vec<String> {
        self.tailnet().services.keys().cloned().collect()
    }

    fn condition(&self, name: &str, condition: &str) -> (String, String) {
        let object = self.get(name);
        let condition =
            object.items("status.conditions").iter().find(|it| it["type"] == condition).unwrap_or(&Value::Null);
        (condition.text("status").to_owned(), condition.text("reason").to_owned())
    }

    async fn observe(&self) -> World {
        let mut world = observe::everything(&self.memory, &self.overrides).await.unwrap();
        world.now += self.later;
        world
    }

    fn plan(&self) -> Plan {
        block_on(async { preview(&mut self.observe().await, &self.options, Some(&self.memory)).await })
    }

    fn report(&self) -> Report {
        let mut world = block_on(self.observe());
        let mut copy = world.clone();
        let plan = block_on(preview(&mut copy, &self.options, Some(&self.memory)));
        world.learn_from(&copy);
        Report::of(&world, plan)
    }

    /// One run, during which no Pod moves.
    fn run(&self) -> Plan {
        let writer =
            Writer { remote: &self.memory, shutdown: &Shutdown::default(), concurrency: 4, patience: Duration::ZERO };
        let run = async { writer.apply(&mut self.observe().await, &self.options).await };
        let killed = self.memory.killed.borrow().clone();
        block_on(killed.unless(run)).unwrap_or_default()
    }

    /// Runs, and lets the cluster act, until neither does anything. Returns the last run.
    #[track_caller]
    fn settle(&self) -> Plan {
        for _ in 0..20 {
            let before = self.memory.writes.borrow().len();
            let done = self.run();
            let was_killed = self.memory.killed.take().reason().is_some();
            if !self.memory.let_controllers_act() && !was_killed && self.memory.writes.borrow().len() == before {
                return done;
            }
        }
        self.writes();
        let next = text_of(&self.run());
        panic!("never settled; the next run wrote {:?}:\n{next}", self.writes());
    }

    fn clean_up(&mut self, cleanup: Cleanup) -> Plan {
        self.options.cleanup = Some(cleanup);
        let done = self.settle();
        self.options.cleanup = None;
        done
    }

    fn state(&self, name: &str) -> ResourceState {
        self.plan().resources[&key(name)].state.clone()
    }

    fn warnings(&self, name: &str) -> String {
        crate::text::listed(self.plan().resources[&key(name)].warnings.iter().map(|it| &it.field_error))
    }

    /// An entry of a Secret or ConfigMap that holds JSON.
    fn file(&self, object: &str, name: &str) -> Value {
        fakes::proxy::json_entry(&self.get(object), name)
    }

    /// The Tailscale Services in the serve config of the group `in`.
    fn served(&self) -> Vec<String> {
        self.file("ConfigMap/in-ingress-config", "serve-config.json").pairs("Services").map(|it| it.0.clone()).collect()
    }

    /// Takes the writes made since the last call.
    fn writes(&self) -> Vec<String> {
        self.memory.writes.take()
    }

    /// Makes the cluster look as the official operator would have left it.
    fn forget_tsk8s(&self) {
        let keys: Vec<Key> = self.memory.objects.borrow().keys().cloned().collect();
        keys.iter().for_each(|key| {
            self.memory.edit(key, &json!({"metadata": {"annotations": {"tsk8s/applied": null, "tsk8s/key": null}}}))
        });
        self.delete("ConfigMap/tsk8s-state");
        self.delete("ConfigMap/tsk8s-owner");
    }
}
