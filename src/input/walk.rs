//! What a folder holds: kustomizations, charts and loose files.

use super::kustomization;
use super::repository::Repository;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Listing {
    pub kustomizations: Vec<PathBuf>,
    pub charts: Vec<PathBuf>,
    /// Manifests with no kustomization above them.
    pub loose: Vec<PathBuf>,
    /// Those with one.
    pub governed: Vec<PathBuf>,
    /// Links that leave the repository.
    pub escapes: Vec<PathBuf>,
    pub unreadable: Vec<(PathBuf, std::io::Error)>,
}

pub fn is_manifest_name(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

pub fn is_chart(folder: &Path) -> bool {
    folder.join("Chart.yaml").is_file()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    FolderOnly,
    /// As Flux does it: a folder with a kustomization speaks for all below it.
    ToKustomizations,
    All,
}

/// Every path in the result is canonical.
pub fn list(folder: &Path, repository: &Repository, depth: Depth) -> Listing {
    let (mut listing, mut seen) = (Listing::default(), std::collections::HashSet::new());
    let mut pending = vec![(folder.to_owned(), false)];
    while let Some((folder, mut is_governed)) = pending.pop() {
        // Links can lead to one folder twice, or round in a circle.
        if !seen.insert(folder.clone()) {
            continue;
        }
        if kustomization::file_in(&folder).is_some() {
            listing.kustomizations.push(folder.clone());
            is_governed = true;
            if depth != Depth::All {
                continue;
            }
        }
        let has_chart = is_chart(&folder);
        listing.charts.extend(has_chart.then(|| folder.clone()));
        let mut entries: Vec<PathBuf> = match std::fs::read_dir(&folder) {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
            Err(error) => {
                listing.unreadable.push((folder, error));
                continue;
            }
        };
        entries.sort();
        let mut below = Vec::new();
        for entry in entries {
            let name = entry.file_name().unwrap_or_default().to_string_lossy();
            let is_the_charts =
                has_chart && (["templates", "charts", "Chart.yaml"].contains(&&*name) || name.starts_with("values"));
            if name.starts_with('.') || is_the_charts || repository.excludes(&entry) {
                continue;
            }
            let is_wanted = if entry.is_dir() { depth != Depth::FolderOnly } else { is_manifest_name(&entry) };
            match if entry.is_symlink() { entry.canonicalize() } else { Ok(entry.clone()) } {
                _ if !is_wanted => {}
                Err(_) | Ok(_) if is_governed && entry.is_symlink() => {}
                Err(error) => listing.unreadable.push((entry, error)),
                Ok(path) if repository.is_known && !repository.holds(&path) => listing.escapes.push(entry),
                Ok(path) if path.is_dir() => below.push((path, is_governed)),
                Ok(path) if !path.is_file() || !seen.insert(path.clone()) => {}
                Ok(path) if is_governed => listing.governed.push(path),
                Ok(path) => listing.loose.push(path),
            }
        }
        pending.extend(below.into_iter().rev());
    }
    listing
}
