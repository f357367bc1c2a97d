//! The ExternalArtifacts that an ArtifactGenerator cuts out of a git repository.

use super::source_ref::SourceRef;
use crate::input::deploy::spec::typed;
use crate::input::document::item::Item;
use serde::Deserialize;

pub const KIND: &str = "ExternalArtifact";

#[derive(Default, Deserialize)]
#[serde(default)]
struct GeneratorSpec {
    sources: Vec<Aliased>,
    artifacts: Vec<ArtifactSpec>,
}

#[derive(Deserialize)]
struct Aliased {
    alias: String,
    #[serde(flatten)]
    source: SourceRef,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ArtifactSpec {
    name: String,
    copy: Vec<CopyStep>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CopyStep {
    from: String,
    to: String,
    exclude: Vec<String>,
    strategy: String,
}

/// An artifact made of whole folders of one source, in their original layout.
#[derive(Clone)]
pub struct Excerpt {
    pub source: SourceRef,
    /// The source's folder that becomes the artifact's top. Empty, or with a slash at its end.
    pub top: String,
    /// As the source names them.
    pub folders: Vec<String>,
}

pub fn is_generator(item: &Item) -> bool {
    item.is("source.extensions.fluxcd.io", "ArtifactGenerator")
}

/// Each artifact of a generator by its name, with `None` if it is put together in another way than an excerpt.
pub fn made_by(generator: &Item) -> Vec<(String, Option<Excerpt>)> {
    let spec: GeneratorSpec = typed(&generator.value()["spec"]).unwrap_or_default();
    spec.artifacts.iter().map(|artifact| (artifact.name.clone(), Excerpt::of(&spec.sources, &artifact.copy))).collect()
}

impl CopyStep {
    /// For a step such as `@repo/apps/web/**` to `@artifact/web/`: `repo`, `apps/web/` and `apps/`.
    fn alias_folder_and_top(&self) -> Option<(&str, &str, &str)> {
        let (alias, pattern) = self.from.strip_prefix('@')?.split_once('/')?;
        let folder = pattern.strip_suffix("**")?;
        let top = folder.strip_suffix(self.to.strip_prefix("@artifact/")?)?;
        let is_a_folder = |path: &str| (path.is_empty() || path.ends_with('/')) && !path.contains(['*', '?', '[', '{']);
        let copies_all = self.exclude.is_empty() && matches!(self.strategy.as_str(), "" | "Overwrite");
        (is_a_folder(folder) && is_a_folder(top) && copies_all).then_some((alias, folder, top))
    }
}

impl Excerpt {
    fn of(sources: &[Aliased], steps: &[CopyStep]) -> Option<Excerpt> {
        let (alias, _, top) = steps.first()?.alias_folder_and_top()?;
        let mut folders = Vec::new();
        for step in steps {
            let (own_alias, folder, own_top) = step.alias_folder_and_top()?;
            if (own_alias, own_top) != (alias, top) {
                return None;
            }
            folders.push(folder.to_owned());
        }
        let source = sources.iter().find(|it| it.alias == alias && it.source.kind == "GitRepository")?.source.clone();
        Some(Excerpt { source, top: top.to_owned(), folders })
    }

    /// Where a path in the artifact is in its source.
    pub fn path_of(&self, path: &str) -> String {
        format!("{}{}", self.top, path.trim_start_matches('/'))
    }
}
