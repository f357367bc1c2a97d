//! IP addresses as text, which may be placeholders.

/// `address:port`, with brackets around an IPv6 address.
pub fn socket(address: &str, port: impl std::fmt::Display) -> String {
    if is_ipv6(address) { format!("[{address}]:{port}") } else { format!("{address}:{port}") }
}

/// Goes by the presence of a colon, so that it also works for placeholders.
pub fn is_ipv6(address: &str) -> bool {
    address.contains(':')
}
