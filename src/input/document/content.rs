//! A file's bytes and what they parse to. Two revisions share this for a file that is the same in both.

use super::item::Item;
use super::load::{self, LoadError};
use super::tree::{self, Position, SyntaxError};
use crate::json::Json;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use std::sync::{Arc, OnceLock};

/// A larger file is parsed only if it has a `kind` at its top level.
const SMALL_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Content {
    pub bytes: Vec<u8>,
    digest: OnceLock<String>,
    objects: OnceLock<Parsed>,
    documents: OnceLock<Result<Vec<Value>, SyntaxError>>,
}

/// The objects that come before the first syntax error, and that error.
#[derive(Default)]
pub struct Parsed {
    pub objects: Vec<Written>,
    /// Objects that are not kept.
    pub skipped: usize,
    pub error: Option<SyntaxError>,
    /// kustomize would refuse an object, or give it back with other values than kubectl reads.
    pub differs_in_kustomize: bool,
}

pub struct Written {
    pub item: Item,
    /// Among the file's objects.
    pub index: usize,
    pub line: Option<usize>,
}

impl Content {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Arc<Content> {
        Arc::new(Content { bytes: bytes.into(), ..Content::default() })
    }

    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| crate::text::digest(&self.bytes, 32))
    }

    pub fn text(&self) -> Result<String, LoadError> {
        load::decode(&self.bytes)
    }

    /// Whether the file has this word, in whichever encoding it was saved.
    pub fn mentions(&self, word: &str) -> bool {
        if self.bytes.iter().take(4).any(|byte| *byte == 0) {
            return self.text().is_ok_and(|text| text.contains(word));
        }
        memchr::memmem::find(&self.bytes, word.as_bytes()).is_some()
    }

    /// A cheap test that spares parsing data files, which can take fifty times their size in memory.
    pub fn may_hold_objects(&self) -> bool {
        #[derive(Deserialize)]
        struct TopLevel {
            kind: Option<IgnoredAny>,
        }
        if !self.mentions("kind") && !self.mentions("apiVersion") {
            return false;
        }
        if self.bytes.len() <= SMALL_BYTES {
            return true;
        }
        let Ok(text) = self.text() else { return true };
        if text.trim_start().starts_with(['{', '['])
            && let Some(Ok(_)) = serde_json::Deserializer::from_str(&text).into_iter::<IgnoredAny>().next()
        {
            let first = serde_json::Deserializer::from_str(&text).into_iter::<TopLevel>().next();
            return text.trim_start().starts_with('{') && matches!(first, Some(Ok(TopLevel { kind: Some(_) })));
        }
        text.lines().any(|line| line.starts_with('{') || line.trim_start_matches(['"', '\'']).starts_with("kind"))
    }

    pub fn objects(&self) -> &Parsed {
        self.objects.get_or_init(|| match self.text() {
            Ok(text) => Parsed::of(&text),
            Err(error) => Parsed { error: Some((Position::START, error.to_string())), ..Parsed::default() },
        })
    }

    /// For a file that holds settings and not objects. Empty documents are left out.
    pub fn documents(&self) -> Result<&[Value], &SyntaxError> {
        let parse = || {
            let (documents, error) = tree::parse(&self.text().map_err(|error| (Position::START, error.to_string()))?);
            let values = documents.into_iter().map(|document| document.value);
            error.map_or_else(|| Ok(values.filter(|value| !value.is_null()).collect()), Err)
        };
        self.documents.get_or_init(parse).as_deref()
    }
}

impl Parsed {
    fn of(text: &str) -> Parsed {
        let (mut parsed, mut count) = (Parsed::default(), 0);
        let read = tree::each_object(text, &mut |document| {
            count += 1;
            if document.value.is_null() {
                return;
            }
            parsed.differs_in_kustomize |= document.is_ambiguous || !passes_through_kustomize(&document.value);
            let line = document.node.as_ref().map(|node| node.line());
            match Item::trimmed(document.value) {
                Some(item) => parsed.objects.push(Written { item, index: count - 1, line }),
                None => parsed.skipped += 1,
            }
        });
        parsed.error = read.err();
        parsed
    }
}

/// kustomize needs a kind and a name, turns annotations into text, and obeys some annotations of its own.
fn passes_through_kustomize(object: &Value) -> bool {
    let is_passed = |(name, value): (&String, &Value)| {
        value.is_string() && !name.contains("config.kubernetes.io/") && !name.contains("config.k8s.io/")
    };
    ["apiVersion", "kind", "metadata.name"].iter().all(|field| !object.text(field).is_empty())
        && !object.text("kind").ends_with("List")
        && object["metadata"].get("namespace").is_none_or(Value::is_string)
        && object["metadata"].get("annotations").is_none_or(|it| it.as_object().is_some_and(|it| !it.is_empty()))
        && object.pairs("metadata.annotations").all(is_passed)
}

#[cfg(test)]
#[test]
fn a_large_file_is_parsed_only_if_it_has_a_kind_at_its_top() {
    let filler = "x".repeat(SMALL_BYTES);
    for (text, is_parsed) in [
        (format!(r#"{{"data": [{{"kind": "Pod", "apiVersion": "{filler}"}}]}}"#), false),
        (format!(r#"[{{"kind": "Pod"}}, "{filler}"]"#), false),
        (format!("rows:\n- kind: {filler}\n"), false),
        (format!(r#"{{"items": ["{filler}"], "kind": "List"}}"#), true),
        (format!("# {filler}\nkind: Service\n"), true),
        (format!("{{kind: Service, a: {filler}}}"), true),
    ] {
        assert_eq!(Content::new(text.clone()).may_hold_objects(), is_parsed, "{}", text.replace(&filler, ""));
    }
}
