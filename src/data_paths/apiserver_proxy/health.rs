//! What the proxy says of itself.

#[derive(Clone, Debug, PartialEq)]
pub enum Health {
    /// With what it waits for, or is doing.
    Starting(String),
    Failed(String),
    Serving,
}

/// Called with each finding, whether or not it differs from the last.
pub type Report<'a> = &'a dyn Fn(Health);
