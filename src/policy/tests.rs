use super::*;
use Answer::{No, Unknown, Yes};

const NAMES: &str = r#"
    "groups": {"group:eng": ["Dev@example.com"], "group:none": []},
    "hosts": {"office": "10.1.0.0/16", "nas": "100.64.0.7"},
    "ipsets": {
        "ipset:inner": ["host:office", "remove 10.1.2.0/24", "add 10.9.0.1-10.9.0.9"],
        "ipset:outer": ["ipset:inner"], "ipset:loop": ["ipset:loop"],
    },"#;

fn tagged(tag: &str) -> Peer {
    Identity::Tagged(vec![tag.into()]).into()
}

fn user(login: &str) -> Peer {
    Identity::User(login.into()).into()
}

fn subnet(text: &str) -> Goal {
    Goal::Subnet(text.parse().unwrap())
}

#[track_caller]
fn ask(rules: &str, who: &Peer, goal: Goal, traffic: Traffic) -> Answer {
    let policy = parse("policy", &format!("{{{NAMES} {rules}}}")).unwrap();
    let allowing = policy.allowing(&Request { goals: vec![goal], traffic, router: Some(vec!["tag:router".into()]) });
    Answer::any(allowing.iter().flat_map(|(rule, allows)| rule.sources.iter().map(|it| it.covers(who).min(*allows))))
}

fn grant(source: &str, target: &str, more: &str) -> String {
    format!(r#""grants": [{{"src": ["{source}"], "dst": ["{target}"], "ip": ["*"], {more}}}]"#)
}

#[test]
fn a_source_is_a_person_a_tag_or_unknown() {
    for (source, person, device) in [
        ("*", Yes, Yes),
        ("group:eng", Yes, No),
        ("dev@EXAMPLE.com", Yes, No),
        ("group:none", No, No),
        ("user:*@example.com", Yes, No),
        ("user:*@ample.com", No, No),
        ("autogroup:member", Yes, No),
        ("autogroup:tagged", No, Yes),
        ("tag:ci", No, Yes),
        ("autogroup:admin", Unknown, No),
        ("group:synced@example.com", Unknown, No),
        ("nas", Unknown, Unknown),
        ("office", No, No),
        ("future:thing", Unknown, Unknown),
        ("ipset:loop", Unknown, Unknown),
    ] {
        let answers = [user("dev@example.com"), tagged("tag:ci")]
            .map(|who| ask(&grant(source, "tag:db", ""), &who, Goal::Peer(tagged("tag:db")), Traffic::Any));
        assert_eq!(answers, [person, device], "{source}");
    }
}

#[test]
fn a_destination_is_a_device_a_service_a_subnet_or_the_internet() {
    let service = || Goal::Peer(Identity::Service("svc:db".into(), vec!["tag:db".into()]).into());
    let at = |address: &str| Goal::Peer(Peer { addresses: vec![address.parse().unwrap()], ..tagged("tag:db") });
    for (target, goal, right) in [
        ("svc:db", service(), Yes),
        ("tag:db", service(), Yes),
        ("svc:other", service(), No),
        ("*", service(), Unknown),
        ("nas", at("100.64.0.7"), Yes),
        ("nas", at("100.64.0.8"), No),
        ("autogroup:self", at("100.64.0.8"), No),
        ("office", subnet("10.0.0.0/8"), Yes),
        ("ipset:outer", subnet("10.1.1.0/24"), Yes),
        ("ipset:outer", subnet("10.1.2.128/25"), No),
        ("ipset:outer", subnet("10.9.0.8/30"), Yes),
        ("::/0", subnet("10.0.0.0/8"), No),
        ("tag:router", subnet("10.0.0.0/8"), No),
        ("autogroup:internet", subnet("10.0.0.0/8"), No),
        ("autogroup:internet", Goal::Internet, Yes),
        ("office", Goal::Internet, No),
    ] {
        assert_eq!(
            ask(&grant("*", target, ""), &user("dev@example.com"), goal.clone(), Traffic::Any),
            right,
            "{target} {goal:?}"
        );
    }
}

#[test]
fn a_posture_or_an_unknown_field_leaves_a_doubt_and_via_chooses_the_router() {
    let default = r#""defaultSrcPosture": ["posture:new"],"#;
    for (before, more, right) in [
        ("", r#""srcPosture": ["posture:new"]"#, Unknown),
        (default, "", Unknown),
        (default, r#""srcPosture": []"#, Yes),
        ("", r#""until": "tomorrow""#, Unknown),
        ("", r#""via": ["tag:router"]"#, Yes),
        ("", r#""via": ["tag:other"]"#, No),
        (r#""ssh": [1], "later": {},"#, "", Yes),
    ] {
        let rules = format!("{before}{}", grant("*", "office", more));
        assert_eq!(ask(&rules, &user("dev@example.com"), subnet("10.1.0.0/24"), Traffic::Any), right, "{rules}");
    }
}

#[test]
fn ports_and_protocols_are_read_in_every_spelling() {
    let old = r#""ACLs": [{"Action": "accept", "Users": ["*"], "Ports": ["tag:db:22,80-90"]}]"#;
    let udp = r#""acls": [{"action": "accept", "proto": "17", "src": ["*"], "dst": ["tag:db:*"]}]"#;
    let new = r#""grants": [{"src": ["*"], "dst": ["tag:db"], "ip": ["tcp:85", "icmp:*", "53"]}]"#;
    for (rules, right) in [(old, [Yes, Yes, No]), (udp, [No, Yes, Yes]), (new, [Yes, No, Yes])] {
        let sent = [Traffic::Port(Traffic::TCP, 85), Traffic::Port(Traffic::UDP, 85), Traffic::Port(Traffic::UDP, 53)];
        assert_eq!(sent.map(|it| ask(rules, &tagged("tag:ci"), Goal::Peer(tagged("tag:db")), it)), right, "{rules}");
    }
}

#[test]
fn a_malformed_policy_is_an_error_with_its_line() {
    for (text, told) in [
        ("", "1:1: this is empty"),
        ("[]", "1:1: the policy: must be an object"),
        ("{\n\"acls\": [] \"grants\": []}", "2:"),
        ("{\n // é\n \"acls\": {}}", "3:10: acls: must be a list"),
        ("{\"acls\": [\n{\"src\": [\"*\"], \"dst\": [\"tag:db\"]}]}", "2:24: dst: \"tag:db\" needs ports"),
        ("{\"acls\": [{\"action\": \"drop\", \"src\": [], \"dst\": []}]}", "rules can only add access"),
        ("{\"grants\": [\n\n{\"dst\": []}]}", "3:1: grants: this rule has no \"src\""),
        ("{\"grants\": [{\"src\": [], \"dst\": [], \"ip\": [\"tcp:99999\"]}]}", "is not a port"),
        ("{\"hosts\": {\"nas\": \"nas.local\"}}", "nas: is not an IP address"),
        (&"[".repeat(100_000), "not valid HuJSON"),
    ] {
        let error = parse("policy", text).err().unwrap().to_string();
        assert!(error.contains(told), "{error}");
    }
}
