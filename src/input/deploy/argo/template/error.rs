//! Why a template cannot be rendered.

/// Of any text that a template makes.
pub const LONGEST: usize = 1 << 20;

/// Each message is worded to follow the title of the ApplicationSet.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TemplateError {
    #[error("has a template that cannot be read: {0}")]
    Syntax(&'static str),
    #[error("has a template that uses `{0}`, which tsk8s does not have; use --render")]
    Unsupported(String),
    #[error("has a template that gives `{0}` a value which it cannot take")]
    BadArgument(String),
    #[error("has a template that decides by a value which only a live system knows; use --render")]
    Undecidable,
    #[error("has a template that runs too long or prints too much")]
    TooLarge,
}
