//! The objects that tsk8s plans, out of all that one cluster would get from one revision.

use super::deploy::Unread;
use super::document::diagnostic::Diagnostic;
use super::document::item::Item;
use super::installation::Installation;
use super::markers::Markers;
use super::placed::{Placed, UnreadIn};
use super::{others, unknowns};
use crate::access::Surroundings;
use crate::api::validate::{is_dns_label, is_object_name};
use crate::api::{FieldError, Key, Kind, Object, names, placeholder};
use crate::json::{Json, drop_nulls};
use crate::text::cut;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, HashSet};

const DEFAULT_CLASS: &str = "ingressclass.kubernetes.io/is-default-class";

#[derive(Clone)]
pub struct Manifest {
    pub key: Key,
    /// As the API server would get it.
    item: Item,
    /// `None` for settings that are in no file of this cluster.
    pub placed: Option<Placed>,
    /// tsk8s reports its diagnostics.
    pub is_ours: bool,
    pub status: Option<Box<Value>>,
}

#[derive(Default)]
pub struct Manifests {
    pub objects: BTreeMap<Key, Manifest>,
    /// Custom resources of other kinds, any of which may be what a controller makes a route from.
    pub others: Vec<Placed>,
    /// The kind and name of each of those, and of each ConfigMap, that is unread for a marker.
    pub unfollowed: BTreeSet<(String, String)>,
    /// Objects that are not about the tailnet.
    pub skipped: usize,
    pub diagnostics: Vec<Diagnostic>,
    pub unread: Vec<UnreadIn>,
}

/// What decides whether an object is ours.
pub struct Rules<'a> {
    pub operator_namespace: &'a str,
    pub installation: Option<&'a Installation>,
    pub markers: &'a Markers,
    /// The class that the API server gives an Ingress which names none.
    pub default_ingress_class: Option<String>,
    /// The ingress class that the objects are planned under, if they may really go to a cluster with another.
    pub uncertain_class: Option<&'a str>,
    /// The ConfigMaps and Secrets that pointers have read.
    pub used: &'a HashSet<String>,
}

impl Rules<'_> {
    /// The name of an IngressClass that is marked as the default.
    pub fn default_class_in(class: &Value) -> Option<String> {
        let is_default = crate::json::as_text(&class["metadata"]["annotations"][DEFAULT_CLASS]) == "true";
        is_default.then(|| class.text("metadata.name").to_owned())
    }
}

impl Manifest {
    pub fn value(&self) -> Value {
        let mut value = self.item.value();
        drop_nulls(&mut value);
        value
    }

    pub fn is_same_as(&self, other: &Manifest) -> bool {
        self.item.text() == other.item.text()
    }

    /// The fields on which its exposures depend.
    pub fn what_matters(&self) -> Value {
        json!([unknowns::what_matters(&self.item.value()), self.item.value()["data"]])
    }

    pub fn text(&self) -> &str {
        self.item.text()
    }

    pub fn diagnostic(&self, field_error: &FieldError, is_error: bool) -> Diagnostic {
        let message = cut(&field_error.message, 2000);
        let diagnostic = match &self.placed {
            Some(placed) => placed.object().diagnostic(&field_error.field, message),
            None => Diagnostic::new(&super::document::file::File::empty("the settings".into()), None, message),
        };
        Diagnostic {
            object: Some(self.key.clone()),
            field: cut(&field_error.field, 500).to_owned(),
            is_error,
            ..diagnostic
        }
    }
}

impl Manifests {
    pub fn of(objects: &[Placed], rules: &Rules) -> Manifests {
        let mut manifests = Manifests::default();
        objects.iter().for_each(|placed| manifests.add(placed, rules));
        if let Some(installation) = rules.installation {
            let key = Kind::ConfigMap.key(rules.operator_namespace, names::SETTINGS);
            let (item, placed) =
                (Item::whole(&installation.config_map(rules.operator_namespace)), installation.source.clone());
            manifests
                .objects
                .insert(key.clone(), Manifest { key, item, is_ours: placed.is_some(), placed, status: None });
        }
        manifests
    }

    /// As if the text were a file named on the command line, for the namespace `shop`.
    #[cfg(test)]
    pub fn from_text(text: &str) -> Manifests {
        use super::deploy::Unit;
        use super::document::{content::Content, file::File};
        use std::sync::Arc;
        let mut unit = Unit { default_namespace: "shop".into(), ..Unit::default() };
        unit.add_named_file(&File::new("test.yaml".into(), Content::new(text)), false);
        let unit = Arc::new(unit);
        let objects = Vec::from_iter(Placed::all_in(&unit));
        let installation = Installation::among(&objects, "tailscale", &mut Vec::new());
        let rules = Rules {
            operator_namespace: "tailscale",
            installation: installation.as_ref(),
            markers: &Markers::new([], false),
            default_ingress_class: None,
            uncertain_class: None,
            used: &HashSet::new(),
        };
        let mut manifests = Manifests::of(&objects, &rules);
        manifests.diagnostics.splice(0..0, unit.diagnostics.clone());
        manifests
    }

    fn add(&mut self, placed: &Placed, rules: &Rules) {
        if let Some(kind) = Surroundings::kind_named(placed.item().group(), &placed.item().kind) {
            return self.add_surrounding(kind, placed, rules);
        }
        let Some(kind) = self.kind_of(placed, rules) else { return };
        let key = kind.key(placed.namespace(), &placed.item().name);
        let is_local = *key.namespace == *rules.operator_namespace && kind != Kind::ConfigMap;
        let is_settings = kind == Kind::ConfigMap && &*key.name == names::SETTINGS;
        if !kind.is_parent() && !is_settings {
            self.look_into_other(placed, rules);
        }
        if !(kind.is_parent() || is_local) {
            self.skipped += usize::from(!is_settings);
            return;
        }
        let (mut item, mut value) = (placed.item().clone(), placed.item().value());
        if is_a_child(&key, &value, rules.operator_namespace) {
            self.skipped += 1;
            return;
        }
        if complete(kind, &mut value, rules) {
            item = Item::whole(&value);
        }
        let is_ours = is_ours(kind, &value, rules.markers);
        if is_ours && let Some(unread) = unknowns::unread(&key, placed, &value) {
            self.unread.push(UnreadIn { unit: placed.unit.clone(), unread });
            return;
        }
        let class = value.text("spec.ingressClassName");
        if rules.markers.has_name(class) && rules.uncertain_class.is_some_and(|planned| planned != class) {
            let why = format!(
                "has the class {class}, which leads to the tailnet in some cluster; plan it with that cluster's folder"
            );
            let unread =
                Unread::new(format!("{key} in {}", placed.source()), why, unknowns::what_matters(&value).to_string());
            self.unread.push(UnreadIn { unit: placed.unit.clone(), unread: unread.holding(super::Contents::Nothing) });
        }
        if value.as_object_mut().and_then(|fields| fields.remove("sops")).is_some() {
            item = Item::whole(&value);
        }
        let status = value.get("status").cloned().map(Box::new);
        self.insert(Manifest { key, item, placed: Some(placed.clone()), is_ours, status }, &value);
    }

    /// Its name is not checked, since one with a variable in it still has its effect.
    fn add_surrounding(&mut self, kind: Kind, placed: &Placed, rules: &Rules) {
        if !kind.is_for_review() || kind.makes_pods() {
            self.skipped += 1;
            self.look_into_other(placed, rules);
        } else if Surroundings::is_route(kind) {
            self.warn_of_misplaced(placed, rules);
        }
        let (key, item) = (kind.key(placed.namespace(), &placed.item().name), placed.item().clone());
        self.replace(Manifest { key, item, placed: Some(placed.clone()), is_ours: false, status: None });
    }

    /// `None` for an object that is not one of the kinds that tsk8s reads.
    fn kind_of(&mut self, placed: &Placed, rules: &Rules) -> Option<Kind> {
        let item = placed.item();
        let (kind, api_version, group) = (&*item.kind, &*item.api_version, item.group());
        let at = |field: &str, message: &str| placed.object().diagnostic(field, message);
        let is_read = |it: &Kind| it.is_parent() || matches!(it, Kind::ConfigMap | Kind::Secret | Kind::ServiceAccount);
        let is_meant = || item.text().contains(r#""metadata":"#) && rules.markers.are_in(item.text().as_bytes());
        let diagnostic = match Kind::named(kind)
            .filter(is_read)
            .filter(|it| it.group() == group || api_version.is_empty())
        {
            Some(known) if known.name() == kind && known.api_version() == api_version => return Some(known),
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
                if near.is_none() {
                    self.look_into_other(placed, rules);
                }
                Diagnostic { is_error: near.is_some() || kind.is_empty(), ..at("kind", &message) }
            }
            _ if kind.is_empty() && (placed.unit.is_named || (!api_version.is_empty() && is_meant())) => {
                at("kind", "this is not a Kubernetes object; it needs `apiVersion` and `kind`")
            }
            _ => {
                self.skipped += usize::from(!super::deploy::is_understood(item));
                if !self.look_into_other(placed, rules) && group.contains('.') && !super::deploy::is_understood(item) {
                    self.others.push(placed.clone());
                }
                return None;
            }
        };
        self.diagnostics.push(diagnostic);
        None
    }

    /// Returns whether it is unread.
    fn look_into_other(&mut self, placed: &Placed, rules: &Rules) -> bool {
        let item = placed.item();
        if !rules.markers.may_be_in(item.text()) || super::deploy::is_understood(item) {
            return false;
        }
        self.warn_of_misplaced(placed, rules);
        let Some(unread) = others::unread(placed, &item.value(), rules.markers, rules.used) else { return false };
        self.unread.push(UnreadIn { unit: placed.unit.clone(), unread });
        self.unfollowed.insert((item.kind.to_string(), item.name.to_string()));
        true
    }

    fn warn_of_misplaced(&mut self, placed: &Placed, rules: &Rules) {
        if !rules.markers.may_be_in(placed.item().text()) {
            return;
        }
        for FieldError { field, message, .. } in others::misplaced(&placed.item().value()) {
            self.diagnostics.push(Diagnostic {
                is_error: false,
                field: field.clone(),
                ..placed.object().diagnostic(&field, &message)
            });
        }
    }

    fn insert(&mut self, manifest: Manifest, value: &Value) {
        let key = &manifest.key;
        let is_generated = key.name.is_empty() && !value.at("metadata.generateName").is_null();
        let fix = "Kubernetes would refuse this name; use lowercase letters, digits and `-`";
        let field_error = if key.name.is_empty() {
            FieldError::new("metadata.name", format!("this {} needs a `metadata.name` that is text", key.kind))
        } else if !is_object_name(&key.name) {
            FieldError::new("metadata.name", fix)
        } else if key.kind.is_namespaced() && !is_dns_label(&key.namespace) {
            FieldError::new("metadata.namespace", fix)
        } else {
            return self.replace(manifest);
        };
        match &manifest.placed {
            Some(placed) if manifest.is_ours && is_generated => {
                let why = "gets its name from the API server; give it a `metadata.name`";
                let unread = Unread::new(format!("a {} in {}", key.kind, placed.source()), why, manifest.text());
                self.unread
                    .push(UnreadIn { unit: placed.unit.clone(), unread: unread.holding(super::Contents::Nothing) });
            }
            _ if manifest.is_ours => self.diagnostics.push(manifest.diagnostic(&field_error, true)),
            _ => self.skipped += 1,
        }
    }

    /// Of two that are applied together the later counts, as with kubectl.
    fn replace(&mut self, later: Manifest) {
        if let Some(earlier) = self.objects.get(&later.key)
            && (earlier.is_ours || later.is_ours)
            && !earlier.is_same_as(&later)
            && let Some(placed) = &earlier.placed
        {
            let message = format!("also defined, differently, in {}; this later one counts", placed.source());
            self.diagnostics.push(later.diagnostic(&FieldError::new("metadata.name", message), false));
        }
        self.objects.insert(later.key.clone(), later);
    }
}

/// Fills in what the file does not show. Returns whether there was any.
fn complete(kind: Kind, value: &mut Value, rules: &Rules) -> bool {
    if kind == Kind::Secret {
        for entry in
            value.get_mut("stringData").and_then(Value::as_object_mut).into_iter().flat_map(|it| it.values_mut())
        {
            if *entry != "" {
                *entry = placeholder::unknown().into();
            }
        }
        return true;
    }
    let names_no_class = || {
        value.at("spec.ingressClassName").is_null()
            && value["metadata"]["annotations"].get(names::annotation::INGRESS_CLASS).is_none()
    };
    match &rules.default_ingress_class {
        Some(class) if kind == Kind::Ingress && value["spec"].is_object() && names_no_class() => {
            value.put("spec.ingressClassName", class.as_str());
            true
        }
        _ => false,
    }
}

/// Others' Services and Ingresses are read only as backends, or as what lies behind an exposed Service.
fn is_ours(kind: Kind, object: &Value, markers: &Markers) -> bool {
    if kind.is_custom() || !kind.is_parent() {
        return kind.is_custom() || speaks_to_us(object);
    }
    let has_our_class =
        ["spec.loadBalancerClass", "spec.ingressClassName"].iter().any(|field| markers.has_name(object.text(field)));
    let service_type = object.text("spec.type");
    let is_by_default =
        markers.serves_every_load_balancer && (service_type == "LoadBalancer" || service_type.contains("${"));
    speaks_to_us(object) || has_our_class || is_by_default || unknowns::could_decide(object)
}

fn speaks_to_us(object: &Value) -> bool {
    let mut entries = object.pairs("metadata.annotations").chain(object.pairs("metadata.labels"));
    entries.any(|(name, value)| {
        names::speaks_to_us(name) || (name == names::annotation::INGRESS_CLASS && value == "tailscale")
    })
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
