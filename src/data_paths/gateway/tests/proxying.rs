//! Bodies, backends that fail, and changes while requests are under way.

use super::*;

#[test]
fn bodies_stream_in_both_directions_and_outlive_their_route() {
    on_a_bench(async |bench| {
        let (listener, mut caller) = (bench.own_backend().await, bench.connect(DEV).await);
        caller.send("POST / HTTP/1.1\r\nHost: app.example.com\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nup\r\n").await;
        let mut backend = accept(&listener).await;
        backend.head().await;
        assert_eq!(backend.chunk().await, "up");
        backend.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\ndown\r\n").await;
        assert_eq!((caller.head().await.status(), &*caller.chunk().await), (200, "down"));

        bench.serve(Vec::new());
        caller.send("0\r\n\r\n").await;
        backend.send("4\r\nlast\r\n0\r\n\r\n").await;
        assert_eq!([caller.chunk().await, caller.chunk().await], ["last", ""]);
        assert_eq!(caller.get("/", "").await.status(), 404);
    });
}

#[test]
fn an_endpoint_that_refuses_connections_loses_no_request() {
    on_a_bench(async |bench| {
        let (dead, alive) = (bench.own_backend().await.local_addr().unwrap(), bench.own_backend().await);
        let set = |addresses: &[SocketAddr]| bench.gateway.endpoints.borrow_mut().set_unchecked("shop/web", addresses);
        set(&[dead, alive.local_addr().unwrap()]);
        bench.play_backend(alive);
        for _ in 0..20 {
            let response =
                bench.exchange("POST / HTTP/1.1\r\nHost: app.example.com\r\nContent-Length: 4\r\n\r\nbody").await;
            assert_eq!((response.status(), &*bench.last_request().body), (200, "body"));
        }
        set(&[dead]);
        let failed = bench.connect(DEV).await.get("/", "").await;
        assert_eq!((failed.status(), &*failed.body), (502, "the backend did not answer\n"));
        set(&[]);
        assert_eq!(bench.connect(DEV).await.get("/", "").await.status(), 503);
    });
}

#[test]
fn only_a_request_that_may_be_repeated_is_sent_again_after_a_backend_has_hung_up() {
    for (method, status) in [("GET", 200), ("POST", 502)] {
        on_a_bench(async |bench| {
            let (listener, mut caller) = (bench.own_backend().await, bench.connect(DEV).await);
            let request = format!("{method} / HTTP/1.1\r\nHost: app.example.com\r\n\r\n");
            caller.send(&request).await;
            let mut backend = accept(&listener).await;
            backend.receive().await;
            backend.send("HTTP/1.1 204 No Content\r\n\r\n").await;
            assert_eq!(caller.receive().await.status(), 204);

            bench.play_backend(listener);
            caller.send(&request).await;
            backend.receive().await;
            drop(backend);
            assert_eq!(caller.receive().await.status(), status, "{method}");
        });
    }
}

#[test]
fn a_mirror_gets_the_body_and_cannot_hold_the_request_up() {
    on_a_bench(async |bench| {
        let mirror = TcpListener::bind("127.0.0.1:0").await.unwrap();
        bench.gateway.endpoints.borrow_mut().set_unchecked("shop/copy", &[mirror.local_addr().unwrap()]);
        let mirrors = json!([{"target": {"service": "shop/copy", "port": 80}, "share": 1, "outOf": 1}]);
        bench.serve(vec![route("/", None, json!({"mirrors": mirrors}))]);
        let response = bench.exchange("PUT / HTTP/1.1\r\nHost: app.example.com\r\nContent-Length: 4\r\n\r\nbody").await;
        assert_eq!([response.body, bench.last_request().body], ["ok", "body"]);
        assert_eq!(accept(&mirror).await.receive().await.body, "body");
    });
}

#[test]
fn a_drain_ends_idle_connections_and_lets_requests_finish() {
    on_a_bench(async |bench| {
        let (mut idle, mut busy) = (bench.connect(DEV).await, bench.connect(DEV).await);
        idle.get("/", "").await;
        let listener = bench.own_backend().await;
        busy.send("GET / HTTP/1.1\r\nHost: app.example.com\r\n\r\n").await;
        let mut backend = accept(&listener).await;
        backend.receive().await;

        bench.gateway.is_draining.send_replace(true);
        assert!(idle.has_ended().await);
        backend.send("HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nlate").await;
        assert_eq!(busy.receive().await.body, "late");
        assert!(busy.has_ended().await);
    });
}
