//! Tailscale's own programs: its test control server, tailscaled and containerboot.

use crate::fakes::proxy::entry;
use crate::harness::network::{Peer, ip, isolated, set_forwarding};
use crate::harness::process::{Process, Ran};
use crate::harness::*;
use serde_json::json;
use std::io::Write;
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

#[test]
#[ignore = "needs Tailscale's programs; .ci/run runs it"]
fn containerboot_joins_with_what_tsk8s_made_and_carries_a_request() {
    isolated(|| {
        let lab = Lab::new();
        lab.kubelet.pause(true);
        let _tailnet = tailnet_with_a_peer(&lab);
        set_forwarding(true);
        let listener = Peer::new(96);
        let socket = listener.inside(|| std::net::TcpListener::bind("10.96.0.2:80").unwrap());
        std::thread::spawn(move || {
            for mut stream in socket.incoming().flatten() {
                http::Request::read(&mut stream).map(|_| stream.write_all(http::reply(200, "the backend").as_bytes()));
            }
        });
        let mut web = exposed("web");
        web["spec"]["clusterIP"] = json!("10.96.0.2");
        lab.apply(web);
        lab.ok("reconcile");
        let pods = || lab.get("/api/v1/namespaces/tailscale/pods")["items"][0].clone();
        eventually("the Pod", || !pods().is_null());
        let (pod, root) = (pods(), lab.path("root"));
        let name = pod["metadata"]["name"].as_str().unwrap();
        let secret = || lab.get(&format!("{SECRETS}/{name}"));

        // What a kubelet would mount and set, in a mount namespace of its own.
        for file in secret()["data"].as_object().unwrap().keys() {
            lab.write(&format!("root/etc/tsconfig/{name}/{file}"), entry(&secret(), file).unwrap());
        }
        let account = "root/run/secrets/kubernetes.io/serviceaccount";
        lab.write(&format!("{account}/token"), lab.kubectl("create token -n tailscale proxies").trim());
        lab.write(&format!("{account}/namespace"), "tailscale");
        std::fs::copy(lab.path("server.crt"), lab.path(account).join("ca.crt")).unwrap();
        lab.write("root/hosts", "127.0.0.1 localhost kubernetes.default.svc\n");
        lab.write("root/resolv.conf", "");
        let mounts =
            "mount --bind hosts /etc/hosts && mount --bind resolv.conf /etc/resolv.conf && mount --bind run /run";
        let mut boot = quiet("unshare", &lab);
        boot.current_dir(&root).args([
            "--mount-proc",
            "--pid",
            "--kill-child",
            "sh",
            "-c",
            &format!("{mounts} && exec containerboot"),
        ]);
        for variable in pod["spec"]["containers"][0]["env"].as_array().unwrap() {
            let value = match variable["valueFrom"]["fieldRef"]["fieldPath"].as_str() {
                Some("status.podIP") => "192.0.2.1",
                Some(field) => pod.pointer(&format!("/{}", field.replace('.', "/"))).unwrap().as_str().unwrap(),
                None => variable["value"].as_str().unwrap_or_default(),
            };
            let value = value.replace("$(POD_NAME)", name).replace("/etc/", &format!("{}/etc/", root.display()));
            boot.env(variable["name"].as_str().unwrap(), value);
        }
        boot.env("TS_SOCKET", lab.path("pod")).env("KUBERNETES_SERVICE_HOST", "127.0.0.1");
        let redirect =
            format!("-t nat -A OUTPUT -p tcp -d 127.0.0.1 --dport 443 -j REDIRECT --to {}", lab.cluster.port);
        Ran::of(tools::command("iptables").args(redirect.split(' '))).succeeded();
        let _boot = Process::start(&mut boot);
        eventually("the device's addresses", || entry(&secret(), "device_ips").is_some());

        let addresses: Vec<String> = serde_json::from_str(&entry(&secret(), "device_ips").unwrap()).unwrap();
        let mut curl = quiet("curl", &lab);
        curl.args(["--max-time", "5", "--proxy", HTTP_PROXY, &format!("http://{}/", addresses[0])]);
        eventually("the backend's answer", || Ran::of(&mut curl).out == "the backend");
        lab.ok("reconcile");
        assert!(lab.kubectl("get service web -o json").contains("ProxyCreated"));
    });
}
