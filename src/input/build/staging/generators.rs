//! Stages a kustomization's charts, and the settings of its generators and transformers.

use super::Draft;
use crate::input::build::inflation::HelmChart;
use crate::input::build::kustomization::{self, Use};
use crate::input::build::plugins;
use crate::input::build::staged::{Part, Staged};
use crate::input::document::content::Content;
use crate::input::document::file::File;
use crate::input::document::origin::{Generator, Located};
use crate::json::Json;
use crate::text::or_default;
use serde_json::{Value, json};
use std::sync::Arc;

impl Draft<'_> {
    /// The settings of plugins can be the output of a kustomization, which is then built first, to check them.
    pub(super) fn take_plugin_folder(&mut self, path: &str, staged: Arc<Staged>, usage: Use) -> Option<String> {
        self.other_inputs.extend(staged.inputs());
        let settings = match crate::input::build::plain::read(&staged) {
            _ if !staged.left_out.is_empty() => Err("cannot be read whole".to_owned()),
            Some((objects, _)) => Ok(crate::yaml::stream(&Vec::from_iter(objects.iter().map(|it| it.item.value())))),
            None => self.stager.charts.builder.build_text(&staged).map_err(|why| why.to_string()),
        };
        match settings {
            Ok(text) => self.take_plugins(path, &Content::new(text), usage),
            Err(why) => {
                self.leave_out(path, why, &staged.name, usage);
                None
            }
        }
    }

    /// Only kustomize's own generators and transformers run. They get a file of their settings that is made here.
    pub(super) fn take_plugins(&mut self, name: &str, content: &Arc<Content>, usage: Use) -> Option<String> {
        let Ok(documents) = content.documents() else {
            self.leave_out(name, "is not valid YAML", content.digest(), usage);
            return None;
        };
        let mut kept = Vec::new();
        for settings in documents {
            if !plugins::is_builtin(settings) {
                let files =
                    plugins::texts_in(settings).into_iter().filter_map(|it| self.view().read(self.folder, it).ok());
                let files = Vec::from_iter(files);
                let inputs = format!("{settings} {}", String::from_iter(files.iter().map(|it| it.content.digest())));
                self.leave_out(name, "needs a plugin, and none is run; use --render", &inputs, usage);
                self.other_inputs.extend(files);
            } else if plugins::is_chart(settings) {
                self.take_chart(settings, "");
            } else if plugins::paths_in(settings).into_iter().all(|path| self.take_in_place(path, settings, usage)) {
                kept.push(settings.clone());
            }
        }
        if kept.is_empty() {
            return None;
        }
        let file = File::new(self.file.name.clone(), Content::new(crate::yaml::stream(&kept)));
        Some(self.add_copy(format!(".{}/plugins.yaml", self.parts.len()).into(), file, usage))
    }

    /// A builtin's settings are not rewritten, so its file must keep its path in the copy.
    fn take_in_place(&mut self, path: &str, settings: &Value, usage: Use) -> bool {
        let left_out = self.left_out.len();
        let is_in_place =
            self.take(path, Use::Data).is_some_and(|copy| copy.replace("./", "") == path.replace("./", ""));
        if !is_in_place && self.left_out.len() == left_out {
            self.leave_out(path, "is not below the kustomization whose plugin reads it", &settings.to_string(), usage);
        }
        is_in_place
    }

    /// tsk8s runs Helm itself, and hands kustomize the output as a resource.
    pub(super) fn take_charts(&mut self, kustomization: &mut Value) {
        let Some(fields) = kustomization.as_object_mut() else { return };
        let globals = kustomization::lowered(fields.remove("helmglobals").unwrap_or_default());
        for charts in ["helmcharts", "helmchartinflationgenerator"].map(|name| fields.remove(name)).iter().flatten() {
            charts.items("").iter().for_each(|entry| self.take_chart(entry, globals.text("charthome")));
        }
        let rendered = self.parts.iter().filter_map(|part| match part {
            Part::Chart { path, .. } => Some(json!(format!("./{}", path.display()))),
            _ => None,
        });
        let rendered = Vec::from_iter(rendered);
        if !rendered.is_empty() {
            kustomization["resources"] = [kustomization.items("resources"), &rendered].concat().into();
        }
    }

    fn take_chart(&mut self, entry: &Value, home: &str) {
        let mut chart = match HelmChart::parse(entry) {
            Ok(chart) => chart,
            Err(why) => return self.leave_out("a chart", why, &entry.to_string(), Use::Resource),
        };
        chart.chart_home = or_default(&chart.chart_home, home).to_owned();
        chart.namespace = or_default(&chart.namespace, &self.namespace).to_owned();
        let (name, mut values) = (format!("the chart {}", chart.name), chart.values_files(self.view(), self.folder));
        self.other_inputs.extend_from_slice(&values);
        match chart.release(self.stager.charts, self.view(), self.folder) {
            Ok(release) => {
                for why in &release.chart.missing {
                    self.leave_out(&name, format!("is rendered in part: {why}"), &release.digest(), Use::Resource);
                }
                values.push(self.file.clone());
                let origin = Arc::new(Generator { object: Located::whole_file(&self.file), values });
                let path = format!(".{}/chart.yaml", self.parts.len()).into();
                self.parts.push(Part::Chart { path, release: Box::new(release), origin });
            }
            Err(why) => {
                let inputs = format!("{entry} {}", String::from_iter(values.iter().map(|it| it.content.digest())));
                self.leave_out(&name, why, &inputs, Use::Resource);
            }
        }
    }
}
