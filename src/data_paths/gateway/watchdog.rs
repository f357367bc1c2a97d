//! Decides when a caller's connection has to end. It is a task of its own, so that no request has to poll its timer.

use super::state::{Connection, Verdict};
use super::stream::TICK;
use std::rc::Rc;
use std::task::Waker;
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::{Instant, interval_at};

/// For the handshake, and again for the head of the first request.
pub const OPENING_LIMIT: Duration = Duration::from_secs(10);
/// For the head of each further request.
const IDLE_LIMIT: Duration = Duration::from_secs(90);
/// For a caller that sends no more of its body, or reads no more of the response.
pub const STALL_LIMIT: Duration = Duration::from_secs(60);

/// It stops when this is dropped.
pub struct Watchdog(JoinHandle<()>);

impl Watchdog {
    /// It leaves each verdict in the connection, and then wakes `serving`, the task that has to carry it out.
    pub fn start(connection: Rc<Connection>, serving: Waker) -> Watchdog {
        Watchdog(tokio::task::spawn_local(async move { watch(&connection, serving).await }))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.0.abort();
    }
}

async fn watch(connection: &Connection, serving: Waker) {
    let give = |verdict| {
        connection.verdict.set(Some(verdict));
        serving.wake_by_ref();
    };
    let (mut ticks, mut draining) =
        (interval_at(Instant::now() + TICK, TICK), connection.gateway.is_draining.subscribe());
    let mut is_winding_down = false;
    loop {
        let mut is_idle = false;
        tokio::select! {
            _ = draining.changed() => {}
            _ = ticks.tick() => {
                let idle = connection.idle.tick();
                let limit = if connection.has_had_a_request.get() { IDLE_LIMIT } else { OPENING_LIMIT };
                // One tick after being wound down, a connection with half a request's head is still there.
                if idle > limit || connection.upload.tick().max(connection.stream.unread.tick()) >= STALL_LIMIT {
                    give(Verdict::Cut);
                    return;
                }
                is_idle = idle == limit;
            }
        }
        // A connection that has just been opened is about to bring a request, which must not be lost.
        let is_drained = *draining.borrow() && connection.has_had_a_request.get();
        let has_lost_its_port = !connection.gateway.table.borrow().ports.contains_key(&connection.port);
        if (is_idle || is_drained || has_lost_its_port) && !is_winding_down {
            is_winding_down = true;
            give(Verdict::WindDown);
        }
    }
}
