//! Edits a live child into what is wanted, keeping the server's defaults and other writers' additions.

use super::quantity;
use crate::api::names::annotation;
use crate::api::{Key, Kind, Object, decode_entry};
use crate::json::{Json, apply_patch, is_blank, same_unordered};
use crate::proxy::Child;
use crate::text::digest;
use crate::world::Applied;
use serde_json::{Map, Value};

const POD: &str = "spec.template.spec";

/// Maps in which others have keys too, each with the name under which our keys are recorded.
const SHARED_MAPS: [(&str, &str); 7] = [
    ("metadata.labels", "labels"),
    ("metadata.annotations", "annotations"),
    ("data", "data"),
    ("binaryData", "binaryData"),
    ("spec", "spec"),
    ("spec.template.metadata.labels", "podLabels"),
    ("spec.template.metadata.annotations", "podAnnotations"),
];
/// The maps above those, which are walked and never replaced.
const WALKED: [&str; 4] = ["", "metadata", "spec.template", "spec.template.metadata"];

/// Lists to which admission webhooks add.
const OPEN_LISTS: [&str; 8] =
    ["containers", "initContainers", "env", "envFrom", "volumes", "volumeMounts", "tolerations", "imagePullSecrets"];

pub enum Edit {
    Unchanged,
    /// It lacks only our annotation.
    Adopt(Object),
    Update(Object, &'static str),
    /// This immutable field differs.
    Replace(&'static str),
}

pub fn record(child: &Child, parent: &Key, tailnet: &str) -> Applied {
    let keys = |(path, name): (&str, &str)| {
        let keys: Vec<&str> = child.value.pairs(path).map(|(key, _)| key.as_str()).collect();
        (!keys.is_empty()).then(|| (name.to_owned(), keys.join(" ")))
    };
    let keys = SHARED_MAPS.into_iter().filter_map(keys).collect();
    // Entries are compared whole anyway, and an auth key must not be hashed.
    let hashed: Vec<_> =
        child.value.pairs("").filter(|(name, _)| !matches!(name.as_str(), "data" | "binaryData")).collect();
    Applied {
        parent: parent.to_string(),
        tailnet: tailnet.to_owned(),
        hash: digest(serde_json::to_vec(&hashed).unwrap_or_default(), 16),
        pod: if child.is_workload() {
            digest(serde_json::to_vec(child.value.at(POD)).unwrap_or_default(), 16)
        } else {
            String::new()
        },
        keys,
    }
}

fn annotated(mut object: Object, child: &Child, applied: &Applied) -> Object {
    let annotations = &mut object.meta.annotations;
    annotations.insert(annotation::APPLIED.into(), serde_json::to_string(applied).unwrap_or_default());
    annotations.extend(
        child.new_key.iter().map(|it| (annotation::KEY.into(), serde_json::to_string(&it.record).unwrap_or_default())),
    );
    annotations.remove(annotation::KEEP_UNTIL);
    object
}

pub fn created(child: &Child, applied: &Applied) -> Object {
    let mut value = child.value.clone();
    if child.initial.is_object() {
        apply_patch(&mut value, &child.initial);
    }
    value.put("metadata.name", &*child.key.name);
    value.put("metadata.namespace", &*child.key.namespace);
    annotated(Object::from_value(child.key.kind, value), child, applied)
}

pub fn compare(live: &Object, child: &Child, applied: &Applied) -> Edit {
    let mut value = live.to_value();
    if let Some(field) = immutable_fields(live.key.kind)
        .iter()
        .find(|field| !child.value.at(field).is_null() && value.at(field) != child.value.at(field))
    {
        return Edit::Replace(field);
    }
    let before = Applied::of(live);
    let changed =
        Merge { before: before.as_ref(), now: applied, kind: live.key.kind }.apply("", &mut value, &child.value);
    let is_recorded = before.as_ref() == Some(applied) && live.annotation(annotation::KEEP_UNTIL).is_none();
    if is_recorded && !changed {
        return Edit::Unchanged;
    }
    let after =
        annotated(if changed { Object::from_value(live.key.kind, value) } else { live.clone() }, child, applied);
    match before {
        None if !changed => Edit::Adopt(after),
        None => Edit::Update(after, "taking it over, and it differs from what is wanted"),
        Some(_) if is_recorded && !matches!(live.key.kind, Kind::Secret | Kind::ConfigMap) => {
            Edit::Update(after, "something else edited it")
        }
        Some(_) => Edit::Update(after, "what is wanted of it changed"),
    }
}

fn immutable_fields(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::StatefulSet | Kind::Deployment => &["spec.selector", "spec.serviceName"],
        Kind::Service => &["spec.clusterIP"],
        Kind::RoleBinding => &["roleRef"],
        Kind::EndpointSlice => &["addressType"],
        _ => &[],
    }
}

struct Merge<'a> {
    before: Option<&'a Applied>,
    now: &'a Applied,
    kind: Kind,
}

impl Merge<'_> {
    /// Returns whether `live` changed.
    fn apply(&self, path: &str, live: &mut Value, wanted: &Value) -> bool {
        let shared = SHARED_MAPS.iter().find(|(shared, _)| *shared == path);
        if shared.is_none() && !WALKED.contains(&path) {
            return self.field(path, live, wanted);
        }
        let mut fields = if let Value::Object(fields) = live.take() { fields } else { Map::new() };
        let mut changed = false;
        let recorded = shared.zip(self.before).and_then(|((_, name), before)| before.keys.get(*name));
        for stale in recorded.into_iter().flat_map(|keys| keys.split(' ')).filter(|key| wanted.get(key).is_none()) {
            changed |= fields.remove(stale).is_some();
        }
        let below = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        // A shared map that we no longer want at all must still lose our keys.
        let emptied = SHARED_MAPS.iter().filter_map(|(shared, _)| match shared.rsplit_once('.') {
            Some((parent, name)) => (parent == path).then_some(name),
            None => path.is_empty().then_some(*shared),
        });
        let emptied: Vec<&str> =
            emptied.filter(|name| wanted.get(name).is_none() && fields.contains_key(*name)).collect();
        for name in wanted.pairs("").map(|(name, _)| name.as_str()).chain(emptied) {
            let held = match fields.get_mut(name) {
                Some(held) => held,
                None => fields.entry(name).or_insert(Value::Null),
            };
            changed |= match path {
                "data" | "binaryData" => self.entry(path, held, &wanted[name]),
                _ if shared.is_some() && path != "spec" => set(held, &wanted[name]),
                _ => self.apply(&below(name), held, &wanted[name]),
            };
        }
        fields.retain(|_, field| !field.is_null());
        *live = if fields.is_empty() { Value::Null } else { Value::Object(fields) };
        changed
    }

    fn entry(&self, section: &str, live: &mut Value, wanted: &Value) -> bool {
        let parsed = |entry: &Value| {
            let text = if self.kind == Kind::Secret || section == "binaryData" {
                decode_entry(entry)
            } else {
                entry.text("").to_owned()
            };
            serde_json::from_str::<Value>(&text).ok()
        };
        live != wanted
            && !parsed(live).zip(parsed(wanted)).is_some_and(|(live, wanted)| same_unordered(&live, &wanted))
            && set(live, wanted)
    }

    fn field(&self, path: &str, live: &mut Value, wanted: &Value) -> bool {
        let name = path.rsplit('.').next().unwrap_or_default();
        if name == "ownerReferences" {
            let is_superseded = |held: &Value| {
                wanted.items("").iter().any(|ours| ours["kind"] == held["kind"] && ours["name"] == held["name"])
            };
            let is_present = wanted.items("").iter().all(|ours| live.items("").contains(ours));
            let owners =
                live.items("").iter().filter(|held| !is_superseded(held)).chain(wanted.items("")).cloned().collect();
            return !is_present && set(live, &owners);
        }
        let is_stale = self
            .before
            .is_some_and(|before| if path == POD { before.pod != self.now.pod } else { before.hash != self.now.hash });
        // One more label in a Service's selector would match no Pod.
        let is_exact = path == "spec.selector" && self.kind == Kind::Service;
        (is_stale || is_exact || !covers(name, live, wanted)) && set(live, &with_defaults(name, live, wanted))
    }
}

fn set(live: &mut Value, wanted: &Value) -> bool {
    let differs = live != wanted;
    if differs {
        *live = wanted.clone();
    }
    differs
}

/// Whether all that is wanted is there. `name` is the field that holds both.
fn covers(name: &str, live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (Value::Null, wanted) if is_blank(wanted) => true,
        (_, Value::Object(fields)) if matches!(name, "limits" | "requests") => {
            fields.iter().all(|(it, amount)| quantity::same(&live[it], amount))
        }
        (Value::Object(_) | Value::Null, Value::Object(fields)) => {
            fields.iter().all(|(name, field)| covers(name, &live[name], field))
        }
        (Value::Array(held), Value::Array(items)) if OPEN_LISTS.contains(&name) => {
            let mut held = held.iter();
            items.iter().all(|item| held.any(|candidate| covers("", candidate, item)))
        }
        (Value::Array(held), Value::Array(items)) => {
            held.len() == items.len() && held.iter().zip(items).all(|(held, item)| covers("", held, item))
        }
        _ => live == wanted,
    }
}

/// `wanted` as the server would store it, going by what the server made of `live`.
fn with_defaults(name: &str, live: &Value, wanted: &Value) -> Value {
    match wanted {
        Value::Object(fields) => {
            let is_amount = matches!(name, "limits" | "requests");
            let stated = fields
                .iter()
                .filter(|(name, field)| !(live.is_object() && live[name].is_null() && is_omitted(field)))
                .map(|(name, field)| {
                    let respelled = is_amount && quantity::same(&live[name], field);
                    (name.clone(), if respelled { live[name].clone() } else { with_defaults(name, &live[name], field) })
                });
            let defaulted =
                live.pairs("").filter(|(name, value)| !fields.contains_key(*name) && is_default(name, value, wanted));
            stated.chain(defaulted.map(|(name, value)| (name.clone(), value.clone()))).collect()
        }
        Value::Array(items) if items.is_empty() && live.is_null() => Value::Null,
        Value::Array(items) => {
            let counterpart = |index: usize, item: &Value| match item.get("name") {
                Some(name) => live.items("").iter().find(|held| held["name"] == *name).unwrap_or(&Value::Null),
                None => &live[index],
            };
            items.iter().enumerate().map(|(index, item)| with_defaults("", counterpart(index, item), item)).collect()
        }
        _ => wanted.clone(),
    }
}

/// Empty text and lists are stored as absence. `false` and `0` may not be.
fn is_omitted(field: &Value) -> bool {
    (field.is_string() || field.is_array()) && is_blank(field)
}

/// Whether the server would put this field back into `wanted` by itself.
fn is_default(name: &str, value: &Value, wanted: &Value) -> bool {
    match name {
        "nodePort" => true,
        "serviceAccount" => *value == wanted["serviceAccountName"],
        "imagePullPolicy" => {
            let image = wanted.text("image").rsplit('/').next().unwrap_or_default();
            *value == if image.ends_with(":latest") || !image.contains(':') { "Always" } else { "IfNotPresent" }
        }
        "resources" | "securityContext" | "namespaceSelector" | "objectSelector" => is_blank(value),
        "terminationGracePeriodSeconds" => *value == 30,
        "defaultMode" => *value == 420,
        "successThreshold" => *value == 1,
        "apiVersion" => *value == "v1",
        "dnsPolicy" => *value == "ClusterFirst",
        "matchPolicy" => *value == "Equivalent",
        "protocol" => *value == "TCP",
        "restartPolicy" => *value == "Always",
        "schedulerName" => *value == "default-scheduler",
        "scheme" => *value == "HTTP",
        "scope" => *value == "*",
        "terminationMessagePath" => *value == "/dev/termination-log",
        "terminationMessagePolicy" => *value == "File",
        _ => false,
    }
}
