//! Connections to backends.

use super::lean_client::LeanClient;
use super::response_syntax::MOST_HEAD_BYTES;
use super::stream::{OnThisThread, Stream};
use super::tls::BackendClient;
use super::upload::Upload;
use crate::text::with_causes;
use foldhash::HashMap;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioIo, TokioTimer};
use std::cell::RefCell;
use std::net::SocketAddr;
use std::time::Duration;
use tokio::net::TcpStream;
use tokio::task::spawn_local;

/// Short, since the address of a Pod that has just gone answers nothing, and another endpoint is waiting to be tried.
const CONNECT_LIMIT: Duration = Duration::from_secs(3);
const MOST_IDLE_FOR_EACH: usize = 256;
const PING_EVERY: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Endpoint {
    pub address: SocketAddr,
    /// The ID of its `BackendClient`.
    pub tls: Option<u64>,
    pub client: Client,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Client {
    Lean,
    Http1,
    Http2,
}

pub enum Sender {
    Lean(Box<LeanClient>),
    Hyper(HyperSender),
}

pub enum HyperSender {
    Http1(http1::SendRequest<Upload>),
    Http2(http2::SendRequest<Upload>),
}

impl Sender {
    /// A second handle to the connection, if several requests can use it at once.
    fn shared(&self) -> Option<Sender> {
        let Sender::Hyper(HyperSender::Http2(http2)) = self else { return None };
        Some(Sender::Hyper(HyperSender::Http2(http2.clone())))
    }
}

#[derive(Default)]
pub struct Pool(RefCell<HashMap<Endpoint, Open>>);

#[derive(Default)]
struct Open {
    /// The most recently used is last. For HTTP/2 there is one, which all requests share.
    idle: Vec<Sender>,
    /// How many at the start of `idle` have not been used since the last sweep.
    unused: usize,
}

impl Pool {
    pub fn take(&self, endpoint: &Endpoint) -> Option<Sender> {
        let mut all = self.0.borrow_mut();
        let open = all.get_mut(endpoint)?;
        loop {
            let mut sender = open.idle.pop()?;
            open.unused = open.unused.min(open.idle.len());
            let is_ready = match &mut sender {
                Sender::Lean(lean) => lean.is_ready(),
                Sender::Hyper(HyperSender::Http1(http1)) => http1.is_ready(),
                Sender::Hyper(HyperSender::Http2(http2)) => !http2.is_closed(),
            };
            if is_ready {
                if let Some(shared) = sender.shared() {
                    open.idle.push(shared);
                }
                return Some(sender);
            }
        }
    }

    pub fn put(&self, endpoint: Endpoint, sender: Sender) {
        let mut all = self.0.borrow_mut();
        let open = all.entry(endpoint).or_default();
        if open.idle.len() < if endpoint.client == Client::Http2 { 1 } else { MOST_IDLE_FOR_EACH } {
            open.idle.push(sender);
        }
    }

    /// After one connection has turned out to be dead, the others are not worth a try.
    pub fn forget(&self, endpoint: &Endpoint) {
        self.0.borrow_mut().remove(endpoint);
    }

    /// Closes the connections that have been idle since the last call.
    pub fn sweep(&self) {
        self.0.borrow_mut().retain(|_, open| {
            open.idle.drain(..open.unused);
            open.unused = open.idle.len();
            !open.idle.is_empty()
        });
    }

    pub async fn connect(&self, endpoint: Endpoint, tls: Option<&BackendClient>) -> Result<Sender, String> {
        let sender = match tokio::time::timeout(CONNECT_LIMIT, open(endpoint, tls)).await {
            Ok(opened) => opened.map_err(|error| with_causes(&*error))?,
            Err(_) => return Err("it did not accept a connection in time".into()),
        };
        if let Some(shared) = sender.shared() {
            self.put(endpoint, shared);
        }
        Ok(sender)
    }
}

async fn open(endpoint: Endpoint, tls: Option<&BackendClient>) -> Result<Sender, Box<dyn std::error::Error>> {
    let tcp = TcpStream::connect(endpoint.address).await?;
    tcp.set_nodelay(true)?;
    let stream: Stream = match tls {
        Some(client) => {
            let config = if endpoint.client == Client::Http2 { &client.for_http2 } else { &client.for_http1 };
            Box::new(tokio_rustls::TlsConnector::from(config.clone()).connect(client.name.clone(), tcp).await?)
        }
        None => Box::new(tcp),
    };
    match endpoint.client {
        Client::Lean => Ok(Sender::Lean(Box::new(LeanClient::new(stream)))),
        Client::Http1 => {
            let mut builder = http1::Builder::new();
            builder.writev(false).max_header_size(MOST_HEAD_BYTES);
            let (sender, connection) = builder.handshake(TokioIo::new(stream)).await?;
            spawn_local(connection.with_upgrades());
            Ok(Sender::Hyper(HyperSender::Http1(sender)))
        }
        Client::Http2 => {
            let mut builder = http2::Builder::new(OnThisThread);
            builder.timer(TokioTimer::new()).keep_alive_interval(PING_EVERY);
            let (sender, connection) = builder.handshake(TokioIo::new(stream)).await?;
            spawn_local(connection);
            Ok(Sender::Hyper(HyperSender::Http2(sender)))
        }
    }
}
