//! The Helm chart, with the real Helm.

use crate::harness::process::Ran;
use crate::harness::*;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const CHART: &str = "charts/tsk8s --set image.repository=example.test/tsk8s";

fn template(values: &str) -> Ran {
    let mut helm = tools::command("helm");
    helm.current_dir(env!("CARGO_MANIFEST_DIR"));
    Ran::of(helm.args(format!("template net -n tailscale {values}").split_whitespace()))
}

fn by_name(yaml: &str) -> BTreeMap<String, Value> {
    let name = |it: &Value| format!("{}/{}", it["kind"].as_str().unwrap(), it["metadata"]["name"].as_str().unwrap());
    documents(yaml).into_iter().map(|object| (name(&object), object)).collect()
}

#[track_caller]
fn run_as_installed(lab: &Lab) {
    let account = format!("--kubeconfig {}", lab.kubeconfig_of("operator"));
    lab.kubectl("wait --for condition=established crd --all");
    lab.settle(&account);
    // The kinds leave out the API server proxy, whose Pod nothing runs here.
    lab.ok(&format!("status --check svc,ing,connector,pg {account}")).lacks("forbidden");
}

fn proxy_pods(lab: &Lab) -> String {
    lab.kubelet.catch_up();
    lab.kubectl("get pods -n tailscale -l tailscale.com/managed -o jsonpath={.items[*].metadata.uid}")
}

fn setting(lab: &Lab, name: &str) -> Value {
    lab.object("configmap/tsk8s")["data"][name].clone()
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn the_chart_and_manifests_give_the_same_rights_and_pods() {
    let federated = ("--set oauth.clientId=abc,oauth.audience=x", "--client-id abc --audience x");
    let auth = ("--set apiServerProxyConfig.mode=true", "--apiserver-proxy true --allow-impersonation");
    let renamed = (
        "--set fullnameOverride=net,oauth.clientId=abc,oauth.audience=x,apiServerProxyConfig.mode=noauth,openshift=true",
        "--service-account net --operator-secret net --client-id abc --audience x --apiserver-proxy noauth --openshift",
    );
    let gateway = (
        "--set gateway.enabled=true,gateway.className=edge,gateway.certificateNamespaces={net}",
        "--gateway --gateway-class edge --gateway-certificate-namespaces net",
    );
    for mode in ["operator", "cronjob"] {
        for (values, flags) in [("", ""), federated, auth, renamed, gateway] {
            let chart = template(&format!("{CHART} --set mode={mode},ci.enabled=true {values}")).succeeded().out;
            let image = concat!("--image example.test/tsk8s:", env!("CARGO_PKG_VERSION"));
            let of_ci = if flags == gateway.1 { flags } else { "" };
            let printed = [format!("--mode {mode} {image} {flags}"), format!("--mode ci {of_ci}")]
                .map(|flags| Ran::of(&mut tsk8s(&format!("manifests {flags}"))).succeeded().out);
            let [chart, printed] = [chart, printed.join("---\n")].map(|yaml| {
                let mut objects = by_name(&yaml);
                let gateway_image = objects.get("ConfigMap/tsk8s").map(|it| it["data"]["TSK8S_GATEWAY_IMAGE"].clone());
                assert_eq!(gateway_image.is_some_and(|it| it == image["--image ".len()..]), flags == gateway.1);
                objects.retain(|name, _| !["Namespace/tailscale", "ConfigMap/tsk8s"].contains(&name.as_str()));
                // They differ in what they keep from pruning.
                objects.values_mut().for_each(|object| object["metadata"]["annotations"] = Value::Null);
                objects
            });
            assert_eq!(Vec::from_iter(chart.keys()), Vec::from_iter(printed.keys()), "{mode} {values}");
            chart.iter().for_each(|(name, object)| assert_eq!(*object, printed[name], "{name} in {mode} {values}"));
        }
    }
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn bad_values_are_refused_with_the_fix_and_good_ones_have_their_effect() {
    template("charts/tsk8s").exited(1).says("--set image.repository=");
    for (values, fix) in [
        ("mode=daemon", "cronjob"),
        ("image.repository=example.test/tsk8s:1", "/image/repository"),
        ("metrics.serviceMonitor.enable=true", "enable"),
        ("settings.PROXY_TAG=tag:a", "settings.PROXY_TAG is not a setting"),
        ("replicas=2,apiServerProxyConfig.mode=true", "set replicas to 1"),
        ("oauth.audience=x", "oauth.clientId"),
        ("ci.enabled=true,ci.serviceAccount=operator", "choose another name"),
    ] {
        template(&format!("{CHART} --set {values}")).exited(1).says(fix);
    }
    let settings = "settings.TSK8S_MAX_REMOVALS=0,settings.TSK8S_NO_PRUNE=true,settings.PROXY_TAGS={tag:a,tag:b}";
    let rules = "settings.TSK8S_NAMESPACE_RULES[0].namespaces={shop},settings.TSK8S_NAMESPACE_RULES[0].funnel=false";
    let more = "metrics.serviceMonitor.enabled=true,metrics.alerts.enabled=true,ingressClass.enabled=false,replicas=0";
    let volume = "oauthSecretVolume.csi.driver=vault,operatorConfig.securityContext.readOnlyRootFilesystem=false";
    let rendered = template(&format!("{CHART} --set {settings},{rules},{more},{volume},installCRDs=false"));
    let objects = by_name(&rendered.succeeded().lacks("IngressClass\n").lacks("CustomResourceDefinition").out);
    let data = &objects["ConfigMap/tsk8s"]["data"];
    assert_eq!(
        [&data["TSK8S_MAX_REMOVALS"], &data["TSK8S_NO_PRUNE"], &data["PROXY_TAGS"]],
        ["0", "true", "tag:a,tag:b"]
    );
    let rules = documents(data["TSK8S_NAMESPACE_RULES"].as_str().unwrap());
    assert_eq!(rules, [json!([{"namespaces": ["shop"], "funnel": false}])]);
    let selected = &objects["ServiceMonitor/tsk8s"]["spec"]["selector"]["matchLabels"];
    assert_eq!(*selected, objects["Service/tsk8s-metrics"]["metadata"]["labels"]);
    assert_eq!(objects["PrometheusRule/tsk8s"]["spec"]["groups"][0]["rules"][0]["alert"], "Tsk8sNoSuccessfulRun");
    let spec = &objects["Deployment/tsk8s"]["spec"];
    let pod = &spec["template"]["spec"];
    assert_eq!(spec["replicas"], 0);
    assert_eq!(pod["volumes"], json!([{"name": "credentials", "csi": {"driver": "vault"}}]));
    assert_eq!(pod["containers"][0]["securityContext"]["readOnlyRootFilesystem"], false);
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn install_upgrade_and_uninstall() {
    let lab = Lab::bare();
    let first = "--set oauth.clientId=id,oauth.clientSecret=secret,proxyConfig.defaultTags=tag:prod,proxyConfig.image.tag=v1.99.0";
    lab.helm(&format!("install net {CHART} --create-namespace {first}")).succeeded().says("tsk8s doctor");
    lab.kubectl("apply -f examples/service.yaml -f examples/connector.yaml");
    run_as_installed(&lab);
    lab.ok("doctor --service-account operator").says("operator mode").lacks("helm uninstall");
    assert_eq!(lab.accounts_with_the_credentials(), [""; 0]);
    let (pods, devices) = (proxy_pods(&lab), lab.devices());

    let field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/newer";
    let widening = json!([{"op": "add", "path": field, "value": {"type": "string"}}]);
    lab.kubectl(&format!("patch crd connectors.tailscale.com --type json -p {widening}"));
    lab.set("TSK8S_MAX_REMOVALS", "3");
    for (values, workloads) in [
        ("image.tag=next,proxyConfig.image.tag=", "deployment.apps/tsk8s\n"),
        ("apiServerProxyConfig.mode=true", "deployment.apps/tsk8s\n"),
        ("mode=cronjob", "cronjob.batch/tsk8s\ndeployment.apps/tsk8s-apiserver-proxy\n"),
        ("mode=operator,apiServerProxyConfig.mode=false", "deployment.apps/tsk8s\n"),
    ] {
        lab.helm(&format!("upgrade net charts/tsk8s --reset-then-reuse-values --set {values}")).succeeded();
        assert_eq!(lab.kubectl("get -n tailscale cronjobs,deployments -o name"), workloads);
        run_as_installed(&lab);
    }
    assert_eq!(
        [setting(&lab, "PROXY_IMAGE"), setting(&lab, "TSK8S_MAX_REMOVALS")],
        ["tailscale/tailscale:v1.99.0", "3"]
    );
    assert!(lab.object("crd/connectors.tailscale.com").pointer(field).is_some());
    lab.kubectl("get clusterrolebindings -o name").lines().for_each(|name| assert!(!name.contains("proxy"), "{name}"));
    lab.helm("rollback net").succeeded();
    run_as_installed(&lab);

    lab.helm("uninstall net").succeeded();
    assert_eq!(lab.kubectl("get -n tailscale cronjobs,deployments -o name"), "");
    lab.kubectl(
        "get -n tailscale connector/routes secret/operator-oauth configmap/tsk8s sa/proxies rolebinding/tsk8s-proxies",
    );
    assert_eq!((proxy_pods(&lab), lab.devices()), (pods.clone(), devices));
    // The account went with the release. Installing again carries on where it left off.
    lab.helm(&format!("install net {CHART} --set proxyConfig.defaultTags=tag:prod")).succeeded().lacks("waits for");
    run_as_installed(&lab);
    assert_eq!(proxy_pods(&lab), pods);
}

const OFFICIAL_VALUES: &str = "
oauth: {clientId: their-client, clientSecret: their-secret}
imagePullSecrets: [{name: mirror}]
operatorConfig:
  podLabels: {may-leave: 'yes'}
  nodeSelector: {pool: system}
  resources: {limits: {memory: 300Mi}}
  serviceAccountAnnotations: {example.test/role: net}
  extraEnv:
    - {name: HTTPS_PROXY, value: 'http://proxy.example.test:3128'}
    - {name: PROXY_PRIORITY_CLASS_NAME, value: system-node-critical}
    - {name: OPERATOR_DEFAULT_LOAD_BALANCER, valueFrom: {configMapKeyRef: {name: switches, key: default}}}
proxyConfig: {image: {repository: mirror.example.test/tailscale}, defaultTags: 'tag:k8s,tag:prod', firewallMode: nftables}
apiServerProxyConfig: {mode: 'true'}
";

/// `OFFICIAL_CHART` names a copy of the real chart to use in place of the stand-in.
fn official_chart(lab: &Lab) -> String {
    if let Ok(chart) = std::env::var("OFFICIAL_CHART") {
        return chart;
    }
    for file in ["Chart.yaml", "values.yaml", "templates/operator.yaml"] {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/official-chart").join(file);
        lab.write(&format!("official/{file}"), std::fs::read_to_string(source).unwrap());
    }
    for mut crd in documents(&lab.ok("crds").out) {
        crd["metadata"]["annotations"] = json!({});
        if crd["spec"]["names"]["kind"] == "Connector" {
            let schema = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
            schema["properties"]["spec"]["properties"]["newer"] = json!({"type": "string"});
        }
        lab.write(&format!("official/templates/{}.yaml", crd["spec"]["names"]["plural"].as_str().unwrap()), &crd);
    }
    lab.path("official").display().to_string()
}

/// The UID of all that must outlive a switch, and the path of each field of each CRD.
fn belongings(lab: &Lab) -> BTreeSet<String> {
    fn add_fields(path: &str, schema: &Value, paths: &mut BTreeSet<String>) {
        paths.insert(path.to_owned());
        let fields = schema["properties"].as_object().into_iter().flatten();
        fields.for_each(|(name, field)| add_fields(&format!("{path}.{name}"), field, paths));
        schema.get("items").inspect(|item| add_fields(path, item, paths));
    }
    let names = "secret/operator-oauth sa/operator sa/proxies ingressclass/tailscale connector/routes";
    let mut all =
        BTreeSet::from_iter(names.split(' ').map(|name| format!("{name} {}", lab.object(name)["metadata"]["uid"])));
    all.insert(lab.object("secret/operator-oauth")["data"].to_string());
    for crd in lab.object("crds")["items"].as_array().unwrap() {
        let name = format!("{} {}", crd["metadata"]["name"], crd["metadata"]["uid"]);
        add_fields(&name, &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"], &mut all);
    }
    all
}

/// No Deployment controller runs here.
fn start_pod_of(lab: &Lab, deployment: &str, name: &str) {
    let mut pod = lab.object(&format!("deployment/{deployment}"))["spec"]["template"].clone();
    (pod["apiVersion"], pod["kind"]) = (json!("v1"), json!("Pod"));
    (pod["metadata"]["name"], pod["metadata"]["namespace"]) = (json!(name), json!("tailscale"));
    lab.apply(pod);
}

fn switches_over_and_back(reuse: &str) {
    let lab = Lab::bare();
    let (chart, values) = (official_chart(&lab), lab.write("values.yaml", OFFICIAL_VALUES));
    lab.helm(&format!("install net {chart} --create-namespace -f {values}")).succeeded();
    lab.kubectl("create configmap -n tailscale switches --from-literal default=true");
    lab.kubectl("wait --for condition=established crd --all");
    lab.kubectl("apply -f examples/service.yaml -f examples/connector.yaml");
    // These proxies are made from the settings of the official Deployment.
    lab.settle("");
    let (pods, before) = (proxy_pods(&lab), belongings(&lab));
    let is_intact = || assert_eq!(Vec::from_iter(before.difference(&belongings(&lab))), [""; 0]);
    start_pod_of(&lab, "operator", "operator-1");

    // The official operator would not have made these.
    lab.kubectl("delete -n tailscale role,rolebinding tsk8s-proxies");

    lab.with_proxies_watched(|| {
        drop(lab.helm(&format!("upgrade net {CHART} {reuse}")).succeeded().lacks("changes").lacks("WARNING"))
    });
    assert_eq!(lab.kubectl("get -n tailscale deployments -o name"), "deployment.apps/tsk8s\n");
    is_intact();
    assert_eq!(setting(&lab, "OPERATOR_DEFAULT_LOAD_BALANCER"), "true");
    assert_eq!(lab.object("sa/operator")["metadata"]["annotations"]["example.test/role"], "net");
    let template = lab.object("deployment/tsk8s")["spec"]["template"].clone();
    let pod = &template["spec"];
    assert_eq!([&template["metadata"]["labels"]["may-leave"], &pod["imagePullSecrets"][0]["name"]], ["yes", "mirror"]);
    assert_eq!(pod["nodeSelector"], json!({"pool": "system", "kubernetes.io/os": "linux"}));
    for container in pod["containers"].as_array().unwrap() {
        assert!(
            container["env"].to_string().contains("HTTPS_PROXY")
                && container["resources"]["limits"]["memory"] == "300Mi"
        );
    }

    // The official Pod takes a while to end. Until then neither the sidecar starts nor anything is written.
    start_pod_of(&lab, "tsk8s", "tsk8s-1");
    let account = format!("--kubeconfig {}", lab.kubeconfig_of("operator"));
    let gate = lab.start(&format!("{} --pod tsk8s-1 {account}", pod["initContainers"][0]["args"][0].as_str().unwrap()));
    let watch = lab.start(&format!("watch --listen= --apiserver-proxy false {account}"));
    lab.apply(exposed("later"));
    eventually("both to wait", || gate.log().contains("operator-1 to end") && watch.log().contains("operator-1"));
    assert_eq!(proxy_pods(&lab), pods);
    lab.with_proxies_watched(|| {
        lab.kubectl("delete -n tailscale pod operator-1");
        gate.finish().succeeded();
        eventually("the new device", || lab.devices().contains(&"later".to_owned()));
        eventually("the narrow rights", || lab.accounts_with_the_credentials().is_empty());
    });
    lab.kubectl("delete service later");
    drop(watch);
    run_as_installed(&lab);
    assert_eq!(proxy_pods(&lab), pods);

    let watch = lab.start(&format!("watch --listen= --apiserver-proxy false {account}"));
    eventually("the Lease", || {
        lab.get(LEASE)["spec"]["holderIdentity"].as_str().is_some_and(|it| it.contains("watch"))
    });
    lab.with_proxies_watched(|| drop(lab.helm("rollback net").succeeded()));
    assert_eq!(lab.kubectl("get -n tailscale deployments -o name"), "deployment.apps/operator\n");
    drop(watch);
    assert_eq!(lab.accounts_with_the_credentials(), ["proxies"], "the official operator needs its Role back");
    is_intact();
    start_pod_of(&lab, "operator", "operator-2");
    lab.run("reconcile --lock-timeout 30s").exited(1).says("operator-2");
    Ran::of(lab.cluster.kubectl().args(format!("{account} -n tailscale get secret operator-oauth").split(' ')))
        .succeeded();
    lab.ok("plan --detailed-exitcode");

    // This time the values are forgotten, and still nothing is deleted.
    lab.helm(&format!("upgrade net {CHART} --reset-values --set installCRDs=false"))
        .succeeded()
        .says("PROXY_TAGS changes");
    is_intact();
    assert_eq!(proxy_pods(&lab), pods);
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn unknown_values_are_named_by_helm_and_by_each_plan() {
    let lab = Lab::bare();
    let values =
        "proxyConfig.defaultTag=tag:a,ingresClass.name=net,operatorConfig.image.tag=v1,operatorConfig.podLabels.a=b";
    let told = "ingresClass, proxyConfig.defaultTag\n";
    lab.helm(&format!("install net {CHART} --create-namespace --set {values}"))
        .succeeded()
        .says(&format!("do nothing: {told}"));
    lab.ok("plan").says(&format!("they do nothing: {told}"));
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn a_switch_over_and_its_rollback_delete_and_restart_nothing() {
    switches_over_and_back("--reset-then-reuse-values");
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn reuse_values_does_as_well() {
    switches_over_and_back("--reuse-values");
}
