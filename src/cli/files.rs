//! The flags that name manifests, and the reading of both revisions.

use crate::api::Key;
use crate::engine::Live;
use crate::input::{Checkout, Kustomize, Manifests, Paths, Reader};
use crate::settings::Settings;
use anyhow::{Context, Result, bail};
use futures::FutureExt;
use globset::{Glob, GlobBuilder, GlobSetBuilder};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(next_help_heading = "Files", group = clap::ArgGroup::new("manifests").multiple(true))]
pub struct FileArgs {
    /// As if these manifests were applied: a file, a folder, or - (repeatable)
    #[arg(short = 'f', long = "filename", group = "manifests", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// As -f, for the kustomization in this folder and no other (repeatable)
    #[arg(short, long, group = "manifests", value_name = "FOLDER")]
    kustomize: Vec<PathBuf>,
    /// Take the cluster to be empty, and use no kubeconfig or credentials
    #[arg(long, requires = "manifests")]
    pub offline: bool,
    /// The namespace of manifests and resources that name none; `access` also lists no other
    #[arg(short, long)]
    pub namespace: Option<String>,
    /// Leave out the files and folders that match (repeatable)
    #[arg(long, value_parser = parse_glob, value_name = "GLOB")]
    exclude: Vec<Glob>,
    /// The value of a variable, as Flux would substitute it (repeatable)
    #[arg(long, value_parser = parse_variable, value_name = "NAME=VALUE")]
    set: Vec<(String, String)>,
    /// Let kustomize fetch what the files refer to on the network
    #[arg(long)]
    allow_remote: bool,
}

/// It may match from any folder on.
fn parse_glob(text: &str) -> Result<Glob, globset::Error> {
    let pattern = text.trim_start_matches("./").trim_matches('/');
    GlobBuilder::new(&format!("**/{pattern}")).literal_separator(true).build()
}

fn parse_variable(text: &str) -> Result<(String, String), &'static str> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| is_name(name))
        .ok_or("write NAME=VALUE, with letters, digits and _ in the name")?;
    Ok((name.to_owned(), value.replace('\n', "")))
}

/// `--base`.
#[derive(Default)]
pub struct Base {
    paths: Paths,
    pub checkout: Option<Checkout>,
    is_given: bool,
}

impl FileArgs {
    pub fn are_given(&self) -> bool {
        !self.files.is_empty() || !self.kustomize.is_empty()
    }

    pub fn base(&self, given: &[PathBuf]) -> Result<Base> {
        let Some(revision) = given.iter().find_map(|path| path.to_str()?.strip_prefix("git:")) else {
            // Beside -k alone, the base is built too.
            let is_built = |path: &&PathBuf| self.files.is_empty() && path.is_dir();
            let (built, any): (Vec<_>, Vec<_>) = given.iter().partition(is_built);
            let paths = Paths { any: any.into_iter().cloned().collect(), built: built.into_iter().cloned().collect() };
            return Ok(Base { paths, checkout: None, is_given: !given.is_empty() });
        };
        if given.len() > 1 {
            bail!("--base git:{revision} takes the paths of -f and -k, so give no other --base");
        }
        if self.files.iter().any(|path| path == Path::new("-")) {
            bail!(
                "--base git:{revision} has no earlier version of standard input; render that revision to a file for --base"
            );
        }
        let checkout = Checkout::new(revision, &[&self.files[..], &self.kustomize].concat())
            .with_context(|| format!("--base git:{revision}"))?;
        let then = |paths: &[PathBuf]| {
            Vec::from_iter(paths.iter().filter_map(|path| checkout.place_of(path)).filter(|path| path.exists()))
        };
        let (built, unbuilt): (Vec<_>, Vec<_>) =
            then(&self.kustomize).into_iter().partition(|path| crate::input::has_kustomization(path));
        let paths = Paths { any: [then(&self.files), unbuilt].concat(), built };
        Ok(Base { paths, checkout: Some(checkout), is_given: true })
    }

    /// The files, and the base if one is given.
    pub async fn read(
        &self,
        base: &Base,
        settings: &Settings,
        live: Option<&Live>,
    ) -> Result<(Manifests, Option<Manifests>)> {
        let of_context = live.map(|live| live.cluster.config.default_namespace.as_str());
        let mut excluded = GlobSetBuilder::new();
        self.exclude.iter().for_each(|glob| _ = excluded.add(glob.clone()));
        let reader = Reader {
            settings,
            default_namespace: self.namespace.as_deref().or(of_context).unwrap_or("default"),
            excluded: excluded.build().context("--exclude")?,
            set: self.set.iter().map(|(name, value)| (name.clone(), Some(value.clone()))).collect(),
            allows_remote: self.allow_remote,
            fetch: &|key: Key| async move { Some(live?.cluster.get(&key).await.ok()??.to_value()) }.boxed_local(),
            kustomize: Kustomize::new(self.allow_remote),
        };
        let files = reader.read(&Paths { any: self.files.clone(), built: self.kustomize.clone() }, None).await;
        Ok((files, if base.is_given { Some(reader.read(&base.paths, base.checkout.as_ref()).await) } else { None }))
    }
}
