//! The hosts that a listener and a route have in common.

/// A wildcard stands for one label or more, and the empty pattern for any host.
fn covers(pattern: &str, host: &str) -> bool {
    match pattern.strip_prefix('*') {
        Some(suffix) => host.len() > suffix.len() && host.ends_with(suffix),
        None => pattern.is_empty() || pattern == host,
    }
}

/// An unresolved variable may stand for anything, so only the text after it can rule a host out.
fn may_agree(one: &str, other: &str) -> bool {
    let [one_end, other_end] = [one, other].map(|host| host.rsplit(['}', '*']).next().unwrap_or_default());
    (one.contains("${") || other.contains("${")) && (one_end.ends_with(other_end) || other_end.ends_with(one_end))
}

/// The narrower of each pair that overlaps. The empty host is any.
pub fn intersection<'a>(listener: &'a str, route: &'a [String]) -> Vec<&'a str> {
    if route.is_empty() {
        return vec![listener];
    }
    let mut hosts = Vec::new();
    for host in route {
        if covers(listener, host) {
            hosts.push(host.as_str());
        } else if covers(host, listener) {
            hosts.push(listener);
        } else if may_agree(listener, host) && !share_variables(listener, host) {
            hosts.push(host);
        }
    }
    hosts
}

/// Two hosts that end in the same variable compare as their texts do.
fn share_variables(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|host| host.find("${").map(|start| &host[start..]));
    one == other
}
