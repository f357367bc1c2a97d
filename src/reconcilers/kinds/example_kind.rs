//! Beacon: an example kind that exists only in tests. It shows everything that a new kind needs, besides its row in
//! `api/kind.rs` and its line in the registry.

use super::proxy_class;
use crate::api::Object;
use crate::api::crd::{Column, Crd};
use crate::api::specs::api_struct;
use crate::reconcilers::hostnames::claims::NameUse;
use crate::reconcilers::{Context, ExposureSet, Name, Outcome, Reconciler, Status};
use crate::workloads::replicas::{numbered, spec_tags};
use crate::workloads::standalone::{Job, Standalone};
use crate::workloads::{NotReadyReason, Privilege};
use crate::world::World;

const READY: &str = "BeaconReady";

api_struct! {
    /// Devices that do nothing but be on the tailnet.
    pub struct BeaconSpec {
        pub replicas: u32,
        pub tags: Vec<String>,
        pub proxy_class: String,
    }

    #[derive(serde::Serialize)]
    pub struct BeaconStatus {
        pub names: Vec<String>,
    }
}

pub struct Beacons;

impl Reconciler for Beacons {
    fn crd(&self) -> Option<Crd> {
        Some(Crd::of::<BeaconSpec, BeaconStatus>(None, &[Column::Status, Column::Age]))
    }

    fn names(&self, _: &World, beacon: &Object) -> Vec<Name> {
        let Ok(spec) = beacon.spec::<BeaconSpec>() else { return Vec::new() };
        Name::each(NameUse::Device, "", &numbered(beacon.name(), spec.replicas), "metadata.name")
    }

    fn reconcile(&self, cx: &Context, beacon: &Object) -> Result<Outcome, NotReadyReason> {
        let spec: BeaconSpec = cx.spec(beacon)?;
        let class = proxy_class::named(cx, &spec.proxy_class, "spec.proxyClass")?;
        let proxy = Standalone {
            parent: beacon,
            job: Job::Route { routes: Vec::new(), app_connector: false },
            hostnames: numbered(beacon.name(), spec.replicas),
            tags: spec_tags(&spec.tags, &cx.world.settings.proxy_tags)?,
            class: &class,
            class_field: "spec.proxyClass",
            privilege: Privilege::of(cx.world, beacon, &class)?,
            forwards: None,
            tailnet: "",
            login_server: &cx.world.settings.login_server,
        };
        let wanted = proxy.wanted(cx.view)?;
        let names = wanted.replicas.iter().filter_map(|replica| Some(replica.state.fqdn()?.to_owned())).collect();
        let status = Status::of(READY, true, "BeaconCreated", "its objects exist").with_fields(&BeaconStatus { names });
        Ok(Outcome::new(wanted, status))
    }

    fn exposures(&self, cx: &Context, beacon: &Object) -> Result<ExposureSet, NotReadyReason> {
        let spec: BeaconSpec = beacon.spec()?;
        Ok(ExposureSet::new(
            &beacon.key,
            "",
            spec_tags(&spec.tags, &cx.world.settings.proxy_tags)?,
            numbered(beacon.name(), spec.replicas),
        ))
    }

    fn stopped(&self, _: &Context, _: &Object, not_ready: &NotReadyReason) -> Status {
        Status::of(READY, false, "BeaconStopped", not_ready.message())
    }
}
