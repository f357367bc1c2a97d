//! Seeded repositories, on which no shortcut may change a result.

use super::*;
use fastrand::Rng;

const APPS: usize = 3;

/// Rewrites one input of one app, in a way that often changes an exposure.
fn edit(repo: &Repo, rng: &mut Rng, app: usize, part: usize) {
    let (name, is_public) = (format!("app{app}"), rng.bool());
    let write = |file: &str, text: &dyn ToString| repo.write(&format!("apps/{name}/{file}"), text.to_string());
    match part {
        0 => write("site.yaml", &site(&name, is_public)),
        1 => write("values.yaml", &chart_values(is_public)),
        2 => {
            let hostname = format!("{name}-${{ZONE}}{}", rng.u8(..2));
            write(
                "patch.yaml",
                &json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "lb", "annotations": {"tailscale.com/hostname": hostname}}}),
            );
        }
        3 => {
            let chart = chart_from("GitRepository", "flux-system", "./charts/web");
            let spec = json!({"chart": chart, "valuesFrom": [{"kind": "ConfigMap", "name": "values"}], "values": {"host": format!("{name}-{}", rng.u8(..2))}});
            write("release.yaml", &helm_release(&format!("chart-{name}"), spec));
        }
        4 => {
            let generator =
                json!({"name": "values", "files": ["values.yaml"], "options": {"disableNameSuffixHash": true}});
            let patches = if rng.bool() { json!([{"path": "patch.yaml"}]) } else { json!([]) };
            let resources = ["site.yaml", "release.yaml", "../../shared"];
            write(
                "kustomization.yaml",
                &json!({"resources": resources, "patches": patches, "configMapGenerator": [generator]}),
            );
        }
        5 => {
            let spec = json!({"path": format!("./apps/{name}"), "targetNamespace": name, "postBuild": {"substitute": {"ZONE": rng.choice(["a", "b"])}}});
            repo.write(&format!("clusters/prod/{name}.yaml"), flux(&name, spec));
        }
        6 => repo
            .write("shared/lb.yaml", WEB.replace("name: web", "name: lb").replace("80", &rng.u8(80..82).to_string())),
        _ => repo.write(
            "charts/web/values.yaml",
            json!({"annotations": {"tailscale.com/tags": rng.choice(["tag:a", "tag:b"])}}),
        ),
    }
}

#[test]
#[ignore = "needs helm; .ci/run runs it"]
fn the_cache_never_changes_a_result() {
    const PARTS: usize = 8;
    let (mut rng, cache) = (Rng::with_seed(1), tempfile::tempdir().unwrap());
    let repo = Repo::committed(&[("shared/kustomization.yaml", &"resources: [lb.yaml]")]);
    write_chart(&repo, "charts/web");
    (0..APPS * PARTS).for_each(|index| edit(&repo, &mut rng, index / PARTS, index % PARTS));
    let mut changing = 0;
    for round in 0..3 * PARTS {
        repo.commit();
        let app = rng.usize(..APPS);
        edit(&repo, &mut rng, app, round % PARTS);
        // Now and then an entry is damaged, as by a full disk.
        let entries = Vec::from_iter(std::fs::read_dir(cache.path().join("tsk8s")).into_iter().flatten().flatten());
        if let Some(entry) = rng.choice(entries).filter(|_| round % 4 == 0) {
            std::fs::OpenOptions::new().write(true).open(entry.path()).unwrap().set_len(rng.u64(..100)).unwrap();
        }
        let mut command = repo.command(&format!("{AGAINST_HEAD} -o json"));
        let without = Ran::of(&mut command).succeeded().json();
        assert_eq!(Ran::of(command.env("XDG_CACHE_HOME", cache.path())).succeeded().json(), without, "round {round}");
        assert_eq!(without["unread"], json!([]), "round {round}");
        changing += usize::from(without["access"] != json!([]));
    }
    assert!(changing >= PARTS, "only {changing} rounds changed an exposure");
    assert!(std::fs::read_dir(cache.path().join("tsk8s")).unwrap().count() > 2 * APPS);
}

/// A Service in the many ways of writing one, some of which kubectl and kustomize read differently.
fn odd_service(rng: &mut Rng) -> String {
    let name = rng.choice(["a", "b", "c", "d", "e", "f", "g", "h"]).unwrap();
    let mut pick =
        |usual: &'static str, odd: &[&'static str]| if rng.u8(..5) == 0 { odd[rng.usize(..odd.len())] } else { usual };
    format!(
        "---\napiVersion: v1\nkind: Service\nmetadata:\n  name: {name}\n{}  annotations:\n    tailscale.com/expose: {}\n{}spec:\n  selector: {}\n  ports: [{{port: {}}}]\n",
        pick("", &["  namespace: own\n", "  namespace: default\n"]),
        pick("'true'", &["true", "yes", "\"true\"", "!!str true"]),
        pick(
            "",
            &[
                "    config.kubernetes.io/local-config: 'true'\n",
                "    tailscale.com/hostname: 2026-01-02\n",
                "    tailscale.com/hostname: &a x\n"
            ]
        ),
        pick("{app: web}", &["{app: on}", "{app: a, app: b}", "{<<: {app: merged}}", "null"]),
        pick("80", &["010", "0x50", "8_0", "80.0"]),
    )
}

#[test]
fn a_plain_list_of_resources_reads_as_kustomize_builds_it() {
    let mut rng = Rng::with_seed(1);
    for round in 0..25 {
        let repo = Repo::new([("inner/b.yaml", &odd_service(&mut rng)), ("outer/a.yaml", &odd_service(&mut rng))]);
        let mut namespace = || rng.choice(["", "namespace: one", "namespace: two"]).unwrap();
        repo.write("inner/kustomization.yaml", format!("resources: [b.yaml]\n{}", namespace()));
        let outer = format!("resources: [a.yaml, ../inner]\n{}\n", namespace());
        // A field that changes nothing leaves the building to kustomize.
        let [plain, built] = ["", "namePrefix: ''"].map(|more| {
            repo.write("outer/kustomization.yaml", format!("{outer}{more}"));
            let plan = repo.plan("-k outer -o json").json();
            [plan["access"].clone(), plan["marks"].clone(), plan["errors"].clone()]
        });
        assert_eq!(plain, built, "round {round}");
    }
}
