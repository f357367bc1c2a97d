//! The Ingresses and IngressRoutes behind an ingress controller's exposed Service.

use super::behind::*;
use super::*;

fn ingress_class(name: &str, controller: &str, labels: Value) -> Value {
    let class = cluster_wide("networking.k8s.io/v1", "IngressClass", name, json!({"controller": controller}));
    with(class, json!({"metadata": {"labels": labels}}))
}

/// The Service and the class of one release of a chart, as Helm labels them.
fn release(chart: &str, name: &str, controller: &str) -> [Value; 2] {
    let labels = json!({"app.kubernetes.io/name": chart, "app.kubernetes.io/instance": name});
    let ports = json!([{"name": "https", "port": 443}, {"name": "metrics", "port": 9100}]);
    let service = object("v1", "Service", "net", name, json!({"selector": labels, "ports": ports}));
    [with(service, json!({"metadata": {"labels": labels}})), ingress_class(name, controller, labels)]
}

/// Traefik, exposed as `edge`, with the entry points `web` and `ssh`.
fn traefik(flags: &[&str]) -> Vec<Value> {
    let args = [
        &["--entryPoints.web.address=:8000", "--entryPoints.web.asDefault=true", "--entryPoints.ssh.address=:2222"],
        flags,
    ];
    let container = json!({"image": "docker.io/traefik:v3.5", "args": args.concat()});
    let ports = json!([{"name": "a", "port": 80, "targetPort": 8000}, {"name": "b", "port": 22, "targetPort": 2222}]);
    let service = with(backend("net", "proxy"), json!({"spec": {"ports": ports}}));
    vec![deployment("net", "proxy", json!({"app": "proxy"}), container), on_the_tailnet(service, "edge")]
}

#[test]
fn of_two_releases_only_the_exposed_ones_class_leads_to_the_tailnet() {
    for (chart, controller) in [
        ("traefik", "traefik.io/ingress-controller"),
        ("ingress-nginx", "k8s.io/ingress-nginx"),
        ("haproxy-ingress", "haproxy-ingress.github.io/controller"),
    ] {
        let [service, class] = release(chart, "private", controller);
        let mut objects = vec![on_the_tailnet(service, "edge"), class];
        objects.extend(release(chart, "public", controller));
        objects.extend([ingress_of_class(Some("private"), "app"), ingress_of_class(Some("public"), "www")]);
        assert_eq!(routes(&objects), ["app.example.com tcp:443/ by Service/net/private"], "{chart}");
    }
}

#[test]
fn an_ingress_without_a_class_follows_the_default_one() {
    let [service, class] = release("ingress-nginx", "nginx", "k8s.io/ingress-nginx");
    let is_default = json!({"metadata": {"annotations": {"ingressclass.kubernetes.io/is-default-class": "true"}}});
    let rest = [on_the_tailnet(service, "edge"), ingress_of_class(None, "app")];
    assert_eq!(
        summary(&and(&rest, [class.clone()]), &and(&rest, [with(class, is_default)])),
        "open Ingress/shop/app app.example.com; [open]"
    );
}

#[test]
fn the_recipe_for_ones_own_domain_shows_its_host() {
    let page = include_str!("../../../docs/other-controllers.md");
    let blocks =
        Vec::from_iter(page.split("```yaml\n").skip(1).flat_map(|rest| documents(rest.split("```").next().unwrap())));
    assert_eq!(summary(&blocks[..1], &blocks), "open Ingress/default/app app.example.com; [open]");
}

#[test]
fn traefiks_flags_decide_which_ingresses_it_takes() {
    let ingresses = [ingress_of_class(None, "bare"), ingress_of_class(Some("traefik"), "named")];
    let hosts = |flags: &[&str]| {
        routes(&and(&traefik(flags), ingresses.clone())).join(" ").matches(".example.com tcp:80/").count()
    };
    assert_eq!(hosts(&["--providers.kubernetesingress"]), 2);
    assert_eq!(hosts(&["--providers.kubernetesingress.ingressclass=traefik"]), 1);
    assert_eq!(hosts(&["--providers.kubernetesingress.namespaces=net,data"]), 0);
    assert_eq!(hosts(&["--providers.kubernetescrd"]), 0);
}

#[test]
fn traefiks_own_routes_are_listed_on_their_entry_points() {
    let route = |kind: &str, entry_points: Value, rule: &str| {
        let routes = json!([{"match": rule, "services": [{"name": "web", "port": 80}]}]);
        object("traefik.io/v1alpha1", kind, "shop", "app", json!({"entryPoints": entry_points, "routes": routes}))
    };
    let front = traefik(&["--providers.kubernetescrd"]);
    let listed = |route: Value| routes(&and(&front, [route])).join("; ").replace(" by Service/net/proxy", "");
    let either = "Host(`a.example.com`) && (PathPrefix(`/x`) || PathPrefix(`/y`))";
    assert_eq!(listed(route("IngressRoute", json!([]), either)), "a.example.com tcp:80/x; a.example.com tcp:80/y");
    assert_eq!(listed(route("IngressRoute", json!(["lan"]), either)), "");
    assert_eq!(listed(route("IngressRouteTCP", json!(["ssh"]), "HostSNI(`*`)")), "edge tcp:22");
    let malformed = and(&front, [route("IngressRoute", json!([]), "Host(`a`")]);
    change(&front, &malformed, "--fail-on open").exited(1).says("spec.routes[0].match");
}
