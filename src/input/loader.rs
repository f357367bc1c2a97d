//! Reads the inputs of one revision into units: builds kustomizations, and follows pointers.

use super::document::file::File;
use super::files::{self, LoadError};
use super::kustomization;
use super::kustomize::Kustomize;
use super::mistake::Mistake;
use super::pointer::{self, Pointer};
use super::repository::Repository;
use super::roots::{self, Roots};
use super::staging::{Additions, Stage, Staged};
use super::unit::{ORIGIN, Origin, Unit};
use super::unread::{Contents, Unread};
use super::values::{self, Values};
use super::walk::{self, Depth, Listing};
use super::words::{Words, unrendered};
use crate::api::{Key, Kind};
use crate::json::Json;
use crate::text::some_of;
use futures::future::LocalBoxFuture;
use serde_json::Value;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Pointers can lead to pointers without end, each under a new name.
const MOST_POINTERS: usize = 5000;

/// Reads a ConfigMap from the cluster, if there is one to ask.
pub type Fetch<'a> = &'a dyn Fn(Key) -> LocalBoxFuture<'a, Option<Value>>;

#[derive(Default)]
pub struct Loaded {
    pub units: Vec<Unit>,
    pub values: Values,
    pub unread: Vec<Unread>,
    pub mistakes: Vec<Mistake>,
    pub notes: Vec<String>,
    pub skipped: usize,
}

/// A folder to apply.
struct Job {
    folder: PathBuf,
    pointer: Option<Pointer>,
    /// `None` makes it a root.
    root: Option<usize>,
}

pub struct Loader<'a> {
    pub loaded: &'a mut Loaded,
    pub repository: Repository,
    pub kustomize: &'a Kustomize,
    pub stage: Stage<'a>,
    pub words: &'a Words,
    pub default_namespace: &'a str,
    pub fetch: Fetch<'a>,
    pub progress: Progress,
}

#[derive(Default)]
pub struct Progress {
    local_sources: HashSet<String>,
    followed: HashSet<(usize, String, PathBuf)>,
    reached: HashSet<PathBuf>,
    charts: BTreeSet<PathBuf>,
}

impl Loaded {
    pub fn add_text(&mut self, file: &Arc<File>, mut unit: Unit, words: &Words) {
        let read = unit.read(file.text(), &mut |index, _| Origin::Loose(file.clone(), index));
        let may_be_ours = || file.text().contains("apiVersion") && words.are_in(file.text());
        match read {
            Ok(()) => {}
            // A folder may hold anything, such as another tool's templates.
            Err(_) if !unit.is_named && !may_be_ours() => {
                return self.skipped += 1;
            }
            Err(_) if !unit.is_named && ["{{", "{%", "<%"].iter().any(|sign| file.text().contains(sign)) => {
                return self.unread.push(unrendered(&format!("the template {}", file.name), file.text()));
            }
            Err((position, message)) => self.mistakes.push(Mistake::new(file, Some(position), message)),
        }
        self.units.push(unit);
    }

    /// `is_stream` says that a command wrote it just now.
    pub fn add_named(&mut self, name: String, text: Result<String, LoadError>, is_stream: bool, words: &Words) {
        let file = match text {
            Ok(text) => File::new(name.clone(), super::document::content::Content::new(text)),
            Err(why) => {
                return self.mistakes.push(Mistake::new(&File::empty(name), None, why.to_string()));
            }
        };
        let mistakes = self.mistakes.len();
        self.add_text(
            &file,
            Unit { name: name.clone(), root: self.units.len(), is_named: true, ..Unit::default() },
            words,
        );
        if self.mistakes.len() == mistakes
            && self.units.last().is_some_and(|unit| unit.items.is_empty() && unit.skipped == 0)
        {
            let message = "holds no object; did the command that wrote it fail?";
            if !is_stream {
                self.mistakes.push(Mistake { is_error: false, ..Mistake::new(&file, None, format!("this {message}")) });
            } else if !file.text().contains("items") {
                self.unread.push(Unread {
                    message: format!("{name} {message}"),
                    digest: None,
                    may_hold: Contents::Anything,
                });
            }
        }
    }
}

impl Loader<'_> {
    /// `first` is the first unit whose pointers are yet to be followed. `built` are the folders of `-k`.
    pub async fn load(mut self, first: usize, trees: &[PathBuf], built: &[PathBuf], named_files: &[PathBuf]) {
        let mut listing = Listing { kustomizations: built.to_vec(), ..Listing::default() };
        for tree in trees {
            self.merge(&mut listing, walk::list(tree, &self.repository, Depth::All));
        }
        // They are read already, and only their pointers count here.
        listing.governed.extend_from_slice(named_files);
        let Roots { kustomizations, loose, bootstraps, targets, local_sources } =
            roots::find(&listing, &[trees, built].concat(), &self.repository);
        self.progress.local_sources = local_sources;
        loose.iter().for_each(|path| self.add_loose(path, None, self.loaded.units.len()));
        self.run(kustomizations.into_iter().map(|folder| Job { folder, pointer: None, root: None }).collect(), first)
            .await;
        for (pointer, folder) in bootstraps {
            if !self.progress.reached.contains(&folder) && !self.repository.excludes(&folder) {
                self.run(vec![Job { folder, pointer: Some(pointer), root: None }], self.loaded.units.len()).await;
            }
        }
        let is_idle = |folder: &&PathBuf| !self.progress.reached.contains(*folder) && !self.repository.excludes(folder);
        let idle = Vec::from_iter(targets.iter().filter(is_idle).map(|folder| self.repository.name_of(folder)));
        if !idle.is_empty() {
            let why = "whose Flux Kustomization or Application nothing applies";
            self.loaded.notes.push(format!("left out the folders {why}: {}", some_of(&idle, 3)));
        }
        self.report_charts();
    }

    fn merge(&mut self, all: &mut Listing, more: Listing) {
        self.progress.charts.extend(more.charts);
        for (path, error) in more.unreadable {
            let file = File::empty(self.repository.name_of(&path));
            self.loaded.mistakes.push(Mistake::new(&file, None, LoadError::from(error).to_string()));
        }
        for link in more.escapes {
            let message = format!("{} is a link that leaves the repository", self.repository.name_of(&link));
            let target = link.read_link().unwrap_or_default();
            self.loaded.unread.push(Unread::new(message, target.as_os_str().as_encoded_bytes(), Contents::Anything));
        }
        all.kustomizations.extend(more.kustomizations);
        all.loose.extend(more.loose);
        all.governed.extend(more.governed);
    }

    fn add_loose(&mut self, path: &Path, pointer: Option<&Pointer>, root: usize) {
        let name = self.repository.name_of(path);
        match files::read_text(path) {
            Ok(text) => {
                let unit = Unit { name: name.clone(), root, pointer: pointer.cloned(), ..Unit::default() };
                self.loaded.add_text(&File::new(name, super::document::content::Content::new(text)), unit, self.words);
            }
            Err(LoadError::NotText(_))
                if std::fs::read(path).is_ok_and(|bytes| !self.words.are_in(&String::from_utf8_lossy(&bytes))) =>
            {
                self.loaded.skipped += 1;
            }
            Err(why) => self.loaded.mistakes.push(Mistake::new(&File::empty(name), None, why.to_string())),
        }
    }

    /// Wave by wave, since a build's output can point to more.
    async fn run(&mut self, mut jobs: Vec<Job>, mut first: usize) {
        while !jobs.is_empty() || first < self.loaded.units.len() {
            self.apply(std::mem::take(&mut jobs)).await;
            let wave = std::mem::replace(&mut first, self.loaded.units.len())..self.loaded.units.len();
            // Twice, since a ConfigMap's values can come from another of the same wave.
            for index in wave.clone().chain(wave.clone()) {
                self.loaded.values.take_from(&self.loaded.units[index], self.default_namespace);
            }
            for index in wave {
                self.fetch_values(index).await;
                jobs.extend(self.jobs_from(index));
            }
        }
    }

    async fn fetch_values(&mut self, unit: usize) {
        let Loaded { units, values, .. } = self.loaded;
        for key in units[unit].pointer.iter().flat_map(values::sources_of) {
            if key.kind == Kind::ConfigMap && !values.is_in_files(&key) && !values.in_cluster.contains_key(&key) {
                let found = (self.fetch)(key.clone()).await;
                values.in_cluster.insert(key, found.as_ref().map(values::entries_of));
            }
        }
    }

    fn jobs_from(&mut self, index: usize) -> Vec<Job> {
        let (unit, mut jobs) = (&self.loaded.units[index], Vec::new());
        let (variables, root) = (self.loaded.values.for_unit(unit), unit.root);
        for item in unit.items.iter().filter(|item| item.is_pointer) {
            let (object, _) = item.value(&variables);
            let namespace = if object["kind"] == "Kustomization" && !unit.is_named {
                "flux-system"
            } else {
                self.default_namespace
            };
            for pointer in pointer::in_object(&object, namespace) {
                let is_local = self.progress.local_sources.contains(&pointer.source);
                let folder = pointer.folder(&self.repository).filter(|_| is_local || !pointer.is_to_the_root());
                let why = match folder {
                    Some(folder) if self.repository.excludes(&folder) => continue,
                    Some(folder) if self.repository.is_known && !self.repository.holds(&folder) => {
                        "leaves the repository"
                    }
                    Some(_) if self.progress.followed.len() >= MOST_POINTERS => "is one too many to follow",
                    Some(folder) => {
                        if self.progress.followed.insert((root, pointer.title.clone(), folder.clone())) {
                            jobs.push(Job { folder, pointer: Some(pointer), root: Some(root) });
                        }
                        continue;
                    }
                    None if is_local || pointer.path.contains("${") => "is not in the repository",
                    None if pointer.is_flux && self.words.are_in(&object["spec"].to_string()) => {
                        "is in another repository"
                    }
                    None => continue,
                };
                let message = format!("{}: its path {} {why}", pointer.title, pointer.path);
                self.loaded.unread.push(Unread::new(message, object["spec"].to_string(), Contents::Anything));
            }
        }
        jobs
    }

    async fn apply(&mut self, jobs: Vec<Job>) {
        let mut staged = Vec::new();
        for job in jobs {
            self.progress.reached.insert(job.folder.clone());
            if let Some(pointer) =
                job.pointer.as_ref().filter(|it| !it.is_flux && kustomization::file_in(&job.folder).is_none())
            {
                self.apply_plain_folder(&job, pointer);
                continue;
            }
            match self
                .stage
                .add(&job.folder, job.pointer.as_ref().map_or(&Additions::default(), |pointer| &pointer.additions))
            {
                Ok(copy) => staged.push((job, copy)),
                Err(error) => {
                    let message =
                        format!("{} could not be copied for kustomize: {error}", self.repository.name_of(&job.folder));
                    self.loaded.unread.push(Unread { message, digest: None, may_hold: Contents::Anything });
                }
            }
        }
        let built = self.kustomize.build_all(staged.iter().map(|(_, copy)| copy.name.as_str()).collect()).await;
        for (job, copy) in staged {
            self.loaded.unread.extend_from_slice(&copy.left_out);
            let name = self.repository.name_of(&job.folder);
            let why = match &*built[&copy.name] {
                Ok(output) => self
                    .add_built(job, &copy, output)
                    .err()
                    .map(|(_, why)| format!("builds to what cannot be read: {why}")),
                Err(why) => Some(why.to_string()),
            };
            self.loaded
                .unread
                .extend(why.map(|why| Unread::new(format!("{name} {why}"), &copy.name, Contents::Anything)));
        }
    }

    fn apply_plain_folder(&mut self, job: &Job, pointer: &Pointer) {
        if walk::is_chart(&job.folder) {
            self.progress.charts.insert(job.folder.clone());
            return;
        }
        let (mut listing, root) = (Listing::default(), job.root.unwrap_or(self.loaded.units.len()));
        let depth = if pointer.recurses { Depth::ToKustomizations } else { Depth::FolderOnly };
        self.merge(&mut listing, walk::list(&job.folder, &self.repository, depth));
        self.progress.followed.insert((root, pointer.title.clone(), job.folder.clone()));
        listing.loose.iter().for_each(|path| self.add_loose(path, Some(pointer), root));
    }

    fn add_built(&mut self, job: Job, copy: &Staged, output: &str) -> Result<(), super::tree::SyntaxError> {
        let (name, root) = (self.repository.name_of(&job.folder), job.root.unwrap_or(self.loaded.units.len()));
        self.progress
            .followed
            .extend(job.pointer.iter().map(|pointer| (root, pointer.title.clone(), job.folder.clone())));
        let (whole, patches) = (File::empty(name.clone()), Arc::<[_]>::from(copy.patches.as_slice()));
        let mut origin = |_, object: &Value| {
            let told =
                object["metadata"]["annotations"][ORIGIN].text("").lines().find_map(|line| line.strip_prefix("path: "));
            let path = told
                .map(|path| path.strip_prefix("../").map_or_else(|| Path::new(&copy.name).join(path), PathBuf::from));
            Origin::Built(
                path.and_then(|path| self.stage.originals.get(&path)).unwrap_or(&whole).clone(),
                patches.clone(),
            )
        };
        let mut unit = Unit { name, root, pointer: job.pointer, is_built: true, ..Unit::default() };
        unit.read(output, &mut origin)?;
        self.loaded.units.push(unit);
        Ok(())
    }

    fn report_charts(&mut self) {
        let mut skipped = Vec::new();
        for chart in &self.progress.charts {
            let files = walkdir::WalkDir::new(chart)
                .sort_by_file_name()
                .into_iter()
                .flatten()
                .filter(|entry| entry.file_type().is_file());
            let is_input = |entry: &walkdir::DirEntry| {
                entry.path().extension().is_none_or(|it| it != "md")
                    && !entry.path().components().skip(chart.components().count()).any(|it| it.as_os_str() == ".git")
            };
            let text = String::from_iter(files.filter(is_input).flat_map(|entry| files::read_text(entry.path())));
            let name = self.repository.name_of(chart);
            if self.words.are_in(&text) {
                self.loaded.unread.push(unrendered(&format!("the chart {name}"), &text));
            } else {
                skipped.push(name);
            }
        }
        if !skipped.is_empty() {
            self.loaded
                .notes
                .push(format!("skipped the charts that do not mention Tailscale: {}", some_of(&skipped, 3)));
        }
    }
}
