//! Two chains of ours in each family's nat table, and the jumps to them.

use super::tool::{self, FirewallError};
use super::{Comparison, Route};

const DNAT: &str = "TSK8S-FWEGRESS-DNAT";
const SNAT: &str = "TSK8S-FWEGRESS-SNAT";

/// The jumps, then our chains' rules, each exactly as `iptables-save` prints it.
fn rules(route: &Route) -> (Vec<String>, Vec<String>) {
    let (pod, bits) = (route.pod, if route.pod.is_ipv4() { 32 } else { 128 });
    let jumps = vec![
        format!("-A PREROUTING -p tcp -j {DNAT}"),
        format!("-A PREROUTING -p udp -j {DNAT}"),
        format!("-A POSTROUTING -j {SNAT}"),
    ];
    // Each rule takes one in so many of the connections that reach it, and the last takes the rest.
    let turn = |(index, backend)| match route.backends.len() - index {
        1 => format!("-A {DNAT} -d {pod}/{bits} -j DNAT --to-destination {backend}"),
        left => format!(
            "-A {DNAT} -d {pod}/{bits} -m statistic --mode nth --every {left} --packet 0 -j DNAT --to-destination {backend}"
        ),
    };
    let source = format!("-A {SNAT} -m conntrack --ctstate DNAT --ctorigdst {pod} -j SNAT --to-source {pod}");
    // Connections are tracked only once there are NAT rules, so one of ours that is older would pass for new.
    let under_way = format!("-A {DNAT} -p tcp -m tcp --tcp-flags ACK ACK -j RETURN");
    (jumps, [under_way].into_iter().chain(route.backends.iter().enumerate().map(turn)).chain([source]).collect())
}

pub fn compare(routes: &[Route]) -> Result<Comparison, FirewallError> {
    let mut comparison = Comparison::default();
    for (is_ipv4, save, restore) in
        [(true, "iptables-save", "iptables-restore"), (false, "ip6tables-save", "ip6tables-restore")]
    {
        let route = routes.iter().find(|route| route.pod.is_ipv4() == is_ipv4);
        let saved = match tool::run(save, &["-t", "nat"], "") {
            // A kernel without IPv6 NAT holds no rules of ours.
            Err(_) if !is_ipv4 && route.is_none() => continue,
            saved => saved?,
        };
        let is_ours = |chain: Option<&str>| chain.is_some_and(|chain| [DNAT, SNAT].contains(&chain));
        let appended = || saved.lines().map(str::trim_end).filter(|line| line.starts_with("-A "));
        let held: Vec<&str> = appended().filter(|line| is_ours(line.split(' ').nth(1))).collect();
        let held_jumps: Vec<&str> =
            appended().filter(|line| is_ours(line.rsplit_once(" -j ").map(|(_, target)| target))).collect();
        let is_present =
            saved.lines().any(|line| is_ours(line.strip_prefix(':').and_then(|line| line.split(' ').next())));
        comparison.is_present |= is_present;
        comparison.backends.extend(
            held.iter().filter_map(|line| line.split_once("--to-destination ")?.1.parse::<std::net::IpAddr>().ok()),
        );

        let (jumps, wanted) = route.map(rules).unwrap_or_default();
        if held == wanted && held_jumps == jumps && is_present == route.is_some() {
            continue;
        }
        // Declaring a chain empties it.
        let mut script = vec!["*nat".to_owned(), format!(":{DNAT} - [0:0]"), format!(":{SNAT} - [0:0]")];
        if held_jumps != jumps {
            script.extend(held_jumps.iter().map(|jump| jump.replacen("-A", "-D", 1)).chain(jumps));
        }
        script.extend(if route.is_some() { wanted } else { vec![format!("-X {DNAT}"), format!("-X {SNAT}")] });
        comparison.commands.push((restore, &["--noflush", "--wait", "5"], script.join("\n") + "\nCOMMIT\n"));
    }
    comparison.is_equal = comparison.commands.is_empty();
    Ok(comparison)
}
