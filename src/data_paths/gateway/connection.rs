//! One connection from tailscaled: its PROXY header, its TLS handshake, and its requests until it ends or stalls.

use super::request::handle;
use super::state::{Connection, Counted, Gateway, Handshake, Verdict};
use super::stream::{Io, OnThisThread, Stream, StreamState, Watched};
use super::tls::HTTP2;
use super::watchdog::{OPENING_LIMIT, STALL_LIMIT, Watchdog};
use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioIo, TokioTimer};
use std::future::poll_fn;
use std::net::IpAddr;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::time::{Instant, timeout};

const MOST_REQUEST_HEAD_BYTES: usize = 64 << 10;
const MOST_STREAMS: u32 = 250;
const MOST_CONNECTIONS_OF_A_PEER: usize = 1000;
const MOST_CONNECTIONS: i64 = 20_000;

/// The part of a version 2 PROXY header that ends with the length of the rest.
const PROXY_PREAMBLE: usize = 16;

pub async fn serve(gateway: Rc<Gateway>, stream: impl Io + 'static, port: u16) {
    if gateway.metrics.connections.get() >= MOST_CONNECTIONS {
        return;
    }
    let Ok(Some((connection, stream, is_http2))) = timeout(OPENING_LIMIT, Box::pin(open(gateway, stream, port))).await
    else {
        return;
    };
    let connection = Rc::new(connection);
    connection.idle.begin();
    let service = hyper::service::service_fn(|request| handle(connection.clone(), request));
    if is_http2 {
        let mut builder = http2::Builder::new(OnThisThread);
        builder.timer(TokioTimer::new()).keep_alive_interval(STALL_LIMIT);
        builder.max_concurrent_streams(MOST_STREAMS).max_header_list_size(MOST_REQUEST_HEAD_BYTES as u32);
        let serving = pin!(builder.serve_connection(TokioIo::new(stream), service));
        supervise(&connection, serving, http2::Connection::graceful_shutdown).await;
    } else {
        let mut builder = http1::Builder::new();
        builder.header_read_timeout(None).max_buf_size(MOST_REQUEST_HEAD_BYTES).writev(false);
        builder.keep_alive(!*connection.gateway.is_draining.borrow());
        let serving = pin!(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
        supervise(&connection, serving, http1::UpgradeableConnection::graceful_shutdown).await;
    }
}

/// The caller's address. `None` unless the stream starts with a PROXY header for TCP.
pub async fn read_proxy_header(stream: &mut impl Io) -> Option<IpAddr> {
    let mut header = vec![0; PROXY_PREAMBLE];
    stream.read_exact(&mut header).await.ok()?;
    let rest = header.strip_prefix(ppp::v2::PROTOCOL_PREFIX)?;
    header.resize(PROXY_PREAMBLE + usize::from(u16::from_be_bytes([rest[2], rest[3]])), 0);
    stream.read_exact(&mut header[PROXY_PREAMBLE..]).await.ok()?;
    match ppp::v2::Header::try_from(&header[..]).ok()?.addresses {
        ppp::v2::Addresses::IPv4(addresses) => Some(addresses.source_address.into()),
        ppp::v2::Addresses::IPv6(addresses) => Some(addresses.source_address.to_canonical()),
        _ => None,
    }
}

/// Also returns whether the caller speaks HTTP/2.
async fn open(gateway: Rc<Gateway>, stream: impl Io + 'static, port: u16) -> Option<(Connection, Stream, bool)> {
    let (count, opened, state) = (Counted::new(&gateway), Instant::now(), Arc::<StreamState>::default());
    // Reads that are larger than this buffer go around it.
    let mut stream = BufReader::with_capacity(512, Watched::new(stream, state.clone()));
    let peer = gateway.peers.at(read_proxy_header(&mut stream).await?);
    if Rc::strong_count(&peer) > MOST_CONNECTIONS_OF_A_PEER {
        return None;
    }
    let (stream, handshake, is_http2): (Stream, _, _) = if gateway.table().ports.get(&port)?.has_tls {
        let (stream, handshake) = shake_hands(&gateway, Box::new(stream), port).await?;
        let is_http2 = stream.get_ref().1.alpn_protocol() == Some(HTTP2);
        (Box::new(stream), Some(handshake), is_http2)
    } else {
        let is_http2 = stream.fill_buf().await.ok()?.starts_with(b"PRI ");
        (Box::new(stream), None, is_http2)
    };
    let (has_had_a_request, requests_under_way, idle, upload, verdict) = Default::default();
    let connection = Connection {
        gateway,
        peer,
        port,
        handshake,
        opened,
        has_had_a_request,
        requests_under_way,
        idle,
        upload,
        stream: state,
        verdict,
        _count: count,
    };
    Some((connection, stream, is_http2))
}

async fn shake_hands(
    gateway: &Gateway,
    stream: Stream,
    port: u16,
) -> Option<(tokio_rustls::server::TlsStream<Stream>, Handshake)> {
    let start = tokio_rustls::LazyConfigAcceptor::new(rustls::server::Acceptor::default(), stream).await.ok()?;
    let server_name = start.client_hello().server_name().unwrap_or_default().trim_end_matches('.').to_lowercase();
    let (server, proof) = {
        let (table, tls) = (gateway.table(), gateway.tls.borrow());
        let listener = &table.ports.get(&port)?.listener_for(&server_name)?.config;
        (tls.server(listener)?, tls.proof_for(listener))
    };
    Some((start.into_stream(server).await.ok()?, Handshake { server_name, proof }))
}

/// Runs a connection until it ends or stalls. `wind_down` makes it end after the requests that are under way.
async fn supervise<F: Future>(connection: &Rc<Connection>, mut serving: Pin<&mut F>, wind_down: fn(Pin<&mut F>)) {
    let this_task = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
    let _watchdog = Watchdog::start(connection.clone(), this_task);
    poll_fn(|context| {
        // The connection comes before the verdict, so that a request which has just arrived counts as under way.
        while serving.as_mut().poll(context).is_pending() {
            match connection.verdict.take() {
                Some(Verdict::WindDown) => wind_down(serving.as_mut()),
                Some(Verdict::Cut) => break,
                None => return Poll::Pending,
            }
        }
        Poll::Ready(())
    })
    .await;
}
