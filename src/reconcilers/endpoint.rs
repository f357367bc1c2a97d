//! Where a resource is on the tailnet, for `tsk8s status`.

use crate::workloads::replicas::Replica;

#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    pub name: String,
    pub addresses: Vec<String>,
}

impl Endpoint {
    pub fn of_replicas(replicas: &[Replica]) -> Vec<Endpoint> {
        let endpoint = |replica: &Replica| Endpoint {
            name: replica.state.fqdn().unwrap_or(&replica.hostname).to_owned(),
            addresses: replica.state.addresses.clone(),
        };
        replicas.iter().map(endpoint).collect()
    }
}
