//! Runs a netfilter program, and turns its usual failures into their fixes.

use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

pub fn run(program: &str, arguments: &[&str], input: &str) -> Result<String, String> {
    let mut command = Command::new(program);
    command.args(arguments).env("LC_ALL", "C").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => {
            let package = match program {
                "nft" => "nftables",
                "conntrack" => "conntrack",
                _ => "iptables",
            };
            format!("`{program}` is not on PATH; install the {package} package")
        }
        _ => format!("cannot run `{program}`: {error}"),
    })?;
    let stdin = child.stdin.take();
    // On a thread, since a program that fails may fill its stderr before it has read everything.
    let output = std::thread::scope(|scope| {
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        child.wait_with_output()
    });
    let output = output.map_err(|error| format!("cannot run `{program}`: {error}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else if ["Operation not permitted", "Permission denied", "must be root"]
        .iter()
        .any(|sign| complaint.contains(sign))
    {
        Err("netfilter may not be used; run as root, and add NET_ADMIN to the container's securityContext.capabilities"
            .into())
    } else {
        Err(format!("`{program}` failed: {}", crate::text::cut(complaint.trim(), 400)))
    }
}
