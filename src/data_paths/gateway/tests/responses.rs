//! What backends send, read by the lean client for a GET and by hyper's for a DELETE.

use super::*;
use crate::data_paths::gateway::stream::OnThisThread;
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;

const METHODS: [&str; 2] = ["GET", "DELETE"];
const OK: &str = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

fn request(method: &str) -> String {
    format!("{method} / HTTP/1.1\r\nHost: app.example.com\r\nTE: trailers\r\n\r\n")
}

/// Both ends of a request that has reached its backend. Any later connection is served by the bench.
async fn under_way(bench: &Bench, method: &str) -> (Wire<DuplexStream>, Wire<TcpStream>) {
    let (listener, mut caller) = (bench.own_backend().await, bench.connect(DEV).await);
    caller.send(request(method)).await;
    let mut backend = accept(&listener).await;
    backend.0.get_ref().set_nodelay(true).unwrap();
    backend.head().await;
    bench.play_backend(listener);
    (caller, backend)
}

/// Lets the Gateway read what has been sent so far.
async fn settle() {
    for _ in 0..4 {
        tokio::task::yield_now().await;
    }
}

#[test]
fn a_response_ends_where_it_says_however_it_is_cut_up_and_its_connection_is_used_again() {
    let hints = format!("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n{OK}");
    let cases = [
        (OK, 200, "ok"),
        (&hints, 200, "ok"),
        ("HTTP/1.1 200\nX-Empty:\ncontent-length:  2 \n\nok", 200, "ok"),
        ("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n", 404, ""),
        ("HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n", 200, "ok"),
        ("HTTP/1.1 204 No Content\r\n\r\n", 204, ""),
        ("HTTP/1.1 304 Not Modified\r\nTransfer-Encoding: chunked\r\n\r\n", 304, ""),
        (
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\n\r\n1;a=b\r\n\n\r\nA\r\n0123456789\r\n0\r\n\r\n",
            200,
            "\n0123456789",
        ),
    ];
    on_a_bench(async |bench| {
        for (text, status, body) in cases {
            for (method, piece_length) in [("GET", 1), ("GET", 5), ("GET", 1000), ("DELETE", 1000)] {
                let (mut caller, mut backend) = under_way(&bench, method).await;
                for piece in text.as_bytes().chunks(piece_length) {
                    backend.send(piece).await;
                    settle().await;
                }
                let response = caller.receive().await;
                assert_eq!((response.status(), &*response.body), (status, body), "{method} {text:?}");
                assert_eq!(response.header("link"), "");
                caller.send(request(method)).await;
                assert_eq!(backend.head().await.line, format!("{method} / HTTP/1.1"), "{text:?}");
            }
        }
    });
}

#[test]
fn the_response_to_a_head_has_a_length_and_no_body() {
    on_a_bench(async |bench| {
        let (mut caller, mut backend) = under_way(&bench, "HEAD").await;
        backend.send("HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\n").await;
        assert_eq!(caller.head().await.header("content-length"), "7");
        caller.send(request("GET")).await;
        assert_eq!(backend.head().await.line, "GET / HTTP/1.1");
    });
}

#[test]
fn repeated_headers_and_trailers_are_passed_on() {
    on_a_bench(async |bench| {
        for method in METHODS {
            let (mut caller, mut backend) = under_way(&bench, method).await;
            backend.send("HTTP/1.1 200 OK\r\nSet-Cookie: a\r\nTrailer: x-sum\r\nSet-Cookie: b\r\n").await;
            backend.send("Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\nX-Sum: 7\r\n\r\n").await;
            assert_eq!(caller.head().await.header("set-cookie"), "a, b");
            assert_eq!([caller.chunk().await, caller.line().await, caller.line().await], ["ok", "0", "x-sum: 7"]);
        }
    });
}

#[test]
fn a_long_body_with_no_length_lasts_until_the_backend_closes() {
    let body = String::from_iter((0..200_000).map(|number| format!("{number} ")));
    on_a_bench(async |bench| {
        for method in METHODS {
            let (mut caller, mut backend) = under_way(&bench, method).await;
            let text = format!("HTTP/1.0 200 OK\r\n\r\n{body}");
            spawn_local(async move { backend.send(text).await });
            assert!(caller.receive().await.body == body, "{method}");
        }
    });
}

#[test]
fn a_head_that_is_malformed_ambiguous_or_too_large_is_a_bad_gateway() {
    let (long, many) = (format!("X-Long: {}", "x".repeat(256 << 10)), ["X-Many: 1"; 101].join("\r\n"));
    let headers = [
        "Content-Length: 2\r\nContent-Length: 3",
        "Content-Length: 2, 2",
        "Content-Length: +2",
        "Content-Length:",
        "Content-Length: 99999999999999999999",
        "Transfer-Encoding: gzip, chunked",
        "Transfer-Encoding: gzip",
        "Content-Length : 2",
        "X-Folded: a\r\n b",
        &long,
        &many,
    ];
    let mut texts = Vec::from(headers.map(|headers| format!("HTTP/1.1 200 OK\r\n{headers}\r\n\r\n")));
    texts.extend(
        ["SSH-2.0-OpenSSH_9.2\r\n", "HTTP/1.1 099 Low\r\n\r\n", "HTTP/1.1 101 Other\r\n\r\n"].map(String::from),
    );
    on_a_bench(async |bench| {
        for text in &texts {
            for method in METHODS {
                let (mut caller, mut backend) = under_way(&bench, method).await;
                backend.send(text).await;
                assert_eq!(caller.head().await.status(), 502, "{method} {text:.80?}");
            }
        }
    });
}

/// The caller may speak HTTP/1.1, where the length says when the next response begins.
#[test]
fn two_lengths_from_an_http2_backend_are_a_bad_gateway() {
    on_a_bench(async |bench| {
        let mut over_http2 = route("/", None, json!({}));
        over_http2.rules[0].backends[0].target.as_mut().unwrap().is_http2 = true;
        bench.serve(vec![over_http2]);
        let listener = bench.own_backend().await;
        let with_lengths_from_the_path = service_fn(async |request: http::Request<Incoming>| {
            let mut response = http::Response::builder();
            for length in request.uri().path().split('/').skip(1) {
                response = response.header("content-length", length);
            }
            response.body(String::from("ok"))
        });
        spawn_local(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let server = http2::Builder::new(OnThisThread);
                spawn_local(server.serve_connection(TokioIo::new(stream), with_lengths_from_the_path));
            }
        });
        let mut caller = bench.connect(DEV).await;
        for (path, status) in [("/2", 200), ("/2/3", 502), ("/2/2", 502), ("/2", 200)] {
            assert_eq!(caller.get(path, "").await.status(), status, "{path}");
        }
    });
}

#[test]
fn a_body_that_is_cut_short_or_malformed_never_looks_whole() {
    let endless_line = format!("\r\n1;{}\r\nx\r\n0\r\n\r\n", "x".repeat(20 << 10));
    let rests = ["", "\r\n", "\r\n5\r\nab", "\r\n0\r\n", "\r\n\r\n\r\n", "xx0\r\n\r\n", "\r\n-1\r\n", &endless_line];
    on_a_bench(async |bench| {
        for rest in rests {
            for method in METHODS {
                let (mut caller, mut backend) = under_way(&bench, method).await;
                backend.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok").await;
                assert_eq!((caller.head().await.status(), &*caller.chunk().await), (200, "ok"));
                backend.send(rest).await;
                drop(backend);
                let passed_on = caller.text(100).await;
                assert!(!passed_on.contains('0'), "{method} {rest:.20?} gave {passed_on:?}");
            }
        }
    });
}

#[test]
fn what_a_backend_sends_after_its_response_reaches_no_other_caller() {
    const STRAY: &str = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nstray";
    let cases = [
        (&*format!("{OK}{STRAY}"), ""),
        (OK, STRAY),
        ("HTTP/1.1 200 OK\r\nConnection: x, Close\r\nContent-Length: 2\r\n\r\nok", ""),
        ("HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok", ""),
    ];
    on_a_bench(async |bench| {
        for (response, later) in cases {
            for method in METHODS {
                let (mut caller, mut backend) = under_way(&bench, method).await;
                backend.send(response).await;
                assert_eq!(caller.receive().await.body, "ok");
                backend.send(later).await;
                settle().await;
                assert_eq!(bench.exchange(&request(method)).await.body, "ok", "{method} {response:?}");
                assert!(backend.has_ended().await);
            }
        }
    });
}

#[test]
fn a_caller_that_leaves_ends_its_backends_connection() {
    on_a_bench(async |bench| {
        for sent in ["", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"] {
            for method in METHODS {
                let (caller, mut backend) = under_way(&bench, method).await;
                backend.send(sent).await;
                settle().await;
                drop(caller);
                assert!(backend.has_ended().await, "{method} {sent:?}");
            }
        }
    });
}
