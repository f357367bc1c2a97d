//! Paths with wildcards, or with parts that only a live system knows.

use crate::input::document::file::File;
use crate::input::revision::{Found, View};
use globset::{GlobBuilder, GlobMatcher};
use regex::Regex;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

pub struct Pattern {
    matcher: Option<GlobMatcher>,
    /// The steps before the first wildcard.
    pub start: PathBuf,
    /// `None` if a wildcard can stand for several steps.
    depth: Option<usize>,
}

impl Pattern {
    /// A `*` stays within one step.
    pub fn by_step(text: &str) -> Pattern {
        Pattern::new(text, true)
    }

    /// A `*` can stand for several steps.
    pub fn greedy(text: &str) -> Pattern {
        Pattern::new(text, false)
    }

    fn new(text: &str, stays_in_step: bool) -> Pattern {
        static UNKNOWN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\$\{[^}]*\}|\{\{.*?\}\})+").expect("the pattern is fixed"));
        let text = UNKNOWN.replace_all(text.trim_start_matches("./").trim_matches('/'), "*");
        let glob = GlobBuilder::new(&text).literal_separator(stays_in_step).build();
        let start = text.split('/').take_while(|step| !step.contains(['*', '?', '[', '{'])).collect();
        let depth = (stays_in_step && !text.contains("**")).then(|| text.split('/').count());
        Pattern { matcher: glob.ok().map(|glob| glob.compile_matcher()), start, depth }
    }

    pub fn matches(&self, path: &Path) -> bool {
        self.matcher.as_ref().is_some_and(|matcher| matcher.is_match(path))
    }

    /// Each match below `folder`, with its path from there.
    pub fn find(&self, view: &View, folder: &Path) -> Vec<(PathBuf, Found)> {
        let Ok(start) = view.find(folder, &self.start) else { return Vec::new() };
        let mut matches = Vec::new();
        if self.matches(&self.start) {
            matches.push((self.start.clone(), start.clone()));
        }
        if let Found::Folder(start) = start {
            view.walk(&start, &mut |path, found| {
                let path = self.start.join(path);
                let goes_deeper = self.depth.is_none_or(|depth| path.components().count() < depth);
                if let Ok(found) = found
                    && self.matches(&path)
                {
                    matches.push((path, found.clone()));
                }
                goes_deeper
            });
        }
        matches.sort_by(|(one, _), (other, _)| one.cmp(other));
        matches
    }

    /// The files that match, and all those in the folders that do.
    pub fn files(&self, view: &View, folder: &Path) -> Vec<Arc<File>> {
        let files = |(_, found): (PathBuf, Found)| match found {
            Found::File(path) => view.tree.read(&path).into_iter().collect(),
            Found::Folder(path) => view.files_below(&path),
        };
        self.find(view, folder).into_iter().flat_map(files).collect()
    }
}

/// Changes when one of the files does, unless that is prose.
pub fn digest_of(files: &[Arc<File>]) -> String {
    let inputs = files.iter().filter(|file| !crate::input::markers::is_prose(Path::new(&file.name)));
    inputs.map(|file| format!("{} {} ", file.name_in_revision(), file.content.digest())).collect()
}
