//! Settings that make resources no longer ours.

use super::*;

const CLASS: &str = "OPERATOR_INGRESS_CLASS_NAME";
const SITE: &str = "Ingress/shop/site";

fn of_class(name: &str, class: &str) -> Value {
    let mut ingress = ingress(name, name, json!({}));
    ingress.put("spec.ingressClassName", class);
    ingress
}

#[test]
fn a_typo_in_the_class_removes_nothing_until_it_is_confirmed() {
    let mut lab =
        Lab::with([group("in", "ingress"), ingress("site", "site", json!({})), ingress("docs", "docs", on("in"))]);
    let everything = |lab: &Lab| (lab.devices(), lab.services(), lab.served(), lab.names(Kind::Secret));
    let before = everything(&lab);
    lab.set(CLASS, "tailscle");
    let error = lab.settle().errors(false).concat();
    assert_says(&error, r#"OPERATOR_INGRESS_CLASS_NAME is no longer "tailscale", which would tear down 2 resources"#);
    assert_says(&error, "tsk8s cleanup --disowned");
    lab.clean_up(Cleanup::default());
    assert_eq!(everything(&lab), before);

    assert_eq!(lab.clean_up(Cleanup { disowned: true, ..Cleanup::default() }).errors(false), [""; 0]);
    assert_eq!((lab.devices(), lab.services()), (vec!["in-0".to_owned()], vec![]));
    assert_eq!(lab.settle().errors(false), [""; 0]);
}

#[test]
fn a_lost_setting_holds_too_and_so_does_each_former_value() {
    let mut lab = Lab::new();
    lab.set("OPERATOR_DEFAULT_LOAD_BALANCER", "true");
    let mut unclassed = exposed("web", json!({}));
    unclassed.put("spec.loadBalancerClass", Value::Null);
    lab.add(unclassed);
    for class in ["first", "second"] {
        lab.set(CLASS, class);
        lab.add(of_class(class, class));
        lab.settle();
    }
    lab.overrides.values.clear();
    let errors = lab.settle().errors(false);
    assert_eq!((errors.len(), lab.devices().len()), (3, 3), "{errors:?}");
    assert_says(&errors[0], r#"OPERATOR_DEFAULT_LOAD_BALANCER is no longer "true""#);
}

#[test]
fn a_resources_own_edit_is_acted_on_at_once_and_a_class_can_be_renamed_without_loss() {
    let mut lab = Lab::with([ingress("site", "site", json!({})), ingress("docs", "docs", json!({}))]);
    let id = lab.tailnet().devices["site"]["nodeId"].clone();
    lab.set(CLASS, "tailnet");
    lab.settle();
    lab.edit(SITE, json!({"spec": {"ingressClassName": "tailnet"}}));
    lab.edit("Ingress/shop/docs", json!({"spec": {"ingressClassName": "nginx"}}));
    assert_eq!(lab.settle().errors(false), [""; 0]);
    assert_eq!((lab.devices(), lab.tailnet().devices["site"]["nodeId"].clone()), (vec!["site".to_owned()], id));
    // The former name holds nothing any more, and so is another controller's like any other.
    lab.edit(SITE, json!({"spec": {"ingressClassName": "tailscale"}}));
    lab.settle();
    assert_eq!(lab.devices(), [""; 0]);
}
