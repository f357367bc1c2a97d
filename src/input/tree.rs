//! YAML and JSON text to values that remember where they stood.

use super::scalar;
use saphyr_parser::{Event, Parser, ScalarStyle, Span};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

const MAX_DEPTH: usize = 100;
/// How much aliases may add to one file, with each value counted as its text and [`VALUE_WEIGHT`].
const MAX_ALIASED_MIB: usize = 16;
const VALUE_WEIGHT: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    pub length: usize,
}

pub struct Document {
    pub value: Value,
    /// `None` for JSON that is not also YAML.
    pub node: Option<Rc<Node>>,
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
    List(Vec<Rc<Node>>),
    Map(BTreeMap<String, (Position, Rc<Node>)>),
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

    fn entry(&self, step: &str) -> Option<(Position, Rc<Node>)> {
        match &self.content {
            Content::List(items) => items.get(step.parse::<usize>().ok()?).map(|item| (item.position, item.clone())),
            Content::Map(fields) => fields.get(step).cloned(),
            _ => None,
        }
    }

    pub fn child(&self, step: &str) -> Option<Rc<Node>> {
        self.entry(step).map(|(_, child)| child)
    }

    /// The key and value of a `Problem`'s field, or of as much of its path as exists.
    pub fn locate(self: &Rc<Node>, field: &str) -> Position {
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
        position
    }
}

/// The documents up to the first syntax error, and that error.
pub fn parse(text: &str) -> (Vec<Document>, Option<SyntaxError>) {
    if text.trim_start().starts_with('{')
        && let Ok(values) = serde_json::Deserializer::from_str(text).into_iter().collect::<Result<Vec<Value>, _>>()
    {
        let node = if values.len() == 1 {
            parse_yaml(&text.replace('\t', " ")).0.pop().and_then(|document| document.node)
        } else {
            None
        };
        return (values.into_iter().map(|value| Document { value, node: node.clone() }).collect(), None);
    }
    parse_yaml(text)
}

fn parse_yaml(text: &str) -> (Vec<Document>, Option<SyntaxError>) {
    let mut builder = Builder::default();
    for event in Parser::new_from_str(text) {
        let step = event.map_err(|error| {
            let position = Position { line: error.marker().line(), column: error.marker().col() + 1, length: 1 };
            let hint = if text.contains("{{") { "; if this is a template, render it first" } else { "" };
            (position, format!("this is not valid YAML: {}{hint}", error.info()))
        });
        if let Err(error) = step.and_then(|(event, span)| builder.take(event, span)) {
            return (builder.documents, Some(error));
        }
    }
    (builder.documents, None)
}

#[derive(Default)]
struct Builder {
    documents: Vec<Document>,
    /// The lists and maps that have begun, with their anchors and a map's key that awaits its value.
    open: Vec<(Node, usize, Option<Rc<Node>>)>,
    anchors: HashMap<usize, Rc<Node>>,
    aliased: usize,
}

impl Builder {
    fn take(&mut self, event: Event, span: Span) -> Result<(), SyntaxError> {
        let length =
            if span.end.line() == span.start.line() { span.end.col().saturating_sub(span.start.col()) } else { 1 };
        let position = Position { line: span.start.line(), column: span.start.col() + 1, length: length.max(1) };
        let new = |content, text: &str| Node { position, content, weight: VALUE_WEIGHT + text.len(), depth: 1 };
        let (node, anchor) = match event {
            Event::SequenceStart(anchor, _) => return self.begin(new(Content::List(Vec::new()), ""), anchor),
            Event::MappingStart(anchor, _) => return self.begin(new(Content::Map(BTreeMap::new()), ""), anchor),
            Event::SequenceEnd | Event::MappingEnd => match self.open.pop() {
                Some((node, anchor, _)) => (Rc::new(node), anchor),
                None => return Ok(()),
            },
            Event::Scalar(text, style, anchor, tag) => {
                let content = match tag.as_ref().map(|tag| tag.suffix.as_str()) {
                    None if style == ScalarStyle::Plain && text == "<<" => Content::Merge,
                    None if style == ScalarStyle::Plain => Content::Scalar(scalar::resolve(&text)),
                    Some("int" | "float" | "bool" | "null") => Content::Scalar(scalar::resolve(&text)),
                    Some("binary") => {
                        Content::Scalar(crate::api::decode_entry(&text.replace(char::is_whitespace, "")).into())
                    }
                    _ => Content::Scalar(text.as_ref().into()),
                };
                (Rc::new(new(content, &text)), anchor)
            }
            Event::Alias(anchor) => {
                let node = self
                    .anchors
                    .get(&anchor)
                    .ok_or((position, "this alias is inside the value that it names".to_owned()))?;
                self.aliased += node.weight;
                if self.aliased > MAX_ALIASED_MIB << 20 {
                    return Err((position, format!("aliases expand to more than {MAX_ALIASED_MIB} MiB; use fewer")));
                }
                (node.clone(), 0)
            }
            _ => return Ok(()),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        self.attach(node, position)
    }

    fn begin(&mut self, node: Node, anchor: usize) -> Result<(), SyntaxError> {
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

    fn attach(&mut self, node: Rc<Node>, position: Position) -> Result<(), SyntaxError> {
        self.check_depth(&node, position)?;
        let Some((parent, _, key)) = self.open.last_mut() else {
            self.documents.push(Document { value: node.value(), node: Some(node) });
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
                drop(fields.insert(name.as_str().map_or_else(|| name.to_string(), str::to_owned), (key.position, node)))
            }
            Content::Merge => {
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
