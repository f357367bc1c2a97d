//! The data plane with its bytes in full view. The end-to-end tests run it beside a real tailscaled.

mod fuzz;
mod identity;
mod limits;
mod proxying;
mod responses;
mod router;
mod tls;

use super::connection;
use super::state::Gateway;
use super::table::{Part, Table};
use crate::api::Entries;
use crate::tailscale::local::LocalApi;
use crate::workloads::config::gateway::{Config, Head, Layout, Listener, Route, RouteEntry};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream};
use tokio::net::{TcpListener, TcpStream, UnixListener};
use tokio::task::spawn_local;

const DEV: &str = "100.64.0.1";
const ROBOT: &str = "100.64.0.2";
const ADMIN: &str = "example.com/cap/admin";

/// One end of an HTTP/1.1 connection.
struct Wire<T>(BufReader<T>);

/// A request or a response. The names of its headers are in lower case.
#[derive(Debug, Default)]
struct Message {
    line: String,
    headers: Vec<(String, String)>,
    body: String,
}

impl Message {
    fn header(&self, name: &str) -> String {
        crate::text::listed(self.headers.iter().filter(|(it, _)| it == name).map(|(_, value)| value))
    }

    /// Zero if the connection ended without a response.
    fn status(&self) -> u16 {
        self.line.split(' ').nth(1).map_or(0, |code| code.parse().unwrap())
    }
}

impl<T: AsyncRead + AsyncWrite + Unpin> Wire<T> {
    async fn send(&mut self, bytes: impl AsRef<[u8]>) {
        // The other end may refuse what is too long before it has all of it.
        let _ = self.0.write_all(bytes.as_ref()).await;
        let _ = self.0.flush().await;
    }

    async fn line(&mut self) -> String {
        let mut line = Vec::new();
        let _ = self.0.read_until(b'\n', &mut line).await;
        String::from_utf8_lossy(&line).trim_end().to_owned()
    }

    async fn head(&mut self) -> Message {
        let mut message = Message { line: self.line().await, ..Message::default() };
        while let Some((name, value)) = self.line().await.split_once(':') {
            message.headers.push((name.to_lowercase(), value.trim().to_owned()));
        }
        message
    }

    async fn text(&mut self, length: usize) -> String {
        let mut bytes = Vec::new();
        let _ = (&mut self.0).take(length as u64).read_to_end(&mut bytes).await;
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Empty for the last.
    async fn chunk(&mut self) -> String {
        let length = usize::from_str_radix(&self.line().await, 16).unwrap_or_default();
        let text = self.text(length).await;
        self.line().await;
        text
    }

    async fn receive(&mut self) -> Message {
        let mut message = self.head().await;
        message.body = self.text(message.header("content-length").parse().unwrap_or_default()).await;
        while message.header("transfer-encoding") == "chunked" {
            match self.chunk().await {
                last if last.is_empty() => break,
                chunk => message.body += &chunk,
            }
        }
        message
    }

    /// `headers` has a line break after each.
    async fn get(&mut self, target: &str, headers: &str) -> Message {
        self.send(format!("GET {target} HTTP/1.1\r\nHost: app.example.com\r\n{headers}\r\n")).await;
        self.receive().await
    }

    async fn has_ended(&mut self) -> bool {
        self.text(1).await.is_empty()
    }
}

fn proxy_header(source: &str) -> Vec<u8> {
    let addresses = (SocketAddr::new(source.parse().unwrap(), 40_000), SocketAddr::from(([127, 0, 0, 1], 80)));
    let command = ppp::v2::Version::Two | ppp::v2::Command::Proxy;
    ppp::v2::Builder::with_addresses(command, ppp::v2::Protocol::Stream, addresses).build().unwrap()
}

/// A route on the listener `http` that sends a path to the Service `shop/web`. `rule` has further fields for its rule.
fn route(prefix: &str, capability: Option<&str>, mut rule: Value) -> Route {
    rule["matches"] = json!([{"path": {"prefix": prefix}}]);
    rule["backends"] = json!([{"weight": 1, "target": {"service": "shop/web", "port": 80}}]);
    let (name, attachment) =
        (format!("HTTPRoute/shop/to{}", prefix.replace('/', "-")), json!({"listener": "http", "hostnames": [""]}));
    let route = json!({"name": name, "capability": capability, "attachments": [attachment], "rules": [rule]});
    serde_json::from_value(route).unwrap()
}

fn head() -> Head {
    Head::new("edge", None, false)
}

/// The entries of each ConfigMap.
fn parts_of(listeners: Vec<Listener>, routes: &[Route]) -> Vec<Entries> {
    let config = Config { head: head(), listeners, routes: routes.iter().cloned().map(RouteEntry::new).collect() };
    config.parts(&Layout::default()).into_iter().flatten().collect()
}

fn table_of(listeners: Vec<Listener>, routes: &[Route]) -> Table {
    let parts = Vec::from_iter(parts_of(listeners, routes).iter().map(|entries| Part::new(entries).unwrap()));
    Table::new(&head(), &Vec::from_iter(&parts))
}

/// A Gateway with the routes `/`, and `/admin` for those who have `ADMIN`.
struct Bench {
    gateway: Rc<Gateway>,
    /// What tailscaled says of each address. For `Null` it fails.
    whois: Rc<RefCell<BTreeMap<&'static str, Value>>>,
    /// What the backend has had.
    requests: Rc<RefCell<Vec<Message>>>,
    folder: tempfile::TempDir,
}

fn on_a_bench(test: impl AsyncFnOnce(Bench)) {
    tokio::runtime::LocalRuntime::new().unwrap().block_on(async { test(Bench::new().await).await });
}

impl Bench {
    async fn new() -> Bench {
        let folder = tempfile::tempdir().unwrap();
        let (socket, log) = (folder.path().join("socket"), std::fs::File::create(folder.path().join("log")).unwrap());
        let profile = json!({"LoginName": "dev@example.com", "DisplayName": "Dev"});
        let whois = BTreeMap::from([
            (DEV, json!({"Node": {"Name": "laptop.example.ts.net."}, "UserProfile": profile})),
            (ROBOT, json!({"Node": {"Name": "ci.example.ts.net.", "Tags": ["tag:ci"]}, "UserProfile": profile})),
        ]);
        let gateway = Rc::new(Gateway::new(LocalApi::new(socket.clone()), Vec::new(), log));
        let bench = Bench { gateway, whois: Rc::new(whois.into()), requests: Rc::default(), folder };
        bench.play_tailscaled(UnixListener::bind(socket).unwrap());
        bench.play_backend(bench.own_backend().await);
        bench.serve(vec![route("/", None, json!({})), route("/admin", Some(ADMIN), json!({}))]);
        bench
    }

    fn play_tailscaled(&self, listener: UnixListener) {
        let whois = self.whois.clone();
        spawn_local(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let mut wire = Wire(BufReader::new(stream));
                let line = wire.receive().await.line;
                let (status, body) = match whois.borrow().iter().find(|(it, _)| line.contains(&format!("addr={it}&"))) {
                    Some((_, Value::Null)) => (500, String::new()),
                    Some((_, answer)) => (200, answer.to_string()),
                    None => (404, String::new()),
                };
                wire.send(format!("HTTP/1.1 {status} Any\r\nConnection: close\r\n\r\n{body}")).await;
            }
        });
    }

    fn play_backend(&self, listener: TcpListener) {
        let requests = self.requests.clone();
        spawn_local(async move {
            loop {
                let (mut wire, requests) = (accept(&listener).await, requests.clone());
                spawn_local(async move {
                    while let Some(request) = Some(wire.receive().await).filter(|it| !it.line.is_empty()) {
                        requests.borrow_mut().push(request);
                        wire.send("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok").await;
                    }
                });
            }
        });
    }

    /// Makes a new listener the only endpoint, for a test that plays the backend itself.
    async fn own_backend(&self) -> TcpListener {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        self.gateway.endpoints.borrow_mut().set_unchecked("shop/web", &[listener.local_addr().unwrap()]);
        listener
    }

    fn serve(&self, routes: Vec<Route>) {
        self.serve_on(json!([{"id": "http", "port": 80}]), routes);
    }

    fn serve_on(&self, listeners: Value, routes: Vec<Route>) {
        let table = table_of(serde_json::from_value(listeners).unwrap(), &routes);
        self.gateway.table.send_replace(Rc::new(table));
    }

    fn set_grants(&self, address: &str, grants: Value) {
        self.whois.borrow_mut().get_mut(address).unwrap()["CapMap"] = grants;
    }

    /// A connection on which nothing has been sent.
    fn bare(&self, port: u16) -> Wire<DuplexStream> {
        let (ours, theirs) = tokio::io::duplex(4096);
        spawn_local(connection::serve(self.gateway.clone(), theirs, port));
        Wire(BufReader::new(ours))
    }

    async fn connect(&self, source: &str) -> Wire<DuplexStream> {
        let mut wire = self.bare(80);
        wire.send(proxy_header(source)).await;
        wire
    }

    /// The response to these bytes, on a connection of their own.
    async fn exchange(&self, bytes: &str) -> Message {
        let mut wire = self.connect(DEV).await;
        wire.send(bytes).await;
        wire.receive().await
    }

    #[track_caller]
    fn last_request(&self) -> Message {
        self.requests.borrow_mut().pop().expect("a request at the backend")
    }

    fn access_log(&self) -> Vec<Value> {
        self.gateway.log.close();
        let text = std::fs::read_to_string(self.folder.path().join("log")).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

async fn accept(listener: &TcpListener) -> Wire<TcpStream> {
    Wire(BufReader::new(listener.accept().await.unwrap().0))
}
