//! ConfigMap `tsk8s-state`: the record of what is ours on the tailnet.
//!
//! Each entry is one JSON array on a line. Tag lists are stored once, so 5,000 devices fit.

use super::ServiceId;
use crate::api::{Key, Kind, Object, names};
use crate::text::digest;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const FORMAT: &str = "1";

/// In a stored list of tags, this starts an item that holds one attempt. Earlier versions take it for a tag that is no
/// longer wanted, and so set the wanted ones.
const ATTEMPT: &str = "attempted ";
const MOST_ATTEMPTS: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceRecord {
    pub ordinal: u32,
    pub tailnet: String,
    /// The tags that the resource last asked for. Empty until the resource has been valid once.
    pub tags: Vec<String>,
    /// The tags of each retag call that may have been sent, and whose effect has not been seen. A slow call can still
    /// take effect at any later time.
    pub attempts: Vec<Vec<String>>,
}

impl DeviceRecord {
    pub fn has_attempted(&self, tags: &[String]) -> bool {
        self.attempts.iter().any(|attempt| super::same_set(attempt, tags))
    }

    pub fn add_attempt(&mut self, tags: &[String]) {
        if !self.has_attempted(tags) {
            self.attempts.insert(0, tags.to_vec());
            self.attempts.truncate(MOST_ATTEMPTS);
        }
    }

    /// Its tags and attempts as one list, which devices that are retagged together share.
    pub fn stored_tags(&self) -> Vec<String> {
        let attempts = self.attempts.iter().map(|tags| format!("{ATTEMPT}{}", tags.join(",")));
        self.tags.iter().cloned().chain(attempts).collect()
    }

    fn from_stored(ordinal: u32, tailnet: String, stored: Vec<String>) -> DeviceRecord {
        let mut record = DeviceRecord { ordinal, tailnet, ..DeviceRecord::default() };
        for item in stored {
            match item.strip_prefix(ATTEMPT) {
                Some(tags) => record.attempts.push(tags.split(',').map(str::to_owned).collect()),
                None => record.tags.push(item),
            }
        }
        record
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TailnetRecords {
    pub devices: BTreeMap<String, DeviceRecord>,
    /// Each Tailscale Service, with the tags that were last asked for.
    pub services: BTreeMap<ServiceId, Vec<String>>,
}

impl TailnetRecords {
    pub fn is_empty(&self) -> bool {
        self.devices.is_empty() && self.services.is_empty()
    }

    pub fn tag_lists(&self) -> impl Iterator<Item = &Vec<String>> {
        self.devices.values().map(|device| &device.tags).chain(self.services.values())
    }

    pub fn tailnets(&self) -> impl Iterator<Item = &str> {
        self.devices
            .values()
            .map(|device| device.tailnet.as_str())
            .chain(self.services.keys().map(|id| id.tailnet.as_str()))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    pub owner_id: String,
    /// In an `Arc`, so that a round which changes no record does not copy or compare them.
    pub tailnet_records: Arc<BTreeMap<Key, TailnetRecords>>,
    /// Each tailnet's MagicDNS domain, by which credentials for the wrong tailnet are noticed.
    pub domains: BTreeMap<String, String>,
    /// The ID of the client that was last known to reach each of those tailnets.
    pub clients: BTreeMap<String, String>,
    /// The cluster's DNS domain, for runs outside the cluster. Empty until it is known.
    pub cluster_domain: String,
    /// The names and values of the settings that make resources ours, now and for as long as a former value holds one.
    /// A setting that has only had its default is left out.
    pub selecting: BTreeSet<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LedgerError {
    #[error("{0} has format {1:?}, and this tsk8s reads format {FORMAT}; upgrade tsk8s")]
    LaterFormat(Key, String),
    #[error("{0}: `{1}` is unreadable; restore it, or delete the ConfigMap to have it rebuilt")]
    Corrupt(Key, &'static str),
}

impl Ledger {
    pub fn tailnet_records_mut(&mut self) -> &mut BTreeMap<Key, TailnetRecords> {
        Arc::make_mut(&mut self.tailnet_records)
    }

    /// A copy without the records of the resources.
    pub fn heading(&self) -> Ledger {
        Ledger { tailnet_records: Arc::default(), ..self.clone() }
    }

    pub fn read(config_map: &Object) -> Result<Ledger, LedgerError> {
        let corrupt = |entry| LedgerError::Corrupt(config_map.key.clone(), entry);
        let entries = config_map.entries().map_err(|_| corrupt("data"))?;
        if let Some(version) = entries.get("version").filter(|version| *version != FORMAT) {
            return Err(LedgerError::LaterFormat(config_map.key.clone(), version.clone()));
        }
        fn lines<T: DeserializeOwned>(entries: &BTreeMap<String, String>, entry: &str) -> Option<Vec<T>> {
            let text = entries.get(entry).map_or("", String::as_str);
            text.lines().filter(|line| !line.trim().is_empty()).map(|line| serde_json::from_str(line).ok()).collect()
        }
        let tag_sets: BTreeMap<String, Vec<String>> =
            lines(&entries, "tags").ok_or_else(|| corrupt("tags"))?.into_iter().collect();
        let tags = |name: &str| tag_sets.get(name).cloned().unwrap_or_default();
        let mut ledger = Ledger { owner_id: entries.get("ownerID").cloned().unwrap_or_default(), ..Ledger::default() };
        ledger.domains = lines(&entries, "domains").ok_or_else(|| corrupt("domains"))?.into_iter().collect();
        ledger.clients = lines(&entries, "clients").ok_or_else(|| corrupt("clients"))?.into_iter().collect();
        ledger.selecting = lines(&entries, "selecting").ok_or_else(|| corrupt("selecting"))?.into_iter().collect();
        ledger.cluster_domain = entries.get("clusterDomain").cloned().unwrap_or_default();
        let devices: Vec<(String, String, u32, String, String)> =
            lines(&entries, "devices").ok_or_else(|| corrupt("devices"))?;
        for (id, parent, ordinal, tailnet, set) in devices {
            let tailnet_records =
                ledger.tailnet_records_mut().entry(parent.parse().map_err(|_| corrupt("devices"))?).or_default();
            tailnet_records.devices.insert(id, DeviceRecord::from_stored(ordinal, tailnet, tags(&set)));
        }
        let services: Vec<(String, String, String, String)> =
            lines(&entries, "services").ok_or_else(|| corrupt("services"))?;
        for (name, parent, tailnet, set) in services {
            let tailnet_records =
                ledger.tailnet_records_mut().entry(parent.parse().map_err(|_| corrupt("services"))?).or_default();
            tailnet_records.services.insert(ServiceId { tailnet, name }, tags(&set));
        }
        Ok(ledger)
    }

    /// The ConfigMap, as an edit of the live one if there is one.
    pub fn write(&self, namespace: &str, live: Option<&Object>) -> Object {
        let mut tag_sets = BTreeMap::new();
        let mut set = |tags: &[String]| {
            let name = digest(tags.join(","), 8);
            tag_sets.insert(name.clone(), tags.to_vec());
            name
        };
        let (mut devices, mut services) = (String::new(), String::new());
        for (parent, tailnet_records) in self.tailnet_records.iter() {
            for (id, device) in &tailnet_records.devices {
                devices += &format!(
                    "{}\n",
                    json!([id, parent.to_string(), device.ordinal, device.tailnet, set(&device.stored_tags())])
                );
            }
            for (id, tags) in &tailnet_records.services {
                services += &format!("{}\n", json!([id.name, parent.to_string(), id.tailnet, set(tags)]));
            }
        }
        let tags: String = tag_sets.iter().map(|entry| format!("{}\n", json!(entry))).collect();
        let pairs = |map: &BTreeMap<String, String>| String::from_iter(map.iter().map(|it| format!("{}\n", json!(it))));
        let mut data = json!({
            "version": FORMAT, "ownerID": self.owner_id, "devices": devices, "services": services, "tags": tags,
            "domains": pairs(&self.domains),
        });
        let selecting = String::from_iter(self.selecting.iter().map(|it| format!("{}\n", json!(it))));
        for (entry, text) in [
            ("selecting", selecting),
            ("clients", pairs(&self.clients)),
            ("clusterDomain", self.cluster_domain.clone()),
        ] {
            if !text.is_empty() {
                data[entry] = text.into();
            }
        }
        with_data(names::LEDGER, namespace, live, data)
    }

    /// ConfigMap `tsk8s-owner`.
    pub fn write_owner(&self, namespace: &str, live: Option<&Object>) -> Object {
        with_data(names::OWNER, namespace, live, json!({"ownerID": self.owner_id}))
    }

    pub fn read_owner(config_map: &Object) -> Option<String> {
        config_map.entries().ok()?.remove("ownerID").filter(|id| !id.is_empty())
    }
}

fn with_data(name: &str, namespace: &str, live: Option<&Object>, data: serde_json::Value) -> Object {
    let new = || Object::from_value(Kind::ConfigMap, json!({"metadata": {"name": name, "namespace": namespace}}));
    let mut config_map = live.cloned().unwrap_or_else(new);
    config_map.set_body(&json!({"data": data}));
    config_map
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(data: serde_json::Value) -> Result<Ledger, LedgerError> {
        Ledger::read(&Object::from_value(
            Kind::ConfigMap,
            json!({"metadata": {"name": "tsk8s-state", "namespace": "ts"}, "data": data}),
        ))
    }

    #[test]
    fn format_1_is_read_whole() {
        let ledger = stored(json!({
            "version": "1", "ownerID": "nOwner", "tags": "[\"ab\",[\"tag:a\",\"tag:b\"]]\n",
            "devices": "[\"n1\",\"ProxyGroup/in\",1,\"second\",\"ab\"]\n",
            "services": "[\"svc:www\",\"Ingress/shop/site\",\"\",\"ab\"]\n",
        }))
        .unwrap();
        let tags = vec!["tag:a".to_owned(), "tag:b".to_owned()];
        assert_eq!(ledger.owner_id, "nOwner");
        let device = DeviceRecord { ordinal: 1, tailnet: "second".into(), tags: tags.clone(), attempts: Vec::new() };
        assert_eq!(ledger.tailnet_records[&Kind::ProxyGroup.key("", "in")].devices["n1"], device);
        assert_eq!(
            ledger.tailnet_records[&Kind::Ingress.key("shop", "site")].services[&ServiceId::new("", "www")],
            tags
        );
    }

    #[test]
    fn a_later_format_or_a_damaged_entry_is_refused() {
        assert!(stored(json!({"version": "2"})).unwrap_err().to_string().contains("upgrade tsk8s"));
        assert!(
            stored(json!({"version": "1", "devices": "[\"n1\""}))
                .unwrap_err()
                .to_string()
                .contains("`devices` is unreadable")
        );
    }

    #[test]
    fn five_thousand_devices_with_the_longest_service_names_fit() {
        let mut ledger = Ledger::default();
        for number in 0..5000 {
            let record = DeviceRecord {
                tags: vec!["tag:quite-a-long-tag".into(); 9],
                attempts: vec![vec!["tag:a".into(), "tag:b".into()]],
                ..DeviceRecord::default()
            };
            let parent = Kind::Service.key(&"n".repeat(63), &format!("{number:063}"));
            ledger
                .tailnet_records_mut()
                .entry(parent)
                .or_default()
                .devices
                .insert(format!("n{number:011}CNTRL"), record);
        }
        let config_map = ledger.write("tailscale", None);
        assert!(config_map.entries().unwrap().values().map(String::len).sum::<usize>() < 1 << 20);
        assert_eq!(Ledger::read(&config_map).unwrap(), ledger);
    }
}
