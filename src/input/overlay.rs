//! Makes the `World` what it would be once the files are applied.

use super::document::diagnostic::Diagnostic;
use super::manifests::{Manifest, Manifests};
use super::schema::{self, Schemas};
use crate::access::Surroundings;
use crate::api::names::annotation;
use crate::api::{FieldError, Key, Kind, Meta, Object, Pairs, crd, encode_entry};
use crate::json::Json;
use crate::reconcilers::for_kind;
use crate::world::{World, as_stored, trim};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// `installed` holds the cluster's CRDs. Returns what the API server would refuse.
pub fn lay(world: &mut World, manifests: &Manifests, installed: &BTreeMap<Kind, Value>) -> Vec<Diagnostic> {
    let (mut schemas, mut diagnostics) = (Schemas::default(), Vec::new());
    for manifest in manifests.objects.values().filter(|manifest| !Surroundings::holds(manifest.key.kind)) {
        let (key, live) = (&manifest.key, world.get(&manifest.key).cloned());
        // A Secret's values in the files are never read.
        if key.kind == Kind::Secret && live.is_some() {
            continue;
        }
        let (schema, value) = (schemas.of(key.kind), manifest.value());
        let object = trim(laid_over(world, key, &value, schema, live.as_deref()), &world.settings.namespace);
        if manifest.is_ours {
            let theirs = installed.get(&key.kind).map(crd::schema_in);
            let findings = schema::check(key.kind, schema, theirs, &value, live.map(|live| live.body()).as_ref());
            diagnostics.extend(findings.errors.iter().map(|field_error| manifest.diagnostic(field_error, true)));
            diagnostics.extend(findings.unknown.iter().map(|field_error| manifest.diagnostic(field_error, false)));
            if value["metadata"]["annotations"][annotation::INGRESS_CLASS] == "tailscale"
                && value["spec"].get("ingressClassName").is_none()
            {
                let field_error = FieldError::annotation(
                    annotation::INGRESS_CLASS,
                    "tsk8s does not read this; set `spec.ingressClassName: tailscale`",
                );
                diagnostics.push(manifest.diagnostic(&field_error, false));
            }
            if !world.is_installed(key.kind) {
                let field_error = FieldError::new(
                    "kind",
                    "the cluster has no CRD for this kind; run `tsk8s crds | kubectl create -f -` first",
                );
                diagnostics.push(manifest.diagnostic(&field_error, false));
            }
        }
        world.insert(object);
    }
    lay_gateway_api(world, manifests);
    diagnostics
}

/// The Gateway API's objects go into the `World` only if there may be a Gateway of ours, so that others' cost nothing.
fn lay_gateway_api(world: &mut World, manifests: &Manifests) {
    let as_stored_in = |world: &World, manifest: &Manifest| {
        let kind = if manifest.key.kind == Kind::Namespace { Kind::RouteNamespace } else { manifest.key.kind };
        let key = manifest.key.twin(kind);
        let object = laid_over(world, &key, &manifest.value(), &Value::Null, world.get(&key).map(AsRef::as_ref));
        trim(object, &world.settings.namespace)
    };
    let is_ours =
        |object: &Object| for_kind(object.key.kind).is_some_and(|reconciler| reconciler.serves(world, object));
    let telling = manifests.objects.values().filter(|it| matches!(it.key.kind, Kind::GatewayClass | Kind::Gateway));
    let mut live = world.all(Kind::GatewayClass).chain(world.all(Kind::Gateway));
    if !live.any(|object| is_ours(object)) && !telling.map(|it| as_stored_in(world, it)).any(|object| is_ours(&object))
    {
        return;
    }
    drop(live);
    for manifest in
        manifests.objects.values().filter(|it| it.key.kind.is_served_gateway_api() || it.key.kind == Kind::Namespace)
    {
        world.insert(as_stored_in(world, manifest));
    }
}

/// Marks an object as being deleted, or removes it if nothing holds it. False if there is none.
pub fn delete(world: &mut World, key: &Key) -> bool {
    let Some(mut object) = world.get(key).map(|live| Object::clone(live)) else { return false };
    if object.meta.finalizers.is_empty() {
        world.simulate_deletion(key);
    } else {
        object.meta.deleted.get_or_insert(world.now);
        world.insert(object);
    }
    true
}

fn as_text(map: &Value) -> Pairs {
    // Collecting would leave spare room in every object.
    let mut pairs = Pairs::with_capacity(map.as_object().map_or(0, serde_json::Map::len));
    for (name, value) in map.pairs("") {
        pairs.insert(name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    }
    pairs
}

fn laid_over(world: &World, key: &Key, value: &Value, schema: &Value, live: Option<&Object>) -> Object {
    let mut file = schema::with_defaults(schema, value);
    let held = live.map(Object::body).unwrap_or_default();
    let mut body = match key.kind {
        Kind::ConfigMap => json!({"data": as_text(&file["data"])}),
        Kind::Secret => {
            let written =
                as_text(&file["stringData"]).into_iter().map(|(name, text)| (name, encode_entry(&text).into()));
            json!({"data": file.pairs("data").map(|(name, entry)| (name.clone(), entry.clone())).chain(written).collect::<Value>()})
        }
        Kind::ServiceAccount => {
            json!({"imagePullSecrets": file.get("imagePullSecrets").or(held.get("imagePullSecrets"))})
        }
        _ => Value::from_iter([("spec", file.place("spec").take()), ("status", held["status"].clone())]),
    };
    // A custom resource's reconciler reports its own misfits.
    if !key.kind.is_custom() && !schema.is_null() {
        schema::drop_misfits(schema, &mut body);
    }
    let mut meta = live.map_or_else(Meta::default, |live| live.meta.clone());
    (meta.labels, meta.annotations) = (as_text(file.at("metadata.labels")), as_text(file.at("metadata.annotations")));
    if key.kind == Kind::Service {
        keep_assigned_fields(world, key, &meta, &held, &mut body);
    }
    if key.kind.is_custom() && schema::with_defaults(schema, &held)["spec"] != body["spec"] {
        meta.generation = Some(meta.generation.unwrap_or(0).saturating_add(1));
    }
    crate::json::drop_nulls(&mut body);
    let mut object = Object::from_value(key.kind, body);
    (object.key, object.meta) = (key.clone(), meta);
    as_stored(object, || false)
}

fn keep_assigned_fields(world: &World, key: &Key, meta: &Meta, held: &Value, body: &mut Value) {
    let is_egress = [annotation::TAILNET_IP, annotation::OLD_TAILNET_IP, annotation::TAILNET_FQDN]
        .iter()
        .any(|it| meta.annotations.contains_key(*it));
    let points_at_us =
        world.child(key, Kind::Service, crate::api::names::first_label(held.text("spec.externalName"))).is_some();
    let kept: &[&str] = match body.text("spec.type") {
        _ if is_egress && points_at_us => &["spec.externalName", "spec.type"],
        "ExternalName" => &[],
        _ if body.text("spec.clusterIP").is_empty() || body.at("spec.clusterIP") == held.at("spec.clusterIP") => {
            &["spec.clusterIP", "spec.clusterIPs"]
        }
        _ => &[],
    };
    kept.iter().for_each(|field| body.put(field, held.at(field).clone()));
    if body.text("spec.type") != "LoadBalancer" && !body.at("status.loadBalancer").is_null() {
        body.put("status.loadBalancer", json!({}));
    }
}
