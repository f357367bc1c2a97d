//! A tailnet behind the Tailscale API, without the HTTP.

use serde_json::{Value, json};
use std::collections::BTreeMap;

pub const DOMAIN: &str = "example-net.ts.net";
pub const HEADSCALE_DOMAIN: &str = "mesh.example.org";
/// Part of every secret that the fakes make, so that one search finds any leak.
pub const SECRET_MARK: &str = "s3cr3t";

pub struct AuthKey {
    pub text: String,
    pub tags: Value,
    pub description: String,
    pub state: KeyState,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyState {
    Usable,
    Used(jiff::Timestamp),
    Revoked(jiff::Timestamp),
    Expired,
}

#[derive(Default)]
pub struct Tailnet {
    /// Empty for the default one. It is part of the domain and of every ID, so that no two tailnets share one.
    pub name: String,
    /// By the first label of their name.
    pub devices: BTreeMap<String, Value>,
    pub services: BTreeMap<String, Value>,
    pub keys: BTreeMap<String, AuthKey>,
    /// No admin has approved the hosts of any Tailscale Service.
    pub has_unapproved_hosts: bool,
    /// It answers as Headscale does.
    pub is_headscale: bool,
    /// How often each name has been joined, so that IDs do not depend on the order of joins.
    joins: BTreeMap<String, u32>,
}

pub fn number(text: &str) -> u32 {
    text.bytes().fold(2_166_136_261u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(16_777_619))
}

fn addresses(name: &str) -> Value {
    let [_, a, b, c] = number(name).to_be_bytes();
    json!([format!("100.{}.{b}.{}", 64 + a % 64, c | 1), format!("fd7a:115c:a1e0::1{a:02x}:1{b:02x}")])
}

fn refusal(status: u16, message: &str) -> (u16, Value) {
    (status, json!({"message": message}))
}

/// Headscale leaves out the domain and `connectedToControl`, and gives `lastSeen` only while a device is offline.
fn as_headscale_shows(device: &Value) -> Value {
    let mut shown = device.as_object().unwrap().clone();
    shown["name"] = device["name"].as_str().unwrap().split('.').next().into();
    if shown.remove("connectedToControl") == Some(true.into()) {
        shown.remove("lastSeen");
    }
    shown.into()
}

impl Tailnet {
    pub fn named(name: &str) -> Tailnet {
        Tailnet { name: name.to_owned(), ..Tailnet::default() }
    }

    pub fn domain(&self) -> String {
        if self.is_headscale {
            return HEADSCALE_DOMAIN.to_owned();
        }
        if self.name.is_empty() { DOMAIN.to_owned() } else { format!("{}-net.ts.net", self.name) }
    }

    /// Whether `text` holds the ID of one of this tailnet's devices or keys.
    pub fn is_named_in(&self, text: &str) -> bool {
        // Every Headscale server has the same IDs.
        if self.is_headscale {
            return false;
        }
        let devices = self.devices.values().filter_map(|device| device["nodeId"].as_str());
        devices.chain(self.keys.keys().map(String::as_str)).any(|id| text.contains(id))
    }

    pub fn add_device(&mut self, hostname: &str, tags: Value) -> &mut Value {
        let is_free =
            |label: &String| !self.devices.contains_key(label) && !self.services.contains_key(&format!("svc:{label}"));
        let label =
            (0..).map(|n| if n == 0 { hostname.to_owned() } else { format!("{hostname}-{n}") }).find(is_free).unwrap();
        let joins = *self.joins.entry(label.clone()).and_modify(|joins| *joins += 1).or_insert(1);
        let id = if self.is_headscale {
            self.joins.values().sum::<u32>().to_string()
        } else {
            format!("n{}{:x}x{joins}CNTRL", self.name, number(&label))
        };
        let device = json!({
            "nodeId": id, "name": format!("{label}.{}", self.domain()), "hostname": hostname,
            "addresses": addresses(&label), "tags": tags, "connectedToControl": true, "created": "", "lastSeen": jiff::Timestamp::now(),
        });
        self.devices.entry(label).or_insert(device)
    }

    pub fn add_service(&mut self, name: &str, owners: Option<Value>) {
        let annotations = owners.map(|owners| json!({"tailscale.com/owner-references": json!({"ownerRefs": owners}).to_string(), "note": "theirs"}));
        let service = json!({"name": name, "addrs": addresses(name), "ports": ["tcp:443"], "tags": ["tag:k8s"], "annotations": annotations, "displayName": "Theirs"});
        self.services.insert(name.to_owned(), service);
    }

    pub fn owners(&self, service: &str) -> Vec<String> {
        let annotation: Value = serde_json::from_str(
            self.services[service]["annotations"]["tailscale.com/owner-references"].as_str().unwrap(),
        )
        .unwrap();
        annotation["ownerRefs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|owner| owner["operatorID"].as_str().unwrap().to_owned())
            .collect()
    }

    pub fn device(&self, id: &str) -> Option<&Value> {
        self.devices.values().find(|device| device["nodeId"] == id)
    }

    pub fn join(&mut self, key: &str, hostname: &str) -> Option<Value> {
        let key = self.keys.values_mut().find(|held| held.text == key && held.state == KeyState::Usable)?;
        key.state = KeyState::Used(jiff::Timestamp::now());
        let tags = key.tags.clone();
        Some(self.add_device(hostname, tags).clone())
    }

    pub fn usable_keys(&self) -> usize {
        self.keys.values().filter(|key| key.state == KeyState::Usable).count()
    }

    /// `path` is below `/api/v2`.
    pub fn answer(&mut self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let path = path.split('?').next().unwrap().trim_start_matches("/tailnet/-");
        let tags = if path == "/keys" { &body["capabilities"]["devices"]["create"]["tags"] } else { &body["tags"] };
        if tags.as_array().is_some_and(|tags| tags.contains(&json!("tag:forbidden"))) {
            return refusal(400, "requested tags [tag:forbidden] are invalid or not permitted");
        }
        let is_headscale = self.is_headscale;
        let shown = |device: &Value| if is_headscale { as_headscale_shows(device) } else { device.clone() };
        match (method, &path.split('/').skip(1).collect::<Vec<_>>()[..]) {
            (_, ["vip-services" | "services", ..]) if self.is_headscale => (404, Value::Null),
            ("GET", ["devices"]) => (200, json!({"devices": self.devices.values().map(shown).collect::<Value>()})),
            (_, ["device", id, rest @ ..]) => {
                match (self.devices.iter_mut().find(|(_, device)| device["nodeId"] == *id), method, rest) {
                    (Some((_, device)), "POST", ["tags"]) => {
                        device["tags"] = tags.clone();
                        (200, Value::Null)
                    }
                    (Some((label, _)), "POST", ["name"]) => {
                        let label = label.clone();
                        self.rename(&label, body["name"].as_str().unwrap())
                    }
                    (Some((_, device)), "GET", []) => (200, shown(device)),
                    (Some(_), "DELETE", []) => {
                        self.devices.retain(|_, device| device["nodeId"] != *id);
                        (200, Value::Null)
                    }
                    _ if is_headscale => refusal(404, "device not found"),
                    _ => refusal(404, "no manageable device matching this ID found"),
                }
            }
            ("POST", ["keys"]) => self.create_key(body),
            ("GET", ["keys"]) => {
                let usable = self.keys.iter().filter(|(_, key)| key.state == KeyState::Usable);
                (
                    200,
                    json!({"keys": usable.map(|(id, key)| json!({"id": id, "description": key.description})).collect::<Value>()}),
                )
            }
            (_, ["keys", id]) => match (self.keys.get_mut(*id), method) {
                (Some(key), "DELETE") => {
                    key.state = KeyState::Revoked(jiff::Timestamp::now());
                    (200, Value::Null)
                }
                (Some(AuthKey { state: KeyState::Used(when) | KeyState::Revoked(when), .. }), _) => {
                    (200, json!({"id": id, "invalid": true, "revoked": when}))
                }
                (Some(key), _) => (200, json!({"id": id, "invalid": key.state == KeyState::Expired})),
                (None, _) => refusal(404, "not found"),
            },
            ("GET", ["vip-services"]) => (200, json!({"vipServices": self.services.values().collect::<Vec<_>>()})),
            ("GET", ["services", _, "devices"]) => {
                let level = if self.has_unapproved_hosts { "not-approved" } else { "approved:auto" };
                let host = |device: &Value| json!({"stableNodeID": device["nodeId"], "approvalLevel": level});
                (200, json!({"hosts": self.devices.values().map(host).collect::<Value>()}))
            }
            ("PUT", ["vip-services", name]) => self.put_service(name, body.clone()),
            ("GET", ["vip-services", name]) => {
                self.services.get(*name).map_or(refusal(404, "not found"), |service| (200, service.clone()))
            }
            ("DELETE", ["vip-services", name]) => {
                self.services.remove(*name).map_or(refusal(404, "not found"), |_| (200, Value::Null))
            }
            _ => refusal(404, "page not found"),
        }
    }

    fn rename(&mut self, from: &str, to: &str) -> (u16, Value) {
        if self.devices.contains_key(to) || self.services.contains_key(&format!("svc:{to}")) {
            return refusal(409, "name is in use");
        }
        let mut device = self.devices.remove(from).unwrap();
        device["name"] = format!("{to}.{}", self.domain()).into();
        self.devices.insert(to.to_owned(), device);
        (200, Value::Null)
    }

    fn create_key(&mut self, request: &Value) -> (u16, Value) {
        let (create, description) =
            (&request["capabilities"]["devices"]["create"], request["description"].as_str().unwrap_or_default());
        assert!(
            create["reusable"] == false && create["ephemeral"] == false && create["preauthorized"] == true,
            "{create}"
        );
        if description.len() > 50 || !description.chars().all(|c| c.is_ascii_alphanumeric() || c == ' ' || c == '-') {
            return refusal(400, "keys: description had invalid characters");
        }
        let count = self.keys.len();
        let (id, text) = if self.is_headscale {
            (format!("{}", 7000 + count), format!("hskey-auth-unrelated{count}-{SECRET_MARK}"))
        } else {
            let id = format!("k{}{count}CNTRL", self.name);
            (id.clone(), format!("tskey-auth-{id}-{SECRET_MARK}"))
        };
        self.keys.insert(
            id.clone(),
            AuthKey {
                text: text.clone(),
                tags: create["tags"].clone(),
                description: description.to_owned(),
                state: KeyState::Usable,
            },
        );
        (200, json!({"id": id, "key": text}))
    }

    fn put_service(&mut self, name: &str, mut service: Value) -> (u16, Value) {
        match self.services.get(name) {
            Some(held) if held["addrs"] != service["addrs"] => {
                return refusal(400, "when updating a service, addrs must contain 2 elements");
            }
            None if !service["addrs"].is_null() => {
                return refusal(400, "when creating a new service, addrs must be empty or contain 1 IPv4 address");
            }
            None if self.devices.contains_key(name.trim_start_matches("svc:")) => {
                return refusal(409, "name is in use but is not a service");
            }
            _ => service["addrs"] = addresses(name),
        }
        self.services.insert(name.to_owned(), service.clone());
        (200, service)
    }
}
