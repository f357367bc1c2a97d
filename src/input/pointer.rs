//! A Flux Kustomization or an Argo CD Application, which has a folder applied.

use super::repository::Repository;
use super::staging::Additions;
use crate::json::Json;
use crate::text::or_default;
use serde_json::Value;
use std::path::{Path, PathBuf};

pub const FLUX: &str = "kustomize.toolkit.fluxcd.io/";
pub const ARGO: &str = "argoproj.io/";

#[derive(Clone, Default)]
pub struct Pointer {
    /// Its kind, namespace and name.
    pub title: String,
    pub namespace: String,
    pub is_flux: bool,
    /// Names the repository, which may be another.
    pub source: String,
    pub path: String,
    pub additions: Additions,
    /// For objects that name none.
    pub default_namespace: String,
    pub recurses: bool,
    /// Flux's `commonMetadata`.
    pub metadata: Value,
    pub post_build: Value,
}

/// An Application can have several sources.
pub fn in_object(object: &Value, default_namespace: &str) -> Vec<Pointer> {
    let (kind, spec) = (object.text("kind"), &object["spec"]);
    let namespace = or_default(object.text("metadata.namespace"), default_namespace).to_owned();
    let common = Pointer {
        title: format!("{kind}/{namespace}/{}", object.text("metadata.name")),
        namespace,
        ..Pointer::default()
    };
    // A patch for a Kustomization looks like one, and has no source.
    if kind == "Kustomization" && object.text("apiVersion").starts_with(FLUX) && spec.get("sourceRef").is_some() {
        return vec![Pointer {
            is_flux: true,
            source: format!("{}/{}", spec.text("sourceRef.kind"), spec.text("sourceRef.name")),
            path: spec.text("path").to_owned(),
            additions: additions(spec, "targetNamespace"),
            metadata: spec["commonMetadata"].clone(),
            post_build: spec["postBuild"].clone(),
            ..common
        }];
    }
    if kind != "Application" || !object.text("apiVersion").starts_with(ARGO) {
        return Vec::new();
    }
    let pointer = |source: &Value| Pointer {
        source: source.text("repoURL").trim_end_matches(".git").to_owned(),
        path: source.text("path").to_owned(),
        additions: additions(&source["kustomize"], "namespace"),
        default_namespace: spec.text("destination.namespace").to_owned(),
        recurses: source["directory"]["recurse"] == true,
        ..common.clone()
    };
    spec.items("sources")
        .iter()
        .chain(spec.get("source"))
        .filter(|source| source["path"].is_string())
        .map(pointer)
        .collect()
}

fn additions(spec: &Value, namespace: &str) -> Additions {
    Additions {
        namespace: spec.text(namespace).to_owned(),
        name_prefix: spec.text("namePrefix").to_owned(),
        name_suffix: spec.text("nameSuffix").to_owned(),
        components: spec.texts("components").map(str::to_owned).collect(),
        patches: spec.items("patches").to_vec(),
        ignores_missing_components: spec["ignoreMissingComponents"] == true,
    }
}

impl Pointer {
    /// Every repository has a root, so this path alone does not tell which one is meant.
    pub fn is_to_the_root(&self) -> bool {
        self.path.trim_matches(['.', '/']).is_empty()
    }

    /// Its folder, if the repository has one of that path. It may be a link that leads out.
    pub fn folder(&self, repository: &Repository) -> Option<PathBuf> {
        let within =
            |root: &Path| root.join(self.path.trim_start_matches('/')).canonicalize().ok().filter(|path| path.is_dir());
        let mut roots =
            repository.root.ancestors().take(if repository.is_known || self.is_to_the_root() { 1 } else { 8 });
        // With no repository to go by, only a kustomization above the input is taken to be the one meant.
        roots.find_map(|root| {
            within(root).filter(|path| root == repository.root || super::kustomization::file_in(path).is_some())
        })
    }
}
