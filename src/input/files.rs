//! Finds and decodes the files behind `-f`.

use super::tree::Position;
use super::{Mistake, Place};
use std::io::Read;
use std::path::{Path, PathBuf};

const MAX_MIB: u64 = 64;

pub struct File {
    pub name: String,
    pub text: String,
    /// Named on the command line, and not just found in a folder.
    pub is_named: bool,
}

impl File {
    pub fn new(name: String, text: &str, is_named: bool) -> File {
        File { name, text: text.replace("\r\n", "\n").replace('\r', "\n"), is_named }
    }

    pub fn mistake(&self, position: Option<Position>, message: &str) -> Mistake {
        let place = position.map(|Position { line, column, length }| Place {
            line,
            column,
            length,
            // An excerpt is cut at the mistake, after which a secret would no longer be recognised.
            text: self.showable_line(line).filter(|text| crate::text::without_secrets(text) == *text),
        });
        Mistake {
            file: self.name.clone(),
            place,
            object: None,
            field: String::new(),
            message: message.to_owned(),
            is_error: true,
        }
    }

    /// No line of a document that holds a Secret or a key is shown.
    fn showable_line(&self, number: usize) -> Option<String> {
        let (mut shown, mut holds_secret) = (None, false);
        for (index, line) in self.text.lines().enumerate() {
            if line.starts_with("---") && index + 1 != number {
                if shown.is_some() {
                    break;
                }
                holds_secret = false;
            }
            let names_kind =
                line.contains("kind") && line.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == "Secret");
            holds_secret |=
                names_kind || line.contains("stringData") || (index + 1 == number && line.contains("tskey-"));
            shown = shown.or((index + 1 == number).then_some(line));
        }
        shown.filter(|_| !holds_secret).map(str::to_owned)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot be read: {0}")]
    Io(#[from] std::io::Error),
    #[error("cannot be read: {0}")]
    Walk(walkdir::Error),
    #[error("is larger than {MAX_MIB} MiB; split it")]
    TooLarge,
    #[error(transparent)]
    NotText(crate::text::NotText),
}

pub fn read(paths: &[PathBuf]) -> Vec<Result<File, Box<Mistake>>> {
    let unreadable = |path: &Path, why: LoadError| {
        Box::new(File::new(path.display().to_string(), "", true).mistake(None, &why.to_string()))
    };
    let open = |path: &Path, is_named| load(std::fs::File::open(path)?, &path.display().to_string(), is_named);
    let mut files = Vec::new();
    for path in paths {
        if path == Path::new("-") {
            files.push(load(std::io::stdin().lock(), "(standard input)", true).map_err(|why| unreadable(path, why)));
        } else if path.is_dir() {
            let is_visible = |entry: &walkdir::DirEntry| {
                entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
            };
            for entry in
                walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible)
            {
                match entry {
                    Ok(entry) if entry.file_type().is_file() && is_manifest_name(entry.path()) => {
                        files.push(open(entry.path(), false).map_err(|why| unreadable(entry.path(), why)));
                    }
                    // A loop of links repeats what is read anyway, and a dangling link matters only if it names a manifest.
                    Err(error)
                        if error.loop_ancestor().is_none()
                            && error.path().is_none_or(|it| it.is_dir() || is_manifest_name(it)) =>
                    {
                        let path = error.path().unwrap_or(path).to_owned();
                        files.push(Err(unreadable(&path, LoadError::Walk(error))));
                    }
                    _ => {}
                }
            }
        } else {
            files.push(open(path, true).map_err(|why| unreadable(path, why)));
        }
    }
    files
}

fn is_manifest_name(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

fn read_bytes(source: impl Read) -> Result<Vec<u8>, LoadError> {
    let mut bytes = Vec::new();
    source.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_MIB << 20 { Err(LoadError::TooLarge) } else { Ok(bytes) }
}

/// A file that is no manifest, within the same limit and with the same line ends.
pub fn read_text(path: &Path) -> Result<String, LoadError> {
    let text = crate::text::decode(&read_bytes(std::fs::File::open(path)?)?).map_err(LoadError::NotText)?;
    Ok(File::new(String::new(), &text, true).text)
}

fn load(source: impl Read, name: &str, is_named: bool) -> Result<File, LoadError> {
    let bytes = read_bytes(source)?;
    match crate::text::decode(&bytes) {
        Ok(text) => Ok(File::new(name.to_owned(), &text, is_named)),
        Err(_) if !is_named && !String::from_utf8_lossy(&bytes).contains("apiVersion") => {
            Ok(File::new(name.to_owned(), "{}", false))
        }
        Err(why) => Err(LoadError::NotText(why)),
    }
}
