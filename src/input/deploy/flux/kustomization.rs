//! A Flux Kustomization.

use super::source::Source;
use super::source_ref::SourceRef;
use super::substitution::PostBuild;
use super::{CommonMetadata, KubeConfig, SUSPENDED, place};
use crate::input::build::Additions;
use crate::input::deploy::context::Context;
use crate::input::deploy::spec::typed;
use crate::input::deploy::unit::{Tool, Unit};
use crate::input::document::origin::Located;
use crate::input::revision::Unreachable;
use crate::text::{cut, or_default};
use serde::Deserialize;
use serde_json::Value;
use std::path::Path;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub source_ref: SourceRef,
    pub path: String,
    prune: bool,
    deletion_policy: String,
    suspend: bool,
    kube_config: KubeConfig,
    target_namespace: String,
    name_prefix: String,
    name_suffix: String,
    pub components: Vec<String>,
    ignore_missing_components: bool,
    patches: Vec<Value>,
    images: Vec<Value>,
    common_metadata: CommonMetadata,
    post_build: PostBuild,
}

impl Spec {
    fn keeps_removed(&self) -> Option<&'static str> {
        if self.suspend {
            return Some(SUSPENDED);
        }
        (!self.prune).then_some("has prune: false")
    }

    fn keeps_on_deletion(&self) -> Option<&'static str> {
        match self.deletion_policy.as_str() {
            "Orphan" => Some("has deletionPolicy: Orphan, so nothing is pruned"),
            "Delete" | "WaitForTermination" if !self.suspend => None,
            _ => self.keeps_removed(),
        }
    }
}

/// The objects' variables are not substituted yet, since their source may be among the objects of the same wave.
pub fn expand(cx: &Context, parent: &Unit, pointer: &Located) -> (Unit, PostBuild) {
    let written = pointer.item.value()["spec"].take();
    let spec = match typed::<Spec>(&written) {
        Ok(spec) => spec,
        Err(why) => {
            let mut unit = parent.below(pointer, Tool::Flux, None, None);
            unit.add_unread(why, &written.to_string());
            return (unit, PostBuild::default());
        }
    };
    let mut unit = parent.below(pointer, Tool::Flux, spec.keeps_removed(), spec.keeps_on_deletion());
    unit.default_namespace = cx.default_namespace.into();
    place(&mut unit, &spec.kube_config, spec.suspend);
    let source = Source::find(cx, (parent, &pointer.item), &spec.source_ref);
    if let Err((why, inputs)) = build(cx, &mut unit, &spec, &source) {
        let shaping = ["path", "patches", "components", "postBuild", "commonMetadata", "targetNamespace", "namePrefix"];
        let inputs =
            format!("{} {inputs} {}", source.identity, Value::from_iter(shaping.map(|it| written[it].clone())));
        unit.add_unread(format!("has the path {}, which {why}", cut(or_default(&spec.path, "."), 200)), &inputs);
    }
    spec.common_metadata.add_to(&mut unit);
    (unit, spec.post_build)
}

/// The error has a reason, and what else is known of the files.
fn build(cx: &Context, unit: &mut Unit, spec: &Spec, source: &Source) -> Result<(), (String, String)> {
    let stager = source.files(cx, unit).map_err(|why| (why, String::new()))?;
    let path = source.path_of(&spec.path);
    if cx.repository.excluded.cover(Path::new(path.trim_start_matches(['.', '/']))) {
        return Ok(());
    }
    let folder = stager.view.folder(&path).map_err(|why| match why {
        Unreachable::NotFound if spec.path.contains("${") => {
            ("has a variable with no value; pass --set".into(), String::new())
        }
        Unreachable::Submodule(ref commit) => (why.to_string(), commit.clone()),
        why => (why.to_string(), String::new()),
    })?;
    let is_wanted = |path: &&String| !spec.ignore_missing_components || stager.view.find(&folder, path).is_ok();
    let additions = Additions {
        namespace: spec.target_namespace.clone(),
        name_prefix: spec.name_prefix.clone(),
        name_suffix: spec.name_suffix.clone(),
        components: spec.components.iter().filter(is_wanted).cloned().collect(),
        patches: spec.patches.clone(),
        images: spec.images.clone(),
        ..Additions::default()
    };
    cx.repository.build(unit, &stager.stage(&folder, &additions));
    Ok(())
}
