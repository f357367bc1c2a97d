//! What `plan` and `access` tell a reviewer.

use crate::harness::process::Ran;
use crate::harness::*;
use serde_json::{Value, json};

const POLICY: &str = "--policy examples/policy/policy.hujson";
const PROPOSAL: &str = "plan --offline --base tests/review/main.yaml -f tests/review/proposed.yaml";

fn run(arguments: &str) -> Ran {
    Ran::of(&mut tsk8s(arguments))
}

/// Runs a command in a folder with these files.
fn with_files(arguments: &str, files: &[(&str, String)]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    Ran::of(tsk8s(arguments).current_dir(folder.path()))
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

fn between(before: &[Value], after: &[Value], more: &str) -> Ran {
    with_files(
        &format!("plan --offline --base a.json -f b.json {more}"),
        &[("a.json", list(before)), ("b.json", list(after))],
    )
}

fn edited(mut object: Value, pointer: &str, value: Value) -> Value {
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    object.pointer_mut(parent).unwrap()[name.replace("~1", "/")] = value;
    object
}

fn connector(spec: Value) -> Value {
    json!({"apiVersion": "tailscale.com/v1alpha1", "kind": "Connector", "metadata": {"name": "c"}, "spec": spec})
}

fn ingress(name: &str, class: &str, annotations: Value) -> Value {
    let path =
        json!({"path": "/", "pathType": "Prefix", "backend": {"service": {"name": "backend", "port": {"number": 80}}}});
    let host = format!("{name}.example.com");
    json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress",
        "metadata": {"name": name, "namespace": "default", "annotations": annotations},
        "spec": {"ingressClassName": class, "tls": [{"hosts": [host]}], "rules": [{"host": host, "http": {"paths": [path]}}]},
    })
}

/// Each block of the manual that starts with a command shows all that the command prints.
#[test]
fn the_manual_shows_real_output() {
    let mut count = 0;
    for page in [
        include_str!("../../README.md"),
        include_str!("../../docs/access.md"),
        include_str!("../../docs/behind.md"),
        include_str!("../../docs/own-domain.md"),
    ] {
        for block in page.split("```console\n$ tsk8s ").skip(1) {
            let (command, shown) = block.split_once("```").unwrap().0.split_once('\n').unwrap();
            assert_eq!(run(command).out, shown, "{command}");
            count += 1;
        }
    }
    assert!(count >= 4);
    let refusal = include_str!("../../docs/access.md").split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    refusal.lines().fold(run(&format!("{PROPOSAL} --fail-on public")), Ran::says);
}

#[test]
fn the_examples_fit_a_screen_and_their_policy() {
    let plan = run("plan --offline -f examples/").succeeded().says("--policy FILE").lacks("finalizers");
    assert!(plan.out.lines().count() <= 50, "{}", plan.out);
    run("plan --offline -f examples/ --diff").says("finalizers");
    run(&format!("access --offline -f examples/ {POLICY} --fail-on policy")).succeeded().says("13 exposures");
}

#[test]
fn each_mark_is_earned_by_its_own_change() {
    let routes = |routes: &[&str]| connector(json!({"subnetRouter": {"advertiseRoutes": routes}}));
    let public = ingress("site", "tailscale", json!({"tailscale.com/funnel": "true"}));
    let backend = "/spec/rules/0/http/paths/0/backend/service/name";
    let web = |pointer, value| edited(exposed("web"), pointer, value);
    let tags = |tags: &str| web("/metadata/annotations/tailscale.com~1tags", tags.into());
    let image = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "tsk8s", "namespace": "tailscale"}, "data": {"PROXY_IMAGE": "other"}});
    for (before, after, marks) in [
        (vec![exposed("web")], vec![exposed("web")], json!([])),
        (
            vec![exposed("web")],
            vec![web("/spec/ports", json!([{"name": "a", "port": 80}, {"name": "b", "port": 22}]))],
            json!(["open"]),
        ),
        (vec![exposed("web")], vec![web("/spec/selector", json!({"app": "admin"}))], json!(["open"])),
        (vec![exposed("web")], vec![web("/spec/ports", json!([{"port": 80, "targetPort": 22}]))], json!(["open"])),
        (
            vec![exposed("web")],
            vec![web("/spec/ports", json!([{"port": 80, "targetPort": 80, "protocol": "TCP"}]))],
            json!([]),
        ),
        (vec![tags("tag:a")], vec![tags("tag:a,tag:b")], json!(["open"])),
        (vec![tags("tag:a,tag:b")], vec![tags("tag:a")], json!([])),
        (vec![exposed("web")], vec![], json!(["close", "device-removal"])),
        (vec![exposed("web")], vec![exposed("web"), image], json!(["restart"])),
        (vec![], vec![public.clone()], json!(["open", "public"])),
        (vec![public.clone()], vec![edited(public.clone(), backend, "admin".into())], json!(["open", "public"])),
        (vec![public], vec![ingress("site", "tailscale", json!({}))], json!([])),
        (vec![routes(&["10.0.0.0/16"])], vec![routes(&["10.0.0.0/8"])], json!(["open", "route", "close"])),
        (vec![routes(&["10.0.0.0/8"])], vec![routes(&["10.0.0.0/16"])], json!(["open", "close"])),
        (vec![], vec![routes(&["0.0.0.0/0", "::/0"])], json!(["open", "exit-node"])),
    ] {
        assert_eq!(between(&before, &after, "-o json").succeeded().json()["marks"], marks, "{before:?} to {after:?}");
    }
}

#[test]
fn the_gate_names_what_tripped_it_and_a_new_port_is_a_change() {
    run(&format!("{PROPOSAL} --fail-on close,public")).exited(1).says("Plan:").says("--fail-on public: https://docs/");
    run(&format!("{PROPOSAL} --fail-on exit-node,restart")).succeeded();
    run(&format!("{PROPOSAL} --fail-on pubic")).exited(1).says("public");
    let ssh = edited(exposed("web"), "/spec/ports", json!([{"name": "a", "port": 80}, {"name": "b", "port": 22}]));
    between(&[exposed("web")], &[ssh], "--detailed-exitcode").exited(2).says("+ web tcp:22").lacks("no changes");
}

#[test]
fn markdown_never_cuts_or_folds_what_is_grave() {
    let mut after = Vec::from_iter((0..300).map(|index| exposed(&format!("web{index}"))));
    after.extend([
        ingress("zz", "tailscale", json!({"tailscale.com/funnel": "true"})),
        connector(json!({"exitNode": true})),
    ]);
    let page = between(&[exposed("old")], &after, "-o markdown --max-bytes 2000").says("did not fit").out;
    let (heading, body) = page.split_once('\n').unwrap();
    for grave in ["PUBLIC", "https://zz/", "exit node", "removes the device"] {
        assert!(heading.contains(grave) && body.split("<details>").next().unwrap().contains(grave), "{grave}: {page}");
    }
    assert!(page.len() <= 2000);
}

#[test]
fn a_changed_policy_shows_who_gains_and_who_loses() {
    let policy = |members: &str, more: &str| {
        format!(
            r#"{{"groups": {{"group:eng": [{members}]}}, "grants": [{{"src": ["group:eng"{more}], "dst": ["tag:k8s"], "ip": ["80"]}}]}}"#
        )
    };
    let plan = |before: String, after: String| {
        let files = [("web.json", list(&[exposed("web")])), ("old", before), ("new", after)];
        with_files(
            "plan --offline -f web.json --base web.json --base-policy old --policy new --detailed-exitcode",
            &files,
        )
    };
    let (a, b) = (r#""a@example.com""#, r#""b@example.com""#);
    plan(policy(a, ""), policy(b, ""))
        .exited(2)
        .says("gained by group:eng (b@example.com); lost by group:eng (a@example.com)");
    plan(policy(a, ""), policy(a, r#", "tag:ci""#)).exited(2).says("gained by tag:ci;");
    plan(policy(a, ""), format!("\u{feff}// moved\r\n{}", policy("", &format!(", {a}")))).succeeded();
    plan(policy(a, ""), "{\n\"grants\": 5}".into()).exited(1).says("new:2:11: grants: must be a list");
}

#[test]
fn the_snippets_mend_their_findings() {
    let objects = list(&[
        ingress("site", "tailscale", json!({"tailscale.com/funnel": "true"})),
        edited(exposed("web"), "/metadata/annotations/tailscale.com~1tags", "tag:theirs".into()),
        connector(json!({"exitNode": true})),
    ]);
    let findings = |policy: &Value| {
        let files = [("objects.json", objects.clone()), ("policy", policy.to_string())];
        let arguments = format!(
            "access --offline -f {}/examples -f objects.json --policy policy -o json",
            env!("CARGO_MANIFEST_DIR")
        );
        with_files(&arguments, &files).succeeded().json()["findings"].take()
    };
    let mut policy = json!({"tagOwners": {"tag:theirs": ["admin@example.com"]}, "grants": []});
    let found = findings(&policy);
    for told in [
        "tag:k8s is not defined",
        "does not own tag:theirs",
        "the route 10.40.0.0/16",
        "the exit node",
        "host of svc:store",
        "Funnel",
        "nobody can reach web",
        "no rule lets its proxy",
    ] {
        assert!(found.to_string().contains(told), "{told}: {found:#}");
    }
    for finding in found.as_array().unwrap() {
        merge(&mut policy, serde_json::from_str(&format!("{{{}}}", finding["snippet"].as_str().unwrap())).unwrap());
    }
    assert_eq!(findings(&policy), json!([]));
}

fn merge(into: &mut Value, more: Value) {
    match (into, more) {
        (Value::Array(items), Value::Array(more)) => items.extend(more),
        (Value::Object(fields), Value::Object(more)) => {
            more.into_iter().for_each(|(name, field)| merge(fields.entry(name).or_insert(Value::Null), field))
        }
        (into, more) => *into = more,
    }
}

#[test]
fn from_answers_for_each_and_text_shows_only_what_can_be_reached() {
    let access = |more: &str| run(&format!("access --offline -f tests/review/main.yaml {POLICY} {more}"));
    access("--from oncall@example.com").says("shop-db").lacks("https://docs").says("2 of 3 exposures");
    access("-n shop").lacks("route").says("2 exposures");
    access("--from eng").exited(1).says("login name");
    access("-o markdown").says("| web | `https://docs/` |");
    let document = access("--from dev@example.com --from tag:a,tag:b -o json").json();
    let right = json!({
        "resource": "Ingress/shop/docs", "type": "web", "name": "docs", "port": "tcp:443", "path": "/",
        "to": "Service/shop/docs:8080", "selector": {"app": "docs"}, "targetPort": null, "through": null,
        "outside": null, "backends": [], "addresses": [], "conditions": [], "capability": null, "granted": null, "actsAs": null,
        "tailnet": null, "tags": ["tag:k8s"], "public": false, "forbiddenBy": null,
        "cluster": null, "applied": true, "source": "tests/review/main.yaml:1",
        "reach": [{"source": "group:eng", "line": 14, "certain": true}],
        "from": {"dev@example.com": "yes", "tag:a,tag:b": "no"},
    });
    assert_eq!(document["exposures"][0], right);
}

#[test]
fn a_route_behind_an_exposed_gateway_shows() {
    let labels = json!({"gateway.envoyproxy.io/owning-gateway-name": "main", "gateway.envoyproxy.io/owning-gateway-namespace": "edge"});
    let front = edited(exposed("envoy"), "/metadata/labels", labels);
    let rule = json!({"matches": [{"path": {"value": "/admin"}}], "backendRefs": [{"name": "admin", "port": 8080}]});
    let route = |gateway: &str| {
        let spec = json!({"parentRefs": [{"name": gateway, "namespace": "edge"}], "hostnames": ["shop.example.com"], "rules": [rule]});
        json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": {"name": gateway}, "spec": spec})
    };
    between(std::slice::from_ref(&front), &[front.clone(), route("main"), route("other")], "--detailed-exitcode")
        .exited(2)
        .says("+ http://shop.example.com/admin   default/admin:8080   tag:k8s   through default/envoy")
        .says("Plan: 1 to open.");
}

#[test]
fn on_a_live_cluster() {
    let lab = Lab::new();
    lab.install("--mode ci");
    lab.apply(list(&[
        exposed("nginx"),
        service("backend", json!({})),
        ingress("site", "tailscale", json!({})),
        ingress("old", "nginx", json!({})),
    ]));
    lab.run("reconcile --fail-on open").exited(1).says("+ nginx tcp:80").says("nothing was changed");
    assert_eq!((lab.kubernetes.writes().len(), lab.tailscale.faults.writes().len()), (0, 0));
    let digest = lab.run("plan --fail-on open -o json").exited(1).json()["gate"]["digest"].take();
    let approved = format!("reconcile --fail-on open --approved {}", digest.as_str().unwrap());
    lab.apply(exposed("late"));
    lab.run(&approved).exited(1).says("this is not what was approved").says("nothing was changed");
    lab.kubectl("delete service late");
    lab.ok(&approved).says("+ nginx tcp:80");
    lab.settle("");
    lab.ok("reconcile --fail-on open").says("no changes");

    let address = r#"{"status":{"loadBalancer":{"ingress":[{"hostname":"nginx.example-net.ts.net"}]}}}"#;
    lab.kubectl(&format!("patch ingress old --subresource status --type merge -p {address}"));
    let ci = format!("--kubeconfig {}", lab.kubeconfig_of("tsk8s-ci"));
    let new = lab.write("new.json", ingress("new", "nginx", json!({})));
    lab.run(&format!("plan {ci} -f {new} --detailed-exitcode"))
        .exited(2)
        .says("+ http://new.example.com/")
        .lacks("old.example.com");
    lab.ok(&format!("access {ci}")).says("old.example.com").says("--policy FILE");
    lab.ok(&format!("access --kubeconfig {}", lab.kubeconfig_of("operator")))
        .says("what lies behind an exposure, as this account may not list");

    *lab.tailscale.policy.lock().unwrap() = Some(include_str!("../../examples/policy/policy.hujson").into());
    lab.ok("access --from dev@example.com").says("group:eng (policy:14)").says("HTTPS is off").lacks("--policy FILE");
    lab.ok("doctor").says("HTTPS is off");
    lab.tailscale.faults.inject("GET /acl", faults::Fault::Status(400), usize::MAX);
    lab.ok("plan").says("policy could not be read");
    lab.run("plan --fail-on policy").exited(1).says("policy could not be read");

    lab.tailscale.faults.reset();
    let watch = lab.start("watch --listen=");
    eventually("a leader", || watch.log().contains("leading"));
    lab.apply(exposed("more"));
    eventually("the log of what opens", || watch.log().contains("access: open more tcp:80"));
    drop(watch);
    lab.kubectl("annotate -n tailscale configmap tsk8s tsk8s/paused=true");
    lab.ok("reconcile");
    assert_eq!(lab.tailscale.faults.count("/acl"), 0);
    let public = lab.write("public.json", ingress("site", "tailscale", json!({"tailscale.com/funnel": "true"})));
    lab.run(&format!("plan {ci} -f {public} --fail-on public"))
        .exited(1)
        .says("--fail-on public: https://site.example-net.ts.net/");
}
