//! What `status`, `access` and `cleanup` say of things that only look right.

use crate::harness::*;
use serde_json::{Value, json};

fn load_balancer(name: &str) -> Value {
    let mut service = service(name, json!({"tailscale.com/hostname": name}));
    service["spec"]["type"] = "LoadBalancer".into();
    service["spec"]["loadBalancerClass"] = "tailscale".into();
    service
}

#[test]
fn a_backend_with_no_ready_endpoint_is_told_and_its_proxy_stays_ready() {
    let lab = Lab::new();
    lab.apply(exposed("web"));
    lab.settle("");
    let slice = |is_ready: bool| {
        json!({
            "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
            "metadata": {"name": "web", "namespace": "default", "labels": {"kubernetes.io/service-name": "web"}},
            "endpoints": [{"addresses": ["10.1.0.7"], "conditions": {"ready": is_ready}}], "ports": [{"port": 80}],
        })
    };
    let told = "no ready endpoint behind Service/default/web";
    lab.apply(slice(false));
    lab.ok("status --check").says(told).says("   ready   ");
    lab.ok("describe Service/default/web").says(told);
    lab.apply(slice(true));
    lab.ok("status").lacks(told);
}

#[test]
fn access_lists_the_tags_that_a_device_has() {
    let lab = Lab::new();
    lab.apply(exposed("web"));
    lab.settle("");
    lab.tailscale.tailnet().devices.get_mut("web").unwrap()["tags"] = json!(["tag:admin"]);
    assert_eq!(lab.ok("access -o json").json()["exposures"][0]["tags"], json!(["tag:admin"]));
}

#[test]
fn an_uninstall_says_to_unpause_and_leaves_no_address_on_any_domain() {
    let lab = Lab::new();
    lab.apply(load_balancer("web"));
    lab.apply(load_balancer("held"));
    lab.settle("");
    let elsewhere = json!({"status": {"loadBalancer": {"ingress": [{"hostname": "web.net.example.com"}]}}});
    lab.kubectl(&format!("patch -n default service web --subresource status --type merge -p {elsewhere}"));
    let addresses = |name: &str| {
        lab.get(&format!("/api/v1/namespaces/default/services/{name}"))["status"]["loadBalancer"]["ingress"].take()
    };

    lab.kubectl("annotate -n default service held tsk8s/paused=true");
    lab.run("cleanup --all --yes").exited(1).says("remove that annotation, and run cleanup --all again");
    assert_eq!((addresses("web"), lab.devices()), (Value::Null, vec!["held".to_owned()]));

    lab.kubectl("annotate -n default service held tsk8s/paused-");
    lab.ok("cleanup --all --yes");
    assert_eq!((addresses("held"), lab.devices()), (Value::Null, vec![]));
}

#[test]
fn describe_finds_a_resource_by_its_tailnet_name_or_address_and_prints_json() {
    let lab = Lab::new();
    lab.apply(exposed("web"));
    lab.apply(exposed("db"));
    lab.settle("");
    let web = lab.ok("describe svc/web -o json").json();
    assert_eq!(
        [&web["id"], &web["state"], &web["next"]],
        ["Service/default/web", "ready", "see to the warnings above"]
    );
    assert_eq!([&web["exposures"][0]["port"], &web["children"][0]["kind"]], ["tcp:80", "StatefulSet"]);
    assert_eq!(web["devices"][0]["name"], "web");
    let (full_name, address) = (web["names"][0].as_str().unwrap(), web["addresses"][0].as_str().unwrap());
    for name in ["web", "WEB", full_name, &format!("{full_name}."), address] {
        lab.ok(&format!("describe {name}")).says("Service/default/web is ready");
    }
    lab.run("describe web.other.ts.net").exited(1).says("no resource has the tailnet name web.other.ts.net");
    lab.run("describe web -n shop").exited(1).says("no resource has the tailnet name web");

    lab.apply(service("reader", json!({"tailscale.com/tailnet-fqdn": full_name, "tailscale.com/hostname": "web"})));
    lab.run("describe web").exited(1).says("Service/default/reader, Service/default/web; name one");
}

#[test]
fn status_looks_in_every_namespace_on_request() {
    let lab = Lab::new();
    lab.kubectl("create namespace shop");
    let mut elsewhere = exposed("web");
    elsewhere["metadata"]["namespace"] = "shop".into();
    lab.apply(elsewhere);
    lab.run("status svc/web").exited(1).says("did you mean Service/shop/web?");
    lab.ok("status svc/web -A").says("Service/shop/web");
    lab.ok("status -n default").lacks("Service/shop/web");
    lab.ok("status -n default -A").says("Service/shop/web");
}

#[test]
fn status_watch_prints_each_change_once_and_with_check_ends_when_all_are_ready() {
    let lab = Lab::new();
    lab.apply(exposed("web"));
    let (watching, checking) = (lab.start("status --watch"), lab.start("status --watch --check -o json"));
    eventually("the first look", || watching.log().contains("TAILNET NAME") && checking.log().contains("resources"));
    lab.settle("");
    let checked = checking.finish().succeeded().out;
    let last: Value = serde_json::from_str(checked.lines().rfind(|line| line.starts_with('{')).unwrap()).unwrap();
    assert_eq!(last["resources"][0]["state"], "ready");

    eventually("a line for the ready Service", || watching.log().contains("Service/default/web   ready   web."));
    lab.kubectl("delete --wait=false -n default service web");
    lab.settle("");
    eventually("a line for the removed Service", || watching.log().contains("Service/default/web   removed"));
    watching.signal(libc::SIGINT);
    let log = watching.finish().succeeded().out;
    assert_eq!((log.matches("TAILNET NAME").count(), log.matches("web   removed").count()), (1, 1), "{log}");
}
