//! Tailscale's own programs: its test control server, tailscaled and containerboot.

use crate::harness::container::{Container, POD_IP, route_to_the_api_server};
use crate::harness::network::{Peer, ip, isolated, set_forwarding};
use crate::harness::process::{Process, Ran};
use crate::harness::*;
use serde_json::json;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::Command;

const CONTROL_PORT: u16 = 9911;
const HTTP_PROXY: &str = "127.0.0.1:1055";

fn quiet(program: &str, lab: &Lab) -> Command {
    let mut command = tools::command(program);
    command
        .env_clear()
        .env("PATH", tools::path())
        .env("TS_NO_LOGS_NO_SUPPORT", "true")
        .env("TS_LOGS_DIR", lab.path(""));
    command
}

fn daemon(lab: &Lab, name: &str, more: &[&str]) -> Process {
    let flags = ["--tun=userspace-networking", "--state=mem:", "--socket"];
    Process::start(quiet("tailscaled", lab).args(flags).arg(lab.path(name)).args(more))
}

/// A control server, and a node that reaches the tailnet through `HTTP_PROXY`.
fn tailnet_with_a_peer(lab: &Lab) -> [Process; 2] {
    // tailscaled stays idle while no link is up.
    ip("link add uplink type veth peer name other");
    [
        "address add 192.0.2.1/24 dev uplink",
        "link set uplink up",
        "link set other up",
        "route add default via 192.0.2.2",
    ]
    .into_iter()
    .for_each(ip);
    lab.tailscale.control.set(CONTROL_PORT).unwrap();
    let programs = [
        Process::start(&mut quiet("testcontrol", lab)),
        daemon(lab, "peer", &["--outbound-http-proxy-listen", HTTP_PROXY]),
    ];
    let mut up = quiet("tailscale", lab);
    up.arg("--socket").arg(lab.path("peer")).args(["up", "--timeout=20s", "--login-server", &lab.tailscale.url()]);
    eventually("the peer to join", || Ran::of(&mut up).code == 0);
    programs
}

#[test]
#[ignore = "needs Tailscale's programs; .ci/run runs it"]
fn the_proxy_logs_a_real_tailscaled_in_and_asks_it_who_calls() {
    isolated(|| {
        let lab = Lab::new();
        let (_tailnet, _daemon) = (tailnet_with_a_peer(&lab), daemon(&lab, "node", &[]));
        let path = |name| lab.path(name).display().to_string();
        let tls = format!("--tls-cert {} --tls-key {}", path("server.crt"), path("server.key"));
        let flags = format!("--listen= --proxy-port 6443 --socket {} --kubeconfig {}", path("node"), path("admin"));
        let proxy = lab.start(&format!("apiserver-proxy --apiserver-proxy true {flags} {tls}"));
        eventually("the login", || proxy.log().contains("serving the Kubernetes API"));
        let address = Ran::of(quiet("tailscale", &lab).args(["--socket", &path("node"), "ip", "-4"])).succeeded().out;

        let mut config = lab.cluster.kubeconfig("admin");
        let cluster = &mut config["clusters"][0]["cluster"];
        cluster["server"] = json!(format!("https://{}:6443", address.trim()));
        (cluster["tls-server-name"], cluster["proxy-url"]) =
            (json!("127.0.0.1"), json!(format!("http://{HTTP_PROXY}")));
        let mut whoami = lab.cluster.kubectl();
        whoami.args(["auth", "whoami", "--request-timeout=10s", "--kubeconfig", &lab.write("remote", config)]);
        eventually("a route", || Ran::of(&mut whoami).code == 0);
        Ran::of(&mut whoami).says("user-1@fake-control").lacks("system:masters");
        let mut local = lab.cluster.kubectl();
        Ran::of(local.args(["get", "--raw=/api", "--server=https://127.0.0.1:6443"]))
            .says("does not come from the tailnet");
    });
}

const BACKEND: &str = "10.96.0.2";

/// A cluster whose only Pod the test runs itself.
fn without_a_kubelet() -> (Lab, [Process; 2]) {
    let lab = Lab::new();
    lab.kubelet.pause(true);
    route_to_the_api_server(&lab);
    let tailnet = tailnet_with_a_peer(&lab);
    (lab, tailnet)
}

/// Answers each request with all that it was sent.
fn echo(listener: TcpListener) {
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut received = Vec::new();
            while !received.ends_with(b"\r\n\r\n") && (&stream).take(1).read_to_end(&mut received).is_ok_and(|n| n > 0)
            {
            }
            let _ = stream.write_all(http::reply(200, &String::from_utf8_lossy(&received)).as_bytes());
        }
    });
}

fn from_the_peer(lab: &Lab, arguments: &str) -> String {
    Ran::of(quiet("curl", lab).args(["--max-time", "5", "--proxy", HTTP_PROXY]).args(arguments.split(' '))).out
}

fn address_of_the_peer(lab: &Lab) -> String {
    Ran::of(quiet("tailscale", lab).arg("--socket").arg(lab.path("peer")).args(["ip", "-4"])).out.trim().to_owned()
}

#[test]
#[ignore = "needs Tailscale's programs; .ci/run runs it"]
fn containerboot_carries_a_request_without_privileges_and_then_with_them_as_the_same_device() {
    isolated(|| {
        let (lab, _tailnet) = without_a_kubelet();
        set_forwarding(true);
        let backend = Peer::new(96);
        [80, 81].into_iter().for_each(|port| echo(backend.inside(|| TcpListener::bind((BACKEND, port)).unwrap())));
        lab.kubectl("label namespace tailscale pod-security.kubernetes.io/enforce=restricted");
        let container = json!({"env": [{"name": "TS_ENABLE_HEALTH_CHECK", "value": "true"}]});
        let spec = json!({"statefulSet": {"pod": {"tailscaleContainer": container}}});
        lab.apply(json!({"apiVersion": "tailscale.com/v1alpha1", "kind": "ProxyClass", "metadata": {"name": "probed"}, "spec": spec}));
        let mut web = exposed("web");
        web["spec"]["clusterIP"] = json!(BACKEND);
        lab.apply(&web);
        lab.kubectl(
            "annotate service web tsk8s/unprivileged=true tsk8s/proxy-protocol=1 tailscale.com/proxy-class=probed",
        );
        lab.ok("reconcile");

        let proxy = Container::start(&lab, |_| true);
        assert!(proxy.log().starts_with("65532\nCapEff:\t0000000000000000\n"), "{}", proxy.log());
        let (device, address) = (proxy.state("device_id"), proxy.address());
        let get = |port: u16| from_the_peer(&lab, &format!("http://{address}:{port}/healthz"));
        let header = format!("PROXY TCP4 {} {address} ", address_of_the_peer(&lab));
        eventually("the caller's address", || get(80).starts_with(&header));

        // The health endpoint is the cluster's, and no peer's.
        let direct = Ran::of(quiet("curl", &lab).arg(format!("http://{POD_IP}:9002/healthz"))).out;
        assert_eq!(direct, "ok");
        assert!(get(9002) != direct && !get(81).contains("GET"));

        web["spec"]["ports"] = json!([{"name": "a", "port": 80}, {"name": "b", "port": 81}]);
        lab.apply(&web);
        lab.ok("reconcile").lacks("restarts its proxy");
        proxy.project_volumes();
        eventually("the new port", || get(81).starts_with(&header));

        drop(proxy);
        lab.kubectl("label namespace tailscale pod-security.kubernetes.io/enforce-");
        lab.kubectl("annotate service web tsk8s/unprivileged- tsk8s/proxy-protocol-");
        eventually("a privileged Pod", || {
            lab.ok("reconcile").code == 0 && lab.get(PODS).to_string().contains("sysctler")
        });
        lab.ok("reconcile");
        let proxy = Container::start(&lab, |pod| pod["initContainers"].is_array());
        eventually("a request without the header", || get(80).starts_with("GET /healthz"));
        assert_eq!(proxy.state("device_id"), device);
        assert!(!proxy.state("_serve_").unwrap().contains("TCPForward"));
        assert!(lab.kubectl("get service web -o json").contains("ProxyCreated"));
    });
}

#[test]
#[ignore = "needs Tailscale's programs; .ci/run runs it"]
fn containerboot_joins_with_what_tsk8s_makes_by_default_and_carries_a_request() {
    isolated(|| {
        let (lab, _tailnet) = without_a_kubelet();
        set_forwarding(true);
        let backend = Peer::new(96);
        echo(backend.inside(|| TcpListener::bind((BACKEND, 80)).unwrap()));
        let mut web = exposed("web");
        web["spec"]["clusterIP"] = json!(BACKEND);
        lab.apply(web);
        lab.ok("reconcile");
        let proxy = Container::start(&lab, |_| true);
        eventually("the backend's answer", || {
            from_the_peer(&lab, &format!("http://{}/", proxy.address())).starts_with("GET /")
        });
        assert_eq!(lab.accounts_with_the_credentials(), [""; 0]);
        assert!(!proxy.log().contains("forbidden"), "{}", proxy.log());
        lab.ok("reconcile");
        assert!(lab.kubectl("get service web -o json").contains("ProxyCreated"));
    });
}

#[test]
#[ignore = "needs Tailscale's programs; .ci/run runs it"]
fn an_unprivileged_group_starts_and_takes_its_members_forwards() {
    isolated(|| {
        let (lab, _tailnet) = without_a_kubelet();
        lab.set("TSK8S_UNPRIVILEGED", "true");
        let spec = json!({"type": "ingress", "replicas": 1});
        lab.apply(json!({"apiVersion": "tailscale.com/v1alpha1", "kind": "ProxyGroup", "metadata": {"name": "in"}, "spec": spec}));
        lab.ok("reconcile");
        let proxy = Container::start(&lab, |_| true);
        // The test control server has no MagicDNS domain.
        lab.kubectl(r#"patch -n tailscale secret in-0 -p {"stringData":{"device_fqdn":"in-0.example-net.ts.net"}}"#);
        lab.apply(service("db", json!({"tailscale.com/expose": "true", "tailscale.com/proxy-group": "in"})));
        lab.ok("reconcile");
        proxy.project_volumes();
        eventually("the forward", || proxy.state("_serve_").is_some_and(|config| config.contains("svc:default-db")));
        assert_eq!(lab.accounts_with_the_credentials(), [""; 0]);
    });
}

#[test]
#[ignore = "needs Tailscale's programs and Traefik; .ci/run runs it"]
fn the_recipe_for_ones_own_domain_shows_the_backend_who_calls() {
    isolated(|| {
        let (lab, _tailnet) = without_a_kubelet();
        let page = include_str!("../../docs/other-controllers.md");
        let blocks = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1);
        let [front, flags, ingress] = Vec::from_iter(blocks)[..] else { panic!("the recipe has three parts") };
        lab.apply(front.replace("spec:", &format!("spec:\n  clusterIP: {BACKEND}")));
        lab.apply(ingress);

        // What kube-proxy and the controllers of endpoints and certificates would do.
        ip(&format!("address add {BACKEND}/32 dev lo"));
        let to_the_pod = format!("-t nat -A OUTPUT -p tcp -d {BACKEND} --dport 443 -j DNAT --to {BACKEND}:8443");
        Ran::of(tools::command("iptables").args(to_the_pod.split(' '))).succeeded();
        echo(TcpListener::bind((BACKEND, 8080)).unwrap());
        lab.apply(service("app", json!({})));
        lab.apply(json!({
            "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
            "metadata": {"name": "app", "labels": {"kubernetes.io/service-name": "app"}},
            "ports": [{"name": "", "port": 8080}], "endpoints": [{"addresses": [BACKEND], "conditions": {"ready": true, "serving": true}}],
        }));
        let identity = rcgen::generate_simple_self_signed(["app.example.com".to_owned()]).unwrap();
        let (chain, key) =
            (lab.write("app.crt", identity.cert.pem()), lab.write("app.key", identity.signing_key.serialize_pem()));
        lab.kubectl(&format!("create secret tls app-tls --cert {chain} --key {key}"));

        let mut traefik = quiet("traefik", &lab);
        traefik.env("KUBECONFIG", lab.path("admin")).args(flags.lines()).arg("--global.checkNewVersion=false");
        let _traefik = Process::start(&mut traefik);
        lab.ok("reconcile");
        let proxy = Container::start(&lab, |_| true);
        let request = format!("--cacert {chain} --connect-to ::{}: https://app.example.com/", proxy.address());
        let caller = format!("X-Forwarded-For: {}\r", address_of_the_peer(&lab));
        eventually("the caller's address", || from_the_peer(&lab, &request).contains(&caller));
    });
}
