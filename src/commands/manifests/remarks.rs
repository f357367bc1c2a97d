//! What the reader of the manifests should know before applying them.

use super::found::Found;
use crate::api::{Kind, Object};
use crate::install::{Install, Mode, NAME, PROXY_NAME, typed};
use crate::json::{Json, is_blank, to_value};
use crate::settings::{Note, ProxyMode};
use crate::text::listed;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::batch::v1::CronJob;
use serde_json::Value;

pub fn about(install: &Install, found: &Found) -> Vec<String> {
    if install.mode == Mode::Ci {
        return Vec::new();
    }
    let is_worth_telling = |note: &&Note| matches!(note, Note::NotCopied(_) | Note::LeftBehind(_));
    let mut remarks = Vec::from_iter(install.settings.notes.iter().filter(is_worth_telling).map(Note::to_string));
    if !found.is_read() && !install.stored.is_empty() {
        let fix = "use --from-cluster to change an installation";
        remarks.push(format!("no cluster was read, so ConfigMap tsk8s has only the settings given here; {fix}"));
    }
    if let Some(release) = install.present.helm_release() {
        remarks.push(format!("Helm release {release} installed tsk8s, and would undo this; change its values instead"));
    } else if !install.keeps_present && install.inherited.is_none() && found.has_settings() {
        let others = "--from-cluster also keeps its mode, image and Pod, and --offline reads nothing";
        remarks.push(format!("this keeps the settings of the installation at {}; {others}", found.server));
    }
    let mut left = install.inherited.iter().flat_map(|official| official.left.clone()).collect::<Vec<_>>();
    let sources = found.official.iter().filter(|_| install.inherited.is_some());
    for source in sources.chain(found.workloads.iter().filter(|_| install.keeps_present)) {
        let fields = unknown_fields(source).into_iter();
        left.extend(fields.map(|field| format!("{field} of {}, a field that this version does not know", source.key)));
    }
    remarks.extend(left.into_iter().map(|what| format!("not carried over: {what}")));

    let is_left_out = |installed: &&Object| install.crds.iter().all(|kind| kind.crd() != installed.key);
    let newer = listed(found.crds.iter().filter(is_left_out).map(Object::name));
    if !newer.is_empty() && install.inherited.is_none() {
        remarks.push(format!("these CRDs have fields that ours lack, and are left as they are: {newer}"));
    }
    remarks.extend(leftovers(install, found));
    remarks
}

/// Applying deletes nothing.
fn leftovers(install: &Install, found: &Found) -> Vec<String> {
    let (present, proxy) = (&install.present, install.settings.apiserver_proxy);
    let has_own_proxy = install.mode == Mode::Cronjob && proxy.is_some();
    let unused = [
        ("cronjob", NAME, present.cron_job.is_some() && install.mode != Mode::Cronjob),
        ("deployment", NAME, present.operator.is_some() && install.mode != Mode::Operator),
        ("deployment", PROXY_NAME, present.proxy.is_some() && !has_own_proxy),
    ];
    let unused = Vec::from_iter(unused.iter().filter(|it| it.2).map(|(kind, name, _)| format!("{kind}/{name}")));
    let mut remarks = Vec::new();
    if !unused.is_empty() {
        let (namespace, unused) = (&install.settings.namespace, unused.join(" "));
        remarks.push(format!("once this is applied, remove what it stops: kubectl -n {namespace} delete {unused}"));
    }
    if found.proxy_impersonates && proxy != Some(ProxyMode::Auth) {
        let command = format!("kubectl delete clusterrolebinding,clusterrole {PROXY_NAME}");
        remarks.push(format!("once this is applied, take away the unused right to impersonate: {command}"));
    }
    remarks
}

/// Those that a newer Kubernetes has in a workload, and our types drop.
fn unknown_fields(workload: &Object) -> Vec<String> {
    let known = match workload.key.kind {
        Kind::CronJob => typed::<CronJob>(workload).map(|it| to_value(&it)),
        _ => typed::<Deployment>(workload).map(|it| to_value(&it)),
    };
    let mut fields = Vec::new();
    add_missing("spec", &workload.body()["spec"], &known.unwrap_or_default()["spec"], &mut fields);
    fields
}

fn add_missing(path: &str, whole: &Value, known: &Value, fields: &mut Vec<String>) {
    if known.is_null() {
        return fields.extend((!is_blank(whole)).then(|| path.to_owned()));
    }
    for (name, field) in whole.pairs("") {
        add_missing(&format!("{path}.{name}"), field, &known[name], fields);
    }
    for (index, item) in whole.items("").iter().enumerate() {
        add_missing(&format!("{path}[{index}]"), item, &known[index], fields);
    }
}
