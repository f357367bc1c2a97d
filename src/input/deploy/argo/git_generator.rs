//! The generator that finds folders or files in a git repository.

use super::parameters::{Parameters, Style};
use super::patterns::Pattern;
use super::template::normalized;
use crate::input::deploy::context::{Context, note_git_source};
use crate::input::deploy::repository::GitRef;
use crate::input::deploy::spec::typed;
use crate::input::deploy::unit::Unit;
use crate::input::revision::{Found, View};
use crate::json::{Json, lenient_text};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    #[serde(rename = "repoURL")]
    repo_url: String,
    #[serde(deserialize_with = "lenient_text")]
    revision: String,
    directories: Vec<Rule>,
    files: Vec<Rule>,
    path_param_prefix: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Rule {
    path: String,
    exclude: bool,
}

/// The error is worded to follow the set's title.
pub fn run(cx: &Context, unit: &mut Unit, options: &Value, style: Style) -> Result<Vec<Parameters>, String> {
    let options: Options = typed(options)?;
    let reference = GitRef::guessed(&options.revision, || cx.repository.has_tag(&options.revision));
    note_git_source(unit, &options.repo_url, &reference);
    let tree = cx.repository.tree_of(&options.repo_url, &reference);
    let view = View::of(&tree.map_err(|why| format!("has a git generator whose path {why}"))?);
    let mut sets = Vec::new();
    for (path, found) in matching(&view, &options.directories, Pattern::by_step) {
        let is_hidden = path.iter().any(|step| step.as_encoded_bytes().starts_with(b"."));
        if matches!(found, Found::Folder(_)) && !is_hidden && !cx.repository.excluded.cover(&path) {
            sets.push(path_parameters(&options, style, &path, None));
        }
    }
    for (path, found) in matching(&view, &options.files, Pattern::greedy) {
        let Found::File(real) = found else { continue };
        if cx.repository.excluded.cover(&path) {
            continue;
        }
        let unusable = |why: &str| format!("has parameters in {}, which {why}", view.tree.name_of(&real));
        let file = view.tree.read(&real).map_err(|why| unusable(&why.to_string()))?;
        let documents =
            file.content.documents().map_err(|(at, _)| unusable(&format!("is not valid at line {}", at.line)))?;
        let entries = match documents.first() {
            Some(Value::Array(entries)) => entries.clone(),
            one => vec![one.cloned().unwrap_or_else(|| json!({}))],
        };
        for entry in entries {
            let mut parameters = style.parameters(&entry);
            parameters.extend(path_parameters(&options, style, path.parent().unwrap_or(&path), Some(&path)));
            sets.push(parameters);
        }
        unit.inputs.push(file.clone());
    }
    Ok(sets)
}

/// An exclusion counts wherever it stands in the list.
fn matching(view: &View, rules: &[Rule], pattern: fn(&str) -> Pattern) -> BTreeMap<PathBuf, Found> {
    let included =
        rules.iter().filter(|rule| !rule.exclude).flat_map(|rule| pattern(&rule.path).find(view, Path::new("")));
    // A part that is not known could stand for any name, so such a rule is not sure to exclude anything.
    let excluded = Vec::from_iter(
        rules.iter().filter(|rule| rule.exclude && !rule.path.contains("${")).map(|rule| pattern(&rule.path)),
    );
    included.filter(|(path, _)| !excluded.iter().any(|pattern| pattern.matches(path))).collect()
}

fn path_parameters(options: &Options, style: Style, folder: &Path, file: Option<&Path>) -> Parameters {
    let last_step = |path: &Path| path.file_name().map_or(".".into(), |name| name.to_string_lossy().into_owned());
    let path = crate::text::or_default(&folder.to_string_lossy(), ".").to_owned();
    let mut about = json!({"basename": last_step(folder), "basenameNormalized": normalized(&last_step(folder))});
    if let Some(file) = file {
        about.put("filename", last_step(file));
        about.put("filenameNormalized", normalized(&last_step(file)));
    }
    let prefix = &options.path_param_prefix;
    if style == Style::Go {
        about.put("segments", Vec::from_iter(path.split('/')));
        about.put("path", path);
        let parameters = json!({"path": about});
        return style.parameters(&if prefix.is_empty() { parameters } else { json!({prefix: parameters}) });
    }
    let name = if prefix.is_empty() { "path".to_owned() } else { format!("{prefix}.path") };
    let mut parameters = style.parameters(&json!({&name: about}));
    parameters.extend(path.split('/').enumerate().map(|(index, step)| (format!("{name}[{index}]"), step.into())));
    parameters.insert(name, path.into());
    parameters
}
