//! ProxyClass: it has no children, and is only validated.

use crate::api::crd::{Column, Crd};
use crate::api::specs::{NoStatus, PortRange, ProxyClassSpec};
use crate::api::{FieldError, Kind, Object, validate};
use crate::reconcilers::{Context, ExposureSet, Outcome, Reconciler, Status};
use crate::text::{counted, digest, unless_blank};
use crate::workloads::{NotReadyReason, Wanted, Warning, containerboot, privilege};
use std::rc::Rc;

const READY: &str = "ProxyClassReady";
const PORTS: &str = "spec.staticEndpoints.nodePort.ports";

pub struct ProxyClasses;

impl Reconciler for ProxyClasses {
    fn crd(&self) -> Option<Crd> {
        Some(Crd::of::<ProxyClassSpec, NoStatus>(None, &[Column::Status, Column::Age]))
    }

    fn reconcile(&self, cx: &Context, class: &Object) -> Result<Outcome, NotReadyReason> {
        let spec = validated(cx, class)?;
        let built_in = |name: &str| name.starts_with("TS_") || name.starts_with("EXPERIMENTAL_");
        for (index, variable) in
            spec.container().iter().flat_map(|it| it.env.iter().enumerate()).filter(|(_, it)| built_in(&it.name))
        {
            let name = &variable.name;
            let message = if containerboot::conflicts_with_config(name, &variable.value) {
                format!("a proxy cannot start with this class, since Tailscale's container refuses {name}; remove it")
            } else {
                format!("{name} changes how Tailscale's own container works, and may stop doing so in a later image")
            };
            cx.warn(
                &class.key,
                Warning::new(
                    "CustomTSEnvVar",
                    format!("spec.statefulSet.pod.tailscaleContainer.env[{index}]"),
                    message,
                ),
            );
        }
        Ok(Outcome::new(Wanted::default(), Status::of(READY, true, "ProxyClassValid", "the class can be used")))
    }

    fn exposures(&self, _: &Context, class: &Object) -> Result<ExposureSet, NotReadyReason> {
        Ok(ExposureSet::nothing(&class.key))
    }

    fn stopped(&self, _: &Context, _: &Object, not_ready: &NotReadyReason) -> Status {
        match not_ready {
            NotReadyReason::Invalid(_) => Status::of(READY, false, "ProxyClassInvalid", not_ready.message()),
            _ => Status::default(),
        }
    }

    fn status_needs_secrets(&self) -> bool {
        false
    }

    fn waits_outside_the_cluster(&self) -> bool {
        false
    }
}

/// The valid class that `field` names. The empty name gives an empty class.
pub fn named(cx: &Context, name: &str, field: &str) -> Result<Rc<ProxyClassSpec>, NotReadyReason> {
    if name.is_empty() {
        return Ok(Rc::default());
    }
    let class = match cx.dependency(Kind::ProxyClass, name, field) {
        Err(_) if cx.world.may_exist_unseen(&Kind::ProxyClass.key("", name)) => return Ok(Rc::default()),
        found => found?,
    };
    let identified = |spec: ProxyClassSpec| {
        let whole = class.spec::<serde_json::Value>().unwrap_or_default();
        let digest = digest(format!("{name} {:?} {whole}", spec.unprivileged), 8);
        Rc::new(ProxyClassSpec { name: name.to_owned(), digest, ..spec })
    };
    let spec = cx.view.shared(&cx.cache.classes, class.key.clone(), || validated(cx, class).map(identified));
    spec.map_err(|_| NotReadyReason::Waiting(format!("{} to be valid", class.key)))
}

fn validated(cx: &Context, class: &Object) -> Result<ProxyClassSpec, NotReadyReason> {
    let spec = ProxyClassSpec { unprivileged: privilege::annotated(class)?, ..cx.spec(class)? };
    let mut field_errors = validate::labels("spec.statefulSet.labels", &spec.stateful_set.labels);
    field_errors.extend(validate::annotations("spec.statefulSet.annotations", &spec.stateful_set.annotations));
    if let Some(pod) = &spec.stateful_set.pod {
        field_errors.extend(validate::labels("spec.statefulSet.pod.labels", &pod.labels));
        field_errors.extend(validate::annotations("spec.statefulSet.pod.annotations", &pod.annotations));
        for (name, container) in [
            ("tailscaleContainer", &pod.tailscale_container),
            ("tailscaleInitContainer", &pod.tailscale_init_container),
        ] {
            let image = container.as_ref().and_then(|container| unless_blank(&container.image));
            field_errors
                .extend(image.and_then(|image| validate::image(&format!("spec.statefulSet.pod.{name}.image"), image)));
        }
        if pod.tailscale_init_container.as_ref().is_some_and(|container| container.debug.is_some()) {
            let field = "spec.statefulSet.pod.tailscaleInitContainer.debug";
            field_errors.push(FieldError::new(
                field,
                "the init container has no debug endpoints; move this to tailscaleContainer",
            ));
        }
    }
    if let Some(monitor) = spec.metrics.as_ref().map(|metrics| &metrics.service_monitor) {
        field_errors.extend(validate::labels("spec.metrics.serviceMonitor.labels", &monitor.labels));
        if monitor.enable && !cx.world.is_installed(Kind::ServiceMonitor) {
            let fix = "the cluster has no ServiceMonitor CRD; install the Prometheus operator's, or turn this off";
            field_errors.push(FieldError::new("spec.metrics.serviceMonitor.enable", fix));
        }
    }
    field_errors.extend(port_errors(cx, class, node_ports(&spec)));
    NotReadyReason::unless_empty(field_errors).map(|()| spec)
}

fn node_ports(spec: &ProxyClassSpec) -> &[PortRange] {
    spec.static_endpoints.as_ref().map_or(&[], |endpoints| &endpoints.node_port.ports)
}

fn port_errors(cx: &Context, class: &Object, ranges: &[PortRange]) -> Vec<FieldError> {
    let overlap = |a: &PortRange, b: &PortRange| a.port <= *b.ports().end() && b.port <= *a.ports().end();
    // A class that is in use keeps its ports; of two that are not, the older gets them.
    let rank = |class: &Object| (!class.has_condition(READY), class.seniority().0, class.key.clone());
    let senior = |other: &&std::sync::Arc<Object>| !ranges.is_empty() && rank(other) < rank(class);
    let rivals: Vec<_> = cx
        .world
        .all(Kind::ProxyClass)
        .filter(senior)
        .filter_map(|it| Some((&it.key, it.spec::<ProxyClassSpec>().ok()?)))
        .collect();
    let field_error = |(index, range): (usize, &PortRange)| {
        let rival = rivals.iter().find(|(_, spec)| node_ports(spec).iter().any(|theirs| overlap(range, theirs)));
        let message = if range.port < 1 || *range.ports().end() > 65535 || range.ports().is_empty() {
            "use ports from 1 to 65535, with endPort no lower than port".to_owned()
        } else if let Some(earlier) = ranges[..index].iter().position(|earlier| overlap(range, earlier)) {
            format!("overlaps the range {} before it; merge the two", counted(index - earlier, "place"))
        } else {
            let (rival, _) = rival?;
            return Some(
                FieldError::new(format!("{PORTS}[{index}]"), format!("overlaps the ports of {rival}; choose others"))
                    .against(rival),
            );
        };
        Some(FieldError::new(format!("{PORTS}[{index}]"), message))
    };
    ranges.iter().enumerate().filter_map(field_error).collect()
}

/// For the class of anything but a ProxyGroup. The default class is also that of groups, and so draws no warning.
pub fn warn_of_static_endpoints(cx: &Context, parent: &Object, class: &ProxyClassSpec, field: &str) {
    if class.static_endpoints.is_some() && class.name != cx.world.settings.default_class {
        let (name, kind) = (&class.name, parent.key.kind);
        let message =
            format!("ProxyClass/{name} has staticEndpoints, which only a ProxyGroup gets; this {kind} has none");
        cx.warn(&parent.key, crate::workloads::Warning::new("IdleField", field, message));
    }
}
