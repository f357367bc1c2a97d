//! What the API server would refuse: types, patterns, unknown fields and CEL rules.

use crate::api::schema::schema_of;
use crate::api::{FieldError, Kind, crd, validate};
use crate::json::Json;
use crate::text::{listed, nearest};
use k8s_openapi::api::{core::v1 as core, networking::v1::Ingress};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Findings {
    pub errors: Vec<FieldError>,
    /// Fields that a newer CRD may have.
    pub unknown: Vec<FieldError>,
}

/// Each kind's schema, made when first needed.
#[derive(Default)]
pub struct Schemas(BTreeMap<Kind, Value>);

impl Schemas {
    pub fn of(&mut self, kind: Kind) -> &Value {
        self.0.entry(kind).or_insert_with(|| {
            let mut schema = match kind {
                Kind::Service => schema_of::<core::Service>(),
                Kind::Ingress => schema_of::<Ingress>(),
                Kind::ConfigMap => schema_of::<core::ConfigMap>(),
                Kind::Secret => schema_of::<core::Secret>(),
                Kind::ServiceAccount => schema_of::<core::ServiceAccount>(),
                _ => crd::schema_in(&crate::reconcilers::crd(kind).unwrap_or_default()).clone(),
            };
            schema.put("properties.metadata", schema_of::<ObjectMeta>());
            schema.put("properties.status", json!({}));
            schema
        })
    }
}

/// `installed` is the cluster's own schema, if known, which settles whether an unknown field is an error.
pub fn check(kind: Kind, schema: &Value, installed: Option<&Value>, value: &Value, live: Option<&Value>) -> Findings {
    let mut walk = Walk { findings: Findings::default(), may_be_newer: kind.is_custom(), has_wrong_type: false };
    walk.visit("", schema, installed, value);
    let mut findings = walk.findings;
    if kind == Kind::Service {
        findings.errors.extend(service_errors(value));
    }
    // Rules assume that the types are right.
    if kind.is_custom() && !walk.has_wrong_type {
        let spec = |object: &Value| with_defaults(schema.at("properties.spec"), &object["spec"]);
        let broken = kube::core::cel::Validator::new().validate(
            schema.at("properties.spec"),
            &spec(value),
            live.map(spec).as_ref(),
        );
        let field_error = |error: kube::core::cel::ValidationError| {
            FieldError::new(format!("spec.{}", error.field_path).trim_end_matches('.'), error.message)
        };
        findings.errors.extend(broken.err().into_iter().flat_map(|errors| errors.into_vec()).map(field_error));
    }
    findings
}

pub fn with_defaults(schema: &Value, value: &Value) -> Value {
    let Value::Object(fields) = value else { return value.clone() };
    let defaults =
        schema.pairs("properties").filter_map(|(name, field)| Some((name.clone(), field.get("default")?.clone())));
    defaults
        .chain(fields.iter().map(|(name, field)| (name.clone(), with_defaults(&schema["properties"][name], field))))
        .collect()
}

/// Removes values of the wrong type, so that the rest of an invalid object can still be read.
pub fn drop_misfits(schema: &Value, value: &mut Value) {
    let keep = |schema: &Value, value: &mut Value| {
        drop_misfits(schema, value);
        let is_too_large = value.as_i64().is_some_and(|number| i32::try_from(number).is_err());
        wrong_type(schema, value).is_none() && !is_too_large
    };
    match value {
        Value::Array(items) => items.retain_mut(|item| keep(&schema["items"], item)),
        Value::Object(fields) => {
            fields.retain(|name, field| {
                keep(schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]), field)
            });
        }
        _ => {}
    }
}

fn service_errors(service: &Value) -> Vec<FieldError> {
    let (service_type, name) = (service.text("spec.type"), service.text("metadata.name"));
    let is_external = service_type == "ExternalName";
    let mut field_errors = Vec::new();
    if !["", "ClusterIP", "NodePort", "LoadBalancer", "ExternalName"].contains(&service_type) {
        field_errors.push(FieldError::new("spec.type", "use ClusterIP, NodePort, LoadBalancer or ExternalName"));
    }
    if !service.at("spec.loadBalancerClass").is_null() && service_type != "LoadBalancer" {
        field_errors.push(FieldError::new("spec.loadBalancerClass", "this needs `type: LoadBalancer`"));
    }
    if is_external && service.at("spec.externalName").is_null() {
        field_errors.push(FieldError::new(
            "spec.externalName",
            "is required; for egress any name will do, such as `placeholder`",
        ));
    }
    if !is_external && service.at("spec.ports").is_null() && service.text("spec.clusterIP") != "None" {
        field_errors.push(FieldError::new("spec.ports", "is required; list a port"));
    }
    if !validate::is_dns_label(name) || name != name.to_lowercase() {
        field_errors.push(FieldError::new("metadata.name", "use up to 63 lowercase letters, digits and inner hyphens"));
    }
    field_errors
}

struct Walk {
    findings: Findings,
    may_be_newer: bool,
    has_wrong_type: bool,
}

/// The most findings for one object. With more, it is probably not the kind of object that it claims to be.
const MOST_FINDINGS: usize = 100;

impl Walk {
    fn is_full(&mut self) -> bool {
        // What is left unvisited may have any type.
        self.has_wrong_type |= self.findings.errors.len() >= MOST_FINDINGS;
        self.findings.errors.len() >= MOST_FINDINGS
    }

    fn visit(&mut self, path: &str, schema: &Value, installed: Option<&Value>, value: &Value) {
        if self.is_full() {
            return;
        }
        let wrong_type = wrong_type(schema, value);
        self.has_wrong_type |= wrong_type.is_some();
        if let Some(message) = wrong_type.or_else(|| out_of_bounds(schema, value)) {
            return self.findings.errors.push(FieldError::new(path, message));
        }
        for (index, item) in value.items("").iter().enumerate() {
            self.visit(&format!("{path}[{index}]"), &schema["items"], installed.map(|it| &it["items"]), item);
        }
        let below = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        for missing in schema.texts("required").filter(|name| value.is_object() && value.get(name).is_none()) {
            self.findings.errors.push(FieldError::new(below(missing), "is required; add it"));
        }
        for (name, field) in value.pairs("") {
            if self.is_full() {
                return;
            }
            let name_shown = crate::text::cut(name, 300);
            let theirs = installed.map(|it| &it["properties"][name]);
            match (schema.get("properties"), schema.get("additionalProperties")) {
                (Some(known), _) if known.get(name).is_some() => self.visit(&below(name), &known[name], theirs, field),
                (_, Some(each)) => self.visit(&format!("{path}[{name_shown}]"), each, None, field),
                (Some(known), None) => {
                    let meant = nearest(name, known.pairs("").map(|(name, _)| name.as_str()));
                    let is_newer = self.may_be_newer
                        && path.starts_with("spec")
                        && theirs.map_or(meant.is_none(), |it| !it.is_null());
                    let message = meant.map_or("unknown field; remove it".to_owned(), |meant| {
                        format!("unknown field; did you mean {meant}?")
                    });
                    match is_newer {
                        true if self.findings.unknown.len() >= MOST_FINDINGS => {}
                        true => self.findings.unknown.push(FieldError::new(
                            below(name_shown),
                            "this version of tsk8s does not know the field, and ignores it",
                        )),
                        false => self.findings.errors.push(FieldError::new(below(name_shown), message)),
                    }
                }
                (None, None) => {}
            }
        }
    }
}

/// Never quotes the value, which may be a Secret's.
fn wrong_type(schema: &Value, value: &Value) -> Option<String> {
    let (fits, wanted) = match schema.text("type") {
        "string" if value.is_boolean() => (false, "text, but YAML reads it as a boolean; put it in quotes"),
        "string" if value.is_number() => (false, "text, but YAML reads it as a number; put it in quotes"),
        "string" => (value.is_string(), "text"),
        "integer" => (value.is_i64(), "a whole number, without quotes"),
        "boolean" => (value.is_boolean(), "true or false, without quotes"),
        "array" => (value.is_array(), "a list"),
        "object" => (value.is_object(), "a map"),
        _ if schema["x-kubernetes-int-or-string"] == true => {
            (value.is_string() || value.is_i64(), "a whole number or text; put a fraction in quotes")
        }
        _ => (true, ""),
    };
    (!fits).then(|| format!("must be {wanted}"))
}

fn out_of_bounds(schema: &Value, value: &Value) -> Option<String> {
    if schema.get("enum").is_some() && !schema.items("enum").contains(value) {
        return Some(format!("{value} is not allowed; use one of {}", listed(schema.texts("enum"))));
    }
    if let Some((pattern, text)) = schema["pattern"].as_str().zip(value.as_str())
        && regex::Regex::new(pattern).is_ok_and(|pattern| !pattern.is_match(text))
    {
        return Some(match validate::tag(text) {
            Err(fix) if pattern == crate::api::specs::TAG => fix.to_string(),
            _ => format!("{value} must match {pattern}"),
        });
    }
    if schema["format"] == "cidr" && value.text("").parse::<ipnet::IpNet>().is_err() {
        return Some(format!("{value} is not a CIDR, such as 10.0.0.0/16"));
    }
    let (size, least, most, unit) = match value {
        Value::Number(number) => (number.as_f64()?, "minimum", "maximum", ""),
        Value::Array(items) => (items.len() as f64, "minItems", "maxItems", " entries"),
        Value::String(text) => (text.chars().count() as f64, "minLength", "maxLength", " characters"),
        _ => return None,
    };
    let too_small =
        schema[least].as_f64().filter(|least| size < *least).map(|least| format!("needs at least {least}{unit}"));
    let most = schema[most].as_f64().or((schema["format"] == "int32").then_some(i32::MAX.into()));
    too_small.or(most.filter(|most| size > *most).map(|most| format!("allows at most {most}{unit}")))
}
