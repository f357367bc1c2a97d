//! One tailnet's limit on calls. A 429 halves it and pauses every call; it grows back as calls succeed.

use crate::api_error::ApiError;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::time::Instant;

/// More than the default number of writes in flight, so that writes cannot shut out reads.
const MOST_CALLS: usize = 64;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Throttle {
    state: Mutex<State>,
    has_room: Notify,
}

struct State {
    limit: usize,
    running: usize,
    paused_until: Option<Instant>,
    /// Counts the times that the limit was lowered.
    lowered: u64,
}

impl Default for State {
    fn default() -> State {
        State { limit: MOST_CALLS, running: 0, paused_until: None, lowered: 0 }
    }
}

pub struct Permit<'a> {
    throttle: &'a Throttle,
    lowered: u64,
}

impl Throttle {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn permit(&self) -> Permit<'_> {
        loop {
            let has_room = self.has_room.notified();
            let paused_until = {
                let mut state = self.state();
                state.paused_until.take_if(|until| *until <= Instant::now());
                if state.paused_until.is_none() && state.running < state.limit {
                    state.running += 1;
                    return Permit { throttle: self, lowered: state.lowered };
                }
                state.paused_until
            };
            match paused_until {
                Some(until) => tokio::time::sleep_until(until).await,
                None => has_room.await,
            }
        }
    }
}

impl Permit<'_> {
    pub fn end<T>(self, reply: &Result<T, ApiError>) {
        let mut state = self.throttle.state();
        match reply {
            Ok(_) => state.limit = (state.limit + 1).min(MOST_CALLS),
            // Calls that went out together are refused together, and count as one.
            Err(error) if error.is(429) && self.lowered == state.lowered => {
                state.limit = state.running.min(state.limit).div_ceil(2);
                state.lowered += 1;
                state.paused_until = Some(Instant::now() + error.retry_after.unwrap_or(FIRST_PAUSE).min(LONGEST_PAUSE));
            }
            Err(_) => {}
        }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.throttle.state().running -= 1;
        self.throttle.has_room.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures::FutureExt;

    fn all_permits(throttle: &Throttle) -> Vec<Permit<'_>> {
        std::iter::from_fn(|| throttle.permit().now_or_never()).collect()
    }

    #[tokio::test]
    async fn a_429_pauses_all_calls_and_halves_the_limit_once_and_successes_raise_it() {
        let (throttle, other) = (Throttle::default(), Throttle::default());
        let permits = all_permits(&throttle);
        assert_eq!(permits.len(), 64);
        permits.into_iter().for_each(|permit| permit.end::<()>(&Err(ApiError::http(429, "slow down"))));
        assert!(throttle.state().paused_until.take().is_some());
        assert_eq!((all_permits(&throttle).len(), all_permits(&other).len()), (32, 64));

        all_permits(&throttle).into_iter().take(3).for_each(|permit| permit.end(&Ok(())));
        assert_eq!(all_permits(&throttle).len(), 35);
    }
}
