//! What all connections share, and what the requests on one connection do.

use super::access_log::AccessLog;
use super::endpoints::Endpoints;
use super::identity::{Peer, Peers};
use super::metrics::{Metrics, SharedFigures};
use super::pool::Pool;
use super::stream::{Stall, StreamState};
use super::table::Table;
use super::tls::{ClientProof, Tls};
use crate::tailscale::local::LocalApi;
use std::cell::{Cell, RefCell};
use std::io::Write;
use std::net::IpAddr;
use std::rc::Rc;
use std::sync::Arc;
use tokio::sync::watch;
use tokio::time::Instant;

/// One thread serves everything. tailscaled needs several times as much CPU for the same traffic, so it is the limit.
pub struct Gateway {
    pub table: watch::Sender<Rc<Table>>,
    pub tls: RefCell<Tls>,
    pub endpoints: RefCell<Endpoints>,
    pub pool: Pool,
    pub tailscaled: LocalApi,
    pub peers: Peers,
    pub log: AccessLog,
    pub metrics: Metrics,
    /// For requests that no route has matched.
    pub unrouted: SharedFigures,
    pub mirrors_under_way: Cell<usize>,
    pub is_draining: watch::Sender<bool>,
    pub intake: Cell<Intake>,
}

/// The steps by which a replica hands its Tailscale Service over to the others.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Intake {
    #[default]
    Open,
    /// New connections get no answer, so their callers keep trying until they reach another replica.
    Held,
    Withdrawn,
}

impl Gateway {
    pub fn new(tailscaled: LocalApi, own_addresses: Vec<IpAddr>, log: impl Write + Send + 'static) -> Gateway {
        let metrics = Metrics::default();
        Gateway {
            table: watch::Sender::default(),
            tls: RefCell::default(),
            endpoints: RefCell::new(Endpoints::new(own_addresses)),
            pool: Pool::default(),
            tailscaled,
            peers: Peers::default(),
            log: AccessLog::new(log, metrics.lost_log_lines.clone()),
            unrouted: metrics.of_route(""),
            metrics,
            mirrors_under_way: Cell::default(),
            is_draining: watch::Sender::default(),
            intake: Cell::default(),
        }
    }

    pub fn table(&self) -> Rc<Table> {
        self.table.borrow().clone()
    }
}

/// What a TLS handshake has settled.
pub struct Handshake {
    /// In lower case. Empty if the client sent none.
    pub server_name: String,
    pub proof: ClientProof,
}

/// It lasts as long as any request or WebSocket on it.
pub struct Connection {
    pub gateway: Rc<Gateway>,
    pub peer: Rc<Peer>,
    /// The port on the tailnet.
    pub port: u16,
    pub handshake: Option<Handshake>,
    pub opened: Instant,
    pub has_had_a_request: Cell<bool>,
    pub requests_under_way: Cell<u32>,
    /// The wait for a whole request head, while no request is under way.
    pub idle: Stall,
    /// The wait for more of a request's body.
    pub upload: Rc<Stall>,
    pub stream: Arc<StreamState>,
    /// The watchdog's, until it is carried out.
    pub verdict: Cell<Option<Verdict>>,
    pub _count: Counted,
}

pub enum Verdict {
    /// End after the requests that are under way.
    WindDown,
    Cut,
}

/// Counts a connection in the metrics until it is dropped.
pub struct Counted(Rc<Gateway>);

impl Counted {
    pub fn new(gateway: &Rc<Gateway>) -> Counted {
        gateway.metrics.connections.inc();
        Counted(gateway.clone())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.metrics.connections.dec();
    }
}
