//! What a cluster holds that bears on an installation.

use crate::api::names::{self, AUTH_PROXY_ACCOUNT, annotation};
use crate::api::{Key, Kind, Object, official};
use crate::cluster::Cluster;
use crate::install::{PROXY_NAME, Present, typed};
use crate::world::Source;
use anyhow::{Result, anyhow};
use futures::future::try_join_all;
use k8s_openapi::api::core::v1::ServiceAccount;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Found {
    /// Empty if no cluster was read.
    pub server: String,
    pub settings: Option<Object>,
    pub official: Option<Object>,
    /// The official operator's variables that come from a ConfigMap.
    pub referenced: BTreeMap<String, String>,
    pub workloads: Vec<Object>,
    pub accounts: BTreeMap<String, ServiceAccount>,
    pub crds: Vec<Object>,
    pub has_assigned_users: bool,
    /// The API server proxy has been given the right to impersonate.
    pub proxy_impersonates: bool,
}

async fn get(cluster: &Cluster, key: Key) -> Result<Option<Object>> {
    cluster.get(&key).await.map_err(|error| anyhow!("cannot read {key}: {error}"))
}

async fn get_all(cluster: &Cluster, keys: impl IntoIterator<Item = Key>) -> Result<Vec<Object>> {
    Ok(try_join_all(keys.into_iter().map(|key| get(cluster, key))).await?.into_iter().flatten().collect())
}

pub async fn present(cluster: &Cluster, namespace: &str) -> Result<Present> {
    Ok(Present::of(&get_all(cluster, Present::keys(namespace)).await?)?)
}

async fn list(cluster: &Cluster, kind: Kind, namespace: &str) -> Result<Vec<Object>> {
    let listed = cluster.list(&Source::within(kind, namespace), |object| object).await;
    let listed = listed.map_err(|error| anyhow!("cannot list the {} in {namespace}: {error}", kind.plural()))?;
    Ok(listed.map(|list| list.objects).unwrap_or_default())
}

impl Found {
    pub async fn read(cluster: &Cluster, namespace: &str) -> Result<Found> {
        let (settings, place, deployments, accounts, workloads, crds) = futures::try_join!(
            get(cluster, Kind::ConfigMap.key(namespace, names::SETTINGS)),
            get(cluster, Kind::Namespace.key("", namespace)),
            list(cluster, Kind::Deployment, namespace),
            list(cluster, Kind::ServiceAccount, namespace),
            get_all(cluster, Present::keys(namespace)),
            get_all(cluster, Kind::custom().map(Kind::crd)),
        )?;
        let official = official::deployment(&deployments).cloned();
        let has_assigned_users = match place {
            Some(place) => place.meta.annotations.contains_key(annotation::UID_RANGE),
            None => cluster.call(http::Method::GET, "/apis/security.openshift.io", None).await.is_ok(),
        };
        let mut found = Found {
            server: cluster.config.cluster_url.to_string(),
            settings,
            workloads,
            crds,
            has_assigned_users,
            proxy_impersonates: matches!(get(cluster, Kind::ClusterRoleBinding.key("", PROXY_NAME)).await, Ok(Some(_))),
            ..Found::default()
        };
        for account in accounts {
            found.accounts.insert(account.name().to_owned(), typed(&account)?);
        }
        for variable in official.iter().filter_map(official::container).flat_map(|container| container.env) {
            let Some(source) = variable.value_from.and_then(|source| source.config_map_key_ref) else { continue };
            let holder = get(cluster, Kind::ConfigMap.key(namespace, &source.name)).await?;
            let value = holder.and_then(|holder| holder.entries().ok()?.remove(&source.key));
            found.referenced.extend(value.map(|value| (variable.name, value)));
        }
        Ok(Found { official, ..found })
    }

    pub fn is_read(&self) -> bool {
        !self.server.is_empty()
    }

    pub fn has_settings(&self) -> bool {
        self.settings.is_some() || self.official.is_some() || !self.workloads.is_empty()
    }

    pub fn allows_impersonation(&self) -> bool {
        self.accounts.contains_key(AUTH_PROXY_ACCOUNT)
    }
}
