//! Network namespaces, so that no test touches the machine's own network.

use super::process::Ran;
use super::tools;
use std::fs::File;
use std::os::fd::AsRawFd;

/// Runs the calling test again, alone in a new network namespace, where it does `test`.
pub fn isolated(test: impl FnOnce()) {
    const MARK: &str = "TSK8S_TEST_IS_ISOLATED";
    if std::env::var_os(MARK).is_some() {
        ip("link set lo up");
        return test();
    }
    // The control plane cannot be downloaded from inside.
    tools::command("etcd");
    let mut again = tools::command("unshare");
    // SAFETY: `geteuid` has no preconditions.
    again.arg("--net").args((unsafe { libc::geteuid() } != 0).then_some("--map-root-user"));
    again.arg(std::env::current_exe().unwrap()).args(["--exact", "--include-ignored"]).env(MARK, "1");
    Ran::of(again.arg(std::thread::current().name().unwrap())).succeeded().says("1 passed");
}

pub fn ip(arguments: &str) {
    Ran::of(tools::command("ip").args(arguments.split_whitespace())).succeeded();
}

pub fn set_forwarding(is_on: bool) {
    for switch in ["ipv4/ip_forward", "ipv6/conf/all/forwarding"] {
        std::fs::write(format!("/proc/sys/net/{switch}"), u8::from(is_on).to_string()).unwrap();
    }
}

/// A namespace on link `n`: it is 10.n.0.2 and fd00:n::2, and the test's own is 10.n.0.1 and fd00:n::1.
pub struct Peer(File);

impl Peer {
    pub fn new(n: u8) -> Peer {
        let create = || {
            // SAFETY: it takes no pointers, and affects only this thread.
            assert_eq!(unsafe { libc::unshare(libc::CLONE_NEWNET) }, 0);
            File::open("/proc/thread-self/ns/net").unwrap()
        };
        let peer = Peer(std::thread::spawn(create).join().unwrap());
        let configure = |link: &str, host: u8| {
            std::fs::write(format!("/proc/sys/net/ipv6/conf/{link}/accept_dad"), "0").unwrap();
            ip(&format!("address add 10.{n}.0.{host}/24 dev {link}"));
            ip(&format!("address add fd00:{n}::{host}/64 dev {link} nodad"));
            ip(&format!("link set {link} up"));
        };
        ip(&format!(
            "link add link{n} type veth peer name eth0 netns /proc/{}/fd/{}",
            std::process::id(),
            peer.0.as_raw_fd()
        ));
        configure(&format!("link{n}"), 1);
        peer.inside(|| {
            configure("eth0", 2);
            ip(&format!("route add default via 10.{n}.0.1"));
            ip(&format!("route add default via fd00:{n}::1"));
        });
        peer
    }

    /// Sockets and threads that `work` makes stay in the namespace.
    pub fn inside<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let entered = || {
            // SAFETY: the descriptor is open, and only this thread is affected.
            assert_eq!(unsafe { libc::setns(self.0.as_raw_fd(), libc::CLONE_NEWNET) }, 0);
            work()
        };
        std::thread::scope(|scope| scope.spawn(entered).join().unwrap())
    }
}
