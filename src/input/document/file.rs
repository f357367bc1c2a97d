//! A file of one revision, and the places in it.

use super::content::Content;
use super::tree::{self, Node, Position};
use crate::json::Json;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

/// Bytes shown on either side of a place, since a JSON file can be one line.
const MARGIN: usize = 100;

/// The positions of a file's objects. Few files ever have a diagnostic, so these are found when the first is made.
#[derive(Default)]
struct Objects {
    in_order: Vec<Option<Arc<Node>>>,
    by_name: HashMap<(String, String), Arc<Node>>,
}

#[derive(Default)]
pub struct File {
    /// As messages show it, after the name of its revision if that is not the work tree.
    pub name: String,
    prefix_length: usize,
    /// From the root of its repository. `None` for a stream, and for a file of another revision or repository than
    /// the two that are compared.
    pub path: Option<PathBuf>,
    pub content: Arc<Content>,
    text: OnceLock<String>,
    objects: OnceLock<Objects>,
}

impl File {
    pub fn new(name: String, content: Arc<Content>) -> Arc<File> {
        Arc::new(File { name, content, ..File::default() })
    }

    /// For a message about a folder, or about a file that could not be read.
    pub fn empty(name: String) -> Arc<File> {
        File::new(name, Arc::default())
    }

    pub fn in_revision(prefix: &str, name: &str, path: Option<PathBuf>, content: Arc<Content>) -> Arc<File> {
        Arc::new(File {
            name: format!("{prefix}{name}"),
            prefix_length: prefix.len(),
            path,
            content,
            ..File::default()
        })
    }

    /// The same in both revisions.
    pub fn name_in_revision(&self) -> &str {
        &self.name[self.prefix_length..]
    }

    pub fn text(&self) -> &str {
        self.text.get_or_init(|| self.content.text().unwrap_or_default())
    }

    fn objects(&self) -> &Objects {
        self.objects.get_or_init(|| {
            let mut objects = Objects::default();
            // What comes before a syntax error is still there.
            let _ = tree::each_object(self.text(), &mut |tree::Document { value, node, .. }| {
                let name = (value.text("kind").to_owned(), value.text("metadata.name").to_owned());
                objects.by_name.extend(node.clone().map(|node| (name, node)));
                objects.in_order.push(node);
            });
            objects
        })
    }

    /// In the order of [`tree::each_object`].
    pub fn object(&self, index: usize) -> Option<&Arc<Node>> {
        self.objects().in_order.get(index)?.as_ref()
    }

    /// kustomize may have put something before or after the name.
    pub fn object_named(&self, kind: &str, name: &str) -> Option<&Arc<Node>> {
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
        // An excerpt is cut at the diagnostic's position, after which a secret would no longer be recognised.
        let line = &text[start..end];
        if document.contains("stringData")
            || document.contains("secretGenerator")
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
