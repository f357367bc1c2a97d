//! `plan -f`, offline and over a live cluster.

use crate::harness::process::Ran;
use crate::harness::*;
use serde_json::json;

#[test]
fn the_examples_plan_offline_in_every_format() {
    let plan = |more: &str| Ran::of(&mut tsk8s(&format!("plan --offline -f examples/ {more}")));
    plan("--diff").succeeded().says("create StatefulSet").lacks("\x1b[");
    plan("--color always --detailed-exitcode").exited(2).says("\x1b[");
    assert!(plan("-o markdown --max-bytes 8000").says("<details>").out.len() <= 8000);
    let document = plan("-o json").json();
    assert!(document["schemaVersion"] == 1 && document["errors"] == json!([]), "{}", document["errors"]);
}

#[test]
fn all_mistakes_are_shown_at_once_with_their_lines() {
    let folder = tempfile::tempdir().unwrap();
    let text = "apiVersion: v1\nkind: Service\nmetadata:\n  name: a\n  annotations:\n    tailscale.com/expose: true\n---\n\
                apiVersion: tailscale.com/v1alpha1\nkind: ProxyGroup\nmetadata: {name: b}\nspec:\n  type: sideways\n";
    std::fs::write(folder.path().join("a.yaml"), text).unwrap();
    let ran = Ran::of(tsk8s("plan --offline -f").arg(folder.path()));
    ran.exited(1).says("a.yaml:6").says("a.yaml:12").says("spec.type");
}

#[test]
fn files_lie_over_the_cluster() {
    let lab = Lab::new();
    lab.kubectl("apply -f examples/service.yaml");
    lab.settle("");
    lab.apply(service("theirs", json!({"tailscale.com/expose": "true", "tailscale.com/hostname": "no_good"})));
    lab.kubernetes.reset();
    let plan = |more: String| lab.run(&format!("plan --detailed-exitcode --diff {more}"));

    plan("-f examples/service.yaml".into()).succeeded().says("Service/default/theirs");
    let exported = lab.write("exported.yaml", lab.kubectl("get service web nas -o yaml"));
    plan(format!("-f {exported}")).succeeded();
    lab.write("overlay/service.yaml", include_str!("../../examples/service.yaml"));
    lab.write(
        "overlay/kustomization.yaml",
        "resources: [service.yaml]\ncommonAnnotations: {tailscale.com/tags: 'tag:new'}",
    );
    plan(format!("-f {}", lab.path("overlay").display())).exited(2).says("tag:new");
    let built = lab.write("built.yaml", lab.kubectl(&format!("kustomize {}", lab.path("overlay").display())));
    let piped = Ran::of(lab.command("plan --detailed-exitcode -f -").stdin(std::fs::File::open(built).unwrap()));
    piped.exited(2).says("tag:new");

    plan("--delete Service/default/web".into()).exited(2).says("removes a device");
    let other = lab.write("other.json", exposed("other"));
    plan(format!("--base examples/service.yaml -f {other}"))
        .exited(2)
        .says("removes a device")
        .says("create StatefulSet");
    let rival = lab.write(
        "rival.json",
        service("rival", json!({"tailscale.com/expose": "true", "tailscale.com/hostname": "web"})),
    );
    plan(format!("-f {rival}")).exited(2).says("Service/default/web also uses the name");
    let metadata = json!({"name": "tsk8s", "namespace": "tailscale"});
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"PROXY_IMAGE": "example.test/p:2"}});
    plan(format!("-f {}", lab.write("settings.json", settings))).exited(2).says("restarts");
    lab.kubectl("create namespace flux-system");
    lab.kubectl("create configmap -n flux-system settings --from-literal SITE=east");
    let from = json!({"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]});
    lab.write("repo/.git/HEAD", "");
    lab.write(
        "repo/app/new.yaml",
        service("new", json!({"tailscale.com/expose": "true", "tailscale.com/hostname": "${SITE}-new"})),
    );
    let pointer = lab.write("repo/ks.yaml", crate::review::flux("app", json!({"path": "./app", "postBuild": from})));
    plan(format!("-f {pointer}")).exited(2).says("+ east-new tcp:80");
    assert_eq!(lab.kubernetes.writes(), [""; 0]);
}

#[test]
fn a_name_that_kubernetes_would_refuse_is_an_error_and_an_empty_file_a_warning() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let plan = || Ran::of(tsk8s("plan --offline -f").arg(file.path()));
    plan().succeeded().says("holds no object");
    std::fs::write(&file, exposed("My web").to_string()).unwrap();
    plan().exited(1).says("metadata.name");
}

#[test]
fn a_name_may_be_as_long_as_kubernetes_allows() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (name, code) in [("a".repeat(64), 0), ("a".repeat(253), 0), ("a".repeat(254), 1), ("Upper".into(), 1)] {
        let class = json!({"apiVersion": "tailscale.com/v1alpha1", "kind": "ProxyClass", "metadata": {"name": name}, "spec": {}});
        std::fs::write(&file, class.to_string()).unwrap();
        Ran::of(tsk8s("plan --offline -f").arg(file.path())).exited(code);
    }
}
