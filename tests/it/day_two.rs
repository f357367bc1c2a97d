//! `cleanup`, `status`, `doctor` and switching over.

use crate::harness::faults::Fault;
use crate::harness::process::Ran;
use crate::harness::*;
use serde_json::json;

#[test]
fn cleanup_all_uninstalls_and_keeps_what_is_the_users() {
    let lab = Lab::new();
    lab.kubectl("apply -f examples/service.yaml -f examples/proxygroup-ingress.yaml -f examples/recorder.yaml");
    lab.apply(exposed("localhost"));
    lab.settle("");
    let devices = lab.devices();
    lab.ok("cleanup --all --dry-run").says("removes the device");
    lab.run("cleanup --all").exited(1).says("--yes");
    let through = std::fs::read_to_string(lab.path("front")).unwrap().replace("127.0.0.1", "localhost");
    lab.run(&format!("cleanup --all --yes --kubeconfig {}", lab.write("through", through))).exited(1).says("halfway");
    assert_eq!(lab.devices(), devices);

    let advice = lab.ok("cleanup --all --yes").says("kubectl delete crd").lacks("delete namespace").out;
    assert_eq!([lab.devices(), lab.names(WORKLOADS), lab.secrets()].concat(), [""; 0]);
    assert!(lab.tailscale.tailnet().services.is_empty());
    let left = lab.kubectl("get service/web ingress/store proxygroup/inbound -o json");
    assert!(!left.contains("finalizer") && !left.contains("ts.net") && !left.contains("conditions"), "{left}");
    lab.kubernetes.reset();
    lab.ok("cleanup --all --yes");
    lab.ok("reconcile").says("paused");
    assert_eq!(lab.kubernetes.writes(), [""; 0]);

    lab.kubectl("create configmap -n tailscale neighbour");
    for command in advice.lines().filter_map(|line| line.strip_prefix("  kubectl ")) {
        lab.kubectl(command.split('#').next().unwrap());
    }
    let left = lab.kubectl("get -n tailscale cronjobs,configmaps,secrets,sa,roles,rolebindings,leases,crds -o name");
    assert_eq!(left, "configmap/neighbour\nserviceaccount/default\n");
}

#[test]
fn cleanup_after_a_rebuild_acts_only_when_asked() {
    let lab = Lab::new();
    {
        let mut tailnet = lab.tailscale.tailnet();
        let stale = tailnet.add_device("web", json!(["tag:k8s"]));
        (stale["connectedToControl"], stale["lastSeen"]) = (json!(false), json!("2020-01-01T00:00:00Z"));
        tailnet.add_service("svc:shared", Some(json!([{"operatorID": "dead"}, {"operatorID": "ours"}])));
        tailnet.add_service("svc:stray", Some(json!([{"operatorID": "ours"}])));
    }
    lab.kubectl(r#"patch -n tailscale configmap tsk8s -p {"data":{"TSK8S_OPERATOR_ID":"ours"}}"#);
    lab.apply(exposed("web"));
    lab.run("plan").says("--stale-devices");
    lab.ok("cleanup --yes").says("--unclaimed-services");
    assert_eq!((lab.devices().len(), lab.tailscale.tailnet().services.len()), (1, 2));
    lab.ok("cleanup --yes --stale-devices --release-owner dead");
    assert_eq!(lab.tailscale.tailnet().owners("svc:shared"), ["ours"]);
    lab.settle("");
    assert_eq!(lab.devices(), ["web"]);
    lab.ok("cleanup --yes --unclaimed-services");
    assert!(lab.tailscale.tailnet().services.is_empty());
}

#[test]
fn status_and_doctor_name_the_trouble() {
    let lab = Lab::bare();
    lab.run("doctor").exited(1).says("tsk8s crds").says("tsk8s manifests");
    lab.install("");
    lab.ok("doctor");
    lab.tailscale.faults.inject("GET /devices", Fault::Status(403), usize::MAX);
    lab.run("doctor").exited(1).says("scope");
    lab.tailscale.faults.reset();

    lab.kubelet.pause(true);
    lab.apply(exposed("web"));
    lab.ok("reconcile");
    lab.kubelet.pause(false);
    lab.kubelet.catch_up();
    lab.settle("");
    assert_eq!(lab.ok("status -o json").json()["resources"][0]["names"], json!(["web.example-net.ts.net"]));

    lab.kubelet.pause(true);
    lab.apply(exposed("pull"));
    lab.ok("reconcile");
    let pod = || lab.names(PODS).into_iter().find(|name| name.contains("pull"));
    eventually("the Pod", || pod().is_some());
    let status = json!({"status": {"containerStatuses": [{"name": "tailscale", "state": {"waiting": {"reason": "ImagePullBackOff"}}}]}});
    lab.kubectl(&format!("patch -n tailscale pod {} --subresource status --type merge -p {status}", pod().unwrap()));
    lab.kubectl("label --overwrite namespace tailscale pod-security.kubernetes.io/enforce=restricted");
    lab.apply(exposed("refused"));
    lab.ok("reconcile");
    eventually("the refusal", || lab.ok("status").says("ImagePullBackOff").all.contains("PodSecurity"));
}

const OFFICIAL: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: tailscale}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      serviceAccountName: operator
      volumes: [{name: oauth, secret: {secretName: my-credentials}}]
      containers:
        - name: operator
          image: tailscale/k8s-operator:v1.102.3
          volumeMounts: [{name: oauth, mountPath: /oauth}]
          env:
            - {name: PROXY_TAGS, value: 'tag:theirs'}
            - {name: OPERATOR_SECRET, value: operator}
            - {name: CLIENT_ID_FILE, value: /oauth/client_id}
            - {name: CLIENT_SECRET_FILE, value: /oauth/client_secret}
";

#[test]
fn the_official_operator_gives_its_settings_and_is_not_fought() {
    let lab = Lab::new();
    lab.kubectl("delete -n tailscale configmap tsk8s");
    lab.apply(OFFICIAL);
    lab.apply(exposed("web"));
    lab.ok("plan").says("tag:theirs");
    lab.ok("manifests --from-operator --no-crds").says("tag:theirs").says("my-credentials");
    eventually("the Pod", || {
        let run = "run -n tailscale operator-1 --labels app=operator --image tailscale/k8s-operator:v1.102.3";
        Ran::of(lab.cluster.kubectl().args(run.split(' '))).code == 0
    });
    lab.run("doctor").exited(1).says("operator-1");
    lab.run("reconcile").exited(1).says("--force");
    let watch = lab.start("watch --listen=");
    eventually("watch to hold off", || watch.log().contains("--force"));
    assert_eq!(lab.kubernetes.writes(), [""; 0]);
    lab.kubectl("delete -n tailscale pod operator-1");
    eventually("the device", || lab.devices() == ["web"]);
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn the_documented_way_out_of_helm_keeps_the_crds() {
    let lab = Lab::bare();
    let helm =
        |arguments: &str| lab.helm(&arguments.replace("chart", lab.path("chart").to_str().unwrap())).succeeded().out;
    lab.write("chart/Chart.yaml", "apiVersion: v2\nname: operator\nversion: 1.0.0\n");
    lab.write("chart/templates/crds.yaml", lab.ok("crds").out.replace("helm.sh/resource-policy", "example.test/none"));
    lab.write("chart/templates/web.yaml", exposed("web"));
    let rendered = lab.write("rendered.yaml", helm("template official chart"));
    lab.ok(&format!("plan --offline --diff -f {rendered}")).says("create StatefulSet");
    helm("install official chart --create-namespace");
    lab.run("doctor").says("helm uninstall official");
    // Helm reads the annotation from its own record, so one on the live object protects nothing.
    lab.kubectl("annotate crd --all helm.sh/resource-policy=keep");
    lab.run("doctor").says("helm uninstall official");
    helm("uninstall official");
    eventually("the CRDs to go", || lab.kubectl("get crd -o name").is_empty());

    helm("install official chart");
    lab.kubectl("delete secret -n tailscale -l owner=helm,name=official");
    lab.run("doctor").lacks("helm uninstall").lacks("tsk8s crds");
    assert_eq!(helm("list -q"), "");
}
