//! The figures in docs/performance.md: `cargo bench --bench scale [-- services|ingresses|fwegress|large]`.

#[path = "../tests/fakes/mod.rs"]
mod fakes;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/it/harness/mod.rs"]
mod harness;

use harness::process::{Process, Ran};
use harness::{Lab, WORKLOADS, eventually, exposed, http, service, tools};
use serde_json::{Value, json};
use std::time::{Duration, Instant};

const SERVICES: &str = "/api/v1/namespaces/default/services";

fn create(lab: &Lab, path: &str, objects: impl Iterator<Item = Value>) {
    let (port, objects) = (lab.cluster.plain_port, objects.collect::<Vec<_>>());
    let post = |object| assert_eq!(http::call(port, "POST", path, object).0, 201);
    std::thread::scope(|scope| {
        for part in objects.chunks(objects.len().div_ceil(8)) {
            scope.spawn(|| part.iter().for_each(post));
        }
    });
}

/// Goes straight to the API server, past the harness's relay.
fn direct(lab: &Lab, command: &str) -> String {
    format!("{command} --logging info --kubeconfig {}", lab.path("admin").display())
}

fn reconcile(lab: &Lab, what: &str) {
    let began = Instant::now();
    let ran = lab.ok(&direct(lab, "reconcile -o json"));
    println!("{what}: {:.2?}, {}", began.elapsed(), ran.json()["summary"]);
}

fn proc_file(process: &Process, name: &str) -> String {
    std::fs::read_to_string(format!("/proc/{}/{name}", process.child.id())).unwrap()
}

fn services(count: usize) {
    let lab = Lab::new();
    lab.kubelet.pause(true);
    create(&lab, SERVICES, (0..count * 10).map(|n| service(&format!("other-{n}"), json!({}))));
    create(&lab, SERVICES, (0..count).map(|n| exposed(&format!("web-{n}"))));
    reconcile(&lab, &format!("{count} Services, cold"));
    lab.kubelet.pause(false);
    while lab.devices().len() < count {
        std::thread::sleep(Duration::from_secs(1));
    }
    lab.settle(&direct(&lab, ""));
    lab.kubelet.pause(true);
    std::thread::sleep(Duration::from_secs(5));
    (0..3).for_each(|_| reconcile(&lab, &format!("{count} Services, unchanged")));

    let watch = lab.start(&direct(&lab, "watch --listen="));
    std::thread::sleep(Duration::from_secs(10));
    let busy = || proc_file(&watch, "schedstat").split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9;
    let before = busy();
    std::thread::sleep(Duration::from_secs(10));
    println!("  watch at rest: {:.2}% of a core", (busy() - before) * 10.0);
    for n in 0..5 {
        let name = format!("late-{n}");
        create(&lab, SERVICES, std::iter::once(exposed(&name)));
        let began = Instant::now();
        while lab.get(&format!("{SERVICES}/{name}"))["metadata"]["finalizers"].is_null() {
            std::thread::sleep(Duration::from_millis(5));
        }
        println!("  watch's first write: {:.0?}", began.elapsed());
        std::thread::sleep(Duration::from_secs(3));
    }
    println!("  watch's {}", proc_file(&watch, "status").lines().find(|line| line.starts_with("VmHWM")).unwrap());
}

fn ingresses(count: usize) {
    let lab = Lab::new();
    lab.apply(json!({"apiVersion": "tailscale.com/v1alpha1", "kind": "ProxyGroup", "metadata": {"name": "in"}, "spec": {"type": "ingress"}}));
    lab.apply(service("backend", json!({})));
    lab.settle("");
    eventually("the group", || lab.names(WORKLOADS).len() == 1);
    lab.kubelet.pause(true);
    let ingress = |n| {
        let backend = json!({"service": {"name": "backend", "port": {"number": 80}}});
        json!({
            "metadata": {"name": format!("site-{n}"), "annotations": {"tailscale.com/proxy-group": "in"}},
            "spec": {"ingressClassName": "tailscale", "tls": [{"hosts": [format!("site-{n}")]}], "defaultBackend": backend},
        })
    };
    create(&lab, "/apis/networking.k8s.io/v1/namespaces/default/ingresses", (0..count).map(ingress));
    reconcile(&lab, &format!("{count} Ingresses on a group, cold"));
    reconcile(&lab, &format!("{count} Ingresses on a group, unchanged"));
}

fn fwegress() {
    let backends: String = (0..1000).map(|n| format!(" --backend 10.1.{}.{}", n / 250, 1 + n % 250)).collect();
    let apply = format!("\"$0\" fwegress apply --firewall-mode nftables --pod-ip 10.0.0.1{backends}");
    let script = format!("echo 1 >/proc/sys/net/ipv4/ip_forward && {apply}");
    let mut command = tools::command("unshare");
    command.args(["--net", "--map-root-user", "sh", "-c", &script, env!("CARGO_BIN_EXE_tsk8s")]);
    for _ in 0..3 {
        let began = Instant::now();
        Ran::of(&mut command).succeeded();
        println!("1000 backends with nftables: {:.0?}", began.elapsed());
    }
}

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wants = |name: &str| chosen.is_empty() || chosen.iter().any(|word| word == name);
    if wants("fwegress") {
        fwegress();
    }
    if wants("ingresses") {
        [125, 500].into_iter().for_each(ingresses);
    }
    if wants("services") {
        services(200);
    }
    // Only on request, as the API server takes a quarter of an hour to make this many Services.
    if chosen.iter().any(|word| word == "large") {
        services(2000);
    }
}
