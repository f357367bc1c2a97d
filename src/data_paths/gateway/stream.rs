//! A connection of any sort, and the means to notice that a caller has stalled.

use std::io::{IoSlice, Result};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Sleep, sleep};

/// How often each connection is checked for stalls.
pub const TICK: Duration = Duration::from_secs(5);
/// How long a caller that has said that it will close its connection has, to be the first to do so.
const LINGER: Duration = Duration::from_secs(1);

pub trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

/// With or without TLS. One type for both keeps hyper from being compiled twice.
pub type Stream = Box<dyn Io>;

/// Measures a wait in ticks, which costs a request neither a timer nor a look at the clock.
///
/// It holds zero while there is no wait, and otherwise one more than the ticks so far.
#[derive(Default)]
pub struct Stall(AtomicU32);

impl Stall {
    pub fn begin(&self) {
        self.0.store(self.0.load(Relaxed).max(1), Relaxed);
    }

    pub fn end(&self) {
        self.0.store(0, Relaxed);
    }

    pub fn note<T>(&self, poll: Poll<T>) -> Poll<T> {
        if poll.is_pending() {
            self.begin()
        } else {
            self.end()
        }
        poll
    }

    /// Counts a tick, and returns how long the wait has lasted at least.
    pub fn tick(&self) -> Duration {
        match self.0.load(Relaxed) {
            0 => Duration::ZERO,
            count => {
                self.0.store(count + 1, Relaxed);
                TICK * (count - 1)
            }
        }
    }
}

/// What a caller's stream and the requests on it tell each other.
#[derive(Default)]
pub struct StreamState {
    /// The wait for the caller to read.
    pub unread: Stall,
    pub caller_will_close: AtomicBool,
}

/// A caller's stream. It notes when the caller does not read.
pub struct Watched<T> {
    inner: T,
    state: Arc<StreamState>,
    linger: Option<Pin<Box<Sleep>>>,
}

impl<T: Io> Watched<T> {
    pub fn new(inner: T, state: Arc<StreamState>) -> Watched<T> {
        Watched { inner, state, linger: None }
    }

    /// If we close first, tailscaled in userspace ignores new connections from the caller's port for a minute. A caller
    /// that opens one for each request soon comes back to that port.
    fn poll_until_the_caller_closes(&mut self, context: &mut Context) -> Poll<()> {
        let linger = self.linger.get_or_insert_with(|| Box::pin(sleep(LINGER)));
        while linger.as_mut().poll(context).is_pending() {
            let mut room = [0; 512];
            let mut unwanted = ReadBuf::new(&mut room);
            let read = ready!(Pin::new(&mut self.inner).poll_read(context, &mut unwanted));
            if read.is_err() || unwanted.filled().is_empty() {
                break;
            }
        }
        Poll::Ready(())
    }
}

impl<T: Io> AsyncRead for Watched<T> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<Result<()>> {
        Pin::new(&mut self.inner).poll_read(context, buffer)
    }
}

impl<T: Io> AsyncWrite for Watched<T> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<Result<usize>> {
        let poll = Pin::new(&mut self.inner).poll_write(context, bytes);
        self.state.unread.note(poll)
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, context: &mut Context, slices: &[IoSlice]) -> Poll<Result<usize>> {
        let poll = Pin::new(&mut self.inner).poll_write_vectored(context, slices);
        self.state.unread.note(poll)
    }

    fn is_write_vectored(&self) -> bool {
        self.inner.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<()>> {
        Pin::new(&mut self.inner).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<()>> {
        if self.state.caller_will_close.load(Relaxed) {
            ready!(self.poll_until_the_caller_closes(context));
        }
        Pin::new(&mut self.inner).poll_shutdown(context)
    }
}

/// Runs hyper's tasks on this thread, so that nothing needs a lock.
#[derive(Clone, Copy)]
pub struct OnThisThread;

impl<F: Future + 'static> hyper::rt::Executor<F> for OnThisThread {
    fn execute(&self, task: F) {
        tokio::task::spawn_local(task);
    }
}
