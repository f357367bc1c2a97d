//! Proxies' rights to Secrets, and how replicas get a renewed certificate without the right to list.

use super::*;
use jiff::{SignedDuration, Timestamp};

const ROLE: &str = "Role/tsk8s-proxies";
const WEB: &str = "Service/shop/web";
const DAY: Duration = Duration::from_secs(86_400);

impl Lab {
    fn shared_secrets(&self) -> Vec<String> {
        let role = self.get(ROLE);
        role.items("rules").iter().flat_map(|rule| rule.texts("resourceNames")).map(str::to_owned).collect()
    }

    /// As the official chart and 0.2.0 install them.
    fn add_former_rights(&self, resources: Value) {
        let metadata = json!({"name": "proxies", "namespace": "tailscale"});
        let rules = json!([{"apiGroups": [""], "resources": resources, "verbs": ["get", "list", "create", "update"]}]);
        self.add(json!({"kind": "Role", "metadata": metadata, "rules": rules}));
        self.add(json!({
            "kind": "RoleBinding", "metadata": metadata,
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "proxies"},
            "subjects": [{"kind": "ServiceAccount", "name": "proxies", "namespace": "tailscale"}],
        }));
    }

    /// Puts a certificate for 90 days into a site's Secret.
    fn issue(&self, site: &str, days_from_now: i64) {
        let mut params = rcgen::CertificateParams::new([format!("{site}.example-net.ts.net")]).unwrap();
        let today = Timestamp::now().as_second() / 86_400;
        let midnight = |days: i64| rcgen::date_time_ymd(1970, 1, 1) + DAY * u32::try_from(today + days).unwrap();
        (params.not_before, params.not_after) = (midnight(days_from_now), midnight(days_from_now + 90));
        let chain = params.self_signed(&rcgen::KeyPair::generate().unwrap()).unwrap().pem();
        self.edit(
            &format!("Secret/{site}.example-net.ts.net"),
            json!({"data": {"tls.crt": fakes::proxy::encoded(&chain)}}),
        );
    }

    /// The Pods that one run on this day deletes. They come back as other Pods.
    fn restarts_on_day(&mut self, day: u32) -> Vec<String> {
        self.later = DAY * day;
        let deleted =
            steps(&self.run()).into_iter().filter_map(|it| Some(it.strip_prefix("delete Pod/tailscale/")?.to_owned()));
        let deleted = Vec::from_iter(deleted);
        self.memory.let_controllers_act();
        for name in &deleted {
            self.edit(&format!("Pod/{name}"), json!({"metadata": {"uid": format!("{name} of day {day}")}}));
        }
        self.memory.let_controllers_act();
        deleted
    }
}

#[test]
fn the_shared_role_names_the_state_of_those_that_share_the_account_and_no_other_secret() {
    let connector = custom("Connector", "lan", json!({"exitNode": true, "hostnamePrefix": "lan", "replicas": 2}));
    let own_account = exposed("own", json!({"tsk8s/unprivileged": "true"}));
    let lab = Lab::with([
        exposed("web", json!({})),
        connector,
        own_account,
        group("in", "ingress"),
        custom("Recorder", "rec", json!({"storage": {"s3": {"bucket": "b"}}})),
    ]);
    let stems = || Vec::from_iter(lab.shared_secrets().iter().map(|name| name[..6].to_owned()));
    assert_eq!(stems(), ["ts-lan", "ts-lan", "ts-web"]);
    for name in lab.names(Kind::Role) {
        let role = lab.get(&format!("Role/{name}"));
        let for_secrets = role.items("rules").iter().filter(|rule| rule["resources"] == json!(["secrets"]));
        for_secrets.for_each(|rule| assert!(!rule.items("resourceNames").is_empty(), "{name}: {rule}"));
    }
    lab.edit("Connector/lan", json!({"spec": {"replicas": 1}}));
    lab.delete(WEB);
    lab.settle();
    assert_eq!(stems(), ["ts-lan"]);
    lab.delete("Connector/lan");
    lab.settle();
    assert_eq!(
        lab.get(ROLE)["rules"],
        json!([{"apiGroups": [""], "resources": ["events"], "verbs": ["get", "create", "patch"]}])
    );
}

#[test]
fn no_pod_is_started_before_it_has_its_rights() {
    let lab = Lab::new();
    lab.add(exposed("web", json!({})));
    lab.memory.faults.borrow_mut().push(("tsk8s-proxies", 403, "refused"));
    let done = lab.run();
    assert_says(&done.errors(false).concat(), "cannot create Role/tailscale/tsk8s-proxies");
    assert_says(&done.resources[&key(WEB)].state.detail(), "waiting for Role/tailscale/tsk8s-proxies");
    assert_eq!(lab.names(Kind::StatefulSet), [""; 0]);
    lab.memory.faults.take();
    lab.run();
    assert_eq!(lab.names(Kind::StatefulSet).len(), 1);
}

#[test]
fn a_running_proxy_keeps_its_right_while_its_secret_is_lost_and_while_it_changes_accounts() {
    let mut lab = Lab::with([exposed("web", json!({}))]);
    let secret = lab.shared_secrets().remove(0);
    lab.delete(&format!("Secret/{secret}"));
    lab.memory.faults.borrow_mut().push(("/keys", 500, "down"));
    lab.run();
    assert_eq!(lab.shared_secrets(), [secret.as_str()]);
    lab.memory.faults.take();
    lab.settle();

    lab.set("TSK8S_ACCOUNT_PER_PROXY", "true");
    lab.run();
    assert_eq!(lab.shared_secrets(), [secret.as_str()], "its Pod has yet to restart");
    lab.settle();
    assert_eq!(lab.shared_secrets(), [""; 0]);
    lab.set("TSK8S_ACCOUNT_PER_PROXY", "false");
    lab.run();
    assert_eq!(lab.shared_secrets(), [secret.as_str()]);
}

#[test]
fn the_former_role_goes_only_after_ours_is_in_place_wherever_a_run_is_killed() {
    for fuse in 0..10 {
        let lab = Lab::with([exposed("web", json!({}))]);
        [ROLE, "RoleBinding/tsk8s-proxies"].into_iter().for_each(|name| lab.delete(name));
        lab.add_former_rights(json!(["secrets", "events"]));
        lab.memory.fuse.set(Some(fuse));
        lab.run();
        let has_both = |name: &str| lab.has(&format!("Role/{name}")) && lab.has(&format!("RoleBinding/{name}"));
        assert!(has_both("proxies") || has_both("tsk8s-proxies"), "at step {fuse}");
        lab.memory.fuse.set(None);
        lab.settle();
        assert_eq!([lab.names(Kind::Role), lab.names(Kind::RoleBinding)], [["tsk8s-proxies"]; 2], "at step {fuse}");
    }
}

#[test]
fn a_role_that_a_rollback_has_just_put_back_stays_for_a_while() {
    let mut lab = Lab::with([exposed("web", json!({}))]);
    lab.add_former_rights(json!(["secrets"]));
    let just_now = format!("{:.0}", Timestamp::now() + SignedDuration::from_secs(5));
    lab.edit("RoleBinding/proxies", json!({"metadata": {"creationTimestamp": just_now}}));
    assert_eq!(steps(&lab.plan()), [""; 0]);
    let removal = ["delete Role/tailscale/proxies", "delete RoleBinding/tailscale/proxies"];
    lab.later = Duration::from_secs(700);
    assert_eq!(steps(&lab.plan()), removal);
    lab.later = Duration::ZERO;
    lab.annotate("RoleBinding/proxies", json!({"tsk8s/superseded": "true"}));
    assert_eq!(steps(&lab.plan()), removal);
}

#[test]
fn a_former_role_that_someone_has_added_to_stays_with_a_note() {
    let lab = Lab::with([exposed("web", json!({}))]);
    lab.add_former_rights(json!(["secrets", "securitycontextconstraints"]));
    let plan = lab.plan();
    assert_eq!(steps(&plan), [""; 0]);
    assert_says(&plan.notes.concat(), "take `secrets` out of that Role");
}

fn three_replicas_with_a_site() -> Lab {
    let group = custom("ProxyGroup", "in", json!({"type": "ingress", "replicas": 3}));
    Lab::with([group, ingress("site", "site", on("in"))])
}

#[test]
fn replicas_that_hold_a_renewed_certificate_restart_in_turn_before_it_runs_out() {
    let mut lab = three_replicas_with_a_site();
    lab.issue("site", 0);
    assert_eq!(lab.restarts_on_day(1), [""; 0]);
    lab.issue("site", 60);
    for day in [61, 78] {
        assert_eq!(lab.restarts_on_day(day), [""; 0], "day {day}");
    }
    assert_eq!([81, 82, 83].map(|day| lab.restarts_on_day(day).concat()), ["in-1", "in-2", ""]);
    // A restart would not help with a certificate that has not been renewed.
    assert_eq!(lab.restarts_on_day(149), [""; 0]);
    lab.issue("site", 151);
    assert_eq!(lab.restarts_on_day(151), ["in-1"]);
}

#[test]
fn an_upgrade_restarts_nothing_for_certificates_and_allows_for_one_that_was_just_renewed() {
    for (renewed_on_day, restarts) in [(60, vec![]), (70, vec!["in-1"])] {
        let mut lab = three_replicas_with_a_site();
        lab.issue("site", renewed_on_day);
        assert_eq!(lab.restarts_on_day(70), [""; 0]);
        assert_eq!(lab.restarts_on_day(92), restarts);
    }
}

#[test]
fn a_replica_is_not_restarted_while_one_before_it_is_down() {
    let mut lab = three_replicas_with_a_site();
    lab.issue("site", 0);
    lab.restarts_on_day(0);
    lab.issue("site", 60);
    lab.edit("Pod/in-0", json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}}));
    assert_eq!(lab.restarts_on_day(85), [""; 0]);
}
