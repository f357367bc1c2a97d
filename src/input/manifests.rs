//! The objects that tsk8s reads, out of all that the units hold.

use super::loader::Loaded;
use super::mistake::Mistake;
use super::others;
use super::unit::{Item, Origin, Unit};
use super::unread::{Contents, Unread};
use super::words::Words;
use crate::api::description::Listed;
use crate::api::validate::{is_dns_label, is_object_name};
use crate::api::{Key, Kind, Object, Problem, names, placeholder};
use crate::json::{Json, apply_patch, drop_nulls};
use crate::text::{cut, listed, or_default, some_of};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

pub const CHOOSE: &str = "to choose a cluster, give its folder alone to -f, or --exclude the others";

pub struct Manifest {
    pub key: Key,
    text: Box<str>,
    origin: Origin,
    unit: usize,
    /// `None` for a loose file, since those are applied together.
    root: Option<usize>,
    /// Its mistakes are ours to report.
    pub(super) is_ours: bool,
    /// A Secret that is encrypted, or has variables in it.
    pub(super) is_sealed: bool,
    pub status: Option<Box<Value>>,
}

#[derive(Default)]
pub struct Manifests {
    pub objects: BTreeMap<Key, Manifest>,
    /// Objects of other kinds, and files that hold no object.
    pub skipped: usize,
    pub mistakes: Vec<Mistake>,
    pub unread: Vec<Unread>,
    pub notes: Vec<String>,
    /// Other roots' versions of resources of ours, which the plan leaves aside.
    pub shadowed: Vec<Unread>,
    /// The resources of ours that several roots have, and those roots' names.
    doubled: (BTreeSet<Key>, BTreeSet<String>),
}

pub struct Namespaces<'a> {
    /// For objects that name none.
    pub default: &'a str,
    pub operator: &'a str,
}

impl Manifest {
    pub(super) fn value(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    pub fn mistake(&self, problem: &Problem, is_error: bool) -> Mistake {
        let mistake =
            self.origin.mistake((self.key.kind.name(), &self.key.name), &problem.field, cut(&problem.message, 2000));
        Mistake { object: Some(self.key.clone()), field: cut(&problem.field, 500).to_owned(), is_error, ..mistake }
    }
}

/// An object on its way to being a manifest.
struct Candidate<'a> {
    value: Value,
    /// Its variables that have no value.
    missing: BTreeSet<String>,
    item: &'a Item,
    unit: usize,
}

struct Sorter<'a> {
    manifests: Manifests,
    units: &'a [Unit],
    namespaces: &'a Namespaces<'a>,
    words: &'a Words,
}

impl Manifests {
    pub(super) fn of(loaded: Loaded, namespaces: &Namespaces, words: &Words) -> Manifests {
        let Loaded { units, values, unread, mistakes, notes, skipped } = loaded;
        let manifests = Manifests { skipped, mistakes, unread, notes, ..Manifests::default() };
        let mut sorter = Sorter { manifests, units: &units, namespaces, words };
        for (index, unit) in units.iter().enumerate() {
            let variables = values.for_unit(unit);
            sorter.manifests.skipped += unit.skipped;
            for item in &unit.items {
                let (value, missing) = item.value(&variables);
                sorter.add(Candidate { value, missing, item, unit: index });
            }
        }
        let mut manifests = sorter.manifests;
        let (keys, roots) = std::mem::take(&mut manifests.doubled);
        if !keys.is_empty() {
            let (keys, roots) = (some_of(&Vec::from_iter(keys), 2), some_of(&Vec::from_iter(roots), 6));
            manifests.notes.push(format!("{keys}: more than one of {roots} has each, and the first counts; {CHOOSE}"));
        }
        let mut told = BTreeSet::new();
        manifests.unread.retain(|unread| told.insert((unread.message.clone(), unread.digest.clone())));
        manifests
    }

    #[cfg(test)]
    pub fn from_text(text: &str, namespaces: &Namespaces) -> Manifests {
        let words = Words::new(&crate::settings::Settings::resolve(&Default::default(), None, None).unwrap());
        let mut loaded = Loaded::default();
        loaded.add_named("test.yaml".into(), super::files::decode(text.as_bytes()), false, &words);
        Manifests::of(loaded, namespaces, &words)
    }

    /// Whether two resources come from different roots, which may be different clusters'.
    pub fn are_apart(&self, one: &Key, other: &Key) -> bool {
        let root = |key| self.objects.get(key)?.root;
        root(one).zip(root(other)).is_some_and(|(one, other)| one != other)
    }
}

impl Sorter<'_> {
    fn add(&mut self, mut candidate: Candidate) {
        let unit = &self.units[candidate.unit];
        let Some(kind) = self.kind_of(&candidate) else { return };
        let value = &mut candidate.value;
        if let Some(common) = unit.pointer.as_ref().map(|pointer| &pointer.metadata).filter(|it| it.is_object()) {
            apply_patch(
                value.place("metadata"),
                &crate::json::to_value(&json!({"labels": common["labels"], "annotations": common["annotations"]})),
            );
        }
        drop_nulls(value);
        let namespace = or_default(value.text("metadata.namespace"), unit.default_namespace(self.namespaces.default));
        let key = kind.key(namespace, value.text("metadata.name"));
        let is_local =
            *key.namespace == *self.namespaces.operator && (kind != Kind::ConfigMap || &*key.name == names::SETTINGS);
        if !(kind.is_parent() || is_local || is_for_review(kind)) || is_a_child(&key, value, self.namespaces.operator) {
            return self.manifests.skipped += 1;
        }
        let is_ours = self.is_ours(kind, value);
        let is_encrypted = value.as_object_mut().and_then(|fields| fields.remove("sops")).is_some();
        let is_sealed = kind == Kind::Secret && (is_encrypted || !candidate.missing.is_empty());
        if is_sealed {
            let entries = value
                .pairs("data")
                .chain(value.pairs("stringData"))
                .map(|(name, _)| (name.clone(), placeholder::unknown()));
            let entries: Value = entries.collect();
            *value = json!({"metadata": value["metadata"], "stringData": entries});
        } else if is_ours && !self.can_be_planned(&key, &candidate, is_encrypted) {
            return;
        }
        let root = (unit.is_built || unit.pointer.is_some()).then_some(unit.root);
        let (text, status) = (candidate.value.to_string().into(), candidate.value.get("status").cloned().map(Box::new));
        self.insert(
            Manifest {
                key,
                text,
                origin: candidate.item.origin.clone(),
                unit: candidate.unit,
                root,
                is_ours,
                is_sealed,
                status,
            },
            &candidate.value,
        );
    }

    /// `None` for an object that is not one of the kinds that tsk8s reads.
    fn kind_of(&mut self, Candidate { value, item, unit, .. }: &Candidate) -> Option<Kind> {
        let (unit, kind, api_version) = (&self.units[*unit], value.text("kind"), value.text("apiVersion"));
        let at = |field: &str, message: &str| item.origin.mistake((kind, value.text("metadata.name")), field, message);
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        let is_read = |it: &Kind| {
            it.is_parent() || is_for_review(*it) || matches!(it, Kind::ConfigMap | Kind::Secret | Kind::ServiceAccount)
        };
        let is_meant = || value.get("metadata").is_some() && self.words.are_in(&item.text);
        let mistake = match Kind::named(kind).filter(is_read).filter(|it| it.group() == group || api_version.is_empty())
        {
            Some(known) if known.name() == kind && known.api_version() == api_version => return Some(known),
            Some(known) if is_for_review(known) && known.group() == group => return Some(known),
            Some(known) if is_meant() => {
                let field = if known.name() == kind { "apiVersion" } else { "kind" };
                at(field, &format!("write `apiVersion: {}` and `kind: {known}`", known.api_version()))
            }
            _ if group == "tailscale.com" => {
                let near = crate::text::nearest(kind, Kind::custom().map(Kind::name))
                    .map(|meant| format!("; did you mean {meant}?"));
                let message = format!(
                    "{kind:?} is not a kind that tsk8s knows{}",
                    near.as_deref().unwrap_or(", so it is skipped")
                );
                Mistake { is_error: near.is_some() || kind.is_empty(), ..at("kind", &message) }
            }
            _ if kind.is_empty() && (unit.is_named || (!api_version.is_empty() && is_meant())) => {
                at("kind", "this is not a Kubernetes object; it needs `apiVersion` and `kind`")
            }
            _ => {
                self.manifests.skipped += 1;
                self.manifests.unread.extend(others::unread(value, unit, self.words));
                let warning = |problem: Problem| Mistake {
                    is_error: false,
                    field: problem.field.clone(),
                    ..at(&problem.field, &problem.message)
                };
                self.manifests.mistakes.extend(others::misplaced(value).into_iter().map(warning));
                return None;
            }
        };
        self.manifests.mistakes.push(mistake);
        None
    }

    /// Others' Services and Ingresses are read only as backends, or as what lies behind an exposed Service.
    fn is_ours(&self, kind: Kind, value: &Value) -> bool {
        let Value::Object(spec) = &value["spec"] else {
            return kind == Kind::ConfigMap || kind.is_custom() || speaks_to_us(value);
        };
        let has_class = |name: &&str| {
            spec.get(*name)
                .is_some_and(|class| class.text("").contains("${") || self.words.are_in(&format!("class: {class}")))
        };
        let is_by_default = || self.words.are_in(&format!("type: {}", value.text("spec.type")));
        kind.is_custom()
            || (kind.is_parent()
                && (speaks_to_us(value)
                    || ["loadBalancerClass", "ingressClassName"].iter().any(has_class)
                    || is_by_default()))
    }

    /// Reports what cannot be known of a resource of ours.
    fn can_be_planned(
        &mut self,
        key: &Key,
        Candidate { value, missing, item, .. }: &Candidate,
        is_encrypted: bool,
    ) -> bool {
        let text = if is_encrypted || !missing.is_empty() { value.to_string() } else { return true };
        let why = match missing.len() {
            0 if !text.contains("ENC[") => return true,
            0 => "it is encrypted".to_owned(),
            _ => {
                let names = listed(missing.iter().take(10).map(|name| format!("${{{}}}", cut(name, 100))));
                format!(
                    "no value for {names}; pass --set {}=VALUE",
                    cut(missing.first().map_or("", String::as_str), 100)
                )
            }
        };
        let is_plannable = !missing.is_empty() && !depends_on_variables(value);
        let may_hold = match key.to_string().contains("${") {
            _ if is_plannable => Contents::Nothing,
            true => Contents::OneOf(key.kind),
            false => Contents::One(key.clone()),
        };
        self.manifests.unread.push(Unread::new(format!("{key} in {}: {why}", item.origin.file().name), text, may_hold));
        is_plannable
    }

    fn insert(&mut self, manifest: Manifest, value: &Value) {
        let key = &manifest.key;
        let problem = if key.name.is_empty() && value.at("metadata.generateName").is_null() {
            Some(Problem::new("metadata.name", format!("this {} needs a `metadata.name` that is text", key.kind)))
        } else {
            let names = [
                ("metadata.name", is_object_name(&key.name)),
                ("metadata.namespace", !key.kind.is_namespaced() || is_dns_label(&key.namespace)),
            ];
            let fix = "Kubernetes would refuse this name; use lowercase letters, digits and `-`";
            names.into_iter().find(|(_, is_valid)| !is_valid).map(|(field, _)| Problem::new(field, fix))
        };
        match problem {
            Some(problem)
                if manifest.is_ours && (!key.name.is_empty() || value.at("metadata.generateName").is_null()) =>
            {
                self.manifests.mistakes.push(manifest.mistake(&problem, true));
            }
            Some(_) => self.manifests.skipped += 1,
            None => {
                let kept = match self.manifests.objects.remove(key) {
                    Some(earlier) => self.choose(earlier, manifest),
                    None => manifest,
                };
                self.manifests.objects.insert(kept.key.clone(), kept);
            }
        }
    }

    /// Of loose files the later counts, as with kubectl. Otherwise it is the first, unless a pointer applies only the other.
    fn choose(&mut self, earlier: Manifest, later: Manifest) -> Manifest {
        let (first, second) = (&self.units[earlier.unit], &self.units[later.unit]);
        let (is_ours, differs) = (earlier.is_ours || later.is_ours, earlier.text != later.text);
        if earlier.root.or(later.root).is_none() {
            if is_ours && differs {
                let message =
                    format!("also defined, differently, in {}; this later one counts", earlier.origin.file().name);
                self.manifests.mistakes.push(later.mistake(&Problem::new("metadata.name", message), false));
            }
            return later;
        }
        let rank = |manifest: &Manifest| (manifest.is_ours, self.units[manifest.unit].pointer.is_some());
        let (taken, left) = if rank(&later) > rank(&earlier) { (later, earlier) } else { (earlier, later) };
        if is_ours && (differs || first.root != second.root) {
            let name = |it: &Manifest| {
                self.units[if first.root == second.root { it.unit } else { self.units[it.unit].root }].name.clone()
            };
            self.manifests.doubled.0.insert(taken.key.clone());
            self.manifests.doubled.1.extend([name(&taken), name(&left)]);
            if differs {
                let message =
                    format!("{} from {} differs, and the plan has that from {}", left.key, name(&left), name(&taken));
                self.manifests.shadowed.push(Unread::new(message, &*left.text, Contents::Nothing));
            }
        }
        taken
    }
}

fn is_for_review(kind: Kind) -> bool {
    kind.description().listed == Listed::ForReview
}

fn speaks_to_us(object: &Value) -> bool {
    let mut entries = object.pairs("metadata.annotations").chain(object.pairs("metadata.labels"));
    entries.any(|(name, value)| names::speaks_to_us(name) || (name == others::OLD_CLASS && value == "tailscale"))
}

/// Others' labels and annotations do not count, nor does the domain in an Ingress's hosts.
fn depends_on_variables(object: &Value) -> bool {
    fn has_variable(name: &str, value: &Value) -> bool {
        match value {
            Value::String(text) if matches!(name, "host" | "hosts") => names::first_label(text).contains("${"),
            Value::String(text) => text.contains("${"),
            Value::Array(items) => items.iter().any(|item| has_variable(name, item)),
            Value::Object(fields) => {
                fields.iter().any(|(name, field)| name.contains("${") || has_variable(name, field))
            }
            _ => false,
        }
    }
    let ours = object
        .pairs("metadata.annotations")
        .chain(object.pairs("metadata.labels"))
        .filter(|(name, _)| names::speaks_to_us(name));
    let fields = ["metadata.name", "metadata.namespace", "spec", "data"].map(|field| object.at(field));
    ours.map(|(_, value)| value).chain(fields).any(|value| has_variable("", value))
}

/// The output of `kubectl get` also holds what an operator made.
fn is_a_child(key: &Key, value: &Value, operator_namespace: &str) -> bool {
    if *key.namespace != *operator_namespace {
        return false;
    }
    let mut object = Object::from_value(key.kind, json!({"metadata": value["metadata"]}));
    object.key = key.clone();
    crate::world::classify(&object, operator_namespace) != crate::world::Ownership::Foreign
}
