//! Objects that are applied together: a file, a kustomization's output, or what one pointer applies.

use super::unread::{Contents, Unread};
use crate::input::build::Built;
use crate::input::document::diagnostic::Diagnostic;
use crate::input::document::file::File;
use crate::input::document::item::Item;
use crate::input::document::origin::Located;
use crate::json::Json;
use crate::text::or_default;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Placement {
    /// An entry point's folder, or a destination. Empty where nothing names a cluster.
    pub cluster: Arc<str>,
    /// A new destination is really another cluster, while an entry point's folder may only have been renamed.
    pub is_destination: bool,
    /// The top folder from which it is reached. Two of them may be overlays that hold the same resource.
    pub folder: Arc<str>,
    pub idle: Option<Idle>,
    /// It counts as applied only because the input has no Flux or Argo CD in it.
    pub is_presumed: bool,
}

/// Why no cluster is seen to apply it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Idle {
    Unreferenced,
    Suspended,
}

/// The parts of a pointer that decide what is deleted. Each reason is worded to follow the pointer's title.
pub struct Owner {
    pub title: String,
    pub file: Arc<File>,
    /// Where the pointer itself is applied.
    pub cluster: Arc<str>,
    /// The title of the unit that holds the pointer.
    pub applied_by: String,
    pub parent: Option<Arc<Owner>>,
    /// Why its parent leaves it in place once it is gone from the files.
    pub protection: Option<&'static str>,
    /// Why an object that is gone from its files stays.
    pub keeps_removed: Option<&'static str>,
    /// Why its objects stay when it is deleted itself.
    pub keeps_on_deletion: Option<&'static str>,
    pub tool: Tool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Flux,
    Helm,
    Argo,
}

/// Something in a unit's ancestors that could not be worked out, and that may change what the unit applies, or where.
pub struct Doubt {
    pub subject: String,
    pub why: String,
    pub digest: String,
    /// Otherwise only the resources of ours are in doubt.
    pub covers_everything: bool,
}

#[derive(Default)]
pub struct Unit {
    /// Its pointer's kind, namespace and name, or else its path.
    pub title: String,
    pub placement: Placement,
    pub owner: Option<Arc<Owner>>,
    pub doubt: Option<Arc<Doubt>>,
    /// For objects that name none.
    pub default_namespace: Arc<str>,
    /// Named on the command line, and not just found in a folder.
    pub is_named: bool,
    pub objects: Vec<Located>,
    /// Objects and files that cannot matter.
    pub skipped: usize,
    /// The files whose effect is in `objects` or in `unread`.
    pub inputs: Vec<Arc<File>>,
    /// Those from which kustomize has generated ConfigMaps.
    pub data_files: Arc<[Arc<File>]>,
    /// For each variable whose value is unknown, a fingerprint that changes when the value does. The entry with the
    /// empty name covers all other variables.
    pub fingerprints: Arc<BTreeMap<String, String>>,
    pub unread: Vec<Unread>,
    pub diagnostics: Vec<Diagnostic>,
    pub notes: Vec<String>,
}

impl Owner {
    /// Itself, then those above it.
    pub fn chain(&self) -> impl Iterator<Item = &Owner> {
        std::iter::successors(Some(self), |owner| owner.parent.as_deref())
    }

    /// Why this owner's tool would never delete the object. The text is worded to follow the object's name.
    pub fn protection_of(&self, item: &Item) -> Option<&'static str> {
        if !["prune", "Prune", "Delete=", "resource-policy"].iter().any(|word| item.text().contains(word)) {
            return None;
        }
        let value = item.value();
        let marked =
            |name: &str| ["annotations", "labels"].map(|map| value["metadata"][map][name].text("").to_owned()).concat();
        let is_kept_by_helm = marked("helm.sh/resource-policy") == "keep";
        match self.tool {
            Tool::Flux if marked("kustomize.toolkit.fluxcd.io/prune").contains("disabled") => {
                Some("has prune: disabled")
            }
            Tool::Helm if is_kept_by_helm => Some("has Helm's resource-policy: keep, so nothing prunes it"),
            Tool::Argo if marked("argocd.argoproj.io/sync-options").contains("Prune=false") => {
                Some("has Prune=false, so Argo CD does not prune it")
            }
            _ => None,
        }
    }
}

impl Unit {
    pub fn namespace_of<'a>(&'a self, item: &'a Item) -> &'a str {
        or_default(&item.namespace, &self.default_namespace)
    }

    /// The unit that `pointer`, one of this unit's objects, applies. It has no objects yet.
    pub fn below(
        &self,
        pointer: &Located,
        tool: Tool,
        keeps_removed: Option<&'static str>,
        keeps_on_deletion: Option<&'static str>,
    ) -> Unit {
        let title = pointer.item.in_namespace(self.namespace_of(&pointer.item)).title();
        let protection = self.owner.as_ref().and_then(|owner| owner.protection_of(&pointer.item));
        let owner = Owner {
            title: title.clone(),
            file: pointer.file().clone(),
            cluster: self.placement.cluster.clone(),
            applied_by: self.title.clone(),
            parent: self.owner.clone(),
            protection,
            keeps_removed,
            keeps_on_deletion,
            tool,
        };
        Unit {
            title,
            placement: self.placement.clone(),
            owner: Some(Arc::new(owner)),
            doubt: self.doubt.clone(),
            default_namespace: self.default_namespace.clone(),
            fingerprints: self.fingerprints.clone(),
            ..Unit::default()
        }
    }

    pub fn send_to(&mut self, destination: &str) {
        let name = Arc::<str>::from(destination);
        self.placement =
            Placement { cluster: name.clone(), is_destination: true, folder: name, ..self.placement.clone() };
    }

    /// A fingerprint that changes when the value of an unknown variable in `text` does.
    pub fn fingerprint_of(&self, text: &str) -> String {
        let of = |name: &str| self.fingerprints.get(name).or(self.fingerprints.get("")).cloned().unwrap_or_default();
        super::flux::variables::names_in(text).into_iter().map(of).collect()
    }

    pub fn add_built(&mut self, built: Built) {
        self.objects.extend(built.objects);
        self.skipped += built.skipped;
    }

    /// `why` is worded to follow the unit's title.
    pub fn add_unread(&mut self, why: impl ToString, inputs: &str) {
        let inputs = format!("{} {inputs} {}", self.title, self.fingerprint_of(inputs));
        self.unread.push(Unread::new(&self.title, why, inputs));
    }

    /// A file that a tool applies as it is. What comes before a syntax error is kept.
    pub fn add_applied_file(&mut self, file: &Arc<File>) {
        if !file.content.may_hold_objects() {
            self.skipped += 1;
            return;
        }
        self.add_objects_of(file);
        self.inputs.push(file.clone());
        if let Some((at, why)) = &file.content.objects().error {
            self.unread.push(Unread::new(
                file.name_in_revision(),
                format!("cannot be read at line {}: {why}", at.line),
                file.text(),
            ));
        }
    }

    /// A file that was found in a folder, and may hold anything, such as another tool's templates. If it cannot be
    /// parsed to its end it does not count as used, so a change to it is left to the search for markers.
    pub fn add_found_file(&mut self, file: &Arc<File>) {
        let content = &file.content;
        if !content.may_hold_objects() {
            self.skipped += 1;
            return;
        }
        let Some((at, why)) = &content.objects().error else {
            self.add_objects_of(file);
            self.inputs.push(file.clone());
            return;
        };
        let has_any = |words: &[&str]| words.iter().any(|word| content.mentions(word));
        if content.mentions("apiVersion") && has_any(&["tailscale", "tsk8s"]) && !has_any(&["{{", "{%", "<%"]) {
            self.add_objects_of(file);
            self.inputs.push(file.clone());
            self.diagnostics.push(Diagnostic::new(file, Some(*at), why));
        } else if has_any(&["toolkit.fluxcd.io/", "argoproj.io/v"]) {
            self.add_applied_file(file);
        } else {
            self.skipped += 1;
        }
    }

    /// `is_stream` says that a command wrote it just now.
    pub fn add_named_file(&mut self, file: &Arc<File>, is_stream: bool) {
        const EMPTY: &str = "holds no object; did the command that wrote it fail?";
        self.is_named = true;
        self.add_objects_of(file);
        self.inputs.push(file.clone());
        let parsed = file.content.objects();
        if let Some((at, why)) = &parsed.error {
            let is_text = file.content.text().is_ok();
            self.diagnostics.push(Diagnostic::new(file, is_text.then_some(*at), why));
        } else if !parsed.objects.is_empty() || parsed.skipped > 0 {
        } else if !is_stream {
            self.diagnostics
                .push(Diagnostic { is_error: false, ..Diagnostic::new(file, None, format!("this {EMPTY}")) });
        } else if !file.content.mentions("items") {
            self.unread.push(Unread::new(file.name_in_revision(), EMPTY, "").always().holding(Contents::Anything));
        }
    }

    fn add_objects_of(&mut self, file: &Arc<File>) {
        self.objects.extend(Located::all_in(file));
        self.skipped += file.content.objects().skipped;
    }
}
