//! The safety net: files that have changed, and that no unit has used.

use super::deploy::{Contents, Unread};
use super::document::load::{self, LoadError};
use super::markers::Markers;
use super::parallel;
use super::revision::FileTree;
use sha2::{Digest, Sha256};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const PIECE_BYTES: u64 = 8 << 20;

pub struct Stray {
    pub tree: Arc<FileTree>,
    pub path: PathBuf,
    /// From the folder that was named, and so the same in a copy of that folder.
    pub relative: PathBuf,
}

/// Those that hold a marker.
pub fn unread(strays: &[Stray], markers: &Markers) -> Vec<Unread> {
    let why =
        "is not a manifest that anything read here applies; plan what its tool makes with --render, or --exclude it";
    let found = parallel::map(strays, |stray| {
        let inputs = format!("{} {}", stray.relative.display(), stray.text_with_marker(markers)?);
        Some(Unread::new(stray.tree.name_of(&stray.path), why, inputs).holding(Contents::Nothing))
    });
    found.into_iter().flatten().collect()
}

impl Stray {
    /// Its text, or something that stands for a large one.
    fn text_with_marker(&self, markers: &Markers) -> Option<String> {
        let read = self.tree.read(&self.path);
        self.tree.forget(&self.path);
        match read {
            Ok(file) => {
                // A text in some older encoding is still searched, and a picture or an archive is not.
                let bytes = &file.content.bytes;
                let text = load::decode(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned());
                let is_binary = crate::text::cut(&text, 8000).contains('\0');
                if is_binary || !markers.may_be_in(&text) || !markers.are_in(text.as_bytes()) {
                    return None;
                }
                Some(if text.len() > 1 << 20 { crate::text::digest(text, 32) } else { text })
            }
            // Only the work tree's can be read piece by piece. What a commit had and it lacks can open nothing.
            Err(LoadError::TooLarge) if self.tree.mounts().is_empty() => {
                digest_if_marked(&self.tree.root()?.join(&self.path), markers)
            }
            Err(LoadError::TooLarge) => None,
            Err(why) => Some(why.to_string()),
        }
    }
}

fn digest_if_marked(path: &Path, markers: &Markers) -> Option<String> {
    let (mut file, mut hash, mut piece, mut is_marked) =
        (std::fs::File::open(path).ok()?, Sha256::new(), Vec::new(), false);
    // Each piece starts with the end of the one before, where a marker may have begun.
    while (&mut file).take(PIECE_BYTES).read_to_end(&mut piece).ok()? > 0 {
        hash.update(&piece);
        is_marked = is_marked || markers.are_in(&piece);
        piece.drain(..piece.len().saturating_sub(1000));
    }
    is_marked.then(|| format!("{:?}", hash.finalize()))
}
