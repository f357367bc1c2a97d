//! Files that no entry point leads to. They are still planned, since someone may apply them by hand.

use super::expansion::Seed;
use super::scan::{Scan, Top};
use super::start::Start;
use super::unit::{Idle, Placement, Unit};
use super::written::{Graph, Written};
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

pub struct Leftovers<'a> {
    scan: &'a Scan,
    written: &'a Written,
    graph: &'a Graph,
    /// The indices of the top-level inputs that have not been read.
    waiting: BTreeSet<usize>,
    /// Where what is named on the command line is applied.
    named_cluster: Arc<str>,
    /// Input with no Flux or Argo CD in it counts as applied.
    counts_as_applied: bool,
}

impl<'a> Leftovers<'a> {
    pub fn new(scan: &'a Scan, written: &'a Written, graph: &'a Graph, clusters: &[Vec<Seed>]) -> Leftovers<'a> {
        let seeds = || clusters.iter().flatten();
        let is_read = |top: &Top| {
            matches!(top.start, Start::Stream(_)) && seeds().any(|seed| matches!(seed.start, Start::Stream(_)))
        };
        let waiting = (0..scan.tops.len()).filter(|index| !is_read(&scan.tops[*index])).collect();
        let named_cluster = seeds().next().filter(|_| clusters.len() == 1).map(|seed| seed.placement.cluster.clone());
        Leftovers {
            scan,
            written,
            graph,
            waiting,
            named_cluster: named_cluster.unwrap_or_default(),
            counts_as_applied: clusters.is_empty(),
        }
    }

    /// Takes out the tops that these units have read.
    pub fn take_out<'u>(&mut self, units: impl Iterator<Item = &'u Unit>) {
        let read =
            HashSet::<&PathBuf>::from_iter(units.flat_map(|unit| &unit.inputs).filter_map(|file| file.path.as_ref()));
        let scan = self.scan;
        self.waiting.retain(|index| {
            let file = scan.tops[*index].start.main_file(&scan.view);
            !file.as_ref().and_then(|file| file.path.as_ref()).is_some_and(|path| read.contains(path))
        });
    }

    /// Inputs that can lead to others come first: pointers from the outermost inwards, then manifests, then charts that
    /// have dependencies.
    pub fn next_round(&mut self) -> Vec<Seed> {
        let pointers = &self.written.pointers;
        let is_waiting = |index: &usize| {
            pointers[*index].instance_url.is_none()
                && pointers[*index].holders.iter().any(|top| self.waiting.contains(top))
        };
        let waiting = Vec::from_iter((0..pointers.len()).filter(is_waiting));
        let led_to = self.graph.led_to_by(waiting.iter().copied());
        let holders = |is_wanted: &dyn Fn(usize) -> bool| {
            let tops = waiting.iter().filter(|index| is_wanted(**index)).flat_map(|index| &pointers[*index].holders);
            BTreeSet::from_iter(tops.copied().filter(|top| self.waiting.contains(top)))
        };
        let others = |is_wanted: &dyn Fn(&Start) -> bool| {
            BTreeSet::from_iter(self.waiting.iter().copied().filter(|top| is_wanted(&self.scan.tops[*top].start)))
        };
        let rounds: [&dyn Fn() -> BTreeSet<usize>; 5] = [
            &|| holders(&|pointer| !led_to.contains(&pointer)),
            &|| holders(&|_| true),
            &|| others(&|start| !matches!(start, Start::Chart(_))),
            &|| others(&|start| start.main_file(&self.scan.view).is_some_and(|file| file.content.mentions("file://"))),
            &|| others(&|_| true),
        ];
        let round = rounds.iter().map(|round| round()).find(|round| !round.is_empty()).unwrap_or_default();
        self.waiting.retain(|top| !round.contains(top));
        round.into_iter().map(|top| self.seed(&self.scan.tops[top])).collect()
    }

    fn seed(&self, top: &Top) -> Seed {
        let is_applied = top.is_named || (self.counts_as_applied && !top.is_unlisted);
        // Files that are named together are applied together, as by kubectl.
        let is_a_file = matches!(top.start, Start::Named(_) | Start::Stream(_));
        let placement = Placement {
            cluster: if is_applied { self.named_cluster.clone() } else { Arc::default() },
            is_destination: false,
            is_presumed: is_applied && !top.is_named,
            folder: if is_a_file {
                self.named_cluster.clone()
            } else {
                self.scan.view.tree.name_of(top.folder()).into()
            },
            idle: (!is_applied).then_some(Idle::Unreferenced),
        };
        Seed { start: top.start.clone(), placement }
    }
}
