//! How the Pods of an egress group stop.

use super::*;

fn with_replicas(replicas: u32) -> Lab {
    let group = custom("ProxyGroup", "out", json!({"type": "egress", "replicas": replicas}));
    Lab::with([group, egress("db", on("out"), json!([{"port": 5432}]))])
}

/// The conditions of each endpoint.
fn endpoints(lab: &Lab) -> Vec<Value> {
    let slice = lab.get(&format!("EndpointSlice/{}", lab.names(Kind::EndpointSlice)[0]));
    slice.items("endpoints").iter().map(|endpoint| endpoint["conditions"].clone()).collect()
}

#[test]
fn a_draining_pod_is_a_terminating_endpoint_until_it_has_gone() {
    let lab = with_replicas(2);
    let ready = json!({"ready": true, "serving": true, "terminating": false});
    lab.edit("Pod/out-1", json!({"metadata": {"finalizers": ["example.com/draining"]}}));
    lab.delete("Pod/out-1");
    lab.run();
    assert_eq!(endpoints(&lab), [ready.clone(), json!({"ready": false, "serving": true, "terminating": true})]);
    lab.force_delete("Pod/out-1");
    lab.run();
    assert_eq!(endpoints(&lab), [ready]);
}
