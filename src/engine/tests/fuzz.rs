//! Seeded mutation fuzzing of everything that reads others' data. `TSK8S_FUZZ_ROUNDS` makes it longer.

use super::fakes::proxy::{encoded, entry};
use super::*;
use crate::input::{self, Manifests};
use fastrand::Rng;

const SPLICES: [&str; 30] = [
    "{",
    "}",
    "[",
    "]",
    ":",
    ": ",
    "\n",
    "\n  ",
    "- ",
    "---\n",
    "&a ",
    "*a",
    "<<: ",
    "\"",
    "'",
    "|\n",
    "!!binary ",
    "null",
    "true",
    "-1",
    "1e999",
    "99999999999999999999",
    "é",
    "\u{2028}",
    "\u{feff}",
    "\0",
    "\t",
    ".",
    "/",
    "\u{f8f0}unknown\u{f8f0}",
];

fn rounds() -> impl Iterator<Item = (u64, Rng)> {
    (0..std::env::var("TSK8S_FUZZ_ROUNDS").map_or(150, |it| it.parse().unwrap()))
        .map(|seed| (seed, Rng::with_seed(seed)))
}

fn mangled_text(text: &str, rng: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..4) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary((start + rng.usize(..3).pow(4)).min(text.len()));
        text.replace_range(start..end, if rng.u8(..4) == 0 { "" } else { SPLICES[rng.usize(..SPLICES.len())] });
    }
    text
}

/// Puts a value of another type somewhere, which text mutations seldom manage while staying parsable.
fn mangle_value(value: &mut Value, rng: &mut Rng) {
    let mut inner: Vec<&mut Value> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    if !inner.is_empty() && rng.u8(..6) > 0 {
        let index = rng.usize(..inner.len());
        return mangle_value(inner[index], rng);
    }
    let text = json!(mangled_text(value.text(""), rng));
    *value = rng
        .choice([
            json!(null),
            json!(true),
            json!(-1),
            json!(u64::MAX),
            json!(""),
            json!([]),
            json!({}),
            json!([[1], "x", null]),
            json!({"0": 1}),
            text.clone(),
            text,
        ])
        .unwrap();
}

fn mangled(text: &str, rng: &mut Rng) -> String {
    match serde_json::from_str::<Value>(text) {
        Ok(mut value) if rng.bool() => {
            mangle_value(&mut value, rng);
            value.to_string()
        }
        _ => mangled_text(text, rng),
    }
}

fn populated() -> Lab {
    let lab = Lab::new();
    EXAMPLES.iter().for_each(|file| lab.add_yaml(&example(file)));
    lab.settle();
    lab
}

#[test]
fn the_manifest_reader_never_panics() {
    let lab = populated();
    let settled = block_on(lab.observe());
    for (seed, mut rng) in rounds() {
        let text = example(EXAMPLES[rng.usize(..EXAMPLES.len())]);
        let text = if rng.bool() { mangled_text(&text, &mut rng) } else { tree_mangled(&text, &mut rng) };
        let (manifests, mut world) = (Manifests::from_text(&text), settled.clone());
        let laid = input::lay(&mut world, &manifests, &Default::default());
        for diagnostic in manifests.diagnostics.iter().chain(&laid) {
            assert!(!render::diagnostics::shown(diagnostic, false).contains(['\0', '\u{2028}']), "seed {seed}");
        }
        let plan = block_on(preview(&mut world, &lab.options, Some(&lab.memory)));
        assert!(!plan.did_not_converge, "seed {seed}:\n{text}");
    }
}

fn tree_mangled(text: &str, rng: &mut Rng) -> String {
    let mut documents: Vec<Value> = input::tree::parse(text).0.into_iter().map(|document| document.value).collect();
    let index = rng.usize(..documents.len());
    mangle_value(&mut documents[index][if rng.u8(..4) == 0 { "metadata" } else { "spec" }], rng);
    crate::yaml::stream(&documents)
}

/// Plans a settled cluster in which one entry, among those that `choose` accepts, is damaged.
fn fuzz_entries(choose: impl Fn(&str) -> bool) {
    let lab = populated();
    let mut targets = Vec::new();
    for (key, object) in
        lab.memory.objects.borrow().iter().filter(|(key, _)| matches!(key.kind, Kind::Secret | Kind::ConfigMap))
    {
        for section in ["data", "binaryData"] {
            targets.extend(
                object
                    .pairs(section)
                    .filter(|(name, _)| choose(name))
                    .map(|(name, _)| (key.clone(), section, name.clone())),
            );
        }
    }
    for (seed, mut rng) in rounds() {
        let (key, section, name) = rng.choice(&targets).unwrap();
        let before = lab.memory.objects.borrow()[key].clone();
        let damaged = match key.kind == Kind::ConfigMap && *section == "data" {
            true => json!(mangled(before[section][name].text(""), &mut rng)),
            false => encoded(&mangled(&entry(&before, name).unwrap(), &mut rng)),
        };
        lab.memory.edit(key, &json!({*section: {name: damaged}}));
        let plan = lab.plan();
        let text = text_of(&plan);
        assert!(!plan.did_not_converge && !text.contains("privkey"), "seed {seed}: {key} {name}\n{text}");
        lab.memory.edit(key, &json!({*section: before[section]}));
    }
}

#[test]
fn a_damaged_state_secret_never_panics_or_leaks() {
    fuzz_entries(|name| {
        name.contains("profile") || name.starts_with("device_") || name.contains("gress-") || name == "https_endpoint"
    });
}

#[test]
fn a_damaged_config_or_ledger_never_panics() {
    fuzz_entries(|name| {
        name.ends_with("json")
            || ["serve-config", "egress-services", "devices", "services", "tags", "domains"].contains(&name)
    });
}

#[test]
fn a_damaged_owner_annotation_never_panics_or_costs_a_service() {
    let lab = populated();
    let services = lab.tailnet().services.clone();
    for (seed, mut rng) in rounds() {
        let (name, service) = rng.choice(&services).unwrap();
        let owners = mangled(service["annotations"]["tailscale.com/owner-references"].text(""), &mut rng);
        lab.tailnet().services.get_mut(name).unwrap()["annotations"]["tailscale.com/owner-references"] =
            owners.as_str().into();
        let plan = lab.plan();
        let text = text_of(&plan);
        assert!(!plan.did_not_converge && !text.contains("- delete "), "seed {seed}: {owners}\n{text}");
        lab.tailnet().services.clone_from(&services);
    }
}

#[test]
fn no_gateway_or_route_causes_a_panic_or_stops_another_route() {
    let text = [
        example("gateway/gateway").replace("edge", "other"),
        example("gateway/routes"),
        super::pinned::case("every-filter"),
    ]
    .join("---\n");
    let lab = Lab::with_edge([gateways::class("tsk8s", "tsk8s/gateway"), gateways::route("shop", "web")]);
    let settled = block_on(lab.observe());
    for (seed, mut rng) in rounds() {
        let (manifests, mut world) = (Manifests::from_text(&tree_mangled(&text, &mut rng)), settled.clone());
        input::lay(&mut world, &manifests, &Default::default());
        let plan = block_on(preview(&mut world, &lab.options, Some(&lab.memory)));
        assert!(!plan.did_not_converge, "seed {seed}");
        assert_eq!(plan.resources[&key("HTTPRoute/shop/web")].state, ResourceState::Ready, "seed {seed}");
    }
}
