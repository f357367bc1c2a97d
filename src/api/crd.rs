//! CustomResourceDefinitions, generated from the types in [`specs`](super::specs).

use super::Kind;
use super::specs::*;
use crate::json::{Json, drop_nulls, unless_empty};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Value, json};

/// The structural schema of a type, as the API server wants it.
pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    each_schema(&mut schema, &make_structural);
    schema
}

/// Visits a schema and those nested in it, but not a property that happens to be named like a keyword.
pub fn each_schema(schema: &mut Value, visit: &impl Fn(&mut serde_json::Map<String, Value>)) {
    let Value::Object(keywords) = schema else { return };
    visit(keywords);
    for (keyword, nested) in keywords {
        match (keyword.as_str(), nested) {
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(|field| each_schema(field, visit)),
            ("items" | "additionalProperties", nested) => each_schema(nested, visit),
            _ => {}
        }
    }
}

fn make_structural(schema: &mut serde_json::Map<String, Value>) {
    schema.remove("title");
    if let Some(Value::Array(choices)) = schema.remove("anyOf") {
        for (keyword, value) in
            choices.iter().filter(|choice| choice["type"] != "null").flat_map(|choice| choice.pairs(""))
        {
            schema.entry(keyword).or_insert_with(|| value.clone());
        }
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        let single = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
        schema.insert("type".into(), single);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if schema.get("format").is_some_and(|format| format.text("").starts_with("uint")) {
        schema.insert("format".into(), "int32".into());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}

/// The definition of one of [`Kind::custom`].
pub fn definition(kind: Kind) -> Value {
    fn root<Spec: JsonSchema, Status: JsonSchema>() -> Value {
        let spec = schema_of::<Spec>();
        json!({"type": "object", "required": ["spec"], "description": spec["description"], "properties": {
            "apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"},
            "spec": spec, "status": schema_of::<Status>(),
        }})
    }
    let text = |name: &str, path: &str| json!({"name": name, "type": "string", "jsonPath": path});
    let age = || json!({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"});
    let status = || text("Status", &format!(".status.conditions[?(@.type == \"{kind}Ready\")].reason"));
    let (schema, short_name, columns) = match kind {
        Kind::Tailnet => (root::<TailnetSpec, Conditions>(), Some("tn"), vec![age(), status()]),
        Kind::ProxyClass => (root::<ProxyClassSpec, Conditions>(), None, vec![status(), age()]),
        Kind::ProxyGroup => (
            root::<ProxyGroupSpec, ProxyGroupStatus>(),
            Some("pg"),
            vec![status(), text("URL", ".status.url"), text("Type", ".spec.type"), age()],
        ),
        Kind::DnsConfig => (
            root::<DnsConfigSpec, DnsConfigStatus>(),
            Some("dc"),
            vec![text("NameserverIP", ".status.nameserver.ip"), age()],
        ),
        Kind::Connector => (
            root::<ConnectorSpec, ConnectorStatus>(),
            Some("cn"),
            vec![
                text("SubnetRoutes", ".status.subnetRoutes"),
                text("IsExitNode", ".status.isExitNode"),
                text("IsAppConnector", ".status.isAppConnector"),
                status(),
                age(),
            ],
        ),
        Kind::Recorder => (
            root::<RecorderSpec, RecorderStatus>(),
            Some("rec"),
            vec![status(), text("URL", ".status.devices[?(@.url != \"\")].url"), age()],
        ),
        Kind::PeerRelay => (
            root::<PeerRelaySpec, PeerRelayStatus>(),
            Some("pr"),
            vec![age(), status(), text("Endpoints", ".status.endpoints[*].address")],
        ),
        Kind::ProxyGroupPolicy => (root::<PolicySpec, Conditions>(), Some("pgp"), vec![age()]),
        _ => return Value::Null,
    };
    let mut crd = json!({
        "apiVersion": Kind::Crd.api_version(), "kind": Kind::Crd.name(), "metadata": {"name": &*kind.crd().name},
        "spec": {
            "group": kind.group(),
            "scope": if kind.is_namespaced() { "Namespaced" } else { "Cluster" },
            "names": {
                "kind": kind.name(), "listKind": format!("{kind}List"), "plural": kind.plural(),
                "singular": kind.name().to_lowercase(), "shortNames": unless_empty(short_name),
            },
            "versions": [{
                "name": "v1alpha1", "served": true, "storage": true, "subresources": {"status": {}},
                "additionalPrinterColumns": columns, "schema": {"openAPIV3Schema": schema},
            }],
        },
    });
    drop_nulls(&mut crd);
    crd
}

pub fn schema_in(definition: &Value) -> &Value {
    let served = definition.items("spec.versions").iter().find(|version| version["name"] == "v1alpha1");
    served.map_or(&Value::Null, |version| version.at("schema.openAPIV3Schema"))
}
