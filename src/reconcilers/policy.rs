//! ProxyGroupPolicy: admission policies that limit the groups which a namespace may name.

use super::{Context, Outcome, Reconciler, Status};
use crate::api::names::annotation::{EXPOSE, OLD_TAILNET_IP, PROXY_GROUP, TAILNET_FQDN, TAILNET_IP};
use crate::api::specs::{self, PolicySpec};
use crate::api::{Kind, Object};
use crate::proxy::parts::Labels;
use crate::proxy::{Child, Stop, Wanted};
use crate::text::{listed, printable};
use serde_json::json;
use std::collections::BTreeSet;

pub struct Policies;

impl Reconciler for Policies {
    /// The namespace's oldest policy writes for all of them.
    fn reconcile(&self, cx: &Context, policy: &Object) -> Result<Outcome, Stop> {
        cx.spec::<PolicySpec>(policy)?;
        let namespace = &policy.key.namespace;
        let siblings: Vec<_> =
            cx.all(Kind::ProxyGroupPolicy).filter(|it| it.key.namespace == *namespace && !it.is_deleting()).collect();
        if siblings.iter().any(|sibling| sibling.seniority() < policy.seniority()) {
            return Ok(Outcome::default());
        }
        let specs: Vec<PolicySpec> = siblings.iter().filter_map(|sibling| Some(specs::read(sibling).ok()?.0)).collect();
        let mut children = Vec::new();
        children.extend(admission(namespace, "ingress", specs.iter().flat_map(|spec| &spec.ingress).collect()));
        children.extend(admission(namespace, "egress", specs.iter().flat_map(|spec| &spec.egress).collect()));
        Ok(Outcome { wanted: Wanted { children, ..Wanted::default() }, ..Outcome::default() })
    }

    fn stopped(&self, _: &Context, _: &Object, _: &Stop) -> Status {
        Status::default()
    }

    fn standing_finalizer(&self, _: &Object) -> Option<&'static str> {
        None
    }

    fn shares_children(&self) -> bool {
        true
    }
}

fn admission(namespace: &str, direction: &str, allowed: BTreeSet<&String>) -> [Child; 2] {
    let annotation = |object: &str, name: &str| format!("{object}.metadata.?annotations[?'{name}'].orValue('')");
    // The same test as `service::mode`, so that nothing is admitted as one direction and served as the other.
    let is_egress = |object: &str| {
        let targets = [TAILNET_IP, OLD_TAILNET_IP, TAILNET_FQDN]
            .map(|name| format!("{} != ''", annotation(object, name)))
            .join(" || ");
        let exposed =
            format!("{} == 'true' || {object}.spec.?type.orValue('') == 'LoadBalancer'", annotation(object, EXPOSE));
        format!("request.kind.kind == 'Service' && ({targets} || !({exposed}))")
    };
    let variables = json!([
        {"name": "group", "expression": annotation("object", PROXY_GROUP)},
        {"name": "egress", "expression": is_egress("object")},
        // An object that predates the policy must still take updates, or its finalizer could never go.
        {"name": "unchanged", "expression": format!(
            "oldObject != null && {} == variables.group && ({}) == variables.egress",
            annotation("oldObject", PROXY_GROUP), is_egress("oldObject"),
        )},
    ]);
    let other_direction = if direction == "ingress" { "variables.egress" } else { "!variables.egress" };
    let message = match allowed.len() {
        0 => format!("a ProxyGroupPolicy allows this namespace no {direction} ProxyGroup"),
        _ => format!(
            "a ProxyGroupPolicy limits this namespace to these {direction} ProxyGroups: {}",
            printable(&listed(&allowed))
        ),
    };
    let resources = [Kind::Service].into_iter().chain((direction == "ingress").then_some(Kind::Ingress));
    let rule = |kind: Kind| json!({"apiGroups": [kind.group()], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": [kind.plural()]});
    let name = format!("ts-{direction}-{namespace}");
    let policy = json!({"spec": {
        "failurePolicy": "Fail", "matchConstraints": {"resourceRules": resources.map(rule).collect::<Vec<_>>()}, "variables": variables,
        "validations": [{
            "expression": format!("variables.group == '' || {other_direction} || variables.unchanged || variables.group in {}", json!(allowed)),
            "message": message.trim(),
        }],
    }});
    let binding = json!({"spec": {
        "policyName": name, "validationActions": ["Deny"],
        "matchResources": {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}},
    }});
    [(Kind::AdmissionPolicy, policy), (Kind::AdmissionBinding, binding)]
        .map(|(kind, body)| Child::new(kind.key("", &name), &Labels::new(), body))
}
