//! A real control plane, a fake Tailscale API and a fake kubelet, for one test each.

#[cfg(target_os = "linux")]
pub mod container;
mod control_plane;
pub mod crds;
pub mod faults;
pub mod http;
mod kubelet;
#[cfg(target_os = "linux")]
pub mod network;
pub mod process;
mod rights;
pub mod tailscale;
pub mod tools;

use crate::fakes::tailnet::SECRET_MARK;
use control_plane::ControlPlane;
use faults::Faults;
use process::{Process, Ran};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub const PODS: &str = "/api/v1/namespaces/tailscale/pods";
pub const SECRETS: &str = "/api/v1/namespaces/tailscale/secrets";
pub const WORKLOADS: &str = "/apis/apps/v1/namespaces/tailscale/statefulsets";
pub const LEASE: &str = "/apis/coordination.k8s.io/v1/namespaces/tailscale/leases/tsk8s";

/// The limit only ends a test that hangs; it measures nothing.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(90), "still waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub fn tsk8s(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tsk8s"));
    command.args(arguments.split_whitespace()).current_dir(env!("CARGO_MANIFEST_DIR"));
    command.env_clear().env("PATH", tools::path_with_kubectl()).env("HOME", "/nonexistent");
    command
}

pub fn documents(yaml: &str) -> Vec<Value> {
    let all = serde_yaml::Deserializer::from_str(yaml).map(|it| serde::Deserialize::deserialize(it).unwrap());
    all.filter(|document: &Value| !document.is_null()).collect()
}

pub fn service(name: &str, annotations: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "default", "annotations": annotations});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"ports": [{"port": 80}]}})
}

pub fn exposed(name: &str) -> Value {
    service(name, json!({"tailscale.com/expose": "true", "tailscale.com/hostname": name}))
}

pub struct Lab {
    pub kubelet: kubelet::Kubelet,
    pub cluster: ControlPlane,
    pub tailscale: Arc<tailscale::Api>,
    /// Between tsk8s and the API server.
    pub kubernetes: Arc<Faults>,
    folder: tempfile::TempDir,
}

impl Lab {
    /// A cluster with nothing of ours in it.
    pub fn bare() -> Lab {
        let folder = tempfile::tempdir().unwrap();
        let cluster = ControlPlane::start(folder.path());
        let (tailscale, kubernetes) = (tailscale::Api::start(), Arc::new(Faults::default()));
        let (faults, behind) = (kubernetes.clone(), cluster.plain_port);
        let port = http::serve(move |request, stream| faults.relay(&request, stream, behind));
        let kubelet = kubelet::Kubelet::start(cluster.plain_port, tailscale.clone());
        let lab = Lab { kubelet, cluster, tailscale, kubernetes, folder };
        lab.write("front", control_plane::kubeconfig(json!({"server": format!("http://127.0.0.1:{port}")}), ""));
        lab.write("client_id", "client\n");
        lab.write("client_secret", format!("{}\r\n", lab.tailscale.secret.lock().unwrap()));
        lab
    }

    pub fn new() -> Lab {
        let lab = Lab::bare();
        lab.install("--allow-impersonation");
        lab
    }

    pub fn install(&self, arguments: &str) {
        self.apply(self.ok(&format!("manifests {arguments}")).out);
        if !arguments.contains("ci") && !arguments.contains("--no-crds") {
            self.kubectl("wait --for condition=established crd --all");
            let metadata = json!({"name": "operator-oauth", "namespace": "tailscale"});
            let entries = json!({"client_id": "client", "client_secret": "unused"});
            self.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": entries}));
        }
    }

    /// Installs CustomResourceDefinitions.
    pub fn define(&self, definitions: &[Value]) {
        self.apply(json!({"apiVersion": "v1", "kind": "List", "items": definitions}));
        self.kubectl("wait --for condition=established crd --all");
    }

    pub fn helm(&self, arguments: &str) -> Ran {
        let mut helm = tools::command("helm");
        helm.env("KUBECONFIG", self.path("admin")).env("KUBECACHEDIR", self.path("cache"));
        helm.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-n", "tailscale"]);
        Ran::of(helm.args(arguments.split_whitespace()))
    }

    /// One object in the operator's namespace, such as `deployment/tsk8s`.
    #[track_caller]
    pub fn object(&self, name: &str) -> Value {
        serde_json::from_str(&self.kubectl(&format!("get -n tailscale {name} -o json"))).unwrap()
    }

    /// The Secrets that a run has made.
    pub fn secrets(&self) -> Vec<String> {
        self.names(SECRETS).into_iter().filter(|name| name != "operator-oauth").collect()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl ToString) -> String {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text.to_string()).unwrap();
        self.path(name).display().to_string()
    }

    pub fn kubectl(&self, arguments: &str) -> String {
        Ran::of(self.cluster.kubectl().args(arguments.split_whitespace())).succeeded().out
    }

    pub fn apply(&self, manifests: impl ToString) {
        self.kubectl(&format!("apply --server-side -f {}", self.write("applied", manifests)));
    }

    pub fn get(&self, path: &str) -> Value {
        http::json(self.cluster.plain_port, "GET", path, &Value::Null)
    }

    pub fn names(&self, path: &str) -> Vec<String> {
        kubelet::by_name(&self.get(path)).into_keys().collect()
    }

    pub fn devices(&self) -> Vec<String> {
        self.tailscale.tailnet().devices.keys().cloned().collect()
    }

    /// A kubeconfig with exactly the rights of a ServiceAccount in the operator's namespace.
    pub fn kubeconfig_of(&self, account: &str) -> String {
        let token = self.kubectl(&format!("create token -n tailscale {account}"));
        self.write(&format!("{account}.kubeconfig"), self.cluster.kubeconfig(token.trim()))
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = tsk8s(arguments);
        command.env("KUBECONFIG", self.path("front")).env("OPERATOR_LOGIN_SERVER", self.tailscale.url());
        command.env("CLIENT_ID_FILE", self.path("client_id")).env("CLIENT_SECRET_FILE", self.path("client_secret"));
        command.env("OPERATOR_LOGGING", "debug");
        command
    }

    /// Every run doubles as a test that no secret is printed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments)).lacks(SECRET_MARK)
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Ran {
        self.run(arguments).succeeded()
    }

    pub fn start(&self, arguments: &str) -> Process {
        Process::start(&mut self.command(arguments))
    }

    /// Stores a setting in ConfigMap `tsk8s`.
    pub fn set(&self, name: &str, value: &str) {
        let patch = self.write("patch", json!({"data": {name: value}}));
        self.kubectl(&format!("patch -n tailscale configmap tsk8s --patch-file {patch}"));
    }

    /// Reconciles until the Pods have done their part and a plan is empty.
    #[track_caller]
    pub fn settle(&self, arguments: &str) {
        eventually("an empty plan", || {
            self.ok(&format!("reconcile {arguments}"));
            self.kubelet.catch_up();
            self.run(&format!("plan --detailed-exitcode {arguments}")).code == 0
        });
    }
}
