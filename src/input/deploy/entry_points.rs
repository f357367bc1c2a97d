//! Finds where each cluster starts.
//!
//! A pointer that is not taken for an entry point is still followed, but as something unapplied. That is the safer
//! choice when in doubt, since its exposures then open again when a cluster takes it up.

use super::expansion::Seed;
use super::identity::Identity;
use super::scan::{Scan, Top};
use super::start::Start;
use super::unit::Placement;
use super::written::{Graph, Written, WrittenPointer};
use crate::input::revision::url::RepositoryUrl;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

/// For the entry points in several folders that nothing tells apart.
const ONE_CLUSTER: &str = "in-cluster";

pub struct EntryPoints<'a> {
    pub scan: &'a Scan,
    pub written: &'a Written,
    pub identity: &'a Identity,
    pub graph: &'a Graph,
}

/// What is applied first, with its folder.
struct Entry {
    start: Start,
    folder: PathBuf,
    /// Its folder is known to be that of one cluster.
    is_a_cluster: bool,
    /// The titles of its pointers.
    titles: Vec<String>,
}

/// By the convention of both tools, `clusters/NAME` holds one cluster's entry points. Relying on that can only separate
/// what would otherwise be planned together.
fn cluster_folder(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|it| it.parent().is_some_and(|above| above.ends_with("clusters")))
}

impl EntryPoints<'_> {
    /// By cluster.
    pub fn find(&self) -> Vec<Vec<Seed>> {
        let bootstraps = self.bootstraps();
        let roots = self.roots(&bootstraps);
        let mut entries = Vec::from_iter(bootstraps.iter().map(|index| self.starting_itself(*index)));
        let mut tops: BTreeMap<usize, Vec<&WrittenPointer>> = BTreeMap::new();
        for index in self.without_parked(roots, !bootstraps.is_empty()) {
            let pointer = &self.written.pointers[index];
            if self.graph.is_in_a_circle(index) {
                entries.push(self.starting_itself(index));
            } else {
                pointer.holders.iter().for_each(|top| tops.entry(*top).or_default().push(pointer));
            }
        }
        self.add_neighbours(&mut tops);
        for (top, pointers) in tops {
            let top = &self.scan.tops[top];
            let cluster = cluster_folder(top.folder());
            entries.push(Entry {
                start: top.start.clone(),
                folder: cluster.unwrap_or(top.folder()).to_owned(),
                is_a_cluster: cluster.is_some(),
                titles: pointers.iter().map(|pointer| pointer.object.item.title()).collect(),
            });
        }
        self.by_cluster(entries)
    }

    fn local_folder<'p>(&self, pointer: &'p WrittenPointer) -> Option<&'p Path> {
        pointer.targets.iter().filter(|target| self.identity.has(target)).find_map(|target| target.folder.as_deref())
    }

    /// One for each folder. A Kustomization in the files comes before a FluxInstance's.
    fn bootstraps(&self) -> Vec<usize> {
        let mut by_folder = BTreeMap::new();
        for (index, pointer) in self.written.pointers.iter().enumerate() {
            let Some(folder) = self.local_folder(pointer) else { continue };
            match &pointer.instance_url {
                Some(url)
                    if url.is_empty() || url.contains("${") || self.identity.has_url(&RepositoryUrl::new(url)) =>
                {
                    by_folder.entry(folder).or_insert(index);
                }
                None if pointer.looks_like_a_bootstrap() && self.graph.applies_itself(index) => {
                    by_folder.insert(folder, index);
                }
                _ => {}
            }
        }
        by_folder.into_values().collect()
    }

    /// The pointers that no other leads to, and one from each circle that none of those leads to.
    fn roots(&self, bootstraps: &[usize]) -> Vec<usize> {
        let pointers = &self.written.pointers;
        let real = Vec::from_iter((0..pointers.len()).filter(|index| pointers[*index].instance_url.is_none()));
        let (led_to, mut reached) = (self.graph.led_to_by(real.iter().copied()), BTreeSet::new());
        bootstraps.iter().for_each(|index| self.graph.reach(*index, &mut reached));
        let mut roots = Vec::from_iter(real.iter().copied().filter(|it| !led_to.contains(it) && !reached.contains(it)));
        roots.iter().for_each(|index| self.graph.reach(*index, &mut reached));
        let mut rest = real;
        rest.sort_by_key(|index| pointers[*index].path.as_ref().map(|path| path.components().count()));
        for index in rest {
            if !reached.contains(&index) && self.graph.is_in_a_circle(index) {
                roots.push(index);
                self.graph.reach(index, &mut reached);
            }
        }
        roots
    }

    /// If a bootstrap or an app of apps decides what is applied, any pointer that it does not lead to is unapplied.
    fn without_parked(&self, mut roots: Vec<usize>, has_bootstrap: bool) -> Vec<usize> {
        let pointers = &self.written.pointers;
        let leads_on = |index: usize| self.graph.leads_to(index).iter().any(|next| *next != index);
        let tops_of = |index: usize| pointers[index].holders.iter().map(|top| &self.scan.tops[*top]);
        let parents = Vec::from_iter(roots.iter().copied().filter(|index| leads_on(*index)));
        let parent_folders = BTreeSet::from_iter(parents.iter().flat_map(|index| tops_of(*index).map(Top::folder)));
        let tools_with_a_parent = BTreeSet::from_iter(parents.iter().map(|index| pointers[*index].is_flux()));
        roots.retain(|&index| {
            let is_flux = pointers[index].is_flux();
            if tops_of(index).any(|top| top.is_named || (!top.is_unlisted && cluster_folder(top.folder()).is_some())) {
                return true;
            }
            if is_flux && has_bootstrap {
                return false;
            }
            let is_in_place = |top: &Top| {
                !top.is_unlisted && (!tools_with_a_parent.contains(&is_flux) || parent_folders.contains(top.folder()))
            };
            leads_on(index) || self.graph.applies_itself(index) || tops_of(index).any(is_in_place)
        });
        roots
    }

    /// Its own file is among what it applies, so only the pointer and its sources are taken from that file.
    fn starting_itself(&self, index: usize) -> Entry {
        let pointer = &self.written.pointers[index];
        let beside = self
            .written
            .repositories
            .iter()
            .map(|(it, _)| it)
            .filter(|it| it.file().name == pointer.object.file().name);
        let own_folder = pointer.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let is_bootstrap = pointer.looks_like_a_bootstrap();
        let folder = self.local_folder(pointer).filter(|_| is_bootstrap).or(cluster_folder(own_folder));
        Entry {
            start: Start::Bootstrap(beside.chain([&pointer.object]).cloned().collect()),
            is_a_cluster: folder.is_some(),
            folder: folder.unwrap_or(own_folder).to_owned(),
            titles: vec![pointer.object.item.title()],
        }
    }

    /// Flux is started on a folder, and so also applies what lies beside its first Kustomizations.
    fn add_neighbours(&self, tops: &mut BTreeMap<usize, Vec<&WrittenPointer>>) {
        let of_flux = tops.iter().filter(|(_, pointers)| pointers.iter().any(|pointer| pointer.is_flux()));
        let loose = of_flux.map(|(top, _)| &self.scan.tops[*top]).filter(|top| matches!(top.start, Start::File(_)));
        let folders = BTreeSet::from_iter(loose.map(|top| cluster_folder(top.folder()).unwrap_or(top.folder())));
        let targets =
            BTreeSet::from_iter(self.written.pointers.iter().filter_map(|pointer| self.local_folder(pointer)));
        for (index, top) in self.scan.tops.iter().enumerate() {
            let is_beside = match cluster_folder(top.folder()) {
                Some(cluster) => folders.contains(cluster) && !matches!(top.start, Start::Chart(_)),
                None => folders.contains(top.folder()) && matches!(top.start, Start::File(_)),
            };
            if is_beside && !top.is_unlisted && !top.folder().ancestors().any(|folder| targets.contains(folder)) {
                tops.entry(index).or_default();
            }
        }
    }

    /// Two folders that have a pointer of the same name cannot be for one cluster.
    fn by_cluster(&self, entries: Vec<Entry>) -> Vec<Vec<Seed>> {
        let mut folders_by_title: HashMap<&String, BTreeSet<&Path>> = HashMap::new();
        for entry in entries.iter().filter(|entry| !entry.is_a_cluster) {
            entry.titles.iter().for_each(|title| _ = folders_by_title.entry(title).or_default().insert(&entry.folder));
        }
        let mut clusters = BTreeSet::from_iter(folders_by_title.into_values().filter(|all| all.len() > 1).flatten());
        clusters.extend(entries.iter().filter(|entry| entry.is_a_cluster).map(|entry| entry.folder.as_path()));
        let others =
            BTreeSet::from_iter(entries.iter().map(|entry| entry.folder.as_path()).filter(|it| !clusters.contains(it)));
        let mut seeds: BTreeMap<String, Vec<Seed>> = BTreeMap::new();
        for entry in &entries {
            let folder = self.scan.view.tree.name_of(&entry.folder);
            let is_alone = clusters.contains(entry.folder.as_path()) || others.len() == 1;
            let cluster = if is_alone { folder.clone() } else { ONE_CLUSTER.to_owned() };
            let placement =
                Placement { cluster: cluster.as_str().into(), folder: folder.into(), ..Placement::default() };
            seeds.entry(cluster).or_default().push(Seed { start: entry.start.clone(), placement });
        }
        seeds.into_values().collect()
    }
}
