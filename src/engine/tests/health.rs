//! "Ready" means that it works.

use super::*;
use crate::engine::events::Reporter;
use crate::engine::past_failures;
use crate::metrics::METRICS;
use crate::render::status;

const WEB: &str = "Service/shop/web";

impl Lab {
    /// What `status` finds.
    fn diagnosis(&self) -> Plan {
        block_on(async {
            let mut world = self.observe().await;
            let resources = Vec::from_iter(world.resources().into_iter().cloned());
            observe::hosts(&self.memory, &mut world, &resources).await;
            let mut copy = world.clone();
            let mut plan = preview(&mut copy, &self.options, Some(&self.memory)).await;
            world.learn_from(&copy);
            past_failures::add_failures(&self.memory, &world, &mut plan).await;
            plan
        })
    }

    pub(super) fn state_and_detail(&self, name: &str) -> String {
        let state = &self.diagnosis().resources[&key(name)].state;
        format!("{}: {}", state.word(), state.detail())
    }

    pub(super) fn edit_device(&self, name: &str, patch: Value) {
        json_patch::merge(self.tailnet().devices.get_mut(name).unwrap(), &patch);
    }

    fn run_and_report(&self) {
        let writer =
            Writer { remote: &self.memory, shutdown: &Shutdown::default(), concurrency: 4, patience: Duration::ZERO };
        block_on(async {
            let mut world = self.observe().await;
            let done = writer.apply(&mut world, &self.options).await;
            Reporter::default().report(&self.memory, &world, &done).await;
        });
    }
}

#[test]
fn a_device_that_carries_nothing_is_degraded_with_its_cause_time_and_fix_and_fails_no_run() {
    let then = "2020-01-02T03:04:05Z";
    for (patch, said) in [
        (
            json!({"connectedToControl": false, "lastSeen": then}),
            "is offline (since 2020-01-02T03:04:05Z); check its Pod's log",
        ),
        (json!({"authorized": false, "created": then}), "is not approved (since 2020-01-02T03:04:05Z); approve it"),
        (json!({"expires": then}), "has an expired key (since 2020-01-02T03:04:05Z); extend"),
        (json!({"tailnetLockError": "unsigned"}), "is locked out by tailnet lock: unsigned; sign it"),
        (
            json!({"advertisedRoutes": ["10.0.0.0/8", "10.1.0.0/16", "0.0.0.0/0", "::/0"], "enabledRoutes": ["10.0.0.0/8"]}),
            "lacks approval for use as an exit node, 10.1.0.0/16; approve",
        ),
    ] {
        let lab = Lab::with([exposed("web", json!({}))]);
        lab.edit_device("shop-web", patch);
        assert_says(&lab.state_and_detail(WEB), &format!("degraded: the device shop-web {said}"));
        lab.writes();
        assert_eq!((lab.run().errors(false), lab.writes()), (vec![], vec![]));
        assert_eq!(lab.condition(WEB, "TailscaleProxyReady").0, "True");
    }
}

#[test]
fn only_a_device_that_is_known_to_be_connected_is_ready() {
    let long_ago = "2020-01-01T00:00:00Z";
    for (patch, expected) in [
        (json!({"connectedToControl": false}), "waiting: waiting for the device shop-web to connect"),
        (json!({"connectedToControl": null, "lastSeen": long_ago}), "degraded: the device shop-web is offline"),
        (json!({"connectedToControl": null}), "unchecked: "),
        (json!({"expires": long_ago, "keyExpiryDisabled": true}), "ready: "),
    ] {
        let lab = Lab::with([exposed("web", json!({}))]);
        lab.edit_device("shop-web", patch);
        assert_says(&lab.state_and_detail(WEB), expected);
    }
}

#[test]
fn what_may_not_be_read_is_unchecked() {
    let lab = Lab::with([exposed("web", json!({})), group("in", "ingress"), ingress("site", "site", on("in"))]);
    lab.memory.is_read_only.set(true);
    lab.memory.faults.replace(vec![("/services/", 403, "refused")]);
    assert_eq!([lab.state_and_detail(WEB), lab.state_and_detail("Ingress/shop/site")], ["ready: ", "unchecked: "]);
    lab.memory.lacks_credentials.set(true);
    assert_eq!((lab.state_and_detail(WEB), lab.diagnosis().errors(false)), ("unchecked: ".into(), vec![]));
}

#[test]
fn a_failing_pod_degrades_its_resource() {
    let container = |fields: Value| {
        let mut status = json!({"name": "tailscale"});
        json_patch::merge(&mut status, &fields);
        json!({"containerStatuses": [status]})
    };
    let crash = json!({"terminated": {"exitCode": 137, "reason": "OOMKilled", "finishedAt": jiff::Timestamp::now()}});
    for (status, said, an_hour_on) in [
        (
            container(json!({"state": {"waiting": {"reason": "CrashLoopBackOff"}}})),
            "logs --previous -c tailscale",
            "degraded",
        ),
        (
            container(json!({"restartCount": 3, "lastState": crash})),
            "keeps crashing (OOMKilled, exit code 137)",
            "ready",
        ),
        (
            json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": "no room"}]}),
            "unschedulable: no room",
            "degraded",
        ),
        (json!({"conditions": [{"type": "Ready", "status": "False"}]}), "waiting: waiting for Pod", "degraded"),
    ] {
        let mut lab = Lab::with([exposed("web", json!({}))]);
        lab.edit(&lab.only(Kind::Pod), json!({"status": status}));
        assert_says(&lab.state_and_detail(WEB), said);
        lab.later = Duration::from_secs(3600);
        assert!(lab.state_and_detail(WEB).starts_with(an_hour_on), "{}", lab.state_and_detail(WEB));
    }
}

#[test]
fn only_status_asks_about_hosts_and_another_clusters_do_not_count() {
    let lab = Lab::with([group("in", "ingress"), ingress("site", "site", on("in"))]);
    lab.tailnet().add_device("elsewhere-0", json!(["tag:k8s"]));
    lab.tailnet().has_unapproved_hosts = true;
    lab.memory.reads.take();
    lab.run();
    assert!(!lab.memory.reads.take().concat().contains("/services/"));
    assert_says(
        &lab.state_and_detail("Ingress/shop/site"),
        "degraded: svc:site has hosts that are not approved: in-0; approve",
    );
}

#[test]
fn a_host_is_known_by_either_name_for_its_id() {
    let lab = Lab::with([group("in", "ingress"), ingress("site", "site", on("in"))]);
    let id = lab.tailnet().devices["in-0"]["nodeId"].clone();
    for names in [&["stableNodeID"][..], &["nodeId"], &["stableNodeID", "nodeId"]] {
        let mut host = Value::from_iter(names.iter().map(|name| (*name, id.clone())));
        host["approvalLevel"] = "not-approved".into();
        lab.memory.odd_replies.replace(vec![("GET /tailnet/-/services/", 200, json!({"hosts": [host]}))]);
        assert_says(&lab.state_and_detail("Ingress/shop/site"), "has hosts that are not approved: in-0");
    }
}

#[test]
fn a_member_is_degraded_once_no_replica_of_its_group_works() {
    let outbound = custom("ProxyGroup", "out", json!({"type": "egress", "replicas": 2}));
    let lab = Lab::with([outbound, egress("db", on("out"), json!([{"port": 5432}]))]);
    lab.edit_device("out-0", json!({"authorized": false}));
    assert_eq!(lab.state_and_detail("Service/shop/db"), "ready: ");
    lab.edit_device("out-1", json!({"authorized": false}));
    assert_says(&lab.state_and_detail("Service/shop/db"), "degraded: ProxyGroup/out has no replica that works");
}

#[test]
fn a_member_that_waits_for_a_broken_group_says_what_is_wrong_with_it() {
    let mut lab = Lab::new();
    lab.set("PROXY_IMAGE", "tailscale/tailscale:typo");
    lab.add(group("in", "ingress"));
    lab.add(exposed("web", on("in")));
    lab.settle();
    let state = lab.state_and_detail(WEB);
    assert_says(&state, "waiting: waiting for ProxyGroup/in to have a running Pod");
    assert_says(&state, "Pod/tailscale/in-0 is in ImagePullBackOff");
}

#[test]
fn a_certificate_is_awaited_for_ten_minutes_and_its_expiry_is_a_metric() {
    let mut lab = Lab::with([group("in", "ingress")]);
    lab.add(ingress("late", "late", on("in")));
    lab.run();
    assert_says(&lab.state_and_detail("Ingress/shop/late"), "waiting: ");
    lab.later = Duration::from_secs(601);
    assert_says(
        &lab.state_and_detail("Ingress/shop/late"),
        "degraded: late.example-net.ts.net has no certificate (since",
    );

    let mut wanted = rcgen::CertificateParams::new(["late.example-net.ts.net".to_owned()]).unwrap();
    wanted.not_after = rcgen::date_time_ymd(2033, 5, 18);
    let chain = wanted.self_signed(&rcgen::KeyPair::generate().unwrap()).unwrap().pem().repeat(2);
    let entries = json!({"tls.crt": fakes::proxy::encoded(&chain), "tls.key": fakes::proxy::encoded("key")});
    lab.edit("Secret/late.example-net.ts.net", json!({"data": entries}));
    lab.edit_device("in-0", json!({"expires": "2033-05-18T00:00:01Z", "advertisedRoutes": ["10.0.0.0/8"]}));
    crate::engine::update_metrics(&lab.settle(), Duration::ZERO);
    let (text, group) = (METRICS.text(), r#"kind="ProxyGroup",resource_namespace="",resource_name="in""#);
    for line in [
        r#"resource_name="late",domain="late.example-net.ts.net"} 1999987200"#.to_owned(),
        format!(r#"tsk8s_resource_state{{{group},state="degraded"}} 1"#),
        format!(r#"tsk8s_device_online{{{group},device="in-0"}} 1"#),
        format!(r#"tsk8s_device_unapproved_routes{{{group},device="in-0"}} 1"#),
        format!(r#"tsk8s_device_key_expiry_timestamp_seconds{{{group},device="in-0"}} 1999987201"#),
    ] {
        assert_says(&text, &line);
    }
}

#[test]
fn a_recorded_failure_shows_for_as_long_as_it_holds() {
    let forbidden = || json!({"tailscale.com/tags": "tag:forbidden"});
    for (resource, name) in
        [(exposed("web", forbidden()), WEB), (ingress("web", "web", forbidden()), "Ingress/shop/web")]
    {
        let mut lab = Lab::new();
        lab.add(resource);
        lab.run_and_report();
        assert_says(&lab.state_and_detail(name), "failed: cannot create Secret");
        lab.annotate(name, json!({"tailscale.com/tags": "tag:fine"}));
        assert_says(&lab.state_and_detail(name), "waiting: ");

        // The Event of a failure that has passed outlasts it.
        lab.memory.faults.replace(vec![("create Secret", 403, "over quota")]);
        lab.run_and_report();
        lab.memory.faults.take();
        assert_says(&lab.state_and_detail(name), "over quota");
        lab.settle();
        lab.set("PROXY_IMAGE", "next");
        assert!(!lab.state_and_detail(name).starts_with("failed"));
    }
}

#[test]
fn a_pod_that_keeps_crashing_gets_one_event() {
    let lab = Lab::with([exposed("web", json!({}))]);
    for pause in ["10s", "20s"] {
        let waiting = json!({"reason": "CrashLoopBackOff", "message": format!("back-off {pause}")});
        lab.edit(&lab.only(Kind::Pod), json!({"status": {"containerStatuses": [{"state": {"waiting": waiting}}]}}));
        lab.run_and_report();
    }
    let objects = lab.memory.objects.borrow();
    let events = objects.iter().filter(|(key, _)| key.kind == Kind::Event);
    assert_eq!(Vec::from_iter(events.map(|(_, event)| event.text("reason"))), ["PodFailing"]);
}

#[test]
fn a_pause_of_any_spelling_keeps_names_and_addresses_each_on_its_replicas_line() {
    let lab = Lab::with([
        custom("Connector", "exit", json!({"exitNode": true, "replicas": 2, "hostnamePrefix": "exit"})),
        custom("Recorder", "tape", json!({"enableUI": true})),
        group("in", "ingress"),
        group("out", "egress"),
        ingress("site", "site", on("in")),
        egress("db", on("out"), json!([{"port": 5432}])),
    ]);
    let endpoints = || {
        let document = status::document(&status::rows(&lab.diagnosis()));
        Vec::from_iter(document.items("resources").iter().map(|it| it["endpoints"].clone()))
    };
    let before = endpoints();
    for name in ["Connector/exit", "Recorder/tape", "Ingress/shop/site", "Service/shop/db"] {
        lab.annotate(name, json!({"tsk8s/paused": "yes"}));
        assert_eq!(lab.state(name), ResourceState::Paused);
        assert_says(&lab.warnings(name), r#""yes" is neither true nor false, so it pauses"#);
    }
    assert_eq!(endpoints(), before);
    let table = status::table(&status::rows(&lab.diagnosis()));
    let line = table.lines().find(|line| line.contains("exit-1.")).unwrap();
    lab.tailnet().devices["exit-1"].texts("addresses").for_each(|address| assert_says(line, address));
    lab.annotate("Connector/exit", json!({"tsk8s/paused": "False"}));
    assert_eq!(lab.state("Connector/exit"), ResourceState::Ready);
}

#[test]
fn a_disruption_budget_is_for_several_replicas_and_only_when_asked_for() {
    let mut lab = Lab::with([custom("ProxyGroup", "in", json!({"type": "ingress"})), exposed("web", json!({}))]);
    assert_eq!(lab.names(Kind::DisruptionBudget), [""; 0]);
    lab.set("TSK8S_DISRUPTION_BUDGETS", "true");
    assert_eq!(steps(&lab.run()), ["create PodDisruptionBudget/tailscale/in"]);
    assert_eq!(lab.get("PodDisruptionBudget/in")["spec"]["selector"], lab.get("StatefulSet/in")["spec"]["selector"]);
    lab.edit("ProxyGroup/in", json!({"spec": {"replicas": 1}}));
    lab.settle();
    assert_eq!(lab.names(Kind::DisruptionBudget), [""; 0]);
}

#[test]
fn a_reader_without_credentials_gives_the_reason_that_the_last_run_found_on_the_tailnet() {
    const SITE: &str = "Ingress/shop/site";
    for (is_headscale, state, reason) in
        [(true, "failed: ", "does not offer Tailscale Services"), (false, "invalid: ", "was not made by an operator")]
    {
        let lab = Lab::new();
        lab.tailnet().is_headscale = is_headscale;
        lab.tailnet().add_service("svc:site", None);
        lab.add(group("in", "ingress"));
        lab.add(ingress("site", "site", on("in")));
        lab.settle();
        lab.run_and_report();
        lab.memory.is_read_only.set(true);
        lab.memory.lacks_credentials.set(true);
        [state, reason].iter().for_each(|part| assert_says(&lab.state_and_detail(SITE), part));

        lab.edit(SITE, json!({"spec": {"tls": [{"hosts": ["renamed"]}]}}));
        assert_says(&lab.state_and_detail(SITE), "waiting: ");
    }
}

#[test]
fn a_reader_that_sees_the_tailnet_does_not_repeat_a_reason_that_has_gone() {
    let lab = Lab::with([group("in", "ingress")]);
    lab.tailnet().add_service("svc:site", None);
    lab.add(ingress("site", "site", on("in")));
    lab.run_and_report();
    lab.tailnet().services.clear();
    assert_says(&lab.state_and_detail("Ingress/shop/site"), "waiting: ");
}

#[test]
fn the_api_server_proxy_has_a_state_from_its_pod_and_its_device() {
    let mut lab = Lab::new();
    let state = |lab: &Lab| {
        let world = block_on(lab.observe());
        let state = crate::install::api_server_proxy(&world)?.examine(&world).state;
        Some(format!("{}: {}", state.word(), state.detail()))
    };
    assert_eq!(state(&lab), None);
    lab.set("APISERVER_PROXY", "true");
    assert_says(&state(&lab).unwrap(), "degraded: the API server proxy has no Pod");

    let spec = json!({"initContainers": [{"name": "await-node"}], "containers": [{"name": "tsk8s"}]});
    lab.add(json!({"kind": "Pod", "metadata": {"name": "tsk8s-1", "namespace": "tailscale"}, "spec": spec}));
    let says = |status: &str, reason: &str| {
        let now = format!("{:.0}", jiff::Timestamp::now());
        let ours = json!({"type": "tsk8s/APIServerProxy", "status": status, "reason": reason, "message": "no key", "lastTransitionTime": now});
        json!({"status": {"conditions": [{"type": "Ready", "status": "True"}, ours]}})
    };
    lab.edit("Pod/tsk8s-1", says("False", "Failed"));
    assert_says(&state(&lab).unwrap(), "degraded: the API server proxy is down: no key");
    lab.edit("Pod/tsk8s-1", says("False", "Starting"));
    assert_says(&state(&lab).unwrap(), "waiting: ");
    lab.later = Duration::from_secs(180);
    assert_says(&state(&lab).unwrap(), "degraded: ");

    lab.edit("Pod/tsk8s-1", says("True", "Serving"));
    assert_eq!(state(&lab).unwrap(), "unchecked: ", "its device is not known");
    let profile = json!({"Config": {"NodeID": lab.tailnet().add_device("operator", json!([]))["nodeId"]}});
    let encoded = fakes::proxy::encoded;
    let data = json!({"_current-profile": encoded("profile-1"), "profile-1": encoded(&profile.to_string())});
    lab.add(json!({"kind": "Secret", "metadata": {"name": "operator", "namespace": "tailscale"}, "data": data}));
    assert_eq!(state(&lab).unwrap(), "ready: ");
    lab.edit_device("operator", json!({"connectedToControl": false, "lastSeen": "2020-01-02T03:04:05Z"}));
    assert_says(&state(&lab).unwrap(), "degraded: the device operator is offline");
}

#[test]
fn a_group_has_nothing_pending_for_a_member_that_the_tailnet_refuses() {
    let lab = Lab::with([group("in", "ingress")]);
    lab.add(exposed("web", json!({"tailscale.com/proxy-group": "in", "tailscale.com/tags": "tag:forbidden"})));
    lab.run_and_report();
    assert_says(&lab.state_and_detail(WEB), "failed: cannot create TailscaleService/svc:shop-web");
    let group = &lab.diagnosis().resources[&key("ProxyGroup/in")];
    assert_eq!((&group.state, group.changes.len()), (&ResourceState::Ready, 0));
}
