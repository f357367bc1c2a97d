//! What is known of one request. It goes into the access log and the metrics when the response has ended.

use super::identity::Caller;
use super::log_line::Line;
use super::rule::RouteInfo;
use super::state::Connection;
use crate::text::cut;
use http::{HeaderValue, Method, Uri};
use std::borrow::Cow;
use std::net::SocketAddr;
use std::rc::Rc;
use tokio::time::Instant;

/// By custom, the status of a request whose caller left before there was a response.
const CALLER_LEFT: u16 = 499;
const MOST_LOGGED_BYTES: usize = 1024;

pub struct Record {
    pub connection: Rc<Connection>,
    pub began: Instant,
    method: Method,
    pub uri: Uri,
    pub authority: Option<HeaderValue>,
    pub caller: Option<Rc<Caller>>,
    pub route: Option<Rc<RouteInfo>>,
    pub is_denied: bool,
    pub backend: Option<SocketAddr>,
    pub status: u16,
    pub bytes: u64,
    pub error: Cow<'static, str>,
}

impl Record {
    pub fn begin(connection: Rc<Connection>, method: &Method, uri: &Uri) -> Box<Record> {
        connection.has_had_a_request.set(true);
        connection.requests_under_way.update(|count| count + 1);
        connection.idle.end();
        Box::new(Record {
            connection,
            began: Instant::now(),
            method: method.clone(),
            uri: uri.clone(),
            authority: None,
            caller: None,
            route: None,
            is_denied: false,
            backend: None,
            status: CALLER_LEFT,
            bytes: 0,
            error: "".into(),
        })
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let (connection, time) = (&self.connection, self.began.elapsed());
        connection.requests_under_way.update(|count| count - 1);
        if connection.requests_under_way.get() == 0 {
            connection.idle.begin();
        }
        let gateway = &connection.gateway;
        let (route, figures) = match &self.route {
            Some(route) => (route.name.as_str(), route.metrics.get_or_init(|| gateway.metrics.of_route(&route.name))),
            None => ("", &gateway.unrouted),
        };
        figures.borrow_mut().count(self.status, self.bytes, time, self.is_denied);
        gateway.log.add(&Line {
            time: jiff::Timestamp::now(),
            address: connection.peer.address_header.to_str().unwrap_or_default(),
            caller: self.caller.as_ref().map(|caller| &caller.for_the_log),
            method: cut(self.method.as_str(), 32),
            host: cut(self.authority.as_ref().and_then(|it| it.to_str().ok()).unwrap_or_default(), MOST_LOGGED_BYTES),
            path: cut(self.uri.path(), MOST_LOGGED_BYTES),
            status: self.status,
            bytes: self.bytes,
            ms: time.as_millis() as u64,
            route,
            backend: self.backend,
            error: &self.error,
        });
    }
}
