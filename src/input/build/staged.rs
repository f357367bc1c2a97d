//! A kustomization in memory, with every reference checked and pointed at a copy.

use super::kustomization::Use;
use super::release::Release;
use crate::input::document::file::File;
use crate::input::document::origin::Generator;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Staged {
    /// The name of its folder: a digest of everything that it holds and includes, so equal names give equal builds.
    pub name: String,
    /// The kustomization as kustomize gets it.
    pub(super) text: String,
    /// The original. For a kustomization that Flux generates, it stands for the folder.
    pub file: Arc<File>,
    pub(super) parts: Vec<Part>,
    /// Set if it, and everything that it includes, only lists resources and at most sets a namespace.
    pub(super) plain_namespace: Option<String>,
    /// It, or something that it includes, has kustomize fetch from the network.
    pub(super) fetches: bool,
    /// Its own, and those of all that it includes.
    pub left_out: Vec<LeftOut>,
    /// Files that it was made from, and that kustomize does not get.
    pub(super) other_inputs: Vec<Arc<File>>,
}

/// In the order of the kustomization.
pub(super) enum Part {
    Copy {
        path: PathBuf,
        file: Arc<File>,
        usage: Use,
    },
    Folder {
        staged: Arc<Staged>,
        usage: Use,
    },
    /// Helm's output becomes a file of resources.
    Chart {
        path: PathBuf,
        release: Box<Release>,
        origin: Arc<Generator>,
    },
}

/// A reference that is not followed.
#[derive(Clone)]
pub struct LeftOut {
    pub folder: String,
    pub reference: String,
    pub why: String,
    /// A digest of everything that could change what the reference gives.
    pub digest: String,
    /// It could alter the objects that were built, and not just add to them.
    pub alters_others: bool,
}

impl Staged {
    /// Itself, then all that it includes, each once.
    pub(super) fn all(&self) -> Vec<&Staged> {
        let (mut all, mut seen, mut next) = (vec![self], HashSet::new(), 0);
        while let Some(staged) = all.get(next).copied() {
            for part in &staged.parts {
                if let Part::Folder { staged, .. } = part
                    && seen.insert(&staged.name)
                {
                    all.push(staged);
                }
            }
            next += 1;
        }
        all
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.all().into_iter().flat_map(|staged| &staged.parts)
    }

    pub fn files_used_as(&self, wanted: Use) -> Vec<Arc<File>> {
        let copy = |part: &Part| match part {
            Part::Copy { file, usage, .. } if *usage == wanted => Some(file.clone()),
            _ => None,
        };
        // An outer patch overrides an inner one, and a later one an earlier.
        self.all().into_iter().flat_map(|staged| staged.parts.iter().rev()).filter_map(copy).collect()
    }

    pub fn releases(&self) -> impl Iterator<Item = &Release> {
        self.parts().filter_map(|part| if let Part::Chart { release, .. } = part { Some(&**release) } else { None })
    }

    /// Every file that it was made from.
    pub fn inputs(&self) -> Vec<Arc<File>> {
        let mut inputs = Vec::new();
        for staged in self.all() {
            inputs.push(staged.file.clone());
            inputs.extend_from_slice(&staged.other_inputs);
            for part in &staged.parts {
                match part {
                    Part::Copy { file, .. } => inputs.push(file.clone()),
                    Part::Chart { release, .. } => inputs.extend_from_slice(&release.chart.inputs),
                    Part::Folder { .. } => {}
                }
            }
        }
        inputs
    }
}
