//! A request to stop, from a signal or a deadline.

use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct Shutdown(Arc<watch::Sender<Option<String>>>);

impl Shutdown {
    /// Stops on SIGTERM and SIGINT. A second signal ends the process at once.
    pub fn on_signals() -> Shutdown {
        use tokio::signal::unix::{SignalKind, signal};
        let shutdown = Shutdown::default();
        for (kind, name) in [(SignalKind::terminate(), "SIGTERM"), (SignalKind::interrupt(), "SIGINT")] {
            let (Ok(mut signals), shutdown) = (signal(kind), shutdown.clone()) else { continue };
            tokio::spawn(async move {
                signals.recv().await;
                shutdown.request(format!("stopped by {name}"));
                signals.recv().await;
                std::process::exit(1);
            });
        }
        shutdown
    }

    pub fn request_after(&self, delay: Duration, why: String) {
        let shutdown = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            shutdown.request(why);
        });
    }

    pub fn request(&self, why: String) {
        self.0.send_if_modified(|held| held.is_none() && held.replace(why).is_none());
    }

    pub fn reason(&self) -> Option<String> {
        self.0.borrow().clone()
    }

    pub async fn requested(&self) -> String {
        let mut receiver = self.0.subscribe();
        receiver.wait_for(Option::is_some).await.ok().and_then(|why| why.clone()).unwrap_or_default()
    }

    /// Runs `work` unless a stop is requested first.
    pub async fn unless<T>(&self, work: impl Future<Output = T>) -> Result<T, String> {
        tokio::select! {
            biased;
            why = self.requested() => Err(why),
            done = work => Ok(done),
        }
    }
}
