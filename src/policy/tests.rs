use super::*;
use Answer::{No, Unknown, Yes};
use proptest::test_runner::{Config, RngSeed};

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
    policy.reach(&Request { goals: vec![goal], traffic, router: Some(vec!["tag:router".into()]) }, None).admits(who)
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

#[test]
fn a_policy_without_rules_allows_everything_and_one_with_an_empty_list_nothing() {
    for (rules, right) in [("", Yes), (r#""acls": null"#, Yes), (r#""acls": []"#, No), (r#""grants": []"#, No)] {
        for goal in [Goal::Peer(tagged("tag:db")), subnet("10.0.0.0/8"), Goal::Internet] {
            assert_eq!(ask(rules, &user("dev@example.com"), goal, Traffic::Any), right, "{rules}");
        }
    }
}

#[test]
fn a_role_is_admitted_by_its_own_rule_and_a_new_device_is_no_named_host() {
    let (admin, db) = (Identity::Role("autogroup:admin".into()).into(), || Goal::Peer(tagged("tag:db")));
    for (source, right) in [("autogroup:admin", Yes), ("autogroup:member", Yes), ("group:eng", Unknown), ("tag:ci", No)]
    {
        assert_eq!(ask(&grant(source, "tag:db", ""), &admin, db(), Traffic::Any), right, "{source}");
    }
    for (target, old, new) in
        [("nas", Unknown, No), ("100.80.0.0/16", Unknown, Unknown), ("100.64.0.0/10", Unknown, Unknown)]
    {
        let answer = |is_new| {
            let goal = Goal::Peer(Peer { is_new, ..tagged("tag:db") });
            ask(&grant("*", target, ""), &admin, goal, Traffic::Any)
        };
        assert_eq!([answer(false), answer(true)], [old, new], "{target}");
    }
}

/// Each rule is a source, a destination and ports.
fn reach_of_a_route(rules: &[(&str, &str, &str)]) -> std::rc::Rc<Reach> {
    let grant = |(src, dst, ip): &(&str, &str, &str)| serde_json::json!({"src": [src], "dst": [dst], "ip": [ip]});
    let grants = serde_json::Value::from_iter(rules.iter().map(grant));
    let policy = parse("policy", &format!(r#"{{{NAMES} "grants": {grants}}}"#)).unwrap();
    policy.reach(&Request { goals: vec![subnet("10.0.0.0/24")], traffic: Traffic::Any, router: None }, None).into()
}

#[test]
fn a_source_gains_only_what_no_former_rules_gave_it_together() {
    let dev = "dev@example.com";
    let halves = [(dev, "10.0.0.0/25", "1-100"), ("group:eng", "10.0.0.128/25", "1-100"), ("*", "10.0.0.0/8", "101")];
    for (new, right) in [
        ((dev, "10.0.0.0/8", "1-101"), ""),
        ((dev, "10.0.0.5", "tcp:102"), "dev@example.com to 10.0.0.5/32 on tcp:102"),
        (("group:eng", "*", "*"), "group:eng (dev@example.com) to 10.0.0.0/24 on all ports"),
        (("autogroup:admin", "10.0.0.9", "101"), ""),
        (("autogroup:admin", "10.0.0.9", "100"), "autogroup:admin to 10.0.0.9/32 on 100"),
        (("tag:ci", "10.0.1.0/24", "*"), ""),
    ] {
        let (old, new) = (reach_of_a_route(&halves), reach_of_a_route(&[new]));
        assert_eq!(Gains::default().between(&old, &new).join("; "), right);
    }
}

proptest::proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(2402), failure_persistence: None, ..Config::default() })]

    /// The oracle asks about every address and port by itself.
    #[test]
    fn a_gain_is_told_exactly_if_some_packet_is_newly_let_through(
        [old, new] in proptest::array::uniform2(proptest::collection::vec((0..3usize, 0..4u8, 0..4u8, 1..4, 0..3, 0..3usize), 0..5))
    ) {
        let policy = |rules: &[(usize, u8, u8, i32, i32, usize)]| {
            let grant = |&(source, first, more, port, ports, protocol): &(usize, u8, u8, i32, i32, usize)| serde_json::json!({
                "src": [(["dev@example.com", "group:eng", "tag:ci"][source])],
                "dst": [format!("10.0.0.{first}-10.0.0.{}", first + more)],
                "ip": [format!("{}{port}-{}", ["", "tcp:", "udp:"][protocol], port + ports)],
            });
            let grants = serde_json::Value::from_iter(rules.iter().map(grant));
            parse("policy", &format!(r#"{{{NAMES} "grants": {grants}}}"#)).unwrap()
        };
        let (old, new) = (policy(&old), policy(&new));
        let request = |to: &str, traffic| Request { goals: vec![subnet(to)], traffic, router: None };
        let mut is_gained = false;
        for (address, port) in (0..4).flat_map(|address| (0..8).map(move |port| (address, port))) {
            for protocol in [Traffic::TCP, Traffic::UDP] {
                let packet = request(&format!("10.0.0.{address}/32"), Traffic::Port(protocol, port));
                let [old, new] = [&old, &new].map(|policy| policy.reach(&packet, None));
                is_gained |= [user("dev@example.com"), tagged("tag:ci")].iter().any(|it| new.admits(it) > old.admits(it));
            }
        }
        let [old, new] = [&old, &new].map(|policy| policy.reach(&request("10.0.0.0/30", Traffic::Any), None).into());
        proptest::prop_assert_eq!(!Gains::default().between(&old, &new).is_empty(), is_gained);
    }
}
