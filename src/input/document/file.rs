//! One file's text, and the places in it.

use super::tree::{self, Node, Position};
use crate::json::Json;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub const MAX_MIB: u64 = 64;
/// Bytes shown on either side of a place, since a JSON file can be one line.
const MARGIN: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot be read: {0}")]
    Io(#[from] std::io::Error),
    #[error("is larger than {MAX_MIB} MiB; split it")]
    TooLarge,
    #[error(transparent)]
    NotText(#[from] crate::text::NotText),
}

pub fn read_bytes(source: impl Read) -> Result<Vec<u8>, LoadError> {
    let mut bytes = Vec::new();
    source.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_MIB << 20 { Err(LoadError::TooLarge) } else { Ok(bytes) }
}

/// With one kind of line end.
pub fn decode(bytes: &[u8]) -> Result<String, LoadError> {
    let text = crate::text::decode(bytes)?;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

pub fn read_text(path: &Path) -> Result<String, LoadError> {
    decode(&read_bytes(std::fs::File::open(path)?)?)
}

/// Where a file's objects are. Few files ever have a mistake, so this is worked out on the first.
#[derive(Default)]
struct Objects {
    in_order: Vec<Option<Rc<Node>>>,
    by_name: HashMap<(String, String), Rc<Node>>,
}

#[derive(Default)]
pub struct File {
    pub name: String,
    /// For a file that only kustomize has read so far.
    path: PathBuf,
    text: OnceCell<String>,
    objects: OnceCell<Objects>,
}

impl File {
    pub fn new(name: String, text: String) -> Rc<File> {
        Rc::new(File { name, text: text.into(), ..File::default() })
    }

    pub fn at(name: String, path: &Path) -> Rc<File> {
        Rc::new(File { name, path: path.to_owned(), ..File::default() })
    }

    pub fn text(&self) -> &str {
        self.text.get_or_init(|| read_text(&self.path).unwrap_or_default())
    }

    fn objects(&self) -> &Objects {
        self.objects.get_or_init(|| {
            let mut objects = Objects::default();
            // What comes before a syntax error is still there.
            let _ = each_object(self.text(), &mut |tree::Document { value, node }| {
                let name = (value.text("kind").to_owned(), value.text("metadata.name").to_owned());
                objects.by_name.extend(node.clone().map(|node| (name, node)));
                objects.in_order.push(node);
            });
            objects
        })
    }

    /// In the order of [`each_object`].
    pub fn object(&self, index: usize) -> Option<&Rc<Node>> {
        self.objects().in_order.get(index)?.as_ref()
    }

    /// kustomize may have put something before or after the name.
    pub fn object_named(&self, kind: &str, name: &str) -> Option<&Rc<Node>> {
        let all = &self.objects().by_name;
        let alike = || {
            all.iter()
                .filter(|((k, part), _)| k == kind && name.contains(part.as_str()))
                .max_by_key(|((_, part), _)| (part.len(), part))
        };
        all.get(&(kind.to_owned(), name.to_owned())).or_else(|| Some(alike()?.1))
    }

    /// The text before a place, in it and after it, unless that may hold a secret.
    pub fn excerpt(&self, Position { offset, length, .. }: Position) -> Option<[&str; 3]> {
        let text = self.text();
        let (before, after) = text.split_at_checked(offset)?;
        let (start, end) =
            (before.rfind('\n').map_or(0, |at| at + 1), offset + after.find('\n').unwrap_or(after.len()));
        let document = &text[before.rfind("\n---").unwrap_or(0)..offset + after.find("\n---").unwrap_or(after.len())];
        let names_secret = |line: &str| {
            line.contains("kind") && line.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == "Secret")
        };
        // An excerpt is cut at the mistake, after which a secret would no longer be recognised.
        let line = &text[start..end];
        if document.contains("stringData")
            || document.lines().any(names_secret)
            || crate::text::without_secrets(line) != line
        {
            return None;
        }
        let inside: usize = text[offset..end].chars().take(length.min(MARGIN)).map(char::len_utf8).sum();
        let first = text.ceil_char_boundary(offset.saturating_sub(MARGIN).max(start));
        Some([&text[first..offset], &after[..inside], crate::text::cut(&text[offset + inside..end], MARGIN)])
    }
}

/// Each document, or for a `List` each item.
pub fn each_object(text: &str, take: &mut dyn FnMut(tree::Document)) -> Result<(), tree::SyntaxError> {
    tree::each_document(text, &mut |document| flatten(document, take))
}

fn flatten(tree::Document { mut value, node }: tree::Document, take: &mut dyn FnMut(tree::Document)) {
    let (kind, api_version) = (value.text("kind").to_owned(), value.text("apiVersion").to_owned());
    let (Some(item_kind), Some(items)) = (kind.strip_suffix("List"), value.get_mut("items")) else {
        return take(tree::Document { value, node });
    };
    let nodes = node.and_then(|node| node.child("items"));
    for (index, mut item) in items.as_array_mut().map(std::mem::take).into_iter().flatten().enumerate() {
        // The API server's own lists leave these out of their items.
        if item.is_object() && item.get("kind").is_none() && !item_kind.is_empty() {
            item.put("kind", item_kind);
            item.put("apiVersion", api_version.as_str());
        }
        flatten(
            tree::Document { value: item, node: nodes.as_ref().and_then(|nodes| nodes.child(&index.to_string())) },
            take,
        );
    }
}
