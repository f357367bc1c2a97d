//! What the kubelet and a Tailscale container do for one Pod.

use super::tailnet::{SECRET_MARK, Tailnet, number};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The operator namespace's Secrets or ConfigMaps, by name.
pub type Objects = BTreeMap<String, Value>;

pub fn encoded(text: &str) -> Value {
    BASE64_STANDARD.encode(text).into()
}

pub fn entry(object: &Value, name: &str) -> Option<String> {
    let text = object["data"][name].as_str().or(object["binaryData"][name].as_str())?;
    String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()
}

pub fn json_entry(object: &Value, name: &str) -> Value {
    entry(object, name).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

pub fn config_in(secret: &Value) -> Value {
    let mut files = ["cap-142.hujson", "cap-107.hujson", "cap-106.hujson", "config.hujson"]
        .into_iter()
        .map(|name| json_entry(secret, name));
    files.find(Value::is_object).unwrap_or_else(|| json!({"AuthKey": entry(secret, "authkey")}))
}

pub fn running_status(pod: &Value) -> Value {
    let [_, _, a, b] = number(pod["metadata"]["uid"].as_str().unwrap()).to_be_bytes();
    let ips = json!([{"ip": format!("10.244.{a}.{}", b | 1)}, {"ip": format!("fd00:244::1{a:02x}:1{b:02x}")}]);
    json!({"phase": "Running", "podIP": ips[0]["ip"], "podIPs": ips, "conditions": [{"type": "Ready", "status": "True"}]})
}

/// The config that a Pod is given, from whichever Secret its kind keeps that in.
pub fn config_of(pod: &Value, secrets: &Objects) -> Value {
    let name = pod["metadata"]["name"].as_str().unwrap();
    let (workload, ordinal) = name.rsplit_once('-').unwrap();
    let places = [format!("{name}-config"), format!("{workload}-auth-{ordinal}"), name.to_owned()];
    places.iter().find_map(|place| secrets.get(place)).map(config_in).unwrap_or_default()
}

/// The writes that the container makes: a merge patch of `data` for each Secret.
pub fn run(pod: &Value, secrets: &Objects, config_maps: &Objects, tailnet: &mut Tailnet) -> Vec<(String, Value)> {
    let name = pod["metadata"]["name"].as_str().unwrap();
    let (workload, ordinal) = name.rsplit_once('-').unwrap();
    let Some(state) = secrets.get(name) else { return Vec::new() };
    let auth = secrets.get(&format!("{workload}-auth-{ordinal}"));
    let config = config_of(pod, secrets);
    let known = json_entry(state, "profile-a")["Config"]["NodeID"].as_str().map(str::to_owned);
    let mut join = || tailnet.join(config["AuthKey"].as_str()?, config["Hostname"].as_str().unwrap_or(name));
    let (device, is_new) = match &known {
        Some(_) if entry(state, "reissue_authkey").is_none() => (None, false),
        _ => (join(), true),
    };
    let is_new = is_new && device.is_some();
    let Some(device) = device.or_else(|| tailnet.device(known.as_ref()?).cloned()) else { return Vec::new() };

    let fqdn = device["name"].as_str().unwrap();
    let identity = json!({"NodeID": device["nodeId"], "PrivateNodeKey": format!("privkey:{SECRET_MARK}"), "UserProfile": {"LoginName": fqdn}});
    let profile = json!({"Config": identity, "AdvertiseServices": config["AdvertiseServices"]});
    let mut written = vec![("_current-profile", "profile-a".to_owned()), ("profile-a", profile.to_string())];
    if auth.is_none() {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        written.extend([
            ("device_id", text(&device["nodeId"])),
            ("device_fqdn", format!("{fqdn}.")),
            ("device_ips", device["addresses"].to_string()),
        ]);
        written.extend([("pod_uid", text(&pod["metadata"]["uid"])), ("tailscale_capver", "142".to_owned())]);
    }
    let (certificate, key) = (format!("{fqdn}.crt"), format!("{fqdn}.key"));
    if entry(state, "serve-config").is_some() {
        written.push(("https_endpoint", fqdn.to_owned()));
        if entry(state, &certificate).is_none() {
            written.extend([
                (certificate.as_str(), format!("issued to {}", device["nodeId"])),
                (key.as_str(), SECRET_MARK.to_owned()),
            ]);
        }
    }
    let shared = |direction: &str, file| {
        config_maps
            .get(&format!("{workload}-{direction}-config"))
            .map(|it| json_entry(it, file))
            .filter(Value::is_object)
    };
    let ips = &running_status(pod)["podIPs"];
    let report = |field: &str, applied: Value| {
        json!({"podIPv4": ips[0]["ip"], "podIPv6": ips[1]["ip"], field: applied}).to_string()
    };
    written.extend(shared("egress", "egress-services").map(|it| ("egress-services", report("services", it))));
    written.extend(shared("ingress", "ingress-config.json").map(|it| ("ingress-config.json", report("configs", it))));
    let mut patch: Value = written
        .iter()
        .filter(|(name, text)| entry(state, name).as_ref() != Some(text))
        .map(|(name, text)| (*name, encoded(text)))
        .collect();
    if is_new && entry(state, "reissue_authkey").is_some() {
        patch["reissue_authkey"] = Value::Null;
    }

    let served = shared("ingress", "serve-config.json").unwrap_or_default();
    let services = served["Services"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name.as_str())
        .chain(config["APIServerProxy"]["ServiceName"].as_str());
    let domains = services
        .filter(|_| ordinal == "0")
        .map(|service| format!("{}.{}", service.trim_start_matches("svc:"), tailnet.domain()));
    let uncertified = domains.filter(|domain| {
        secrets.get(domain).is_some_and(|secret| entry(secret, "tls.crt").unwrap_or_default().is_empty())
    });
    let issued = uncertified.map(|domain| {
        (domain, json!({"tls.crt": encoded(&format!("issued through {workload}")), "tls.key": encoded(SECRET_MARK)}))
    });
    [(name.to_owned(), patch)].into_iter().filter(|(_, patch)| *patch != json!({})).chain(issued).collect()
}
