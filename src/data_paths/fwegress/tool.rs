//! Runs a netfilter program, and turns its usual failures into their fixes.

use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FirewallError {
    #[error("`{program}` is not on PATH; install the {package} package")]
    NotInstalled { program: &'static str, package: &'static str },
    #[error("cannot run `{program}`: {cause}")]
    CannotRun { program: &'static str, cause: String },
    #[error(
        "netfilter may not be used; run as root, and add NET_ADMIN to the container's securityContext.capabilities"
    )]
    NotPermitted,
    #[error("`{program}` failed: {complaint}")]
    Failed { program: &'static str, complaint: String },
    #[error("`nft -j` did not print JSON; use nftables 0.9 or later")]
    OldNftables,
    #[error("neither firewall can be used: {}; {}", .0[0], .0[1])]
    Neither(Box<[FirewallError; 2]>),
    #[error("IP forwarding is off; run `sysctl -w {0}=1` in a privileged init container")]
    NoForwarding(&'static str),
}

pub fn run(program: &'static str, arguments: &[&str], input: &str) -> Result<String, FirewallError> {
    let mut command = Command::new(program);
    command.args(arguments).env("LC_ALL", "C").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => {
            let package = match program {
                "nft" => "nftables",
                "conntrack" => "conntrack",
                _ => "iptables",
            };
            FirewallError::NotInstalled { program, package }
        }
        _ => FirewallError::CannotRun { program, cause: error.to_string() },
    })?;
    let stdin = child.stdin.take();
    // On a thread, since a program that fails may fill its stderr before it has read everything.
    let output = std::thread::scope(|scope| {
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        child.wait_with_output()
    });
    let output = output.map_err(|error| FirewallError::CannotRun { program, cause: error.to_string() })?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else if ["Operation not permitted", "Permission denied", "must be root"]
        .iter()
        .any(|sign| complaint.contains(sign))
    {
        Err(FirewallError::NotPermitted)
    } else {
        Err(FirewallError::Failed { program, complaint: crate::text::cut(complaint.trim(), 400).into() })
    }
}
