//! Set-ups that are served, and cannot work as their authors mean.

use super::*;

const WEB: &str = "Service/shop/web";
const SITE: &str = "Ingress/shop/site";

#[test]
fn an_ingress_with_a_path_that_leads_nowhere_is_degraded() {
    for (backend, told) in [
        (json!({"name": "backend", "port": {"number": 8080}}), "Service/shop/backend has no port 8080"),
        (json!({"name": "backend", "port": {"name": "web"}}), "Service/shop/backend has no port web"),
        (json!({"name": "missing", "port": {"number": 80}}), "Service/shop/missing does not exist"),
    ] {
        for annotations in [json!({}), on("in")] {
            let mut site = with_paths(ingress("site", "site", annotations), ["/", "/api"].map(String::from));
            site["spec"]["rules"][0]["http"]["paths"][1]["backend"]["service"] = backend.clone();
            let state = Lab::with([group("in", "ingress"), site]).state(SITE);
            assert_eq!(state.word(), "degraded");
            assert_says(&state.detail(), told);
        }
    }
}

#[test]
fn static_endpoints_do_nothing_outside_a_group() {
    let class = custom("ProxyClass", "direct", json!({"staticEndpoints": {"nodePort": {"ports": [{"port": 30000}]}}}));
    let connector = custom("Connector", "exit", json!({"exitNode": true, "proxyClass": "direct"}));
    let lab = Lab::with([class, connector, exposed("web", json!({"tailscale.com/proxy-class": "direct"}))]);
    for name in ["Connector/exit", WEB] {
        assert_says(&lab.warnings(name), "has staticEndpoints, which only a ProxyGroup gets");
    }
}

#[test]
fn a_dual_stack_load_balancer_gets_one_family() {
    let mut both = exposed("web", json!({}));
    both.put("spec.ipFamilyPolicy", "PreferDualStack");
    let lab = Lab::with([both, exposed("one", json!({}))]);
    assert_says(&lab.warnings(WEB), "gets only its first family on the tailnet, IPv4");
    assert_eq!(lab.warnings("Service/shop/one"), "");
}

#[test]
fn cluster_addresses_in_tailscales_range_break_a_proxy_that_uses_the_kernel() {
    let lab = Lab::with([exposed("web", json!({})), ingress("site", "site", json!({}))]);
    assert_eq!(lab.warnings(WEB), "");
    let pod = format!("Pod/{}", lab.names(Kind::Pod).pop().unwrap());
    lab.edit(&pod, json!({"status": {"podIPs": [{"ip": "100.96.1.7"}]}}));
    assert_says(&lab.warnings(WEB), "100.64.0.0/10, such as 100.96.1.7");
    lab.add(json!({"kind": "Service", "metadata": {"name": "kubernetes", "namespace": "default"}, "spec": {"clusterIP": "100.64.0.1"}}));
    assert_says(&lab.warnings(WEB), "such as 100.64.0.1");
    assert_eq!(lab.warnings(SITE), "", "it runs in userspace");
}

#[test]
fn a_dns_record_needs_an_ingress_that_takes_cluster_traffic() {
    let lab = Lab::with([custom("DNSConfig", "dns", json!({"nameserver": {}})), ingress("site", "site", json!({}))]);
    assert_says(
        &lab.warnings("DNSConfig/dns"),
        "the DNS record of Ingress/shop/site leads to a proxy that takes no cluster traffic",
    );
    lab.annotate(SITE, json!({"tailscale.com/experimental-forward-cluster-traffic-via-ingress": "true"}));
    lab.settle();
    assert_eq!(lab.warnings("DNSConfig/dns"), "");
}
