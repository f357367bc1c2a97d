//! Gathers the events of a short time into one round of planning.

use std::time::Duration;
use tokio::time::{Instant, sleep_until};

/// The first event sets the time of the next round, and later ones do not put it off.
#[derive(Default)]
pub struct Debounce {
    next_round: Option<Instant>,
}

impl Debounce {
    pub fn note_event(&mut self, delay: Duration) {
        self.next_round.get_or_insert_with(|| Instant::now() + delay);
    }

    pub fn has_events(&self) -> bool {
        self.next_round.is_some()
    }

    pub fn is_due(&self) -> bool {
        self.next_round.is_some_and(|time| time <= Instant::now())
    }

    /// Never ends while there has been no event.
    pub async fn until_due(&self) {
        match self.next_round {
            Some(time) => sleep_until(time).await,
            None => std::future::pending().await,
        }
    }
}
