//! `--approved`.

use super::behind::*;
use super::*;

const GATE: &str = "-f . --base git:HEAD --fail-on public";

fn with_a_new_funnel() -> (Repo, String) {
    let repo = Repo::committed(&[("web.yaml", &backend("default", "web"))]);
    repo.write("site.yaml", site("site", true));
    let gate = repo.plan(&format!("{GATE} -o json")).exited(1).json()["gate"].take();
    assert_eq!(gate["approved"], false);
    (repo, gate["digest"].as_str().unwrap().to_owned())
}

#[test]
fn the_digest_that_a_refusal_prints_lets_that_change_through() {
    let (repo, digest) = with_a_new_funnel();
    repo.plan(GATE).exited(1).says(&format!("pass --approved {digest}"));
    repo.plan(&format!("{GATE} -o markdown")).exited(1).says(&format!("approve the digest `{digest}`"));
    repo.plan(&format!("{GATE} --approved 0123 --approved {digest}")).succeeded().says("PUBLIC");
    repo.plan(&format!("{GATE} --approved {}", &digest[..8])).exited(1).says("this is not what was approved");
}

#[test]
fn an_approval_outlasts_a_push_that_opens_no_more() {
    let (repo, digest) = with_a_new_funnel();
    repo.write_all(&[("site.yaml", &GONE), ("moved/site.yaml", &format!("# Our site.\n{}", site("site", true)))]);
    repo.write("private.yaml", site("private", false));
    repo.plan(&format!("{GATE} --approved {digest}")).succeeded();
}

#[test]
fn an_approval_does_not_cover_a_push_that_opens_more_or_leads_elsewhere() {
    let admin = json!({"spec": {"defaultBackend": {"service": {"name": "admin"}}}});
    for (name, text) in [
        ("second.yaml", site("second", true)),
        ("site.yaml", with(site("site", true), admin)),
        ("web.yaml", with(backend("default", "web"), json!({"spec": {"selector": {"app": "admin"}}}))),
        ("admin.yaml", deployment("default", "admin", json!({"app": "web"}), json!({}))),
        ("more.jsonnet", "tailscale.com/funnel".into()),
    ] {
        let (repo, digest) = with_a_new_funnel();
        repo.write(name, text);
        repo.plan(&format!("{GATE} --approved {digest}")).exited(1).says("this is not what was approved");
    }
}

#[test]
fn an_approval_of_what_is_unread_is_for_that_content() {
    let repo = Repo::committed(&[("web.yaml", &backend("default", "web"))]);
    repo.write("site.jsonnet", "{'tailscale.com/funnel': 'false'}");
    let plan = repo.plan(&format!("{GATE} -o json")).exited(1).json();
    let approved = format!("{GATE} --approved {}", plan["gate"]["digest"].as_str().unwrap());
    repo.plan(&approved).succeeded();
    repo.write("site.jsonnet", "{'tailscale.com/funnel': 'true'}");
    repo.plan(&approved).exited(1);
}
