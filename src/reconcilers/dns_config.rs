//! DNSConfig: the nameserver that gives cluster Pods the addresses of proxies.

use super::{Context, Endpoint, Outcome, Reconciler, Status, dns_records};
use crate::api::names::label;
use crate::api::specs::DnsConfigSpec;
use crate::api::{Kind, Object, validate};
use crate::json::Json;
use crate::proxy::parts::{map_or_null, unless_blank, with};
use crate::proxy::replicas::or_default;
use crate::proxy::{Child, Stop, Wanted};
use crate::world::parent_labels;
use serde_json::json;

const READY: &str = "NameserverReady";
const NAME: &str = "nameserver";
const RECORDS: &str = "dnsrecords";

pub struct DnsConfigs;

impl Reconciler for DnsConfigs {
    fn reconcile(&self, cx: &Context, config: &Object) -> Result<Outcome, Stop> {
        let DnsConfigSpec { nameserver } = cx.spec(config)?;
        let rank =
            |config: &Object| (cx.children(&config.key).next().is_none(), config.seniority().0, config.key.clone());
        if let Some(holder) =
            cx.all(Kind::DnsConfig).filter(|other| rank(other) < rank(config)).min_by_key(|other| rank(other))
        {
            return Err(match holder.is_deleting() {
                true => Stop::Waiting(format!("{} to go", holder.key)),
                false => Stop::invalid(
                    "metadata.name",
                    format!("a cluster has one nameserver, and {} runs it; delete one of the two", holder.key),
                ),
            });
        }
        let image = format!(
            "{}:{}",
            or_default(&nameserver.image.repo, "tailscale/k8s-nameserver"),
            or_default(&nameserver.image.tag, "stable")
        );
        Stop::unless_empty(validate::image("spec.nameserver.image", &image))?;
        let fixed_ip = unless_blank(&nameserver.service.cluster_ip);
        if let Some(bad) = fixed_ip.filter(|ip| ip.parse::<std::net::IpAddr>().is_err()) {
            return Err(Stop::invalid(
                "spec.nameserver.service.clusterIP",
                format!("{bad:?} is not an IP address; use one from the Service range"),
            ));
        }

        let labels = with(
            &parent_labels(&config.key, &cx.settings.namespace),
            &[(label::APP_NAME, "tailscale"), ("app.kubernetes.io/component", NAME)],
        );
        let (selector, pod) = (json!({"app": NAME}), &nameserver.pod);
        let port = |name: &str| json!({"name": name, "protocol": name.to_uppercase(), "port": 53, "targetPort": 1053});
        let listener = |name: &str| json!({"name": name, "protocol": name.to_uppercase(), "containerPort": 1053});
        let deployment = json!({"spec": {
            "replicas": nameserver.replicas.unwrap_or(1), "revisionHistoryLimit": 5, "strategy": {"type": "Recreate"},
            "selector": {"matchLabels": selector},
            "template": {"metadata": {"labels": selector}, "spec": {
                "serviceAccountName": NAME, "tolerations": pod.tolerations, "affinity": pod.affinity,
                "nodeSelector": map_or_null(&pod.node_selector), "imagePullSecrets": pod.image_pull_secrets,
                "volumes": [{"name": RECORDS, "configMap": {"name": RECORDS}}],
                "containers": [{
                    "name": NAME, "image": image, "imagePullPolicy": "IfNotPresent", "ports": [listener("tcp"), listener("udp")],
                    "volumeMounts": [{"name": RECORDS, "mountPath": "/config"}],
                }],
            }},
        }});
        let records = dns_records::entries(cx, cx.child(&config.key, Kind::ConfigMap, RECORDS));
        let children = [
            (
                Kind::Service,
                NAME,
                json!({"spec": {"selector": selector, "clusterIP": fixed_ip, "ports": [port("udp"), port("tcp")]}}),
            ),
            (Kind::ServiceAccount, NAME, json!({})),
            (Kind::ConfigMap, RECORDS, json!({"data": records})),
            (Kind::Deployment, NAME, deployment),
        ];
        let children = children
            .map(|(kind, name, body)| Child::new(cx.local_key(kind, name), &labels, body).owned_by(&config.as_owner()));
        let wanted = Wanted { children: children.into(), ..Wanted::default() };

        let Some(ip) =
            cx.child(&config.key, Kind::Service, NAME).map(|service| service.body().text("spec.clusterIP").to_owned())
        else {
            return Ok(Outcome::new(wanted, Status::default()).awaiting(Some("the nameserver's address".into())));
        };
        let status = Status::of(READY, true, "NameserverCreated", "the nameserver's objects exist")
            .field("nameserver.ip", ip.as_str());
        Ok(Outcome {
            endpoints: vec![Endpoint { name: String::new(), addresses: vec![ip] }],
            ..Outcome::new(wanted, status)
        })
    }

    fn stopped(&self, _: &Context, _: &Object, stop: &Stop) -> Status {
        let reason = match stop {
            Stop::Invalid(problems) if problems.iter().any(|problem| problem.field == "metadata.name") => {
                "MultipleDNSConfigsPresent"
            }
            Stop::Invalid(_) => "NameserverInvalid",
            _ => "NameserverCreationFailed",
        };
        Status::of(READY, false, reason, stop.message())
    }
}
