//! Go's own functions, those of Sprig that ApplicationSets use, and Argo CD's additions.

use super::{LONGEST, TemplateError};
use crate::input::document::tree;
use crate::json::{as_text, is_blank};
use crate::text::cut;
use regex::Regex;
use serde_json::Value;
use std::path::Path;

fn is_unknown(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains("${"))
}

pub fn is_true(value: &Value) -> Result<bool, TemplateError> {
    if is_unknown(value) { Err(TemplateError::Undecidable) } else { Ok(!is_blank(value)) }
}

/// As Go prints it.
pub fn printed(value: &Value) -> String {
    match value {
        Value::Null => "<no value>".into(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(printed)).join(" ")),
        Value::Object(fields) => {
            format!(
                "map[{}]",
                Vec::from_iter(fields.iter().map(|(name, it)| format!("{name}:{}", printed(it)))).join(" ")
            )
        }
        other => as_text(other),
    }
}

/// Fit for a DNS name.
pub fn normalized(text: &str) -> String {
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
    cut(&String::from_iter(text.to_lowercase().chars().map(allowed)), 253).trim_matches(['-', '.']).to_owned()
}

pub fn call(name: &str, arguments: &[Value]) -> Result<Value, TemplateError> {
    let value = match structural(name, arguments)? {
        Some(value) => value,
        None => match arguments.iter().find(|argument| is_unknown(argument)) {
            Some(unknown) if !matches!(name, "quote" | "squote" | "toString" | "print" | "printf" | "cat") => {
                unknown.clone()
            }
            _ => textual(name, arguments)?,
        },
    };
    if value.to_string().len() > LONGEST { Err(TemplateError::TooLarge) } else { Ok(value) }
}

fn entry(holder: &Value, key: &Value) -> Value {
    let found = match key.as_u64() {
        Some(index) => holder.get(index as usize),
        None => holder.get(as_text(key)),
    };
    match found {
        _ if is_unknown(key) => key.clone(),
        Some(value) => value.clone(),
        None => within_unknown(holder, &as_text(key)).unwrap_or_default(),
    }
}

/// The functions that decide, and those on lists and maps. `None` for any other.
fn structural(name: &str, arguments: &[Value]) -> Result<Option<Value>, TemplateError> {
    let decides = [
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
        "has",
        "hasKey",
        "contains",
        "hasPrefix",
        "hasSuffix",
        "regexMatch",
        "len",
    ];
    if decides.contains(&name) && arguments.iter().any(is_unknown) {
        return Err(TemplateError::Undecidable);
    }
    let first_that = |is_wanted: bool| -> Result<Value, TemplateError> {
        for argument in arguments {
            if is_true(argument)? == is_wanted {
                return Ok(argument.clone());
            }
        }
        Ok(arguments.last().cloned().unwrap_or_default())
    };
    Ok(Some(match (name, arguments) {
        ("and", _) => first_that(false)?,
        ("or" | "coalesce", _) => first_that(true)?,
        ("not" | "empty", [value]) => (!is_true(value)?).into(),
        ("eq", [first, others @ ..]) => others.contains(first).into(),
        ("ne", [first, second]) => (first != second).into(),
        ("lt" | "le" | "gt" | "ge", [Value::Number(first), Value::Number(second)]) => match name {
            "lt" => first.as_f64() < second.as_f64(),
            "le" => first.as_f64() <= second.as_f64(),
            "gt" => first.as_f64() > second.as_f64(),
            _ => first.as_f64() >= second.as_f64(),
        }
        .into(),
        ("default", [fallback, value]) => if is_blank(value) { fallback } else { value }.clone(),
        ("default", [fallback]) => fallback.clone(),
        ("ternary", [yes, no, condition]) => if is_true(condition)? { yes } else { no }.clone(),
        ("index", [holder, keys @ ..]) => keys.iter().fold(holder.clone(), |holder, key| entry(&holder, key)),
        ("get", [holder, key]) => Some(entry(holder, key)).filter(|it| !it.is_null()).unwrap_or_else(|| "".into()),
        ("dig", [keys @ .., fallback, holder]) => {
            let found = keys.iter().fold(holder.clone(), |holder, key| entry(&holder, key));
            if found.is_null() { fallback.clone() } else { found }
        }
        ("hasKey", [holder, key]) => holder.get(as_text(key)).is_some().into(),
        ("has", [item, Value::Array(items)]) => items.contains(item).into(),
        ("len", [Value::Array(items)]) => items.len().into(),
        ("len", [Value::Object(fields)]) => fields.len().into(),
        ("len", [Value::String(text)]) => text.len().into(),
        ("list", items) => items.into(),
        ("dict", pairs) => {
            pairs.chunks(2).map(|pair| (as_text(&pair[0]), pair.get(1).cloned().unwrap_or_default())).collect()
        }
        ("keys", [Value::Object(fields)]) => fields.keys().cloned().collect(),
        ("first", [Value::Array(items)]) => items.first().cloned().unwrap_or_default(),
        ("last", [Value::Array(items)]) => items.last().cloned().unwrap_or_default(),
        ("join", [separator, Value::Array(items)]) => {
            Vec::from_iter(items.iter().map(as_text)).join(&as_text(separator)).into()
        }
        ("toJson" | "toRawJson", [value]) => value.to_string().into(),
        ("toYaml", [value]) => crate::yaml::stream(std::slice::from_ref(value)).trim_end_matches('\n').into(),
        _ => return Ok(None),
    }))
}

fn textual(name: &str, arguments: &[Value]) -> Result<Value, TemplateError> {
    let bad = || TemplateError::BadArgument(name.to_owned());
    let owned = Vec::from_iter(arguments.iter().map(|it| if it.is_null() { String::new() } else { printed(it) }));
    let texts = Vec::from_iter(owned.iter().map(String::as_str));
    let number = |text: &str| text.parse::<i64>().map_err(|_| bad());
    // The size of a result is checked afterwards, which would be too late for these.
    let is_too_large = |text: &str, each: usize| text.len().saturating_mul(each) > 16 * LONGEST;
    Ok(match (name, &texts[..]) {
        ("print" | "toString", _) => texts.concat().into(),
        ("cat", _) => texts.join(" ").into(),
        ("printf", [format, ..]) => formatted(format, &arguments[1..]).ok_or_else(bad)?.into(),
        ("quote", [text]) => Value::from(*text).to_string().into(),
        ("squote", [text]) => format!("'{text}'").into(),
        ("lower", [text]) => text.to_lowercase().into(),
        ("upper", [text]) => text.to_uppercase().into(),
        ("trim", [text]) => text.trim().into(),
        ("trimAll", [characters, text]) => text.trim_matches(|c| characters.contains(c)).into(),
        ("trimPrefix", [prefix, text]) => text.strip_prefix(prefix).unwrap_or(text).into(),
        ("trimSuffix", [suffix, text]) => text.strip_suffix(suffix).unwrap_or(text).into(),
        ("trunc", [count, text]) => match number(count)? {
            count @ 0.. => cut(text, count as usize),
            count => &text[text.ceil_char_boundary(text.len().saturating_sub(count.unsigned_abs() as usize))..],
        }
        .into(),
        ("replace" | "regexReplaceAll", [_, one, other]) if is_too_large(one, other.len()) => {
            return Err(TemplateError::TooLarge);
        }
        ("replace", [old, new, text]) => text.replace(old, new).into(),
        ("regexReplaceAll", [pattern, text, new]) => {
            Regex::new(pattern).map_err(|_| bad())?.replace_all(text, *new).into()
        }
        ("regexMatch", [pattern, text]) => Regex::new(pattern).map_err(|_| bad())?.is_match(text).into(),
        ("contains", [part, text]) => text.contains(part).into(),
        ("hasPrefix", [prefix, text]) => text.starts_with(prefix).into(),
        ("hasSuffix", [suffix, text]) => text.ends_with(suffix).into(),
        ("splitList", [separator, text]) => text.split(separator).collect(),
        ("split", [separator, text]) => {
            text.split(separator).enumerate().map(|(index, it)| (format!("_{index}"), it)).collect()
        }
        ("indent" | "nindent", [width, text]) => {
            let width = usize::try_from(number(width)?)
                .ok()
                .filter(|it| *it <= 1000 && !is_too_large(text, *it))
                .ok_or_else(bad)?;
            let indented = format!("\n{text}").replace('\n', &format!("\n{}", " ".repeat(width)));
            indented[usize::from(name == "indent")..].into()
        }
        ("base", [path]) => Path::new(path).file_name().map_or(".".into(), |it| it.to_string_lossy()).into(),
        ("dir", [path]) => path.rsplit_once('/').map_or(".", |(folder, _)| folder).into(),
        ("normalize", [text]) => normalized(text).into(),
        ("slugify", [text]) if text.len() <= 50 && text.is_ascii() => {
            let lowercase = text.to_lowercase();
            let words = lowercase.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
            Vec::from_iter(words).join("-").into()
        }
        ("int" | "atoi", [text]) => number(text).unwrap_or(0).into(),
        ("add", _) => texts.iter().try_fold(0_i64, |sum, text| sum.checked_add(number(text)?).ok_or_else(bad))?.into(),
        ("sub", [first, second]) => number(first)?.checked_sub(number(second)?).ok_or_else(bad)?.into(),
        ("b64enc", [text]) => crate::api::encode_entry(text).into(),
        ("sha256sum", [text]) => crate::text::digest(text, 64).into(),
        ("fromYaml" | "fromYamlArray" | "fromJson", [text]) => match tree::parse(text) {
            (mut documents, None) => documents.pop().map(|document| document.value).unwrap_or_default(),
            _ => return Err(bad()),
        },
        _ => return Err(TemplateError::Unsupported(cut(name, 50).to_owned())),
    })
}

/// `None` for a verb with a width or a flag.
fn formatted(format: &str, arguments: &[Value]) -> Option<String> {
    let (mut text, mut characters, mut arguments) = (String::new(), format.chars(), arguments.iter());
    while let Some(character) = characters.next() {
        if character != '%' {
            text.push(character);
            continue;
        }
        match characters.next()? {
            '%' => text.push('%'),
            's' | 'v' | 'd' | 't' => text += &printed(arguments.next()?),
            'q' => text += &Value::from(printed(arguments.next()?)).to_string(),
            _ => return None,
        }
    }
    Some(text)
}

/// A field of an unknown value is unknown too.
pub fn within_unknown(value: &Value, field: &str) -> Option<Value> {
    let name = value.as_str()?.strip_prefix("${")?.strip_suffix('}')?;
    Some(format!("${{{name}.{field}}}").into())
}
