//! Tells this repository from others: by its remotes, and by how it is bootstrapped.
//!
//! That a pointer's path happens to exist here proves nothing.

use super::flux::{BOOTSTRAP_NAME, SourceRef};
use super::scan::Scan;
use super::written::{Target, TargetSource, Written};
use crate::input::revision::url::RepositoryUrl;
use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub struct Identity {
    urls: BTreeSet<RepositoryUrl>,
    /// Flux sources that were made by a bootstrap, and so need not be among the files.
    sources: BTreeSet<String>,
    /// The URLs of the GitRepositories in the files, by name.
    written_urls: HashMap<String, Vec<RepositoryUrl>>,
}

impl Identity {
    pub fn of(scan: &Scan, written: &Written, remote_urls: &[String]) -> Identity {
        let mut identity =
            Identity { urls: remote_urls.iter().map(|url| RepositoryUrl::new(url)).collect(), ..Identity::default() };
        identity.sources.insert(BOOTSTRAP_NAME.to_owned());
        for (repository, url) in &written.repositories {
            identity.written_urls.entry(repository.item.name.to_string()).or_default().push(RepositoryUrl::new(url));
        }
        let targets = || written.pointers.iter().flat_map(|pointer| &pointer.targets);
        let is_named_by_a_remote =
            targets().any(|target| identity.urls_of(target).iter().any(|url| identity.has_url(url)));
        identity.add_bootstraps(scan, written, is_named_by_a_remote);
        if targets().any(|target| identity.has(target)) {
            return identity;
        }
        // Nothing is known to point here. If all pointers name one repository, and no remote speaks against it, it
        // is this one.
        let urls = BTreeSet::from_iter(targets().flat_map(|target| identity.urls_of(target)));
        let unseen = BTreeSet::from_iter(targets().filter_map(|target| match &target.source {
            TargetSource::Flux(it) if it.kind == "GitRepository" && identity.urls_of(target).is_empty() => {
                Some(it.name.clone())
            }
            _ => None,
        }));
        if unseen.len() == 1 {
            identity.sources.extend(unseen);
        } else if urls.len() == 1 && remote_urls.is_empty() {
            identity.urls.extend(urls);
        }
        identity
    }

    /// A bootstrap applies the very file that holds it. It then names this repository, even in a fork or a mirror.
    fn add_bootstraps(&mut self, scan: &Scan, written: &Written, is_named_by_a_remote: bool) {
        let graph = written.graph(scan, |_| true);
        for (index, pointer) in written.pointers.iter().enumerate() {
            let (name, item) = (pointer.object.item.name.to_string(), &pointer.object.item);
            if let Some(url) = &pointer.instance_url {
                if graph.is_in_a_circle(index) || self.urls.is_empty() {
                    self.urls.insert(RepositoryUrl::new(url));
                }
                if url.is_empty() || url.contains("${") || self.has_url(&RepositoryUrl::new(url)) {
                    self.sources.insert(name);
                }
            } else if pointer.is_flux() && pointer.looks_like_a_bootstrap() && graph.applies_itself(index) {
                let beside = written.repositories.iter().filter(|(it, _)| it.item.name == item.name);
                self.urls.extend(Vec::from_iter(beside.map(|(_, url)| RepositoryUrl::new(url))));
                self.sources.insert(name);
            } else if !pointer.is_flux() && !is_named_by_a_remote {
                // Every repository has a root, so that folder says nothing.
                let holds_it = |target: &&Target| {
                    let folder = target.folder.as_ref().filter(|folder| !folder.as_os_str().is_empty());
                    folder.zip(pointer.path.as_ref()).is_some_and(|(folder, path)| path.starts_with(folder))
                };
                let urls =
                    Vec::from_iter(pointer.targets.iter().filter(holds_it).flat_map(|target| self.urls_of(target)));
                self.urls.extend(urls);
            }
        }
    }

    fn urls_of(&self, target: &Target) -> Vec<RepositoryUrl> {
        match &target.source {
            TargetSource::Url(url) => vec![RepositoryUrl::new(url)],
            TargetSource::Flux(it) if it.kind == "GitRepository" => {
                self.written_urls.get(&it.name).cloned().unwrap_or_default()
            }
            TargetSource::Flux(_) => Vec::new(),
        }
    }

    pub fn has_url(&self, url: &RepositoryUrl) -> bool {
        self.urls.contains(url)
    }

    /// For a source whose URL is not among the files, or is not that of a git repository.
    pub fn has_source(&self, source: &SourceRef) -> bool {
        source.kind != "HelmRepository" && self.sources.contains(&source.name)
    }

    pub fn has(&self, target: &Target) -> bool {
        match (&target.source, &self.urls_of(target)[..]) {
            (TargetSource::Flux(source), []) => self.has_source(source),
            (_, urls) => urls.iter().any(|url| self.has_url(url)),
        }
    }
}
