//! An ApplicationSet, whose objects are the Applications that it generates.

use super::generators::{Generators, kind_of};
use super::parameters::{Parameters, Style};
use super::patterns::{Pattern, digest_of};
use crate::input::build::values;
use crate::input::deploy::context::Context;
use crate::input::deploy::unit::{Doubt, Tool, Unit};
use crate::input::document::content::Content;
use crate::input::document::item::Item;
use crate::input::document::origin::{Generator, Located, Origin};
use crate::input::revision::url::RepositoryUrl;
use crate::input::revision::{Found, View};
use crate::json::{Json, is_blank};
use regex::Regex;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

pub fn expand(cx: &Context, parent: &Unit, object: &Located) -> Unit {
    let spec = object.item.value()["spec"].take();
    let deletes = !matches!(spec.text("syncPolicy.applicationsSync"), "create-only" | "create-update");
    let mut unit = parent.below(object, Tool::Argo, (!deletes).then_some("does not prune its Applications"), None);
    unit.default_namespace = parent.namespace_of(&object.item).into();
    let origin = Origin::Generated(Arc::new(Generator { object: object.clone(), values: Vec::new() }));
    let style = if spec["goTemplate"] == true { Style::Go } else { Style::Plain };
    for generator in spec.items("generators") {
        let mut generators = Generators { cx, unit: &mut unit, style, live: Vec::new() };
        let generated = generators.run(generator);
        let live = generators.live;
        let applications = generated.and_then(|sets| {
            let template = template_of(&spec, generator);
            sets.iter()
                .map(|parameters| application(&spec, &template, style, parameters))
                .collect::<Result<Vec<_>, _>>()
        });
        match applications {
            Ok(all) => {
                let all = all.into_iter().flat_map(|application| for_each_folder(cx, application));
                unit.objects.extend(all.map(|it| Located { item: Item::whole(&it), origin: origin.clone() }));
            }
            Err(why) => unit.add_unread(why, &format!("{spec} {}", files_that_it_may_read(cx, &spec))),
        }
        if let Some((kind, _)) = live.first() {
            let why =
                format!("has a {kind} generator, so where and how often this is applied is not known; use --render");
            let digest = format!("{live:?} {}", unit.doubt.as_ref().map_or("", |doubt| &doubt.digest));
            let covers_everything = unit.doubt.as_ref().is_some_and(|doubt| doubt.covers_everything);
            unit.doubt = Some(Arc::new(Doubt { subject: unit.title.clone(), why, digest, covers_everything }));
        }
    }
    unit
}

/// A generator's own template overrides the set's, field by field. It must name some fields, and leaves them empty.
fn template_of(spec: &Value, generator: &Value) -> Value {
    fn without_blanks(value: &Value) -> Value {
        let Value::Object(fields) = value else { return value.clone() };
        let kept = fields.iter().map(|(name, field)| (name.clone(), without_blanks(field)));
        kept.filter(|(_, field)| !is_blank(field)).collect()
    }
    let mut template = spec["template"].clone();
    if let own @ Value::Object(_) = &kind_of(generator).1["template"] {
        values::merge(&mut template, &without_blanks(own));
    }
    template
}

fn application(spec: &Value, template: &Value, style: Style, parameters: &Parameters) -> Result<Value, String> {
    let mut application = style.render(template, parameters).map_err(|why| why.to_string())?;
    let patch = style.render_text(spec.text("templatePatch"), parameters).map_err(|why| why.to_string())?;
    json_patch::merge(
        &mut application,
        &values::parse(&Content::new(patch)).map_err(|why| format!("has a templatePatch that {why}"))?,
    );
    application.put("apiVersion", "argoproj.io/v1alpha1");
    application.put("kind", "Application");
    if application.items("metadata.finalizers").is_empty() && spec.at("syncPolicy.preserveResourcesOnDeletion") != true
    {
        application.put("metadata.finalizers", json!([FINALIZER]));
    }
    Ok(application)
}

/// A path with a part from a live generator may be any folder that matches, so each of those gets an Application.
fn for_each_folder(cx: &Context, application: Value) -> Vec<Value> {
    let sources = (0..application.items("spec.sources").len()).map(|index| format!("/spec/sources/{index}"));
    for place in sources.chain(["/spec/source".to_owned()]) {
        let source = application.pointer(&place).unwrap_or(&Value::Null);
        if !source.text("path").contains("${")
            || !cx.repository.identity.has_url(&RepositoryUrl::new(source.text("repoURL")))
        {
            continue;
        }
        let mut copies = Vec::new();
        for (path, found) in Pattern::by_step(source.text("path")).find(&View::of(&cx.repository.tree), Path::new("")) {
            let mut copy = application.clone();
            if let (Found::Folder(_), Some(source)) = (found, copy.pointer_mut(&place)) {
                source.put("path", path.to_string_lossy());
                copies.push(copy);
            }
        }
        return copies;
    }
    vec![application]
}

/// A digest of the files below the fixed prefix of each path in the ApplicationSet.
fn files_that_it_may_read(cx: &Context, spec: &Value) -> String {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:path\\?"?: *\\?["']?|\$[a-zA-Z][-\w]*/)([-\w./]*)"#).expect("the pattern is fixed")
    });
    let (text, view) = (spec.to_string(), View::of(&cx.repository.tree));
    let mut starts = BTreeSet::new();
    for found in PATH.captures_iter(&text) {
        let start = Pattern::by_step(&found[1]).start;
        let existing = start.ancestors().find(|path| view.find(Path::new(""), path).is_ok());
        starts.extend(
            existing.filter(|path| !path.as_os_str().is_empty()).map(|path| path.to_string_lossy().into_owned()),
        );
    }
    starts.iter().map(|start| digest_of(&Pattern::by_step(start).files(&view, Path::new("")))).collect()
}
