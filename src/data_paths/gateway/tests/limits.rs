//! Requests that are malformed, too large or too slow.

use super::*;
use tokio::time::Instant;

#[test]
fn a_request_that_can_be_read_in_two_ways_reaches_no_backend() {
    on_a_bench(async |bench| {
        let post = |headers: &str| format!("POST / HTTP/1.1\r\nHost: app.example.com\r\n{headers}\r\n\r\n0\r\n\r\n");
        for (request, status) in [
            (post("Content-Length: 1\r\nContent-Length: 2"), 400),
            (post("Content-Length: +1"), 400),
            (post("Transfer-Encoding: chunked, identity"), 400),
            (post("Transfer-Encoding: gzip, chunked"), 501),
            (post("Transfer-Encoding : chunked"), 400),
            (post("Host: other.example.com"), 400),
            ("GET http://other.example.com/ HTTP/1.1\r\nHost: app.example.com\r\n\r\n".into(), 400),
            ("GET / HTTP/1.1\r\nHost: a@app.example.com\r\n\r\n".into(), 400),
            ("GET / HTTP/1.1\r\n\r\n".into(), 400),
            ("CONNECT app.example.com:22 HTTP/1.1\r\nHost: app.example.com:22\r\n\r\n".into(), 405),
        ] {
            assert_eq!(bench.exchange(&request).await.status(), status, "{request}");
        }
        assert!(bench.requests.borrow().is_empty());
    });
}

#[test]
fn a_body_with_both_kinds_of_length_is_passed_on_with_one_and_hides_no_request() {
    on_a_bench(async |bench| {
        for lengths in
            ["Content-Length: 3\r\nTransfer-Encoding: chunked", "Transfer-Encoding: chunked\r\nContent-Length: 3"]
        {
            let hidden = "GET /admin HTTP/1.1\r\nHost: app.example.com\r\n\r\n";
            let body = format!("{:x}\r\n{hidden}\r\n0\r\n\r\n", hidden.len());
            let response =
                bench.exchange(&format!("POST / HTTP/1.1\r\nHost: app.example.com\r\n{lengths}\r\n\r\n{body}")).await;
            let seen = bench.last_request();
            assert_eq!((response.status(), &*seen.header("content-length"), &*seen.body), (200, "", hidden));
            assert!(bench.requests.borrow().is_empty());
        }
    });
}

#[test]
fn no_upgrade_but_to_a_websocket_is_passed_on() {
    on_a_bench(async |bench| {
        let upgrade = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n";
        assert_eq!(bench.connect(DEV).await.get("/", upgrade).await.status(), 200);
        let seen = bench.last_request();
        assert_eq!(["connection", "upgrade", "http2-settings"].map(|name| seen.header(name)), ["", "", ""]);
    });
}

#[test]
fn an_oversized_head_is_refused() {
    on_a_bench(async |bench| {
        let cookie = |kibibytes: usize| format!("Cookie: {}\r\n", "x".repeat(kibibytes << 10));
        for (target, headers, status) in [
            ("/".to_owned(), cookie(60), 200),
            ("/".to_owned(), cookie(80), 431),
            ("/".to_owned(), "A: b\r\n".repeat(101), 431),
            ("/a".repeat(8 << 10), String::new(), 200),
            ("/a".repeat(9 << 10), String::new(), 414),
        ] {
            assert_eq!(bench.connect(DEV).await.get(&target, &headers).await.status(), status);
        }
    });
}

/// On a clock that jumps to each timer. `trickle` is sent again every second.
async fn seconds_until_cut(mut wire: Wire<DuplexStream>, trickle: &str) -> u64 {
    tokio::time::pause();
    let began = Instant::now();
    while tokio::time::timeout(Duration::from_secs(1), wire.0.read_to_end(&mut Vec::new())).await.is_err() {
        assert!(began.elapsed().as_secs() < 1000);
        wire.send(trickle).await;
    }
    let seconds = began.elapsed().as_secs();
    tokio::time::resume();
    seconds
}

#[test]
fn a_slow_caller_is_cut_off() {
    on_a_bench(async |bench| {
        assert!((9..=11).contains(&seconds_until_cut(bench.bare(80), "").await));
        assert!((9..=11).contains(&seconds_until_cut(bench.connect(DEV).await, "").await));
        assert!((9..=21).contains(&seconds_until_cut(bench.connect(DEV).await, "G").await));

        let mut idle = bench.connect(DEV).await;
        idle.get("/", "").await;
        assert!((89..=101).contains(&seconds_until_cut(idle, "").await));

        let (listener, mut uploading) = (bench.own_backend().await, bench.connect(DEV).await);
        uploading.send("POST / HTTP/1.1\r\nHost: app.example.com\r\nContent-Length: 9\r\n\r\nx").await;
        let mut backend = accept(&listener).await;
        backend.head().await;
        assert!((59..=71).contains(&seconds_until_cut(uploading, "").await));
    });
}

#[test]
fn a_caller_that_has_promised_to_close_has_a_second_to_do_so_first() {
    on_a_bench(async |bench| {
        for (version, waits) in [("1.1", true), ("1.0", false)] {
            let mut caller = bench.connect(DEV).await;
            // The Gateway answers this itself, so no real socket is waited for while the clock jumps.
            tokio::time::pause();
            caller.send(format!("GET /% HTTP/{version}\r\nHost: a\r\nConnection: close\r\n\r\n")).await;
            assert_eq!(caller.receive().await.status(), 400);
            let began = Instant::now();
            assert!(caller.has_ended().await);
            assert_eq!(began.elapsed().as_secs(), u64::from(waits), "{version}");
            tokio::time::resume();
        }
    });
}

#[test]
fn one_peer_cannot_take_every_connection() {
    on_a_bench(async |bench| {
        let mut held = Vec::new();
        for _ in 0..1000 {
            held.push(bench.connect(DEV).await);
        }
        assert_eq!(held[999].get("/", "").await.status(), 200);
        assert_eq!(bench.connect(DEV).await.get("/", "").await.status(), 0);
        assert_eq!(bench.connect(ROBOT).await.get("/", "").await.status(), 200);
    });
}
