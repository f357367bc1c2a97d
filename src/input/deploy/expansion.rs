//! Follows the pointers of one cluster, wave by wave, since what one applies can point to more.

use super::argo::{application, set};
use super::catalog::{Catalog, Definitions, Elsewhere, is_definition};
use super::context::Context;
use super::flux::substitution::{self, PostBuild};
use super::flux::variables::Variables;
use super::flux::{kustomization, release};
use super::pointer::{self, PointerKind};
use super::repository::Repository;
use super::start::Start;
use super::unit::{Owner, Placement, Unit};
use super::unread::Unread;
use crate::input::document::item::Item;
use crate::input::document::origin::Located;
use crate::input::parallel;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

/// Pointers can lead to pointers without end, each under a new name.
const MOST_POINTERS: usize = 50_000;
const DEEPEST: usize = 20;
/// Each pass settles at least one more link in a chain of ConfigMaps that depend on one another.
const MOST_PASSES: usize = 6;

#[derive(Clone)]
pub struct Seed {
    pub start: Start,
    pub placement: Placement,
}

pub struct Expansion<'a, 'r> {
    pub repository: &'a Repository<'r>,
    pub elsewhere: &'a Elsewhere<'a>,
    pub default_namespace: &'a str,
    /// `--set`, which overrides all else.
    pub set: &'a BTreeMap<String, Option<String>>,
    /// The file and title of each pointer that has started a cluster, and so is not followed again from that file.
    pub started: &'a HashSet<(String, String)>,
}

#[derive(Default)]
pub struct Expanded {
    /// Each unit, with the index of its seed.
    pub units: Vec<(usize, Unit)>,
    /// The titles of the ConfigMaps and Secrets that pointers have read.
    pub used: HashSet<String>,
}

/// A pointer to follow: the index of its unit, and its own index in that unit.
#[derive(Clone, Copy)]
struct Job {
    unit: usize,
    object: usize,
    kind: PointerKind,
}

/// A unit whose variables are not yet substituted.
struct Fresh {
    seed: usize,
    unit: Unit,
    post_build: Option<(Job, PostBuild)>,
}

struct Pass<'a, 'r> {
    expansion: &'a Expansion<'a, 'r>,
    catalog: Catalog<'a>,
    units: Vec<(usize, Unit)>,
    followed: HashSet<(Placement, String, String)>,
    pointers: Vec<Job>,
    /// Releases are rendered last, since rendering a chart with the wrong values wastes the most time.
    releases: Vec<Job>,
    /// The seeds whose pointer has applied another version of itself, with that version.
    revised: Vec<(usize, Located)>,
}

impl Expansion<'_, '_> {
    pub fn run(&self, mut seeds: Vec<Seed>) -> Expanded {
        let mut previous = Definitions::default();
        for passes_left in (0..MOST_PASSES).rev() {
            let (units, followed, pointers, releases, revised) = Default::default();
            let catalog = Catalog::new(previous, self.elsewhere);
            let mut pass = Pass { expansion: self, catalog, units, followed, pointers, releases, revised };
            let is_settled = pass.run(&seeds, passes_left == 0);
            if is_settled || passes_left == 0 {
                if let (false, Some((_, unit))) = (is_settled, pass.units.first_mut()) {
                    let why = "has variables or sources that depend on one another without end";
                    unit.unread.push(Unread::new(&unit.title, why, "").always());
                }
                return Expanded { used: pass.catalog.used(), units: pass.units };
            }
            for (seed, pointer) in pass.revised {
                if let Start::Bootstrap(objects) = &mut seeds[seed].start {
                    objects.pop();
                    objects.push(pointer);
                }
            }
            previous = pass.catalog.into_definitions();
        }
        Expanded::default()
    }
}

impl Pass<'_, '_> {
    /// Returns false if a lookup has turned out wrong. Unless `is_last`, it then stops early.
    fn run(&mut self, seeds: &[Seed], is_last: bool) -> bool {
        let Expansion { repository, default_namespace, .. } = *self.expansion;
        let first = parallel::map(seeds, |seed| seed.start.read(repository, seed.placement.clone(), default_namespace));
        self.settle(first.into_iter().enumerate().map(|(seed, unit)| Fresh { seed, unit, post_build: None }).collect());
        loop {
            let is_settled = || self.revised.is_empty() && !self.catalog.is_stale();
            let jobs = if !self.pointers.is_empty() {
                std::mem::take(&mut self.pointers)
            } else if !self.releases.is_empty() && (is_last || is_settled()) {
                std::mem::take(&mut self.releases)
            } else {
                return is_settled();
            };
            let cx = Context { repository, catalog: &self.catalog, default_namespace };
            let wave = parallel::map(&jobs, |job| {
                let (seed, parent) = &self.units[job.unit];
                let (unit, post_build) = expand(&cx, parent, &parent.objects[job.object], job.kind);
                Fresh { seed: *seed, unit, post_build: post_build.map(|post_build| (*job, post_build)) }
            });
            self.settle(wave);
        }
    }

    /// Substitutes a wave's variables, and notes the definitions and pointers among its objects.
    fn settle(&mut self, mut wave: Vec<Fresh>) {
        for Fresh { unit, .. } in &wave {
            let is_final = |object: &&Located| is_definition(&object.item) && !object.item.text().contains("${");
            unit.objects.iter().filter(is_final).for_each(|object| self.catalog.definitions().add(unit, object));
        }
        for Fresh { unit, post_build, .. } in &mut wave {
            self.substitute(unit, post_build.as_ref());
        }
        for Fresh { seed, mut unit, .. } in wave {
            self.catalog.definitions().add_all(&unit);
            self.queue_pointers(seed, &mut unit);
            self.units.push((seed, unit));
        }
    }

    fn substitute(&self, unit: &mut Unit, post_build: Option<&(Job, PostBuild)>) {
        let set = self.expansion.set;
        if let Some((job, post_build)) = post_build.filter(|(_, post_build)| !post_build.is_empty()) {
            let (_, parent) = &self.units[job.unit];
            let mut variables = post_build.variables(&self.catalog, (parent, &parent.objects[job.object].item), unit);
            variables.values.extend(set.clone());
            return substitution::substitute(unit, &variables, |_| true);
        }
        // No tool substitutes variables here. In files that Flux may apply later, a variable's default is the best
        // guess. In a pointer, or in the output of Helm or Argo CD, the text is left as it is.
        let may_be_for_flux = post_build.is_some() || unit.owner.is_none();
        let takes_defaults =
            |item: &Item| may_be_for_flux && pointer::kind_of(item).is_none_or(|it| it == PointerKind::HelmRelease);
        substitution::substitute(unit, &Variables { values: set.clone(), may_have_more: false }, takes_defaults);
        if !set.is_empty() {
            substitution::substitute(unit, &Variables { values: set.clone(), may_have_more: true }, |it| {
                !takes_defaults(it)
            });
        }
    }

    fn queue_pointers(&mut self, seed: usize, unit: &mut Unit) {
        let mut refused = Vec::new();
        for (index, object) in unit.objects.iter().enumerate() {
            let Some(kind) = pointer::kind_of(&object.item) else { continue };
            let title = object.item.in_namespace(unit.namespace_of(&object.item)).title();
            let above = Vec::from_iter(unit.owner.iter().flat_map(|owner| owner.chain()));
            if let Some(owner) = above.iter().find(|owner| owner.title == title || is_first_version(owner, object)) {
                if owner.parent.is_none() {
                    self.revise(seed, object);
                }
                continue;
            }
            if self.expansion.started.contains(&(object.file().name.clone(), object.item.title())) {
                continue;
            }
            if above.len() >= DEEPEST || self.followed.len() >= MOST_POINTERS {
                let why = format!(
                    "is not followed, since pointers nest more than {DEEPEST} deep or number more than {MOST_POINTERS}"
                );
                refused.push(Unread::new(title, why, "").always());
            } else if self.followed.insert((unit.placement.clone(), title, crate::text::digest(object.item.text(), 32)))
            {
                let queue = if kind == PointerKind::HelmRelease { &mut self.releases } else { &mut self.pointers };
                queue.push(Job { unit: self.units.len(), object: index, kind });
            }
        }
        unit.unread.extend(refused);
    }

    /// A bootstrap applies itself, and the patches on the way can change what it applies.
    fn revise(&mut self, seed: usize, applied: &Located) {
        let (_, first) = &self.units[seed];
        let spec_of = |object: &Located| object.item.value()["spec"].take();
        let is_bootstrap = first.inputs.is_empty();
        let written = first.objects.last().filter(|it| is_bootstrap && it.item.name == applied.item.name);
        if written.is_some_and(|it| spec_of(it) != spec_of(applied) || it.item.namespace != applied.item.namespace) {
            self.revised.push((seed, applied.clone()));
        }
    }
}

/// Whether a cluster was started from this very object, before anything gave it a namespace.
fn is_first_version(owner: &Owner, object: &Located) -> bool {
    let is_named_alike = owner.title.starts_with(&format!("{}/", object.item.kind))
        && owner.title.ends_with(&format!("/{}", object.item.name));
    owner.parent.is_none() && Arc::ptr_eq(&owner.file, object.file()) && is_named_alike
}

fn expand(cx: &Context, parent: &Unit, pointer: &Located, kind: PointerKind) -> (Unit, Option<PostBuild>) {
    match kind {
        PointerKind::Kustomization => {
            let (unit, post_build) = kustomization::expand(cx, parent, pointer);
            (unit, Some(post_build))
        }
        PointerKind::HelmRelease => (release::expand(cx, parent, pointer), None),
        PointerKind::Application => (application::expand(cx, parent, pointer), None),
        PointerKind::ApplicationSet => (set::expand(cx, parent, pointer), None),
    }
}
