//! Downloads a chart with `helm pull`, and keeps the archive in the cache.

use super::cache::Cache;
use super::chart::Chart;
use super::helm;
use super::process::{self, BuildError};
use super::scratch::Scratch;
use super::version::is_exact_version;
use crate::input::document::content::Content;
use crate::input::document::load;
use crate::json::Json;
use crate::text::{cut, or_default};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RemoteChart {
    /// `https://…`, or `oci://…` without the chart's name.
    pub repository: String,
    pub name: String,
    /// A version, a range, a tag, or a digest. Empty for the latest.
    pub version: String,
    /// The registry has no TLS.
    pub is_plain_http: bool,
}

impl RemoteChart {
    pub fn new(repository: &str, name: &str, version: &str) -> RemoteChart {
        // In a registry a chart's name can have folders in front.
        let (folders, name) = name.rsplit_once('/').filter(|_| repository.starts_with("oci://")).unwrap_or(("", name));
        let repository = format!("{}/{folders}", repository.trim_end_matches('/')).trim_end_matches('/').to_owned();
        RemoteChart { repository, name: name.to_owned(), version: version.to_owned(), is_plain_http: false }
    }

    /// From an address such as `oci://registry.example.com/charts/web`.
    pub fn in_registry(url: &str, version: &str) -> RemoteChart {
        let (repository, name) = url.trim_end_matches('/').rsplit_once('/').unwrap_or(("", url));
        RemoteChart::new(repository, name, version)
    }

    /// Whether the version is exact. Any other may resolve to a different archive tomorrow.
    fn is_pinned(&self) -> bool {
        is_exact_version(&self.version) || self.version.starts_with("sha256:")
    }

    fn cache_key(&self) -> String {
        format!("chart {}", json!([self.repository, self.name, self.version]))
    }

    /// `index` gives a digest of the repository's index as it is now. The error is worded to follow the chart's name.
    pub(super) fn fetch(
        &self,
        cache: &Cache,
        helm: Option<&Path>,
        allows_remote: bool,
        index: impl FnOnce() -> Option<String>,
    ) -> Result<Chart, String> {
        let from_cache = || cache.get(&self.cache_key()).map(|archive| Chart::archive(Content::new(archive)));
        if self.is_pinned()
            && let Some(chart) = from_cache()
        {
            return Ok(chart);
        }
        if !["https://", "http://", "oci://"].iter().any(|scheme| self.repository.starts_with(scheme)) {
            return Err("is in no repository that can be fetched from; pass --chart NAME=PATH".into());
        }
        if allows_remote {
            // The same index resolves a range to the same archive.
            let resolution =
                if self.is_pinned() { None } else { index().map(|index| format!("{} {index}", self.cache_key())) };
            if let Some(digest) = resolution.as_ref().and_then(|key| cache.get(key))
                && let Some(chart) = from_cache().filter(|chart| chart.digest.as_bytes() == digest)
            {
                return Ok(chart);
            }
            let archive = self.download(helm).map_err(|error| match error {
                BuildError::Failed(why) => format!("could not be fetched ({why}); pass --chart NAME=PATH"),
                other => other.to_string(),
            })?;
            if cache.get(&self.cache_key()).is_none_or(|held| held != archive) {
                cache.put(&self.cache_key(), &archive);
            }
            let chart = Chart::archive(Content::new(archive));
            resolution.iter().for_each(|key| cache.put(key, chart.digest.as_bytes()));
            return Ok(chart);
        }
        let mut chart = from_cache().ok_or("is remote; pass --allow-remote, or --chart NAME=PATH")?;
        let (name, wanted) = (cut(&self.name, 100), or_default(&self.version, "latest"));
        chart
            .notes
            .push(format!("the chart {name} {wanted} is the one last fetched; --allow-remote looks for a newer one"));
        Ok(chart)
    }

    fn download(&self, program: Option<&Path>) -> Result<Vec<u8>, BuildError> {
        let (program, scratch) = (program.ok_or(BuildError::NoProgram("helm"))?, Scratch::new()?);
        // Helm would take anything else for a URL or a path of its own.
        if self.name.is_empty() || !self.name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
            return Err(BuildError::Failed("that is not a chart's name".into()));
        }
        let helm = || {
            let mut helm = helm::command(program, &scratch);
            process::allow_network(&mut helm);
            with_registry_logins(&mut helm);
            helm
        };
        let run =
            |helm: &mut Command| process::run(helm).map_err(|it| it.explained(|why| helm::reason(why, scratch.path())));
        let destination = scratch.make_folder("pulled")?;
        let mut pull = helm();
        pull.args(["pull", "--destination"]).arg(&destination).args(self.is_plain_http.then_some("--plain-http"));
        let is_digest = self.version.starts_with("sha256:");
        if !self.version.is_empty() && !is_digest {
            pull.arg(format!("--version={}", self.version));
        }
        if self.repository.starts_with("oci://") {
            let digest = if is_digest { format!("@{}", self.version) } else { String::new() };
            pull.arg(format!("{}/{}{digest}", self.repository, self.name));
        } else if let Some(login) = repository_login(&self.repository) {
            scratch.write("repositories.yaml", json!({"repositories": [login]}).to_string().as_bytes())?;
            run(helm().args(["repo", "update"]))?;
            pull.arg(format!("{REPOSITORY_NAME}/{}", self.name));
        } else {
            pull.arg(format!("--repo={}", self.repository)).args(["--", &self.name]);
        }
        run(&mut pull)?;
        let archive =
            std::fs::read_dir(destination)?.next().ok_or(BuildError::Failed("Helm saved nothing".into()))??;
        load::read_bytes(std::fs::File::open(archive.path())?)
            .map_err(|error| BuildError::Failed(format!("it {error}")))
    }
}

const REPOSITORY_NAME: &str = "source";

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Where the user's own Helm keeps a file, unless `name` says otherwise.
fn users_helm_file(name: &str, usual: &str) -> Option<PathBuf> {
    let in_home = if cfg!(target_os = "macos") { "Library/Preferences/helm" } else { ".config/helm" };
    let folder = variable("HELM_CONFIG_HOME")
        .or_else(|| Some(variable("XDG_CONFIG_HOME")?.join("helm")))
        .or_else(|| Some(variable("HOME")?.join(in_home)));
    std::path::absolute(variable(name).or_else(|| Some(folder?.join(usual)))?).ok()
}

/// Those of `helm registry login` and `docker login`. Helm sends each only to its own registry.
fn with_registry_logins(helm: &mut Command) {
    helm.envs(
        users_helm_file("HELM_REGISTRY_CONFIG", "registry/config.json").map(|path| ("HELM_REGISTRY_CONFIG", path)),
    );
    // A credential helper finds its own files from the home folder.
    process::pass_on(helm, &["HOME", "DOCKER_CONFIG"]);
}

/// The entry that `helm repo add` made for this very address.
fn repository_login(url: &str) -> Option<Value> {
    let text = load::read_text(&users_helm_file("HELM_REPOSITORY_CONFIG", "repositories.yaml")?).ok()?;
    let content = Content::new(text);
    let entries = content.documents().ok()?.first()?.items("repositories");
    let has_login =
        |entry: &&Value| ["username", "certFile", "caFile"].iter().any(|field| !entry.text(field).is_empty());
    let mut entry =
        entries.iter().filter(has_login).find(|entry| entry.text("url").trim_end_matches('/') == url)?.clone();
    entry["name"] = REPOSITORY_NAME.into();
    Some(entry)
}
