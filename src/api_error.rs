//! A failed request to either API, and when to repeat it.

use backon::{ExponentialBuilder, Retryable};
use std::time::Duration;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}{}", status.map(|code| format!(" (HTTP {code})")).unwrap_or_default())]
pub struct ApiError {
    /// `None` when no usable reply came, in which case a write may still have taken effect.
    pub status: Option<u16>,
    pub message: String,
    pub retry_after: Option<Duration>,
    /// The server lacks the path, or the tailnet the feature. No right would help.
    pub is_unsupported: bool,
    is_final: bool,
}

const RETRIES: usize = 3;
/// Each such try may leave something behind.
const RETRIES_IN_DOUBT: usize = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(150);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

impl ApiError {
    pub fn unanswered(message: impl Into<String>) -> ApiError {
        ApiError { status: None, message: message.into(), retry_after: None, is_unsupported: false, is_final: false }
    }

    /// Trouble on our side, which asking again cannot mend.
    pub fn local(message: impl Into<String>) -> ApiError {
        ApiError { is_final: true, ..ApiError::unanswered(message) }
    }

    pub fn http(status: u16, message: impl Into<String>) -> ApiError {
        ApiError { status: Some(status), ..ApiError::unanswered(message) }
    }

    /// Both APIs put a `message` in a JSON body. Anything else is likely a proxy's page, and is not repeated.
    pub fn from_reply(status: http::StatusCode, headers: &http::HeaderMap, body: &[u8]) -> ApiError {
        let reply: serde_json::Value = serde_json::from_slice(body).unwrap_or_default();
        let message = reply["message"].as_str().or(status.canonical_reason()).unwrap_or("refused");
        let pause = headers.get("retry-after").and_then(|value| value.to_str().ok()).and_then(parse_retry_after);
        ApiError {
            retry_after: pause,
            is_unsupported: status == 404 && !reply["message"].is_string(),
            ..ApiError::http(status.as_u16(), crate::text::without_secrets(crate::text::cut(message, 1000)))
        }
    }

    pub fn timeout(limit: Duration) -> ApiError {
        ApiError::unanswered(format!("no reply within {}", humantime::format_duration(limit)))
    }

    pub fn is(&self, status: u16) -> bool {
        self.status == Some(status)
    }

    /// Whether a write certainly did not happen.
    pub fn is_refusal(&self) -> bool {
        self.is_final || self.status.is_some_and(|status| status < 500)
    }

    /// How often a request that fails in this way is worth sending again.
    fn retries(&self) -> usize {
        match self.status {
            _ if self.is_final || self.retry_after.is_some_and(|pause| pause > LONGEST_PAUSE) => 0,
            // A second hang would already double the deadline.
            None => 1,
            Some(429 | 500 | 502..=504) => RETRIES,
            Some(_) => 0,
        }
    }
}

fn parse_retry_after(text: &str) -> Option<Duration> {
    let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
    let until_date = || Some(date()?.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default());
    text.trim().parse().ok().map(Duration::from_secs).or_else(until_date)
}

/// When a request that failed may be sent again.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeat {
    Freely,
    /// Each try that takes effect makes something new.
    IfRefused,
    /// For a caller that has already repeated what was refused, and that cleans up what an unanswered try has made.
    IfInDoubt,
}

pub async fn within<T>(deadline: Duration, request: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
    tokio::time::timeout(deadline, request).await.unwrap_or_else(|_| Err(ApiError::timeout(deadline)))
}

/// Runs a request a bounded number of times.
pub async fn with_retries<T, F: Future<Output = Result<T, ApiError>>>(
    repeat: Repeat,
    request: impl FnMut() -> F,
) -> Result<T, ApiError> {
    let mut failures = 0;
    let is_worth_repeating = |error: &ApiError| {
        failures += 1;
        let may_repeat = match repeat {
            Repeat::Freely => true,
            Repeat::IfRefused => error.is_refusal(),
            Repeat::IfInDoubt => !error.is_refusal() && failures <= RETRIES_IN_DOUBT,
        };
        may_repeat && failures <= error.retries()
    };
    request
        .retry(ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_max_times(RETRIES).with_jitter())
        .when(is_worth_repeating)
        .adjust(|error, backoff| backoff.map(|backoff| error.retry_after.unwrap_or(backoff)))
        .notify(|error, pause| {
            tracing::debug!("trying again in {pause:?}: {}", crate::text::printable(&error.to_string()))
        })
        .await
}

/// One path segment or query value of a URL.
pub fn escaped(text: &str) -> impl std::fmt::Display + '_ {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b':');
    percent_encoding::utf8_percent_encode(text, RESERVED)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(status: u16, retry_after: &str) -> ApiError {
        let headers = [(http::header::RETRY_AFTER, retry_after.parse().unwrap())].into_iter().collect();
        ApiError::from_reply(status.try_into().unwrap(), &headers, b"{\"message\": \"slow down\"}")
    }

    /// How many tries a request gets that always fails so, and how many whole seconds they take.
    async fn tries(repeat: Repeat, error: ApiError) -> (u32, u64) {
        let (started, mut count) = (tokio::time::Instant::now(), 0);
        let request = || {
            count += 1;
            std::future::ready(Err::<(), _>(error.clone()))
        };
        with_retries(repeat, request).await.unwrap_err();
        (count, started.elapsed().as_secs())
    }

    #[tokio::test(start_paused = true)]
    async fn retry_after_is_honoured_within_bounds() {
        assert_eq!(tries(Repeat::Freely, reply(429, "7")).await, (4, 21));
        assert_eq!(tries(Repeat::Freely, reply(503, "Wed, 21 Oct 2015 07:28:00 GMT")).await, (4, 0));
        assert_eq!(tries(Repeat::Freely, reply(429, "3600")).await, (1, 0));
        assert_eq!(tries(Repeat::Freely, reply(403, "1")).await, (1, 0));
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_that_may_have_taken_effect_is_repeated_only_where_that_is_safe() {
        assert_eq!(tries(Repeat::Freely, ApiError::unanswered("hung")).await.0, 2);
        assert_eq!(tries(Repeat::IfRefused, reply(500, "0")).await.0, 1);
        assert_eq!(tries(Repeat::IfRefused, reply(429, "0")).await.0, 4);
        assert_eq!(tries(Repeat::IfInDoubt, reply(500, "0")).await.0, 3);
        assert_eq!(tries(Repeat::IfInDoubt, reply(429, "0")).await.0, 1);
    }
}
