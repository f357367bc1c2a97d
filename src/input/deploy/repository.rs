//! One revision of the repository under review, and the other commits and repositories that its pointers name.

use super::identity::Identity;
use crate::input::build::scratch::Scratch;
use crate::input::build::{Charts, Stager, process};
use crate::input::parallel::{Memo, lock};
use crate::input::revision::git::Git;
use crate::input::revision::url::RepositoryUrl;
use crate::input::revision::{Exclusions, FileTree, View};
use crate::text::{cut, without_secrets};
use std::sync::{Arc, Mutex};

/// What a pointer asks for of a git repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GitRef {
    /// The branch that pull requests are merged into.
    Main,
    Branch(String),
    /// A tag or a commit.
    Pinned(String),
    /// A range of tags.
    Range(String),
}

impl GitRef {
    pub fn branch(name: &str) -> GitRef {
        match name.strip_prefix("refs/heads/").unwrap_or(name) {
            "" | "HEAD" | "main" | "master" => GitRef::Main,
            name => GitRef::Branch(name.to_owned()),
        }
    }

    /// For a name that may be a branch, a tag, a commit or a range.
    pub fn guessed(name: &str, is_a_tag: impl FnOnce() -> bool) -> GitRef {
        let is_commit = name.len() >= 7 && name.chars().all(|c| c.is_ascii_hexdigit());
        let is_version = name.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()) && name.contains('.');
        match GitRef::branch(name) {
            GitRef::Main => GitRef::Main,
            _ if name.contains(['*', '^', '~', '<', '>', ' ']) || name.ends_with(".x") => {
                GitRef::Range(name.to_owned())
            }
            _ if is_commit || is_version || name.starts_with("refs/tags/") || is_a_tag() => {
                GitRef::Pinned(name.to_owned())
            }
            branch => branch,
        }
    }
}

/// The commits that pointers name, read once for both revisions.
#[derive(Default)]
pub struct Commits {
    trees: Memo<(Option<RepositoryUrl>, GitRef), Result<Arc<FileTree>, String>>,
    clones: Mutex<Vec<Scratch>>,
}

pub struct Repository<'a> {
    pub tree: Arc<FileTree>,
    pub identity: Identity,
    pub charts: &'a Charts<'a>,
    pub excluded: &'a Exclusions,
    commits: &'a Commits,
    /// Keyed by the memory address of the tree, and by the rules that hide files in it.
    stagers: Memo<(usize, Option<String>), Arc<Stager<'a>>>,
}

impl<'a> Repository<'a> {
    pub fn new(
        tree: &Arc<FileTree>,
        identity: Identity,
        charts: &'a Charts<'a>,
        excluded: &'a Exclusions,
        commits: &'a Commits,
    ) -> Repository<'a> {
        Repository { tree: tree.clone(), identity, charts, excluded, commits, stagers: Memo::default() }
    }

    /// With every file of `tree` in view.
    pub fn stager(&self, tree: &Arc<FileTree>) -> Arc<Stager<'a>> {
        self.stagers.get((Arc::as_ptr(tree) as usize, None), || {
            Arc::new(Stager::new(View::of(tree), self.charts, self.excluded))
        })
    }

    /// `rules` tells `view` from other views of the same tree.
    pub fn stager_hiding(&self, tree: &Arc<FileTree>, rules: String, view: impl FnOnce() -> View) -> Arc<Stager<'a>> {
        self.stagers.get((Arc::as_ptr(tree) as usize, Some(rules)), || {
            Arc::new(Stager::new(view(), self.charts, self.excluded))
        })
    }

    pub fn has_tag(&self, name: &str) -> bool {
        self.own_commit(&format!("refs/tags/{name}")).is_ok()
    }

    /// The files under review stand for any branch of this repository, since they may be merged into any. The error
    /// completes the name of a path or a chart.
    pub fn tree_of(&self, url: &str, reference: &GitRef) -> Result<Arc<FileTree>, String> {
        let (address, shown) = (RepositoryUrl::new(url), without_secrets(cut(url, 200)));
        let allows_remote = self.charts.builder.allows_remote;
        match reference {
            GitRef::Range(range) => Err(format!("is at whichever tag of {shown} matches {range}; name one tag")),
            GitRef::Main | GitRef::Branch(_) if self.identity.has_url(&address) => Ok(self.tree.clone()),
            GitRef::Pinned(name) if self.identity.has_url(&address) => match self.own_commit(name) {
                Err(_) if allows_remote => self.commits.fetch(url, reference),
                found => found,
            },
            _ if allows_remote => self.commits.fetch(url, reference),
            _ => Err(format!(
                "is in another repository, {shown}; pass --allow-remote, or `git remote add` it if it is this one"
            )),
        }
    }

    pub fn own_commit(&self, name: &str) -> Result<Arc<FileTree>, String> {
        self.commits.trees.get((None, GitRef::Pinned(name.to_owned())), || {
            let tree = self.tree.root().and_then(|root| FileTree::of_commit(Git::at(root), name, name).ok());
            tree.ok_or_else(|| format!("is at {}, which this clone lacks; fetch it first", cut(name, 100)))
        })
    }
}

impl Commits {
    /// git gets none of the user's settings or credentials, since the address may be a stranger's choice.
    fn fetch(&self, url: &str, reference: &GitRef) -> Result<Arc<FileTree>, String> {
        let (GitRef::Branch(name) | GitRef::Pinned(name) | GitRef::Range(name)) = reference else {
            return self.fetch(url, &GitRef::Branch("HEAD".into()));
        };
        let shown = without_secrets(cut(url, 200));
        let fetch = || -> Option<Arc<FileTree>> {
            let (scratch, program) = (Scratch::new().ok()?, process::on_path("git")?);
            for arguments in
                [&["init", "--quiet", "--bare"][..], &["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, name]]
            {
                let mut git = process::isolated(&program);
                process::allow_network(&mut git);
                process::run(git.current_dir(scratch.path()).args(arguments)).ok()?;
            }
            let tree = FileTree::of_commit(Git::at(scratch.path()), "FETCH_HEAD", &shown).ok();
            lock(&self.clones).push(scratch);
            tree
        };
        self.trees.get((Some(RepositoryUrl::new(url)), reference.clone()), || {
            fetch().ok_or_else(|| {
                format!("is in {shown}, which cannot be fetched over HTTPS without a login; plan it there")
            })
        })
    }
}
