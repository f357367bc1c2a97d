//! From a file's bytes to its text.

use std::io::Read;
use std::path::Path;

pub const MAX_MIB: u64 = 64;

#[derive(Clone, Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot be read: {0}")]
    Io(String),
    #[error("is larger than {MAX_MIB} MiB; split it")]
    TooLarge,
    #[error(transparent)]
    NotText(#[from] crate::text::NotText),
}

impl From<std::io::Error> for LoadError {
    fn from(error: std::io::Error) -> LoadError {
        LoadError::Io(error.to_string())
    }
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
