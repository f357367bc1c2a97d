//! Staged restarts, with the real StatefulSet controller.

use crate::harness::*;
use serde_json::json;

fn pods_with(lab: &Lab, image: &str) -> usize {
    let pods = lab.get(PODS)["items"].take();
    pods.as_array().unwrap().iter().filter(|pod| pod["spec"]["containers"][0]["image"] == image).count()
}

#[test]
fn a_bad_image_stops_at_one_proxy_and_its_correction_reaches_all() {
    for mode in ["cronjob", "operator"] {
        let lab = Lab::bare();
        lab.install(&format!("--mode {mode}"));
        let account = format!("--kubeconfig {}", lab.kubeconfig_of("operator"));
        ["a", "b", "c", "d"].into_iter().for_each(|name| lab.apply(exposed(name)));
        lab.ok("reconcile --wait --timeout 90s");
        let watch = (mode == "operator").then(|| lab.start(&format!("watch --listen= {account}")));
        let run = || watch.is_none().then(|| lab.ok(&format!("reconcile {account}")));

        lab.set("PROXY_IMAGE", "typo");
        eventually("the first proxy to fail", || {
            run();
            lab.ok("status").all.contains("ImagePullBackOff")
        });
        run();
        lab.ok("plan --detailed-exitcode").says("3 later restarts: waiting for Service/default/");
        let workloads = lab.get(WORKLOADS)["items"].take();
        assert_eq!(
            workloads.as_array().unwrap().iter().filter(|it| it["spec"].to_string().contains("typo")).count(),
            1
        );

        lab.set("PROXY_IMAGE", "good");
        eventually("every proxy to be back", || {
            run();
            pods_with(&lab, "good") == 4 && lab.run("status --check").code == 0
        });
        assert_eq!(lab.devices(), ["a", "b", "c", "d"]);
    }
}

#[test]
fn a_disruption_budget_comes_and_goes_with_the_setting_and_the_second_replica() {
    let lab = Lab::new();
    let account = format!("--kubeconfig {}", lab.kubeconfig_of("operator"));
    let budgets = "/apis/policy/v1/namespaces/tailscale/poddisruptionbudgets";
    lab.kubectl("apply -f examples/proxygroup-egress.yaml");
    lab.apply(exposed("single"));
    lab.settle(&account);
    assert_eq!(lab.names(budgets), [""; 0]);

    for (setting, replicas, wanted) in [("true", 2, 1), ("true", 1, 0), ("true", 2, 1), ("false", 2, 0)] {
        lab.set("TSK8S_DISRUPTION_BUDGETS", setting);
        lab.kubectl(&format!("patch proxygroup/outbound --type merge -p {}", json!({"spec": {"replicas": replicas}})));
        lab.settle(&account);
        assert_eq!(lab.names(budgets), vec!["outbound"; wanted], "{setting} with {replicas}");
        if wanted == 1 {
            let spec = lab.get(&format!("{budgets}/outbound"))["spec"].take();
            let selector = lab.get(&format!("{WORKLOADS}/outbound"))["spec"]["selector"].take();
            assert_eq!(
                spec,
                json!({"maxUnavailable": 1, "selector": selector, "unhealthyPodEvictionPolicy": "AlwaysAllow"})
            );
        }
    }
}

#[test]
fn a_newer_official_template_stays_until_its_loss_is_accepted() {
    let lab = Lab::new();
    lab.apply(exposed("web"));
    lab.settle("");
    let name = lab.names(WORKLOADS).remove(0);
    let workload = format!("statefulset/{name}");
    let labels = lab.object(&workload)["metadata"]["labels"].clone();
    let metadata = json!({"name": name, "namespace": "tailscale", "labels": labels});
    lab.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
    lab.kubectl(&format!("annotate -n tailscale {workload} tsk8s/applied- tsk8s/rollout-"));
    // What the API server fills in is no difference.
    lab.ok("plan").lacks("is left as");
    lab.kubectl(&format!("set serviceaccount -n tailscale {workload} {name}"));
    lab.kubelet.catch_up();
    let before = lab.object(&workload)["spec"].clone();
    lab.settle("");
    lab.ok("plan").says(&format!("would lose ServiceAccount {name};"));
    assert_eq!(lab.object(&workload)["spec"], before);

    lab.ok("plan --replace-unknown").says("1 restart");
    lab.set("TSK8S_REPLACE_UNKNOWN", "true");
    lab.settle("");
    assert_eq!(lab.object(&workload)["spec"]["template"]["spec"]["serviceAccountName"], "proxies");
    assert!(!lab.kubectl("get -n tailscale serviceaccounts -o name").contains(&name));
    assert_eq!(lab.devices(), ["web"]);
}
