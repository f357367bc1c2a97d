//! What is read of the Pods that a workload makes, and which workloads a selector matches.

use crate::json::{Json, as_text};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

pub const TRAEFIK: &str = "traefik";
pub const INGRESS_NGINX: &str = "ingress-nginx";

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Pods {
    pub(super) labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) program: Option<Program>,
}

/// An ingress controller whose flags tsk8s knows.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Program {
    pub name: String,
    /// By their names in lower case. Only those that choose routes or ports, since others may hold a secret.
    pub flags: BTreeMap<String, String>,
    pub named_ports: BTreeMap<String, i64>,
}

impl Pods {
    pub fn of(workload: &Value) -> Pods {
        let template = match workload.text("kind") {
            "Pod" => workload,
            "CronJob" => workload.at("spec.jobTemplate.spec.template"),
            _ => workload.at("spec.template"),
        };
        Pods {
            labels: template.pairs("metadata.labels").map(|(name, value)| (name.clone(), as_text(value))).collect(),
            program: template.items("spec.containers").iter().find_map(Program::of),
        }
    }
}

impl Program {
    fn of(container: &Value) -> Option<Program> {
        let image = container.text("image").split('@').next().unwrap_or_default();
        let repository = image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(image, |(name, _)| name);
        let name = if repository.ends_with(TRAEFIK) {
            TRAEFIK
        } else if repository.contains("ingress-nginx/controller") || repository.ends_with("nginx-ingress-controller") {
            INGRESS_NGINX
        } else {
            return None;
        };
        let mut program = Program { name: name.into(), ..Program::default() };
        let words = Vec::from_iter(container.texts("command").chain(container.texts("args")));
        for (place, word) in words.iter().enumerate() {
            let Some(flag) = word.strip_prefix("--") else { continue };
            let next = words.get(place + 1).filter(|next| !next.starts_with('-'));
            let (flag, value) = flag.split_once('=').unwrap_or((flag, next.unwrap_or(&"true")));
            program.add_flag(&flag.to_lowercase(), value);
        }
        for port in container.items("ports") {
            program.named_ports.extend(port["containerPort"].as_i64().map(|it| (port.text("name").to_owned(), it)));
        }
        Some(program)
    }

    fn add_flag(&mut self, flag: &str, value: &str) {
        let parts = Vec::from_iter(flag.split('.'));
        // Any option of one of Traefik's providers turns that provider on.
        if let ["providers", provider, _, ..] = parts[..] {
            self.flags.entry(format!("providers.{provider}")).or_insert_with(|| "true".into());
        }
        let is_read = matches!(
            parts[..],
            ["providers", _]
                | ["providers", _, "ingressclass" | "namespaces"]
                | ["entrypoints", _, "address" | "asdefault"]
                | ["controller-class" | "ingress-class" | "watch-ingress-without-class" | "watch-namespace"]
        );
        if is_read {
            self.flags.insert(flag.to_owned(), value.to_owned());
        }
    }
}
