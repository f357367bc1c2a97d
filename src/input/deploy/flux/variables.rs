//! `${NAME}` in the forms that Flux substitutes.

use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};

/// Defaults may nest this deep.
const DEEPEST: usize = 20;
const DEFAULT_SIGNS: [&str; 4] = [":=", ":-", "=", "-"];
/// No field of ours is longer, and replacements could otherwise multiply a text's size.
const LONGEST: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Variables {
    /// `None` is a value that exists and that we may not know, as in a Secret.
    pub values: BTreeMap<String, Option<String>>,
    /// Some source could not be read. It may define any variable, so no default is certain to apply.
    pub may_have_more: bool,
}

/// The variables that are left in a text.
pub fn names_in(text: &str) -> BTreeSet<&str> {
    let starts = text.split("${").skip(1).map(|rest| rest.trim_start_matches('#'));
    starts.map(|rest| &rest[..name_length(rest)]).filter(|name| !name.is_empty()).collect()
}

/// Leaves a variable that has no value as it was written.
pub struct Expander<'a> {
    variables: &'a Variables,
    room: usize,
}

impl<'a> Expander<'a> {
    pub fn new(variables: &'a Variables) -> Expander<'a> {
        Expander { variables, room: LONGEST }
    }

    pub fn expand(&mut self, text: &str) -> String {
        self.expand_at(text, 0)
    }

    fn expand_at(&mut self, text: &str, depth: usize) -> String {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            expanded += before;
            let Some(inner) = after.strip_prefix('{') else {
                expanded.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
                continue;
            };
            let Some(end) = closing_brace(inner) else { return format!("{expanded}${after}") };
            match self.evaluate(&inner[..end], depth).filter(|value| value.len() <= self.room) {
                Some(value) => {
                    self.room -= value.len();
                    expanded += &value;
                }
                None => expanded += &self.left_as_written(&inner[..end], depth),
            }
            rest = &inner[end + 1..];
        }
        expanded + rest
    }

    /// The variables in its default are still expanded, so that only the one at fault is left.
    fn left_as_written(&mut self, expression: &str, depth: usize) -> String {
        let (name, operation) = expression.split_at(name_length(expression));
        if depth < DEEPEST && DEFAULT_SIGNS.iter().any(|sign| operation.starts_with(sign)) {
            return format!("${{{name}{}}}", self.expand_at(operation, depth + 1));
        }
        format!("${{{expression}}}")
    }

    fn evaluate(&mut self, expression: &str, depth: usize) -> Option<String> {
        if let Some(name) = expression.strip_prefix('#') {
            return Some(self.variables.values.get(name)?.as_ref()?.len().to_string());
        }
        let (name, operation) = expression.split_at(name_length(expression));
        let held = self.variables.values.get(name).filter(|_| depth < DEEPEST);
        if let Some(default) = DEFAULT_SIGNS.iter().find_map(|sign| operation.strip_prefix(sign)) {
            return match held {
                Some(None) => None,
                None if self.variables.may_have_more => None,
                Some(Some(value)) if !value.is_empty() => Some(value.clone()),
                _ if depth < DEEPEST => Some(self.expand_at(default, depth + 1)),
                _ => None,
            };
        }
        let value = held?.as_deref()?;
        // A value can quote a variable of an outer Kustomization that had none.
        if value.contains("${") && !operation.is_empty() {
            return None;
        }
        transformed(value, &self.expand_at(operation, depth + 1))
    }
}

fn name_length(text: &str) -> usize {
    text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    for (at, c) in text.char_indices() {
        match c {
            '{' if text[..at].ends_with('$') => depth += 1,
            '}' if depth == 0 => return Some(at),
            '}' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// `None` for an operation that is not known here.
fn transformed(value: &str, operation: &str) -> Option<String> {
    let (first, rest) = value.split_at(value.ceil_char_boundary(1));
    match operation {
        "" => Some(value.to_owned()),
        "^^" => Some(value.to_uppercase()),
        ",," => Some(value.to_lowercase()),
        "^" => Some(first.to_uppercase() + rest),
        "," => Some(first.to_lowercase() + rest),
        _ if operation.starts_with(":?") => Some(value.to_owned()),
        _ if operation.starts_with('/') => replaced(value, &operation[1..]),
        _ if operation.starts_with(':') => {
            let (start, length) = operation[1..].split_once(':').unwrap_or((&operation[1..], ""));
            let length = if length.is_empty() { usize::MAX } else { length.parse().ok()? };
            Some(value.chars().skip(start.parse().ok()?).take(length).collect())
        }
        _ => stripped(value, operation),
    }
}

fn replaced(value: &str, operation: &str) -> Option<String> {
    let (mode, operation) = operation.split_at(usize::from(operation.starts_with(['/', '#', '%'])));
    let escaped = operation.replace("\\/", "\0");
    let (old, new) = escaped.split_once('/').unwrap_or((&escaped, ""));
    let (old, new) = (old.replace('\0', "/"), new.replace('\0', "/"));
    if value.len().saturating_mul(new.len()) > LONGEST {
        return None;
    }
    Some(match mode {
        "/" => value.replace(&old, &new),
        "#" => value.strip_prefix(&old).map_or(value.to_owned(), |rest| format!("{new}{rest}")),
        "%" => value.strip_suffix(&old).map_or(value.to_owned(), |rest| format!("{rest}{new}")),
        _ => value.replacen(&old, &new, 1),
    })
}

/// Takes a shell pattern off the start or the end: the shortest match, or with a doubled sign the longest.
fn stripped(value: &str, operation: &str) -> Option<String> {
    let sign = ["##", "#", "%%", "%"].into_iter().find(|sign| operation.starts_with(sign))?;
    let star = if sign == "#" { ".*?" } else { ".*" };
    let pattern = regex::escape(&operation[sign.len()..]).replace(r"\*", star).replace(r"\?", ".");
    let whole = match sign {
        "#" | "##" => format!("^{pattern}(.*)$"),
        "%" => format!("^(.*){pattern}$"),
        _ => format!("^(.*?){pattern}$"),
    };
    Some(Regex::new(&whole).ok()?.captures(value).map_or(value.to_owned(), |found| found[1].to_owned()))
}

#[cfg(test)]
#[test]
fn each_form_is_expanded_and_what_has_no_value_is_left() {
    let variables = [("A", Some("east.example.com")), ("EMPTY", Some("")), ("SECRET", None)];
    let values = variables.map(|(name, value)| (name.to_owned(), value.map(str::to_owned))).into();
    let mut variables = Variables { values, may_have_more: false };
    for (text, right, missing) in [
        ("${A}-$A-$${A}", "east.example.com-$A-${A}", "A"),
        ("${B:=x} ${EMPTY:-y} ${B=${A%%.*}} ${A:=z}", "x y east east.example.com", ""),
        ("${A/./-} ${A//./-} ${A/%com/org}", "east-example.com east-example-com east.example.org", ""),
        ("${A#*.} ${A##*.} ${A%.*} ${A:0:4} ${A^} ${#A}", "example.com com east.example east East.example.com 16", ""),
        ("${B}-out ${SECRET:=guess}", "${B}-out ${SECRET:=guess}", "B, SECRET"),
        ("${A.field} ${unclosed", "${A.field} ${unclosed", "A, unclosed"),
    ] {
        let expanded = Expander::new(&variables).expand(text);
        assert_eq!((expanded.as_str(), crate::text::listed(names_in(&expanded)).as_str()), (right, missing));
    }
    variables.may_have_more = true;
    assert_eq!(Expander::new(&variables).expand("${B:=x${A%%.*}} ${EMPTY:=y}"), "${B:=xeast} y");
}
