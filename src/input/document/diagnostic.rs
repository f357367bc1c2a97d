//! Something wrong in a file, and where.

use super::file::File;
use super::tree::Position;
use crate::api::Key;
use std::sync::Arc;

#[derive(Clone)]
pub struct Diagnostic {
    pub file: Arc<File>,
    pub position: Option<Position>,
    pub object: Option<Key>,
    pub field: String,
    pub message: String,
    /// Otherwise a warning.
    pub is_error: bool,
}

impl Diagnostic {
    pub fn new(file: &Arc<File>, position: Option<Position>, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            file: file.clone(),
            position,
            object: None,
            field: String::new(),
            message: message.into(),
            is_error: true,
        }
    }

    pub fn location(&self) -> String {
        let name = &self.file.name;
        self.position.map_or(name.clone(), |at| format!("{name}:{}:{}", at.line, at.column))
    }

    /// The object, the field and the message.
    pub fn summary(&self) -> String {
        let parts =
            [self.object.as_ref().map(Key::to_string).unwrap_or_default(), self.field.clone(), self.message.clone()];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
    }
}
