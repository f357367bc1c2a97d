//! Trims objects to the fields that tsk8s reads, which `api::kept` lists, to save memory. Writes are patches, so the
//! trimmed fields are never lost.

use super::{Ownership, classify};
use crate::api::{Kind, Object, kept, names, official};
use serde::Serialize;

/// Whether some settings could make this object ours, or it shows signs of having been ours.
pub(super) fn may_be_ours(object: &Object) -> bool {
    match object.key.kind {
        Kind::Service => {
            object.meta.annotations.keys().any(|name| names::speaks_to_us(name))
                || object.has_our_finalizer()
                || object.body_text().contains("\"LoadBalancer\"")
                || object.body_text().contains("\"Tailscale")
        }
        kind => kind.is_parent(),
    }
}

/// An object that does not fit its type stays whole.
fn keep<T: Serialize>(object: &mut Object, part: fn(&Object) -> Option<T>) {
    if let Some(part) = part(object) {
        object.keep_only(&part);
    }
}

pub fn trim(mut object: Object, namespace: &str) -> Object {
    let is_foreign = classify(&object, namespace) == Ownership::Foreign;
    let is_official = is_foreign && object.key.kind == Kind::Deployment && official::container(&object).is_some();
    if is_foreign && !matches!(object.key.kind, Kind::Namespace | Kind::RouteNamespace) {
        let may_be_a_front = may_be_ours(&object);
        object.drop_others_metadata(may_be_a_front);
    }
    match object.key.kind {
        Kind::Pod => {
            keep(&mut object, kept::Pod::of);
            (object.meta.annotations, object.meta.owner_references) = Default::default();
        }
        Kind::Event | Kind::IngressClass | Kind::ReferenceGrant => {}
        Kind::TlsSecret => keep(&mut object, kept::TlsSecret::of),
        Kind::CaBundle => keep(&mut object, kept::CaBundle::of),
        Kind::Node => keep(&mut object, kept::Node::of),
        Kind::BackendSlice => keep(&mut object, kept::BackendSlice::of),
        Kind::StatefulSet | Kind::Deployment if !is_foreign || is_official => {
            keep(&mut object, kept::Workload::with_whole_spec);
        }
        _ if !is_foreign || may_be_ours(&object) => {}
        Kind::ConfigMap if [names::SETTINGS, names::LEDGER, names::OWNER].contains(&object.name()) => {}
        Kind::Role | Kind::RoleBinding if [names::PROXIES_ACCOUNT, names::PROXIES_ROLE].contains(&object.name()) => {}
        Kind::Service => keep(&mut object, kept::Backend::of),
        Kind::ServiceAccount if object.name() == names::PROXIES_ACCOUNT => keep(&mut object, kept::ServiceAccount::of),
        Kind::Secret => keep(&mut object, kept::Secret::of),
        _ => object.drop_body(),
    }
    object
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::{Unreadable, encode_entry};
    use k8s_openapi::api::core::v1::ServiceSpec;
    use serde_json::{Value, json};

    fn trimmed(kind: Kind, mut object: Value) -> Object {
        object["metadata"] = json!({"name": "theirs", "namespace": "tailscale", "labels": {"team": "shop"}});
        trim(Object::from_value(kind, object), "tailscale")
    }

    #[test]
    fn what_is_cut_reads_as_an_error_and_what_is_kept_as_itself() {
        let spec = json!({"clusterIP": "10.0.0.1", "selector": {"app": "web"}, "ports": [{"port": 80}]});
        let service = trimmed(Kind::Service, json!({"spec": spec}));
        assert_eq!(service.spec::<ServiceSpec>(), Err(Unreadable::Trimmed));
        assert_eq!(kept::Backend::of(&service).unwrap().cluster_ips(), ["10.0.0.1"]);

        let data = json!({"client_id": encode_entry("id\n"), "password": encode_entry("theirs")});
        let secret = trimmed(Kind::Secret, json!({"data": data}));
        assert_eq!(secret.entries(), Err(Unreadable::Trimmed));
        assert_eq!(kept::Secret::of(&secret).unwrap().client_id().unwrap(), "id");
        assert!(!secret.body_text().contains("password"));

        assert!(kept::Workload::of(&trimmed(Kind::Deployment, json!({"spec": {"replicas": 3}}))).is_none());
    }

    #[test]
    #[should_panic(expected = "team is trimmed from Service/tailscale/theirs")]
    fn asking_for_a_label_that_is_cut_fails_any_test() {
        trimmed(Kind::Service, json!({"spec": {}})).label("team");
    }
}
