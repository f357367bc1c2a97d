//! Follows a kustomization's references to files and folders.

use super::Draft;
use crate::input::build::kustomization::{self, Additions, Use};
use crate::input::build::staged::Part;
use crate::input::document::content::Content;
use crate::input::document::file::File;
use crate::input::revision::{Found, Unreachable};
use serde_json::Value;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

const DEEPEST: usize = 50;

fn is_remote(path: &str) -> bool {
    let host = path.split('/').next().unwrap_or_default();
    path.contains("://")
        || path.starts_with("git::")
        || host.contains(['@', ':'])
        || (host.trim_matches('.').contains('.') && path.contains('/'))
}

impl Draft<'_> {
    pub(super) fn take_references(&mut self, kustomization: &mut Value) {
        kustomization::each_reference(kustomization, &mut |reference, usage| match self.take(reference, usage) {
            Some(copy) => {
                *reference = copy;
                true
            }
            None => false,
        });
    }

    /// The reference to its copy, or `None` if it is left out.
    pub(super) fn take(&mut self, reference: &str, usage: Use) -> Option<String> {
        let is_plugin = matches!(usage, Use::Generator | Use::Transformer);
        if is_plugin && (reference.contains('\n') || reference.starts_with('{')) {
            return self.take_plugins("a plugin", &Content::new(reference), usage);
        }
        let (key, path) = kustomization::split_key(reference, usage);
        let copy = match self.view().find(self.folder, path) {
            Ok(found)
                if matches!(usage, Use::Resource | Use::Component) && self.stager.excluded.cover(found.path()) =>
            {
                None
            }
            Ok(Found::Folder(folder)) => self.take_folder(path, &folder, usage),
            Ok(Found::File(file)) => self.take_file(path, &file, usage),
            Err(why) => self.take_unreachable(path, why, usage),
        };
        Some(format!("{key}{}", copy?))
    }

    fn take_unreachable(&mut self, path: &str, why: Unreachable, usage: Use) -> Option<String> {
        let is_remote = why == Unreachable::NotFound && is_remote(path);
        if usage == Use::Secret && why == Unreachable::NotFound && !is_remote {
            // Such a file is often kept out of git, and a Secret's values are never used.
            let name = Path::new(path).file_name().unwrap_or_default();
            return Some(self.add_copy(
                Path::new(&format!(".{}", self.parts.len())).join(name),
                File::empty(path.into()),
                usage,
            ));
        }
        if self.stager.excluded.cover(&self.folder.join(path)) {
            return None;
        }
        match why {
            _ if is_remote && path.to_lowercase().contains("file:") => {
                self.leave_out(path, Unreachable::Outside, "", usage)
            }
            _ if is_remote && self.stager.charts.builder.allows_remote => {
                self.fetches = true;
                return Some(path.to_owned());
            }
            _ if is_remote => self.leave_out(path, "is remote; pass --allow-remote to fetch it", "", usage),
            Unreachable::Submodule(ref commit) => self.leave_out(path, &why, commit, usage),
            _ => self.leave_out(path, why, "", usage),
        }
        None
    }

    fn take_folder(&mut self, path: &str, folder: &Path, usage: Use) -> Option<String> {
        if kustomization::file_in(self.view(), folder).is_none() {
            self.leave_out(path, "is a folder without a kustomization", "", usage);
            return None;
        }
        if self.chain.len() > DEEPEST || self.chain.contains(&folder) {
            self.leave_out(path, "includes itself, or nests too deep", "", usage);
            return None;
        }
        let staged = self.stager.stage_within(folder, &Additions::default(), &self.chain);
        if matches!(usage, Use::Generator | Use::Transformer) {
            return self.take_plugin_folder(path, staged, usage);
        }
        let reference = format!("../{}", staged.name);
        self.parts.push(Part::Folder { staged, usage });
        Some(reference)
    }

    fn take_file(&mut self, path: &str, source: &Path, usage: Use) -> Option<String> {
        let file = match self.view().tree.read(source) {
            Ok(file) => file,
            Err(why) => {
                self.leave_out(path, why, "", usage);
                return None;
            }
        };
        if matches!(usage, Use::Generator | Use::Transformer) {
            self.other_inputs.push(file.clone());
            return self.take_plugins(path, &file.content, usage);
        }
        // Flux lets a kustomization read any file of the repository, and kustomize only those below it.
        let (path, steps) = (Path::new(path), Path::new(path).components());
        let name = path.file_name().unwrap_or_default();
        let is_below = steps.clone().all(|step| matches!(step, Component::Normal(_) | Component::CurDir));
        let copy = if is_below && !kustomization::FILE_NAMES.iter().any(|reserved| name == *reserved) {
            steps.filter(|step| *step != Component::CurDir).collect()
        } else {
            Path::new(&format!(".{}", self.parts.len())).join(name)
        };
        Some(self.add_copy(copy, file, usage))
    }

    pub(super) fn add_copy(&mut self, path: PathBuf, file: Arc<File>, usage: Use) -> String {
        // With the dot, no name can pass for a URL.
        let reference = format!("./{}", path.display());
        self.parts.push(Part::Copy { path, file, usage });
        reference
    }
}
