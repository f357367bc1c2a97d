//! Charts in the repository, rendered by the real Helm.

use super::*;

const NOW_PUBLIC: &str = "change Ingress/shop/site site; [open,public]";

fn release(more: Value) -> Value {
    let mut spec =
        json!({"chart": chart_from("GitRepository", "flux-system", "./charts/web"), "values": chart_values(false)});
    spec.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    helm_release("site", spec)
}

fn with_flux(files: Files) -> Repo {
    let repo = Repo::committed(&[("clusters/prod/apps.yaml", &flux("apps", json!({"path": "./apps"})))]);
    write_chart(&repo, "charts/web");
    repo.write_all(files);
    repo.commit();
    repo
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn a_helm_release_gets_its_values_from_every_place_in_fluxs_order() {
    let funnel = r"annotations.tailscale\.com/funnel";
    let repo = with_flux(&[
        ("apps/site.yaml", &release(json!({}))),
        (
            "apps/values.yaml",
            &config_map("shop", "values", json!({"values.yaml": chart_values(true).to_string(), "flag": "'true'"})),
        ),
        ("charts/public.yaml", &chart_values(true)),
    ]);
    let with = |more: Value| repo.review(&[("apps/site.yaml", &release(more))]);
    let from = json!({"kind": "ConfigMap", "name": "values"});
    assert_eq!(with(json!({"values": chart_values(true)})), NOW_PUBLIC);
    assert_eq!(with(json!({"valuesFrom": [from], "values": {}})), NOW_PUBLIC);
    assert_eq!(with(json!({"valuesFrom": [from]})), "[]");
    assert_eq!(
        with(
            json!({"valuesFrom": [{"kind": "ConfigMap", "name": "values", "valuesKey": "flag", "targetPath": funnel}]})
        ),
        NOW_PUBLIC
    );
    let mut chart = chart_from("GitRepository", "flux-system", "./charts/web");
    chart["spec"]["valuesFiles"] = json!(["./charts/web/values.yaml", "./charts/public.yaml"]);
    assert!(with(json!({"chart": chart, "values": {}})).starts_with("change Ingress/shop/site site; [open,public"));
    let patch = "- {op: add, path: /metadata/annotations/tailscale.com~1funnel, value: 'true'}";
    assert_eq!(
        with(json!({"postRenderers": [{"kustomize": {"patches": [{"target": {"kind": "Ingress"}, "patch": patch}]}}]})),
        NOW_PUBLIC
    );
    assert!(with(json!({"targetNamespace": "web"})).starts_with("open Ingress/web/web-site web-site;"));
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn values_that_cannot_be_known_are_unread_unless_only_an_image_changes() {
    let with = |reference: &Value, values: Value| release(json!({"valuesFrom": [reference], "values": values}));
    let whole = json!({"kind": "Secret", "name": "values"});
    let repo = with_flux(&[
        ("apps/site.yaml", &with(&whole, json!({}))),
        ("apps/secret.yaml", &secret("shop", "values", json!({"values.yaml": "a: 1"}))),
    ]);
    assert_eq!(repo.review(&[("apps/site.yaml", &with(&whole, json!({"image": "web:2"})))]), "[]");
    assert_eq!(repo.review(&[("apps/site.yaml", &with(&whole, json!({"annotations": {"a": "b"}})))]), "[unread]");
    assert_eq!(
        repo.review(&[("apps/secret.yaml", &secret("shop", "values", json!({"values.yaml": "a: 2"})))]),
        "[unread]"
    );

    let repo = with_flux(&[("apps/site.yaml", &release(json!({})))]);
    let at = |path: &str| {
        repo.review(&[(
            "apps/site.yaml",
            &with(&json!({"kind": "Secret", "name": "a", "targetPath": path}), chart_values(false)),
        )])
    };
    assert_eq!([at("image"), at("host"), at("decides")], ["[]", "[unread]", "[unread]"]);
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn an_application_gets_its_values_from_every_place_in_argo_cds_order() {
    let with = |helm: Value| application("site", json!({"path": "charts/web", "helm": helm}));
    let repo = Repo::committed(&[("argo/site.yaml", &with(json!({"valueFiles": ["private.yaml"]})))]);
    write_chart(&repo, "charts/web");
    repo.write_all(&[("charts/web/private.yaml", &chart_values(false)), ("charts/web/true.txt", &"true")]);
    repo.commit();
    let funnel = r"annotations.tailscale\.com/funnel";
    for mut options in [
        json!({"values": chart_values(true).to_string()}),
        json!({"values": "class: other", "valuesObject": chart_values(true)}),
        json!({"valuesObject": chart_values(false), "parameters": [{"name": funnel, "value": "true", "forceString": true}]}),
        json!({"fileParameters": [{"name": funnel, "path": "true.txt"}]}),
    ] {
        options["valueFiles"] = json!(["private.yaml", "absent.yaml"]);
        options["ignoreMissingValueFiles"] = true.into();
        assert_eq!(repo.review(&[("argo/site.yaml", &with(options.clone()))]), NOW_PUBLIC, "{options}");
    }
    assert_eq!(repo.review(&[("argo/site.yaml", &with(json!({"valueFiles": ["../../../outside.yaml"]})))]), "[unread]");
    assert_eq!(repo.review(&[("charts/web/unused.yaml", &chart_values(true))]), "[unread]");
    repo.write("charts/web/private.yaml", "class: tailscale\nannotations:\n  tailscale.com/tags: prod\n");
    repo.plan(AGAINST_HEAD).exited(1).says("charts/web/private.yaml:3:3");
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn an_umbrella_has_its_library_its_operator_and_what_it_can_of_the_rest() {
    let dependencies = |more: &str| {
        format!(
            "apiVersion: v2\nname: all\nversion: 1.0.0\ndependencies:\n- {{name: web, alias: shop, version: 1.x, repository: 'file://../web'}}\n\
             - {{name: tailscale-operator, version: 1.102.3, repository: 'https://charts.example.com'}}\n{more}"
        )
    };
    let repo = Repo::committed(&[
        ("argo/site.yaml", &application("site", json!({"path": "charts/all"}))),
        ("charts/all/Chart.yaml", &dependencies("")),
        ("charts/all/values.yaml", &json!({"shop": chart_values(false)})),
    ]);
    write_chart(&repo, "charts/web");
    repo.commit();
    let values = |operator: Value| json!({"shop": chart_values(false), "tailscale-operator": operator});
    let with_proxy = values(json!({"apiServerProxyConfig": {"mode": "noauth"}}));
    assert_eq!(
        repo.review(&[("charts/all/values.yaml", &with_proxy)]),
        "open ConfigMap/shop/tsk8s tailscale-operator; [open]"
    );
    let remote = dependencies("- {name: db, version: 1.0.0, repository: 'https://charts.example.com'}");
    let changes: Files =
        &[("charts/all/Chart.yaml", &remote), ("charts/all/values.yaml", &json!({"shop": chart_values(true)}))];
    assert_eq!(repo.review(changes), "change Ingress/shop/site site; [open,public,unread]");
    repo.write_all(&[("../db/Chart.yaml", &"apiVersion: v2\nname: db\nversion: 2.0.0\ntype: library")]);
    assert_eq!(repo.review_with("--chart db=../db", changes), NOW_PUBLIC);
    repo.plan("-f . --chart db=nowhere").exited(1).says("--chart db=nowhere: that path does not exist");
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn a_chart_in_a_kustomization_is_patched_like_any_resource() {
    let with = |more: Value| {
        let chart = json!({"name": "web", "releaseName": "site", "valuesInline": chart_values(false)});
        json!({"namespace": "shop", "helmGlobals": {"chartHome": "../vendor"}, "helmCharts": [chart], "commonAnnotations": more})
    };
    let repo = Repo::committed(&[("app/kustomization.yaml", &with(json!({})))]);
    write_chart(&repo, "vendor/web");
    repo.commit();
    assert_eq!(repo.review(&[("app/kustomization.yaml", &with(json!({"tailscale.com/funnel": "true"})))]), NOW_PUBLIC);
    assert_eq!(repo.review(&[("vendor/web/crds/more.yaml", &site("hidden", true))]), "[]");
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn what_helm_applies_from_the_crds_folder_is_planned() {
    let repo = with_flux(&[("apps/site.yaml", &release(json!({})))]);
    assert_eq!(
        repo.review(&[("charts/web/crds/more.yaml", &site("hidden", true))]),
        "open Ingress/shop/hidden hidden; [open,public]"
    );
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn random_values_do_not_look_changed() {
    let with = |image: &str| {
        release(json!({"values": {"class": "tailscale", "host": "site-{{ randAlpha 8 | lower }}", "image": image}}))
    };
    let repo = with_flux(&[("apps/site.yaml", &with("web:1"))]);
    assert_eq!(repo.summary("-f ."), "open Ingress/shop/site site-random; [open]");
    assert_eq!(repo.review(&[("apps/site.yaml", &with("web:2"))]), "[]");
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn a_strangers_chart_reaches_nothing_outside_and_is_stopped_at_the_limits() {
    let repo = with_flux(&[("apps/site.yaml", &release(json!({}))), ("../outside.yaml", &site("outside", false))]);
    let with_host = |host: &str| release(json!({"values": {"class": "tailscale", "host": host}}));
    assert!(
        repo.review(&[("apps/site.yaml", &with_host(r#"a{{ getHostByName "localhost" }}"#))])
            .starts_with("open Ingress/shop/site a;")
    );
    assert_eq!(repo.review(&[("apps/site.yaml", &with_host(r#"{{ env "PATH" }}"#))]), "[unread]");
    assert_eq!(repo.review(&[("charts/web/values.schema.json", &json!({"$ref": "file:///nonexistent"}))]), "[]");

    repo.write("charts/web/templates/large.yaml", "a: {{ repeat 70000000 \"x\" }}");
    repo.plan(AGAINST_HEAD).says("builds to more than 64 MiB");
    repo.undo();
    std::os::unix::fs::symlink("../../../../outside.yaml", repo.path("charts/web/templates/link.yaml")).unwrap();
    assert_eq!(repo.summary(AGAINST_HEAD), "[unread]");
}
