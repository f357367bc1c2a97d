//! The pointers as they are written in the files, and which of them would lead to which.
//!
//! Patches and variables can change where a pointer leads, so this only says where to start.

use super::catalog::FLUX_SOURCES;
use super::flux::artifact::{self, Excerpt};
use super::flux::{BOOTSTRAP_NAME, SourceRef};
use super::pointer::{self, PointerKind, sources_of};
use super::scan::Scan;
use super::spec::typed;
use super::start::Start;
use crate::input::build::{CHART_FILE, kustomization};
use crate::input::document::file::File;
use crate::input::document::item::Item;
use crate::input::document::origin::Located;
use crate::input::parallel;
use crate::json::Json;
use crate::text::or_default;
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Written {
    pub pointers: Vec<WrittenPointer>,
    /// Each GitRepository, with its URL.
    pub repositories: Vec<(Located, String)>,
}

pub struct WrittenPointer {
    pub object: Located,
    pub kind: PointerKind,
    /// Of its file. `None` for a stream.
    pub path: Option<PathBuf>,
    pub targets: Vec<Target>,
    /// The indices of the top-level inputs that hold the pointer.
    pub holders: Vec<usize>,
    /// For the Kustomization that a FluxInstance stands for, the URL that it syncs from.
    pub instance_url: Option<String>,
}

pub struct Target {
    pub source: TargetSource,
    /// `None` if this repository has no folder of that path.
    pub folder: Option<PathBuf>,
    /// Only the files directly in the folder are applied.
    is_flat: bool,
}

pub enum TargetSource {
    Flux(SourceRef),
    Url(String),
}

/// For each pointer, those that it leads to.
pub struct Graph(Vec<BTreeSet<usize>>);

impl Written {
    pub fn in_files(scan: &Scan) -> Written {
        let is_of_a_tool = |file: &File| ["fluxcd.", "argoproj.io/v"].iter().any(|group| file.content.mentions(group));
        let found = parallel::map(&scan.manifests, |(path, file)| {
            let (mut pointers, mut repositories, mut artifacts) = (Vec::new(), Vec::new(), Vec::new());
            for object in is_of_a_tool(file).then(|| Located::all_in(file)).into_iter().flatten() {
                if object.item.is(FLUX_SOURCES, "GitRepository") {
                    repositories.push((object.clone(), object.item.value().text("spec.url").to_owned()));
                } else if artifact::is_generator(&object.item) {
                    artifacts.extend(artifact::made_by(&object.item));
                } else if &*object.item.kind == "FluxInstance" {
                    pointers.extend(of_instance(scan, path, &object, object.item.value().at("spec.sync")));
                } else if pointer::kind_of(&object.item) == Some(PointerKind::HelmRelease) {
                    let has_sync = object.item.text().contains(r#""sync":"#);
                    let values = if has_sync { object.item.value() } else { Value::Null };
                    pointers.extend(of_instance(scan, path, &object, values.at("spec.values.instance.sync")));
                } else {
                    pointers.extend(WrittenPointer::new(scan, path, object));
                }
            }
            (pointers, repositories, artifacts)
        });
        let mut written = Written { pointers: Vec::new(), repositories: Vec::new() };
        let mut excerpts = HashMap::new();
        for (pointers, repositories, artifacts) in found {
            written.pointers.extend(pointers);
            written.repositories.extend(repositories);
            excerpts.extend(artifacts.into_iter().filter_map(|(name, excerpt)| Some((name, excerpt?))));
        }
        written.pointers.iter_mut().for_each(|pointer| pointer.look_through_artifacts(scan, &excerpts));
        for file in &scan.instance_values {
            let values = file.content.documents().ok().and_then(<[Value]>::first).unwrap_or(&Value::Null);
            written.pointers.extend(of_instance(
                scan,
                &path_in(scan, file),
                &Located::whole_file(file),
                values.at("instance.sync"),
            ));
        }
        written.find_holders(scan);
        written
    }

    fn find_holders(&mut self, scan: &Scan) {
        if self.pointers.is_empty() {
            return;
        }
        let mut holders: HashMap<Option<PathBuf>, Vec<usize>> = HashMap::new();
        for (index, top) in scan.tops.iter().enumerate() {
            match &top.start {
                Start::Kustomization(folder) => {
                    scan.closure(folder)
                        .into_iter()
                        .for_each(|path| holders.entry(Some(path)).or_default().push(index));
                }
                _ => holders.entry(top.path.clone()).or_default().push(index),
            }
        }
        for pointer in &mut self.pointers {
            pointer.holders = holders.get(&pointer.path).cloned().unwrap_or_default();
        }
    }

    /// `is_local` tells the targets that are in this repository.
    pub fn graph(&self, scan: &Scan, is_local: impl Fn(&Target) -> bool) -> Graph {
        // The pointers that apply each file or folder, and whether they reach below its first level.
        let mut appliers: HashMap<PathBuf, Vec<(usize, bool)>> = HashMap::new();
        for (index, pointer) in self.pointers.iter().enumerate() {
            for target in pointer.targets.iter().filter(|target| is_local(target)) {
                let Some(folder) = &target.folder else { continue };
                appliers.entry(folder.clone()).or_default().push((index, !target.is_flat));
                for path in scan.closure(folder).into_iter().filter(|path| !path.starts_with(folder)) {
                    appliers.entry(path).or_default().push((index, false));
                }
            }
        }
        let mut edges = vec![BTreeSet::new(); self.pointers.len()];
        for (index, pointer) in self.pointers.iter().enumerate() {
            for (level, path) in pointer.path.iter().flat_map(|path| path.ancestors().enumerate()) {
                for (applier, _) in
                    appliers.get(path).into_iter().flatten().filter(|(_, is_deep)| *is_deep || level <= 1)
                {
                    edges[*applier].insert(index);
                }
            }
        }
        Graph(edges)
    }
}

fn path_in(scan: &Scan, file: &Arc<File>) -> Option<PathBuf> {
    Some(file.path.as_ref()?.strip_prefix(scan.view.tree.root()?).ok()?.to_owned())
}

/// The Flux Operator makes a source and a Kustomization from an instance's `sync`.
fn of_instance(scan: &Scan, path: &Option<PathBuf>, instance: &Located, sync: &Value) -> Option<WrittenPointer> {
    let name = or_default(sync.text("name"), BOOTSTRAP_NAME);
    let source = json!({"kind": or_default(sync.text("kind"), "GitRepository"), "name": name});
    let value = json!({
        "apiVersion": format!("{}/v1", pointer::FLUX), "kind": "Kustomization",
        "metadata": {"name": name, "namespace": BOOTSTRAP_NAME},
        "spec": {"path": sync["path"].as_str()?, "prune": true, "sourceRef": source},
    });
    let object = Located { item: Item::whole(&value), origin: instance.origin.clone() };
    let pointer = WrittenPointer::new(scan, path, object)?;
    Some(WrittenPointer { instance_url: Some(sync.text("url").to_owned()), ..pointer })
}

impl WrittenPointer {
    fn new(scan: &Scan, path: &Option<PathBuf>, object: Located) -> Option<WrittenPointer> {
        let kind = pointer::kind_of(&object.item)?;
        let spec = object.item.value()["spec"].take();
        let folder = |path: &str| scan.view.folder(path).ok();
        let of_source = |source: &Value| {
            let folder = source["path"].as_str().and_then(folder);
            let is_built = |folder: &Path| {
                kustomization::file_in(&scan.view, folder).or(scan.view.file_in(folder, CHART_FILE)).is_some()
            };
            let is_flat = source.at("directory.recurse") != true && !folder.as_deref().is_some_and(is_built);
            Target { source: TargetSource::Url(source.text("repoURL").to_owned()), folder, is_flat }
        };
        let is_in_git =
            |source: &&Value| source.text("chart").is_empty() && !source.text("repoURL").starts_with("oci://");
        let targets = match kind {
            PointerKind::Kustomization => {
                let source = TargetSource::Flux(typed(&spec["sourceRef"]).unwrap_or_default());
                vec![Target { source, folder: folder(spec.text("path")), is_flat: false }]
            }
            PointerKind::Application => sources_of(&spec).iter().filter(is_in_git).map(of_source).collect(),
            _ => sources_of(spec.at("template.spec")).iter().filter(is_in_git).map(of_source).collect(),
        };
        Some(WrittenPointer { object, kind, path: path.clone(), targets, holders: Vec::new(), instance_url: None })
    }

    /// Points it at the git repository that its ExternalArtifact is cut from.
    fn look_through_artifacts(&mut self, scan: &Scan, excerpts: &HashMap<String, Excerpt>) {
        for target in &mut self.targets {
            if let TargetSource::Flux(source) = &target.source
                && source.kind == artifact::KIND
                && let Some(excerpt) = excerpts.get(&source.name)
            {
                target.folder = scan.view.folder(&excerpt.path_of(self.object.item.value().text("spec.path"))).ok();
                target.source = TargetSource::Flux(excerpt.source.clone());
            }
        }
    }

    pub fn is_flux(&self) -> bool {
        self.kind == PointerKind::Kustomization
    }

    /// As `flux bootstrap` writes it: named after its source, and after the namespace of Flux.
    pub fn looks_like_a_bootstrap(&self) -> bool {
        let item = &self.object.item;
        let is_named_so = |target: &Target| matches!(&target.source, TargetSource::Flux(it) if *it.name == *item.name);
        self.targets.iter().any(is_named_so) && (&*item.name == BOOTSTRAP_NAME || item.name == item.namespace)
    }
}

impl Graph {
    pub fn leads_to(&self, pointer: usize) -> &BTreeSet<usize> {
        &self.0[pointer]
    }

    pub fn applies_itself(&self, pointer: usize) -> bool {
        self.0[pointer].contains(&pointer)
    }

    /// Adds `start`, and all that it leads to at any depth.
    pub fn reach(&self, start: usize, reached: &mut BTreeSet<usize>) {
        let mut pending = vec![start];
        while let Some(pointer) = pending.pop() {
            if reached.insert(pointer) {
                pending.extend(&self.0[pointer]);
            }
        }
    }

    /// Whether it leads back to itself, perhaps through others.
    pub fn is_in_a_circle(&self, pointer: usize) -> bool {
        let mut reached = BTreeSet::new();
        self.0[pointer].iter().for_each(|next| self.reach(*next, &mut reached));
        reached.contains(&pointer)
    }

    /// Those to which one of `among` leads, other than themselves.
    pub fn led_to_by(&self, among: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        among.into_iter().flat_map(|from| self.0[from].iter().copied().filter(move |to| *to != from)).collect()
    }
}
