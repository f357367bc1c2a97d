//! What is available while any pointer is expanded, and the steps that Flux and Argo CD share.

use super::catalog::{Catalog, is_definition};
use super::pointer;
use super::repository::{GitRef, Repository};
use super::unit::{Doubt, Unit};
use super::unread::Unread;
use crate::input::build::kustomization::Use;
use crate::input::build::{Additions, Built, Release, Staged};
use crate::input::document::origin::{Generator, Located};
use crate::input::revision::url::RepositoryUrl;
use crate::json::Json;
use serde_json::Value;
use std::sync::Arc;

pub struct Context<'a, 'r> {
    pub repository: &'a Repository<'r>,
    pub catalog: &'a Catalog<'a>,
    /// For objects that name none.
    pub default_namespace: &'a str,
}

impl Repository<'_> {
    /// Adds what kustomize gives to `unit`, and all that it could not give.
    pub fn build(&self, unit: &mut Unit, staged: &Staged) -> Vec<(String, String)> {
        unit.inputs.extend(staged.inputs());
        unit.notes.extend(staged.releases().flat_map(|release| release.chart.notes.clone()));
        unit.data_files = staged.files_used_as(Use::Data).into();
        for left_out in &staged.left_out {
            unit.unread.push(Unread::new(
                format!("{}: {}", left_out.folder, left_out.reference),
                &left_out.why,
                &left_out.digest,
            ));
        }
        let folder = staged.file.name_in_revision().to_owned();
        match self.charts.builder.build(staged) {
            Ok(mut built) => {
                if staged.left_out.iter().any(|left_out| left_out.alters_others) {
                    doubt_all_below(unit, "is built only in part");
                }
                let unseen_variables = std::mem::take(&mut built.unseen_variables);
                unit.add_built(built);
                unseen_variables
            }
            Err(why) => {
                // If a base is missing, a patch finds no target, and kustomize's error about that would mislead.
                let why = match staged.left_out.first() {
                    Some(left_out) => format!("does not build without {}, which {}", left_out.reference, left_out.why),
                    None => why.to_string(),
                };
                unit.unread.push(Unread::new(folder, why, &staged.name));
                // The pointers in its files are still followed, so that the reviewer sees what they may open.
                for file in staged.files_used_as(Use::Resource) {
                    let leads_on =
                        |object: &Located| pointer::kind_of(&object.item).is_some() || is_definition(&object.item);
                    unit.objects.extend(Located::all_in(&file).filter(leads_on));
                }
                doubt_all_below(unit, "could not be built");
                Vec::new()
            }
        }
    }

    /// Adds Helm's output to `unit`. Returns the unresolved variables that the chart may have branched on.
    pub fn render(
        &self,
        unit: &mut Unit,
        release: Release,
        origin: Generator,
        post_renderers: &[Additions],
    ) -> Vec<(String, String)> {
        let (chart, origin) = (release.chart.clone(), Arc::new(origin));
        unit.inputs.extend(chart.inputs.iter().chain(&origin.values).cloned());
        unit.notes.extend_from_slice(&chart.notes);
        let patches = Value::from_iter(post_renderers.iter().map(|it| it.patches.clone()));
        let inputs = || format!("{} {} {patches}", release.digest(), release.values);
        for why in &chart.missing {
            unit.add_unread(format!("is rendered only in part: {why}"), &inputs());
        }
        let builder = self.charts.builder;
        let built = match self.stager(&self.tree).stage_release(&release, &origin, post_renderers) {
            Some(staged) => builder.build(&staged),
            None => builder.render(&release, &origin),
        };
        match built {
            Ok(Built { objects, skipped, unseen_variables }) => {
                unit.add_built(Built { objects, skipped, ..Built::default() });
                unseen_variables
            }
            // That a chart lacks a library is reason enough for its failure.
            Err(_) if !chart.missing.is_empty() => Vec::new(),
            Err(why) => {
                unit.add_unread(format!("in {} {why}", origin.object.source()), &inputs());
                Vec::new()
            }
        }
    }
}

fn doubt_all_below(unit: &mut Unit, why: &str) {
    let why = format!("{why}, so what it does to this is not known");
    unit.doubt =
        Some(Arc::new(Doubt { subject: unit.title.clone(), why, digest: String::new(), covers_everything: true }));
}

/// The files under review are used for every branch and URL of this repository, so a switch from one to another would
/// not show. This makes such a switch unread.
pub fn note_git_source(unit: &mut Unit, url: &str, reference: &GitRef) {
    if matches!(reference, GitRef::Main | GitRef::Branch(_)) {
        let source = format!("{:?} {reference:?}", RepositoryUrl::new(url));
        let why = "follows another branch or repository than before, whose files are not those under review";
        unit.unread.push(Unread { mentions: None, ..Unread::new(&unit.title, why, source).if_edited() });
    }
}

/// The stand-in for an operator's chart is chosen by name alone, so a switch to another publisher would not show. This
/// makes such a switch unread.
pub fn note_stand_in(unit: &mut Unit, repository: &str) {
    let why = "takes the operator's chart from another repository than before; pass --chart to render it";
    unit.unread.push(Unread { mentions: None, ..Unread::new(&unit.title, why, repository).if_edited() });
}

/// A release whose values are partly unknown is rendered with the known ones. The unknown ones could turn any value
/// into an exposure, so every change but to an image is unread.
pub fn note_unknown_values(unit: &mut Unit, unknown: &[(String, String)], known: &Value) {
    fn without_images(value: &Value) -> Value {
        let is_image =
            |name: &str| name.to_lowercase().ends_with("image") || matches!(name, "tag" | "digest" | "images");
        match value {
            Value::Array(items) => items.iter().map(without_images).collect(),
            Value::Object(fields) => fields
                .iter()
                .filter(|(name, _)| !is_image(name))
                .map(|(name, it)| (name.clone(), without_images(it)))
                .collect(),
            other => other.clone(),
        }
    }
    if unknown.is_empty() {
        return;
    }
    let ways_in =
        unit.objects.iter().filter(|it| &*it.item.kind == "Service" || it.item.group().ends_with("networking.k8s.io"));
    let ways_in = Value::from_iter(ways_in.map(|it| it.item.value().at("spec").clone()));
    let names = Vec::from_iter(unknown.iter().map(|(name, _)| name));
    let why = format!(
        "has values that are not known ({}); give them in a ConfigMap, or with --set",
        crate::text::some_of(&names, 3)
    );
    let inputs = format!("{unknown:?} {} {ways_in}", without_images(known));
    unit.add_unread(why, &inputs);
    if let Some(unread) = unit.unread.last_mut() {
        unread.may_hold = super::unread::Contents::Nothing;
    }
}
