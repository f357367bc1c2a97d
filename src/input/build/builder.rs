//! Builds each thing once, for both revisions, and takes from the cache what an earlier run built.

use super::cache::Cache;
use super::chart::Chart;
use super::helm::{self, Rendered};
use super::kustomization::{FILE_NAMES, Use};
use super::kustomize::Kustomize;
use super::output::Output;
use super::process::{self, BuildError};
use super::pull::RemoteChart;
use super::release::Release;
use super::staged::{Part, Staged};
use super::{plain, random};
use crate::input::document::origin::{Generator, Located, Origin};
use crate::input::parallel::{Memo, lock};
use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Raise this whenever a change to tsk8s would give a different result for the same cache key.
const FORMAT: u32 = 1;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(3);

pub struct Builder {
    pub allows_remote: bool,
    cache: Cache,
    kustomize: Option<Kustomize>,
    helm: Option<PathBuf>,
    versions: Memo<PathBuf, String>,
    outputs: Memo<String, Result<Arc<Output>, BuildError>>,
    indexes: Memo<String, Option<String>>,
    pulled: Memo<RemoteChart, Result<Arc<Chart>, String>>,
    /// How many programs have run, and when progress was last shown.
    progress: Mutex<(usize, Instant)>,
}

#[derive(Default)]
pub struct Built {
    pub objects: Vec<Located>,
    /// The number of objects that were dropped, since they cannot matter.
    pub skipped: usize,
    /// The path and text of each value that is an unknown variable, and that a chart may have decided something by.
    pub unseen_variables: Vec<(String, String)>,
}

impl Builder {
    pub fn new(allows_remote: bool) -> Builder {
        Builder {
            allows_remote,
            cache: Cache::of_user(),
            kustomize: Kustomize::find(),
            helm: process::on_path("helm"),
            versions: Memo::default(),
            outputs: Memo::default(),
            indexes: Memo::default(),
            pulled: Memo::default(),
            progress: Mutex::new((0, Instant::now())),
        }
    }

    pub fn cache_folder(&self) -> Option<&Path> {
        self.cache.folder()
    }

    pub fn finish(self) {
        self.cache.trim();
    }

    pub(super) fn pull(&self, chart: &RemoteChart) -> Result<Arc<Chart>, String> {
        let index = || self.indexes.get(chart.repository.clone(), || super::index::digest(&chart.repository));
        let fetch = || chart.fetch(&self.cache, self.helm.as_deref(), self.allows_remote, index);
        self.pulled.get(chart.clone(), || fetch().map(Arc::new))
    }

    pub fn render(&self, release: &Release, origin: &Arc<Generator>) -> Result<Built, BuildError> {
        let run = || helm::render(self.helm.as_deref(), release);
        let output = if release.chart.is_stand_in() {
            Arc::new(Output::parse(&run()?.text, Vec::new())?)
        } else {
            let key = format!("helm {} {}", self.helm_version()?, release.digest());
            self.output(key, true, &|| release.may_be_random(), &run)?
        };
        Ok(built(&output, |_| Origin::Generated(origin.clone())))
    }

    pub fn build(&self, staged: &Staged) -> Result<Built, BuildError> {
        if let Some((objects, skipped)) = plain::read(staged) {
            return Ok(Built { objects, skipped, ..Built::default() });
        }
        let kustomize = self.kustomize()?;
        let needs_helm = staged.releases().any(|release| !release.chart.is_stand_in());
        let helm = if needs_helm { self.helm_version()? } else { String::new() };
        let key =
            format!("kustomize {} {helm} {}", self.version(&kustomize.path, kustomize.version_arguments), staged.name);
        let may_be_random = || staged.releases().any(Release::may_be_random);
        // Remote bases are not covered by the digest, so a build that fetches one is cached for this run only.
        let output =
            self.output(key, !staged.fetches, &may_be_random, &|| kustomize.build(staged, self.helm.as_deref()))?;
        let origins = origins_in(staged);
        let patches = Arc::<[_]>::from(staged.files_used_as(Use::Patch));
        Ok(built(&output, |path| {
            let path = path.strip_prefix("../").map_or_else(|| Path::new(&staged.name).join(path), PathBuf::from);
            match origins.get(&path) {
                Some(Source::Chart(generator)) => Origin::Generated((*generator).clone()),
                Some(Source::File(file)) => Origin::Built { file: (*file).clone(), patches: patches.clone() },
                None => Origin::Built { file: staged.file.clone(), patches: patches.clone() },
            }
        }))
    }

    /// All that kustomize prints. It may hold secrets, so it is not kept.
    pub(super) fn build_text(&self, staged: &Staged) -> Result<String, BuildError> {
        Ok(self.kustomize()?.build(staged, self.helm.as_deref())?.text)
    }

    fn kustomize(&self) -> Result<&Kustomize, BuildError> {
        self.kustomize.as_ref().ok_or(BuildError::NoProgram("kustomize or kubectl"))
    }

    fn helm_version(&self) -> Result<String, BuildError> {
        Ok(self.version(self.helm.as_ref().ok_or(BuildError::NoProgram("helm"))?, &["version"]))
    }

    /// A program's version, cached for as long as its binary stays the same.
    fn version(&self, program: &Path, arguments: &[&str]) -> String {
        self.versions.get(program.to_owned(), || {
            let stamp =
                program.metadata().map(|it| (it.len(), it.ino(), it.ctime(), it.ctime_nsec())).unwrap_or_default();
            let key = format!("version {} {stamp:?}", program.display());
            let printed = self.cache.get(&key).unwrap_or_else(|| {
                match process::run(process::isolated(program).args(arguments)) {
                    Ok(printed) => {
                        self.cache.put(&key, &printed);
                        printed
                    }
                    Err(_) => key.clone().into_bytes(),
                }
            });
            crate::text::digest(printed, 16)
        })
    }

    /// A failure is not cached on disk, since the cause may be this machine and not the files.
    fn output(
        &self,
        key: String,
        is_cacheable: bool,
        may_be_random: &dyn Fn() -> bool,
        run: &dyn Fn() -> Result<Rendered, BuildError>,
    ) -> Result<Arc<Output>, BuildError> {
        let key = format!("output {FORMAT} {key}");
        self.outputs.get(key.clone(), || {
            if is_cacheable
                && let Some(held) = self.cache.get(&key).and_then(|bytes| serde_json::from_slice(&bytes).ok())
            {
                return Ok(Arc::new(held));
            }
            let once = || run().and_then(|Rendered { text, unseen_variables }| Output::parse(&text, unseen_variables));
            let first = once();
            self.tell_progress();
            let mut output = first?;
            if random::could_matter(&output) && may_be_random() {
                output = random::masked(output, &once()?)?;
            }
            if is_cacheable && let Ok(bytes) = serde_json::to_vec(&output) {
                self.cache.put(&key, &bytes);
            }
            Ok(Arc::new(output))
        })
    }

    fn tell_progress(&self) {
        let (count, last_told) = &mut *lock(&self.progress);
        *count += 1;
        if last_told.elapsed() >= PROGRESS_INTERVAL {
            *last_told = Instant::now();
            tracing::info!("built {count} kustomizations and charts so far; the next run takes them from the cache");
        }
    }
}

fn built(output: &Output, origin: impl Fn(&str) -> Origin) -> Built {
    let objects = output.objects.iter().map(|(item, path)| Located { item: item.clone(), origin: origin(path) });
    Built { objects: objects.collect(), skipped: output.skipped, unseen_variables: output.unseen_variables.clone() }
}

enum Source<'a> {
    File(&'a Arc<crate::input::document::file::File>),
    Chart(&'a Arc<Generator>),
}

/// What each path in the private copy stands for.
fn origins_in(staged: &Staged) -> HashMap<PathBuf, Source<'_>> {
    let mut origins = HashMap::new();
    for staged in staged.all() {
        let folder = Path::new(&staged.name);
        origins.insert(folder.join(FILE_NAMES[0]), Source::File(&staged.file));
        for part in &staged.parts {
            match part {
                Part::Copy { path, file, .. } => _ = origins.insert(folder.join(path), Source::File(file)),
                Part::Chart { path, origin, .. } => _ = origins.insert(folder.join(path), Source::Chart(origin)),
                Part::Folder { .. } => {}
            }
        }
    }
    origins
}
