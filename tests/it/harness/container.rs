//! Runs a proxy's container with Tailscale's real programs, as a kubelet would.

use super::process::{Process, Ran};
use super::{Lab, PODS, SECRETS, eventually, tools};
use crate::fakes::proxy::entry;
use serde_json::Value;
use std::path::Path;

pub const POD_IP: &str = "192.0.2.1";

pub struct Container<'l> {
    lab: &'l Lab,
    pod: Value,
    process: Option<Process>,
    /// Its `/run`, which also holds its volumes and programs, as it may not read where those are.
    run: tempfile::TempDir,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Has the API server answer where a Pod looks for it.
pub fn route_to_the_api_server(lab: &Lab) {
    let redirect = format!("-t nat -A OUTPUT -p tcp -d 127.0.0.1 --dport 443 -j REDIRECT --to {}", lab.cluster.port);
    Ran::of(tools::command("iptables").args(redirect.split(' '))).succeeded();
}

impl<'l> Container<'l> {
    /// Starts the only Pod, once there is one that `is_meant`, and waits until it has joined.
    pub fn start(lab: &'l Lab, is_meant: impl Fn(&Value) -> bool) -> Container<'l> {
        let first = || lab.get(PODS)["items"][0].take();
        eventually("the Pod", || !first().is_null() && is_meant(&first()["spec"]));
        let mut container = Container { lab, pod: first(), process: None, run: tempfile::tempdir().unwrap() };
        container.project_volumes();
        let account = container.pod["spec"]["serviceAccountName"].as_str().unwrap();
        for (file, text) in [
            ("token", lab.kubectl(&format!("create token -n tailscale {account}")).trim()),
            ("namespace", "tailscale"),
            ("ca.crt", &std::fs::read_to_string(lab.path("server.crt")).unwrap()),
        ] {
            container.write(&format!("secrets/kubernetes.io/serviceaccount/{file}"), text);
        }
        container.write("hosts", "127.0.0.1 localhost kubernetes.default.svc\n");
        container.write("resolv.conf", "");
        container.process = Some(container.spawn());
        eventually("the device's addresses", || {
            let process = container.process.as_mut().unwrap();
            assert!(process.child.try_wait().unwrap().is_none(), "{}", process.log());
            container.state("pod_uid").as_deref() == container.pod["metadata"]["uid"].as_str()
                && container.state("device_ips").is_some_and(|addresses| !addresses.is_empty())
        });
        container
    }

    fn name(&self) -> &str {
        self.pod["metadata"]["name"].as_str().unwrap()
    }

    /// The entry of its state Secret whose name starts like this.
    pub fn state(&self, name: &str) -> Option<String> {
        let secret = self.lab.get(&format!("{SECRETS}/{}", self.name()));
        entry(&secret, secret["data"].as_object()?.keys().find(|it| it.starts_with(name))?)
    }

    pub fn address(&self) -> String {
        serde_json::from_str::<Vec<String>>(&self.state("device_ips").unwrap()).unwrap().remove(0)
    }

    /// Through a rename, so that no half-written file is read.
    fn write(&self, name: &str, text: &str) {
        let (path, partial) = (self.run.path().join(name), self.run.path().join("partial"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&partial, text).unwrap();
        std::fs::rename(partial, path).unwrap();
    }

    /// Brings its Secrets' and ConfigMaps' files up to date.
    pub fn project_volumes(&self) {
        for mount in items(&self.pod["spec"]["containers"][0]["volumeMounts"]) {
            let volume = items(&self.pod["spec"]["volumes"]).iter().find(|it| it["name"] == mount["name"]).unwrap();
            let source = match (volume["secret"]["secretName"].as_str(), volume["configMap"]["name"].as_str()) {
                (Some(name), _) => self.lab.get(&format!("{SECRETS}/{name}")),
                (_, Some(name)) => self.lab.get(&format!("/api/v1/namespaces/tailscale/configmaps/{name}")),
                _ => continue,
            };
            let folder = mount["mountPath"].as_str().unwrap().trim_start_matches('/');
            std::fs::create_dir_all(self.run.path().join(folder)).unwrap();
            for file in ["data", "binaryData"].iter().flat_map(|it| source[it].as_object()).flat_map(|it| it.keys()) {
                self.write(&format!("{folder}/{file}"), &entry(&source, file).unwrap());
            }
        }
    }

    fn spawn(&self) -> Process {
        let program = tools::command("containerboot").get_program().to_owned();
        let become_user = match self.pod["spec"]["securityContext"]["runAsUser"].as_u64() {
            None => String::new(),
            // A user namespace that maps root alone has no other user to become.
            Some(id) if !std::fs::read_to_string("/proc/self/uid_map").unwrap().contains("4294967295") => {
                format!("unshare --map-user={id} --map-group={id}")
            }
            Some(id) => format!("setpriv --reuid={id} --regid={id} --clear-groups --bounding-set=-all --no-new-privs"),
        };
        // The shell stays as the first process, since a change of user would undo `--kill-child`.
        let script = format!(
            "chmod 755 . && mkdir bin && mount --bind \"$0\" bin && mount --bind hosts /etc/hosts && \
             mount --bind resolv.conf /etc/resolv.conf && mount --rbind . /run && cd / && mount -t tmpfs tmpfs /tmp && \
             {become_user} sh -c 'id -u; grep CapEff /proc/self/status; PATH=/run/bin:$PATH exec containerboot'; exit"
        );
        let mut boot = tools::command("unshare");
        boot.env_clear().env("PATH", tools::path()).current_dir(self.run.path());
        boot.args(["--mount-proc", "--pid", "--kill-child", "sh", "-c", &script])
            .arg(Path::new(&program).parent().unwrap());
        for variable in items(&self.pod["spec"]["containers"][0]["env"]) {
            let value = match variable["valueFrom"]["fieldRef"]["fieldPath"].as_str() {
                Some("status.podIP" | "status.podIPs") => POD_IP,
                Some(field) => self.pod.pointer(&format!("/{}", field.replace('.', "/"))).unwrap().as_str().unwrap(),
                None => variable["value"].as_str().unwrap_or_default(),
            };
            let value = value.replace("$(POD_NAME)", self.name()).replace("$(POD_IP)", POD_IP);
            boot.env(variable["name"].as_str().unwrap(), value.replace("/etc/", "/run/etc/"));
        }
        Process::start(boot.env("KUBERNETES_SERVICE_HOST", "127.0.0.1").env("TS_NO_LOGS_NO_SUPPORT", "true"))
    }

    /// It starts with the user's ID and the capabilities.
    pub fn log(&self) -> String {
        self.process.as_ref().unwrap().log()
    }
}
