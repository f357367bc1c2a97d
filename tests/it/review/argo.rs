//! Argo CD: Applications, ApplicationSets, and what is pruned.

use super::*;

fn set(generators: Value, name: &str, spec: Value, more: Value) -> Value {
    let mut all = json!({"generators": generators, "template": {"metadata": {"name": name}, "spec": spec}});
    all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object("argoproj.io/v1alpha1", "ApplicationSet", "argocd", "apps", all)
}

fn spec_for(path: &str, cluster: &str, namespace: &str) -> Value {
    let mut spec = application_spec(json!({"path": path}));
    spec["destination"] = json!({"name": cluster, "namespace": namespace});
    spec
}

#[test]
fn an_application_gives_its_folder_a_namespace() {
    let repo =
        Repo::new([("argo/web.yaml", &application("web", json!({"path": "apps/web"}))), ("apps/web/web.yaml", &WEB)]);
    assert_eq!(repo.summary("-f ."), "open Service/shop/web shop-web; [open]");
    repo.write("apps/web/kustomization.yaml", "resources: [web.yaml]");
    assert_eq!(repo.summary("-f argo"), "open Service/shop/web shop-web; [open]");
    repo.git("remote add origin https://git.example.com/another.git");
    assert_eq!(repo.summary("-f ."), "open Service/default/web default-web (idle); [open,unread]");
}

#[test]
fn directory_options_and_override_files_decide_what_is_applied() {
    let with = |directory: Value| application("web", json!({"path": "apps", "directory": directory}));
    let repo = Repo::committed(&[
        ("argo/web.yaml", &with(json!({"exclude": "{b.yaml,c/*}"}))),
        ("apps/a.yaml", &format!("# +argocd:skip-file-rendering\n{}", site("a", false))),
        ("apps/b.yaml", &site("b", false)),
        ("apps/c/d/c.json", &site("c", false)),
    ]);
    let opens = |name: &str| format!("open Ingress/shop/{name} {name} in argo; [open]");
    assert_eq!(repo.review(&[("argo/web.yaml", &with(json!({})))]), opens("b"));
    assert_eq!(repo.review(&[("argo/web.yaml", &with(json!({"recurse": true, "include": "*.json"})))]), opens("c"));
    assert_eq!(repo.review(&[("apps/a.yaml", &site("a", false))]), opens("a"));
    assert_eq!(repo.review(&[("apps/.argocd-source-web.yaml", &"directory: {exclude: null}")]), opens("b"));
    assert_eq!(repo.review(&[("apps/.argocd-source-other.yaml", &"directory: {exclude: null}")]), "[]");
}

#[test]
fn kustomize_options_are_laid_over_the_kustomization() {
    let with = |options: Value| application("web", json!({"path": "apps", "kustomize": options}));
    let repo = Repo::committed(&[
        ("argo/web.yaml", &with(json!({}))),
        ("apps/kustomization.yaml", &"resources: [web.yaml]"),
        ("apps/web.yaml", &WEB),
    ]);
    let named = json!({"commonAnnotations": {"tailscale.com/hostname": "${ARGOCD_APP_NAME}-x"}, "commonAnnotationsEnvsubst": true});
    assert!(repo.review(&[("argo/web.yaml", &with(named))]).starts_with("open Service/shop/web web-x;"));
    assert!(
        repo.review(&[("argo/web.yaml", &with(json!({"namePrefix": "a-", "namespace": "b"})))])
            .starts_with("open Service/b/a-web b-a-web;")
    );
    assert_eq!(
        repo.review(&[("argo/web.yaml", &with(json!({"commonLabels": {"a": "b"}})))]),
        "change Service/shop/web shop-web; [open]"
    );
    let harmless =
        json!({"commonLabels": {"a": "b"}, "labelWithoutSelector": true, "images": ["web=mirror:5000/web:2"]});
    assert_eq!(repo.review(&[("argo/web.yaml", &with(harmless))]), "[]");
}

#[test]
fn an_app_of_apps_decides_what_is_applied_and_a_destination_is_a_cluster() {
    let web = |cluster: &str| {
        object("argoproj.io/v1alpha1", "Application", "argocd", "web", spec_for("apps/web", cluster, "shop"))
    };
    let mut with_finalizer = web("dev");
    with_finalizer["metadata"]["finalizers"] = json!(["resources-finalizer.argocd.argoproj.io"]);
    let repo = Repo::committed(&[
        ("root.yaml", &application("root", json!({"path": "live"}))),
        ("live/web.yaml", &web("dev")),
        ("live/project.yaml", &config_map("argocd", "a", json!({}))),
        ("apps/web/site.yaml", &site("site", true)),
    ]);
    let promoted =
        "close Ingress/shop/site site in dev; open Ingress/shop/site site in prod; [open,public,close,device-removal]";
    assert_eq!(repo.review(&[("live/web.yaml", &web("prod"))]), promoted);

    repo.write_all(&[("live/web.yaml", &GONE), ("archive/web.yaml", &web("dev"))]);
    assert_eq!(repo.summary(AGAINST_HEAD), "[]");
    repo.plan(AGAINST_HEAD).says("stays in the cluster, since Application/argocd/web has no resources finalizer");
    repo.undo();
    repo.write("live/web.yaml", &with_finalizer);
    repo.commit();
    let parked = repo.review(&[("live/web.yaml", &GONE), ("archive/web.yaml", &with_finalizer)]);
    assert_eq!(parked, "close Ingress/shop/site site in dev; [close,device-removal]");
    repo.write_all(&[("live/web.yaml", &GONE), ("archive/web.yaml", &with_finalizer)]);
    repo.commit();
    let revived = repo.review(&[("archive/web.yaml", &GONE), ("live/web.yaml", &with_finalizer)]);
    assert_eq!(revived, "open Ingress/shop/site site in dev; [open,public]");
}

#[test]
fn without_automated_pruning_what_is_removed_stays() {
    let mut manual = application("web", json!({"path": "apps"}));
    manual["spec"]["syncPolicy"] = json!({});
    let repo =
        Repo::committed(&[("argo/web.yaml", &manual), ("apps/site.yaml", &site("site", false)), ("apps/a.yaml", &"")]);
    repo.write("apps/site.yaml", GONE);
    repo.plan("-f . --base git:HEAD --fail-on close")
        .succeeded()
        .says("Application/argocd/web does not prune by itself");
}

#[test]
fn generators_give_the_same_applications_in_both_template_styles() {
    let list = json!({"list": {"elements": [{"cluster": "dev", "team": "a"}, {"cluster": "prod", "team": "a"}]}});
    let overrides = json!({"list": {"elements": [{"cluster": "prod", "team": "b"}, {"cluster": "none", "team": "c"}]}});
    let merged = json!({"merge": {"mergeKeys": ["cluster"], "generators": [list, overrides]}});
    for (is_go, dot, path, folder) in
        [(true, ".", "{{.path.path}}", "{{index .path.segments 1}}"), (false, "", "{{path}}", "{{path[1]}}")]
    {
        let tag = |name: &str| format!("{{{{ {dot}{name} }}}}");
        let rules = json!([{"path": format!("apps/*/{}", tag("cluster"))}, {"path": "apps/old/*", "exclude": true}]);
        let matrix = json!([{"matrix": {"generators": [merged, {"git": {"repoURL": URL, "directories": rules}}]}}]);
        let spec = spec_for(path, &tag("cluster"), &format!("{}-{folder}", tag("team")));
        let repo = Repo::committed(&[
            (
                "argo/set.yaml",
                &set(matrix, &format!("{folder}-{}", tag("cluster")), spec, json!({"goTemplate": is_go})),
            ),
            ("apps/web/dev/site.yaml", &site("site", false)),
            ("apps/web/prod/site.yaml", &site("site", false)),
            ("apps/old/prod/site.yaml", &site("old", false)),
        ]);
        let right = "open Ingress/a-web/site site in dev; open Ingress/b-web/site site in prod; open Ingress/default/old old (idle); [open]";
        assert_eq!(repo.summary("-f ."), right, "{path}");
    }
}

#[test]
fn a_file_generator_reads_its_files_and_a_template_patch_applies() {
    let generator = json!([{"git": {"repoURL": URL, "files": [{"path": "apps/**/config.json"}]}, "selector": {"matchLabels": {"live": "true"}}}]);
    let patch = "{{- if .public }}\nspec: {source: {kustomize: {commonAnnotations: {tailscale.com/funnel: 'true'}}}}\n{{- end }}";
    let more = json!({"goTemplate": true, "templatePatch": patch});
    let repo = Repo::committed(&[
        (
            "argo/set.yaml",
            &set(generator, "{{.path.basename}}", spec_for("{{.path.path}}", "in-cluster", "{{.team.name}}"), more),
        ),
        ("apps/web/config.json", &json!({"live": true, "team": {"name": "shop"}})),
        ("apps/web/kustomization.yaml", &"resources: [site.yaml]"),
        ("apps/web/site.yaml", &site("site", false)),
    ]);
    let with = |config: Value| repo.review(&[("apps/web/config.json", &config)]);
    assert_eq!(
        with(json!({"live": true, "public": true, "team": {"name": "shop"}})),
        "change Ingress/shop/site site; [open,public]"
    );
    assert_eq!(
        with(json!({"live": false, "team": {"name": "shop"}})),
        "close Ingress/shop/site site in argo; [close,device-removal]"
    );
}

#[test]
fn a_live_generator_is_unread_only_when_it_matters() {
    let with = |environment: &str| {
        let generator = json!([{"clusters": {"selector": {"matchLabels": {"env": environment}}}}]);
        set(generator, "web-{{name}}", spec_for("apps/{{metadata.labels.env}}", "{{name}}", "shop"), json!({}))
    };
    let repo = Repo::committed(&[("argo/set.yaml", &with("dev")), ("apps/dev/site.yaml", &site("site", false))]);
    assert_eq!(repo.review(&[("apps/dev/more.yaml", &config_map("shop", "a", json!({})))]), "[]");
    assert_eq!(repo.review(&[("argo/set.yaml", &with("prod"))]), "[unread]");
    assert_eq!(
        repo.review(&[("apps/dev/site.yaml", &site("site", true))]),
        "change Ingress/shop/site site; [open,public,unread]"
    );
    assert_eq!(
        repo.review(&[("apps/dev/site.yaml", &GONE), ("apps/prod/site.yaml", &site("site", false))]),
        "[unread]"
    );

    repo.write("apps/prod/site.yaml", site("site", false));
    repo.commit();
    let first_of_two = repo.review(&[("apps/dev/site.yaml", &site("site", true))]);
    assert_eq!(first_of_two, "change Ingress/shop/site site in apps/dev; [open,public,unread]");

    let plugin = set(
        json!([{"plugin": {"configMapRef": {"name": "a"}}}]),
        "{{name}}",
        spec_for("apps/{{name}}", "", "shop"),
        json!({}),
    );
    repo.write("argo/set.yaml", plugin);
    repo.commit();
    assert_eq!(repo.review(&[("apps/dev/more.yaml", &config_map("shop", "a", json!({})))]), "[unread]");
    assert_eq!(repo.review(&[("other/more.yaml", &config_map("shop", "a", json!({})))]), "[]");
}

#[test]
fn jsonnet_and_plugins_are_unread_when_any_of_their_inputs_changes() {
    let repo = Repo::committed(&[
        ("argo/a.yaml", &application("a", json!({"path": "a"}))),
        ("argo/b.yaml", &application("b", json!({"path": "b", "plugin": {"name": "cue"}}))),
        ("a/main.jsonnet", &"(import '../lib/app.libsonnet').new()"),
        ("lib/app.libsonnet", &"{}"),
        ("lib/unused.libsonnet", &"{}"),
        ("b/main.cue", &""),
    ]);
    for (file, summary) in [
        ("lib/app.libsonnet", "[unread]"),
        ("b/main.cue", "[unread]"),
        ("lib/unused.libsonnet", "[]"),
        ("b/README.md", "[]"),
    ] {
        assert_eq!(repo.review(&[(file, &"{a: 1}")]), summary, "{file}");
    }
}
