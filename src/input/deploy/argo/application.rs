//! An Argo CD Application.

use super::patterns::digest_of;
use super::reading::Application;
use super::source::Source;
use super::{directory, helm};
use crate::input::build::{CHART_FILE, RemoteChart, Stager, kustomization};
use crate::input::deploy::context::{Context, note_git_source, note_stand_in};
use crate::input::deploy::pointer::sources_of;
use crate::input::deploy::repository::GitRef;
use crate::input::deploy::spec::typed;
use crate::input::deploy::unit::{Tool, Unit};
use crate::input::document::origin::Located;
use crate::input::revision::{Found, Unreachable, View};
use crate::json::{Json, is_blank};
use crate::text::{cut, or_default, without_secrets};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const OWN_CLUSTER: [&str; 3] = ["", "in-cluster", "https://kubernetes.default.svc"];
/// The destination of Applications whose cluster only a running Argo CD can choose.
pub const SELECTED_CLUSTERS: &str = "the clusters that Argo CD selects";

pub fn expand(cx: &Context, parent: &Unit, object: &Located) -> Unit {
    let value = object.item.value();
    let (spec, automated) = (&value["spec"], value.at("spec.syncPolicy.automated"));
    let prunes = automated["prune"] == true && automated["enabled"] != false;
    let has_finalizer =
        value.texts("metadata.finalizers").any(|it| it.starts_with("resources-finalizer.argocd.argoproj.io"));
    let keeps_removed = (!prunes).then_some("does not prune by itself");
    let keeps_on_deletion = (!has_finalizer).then_some("has no resources finalizer, so nothing is pruned when it goes");
    let mut unit = parent.below(object, Tool::Argo, keeps_removed, keeps_on_deletion);
    unit.default_namespace = or_default(spec.text("destination.namespace"), cx.default_namespace).into();
    let sources = sources_of(spec);
    let destination = or_default(spec.text("destination.name"), spec.text("destination.server")).trim_end_matches('/');
    if destination.contains("${") {
        unit.send_to(SELECTED_CLUSTERS);
        // Folders that a wildcard has matched may be those of different clusters.
        let path = sources.iter().map(|source| source.text("path")).find(|path| !path.is_empty());
        unit.placement.folder = path.unwrap_or(SELECTED_CLUSTERS).into();
    } else if !OWN_CLUSTER.contains(&destination.trim_end_matches(":443").trim_end_matches(".cluster.local")) {
        unit.send_to(&without_secrets(destination));
    }
    let mut application = Application { cx, object, sources: sources.clone(), unit };
    for source in &sources {
        if let Err(why) = application.add_source(source) {
            let files = helm::inputs_of(&mut application, source);
            let inputs = format!("{source} {} {files}", application.unit.default_namespace);
            application.unit.add_unread(why, &inputs);
        }
    }
    application.unit
}

impl<'r> Application<'_, 'r> {
    /// The error is worded to follow the name of a path.
    pub fn files_of(&mut self, source: &Source) -> Result<Arc<Stager<'r>>, String> {
        let repository = self.cx.repository;
        let reference = GitRef::guessed(&source.target_revision, || repository.has_tag(&source.target_revision));
        note_git_source(&mut self.unit, &source.repo_url, &reference);
        Ok(repository.stager(&repository.tree_of(&source.repo_url, &reference)?))
    }

    /// The error is worded to follow the Application's title.
    fn add_source(&mut self, written: &Value) -> Result<(), String> {
        let source: Source = typed(written)?;
        if !source.chart.is_empty() || source.repo_url.starts_with("oci://") {
            return self.add_remote_chart(&source);
        }
        if source.path.is_empty() && !source.name.is_empty() {
            return Ok(());
        }
        let unusable = |why: String| format!("has the path {}, which {why}", cut(or_default(&source.path, "."), 200));
        let stager = match self.files_of(&source) {
            Ok(stager) => stager,
            Err(why) => {
                let name = source.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
                let chart = self.cx.repository.charts.replacement(name, "").filter(|_| !is_blank(&written["helm"]));
                return helm::render(self, &source, chart.ok_or_else(|| unusable(why))?, None);
            }
        };
        if self.cx.repository.excluded.cover(Path::new(source.path.trim_start_matches(['.', '/']))) {
            return Ok(());
        }
        if source.path.contains("${") {
            return Err(unusable("has a variable with no value; pass --set".into()));
        }
        match stager.view.folder(&source.path) {
            Ok(folder) => self.add_folder(written, &stager, &folder),
            Err(why @ Unreachable::Submodule(_)) => {
                self.unit.add_unread(unusable(why.to_string()), &format!("{written} {why:?}"));
                Ok(())
            }
            Err(why) => Err(unusable(why.to_string())),
        }
    }

    fn add_remote_chart(&mut self, source: &Source) -> Result<(), String> {
        // A registry's address is written without a scheme when `chart` names the chart.
        let scheme = if source.repo_url.contains("://") { "" } else { "oci://" };
        let url = format!("{scheme}{}", source.repo_url);
        let remote = if source.chart.is_empty()
            || (scheme.is_empty() && url.starts_with("oci://") && url.ends_with(&format!("/{}", source.chart)))
        {
            RemoteChart::in_registry(&url, &source.target_revision)
        } else {
            RemoteChart::new(&url, &source.chart, &source.target_revision)
        };
        let chart = self.cx.repository.charts.remote(&remote);
        let chart = chart.map_err(|why| format!("has the chart {}, which {why}", cut(&remote.name, 100)))?;
        if chart.is_stand_in() {
            note_stand_in(&mut self.unit, &url);
        }
        helm::render(self, source, chart, None)
    }

    fn add_folder(&mut self, written: &Value, stager: &Stager, folder: &Path) -> Result<(), String> {
        let view = &stager.view;
        let written = self.with_overrides(written, view, folder)?;
        let source: Source = typed(&written)?;
        // Argo CD treats options that are all at their defaults as absent.
        let has = |options: &str| written.pairs(options).any(|(_, value)| !is_blank(value));
        let has_kustomization = kustomization::file_in(view, folder).is_some();
        if !written["plugin"].is_null() {
            let inputs = format!("{written} {}", digest_of(&view.files_below(folder)));
            self.unit.add_unread("needs a plugin, and none is run; use --render", &inputs);
        } else if has("kustomize") || (has_kustomization && !has("helm") && !has("directory")) {
            let additions = source.kustomize.additions(self, view, folder);
            self.cx.repository.build(&mut self.unit, &stager.stage(folder, &additions));
        } else if has("helm") || (view.file_in(folder, CHART_FILE).is_some() && !has("directory")) {
            let chart = self.cx.repository.charts.local(view, &Found::Folder(folder.to_owned()));
            helm::render(self, &source, chart, Some((view, folder)))?;
        } else {
            directory::read(&mut self.unit, &source.directory, view, folder, self.cx.repository.excluded);
        }
        Ok(())
    }

    /// Two files in a folder can override the options of the source that names it.
    fn with_overrides(&mut self, written: &Value, view: &View, folder: &Path) -> Result<Value, String> {
        let mut source = written.clone();
        for name in [".argocd-source.yaml".to_owned(), format!(".argocd-source-{}.yaml", self.object.item.name)] {
            let Ok(file) = view.read(folder, &name) else { continue };
            self.unit.inputs.push(file.clone());
            let overrides = crate::input::build::values::parse(&file.content);
            json_patch::merge(
                &mut source,
                &overrides.map_err(|why| format!("has options in {}, which {why}", file.name_in_revision()))?,
            );
        }
        Ok(source)
    }

    /// Argo CD puts these variables into parameters, and into annotations if asked to.
    pub fn with_environment(&self, text: &str) -> String {
        let variables =
            [("ARGOCD_APP_NAMESPACE", &*self.unit.default_namespace), ("ARGOCD_APP_NAME", &*self.object.item.name)];
        let mut text = text.to_owned();
        for (name, value) in variables {
            text = text.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value);
        }
        text
    }

    /// The repository that `$NAME` stands for at the start of a path, and the rest of that path.
    pub fn referenced(&mut self, path: &str) -> Option<(Result<View, String>, PathBuf)> {
        let (name, rest) = path.strip_prefix('$')?.split_once('/')?;
        let source: Source = typed(self.sources.iter().find(|source| source["ref"] == name)?).ok()?;
        Some((self.files_of(&source).map(|stager| stager.view.clone()), rest.into()))
    }
}
