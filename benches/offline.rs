//! CPU time and peak memory of `plan --offline`, by the shape and size of its input.
//!
//! `cargo bench --bench offline [-- SHAPE... BINARY...]`. Binaries, given as paths, take turns in place of this build.

use serde_json::{Value, json};
use std::path::Path;
use std::process::{Command, Stdio};

const RUNS: usize = 5;
const SIZES: [usize; 2] = [1_000, 10_000];

/// Makes the manifests of a size.
type Shape = fn(usize) -> String;

/// Makes a tailnet policy of a size, as it is before a change (0) or after it (1).
type Policy = fn(usize, usize) -> Value;

/// With a policy, the manifests stay as they are and the policy changes.
const SHAPES: [(&str, Shape, Option<Policy>); 9] = [
    ("services", services, None),
    ("one-name", one_name, None),
    ("ingresses", ingresses, None),
    ("group", group, None),
    ("paths", paths, None),
    ("rules", rules, None),
    ("gateway", gateway, None),
    ("members", tagged_services, Some(groups_with_new_members)),
    ("routes", connectors, Some(wider_grants)),
];

const BACKEND: &str = "{service: {name: backend, port: {number: 80}}}";

fn service(name: &str, annotations: &str) -> String {
    format!(
        "---
apiVersion: v1
kind: Service
metadata:
  name: {name}
  namespace: default
  annotations: {{{annotations}}}
spec:
  selector: {{app: {name}}}
  ports: [{{name: http, port: 80}}]
"
    )
}

fn ingress(name: &str, annotations: &str, routing: &str) -> String {
    format!(
        "---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {name}
  namespace: default
  annotations: {{{annotations}}}
spec:
  ingressClassName: tailscale
  tls: [{{hosts: [{name}]}}]
  {routing}
"
    )
}

fn annotated_services(count: usize, annotations: &str) -> String {
    (0..count).map(|n| service(&format!("web-{n}"), annotations)).collect()
}

fn annotated_ingresses(count: usize, annotations: &str) -> String {
    let routing = format!("defaultBackend: {BACKEND}");
    let sites: String = (0..count).map(|n| ingress(&format!("site-{n}"), annotations, &routing)).collect();
    sites + &service("backend", "")
}

fn services(count: usize) -> String {
    annotated_services(count, "tailscale.com/expose: 'true'")
}

fn one_name(count: usize) -> String {
    annotated_services(count, "tailscale.com/expose: 'true', tailscale.com/hostname: web")
}

fn ingresses(count: usize) -> String {
    annotated_ingresses(count, "")
}

fn group(count: usize) -> String {
    let group = "{apiVersion: tailscale.com/v1alpha1, kind: ProxyGroup, metadata: {name: in}, spec: {type: ingress}}\n";
    group.to_owned() + &annotated_ingresses(count, "tailscale.com/proxy-group: in")
}

fn path(n: usize) -> String {
    format!("{{path: /p{n}, pathType: Prefix, backend: {BACKEND}}}")
}

fn paths(count: usize) -> String {
    let paths: String = (0..count).map(|n| format!("\n        - {}", path(n))).collect();
    ingress("site", "", &format!("rules:\n    - http:\n        paths:{paths}")) + &service("backend", "")
}

fn rules(count: usize) -> String {
    let rules: String = (0..count).map(|n| format!("\n    - http: {{paths: [{}]}}", path(n))).collect();
    ingress("site", "", &format!("rules:{rules}")) + &service("backend", "")
}

/// Each route has its own Service and Deployment.
fn gateway(count: usize) -> String {
    let gateway = "apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: envoy
  infrastructure: {annotations: {tailscale.com/expose: 'true'}}
  listeners: [{name: https, port: 443, protocol: HTTPS}]
";
    let app = |n: usize| {
        let route = format!(
            "---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {{name: web-{n}}}
spec: {{parentRefs: [{{name: edge}}], hostnames: [web-{n}.example.com], rules: [{{backendRefs: [{{name: web-{n}, port: 80}}]}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web-{n}}}
spec: {{template: {{metadata: {{labels: {{app: web-{n}}}}}}}}}
"
        );
        route + &service(&format!("web-{n}"), "")
    };
    gateway.to_owned() + &String::from_iter((0..count).map(app))
}

fn tagged_services(count: usize) -> String {
    let annotations = |n: usize| format!("tailscale.com/expose: 'true', tailscale.com/tags: 'tag:web-{}'", n / 2);
    (0..count).map(|n| service(&format!("web-{n}"), &annotations(n))).collect()
}

/// A group for every two Services, and one that may reach them all. Each gets another member.
fn groups_with_new_members(count: usize, version: usize) -> Value {
    let (mut groups, mut owners) = (json!({"group:all": [format!("admin-{version}@example.com")]}), json!({}));
    let mut grants = vec![json!({"src": ["group:all"], "dst": ["*"], "ip": ["*"]})];
    for n in 0..count / 2 {
        let (group, tag) = (format!("group:team-{n}"), format!("tag:web-{n}"));
        groups[&group] = json!([format!("lead-{n}@example.com"), format!("dev-{n}-{version}@example.com")]);
        owners[&tag] = json!(["tag:k8s-operator"]);
        grants.push(json!({"src": [group], "dst": [tag], "ip": ["80"]}));
    }
    json!({"groups": groups, "tagOwners": owners, "grants": grants})
}

fn subnet(n: usize, length: usize) -> String {
    format!("10.{}.{}.0/{length}", n / 256, n % 256)
}

/// Each has 100 routes.
fn connectors(count: usize) -> String {
    let connector = |first: usize| {
        let routes = Vec::from_iter((first..first + 100).map(|n| subnet(n, 24)));
        let spec = json!({"subnetRouter": {"advertiseRoutes": routes}});
        let metadata = json!({"name": format!("lan-{first}")});
        format!(
            "---\n{}\n",
            json!({"apiVersion": "tailscale.com/v1alpha1", "kind": "Connector", "metadata": metadata, "spec": spec})
        )
    };
    (0..count).step_by(100).map(connector).collect()
}

/// A grant and an approver for each route. Each grant goes from half of its route to all of it.
fn wider_grants(count: usize, version: usize) -> Value {
    let grant =
        |n: usize| json!({"src": [format!("dev-{n}@example.com")], "dst": [subnet(n, 25 - version)], "ip": ["443"]});
    let approvers = Value::from_iter((0..count).map(|n| (subnet(n, 24), json!(["tag:k8s"]))));
    json!({"grants": Value::from_iter((0..count).map(grant)), "autoApprovers": {"routes": approvers}})
}

#[derive(Clone, Copy)]
struct Usage {
    cpu_seconds: f64,
    peak_mib: i64,
}

fn plan(binary: &str, folder: &Path) -> Usage {
    let mut command = Command::new(binary);
    command.args(["plan", "--offline", "-f", "all.yaml"]).current_dir(folder);
    if folder.join("policy-0").exists() {
        command.args(["--base", "all.yaml", "--base-policy", "policy-0", "--policy", "policy-1"]);
    }
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let pid = command.spawn().unwrap_or_else(|error| panic!("cannot run {binary}: {error}")).id() as libc::pid_t;
    let mut status = 0;
    // SAFETY: zeroes are a valid `rusage`, and both pointers outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert_eq!(libc::wait4(pid, &mut status, 0, &mut usage), pid);
        usage
    };
    assert_eq!(status, 0, "{command:?} failed");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let units_per_mib = if cfg!(target_os = "macos") { 1 << 20 } else { 1 << 10 };
    Usage { cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime), peak_mib: usage.ru_maxrss / units_per_mib }
}

fn median(runs: &mut [Usage]) -> Usage {
    runs.sort_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds));
    runs[runs.len() / 2]
}

fn measure(name: &str, shape: Shape, policy: Option<Policy>, binaries: &[String]) {
    let folders = SIZES.map(|size| {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: String| std::fs::write(folder.path().join(name), text).unwrap();
        write("all.yaml", shape(size));
        if let Some(policy) = policy {
            [0, 1]
                .into_iter()
                .for_each(|version| write(&format!("policy-{version}"), format!("{:#}", policy(size, version))));
        }
        folder
    });
    // Taking turns spreads the machine's changing load over all that are compared.
    let mut runs = vec![[Vec::new(), Vec::new()]; binaries.len()];
    for _ in 0..RUNS {
        for (binary, by_size) in binaries.iter().zip(&mut runs) {
            for (folder, usages) in folders.iter().zip(by_size) {
                usages.push(plan(binary, folder.path()));
            }
        }
    }
    for (binary, [small, large]) in binaries.iter().zip(&mut runs) {
        let (small, large) = (median(small), median(large));
        println!(
            "{name:9} {}: {:.3} s, {} MiB   {}: {:.3} s, {} MiB   {:.1} times the CPU   {binary}",
            SIZES[0],
            small.cpu_seconds,
            small.peak_mib,
            SIZES[1],
            large.cpu_seconds,
            large.peak_mib,
            large.cpu_seconds / small.cpu_seconds,
        );
    }
}

fn main() {
    let words = std::env::args().skip(1).filter(|word| !word.starts_with('-'));
    let (paths, chosen): (Vec<_>, Vec<_>) = words.partition(|word| word.contains('/'));
    let mut binaries =
        Vec::from_iter(paths.iter().map(|path| std::path::absolute(path).unwrap().display().to_string()));
    if binaries.is_empty() {
        binaries.push(env!("CARGO_BIN_EXE_tsk8s").to_owned());
    }
    for (name, shape, policy) in SHAPES {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            measure(name, shape, policy, &binaries);
        }
    }
}
