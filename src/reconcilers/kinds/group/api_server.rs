//! The Tailscale Service in front of a kube-apiserver ProxyGroup.

use crate::api::names::finalizer;
use crate::api::specs::{ProxyClassSpec, ProxyGroupSpec};
use crate::api::{Kind, Object, validate};
use crate::reconcilers::exposures::exposure::{Destination, Exposure, ExposureSet, Port, Way};
use crate::reconcilers::hostnames::conflicts;
use crate::reconcilers::live_group::Group;
use crate::reconcilers::{Context, Endpoint, Outcome, Status};
use crate::text::or_default;
use crate::workloads::config::{self, k8s_proxy};
use crate::workloads::pod::LOCAL_PORT;
use crate::workloads::publish::{Claim, Publication, Standing};
use crate::workloads::replicas::Replica;
use crate::workloads::{NotReadyReason, certificates};
use crate::world::ServiceId;

pub const HOSTNAME_FIELD: &str = "spec.kubeAPIServer.hostname";
const VALID: &str = "KubeAPIServerProxyValid";
const CONFIGURED: &str = "KubeAPIServerProxyConfigured";

struct Published {
    publication: Publication,
    domain: String,
    certified: bool,
}

/// An error with the Service does not stop the group, whose Pods can still be reached by their own names.
pub struct ApiService(Result<Published, NotReadyReason>);

fn service_id(group: &Group) -> ServiceId {
    ServiceId::new(&group.spec.tailnet, or_default(&group.spec.api_server.hostname, &group.key.name))
}

fn mode(spec: &ProxyGroupSpec) -> &'static str {
    if spec.impersonates() { "auth" } else { "noauth" }
}

pub fn exposure(set: &ExposureSet, hostname: &str, impersonates: bool) -> Exposure {
    let service = Some(ServiceId::new("", hostname).name);
    let to = Destination::api_server(impersonates);
    Exposure { service, to, ..set.exposure(Way::KubeApi, hostname, Port::HTTPS) }
}

pub fn publish(cx: &Context, parent: &Object, group: &Group, tags: &[String]) -> ApiService {
    let published = || {
        let id = service_id(group);
        NotReadyReason::unless_empty(validate::hostname(HOSTNAME_FIELD, id.hostname()))?;
        conflicts::check_service(cx, &parent.key)?;
        cx.service_of(&parent.key).iter().for_each(|name| cx.allocator.reserve_name(name, &parent.key));
        let domain = format!("{}.{}", id.hostname(), group.available_domain()?);
        let standing = Standing::of(cx.holds(&parent.key, &id), cx.world.local(Kind::Role, &domain).is_some());
        let claim =
            Claim { parent, id, ports: &["tcp:443"], tags: tags.to_vec(), exclusive: true, field: HOSTNAME_FIELD };
        let certified = cx.world.local(Kind::Secret, &domain).is_some_and(|secret| certificates::is_issued(secret));
        Ok(Published { publication: claim.decide(cx.view, standing)?, domain, certified })
    };
    ApiService(published())
}

/// Where the group is reached, once a Pod really advertises it.
pub fn url(group: &Group) -> Option<String> {
    let id = service_id(group);
    let domain = group.available_domain().ok()?;
    (group.advertising(&id.name) > 0).then(|| format!("https://{}.{domain}", id.hostname()))
}

pub fn with_backends(status: Status, group: &Group) -> Status {
    let id = service_id(group);
    let count = group.advertising(&id.name);
    let reason = if count > 0 { CONFIGURED } else { "KubeAPIServerProxyNoBackends" };
    status.and_count(CONFIGURED, (count, group.replicas()), reason, &format!("backends advertise {}", id.name))
}

impl ApiService {
    pub fn config<'a>(
        &self,
        cx: &Context,
        spec: &ProxyGroupSpec,
        class: &ProxyClassSpec,
        replica: &'a Replica,
        login_server: &'a str,
    ) -> k8s_proxy::Config<'a> {
        let (service_name, advertise_services) = match &self.0 {
            Ok(Published { publication, certified, .. }) if publication.established => {
                let name = &publication.id.name;
                (Some(name.clone()), if *certified { vec![name.clone()] } else { Vec::new() })
            }
            _ => {
                let held =
                    cx.world.get(&replica.key_secret).and_then(|secret| config::current(secret)).unwrap_or_default();
                (held.api_server_proxy.service_name, held.advertise_services)
            }
        };
        k8s_proxy::Config {
            version: "v1alpha1",
            app: "k8s-operator-proxygroup-kube-apiserver",
            hostname: &replica.hostname,
            auth_key: replica.key.text(),
            server_url: login_server,
            state: format!("kube:{}", replica.state_secret.name),
            log_level: if cx.world.settings.debug { "debug" } else { "info" },
            local_port: LOCAL_PORT,
            health_check_enabled: true,
            accept_routes: class.tailscale.as_ref().map(|options| options.accept_routes),
            metrics_enabled: class.metrics.as_ref().map(|metrics| metrics.enable),
            advertise_services,
            static_endpoints: Vec::new(),
            api_server_proxy: k8s_proxy::ApiServerProxy {
                enabled: true,
                mode: mode(spec).into(),
                issue_certs: replica.ordinal == 0,
                service_name,
            },
        }
    }

    /// Adds the Service to the group's outcome, and returns why it is not ready, if it is not.
    pub fn add_to(self, cx: &Context, parent: &Object, group: &Group, outcome: &mut Outcome) -> Option<NotReadyReason> {
        let status = with_backends(std::mem::take(&mut outcome.status), group);
        outcome.finalizers.extend(group.is_available.then_some(finalizer::API_SERVER));
        let Published { publication, domain, certified } = match self.0 {
            Ok(published) => published,
            Err(not_ready) => {
                outcome.wanted.holds_publications = true;
                outcome.status = match &not_ready {
                    NotReadyReason::Invalid(_) => {
                        status.and(VALID, false, "KubeAPIServerProxyInvalid", not_ready.message())
                    }
                    NotReadyReason::Failed(_) => {
                        status.and(VALID, None, "TailscaleServicesUnavailable", not_ready.message())
                    }
                    _ => status,
                };
                return Some(not_ready);
            }
        };
        outcome.status = status.and(VALID, true, VALID, format!("{} is this group's alone", publication.id.name));
        outcome.wanted.children.extend(certificates::children(
            cx.world,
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
        (!is_advertised).then_some(NotReadyReason::Waiting(awaited))
    }
}
