//! Stand-ins for values that only exist after apply.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

const MARK: char = '\u{f8f0}';
const SHOWN: &str = "(known after apply)";

/// Random for each process and never shown, so that no text from a user can be mistaken for a placeholder.
static NONCE: LazyLock<String> = LazyLock::new(|| format!("{MARK}{:016x}", RandomState::new().hash_one(0)));

/// The second holds a colon, as every IPv6 address does.
static ALL: LazyLock<[String; 4]> = LazyLock::new(|| ["u", ":", "k", "m"].map(|kind| format!("{}{kind}", *NONCE)));

pub fn unknown() -> &'static str {
    &ALL[0]
}

pub fn ipv6() -> &'static str {
    &ALL[1]
}

pub fn auth_key() -> &'static str {
    &ALL[2]
}

/// The prefix of a value that a diff compares but does not show.
pub fn mask() -> &'static str {
    &ALL[3]
}

pub fn is_in(text: &str) -> bool {
    text.contains(MARK) && text.contains(&*NONCE)
}

pub fn shown(text: &str) -> String {
    if !is_in(text) {
        return text.to_owned();
    }
    ALL.iter().fold(text.to_owned(), |text, placeholder| text.replace(placeholder, SHOWN))
}
