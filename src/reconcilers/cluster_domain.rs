//! The cluster's DNS domain.

use super::Context;
use crate::api::{Kind, Object};
use k8s_openapi::api::core::v1::ServiceSpec;

#[derive(Clone)]
struct Domain(String);

/// The full name of a Service in the operator's namespace.
pub fn name_of(cx: &Context, service: &str) -> String {
    let namespace = Kind::Namespace.key("", &cx.settings.namespace);
    let Domain(domain) = cx.once(&namespace, || Domain(domain(cx)));
    format!("{service}.{}.svc.{domain}", namespace.name)
}

/// Taken from the cluster and not from this machine, so that every run agrees.
fn domain(cx: &Context) -> String {
    let inferred = || cx.parents().find_map(|parent| in_use(cx, parent));
    cx.settings.cluster_domain.clone().or_else(inferred).unwrap_or_else(|| "cluster.local".into())
}

fn in_use(cx: &Context, service: &Object) -> Option<String> {
    if !service.body_text().contains("externalName") {
        return None;
    }
    let name = service.spec::<ServiceSpec>().ok()?.external_name?;
    let (child, rest) = name.split_once('.')?;
    cx.child(&service.key, Kind::Service, child)?;
    Some(rest.strip_prefix(&cx.settings.namespace)?.strip_prefix(".svc.")?.to_owned())
}
