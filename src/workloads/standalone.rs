//! A proxy that serves one resource: a headless Service, a StatefulSet, and one Secret for each replica.

use super::config::{self, serve, tailscaled};
use super::image::may_be_v1_106_or_later;
use super::parts::{self, env, secret_volume};
use super::pod::{Pod, StatefulSet};
use super::privilege::{Privilege, Running};
use super::replicas::{Fleet, Replica};
use super::{
    Child, Labels, NotReadyReason, TemplateHashes, Wanted, account, certificates, class, containerboot, gateway,
    metrics, with,
};
use crate::api::names::{annotation, label};
use crate::api::specs::ProxyClassSpec;
use crate::api::{Key, Kind, Object, kept};
use crate::text::{cut, digest};
use crate::world::{Ownership, Role, View, World, classify};
use k8s_openapi::api::core::v1::{EnvVar, ServiceSpec};

pub const FQDN_VARIABLE: &str = "TS_TAILNET_TARGET_FQDN";
const ALL_INTERFACES: &str = "TS_SERVE_ALLOW_ALL_INTERFACES";
const SERVE_VARIABLE: &str = "TS_SERVE_CONFIG";

#[derive(PartialEq)]
pub enum Job {
    ToClusterIp(String),
    ToClusterName(String),
    ToTailnetIp(String),
    ToTailnetName(String),
    Serve {
        config: serve::Config,
        forwards_cluster_traffic: bool,
    },
    Route {
        routes: Vec<String>,
        app_connector: bool,
    },
    /// With the Tailscale Service that its replicas advertise, if there is one.
    Gateway {
        service: Option<String>,
    },
}

pub struct Standalone<'a> {
    pub parent: &'a Object,
    pub job: Job,
    pub hostnames: Vec<String>,
    pub tags: Vec<String>,
    pub class: &'a ProxyClassSpec,
    /// Where the class is chosen.
    pub class_field: &'a str,
    pub privilege: Privilege,
    /// For an unprivileged proxy, the serve config that forwards each port into the cluster.
    pub forwards: Option<serve::Config>,
    pub tailnet: &'a str,
    pub login_server: &'a str,
}

/// A name in the official operator's form, with a suffix that comes from `seed` and not from chance.
pub fn derived_name(parent: &Key, seed: &str) -> String {
    let stem = cut(&parent.name, 43).replace('.', "-");
    format!("ts-{stem}-{}", digest(format!("{parent}{seed}"), 5))
}

/// The name that the proxy's objects already bear, or else a new one.
pub fn name(world: &World, parent: &Key) -> String {
    let held = |(child, role): (&std::sync::Arc<Object>, Role)| match (child.key.kind, role) {
        (Kind::StatefulSet, _) => Some((0, child.name().to_owned())),
        (Kind::Secret, Role::State(_)) => Some((1, child.name().rsplit_once('-')?.0.to_owned())),
        (Kind::Service, _) if child.label(label::METRICS_TARGET).or(child.label(label::SERVICE_TYPE)).is_none() => {
            Some((2, child.name().to_owned()))
        }
        _ => None,
    };
    let free = || {
        let taken = |name: &String| {
            world
                .local(Kind::Service, name)
                .is_some_and(|held| matches!(classify(held, &held.key.namespace), Ownership::Child(..)))
        };
        let mut candidates = (0..9).map(|attempt| derived_name(parent, &"+".repeat(attempt)));
        candidates.find(|name| !taken(name)).unwrap_or_else(|| derived_name(parent, ""))
    };
    world.children(parent).filter_map(held).min().map_or_else(free, |(_, name)| name)
}

impl Standalone<'_> {
    pub fn wanted(self, view: &View) -> Result<Wanted, NotReadyReason> {
        let parent = &self.parent.key;
        let name = name(view.world, parent);
        let key_secret = |ordinal| format!("{name}-{ordinal}");
        let fleet = Fleet {
            parent,
            tailnet: self.tailnet,
            tags: &self.tags,
            name: &name,
            hostnames: self.hostnames.clone(),
            key_secret: &key_secret,
        };
        let replicas = fleet.replicas(view)?;
        let labels = view.world.labels_for(parent);
        let selector = with(&Labels::new(), &[(label::APP, &self.parent.meta.uid)]);

        let clears_forwards = self.must_clear_forwards(view.world, &name, &replicas);
        let forwards = self.forwards_now(view.world, clears_forwards);
        let secret =
            |replica: &Replica| replica.key_secret(&labels, self.config_files(view.world, replica, forwards.as_ref()));
        let mut children: Vec<Child> = replicas.iter().map(secret).collect();
        if let (Job::Serve { .. }, Some(secret)) = (&self.job, children.first_mut())
            && view.world.get(&secret.key).is_none()
        {
            secret.initial = certificates::kept_entries(view.world, &self.hostnames[0]);
        }
        let headless = ServiceSpec {
            cluster_ip: Some("None".into()),
            ip_family_policy: Some("PreferDualStack".into()),
            selector: Some(selector.clone()),
            ..Default::default()
        };
        children.push(parts::service(view.world.local_key(Kind::Service, &name), &labels, headless));

        let key = view.world.local_key(Kind::StatefulSet, &name);
        let (account, identity) = account::choose(view.world, parent, &name, self.privilege, &replicas);
        children.extend(identity);
        let mut pod = self.pod(view.world, account, &replicas, clears_forwards);
        let is_a_gateway = matches!(self.job, Job::Gateway { .. });
        if is_a_gateway {
            gateway::add_data_plane(view.world, &mut pod, &name);
        }
        let mut workload = StatefulSet::new(key, &labels, replicas.len(), pod);
        workload.pod.meta.labels.get_or_insert_default().extend(selector.clone());
        workload.selector = selector;
        workload.service_name = Some(name.clone());
        class::overlay(&mut workload, self.class);
        if is_a_gateway {
            gateway::check_class(&workload.pod, self.class_field)?;
        }
        // From v1.106 on, tailscaled answers only on its tailnet addresses unless told otherwise.
        if self.job.forwards_cluster_traffic()
            && workload.pod.variable(ALL_INTERFACES).is_none()
            && workload.pod.main.image.as_deref().is_some_and(may_be_v1_106_or_later)
        {
            workload.pod.add_env(ALL_INTERFACES, "true");
        }
        self.privilege.restrict_proxy(view.world, &mut workload.pod, self.class_field)?;
        let warning = containerboot::check_variables(view.world, &workload, self.class_field)?;
        children.push(workload.into_child());
        if !self.job.is_egress() {
            children.extend(metrics::children(view.world, parent, &name, self.class));
        }
        let own = (replicas.len(), self.job.app(), self.job.target(), self.job.forwards_cluster_traffic());
        let template_hashes =
            Some(TemplateHashes::new(&view.world.settings, self.parent, self.class, format_args!("{own:?}")));
        Ok(Wanted {
            children,
            tailnet: self.tailnet.to_owned(),
            tags: self.tags,
            replicas,
            template_hashes,
            warning,
            ..Wanted::default()
        })
    }

    /// tailscaled would go on with the forwards that it stored in userspace, unless the Pod is given a serve config.
    fn must_clear_forwards(&self, world: &World, name: &str, replicas: &[Replica]) -> bool {
        let is_in_kernel = !self.privilege.is_dropped() && self.job.target().is_some();
        if is_in_kernel && world.secrets_unreadable() {
            let live = world.child(&self.parent.key, Kind::StatefulSet, name).and_then(|it| kept::Workload::of(it));
            let container = live.and_then(|workload| workload.containers().next()).unwrap_or_default();
            let is_a_classs =
                self.class.container().is_some_and(|it| it.env.iter().any(|it| it.name == SERVE_VARIABLE));
            return !is_a_classs && container.env.iter().any(|variable| variable.name == SERVE_VARIABLE);
        }
        // A serve config without our entry comes from someone running `tailscale serve` by hand, and is left alone.
        let has_ours = |replica: &Replica| replica.state.serve_config().is_some() && replica.state.has(serve::ENTRY);
        is_in_kernel && replicas.iter().any(has_ours)
    }

    /// A Pod in userspace keeps its forwards until it has been replaced.
    fn forwards_now(&self, world: &World, clears_forwards: bool) -> Option<serve::Config> {
        let is_needed = || self.privilege.is_dropped() || Running::of(world, &self.parent.key).in_userspace;
        let needed = self.forwards.as_ref().filter(|_| is_needed()).cloned();
        needed.or_else(|| clears_forwards.then(serve::Config::default))
    }

    fn config_files(
        &self,
        world: &World,
        replica: &Replica,
        forwards: Option<&serve::Config>,
    ) -> Vec<(String, String)> {
        let mut settings = replica.tailscaled(self.login_server);
        settings.accept_routes = self.class.accepts_routes();
        settings.no_stateful_filtering = Some(true);
        if let Job::Route { routes, .. } = &self.job {
            // The last route is withdrawn only by an empty list.
            let has_had_routes =
                || world.get(&replica.key_secret).is_some_and(|secret| tailscaled::lists_routes(secret));
            settings.advertise_routes = (!routes.is_empty() || has_had_routes()).then(|| routes.clone());
            settings.static_endpoints = inherited_endpoints(world, replica);
        }
        if let Job::Gateway { service } = &self.job {
            settings.advertise_services.extend(service.clone());
        }
        // An older tailscaled refuses a field that it does not know.
        let mut files = vec![(tailscaled::file_name(95), config::text(&settings))];
        let advertise = matches!(self.job, Job::Route { app_connector: true, .. });
        settings.app_connector = Some(tailscaled::AppConnector { advertise });
        files.push((tailscaled::file_name(107), config::text(&settings)));
        if let Job::Serve { config, .. } = &self.job {
            files.push((serve::ENTRY.into(), config::text(config)));
        }
        files.extend(forwards.map(|forwards| (serve::ENTRY.into(), config::text(forwards))));
        files
    }

    fn pod(&self, world: &World, account: &str, replicas: &[Replica], clears_forwards: bool) -> Pod {
        let serves = matches!(self.job, Job::Serve { .. });
        let forwards = self.job.forwards_cluster_traffic();
        let variables = vec![
            env("TS_KUBE_SECRET", "$(POD_NAME)"),
            env("TS_EXPERIMENTAL_SERVICE_AUTO_ADVERTISEMENT", "false"),
            parts::config_dir_env(),
            env("TS_DEBUG_ACME_FORCE_RENEWAL", "true"),
        ];
        let kernel = (forwards || !serves) && !self.privilege.is_dropped();
        let mut pod = Pod::of_proxy(&world.settings.proxy_image, account, kernel, variables);
        pod.meta.deletion_grace_period_seconds = Some(10);
        pod.spec.priority_class_name = world.settings.priority_class.clone();
        pod.mount_configs(replicas);
        if forwards {
            pod.add_env("EXPERIMENTAL_ALLOW_PROXYING_CLUSTER_TRAFFIC_VIA_INGRESS", "true");
        }
        if let Some(mode) = &world.settings.firewall_mode {
            pod.add_env("TS_DEBUG_FIREWALL_MODE", mode);
        }
        if let Some((variable, annotation, target)) = self.job.target() {
            if kernel {
                pod.add_env(variable, target);
                pod.meta.annotations = Some([(annotation.into(), target.into())].into());
            }
            if !kernel || clears_forwards {
                pod.add_env(SERVE_VARIABLE, &format!("/etc/tsconfig/$(POD_NAME)/{}", serve::ENTRY));
            }
        }
        if serves {
            pod.add_env(SERVE_VARIABLE, &format!("/etc/tailscaled/$(POD_NAME)/{}", serve::ENTRY));
            for Replica { ordinal, key_secret, .. } in replicas {
                let volume = secret_volume(&format!("serve-config-{ordinal}"), &key_secret.name, Some(serve::ENTRY));
                pod.mount_read_only(volume, &format!("/etc/tailscaled/{}", key_secret.name));
            }
        }
        pod.add_env("TS_INTERNAL_APP", self.job.app());
        // Those proxies forward every port of their Pod's address, so nothing can listen there.
        if !self.job.is_egress() && !forwards {
            class::open_endpoints(&mut pod, self.class);
            class::fit_endpoints_to_ipv6(world, &mut pod);
        }
        if serves {
            class::choose_issuer(&mut pod, self.class);
        }
        pod
    }
}

/// The static endpoints that a newer official operator gave a replica. Its peers may depend on them.
pub fn inherited_endpoints(world: &World, replica: &Replica) -> Vec<String> {
    let secret = world.get(&replica.key_secret).filter(|_| !world.settings.replace_unknown);
    let config = secret.and_then(|secret| config::current(secret));
    config.unwrap_or_default().static_endpoints
}

impl Job {
    const WITH_A_TARGET: [fn(String) -> Job; 4] =
        [Job::ToClusterIp, Job::ToClusterName, Job::ToTailnetIp, Job::ToTailnetName];

    pub fn is_target_variable(name: &str) -> bool {
        Job::WITH_A_TARGET.iter().any(|job| job(String::new()).target().is_some_and(|(its, ..)| its == name))
    }

    /// The job of a running proxy that sends all its traffic to one place, read from its variables.
    pub fn forwarding(variables: &[EnvVar]) -> Option<Job> {
        Job::WITH_A_TARGET.into_iter().find_map(|job| {
            let (name, ..) = job(String::new()).target()?;
            Some(job(variables.iter().find(|variable| variable.name == name)?.value.clone()?))
        })
    }

    fn forwards_cluster_traffic(&self) -> bool {
        matches!(self, Job::Serve { forwards_cluster_traffic: true, .. })
    }

    fn is_egress(&self) -> bool {
        matches!(self, Job::ToTailnetIp(_) | Job::ToTailnetName(_))
    }

    fn app(&self) -> &'static str {
        match self {
            Job::ToClusterIp(_) | Job::ToClusterName(_) => "k8s-operator-ingress-proxy",
            Job::ToTailnetIp(_) | Job::ToTailnetName(_) => "k8s-operator-egress-proxy",
            Job::Serve { .. } | Job::Gateway { .. } => "k8s-operator-ingress-resource",
            Job::Route { .. } => "k8s-operator-connector-resource",
        }
    }

    /// The variable and the annotation that name where all traffic goes, and their value.
    fn target(&self) -> Option<(&'static str, &'static str, &str)> {
        match self {
            Job::ToClusterIp(ip) => Some(("TS_DEST_IP", annotation::LAST_CLUSTER_IP, ip)),
            Job::ToClusterName(name) => Some(("TS_EXPERIMENTAL_DEST_DNS_NAME", annotation::LAST_CLUSTER_NAME, name)),
            Job::ToTailnetIp(ip) => Some(("TS_TAILNET_TARGET_IP", annotation::LAST_TAILNET_IP, ip)),
            Job::ToTailnetName(name) => Some((FQDN_VARIABLE, annotation::LAST_TAILNET_FQDN, name)),
            Job::Serve { .. } | Job::Route { .. } | Job::Gateway { .. } => None,
        }
    }
}
