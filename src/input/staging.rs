//! Copies a kustomization, and what it may safely refer to, into a folder outside the work tree.
//!
//! The files may be a stranger's. kustomize sees only the copy, in which every reference has been checked, and its
//! own rule keeps it from reading a file outside that. What is remote, outside the repository or a plugin's is left
//! out and reported, so the rest still builds.

use super::document::file::File;
use super::files;
use super::kustomization::{self, Use};
use super::kustomize::Kustomize;
use super::repository::Repository;
use super::tree;
use super::unread::{Contents, Unread};
use super::walk::{self, Depth};
use super::words::{Words, unrendered};
use crate::json::Json;
use crate::text::digest;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

const DEEPEST: usize = 50;
const PLUGIN_PATH_FIELDS: [&str; 6] = ["path", "paths", "files", "envs", "env", "targetfilepath"];

/// What Flux or Argo CD adds to a kustomization.
#[derive(Clone, Default, PartialEq)]
pub struct Additions {
    pub namespace: String,
    pub name_prefix: String,
    pub name_suffix: String,
    pub components: Vec<String>,
    pub patches: Vec<Value>,
    pub ignores_missing_components: bool,
}

#[derive(Default)]
pub struct Staged {
    /// Its folder's name: a digest of all that it holds and includes, so equal names build alike.
    pub name: String,
    pub left_out: Vec<Unread>,
    /// Those that may have patched its objects, the last first.
    pub patches: Vec<Arc<File>>,
    /// It is a list of resources and no more, so what it gives is what its files say.
    is_plain: bool,
    /// The files that it takes objects from, at any depth.
    resources: Vec<PathBuf>,
}

pub struct Stage<'a> {
    kustomize: &'a Kustomize,
    repository: Repository,
    allows_remote: bool,
    words: &'a Words,
    done: HashMap<PathBuf, Rc<Staged>>,
    under_way: Vec<PathBuf>,
    /// The original of each copy, by its folder's name and its path in there.
    pub originals: HashMap<PathBuf, Arc<File>>,
}

/// One kustomization, while its references are gone through.
struct Draft<'a> {
    folder: &'a Path,
    staged: Staged,
    /// Each copy's path, its original and its bytes.
    files: Vec<(PathBuf, Arc<File>, Vec<u8>)>,
}

fn is_remote(path: &str) -> bool {
    let host = path.split('/').next().unwrap_or_default();
    path.contains("://")
        || path.starts_with("git::")
        || host.contains(['@', ':'])
        || (host.trim_matches('.').contains('.') && path.contains('/'))
}

/// A URL's query or login may be a credential.
fn shown(reference: &str) -> String {
    crate::text::without_secrets(crate::text::cut(reference.split(['?', '\n']).next().unwrap_or_default(), 200))
}

impl<'a> Stage<'a> {
    pub fn new(kustomize: &'a Kustomize, repository: Repository, allows_remote: bool, words: &'a Words) -> Stage<'a> {
        let (done, under_way, originals) = Default::default();
        Stage { kustomize, repository, allows_remote, words, done, under_way, originals }
    }

    /// A folder without a kustomization gets one, as Flux would give it.
    pub fn add(&mut self, folder: &Path, additions: &Additions) -> std::io::Result<Rc<Staged>> {
        let is_as_it_is = *additions == Additions::default();
        if let Some(staged) = self.done.get(folder).filter(|_| is_as_it_is) {
            return Ok(staged.clone());
        }
        let mut draft = Draft { folder, staged: Staged::default(), files: Vec::new() };
        let mut value = self.kustomization_of(&mut draft);
        draft.staged.is_plain =
            value.pairs("").all(|(name, _)| ["apiversion", "kind", "resources"].contains(&name.as_str()));
        add_to(&mut value, additions, folder);
        self.leave_out_charts(&mut draft, &mut value);
        self.under_way.push(folder.to_owned());
        let mut failure = Ok(());
        kustomization::each_reference(&mut value, &mut |reference, usage| {
            self.take(&mut draft, reference, usage).unwrap_or_else(|error| {
                failure = Err(error);
                false
            })
        });
        self.under_way.pop();
        failure?;
        value["buildmetadata"] = json!(["originAnnotations"]);
        let staged = Rc::new(self.write(draft, &value)?);
        if is_as_it_is {
            self.done.insert(folder.to_owned(), staged.clone());
        }
        Ok(staged)
    }

    fn kustomization_of(&self, draft: &mut Draft) -> Value {
        let Some(file) = kustomization::file_in(draft.folder) else {
            let listing = walk::list(draft.folder, &self.repository, Depth::ToKustomizations);
            let is_manifest = |path: &PathBuf| {
                path.extension().is_some_and(|it| it != "json")
                    && files::read_text(path).is_ok_and(|text| text.contains("apiVersion"))
            };
            let all =
                listing.loose.into_iter().filter(is_manifest).chain(listing.kustomizations).chain(listing.escapes);
            let relative = |path: PathBuf| path.strip_prefix(draft.folder).unwrap_or(&path).display().to_string();
            return json!({"resources": all.map(relative).collect::<Vec<_>>()});
        };
        let read = match file.canonicalize() {
            Ok(path) if self.repository.holds(&path) || path.starts_with(draft.folder) => {
                kustomization::read(&path).map_err(|error| error.to_string())
            }
            _ => Err("is a link that leaves the repository".to_owned()),
        };
        read.unwrap_or_else(|why| {
            let unread = Unread {
                digest: None,
                ..Unread::new(format!("{} {why}", self.repository.name_of(&file)), "", Contents::Anything)
            };
            draft.staged.left_out.push(unread);
            json!({})
        })
    }

    fn leave_out(&self, draft: &mut Draft, reference: &str, why: &str) -> bool {
        let message = format!("{}: {} {why}", self.repository.name_of(draft.folder), shown(reference));
        draft.staged.left_out.push(Unread::new(message, reference, Contents::Anything));
        false
    }

    /// Rendering one would run Helm and fetch the chart.
    fn leave_out_charts(&self, draft: &mut Draft, value: &mut Value) {
        let Some(fields) = value.as_object_mut() else { return };
        fields.remove("helmglobals");
        for charts in ["helmcharts", "helmchartinflationgenerator"].map(|name| fields.remove(name)).iter().flatten() {
            for chart in charts.items("") {
                let mut text = chart.to_string();
                for name in chart.texts("additionalValuesFiles").chain([chart.text("valuesFile")]) {
                    let file = draft.folder.join(name).canonicalize().ok().filter(|path| self.repository.holds(path));
                    text += &file.and_then(|path| files::read_text(&path).ok()).unwrap_or_default();
                }
                if self.words.are_in(&text) {
                    let name =
                        format!("{}: the chart {}", self.repository.name_of(draft.folder), shown(chart.text("name")));
                    draft.staged.left_out.push(unrendered(&name, &text));
                }
            }
        }
    }

    /// Makes `reference` point to its copy. False if it is to be left out.
    fn take(&mut self, draft: &mut Draft, reference: &mut String, usage: Use) -> std::io::Result<bool> {
        if usage == Use::Plugin && (reference.contains('\n') || reference.starts_with('{')) {
            return self.check_plugin(draft, "a plugin", &reference.clone());
        }
        // A generator's file can be given a key.
        let (key, path) = match reference.split_once('=').filter(|(key, _)| usage == Use::Data && !key.contains('/')) {
            Some((key, path)) => (format!("{key}="), path.to_owned()),
            None => (String::new(), reference.clone()),
        };
        let Ok(source) = draft.folder.join(&path).canonicalize() else {
            return Ok(match is_remote(&path) {
                true if self.allows_remote => true,
                true => self.leave_out(draft, &path, "is remote; pass --allow-remote to fetch it"),
                false => self.leave_out(draft, &path, "does not exist"),
            });
        };
        let is_free = !self.repository.is_known
            && (source.starts_with(draft.folder) || kustomization::file_in(&source).is_some());
        if !self.repository.holds(&source) && !is_free {
            return Ok(self.leave_out(draft, &path, "is outside the repository"));
        }
        if self.repository.excludes(&source) && usage == Use::Resource {
            return Ok(false);
        }
        let copy = if source.is_dir() {
            self.take_folder(draft, &path, &source, usage)?
        } else {
            self.take_file(draft, &path, &source, usage)?
        };
        *reference = format!("{key}{}", copy.as_deref().unwrap_or_default());
        Ok(copy.is_some())
    }

    fn take_folder(
        &mut self,
        draft: &mut Draft,
        path: &str,
        source: &Path,
        usage: Use,
    ) -> std::io::Result<Option<String>> {
        let why = if kustomization::file_in(source).is_none() {
            "is a folder without a kustomization"
        } else if self.under_way.len() > DEEPEST || self.under_way.iter().any(|folder| folder == source) {
            "includes itself, or nests too deep"
        } else {
            let inner = self.add(source, &Additions::default())?;
            if usage != Use::Plugin || self.check_plugins_in(draft, path, &inner)? {
                draft.staged.is_plain &= inner.is_plain;
                extend_new(&mut draft.staged.left_out, &inner.left_out, |it| it.message.clone());
                extend_new(&mut draft.staged.patches, &inner.patches, |it| it.name.clone());
                extend_new(&mut draft.staged.resources, &inner.resources, PathBuf::clone);
                return Ok(Some(format!("../{}", inner.name)));
            }
            return Ok(None);
        };
        self.leave_out(draft, path, why);
        Ok(None)
    }

    fn take_file(
        &mut self,
        draft: &mut Draft,
        path: &str,
        source: &Path,
        usage: Use,
    ) -> std::io::Result<Option<String>> {
        let read = if source.is_file() {
            std::fs::File::open(source).map_err(Into::into).and_then(files::read_bytes)
        } else {
            Ok(Vec::new())
        };
        let bytes = match read {
            Ok(bytes) => bytes,
            Err(error) => return Ok(self.leave_out(draft, path, &error.to_string()).then(String::new)),
        };
        if usage == Use::Plugin && !self.check_plugin(draft, path, &files::decode(&bytes).unwrap_or_default())? {
            return Ok(None);
        }
        // Flux lets a kustomization read any file of the repository, and kustomize only those below it.
        let is_below =
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        let name = Path::new(path).file_name().unwrap_or_default();
        let copy: PathBuf = match is_below && !kustomization::FILE_NAMES.iter().any(|reserved| name == *reserved) {
            true => Path::new(path).components().filter(|part| *part != Component::CurDir).collect(),
            false => Path::new(&format!(".{}", draft.files.len())).join(name),
        };
        let file = File::new(self.repository.name_of(source), super::document::content::Content::new(bytes.clone()));
        match usage {
            Use::Patch => draft.staged.patches.insert(0, file.clone()),
            Use::Resource => draft.staged.resources.push(source.to_owned()),
            Use::Plugin | Use::Data => {}
        }
        draft.files.push((copy.clone(), file, bytes));
        // With the dot, no name can pass for a URL.
        Ok(Some(format!("./{}", copy.display())))
    }

    fn check_plugins_in(&mut self, draft: &mut Draft, path: &str, inner: &Staged) -> std::io::Result<bool> {
        if !inner.is_plain {
            return Ok(self.leave_out(draft, path, "changes the settings of plugins, which then cannot be checked"));
        }
        for file in &inner.resources {
            if !self.check_plugin(draft, path, &files::read_text(file).unwrap_or_default())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Only kustomize's own generators and transformers run, and only on files that need no new path.
    fn check_plugin(&mut self, draft: &mut Draft, name: &str, text: &str) -> std::io::Result<bool> {
        let (documents, error) = tree::parse(text);
        let mut paths = Vec::new();
        for settings in documents.iter().map(|document| &document.value).filter(|value| !value.is_null()) {
            let is_built_in = settings["apiVersion"] == "builtin" && !settings.text("kind").starts_with("Helm");
            if error.is_some() || !is_built_in || settings["metadata"].to_string().contains("/function") {
                return Ok(self.leave_out(draft, name, "needs a plugin, and none is run"));
            }
            let replacements = settings.pairs("").filter(|(name, _)| kustomization::folded(name) == "replacements");
            for holder in replacements.flat_map(|(_, list)| list.items("")).chain([settings]) {
                let fields = holder
                    .pairs("")
                    .filter(|(name, _)| PLUGIN_PATH_FIELDS.contains(&kustomization::folded(name).as_str()));
                paths.extend(
                    fields.flat_map(|(_, field)| field.texts("").chain(field.as_str())).filter(|path| !path.is_empty()),
                );
            }
        }
        for path in paths.into_iter().filter(|path| !path.contains('\n')) {
            let mut copy = path.to_owned();
            if !self.take(draft, &mut copy, Use::Data)? {
                return Ok(false);
            }
            if copy.replace("./", "") != path.replace("./", "") || path.contains(':') {
                return Ok(self.leave_out(draft, path, "is not below the kustomization whose plugin reads it"));
            }
        }
        Ok(error.is_none() || self.leave_out(draft, name, "is not valid YAML"))
    }

    fn write(&mut self, Draft { folder, mut staged, files }: Draft, value: &Value) -> std::io::Result<Staged> {
        let text = crate::yaml::stream(std::slice::from_ref(value));
        let contents = String::from_iter(files.iter().map(|(_, _, bytes)| digest(bytes, 32)));
        staged.name = digest(format!("{} {text} {contents}", self.repository.relative(folder).display()), 24);
        let copy = self.kustomize.folder()?.join(&staged.name);
        let is_new = !copy.exists();
        if is_new {
            std::fs::create_dir(&copy)?;
            std::fs::write(copy.join(kustomization::FILE_NAMES[0]), text)?;
        }
        for (path, original, bytes) in files {
            if is_new {
                std::fs::create_dir_all(copy.join(&path).parent().unwrap_or(&copy))?;
                std::fs::write(copy.join(&path), bytes)?;
            }
            self.originals.insert(Path::new(&staged.name).join(path), original);
        }
        Ok(staged)
    }
}

/// Folders that include one another many times over must not multiply their lists.
fn extend_new<T: Clone, K: std::hash::Hash + Eq>(all: &mut Vec<T>, more: &[T], key: impl Fn(&T) -> K) {
    if !more.is_empty() {
        let held: std::collections::HashSet<K> = all.iter().map(&key).collect();
        all.extend(more.iter().filter(|item| !held.contains(&key(item))).cloned());
    }
}

fn add_to(kustomization: &mut Value, additions: &Additions, folder: &Path) {
    let texts = [
        ("namespace", &additions.namespace),
        ("nameprefix", &additions.name_prefix),
        ("namesuffix", &additions.name_suffix),
    ];
    for (field, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
        kustomization[field] = text.as_str().into();
    }
    let components =
        additions.components.iter().filter(|path| !additions.ignores_missing_components || folder.join(path).exists());
    let patch = |patch: &Value| crate::json::to_value(&json!({"patch": patch["patch"], "target": patch["target"]}));
    let lists = [
        ("components", Vec::from_iter(components.map(|path| json!(path)))),
        ("patches", additions.patches.iter().map(patch).collect()),
    ];
    for (field, more) in lists.into_iter().filter(|(_, more)| !more.is_empty()) {
        kustomization[field] = [kustomization.items(field), &more].concat().into();
    }
}
