//! YAML that kubectl reads, we read, and as the same values.

use crate::harness::process::Ran;
use crate::harness::*;
use serde_json::Value;

const SCALARS: [&str; 32] = [
    "plain",
    "'it''s'",
    r#""a\tb\u00e9\x41\/""#,
    "\"folded\n  line\"",
    "two words",
    "a#b",
    "a:b",
    "-a",
    "?a",
    "a,b",
    "yes",
    "No",
    "~",
    "010",
    "0x1F",
    "1_000",
    "1e3",
    ".5",
    "1:30",
    "2026-01-02",
    "!!str 7",
    "!custom text",
    "&name value",
    "é😀",
    "=",
    "|\n        kept\n\n",
    "|+\n        kept\n\n",
    ">-\n        folded\n        text",
    "|2\n          indented",
    "'a\n\n  b'",
    "a\n        b",
    "a\tb",
];

/// Each has `@` for the scalar, which is the value of an annotation.
const LAYOUTS: [&str; 12] = [
    "    annotations:\n      note: @\n",
    "    annotations:\n      note:\t@\t# comment\n",
    "    annotations:\n      note: @",
    "    annotations: {\n      note: @\n    }\n",
    "    annotations: {\nnote: @,\n}\n",
    "    annotations: {\"note\":@}\n",
    "    annotations:\n      ? note\n      : @\n",
    "    annotations:\n      note: first\n      note: @\n",
    "    annotations:\n      <<: {note: @}\n      other: kept\n",
    "    annotations: &map\n      note: @\n    labels: {}\n...\n",
    "    annotations:\n# comment\n\n      note:\n        @\n--- # next\n",
    "    annotations: !!map\n      \"note\" : @\n---\n---\n",
];

/// Without what depends on where in the file things are.
fn plan(file: &std::path::Path) -> Value {
    let mut plan = Ran::of(tsk8s("plan --offline -o json -f").arg(file)).json();
    plan["mistakes"] = plan["mistakes"].as_array().unwrap().iter().map(|mistake| mistake["message"].clone()).collect();
    plan.pointer_mut("/access/0/after/source").map(Value::take);
    plan
}

#[test]
fn a_file_plans_as_what_kubectl_makes_of_it() {
    let folder = tempfile::tempdir().unwrap();
    let (written, read) = (folder.path().join("written.yaml"), folder.path().join("read.json"));
    let start = "apiVersion: tailscale.com/v1alpha1\nkind: Recorder\nmetadata: {name: a}\nspec:\n  enableUI: on\n  statefulSet:\n";
    let every = std::env::var("TSK8S_SPELLING_STEP").map_or(5, |step| step.parse().unwrap());
    let all = LAYOUTS.iter().flat_map(|layout| SCALARS.map(|scalar| layout.replace('@', scalar)));
    let mut accepted = 0;
    for (index, spelling) in all.enumerate().step_by(every) {
        std::fs::write(
            &written,
            format!("{start}{spelling}").replace('\n', if index % 2 == 0 { "\n" } else { "\r\n" }),
        )
        .unwrap();
        let kubectl =
            Ran::of(tools::command("kubectl").args(["label", "--local", "-o", "json", "unused-", "-f"]).arg(&written));
        if kubectl.code == 0 {
            std::fs::write(&read, &kubectl.out[kubectl.out.find('{').unwrap()..]).unwrap();
            assert_eq!(plan(&written), plan(&read), "{spelling:?}");
            accepted += 1;
        }
    }
    assert!(accepted * every > 250, "kubectl read only {accepted}");
}
