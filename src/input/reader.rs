//! Reads the files under review, and the revision that they are compared with.

use super::build::{Builder, Charts};
use super::deploy::{Commits, Contents, Deployment, Fetch, Inputs, Reading, Unit, Unread};
use super::document::file::File;
use super::document::load::LoadError;
use super::locate::{self, Given, Located};
use super::markers::{self, Markers};
use super::render::{self, Checkout};
use super::revision::git::{GitError, work_tree_around};
use super::revision::{Exclusions, FileTree, Found, Unreachable, View};
use super::strays::{self, Stray};
use crate::api::Key;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What the flags ask to have read.
#[derive(Clone, Default)]
pub struct Request {
    /// `-f`: files, folders and `-`.
    pub files: Vec<PathBuf>,
    /// `-k`.
    pub kustomizations: Vec<PathBuf>,
    pub render: Option<String>,
    pub base: Base,
    pub charts: Vec<(String, PathBuf)>,
    pub excluded: Exclusions,
    pub set: BTreeMap<String, Option<String>>,
    pub allows_remote: bool,
    pub default_namespace: String,
    /// Files that the caller reads itself, such as the tailnet policy.
    pub read_by_caller: Vec<PathBuf>,
}

#[derive(Clone, Default)]
pub enum Base {
    #[default]
    None,
    Git(String),
    Paths(Vec<PathBuf>),
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("--base git:{0}: {1}")]
    Git(String, GitError),
    #[error(
        "--base git:{0} has no earlier version of standard input; use --render, or render that revision to a file for --base"
    )]
    BaseOfAStream(String),
    #[error("--render: the command failed ({0})")]
    Render(String),
    #[error("--chart {0}={1}: that path {2}")]
    Chart(String, PathBuf, Unreachable),
}

pub struct Revisions {
    pub files: Revision,
    pub base: Option<Revision>,
    /// The titles of the ConfigMaps and Secrets that pointers have read.
    pub used: HashSet<String>,
    /// With `--base git:`.
    base_commit: Option<Arc<FileTree>>,
}

#[derive(Default)]
pub struct Revision {
    pub units: Vec<Arc<Unit>>,
    strays: Vec<Stray>,
}

struct Reader<'a> {
    request: &'a Request,
    builder: Builder,
    commits: Commits,
    fetch: Fetch<'a>,
}

impl Revision {
    /// The files that have changed, hold a marker, and were used by nothing. Without a base, every file is new.
    pub fn unread_files(&self, markers: &Markers) -> Vec<Unread> {
        strays::unread(&self.strays, markers)
    }
}

impl Request {
    fn given(&self) -> Vec<Given> {
        let given = |is_built| move |path: &PathBuf| Given { path: path.clone(), is_built };
        self.files.iter().map(given(false)).chain(self.kustomizations.iter().map(given(true))).collect()
    }
}

impl Revisions {
    /// It blocks, and uses every core. `fetch` reads a ConfigMap from the cluster, if there is one to ask.
    pub fn read(request: &Request, fetch: &(dyn Fn(&Key) -> Option<Value> + Sync)) -> Result<Revisions, ReadError> {
        let reader =
            Reader { request, builder: Builder::new(request.allows_remote), commits: Commits::default(), fetch };
        let revisions = reader.read_both();
        reader.builder.finish();
        revisions
    }

    /// A file of the work tree as the base has it. The outer `None` says that the base cannot tell, and the inner one
    /// that the file did not exist.
    pub fn file_in_base(&self, path: &Path) -> Option<Option<Result<String, LoadError>>> {
        let (commit, path) = (self.base_commit.as_ref()?, locate::absolute(path));
        match commit.find(Path::new(""), path.strip_prefix(commit.root()?).ok()?) {
            Ok(Found::File(path)) => Some(Some(commit.read(&path).and_then(|file| file.content.text()))),
            Ok(Found::Folder(_)) | Err(Unreachable::NotFound) => Some(None),
            Err(_) => None,
        }
    }
}

impl Reader<'_> {
    fn read_both(&self) -> Result<Revisions, ReadError> {
        let request = self.request;
        if let Base::Git(revision) = &request.base
            && request.files.iter().any(|path| path == Path::new("-"))
        {
            return Err(ReadError::BaseOfAStream(revision.clone()));
        }
        let mut located = Located::of(&request.given(), |_| None);
        if let Some(command) = &request.render {
            let output = render::run(command, &locate::here()).map_err(|why| ReadError::Render(why.cause()))?;
            located.add_stream(render::NAME, output);
        }
        let base_commit = self.base_commit(&located)?;
        let read_base = || match (&request.base, &base_commit) {
            (Base::Git(revision), Some(commit)) => self.read_commit(&located, revision, commit).map(Some),
            (Base::Paths(paths), _) => self.read_copies(&located, paths).map(Some),
            _ => Ok(None),
        };
        let (files, base) = super::parallel::both(|| self.deployment(&located, None), read_base);
        let (mut files, mut base) = (files?, base?);
        super::switches::mark_idle(&mut files, base.as_mut());
        // A ConfigMap or Secret that either revision uses is understood, so it is not unread in the revision that does
        // not use it.
        let mut used = std::mem::take(&mut files.used);
        used.extend(base.iter_mut().flat_map(|base| std::mem::take(&mut base.used)));
        let commit = base_commit.as_deref();
        let files = self.revision(files, commit, &[]);
        let base = base.map(|base| self.revision(base, commit, &files.units));
        Ok(Revisions { files, base, used, base_commit })
    }

    fn base_commit(&self, located: &Located) -> Result<Option<Arc<FileTree>>, ReadError> {
        let Base::Git(revision) = &self.request.base else { return Ok(None) };
        let failed = |error| ReadError::Git(revision.clone(), error);
        let mut paths = Vec::from_iter(self.request.given().into_iter().map(|given| given.path));
        paths.extend(self.request.render.as_ref().map(|_| PathBuf::from(".")));
        let mut roots = Vec::new();
        for path in paths {
            let root = work_tree_around(&locate::absolute(&path)).map(Path::to_owned);
            roots.push(root.ok_or_else(|| failed(GitError::NoRepository(path)))?);
        }
        roots.dedup();
        let [root] = &roots[..] else { return Err(failed(GitError::Several)) };
        let known = located.repositories.iter().map(|it| it.tree.clone()).find(|tree| tree.root() == Some(root));
        known.unwrap_or_else(|| FileTree::on_disk(root, Vec::new())).at_revision(revision).map(Some).map_err(failed)
    }

    fn read_commit(&self, files: &Located, revision: &str, commit: &Arc<FileTree>) -> Result<Deployment, ReadError> {
        let remote_urls = files.repositories.first().map(|it| it.remote_urls.clone()).unwrap_or_default();
        let mut inputs = locate::in_revision(&self.request.given(), commit, remote_urls);
        let mut failure = None;
        if let Some(command) = &self.request.render {
            let checkout = Checkout::of(commit).map_err(|error| ReadError::Git(revision.to_owned(), error))?;
            if checkout.here.is_dir() {
                failure = add_rendered(&mut inputs, command, &checkout.here, &format!("{revision}:"));
            }
        }
        let mut deployment =
            self.deployment(&Located { repositories: vec![inputs], diagnostics: Vec::new() }, Some(commit))?;
        deployment.units.extend(failure);
        Ok(deployment)
    }

    /// A base path that ends like an input's path is assumed to be in a copy of that input's repository.
    fn read_copies(&self, files: &Located, paths: &[PathBuf]) -> Result<Deployment, ReadError> {
        let originals =
            Vec::from_iter(files.repositories.iter().flat_map(|it| it.folders.iter().chain(&it.kustomizations)));
        let root_of = |copy: &Path| {
            let original = originals
                .iter()
                .find(|original| copy.is_dir() && (original.as_os_str().is_empty() || copy.ends_with(original)))?;
            let has_a_root = files
                .repositories
                .iter()
                .any(|it| it.tree.root().is_some_and(|root| locate::known_root(root).as_deref() == Some(root)));
            copy.ancestors().nth(original.components().count()).filter(|_| has_a_root).map(Path::to_owned)
        };
        let command = self.request.render.as_ref();
        let (rendered, read): (Vec<_>, Vec<_>) = paths.iter().partition(|path| command.is_some() && path.is_dir());
        // Beside -k alone, the base is built too.
        let given =
            |path: &PathBuf| Given { path: path.clone(), is_built: self.request.files.is_empty() && path.is_dir() };
        let mut located = Located::of(&Vec::from_iter(read.into_iter().map(given)), root_of);
        let mut failures = Vec::new();
        for (folder, command) in rendered.into_iter().zip(command.into_iter().cycle()) {
            let mut inputs = Inputs::new(FileTree::on_disk(&locate::absolute(folder), Vec::new()), Vec::new());
            failures.extend(add_rendered(&mut inputs, command, folder, &format!("{}:", folder.display())));
            located.repositories.push(inputs);
        }
        for inputs in &mut located.repositories {
            inputs.remote_urls = files.repositories.iter().flat_map(|it| it.remote_urls.clone()).collect();
        }
        let mut deployment = self.deployment(&located, None)?;
        deployment.units.extend(failures);
        Ok(deployment)
    }

    fn deployment(&self, located: &Located, commit: Option<&Arc<FileTree>>) -> Result<Deployment, ReadError> {
        let request = self.request;
        let mut deployment = Deployment::default();
        deployment.units.push(Unit { diagnostics: located.diagnostics.clone(), ..Unit::default() });
        for inputs in &located.repositories {
            let charts = Charts::new(&self.builder, self.given_charts(commit.unwrap_or(&inputs.tree))?);
            let reading = Reading {
                charts: &charts,
                commits: &self.commits,
                excluded: &request.excluded,
                default_namespace: &request.default_namespace,
                set: &request.set,
                fetch: self.fetch,
            };
            reading.read(inputs, &mut deployment);
        }
        Ok(deployment)
    }

    /// A chart inside the repository is taken from the revision that is read, so that a change to it shows.
    fn given_charts(&self, tree: &Arc<FileTree>) -> Result<HashMap<String, (View, Found)>, ReadError> {
        let (everything, root) = (FileTree::on_disk(Path::new("/"), Vec::new()), Path::new(""));
        let mut given = HashMap::new();
        for (name, written) in &self.request.charts {
            let path = locate::absolute(written);
            let in_tree = |tree: &Arc<FileTree>| {
                let within = tree.root().and_then(|it| path.strip_prefix(it).ok()).ok_or(Unreachable::Outside)?;
                Ok((View::of(tree), tree.find(root, within)?))
            };
            let found = in_tree(tree).or_else(|_: Unreachable| in_tree(&everything));
            given.insert(name.clone(), found.map_err(|why| ReadError::Chart(name.clone(), written.clone(), why))?);
        }
        Ok(given)
    }

    /// A file of the base that the `later` units use is judged by what it gives there.
    fn revision(&self, deployment: Deployment, base_commit: Option<&FileTree>, later: &[Arc<Unit>]) -> Revision {
        let Deployment { units, files, .. } = deployment;
        let inputs = units
            .iter()
            .chain(later.iter().map(Arc::as_ref))
            .flat_map(|unit| &unit.inputs)
            .filter_map(|file| file.path.as_deref());
        let by_caller = Vec::from_iter(self.request.read_by_caller.iter().map(|path| locate::absolute(path)));
        let accounted = HashSet::<&Path>::from_iter(inputs.chain(by_caller.iter().map(PathBuf::as_path)));
        let cache = self.builder.cache_folder().map(locate::absolute);
        let mut strays = Vec::new();
        for (tree, path, relative) in files {
            let whole = tree.root().unwrap_or(Path::new("")).join(&path);
            let is_accounted_for = base_commit.is_some_and(|commit| commit.is_same_in_work_tree(&path))
                || accounted.contains(whole.as_path())
                || markers::is_prose(&path)
                || cache.as_ref().is_some_and(|cache| whole.starts_with(cache))
                || path.ancestors().any(|path| tree.is_ignored_by_git(path));
            if !is_accounted_for {
                strays.push(Stray { tree, path, relative });
            }
        }
        Revision { units: units.into_iter().map(Arc::new).collect(), strays }
    }
}

/// The command may not have worked in an earlier revision, which nobody can mend any more. That is then unread.
fn add_rendered(inputs: &mut Inputs, command: &str, folder: &Path, prefix: &str) -> Option<Unit> {
    match render::run(command, folder) {
        Ok(output) => {
            let content = super::document::content::Content::new(output);
            inputs.streams.push(File::in_revision(prefix, render::NAME, None, content));
            None
        }
        Err(why) => {
            let unread = Unread::new("the command of --render", format!("failed ({})", why.cause()), "");
            Some(Unit { unread: vec![unread.always().holding(Contents::Nothing)], ..Unit::default() })
        }
    }
}
