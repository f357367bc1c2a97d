//! Who a caller is in Kubernetes, and what their grants forbid. No I/O.

use crate::json::Json;
use crate::tailscale::local::Whois;
use serde::Deserialize;
use serde_json::Value;

const CAPABILITY: &str = "tailscale.com/cap/kubernetes";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Grant {
    impersonate: Option<Impersonate>,
    recorder: Option<Vec<Value>>,
    #[serde(rename = "recorderaddrs")]
    recorder_addresses: Option<Vec<Value>>,
    #[serde(rename = "enforcerecorder")]
    enforces_recording: Option<bool>,
    #[serde(rename = "enableevents")]
    records_events: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Impersonate {
    groups: Option<Vec<String>>,
}

/// What must be recorded. This proxy does not record, so that is what it refuses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MustRecord {
    Nothing,
    Sessions,
    Everything,
}

#[derive(Debug, PartialEq)]
pub struct Caller {
    pub user: String,
    pub groups: Vec<String>,
    pub must_record: MustRecord,
}

/// The official proxy matches a grant's keys in any letter case, and one that is missed here would fail open.
fn lowercased(value: &Value) -> Value {
    if value.is_object() {
        value.pairs("").map(|(name, field)| (name.to_lowercase(), lowercased(field))).collect()
    } else {
        value.clone()
    }
}

impl Caller {
    pub fn from_whois(whois: &Whois) -> Result<Caller, &'static str> {
        let named =
            |name: &str| whois.cap_map.as_ref().and_then(|grants| grants.get(name)?.as_deref()).unwrap_or_default();
        let (current, older) = (named(CAPABILITY), named(&format!("https://{CAPABILITY}")));
        let grants =
            if current.is_empty() { older } else { current }.iter().map(|grant| Grant::deserialize(lowercased(grant)));
        let grants: Vec<Grant> = grants.collect::<Result<_, _>>().map_err(
            |_| "a tailscale.com/cap/kubernetes grant for you is malformed; correct it in the tailnet policy",
        )?;
        let mut groups: Vec<String> = Vec::new();
        for group in grants.iter().flat_map(|grant| &grant.impersonate).flat_map(|it| it.groups.iter().flatten()) {
            if !groups.contains(group) {
                groups.push(group.clone());
            }
        }
        let tags = whois.node.tags.clone().unwrap_or_default();
        let user = if tags.is_empty() { &whois.user_profile.login_name } else { whois.node.name.trim_end_matches('.') };
        // Without a user to impersonate, the request would run as the proxy itself.
        if user.trim().is_empty() {
            return Err("tailscaled gives this connection no name");
        }
        let any = |test: fn(&Grant) -> bool| grants.iter().any(test);
        let names_recorder =
            any(|it| it.recorder.iter().chain(&it.recorder_addresses).any(|recorders| !recorders.is_empty()));
        let must_record = match any(|it| it.enforces_recording == Some(true)) {
            false => MustRecord::Nothing,
            true if names_recorder && !any(|it| it.records_events == Some(true)) => MustRecord::Sessions,
            true => MustRecord::Everything,
        };
        Ok(Caller { user: user.to_owned(), groups: if groups.is_empty() { tags } else { groups }, must_record })
    }

    pub fn may_request(&self, path: &str) -> bool {
        match self.must_record {
            MustRecord::Nothing => true,
            MustRecord::Sessions => !opens_session(path),
            MustRecord::Everything => false,
        }
    }
}

/// Errs towards yes: the API server decodes and cleans a path before routing it, and a Node's proxy can exec too.
fn opens_session(path: &str) -> bool {
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let steps: Vec<&str> = path.split('/').filter(|step| !matches!(*step, "" | ".")).collect();
    let is_session = |step: &&str| matches!(*step, "exec" | "attach" | "run");
    match steps[..] {
        _ if steps.contains(&"..") => true,
        ["api", _, "namespaces", _, "pods", _, ref rest @ ..] => rest.first().is_some_and(is_session),
        ["api", _, "nodes", _, "proxy", ref rest @ ..] => rest.iter().any(is_session),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn caller(tags: &[&str], grants: Value) -> Result<Caller, &'static str> {
        let whois = json!({
            "Node": {"Name": "ci.example.ts.net.", "Tags": tags}, "UserProfile": {"LoginName": "dev@example.com"}, "CapMap": {CAPABILITY: grants},
        });
        Caller::from_whois(&Whois::deserialize(whois).unwrap())
    }

    #[test]
    fn a_tagged_node_is_its_name_and_has_its_tags_only_when_no_grant_gives_groups() {
        let bare = caller(&["tag:ci"], json!([])).unwrap();
        assert_eq!((bare.user.as_str(), bare.groups), ("ci.example.ts.net", vec!["tag:ci".to_owned()]));
        let grants = json!([{"impersonate": {"groups": ["a", "b"]}}, {"impersonate": {"groups": ["a"]}}]);
        assert_eq!(caller(&["tag:ci"], grants).unwrap().groups, ["a", "b"]);
    }

    #[test]
    fn enforced_recording_fails_closed() {
        let must = |grants| caller(&[], grants).map(|caller| caller.must_record);
        assert_eq!(must(json!([{"recorder": ["tag:rec"], "enableEvents": true}])), Ok(MustRecord::Nothing));
        assert_eq!(
            must(json!([{"recorderAddrs": ["100.64.0.9:80"]}, {"EnforceRecorder": true}])),
            Ok(MustRecord::Sessions)
        );
        assert_eq!(
            must(json!([{"recorder": ["tag:rec"], "enforceRecorder": true, "enableEvents": true}])),
            Ok(MustRecord::Everything)
        );
        assert_eq!(must(json!([{"enforceRecorder": true}])), Ok(MustRecord::Everything));
        assert!(must(json!([{"enforceRecorder": "yes"}])).is_err());
    }

    #[test]
    fn a_session_is_known_however_its_path_is_spelt() {
        for path in [
            "/api/v1/namespaces/a/pods/b/exec",
            "/api/v1//namespaces/a/pods/b/%61ttach/",
            "/api/v1/namespaces/a/pods/b%2Fexec",
            "/api/v1/nodes/n/proxy/exec/a/b/c",
        ] {
            assert!(opens_session(path), "{path}");
        }
        for path in ["/api/v1/namespaces/exec/pods/exec", "/api/v1/namespaces/a/pods/b/log"] {
            assert!(!opens_session(path), "{path}");
        }
    }
}
