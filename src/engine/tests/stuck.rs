//! What could keep a resource from ever settling.

use super::*;

fn image(lab: &Lab) -> String {
    lab.get(&lab.only(Kind::StatefulSet)).text("spec.template.spec.containers.0.image").to_owned()
}

fn mirror(workload: &mut Value) {
    let container = &mut workload["spec"]["template"]["spec"]["containers"][0];
    let image = container.text("image").replace("tailscale/", "mirror.test/");
    json_patch::merge(container, &json!({"image": image, "resources": {"requests": {"cpu": "50m"}}}));
}

#[test]
fn what_a_webhook_makes_of_our_write_is_wanted_until_the_wish_changes_and_an_edit_is_still_drift() {
    let mut lab = Lab::new();
    lab.memory.webhook.set(Some(mirror));
    lab.add(exposed("web", json!({})));
    assert_eq!((lab.settle().errors(false), steps(&lab.plan())), (vec![], vec![]));

    lab.set("PROXY_IMAGE", "tailscale/tailscale:next");
    assert_eq!((lab.settle().errors(false), image(&lab)), (vec![], "mirror.test/tailscale:next".to_owned()));

    let mut pod = lab.get(&lab.only(Kind::StatefulSet))["spec"]["template"]["spec"].take();
    pod["containers"][0]["image"] = "by-hand".into();
    lab.edit(&lab.only(Kind::StatefulSet), json!({"spec": {"template": {"spec": pod}}}));
    assert_eq!((lab.settle().errors(false), image(&lab)), (vec![], "mirror.test/tailscale:next".to_owned()));
}

#[test]
fn a_write_that_keeps_being_undone_gets_a_warning_and_a_pause_that_ends() {
    let lab = Lab::with([exposed("web", json!({}))]);
    let (mut world, shutdown) = (block_on(lab.observe()), Shutdown::default());
    let writer = Writer { remote: &lab.memory, shutdown: &shutdown, concurrency: 1, patience: Duration::ZERO };
    let workload = lab.only(Kind::StatefulSet);
    let undo_and_pass = |world: &mut World| {
        lab.edit(&workload, json!({"spec": {"replicas": 0}}));
        world.absorb(crate::api::Object::from_value(Kind::StatefulSet, lab.get(&workload)));
        world.history.edit().forget_the_past(world.now);
        world.failures.edit().clear();
        let errors = block_on(writer.apply(world, &lab.options)).errors(false).concat();
        (lab.get(&workload)["spec"]["replicas"] == 1, errors.contains("does not keep what is written"))
    };
    let passes = [(); 6].map(|()| undo_and_pass(&mut world));
    assert_eq!(passes, [(true, false), (true, false), (true, false), (true, false), (false, true), (false, true)]);
    world.now += Duration::from_secs(20);
    assert_eq!(undo_and_pass(&mut world), (true, false));
}

#[test]
fn edits_in_quick_succession_are_not_taken_for_undone_writes() {
    let class = custom("ProxyClass", "tuned", json!({}));
    let lab = Lab::with([class, exposed("web", json!({"tailscale.com/proxy-class": "tuned"}))]);
    let (mut world, shutdown) = (block_on(lab.observe()), Shutdown::default());
    let writer = Writer { remote: &lab.memory, shutdown: &shutdown, concurrency: 1, patience: Duration::ZERO };
    for edit in 0..8 {
        lab.edit("ProxyClass/tuned", json!({"spec": {"statefulSet": {"labels": {"edit": edit.to_string()}}}}));
        world.absorb(crate::api::Object::from_value(Kind::ProxyClass, lab.get("ProxyClass/tuned")));
        assert_eq!(block_on(writer.apply(&mut world, &lab.options)).errors(false), [""; 0], "edit {edit}");
        let class = lab.get("ProxyClass/tuned");
        assert_eq!(class.at("status.conditions.0.observedGeneration"), class.at("metadata.generation"));
    }
}

#[test]
fn a_refused_resource_causes_no_write_after_its_first_run() {
    for mut annotations in [json!({}), on("in")] {
        annotations["tailscale.com/tags"] = "tag:forbidden".into();
        let lab = Lab::with([group("in", "ingress"), exposed("web", annotations)]);
        lab.writes();
        assert_says(&lab.run().errors(false)[0], "not permitted");
        assert_eq!(lab.writes(), [""; 0]);
    }
}

#[test]
fn nor_does_it_cause_one_for_a_rival() {
    let mut refused = on("in");
    refused["tailscale.com/tags"] = "tag:forbidden".into();
    let lab = Lab::with([group("in", "ingress"), ingress("first", "shop-web", refused), exposed("web", on("missing"))]);
    lab.writes();
    lab.run();
    assert_eq!(lab.writes(), [""; 0]);
}

#[test]
fn the_finalizers_of_later_official_releases_are_released() {
    for (mut member, finalizer) in [
        (exposed("web", on("in")), "in.tailscale.com/service-pg-finalizer"),
        (ingress("web", "web", on("in")), "in.tailscale.com/ingress-pg-finalizer"),
    ] {
        member.put("metadata.finalizers", json!([finalizer]));
        let name = format!("{}/shop/web", member.text("kind"));
        let lab = Lab::with([group("in", "ingress"), member]);
        lab.delete(&name);
        lab.settle();
        assert!(!lab.has(&name) && lab.services().is_empty(), "{name}");
    }
}

#[test]
fn a_name_that_a_child_cannot_have_is_invalid_before_anything_is_made() {
    for resource in [
        group("a.b", "ingress"),
        custom("Recorder", "a.b", json!({"enableUI": true})),
        custom("PeerRelay", "a.b", json!({})),
    ] {
        let lab = Lab::with([resource]);
        assert_says(&lab.plan().errors(false)[0], "metadata.name");
        assert_eq!((lab.names(Kind::Secret), lab.tailnet().keys.len()), (vec![], 0));
    }
    assert_eq!(Lab::with([ingress("a.b", "www", json!({}))]).state("Ingress/shop/a.b"), ResourceState::Ready);
}
