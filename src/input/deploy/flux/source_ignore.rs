//! The files that Flux leaves out when it fetches a git repository.

use crate::input::parallel::Memo;
use crate::input::revision::{FileTree, Found};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const FILE_NAME: &str = ".sourceignore";
const ALWAYS: &str = ".gitignore .gitmodules .gitattributes";
/// A GitRepository's own `ignore` takes the place of these.
const BY_DEFAULT: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml \
    .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml .goreleaser.yml \
    .sops.yaml .flux.yaml";

pub struct SourceIgnore {
    of_source: Option<String>,
    /// A file must lie in a folder of each of these lists.
    kept_folders: Vec<Vec<PathBuf>>,
    has_submodules: bool,
    lists: Memo<List, Option<Arc<Gitignore>>>,
}

#[derive(PartialEq, Eq, Hash)]
enum List {
    OfSource,
    InFolder(PathBuf),
    Fixed,
}

fn compiled<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Arc<Gitignore>> {
    let mut builder = GitignoreBuilder::new("");
    for line in lines {
        // As in git, a line that is no pattern matches nothing.
        let _ = builder.add_line(None, line);
    }
    builder.build().ok().map(Arc::new)
}

impl SourceIgnore {
    pub fn new(of_source: Option<&str>, sparse_folders: &[String], has_submodules: bool) -> SourceIgnore {
        let (of_source, kept_folders) = (of_source.map(str::to_owned), Vec::new());
        let mut ignore = SourceIgnore { of_source, kept_folders, has_submodules, lists: Memo::default() };
        if !sparse_folders.is_empty() {
            ignore.keep_only(sparse_folders);
        }
        ignore
    }

    pub fn keep_only(&mut self, folders: &[String]) {
        let from_the_root = |folder: &String| folder.trim_start_matches("./").trim_start_matches('/').into();
        self.kept_folders.push(folders.iter().map(from_the_root).collect());
    }

    pub fn rules(&self) -> String {
        format!("{:?} {:?} {}", self.of_source, self.kept_folders, self.has_submodules)
    }

    /// Flux decides file by file, so a later pattern can bring a file back from an ignored folder. A folder is thus
    /// never ignored itself, and may just be empty.
    pub fn hides(&self, tree: &FileTree, found: &Found) -> bool {
        if !self.has_submodules && found.path().ancestors().any(|folder| tree.is_submodule(folder)) {
            return true;
        }
        let Found::File(path) = found else { return false };
        if !self.kept_folders.iter().all(|folders| folders.iter().any(|folder| path.starts_with(folder))) {
            return true;
        }
        let root = Path::new("");
        let nearest_first = path.ancestors().skip(1).map(|folder| (List::InFolder(folder.to_owned()), folder));
        for (list, folder) in [(List::OfSource, root)].into_iter().chain(nearest_first).chain([(List::Fixed, root)]) {
            let Some(patterns) = self.patterns(tree, list) else { continue };
            let decision = patterns.matched_path_or_any_parents(path.strip_prefix(folder).unwrap_or(path), false);
            if !decision.is_none() {
                return decision.is_ignore();
            }
        }
        false
    }

    fn patterns(&self, tree: &FileTree, list: List) -> Option<Arc<Gitignore>> {
        match &list {
            List::OfSource => {
                let text = self.of_source.as_ref()?;
                self.lists.get(list, || compiled(text.lines()))
            }
            List::InFolder(folder) => {
                let folder = folder.clone();
                self.lists.get(list, || compiled(tree.read(&tree.file_in(&folder, FILE_NAME)?).ok()?.text().lines()))
            }
            List::Fixed => {
                let defaults = if self.of_source.is_some() { "" } else { BY_DEFAULT };
                self.lists.get(list, || compiled(ALWAYS.split_whitespace().chain(defaults.split_whitespace())))
            }
        }
    }
}
