//! From the paths on the command line to manifests.

use super::kustomize::Kustomize;
use super::loader::{Fetch, Loaded, Loader};
use super::manifests::{Manifests, Namespaces};
use super::repository::{Checkout, Repository};
use super::staging::Stage;
use super::variables::Variables;
use super::words::Words;
use super::{files, kustomization};
use crate::settings::Settings;
use globset::GlobSet;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Paths {
    /// Files, folders and `-`.
    pub any: Vec<PathBuf>,
    /// Folders whose kustomization alone counts.
    pub built: Vec<PathBuf>,
}

pub struct Reader<'a> {
    pub settings: &'a Settings,
    pub default_namespace: &'a str,
    pub excluded: GlobSet,
    pub set: Variables,
    pub allows_remote: bool,
    pub fetch: Fetch<'a>,
    /// Shared by both revisions, so that what is the same in both is built once.
    pub kustomize: Kustomize,
}

/// The inputs that are in one repository.
struct Group {
    repository: Repository,
    trees: Vec<PathBuf>,
    built: Vec<PathBuf>,
    files: Vec<(PathBuf, PathBuf)>,
}

impl Reader<'_> {
    /// With a `checkout`, the paths are in it.
    pub async fn read(&self, paths: &Paths, checkout: Option<&Checkout>) -> Manifests {
        let (words, mut loaded) = (Words::new(self.settings), Loaded::default());
        loaded.values.set.clone_from(&self.set);
        let around = |folder: &Path| {
            checkout.map_or_else(|| Repository::around(folder, &self.excluded), |it| it.repository(&self.excluded))
        };
        let mut groups: Vec<Group> = Vec::new();
        for (path, is_built) in
            paths.any.iter().map(|path| (path, false)).chain(paths.built.iter().map(|path| (path, true)))
        {
            let is_a_kustomization =
                kustomization::FILE_NAMES.iter().any(|name| path.ends_with(name)) && path.is_file();
            let real = path.canonicalize().ok().filter(|_| path != Path::new("-")).unwrap_or_default();
            let folder = if real.is_dir() { real.clone() } else { real.parent().map_or_else(here, Path::to_owned) };
            if is_built && kustomization::file_in(&folder).filter(|_| real.exists()).is_none() {
                let why = std::io::Error::other("-k needs a folder with a kustomization; use -f for other files");
                loaded.add_named(path.display().to_string(), Err(why.into()), false, &words);
                continue;
            }
            let repository = around(&folder);
            let place =
                groups.iter().position(|group| group.repository.root == repository.root).unwrap_or(groups.len());
            if place == groups.len() {
                groups.push(Group { repository, trees: Vec::new(), built: Vec::new(), files: Vec::new() });
            }
            match (is_built || is_a_kustomization, real.is_dir()) {
                (true, _) => groups[place].built.push(folder),
                (false, true) => groups[place].trees.push(folder),
                (false, false) => groups[place].files.push((path.clone(), real)),
            }
        }
        for Group { repository, trees, built, files } in groups {
            let first = loaded.units.len();
            for (path, real) in &files {
                if path == Path::new("-") {
                    let text = files::read_bytes(std::io::stdin().lock()).and_then(|bytes| files::decode(&bytes));
                    loaded.add_named("(standard input)".into(), text, true, &words);
                } else {
                    let name = if checkout.is_some() { repository.name_of(real) } else { path.display().to_string() };
                    loaded.add_named(name, files::read_text(path), !real.is_file(), &words);
                }
            }
            let loader = Loader {
                loaded: &mut loaded,
                stage: Stage::new(&self.kustomize, repository.clone(), self.allows_remote, &words),
                repository,
                kustomize: &self.kustomize,
                words: &words,
                default_namespace: self.default_namespace,
                fetch: &|key| (self.fetch)(key),
                progress: Default::default(),
            };
            let named_files = Vec::from_iter(files.into_iter().map(|(_, real)| real).filter(|real| real.is_file()));
            loader.load(first, &trees, &built, &named_files).await;
        }
        Manifests::of(
            loaded,
            &Namespaces { default: self.default_namespace, operator: &self.settings.namespace },
            &words,
        )
    }
}

fn here() -> PathBuf {
    std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default()
}
