//! ProxyGroupPolicy: admission policies that limit the groups which a namespace may name.

use crate::api::crd::{Column, Crd};
use crate::api::description::Direction;
use crate::api::names::annotation::{EXPOSE, OLD_TAILNET_IP, PROXY_GROUP, TAILNET_FQDN, TAILNET_IP};
use crate::api::specs::{NoStatus, PolicySpec};
use crate::api::{Kind, Object};
use crate::json::to_value;
use crate::reconcilers::{Context, ExposureSet, Outcome, Reconciler, Status};
use crate::text::{listed, printable};
use crate::workloads::parts::selecting;
use crate::workloads::{Child, Labels, NotReadyReason, Wanted};
use k8s_openapi::api::admissionregistration::v1::{
    MatchResources, NamedRuleWithOperations, ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding,
    ValidatingAdmissionPolicyBindingSpec, ValidatingAdmissionPolicySpec, Validation, Variable,
};
use std::collections::BTreeSet;

pub struct Policies;

impl Reconciler for Policies {
    fn crd(&self) -> Option<Crd> {
        Some(Crd::of::<PolicySpec, NoStatus>(Some("pgp"), &[Column::Age]))
    }

    /// A namespace's oldest policy writes the admission policies for all of that namespace's policies.
    fn reconcile(&self, cx: &Context, policy: &Object) -> Result<Outcome, NotReadyReason> {
        cx.spec::<PolicySpec>(policy)?;
        let namespace = &policy.key.namespace;
        let siblings: Vec<_> = cx
            .world
            .all(Kind::ProxyGroupPolicy)
            .filter(|it| it.key.namespace == *namespace && !it.is_deleting())
            .collect();
        if siblings.iter().any(|sibling| sibling.seniority() < policy.seniority()) {
            return Ok(Outcome::default());
        }
        let specs: Vec<PolicySpec> = siblings.iter().filter_map(|sibling| sibling.spec().ok()).collect();
        let mut children = Vec::new();
        children.extend(admission(
            namespace,
            Direction::Ingress,
            specs.iter().flat_map(|spec| &spec.ingress).collect(),
        ));
        children.extend(admission(namespace, Direction::Egress, specs.iter().flat_map(|spec| &spec.egress).collect()));
        Ok(Outcome { wanted: Wanted { children, ..Wanted::default() }, ..Outcome::default() })
    }

    fn exposures(&self, _: &Context, policy: &Object) -> Result<ExposureSet, NotReadyReason> {
        Ok(ExposureSet::nothing(&policy.key))
    }

    fn stopped(&self, _: &Context, _: &Object, _: &NotReadyReason) -> Status {
        Status::default()
    }

    fn finalizer_when_stopped(&self, _: &Object) -> Option<&'static str> {
        None
    }

    fn shares_children(&self) -> bool {
        true
    }

    fn status_needs_secrets(&self) -> bool {
        false
    }
}

fn admission(namespace: &str, direction: Direction, allowed: BTreeSet<&String>) -> [Child; 2] {
    let (word, other_direction) = match direction {
        Direction::Ingress => (direction.word(), "variables.egress"),
        Direction::Egress => (direction.word(), "!variables.egress"),
    };
    let message = match allowed.len() {
        0 => format!("a ProxyGroupPolicy allows this namespace no {word} ProxyGroup"),
        _ => format!(
            "a ProxyGroupPolicy limits this namespace to these {word} ProxyGroups: {}",
            printable(&listed(&allowed))
        ),
    };
    let validation = Validation {
        expression: format!(
            "variables.group == '' || {other_direction} || variables.unchanged || variables.group in {}",
            to_value(&allowed)
        ),
        message: Some(message.trim().to_owned()),
        ..Default::default()
    };
    let name = format!("ts-{word}-{namespace}");
    let policy = ValidatingAdmissionPolicySpec {
        failure_policy: Some("Fail".into()),
        match_constraints: Some(MatchResources { resource_rules: Some(rules(direction)), ..Default::default() }),
        variables: Some(variables()),
        validations: Some(vec![validation]),
        ..Default::default()
    };
    let this_namespace = selecting([("kubernetes.io/metadata.name".into(), namespace.into())].into());
    let binding = ValidatingAdmissionPolicyBindingSpec {
        policy_name: Some(name.clone()),
        validation_actions: Some(vec!["Deny".into()]),
        match_resources: Some(MatchResources { namespace_selector: Some(this_namespace), ..Default::default() }),
        ..Default::default()
    };
    let policy = ValidatingAdmissionPolicy { spec: Some(policy), ..Default::default() };
    let binding = ValidatingAdmissionPolicyBinding { spec: Some(binding), ..Default::default() };
    [
        Child::new(Kind::AdmissionPolicy.key("", &name), &Labels::new(), &policy),
        Child::new(Kind::AdmissionBinding.key("", &name), &Labels::new(), &binding),
    ]
}

/// One for each kind that can join such a group. Services come first, as in the policies that clusters already have.
fn rules(direction: Direction) -> Vec<NamedRuleWithOperations> {
    let rule = |kind: Kind| NamedRuleWithOperations {
        api_groups: Some(vec![kind.group().into()]),
        api_versions: Some(vec![kind.api_version().rsplit('/').next().unwrap_or_default().into()]),
        operations: Some(vec!["CREATE".into(), "UPDATE".into()]),
        resources: Some(vec![kind.plural().into()]),
        ..Default::default()
    };
    Kind::parents().rev().filter(|(_, parent)| parent.groups.contains(&direction)).map(|(kind, _)| rule(kind)).collect()
}

fn variables() -> Vec<Variable> {
    let annotation = |object: &str, name: &str| format!("{object}.metadata.?annotations[?'{name}'].orValue('')");
    // The same test as `service::Request::mode`, so that nothing is admitted as one direction and served as the other.
    let is_egress = |object: &str| {
        let targets = [TAILNET_IP, OLD_TAILNET_IP, TAILNET_FQDN]
            .map(|name| format!("{} != ''", annotation(object, name)))
            .join(" || ");
        let exposed =
            format!("{} == 'true' || {object}.spec.?type.orValue('') == 'LoadBalancer'", annotation(object, EXPOSE));
        format!("request.kind.kind == 'Service' && ({targets} || !({exposed}))")
    };
    // An object that predates the policy must still take updates, or its finalizer could never go.
    let unchanged = format!(
        "oldObject != null && {} == variables.group && ({}) == variables.egress",
        annotation("oldObject", PROXY_GROUP),
        is_egress("oldObject"),
    );
    let named =
        [("group", annotation("object", PROXY_GROUP)), ("egress", is_egress("object")), ("unchanged", unchanged)];
    named.map(|(name, expression)| Variable { name: name.into(), expression }).into()
}
