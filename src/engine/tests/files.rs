//! Plans that lack access, and the manifest reader.

use super::*;
use crate::input::{self, Manifests, tree};

fn everything() -> Lab {
    let lab = Lab::new();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples"))
        .unwrap()
        .flatten()
        .filter(|entry| entry.path().is_file())
    {
        lab.add_yaml(&std::fs::read_to_string(entry.path()).unwrap());
    }
    lab.settle();
    lab.memory.is_read_only.set(true);
    lab
}

fn diagnostics(text: &str) -> Vec<String> {
    let manifests = Manifests::from_text(text);
    let laid = input::lay(&mut block_on(Lab::new().observe()), &manifests, &Default::default());
    manifests.diagnostics.iter().chain(&laid).map(|it| format!("{} {}", it.location(), it.summary())).collect()
}

fn value(text: &str) -> Value {
    let (mut documents, error) = tree::parse(text);
    assert!(error.is_none(), "{text}: {error:?}");
    documents.pop().unwrap().value
}

#[test]
fn without_credentials_a_settled_cluster_has_no_changes_and_says_what_is_unchecked() {
    let lab = everything();
    lab.memory.lacks_credentials.set(true);
    let plan = lab.plan();
    assert_eq!((steps(&plan), plan.errors(false)), (vec![], vec![]));
    assert_says(&text_of(&plan), "Not checked\n  the tailnet");
    lab.delete("Ingress/default/store");
    lab.delete("Service/default/web");
    let text = text_of(&lab.plan());
    assert!(text.contains("[removes a device]") && text.contains("[removes a Tailscale Service]"), "{text}");
}

#[test]
fn without_secrets_nothing_is_inferred_from_their_absence() {
    let lab = everything();
    lab.memory.faults.borrow_mut().push(("list secrets", 403, "forbidden"));
    for lacks_credentials in [false, true] {
        lab.memory.lacks_credentials.set(lacks_credentials);
        let plan = lab.plan();
        assert_eq!(plan.errors(false), [""; 0]);
        let certain: Vec<_> = plan
            .changes()
            .filter(|change| !change.is_unchecked || change.new_key.is_some())
            .map(|change| change.target().to_string())
            .collect();
        assert_eq!(certain, [""; 0]);
    }
}

#[test]
fn files_that_match_the_cluster_change_nothing() {
    let lab = everything();
    let mut world = block_on(lab.observe());
    let manifests = Manifests::from_text(&EXAMPLES.map(example).join("---\n"));
    assert!(input::lay(&mut world, &manifests, &Default::default()).is_empty() && manifests.diagnostics.is_empty());
    assert_eq!(steps(&block_on(preview(&mut world, &lab.options, Some(&lab.memory)))), [""; 0]);
}

#[test]
fn yaml_is_read_by_the_1_1_rules() {
    let read = value(
        "a: [yes, No, on, ~, 0x1F, 010, 0o17, 1_000, 1e3, .5, 80.0, 08, 1:30, 2026-01-02, 1.2.3, '010', !!str 7]\r\ny: 1",
    );
    assert_eq!(
        read,
        json!({"a": [true, false, true, null, 31, 8, 15, 1000, 1000, 0.5, 80, 8, "1:30", "2026-01-02", "1.2.3", "010", "7"], "true": 1})
    );
    assert_eq!(
        value("x: &x {a: 1, b: 1}\nz: &z {a: 2, c: 2}\nm:\n  <<: [*x, *z]\n  b: 3")["m"],
        json!({"a": 1, "b": 3, "c": 2})
    );
    assert_eq!(value("{\n\t\"a\": \"\\ud83d\\ude00\\/\"\n}"), json!({"a": "😀/"}));
}

#[test]
fn bombs_are_refused_at_the_stated_limits() {
    let levels: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    assert_says(&tree::parse(&format!("a0: &a0 [x]\n{levels}")).1.unwrap().1, "aliases expand to more than 16 MiB");
    for deep in
        ["- ".repeat(100_000) + "x", "[".repeat(150) + &"]".repeat(150), "{\"a\":".repeat(200) + "1" + &"}".repeat(200)]
    {
        assert_says(&tree::parse(&deep).1.unwrap().1, "nested more than 100 deep");
    }
}

#[test]
fn every_mistake_is_found_in_one_run_with_its_line() {
    insta::assert_snapshot!(diagnostics(
        "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n  annotations:\n    tailscale.com/expose: true\nspec:\n  port: 80\n\
         ---\napiVersion: tailscale.com/v1alpha1\nkind: Connector\nmetadata: {name: c}\nspec:\n  hostname: one\n  replicas: 2\n  tags: [prod]\n  exitnode: true\n\
         ---\napiVersion: tailscale.com/v1alpha1\nkind: ProxyGroup\nmetadata: {name: g}\nspec: {type: both, replicas: '2', fromTheFuture: 1}\n\
         ---\napiVersion: tailscale.com/v1alpha1\nkind: Recoder\nmetadata: {name: r}\n\
         ---\napiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {name: not-ours}\n---\n---\nkind: [\n"
    ).join("\n"));
}

#[test]
fn a_line_of_a_secret_is_never_shown() {
    for text in [
        "apiVersion: v1\nstringData:\n  a: s3cr3t: x\nkind: Secret\n",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a, namespace: tailscale, annotations: {tailscale.com/x: z}}\ndata: [s3cr3t]\n",
    ] {
        let manifests = Manifests::from_text(text);
        let laid = input::lay(&mut block_on(Lab::new().observe()), &manifests, &Default::default());
        let shown: String = manifests
            .diagnostics
            .iter()
            .chain(&laid)
            .map(|diagnostic| render::diagnostics::shown(diagnostic, false))
            .collect();
        assert!(shown.contains("test.yaml:") && !shown.contains("s3cr3t"), "{shown}");
    }
}

#[test]
fn users_text_stays_text_and_markdown_keeps_to_its_cap() {
    let lab = Lab::new();
    let hostile = "\u{1b}[2J\n```\n</details><img src=x> @all [a](b) | *";
    let class = json!({"statefulSet": {"annotations": {"note": hostile}, "pod": {"tailscaleContainer": {"env": [{"name": "AWS_SECRET_KEY", "value": "s3cr3t"}]}}}});
    lab.add(custom("ProxyClass", "c", class));
    lab.add(exposed("bad", json!({"tailscale.com/hostname": hostile})));
    (0..30).for_each(|index| lab.add(exposed(&format!("web{index}"), json!({"tailscale.com/proxy-class": "c"}))));
    let report = lab.report();
    let (text, page) = (text_of(&report.plan), render::markdown::page(&report, 12_000, false));
    assert!(!text.contains('\u{1b}') && !text.contains("\n```") && !text.contains("s3cr3t"));
    assert!(page.len() <= 12_000 && page.contains("did not fit"), "{}", page.len());
    let outside_fences: String = page.split("\n```").step_by(2).collect();
    assert!(
        outside_fences.contains("cannot be a tailnet hostname")
            && !["<img", "@all", "[a]"].iter().any(|it| outside_fences.contains(it))
    );
    assert_eq!(outside_fences.matches("<details>").count(), outside_fences.matches("</details>").count());
}

#[test]
fn a_value_of_the_wrong_type_costs_no_more_than_its_field() {
    let mut world = block_on(Lab::new().observe());
    let text = "apiVersion: v1\nkind: Service\nmetadata: {name: theirs}\nspec: {type: LoadBalancer, ports: [{port: '${PORT}'}]}\n---\n\
                apiVersion: v1\nkind: Service\nmetadata: {name: ours}\n\
                spec: {type: LoadBalancer, loadBalancerClass: tailscale, selector: 5, ports: [{port: 80}]}\n";
    let diagnostics = input::lay(&mut world, &Manifests::from_text(text), &Default::default());
    assert_eq!(
        Vec::from_iter(diagnostics.iter().map(|it| it.summary())),
        ["Service/shop/ours: spec.selector: must be a map"]
    );
    let plan = block_on(preview(&mut world, &Options::default(), None::<&Memory>));
    assert_eq!((plan.errors(false), plan.resources[&key("Service/shop/ours")].changes.len()), (vec![], 5));
}
