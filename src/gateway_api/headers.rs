//! The headers that neither a caller nor a route may choose.

/// Whether a header says who is calling, or from where. Many backends read an underscore in a name as a hyphen.
pub fn tells_of_the_caller(lower_case_name: &str) -> bool {
    if !lower_case_name.starts_with(['t', 'x', 'f']) {
        return false;
    }
    let starts_with = |prefix: &str| {
        let same = |(wanted, found): (u8, u8)| wanted == found || (wanted == b'-' && !found.is_ascii_alphanumeric());
        lower_case_name.len() >= prefix.len() && prefix.bytes().zip(lower_case_name.bytes()).all(same)
    };
    starts_with("tailscale-")
        || starts_with("x-forwarded-")
        || starts_with("x-real-ip")
        || lower_case_name == "forwarded"
}

/// Whether a header is about one connection, and so is not passed on.
pub fn is_hop_by_hop(lower_case_name: &str) -> bool {
    matches!(
        lower_case_name,
        "connection"
            | "keep-alive"
            | "proxy-authenticate"
            | "proxy-authorization"
            | "proxy-connection"
            | "http2-settings"
            | "te"
            | "transfer-encoding"
            | "upgrade"
    )
}
