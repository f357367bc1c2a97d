//! etcd, kube-apiserver and kube-controller-manager.

use super::http::{self, free_port};
use super::process::Process;
use super::{eventually, tools};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct ControlPlane {
    /// Serves the API as an administrator, without TLS.
    pub plain_port: u16,
    pub port: u16,
    /// Holds `server.crt` and `server.key`, for 127.0.0.1.
    folder: PathBuf,
    api_server_flags: String,
    api_server: Option<Process>,
    others: Vec<Process>,
}

pub fn kubeconfig(cluster: Value, token: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "lab", "clusters": [{"name": "lab", "cluster": cluster}],
        "users": [{"name": "lab", "user": if token.is_empty() { json!({}) } else { json!({"token": token}) }}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
    })
}

impl ControlPlane {
    pub fn start(folder: &Path) -> ControlPlane {
        let [client, peer, port, plain_port] = [(); 4].map(|()| free_port());
        let api_server_flags = format!(
            "--etcd-servers=http://127.0.0.1:{client} --secure-port={port} --bind-address=127.0.0.1 \
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --tls-cert-file=server.crt \
             --tls-private-key-file=server.key --token-auth-file=tokens --authorization-mode=RBAC --allow-privileged \
             --service-account-issuer=https://lab.test --service-account-key-file=server.crt \
             --service-account-signing-key-file=server.key --service-cluster-ip-range=10.96.0.0/16,fd00:96::/112"
        );
        let mut plane = ControlPlane {
            plain_port,
            port,
            folder: folder.into(),
            api_server_flags,
            api_server: None,
            others: Vec::new(),
        };
        let identity =
            rcgen::generate_simple_self_signed(["127.0.0.1", "kubernetes.default.svc"].map(String::from)).unwrap();
        let write = |name, text: &str| std::fs::write(folder.join(name), text).unwrap();
        write("server.crt", &identity.cert.pem());
        write("server.key", &identity.signing_key.serialize_pem());
        write("tokens", "admin,admin,admin,system:masters\n");
        write("admin", &plane.kubeconfig("admin").to_string());
        let etcd = format!(
            "--data-dir=etcd --listen-client-urls=http://127.0.0.1:{client} --listen-peer-urls=http://127.0.0.1:{peer} \
             --advertise-client-urls=http://127.0.0.1:{client} --unsafe-no-fsync --heartbeat-interval=10 --election-timeout=100"
        );
        let proxy = format!("--kubeconfig=admin proxy --port={plain_port}");
        plane.others = vec![plane.spawn("etcd", &etcd), plane.spawn("kubectl", &proxy)];
        plane.restart_api_server();
        let controllers = "--kubeconfig=admin --leader-elect=false --secure-port=0 --kube-api-qps=500 --kube-api-burst=500 \
                           --controllers=statefulset,garbagecollector,namespace,serviceaccount";
        plane.others.push(plane.spawn("kube-controller-manager", controllers));
        plane
    }

    fn spawn(&self, program: &str, flags: &str) -> Process {
        let mut process =
            Process::start(tools::command(program).args(flags.split_whitespace()).current_dir(&self.folder));
        process.is_quiet = true;
        process
    }

    pub fn restart_api_server(&mut self) {
        self.api_server = None;
        let mut server = self.spawn("kube-apiserver", &self.api_server_flags);
        let answers = |path| http::call(self.plain_port, "GET", path, &Value::Null).0 == 200;
        eventually("the API server", || {
            assert!(server.child.try_wait().unwrap().is_none(), "{}", server.log());
            answers("/readyz") && answers("/api/v1/namespaces/default")
        });
        self.api_server = Some(server);
    }

    pub fn kubeconfig(&self, token: &str) -> Value {
        let server = format!("https://127.0.0.1:{}", self.port);
        kubeconfig(json!({"server": server, "certificate-authority": self.folder.join("server.crt")}), token)
    }

    pub fn kubectl(&self) -> Command {
        let mut command = tools::command("kubectl");
        command.env("KUBECONFIG", self.folder.join("admin")).env("KUBECACHEDIR", self.folder.join("cache"));
        command.current_dir(env!("CARGO_MANIFEST_DIR"));
        command
    }
}
