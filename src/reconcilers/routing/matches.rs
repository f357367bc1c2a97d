//! Translates what a rule matches.

use crate::api::FieldError;
use crate::gateway_api::path::normalise;
use crate::gateway_api::{Method, RouteMatch, ValueMatch};
use crate::text::or_default;
use crate::workloads::config::gateway::{self as config, Match, PathMatch, whole_match};

const REGEX: &str = "RegularExpression";

fn checked_regex(pattern: String, field: &str) -> Result<String, FieldError> {
    // The library's message would quote the pattern, which may hold a secret.
    match whole_match(&pattern) {
        Ok(_) => Ok(pattern),
        Err(regex::Error::CompiledTooBig(_)) => Err(FieldError::new(
            field,
            "the regular expression is too large; write `[0-9a-z]` and the like for `\\w` and `\\d`",
        )),
        Err(_) => Err(FieldError::new(field, "this is no regular expression in RE2's syntax; correct it")),
    }
}

fn literal_path(path: &str, field: &str) -> Result<String, FieldError> {
    let normal =
        normalise(or_default(path, "/")).map_err(|error| FieldError::new(field, format!("{error}; correct it")))?;
    // A variable that a review could not resolve stays readable.
    Ok(if path.contains("${") { path.to_owned() } else { normal.matched.into_owned() })
}

fn path(matching: &ValueMatch, field: &str) -> Result<PathMatch, FieldError> {
    let value_field = format!("{field}.path.value");
    match or_default(&matching.r#type, "PathPrefix") {
        "PathPrefix" => literal_path(&matching.value, &value_field).map(PathMatch::Prefix),
        "Exact" => literal_path(&matching.value, &value_field).map(PathMatch::Exact),
        REGEX => checked_regex(matching.value.clone(), &value_field).map(PathMatch::Regex),
        _ => Err(FieldError::new(format!("{field}.path.type"), "use PathPrefix, Exact or RegularExpression")),
    }
}

/// Of several with one name, only the first counts.
fn values(all: &[ValueMatch], field: &str, are_headers: bool) -> Result<Vec<config::ValueMatch>, FieldError> {
    let mut translated: Vec<config::ValueMatch> = Vec::new();
    for (index, matching) in all.iter().enumerate() {
        let name = if are_headers { matching.name.to_lowercase() } else { matching.name.clone() };
        if are_headers && name.parse::<http::HeaderName>().is_err() {
            return Err(FieldError::new(
                format!("{field}[{index}].name"),
                "this cannot be a header's name; correct it",
            ));
        }
        let (value, is_regex) = match or_default(&matching.r#type, "Exact") {
            "Exact" => (matching.value.clone(), false),
            REGEX => (checked_regex(matching.value.clone(), &format!("{field}[{index}].value"))?, true),
            _ => return Err(FieldError::new(format!("{field}[{index}].type"), "use Exact or RegularExpression")),
        };
        if translated.iter().all(|earlier| earlier.name != name) {
            translated.push(config::ValueMatch { name, value, is_regex });
        }
    }
    Ok(translated)
}

pub fn translate(matching: &RouteMatch, field: &str) -> Result<Match, FieldError> {
    let mut translated = Match {
        path: path(&matching.path, field)?,
        headers: values(&matching.headers, &format!("{field}.headers"), true)?,
        query: values(&matching.query_params, &format!("{field}.queryParams"), false)?,
        ..Match::default()
    };
    let field = format!("{field}.method");
    match &matching.method {
        None => {}
        Some(Method::Http(method)) if method.parse::<http::Method>().is_ok() => {
            translated.method = Some(method.clone())
        }
        Some(Method::Http(_)) => return Err(FieldError::new(field, "this is no HTTP method; correct it")),
        Some(Method::Grpc { r#type, service, method }) => match (r#type.as_deref().unwrap_or("Exact"), service, method)
        {
            ("Exact", Some(service), Some(method)) => {
                translated.path = PathMatch::Exact(literal_path(&format!("/{service}/{method}"), &field)?);
            }
            ("Exact", Some(service), None) => {
                translated.path = PathMatch::Prefix(literal_path(&format!("/{service}"), &field)?)
            }
            ("Exact", None, _) => translated.grpc_method.clone_from(method),
            (REGEX, ..) => {
                let part = |pattern: &Option<String>| checked_regex(pattern.clone().unwrap_or("[^/]+".into()), &field);
                let pattern = format!("/(?:{})/(?:{})", part(service)?, part(method)?);
                translated.path = PathMatch::Regex(checked_regex(pattern, &field)?);
            }
            _ => return Err(FieldError::new(format!("{field}.type"), "use Exact or RegularExpression")),
        },
    }
    Ok(translated)
}
