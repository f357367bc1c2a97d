//! A table for each family, with four rules however many backends there are.

use super::tool::{self, FirewallError};
use super::{Comparison, Route};
use crate::json::Json;
use serde_json::{Value, json};
use std::net::IpAddr;

const TABLE: &str = "tsk8s_fwegress";

fn family(address: IpAddr) -> &'static str {
    if address.is_ipv4() { "ip" } else { "ip6" }
}

/// The chains and rules of one table, in the form in which `nft -j list` prints them.
fn contents(route: &Route) -> (Vec<Value>, Vec<Value>) {
    let (family, pod) = (family(route.pod), route.pod.to_string());
    let chain = |name: &str, priority: i32| json!({"family": family, "table": TABLE, "name": name, "type": "nat", "hook": name, "prio": priority, "policy": "accept"});
    let rule = |chain: &str, expr: Value| json!({"family": family, "table": TABLE, "chain": chain, "expr": expr});
    let is = |left: Value, op: &str, right: Value| json!({"match": {"op": op, "left": left, "right": right}});
    let to_pod = is(json!({"payload": {"protocol": family, "field": "daddr"}}), "==", json!(pod));
    let transport = is(json!({"meta": {"key": "l4proto"}}), "==", json!({"set": ["tcp", "udp"]}));
    let turns: Vec<Value> = route.backends.iter().enumerate().map(|(turn, backend)| json!([turn, backend])).collect();
    let next =
        json!({"map": {"key": {"numgen": {"mode": "inc", "mod": turns.len(), "offset": 0}}, "data": {"set": turns}}});
    let was_to_pod = is(json!({"ct": {"key": format!("{family} daddr"), "dir": "original"}}), "==", json!(pod));
    let is_under_way = is(json!({"payload": {"protocol": "tcp", "field": "flags"}}), "in", json!("ack"));
    let rules = vec![
        // Connections are tracked only once there are NAT rules, so one of ours that is older would pass for new.
        rule("prerouting", json!([is_under_way, {"return": null}])),
        rule("prerouting", json!([to_pod, transport, {"dnat": {"addr": next}}])),
        // A packet that is inside the old rules during a change can find the old map already emptied.
        rule("prerouting", json!([to_pod, transport, {"dnat": {"addr": route.backends.first()}}])),
        rule(
            "postrouting",
            json!([is(json!({"ct": {"key": "status"}}), "in", json!("dnat")), was_to_pod, {"snat": {"addr": pod}}]),
        ),
    ];
    (vec![chain("prerouting", -100), chain("postrouting", 100)], rules)
}

fn list(arguments: &[&str]) -> Result<Vec<Value>, FirewallError> {
    let listing: Value =
        serde_json::from_str(&tool::run("nft", arguments, "")?).map_err(|_| FirewallError::OldNftables)?;
    Ok(listing.items("nftables").to_vec())
}

/// Without what the kernel assigns. A machine without /etc/protocols lists protocols by number.
fn objects(listing: &[Value], kind: &str) -> Vec<Value> {
    let normal = |object: &Value| {
        let mut object = object.clone();
        object.as_object_mut().map(|fields| fields.remove("handle"));
        if let Some(protocols) = object.pointer_mut("/expr/1/match/right/set").filter(|set| **set == json!([6, 17])) {
            *protocols = json!(["tcp", "udp"]);
        }
        object
    };
    listing.iter().filter_map(|entry| entry.get(kind)).map(normal).collect()
}

pub fn compare(routes: &[Route]) -> Result<Comparison, FirewallError> {
    let tables = objects(&list(&["-j", "list", "tables"])?, "table");
    let (mut comparison, mut steps) = (Comparison::default(), Vec::new());
    for name in ["ip", "ip6"] {
        let table = json!({"table": {"family": name, "name": TABLE}});
        let live = tables.iter().find(|table| table["family"] == name && table["name"] == TABLE);
        let listing = if live.is_some() { list(&["-j", "list", "table", name, TABLE])? } else { Vec::new() };
        let (held_chains, held_rules) = (objects(&listing, "chain"), objects(&listing, "rule"));
        let turns =
            held_rules.iter().flat_map(|rule| rule.items("expr")).flat_map(|it| it.items("dnat.addr.map.data.set"));
        comparison.backends.extend(turns.filter_map(|turn| turn.text("1").parse::<IpAddr>().ok()));
        comparison.is_present |= live.is_some();
        let Some((chains, rules)) = routes.iter().find(|route| family(route.pod) == name).map(contents) else {
            steps.extend(live.map(|_| json!({"delete": table})));
            continue;
        };
        // The chains stay where they can, so that the NAT hooks never go while connections depend on them.
        if held_chains != chains || live.is_some_and(|table| table.get("flags").is_some()) {
            steps.extend(live.map(|_| json!({"delete": table})));
            steps.push(json!({"add": table}));
            steps.extend(chains.into_iter().map(|chain| json!({"add": {"chain": chain}})));
        } else if held_rules != rules {
            steps.push(json!({"flush": table}));
        } else {
            continue;
        }
        steps.extend(rules.into_iter().map(|rule| json!({"add": {"rule": rule}})));
    }
    comparison.is_equal = steps.is_empty();
    comparison
        .commands
        .extend((!steps.is_empty()).then(|| ("nft", &["-j", "-f", "-"][..], json!({"nftables": steps}).to_string())));
    Ok(comparison)
}
