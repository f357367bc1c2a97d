//! Real packets through a forwarder: a client and three backends, each in a namespace of its own.

use crate::harness::network::{Peer, isolated, set_forwarding};
use crate::harness::process::Ran;
use crate::harness::*;
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{IpAddr, TcpListener, TcpStream, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(20);

struct Network {
    firewall: &'static str,
    is_ipv6: bool,
    client: Peer,
    _backends: [Peer; 3],
}

/// Answers each line or datagram with its own number and the sender's address.
fn backend(n: u8) -> Peer {
    let peer = Peer::new(n);
    let (tcp, udp) = peer.inside(|| (TcpListener::bind("[::]:80").unwrap(), UdpSocket::bind("[::]:80").unwrap()));
    let answer = move |from: std::net::SocketAddr| format!("{n} {}\n", from.ip().to_canonical());
    std::thread::spawn(move || {
        for stream in tcp.incoming().flatten() {
            let reply = answer(stream.peer_addr().unwrap());
            let echo = move || {
                BufReader::new(&stream)
                    .lines()
                    .try_for_each(|line| line.and_then(|_| (&stream).write_all(reply.as_bytes())))
            };
            std::thread::spawn(echo);
        }
    });
    std::thread::spawn(move || {
        while let Ok((_, from)) = udp.recv_from(&mut [0; 8]) {
            udp.send_to(answer(from).as_bytes(), from).unwrap();
        }
    });
    peer
}

fn ask(mut stream: &TcpStream) -> String {
    let mut line = String::new();
    stream.write_all(b"\n").and_then(|()| BufReader::new(stream).read_line(&mut line)).unwrap();
    line.trim().to_owned()
}

impl Network {
    fn new(firewall: &'static str, is_ipv6: bool) -> Network {
        set_forwarding(true);
        Network { firewall, is_ipv6, client: Peer::new(9), _backends: [1, 2, 3].map(backend) }
    }

    fn address(&self, link: u8, host: u8) -> IpAddr {
        if self.is_ipv6 { format!("fd00:{link}::{host}") } else { format!("10.{link}.0.{host}") }.parse().unwrap()
    }

    fn pod(&self) -> IpAddr {
        self.address(9, 1)
    }

    fn flags(&self) -> String {
        format!("--firewall-mode {} --pod-ip {}", self.firewall, self.pod())
    }

    fn run(&self, verb: &str, backends: &[u8]) -> Ran {
        let backends: String = backends.iter().map(|n| format!(" --backend {}", self.address(*n, 2))).collect();
        Ran::of(&mut tsk8s(&format!("fwegress {verb} {}{backends}", self.flags())))
    }

    fn connect(&self) -> TcpStream {
        let stream = self.client.inside(|| TcpStream::connect_timeout(&(self.pod(), 80).into(), PATIENCE)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    fn firewall(&self, nft: &str, iptables: &str) -> String {
        let program = match (self.firewall, self.is_ipv6) {
            ("nftables", _) => "nft",
            (_, false) => "iptables",
            (_, true) => "ip6tables",
        };
        Ran::of(tools::command(program).args(if program == "nft" { nft } else { iptables }.split(' '))).succeeded().out
    }

    fn rules(&self) -> String {
        self.firewall("list ruleset", "-t nat -S")
    }
}

fn packets(network: &Network) {
    network.firewall("add table inet theirs", "-t nat -N THEIRS");
    let theirs = network.rules();
    network.run("plan --detailed-exitcode", &[1, 2, 3]).exited(2);
    network.run("apply", &[3, 1, 2, 1]).succeeded();
    network.run("apply", &[1, 2, 3]).succeeded().says("No changes");
    let mut answers = BTreeMap::new();
    (0..300).for_each(|_| *answers.entry(ask(&network.connect())).or_insert(0) += 1);
    assert_eq!(answers, [1, 2, 3].map(|n| (format!("{n} {}", network.pod()), 100)).into());

    network.run("apply", &[1]).succeeded();
    let lasting = network.connect();
    network.run("apply", &[1, 2]).succeeded();
    let (count, is_done) = (network.rules().lines().count(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        let traffic = || {
            std::iter::from_fn(|| (!is_done.load(SeqCst)).then(|| ask(&network.connect())))
                .inspect(|it| assert_ne!(it, ""))
                .count()
        };
        let traffic = scope.spawn(traffic);
        let codes: Vec<i32> = (0..100).map(|round| network.run("apply", &[1, 3 - round % 2]).code).collect();
        is_done.store(true, SeqCst);
        assert!(codes == [0; 100] && traffic.join().unwrap() > 0);
    });
    assert_eq!(network.rules().lines().count(), count);
    assert!(ask(&lasting).starts_with('1'));

    let udp = network.client.inside(|| UdpSocket::bind((network.address(9, 2), 0))).unwrap();
    udp.set_read_timeout(Some(PATIENCE)).unwrap();
    for n in [2, 3] {
        network.run("apply", &[n]).succeeded();
        let mut reply = [0; 64];
        udp.send_to(b"?", (network.pod(), 80)).and_then(|_| udp.recv(&mut reply)).unwrap();
        assert_eq!(reply[0], b'0' + n, "a flow to a removed backend lives on");
    }
    network.run("remove", &[]).succeeded();
    assert_eq!(network.rules(), theirs);
}

/// With no rules nothing tracks connections, so an open one looks new to the first rules.
fn own_connections_stay(network: &Network) {
    let listener = network.client.inside(|| TcpListener::bind((network.address(9, 2), 0))).unwrap();
    let own = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    own.set_read_timeout(Some(PATIENCE)).unwrap();
    let (mut server, _) = listener.accept().unwrap();
    network.run("apply", &[1]).succeeded();
    server.write_all(b"event\n").unwrap();
    let mut line = String::new();
    BufReader::new(&own).read_line(&mut line).unwrap();
    assert_eq!(line, "event\n");
    network.run("remove", &[]).succeeded();
}

fn slices_and_readiness(network: &Network) {
    let lab = Lab::bare();
    lab.kubectl("create namespace tailscale");
    lab.kubectl("apply -f examples/fwegress/rbac.yaml");
    let spec = json!({"serviceAccountName": "fwegress", "containers": [{"name": "a", "image": "a"}]});
    lab.apply(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "fwegress-0", "namespace": "tailscale"}, "spec": spec}));
    let account = lab.kubeconfig_of("fwegress");
    let identity = format!("--service warehouse --pod-uid ABC --pod-name fwegress-0 --kubeconfig {account}");
    let _watch = lab.start(&format!("fwegress apply --watch --check-every 1s {} {identity}", network.flags()));
    let becomes = |status: &str| {
        let path = r#"jsonpath={.status.conditions[?(@.type=="TailscaleRoutesReady")].status}"#;
        eventually(status, || lab.kubectl(&format!("get -n tailscale pod fwegress-0 -o {path}")) == status);
    };
    becomes("False");
    let endpoint = |n, hostname, ready| json!({"addresses": [network.address(n, 2)], "hostname": hostname, "conditions": {"ready": ready}});
    lab.apply(json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": if network.is_ipv6 { "IPv6" } else { "IPv4" },
        "metadata": {"name": "a", "namespace": "tailscale", "labels": {"tailscale.com/fwegress": "warehouse"}},
        "endpoints": [endpoint(1, "other", true), endpoint(2, "abc", true), endpoint(3, "abc", false)],
    }));
    becomes("True");
    assert!((0..6).all(|_| ask(&network.connect()).starts_with('2')));
    let holds_backend = || network.rules().contains(&network.address(2, 2).to_string());
    network.firewall("flush ruleset", "-t nat -F");
    eventually("the repair", holds_backend);
    assert!(ask(&network.connect()).starts_with('2'));

    lab.kubernetes.inject("GET /endpointslices", faults::Fault::Status(403), usize::MAX);
    lab.run(&format!("fwegress apply {} --service warehouse --pod-uid abc", network.flags())).exited(1).says("stay");
    assert!(holds_backend());
    lab.kubectl("delete -n tailscale endpointslice a");
    becomes("False");
    assert!(!holds_backend());
}

fn forwards(firewall: &'static str, is_ipv6: bool) {
    isolated(|| {
        let network = Network::new(firewall, is_ipv6);
        own_connections_stay(&network);
        packets(&network);
        slices_and_readiness(&network);
    });
}

#[test]
fn nftables_ipv4() {
    forwards("nftables", false);
}

#[test]
fn nftables_ipv6() {
    forwards("nftables", true);
}

#[test]
fn iptables_ipv4() {
    forwards("iptables", false);
}

#[test]
fn iptables_ipv6() {
    forwards("iptables", true);
}

#[test]
fn what_is_missing_is_named() {
    isolated(|| {
        let apply = "fwegress apply --pod-ip 10.9.0.1 --backend 10.1.0.2";
        set_forwarding(false);
        Ran::of(&mut tsk8s(apply)).exited(1).says("ip_forward");
        set_forwarding(true);
        let mut powerless = tools::command("setpriv");
        powerless.args(["--bounding-set=-net_admin", env!("CARGO_BIN_EXE_tsk8s")]).args(apply.split(' '));
        Ran::of(&mut powerless).exited(1).says("NET_ADMIN");
        Ran::of(&mut tsk8s(&format!("{apply} --backend fd00:1::2"))).succeeded().says("not using fd00:1::2");
    });
}
