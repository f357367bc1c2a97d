//! One line of JSON for each request. A thread of its own writes them, so that a slow reader holds up no request.

use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use serde::Serialize;
use std::cell::RefCell;
use std::io::Write;
use std::net::SocketAddr;
use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};
use std::thread::JoinHandle;

const BATCH_BYTES: usize = 32 << 10;
const MOST_WAITING_BATCHES: usize = 64;

/// The query is left out, since it may hold a token.
#[derive(Serialize)]
pub struct Line<'a> {
    pub time: Timestamp,
    pub address: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub user: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub node: &'a str,
    pub method: &'a str,
    pub host: &'a str,
    pub path: &'a str,
    pub status: u16,
    pub bytes: u64,
    pub ms: u128,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub route: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<SocketAddr>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub error: &'a str,
}

/// The thread, and the way to hand it a batch.
type Writer = (SyncSender<Vec<u8>>, JoinHandle<()>);

pub struct AccessLog {
    batch: RefCell<Vec<u8>>,
    writer: RefCell<Option<Writer>>,
    lost_lines: Counter,
}

impl AccessLog {
    pub fn new(mut output: impl Write + Send + 'static, lost_lines: Counter) -> AccessLog {
        let (sender, batches) = sync_channel::<Vec<u8>>(MOST_WAITING_BATCHES);
        let thread = std::thread::spawn(move || batches.iter().for_each(|batch| _ = output.write_all(&batch)));
        AccessLog { batch: RefCell::default(), writer: RefCell::new(Some((sender, thread))), lost_lines }
    }

    pub fn add(&self, line: &Line) {
        let mut batch = self.batch.borrow_mut();
        if batch.is_empty() {
            batch.reserve(BATCH_BYTES + 1024);
        }
        let _ = serde_json::to_writer(&mut *batch, line);
        batch.push(b'\n');
        if batch.len() >= BATCH_BYTES {
            drop(batch);
            self.flush();
        }
    }

    pub fn flush(&self) {
        let batch = self.batch.take();
        if let Some((sender, _)) = self.writer.borrow().as_ref().filter(|_| !batch.is_empty())
            && let Err(TrySendError::Full(batch)) = sender.try_send(batch)
        {
            self.lost_lines.inc_by(memchr::memchr_iter(b'\n', &batch).count() as u64);
        }
    }

    /// Returns once every line has been written.
    pub fn close(&self) {
        self.flush();
        if let Some((sender, thread)) = self.writer.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

/// Requests that the end of the process cuts off are logged as they are dropped, which is before this.
impl Drop for AccessLog {
    fn drop(&mut self) {
        self.close();
    }
}
