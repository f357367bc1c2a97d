//! Where a Flux pointer takes its files or its chart from.

use super::artifact::{self, Excerpt};
use super::source_ignore::SourceIgnore;
use super::source_ref::SourceRef;
use crate::input::build::{RemoteChart, Stager};
use crate::input::deploy::context::{Context, note_git_source};
use crate::input::deploy::repository::GitRef;
use crate::input::deploy::spec::typed;
use crate::input::deploy::unit::Unit;
use crate::input::document::item::Item;
use crate::input::revision::View;
use crate::json::lenient_text;
use crate::text::or_default;
use serde::Deserialize;
use std::sync::Arc;

/// The spec of a GitRepository, a HelmRepository, an OCIRepository or a HelmChart.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SourceSpec {
    pub url: String,
    #[serde(rename = "ref")]
    reference: Reference,
    ignore: Option<String>,
    recurse_submodules: bool,
    include: Vec<serde_json::Value>,
    sparse_checkout: Vec<String>,
    insecure: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reference {
    #[serde(deserialize_with = "lenient_text")]
    branch: String,
    #[serde(deserialize_with = "lenient_text")]
    tag: String,
    #[serde(deserialize_with = "lenient_text")]
    semver: String,
    name: String,
    #[serde(deserialize_with = "lenient_text")]
    commit: String,
    digest: String,
}

pub struct Source {
    pub reference: SourceRef,
    /// `None` if it is not among the files.
    pub spec: Option<SourceSpec>,
    /// Everything that decides the source's contents, for its digest.
    pub identity: String,
    /// The part of it that the pointer gets, by way of an ExternalArtifact.
    excerpt: Option<Excerpt>,
}

impl SourceSpec {
    /// In the order in which they override one another.
    fn git_ref(&self) -> GitRef {
        let Reference { branch, tag, semver, name, commit, .. } = &self.reference;
        if !commit.is_empty() {
            GitRef::Pinned(commit.clone())
        } else if name.starts_with("refs/heads/") {
            GitRef::branch(name)
        } else if !name.is_empty() {
            GitRef::Pinned(name.clone())
        } else if !semver.is_empty() {
            GitRef::Range(semver.clone())
        } else if !tag.is_empty() {
            GitRef::Pinned(format!("refs/tags/{tag}"))
        } else {
            GitRef::branch(branch)
        }
    }

    /// For a HelmRepository.
    pub fn chart(&self, name: &str, version: &str) -> RemoteChart {
        RemoteChart { is_plain_http: self.insecure, ..RemoteChart::new(&self.url, name, version) }
    }

    /// For an OCIRepository. A tag cannot hold the `+` of a version, and has `_` in its place.
    pub fn chart_in_registry(&self) -> RemoteChart {
        let Reference { tag, semver, digest, .. } = &self.reference;
        let version = or_default(digest, or_default(semver, &tag.replace('_', "+"))).to_owned();
        RemoteChart { is_plain_http: self.insecure, ..RemoteChart::in_registry(&self.url, &version) }
    }
}

impl Source {
    pub fn find(cx: &Context, pointer: (&Unit, &Item), reference: &SourceRef) -> Source {
        let definition = cx.catalog.get(pointer, &reference.kind, &reference.namespace, &reference.name);
        if let Some(generator) = definition.as_ref().map(|it| &it.object.item).filter(|it| artifact::is_generator(it)) {
            return Source::generated(cx, pointer.0, generator, reference);
        }
        let written = definition.map(|it| it.object.item.value()["spec"].take());
        let identity = match &written {
            Some(spec) => format!("{} {} {} {}", spec["url"], spec["ref"], spec["include"], spec["ignore"]),
            None => format!("{}/{}", reference.kind, reference.name),
        };
        let spec = written.and_then(|spec| typed(&spec).ok());
        Source { reference: reference.clone(), spec, identity, excerpt: None }
    }

    fn generated(cx: &Context, unit: &Unit, generator: &Item, reference: &SourceRef) -> Source {
        let identity = generator.value()["spec"].to_string();
        let made = artifact::made_by(generator).into_iter().find(|(name, _)| *name == reference.name);
        let Some(excerpt) = made.and_then(|(_, excerpt)| excerpt) else {
            return Source { reference: reference.clone(), spec: Some(SourceSpec::default()), identity, excerpt: None };
        };
        let whole = Source::find(cx, (unit, generator), &excerpt.source);
        Source { identity: format!("{} {identity}", whole.identity), excerpt: Some(excerpt), ..whole }
    }

    /// Where a pointer's path is among [`Source::files`].
    pub fn path_of(&self, path: &str) -> String {
        self.excerpt.as_ref().map_or_else(|| path.to_owned(), |excerpt| excerpt.path_of(path))
    }

    pub fn title(&self) -> String {
        format!("{}/{}", self.reference.kind, self.reference.name)
    }

    /// The files that it holds. The error is worded to follow the name of a path or a chart.
    pub fn files<'r>(&self, cx: &Context<'_, 'r>, unit: &mut Unit) -> Result<Arc<Stager<'r>>, String> {
        let (repository, is_git) = (cx.repository, self.reference.kind == "GitRepository");
        let (tree, mut ignore) = match &self.spec {
            Some(spec) if is_git => {
                note_git_source(unit, &spec.url, &spec.git_ref());
                if !spec.include.is_empty() {
                    let why = format!("takes files from {}, which includes other repositories", self.title());
                    unit.add_unread(why, &self.identity);
                }
                let ignore = SourceIgnore::new(spec.ignore.as_deref(), &spec.sparse_checkout, spec.recurse_submodules);
                (repository.tree_of(&spec.url, &spec.git_ref())?, ignore)
            }
            _ if repository.identity.has_source(&self.reference) => {
                (repository.tree.clone(), SourceIgnore::new(None, &[], true))
            }
            Some(_) if self.reference.kind == artifact::KIND => {
                let title = self.title();
                return Err(format!(
                    "is in {title}, which is not just whole folders of one GitRepository; use --render"
                ));
            }
            Some(_) => {
                return Err(format!("is in {}, which is not a git repository; plan it where it is made", self.title()));
            }
            None => {
                return Err(format!("is in {}, which is not among the files; give its file to -f too", self.title()));
            }
        };
        if let Some(excerpt) = &self.excerpt {
            ignore.keep_only(&excerpt.folders);
        }
        Ok(repository.stager_hiding(&tree, ignore.rules(), || {
            let files = tree.clone();
            View::hiding(&tree, move |found| ignore.hides(&files, found))
        }))
    }
}
