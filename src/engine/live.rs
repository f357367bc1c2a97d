//! The real cluster and the real tailnets.

use super::Remote;
use crate::api::specs::TailnetSpec;
use crate::api::{Key, Kind, Object, Part, kept};
use crate::api_error::ApiError;
use crate::cluster::lease::Tenure;
use crate::cluster::{Cluster, List};
use crate::tailscale::{Client, Credentials, Material, Transport};
use crate::world::{ReadGap, Source, World, trim};
use bytes::Bytes;
use serde_json::Value;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};
use std::rc::Rc;
use std::time::Duration;

const LOOKUP_LIMIT: Duration = Duration::from_secs(5);
const PROBE_LIMIT: Duration = Duration::from_secs(3);

/// A client, and a digest of what it was made from.
type Connection = (String, Result<Rc<Client>, ReadGap>);

pub struct Live {
    pub cluster: Cluster,
    namespace: String,
    credentials: Option<Credentials>,
    read_only: bool,
    /// Proof that this process holds the Lease. Without it, nothing can be written.
    tenure: RefCell<Option<Tenure>>,
    tailnets: RefCell<BTreeMap<String, Connection>>,
}

pub struct Guarded<'a>(&'a Live, Rc<Client>);

impl Live {
    pub fn new(cluster: Cluster, namespace: &str, credentials: Option<Credentials>, read_only: bool) -> Live {
        Live {
            cluster,
            namespace: namespace.to_owned(),
            credentials,
            read_only,
            tenure: RefCell::default(),
            tailnets: RefCell::default(),
        }
    }

    pub fn write_during(&self, tenure: &Tenure) {
        self.tenure.replace(Some(tenure.clone()));
    }

    async fn write<T>(&self, write: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
        let tenure = self.tenure.borrow().clone();
        tenure.ok_or_else(|| ApiError::local("the Lease is not held"))?.guard(write).await
    }

    /// The login server and credentials of a Tailnet resource, and a digest of both.
    fn access(&self, world: &World, tailnet: &Object) -> Option<(String, String, Result<Credentials, ReadGap>)> {
        let spec: TailnetSpec = tailnet.spec().ok()?;
        let server = crate::settings::login_server(&spec.login_url).ok()?;
        let secret = world.local(Kind::Secret, &spec.credentials.secret_name)?;
        let entries = kept::Secret::of(secret)?;
        let id = Material::text(&entries.client_id().unwrap_or_default());
        let account = world.local_key(Kind::ServiceAccount, &world.settings.service_account);
        let digest = crate::text::digest(format!("{server} {account} {}", secret.body_text()), 32);
        let credentials = match entries.audience() {
            None => Ok(Credentials::OAuth { id, secret: Material::text(&entries.client_secret().unwrap_or_default()) }),
            _ if self.read_only => Err(ReadGap::unchecked(format!(
                "{}: its audience needs a token request, which a read-only run does not make",
                tailnet.key
            ))),
            Some(audience) => {
                let token = Material::Requested { cluster: Box::new(self.cluster.clone()), account, audience };
                Ok(Credentials::Federated { id, token })
            }
        };
        Some((digest, server, credentials))
    }

    pub fn client(&self, name: &str) -> Result<Rc<Client>, ReadGap> {
        let why = format!("Tailnet/{name} or its Secret is missing or unusable");
        let unusable = || Err(if self.read_only { ReadGap::unchecked(why) } else { ReadGap::failed(why) });
        self.tailnets.borrow().get(name).map_or_else(unusable, |(_, client)| client.clone())
    }
}

impl Transport for Guarded<'_> {
    async fn has_scope(&self, scope: &str, or_to_read: bool) -> bool {
        self.1.has_scope(scope, or_to_read).await
    }

    async fn call(&self, method: http::Method, path: &str, body: Option<&Value>) -> Result<Bytes, ApiError> {
        let Guarded(live, client) = self;
        if method == http::Method::GET {
            client.call(method, path, body).await
        } else {
            live.write(client.call(method, path, body)).await
        }
    }
}

impl Remote for Live {
    fn configure(&self, world: &World) -> Vec<String> {
        let absent =
            || ReadGap::unchecked("devices, auth keys and Tailscale Services, as no Tailscale credentials were given");
        let server = &world.settings.login_server;
        let default = (String::new(), (server.clone(), server.clone(), self.credentials.clone().ok_or_else(absent)));
        let named = world
            .all(Kind::Tailnet)
            .filter_map(|tailnet| Some((tailnet.name().to_owned(), self.access(world, tailnet)?)));
        let (mut previous, mut changed) = (self.tailnets.take(), Vec::new());
        for (name, (digest, server, credentials)) in [default].into_iter().chain(named) {
            let connection = previous.remove(&name).filter(|(held, _)| *held == digest).unwrap_or_else(|| {
                changed.push(name.clone());
                let client = |credentials| {
                    Client::new(&server, credentials, self.cluster.deadline)
                        .map_err(|error| ReadGap::failed(error.to_string()))
                };
                (digest, credentials.and_then(client).map(Rc::new))
            });
            self.tailnets.borrow_mut().insert(name, connection);
        }
        changed.extend(previous.into_keys());
        changed
    }

    fn tailnet(&self, name: &str) -> Result<impl Transport, ReadGap> {
        self.client(name).map(|client| Guarded(self, client))
    }

    fn client_id(&self, tailnet: &str) -> Option<String> {
        self.client(tailnet).ok()?.id()
    }

    fn resolver_config(&self) -> Option<String> {
        if self.cluster.is_inside { std::fs::read_to_string("/etc/resolv.conf").ok() } else { None }
    }

    fn is_read_only(&self) -> bool {
        self.read_only
    }

    async fn list(&self, source: &Source) -> Result<Option<List>, ApiError> {
        self.cluster.list(source, |object| trim(object, &self.namespace)).await
    }

    async fn get(&self, key: &Key) -> Result<Option<Object>, ApiError> {
        self.cluster.get(key).await
    }

    async fn create(&self, kind: Kind, object: &Value) -> Result<Object, ApiError> {
        self.write(self.cluster.create(kind, object)).await
    }

    async fn patch(&self, key: &Key, part: Part, patch: &Value) -> Result<Object, ApiError> {
        self.write(self.cluster.patch(key, part, patch)).await
    }

    async fn dry_run(&self, key: &Key, exists: bool, body: &Value) -> Result<(), ApiError> {
        self.cluster.dry_run(key, exists, body).await
    }

    async fn delete(
        &self,
        key: &Key,
        preconditions: Value,
        grace_seconds: Option<u32>,
    ) -> Result<Option<Object>, ApiError> {
        self.write(self.cluster.delete(key, preconditions, grace_seconds)).await
    }

    async fn resolve(&self, host: &str) -> Option<Vec<Ipv4Addr>> {
        let found = tokio::time::timeout(LOOKUP_LIMIT, tokio::net::lookup_host((host, 0))).await.ok()?.ok()?;
        let addresses: Vec<_> = found
            .filter_map(|socket| if let IpAddr::V4(address) = socket.ip() { Some(address) } else { None })
            .collect();
        (!addresses.is_empty()).then_some(addresses)
    }

    async fn probe(&self, url: &str, pod_ip: &str, attempts: u32) -> Option<bool> {
        if self.cluster.is_inside { Some(reaches(url, pod_ip, attempts).await) } else { None }
    }
}

/// Each attempt opens a new connection, which the Service gives to any one of the group's Pods.
pub(super) async fn reaches(url: &str, pod_ip: &str, attempts: u32) -> bool {
    let builder =
        reqwest::Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0).timeout(PROBE_LIMIT);
    let Ok(client) = builder.redirect(reqwest::redirect::Policy::none()).build() else { return false };
    for _ in 0..attempts {
        let Ok(reply) = client.get(url).send().await else { return false };
        match reply.headers().get(if pod_ip.contains(':') { "Pod-IPv6" } else { "Pod-IPv4" }) {
            // An older proxy does not identify itself in its reply, and would otherwise never become ready.
            None => return true,
            Some(answerer) if answerer.as_bytes().eq_ignore_ascii_case(pod_ip.as_bytes()) && reply.status() == 200 => {
                return true;
            }
            Some(_) => {}
        }
    }
    false
}
