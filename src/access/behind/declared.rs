//! The Service that a Gateway's controller makes, as far as the Gateway and its parameters declare it.

use super::doubt::Blind;
use super::surroundings::Surroundings;
use super::topology::topology;
use crate::api::names::{annotation, label};
use crate::api::{Key, Kind, Object, Pairs};
use crate::gateway_api::{GatewayClassSpec, GatewaySpec, ParametersRef, Topology};
use crate::json::{Json, as_text, drop_nulls, patch_between};
use crate::text::{cut, digest, or_default};
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashMap};

/// Envoy runs without privileges, and so listens this much higher than a listener's port below 1024.
pub const ENVOY_PORT_SHIFT: i32 = 10_000;
const ENVOY_NAMESPACE: &str = "envoy-gateway-system";
/// Controllers that do not pass a Gateway's own annotations on to its Service.
const KEEP_ANNOTATIONS: [&str; 2] = ["envoyproxy", "cilium"];

/// A Gateway's Service that its controller has yet to create, or that was not read.
pub struct Expected {
    pub gateway: Key,
    pub service: Object,
    /// All Gateways of the class share this Service.
    pub is_shared: bool,
}

pub struct Declared {
    /// Its annotations, labels and spec.
    manifest: Value,
    /// The names that the usual controllers would give the Service.
    pub names: Vec<String>,
    is_envoy: bool,
    pub is_shared: bool,
    /// A class or parameters object that was not read, and that may declare more.
    pub out_of_sight: Option<Key>,
    /// The EnvoyProxies and CiliumGatewayClassConfigs that the declaration comes from.
    pub parameters: Vec<Key>,
}

pub struct Declarations<'a> {
    surroundings: &'a Surroundings,
    topology: &'a Topology,
    /// By class. With `mergeGateways`, any Gateway's annotations may be the ones that the shared Service gets.
    all_annotations: HashMap<&'a str, Pairs>,
}

/// Envoy Gateway's name for the objects of a Gateway, as `namespace/name`, or of a class.
fn envoy_name(owner: &str) -> String {
    let name = owner.replace('/', "-");
    let short = if name.len() > 48 { cut(&name, 48).trim_end_matches('-') } else { &name };
    format!("envoy-{short}-{}", digest(owner, 8))
}

pub fn class_of(surroundings: &Surroundings, spec: &GatewaySpec) -> Option<GatewayClassSpec> {
    surroundings.get(&Kind::GatewayClass.key("", &spec.gateway_class_name))?.spec().ok()
}

impl<'a> Declarations<'a> {
    pub fn new(surroundings: &'a Surroundings, topology: &'a Topology) -> Declarations<'a> {
        let mut all_annotations: HashMap<&str, Pairs> = HashMap::new();
        for spec in topology.gateways.values() {
            let held = all_annotations.entry(&spec.gateway_class_name).or_default();
            let ours = spec.infrastructure.annotations.iter().filter(|(name, _)| crate::api::names::speaks_to_us(name));
            ours.for_each(|(name, value)| _ = held.insert(name.clone(), value.clone()));
        }
        Declarations { surroundings, topology, all_annotations }
    }

    /// `None` where the controller makes no Service for a Gateway.
    pub fn of(&self, gateway: &Key) -> Result<Option<Declared>, Blind> {
        let (Some(spec), Some(object)) = (self.topology.gateways.get(gateway), self.surroundings.get(gateway)) else {
            return Ok(None);
        };
        let (class, class_name) = (class_of(self.surroundings, spec), &spec.gateway_class_name);
        let controller = class.as_ref().map_or(class_name, |class| &class.controller_name);
        if controller.contains(super::pods::TRAEFIK) {
            return Ok(None);
        }
        let mut declared = Declared {
            manifest: json!({"metadata": {"annotations": {}}, "spec": {"type": "LoadBalancer"}}),
            names: Vec::new(),
            is_envoy: controller.contains("envoyproxy"),
            is_shared: false,
            out_of_sight: class.is_none().then(|| Kind::GatewayClass.key("", class_name)),
            parameters: Vec::new(),
        };
        let of_class = class.as_ref().and_then(|class| class.parameters_ref.as_ref());
        let mut parameters = self.parameters(&mut declared, of_class, "")?;
        declared.is_shared = parameters["mergeGateways"] == true;
        let own = self.parameters(&mut declared, spec.infrastructure.parameters_ref.as_ref(), &gateway.namespace)?;
        if !own.is_null() && !declared.is_shared {
            if own["mergeType"].is_null() || own["mergeType"] == "Replace" {
                parameters = own
            } else {
                json_patch::merge(&mut parameters, &own)
            }
        }

        let annotations = declared.manifest.place("metadata.annotations");
        if !declared.is_envoy && !KEEP_ANNOTATIONS.iter().any(|name| controller.contains(name)) {
            json_patch::merge(annotations, &json!(object.meta.annotations));
        }
        json_patch::merge(annotations, &json!(spec.infrastructure.annotations));
        if declared.is_shared {
            json_patch::merge(annotations, &json!(self.all_annotations[class_name.as_str()]));
        }
        declared.manifest.put("metadata.labels", json!(spec.infrastructure.labels));
        self.add_ports(&mut declared, gateway);
        let service =
            if declared.is_envoy { parameters.at("provider.kubernetes.envoyService") } else { &parameters["service"] };
        declared.add_parameters(service);
        declared.names = match service.text("name") {
            "" if declared.is_shared => vec![envoy_name(class_name)],
            "" if declared.is_envoy => vec![envoy_name(&format!("{}/{}", gateway.namespace, gateway.name))],
            "" => vec![format!("cilium-gateway-{}", gateway.name), format!("{}-{class_name}", gateway.name)],
            chosen => vec![chosen.to_owned()],
        };
        let deciding = [
            declared.manifest.at("spec.loadBalancerClass"),
            &declared.manifest["metadata"]["annotations"][annotation::EXPOSE],
        ];
        if deciding.iter().any(|value| as_text(value).contains("${")) {
            return Err(Blind::Unreadable(
                "leaves it to a variable whether its Service is exposed; give that with --set".into(),
            ));
        }
        Ok(Some(declared))
    }

    /// The spec of the object that a reference names, or null.
    fn parameters(
        &self,
        declared: &mut Declared,
        reference: Option<&ParametersRef>,
        namespace: &str,
    ) -> Result<Value, Blind> {
        let Some(ParametersRef { kind, name, namespace: named }) = reference else { return Ok(Value::Null) };
        if self.surroundings.unfollowed.contains(&(kind.clone(), name.clone())) {
            let why =
                format!("has its parameters in {kind}/{name}, which tsk8s does not follow; plan against the cluster");
            return Err(Blind::Unreadable(why));
        }
        let Some(kind) = [Kind::EnvoyProxy, Kind::CiliumConfig].into_iter().find(|known| known.name() == kind) else {
            return Ok(Value::Null);
        };
        let key = kind.key(or_default(namespace, named), name);
        declared.is_envoy |= kind == Kind::EnvoyProxy;
        declared.parameters.push(key.clone());
        let Some(object) = self.surroundings.get(&key) else {
            declared.out_of_sight = Some(key);
            return Ok(Value::Null);
        };
        Ok(object.body().place("spec").take())
    }

    fn add_ports(&self, declared: &mut Declared, gateway: &Key) {
        let ports = BTreeSet::from_iter(self.topology.listeners(gateway).iter().map(|it| (it.port, it.is_udp())));
        let port = |(number, is_udp): (i32, bool)| {
            let protocol = if is_udp { "UDP" } else { "TCP" };
            let target = if declared.is_envoy && number < 1024 { number + ENVOY_PORT_SHIFT } else { number };
            json!({"name": format!("{}-{number}", protocol.to_lowercase()), "port": number, "protocol": protocol, "targetPort": target})
        };
        let ports = Value::from_iter(ports.into_iter().map(port));
        declared.manifest.put("spec.ports", ports);
    }
}

impl Declared {
    /// An EnvoyProxy's `envoyService`, or a CiliumGatewayClassConfig's `service`.
    fn add_parameters(&mut self, service: &Value) {
        let spec = ["type", "loadBalancerClass", "loadBalancerIP"].map(|field| (field, service[field].clone()));
        let mut patch = json!({"metadata": {"annotations": service["annotations"], "labels": service["labels"]}, "spec": Value::from_iter(spec)});
        drop_nulls(&mut patch);
        json_patch::merge(&mut self.manifest, &patch);
        if service.at("patch.value").is_object() {
            // A strategic merge adds to the ports, where a JSON merge would replace them.
            let mut ports = self.manifest.items("spec.ports").to_vec();
            let added = service
                .items("patch.value.spec.ports")
                .iter()
                .filter(|it| ports.iter().all(|held| held["port"] != it["port"]));
            ports.extend(Vec::from_iter(added.cloned()));
            json_patch::merge(&mut self.manifest, service.at("patch.value"));
            self.manifest.put("spec.ports", ports);
        }
        for field in ["metadata.annotations", "metadata.labels"] {
            let texts =
                Value::from_iter(self.manifest.pairs(field).map(|(name, value)| (name.clone(), as_text(value))));
            self.manifest.put(field, texts);
        }
    }

    pub fn service(&self, gateway: &Key) -> Object {
        let mut manifest = self.manifest.clone();
        manifest.put("metadata.namespace", if self.is_envoy { ENVOY_NAMESPACE } else { &gateway.namespace });
        // The real name may be too long for a hostname, and is not shown.
        manifest.put("metadata.name", "gateway");
        Object::from_value(Kind::Service, manifest)
    }
}

/// The Gateways, or the GatewayClass, that these labels or this selector name.
pub fn named_by(labels: &Pairs, own_namespace: &str) -> Vec<Key> {
    let namespace = labels.get(label::GATEWAY_NAMESPACE).map_or(own_namespace, String::as_str);
    let gateways =
        label::GATEWAY.iter().filter_map(|name| labels.get(*name)).map(|name| Kind::Gateway.key(namespace, name));
    let class = labels.get(label::GATEWAY_CLASS).map(|name| Kind::GatewayClass.key("", name));
    Vec::from_iter(BTreeSet::from_iter(gateways.chain(class)))
}

/// For each live Service that a controller made, a merge patch with what the files change in its declaration. `None`
/// means that its Gateway is removed.
pub fn edits_by_controllers(before: &Surroundings, after: &Surroundings) -> Vec<(Key, Option<Value>)> {
    let (old_topology, new_topology) = (topology(before).0, topology(after).0);
    let (old, new) = (Declarations::new(before, &old_topology), Declarations::new(after, &new_topology));
    let mut edits = Vec::new();
    for service in before.all(Kind::Service).filter(|service| !service.is_unwritten()) {
        let Some(owner) = named_by(&service.meta.labels, &service.key.namespace).pop() else { continue };
        let is_owned = |(key, spec): &(&Key, &GatewaySpec)| {
            **key == owner || (owner.kind == Kind::GatewayClass && *spec.gateway_class_name == *owner.name)
        };
        // A shared Service has the ports of all its Gateways.
        let manifest = |declarations: &Declarations| {
            let owned = declarations.topology.gateways.iter().filter(is_owned);
            let all = Vec::from_iter(owned.filter_map(|(key, _)| Some(declarations.of(key).ok()??.manifest)));
            let mut manifest = all.first()?.clone();
            manifest.put("spec.ports", Value::from_iter(all.iter().flat_map(|it| it.items("spec.ports")).cloned()));
            Some(manifest)
        };
        match (manifest(&old), manifest(&new)) {
            (Some(old), Some(new)) if old != new => edits.push((service.key.clone(), Some(patch_between(&old, &new)))),
            (Some(_), None) if !new_topology.gateways.iter().any(|it| is_owned(&it)) => {
                edits.push((service.key.clone(), None))
            }
            _ => {}
        }
    }
    edits
}
