//! Renders a source that is a Helm chart.

use super::helm_options::{NamedFile, NamedValue};
use super::patterns::{Pattern, digest_of};
use super::reading::Application;
use super::source::Source;
use crate::input::build::{Chart, Parameter, Release, values};
use crate::input::deploy::context::note_unknown_values;
use crate::input::deploy::spec::typed;
use crate::input::document::content::Content;
use crate::input::document::file::File;
use crate::input::document::origin::Generator;
use crate::input::revision::{Found, Unreachable, View};
use crate::text::{cut, or_default, without_secrets};
use serde_json::Value;
use std::path::Path;
use std::sync::Arc;

/// The view and the folder of a chart that is in a git repository.
type Home<'a> = Option<(&'a View, &'a Path)>;

/// The files of a path, which can have wildcards. It is empty if none exists. The error is worded to follow the path.
fn read(
    application: &mut Application,
    path: &str,
    chart: Option<&Chart>,
    home: Home,
) -> Result<Vec<Arc<File>>, String> {
    let path = application.with_environment(path);
    let root = Path::new("");
    let (view, folder, rest) = match (application.referenced(&path), home) {
        (Some((view, rest)), _) => (view?, root, rest.to_string_lossy().into_owned()),
        (None, _) if path.contains("://") => return Err("is at an address that is not read".into()),
        (None, Some((view, _))) if path.starts_with('/') => {
            (view.clone(), root, path.trim_start_matches('/').to_owned())
        }
        (None, Some((view, folder))) => (view.clone(), folder, path),
        // The stand-in for an operator's chart has its defaults built in.
        (None, None) if path == "values.yaml" => return Ok(vec![File::empty(path)]),
        (None, None) => {
            return Ok(Vec::from_iter(chart.and_then(|it| it.file(&path)).map(|it| File::new(path.clone(), it))));
        }
    };
    if rest.contains(['*', '$']) {
        return Ok(Pattern::by_step(&rest).files(&view, folder));
    }
    match view.read(folder, &rest) {
        Ok(file) => Ok(vec![file]),
        Err(Unreachable::NotFound) => Ok(Vec::new()),
        Err(why) => Err(why.to_string()),
    }
}

/// The error is worded to follow the Application's title.
pub fn render(application: &mut Application, source: &Source, chart: Arc<Chart>, home: Home) -> Result<(), String> {
    let options = &source.helm;
    let (mut all, mut files) = (values::empty(), Vec::new());
    for path in &options.value_files {
        let unusable = |why: String| format!("has values in {}, which {why}", without_secrets(cut(path, 200)));
        if application.with_environment(path).contains("${") {
            return Err(unusable("depends on a live Argo CD; use --render".into()));
        }
        let found = read(application, path, Some(&chart), home).map_err(unusable)?;
        if found.is_empty() && !options.ignore_missing_value_files {
            return Err(unusable("does not exist".into()));
        }
        for file in found {
            values::merge(&mut all, &values::parse(&file.content).map_err(unusable)?);
            files.insert(0, file);
        }
    }
    match (&options.values_object, &options.values) {
        (Some(object), _) => values::merge(&mut all, &object.clone().into()),
        (None, Some(text)) => {
            values::merge(
                &mut all,
                &values::parse(&Content::new(text.as_str())).map_err(|why| format!("has `values` whose text {why}"))?,
            );
        }
        (None, None) => {}
    }
    for NamedFile { name, path } in &options.file_parameters {
        let unusable = |why: String| format!("has a parameter in {}, which {why}", without_secrets(cut(path, 200)));
        let file = read(application, path, Some(&chart), home).map_err(unusable)?.pop();
        let file = file.ok_or_else(|| unusable("does not exist".into()))?;
        values::set(&mut all, name, file.text().into()).map_err(unusable)?;
        application.unit.inputs.push(file);
    }
    let parameter = |it: &NamedValue| Parameter {
        name: it.name.clone(),
        value: application.with_environment(&it.value),
        is_text: it.force_string,
    };
    // A name that a live generator would give is known only in part, and Helm takes no variable in it.
    let name = or_default(&options.release_name, &application.object.item.name);
    let name = if name.contains("${") {
        name.replace(['$', '{', '}'], "").replace(['.', '_'], "-").to_lowercase()
    } else {
        name.to_owned()
    };
    let release = Release {
        parameters: options.parameters.iter().map(parameter).collect(),
        kube_version: options.kube_version.clone(),
        api_versions: options.api_versions.clone(),
        skips_crds: options.skip_crds,
        ..Release::new(&name, or_default(&options.namespace, &application.unit.default_namespace), chart, all.clone())
    };
    files.retain(|file| file.path.is_some());
    let origin = Generator { object: application.object.clone(), values: files };
    let unseen = application.cx.repository.render(&mut application.unit, release, origin, &[]);
    let unknown =
        Vec::from_iter(unseen.into_iter().map(|(path, variable)| (format!("{path}: {variable}"), String::new())));
    note_unknown_values(&mut application.unit, &unknown, &all);
    Ok(())
}

/// Changes with any file that a source which could not be rendered would have read.
pub fn inputs_of(application: &mut Application, written: &Value) -> String {
    let Ok(source) = typed::<Source>(written) else { return String::new() };
    let is_in_git = source.chart.is_empty() && !source.repo_url.starts_with("oci://");
    let view = is_in_git.then(|| application.files_of(&source).ok()).flatten().map(|stager| stager.view.clone());
    let matches =
        view.iter().flat_map(|view| Pattern::by_step(or_default(&source.path, ".")).find(view, Path::new("")));
    let folders = Vec::from_iter(
        matches.filter_map(|(_, found)| if let Found::Folder(path) = found { Some(path) } else { None }),
    );
    let homes = Vec::from_iter(view.iter().flat_map(|view| folders.iter().map(move |folder| (view, folder.as_path()))));
    let mut files = Vec::new();
    for path in source.helm.value_files.iter().chain(source.helm.file_parameters.iter().map(|it| &it.path)) {
        files.extend(read(application, path, None, homes.first().copied()).unwrap_or_default());
    }
    let texts = String::from_iter(files.iter().map(|file| file.text()));
    application.unit.inputs.extend(files);
    texts + &String::from_iter(homes.iter().map(|(view, folder)| digest_of(&view.files_below(folder))))
}
