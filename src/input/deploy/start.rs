//! Something that is read without any pointer leading to it.

use crate::input::build::{CHART_FILE, kustomization};
use crate::input::document::file::File;
use crate::input::document::origin::Located;
use crate::input::revision::View;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone)]
pub enum Start {
    Kustomization(PathBuf),
    /// It is rendered with its default values.
    Chart(PathBuf),
    /// Found in a folder.
    File(Arc<File>),
    /// Named on the command line.
    Named(Arc<File>),
    /// Written by a command just now.
    Stream(Arc<File>),
    /// A pointer that starts a cluster, after the sources that it needs.
    Bootstrap(Vec<Located>),
}

impl Start {
    /// The file that whatever else applies this would read.
    pub fn main_file(&self, view: &View) -> Option<Arc<File>> {
        match self {
            Start::Kustomization(folder) => view.tree.read(&kustomization::file_in(view, folder)?).ok(),
            Start::Chart(folder) => view.read(folder, CHART_FILE).ok(),
            Start::File(file) | Start::Named(file) => Some(file.clone()),
            Start::Stream(_) | Start::Bootstrap(_) => None,
        }
    }
}
