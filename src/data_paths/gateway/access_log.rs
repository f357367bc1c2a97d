//! One line of JSON for each request. A thread of its own writes them, so that a slow reader holds up no request.

use super::log_line::{Line, LineWriter};
use prometheus_client::metrics::counter::Counter;
use std::cell::RefCell;
use std::io::Write;
use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};
use std::thread::JoinHandle;

const BATCH_BYTES: usize = 32 << 10;
const MOST_WAITING_BATCHES: usize = 64;

/// The thread, and the way to hand it a batch.
type Writer = (SyncSender<Vec<u8>>, JoinHandle<()>);

pub struct AccessLog {
    batch: RefCell<LineWriter>,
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
        if batch.text.is_empty() {
            batch.text.reserve(BATCH_BYTES + 1024);
        }
        batch.write(line);
        if batch.text.len() >= BATCH_BYTES {
            drop(batch);
            self.flush();
        }
    }

    pub fn flush(&self) {
        let batch = self.batch.take().text;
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
