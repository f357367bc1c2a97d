//! Builds the unit that a `Start` gives.

use super::pointer::{self, PointerKind};
use super::repository::Repository;
use super::start::Start;
use super::unit::{Placement, Unit};
use crate::input::build::{Additions, CHART_FILE, Release, values};
use crate::input::document::origin::{Generator, Located};
use crate::input::revision::{Found, View};
use crate::json::Json;
use std::collections::HashSet;

impl Start {
    pub fn read(&self, repository: &Repository, placement: Placement, default_namespace: &str) -> Unit {
        let mut unit = Unit { placement, default_namespace: default_namespace.into(), ..Unit::default() };
        unit.title = match self {
            Start::Kustomization(folder) => repository.tree.name_of(folder),
            Start::Chart(folder) => format!("the chart {}", repository.tree.name_of(folder)),
            Start::File(file) | Start::Named(file) | Start::Stream(file) => file.name_in_revision().to_owned(),
            Start::Bootstrap(_) => unit.placement.folder.to_string(),
        };
        match self {
            Start::Kustomization(folder) => {
                repository.build(&mut unit, &repository.stager(&repository.tree).stage(folder, &Additions::default()));
            }
            Start::Chart(folder) => render_alone(repository, &mut unit, folder),
            Start::File(file) => unit.add_found_file(file),
            Start::Named(file) => unit.add_named_file(file, false),
            Start::Stream(file) => unit.add_named_file(file, true),
            Start::Bootstrap(objects) => unit.objects.clone_from(objects),
        }
        if unit.is_named {
            drop_rendered_pointers(&mut unit);
        }
        unit
    }
}

fn render_alone(repository: &Repository, unit: &mut Unit, folder: &std::path::Path) {
    let view = View::of(&repository.tree);
    let Ok(file) = view.read(folder, CHART_FILE) else { return };
    let metadata = values::parse(&file.content).unwrap_or_default();
    // A library chart shows in the charts that depend on it. If none does, it is left to the search for markers.
    if metadata["type"] == "library" {
        return;
    }
    let name = crate::text::cut(metadata.text("name"), 53).to_lowercase().replace('_', "-");
    let chart = repository.charts.local(&view, &Found::Folder(folder.to_owned()));
    let release = Release::new(&name, &unit.default_namespace, chart, values::empty());
    let origin =
        Generator { object: Located::whole_file(&file), values: Vec::from_iter(view.read(folder, "values.yaml")) };
    repository.render(unit, release, origin, &[]);
}

/// A renderer of Flux repositories prints each pointer beside the objects that it gives, which it labels as Flux does.
fn drop_rendered_pointers(unit: &mut Unit) {
    let mut rendered = HashSet::new();
    for object in unit.objects.iter().filter(|it| it.item.text().contains("toolkit.fluxcd.io/name")) {
        let labels = object.item.value()["metadata"]["labels"].take();
        for (kind, group) in [("Kustomization", pointer::FLUX), ("HelmRelease", pointer::FLUX_HELM)] {
            let [namespace, name] = ["namespace", "name"].map(|part| labels[format!("{group}/{part}")].text(""));
            rendered.insert(format!("{kind}/{namespace}/{name}"));
        }
    }
    let is_flux = |kind| matches!(kind, Some(PointerKind::Kustomization | PointerKind::HelmRelease));
    unit.objects.retain(|it| !is_flux(pointer::kind_of(&it.item)) || !rendered.contains(&it.item.title()));
}
