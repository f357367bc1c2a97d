//! Pointers: the Flux and Argo CD objects that cause other objects to be applied.

use super::catalog::FLUX_SOURCES;
use super::flux::artifact;
use crate::input::document::item::Item;
use crate::json::Json;
use serde_json::Value;

pub const FLUX: &str = "kustomize.toolkit.fluxcd.io";
pub const FLUX_HELM: &str = "helm.toolkit.fluxcd.io";
pub const ARGO: &str = "argoproj.io";

#[derive(Clone, Copy, PartialEq)]
pub enum PointerKind {
    Kustomization,
    HelmRelease,
    Application,
    ApplicationSet,
}

/// A patch for a pointer looks like one, but does not say where to take anything from.
pub fn kind_of(item: &Item) -> Option<PointerKind> {
    let has = |field: &str| item.text().contains(field);
    match (item.group(), &*item.kind) {
        (FLUX, "Kustomization") if has(r#""sourceRef":"#) => Some(PointerKind::Kustomization),
        (FLUX_HELM, "HelmRelease") => Some(PointerKind::HelmRelease),
        (ARGO, "Application") if has(r#""repoURL":"#) => Some(PointerKind::Application),
        (ARGO, "ApplicationSet") if has(r#""generators":"#) => Some(PointerKind::ApplicationSet),
        _ => None,
    }
}

/// Whether every effect of the object shows in other objects, or is reported as unread.
pub fn is_understood(item: &Item) -> bool {
    kind_of(item).is_some() || item.group() == FLUX_SOURCES || artifact::is_generator(item)
}

/// The sources of an Argo CD Application, as they are written.
pub fn sources_of(spec: &Value) -> Vec<Value> {
    let hydrated = spec.at("sourceHydrator.drySource");
    match spec.items("sources") {
        [] if !hydrated.is_null() => vec![hydrated.clone()],
        [] => spec.get("source").into_iter().cloned().collect(),
        sources => sources.to_vec(),
    }
}
