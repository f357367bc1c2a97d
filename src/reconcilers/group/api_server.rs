//! The Tailscale Service in front of a kube-apiserver ProxyGroup.

use super::live::Group;
use crate::api::names::finalizer;
use crate::api::specs::{ProxyClassSpec, ProxyGroupSpec};
use crate::api::{Kind, Object, validate};
use crate::json::{Json, unless_empty};
use crate::proxy::parts::LOCAL_PORT;
use crate::proxy::publish::{Claim, Publication};
use crate::proxy::replicas::{Replica, or_default};
use crate::proxy::{Stop, certificates, config};
use crate::reconcilers::{Context, Endpoint, Outcome, Status};
use crate::world::ServiceId;
use serde_json::{Value, json};

pub const HOSTNAME_FIELD: &str = "spec.kubeAPIServer.hostname";
const VALID: &str = "KubeAPIServerProxyValid";

struct Published {
    publication: Publication,
    domain: String,
    certified: bool,
}

/// Trouble with the Service does not stop the group, whose Pods are reachable by their own names.
pub struct ApiService(Result<Published, Stop>);

fn service_id(group: &Group) -> ServiceId {
    ServiceId::new(&group.spec.tailnet, or_default(&group.spec.api_server.hostname, &group.key.name))
}

pub fn publish(cx: &Context, parent: &Object, group: &Group, tags: &[String]) -> ApiService {
    let published = || {
        let id = service_id(group);
        Stop::unless_empty(validate::hostname(HOSTNAME_FIELD, id.hostname()))?;
        let domain = format!("{}.{}", id.hostname(), group.available_domain()?);
        let in_use = parent.has_finalizer(finalizer::API_SERVER) && cx.local(Kind::Role, &domain).is_some();
        let claim =
            Claim { parent, id, ports: &["tcp:443"], tags: tags.to_vec(), exclusive: true, field: HOSTNAME_FIELD };
        let certified = cx.local(Kind::Secret, &domain).is_some_and(|secret| certificates::is_issued(secret));
        Ok(Published { publication: claim.decide(cx, in_use)?, domain, certified })
    };
    ApiService(published())
}

/// The condition and URL that follow from what the Pods really advertise.
pub fn with_backends(status: Status, group: &Group) -> Status {
    let id = service_id(group);
    let count = group.advertising(&id.name);
    let reason = if count > 0 { "KubeAPIServerProxyConfigured" } else { "KubeAPIServerProxyNoBackends" };
    let url =
        group.available_domain().ok().filter(|_| count > 0).map(|domain| format!("https://{}.{domain}", id.hostname()));
    let message = format!("{count}/{} backends advertise {}", group.spec.replicas(), id.name);
    status.and("KubeAPIServerProxyConfigured", count > 0, reason, message).field("url", url)
}

impl ApiService {
    pub fn config(
        &self,
        cx: &Context,
        spec: &ProxyGroupSpec,
        class: &ProxyClassSpec,
        replica: &Replica,
        login_server: &str,
    ) -> Value {
        let (service, advertised) = match &self.0 {
            Ok(Published { publication, certified, .. }) if publication.established => {
                (json!(publication.id.name), unless_empty(certified.then_some(publication.id.name.as_str())))
            }
            _ => {
                let held = cx.get(&replica.key_secret).map(|secret| config::current(secret)).unwrap_or_default();
                (held.at("APIServerProxy.ServiceName").clone(), held["AdvertiseServices"].clone())
            }
        };
        json!({
            "Version": "v1alpha1", "App": "k8s-operator-proxygroup-kube-apiserver", "Hostname": replica.hostname,
            "AuthKey": replica.key.text(), "ServerURL": login_server, "State": format!("kube:{}", replica.state_secret.name),
            "LogLevel": if cx.settings.debug { "debug" } else { "info" }, "LocalPort": LOCAL_PORT, "HealthCheckEnabled": true,
            "AcceptRoutes": class.tailscale.as_ref().map(|options| options.accept_routes),
            "MetricsEnabled": class.metrics.as_ref().map(|metrics| metrics.enable), "AdvertiseServices": advertised,
            "APIServerProxy": {
                "Enabled": true, "Mode": if spec.impersonates() { "auth" } else { "noauth" },
                "IssueCerts": replica.ordinal == 0, "ServiceName": service,
            },
        })
    }

    /// Returns what keeps the Service from being ready.
    pub fn add_to(self, cx: &Context, parent: &Object, group: &Group, outcome: &mut Outcome) -> Option<Stop> {
        let status = with_backends(std::mem::take(&mut outcome.status), group);
        outcome.finalizers.extend(group.is_available.then_some(finalizer::API_SERVER));
        let Published { publication, domain, certified } = match self.0 {
            Ok(published) => published,
            Err(stop) => {
                outcome.wanted.holds_publications = true;
                outcome.status = match &stop {
                    Stop::Invalid(_) => status.and(VALID, false, "KubeAPIServerProxyInvalid", stop.message()),
                    Stop::Failed(_) => status.and(VALID, None, "TailscaleServicesUnavailable", stop.message()),
                    _ => status,
                };
                return Some(stop);
            }
        };
        outcome.status = status.and(VALID, true, VALID, format!("{} is this group's alone", publication.id.name));
        outcome.wanted.children.extend(certificates::children(
            cx,
            &parent.key,
            parent.name(),
            group.account(),
            &domain,
        ));
        outcome.endpoints.insert(0, Endpoint { name: domain.clone(), addresses: publication.wanted.addrs.clone() });
        let awaited = if certified {
            format!("its Pods to advertise {}", publication.id)
        } else {
            format!("a certificate for {domain}")
        };
        let is_advertised = group.advertising(&publication.id.name) > 0;
        outcome.wanted.publication = Some(publication);
        (!is_advertised).then_some(Stop::Waiting(awaited))
    }
}
