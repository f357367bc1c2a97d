//! CustomResourceDefinitions, generated from the types of a kind's spec and status.

use super::Kind;
use super::schema::schema_of;
use super::specs::Native;
use crate::json::{Json, drop_nulls};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde_json::{Value, json};

/// A column of `kubectl get`.
pub enum Column {
    Age,
    /// The reason of the condition `<Kind>Ready`.
    Status,
    /// A heading and a JSONPath.
    Text(&'static str, &'static str),
}

pub struct Crd {
    schema: Value,
    pub short_name: Option<&'static str>,
    columns: &'static [Column],
}

impl Crd {
    /// Every status also has conditions, which `Status` leaves out.
    pub fn of<Spec: JsonSchema, Status: JsonSchema>(
        short_name: Option<&'static str>,
        columns: &'static [Column],
    ) -> Crd {
        let mut conditions = schema_of::<Native<Vec<Condition>>>();
        conditions["description"] = json!("How tsk8s last found this resource.");
        conditions["x-kubernetes-list-type"] = json!("map");
        conditions["x-kubernetes-list-map-keys"] = json!(["type"]);
        let (spec, mut status) = (schema_of::<Spec>(), schema_of::<Status>());
        status["properties"]["conditions"] = conditions;
        let schema = json!({"type": "object", "required": ["spec"], "description": spec["description"], "properties": {
            "apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"},
            "spec": spec, "status": status,
        }});
        Crd { schema, short_name, columns }
    }

    pub fn manifest(self, kind: Kind) -> Value {
        let column = |column: &Column| {
            let (name, column_type, path) = match *column {
                Column::Age => ("Age", "date", ".metadata.creationTimestamp".to_owned()),
                Column::Status => {
                    ("Status", "string", format!(".status.conditions[?(@.type == \"{kind}Ready\")].reason"))
                }
                Column::Text(name, path) => (name, "string", path.to_owned()),
            };
            json!({"name": name, "type": column_type, "jsonPath": path})
        };
        let mut crd = json!({
            "apiVersion": Kind::Crd.api_version(), "kind": Kind::Crd.name(), "metadata": {"name": &*kind.crd().name},
            "spec": {
                "group": kind.group(),
                "scope": if kind.is_namespaced() { "Namespaced" } else { "Cluster" },
                "names": {
                    "kind": kind.name(), "listKind": format!("{kind}List"), "plural": kind.plural(),
                    "singular": kind.name().to_lowercase(), "shortNames": self.short_name.map(|name| [name]),
                },
                "versions": [{
                    "name": "v1alpha1", "served": true, "storage": true, "subresources": {"status": {}},
                    "additionalPrinterColumns": self.columns.iter().map(column).collect::<Value>(),
                    "schema": {"openAPIV3Schema": self.schema},
                }],
            },
        });
        drop_nulls(&mut crd);
        crd
    }
}

pub fn schema_in(definition: &Value) -> &Value {
    let served = definition.items("spec.versions").iter().find(|version| version["name"] == "v1alpha1");
    served.map_or(&Value::Null, |version| version.at("schema.openAPIV3Schema"))
}
