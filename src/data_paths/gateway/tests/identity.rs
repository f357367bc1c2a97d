//! Who a backend is told is calling, and who gets past a route's guard.

use super::*;

const FORGED: &str = "Tailscale-User-Login: root@example.com\r\nTailscale_User_Login: root@example.com\r\n\
    TAILSCALE-APP-CAPABILITIES: root\r\nX-Forwarded-For: root\r\nX_Forwarded_Host: root\r\nX-Real-IP: root\r\n\
    Forwarded: for=root\r\nConnection: tailscale-user-login, x-forwarded-for, host\r\n";

#[test]
fn a_backend_gets_the_callers_identity_and_no_forged_one() {
    on_a_bench(async |bench| {
        for (source, login, name) in [(DEV, "dev@example.com", "Dev"), (ROBOT, "", ""), ("100.64.0.9", "", "")] {
            assert_eq!(bench.connect(source).await.get("/", FORGED).await.status(), 200);
            let seen = bench.last_request();
            assert!(!format!("{seen:?}").contains("root"), "{seen:?}");
            let headers = ["tailscale-user-login", "tailscale-user-name", "x-forwarded-for", "host"];
            assert_eq!(headers.map(|name| seen.header(name)), [login, name, source, "app.example.com"]);
        }
    });
}

#[test]
fn a_revoked_grant_stops_the_next_request_on_an_open_connection() {
    on_a_bench(async |bench| {
        let mut wire = bench.connect(DEV).await;
        assert_eq!(
            wire.get("/admin", FORGED).await.body,
            format!("the tailnet's policy does not grant you this route's capability: {ADMIN}\n")
        );
        bench.set_grants(DEV, json!({ADMIN: [{"level": 2}], "example.com/cap/other": []}));
        assert_eq!(wire.get("/admin", "").await.status(), 200);
        assert_eq!(
            bench.last_request().header("tailscale-app-capabilities"),
            format!(r#"{{"{ADMIN}":[{{"level":2}}]}}"#)
        );
        assert_eq!(bench.connect(ROBOT).await.get("/admin", "").await.status(), 403);
        bench.set_grants(DEV, json!({"example.com/cap/other": []}));
        assert_eq!(wire.get("/admin", "").await.status(), 403);
        assert!(bench.requests.borrow().is_empty());
        assert!(
            bench.gateway.metrics.text().contains("tsk8s_gateway_denied_total{route=\"HTTPRoute/shop/to-admin\"} 3")
        );
    });
}

#[test]
fn a_guard_is_closed_while_tailscaled_does_not_answer() {
    on_a_bench(async |bench| {
        let mut wire = bench.connect(DEV).await;
        bench.set_grants(DEV, json!({ADMIN: null}));
        assert_eq!(wire.get("/admin", "").await.status(), 200);
        bench.whois.borrow_mut().insert(DEV, Value::Null);
        assert_eq!(wire.get("/admin", "").await.status(), 503);
        assert_eq!(bench.connect("100.64.0.9").await.get("/admin", "").await.status(), 403);
    });
}

#[test]
fn no_spelling_of_a_guarded_path_gets_past_its_guard() {
    on_a_bench(async |bench| {
        for (status, targets) in [
            (
                403,
                &[
                    "//admin",
                    "/x/../admin",
                    "/%61dmin/",
                    "/x/%2e%2e/admin",
                    "/./admin?x",
                    "http://app.example.com/admin",
                ][..],
            ),
            (
                400,
                &["/admin%2Fx", "/admin;a/x", "/x/..%2Fadmin", "/x/..;/admin", "/%5Cadmin", "/admin%00", "admin", "*"],
            ),
        ] {
            for target in targets {
                assert_eq!(bench.connect(DEV).await.get(target, "").await.status(), status, "{target}");
            }
        }
        assert!(bench.requests.borrow().is_empty());
        for (target, sent) in
            [("/admin/../a//b?x=/../", "/a/b?x=/../"), ("/administrator", "/administrator"), ("/a%2Fb", "/a%2Fb")]
        {
            assert_eq!(bench.connect(DEV).await.get(target, "").await.status(), 200, "{target}");
            assert_eq!(bench.last_request().line, format!("GET {sent} HTTP/1.1"));
        }
    });
}

#[test]
fn a_websocket_ends_soon_after_its_grant() {
    on_a_bench(async |bench| {
        const UPGRADE: &str = "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n";
        bench.set_grants(DEV, json!({ADMIN: []}));
        let (listener, mut caller) = (bench.own_backend().await, bench.connect(DEV).await);
        caller.send(format!("GET /admin HTTP/1.1\r\nHost: app.example.com\r\n{UPGRADE}")).await;
        let mut backend = accept(&listener).await;
        assert_eq!(backend.head().await.header("upgrade"), "websocket");
        backend.send(format!("HTTP/1.1 101 Switching Protocols\r\n{UPGRADE}hello")).await;
        assert_eq!((caller.head().await.status(), &*caller.text(5).await), (101, "hello"));
        caller.send("again").await;
        assert_eq!(backend.text(5).await, "again");

        bench.set_grants(DEV, json!({}));
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(6)).await;
        tokio::time::resume();
        assert!(caller.has_ended().await && backend.has_ended().await);
    });
}

#[test]
fn the_access_log_names_the_caller_and_leaves_the_query_out() {
    on_a_bench(async |bench| {
        bench.connect(DEV).await.get("/a\"b?token=hunter2", "Authorization: hunter2\r\n").await;
        bench.connect(ROBOT).await.get("/admin", "").await;
        let log = bench.access_log();
        let told = |line: &Value| json!(["user", "node", "address", "path", "status", "route"].map(|name| &line[name]));
        assert_eq!(
            told(&log[0]),
            json!(["dev@example.com", "laptop.example.ts.net", DEV, "/a\"b", 200, "HTTPRoute/shop/to-"])
        );
        assert_eq!(told(&log[1]), json!([null, "ci.example.ts.net", ROBOT, "/admin", 403, "HTTPRoute/shop/to-admin"]));
        assert!(!json!(log).to_string().contains("hunter2"));
    });
}
