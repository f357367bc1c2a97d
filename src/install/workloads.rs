//! The CronJob and the Deployments that run tsk8s.

use super::{Install, Mode};
use crate::api::Kind;
use crate::api::names::label;
use crate::json::Json;
use crate::proxy::parts::env;
use serde_json::{Value, json};

pub const PROXY_NAME: &str = "tsk8s-apiserver-proxy";
const USER: u32 = 65532;
const SOCKET_FOLDER: &str = "/var/run/tailscale";

fn container(name: &str, image: &str, fields: Value) -> Value {
    let mut container = json!({
        "name": name, "image": image, "resources": {"requests": {"cpu": "10m", "memory": "32Mi"}},
        "securityContext": {"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}},
    });
    crate::json::apply_patch(&mut container, &fields);
    container
}

impl Install<'_> {
    pub(super) fn workloads(&self) -> Vec<Value> {
        let has_proxy = self.settings.apiserver_proxy.is_some();
        match self.mode {
            Mode::Ci => Vec::new(),
            Mode::Operator => vec![self.deployment("tsk8s", self.account, "watch", has_proxy)],
            Mode::Cronjob => {
                let proxy =
                    has_proxy.then(|| self.deployment(PROXY_NAME, self.proxy_account(), "apiserver-proxy", true));
                [self.cron_job()].into_iter().chain(proxy).collect()
            }
        }
    }

    fn template(&self, name: &str, account: &str, args: &[&str]) -> Value {
        let variables: Vec<_> = [env("OPERATOR_NAMESPACE", &self.settings.namespace)]
            .into_iter()
            .chain(self.credentials.env.clone())
            .collect();
        json!({"metadata": {"labels": {label::APP_NAME: name}}, "spec": {
            "serviceAccountName": account,
            "securityContext": {"runAsNonRoot": true, "runAsUser": USER, "runAsGroup": USER, "fsGroup": USER, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [container("tsk8s", self.image, json!({"args": args, "env": variables, "volumeMounts": self.credentials.mounts}))],
            "volumes": self.credentials.volumes,
        }})
    }

    fn cron_job(&self) -> Value {
        let mut template = self.template("tsk8s", self.account, &["reconcile", "--timeout=4m"]);
        template.put("spec.restartPolicy", "Never");
        self.object(
            Kind::CronJob,
            "tsk8s",
            json!({"spec": {
                "schedule": self.schedule, "concurrencyPolicy": "Forbid", "startingDeadlineSeconds": 120,
                "successfulJobsHistoryLimit": 1, "failedJobsHistoryLimit": 3,
                "jobTemplate": {"spec": {"activeDeadlineSeconds": 300, "backoffLimit": 0, "template": template}},
            }}),
        )
    }

    fn deployment(&self, name: &str, account: &str, command: &str, has_proxy: bool) -> Value {
        let mut template = self.template(name, account, &[command]);
        let probe = |path: &str| json!({"httpGet": {"path": path, "port": "metrics"}});
        let main = &mut template["spec"]["containers"][0];
        main["ports"] = json!([{"name": "metrics", "containerPort": 8080}]);
        (main["livenessProbe"], main["readinessProbe"]) = (probe("/healthz"), probe("/readyz"));
        if has_proxy {
            self.add_tailscaled(&mut template["spec"]);
        }
        // Replicas cannot share a tailnet node.
        let (replicas, strategy) = if has_proxy { (1, "Recreate") } else { (2, "RollingUpdate") };
        let selector = json!({"matchLabels": {label::APP_NAME: name}});
        self.object(Kind::Deployment, name, json!({"spec": {"replicas": replicas, "strategy": {"type": strategy}, "selector": selector, "template": template}}))
    }

    fn add_tailscaled(&self, pod: &mut Value) {
        let socket = json!({"name": "tailscaled", "mountPath": SOCKET_FOLDER});
        let args = [
            "--tun=userspace-networking".to_owned(),
            format!("--state=kube:{}", self.settings.operator_secret),
            format!("--statedir={SOCKET_FOLDER}"),
            format!("--socket={SOCKET_FOLDER}/tailscaled.sock"),
        ];
        let fields = json!({"command": ["tailscaled"], "args": args, "env": [env("TS_LOGS_DIR", SOCKET_FOLDER)], "volumeMounts": [socket]});
        pod["containers"][0].push("volumeMounts", socket);
        pod.push("containers", container("tailscaled", &self.settings.proxy_image, fields));
        pod.push("volumes", json!({"name": "tailscaled", "emptyDir": {}}));
        // tailscaled hands the tailnet's port 443 to the same port on loopback.
        pod.put("securityContext.sysctls", json!([{"name": "net.ipv4.ip_unprivileged_port_start", "value": "443"}]));
    }
}
