//! Divides the objects of both revisions into sites, each of which is planned as one cluster.
//!
//! Each cluster is one site, and the files that nothing applies are another. If two top folders of a site hold the same
//! resource, one of them moves to a further layer, so that no copy is dropped. The layers are chosen for both revisions
//! at once, so a folder is always compared with itself.

use super::clusters::Renames;
use crate::access::Surroundings;
use crate::api::{Key, Kind, names};
use crate::input::{Idle, Placed, Revision, Revisions, Unit};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

pub struct Site {
    pub family: Family,
    pub layer: usize,
    /// Its family has no other layer.
    pub is_alone: bool,
    pub before: Vec<Placed>,
    pub after: Vec<Placed>,
}

/// What the layers of one cluster have in common. Applied families sort first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Family {
    pub is_idle: bool,
    pub cluster: Arc<str>,
}

/// A resource that others clash with by name, and the top folder of one of those involved.
pub type Clashes = BTreeSet<(Family, Key, Arc<str>)>;

/// A top folder, or one unit's copies of resources that another unit of that folder has too.
type Group = (Arc<str>, Option<usize>);

/// What two groups of one layer cannot both hold.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Claim {
    InBase(Key),
    InFiles(Key),
    Name(Key),
}

#[derive(Default)]
struct Members {
    before: Vec<Placed>,
    after: Vec<Placed>,
    claims: Vec<Claim>,
}

impl Site {
    pub fn runs_anything(&self) -> bool {
        self.before.iter().chain(&self.after).any(|placed| telling_key(placed).is_some())
    }
}

impl Family {
    pub fn of(unit: &Unit, renames: Option<&Renames>) -> Family {
        let cluster = &unit.placement.cluster;
        let is_unreferenced = unit.placement.idle == Some(Idle::Unreferenced) && !unit.placement.is_destination;
        let cluster = if is_unreferenced { &Arc::default() } else { renames.map_or(cluster, |it| it.apply(cluster)) };
        Family { is_idle: unit.placement.idle.is_some(), cluster: cluster.clone() }
    }
}

/// The key of an object that two folders of one cluster would not both hold. They may both create a Namespace or a
/// Role, but two that run the same workload are overlays.
fn telling_key(placed: &Placed) -> Option<Key> {
    let is_telling = |key: &Key| {
        (key.kind.is_parent() && !key.kind.is_for_review())
            || key.kind.is_workload()
            || key.kind == Kind::Gateway
            || Surroundings::is_route(key.kind)
    };
    placed.key().filter(|key| is_telling(key) || (key.kind == Kind::ConfigMap && &*key.name == names::SETTINGS))
}

/// There is always an applied site, so that a plan without any object still has one.
pub fn lay_out(revisions: &Revisions, renames: &Renames, clashes: &Clashes) -> Vec<Site> {
    let mut families: BTreeMap<Family, BTreeMap<Group, Members>> = BTreeMap::new();
    if let Some(base) = &revisions.base {
        add_revision(&mut families, base, Some(renames));
    }
    add_revision(&mut families, &revisions.files, None);
    for (family, rival, folder) in clashes {
        let members = families.get_mut(family).and_then(|groups| groups.get_mut(&(folder.clone(), None)));
        members.into_iter().for_each(|members| members.claims.push(Claim::Name(rival.clone())));
    }
    if families.keys().all(|family| family.is_idle) {
        families.insert(Family { is_idle: false, cluster: Arc::default() }, BTreeMap::new());
    }
    families.into_iter().flat_map(|(family, groups)| layers_of(family, groups)).collect()
}

/// `renames` is given for the base.
fn add_revision(
    families: &mut BTreeMap<Family, BTreeMap<Group, Members>>,
    revision: &Revision,
    renames: Option<&Renames>,
) {
    let mut copies: HashMap<(Family, Arc<str>, Key), Vec<Placed>> = HashMap::new();
    for unit in revision.units.iter().filter(|unit| !unit.objects.is_empty()) {
        let (family, folder) = (Family::of(unit, renames), &unit.placement.folder);
        let groups = families.entry(family.clone()).or_default();
        for placed in Placed::all_in(unit) {
            let (key, mut copy) = (telling_key(&placed), None);
            if let Some(key) = key.as_ref().filter(|key| !key.kind.is_workload()) {
                let earlier = copies.entry((family.clone(), folder.clone(), key.clone())).or_default();
                // Within one unit, and among the files that are named together, the later replaces the earlier.
                let is_replaced = |it: &Placed| Arc::ptr_eq(&it.unit, unit) || (it.unit.is_named && unit.is_named);
                let place = earlier.iter().position(|it| is_replaced(it) || it.item().text() == placed.item().text());
                copy = Some(place.unwrap_or(earlier.len())).filter(|place| *place > 0);
                earlier.extend(place.is_none().then(|| placed.clone()));
            }
            let members = groups.entry((folder.clone(), copy)).or_default();
            if renames.is_some() {
                members.claims.extend(key.map(Claim::InBase));
                members.before.push(placed);
            } else {
                members.claims.extend(key.map(Claim::InFiles));
                members.after.push(placed);
            }
        }
    }
}

/// Each group takes the first layer in which none of its claims is taken. The base's groups choose first, so that a new
/// or renamed folder moves no other.
fn layers_of(family: Family, groups: BTreeMap<Group, Members>) -> Vec<Site> {
    let site = |layer| Site { family: family.clone(), layer, is_alone: true, before: Vec::new(), after: Vec::new() };
    let (mut sites, mut taken) = (vec![site(0)], HashMap::<Claim, BTreeSet<usize>>::new());
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|((_, copy), members)| (copy.is_some(), members.before.is_empty()));
    for (_, Members { before, after, claims }) in groups {
        let is_free = |layer: &usize| claims.iter().all(|claim| taken.get(claim).is_none_or(|it| !it.contains(layer)));
        let layer = (0..sites.len()).find(is_free).unwrap_or(sites.len());
        if layer == sites.len() {
            sites.push(site(layer));
        }
        claims.into_iter().for_each(|claim| _ = taken.entry(claim).or_default().insert(layer));
        sites[layer].before.extend(before);
        sites[layer].after.extend(after);
    }
    let is_alone = sites.len() == 1;
    sites.iter_mut().for_each(|site| site.is_alone = is_alone);
    sites
}
