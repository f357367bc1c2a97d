//! Closing is never held up.

use super::*;

const SITE: &str = "Ingress/shop/site";
const LAN: &str = "Connector/lan";

fn public_site() -> Lab {
    let site = ingress("site", "site", json!({"tailscale.com/funnel": "true"}));
    Lab::with([with_paths(site, ["/", "/admin"].map(String::from))])
}

fn router() -> Lab {
    let spec = json!({"exitNode": true, "subnetRouter": {"advertiseRoutes": ["10.0.0.0/8", "192.168.1.0/24"]}});
    Lab::with([custom("Connector", "lan", spec)])
}

impl Lab {
    /// The paths that Funnel leads to.
    fn public_paths(&self) -> Vec<String> {
        let config = self.file(&self.only(Kind::Secret), "serve-config");
        let sites = config.pairs("AllowFunnel").map(|(site, _)| &config["Web"][site]);
        sites.flat_map(|site| site.pairs("Handlers")).map(|(path, _)| path.clone()).collect()
    }

    fn advertised(&self) -> Value {
        let [old, new] = ["cap-95.hujson", "cap-107.hujson"].map(|name| self.file(&self.only(Kind::Secret), name));
        assert_eq!(old["AdvertiseRoutes"], new["AdvertiseRoutes"]);
        new["AdvertiseRoutes"].clone()
    }
}

#[test]
fn funnel_goes_off_whatever_else_stops_the_ingress() {
    for (trouble, spec) in [
        (json!({"tailscale.com/proxy-class": "missing"}), json!({})),
        (json!({"tailscale.com/proxy-group": "missing"}), json!({})),
        (json!({"tailscale.com/tags": "misspelt"}), json!({})),
        (json!({"tailscale.com/tags": "tag:k8s-operator"}), json!({})),
        (json!({}), json!({"rules": null, "defaultBackend": {"service": {"name": "missing", "port": {"number": 80}}}})),
    ] {
        let lab = public_site();
        lab.annotate(SITE, trouble.clone());
        lab.edit(SITE, json!({"metadata": {"annotations": {"tailscale.com/funnel": null}}, "spec": spec}));
        assert_says(&shown(&lab.report(), false), "no longer public");
        lab.run();
        assert_eq!((lab.public_paths().len(), lab.devices().len()), (0, 1), "{trouble} {spec}");
        assert_eq!(lab.file(&lab.only(Kind::Secret), "serve-config").to_string().matches("Proxy").count(), 2);
    }
}

#[test]
fn a_public_path_that_is_no_longer_asked_for_goes_too() {
    let lab = public_site();
    let rules = with_paths(ingress("site", "site", json!({})), ["/".to_owned()])["spec"]["rules"].take();
    lab.edit(
        SITE,
        json!({"metadata": {"annotations": {"tailscale.com/proxy-class": "missing"}}, "spec": {"rules": rules}}),
    );
    lab.run();
    assert_eq!(lab.public_paths(), ["/"]);
}

#[test]
fn a_pause_holds_closing_up_and_a_held_teardown_does_not() {
    let mut lab = public_site();
    lab.annotate(SITE, json!({"tailscale.com/funnel": null, "tsk8s/paused": "true"}));
    lab.run();
    assert_eq!(lab.public_paths(), ["/", "/admin"]);
    lab.annotate(SITE, json!({"tsk8s/paused": null}));
    lab.set("OPERATOR_INGRESS_CLASS_NAME", "typo");
    lab.run();
    assert_eq!((lab.public_paths().len(), lab.devices().len()), (0, 1));
}

#[test]
fn a_stopped_connector_loses_routes_and_gains_none() {
    let routes = |routes: &[&str]| json!({"subnetRouter": {"advertiseRoutes": routes}});
    for (edit, right) in [
        (json!({"exitNode": false}), json!(["10.0.0.0/8", "192.168.1.0/24"])),
        (routes(&["10.1.0.0/16", "172.16.0.0/12"]), json!(["0.0.0.0/0", "::/0", "10.1.0.0/16"])),
        (routes(&["192.168.0.0/16"]), json!(["0.0.0.0/0", "::/0", "192.168.1.0/24"])),
        (json!({"subnetRouter": null}), json!(["0.0.0.0/0", "::/0"])),
        (
            json!({"exitNode": false, "subnetRouter": {"advertiseRoutes": ["10.0.0.1/8"]}}),
            json!(["10.0.0.0/8", "192.168.1.0/24"]),
        ),
        (json!({"exitNode": false, "subnetRouter": null, "appConnector": {}}), json!([])),
    ] {
        let lab = router();
        lab.edit(LAN, json!({"spec": {"proxyClass": "missing"}}));
        lab.edit(LAN, json!({"spec": edit}));
        assert_says(&shown(&lab.report(), false), "to close");
        lab.settle();
        assert_eq!(lab.advertised(), right, "{edit}");
    }
}

#[test]
fn the_last_route_is_withdrawn_by_an_empty_list() {
    let lab = router();
    lab.edit(LAN, json!({"spec": {"exitNode": false, "subnetRouter": null, "appConnector": {}}}));
    lab.settle();
    assert_eq!(lab.advertised(), json!([]));
    assert_eq!(Lab::with([custom("Connector", "lan", json!({"appConnector": {}}))]).advertised(), Value::Null);
}
