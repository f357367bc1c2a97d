//! Every change is planned or unread, and the gate fails on both.

use super::*;

#[test]
fn the_gate_fails_closed_says_why_and_accepts_an_exclusion() {
    let repo = Repo::committed(&[("web.yaml", &WEB)]);
    repo.write("terraform/site.tf", "ingress_class_name = \"tailscale\"\n");
    for word in ["open", "public", "route", "exit-node", "close", "unread"] {
        repo.plan(&format!("{AGAINST_HEAD} --fail-on {word}")).exited(1).says("terraform/site.tf").says("--render");
    }
    repo.plan(&format!("{AGAINST_HEAD} --fail-on restart,device-removal")).succeeded().lacks("no changes");
    repo.plan(&format!("{AGAINST_HEAD} --fail-on public --exclude terraform")).succeeded().says("no changes");
    repo.access("").succeeded().says("terraform/site.tf").says("1 exposure in what could be read. 1 input unread.");
    repo.commit();
    assert_eq!(repo.review(&[("terraform/other.tf", &"a = 1"), ("docs/a.md", &"tailscale.com/funnel: 'true'")]), "[]");
}

#[test]
fn a_class_that_is_in_effect_is_a_marker_also_in_an_object_of_another_kind() {
    let repo = Repo::committed(&[(
        "settings.yaml",
        &config_map("tailscale", "tsk8s", json!({"OPERATOR_INGRESS_CLASS_NAME": "tailnet"})),
    )]);
    let custom = |class: &str| {
        object("example.com/v1", "Database", "shop", "db", json!({"console": {"ingressClassName": class}}))
    };
    let job = |command: &str| {
        object("batch/v1", "Job", "shop", "a", json!({"template": {"spec": {"containers": [{"args": [command]}]}}}))
    };
    for (text, summary) in [
        ("className: tailnet".to_owned(), "[unread]"),
        ("className: nginx".to_owned(), "[]"),
        (custom("tailnet").to_string(), "[unread]"),
        (custom("nginx").to_string(), "[]"),
        (job("kubectl annotate ingress a tailscale.com/funnel=true").to_string(), "[unread]"),
        (secret("shop", "values", json!({"values.yaml": "tailscale.com/funnel: 'true'"})).to_string(), "[unread]"),
    ] {
        assert_eq!(repo.review(&[("more.yaml", &text)]), summary, "{text}");
    }
}

#[test]
fn beside_a_remote_base_only_what_could_alter_it_is_unread() {
    let list = |more: &str| format!("resources: [site.yaml, 'https://example.com/install.yaml']\n{more}");
    let repo = Repo::committed(&[("kustomization.yaml", &list("")), ("site.yaml", &site("site", false))]);
    assert_eq!(repo.review(&[("site.yaml", &site("site", true))]), "change Ingress/default/site site; [open,public]");
    assert_eq!(repo.review(&[("kustomization.yaml", &list("images: [{name: a, newTag: b}]"))]), "[]");
    assert_eq!(repo.review(&[("kustomization.yaml", &list("commonAnnotations: {a: b}"))]), "[unread]");
}

#[test]
fn whatever_changes_below_a_parent_that_does_not_build_is_unread() {
    let repo = Repo::committed(&[
        ("clusters/prod/apps.yaml", &flux("apps", json!({"path": "./apps"}))),
        ("apps/kustomization.yaml", &"resources: [web.yaml]\nunknown: field"),
        ("apps/web.yaml", &flux("web", json!({"path": "./web"}))),
        ("web/a.yaml", &config_map("shop", "a", json!({}))),
    ]);
    assert_eq!(repo.review(&[("web/plain.yaml", &service("plain", json!({})))]), "[unread]");
    assert_eq!(
        repo.review(&[("web/site.yaml", &site("site", true))]),
        "open Ingress/default/site site; [open,public,unread]"
    );
    assert_eq!(repo.review(&[("other/a.yaml", &service("plain", json!({})))]), "[]");
}

#[test]
fn two_overlays_count_twice_even_if_only_one_had_the_resource() {
    let workload = object("apps/v1", "Deployment", "shop", "web", json!({}));
    let repo = Repo::committed(&[
        ("base/kustomization.yaml", &"resources: [web.yaml]"),
        ("base/web.yaml", &workload),
        ("dev/kustomization.yaml", &"resources: [../base, site.yaml]"),
        ("dev/site.yaml", &site("site", true)),
        ("prod/kustomization.yaml", &"resources: [../base]"),
    ]);
    let promoted: Files =
        &[("prod/kustomization.yaml", &"resources: [../base, site.yaml]"), ("prod/site.yaml", &site("site", true))];
    assert_eq!(repo.review(promoted), "open Ingress/default/site site in prod; [open,public]");
    repo.write_all(promoted);
    repo.plan(&format!("{AGAINST_HEAD} -o markdown")).says("prod/site.yaml:1, in prod");
}

#[test]
fn a_class_that_only_another_overlays_operator_serves_is_unread() {
    let settings = |class: &str| config_map("tailscale", "tsk8s", json!({"OPERATOR_INGRESS_CLASS_NAME": class}));
    let repo =
        Repo::committed(&[("dev/settings.yaml", &settings("dev-net")), ("prod/settings.yaml", &settings("prod-net"))]);
    let of_class = |class: &str| site("site", true).to_string().replace(r#""tailscale""#, &format!("{class:?}"));
    assert_eq!(
        repo.review(&[("prod/site.yaml", &of_class("prod-net"))]),
        "open Ingress/default/site site; [open,public]"
    );
    assert_eq!(repo.review(&[("shared/site.yaml", &of_class("prod-net"))]), "[unread]");
}

#[test]
fn a_warning_that_the_change_did_not_cause_is_left_out() {
    let mut odd = site("old", false);
    odd["spec"]["tls"][0]["secretName"] = "mine".into();
    let astray = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a", "annotations": {"tailscale.com/expose": "true"}}});
    let repo = Repo::committed(&[("old.yaml", &odd), ("astray.yaml", &astray)]);
    repo.plan("-f .").succeeded().says("never this one").says("does nothing on Deployment/a");
    repo.write("new.yaml", odd.to_string().replace("\"old\"", "\"new\""));
    repo.plan(AGAINST_HEAD)
        .succeeded()
        .says("Ingress/default/new: spec.tls")
        .lacks("Ingress/default/old")
        .lacks("Deployment");
}

#[test]
fn an_error_in_what_nothing_applies_fails_no_run_and_is_unread_when_it_changes() {
    let draft = |tags: &str| service("draft", json!({"tailscale.com/expose": "true", "tailscale.com/tags": tags}));
    let repo = Repo::committed(&[
        ("clusters/prod/apps.yaml", &flux("apps", json!({"path": "./apps"}))),
        ("apps/a.yaml", &""),
        ("drafts/a.yaml", &draft("a")),
    ]);
    repo.plan(&format!("{AGAINST_HEAD} --fail-on open")).succeeded().lacks("drafts");
    assert_eq!(repo.review(&[("drafts/a.yaml", &draft("b"))]), "[unread]");
}

#[test]
fn a_submodule_is_read_in_both_revisions_or_else_is_unread() {
    let shared = Repo::committed(&[("site.yaml", &site("site", false))]);
    let repo = Repo::committed(&[]);
    repo.git(&format!("submodule --quiet add {} shared", shared.path("").display()));
    repo.commit();
    assert_eq!(repo.summary(AGAINST_HEAD), "[]");
    repo.write("shared/site.yaml", site("site", true));
    repo.git("-C shared commit --quiet --all --message change");
    repo.commit();
    assert_eq!(repo.summary("-f . --base git:HEAD^"), "change Ingress/default/site site; [open,public]");
    repo.git("submodule --quiet deinit --force shared");
    assert_eq!([repo.summary("-f . --base git:HEAD^"), repo.summary(AGAINST_HEAD)], ["[unread]", "[]"]);
}

#[test]
fn dot_folders_are_read_unless_git_ignores_them_and_a_large_file_is_only_searched() {
    let repo = Repo::committed(&[(".gitignore", &".venv\n")]);
    assert_eq!(repo.review(&[(".deploy/site.yaml", &site("site", false))]), "open Ingress/default/site site; [open]");
    assert_eq!(repo.review(&[(".venv/site.yaml", &site("site", false))]), "[]");
    let rows = r#"{"kind": "row", "apiVersion": 1},"#.repeat(60_000);
    assert_eq!(repo.review(&[("data.json", &format!(r#"{{"rows": [{rows} 1]}}"#))]), "[]");
    let file = std::fs::File::create(repo.path("huge.json")).unwrap();
    std::os::unix::fs::FileExt::write_at(&file, b"\n\"tailscale.com/funnel\"", 65 << 20).unwrap();
    assert_eq!(repo.summary(AGAINST_HEAD), "[unread]");
}

#[test]
fn a_change_that_git_is_told_to_overlook_still_shows() {
    let repo = Repo::committed(&[("site.yaml", &site("site", false))]);
    repo.git("update-index --assume-unchanged site.yaml");
    repo.write("site.yaml", site("site", true));
    assert_eq!(repo.summary(AGAINST_HEAD), "change Ingress/default/site site; [open,public]");
}

#[test]
fn a_base_in_a_folder_is_a_repository_of_its_own() {
    let pointer = flux("apps", json!({"path": "./apps"}));
    let repo = Repo::committed(&[("clusters/prod/apps.yaml", &pointer), ("apps/site.yaml", &site("site", true))]);
    repo.write_all(&[("old/clusters/prod/apps.yaml", &pointer), ("old/apps/site.yaml", &site("site", false))]);
    assert_eq!(
        repo.summary("-f clusters/prod --base old/clusters/prod"),
        "change Ingress/default/site site; [open,public]"
    );
}

#[test]
fn a_command_renders_each_revision_and_its_failure_is_never_no_change() {
    let repo = Repo::committed(&[("tool/render.sh", &"cat site.out\n"), ("tool/site.out", &site("site", false))]);
    let plan = |command: &str| {
        Ran::of(repo.command("--base git:HEAD -o json --render").arg(command).current_dir(repo.path("tool")))
    };
    repo.write("tool/site.out", site("site", true));
    assert_eq!(summary_of(&plan("sh render.sh").succeeded().json()), "change Ingress/default/site site; [open,public]");
    repo.write("tool/new.sh", "cat site.out");
    assert_eq!(
        summary_of(&plan("sh new.sh").succeeded().json()),
        "open Ingress/default/site site; [open,public,unread]"
    );
    assert_eq!(summary_of(&plan("true").succeeded().json()), "[unread]");
    plan("cat site.out; exit 3").exited(1).says("--render: the command failed (exit status: 3)");
}
