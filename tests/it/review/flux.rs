//! Flux: entry points, sources, variables, and what is pruned.

use super::*;

const NOW_PUBLIC: &str = "change Ingress/shop/site site; [open,public]";

fn apps(more: Value) -> Value {
    let mut spec = json!({"path": "./apps", "targetNamespace": "shop"});
    spec.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    flux("apps", spec)
}

fn one_cluster(more: Value) -> Repo {
    Repo::committed(&[
        ("clusters/prod/apps.yaml", &apps(more)),
        ("apps/site.yaml", &site("site", false)),
        ("apps/keep.yaml", &""),
    ])
}

/// Two clusters that share an app, each with its own variables, in the layout that `flux bootstrap` starts.
fn two_clusters() -> Repo {
    let app = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n  annotations:\n    tailscale.com/hostname: ${SITE}-${ROLE:=www}\nspec:\n  ports:\n  - port: ${PORT}\n";
    let expose = "apiVersion: v1\nkind: Service\nmetadata: {name: web, annotations: {tailscale.com/expose: 'true'}}";
    let component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{path: expose.yaml}]";
    let repo = Repo::new([
        ("apps/web/web.yaml", &app),
        ("apps/idle/web.yaml", &exposed("idle")),
        ("components/expose/kustomization.yaml", &component),
        ("components/expose/expose.yaml", &expose),
    ]);
    let patch =
        json!({"target": {"kind": "Service"}, "patch": "- {op: add, path: /spec/selector, value: {app: patched}}"});
    let post_build =
        json!({"substitute": {"PORT": "8080"}, "substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]});
    let web = json!({"path": "./apps/web", "targetNamespace": "shop", "components": ["../../components/expose"], "patches": [patch], "postBuild": post_build});
    for site in ["east", "west"] {
        let write = |name: &str, text: &dyn ToString| repo.write(&format!("clusters/{site}/{name}"), text.to_string());
        write("flux-system/kustomization.yaml", &"resources: [sync.yaml]");
        write("flux-system/sync.yaml", &flux("flux-system", json!({"path": format!("./clusters/{site}")})));
        write("web.yaml", &flux("web", web.clone()));
        write("settings.yaml", &config_map("flux-system", "settings", json!({"SITE": site})));
    }
    repo.write("clusters/east/flux-system/idle.yaml", flux("idle", json!({"path": "./apps/idle"})));
    repo.commit();
    repo
}

#[test]
fn a_kustomization_is_followed_with_its_namespace_components_patches_and_variables() {
    let repo = two_clusters();
    let plan = repo.plan("-f clusters/west -o json").succeeded().json();
    let exposure = &plan["access"][0]["after"];
    assert_eq!(
        [&exposure["name"], &exposure["to"], &exposure["selector"]["app"], &exposure["source"]],
        ["west-www", "Service/shop/web:8080", "patched", "components/expose/expose.yaml:1"]
    );
    assert_eq!(plan["mistakes"], json!([]));
    let with_role = repo.summary("-f clusters/west --set ROLE=api");
    assert_eq!(with_role, "open Service/shop/web west-api; [open]");
}

#[test]
fn each_cluster_has_its_own_copy_and_what_none_applies_is_labelled() {
    let repo = two_clusters();
    let all = "open Service/shop/web east-www in clusters/east; open Service/shop/web west-www in clusters/west; \
               open Service/default/idle idle (idle); [open]";
    assert_eq!(repo.summary("-f ."), all);
    repo.access("").succeeded().says("Access in clusters/west\n  west-www").says("nothing is seen to apply\n  idle");
    let renamed = config_map("flux-system", "settings", json!({"SITE": "north"}));
    assert_eq!(
        repo.review(&[("clusters/west/settings.yaml", &renamed)]),
        "open Service/shop/web north-www in clusters/west; close Service/shop/web west-www in clusters/west; [open,close]"
    );
}

#[test]
fn switching_an_app_on_opens_it_and_switching_it_off_only_closes_it() {
    let repo = Repo::committed(&[
        ("clusters/prod/apps.yaml", &flux("apps", json!({"path": "./apps"}))),
        ("apps/kustomization.yaml", &"resources: [on/ks.yaml]"),
        ("apps/on/ks.yaml", &flux("on", json!({"path": "./apps/on/app", "targetNamespace": "shop"}))),
        ("apps/on/app/site.yaml", &site("on", true)),
        ("apps/off/ks.yaml", &flux("off", json!({"path": "./apps/off/app", "targetNamespace": "shop"}))),
        ("apps/off/app/site.yaml", &site("off", true)),
    ]);
    let list = |resources: &str| repo.review(&[("apps/kustomization.yaml", &format!("resources: [{resources}]"))]);
    assert_eq!(list("on/ks.yaml, off/ks.yaml"), "open Ingress/shop/off off in clusters/prod; [open,public]");
    assert_eq!(list(""), "close Ingress/shop/on on in clusters/prod; [close,device-removal]");
    assert_eq!(
        repo.review(&[("clusters/prod/apps.yaml", &GONE)]),
        "close Ingress/shop/on on in clusters/prod; [close,device-removal]"
    );
    assert_eq!(
        repo.review(&[("drafts/site.yaml", &site("new", true))]),
        "open Ingress/default/new new (idle); [open,public]"
    );
}

#[test]
fn moving_files_or_a_clusters_folder_is_no_change() {
    let repo = one_cluster(json!({}));
    assert_eq!(repo.review(&[("apps/site.yaml", &GONE), ("apps/web/ingress.yml", &site("site", false))]), "[]");
    assert_eq!(repo.review(&[("clusters/prod/apps.yaml", &GONE), ("clusters/live/apps.yaml", &apps(json!({})))]), "[]");
    assert_eq!(
        repo.review(&[("clusters/dev/apps.yaml", &apps(json!({})))]),
        "open Ingress/shop/site site in clusters/dev; [open]"
    );
}

#[test]
fn what_flux_would_not_prune_stays() {
    let mut protected = site("site", false);
    protected["metadata"]["labels"] = json!({"kustomize.toolkit.fluxcd.io/prune": "disabled"});
    for (options, object, why) in [
        (json!({"prune": false}), site("site", false), "Kustomization/flux-system/apps has prune: false"),
        (json!({"suspend": true}), site("site", false), "Kustomization/flux-system/apps is suspended"),
        (json!({}), protected, "it has prune: disabled"),
    ] {
        let repo = Repo::committed(&[
            ("clusters/prod/apps.yaml", &apps(options)),
            ("apps/site.yaml", &object),
            ("apps/a.yaml", &""),
        ]);
        repo.write("apps/site.yaml", GONE);
        assert_eq!(repo.summary(AGAINST_HEAD), "[]");
        repo.plan(AGAINST_HEAD).says(&format!("Ingress/shop/site stays in the cluster, since {why}"));
    }
    let orphaning = one_cluster(json!({"deletionPolicy": "Orphan"}));
    assert_eq!(orphaning.review(&[("clusters/prod/apps.yaml", &GONE)]), "[]");
    assert_eq!(orphaning.review(&[("apps/site.yaml", &GONE)]), "close Ingress/shop/site site; [close,device-removal]");
}

#[test]
fn suspending_changes_nothing_and_resuming_opens_what_came_meanwhile() {
    let repo = one_cluster(json!({}));
    assert_eq!(repo.review(&[("clusters/prod/apps.yaml", &apps(json!({"suspend": true})))]), "[]");
    let repo = one_cluster(json!({"suspend": true}));
    assert_eq!(
        repo.review(&[("apps/site.yaml", &site("site", true))]),
        "change Ingress/shop/site site (idle); [open,public]"
    );
    assert!(repo.review(&[("clusters/prod/apps.yaml", &apps(json!({})))]).starts_with("open Ingress/shop/site site"));
}

#[test]
fn a_source_is_this_repository_by_its_address_or_its_bootstrap_and_not_by_its_paths() {
    let from = |name: &str| json!({"sourceRef": {"kind": "GitRepository", "name": name}});
    let with_source = |url: &str, more: Files| {
        let source = flux_source("GitRepository", "home", json!({"url": url}));
        let repo = Repo::committed(&[
            ("clusters/prod/apps.yaml", &together(&[source, apps(from("home"))])),
            ("apps/site.yaml", &site("site", false)),
        ]);
        repo.write_all(more);
        repo.summary("-f .")
    };
    assert_eq!(with_source("ssh://git@git.example.com:22/Shop/deploy", &[]), "open Ingress/shop/site site; [open]");
    let elsewhere = "https://git.example.com/upstream/deploy";
    assert_eq!(with_source(elsewhere, &[]), "open Ingress/default/site site (idle); [open,unread]");
    let bootstrap = [
        flux_source("GitRepository", "flux-system", json!({"url": elsewhere})),
        flux("flux-system", json!({"path": "./clusters/prod"})),
    ];
    assert_eq!(
        with_source(elsewhere, &[("clusters/prod/sync.yaml", &together(&bootstrap))]),
        "open Ingress/shop/site site; [open]"
    );
}

#[test]
fn a_tag_is_read_from_git_and_a_switch_of_branch_is_unread() {
    let at = |reference: Value| flux_source("GitRepository", "flux-system", json!({"url": URL, "ref": reference}));
    let repo = one_cluster(json!({}));
    repo.git("tag v1");
    repo.write("apps/site.yaml", site("site", true));
    repo.commit();
    repo.git("tag v2");
    repo.write("clusters/prod/source.yaml", at(json!({"tag": "v1"})));
    repo.commit();
    let moved_to = |reference| repo.review(&[("clusters/prod/source.yaml", &at(reference))]);
    assert_eq!(moved_to(json!({"tag": "v2"})), "change Ingress/shop/site site in clusters/prod; [open,public]");
    assert_eq!(moved_to(json!({"tag": "v3"})), "[unread]");
    repo.write("clusters/prod/source.yaml", at(json!({"branch": "main"})));
    repo.commit();
    assert_eq!(moved_to(json!({"branch": "staging"})), "[unread]");
}

#[test]
fn a_flux_instance_is_an_entry_point_and_a_bootstrap_gets_its_own_patches() {
    let instance = object(
        "fluxcd.controlplane.io/v1",
        "FluxInstance",
        "flux-system",
        "flux",
        json!({"sync": {"url": URL, "path": "live"}}),
    );
    let values = format!("instance:\n  sync:\n    url: {URL}\n    path: live\n");
    for bootstrap in [instance.to_string(), values] {
        let repo = Repo::committed(&[
            ("setup/flux.yaml", &bootstrap),
            ("live/a.yaml", &site("a", false)),
            ("old/b.yaml", &site("b", false)),
        ]);
        assert_eq!(repo.summary("-f ."), "open Ingress/default/a a in live; open Ingress/default/b b (idle); [open]");
    }
    let patch = json!({"target": {"name": "flux-system"}, "patch": "- {op: add, path: /spec/postBuild, value: {substitute: {HOST: east}}}"});
    let mut ingress = site("site", false);
    ingress["spec"]["tls"][0]["hosts"][0] = "${HOST:=unpatched}".into();
    let repo = Repo::committed(&[
        ("live/flux-system/kustomization.yaml", &json!({"resources": ["sync.yaml"], "patches": [patch]})),
        ("live/flux-system/sync.yaml", &flux("flux-system", json!({"path": "./live"}))),
        ("live/site.yaml", &ingress),
    ]);
    assert_eq!(repo.summary("-f ."), "open Ingress/default/site east; [open]");
}

#[test]
fn what_flux_does_not_fetch_is_not_applied() {
    let source = |spec: Value| flux_source("GitRepository", "flux-system", spec);
    let repo = one_cluster(json!({}));
    let idle = |name: &str| format!("open Ingress/default/{name} {name} (idle); [open]");
    assert_eq!(repo.review(&[("apps/.github/a.yaml", &site("a", false))]), idle("a"));
    assert_eq!(repo.review(&[("apps/a.json", &site("a", false))]), idle("a"));
    assert_eq!(
        repo.review(&[("apps/a.yaml", &site("a", false)), ("apps/.sourceignore", &"*.yaml\n!site.yaml")]),
        idle("a")
    );
    let ignoring = source(json!({"url": URL, "ignore": "/*\n!/apps/site.yaml\n"}));
    repo.write("clusters/prod/source.yaml", ignoring);
    repo.commit();
    assert_eq!(repo.review(&[("apps/a.yaml", &site("a", false))]), idle("a"));
}

#[test]
fn a_variable_comes_from_a_config_map_of_any_depth_and_never_from_a_secret() {
    let mut ingress = site("site", false);
    ingress["metadata"]["annotations"]["tailscale.com/funnel"] = "${PUBLIC:=false}".into();
    let post_build = |kind: &str| json!({"postBuild": {"substituteFrom": [{"kind": kind, "name": "settings"}]}});
    let repo = Repo::committed(&[
        (
            "clusters/prod/apps.yaml",
            &together(&[apps(post_build("ConfigMap")), flux("outer", json!({"path": "./outer"}))]),
        ),
        ("outer/ks.yaml", &flux("inner", json!({"path": "./inner"}))),
        ("inner/settings.yaml", &config_map("flux-system", "settings", json!({"OTHER": "a"}))),
        ("apps/site.yaml", &ingress),
    ]);
    assert_eq!(
        repo.review(&[("inner/settings.yaml", &config_map("flux-system", "settings", json!({"PUBLIC": "true"})))]),
        NOW_PUBLIC
    );

    let sealed =
        |public: &str, other: &str| secret("flux-system", "settings", json!({"PUBLIC": public, "OTHER": other}));
    repo.write_all(&[
        ("clusters/prod/apps.yaml", &apps(post_build("Secret"))),
        ("clusters/prod/secret.yaml", &sealed("ENC[a]", "ENC[b]")),
    ]);
    repo.commit();
    assert_eq!(repo.review(&[("clusters/prod/secret.yaml", &sealed("ENC[a]", "ENC[c]"))]), "[]");
    assert_eq!(repo.review(&[("clusters/prod/secret.yaml", &sealed("ENC[c]", "ENC[b]"))]), "[unread]");
    assert_eq!(repo.summary("-f . --set PUBLIC=true"), "open Ingress/shop/site site; [open,public]");
}

#[test]
fn a_default_in_a_patch_is_left_for_the_kustomization_that_substitutes() {
    let patch = "- {op: add, path: /metadata/annotations, value: {tailscale.com/funnel: '${PUBLIC:=false}'}}";
    let with = |public: &str| {
        apps(
            json!({"patches": [{"target": {"kind": "Ingress"}, "patch": patch}], "postBuild": {"substitute": {"PUBLIC": public}}}),
        )
    };
    let repo =
        Repo::committed(&[("clusters/prod/apps.yaml", &with("false")), ("apps/site.yaml", &site("site", false))]);
    assert_eq!(repo.review(&[("clusters/prod/apps.yaml", &with("true"))]), NOW_PUBLIC);
    let annotated = apps(json!({"commonMetadata": {"annotations": {"tailscale.com/funnel": "true"}}}));
    assert_eq!(repo.review(&[("clusters/prod/apps.yaml", &annotated)]), NOW_PUBLIC);
}

#[test]
fn the_operators_release_gives_the_settings_without_its_chart() {
    let operator = |chart: &str, values: Value| {
        let spec = json!({"chart": chart_from("HelmRepository", "unseen", chart), "targetNamespace": "tailnet", "values": values});
        helm_release("operator", spec)
    };
    let load_balancer = WEB.replace("loadBalancerClass: tailscale, ", "");
    for chart in ["tailscale-operator", "tsk8s"] {
        let repo = Repo::committed(&[("operator.yaml", &operator(chart, json!({}))), ("web.yaml", &load_balancer)]);
        let with = |values| repo.review(&[("operator.yaml", &operator(chart, values))]);
        let by_default =
            json!({"operatorConfig": {"extraEnv": [{"name": "OPERATOR_DEFAULT_LOAD_BALANCER", "value": "true"}]}});
        assert_eq!(with(by_default), "open Service/default/web default-web; [open]");
        assert_eq!(
            with(json!({"apiServerProxyConfig": {"mode": true}})),
            "open ConfigMap/tailnet/tsk8s tailscale-operator; [open]"
        );
        assert_eq!(with(json!({"apiServerProxyConfig": {"mode": "${MODE}"}})), "[unread]");
        assert_eq!(with(json!({"operatorConfig": {"resources": {"limits": {"cpu": 1}}}})), "[]");
        repo.write("operator.yaml", operator(chart, json!({"proxyConfig": {"defaultTags": "k8s"}})));
        repo.plan(AGAINST_HEAD).exited(1).says("operator.yaml").says("PROXY_TAGS");
    }
}

#[test]
fn a_rendered_deployment_gives_the_settings_and_a_second_operator_is_unread() {
    let operator = |namespace: &str, class: &str| {
        let env = json!([{"name": "OPERATOR_INGRESS_CLASS_NAME", "value": class}, {"name": "PROXY_TAGS", "value": "tag:edge"}]);
        let pod = json!({"containers": [{"name": "operator", "image": "tailscale/k8s-operator:v1.102.3", "env": env}]});
        object("apps/v1", "Deployment", namespace, "operator", json!({"template": {"spec": pod}}))
    };
    let mut ingress = site("site", true);
    ingress["spec"]["ingressClassName"] = "tailnet".into();
    let repo = Repo::committed(&[("operator.yaml", &operator("net", "tailnet"))]);
    assert_eq!(repo.review(&[("site.yaml", &ingress)]), "open Ingress/default/site site; [open,public]");
    assert_eq!(repo.review(&[("site.yaml", &ingress), ("decoy.yaml", &operator("a", "other"))]), "[unread]");
    repo.write("site.yaml", ingress);
    assert_eq!(repo.access("-o json").json()["exposures"][0]["tags"], json!(["tag:edge"]));
}

#[test]
fn an_artifact_of_whole_folders_is_followed_and_any_other_is_unread() {
    let with_artifact = |path: &str, copy: Value| {
        let sources = json!([{"alias": "repo", "kind": "GitRepository", "name": "flux-system"}]);
        let spec = json!({"sources": sources, "artifacts": [{"name": "shop", "copy": [copy]}]});
        let generator =
            object("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "flux-system", "split", spec);
        let source = json!({"kind": "ExternalArtifact", "name": "shop"});
        Repo::committed(&[
            ("clusters/prod/sync.yaml", &flux("flux-system", json!({"path": "./clusters/prod"}))),
            ("clusters/prod/apps.yaml", &together(&[generator, apps(json!({"path": path, "sourceRef": source}))])),
            ("apps/shop/site.yaml", &site("site", false)),
            ("apps/other/site.yaml", &site("other", false)),
        ])
    };
    let both_public: Files =
        &[("apps/shop/site.yaml", &site("site", true)), ("apps/other/site.yaml", &site("other", true))];
    for (path, to) in [("./apps", "@artifact/apps/shop/"), ("./shop", "@artifact/shop/"), ("./", "@artifact/")] {
        assert_eq!(
            with_artifact(path, json!({"from": "@repo/apps/shop/**", "to": to})).review(both_public),
            "change Ingress/shop/site site in clusters/prod; change Ingress/default/other other (idle); [open,public]",
            "{to}"
        );
    }
    let repo = with_artifact("./", json!({"from": "@repo/apps/**", "to": "@artifact/", "exclude": ["other/**"]}));
    repo.access("").says("which is not just whole folders of one GitRepository");
    let generator = std::fs::read_to_string(repo.path("clusters/prod/apps.yaml")).unwrap();
    assert_eq!(repo.review(&[("clusters/prod/apps.yaml", &generator.replace("other/**", "none/**"))]), "[unread]");
}
