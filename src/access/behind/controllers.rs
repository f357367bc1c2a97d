//! Finds the Services of the controller that serves an IngressClass or a GatewayClass.
//!
//! If the controller's workload was read and its flags are known, those decide. Otherwise a class belongs to the
//! Services whose labels name the same program and the same release.

use super::pods::{INGRESS_NGINX, Program, TRAEFIK};
use super::surroundings::Surroundings;
use super::workloads::Workloads;
use crate::api::names::{annotation, first_label, label};
use crate::api::{Kind, Object, Pairs, kept, placeholder};
use crate::reconcilers::exposures::exposure::Port;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use std::collections::{BTreeSet, HashMap};

const NAME_LABELS: [&str; 3] = [label::APP_NAME, label::APP, "k8s-app"];
const RELEASE_LABELS: [&str; 2] = [label::APP_INSTANCE, "release"];
/// Words in the names of a controller's ports that carry no route.
const OWN_PORTS: [&str; 7] = ["metrics", "webhook", "admission", "admin", "health", "stat", "dashboard"];

/// A Service whose Pods may be an ingress or gateway controller.
pub struct Controller<'a> {
    pub service: &'a Object,
    pub spec: kept::BackendSpec,
    names: BTreeSet<String>,
    releases: BTreeSet<String>,
    program: Option<&'a Program>,
}

/// What is known of an IngressClass or a GatewayClass.
pub struct Class {
    pub name: String,
    /// Empty if only its name is known.
    pub controller: String,
    names: BTreeSet<String>,
    release: Option<String>,
}

#[derive(Default)]
pub struct Controllers<'a> {
    pub all: Vec<Controller<'a>>,
    by_name: HashMap<String, Vec<usize>>,
    by_release: HashMap<String, Vec<usize>>,
    /// The index of each controller, by its addresses and by its hostname on the tailnet.
    by_address: HashMap<String, usize>,
}

fn values<'a>(labels: &'a Pairs, names: &'a [&str]) -> impl Iterator<Item = String> {
    names.iter().filter_map(|name| labels.get(*name).cloned())
}

impl Class {
    pub fn new(name: &str, object: Option<&Object>, controller: &str) -> Class {
        let no_labels = Pairs::new();
        let labels = object.map_or(&no_labels, |object| &object.meta.labels);
        let mut names = BTreeSet::from_iter(values(labels, &NAME_LABELS));
        let hint = if object.is_some() { controller } else { name };
        if hint.contains(TRAEFIK) {
            names.insert(TRAEFIK.into());
        } else if hint.contains(INGRESS_NGINX) || (object.is_none() && hint.contains("nginx")) {
            names.insert(INGRESS_NGINX.into());
        } else if hint.contains("cilium.io/ingress") || hint == "cilium" {
            names.insert("cilium-ingress".into());
        } else if object.is_none() {
            names.insert(name.into());
        }
        Class {
            name: name.into(),
            controller: controller.into(),
            names,
            release: values(labels, &RELEASE_LABELS).next(),
        }
    }
}

impl<'a> Controllers<'a> {
    pub fn of(surroundings: &'a Surroundings, workloads: &'a Workloads) -> Controllers<'a> {
        let mut controllers = Controllers::default();
        for (place, service) in surroundings.all(Kind::Service).enumerate() {
            let backend = kept::Backend::of(service).unwrap_or_default();
            let Object { key, meta, .. } = service;
            let hostname = meta.annotations.get(annotation::HOSTNAME).cloned();
            let hostname = hostname.unwrap_or_else(|| format!("{}-{}", key.namespace, key.name)).to_lowercase();
            let addresses = surroundings.published_addresses(service).into_iter().chain(backend.cluster_ips());
            let addresses = addresses.filter(|address| !placeholder::is_in(address)).chain([hostname]);
            controllers.by_address.extend(addresses.map(|address| (address, place)));

            let controller = Controller::new(service, backend.spec, workloads);
            controller.names.iter().for_each(|it| controllers.by_name.entry(it.clone()).or_default().push(place));
            controller.releases.iter().for_each(|it| controllers.by_release.entry(it.clone()).or_default().push(place));
            controllers.all.push(controller);
        }
        controllers
    }

    /// The indices of the controllers that have one of these addresses, as taken from an Ingress's or a Gateway's
    /// status.
    pub fn at(&self, addresses: &[String]) -> BTreeSet<usize> {
        let by_name =
            |address: &str| self.by_address.get(first_label(address)).filter(|_| address.ends_with(".ts.net"));
        addresses
            .iter()
            .filter_map(|address| self.by_address.get(address).or_else(|| by_name(address)))
            .copied()
            .collect()
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = usize> {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    /// The indices of the controllers that run the class's program, in any release.
    pub fn running(&self, class: &Class) -> BTreeSet<usize> {
        if class.names.is_empty() {
            return class.release.iter().filter_map(|it| self.by_release.get(it)).flatten().copied().collect();
        }
        class.names.iter().flat_map(|name| self.named(name)).collect()
    }
}

impl<'a> Controller<'a> {
    fn new(service: &'a Object, spec: kept::BackendSpec, workloads: &'a Workloads) -> Controller<'a> {
        let selected = workloads.selected(&service.key.namespace, &spec.selector);
        let labelled = |labels: &[&str]| {
            let of_pods =
                selected.iter().flat_map(|(_, pods)| labels.iter().filter_map(|it| pods.labels.get(*it).cloned()));
            // A chart puts the same labels on all its Services, so those are used only if the selector does not name
            // the program.
            let mut found = BTreeSet::from_iter(values(&spec.selector, labels).chain(of_pods));
            if found.is_empty() {
                found.extend(values(&service.meta.labels, labels));
            }
            found
        };
        let (mut names, mut releases) = (labelled(&NAME_LABELS), labelled(&RELEASE_LABELS));
        // Argo CD and kustomize can relabel a class and its Service, and leave the selector alone.
        releases.extend(values(&service.meta.labels, &RELEASE_LABELS));
        let program = selected.iter().find_map(|(_, pods)| pods.program.as_ref());
        names.extend(program.map(|program| program.name.clone()));
        if names.is_empty() {
            names.insert(service.name().to_owned());
        }
        Controller { service, spec, names, releases, program }
    }

    pub fn is_traefik(&self) -> bool {
        self.names.contains(TRAEFIK)
    }

    pub fn runs(&self, class: &Class) -> bool {
        let has_its_release = class.release.as_ref().is_some_and(|release| self.releases.contains(release));
        !self.names.is_disjoint(&class.names) || (class.names.is_empty() && has_its_release)
    }

    pub fn is_of_the_release_of(&self, class: &Class) -> bool {
        self.releases.is_empty() || class.release.as_ref().is_none_or(|release| self.releases.contains(release))
    }

    pub fn flag(&self, name: &str) -> Option<&str> {
        self.program?.flags.get(name).map(String::as_str)
    }

    /// False for a controller that is configured by a file or its environment, or whose workload was not read.
    pub fn has_known_flags(&self) -> bool {
        let is_telling = |flag: &String| flag.starts_with("providers.") || flag.ends_with("-class");
        self.program.is_some_and(|program| program.flags.keys().any(is_telling))
    }

    /// Whether one of Traefik's providers is on, and reads this namespace.
    pub fn provides(&self, provider: &str, namespace: &str) -> bool {
        let namespaces = self.flag(&format!("providers.{provider}.namespaces"));
        self.flag(&format!("providers.{provider}")).is_some_and(|value| value != "false")
            && namespaces.is_none_or(|list| list.contains("${") || list.split(',').any(|it| it.trim() == namespace))
    }

    /// The Pod port to which this port of the Service leads.
    pub fn target_of(&self, port: &kept::BackendPort) -> Option<i32> {
        match &port.target_port {
            None | Some(IntOrString::Int(0)) => Some(port.port),
            Some(IntOrString::Int(number)) => Some(*number),
            Some(IntOrString::String(name)) => i32::try_from(*self.program?.named_ports.get(name)?).ok(),
        }
    }

    /// The name of Traefik's entry point behind this port, from its flags or else from its chart's port names. `None`
    /// if unknown.
    fn entry_point(&self, port: &kept::BackendPort) -> Option<String> {
        let is_udp = port.protocol.as_deref() == Some("UDP");
        let by_flag = self.program.zip(self.target_of(port)).and_then(|(program, target)| {
            program.flags.iter().find_map(|(flag, address)| {
                let name = flag.strip_prefix("entrypoints.")?.strip_suffix(".address")?;
                let number = address.rsplit(':').next()?.split('/').next()?;
                (number == target.to_string() && address.ends_with("/udp") == is_udp).then(|| name.to_owned())
            })
        });
        match &port.target_port {
            Some(IntOrString::String(name)) => by_flag.or(Some(name.to_lowercase())),
            _ => by_flag,
        }
    }

    fn is_a_default(&self, entry_point: &str) -> bool {
        let is_marked = |(flag, value): (&String, &String)| flag.ends_with(".asdefault") && value == "true";
        if self.program.is_some_and(|program| program.flags.iter().any(is_marked)) {
            return self.flag(&format!("entrypoints.{entry_point}.asdefault")) == Some("true");
        }
        entry_point != TRAEFIK
    }

    /// The Service's ports on which a route with these Traefik entry points answers. An empty list means the default
    /// ones.
    pub fn ports_for(&self, entry_points: &[String], is_udp: bool) -> Vec<Port> {
        let carries = |port: &&kept::BackendPort| match self.entry_point(port).filter(|_| self.is_traefik()) {
            Some(name) if !entry_points.is_empty() => {
                entry_points.iter().any(|it| it.trim().eq_ignore_ascii_case(&name))
            }
            Some(name) if self.has_known_flags() || name == TRAEFIK => self.is_a_default(&name),
            _ => {
                let target = port.target_port.as_ref().map(|it| format!("{it:?}")).unwrap_or_default();
                !OWN_PORTS
                    .iter()
                    .any(|word| target.contains(word) || port.name.as_ref().is_some_and(|it| it.contains(word)))
            }
        };
        let ports = self.spec.ports.iter().filter(carries).map(|port| Port::new(port.protocol.as_deref(), port.port));
        ports.filter(|port| matches!(port, Port::Udp(_)) == is_udp).collect()
    }
}
