//! The steps from one revision's inputs to all that would be applied.

use super::catalog::{Definitions, Elsewhere, Fetch};
use super::entry_points::EntryPoints;
use super::expansion::{Expanded, Expansion, Seed};
use super::identity::Identity;
use super::leftovers::Leftovers;
use super::repository::{Commits, Repository};
use super::scan::{Inputs, Scan};
use super::start::Start;
use super::unit::Unit;
use super::written::Written;
use crate::input::build::Charts;
use crate::input::document::origin::Located;
use crate::input::revision::{Exclusions, FileTree};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

#[derive(Default)]
pub struct Deployment {
    pub units: Vec<Unit>,
    /// Flux or Argo CD decides what is applied.
    pub has_entry_points: bool,
    /// The titles of the ConfigMaps and Secrets that pointers have read.
    pub used: HashSet<String>,
    /// Every file in the inputs' folders: its tree, its path there, and its path from the folder that was named.
    pub files: Vec<(Arc<FileTree>, PathBuf, PathBuf)>,
}

pub struct Reading<'a> {
    pub charts: &'a Charts<'a>,
    pub commits: &'a Commits,
    pub excluded: &'a Exclusions,
    pub default_namespace: &'a str,
    pub set: &'a BTreeMap<String, Option<String>>,
    pub fetch: Fetch<'a>,
}

impl Reading<'_> {
    pub fn read(&self, inputs: &Inputs, deployment: &mut Deployment) {
        let scan = Scan::of(inputs, self.excluded);
        let written = Written::in_files(&scan);
        let identity = Identity::of(&scan, &written, &inputs.remote_urls);
        let graph = written.graph(&scan, |target| identity.has(target));
        let clusters = EntryPoints { scan: &scan, written: &written, identity: &identity, graph: &graph }.find();
        let mut leftovers = Leftovers::new(&scan, &written, &graph, &clusters);
        let started = started_pointers(&clusters);
        let loose = OnceLock::new();
        let by_hand = || loose.get_or_init(|| Arc::new(self.loose_definitions(&scan, &written, &clusters))).clone();
        let repository = Repository::new(&inputs.tree, identity, self.charts, self.excluded, self.commits);

        let mut expanded = self.expand_clusters(&repository, &scan, clusters.clone(), &by_hand);
        leftovers.take_out(expanded.iter().flat_map(|it| &it.units).map(|(_, unit)| unit));
        loop {
            let seeds = leftovers.next_round();
            if seeds.is_empty() {
                break;
            }
            // What is switched off still refers to the sources and settings of the clusters.
            let all = OnceLock::new();
            let known = || all.get_or_init(|| Arc::new(with_definitions_of(&expanded, &by_hand()))).clone();
            let round = self.expand(&repository, seeds, &known, &started);
            leftovers.take_out(round.units.iter().map(|(_, unit)| unit));
            expanded.push(round);
        }

        deployment.has_entry_points |= !clusters.is_empty();
        for Expanded { units, used } in expanded {
            deployment.units.extend(units.into_iter().map(|(_, unit)| unit));
            deployment.used.extend(used);
        }
        deployment.files.extend(scan.files.into_iter().map(|(path, relative)| (inputs.tree.clone(), path, relative)));
        deployment.units.push(scan.unreadable);
    }

    fn expand(
        &self,
        repository: &Repository,
        seeds: Vec<Seed>,
        in_files: &(dyn Fn() -> Arc<Definitions> + Sync),
        started: &HashSet<(String, String)>,
    ) -> Expanded {
        let elsewhere = &Elsewhere { in_files, fetch: self.fetch };
        Expansion { repository, elsewhere, default_namespace: self.default_namespace, set: self.set, started }
            .run(seeds)
    }

    /// What looked like an entry point may turn out to be applied by another, through a patch or a generator.
    fn expand_clusters(
        &self,
        repository: &Repository,
        scan: &Scan,
        mut clusters: Vec<Vec<Seed>>,
        by_hand: &(dyn Fn() -> Arc<Definitions> + Sync),
    ) -> Vec<Expanded> {
        loop {
            let expanded = Vec::from_iter(
                clusters.iter().map(|seeds| self.expand(repository, seeds.clone(), by_hand, &HashSet::new())),
            );
            let superseded = superseded_seeds(scan, &clusters, &expanded);
            if superseded.is_empty() {
                return expanded;
            }
            for (cluster, seeds) in clusters.iter_mut().enumerate() {
                let mut places = 0..;
                seeds.retain(|_| places.next().is_some_and(|seed| !superseded.contains(&(cluster, seed))));
            }
        }
    }

    /// Those in files that no cluster starts from and no pointer leads to, such as a folder of bootstrap files.
    fn loose_definitions(&self, scan: &Scan, written: &Written, clusters: &[Vec<Seed>]) -> Definitions {
        let targets =
            written.pointers.iter().flat_map(|pointer| &pointer.targets).filter_map(|it| it.folder.as_deref());
        let targets = HashSet::<&std::path::Path>::from_iter(targets);
        let of_clusters =
            clusters.iter().flatten().filter(|_| clusters.len() > 1).filter_map(|it| it.start.main_file(&scan.view));
        let of_clusters = HashSet::<String>::from_iter(of_clusters.map(|file| file.name.clone()));
        let mut unit = Unit { default_namespace: self.default_namespace.into(), ..Unit::default() };
        for top in scan.tops.iter().filter(|top| !top.is_unlisted) {
            let (Start::File(file) | Start::Named(file) | Start::Stream(file)) = &top.start else { continue };
            let is_applied =
                of_clusters.contains(&file.name) || top.folder().ancestors().any(|it| targets.contains(it));
            if top.is_named || !is_applied {
                unit.objects.extend(Located::all_in(file));
            }
        }
        let mut definitions = Definitions::default();
        definitions.add_all(&unit);
        definitions
    }
}

fn started_pointers(clusters: &[Vec<Seed>]) -> HashSet<(String, String)> {
    let pointers = clusters.iter().flatten().filter_map(|seed| match &seed.start {
        Start::Bootstrap(objects) => objects.last(),
        _ => None,
    });
    pointers.map(|pointer| (pointer.file().name.clone(), pointer.item.title())).collect()
}

fn with_definitions_of(expanded: &[Expanded], loose: &Definitions) -> Definitions {
    let mut definitions = loose.clone();
    expanded.iter().flat_map(|it| &it.units).for_each(|(_, unit)| definitions.add_all(unit));
    definitions
}

/// The cluster and index of each seed whose file is also applied from another seed.
fn superseded_seeds(scan: &Scan, clusters: &[Vec<Seed>], expanded: &[Expanded]) -> HashSet<(usize, usize)> {
    let mut readers: HashMap<&PathBuf, HashSet<(usize, usize)>> = HashMap::new();
    for (cluster, Expanded { units, .. }) in expanded.iter().enumerate() {
        for (seed, unit) in units.iter().filter(|(_, unit)| unit.owner.is_some()) {
            for path in unit.inputs.iter().filter_map(|file| file.path.as_ref()) {
                readers.entry(path).or_default().insert((cluster, *seed));
            }
        }
    }
    let mut superseded = HashSet::new();
    for (cluster, seeds) in clusters.iter().enumerate() {
        for (index, seed) in seeds.iter().enumerate() {
            let Some(path) = seed.start.main_file(&scan.view).and_then(|file| file.path.clone()) else { continue };
            // Of two that apply each other, one must stay.
            if readers
                .get(&path)
                .into_iter()
                .flatten()
                .any(|reader| *reader != (cluster, index) && !superseded.contains(reader))
            {
                superseded.insert((cluster, index));
            }
        }
    }
    superseded
}
