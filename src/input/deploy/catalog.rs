//! The objects that pointers refer to by name: ConfigMaps, Secrets and Flux's sources.
//!
//! Such an object may be found later than the pointer that needs it. So every lookup is recorded, and a cluster is
//! expanded again until no lookup would have given another result.

use super::flux::artifact;
use super::unit::Unit;
use crate::api::{Key, Kind};
use crate::input::document::file::File;
use crate::input::document::item::Item;
use crate::input::document::origin::Located;
use crate::input::parallel::lock;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

pub const FLUX_SOURCES: &str = "source.toolkit.fluxcd.io";

/// Reads a ConfigMap from the cluster, if there is one to ask.
pub type Fetch<'a> = &'a (dyn Fn(&Key) -> Option<Value> + Sync);

pub struct Definition {
    pub object: Located,
    namespace: String,
    cluster: Arc<str>,
    folder: Arc<str>,
    data_files: Arc<[Arc<File>]>,
}

/// By kind and name.
#[derive(Clone, Default)]
pub struct Definitions(HashMap<(String, String), ByNamespace>);

type ByNamespace = HashMap<String, Vec<Arc<Definition>>>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    kind: String,
    namespace: String,
    name: String,
    cluster: Arc<str>,
    folder: Arc<str>,
    /// The pointer has no namespace yet, as when nothing applies it.
    takes_any_namespace: bool,
}

/// Where to look when a cluster's own objects have no match.
pub struct Elsewhere<'a> {
    /// Definitions in unapplied files, which may have been applied by hand.
    pub in_files: &'a (dyn Fn() -> Arc<Definitions> + Sync),
    pub fetch: Fetch<'a>,
}

pub struct Catalog<'a> {
    current: Definitions,
    /// Of the pass before this one.
    previous: Definitions,
    elsewhere: &'a Elsewhere<'a>,
    answers: Mutex<HashMap<Question, Vec<Option<Item>>>>,
}

impl Definition {
    /// The file from which kustomize made an entry of this ConfigMap.
    pub fn file_with(&self, text: &str) -> Option<Arc<File>> {
        self.data_files.iter().find(|file| file.content.bytes == text.as_bytes()).cloned()
    }
}

pub fn is_definition(item: &Item) -> bool {
    item.group() == FLUX_SOURCES || artifact::is_generator(item) || item.is("", "ConfigMap") || item.is("", "Secret")
}

impl Definitions {
    /// An ArtifactGenerator stands for each ExternalArtifact that it makes.
    pub fn add(&mut self, unit: &Unit, object: &Located) {
        if artifact::is_generator(&object.item) {
            for (name, _) in artifact::made_by(&object.item) {
                self.add_as(artifact::KIND, &name, unit, object);
            }
        } else {
            self.add_as(&object.item.kind, &object.item.name, unit, object);
        }
    }

    fn add_as(&mut self, kind: &str, name: &str, unit: &Unit, object: &Located) {
        let namespace = unit.namespace_of(&object.item).to_owned();
        let (cluster, folder) = (unit.placement.cluster.clone(), unit.placement.folder.clone());
        let data_files = unit.data_files.clone();
        let by_namespace = self.0.entry((kind.to_owned(), name.to_owned())).or_default();
        let copies = by_namespace.entry(namespace.clone()).or_default();
        if !copies.iter().any(|it| it.cluster == cluster && it.folder == folder && it.object.item == object.item) {
            copies.push(Arc::new(Definition { object: object.clone(), namespace, cluster, folder, data_files }));
        }
    }

    pub fn add_all(&mut self, unit: &Unit) {
        unit.objects.iter().filter(|object| is_definition(&object.item)).for_each(|object| self.add(unit, object));
    }

    fn candidates(&self, question: &Question) -> Vec<&Arc<Definition>> {
        let Some(by_namespace) = self.0.get(&(question.kind.clone(), question.name.clone())) else { return Vec::new() };
        match by_namespace.get(&question.namespace) {
            Some(copies) => copies.iter().collect(),
            None if question.takes_any_namespace => {
                let first = by_namespace.iter().min_by_key(|(namespace, _)| *namespace);
                first.into_iter().flat_map(|(_, copies)| copies).collect()
            }
            None => Vec::new(),
        }
    }

    /// The copy under the pointer's own top folder comes first.
    fn in_cluster(&self, question: &Question) -> Option<Arc<Definition>> {
        let mut candidates = self.candidates(question);
        candidates.retain(|it| it.cluster == question.cluster);
        candidates.iter().find(|it| it.folder == question.folder).or(candidates.first()).copied().cloned()
    }

    /// A definition counts only if all its copies agree. Copies that differ may belong to different clusters.
    fn agreed(&self, question: &Question) -> Option<Arc<Definition>> {
        let candidates = self.candidates(question);
        let first = candidates.first()?;
        candidates.iter().all(|it| it.object.item.text() == first.object.item.text()).then(|| Arc::clone(first))
    }
}

impl<'a> Catalog<'a> {
    pub fn new(previous: Definitions, elsewhere: &'a Elsewhere<'a>) -> Catalog<'a> {
        Catalog { current: Definitions::default(), previous, elsewhere, answers: Mutex::default() }
    }

    pub fn definitions(&mut self) -> &mut Definitions {
        &mut self.current
    }

    /// What `pointer`, an object of `unit`, refers to. An empty `namespace` is the pointer's own.
    pub fn get(
        &self,
        (unit, pointer): (&Unit, &Item),
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Option<Arc<Definition>> {
        let question = Question {
            kind: kind.to_owned(),
            namespace: crate::text::or_default(namespace, unit.namespace_of(pointer)).to_owned(),
            name: name.to_owned(),
            cluster: unit.placement.cluster.clone(),
            folder: unit.placement.folder.clone(),
            takes_any_namespace: namespace.is_empty()
                && (pointer.namespace.is_empty() || unit.placement.idle.is_some()),
        };
        let own = self.current.in_cluster(&question).or_else(|| self.previous.in_cluster(&question));
        let item = own.as_ref().map(|it| it.object.item.clone());
        let found = own.or_else(|| self.ask_elsewhere(&question));
        let mut answers = lock(&self.answers);
        let given = answers.entry(question).or_default();
        if !given.contains(&item) {
            given.push(item);
        }
        found
    }

    fn ask_elsewhere(&self, question: &Question) -> Option<Arc<Definition>> {
        if let Some(found) = (self.elsewhere.in_files)().agreed(question) {
            return Some(found);
        }
        let key = Kind::ConfigMap.key(&question.namespace, &question.name);
        let value = (question.kind == "ConfigMap").then(|| (self.elsewhere.fetch)(&key))??;
        let object = Located { item: Item::whole(&value), ..Located::whole_file(&File::empty(key.to_string())) };
        let (cluster, folder, data_files) = Default::default();
        Some(Arc::new(Definition { object, namespace: question.namespace.clone(), cluster, folder, data_files }))
    }

    /// Whether any lookup would now give another result.
    pub fn is_stale(&self) -> bool {
        lock(&self.answers).iter().any(|(question, given)| {
            let now = self.current.in_cluster(question).map(|it| it.object.item.clone());
            given.iter().any(|answer| *answer != now)
        })
    }

    /// The kind, namespace and name of all that was asked for.
    pub fn used(&self) -> HashSet<String> {
        let title = |question: &Question| {
            let found = self.current.in_cluster(question);
            let namespace = found.as_ref().map_or(&question.namespace, |it| &it.namespace);
            format!("{}/{namespace}/{}", question.kind, question.name)
        };
        lock(&self.answers).keys().map(title).collect()
    }

    pub fn into_definitions(self) -> Definitions {
        self.current
    }
}
