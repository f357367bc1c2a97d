//! Finds what is meant for a host, by the Gateway API's order: its own name, then the longest wildcard, then any host.

use foldhash::HashMap;

/// By pattern: `app.example.com`, `*.example.com`, or the empty text for any host.
pub struct Hosts<T> {
    exact: HashMap<Box<str>, T>,
    /// By what follows the star.
    wildcards: HashMap<Box<str>, T>,
    any: Option<T>,
}

impl<T> Default for Hosts<T> {
    fn default() -> Self {
        Hosts { exact: HashMap::default(), wildcards: HashMap::default(), any: None }
    }
}

impl<T> Hosts<T> {
    pub fn entry(&mut self, pattern: &str, new: impl FnOnce() -> T) -> &mut T {
        match pattern.strip_prefix('*') {
            _ if pattern.is_empty() => self.any.get_or_insert_with(new),
            Some(suffix) => self.wildcards.entry(suffix.into()).or_insert_with(new),
            None => self.exact.entry(pattern.into()).or_insert_with(new),
        }
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.exact.values_mut().chain(self.wildcards.values_mut()).chain(&mut self.any)
    }

    /// The best match first. `host` is in lower case.
    pub fn matching<'s>(&'s self, host: &str) -> impl Iterator<Item = &'s T> {
        let searched = if self.wildcards.is_empty() { "" } else { host };
        let suffixes = searched.match_indices('.').filter(|(dot, _)| *dot > 0).map(|(dot, _)| &host[dot..]);
        let wildcards = suffixes.filter_map(|suffix| self.wildcards.get(suffix));
        self.exact.get(host).into_iter().chain(wildcards).chain(&self.any)
    }
}
