//! The objects that install tsk8s. No I/O.

pub mod rbac;
mod workloads;

use crate::api::names::{self, AUTH_PROXY_ACCOUNT, PROXIES_ACCOUNT};
use crate::api::{Kind, crd};
use crate::json::{Json, drop_nulls};
use crate::settings::{ProxyMode, Settings};
use serde_json::{Value, json};

pub const INGRESS_CONTROLLER: &str = "tailscale.com/ts-ingress";
pub const AUTH_PROXY_ROLE: &str = "tailscale-auth-proxy";
pub const OAUTH_SECRET: &str = "operator-oauth";
pub const IDENTITY_TOKEN_FOLDER: &str = "/var/run/secrets/tailscale/serviceaccount";

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Mode {
    /// `reconcile` on a schedule
    Cronjob,
    /// `watch` in a Deployment
    Operator,
    /// A read-only identity for `plan`
    Ci,
}

/// How a Pod gets its Tailscale credentials.
#[derive(Clone, Default)]
pub struct CredentialMount {
    pub env: Vec<Value>,
    pub volumes: Vec<Value>,
    pub mounts: Vec<Value>,
}

pub struct Install<'a> {
    pub mode: Mode,
    pub settings: &'a Settings,
    pub image: &'a str,
    pub schedule: &'a str,
    pub account: &'a str,
    pub credentials: CredentialMount,
    pub crds: Vec<Kind>,
    pub allow_impersonation: bool,
    pub ci_reads_secrets: bool,
}

impl CredentialMount {
    fn new(env: &[(&str, &str)], mut volume: Value, path: &str) -> CredentialMount {
        volume["name"] = "credentials".into();
        let env = env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        CredentialMount {
            env,
            volumes: vec![volume],
            mounts: vec![json!({"name": "credentials", "mountPath": path, "readOnly": true})],
        }
    }

    pub fn oauth() -> CredentialMount {
        let env = [("CLIENT_ID_FILE", "/oauth/client_id"), ("CLIENT_SECRET_FILE", "/oauth/client_secret")];
        CredentialMount::new(&env, json!({"secret": {"secretName": OAUTH_SECRET}}), "/oauth")
    }

    pub fn federated(client_id: &str, audience: &str) -> CredentialMount {
        let token = json!({"serviceAccountToken": {"audience": audience, "expirationSeconds": 3600, "path": "token"}});
        CredentialMount::new(
            &[("CLIENT_ID", client_id)],
            json!({"projected": {"sources": [token]}}),
            IDENTITY_TOKEN_FOLDER,
        )
    }

    /// Whatever the official operator's Pod uses.
    pub fn copied(pod: &Value, container: &Value) -> CredentialMount {
        let env: Vec<Value> = container
            .items("env")
            .iter()
            .filter(|variable| variable.text("name").starts_with("CLIENT_"))
            .cloned()
            .collect();
        let holds_credentials = |mount: &&Value| {
            let path = mount.text("mountPath");
            path.starts_with(IDENTITY_TOKEN_FOLDER)
                || env.iter().any(|variable| variable.text("value").starts_with(path))
        };
        let mounts: Vec<Value> = container.items("volumeMounts").iter().filter(holds_credentials).cloned().collect();
        let volumes = pod
            .items("volumes")
            .iter()
            .filter(|volume| mounts.iter().any(|mount| mount["name"] == volume["name"]))
            .cloned()
            .collect();
        CredentialMount { env, volumes, mounts }
    }

    fn is_federated(&self) -> bool {
        self.env.iter().any(|variable| variable["name"] == "CLIENT_ID")
    }
}

/// Pruning any of these would take proxies down, or every resource of a kind with it.
fn protected(mut object: Value) -> Value {
    let annotations = json!({
        "helm.sh/resource-policy": "keep",
        "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
        "kustomize.toolkit.fluxcd.io/prune": "disabled",
    });
    object.put("metadata.annotations", annotations);
    object
}

pub fn crds(kinds: impl IntoIterator<Item = Kind>) -> Vec<Value> {
    kinds.into_iter().map(|kind| protected(crd::definition(kind))).collect()
}

impl Install<'_> {
    fn object(&self, kind: Kind, name: &str, mut body: Value) -> Value {
        body.put("apiVersion", kind.api_version());
        body.put("kind", kind.name());
        body.put("metadata.name", name);
        body.put("metadata.namespace", kind.is_namespaced().then_some(self.settings.namespace.as_str()));
        drop_nulls(&mut body);
        body
    }

    /// A Role or ClusterRole, and its binding to ServiceAccounts.
    fn grant(&self, kind: Kind, name: &str, rules: &[rbac::Rule], accounts: &[&str]) -> [Value; 2] {
        let subject =
            |name: &&str| json!({"kind": "ServiceAccount", "name": name, "namespace": self.settings.namespace});
        let binding = json!({"roleRef": {"apiGroup": kind.group(), "kind": kind.name(), "name": name}, "subjects": accounts.iter().map(subject).collect::<Value>()});
        let binding_kind = if kind == Kind::Role { Kind::RoleBinding } else { Kind::ClusterRoleBinding };
        [
            self.object(kind, name, json!({"rules": rules.iter().map(rbac::Rule::to_value).collect::<Value>()})),
            self.object(binding_kind, name, binding),
        ]
    }

    /// Beside a CronJob the API server proxy has an identity of its own, unless federation ties it to the CronJob's.
    fn proxy_account(&self) -> &str {
        if self.mode == Mode::Cronjob && !self.credentials.is_federated() {
            workloads::PROXY_NAME
        } else {
            self.account
        }
    }

    pub fn objects(&self) -> Vec<Value> {
        let account = |name: &str| self.object(Kind::ServiceAccount, name, json!({}));
        let needs = rbac::needed(self.mode, self.settings, self.ci_reads_secrets);
        let name = if self.mode == Mode::Ci { "tsk8s-ci" } else { "tsk8s" };
        let mut objects = vec![protected(self.object(Kind::Namespace, &self.settings.namespace, json!({})))];
        if self.mode != Mode::Ci {
            objects.extend(crds(self.crds.iter().copied()));
            objects.extend(self.shared_with_the_official_chart().into_iter().map(protected));
        }
        objects.push(if self.mode == Mode::Ci { account(self.account) } else { protected(account(self.account)) });
        objects.extend(self.grant(Kind::ClusterRole, name, &needs.cluster, &[self.account]));
        objects.extend(self.grant(Kind::Role, name, &needs.namespace, &[self.account]));
        if let Some(mode) = self.settings.apiserver_proxy.filter(|_| self.mode != Mode::Ci) {
            let proxy = self.proxy_account();
            objects.extend((proxy != self.account).then(|| account(proxy)));
            objects.extend(self.grant(
                Kind::Role,
                workloads::PROXY_NAME,
                &rbac::api_server_proxy(self.settings),
                &[proxy],
            ));
            objects.extend(
                self.grant(Kind::ClusterRole, workloads::PROXY_NAME, &rbac::impersonation(), &[proxy])
                    .into_iter()
                    .filter(|_| mode == ProxyMode::Auth),
            );
        }
        objects.extend(self.workloads());
        objects
    }

    fn shared_with_the_official_chart(&self) -> Vec<Value> {
        // Pinned, so that a later default restarts no proxy.
        let mut data = self.settings.stored_form();
        data.extend([
            ("PROXY_IMAGE", self.settings.proxy_image.as_str()),
            ("K8S_PROXY_IMAGE", &self.settings.k8s_proxy_image),
        ]);
        let mut objects = vec![
            self.object(Kind::ConfigMap, names::SETTINGS, json!({"data": data})),
            self.object(
                Kind::IngressClass,
                &self.settings.ingress_class,
                json!({"spec": {"controller": INGRESS_CONTROLLER}}),
            ),
            self.object(Kind::ServiceAccount, PROXIES_ACCOUNT, json!({})),
        ];
        objects.extend(self.grant(Kind::Role, PROXIES_ACCOUNT, &rbac::proxies(), &[PROXIES_ACCOUNT]));
        if self.allow_impersonation {
            objects.push(self.object(Kind::ServiceAccount, AUTH_PROXY_ACCOUNT, json!({})));
            objects.extend(self.grant(
                Kind::ClusterRole,
                AUTH_PROXY_ROLE,
                &rbac::impersonation(),
                &[AUTH_PROXY_ACCOUNT],
            ));
        }
        objects
    }
}
