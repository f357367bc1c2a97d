//! Runs `helm template`.

use super::chart::Body;
use super::operator;
use super::process::{self, BuildError};
use super::release::{Parameter, Release};
use super::scratch::Scratch;
use crate::api::Kind;
use crate::text::or_default;
use std::path::Path;
use std::process::Command;

/// Fixed, so that a result does not depend on how Helm was built.
const KUBE_VERSION: &str = "1.34.0";
/// Charts check for these before they create a route or an Ingress. Without a cluster, Helm lists no kinds and no
/// custom resources.
const API_VERSIONS: [&str; 13] = [
    "networking.k8s.io/v1/Ingress",
    "networking.k8s.io/v1/IngressClass",
    "gateway.networking.k8s.io/v1",
    "gateway.networking.k8s.io/v1/Gateway",
    "gateway.networking.k8s.io/v1/HTTPRoute",
    "gateway.networking.k8s.io/v1/GRPCRoute",
    "monitoring.coreos.com/v1",
    "monitoring.coreos.com/v1/ServiceMonitor",
    "monitoring.coreos.com/v1/PodMonitor",
    "monitoring.coreos.com/v1/PrometheusRule",
    "cert-manager.io/v1",
    "traefik.io/v1alpha1",
    "tailscale.com/v1alpha1",
];

/// Helm with no plugin, no cluster and none of the user's settings.
pub fn command(program: &Path, scratch: &Scratch) -> Command {
    let mut helm = process::isolated(program);
    helm.current_dir(scratch.path()).env("KUBECONFIG", "/dev/null").env("TMPDIR", scratch.path());
    for variable in ["HOME", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"] {
        helm.env(variable, scratch.path());
    }
    helm.env("HELM_PLUGINS", scratch.path().join("no-plugins"));
    helm
}

pub struct Rendered {
    pub text: String,
    /// The paths of values that are unresolved variables and that do not appear in the output. The chart may have
    /// branched on them.
    pub unseen_variables: Vec<(String, String)>,
}

pub fn render(program: Option<&Path>, release: &Release) -> Result<Rendered, BuildError> {
    let values = release.all_values();
    if let Body::Operator(operator) = &release.chart.body {
        let text = crate::yaml::stream(&operator.render(&release.namespace, &values));
        return Ok(Rendered { text, unseen_variables: Vec::new() });
    }
    let scratch = Scratch::new()?;
    let mut helm = command(program.ok_or(BuildError::NoProgram("helm"))?, &scratch);
    let chart = release.chart.on_disk()?;
    // A schema can refer to any URL or file, which Helm would then read.
    helm.args(["template", "--skip-schema-validation", "--skip-tests", "--values"]);
    helm.arg(scratch.write("values.json", release.values.to_string().as_bytes())?);
    helm.arg(format!("--namespace={}", release.namespace));
    helm.arg(format!("--kube-version={}", or_default(&release.kube_version, KUBE_VERSION)));
    let ours = Kind::custom().map(|kind| format!("{}/{kind}", kind.api_version()));
    for version in API_VERSIONS.map(String::from).into_iter().chain(ours).chain(release.api_versions.iter().cloned()) {
        helm.arg(format!("--api-versions={version}"));
    }
    helm.args(release.parameters.iter().map(flag));
    // Helm applies whatever is in `crds/`, be it a CRD or not.
    helm.args((!release.skips_crds).then_some("--include-crds")).args(release.skips_hooks.then_some("--no-hooks"));
    helm.arg("--").arg(&release.name).arg(&chart);
    let output = process::run(&mut helm).map_err(|error| error.explained(|complaints| reason(complaints, &chart)))?;
    let text = String::from_utf8_lossy(&output).into_owned();
    let is_shown = |variable: &str| text.contains(variable) || text.contains(&crate::api::encode_entry(variable));
    let unseen = super::values::lone_variables(&values).into_iter().filter(|(_, variable)| !is_shown(variable));
    let unseen_variables = unseen.map(|(path, variable)| (path, variable.to_owned())).collect();
    Ok(Rendered { text: operator::finish_dependencies(text), unseen_variables })
}

/// A comma separates two settings, unless it is in a list or already escaped.
fn flag(Parameter { name, value, is_text }: &Parameter) -> String {
    let is_list = value.starts_with('{') && value.ends_with('}');
    let value = if is_list { value.clone() } else { value.replace(r"\,", ",").replace(',', r"\,") };
    format!("--set{}={name}={value}", if *is_text { "-string" } else { "" })
}

pub fn reason(complaints: &str, copy: &Path) -> String {
    if complaints.contains("unknown flag") {
        return "this Helm is too old; install 3.16 or later".into();
    }
    let error = complaints.split_once("Error: ").map_or(complaints, |(_, error)| error);
    let error = error.split("Use --debug").next().unwrap_or_default().replace(&format!("{}/", copy.display()), "");
    let words = Vec::from_iter(error.split_whitespace()).join(" ");
    // Nested templates come first, and the cause last.
    match words.len().checked_sub(300) {
        Some(extra @ 100..) => {
            format!("{} … {}", crate::text::cut(&words, 90), &words[words.ceil_char_boundary(extra)..])
        }
        _ => words,
    }
}
