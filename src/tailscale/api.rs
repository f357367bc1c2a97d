//! The Tailscale API's calls. A 404 can mean a missing scope, and a list can come back empty, so neither alone is
//! believed.

use crate::api_error::{ApiError, escaped};
use crate::json::lenient;
use crate::world::{Device, KeyState, TailscaleService};
use bytes::Bytes;
use http::Method;
use jiff::Timestamp;
use secrecy::SecretString;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json, value::RawValue};
use std::collections::BTreeMap;
use std::time::Duration;

/// An unused key is replaced when it expires, so it need not last the API's 90 days.
pub const PROXY_KEY_LIFETIME: Duration = Duration::from_secs(7 * 86_400);
pub(super) const KEYS: &str = "/tailnet/-/keys";
/// It answers in HuJSON.
pub(super) const POLICY: &str = "/tailnet/-/acl";
/// The spelling under which annotations are known to work.
const SERVICES: &str = "/tailnet/-/vip-services";

pub trait Transport {
    async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Bytes, ApiError>;

    /// Whether the credentials are known to have the scope, or with `or_to_read` its half for reading.
    async fn has_scope(&self, _scope: &str, _or_to_read: bool) -> bool {
        false
    }
}

/// Whether the API refused because the tailnet does not have Tailscale Services.
pub fn lacks_feature(error: &ApiError) -> bool {
    error.is_unsupported
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AuthKey {
    #[serde(deserialize_with = "lenient")]
    id: String,
    /// Only in the reply that makes it.
    #[serde(deserialize_with = "lenient")]
    key: String,
    #[serde(deserialize_with = "lenient")]
    invalid: bool,
    #[serde(deserialize_with = "lenient")]
    revoked: Option<Timestamp>,
    #[serde(deserialize_with = "lenient")]
    expires: Option<Timestamp>,
    #[serde(deserialize_with = "lenient")]
    description: String,
}

fn is_no_such_device(error: &ApiError) -> bool {
    error.is(404) && ["no manageable device", "device not found"].iter().any(|it| error.message.contains(it))
}

/// The items of a list, by name. An item with no name means that the reply is not the expected list.
fn by_name<T>(items: Vec<T>, name: impl Fn(&T) -> &str) -> Result<BTreeMap<String, T>, ApiError> {
    if items.iter().any(|item| name(item).is_empty()) {
        return Err(ApiError::unanswered("the reply holds an item without a name or ID"));
    }
    Ok(items.into_iter().map(|item| (name(&item).to_owned(), item)).collect())
}

fn parse<T: DeserializeOwned>(reply: &[u8]) -> Result<T, ApiError> {
    serde_json::from_slice(reply).map_err(|_| ApiError::unanswered("the reply is not the expected JSON"))
}

/// Adds why a list was refused. The API answers 404 both for a missing scope and for what it does not offer.
fn explained(mut error: ApiError, scope: &str, has_scope: bool) -> ApiError {
    let is_absent =
        error.is_unsupported || (error.is(404) && has_scope) || error.message.contains("feature unavailable");
    error.is_unsupported = is_absent && scope == "services";
    if error.is_unsupported {
        error.message += "; this tailnet does not offer Tailscale Services, so give the resource a proxy of its own";
    } else if is_absent {
        error.message += "; check that the login server offers Tailscale's API";
    } else if (error.is(403) || error.is(404)) && !has_scope {
        error.message += &format!("; the credentials need the scope {scope}");
    }
    error
}

async fn list<T: DeserializeOwned>(
    transport: &(impl Transport + ?Sized),
    path: &str,
    field: &str,
    scope: &str,
) -> Result<Vec<T>, ApiError> {
    let reply = match transport.call(Method::GET, path, None).await {
        Ok(reply) => reply,
        Err(error) => return Err(explained(error, scope, transport.has_scope(scope, true).await)),
    };
    match parse::<BTreeMap<String, Box<RawValue>>>(&reply)?.get(field) {
        Some(items) => Ok(parse::<Option<Vec<T>>>(items.get().as_bytes())?.unwrap_or_default()),
        // How an empty list of Services looks is not documented; a device list always has its field.
        None if field == "devices" => Err(ApiError::unanswered("the reply holds no device list")),
        None => Ok(Vec::new()),
    }
}

pub trait Api: Transport {
    async fn devices(&self) -> Result<BTreeMap<String, Device>, ApiError> {
        let devices: Vec<Device> = list(self, "/tailnet/-/devices?fields=all", "devices", "devices:core").await?;
        let now = Timestamp::now();
        by_name(devices.into_iter().map(|device| device.read_at(now)).collect(), |device| &device.node_id)
    }

    /// For a device that a list left out. If that list had other devices, it proved that the credentials have the
    /// scope.
    async fn device(&self, id: &str, is_list_empty: bool) -> Result<Option<Device>, ApiError> {
        match self.call(Method::GET, &format!("/device/{}?fields=all", escaped(id)), None).await {
            Err(error) if is_no_such_device(&error) || (error.is(404) && !is_list_empty) => Ok(None),
            reply => {
                let device = parse::<Device>(&reply?)?.read_at(Timestamp::now());
                Ok(by_name(vec![device], |device| &device.node_id)?.into_values().next())
            }
        }
    }

    async fn delete_device(&self, id: &str) -> Result<(), ApiError> {
        match self.call(Method::DELETE, &format!("/device/{}", escaped(id)), None).await {
            Err(error) if error.is(404) => {
                let devices = self.devices().await?;
                let is_gone = !devices.contains_key(id) && (is_no_such_device(&error) || !devices.is_empty());
                if is_gone { Ok(()) } else { Err(error) }
            }
            reply => reply.map(drop),
        }
    }

    async fn set_tags(&self, id: &str, tags: &[String]) -> Result<(), ApiError> {
        self.call(Method::POST, &format!("/device/{}/tags", escaped(id)), Some(&json!({"tags": tags}))).await.map(drop)
    }

    async fn rename(&self, id: &str, name: &str) -> Result<(), ApiError> {
        self.call(Method::POST, &format!("/device/{}/name", escaped(id)), Some(&json!({"name": name}))).await.map(drop)
    }

    /// The IDs of the devices that advertise a Service without approval.
    async fn unapproved_hosts(&self, service: &str) -> Result<Vec<String>, ApiError> {
        #[derive(Deserialize)]
        struct Hosts {
            hosts: Option<Vec<Host>>,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Host {
            /// The API's documents name the first of these, and the API has been seen to send the second.
            #[serde(rename = "stableNodeID")]
            stable_node_id: String,
            node_id: String,
            approval_level: String,
        }
        let reply = self.call(Method::GET, &format!("/tailnet/-/services/{}/devices", escaped(service)), None).await?;
        let hosts = parse::<Hosts>(&reply)?.hosts.unwrap_or_default();
        let unapproved = hosts.iter().filter(|host| host.approval_level == "not-approved");
        Ok(unapproved.map(|host| crate::text::or_default(&host.stable_node_id, &host.node_id).to_owned()).collect())
    }

    /// A single-use, preauthorized key, and its ID.
    async fn create_key(
        &self,
        tags: &[String],
        description: &str,
        lifetime: Duration,
    ) -> Result<(String, SecretString), ApiError> {
        let create = json!({"reusable": false, "ephemeral": false, "preauthorized": true, "tags": tags});
        let request = json!({"capabilities": {"devices": {"create": create}}, "expirySeconds": lifetime.as_secs(), "description": description});
        let mut reply = self.call(Method::POST, KEYS, Some(&request)).await;
        if let Err(error) = &mut reply {
            match error.status {
                Some(403 | 404) if !self.has_scope("auth_keys", false).await => {
                    error.message += "; the credentials need the scope auth_keys";
                }
                Some(400) if error.message.contains("tags") => {
                    error.message += "; make the credentials' tag an owner of these in `tagOwners`";
                }
                _ => {}
            }
        }
        let AuthKey { id, key, .. } = parse(&reply?)?;
        if key.is_empty() || key.contains(['"', '\\']) {
            return Err(ApiError::unanswered("the reply holds no usable key"));
        }
        Ok((id, key.into()))
    }

    /// The description of each, by its ID.
    async fn usable_keys(&self) -> Result<BTreeMap<String, String>, ApiError> {
        let keys: Vec<AuthKey> = list(self, &format!("{KEYS}?all=true"), "keys", "auth_keys").await?;
        Ok(keys.into_iter().filter(|key| !key.invalid).map(|key| (key.id, key.description)).collect())
    }

    /// Only after a successful list, which proves the scope.
    async fn key_state(&self, id: &str) -> Result<KeyState, ApiError> {
        let key: AuthKey = match self.call(Method::GET, &format!("{KEYS}/{}", escaped(id)), None).await {
            Err(error) if error.is(404) => return Ok(KeyState::Dead),
            reply => parse(&reply?)?,
        };
        let is_set = |time: &Timestamp| *time > Timestamp::UNIX_EPOCH;
        Ok(match (key.revoked.filter(is_set), key.expires.filter(is_set)) {
            (Some(when), _) => KeyState::Spent(when),
            _ if !key.invalid => KeyState::Usable,
            // Some control servers do not say when a key was used. It was before it expires.
            (None, Some(expiry)) if expiry > Timestamp::now() => KeyState::Spent(expiry),
            (None, _) => KeyState::Dead,
        })
    }

    async fn revoke_key(&self, id: &str) -> Result<(), ApiError> {
        match self.call(Method::DELETE, &format!("{KEYS}/{}", escaped(id)), None).await {
            Err(error) if error.is(404) && !self.usable_keys().await?.contains_key(id) => Ok(()),
            reply => reply.map(drop),
        }
    }

    async fn services(&self) -> Result<BTreeMap<String, TailscaleService>, ApiError> {
        let services: Vec<TailscaleService> = list(self, SERVICES, "vipServices", "services").await?;
        by_name(services, |service| &service.name)
    }

    /// A 404 is confirmed with a list only if the Service was expected to exist.
    async fn service(&self, name: &str, is_expected: bool) -> Result<Option<TailscaleService>, ApiError> {
        match self.call(Method::GET, &format!("{SERVICES}/{}", escaped(name)), None).await {
            Err(error) if error.is(404) && is_expected => Ok(self.services().await?.remove(name)),
            Err(error) if error.is(404) => Ok(None),
            reply => Ok(by_name(vec![parse(&reply?)?], |it: &TailscaleService| &it.name)?.into_values().next()),
        }
    }

    /// Returns the Service as stored, with its addresses.
    async fn put_service(&self, service: &TailscaleService) -> Result<Option<TailscaleService>, ApiError> {
        let reply =
            self.call(Method::PUT, &format!("{SERVICES}/{}", escaped(&service.name)), Some(&json!(service))).await?;
        match parse::<TailscaleService>(&reply) {
            Ok(stored) if !stored.addrs.is_empty() && stored.annotations == service.annotations => Ok(Some(stored)),
            _ => self.service(&service.name, true).await,
        }
    }

    async fn policy(&self) -> Result<String, ApiError> {
        String::from_utf8(self.call(Method::GET, POLICY, None).await?.into())
            .map_err(|_| ApiError::unanswered("the policy is not text"))
    }

    /// Without the scope, the API leaves the field out.
    async fn has_https(&self) -> Option<bool> {
        parse::<Value>(&self.call(Method::GET, "/tailnet/-/settings", None).await.ok()?).ok()?["httpsEnabled"].as_bool()
    }

    async fn has_magic_dns(&self) -> Option<bool> {
        parse::<Value>(&self.call(Method::GET, "/tailnet/-/dns/preferences", None).await.ok()?).ok()?["magicDNS"]
            .as_bool()
    }

    async fn delete_service(&self, name: &str) -> Result<(), ApiError> {
        match self.call(Method::DELETE, &format!("{SERVICES}/{}", escaped(name)), None).await {
            Err(error) if error.is(404) && !self.services().await?.contains_key(name) => Ok(()),
            reply => reply.map(drop),
        }
    }
}

impl<T: Transport> Api for T {}
