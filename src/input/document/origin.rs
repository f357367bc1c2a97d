//! Where an object was written.

use super::diagnostic::Diagnostic;
use super::file::File;
use super::item::Item;
use super::tree::{Node, Position};
use std::sync::Arc;

/// An object, with the place that a person would edit to change it.
#[derive(Clone)]
pub struct Located {
    pub item: Item,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Origin {
    /// As it stands in the file. `index` counts the file's objects.
    Written { file: Arc<File>, index: usize, line: Option<usize> },
    /// kustomize took it from `file`, and may have applied `patches`, which are listed last first.
    Built { file: Arc<File>, patches: Arc<[Arc<File>]> },
    /// A chart or an ApplicationSet made it.
    Generated(Arc<Generator>),
}

/// A release or an ApplicationSet, and the files that it takes values from, the last first.
pub struct Generator {
    pub object: Located,
    pub values: Vec<Arc<File>>,
}

impl Located {
    pub fn all_in(file: &Arc<File>) -> impl Iterator<Item = Located> {
        file.content.objects().objects.iter().map(|written| Located {
            item: written.item.clone(),
            origin: Origin::Written { file: file.clone(), index: written.index, line: written.line },
        })
    }

    /// Stands for a whole file that is not an object, such as a kustomization or a `Chart.yaml`.
    pub fn whole_file(file: &Arc<File>) -> Located {
        let origin = Origin::Written { file: file.clone(), index: 0, line: None };
        Located { item: Item::whole(&serde_json::Value::Null), origin }
    }

    /// Points at the deepest part of `field` that a file has.
    pub fn diagnostic(&self, field: &str, message: &str) -> Diagnostic {
        let (file, position) = self.place_of(field);
        Diagnostic::new(file, position, message)
    }

    fn place_of(&self, field: &str) -> (&Arc<File>, Option<Position>) {
        let locate = |node: Option<&Arc<Node>>| node.map(|node| node.locate(field));
        match &self.origin {
            Origin::Written { file, index, .. } => (file, locate(file.object(*index)).map(|(position, _)| position)),
            Origin::Built { file, patches } => {
                for patch in patches.iter().filter(|_| !field.starts_with("metadata.name")) {
                    if let Some((position, true)) = locate(self.node_in(patch)) {
                        return (patch, Some(position));
                    }
                }
                (file, locate(self.node_in(file)).map(|(position, _)| position))
            }
            Origin::Generated(generator) => {
                // A chart's values have another layout than its objects, but tend to use the same last key.
                let key =
                    field.rsplit_once('[').filter(|_| field.ends_with(']')).map(|(_, key)| key.trim_end_matches(']'));
                let key = key.unwrap_or_else(|| field.rsplit('.').next().unwrap_or_default());
                for file in &generator.values {
                    if let Some(position) = file.object(0).and_then(|node| node.find_key(key)) {
                        return (file, Some(position));
                    }
                }
                let (file, position) = generator.object.place_of("");
                (file, generator.object.node().and_then(|node| node.child("spec")?.find_key(key)).or(position))
            }
        }
    }

    fn node_in<'a>(&self, file: &'a File) -> Option<&'a Arc<Node>> {
        file.object_named(&self.item.kind, &self.item.name)
    }

    fn node(&self) -> Option<&Arc<Node>> {
        match &self.origin {
            Origin::Written { file, index, .. } => file.object(*index),
            Origin::Built { file, .. } => self.node_in(file),
            Origin::Generated(generator) => generator.object.node(),
        }
    }

    pub fn file(&self) -> &Arc<File> {
        match &self.origin {
            Origin::Written { file, .. } | Origin::Built { file, .. } => file,
            Origin::Generated(generator) => generator.object.file(),
        }
    }

    /// The file that a reviewer should open, with the line if it is known. A patch or a values file that speaks of
    /// Tailscale comes before the object's own file, since it is what exposes the object.
    pub fn source(&self) -> String {
        let with_line = |file: &File, line: Option<usize>| match line {
            Some(line) => format!("{}:{line}", file.name_in_revision()),
            None => file.name_in_revision().to_owned(),
        };
        match &self.origin {
            Origin::Written { file, line, .. } => with_line(file, *line),
            Origin::Built { file, patches } => {
                let exposing = patches.iter().find(|it| it.content.mentions("tailscale") && self.node_in(it).is_some());
                let file = exposing.unwrap_or(file);
                with_line(file, self.node_in(file).map(|node| node.line()))
            }
            Origin::Generated(generator) => {
                for file in &generator.values {
                    if let Some(index) = file.text().lines().position(|line| line.contains("tailscale")) {
                        return with_line(file, Some(index + 1));
                    }
                }
                generator.object.source()
            }
        }
    }
}
