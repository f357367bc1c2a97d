//! A source that is a plain folder of manifests.

use super::patterns::{Pattern, digest_of};
use crate::input::deploy::unit::Unit;
use crate::input::deploy::unread::Unread;
use crate::input::document::file::File;
use crate::input::revision::{Exclusions, Found, Unreachable, View};
use crate::json::Json;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

const SKIP_MARK: &str = "+argocd:skip-file-rendering";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Options {
    pub recurse: bool,
    include: String,
    exclude: String,
    jsonnet: Value,
}

pub fn read(unit: &mut Unit, options: &Options, view: &View, folder: &Path, excluded: &Exclusions) {
    let [include, exclude] =
        [&options.include, &options.exclude].map(|text| (!text.is_empty()).then(|| Pattern::greedy(text)));
    view.walk(folder, &mut |path, found| {
        if excluded.cover(&folder.join(path)) {
            return false;
        }
        let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
        let is_chosen = ["yaml", "yml", "json", "jsonnet"].contains(&extension)
            && include.as_ref().is_none_or(|pattern| pattern.matches(path))
            && !exclude.as_ref().is_some_and(|pattern| pattern.matches(path));
        let name = || view.tree.name_of(&folder.join(path));
        match found {
            Ok(Found::Folder(_)) => return options.recurse,
            Ok(Found::File(file)) if is_chosen => match view.tree.read(file) {
                Ok(_) if extension == "jsonnet" => add_jsonnet(unit, options, view, file),
                Ok(file) if file.content.mentions(SKIP_MARK) => unit.skipped += 1,
                Ok(file) => unit.add_applied_file(&file),
                Err(why) => unit.unread.push(Unread::new(name(), why, name())),
            },
            Err(why @ Unreachable::Submodule(commit)) if options.recurse => {
                unit.unread.push(Unread::new(name(), why, commit))
            }
            Err(why) if is_chosen => unit.unread.push(Unread::new(name(), why, name())),
            _ => {}
        }
        false
    });
}

/// Jsonnet is not run. A change to the file, or to anything that it imports, is unread.
fn add_jsonnet(unit: &mut Unit, options: &Options, view: &View, path: &Path) {
    static IMPORT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"import(?:str|bin)?\s*@?["']([^"']+)["']"#).expect("the pattern is fixed"));
    let libraries = Vec::from_iter(options.jsonnet.texts("libs").filter_map(|path| view.folder(path).ok()));
    let (mut pending, mut seen, mut files) =
        (vec![path.to_owned()], HashSet::<PathBuf>::new(), Vec::<Arc<File>>::new());
    while let Some(path) = pending.pop() {
        let Some(file) = view.tree.read(&path).ok().filter(|_| seen.insert(path.clone())) else { continue };
        for import in IMPORT.captures_iter(file.text()) {
            let mut folders = path.parent().into_iter().chain(libraries.iter().map(PathBuf::as_path));
            pending.extend(folders.find_map(|folder| view.file_in(folder, &import[1])));
        }
        files.push(file);
    }
    let text = files.first().map(|file| file.text()).unwrap_or_default();
    let inputs = format!("{} {} {} {text}", unit.default_namespace, options.jsonnet, digest_of(&files));
    unit.unread.push(Unread::new(view.tree.name_of(path), "is Jsonnet, which is not run; use --render", inputs));
    unit.inputs.extend(files);
}
