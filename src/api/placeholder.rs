//! Stand-ins for values that only exist after apply.

/// A private-use character, so that no ordinary text passes for a placeholder.
const MARK: char = '\u{f8f0}';
const SHOWN: &str = "(known after apply)";

pub const UNKNOWN: &str = "\u{f8f0}unknown\u{f8f0}";
/// Holds a colon, as every IPv6 address does.
pub const IPV6: &str = "\u{f8f0}unknown:6\u{f8f0}";
pub const AUTH_KEY: &str = "\u{f8f0}auth-key\u{f8f0}";

const ALL: [&str; 3] = [UNKNOWN, IPV6, AUTH_KEY];

pub fn is_in(text: &str) -> bool {
    text.contains(MARK) && ALL.iter().any(|placeholder| text.contains(placeholder))
}

pub fn shown(text: &str) -> String {
    ALL.iter().fold(text.to_owned(), |text, placeholder| text.replace(placeholder, SHOWN))
}
