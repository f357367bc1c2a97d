//! Reads a kustomization that only lists resources, and perhaps sets their namespace, without starting kustomize.
//!
//! Most apps in a Flux repository are of this form, and starting a program for each would take most of a run's time.
//! Whenever kustomize might give anything but the files' own objects, it is asked.

use super::staged::{Part, Staged};
use crate::input::document::item::Item;
use crate::input::document::origin::Located;
use crate::json::Json;
use std::collections::HashSet;

/// The objects, and the number that were dropped. `None` means that kustomize must be run.
pub fn read(staged: &Staged) -> Option<(Vec<Located>, usize)> {
    let mut skipped = 0;
    let objects = objects_of(staged, &mut skipped, &mut HashSet::new())?;
    Some((objects, skipped))
}

fn objects_of<'a>(staged: &'a Staged, skipped: &mut usize, seen: &mut HashSet<&'a str>) -> Option<Vec<Located>> {
    let namespace = staged.plain_namespace.as_ref().filter(|_| seen.insert(&staged.name))?;
    let mut objects = Vec::new();
    for part in &staged.parts {
        match part {
            Part::Copy { file, .. } => {
                let parsed = file.content.objects();
                if parsed.error.is_some() || parsed.differs_in_kustomize {
                    return None;
                }
                *skipped += parsed.skipped;
                objects.extend(Located::all_in(file));
            }
            Part::Folder { staged, .. } => objects.extend(objects_of(staged, skipped, seen)?),
            Part::Chart { .. } => return None,
        }
    }
    if !namespace.is_empty() {
        for Located { item, .. } in &mut objects {
            *item = moved(item, namespace);
        }
    }
    // kustomize refuses two objects of one name.
    let mut names = HashSet::new();
    let is_new = |Located { item, .. }: &Located| {
        let namespace = if &*item.namespace == "default" { "".into() } else { item.namespace.clone() };
        names.insert((item.group().to_owned(), item.kind.clone(), namespace, item.name.clone()))
    };
    objects.iter().all(is_new).then_some(objects)
}

/// kustomize gives a namespace to every kind that it does not know to be cluster-scoped, and renames a Namespace.
fn moved(item: &Item, namespace: &str) -> Item {
    if item.is("", "Namespace") {
        let mut value = item.value();
        value.put("metadata.name", namespace);
        return Item::whole(&value);
    }
    let is_cluster_scoped = match item.group() {
        "" => matches!(&*item.kind, "Node" | "PersistentVolume"),
        "networking.k8s.io" => &*item.kind == "IngressClass",
        "rbac.authorization.k8s.io" => item.kind.starts_with("Cluster"),
        "storage.k8s.io" => &*item.kind != "CSIStorageCapacity",
        "admissionregistration.k8s.io" => item.kind.ends_with("WebhookConfiguration"),
        "apiregistration.k8s.io" | "scheduling.k8s.io" | "node.k8s.io" => true,
        _ => false,
    };
    if is_cluster_scoped { item.clone() } else { item.in_namespace(namespace) }
}
