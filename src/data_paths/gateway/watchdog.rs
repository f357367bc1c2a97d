//! Decides when a caller's connection has to end. It is a task of its own, so that no request has to poll its timer.

use super::state::Connection;
use super::stream::TICK;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, interval_at};

/// For the handshake, and again for the head of the first request.
pub const OPENING_LIMIT: Duration = Duration::from_secs(10);
/// For the head of each further request.
const IDLE_LIMIT: Duration = Duration::from_secs(90);
/// For a caller that sends no more of its body, or reads no more of the response.
pub const STALL_LIMIT: Duration = Duration::from_secs(60);

pub enum Verdict {
    /// End after the requests that are under way.
    WindDown,
    Cut,
}

/// The watchdog stops when the receiver is dropped.
pub fn start(connection: Rc<Connection>) -> UnboundedReceiver<Verdict> {
    let (sender, receiver) = unbounded_channel();
    tokio::task::spawn_local(async move { watch(&connection, sender).await });
    receiver
}

async fn watch(connection: &Connection, verdicts: UnboundedSender<Verdict>) {
    let (mut ticks, mut draining) =
        (interval_at(Instant::now() + TICK, TICK), connection.gateway.is_draining.subscribe());
    let mut is_winding_down = false;
    loop {
        let mut is_idle = false;
        tokio::select! {
            () = verdicts.closed() => return,
            _ = draining.changed() => {}
            _ = ticks.tick() => {
                let idle = connection.idle.tick();
                let limit = if connection.has_had_a_request.get() { IDLE_LIMIT } else { OPENING_LIMIT };
                // One tick after being wound down, a connection with half a request's head is still there.
                if idle > limit || connection.upload.tick().max(connection.stream.unread.tick()) >= STALL_LIMIT {
                    _ = verdicts.send(Verdict::Cut);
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
            _ = verdicts.send(Verdict::WindDown);
        }
    }
}
