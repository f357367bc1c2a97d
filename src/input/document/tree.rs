//! YAML and JSON text to values that remember where they stood.
//!
//! kubectl's parser descends from libyaml, as this one does, so both take the same liberties with the specification.

use super::scalar;
use crate::json::Json;
use libyaml_safer::{Event, EventData, Parser, ScalarStyle};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

const MAX_DEPTH: usize = 100;
/// How much aliases may add to one file, with each value counted as its text and [`VALUE_WEIGHT`].
const MAX_ALIASED_MIB: usize = 16;
const VALUE_WEIGHT: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    pub length: usize,
    /// In bytes, from the start of the text.
    pub offset: usize,
}

impl Position {
    pub const START: Position = Position { line: 1, column: 1, length: 1, offset: 0 };
}

pub struct Document {
    pub value: Value,
    /// `None` for JSON that is not also YAML.
    pub node: Option<Arc<Node>>,
    /// kustomize, which reads YAML 1.2, may take it otherwise than kubectl.
    pub is_ambiguous: bool,
}

pub struct Node {
    position: Position,
    content: Content,
    /// With every alias spelt out.
    weight: usize,
    depth: usize,
}

enum Content {
    Scalar(Value),
    /// The unquoted key `<<`.
    Merge,
    List(Vec<Arc<Node>>),
    Map(BTreeMap<String, (Position, Arc<Node>)>),
}

pub type SyntaxError = (Position, String);

impl Node {
    fn value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::Merge => "<<".into(),
            Content::List(items) => items.iter().map(|item| item.value()).collect(),
            Content::Map(fields) => fields.iter().map(|(name, (_, field))| (name.clone(), field.value())).collect(),
        }
    }

    fn entry(&self, step: &str) -> Option<(Position, Arc<Node>)> {
        match &self.content {
            Content::List(items) => items.get(step.parse::<usize>().ok()?).map(|item| (item.position, item.clone())),
            Content::Map(fields) => fields.get(step).cloned(),
            _ => None,
        }
    }

    pub fn line(&self) -> usize {
        self.position.line
    }

    /// The first place where a map has this key, at any depth.
    pub fn find_key(&self, key: &str) -> Option<Position> {
        match &self.content {
            Content::List(items) => items.iter().find_map(|item| item.find_key(key)),
            Content::Map(fields) => match fields.get(key) {
                Some((position, _)) => Some(*position),
                None => fields.values().find_map(|(_, field)| field.find_key(key)),
            },
            _ => None,
        }
    }

    pub fn child(&self, step: &str) -> Option<Arc<Node>> {
        self.entry(step).map(|(_, child)| child)
    }

    /// The key and value of a `FieldError`'s field, or of as much of its path as exists; and whether that is all of it.
    pub fn locate(self: &Arc<Node>, field: &str) -> (Position, bool) {
        let (mut node, mut position, mut rest) = (self.clone(), self.position, field);
        while !rest.is_empty() {
            let (step, after) = match rest.strip_prefix('[') {
                Some(inner) => inner.split_once(']').unwrap_or((inner, "")),
                None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
            };
            let Some((key, child)) = node.entry(step) else { break };
            let is_beside = matches!(child.content, Content::Scalar(_))
                && child.position.line == key.line
                && child.position.column > key.column;
            position = if is_beside {
                Position { length: child.position.column + child.position.length - key.column, ..key }
            } else {
                key
            };
            (node, rest) = (child, after.trim_start_matches('.'));
        }
        (position, rest.is_empty())
    }
}

/// The documents up to the first syntax error, and that error.
pub fn parse(text: &str) -> (Vec<Document>, Option<SyntaxError>) {
    let mut documents = Vec::new();
    let error = each_document(text, &mut |document| documents.push(document)).err();
    (documents, error)
}

/// What a text would be if it stood unquoted in a file.
pub fn plain_value(text: &str) -> Value {
    if !text.starts_with(['"', '\'', '[', '{']) {
        return scalar::resolve(text);
    }
    match parse(text) {
        (mut documents, None) if documents.len() == 1 => documents.swap_remove(0).value,
        _ => text.into(),
    }
}

/// One at a time, so that a large file is never in memory as a tree.
pub fn each_document(text: &str, take: &mut dyn FnMut(Document)) -> Result<(), SyntaxError> {
    if text.trim_start().starts_with('{')
        && let Ok(values) = serde_json::Deserializer::from_str(text).into_iter().collect::<Result<Vec<Value>, _>>()
    {
        let mut node = None;
        if values.len() == 1 {
            // Its positions are a help, and no more.
            let _ = each_yaml_document(&text.replace('\t', " "), &mut |root, _| node = Some(root));
        }
        values.into_iter().for_each(|value| take(Document { value, node: node.clone(), is_ambiguous: false }));
        return Ok(());
    }
    each_yaml_document(text, &mut |node, is_ambiguous| {
        take(Document { value: node.value(), node: Some(node), is_ambiguous })
    })
}

/// Each document, or for a `List` each item.
pub fn each_object(text: &str, take: &mut dyn FnMut(Document)) -> Result<(), SyntaxError> {
    each_document(text, &mut |document| flatten(document, take))
}

fn flatten(Document { mut value, node, is_ambiguous }: Document, take: &mut dyn FnMut(Document)) {
    let (kind, api_version) = (value.text("kind").to_owned(), value.text("apiVersion").to_owned());
    let (Some(item_kind), Some(items)) = (kind.strip_suffix("List"), value.get_mut("items")) else {
        return take(Document { value, node, is_ambiguous });
    };
    let nodes = node.and_then(|node| node.child("items"));
    for (index, mut item) in items.as_array_mut().map(std::mem::take).into_iter().flatten().enumerate() {
        // The API server's own lists leave these out of their items.
        if item.is_object() && item.get("kind").is_none() && !item_kind.is_empty() {
            item.put("kind", item_kind);
            item.put("apiVersion", api_version.as_str());
        }
        flatten(
            Document {
                value: item,
                node: nodes.as_ref().and_then(|nodes| nodes.child(&index.to_string())),
                is_ambiguous: true,
            },
            take,
        );
    }
}

fn position_of(mark: libyaml_safer::Mark) -> Position {
    Position { line: mark.line as usize + 1, column: mark.column as usize + 1, length: 1, offset: mark.index as usize }
}

fn each_yaml_document(text: &str, take: &mut dyn FnMut(Arc<Node>, bool)) -> Result<(), SyntaxError> {
    let (mut parser, mut builder) = (Parser::new(), Builder::default());
    // As kubectl does, and the parser needs.
    let last_break: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
    parser.set_input(std::io::Read::chain(text.as_bytes(), last_break));
    parser.set_encoding(libyaml_safer::Encoding::Utf8);
    for event in parser {
        let event = event.map_err(|error| {
            let hint = if text.contains("{{") { "; if this is a template, render it first" } else { "" };
            let position = error.problem_mark().filter(|_| error.kind() != libyaml_safer::ErrorKind::Reader);
            (
                position.map_or_else(|| first_control_character(text), position_of),
                format!("this is not valid YAML: {}{hint}", error.problem()),
            )
        })?;
        builder.take(event)?;
        if let Some(document) = builder.document.take() {
            take(document, builder.is_ambiguous);
        }
    }
    Ok(())
}

fn first_control_character(text: &str) -> Position {
    let offset = text.find(|c: char| c.is_control() && !c.is_whitespace()).unwrap_or(0);
    let start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    Position {
        line: text[..offset].matches('\n').count() + 1,
        column: text[start..offset].chars().count() + 1,
        length: 1,
        offset,
    }
}

#[derive(Default)]
struct Builder {
    document: Option<Arc<Node>>,
    /// The lists and maps that have begun, with their anchors and a map's key that awaits its value.
    open: Vec<(Node, Option<String>, Option<Arc<Node>>)>,
    anchors: HashMap<String, Arc<Node>>,
    aliased: usize,
    is_ambiguous: bool,
}

impl Builder {
    fn take(&mut self, Event { data, start_mark: start, end_mark: end, .. }: Event) -> Result<(), SyntaxError> {
        let length = if end.line == start.line { end.column.saturating_sub(start.column).max(1) } else { 1 };
        let position = Position { length: length as usize, ..position_of(start) };
        let new = |content, size: usize| Node { position, content, weight: VALUE_WEIGHT + size, depth: 1 };
        let (node, anchor) = match data {
            EventData::SequenceStart { anchor, .. } => return self.begin(new(Content::List(Vec::new()), 0), anchor),
            EventData::MappingStart { anchor, .. } => return self.begin(new(Content::Map(BTreeMap::new()), 0), anchor),
            EventData::SequenceEnd | EventData::MappingEnd => match self.open.pop() {
                Some((node, anchor, _)) => (Arc::new(node), anchor),
                None => return Ok(()),
            },
            EventData::Scalar { anchor, tag, value: text, style, .. } => {
                let (size, is_plain) = (text.len(), style == ScalarStyle::Plain);
                self.is_ambiguous |= tag.is_some() || (is_plain && scalar::is_ambiguous(&text));
                let content = match tag.as_deref().map(|tag| tag.trim_start_matches("tag:yaml.org,2002:")) {
                    None if is_plain && text == "<<" => Content::Merge,
                    None if is_plain => Content::Scalar(scalar::resolve(&text)),
                    Some("int" | "float" | "bool" | "null") => Content::Scalar(scalar::resolve(&text)),
                    Some("binary") => {
                        Content::Scalar(crate::api::decode_entry(&text.replace(char::is_whitespace, "")).into())
                    }
                    _ => Content::Scalar(text.into()),
                };
                (Arc::new(new(content, size)), anchor)
            }
            EventData::Alias { anchor } => {
                let node = self
                    .anchors
                    .get(&anchor)
                    .ok_or((position, "no value before this alias has its anchor".to_owned()))?;
                self.aliased += node.weight;
                if self.aliased > MAX_ALIASED_MIB << 20 {
                    return Err((position, format!("aliases expand to more than {MAX_ALIASED_MIB} MiB; use fewer")));
                }
                (node.clone(), None)
            }
            _ => return Ok(()),
        };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, node.clone());
        }
        self.attach(node, position)
    }

    fn begin(&mut self, node: Node, anchor: Option<String>) -> Result<(), SyntaxError> {
        self.check_depth(&node, node.position)?;
        self.open.push((node, anchor, None));
        Ok(())
    }

    fn check_depth(&self, node: &Node, position: Position) -> Result<(), SyntaxError> {
        if self.open.len() + node.depth > MAX_DEPTH {
            Err((position, format!("this is nested more than {MAX_DEPTH} deep; flatten it")))
        } else {
            Ok(())
        }
    }

    fn attach(&mut self, node: Arc<Node>, position: Position) -> Result<(), SyntaxError> {
        self.check_depth(&node, position)?;
        let Some((parent, _, key)) = self.open.last_mut() else {
            self.document = Some(node);
            return Ok(());
        };
        (parent.weight, parent.depth) = (parent.weight + node.weight, parent.depth.max(node.depth + 1));
        let (fields, key) = match (&mut parent.content, key.take()) {
            (Content::Map(fields), Some(key)) => (fields, key),
            (Content::List(items), _) => {
                items.push(node);
                return Ok(());
            }
            _ => {
                *key = Some(node);
                return Ok(());
            }
        };
        // As in kubectl, whatever comes later wins, be it a repeated key or a merge.
        match &key.content {
            Content::Scalar(name) => {
                let text = name.as_str().map_or_else(|| name.to_string(), str::to_owned);
                let is_repeated = fields.insert(text, (key.position, node)).is_some();
                self.is_ambiguous |= is_repeated || !name.is_string();
            }
            Content::Merge => {
                self.is_ambiguous = true;
                let sources =
                    if let Content::List(items) = &node.content { items.iter().rev().collect() } else { vec![&node] };
                for source in sources {
                    let Content::Map(merged) = &source.content else {
                        return Err((key.position, "`<<` takes a map, or a list of maps".into()));
                    };
                    fields.extend(merged.iter().map(|(name, field)| (name.clone(), field.clone())));
                }
            }
            _ => return Err((key.position, "a key must be text; if this is a template, render it first".into())),
        }
        Ok(())
    }
}
