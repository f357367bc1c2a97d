//! Kustomizations and loose files, with the real kustomize.

use super::*;

const PLAIN: &str = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\nspec:\n  ports: [{port: 80}]\n";
const EXPOSE: &str =
    "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n  annotations:\n    tailscale.com/expose: 'true'\n";

fn overlaid() -> Repo {
    Repo::new([
        ("base/web.yaml", &PLAIN),
        ("base/unused.yaml", &exposed("unused")),
        ("base/kustomization.yaml", &"\u{feff}resources:\r\n- web.yaml\r\n"),
        ("prod/expose.yaml", &EXPOSE),
        ("prod/kustomization.yaml", &"namespace: shop\nresources: [../base]\npatches: [{path: expose.yaml}]"),
    ])
}

#[test]
fn an_overlay_is_built_and_neither_its_base_nor_its_patch_is_read_alone() {
    let repo = overlaid();
    for arguments in ["-f prod", "-k prod", "-f prod/kustomization.yaml"] {
        assert_eq!(repo.summary(arguments), "open Service/shop/web shop-web; [open]", "{arguments}");
    }
    assert_eq!(
        repo.summary("-f ."),
        "open Service/shop/web shop-web in prod; open Service/default/unused unused (idle); [open]"
    );
    repo.plan("-k .").exited(1).says("-k needs a folder with a kustomization");
    Ran::of(repo.command("-f . --fail-on unread").env("PATH", ""))
        .exited(1)
        .says("prod/kustomization.yaml needs kustomize or kubectl");

    let only_kubectl = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(tools::command("kubectl").get_program(), only_kubectl.path().join("kubectl")).unwrap();
    Ran::of(repo.command("-f .").env("PATH", only_kubectl.path())).succeeded().says("+ shop-web tcp:80");
}

#[test]
fn a_mistake_points_at_the_patch_or_the_base_that_has_it() {
    let repo = overlaid();
    repo.write("prod/expose.yaml", format!("{EXPOSE}    tailscale.com/tags: prod\n"));
    repo.write("base/web.yaml", format!("{PLAIN}  selecter: {{}}\n"));
    repo.plan("-f .").exited(1).says("prod/expose.yaml:7:5").says("base/web.yaml:7:3");
}

#[test]
fn a_base_in_git_leaves_the_work_tree_alone_and_a_new_label_is_no_change() {
    let repo = overlaid();
    let policy = |source: &str| json!({"tagOwners": {"tag:k8s": ["tag:k8s-operator"]}, "grants": [{"src": [source], "dst": ["*"], "ip": ["*"]}]});
    repo.write("policy.hujson", policy("a@example.com"));
    repo.commit();
    repo.write("prod/label.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: web, labels: {team: shop}}");
    repo.write(
        "prod/kustomization.yaml",
        "namespace: shop\nresources: [../base]\npatches: [{path: expose.yaml}, {path: label.yaml}]",
    );
    repo.write("new/web.yaml", WEB);
    repo.write("policy.hujson", policy("b@example.com"));
    let status = repo.git("status --porcelain");
    repo.plan("-f prod --base git:HEAD --detailed-exitcode").succeeded().says("no changes");
    assert_eq!(repo.summary("-f new --base git:HEAD"), "open Service/default/web default-web; [open]");
    repo.plan("-k prod --base git:HEAD --policy policy.hujson").says("gained by b@example.com; lost by a@example.com");
    repo.plan("-f . --base git:nowhere").exited(1).says("--base git:nowhere");
    repo.plan("-f . --base git:--help").exited(1);
    assert_eq!(repo.git("status --porcelain"), status);
}

#[test]
fn what_is_remote_outside_or_a_plugins_is_never_followed() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}/web.yaml", listener.local_addr().unwrap());
    let built_in = format!("apiVersion: builtin\nkind: PatchTransformer\nmetadata: {{name: p}}\npath: {url}");
    for (field, told) in [
        (json!({"resources": ["web.yaml", url]}), "--allow-remote"),
        (json!({"Bases": [url]}), "--allow-remote"),
        (json!({"patches": [{"PATH": url}]}), "--allow-remote"),
        (json!({"configMapGenerator": [{"name": "a", "files": [format!("key={url}")]}]}), "--allow-remote"),
        (json!({"transformers": [built_in]}), "--allow-remote"),
        (json!({"transformers": ["built-in.yaml"]}), "--allow-remote"),
        (json!({"generators": ["exec.yaml"]}), "needs a plugin"),
        (json!({"resources": ["web.yaml", "../outside"]}), "outside the repository"),
        (json!({"resources": ["web.yaml", "link.yaml"]}), "outside the repository"),
        (json!({"configMapGenerator": [{"name": "a", "files": [".git/config"]}]}), "outside the repository"),
        (json!({"resources": ["web.yaml", "."]}), "includes itself"),
    ] {
        let mut kustomization = field;
        kustomization.as_object_mut().unwrap().entry("resources").or_insert(json!(["web.yaml"]));
        let repo = Repo::new([
            ("web.yaml", &WEB),
            ("built-in.yaml", &built_in),
            ("exec.yaml", &"apiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: {name: a}"),
            ("../outside/kustomization.yaml", &"resources: [theirs.yaml]"),
            ("../outside/theirs.yaml", &exposed("theirs")),
            ("kustomization.yaml", &kustomization),
        ]);
        std::os::unix::fs::symlink("../outside/theirs.yaml", repo.path("link.yaml")).unwrap();
        assert_eq!(repo.summary("-k ."), "open Service/default/web default-web; [open,unread]", "{kustomization}");
        repo.plan("-k .").says(told);
    }
    assert!(listener.accept().is_err(), "something was fetched");

    let port =
        http::serve(|_, mut stream| drop(std::io::Write::write_all(&mut stream, http::reply(200, WEB).as_bytes())));
    let repo = Repo::new([("kustomization.yaml", &format!("resources: ['http://127.0.0.1:{port}/web.yaml']"))]);
    assert_eq!(repo.summary("-f . --allow-remote"), "open Service/default/web default-web; [open]");
}

#[test]
fn kustomize_gets_an_empty_environment() {
    let repo = Repo::new([("kustomization.yaml", &"namePrefix: a")]);
    repo.write("../bin/kustomize", "#!/bin/sh\necho \"Error: token is [$TSK8S_API_TOKEN]\" >&2; exit 1");
    std::fs::set_permissions(repo.path("../bin/kustomize"), std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();
    Ran::of(repo.command("-f .").env("PATH", repo.path("../bin")).env("TSK8S_API_TOKEN", "mine")).says("token is []");
}

#[test]
fn resources_of_two_roots_that_clash_are_no_error() {
    let dns = |name: &str| json!({"apiVersion": "tailscale.com/v1alpha1", "kind": "DNSConfig", "metadata": {"name": name}, "spec": {"nameserver": {}}});
    let list = "resources: [dns.yaml]";
    let repo = Repo::new([
        ("a/dns.yaml", &dns("a")),
        ("b/dns.yaml", &dns("b")),
        ("a/kustomization.yaml", &list),
        ("b/kustomization.yaml", &list),
    ]);
    let plan = repo.plan("-f . -o json").succeeded().json();
    let created = |resource: &Value| resource["kind"] == "DNSConfig" && resource["changes"][0]["action"] != json!(null);
    assert_eq!(plan["resources"].as_array().unwrap().iter().filter(|it| created(it)).count(), 2);
    repo.plan("-f a/dns.yaml -f b/dns.yaml").exited(1);
}

fn release(values: Value) -> Value {
    helm_release("wiki", json!({"chart": chart_from("HelmRepository", "charts", "wiki"), "values": values}))
}

#[test]
fn only_what_differs_is_unread_and_nothing_unread_is_deleted() {
    let repo = Repo::new([
        ("app/web.yaml", &WEB),
        ("app/kustomization.yaml", &"resources: [web.yaml]"),
        ("wiki.yaml", &release(json!({"ingress": {"className": "tailscale"}}))),
        ("chart/Chart.yaml", &"name: chart"),
        ("chart/templates/ingress.yaml", &"apiVersion: v1\nclass: tailscale\n{{ range }}"),
    ]);
    repo.plan("-f .").succeeded().says("HelmRelease/shop/wiki").says("the chart chart").says("2 inputs unread");
    repo.commit();
    assert_eq!(repo.summary("-f . --base git:HEAD"), "[]");
    for (name, text) in [
        ("wiki.yaml", release(json!({"ingress": {"className": "tailscale", "public": true}})).to_string()),
        ("wiki.yaml", release(json!({})).to_string()),
        ("chart/values.yaml", "funnel: true".into()),
        ("app/kustomization.yaml", "resources: [web.yaml]\nunknown: field".into()),
        ("app/kustomization.yaml", "resources: [moved.yaml]".into()),
        ("app/kustomization.yaml", "resources: [".into()),
        ("app/web.yaml", WEB.replace("{port: 80}", "{port: '${PORT}'}")),
        ("app/web.yaml", WEB.replace("name: web", "name: '${NAME}'")),
    ] {
        repo.write(name, &text);
        assert_eq!(repo.summary("-f . --base git:HEAD"), "[unread]", "{text}");
        repo.plan("-f . --base git:HEAD -o markdown").lacks("no changes");
        repo.git("stash --quiet --include-untracked");
    }
    assert_eq!(repo.summary("-f - --base app"), "[unread]");
}

#[test]
fn what_is_not_ours_or_not_in_git_is_no_error() {
    let custom = |kind: &str, spec: Value| json!({"apiVersion": "tailscale.com/v1alpha1", "kind": kind, "metadata": {"name": "x"}, "spec": spec});
    let sealed = "apiVersion: v1\nkind: Secret\nmetadata: {name: sealed, namespace: tailscale}\ndata:\n  client_id: ENC[x]\n  client_secret: ENC[y]\nsops: {version: 3}";
    let elsewhere = json!({"tailscale.com/expose": "true", "tailscale.com/proxy-group": "elsewhere"});
    let repo = Repo::new([
        ("template.yaml", &"apiVersion: v1\nkind: {{ kind }}: [\n"),
        (
            "theirs.yaml",
            &"apiVersion: v1\nkind: Service\nmetadata: {name: Not_A_Name}\nspec: {prots: 1}\n---\napiVersion: v2\nkind: Service\nmetadata: {name: b}",
        ),
        ("sealed.yaml", &sealed),
        ("tailnet.yaml", &custom("Tailnet", json!({"credentials": {"secretName": "sealed"}}))),
        (
            "api.yaml",
            &custom("ProxyGroup", json!({"type": "kube-apiserver", "proxyClass": "elsewhere", "tailnet": "elsewhere"})),
        ),
        ("member.yaml", &service("member", elsewhere)),
    ]);
    let plan = repo.plan("-f . -o json").succeeded().json();
    assert_eq!(
        (&plan["mistakes"], &plan["marks"], plan["access"].as_array().unwrap().len()),
        (&json!([]), &json!(["open"]), 2)
    );
    repo.plan("-f .").says("taken to exist").says("ProxyGroup/elsewhere");
}

#[test]
fn input_that_does_nothing_gets_a_warning_with_the_fix() {
    let ingress = |annotations: Value, tls: Value| {
        let spec = json!({"ingressClassName": "tailscale", "tls": tls, "defaultBackend": {"service": {"name": "backend", "port": {"number": 80}}}});
        json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "site", "annotations": annotations}, "spec": spec})
    };
    let mut backend = service("backend", json!({}));
    backend["spec"]["ports"][0]["appProtocol"] = "https".into();
    let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a", "annotations": {"tailscale.com/expose": "true"}}});
    for (objects, told) in [
        (vec![ingress(json!({"tailscale.com/hostname": "docs"}), json!([]))], "put the name in spec.tls[0].hosts[0]"),
        (vec![ingress(json!({}), json!([{"hosts": ["docs"], "secretName": "mine"}]))], "never this one"),
        (vec![ingress(json!({}), json!([{"hosts": ["docs.example.com"]}]))], "only docs counts"),
        (vec![ingress(json!({}), json!([{"hosts": ["a", "b"]}]))], "only the first host"),
        (vec![ingress(json!({}), json!([])), backend], "gets plain HTTP"),
        (
            vec![service("a", json!({"tailscale.com/expose": "true", "tailscale.com/funnel": "true"}))],
            "put it on an Ingress",
        ),
        (vec![service("a", json!({"tailscale.com/hostname": "a"}))], "while the Service is not exposed"),
        (vec![service("a", json!({"tailscale.com/tailnet-ip": "192.168.7.20"}))], "acceptRoutes"),
        (vec![deployment], "does nothing on Deployment/a"),
    ] {
        let repo = Repo::new([("a.json", &json!({"apiVersion": "v1", "kind": "List", "items": objects}))]);
        let mistakes = repo.plan("-f a.json -o json").succeeded().json()["mistakes"].take();
        assert!(mistakes.as_array().unwrap().len() == 1 && mistakes.to_string().contains(told), "{told}: {mistakes}");
    }
}

#[test]
fn of_many_mistakes_only_the_first_are_shown() {
    let item = |index| service(&format!("s{index}"), json!({"tailscale.com/exposed": "true"}));
    let repo = Repo::new([(
        "a.json",
        &json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter((0..3000).map(item))}),
    )]);
    assert!(repo.plan("-f a.json").succeeded().says("2950 more mistakes").all.len() < 50_000);

    let mut wide = exposed("wide");
    wide["spec"]["ports"] = (0..5000).map(|_| json!({"port": "x"})).collect();
    repo.write("a.json", wide);
    assert_eq!(repo.plan("-f a.json -o json").exited(1).json()["mistakes"].as_array().unwrap().len(), 100);
}

#[test]
fn a_kustomization_that_has_been_emptied_is_unread_and_deletes_nothing() {
    let repo = Repo::new([("web.yaml", &WEB), ("kustomization.yaml", &"resources: [web.yaml]\n")]);
    repo.commit();
    for text in ["", "# nothing\n", "kind: Kustomization\n"] {
        repo.write("kustomization.yaml", text);
        assert_eq!(repo.summary("-f . --base git:HEAD"), "[unread]");
    }
}
