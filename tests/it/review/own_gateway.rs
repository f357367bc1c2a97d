//! Pull requests for a Gateway that tsk8s serves.

use super::*;

const GATEWAY: &str = include_str!("../../../examples/gateway/gateway.yaml");
const ROUTES: &str = include_str!("../../../examples/gateway/routes.yaml");
const GUARD: &str = "tsk8s/require-capability: example.com/cap/wiki-admin";
const ADMIN: &str = "path: {type: PathPrefix, value: /admin}";

fn repo() -> Repo {
    Repo::committed(&[("gateway.yaml", &GATEWAY), ("routes.yaml", &ROUTES)])
}

#[test]
fn whatever_lets_more_callers_at_a_backend_is_marked_open() {
    let repo = repo();
    for (file, text, old, new, opens) in [
        ("routes.yaml", ROUTES, GUARD, "note: none", true),
        ("routes.yaml", ROUTES, "wiki-admin\nspec", "everyone\nspec", true),
        ("routes.yaml", ROUTES, "value: /admin}", "value: /admin/users}", true),
        ("routes.yaml", ROUTES, "type: PathPrefix", "type: Exact", true),
        ("routes.yaml", ROUTES, "value: /admin}", "value: /admin}\n          method: POST", true),
        ("routes.yaml", ROUTES, "type: PathPrefix", "type: RegularExpression", true),
        (
            "routes.yaml",
            ROUTES,
            ADMIN,
            "{method: GET, path: {value: /admin}}\n        - {method: PUT, path: {value: /admin}}",
            true,
        ),
        ("routes.yaml", ROUTES, "app: wiki", "app: vault", true),
        ("routes.yaml", ROUTES, "wiki.example.com", "docs.example.com", true),
        ("routes.yaml", ROUTES, "# The wiki", "# Our wiki", false),
        ("gateway.yaml", GATEWAY, "hostname: edge", "hostname: edge\n    tailscale.com/tags: tag:wide", true),
        ("gateway.yaml", GATEWAY, "port: 443", "port: 8443", true),
        ("gateway.yaml", GATEWAY, "*.example.com", "wiki.example.com", false),
    ] {
        assert!(text.contains(old), "{old}");
        let summary = repo.review(&[(file, &text.replace(old, new))]);
        assert_eq!(summary.contains("[open"), opens, "{new}: {summary}");
    }
}

#[test]
fn deleting_a_guarded_route_opens_its_path_through_the_route_above_it() {
    let parts = Vec::from_iter(ROUTES.split("---\n"));
    let summary = repo().review(&[("routes.yaml", &[parts[0], parts[2]].join("---\n"))]);
    assert!(summary.contains("HTTPRoute/default/wiki ") && summary.contains("[open"), "{summary}");
}

#[test]
fn a_guard_is_not_said_to_hold_against_a_route_that_comes_before_it() {
    for (path, is_guarded) in [
        ("{value: /}", true),
        ("{value: /admin}", false),
        ("{type: Exact, value: /admin}", false),
        ("{type: RegularExpression, value: '/.*'}", false),
    ] {
        let routes =
            ROUTES.replace("    - backendRefs:", &format!("    - matches: [{{path: {path}}}]\n      backendRefs:"));
        let access = Repo::new([("gateway.yaml", &GATEWAY), ("routes.yaml", &routes)]).access("").succeeded();
        assert_eq!(access.out.contains("outside the guarded"), is_guarded, "{path}: {}", access.out);
    }
}

#[test]
fn the_snippet_that_access_prints_gives_the_capability() {
    let repo = repo();
    let policy = |grant: &str| {
        let reach = r#"{"src": ["*"], "dst": ["tag:k8s"], "ip": ["tcp:443"]}"#;
        let owners = r#""tagOwners": {"tag:k8s-operator": [], "tag:k8s": ["tag:k8s-operator"]}"#;
        std::fs::write(repo.path("../policy"), format!(r#"{{{owners}, "grants": [{reach}, {grant}]}}"#)).unwrap();
        repo.access("--policy ../policy --fail-on policy")
    };
    let refused = policy("").exited(1).says("no grant gives example.com/cap/wiki-admin").out;
    let snippet = refused.lines().find_map(|line| line.trim().strip_prefix(r#""grants": ["#)).unwrap();
    let granted = policy(&snippet[..snippet.len() - 1]).succeeded().out;
    let line = |url: &str| granted.lines().find(|line| line.trim().starts_with(url)).unwrap();
    assert!(line("https://wiki.example.com/admin ").contains("autogroup:admin"), "{granted}");
    assert!(!line("https://wiki.example.com/ ").contains("autogroup:admin"), "{granted}");
}
