//! Why a resource is not ready, and warnings that do not affect its readiness.

use crate::api::{FieldError, Unreadable};
use crate::world::ReadGap;

#[derive(Clone, Debug, PartialEq)]
pub enum NotReadyReason {
    Invalid(Vec<FieldError>),
    /// The resource refers to something that does not exist. In a cluster it waits, and in a file under review it is an
    /// error.
    Missing(FieldError),
    /// The text follows the words "waiting for".
    Waiting(String),
    /// Its Tailnet is missing or unusable.
    NoTailnet(FieldError),
    Failed(String),
}

impl NotReadyReason {
    pub fn invalid(field: impl Into<String>, message: impl Into<String>) -> NotReadyReason {
        FieldError::new(field, message).into()
    }

    pub fn unless_empty(field_errors: impl IntoIterator<Item = FieldError>) -> Result<(), NotReadyReason> {
        let field_errors: Vec<_> = field_errors.into_iter().collect();
        if field_errors.is_empty() { Ok(()) } else { Err(NotReadyReason::Invalid(field_errors)) }
    }

    pub fn field_errors(&self) -> &[FieldError] {
        match self {
            NotReadyReason::Invalid(field_errors) => field_errors,
            NotReadyReason::Missing(field_error) | NotReadyReason::NoTailnet(field_error) => {
                std::slice::from_ref(field_error)
            }
            NotReadyReason::Waiting(_) | NotReadyReason::Failed(_) => &[],
        }
    }

    /// The reason for a condition: the one that the first field error gives, or else `usual`.
    pub fn reason_or(&self, usual: &'static str) -> &'static str {
        self.field_errors().iter().find_map(|field_error| field_error.reason).unwrap_or(usual)
    }

    pub fn message(&self) -> String {
        match self {
            NotReadyReason::Waiting(what) => format!("waiting for {what}"),
            NotReadyReason::Failed(why) => why.clone(),
            _ => self.field_errors().iter().map(FieldError::to_string).collect::<Vec<_>>().join("; "),
        }
    }
}

impl From<FieldError> for NotReadyReason {
    fn from(field_error: FieldError) -> NotReadyReason {
        NotReadyReason::Invalid(vec![field_error])
    }
}

impl From<ReadGap> for NotReadyReason {
    fn from(gap: ReadGap) -> NotReadyReason {
        NotReadyReason::Failed(gap.why)
    }
}

impl From<Unreadable> for NotReadyReason {
    fn from(error: Unreadable) -> NotReadyReason {
        match error {
            Unreadable::Malformed(field_error) => field_error.into(),
            Unreadable::Trimmed => NotReadyReason::Failed(error.to_string()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Warning {
    /// The reason of the Event.
    pub reason: &'static str,
    pub field_error: FieldError,
    /// In a file under review, where there is still time to mend it, this is an error.
    pub fails_review: bool,
}

impl Warning {
    /// For what a newer official operator made.
    pub const LEFT_AS_IT_IS: &str = "LeftAsItIs";
    pub const CANNOT_START: &str = "ProxyCannotStart";
    pub const NO_ENDPOINT: &str = "NoReadyEndpoint";

    pub fn new(reason: &'static str, field: impl Into<String>, message: impl Into<String>) -> Warning {
        Warning { reason, field_error: FieldError::new(field, message), fails_review: false }
    }
}
