//! Seeded mutations of what the data plane parses. `TSK8S_FUZZ_ROUNDS` makes them more.

use super::super::lean_client::LeanClient;
use super::*;
use fastrand::Rng;
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;

const SPLICES: [&[u8]; 20] = [
    b"\r\n",
    b"\n",
    b"\0",
    b"\xff",
    b" ",
    b"/",
    b"..",
    b"%",
    b"%2f",
    b";",
    b":",
    b"[",
    b"]",
    b"*",
    b"\"",
    b"-1",
    b"?",
    b"#",
    b"99999999999999999999",
    "\u{e9}".as_bytes(),
];

fn rounds() -> impl Iterator<Item = Rng> {
    (0..std::env::var("TSK8S_FUZZ_ROUNDS").map_or(150, |it| it.parse().unwrap()) * 20).map(Rng::with_seed)
}

fn mangled(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=bytes.len());
        let end = bytes.len().min(start + rng.usize(..3).pow(2));
        let splice = if rng.u8(..4) == 0 { vec![rng.u8(..)] } else { SPLICES[rng.usize(..SPLICES.len())].to_vec() };
        bytes.splice(start..end, splice);
    }
    bytes
}

fn with_every_filter() -> Vec<Route> {
    let pair = json!([{"name": "x-a", "value": "b"}]);
    let edits = json!({"request": {"set": pair, "remove": ["x-b"]}, "response": {"add": pair}, "host": "inner", "path": {"prefix": "/v2"}});
    let cors =
        json!({"origins": ["https://*.example.com"], "methods": ["*"], "headers": ["*"], "allowsCredentials": true});
    vec![
        route("/", None, json!({})),
        route("/admin", Some(ADMIN), json!({})),
        route("/api/v1", None, json!({"edits": edits, "cors": cors, "timeoutMs": 60_000, "retry": {"attempts": 1}})),
        route("/old", None, json!({"redirect": {"status": 301, "path": {"prefix": "/"}}})),
    ]
}

#[test]
fn no_bytes_on_a_connection_cause_a_panic_or_get_past_a_guard() {
    const REQUESTS: [&str; 4] = [
        "GET /admin/users?x=1 HTTP/1.1\r\nHost: app.example.com:80\r\nTailscale-User-Login: root\r\n\r\n",
        "POST /api/v1/a%20b HTTP/1.1\r\nHost: [fd7a::1]\r\nOrigin: https://a.example.com\r\nContent-Length: 1\r\n\r\nx",
        "OPTIONS /api/v1 HTTP/1.1\r\nHost: a\r\nOrigin: https://a.example.com:8\r\nAccess-Control-Request-Method: PUT\r\n\r\n",
        "GET http://a/old//x/../y HTTP/1.1\r\nHost: a\r\nConnection: te\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n",
    ];
    on_a_bench(async |bench| {
        bench.serve(with_every_filter());
        let mut statuses = std::collections::BTreeSet::new();
        for mut rng in rounds() {
            let bytes = [&proxy_header(DEV), REQUESTS[rng.usize(..REQUESTS.len())].as_bytes()].concat();
            let (ours, theirs) = tokio::io::duplex(4096);
            let (serving, mut wire) =
                (spawn_local(connection::serve(bench.gateway.clone(), theirs, 80)), Wire(BufReader::new(ours)));
            wire.send(mangled(&bytes, &mut rng)).await;
            // Half a request gets no answer until the connection ends.
            if let Ok(response) = tokio::time::timeout(Duration::from_millis(5), wire.head()).await {
                statuses.insert(response.status());
            }
            drop(wire);
            serving.await.expect("no panic");
        }
        for seen in bench.requests.borrow().iter() {
            assert!(!seen.line.contains(" /admin/") && seen.header("tailscale-user-login") != "root", "{seen:?}");
        }
        assert!([0, 200, 204, 301, 400, 403].iter().all(|status| statuses.contains(status)), "{statuses:?}");
    });
}

/// The status and the body, or `None` if the response is refused.
async fn read_by_the_lean_client(response: &[u8], piece_length: usize) -> Option<(u16, Vec<u8>)> {
    let (ours, mut theirs) = tokio::io::duplex(piece_length);
    let response = response.to_vec();
    spawn_local(async move {
        theirs.read_exact(&mut [0; "GET / HTTP/1.1\r\n\r\n".len()]).await?;
        theirs.write_all(&response).await
    });
    let (mut client, mut body) = (LeanClient::new(Box::new(ours)), Vec::new());
    let mut request = http::Request::default();
    client.send(&request).await.ok()?;
    let head = client.read_head(&mut request).await.ok()?;
    while let Some(frame) = std::future::poll_fn(|context| client.poll_frame(context)).await.ok()? {
        body.extend(frame.into_data().unwrap_or_default());
    }
    Some((head.status().as_u16(), body))
}

async fn read_by_hyper(response: &[u8]) -> Option<(u16, Vec<u8>)> {
    let (ours, theirs) = tokio::io::duplex(4096);
    let (mut backend, response) = (Wire(BufReader::new(theirs)), response.to_vec());
    spawn_local(async move {
        backend.head().await;
        backend.send(response).await;
    });
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(ours)).await.unwrap();
    spawn_local(connection);
    let response = sender.send_request(http::Request::new(String::new())).await.ok()?;
    Some((response.status().as_u16(), response.collect().await.ok()?.to_bytes().into()))
}

#[test]
fn the_lean_client_refuses_a_damaged_response_or_reads_it_as_hyper_does() {
    const RESPONSES: [&str; 3] = [
        "HTTP/1.1 103 Hints\r\nLink: a\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 5\r\nX-A: b\r\n\r\nhello, and more",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;a=b\r\nhe\r\n0b\r\nllo, world!\r\n0\r\nX-Sum: 7\r\n\r\n",
        "HTTP/1.0 404 Not Found\nConnection: close\n\nhello",
    ];
    on_a_bench(async |_| {
        let (mut read, mut refused) = (0, 0);
        for mut rng in rounds() {
            let response = mangled(RESPONSES[rng.usize(..RESPONSES.len())].as_bytes(), &mut rng);
            let (ours, shown) = (read_by_the_lean_client(&response, 4096).await, response.escape_ascii());
            assert_eq!(ours, read_by_the_lean_client(&response, rng.usize(1..8)).await, "in pieces: {shown}");
            if ours.is_some() {
                assert_eq!(ours, read_by_hyper(&response).await, "{shown}");
                read += 1;
            } else {
                refused += 1;
            }
        }
        assert!(read > 300 && refused > 300, "{read} {refused}");
    });
}

#[test]
fn a_damaged_config_is_refused_or_served_and_never_panics() {
    let listeners = serde_json::from_value(json!([{"id": "http", "port": 80, "hostname": "*.example.com"}])).unwrap();
    let entries = parts_of(listeners, &with_every_filter()).remove(0);
    let (mut served, mut refused) = (0, 0);
    for mut rng in rounds() {
        let mut entries = entries.clone();
        let place = rng.usize(..entries.len());
        let text = entries.values_mut().nth(place).unwrap();
        *text = String::from_utf8_lossy(&mangled(text.as_bytes(), &mut rng)).into_owned();
        match Part::new(&entries) {
            Ok(part) => served += Table::new(&Head::default(), &[&part]).ports.len(),
            Err(_) => refused += 1,
        }
    }
    assert!(served > 50 && refused > 1000, "{served} {refused}");
}
