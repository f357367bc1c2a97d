//! The commands that finish what `cleanup --all` began.

use crate::api::Kind;
use crate::api::names::{AUTH_PROXY_ACCOUNT, LEASE, LEDGER, OWNER, PROXIES_ACCOUNT, SETTINGS};
use crate::install::gateway::{CERTIFICATES_ROLE, CI_ROLE, PODS_ROLE, ROLE};
use crate::install::{AUTH_PROXY_ROLE, NAME, OAUTH_SECRET, PROXY_NAME, Present};
use crate::text::printable;
use crate::world::World;

/// Each object is named. The namespace may be shared, and is nobody's to delete on our advice.
pub fn what_is_left(world: &World, present: &Present) -> String {
    let settings = &world.settings;
    let (namespace, secret) = (&settings.namespace, &settings.operator_secret);
    let delete = |what: String| format!("kubectl delete --ignore-not-found {what}");
    let delete_here = |what: String| format!("kubectl -n {namespace} delete --ignore-not-found {what}");
    let own_account = if settings.service_account == "default" { "" } else { &settings.service_account };
    let mut steps = vec![
        match present.helm_release() {
            Some(release) => format!("helm -n {namespace} uninstall {release}"),
            None => delete_here(format!("cronjob/{NAME} deployment/{NAME} deployment/{PROXY_NAME}")),
        },
        delete(format!("clusterrolebinding,clusterrole {NAME} tsk8s-ci {PROXY_NAME} {AUTH_PROXY_ROLE}")),
        delete(format!("ingressclass {}", settings.ingress_class)),
        delete_here(format!("rolebinding,role {NAME} tsk8s-ci {PROXY_NAME} {PROXIES_ACCOUNT}")),
        delete_here(format!(
            "serviceaccount tsk8s-ci {PROXY_NAME} {PROXIES_ACCOUNT} {AUTH_PROXY_ACCOUNT} {own_account}"
        )),
        delete_here(format!("configmap/{SETTINGS} configmap/{LEDGER} configmap/{OWNER} lease/{LEASE}")),
        delete_here(format!("secret {OAUTH_SECRET} {secret}")),
    ];
    if settings.gateway {
        steps.push(delete(format!("clusterrolebinding,clusterrole {ROLE} {CI_ROLE} {PODS_ROLE}")));
        steps.push(delete_here(format!("rolebinding,role {ROLE}")));
        for namespace in &settings.certificate_namespaces {
            steps
                .push(format!("kubectl -n {namespace} delete --ignore-not-found rolebinding,role {CERTIFICATES_ROLE}"));
        }
        if world.is_installed(Kind::GatewayClass) && !settings.gateway_class.is_empty() {
            steps.push(delete(format!("gatewayclass {}", settings.gateway_class)));
        }
    }
    let crds: Vec<_> = Kind::custom().filter(|kind| world.is_installed(*kind)).map(|kind| kind.crd().name).collect();
    if !crds.is_empty() {
        steps.push(format!("kubectl delete crd {}   # and with them your resources of these kinds", crds.join(" ")));
    }
    let steps: String = steps.iter().map(|step| format!("  {}\n", printable(step))).collect();
    format!(
        "\nLeft for you to delete, in this order (and the operator's own device, if it has one, in the admin console):\n{steps}"
    )
}
