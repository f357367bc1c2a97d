//! The flags that name manifests.

use crate::input::{Base, Exclusions, Request};
use anyhow::{Context, Result, bail};
use globset::{Glob, GlobBuilder, GlobSetBuilder};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Files", group = clap::ArgGroup::new("manifests").multiple(true))]
pub struct FileArgs {
    /// As if these manifests were applied: a file, a folder, or - (repeatable)
    #[arg(short = 'f', long = "filename", group = "manifests", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// As -f, for the kustomization in this folder and no other (repeatable)
    #[arg(short, long, group = "manifests", value_name = "FOLDER")]
    kustomize: Vec<PathBuf>,
    /// In place of -f: run this by `sh -c` in each revision, and read what it prints
    #[arg(long, group = "manifests", conflicts_with_all = ["files", "kustomize"], value_name = "COMMAND")]
    render: Option<String>,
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
    /// Use this folder or archive for every chart or dependency of that name (repeatable)
    #[arg(long, value_parser = parse_chart, value_name = "NAME=PATH")]
    chart: Vec<(String, PathBuf)>,
    /// Fetch the charts, kustomize bases and git repositories that the files refer to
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

fn parse_chart(text: &str) -> Result<(String, PathBuf), &'static str> {
    let given = text.split_once('=').filter(|(name, path)| !name.is_empty() && !path.is_empty());
    given
        .map(|(name, path)| (name.to_owned(), path.into()))
        .ok_or("write NAME=PATH, such as app-template=vendor/app-template")
}

fn parse_base(given: &[PathBuf]) -> Result<Base> {
    match given.iter().find_map(|path| path.to_str()?.strip_prefix("git:")) {
        Some(revision) if given.len() > 1 => {
            bail!("--base git:{revision} takes the paths of -f and -k, so give no other --base")
        }
        Some(revision) => Ok(Base::Git(revision.to_owned())),
        None if given.is_empty() => Ok(Base::None),
        None => Ok(Base::Paths(given.to_vec())),
    }
}

impl FileArgs {
    pub fn request(&self, base: &[PathBuf]) -> Result<Request> {
        let mut excluded = GlobSetBuilder::new();
        for glob in &self.exclude {
            excluded.add(glob.clone());
        }
        Ok(Request {
            files: self.files.clone(),
            kustomizations: self.kustomize.clone(),
            render: self.render.clone(),
            base: parse_base(base)?,
            charts: self.chart.clone(),
            excluded: Exclusions(excluded.build().context("--exclude")?),
            set: self.set.iter().map(|(name, value)| (name.clone(), Some(value.clone()))).collect(),
            allows_remote: self.allow_remote,
            ..Request::default()
        })
    }
}
