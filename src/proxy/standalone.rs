//! A proxy that serves one resource: a headless Service, a StatefulSet, and one Secret for each replica.

use super::parts::{self, Labels, env, with};
use super::replicas::Fleet;
use super::{Child, Stop, Wanted, certificates, class, config, metrics};
use crate::api::names::label;
use crate::api::specs::ProxyClassSpec;
use crate::api::{Key, Kind, Object};
use crate::json::{Json, unless_empty};
use crate::text::{cut, digest};
use crate::world::{Role, View, World, parent_labels};
use serde_json::{Value, json};

pub const DNS_TARGET_ANNOTATION: &str = "tailscale.com/operator-last-set-cluster-dns-name";
pub const FQDN_VARIABLE: &str = "TS_TAILNET_TARGET_FQDN";

pub enum Job {
    ToClusterIp(String),
    ToClusterName(String),
    ToTailnetIp(String),
    ToTailnetName(String),
    Serve { config: Value, forwards_cluster_traffic: bool },
    Route { routes: Vec<String>, app_connector: bool },
}

pub struct Standalone<'a> {
    pub parent: &'a Object,
    pub job: Job,
    pub hostnames: Vec<String>,
    pub tags: Vec<String>,
    pub class: &'a ProxyClassSpec,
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
            world.local(Kind::Service, name).is_some_and(|held| {
                matches!(crate::world::classify(held, &held.key.namespace), crate::world::Ownership::Child(..))
            })
        };
        let mut candidates = (0..9).map(|attempt| derived_name(parent, &"+".repeat(attempt)));
        candidates.find(|name| !taken(name)).unwrap_or_else(|| derived_name(parent, ""))
    };
    world.children(parent).filter_map(held).min().map_or_else(free, |(_, name)| name)
}

impl Standalone<'_> {
    pub fn wanted(self, view: &View) -> Result<Wanted, Stop> {
        let parent = &self.parent.key;
        let name = name(view, parent);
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
        let labels = parent_labels(parent, &view.settings.namespace);
        let selector = with(&Labels::new(), &[("app", &self.parent.meta.uid)]);

        let mut children: Vec<Child> =
            replicas.iter().map(|replica| replica.key_secret(&labels, self.config_files(replica))).collect();
        if let (Job::Serve { .. }, Some(secret)) =
            (&self.job, children.first_mut().filter(|secret| view.get(&secret.key).is_none()))
        {
            secret.initial = certificates::kept_entries(view, &self.hostnames[0]);
        }
        let headless =
            json!({"spec": {"clusterIP": "None", "ipFamilyPolicy": "PreferDualStack", "selector": selector}});
        children.push(Child::new(view.local_key(Kind::Service, &name), &labels, headless));

        let (pod, annotations) = self.pod(view, &replicas);
        let template = json!({"labels": with(&labels, &[("app", &self.parent.meta.uid)]), "annotations": annotations, "deletionGracePeriodSeconds": 10});
        let mut workload = parts::stateful_set(
            view.local_key(Kind::StatefulSet, &name),
            &labels,
            replicas.len(),
            &selector,
            template,
            pod,
        );
        workload.value.put("spec.serviceName", name.as_str());
        let is_egress = matches!(self.job, Job::ToTailnetIp(_) | Job::ToTailnetName(_));
        // These proxies forward every port of their Pod's address, so nothing can listen there.
        if !is_egress && !matches!(self.job, Job::Serve { forwards_cluster_traffic: true, .. }) {
            class::open_endpoints(&mut workload, self.class);
        }
        if matches!(self.job, Job::Serve { .. }) {
            class::choose_issuer(&mut workload, self.class);
        }
        class::overlay(&mut workload, self.class);
        children.push(workload);
        if !is_egress {
            children.extend(metrics::children(view, parent, &name, self.class));
        }
        Ok(Wanted { children, tailnet: self.tailnet.to_owned(), tags: self.tags, replicas, ..Wanted::default() })
    }

    fn config_files(&self, replica: &super::replicas::Replica) -> Vec<(String, String)> {
        let mut older = config::tailscaled(replica, self.login_server, self.class.accepts_routes());
        older["NoStatefulFiltering"] = true.into();
        if let Job::Route { routes, .. } = &self.job {
            older["AdvertiseRoutes"] = unless_empty(routes.clone());
        }
        let mut newer = older.clone();
        newer["AppConnector"] = json!({"Advertise": matches!(self.job, Job::Route { app_connector: true, .. })});
        let mut files = vec![config::entry(config::file_name(95), older), config::entry(config::file_name(107), newer)];
        if let Job::Serve { config, .. } = &self.job {
            files.push(("serve-config".into(), config.to_string()));
        }
        files
    }

    /// The Pod, and the annotation that repeats its target.
    fn pod(&self, world: &World, replicas: &[super::replicas::Replica]) -> (Value, Option<Value>) {
        let (app, target) = match &self.job {
            Job::ToClusterIp(ip) => {
                ("ingress-proxy", Some(("TS_DEST_IP", "tailscale.com/operator-last-set-cluster-ip", ip)))
            }
            Job::ToClusterName(name) => {
                ("ingress-proxy", Some(("TS_EXPERIMENTAL_DEST_DNS_NAME", DNS_TARGET_ANNOTATION, name)))
            }
            Job::ToTailnetIp(ip) => (
                "egress-proxy",
                Some(("TS_TAILNET_TARGET_IP", "tailscale.com/operator-last-set-ts-tailnet-target-ip", ip)),
            ),
            Job::ToTailnetName(name) => {
                ("egress-proxy", Some((FQDN_VARIABLE, "tailscale.com/operator-last-set-ts-tailnet-target-fqdn", name)))
            }
            Job::Serve { .. } => ("ingress-resource", None),
            Job::Route { .. } => ("connector-resource", None),
        };
        let serves = matches!(self.job, Job::Serve { .. });
        let forwards = matches!(self.job, Job::Serve { forwards_cluster_traffic: true, .. });
        let variables = [
            Some(env("TS_KUBE_SECRET", "$(POD_NAME)")),
            Some(env("TS_EXPERIMENTAL_SERVICE_AUTO_ADVERTISEMENT", "false")),
            Some(parts::config_dir_env()),
            Some(env("TS_DEBUG_ACME_FORCE_RENEWAL", "true")),
            forwards.then(|| env("EXPERIMENTAL_ALLOW_PROXYING_CLUSTER_TRAFFIC_VIA_INGRESS", "true")),
            world.settings.firewall_mode.as_ref().map(|mode| env("TS_DEBUG_FIREWALL_MODE", mode)),
            target.map(|(variable, _, value)| env(variable, value)),
            serves.then(|| env("TS_SERVE_CONFIG", "/etc/tailscaled/$(POD_NAME)/serve-config")),
            Some(env("TS_INTERNAL_APP", &format!("k8s-operator-{app}"))),
        ];
        let account = crate::api::names::PROXIES_ACCOUNT;
        let mut pod = parts::proxy_pod(
            &world.settings.proxy_image,
            account,
            forwards || !serves,
            variables.into_iter().flatten().collect(),
        );
        pod["priorityClassName"] = json!(world.settings.priority_class);
        parts::mount_configs(&mut pod, replicas);
        for replica in replicas.iter().filter(|_| serves) {
            let secret = &replica.key_secret.name;
            let source = parts::single_entry(secret, "serve-config");
            parts::mount(
                &mut pod,
                &format!("serve-config-{}", replica.ordinal),
                &format!("/etc/tailscaled/{secret}"),
                source,
            );
        }
        (pod, target.map(|(_, annotation, value)| json!({annotation: value})))
    }
}
