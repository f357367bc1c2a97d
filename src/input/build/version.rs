//! Tells a chart's exact version from a range.

use regex::Regex;
use std::sync::LazyLock;

pub fn is_exact_version(version: &str) -> bool {
    static EXACT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^v?[0-9]+\.[0-9]+\.[0-9]+([-+][-+.0-9A-Za-z]+)?$").expect("the pattern is fixed")
    });
    EXACT.is_match(version)
}
