//! `plan -f` on repositories as people keep them, with the real git, kustomize and Helm.

mod accounting;
mod approval;
mod argo;
mod backends;
mod behind;
mod charts;
mod controllers;
mod flux;
mod gateways;
mod kustomize;
mod live;
mod own_gateway;
mod policy;
mod privacy;
mod properties;
#[cfg(target_os = "linux")]
mod remote;
#[cfg(target_os = "linux")]
mod traefik;

use crate::harness::process::Ran;
use crate::harness::*;
use serde_json::{Value, json};
use std::path::PathBuf;

const URL: &str = "https://git.example.com/shop/deploy.git";
/// In place of a file's text, for a change that deletes it.
const GONE: &str = "(gone)";
const WEB: &str = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {type: LoadBalancer, loadBalancerClass: tailscale, ports: [{port: 80}]}\n";
const AGAINST_HEAD: &str = "-f . --base git:HEAD";

type Files<'a> = &'a [(&'a str, &'a dyn ToString)];

/// A git work tree, in a folder that also has room for what is outside it.
struct Repo(tempfile::TempDir);

impl Repo {
    fn new<const N: usize>(files: [(&str, &dyn ToString); N]) -> Repo {
        let repo = Repo(tempfile::tempdir().unwrap());
        std::fs::create_dir(repo.path("")).unwrap();
        repo.git("init --quiet");
        repo.write_all(&files);
        repo
    }

    /// With a remote, and with the files committed.
    fn committed(files: Files) -> Repo {
        let repo = Repo::new([]);
        repo.git(&format!("remote add origin {URL}"));
        repo.write_all(files);
        repo.commit();
        repo
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("repo").join(name)
    }

    fn write(&self, name: &str, text: impl ToString) {
        if text.to_string() == GONE {
            return std::fs::remove_file(self.path(name)).unwrap();
        }
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text.to_string()).unwrap();
    }

    fn write_all(&self, files: Files) {
        files.iter().for_each(|(name, text)| self.write(name, text.to_string()));
    }

    fn git(&self, arguments: &str) -> String {
        let mut git = tools::command("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]);
        git.args(["-c", "protocol.file.allow=always"]);
        Ran::of(git.args(arguments.split(' ')).current_dir(self.path(""))).succeeded().out
    }

    fn commit(&self) {
        self.git("add --all");
        self.git("commit --quiet --allow-empty --message change");
    }

    fn undo(&self) {
        self.git("reset --quiet --hard");
        self.git("clean --quiet --force -d");
    }

    fn command(&self, arguments: &str) -> std::process::Command {
        let mut command = tsk8s(&format!("plan --offline {arguments}"));
        command.current_dir(self.path(""));
        command
    }

    fn plan(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    fn access(&self, arguments: &str) -> Ran {
        Ran::of(tsk8s(&format!("access --offline -f . {arguments}")).current_dir(self.path("")))
    }

    #[track_caller]
    fn summary(&self, arguments: &str) -> String {
        summary_of(&self.plan(&format!("{arguments} -o json")).succeeded().json())
    }

    /// The summary of a pull request that makes these changes, which are then undone.
    #[track_caller]
    fn review(&self, changes: Files) -> String {
        self.review_with("", changes)
    }

    #[track_caller]
    fn review_with(&self, flags: &str, changes: Files) -> String {
        self.write_all(changes);
        let summary = self.summary(&format!("{AGAINST_HEAD} {flags}"));
        self.undo();
        summary
    }
}

/// Each access change as its action, resource and name, with its cluster and whether it is idle; then the marks.
fn summary_of(plan: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |change: &Value| {
        let exposure = if change["after"].is_null() { &change["before"] } else { &change["after"] };
        let mut words = [&change["action"], &exposure["resource"], &exposure["name"]].map(text).join(" ");
        match exposure["cluster"].as_str() {
            _ if exposure["applied"] == false => words += " (idle)",
            Some(cluster) => words += &format!(" in {cluster}"),
            None => {}
        }
        words
    };
    let marks = Vec::from_iter(plan["marks"].as_array().unwrap().iter().map(text)).join(",");
    Vec::from_iter(plan["access"].as_array().unwrap().iter().map(line).chain([format!("[{marks}]")])).join("; ")
}

fn object(api_version: &str, kind: &str, namespace: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

/// Several objects in one file.
fn together(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{object}\n")).collect()
}

/// An Ingress of ours that names no namespace.
fn site(name: &str, is_public: bool) -> Value {
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let spec = json!({"ingressClassName": "tailscale", "tls": [{"hosts": [name]}], "defaultBackend": backend});
    let metadata = json!({"name": name, "annotations": {"tailscale.com/funnel": is_public.to_string()}});
    json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": metadata, "spec": spec})
}

fn config_map(namespace: &str, name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace}, "data": data})
}

fn secret(namespace: &str, name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "namespace": namespace}, "stringData": data})
}

/// A Flux Kustomization, which prunes and is of this repository unless `spec` says otherwise.
pub fn flux(name: &str, mut spec: Value) -> Value {
    let fields = spec.as_object_mut().unwrap();
    fields.entry("sourceRef").or_insert(json!({"kind": "GitRepository", "name": "flux-system"}));
    fields.entry("prune").or_insert(true.into());
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux-system", name, spec)
}

fn flux_source(kind: &str, name: &str, spec: Value) -> Value {
    object("source.toolkit.fluxcd.io/v1", kind, "flux-system", name, spec)
}

fn helm_release(name: &str, spec: Value) -> Value {
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "shop", name, spec)
}

/// The `chart` of a HelmRelease.
fn chart_from(kind: &str, source: &str, chart: &str) -> Value {
    json!({"spec": {"chart": chart, "sourceRef": {"kind": kind, "name": source, "namespace": "flux-system"}}})
}

/// The spec of an Application that prunes, for a source of this repository unless it names another.
fn application_spec(mut source: Value) -> Value {
    source.as_object_mut().unwrap().entry("repoURL").or_insert(URL.into());
    let destination = json!({"server": "https://kubernetes.default.svc", "namespace": "shop"});
    json!({"source": source, "destination": destination, "syncPolicy": {"automated": {"prune": true}}})
}

fn application(name: &str, source: Value) -> Value {
    object("argoproj.io/v1alpha1", "Application", "argocd", name, application_spec(source))
}

/// The values that make the chart of [`write_chart`] give an Ingress.
fn chart_values(is_public: bool) -> Value {
    json!({"class": "tailscale", "annotations": {"tailscale.com/funnel": is_public.to_string()}})
}

/// Nothing in it names Tailscale: its values decide.
fn write_chart(repo: &Repo, folder: &str) {
    repo.write(&format!("{folder}/Chart.yaml"), "apiVersion: v2\nname: web\nversion: 1.0.0\n");
    repo.write(&format!("{folder}/values.yaml"), "annotations: {}\n");
    let template = "\
apiVersion: v1
kind: Service
metadata: {name: web, annotations: {image: {{ .Values.image | default \"web:1\" | quote }}}}
spec: {ports: [{port: 80}]}
{{- if and .Values.class (.Capabilities.APIVersions.Has \"networking.k8s.io/v1/Ingress\") }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: {{ .Release.Name }}, annotations: {{ toJson .Values.annotations }}}
spec:
  ingressClassName: {{ .Values.class }}
  tls: [{hosts: [{{ tpl (.Values.host | default .Release.Name) . | quote }}]}]
  defaultBackend: {service: {name: web, port: {number: 80}}}
{{- end }}
";
    repo.write(&format!("{folder}/templates/all.yaml"), template);
}
