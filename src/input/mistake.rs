use crate::api::Key;

/// Something wrong in a file, and where.
#[derive(Clone, Debug)]
pub struct Mistake {
    pub file: String,
    pub place: Option<Place>,
    pub object: Option<Key>,
    pub field: String,
    pub message: String,
    /// Otherwise a warning.
    pub is_error: bool,
}

/// Lines and columns count from 1, in characters.
#[derive(Clone, Debug)]
pub struct Place {
    pub line: usize,
    pub column: usize,
    pub length: usize,
    /// The line, unless it may hold a secret.
    pub text: Option<String>,
}

impl Mistake {
    pub fn location(&self) -> String {
        self.place.as_ref().map_or(self.file.clone(), |place| format!("{}:{}:{}", self.file, place.line, place.column))
    }

    /// The object, the field and the message.
    pub fn summary(&self) -> String {
        let parts =
            [self.object.as_ref().map(Key::to_string).unwrap_or_default(), self.field.clone(), self.message.clone()];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
    }
}
