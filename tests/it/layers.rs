//! Keeps the layers of `src/` as `docs/architecture.md` describes them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use syn::visit::{self, Visit};

/// Each top-level module may use only those before it.
#[rustfmt::skip]
const LAYERS: &[&str] = &[
    "json", "text", "time", "tls", "yaml", "logging", "metrics", "api_error",
    "api", "shutdown", "settings", "world", "gateway_api", "workloads", "reconcilers", "plan", "policy", "access",
    "cluster", "tailscale", "data_paths", "engine", "install", "input", "render", "compare", "commands", "cli",
];
const PURE: &[&str] =
    &["api", "world", "workloads", "reconcilers", "plan", "gateway_api", "policy", "access", "install"];
const INPUT_AND_OUTPUT: &[&str] = &["tokio", "reqwest", "hyper", "std::fs", "std::io", "std::process", "std::env"];

/// A path such as `plan::rollout::Stage`, with no leading `crate`.
type Name = Vec<String>;

/// What one file refers to, outside its tests.
#[derive(Default)]
struct Module {
    name: Name,
    submodules: BTreeSet<String>,
    /// As they are written.
    uses: Vec<Name>,
    reexports: Vec<Name>,
}

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    let is_cfg_test = |list: &syn::MetaList| list.path.is_ident("cfg") && list.tokens.to_string() == "test";
    attributes.iter().any(|attribute| attribute.meta.require_list().is_ok_and(is_cfg_test))
}

fn flattened(prefix: &[String], tree: &syn::UseTree) -> Vec<Name> {
    let with = |ident: &syn::Ident| [prefix, &[ident.to_string()]].concat();
    match tree {
        syn::UseTree::Path(path) => flattened(&with(&path.ident), &path.tree),
        syn::UseTree::Name(name) => vec![with(&name.ident)],
        syn::UseTree::Rename(rename) => vec![with(&rename.ident)],
        syn::UseTree::Glob(_) => vec![prefix.to_vec()],
        syn::UseTree::Group(group) => group.items.iter().flat_map(|tree| flattened(prefix, tree)).collect(),
    }
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if !is_for_tests(&item.attrs) {
            self.submodules.insert(item.ident.to_string());
        }
    }

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        if !is_for_tests(&item.attrs) {
            visit::visit_item_fn(self, item);
        }
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        if !is_for_tests(&item.attrs) {
            visit::visit_impl_item_fn(self, item);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let list = if matches!(item.vis, syn::Visibility::Inherited) { &mut self.uses } else { &mut self.reexports };
        if !is_for_tests(&item.attrs) {
            list.extend(flattened(&[], &item.tree));
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.uses.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}

impl Module {
    /// `None` for a path that leads out of the crate, or that starts at an imported name.
    fn absolute(&self, written: &[String]) -> Option<Name> {
        let parents = written.iter().take_while(|segment| *segment == "super").count();
        match written[0].as_str() {
            "crate" => Some(written[1..].to_vec()),
            "super" => Some([&self.name[..self.name.len() - parents], &written[parents..]].concat()),
            first if self.submodules.contains(first) => Some([&self.name, written].concat()),
            _ => None,
        }
    }
}

struct Crate(BTreeMap<Name, Module>);

impl Crate {
    fn read() -> Crate {
        let mut source = Crate(BTreeMap::new());
        source.add(Name::new(), &Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lib.rs"));
        source
    }

    fn add(&mut self, name: Name, file: &Path) {
        let mut module = Module { name: name.clone(), ..Module::default() };
        module.visit_file(&syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap());
        for submodule in &module.submodules {
            let candidates = [format!("{submodule}.rs"), format!("{submodule}/mod.rs")];
            if let Some(file) = candidates.iter().map(|it| file.with_file_name(it)).find(|it| it.exists()) {
                self.add([&name[..], std::slice::from_ref(submodule)].concat(), &file);
            }
        }
        self.0.insert(name, module);
    }

    /// The module that defines an item, however many others re-export it.
    fn home_of(&self, item: &[String]) -> &Name {
        let module = (0..=item.len()).rev().find_map(|length| self.0.get(&item[..length])).unwrap();
        let reexport = module.reexports.iter().find(|it| it.last() == item.get(module.name.len()));
        match reexport.and_then(|it| module.absolute(it)) {
            Some(original) => self.home_of(&original),
            None => &module.name,
        }
    }

    fn imports_of(&self, module: &Module) -> BTreeSet<&Name> {
        let items = module.uses.iter().filter_map(|written| module.absolute(written));
        items.map(|item| self.home_of(&item)).filter(|home| **home != module.name).collect()
    }

    fn below_the_root(&self) -> impl Iterator<Item = &Module> {
        self.0.values().filter(|module| !module.name.is_empty())
    }
}

#[test]
fn each_folder_uses_only_the_layers_below_it() {
    let source = Crate::read();
    let layer = |name: &Name| LAYERS.iter().position(|it| *it == name[0]).expect("every module is in LAYERS");
    let mut upwards = Vec::new();
    for module in source.below_the_root() {
        let above = source.imports_of(module).into_iter().filter(|used| layer(used) > layer(&module.name));
        upwards.extend(above.map(|used| format!("{} uses {}", module.name.join("/"), used.join("/"))));
    }
    assert!(source.0.len() > 300, "only {} modules were found", source.0.len());
    assert_eq!(upwards, [""; 0]);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let source = Crate::read();
    let mut left = BTreeMap::from_iter(source.0.values().map(|module| (&module.name, source.imports_of(module))));
    // A file that imports none of those left, or that none of them imports, is in no circle.
    loop {
        let names = BTreeSet::from_iter(left.keys().copied());
        let imported = BTreeSet::from_iter(left.values().flatten().copied());
        left.retain(|name, imports| !imports.is_disjoint(&names) && imported.contains(name));
        if left.len() == names.len() {
            break;
        }
    }
    assert_eq!(Vec::from_iter(left.keys().map(|name| name.join("/"))), [""; 0]);
}

#[test]
fn the_pure_layers_do_no_input_or_output_and_only_commands_use_anyhow() {
    let mut offences = Vec::new();
    for module in Crate::read().below_the_root() {
        let layer = module.name[0].as_str();
        let mut forbidden = if PURE.contains(&layer) { INPUT_AND_OUTPUT.to_vec() } else { Vec::new() };
        if !["commands", "cli"].contains(&layer) {
            forbidden.push("anyhow");
        }
        for used in module.uses.iter().map(|used| used.join("::")) {
            if forbidden.iter().any(|prefix| used.starts_with(prefix)) {
                offences.push(format!("{} uses {used}", module.name.join("/")));
            }
        }
    }
    assert_eq!(offences, [""; 0]);
}
