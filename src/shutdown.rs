//! A request to stop, from a signal or a deadline.

use crate::api::Key;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Interruption {
    #[error("stopped by {0}")]
    Signal(&'static str),
    #[error("--timeout of {} ran out", humantime::format_duration(*.0))]
    Timeout(Duration),
    #[error("lost {0}: it was taken or deleted")]
    LeaseTaken(Key),
    #[error("lost {0}: it could not be renewed in time")]
    LeaseLapsed(Key),
    #[error("the Lease was released")]
    LeaseReleased,
}

#[derive(Clone, Default)]
pub struct Shutdown(Arc<watch::Sender<Option<Interruption>>>);

impl Shutdown {
    /// Stops on SIGTERM and SIGINT. A second signal ends the process at once.
    pub fn on_signals() -> Shutdown {
        use tokio::signal::unix::{SignalKind, signal};
        let shutdown = Shutdown::default();
        for (kind, name) in [(SignalKind::terminate(), "SIGTERM"), (SignalKind::interrupt(), "SIGINT")] {
            let (Ok(mut signals), shutdown) = (signal(kind), shutdown.clone()) else { continue };
            tokio::spawn(async move {
                signals.recv().await;
                shutdown.request(Interruption::Signal(name));
                signals.recv().await;
                std::process::exit(1);
            });
        }
        shutdown
    }

    pub fn time_out_after(&self, delay: Duration) {
        let shutdown = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            shutdown.request(Interruption::Timeout(delay));
        });
    }

    pub fn request(&self, why: Interruption) {
        self.0.send_if_modified(|held| held.is_none() && held.replace(why).is_none());
    }

    pub fn reason(&self) -> Option<Interruption> {
        self.0.borrow().clone()
    }

    pub async fn requested(&self) -> Interruption {
        let mut receiver = self.0.subscribe();
        loop {
            if let Some(why) = self.reason() {
                return why;
            }
            // `self` holds the sender, so this returns only on a change.
            let _ = receiver.changed().await;
        }
    }

    /// Runs `work` unless a stop is requested first.
    pub async fn unless<T>(&self, work: impl Future<Output = T>) -> Result<T, Interruption> {
        tokio::select! {
            biased;
            why = self.requested() => Err(why),
            done = work => Ok(done),
        }
    }
}
