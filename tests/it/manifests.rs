//! `manifests` against a cluster that already has an installation, ours or the official one.

use crate::harness::*;
use serde_json::{Value, json};

/// As the manual does it.
fn change(lab: &Lab, flags: &str) -> String {
    let printed = lab.ok(&format!("manifests {flags}"));
    lab.kubectl(&format!("apply --server-side --force-conflicts -f {}", lab.write("changed", &printed.out)));
    printed.all[printed.out.len()..].to_owned()
}

fn pod(lab: &Lab) -> Value {
    lab.object("deployment/tsk8s")["spec"]["template"]["spec"].clone()
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|item| item["name"].as_str().unwrap()).collect()
}

#[test]
fn applying_again_removes_no_setting_and_narrows_no_crd() {
    for apply in ["apply", "apply --server-side"] {
        let lab = Lab::bare();
        let apply = |yaml: &str| lab.kubectl(&format!("{apply} -f {}", lab.write("applied", yaml)));
        apply(&lab.ok("manifests --proxy-tags tag:prod --proxy-image mirror/tailscale:1 --max-removals 3").out);
        let settings = lab.object("configmap/tsk8s")["data"].clone();
        let field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/newer";
        let widening = json!([{"op": "add", "path": field, "value": {"type": "string"}}]);
        lab.kubectl(&format!("patch crd connectors.tailscale.com --type json -p {widening}"));

        apply(&lab.ok("manifests --image tsk8s:next").says("--from-cluster").says("left as they are: connectors").out);
        assert!(lab.object("crd/connectors.tailscale.com").pointer(field).is_some());
        apply(&process::Ran::of(&mut tsk8s("manifests --no-crds --image tsk8s:without-a-kubeconfig")).succeeded().out);
        assert_eq!(lab.object("configmap/tsk8s")["data"], settings);
    }
}

#[test]
fn from_cluster_changes_only_what_flags_say() {
    let lab = Lab::bare();
    lab.run("manifests --from-cluster").exited(1).says("first install");
    lab.install(
        "--mode operator --image tsk8s:1 --service-account net --client-id abc --audience x --proxy-tags tag:prod",
    );
    lab.kubectl(
        "set env -n tailscale deployment/tsk8s HTTPS_PROXY=http://proxy.example.test PROXY_FIREWALL_MODE=iptables",
    );
    lab.kubectl("scale -n tailscale deployment/tsk8s --replicas 3");
    let (mut spec, mut settings) =
        (lab.object("deployment/tsk8s")["spec"].clone(), lab.object("configmap/tsk8s")["data"].clone());
    assert_eq!(change(&lab, "--from-cluster --allow-impersonation"), "");
    lab.object("sa/kube-apiserver-auth-proxy");
    assert_eq!([&lab.object("deployment/tsk8s")["spec"], &lab.object("configmap/tsk8s")["data"]], [&spec, &settings]);

    change(&lab, "--from-cluster --image tsk8s:2 --max-restarts 1");
    spec["template"]["spec"]["containers"][0]["image"] = json!("tsk8s:2");
    settings["TSK8S_MAX_RESTARTS"] = json!("1");
    assert_eq!([&lab.object("deployment/tsk8s")["spec"], &lab.object("configmap/tsk8s")["data"]], [&spec, &settings]);
}

#[test]
fn every_change_of_mode_applies_and_leaves_one_writer() {
    let lab = Lab::bare();
    lab.install("--mode operator --image tsk8s:1");
    let running = || {
        let workloads = lab.object("cronjobs,deployments")["items"].as_array().unwrap().clone();
        let runs = |it: &&Value| it["spec"]["suspend"] != true && it["spec"]["replicas"] != 0;
        let shown = |it: &Value| format!("{}/{} {}", it["kind"], it["metadata"]["name"], it["spec"]["replicas"]);
        assert!(workloads.iter().all(|it| it.to_string().contains("tsk8s:1")));
        Vec::from_iter(workloads.iter().filter(runs).map(shown)).join(", ").replace(['"'], "").replace(" null", "")
    };
    for (flags, expected, remark) in [
        ("--apiserver-proxy true", "Deployment/tsk8s 1", ""),
        ("--apiserver-proxy false", "Deployment/tsk8s 2", "delete clusterrolebinding"),
        ("--apiserver-proxy true", "Deployment/tsk8s 1", ""),
        ("--mode cronjob", "CronJob/tsk8s, Deployment/tsk8s-apiserver-proxy 1", "delete deployment/tsk8s"),
        ("--schedule @hourly", "CronJob/tsk8s, Deployment/tsk8s-apiserver-proxy 1", ""),
        ("--mode operator", "Deployment/tsk8s 1", "delete cronjob/tsk8s deployment/tsk8s-apiserver-proxy"),
        ("--mode cronjob --apiserver-proxy false", "CronJob/tsk8s", ""),
    ] {
        // Without --force-conflicts, as nobody else has edited anything.
        lab.apply(lab.ok(&format!("manifests --from-cluster {flags}")).says(remark).out);
        assert_eq!(running(), expected, "{flags}");
        lab.ok("doctor --service-account operator");
    }
    let job = &lab.object("cronjob/tsk8s")["spec"];
    assert_eq!(job["schedule"], "@hourly");
    assert_eq!(names(&job["jobTemplate"]["spec"]["template"]["spec"]["volumes"]), ["credentials"]);
}

const FIRST_RELEASE: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: tsk8s, namespace: tailscale}
spec:
  replicas: 2
  strategy: {type: RollingUpdate}
  selector: {matchLabels: {app.kubernetes.io/name: tsk8s}}
  template:
    metadata: {labels: {app.kubernetes.io/name: tsk8s}}
    spec:
      serviceAccountName: operator
      securityContext: {runAsUser: 65532, fsGroup: 65532}
      containers: [{name: tsk8s, image: 'tsk8s:0.1.0', args: [watch]}]
";

#[test]
fn an_installation_of_the_first_release_upgrades_and_turns_the_proxy_on() {
    let lab = Lab::bare();
    lab.kubectl("create namespace tailscale");
    lab.apply(FIRST_RELEASE);
    lab.apply(lab.ok("manifests --from-cluster --image tsk8s:later --apiserver-proxy true").out);
    let spec = &lab.object("deployment/tsk8s")["spec"];
    assert_eq!([&spec["replicas"], &spec["strategy"]["rollingUpdate"]["maxSurge"]], [1, 0]);
    assert_eq!(
        [names(&pod(&lab)["initContainers"]), names(&pod(&lab)["containers"])].concat(),
        ["await-node", "tsk8s", "tailscaled"]
    );

    lab.kubectl("annotate namespace tailscale openshift.io/sa.scc.uid-range=1000660000/10000");
    lab.apply(lab.ok("manifests --from-cluster --image tsk8s:new").out);
    assert_eq!(pod(&lab)["initContainers"][0]["image"], "tsk8s:new");
    assert!(!pod(&lab).to_string().contains("65532"));
}

const OFFICIAL: &str = "
apiVersion: v1
kind: ServiceAccount
metadata: {name: net, namespace: tailscale, annotations: {example.test/role: net}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: switches, namespace: tailscale}
data: {default: 'true'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: net, namespace: tailscale}
spec:
  selector: {matchLabels: {app: net}}
  template:
    metadata: {labels: {app: net, may-leave: 'yes'}, annotations: {example.test/mesh: 'off'}}
    spec:
      serviceAccountName: net
      imagePullSecrets: [{name: mirror}]
      nodeSelector: {pool: system}
      tolerations: [{operator: Exists}]
      hostAliases: [{ip: 192.0.2.1, hostnames: [control.example.test]}]
      volumes: [{name: oauth, csi: {driver: vault}}, {name: roots, configMap: {name: roots}}]
      containers:
        - name: operator
          image: mirror.example.test/ts:1
          args: [--verbose]
          resources: {limits: {memory: 300Mi}}
          volumeMounts: [{name: oauth, mountPath: /oauth}, {name: roots, mountPath: /roots}]
          env:
            - {name: OPERATOR_INITIAL_TAGS, value: 'tag:op'}
            - {name: OPERATOR_SHARED_ACME_ACCOUNT_KEY, value: 'true'}
            - {name: APISERVER_PROXY, value: 'true'}
            - {name: CLIENT_ID_FILE, value: /oauth/client_id}
            - {name: CLIENT_SECRET_FILE, value: /oauth/client_secret}
            - {name: HTTPS_PROXY, value: 'http://proxy.example.test'}
            - {name: OPERATOR_DEFAULT_LOAD_BALANCER, valueFrom: {configMapKeyRef: {name: switches, key: default}}}
";

#[test]
fn from_operator_carries_the_whole_pod_and_names_the_rest() {
    let lab = Lab::bare();
    lab.kubectl("create namespace tailscale");
    lab.run("manifests --from-operator").exited(1).says("--operator-namespace");
    lab.apply(OFFICIAL);
    let remarks = change(&lab, "--from-operator --mode operator");
    for left in ["container's args", "OPERATOR_SHARED_ACME_ACCOUNT_KEY", "label app=net"] {
        assert!(remarks.contains(left), "{remarks}");
    }
    let [theirs, ours] =
        ["net", "tsk8s"].map(|name| lab.object(&format!("deployment/{name}"))["spec"]["template"].clone());
    for field in ["serviceAccountName", "imagePullSecrets", "nodeSelector", "tolerations", "hostAliases"] {
        assert_eq!(ours["spec"][field], theirs["spec"][field], "{field}");
    }
    assert_eq!(ours["metadata"]["annotations"], theirs["metadata"]["annotations"]);
    assert_eq!(ours["metadata"]["labels"], json!({"may-leave": "yes", "app.kubernetes.io/name": "tsk8s"}));
    let containers = &ours["spec"]["containers"];
    assert_eq!(names(&containers[0]["volumeMounts"]), ["oauth", "roots", "tailscaled"]);
    assert_eq!(names(&containers[1]["volumeMounts"]), ["roots", "tailscaled"]);
    for container in containers.as_array().unwrap() {
        assert!(
            names(&container["env"]).contains(&"HTTPS_PROXY") && container["resources"]["limits"]["memory"] == "300Mi"
        );
    }
    assert_eq!(lab.object("sa/net")["metadata"]["annotations"]["example.test/role"], "net");
    let settings = &lab.object("configmap/tsk8s")["data"];
    assert_eq!([&settings["OPERATOR_INITIAL_TAGS"], &settings["OPERATOR_DEFAULT_LOAD_BALANCER"]], ["tag:op", "true"]);

    change(&lab, "--from-cluster");
    assert_eq!(lab.object("deployment/tsk8s")["spec"]["template"], ours);
    lab.kubectl("wait --for condition=established crd --all");
    lab.apply(exposed("web"));
    lab.settle(&format!("--kubeconfig {}", lab.kubeconfig_of("net")));
    assert_eq!(lab.devices(), ["web"]);
}
