//! Translates what a rule does: its filters, backends, timeouts and retries.

use super::backends::Backends;
use crate::api::FieldError;
use crate::gateway_api::filters::{Cors, Header, HeaderModifier, PathModifier, Redirect};
use crate::gateway_api::headers::{is_hop_by_hop, tells_of_the_caller};
use crate::gateway_api::{Filter, Mirror, RouteRule};
use crate::workloads::config::gateway::{self as config, Backend, Edits, HeaderEdits, Pair, PathEdit, PathMatch, Rule};
use http::{HeaderName, HeaderValue};

const MOST_RETRIES: u32 = 10;
const USUAL_BACKOFF_MS: u64 = 25;

/// Fills in all of `rule` but its matches.
pub fn translate(spec: &RouteRule, field: &str, backends: &mut Backends, rule: &mut Rule) -> Result<(), FieldError> {
    let has_only_prefixes = rule.matches.iter().all(|matching| matches!(matching.path, PathMatch::Prefix(_)));
    for (index, filter) in spec.filters.iter().enumerate() {
        let field = format!("{field}.filters[{index}]");
        match (filter.r#type.as_str(), &filter.request_mirror) {
            ("RequestRedirect", _) => {
                let redirect =
                    redirect(&filter.request_redirect, &format!("{field}.requestRedirect"), has_only_prefixes)?;
                rule.redirect = Some(Box::new(redirect));
            }
            ("RequestMirror", Some(spec)) => rule.mirrors.extend(mirror(spec, &field, backends)),
            ("CORS", _) => rule.cors = Some(Box::new(cors(&filter.cors, &field)?)),
            _ => add_edit(&mut rule.edits, filter, &field, has_only_prefixes)?,
        }
    }
    for (index, backend) in spec.backend_refs.iter().enumerate() {
        let (field, mut edits) = (format!("{field}.backendRefs[{index}]"), Edits::default());
        for (index, filter) in backend.filters.iter().enumerate() {
            add_edit(&mut edits, filter, &format!("{field}.filters[{index}]"), has_only_prefixes)?;
        }
        rule.backends.push(Backend {
            weight: backend.weight.unwrap_or(1),
            target: backends.resolve(backend, &field),
            edits,
        });
    }
    // Zero means no limit.
    rule.timeout_ms = milliseconds(&spec.timeouts.request, field, "timeouts.request")?.filter(|limit| *limit > 0);
    rule.backend_timeout_ms =
        milliseconds(&spec.timeouts.backend_request, field, "timeouts.backendRequest")?.filter(|limit| *limit > 0);
    if let Some(retry) = &spec.retry {
        let attempts = retry.attempts.unwrap_or(1);
        if attempts > MOST_RETRIES {
            return Err(FieldError::new(format!("{field}.retry.attempts"), format!("use at most {MOST_RETRIES}")));
        }
        let backoff_ms = milliseconds(&retry.backoff, field, "retry.backoff")?.unwrap_or(USUAL_BACKOFF_MS);
        rule.retry = Some(Box::new(config::Retry { attempts, codes: retry.codes.clone(), backoff_ms }));
    }
    Ok(())
}

fn milliseconds(duration: &Option<String>, field: &str, subfield: &str) -> Result<Option<u64>, FieldError> {
    let Some(text) = duration else { return Ok(None) };
    let duration =
        crate::settings::parse_duration(text).map_err(|fix| FieldError::new(format!("{field}.{subfield}"), fix))?;
    Ok(Some(duration.as_millis() as u64))
}

fn add_edit(edits: &mut Edits, filter: &Filter, field: &str, has_only_prefixes: bool) -> Result<(), FieldError> {
    match filter.r#type.as_str() {
        "RequestHeaderModifier" => {
            edits.request =
                header_edits(&filter.request_header_modifier, &format!("{field}.requestHeaderModifier"), true)?;
        }
        "ResponseHeaderModifier" => {
            let field = format!("{field}.responseHeaderModifier");
            edits.response = header_edits(&filter.response_header_modifier, &field, false)?;
        }
        "URLRewrite" => {
            let field = format!("{field}.urlRewrite");
            edits.host = host(&filter.url_rewrite.hostname, &field)?;
            edits.path = path_edit(&filter.url_rewrite.path, &field, has_only_prefixes)?;
        }
        other => {
            let message = format!("tsk8s does not support the filter {other:?} here; remove it");
            return Err(FieldError::new(format!("{field}.type"), message));
        }
    }
    Ok(())
}

/// The name in lower case.
fn editable_name(name: &str, field: String, is_of_a_request: bool) -> Result<String, FieldError> {
    let name = name.to_lowercase();
    // These two say what was asked for, and not who asked.
    let is_of_the_url =
        matches!(name.as_str(), "x-forwarded-host" | "x-forwarded-proto" | "x-forwarded-port" | "x-forwarded-prefix");
    let why = if name.parse::<HeaderName>().is_err() {
        "this cannot be a header's name; correct it"
    } else if is_hop_by_hop(&name) || name == "content-length" {
        "the Gateway sets this header for each connection; remove this"
    } else if is_of_a_request && name == "host" {
        "use the filter URLRewrite to change the host"
    } else if is_of_a_request && tells_of_the_caller(&name) && !is_of_the_url {
        "this header tells backends who is calling, so only the Gateway sets it; remove this"
    } else {
        return Ok(name);
    };
    Err(FieldError::new(field, why))
}

fn header_edits(spec: &HeaderModifier, field: &str, is_of_a_request: bool) -> Result<HeaderEdits, FieldError> {
    let pairs = |headers: &[Header], list: &str| -> Result<Vec<Pair>, FieldError> {
        let mut pairs: Vec<Pair> = Vec::new();
        for (index, header) in headers.iter().enumerate() {
            let name = editable_name(&header.name, format!("{field}.{list}[{index}].name"), is_of_a_request)?;
            if header.value.parse::<HeaderValue>().is_err() {
                return Err(FieldError::new(format!("{field}.{list}[{index}].value"), "remove its control characters"));
            }
            if pairs.iter().all(|earlier| earlier.name != name) {
                pairs.push(Pair { name, value: header.value.clone() });
            }
        }
        Ok(pairs)
    };
    let mut remove = Vec::new();
    for (index, name) in spec.remove.iter().enumerate() {
        // Keeping the caller's identity from a backend forges nothing.
        remove.push(editable_name(
            name,
            format!("{field}.remove[{index}]"),
            is_of_a_request && name.eq_ignore_ascii_case("host"),
        )?);
    }
    Ok(HeaderEdits { set: pairs(&spec.set, "set")?, add: pairs(&spec.add, "add")?, remove })
}

fn host(hostname: &Option<String>, field: &str) -> Result<Option<String>, FieldError> {
    match hostname {
        Some(name) if !crate::api::validate::is_dns_name(name) && !name.contains("${") => {
            Err(FieldError::new(format!("{field}.hostname"), "use a DNS name"))
        }
        _ => Ok(hostname.clone()),
    }
}

fn path_edit(
    spec: &Option<PathModifier>,
    field: &str,
    has_only_prefixes: bool,
) -> Result<Option<PathEdit>, FieldError> {
    let Some(spec) = spec else { return Ok(None) };
    let (path, edit) = match spec.r#type.as_str() {
        "ReplaceFullPath" => (&spec.replace_full_path, PathEdit::Whole(spec.replace_full_path.clone())),
        "ReplacePrefixMatch" if has_only_prefixes => {
            (&spec.replace_prefix_match, PathEdit::Prefix(spec.replace_prefix_match.clone()))
        }
        _ => {
            let message = "use ReplaceFullPath, or ReplacePrefixMatch in a rule that matches by PathPrefix";
            return Err(FieldError::new(format!("{field}.path.type"), message));
        }
    };
    let is_a_path =
        path.starts_with('/') && path.parse::<http::uri::PathAndQuery>().is_ok_and(|parsed| parsed.path() == path);
    if !is_a_path && !path.is_empty() {
        return Err(FieldError::new(
            format!("{field}.path"),
            "use a path that starts with a slash, with no query or spaces",
        ));
    }
    Ok(Some(edit))
}

fn redirect(spec: &Redirect, field: &str, has_only_prefixes: bool) -> Result<config::Redirect, FieldError> {
    let status = spec.status_code.unwrap_or(302);
    if !matches!(status, 301 | 302 | 303 | 307 | 308) {
        return Err(FieldError::new(format!("{field}.statusCode"), "use 301, 302, 303, 307 or 308"));
    }
    if !matches!(spec.scheme.as_deref(), None | Some("http" | "https")) {
        return Err(FieldError::new(format!("{field}.scheme"), "use http or https"));
    }
    let (host, path) = (host(&spec.hostname, field)?, path_edit(&spec.path, field, has_only_prefixes)?);
    Ok(config::Redirect { status, scheme: spec.scheme.clone(), host, port: spec.port, path })
}

fn mirror(spec: &Mirror, field: &str, backends: &mut Backends) -> Option<config::Mirror> {
    let target = backends.resolve(&spec.backend_ref, &format!("{field}.requestMirror.backendRef"))?;
    let (share, out_of) = match &spec.fraction {
        Some(fraction) => (fraction.numerator, fraction.denominator.unwrap_or(100)),
        None => (spec.percent.unwrap_or(100), 100),
    };
    Some(config::Mirror { target, share, out_of })
}

fn cors(spec: &Cors, field: &str) -> Result<config::Cors, FieldError> {
    let mut names = spec.allow_methods.iter().chain(&spec.allow_headers).chain(&spec.expose_headers);
    if names.any(|name| name.parse::<HeaderName>().is_err()) {
        return Err(FieldError::new(
            format!("{field}.cors"),
            "one of its methods or headers has an invalid name; correct it",
        ));
    }
    Ok(config::Cors {
        origins: spec.allow_origins.clone(),
        methods: spec.allow_methods.clone(),
        headers: spec.allow_headers.clone(),
        exposed_headers: spec.expose_headers.clone(),
        allows_credentials: spec.allow_credentials,
        max_age: spec.max_age.unwrap_or(5),
    })
}
