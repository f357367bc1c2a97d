//! What lies behind a way in, against a cluster and with the rights of `manifests --mode ci`.

use super::behind::*;
use super::*;

#[test]
fn files_are_judged_beside_the_clusters_gateways_and_workloads() {
    let lab = Lab::new();
    lab.install("--mode ci");
    lab.define(&[crds::gateway_api(), crds::envoy()].concat());
    lab.kubectl("create namespace net");
    lab.kubectl("create namespace shop");
    // As Envoy Gateway would make it.
    let labels = json!({
        "gateway.envoyproxy.io/owning-gateway-name": "edge", "gateway.envoyproxy.io/owning-gateway-namespace": "net",
    });
    let spec = json!({"type": "LoadBalancer", "selector": labels, "ports": [{"name": "tcp-443", "port": 443, "targetPort": 10443}]});
    let made = with(object("v1", "Service", "net", "envoy-edge", spec), json!({"metadata": {"labels": labels}}));
    let mut private = exposed_gateway();
    private[1] = envoy_proxy("tailnet", json!({}));
    let web = [
        backend("shop", "web"),
        deployment("shop", "web", json!({"app": "web"}), json!({})),
        http_route("app", "edge"),
    ];
    lab.apply(together(&and(&and(&private, web.clone()), [made.clone()])));

    let ci = format!("--kubeconfig {} -o json", lab.kubeconfig_of("tsk8s-ci"));
    let plan = |objects: &[Value]| {
        summary_of(&lab.ok(&format!("plan {ci} -f {}", lab.write("new.yaml", together(objects)))).json())
    };
    assert_eq!(plan(&[http_route("new", "edge")]), "[]");
    assert_eq!(
        plan(&exposed_gateway()),
        "open HTTPRoute/shop/app app.example.com; open Service/net/envoy-edge edge; [open]"
    );

    lab.kubectl("delete service -n net envoy-edge");
    lab.apply(together(&and(&exposed_gateway(), [on_the_tailnet(made, "edge")])));
    lab.settle("");
    assert_eq!(
        routes_in(&lab.ok(&format!("access {ci}")).json()),
        ["app.example.com tcp:443/ by Service/net/envoy-edge"]
    );
    assert_eq!(plan(&and(&exposed_gateway(), web)), "[]");
    assert_eq!(plan(&[http_route("new", "edge")]), "open HTTPRoute/shop/new new.example.com; [open]");
    let admin = deployment("shop", "admin", json!({"app": "web"}), json!({}));
    assert_eq!(plan(&[admin]), "change HTTPRoute/shop/app app.example.com; [open]");

    // An account that may not see Gateways cannot let a route pass.
    let route = lab.write("new.yaml", http_route("new", "unseen"));
    lab.run(&format!("plan --kubeconfig {} -f {route} --fail-on open", lab.kubeconfig_of("operator")))
        .exited(1)
        .says("unread");
}
