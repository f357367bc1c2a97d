//! CPU time and peak memory of `plan --offline`, by the shape and size of its input.
//!
//! `cargo bench --bench offline [-- SHAPE... BINARY...]`. Binaries, given as paths, take turns in place of this build.

use std::path::Path;
use std::process::{Command, Stdio};

const RUNS: usize = 5;
const SIZES: [usize; 2] = [1_000, 10_000];

/// Makes the manifests of a size.
type Shape = fn(usize) -> String;

const SHAPES: [(&str, Shape); 6] = [
    ("services", services),
    ("one-name", one_name),
    ("ingresses", ingresses),
    ("group", group),
    ("paths", paths),
    ("rules", rules),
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

#[derive(Clone, Copy)]
struct Usage {
    cpu_seconds: f64,
    peak_mib: i64,
}

fn plan(binary: &str, file: &Path) -> Usage {
    let mut command = Command::new(binary);
    command.args(["plan", "--offline", "-f"]).arg(file).stdout(Stdio::null()).stderr(Stdio::null());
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

fn measure(name: &str, shape: Shape, binaries: &[String]) {
    let folder = tempfile::tempdir().unwrap();
    let files = SIZES.map(|size| {
        let file = folder.path().join(format!("{size}.yaml"));
        std::fs::write(&file, shape(size)).unwrap();
        file
    });
    // Taking turns spreads the machine's changing load over all that are compared.
    let mut runs = vec![[Vec::new(), Vec::new()]; binaries.len()];
    for _ in 0..RUNS {
        for (binary, by_size) in binaries.iter().zip(&mut runs) {
            for (file, usages) in files.iter().zip(by_size) {
                usages.push(plan(binary, file));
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
    let (mut binaries, chosen): (Vec<_>, Vec<_>) = words.partition(|word| word.contains('/'));
    if binaries.is_empty() {
        binaries.push(env!("CARGO_BIN_EXE_tsk8s").to_owned());
    }
    for (name, shape) in SHAPES {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            measure(name, shape, &binaries);
        }
    }
}
