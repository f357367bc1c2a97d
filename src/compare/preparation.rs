//! Gives each site its settings and its manifests.
//!
//! A further layer, or the files that nothing applies, are only part of a cluster. Such a site borrows the rest from
//! the site that it would join: its settings, its default IngressClass, and the Services that its Ingresses may lead
//! to.

use super::clusters::Renames;
use super::comparison::Comparison;
use super::owners::Owners;
use super::sites::{Family, Site};
use crate::access::Surroundings;
use crate::api::description::TagsField;
use crate::api::{Key, Kind};
use crate::input::{INGRESS_CLASS, Installation, Manifests, Markers, Placed, Rules, SELECTED_CLUSTERS, UnreadIn};
use crate::settings::DEFAULT_NAMESPACE;
use crate::world::Source;
use std::collections::HashSet;
use std::sync::Arc;

pub struct Prepared {
    pub sites: Vec<PreparedSite>,
    pub markers: Markers,
    pub owners: Owners,
    /// Whether the output should name clusters, since there is more than one.
    pub has_several: bool,
    pub has_several_applied: bool,
}

pub struct PreparedSite {
    pub family: Family,
    pub layer: usize,
    /// The sites whose ways in may lead to its objects, the nearest first.
    pub joins: Vec<usize>,
    is_alone: bool,
    has_api_server_proxy: bool,
    pub operator_namespace: String,
    /// `None` without a base.
    pub before: Option<Manifests>,
    pub after: Manifests,
    /// Its files are applied on top of the live cluster.
    pub is_live: bool,
    pub is_worth_a_plan: bool,
}

/// One revision's side of every site.
struct Side<'a> {
    objects: Vec<&'a [Placed]>,
    installations: Vec<Option<Installation>>,
    unread: Vec<Vec<UnreadIn>>,
}

impl PreparedSite {
    /// The entry point or destination that applies an object, or else its own top folder.
    pub fn name_for(&self, placed: Option<&Placed>) -> Arc<str> {
        let folder = placed.map(|placed| &placed.unit.placement.folder).filter(|folder| !folder.is_empty());
        match folder {
            Some(folder) if !self.is_alone || self.family.cluster.is_empty() => folder.clone(),
            _ if self.family.cluster.is_empty() => ".".into(),
            _ => self.family.cluster.clone(),
        }
    }

    /// In either revision.
    pub fn has(&self, key: &Key) -> bool {
        self.before.iter().chain([&self.after]).any(|manifests| manifests.objects.contains_key(key))
    }

    fn has_kind(&self, is_meant: impl Fn(Kind) -> bool) -> bool {
        self.before.iter().chain([&self.after]).flat_map(|it| it.objects.keys()).any(|key| is_meant(key.kind))
    }

    fn kinds_of_ours(&self) -> impl Iterator<Item = Kind> {
        let manifests = self.before.iter().chain([&self.after]).flat_map(|it| it.objects.values());
        manifests.filter(|manifest| manifest.is_ours).map(|manifest| manifest.key.kind)
    }

    /// A stray class does not make a second cluster, nor does a site that only holds pointers to others.
    fn is_worth_a_name(&self, site: &Site) -> bool {
        let may_expose = |kind: Kind| kind.as_parent().is_some_and(|parent| parent.tags != TagsField::NoDevices);
        let is_a_cluster = site.layer == 0 && !self.family.is_idle && !self.family.cluster.is_empty();
        let is_an_overlay = site.layer > 0 && !self.family.is_idle;
        (is_a_cluster && site.runs_anything())
            || (is_an_overlay && self.has_kind(|kind| kind == Kind::Gateway || Surroundings::is_route(kind)))
            || self.has_api_server_proxy
            || self.kinds_of_ours().any(may_expose)
    }
}

impl<'a> Side<'a> {
    fn new(objects: Vec<&'a [Placed]>, usual_namespace: &str) -> Side<'a> {
        let mut unread = vec![Vec::new(); objects.len()];
        let installations =
            objects.iter().zip(&mut unread).map(|(it, unread)| Installation::among(it, usual_namespace, unread));
        Side { installations: installations.collect(), objects, unread }
    }
}

/// The sites that one may borrow from, the nearest first.
fn lenders(sites: &[Site], index: usize) -> Vec<usize> {
    let site = &sites[index];
    let is_partial = site.family.is_idle || &*site.family.cluster == SELECTED_CLUSTERS;
    let nearness = |other: &Site| match other.family == site.family {
        // Applied files say more about the cluster than unapplied ones.
        true if site.family.is_idle => Some(3),
        true => Some(0),
        false if !is_partial || other.family.is_idle => None,
        false => Some(if other.family.cluster == site.family.cluster { 1 } else { 2 }),
    };
    let others = (0..sites.len()).filter(|other| *other != index);
    let mut lenders = Vec::from_iter(others.filter_map(|other| Some((nearness(&sites[other])?, other))));
    lenders.sort();
    lenders.into_iter().map(|(_, other)| other).collect()
}

impl Prepared {
    /// Whether this object is in another site that may share a cluster with `site`.
    pub fn has_near(&self, site: &PreparedSite, key: &Key) -> bool {
        self.sites.iter().any(|other| (site.family.is_idle || other.family == site.family) && other.has(key))
    }

    pub async fn of(comparison: &Comparison<'_>, renames: &Renames, sites: Vec<Site>) -> Prepared {
        let (revisions, usual) = (comparison.revisions, comparison.overrides.namespace.as_str());
        let mut after = Side::new(sites.iter().map(|it| &it.after[..]).collect(), usual);
        let mut before =
            revisions.base.as_ref().map(|_| Side::new(sites.iter().map(|it| &it.before[..]).collect(), usual));
        let markers =
            markers(comparison, before.iter().chain([&after]).flat_map(|side| side.installations.iter().flatten()));
        let live_site = comparison.live.map(|_| likeliest_live_site(comparison, &sites));
        let live_class = live_default_class(comparison, &sites).await;
        let mut prepared = Vec::new();
        for (index, site) in sites.iter().enumerate() {
            // Without a base, only the live cluster can show whether someone has applied such files by hand.
            let is_live = live_site.is_some_and(|live| live == index || (site.family.is_idle && before.is_none()));
            let lenders = lenders(&sites, index);
            let installation_in = |side: &Side| {
                let borrowed = || {
                    lenders.iter().find_map(|lender| side.installations[*lender].as_ref()).map(Installation::borrowed)
                };
                let running = || {
                    live_site.filter(|_| site.family.is_idle).map(|_| Installation::running(&comparison.world.settings))
                };
                side.installations[index].clone().or_else(|| if is_live { None } else { borrowed().or_else(running) })
            };
            let (mut old, mut new) = (before.as_ref().and_then(installation_in), installation_in(&after));
            if is_live {
                old.iter_mut().chain(&mut new).for_each(|it| it.keep_images_of(&comparison.world.settings));
            }
            let found = new.as_ref().or(old.as_ref()).filter(|_| !is_live && usual == DEFAULT_NAMESPACE);
            let operator_namespace = found.map_or(usual, |installation| &installation.namespace).to_owned();
            let has_api_server_proxy = old.iter().chain(&new).any(Installation::has_api_server_proxy);
            let manifests = |side: &mut Side, installation: Option<Installation>| {
                let nearby = || [index].into_iter().chain(lenders.iter().copied()).map(|site| side.objects[site]);
                let default_ingress_class = nearby().find_map(|objects| default_class(objects, &markers));
                let class = installation
                    .as_ref()
                    .and_then(|it| it.classes().0)
                    .filter(|_| !is_chosen(comparison, INGRESS_CLASS));
                let class = class.unwrap_or_else(|| comparison.world.settings.ingress_class.clone());
                let rules = Rules {
                    uncertain_class: (site.family.is_idle || !site.is_alone).then_some(&class),
                    operator_namespace: &operator_namespace,
                    installation: installation.as_ref(),
                    markers: &markers,
                    default_ingress_class: default_ingress_class.or(live_class.clone().filter(|_| is_live)),
                    used: &revisions.used,
                };
                let mut manifests = Manifests::of(side.objects[index], &rules);
                if let Some(lender) = lenders.first().filter(|_| !is_live && (site.layer > 0 || site.family.is_idle)) {
                    borrow_backends(&mut manifests, side.objects[index], side.objects[*lender], &rules);
                }
                manifests.unread.append(&mut side.unread[index]);
                manifests
            };
            let (before, after) = (before.as_mut().map(|side| manifests(side, old)), manifests(&mut after, new));
            let (family, is_alone) = (site.family.clone(), site.is_alone);
            // The first layer of what nothing applies has borrowed from the others already.
            let mut joins = lenders.clone();
            joins.sort_by_key(|other| sites[*other].family != site.family);
            let may_be_behind = before.iter().chain([&after]).any(may_be_behind);
            let mut site = PreparedSite {
                family,
                layer: site.layer,
                joins: if may_be_behind && !is_live { joins } else { Vec::new() },
                is_alone,
                has_api_server_proxy,
                operator_namespace,
                before,
                after,
                is_live,
                is_worth_a_plan: true,
            };
            site.is_worth_a_plan = index == live_site.unwrap_or(0)
                || site.kinds_of_ours().next().is_some()
                || site.has_kind(|kind| kind.is_for_review() && !kind.makes_pods())
                || !site.after.diagnostics.is_empty();
            prepared.push(site);
        }
        let named = Vec::from_iter(prepared.iter().zip(&sites).filter(|(it, site)| it.is_worth_a_name(site)));
        let has_several = named.len() > 1;
        let has_several_applied = named.iter().filter(|(it, _)| !it.family.is_idle).count() > 1;
        let owners = Owners::of(&revisions.files, renames);
        Prepared { sites: prepared, markers, owners, has_several, has_several_applied }
    }
}

/// Whether a flag or the environment gives the setting, in which case that overrides the files.
fn is_chosen(comparison: &Comparison, setting: &str) -> bool {
    comparison.overrides.values.contains_key(setting)
}

/// The classes that are in effect anywhere, in either revision.
fn markers<'a>(comparison: &Comparison, installations: impl Iterator<Item = &'a Installation>) -> Markers {
    let settings = &comparison.world.settings;
    let (mut names, mut serves_every_load_balancer) =
        (vec![settings.ingress_class.clone()], settings.default_load_balancer);

    for (class, by_default) in installations.map(Installation::classes) {
        names.extend(class.filter(|_| !is_chosen(comparison, INGRESS_CLASS)));
        serves_every_load_balancer |= by_default;
    }
    Markers::new(names, serves_every_load_balancer)
}

/// The applied site of which the live cluster has the most.
fn likeliest_live_site(comparison: &Comparison, sites: &[Site]) -> usize {
    let held = |site: &Site| {
        let keys = site.after.iter().chain(&site.before).filter_map(Placed::key).filter(|key| key.kind.is_parent());
        let (held, lacking): (Vec<_>, Vec<_>) =
            HashSet::<Key>::from_iter(keys).into_iter().partition(|it| comparison.world.get(it).is_some());
        (held.len(), !held.is_empty() || !lacking.is_empty(), std::cmp::Reverse(lacking.len()))
    };
    let applied = (0..sites.len()).filter(|index| !sites[*index].family.is_idle);
    applied.rev().max_by_key(|index| held(&sites[*index])).unwrap_or(0)
}

/// Of several default classes the API server takes the newest, which files do not show. If one is ours, we assume that
/// it wins.
fn chosen_default(mut defaults: Vec<String>, is_ours: impl Fn(&str) -> bool) -> Option<String> {
    defaults.sort_by_key(|name| is_ours(name));
    defaults.pop()
}

fn default_class(objects: &[Placed], markers: &Markers) -> Option<String> {
    let classes = objects.iter().map(Placed::item).filter(|item| item.is(Kind::IngressClass.group(), "IngressClass"));
    chosen_default(classes.filter_map(|item| Rules::default_class_in(&item.value())).collect(), |name| {
        markers.has_name(name)
    })
}

async fn live_default_class(comparison: &Comparison<'_>, sites: &[Site]) -> Option<String> {
    let names_no_class = |it: &Placed| &*it.item().kind == "Ingress" && !it.item().text().contains("ingressClassName");
    let live = comparison.live.filter(|_| sites.iter().flat_map(|site| &site.after).any(names_no_class))?;
    let classes = live.cluster.list(&Source::all(Kind::IngressClass), |class| class).await.ok()??.objects;
    let defaults = classes.iter().filter_map(|class| Rules::default_class_in(&class.to_value()));
    chosen_default(defaults.collect(), |name| name == comparison.world.settings.ingress_class)
}

fn borrow_backends(manifests: &mut Manifests, own: &[Placed], lender: &[Placed], rules: &Rules) {
    let namespaces =
        HashSet::<&str>::from_iter(own.iter().filter(|it| &*it.item().kind == "Ingress").map(Placed::namespace));
    let services = lender.iter().filter(|it| it.item().is("", "Service") && namespaces.contains(it.namespace()));
    let rules = Rules { installation: None, default_ingress_class: None, ..*rules };
    for (key, manifest) in Manifests::of(&Vec::from_iter(services.cloned()), &rules).objects {
        if !manifest.is_ours {
            manifests.objects.entry(key).or_insert(manifest);
        }
    }
}

/// Whether it has anything that an exposure of another site could lead to.
fn may_be_behind(manifests: &Manifests) -> bool {
    let is_inert = |kind| matches!(kind, Kind::Namespace | Kind::Secret | Kind::ConfigMap | Kind::ServiceAccount);
    manifests.objects.values().any(|manifest| !manifest.is_ours && !is_inert(manifest.key.kind))
}
