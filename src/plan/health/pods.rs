//! The present state of a resource's workload and its Pods.

use crate::api::names::label;
use crate::api::{Key, Kind, Object, kept};
use crate::reconcilers::HealthIssue;
use crate::text::{cut, or_default};
use crate::time::{from_kubernetes, later};
use crate::world::{Answer, Query, View};
use jiff::{SignedDuration, Timestamp};
use std::sync::Arc;

/// Time enough to get a Node and pull an image.
const START_GRACE: SignedDuration = SignedDuration::from_mins(5);
/// A container that has crashed repeatedly must run this long to count as mended.
const STEADY_AFTER: SignedDuration = SignedDuration::from_mins(1);

pub struct Pods<'w> {
    pub workload: &'w Arc<Object>,
    state: kept::Workload,
    /// A StatefulSet's are in the order of their ordinals.
    pub pods: Vec<Option<Pod<'w>>>,
}

pub struct Pod<'w> {
    pub object: &'w Arc<Object>,
    pub state: kept::Pod,
}

impl<'w> Pods<'w> {
    /// `None` until a controller has seen the workload.
    pub fn of(view: &View<'w>, resource: &Key) -> Option<Pods<'w>> {
        let world = view.world;
        let (workload, _) = world.children(resource).find(|(child, _)| child.key.kind.is_workload())?;
        if workload.is_unwritten() {
            return None;
        }
        let state = kept::Workload::of(workload).filter(|state| state.status.observed_generation.is_some())?;
        let pod_named = |suffix: String| world.local_key(Kind::Pod, &format!("{}-{suffix}", workload.name()));
        let pods = if workload.key.kind == Kind::StatefulSet {
            let ordinals = 0..state.spec.replicas.unwrap_or(1).min(1000);
            ordinals.map(|ordinal| Pod::of(world.get(&pod_named(ordinal.to_string()))?)).collect()
        } else {
            let app = state.spec.selector.match_labels.as_ref().and_then(|labels| labels.get(label::APP));
            let named_after_it = world.starting_with(pod_named(String::new()));
            named_after_it.filter(|pod| pod.label(label::APP) == app.map(String::as_str)).map(Pod::of).collect()
        };
        Some(Pods { workload, state, pods })
    }

    fn is_observed(&self) -> bool {
        self.state.status.observed_generation >= self.workload.meta.generation
    }

    fn is_outdated(&self, pod: &Pod) -> bool {
        let revision = &self.state.status.update_revision;
        !revision.is_empty() && pod.object.label(label::REVISION).is_some_and(|its| its != revision)
    }

    /// What is missing before every Pod is ready on the current template. The text follows the words "waiting for".
    pub fn awaited(&self) -> Option<String> {
        let workload = &self.workload.key;
        if !self.is_observed() || self.pods.iter().flatten().any(|pod| self.is_outdated(pod)) {
            return Some(format!("the Pods of {workload} to restart"));
        }
        if let Some(pod) = self.pods.iter().flatten().find(|pod| !pod.is_ready()) {
            return Some(format!("{} to be ready", pod.object.key));
        }
        let lacks_some = self.pods.iter().flatten().count() < self.state.spec.replicas.unwrap_or(1) as usize;
        lacks_some.then(|| format!("{workload} to start its Pods"))
    }

    /// Pods that are unready on an outdated template. The StatefulSet controller would wait for them for ever.
    pub fn stuck(&self) -> Vec<&'w Arc<Object>> {
        let strategy = &self.state.spec.update_strategy;
        let is_steered_by_hand = strategy.type_.as_deref() == Some("OnDelete")
            || strategy.rolling_update.as_ref().is_some_and(|rolling| rolling.partition > Some(0));
        let unready = Vec::from_iter(self.pods.iter().flatten().filter(|pod| !pod.is_ready()));
        // While some Pod fails on the new template, the Pods on the old one are kept, since they are more likely to
        // recover.
        if is_steered_by_hand || !self.is_observed() || unready.iter().any(|pod| !self.is_outdated(pod)) {
            return Vec::new();
        }
        unready.into_iter().map(|pod| pod.object).filter(|pod| !pod.is_deleting()).collect()
    }

    pub fn health_issues(&self, view: &View) -> Vec<HealthIssue> {
        self.pods.iter().flatten().filter_map(|pod| pod.health_issue(view)).chain(self.refusal(view)).collect()
    }

    /// Why a Pod could not be created. A StatefulSet reports that only in an Event.
    fn refusal(&self, view: &View) -> Option<HealthIssue> {
        let workload = &self.workload.key;
        let refused = |message: &str| {
            let fix = "change the policy or quota that refuses it, or the ProxyClass";
            HealthIssue::new("PodRefused", workload, format!("was refused a Pod: {}", cut(message, 600)), fix)
        };
        let mut conditions = self.state.status.conditions.iter();
        if let Some(failure) = conditions.find(|it| it.type_ == "ReplicaFailure" && it.status == "True") {
            let since = failure.last_transition_time.as_ref().map(from_kubernetes);
            return Some(refused(failure.message.as_deref().unwrap_or_default()).since(since));
        }
        // Each Pod is made once those before it are ready.
        self.pods.iter().find(|pod| !pod.as_ref().is_some_and(Pod::is_ready)).filter(|pod| pod.is_none())?;
        if !self.is_observed() {
            return None;
        }
        view.await_outside();
        let query = Query::Refusals { namespace: workload.namespace.to_string() };
        let (Answer::Refusals(refusals), _) = view.consult(query, view.world.tick_of(workload))? else { return None };
        refusals.get(&self.workload.meta.uid).map(|refusal| refused(&refusal.message).since(refusal.since))
    }
}

impl<'w> Pod<'w> {
    pub fn of(object: &'w Arc<Object>) -> Option<Pod<'w>> {
        Some(Pod { object, state: kept::Pod::of(object)? })
    }

    pub fn is_ready(&self) -> bool {
        self.state.has_condition("Ready") && !self.object.is_deleting()
    }

    pub fn addresses(&self) -> Vec<String> {
        self.state.addresses()
    }

    /// When it last became ready or unready.
    pub fn last_transition(&self) -> Option<Timestamp> {
        let turned = self.state.condition("Ready").and_then(|ready| ready.last_transition_time.as_ref());
        turned.map(from_kubernetes).max(self.object.meta.created)
    }

    pub fn health_issue(&self, view: &View) -> Option<HealthIssue> {
        if self.object.is_deleting() {
            return None;
        }
        let (key, since) = (&self.object.key, self.last_transition());
        let failing =
            |cause: String, fix: &str| Some(HealthIssue::new("PodFailing", key, cut(&cause, 600), fix).since(since));
        let kubectl = |verb: &str| format!("see `kubectl -n {} {verb} {}`", key.namespace, key.name);
        if let Some(scheduled) = self.state.condition("PodScheduled").filter(|it| it.status == "False") {
            let cause = format!("is unschedulable: {}", scheduled.message.as_deref().unwrap_or_default());
            return failing(cause, "correct its placement in the ProxyClass, or add a Node");
        }
        for container in self.state.status.init_container_statuses.iter().chain(&self.state.status.container_statuses) {
            let logs = || kubectl(&format!("logs --previous -c {}", container.name));
            let waiting = container.state.waiting.clone().unwrap_or_default();
            let (reason, message) = (waiting.reason.unwrap_or_default(), waiting.message.unwrap_or_default());
            let cause = || format!("is in {reason}{}{message}", if message.is_empty() { "" } else { ": " });
            match reason.as_str() {
                "" | "ContainerCreating" | "PodInitializing" => {}
                "CrashLoopBackOff" => return failing(cause(), &logs()),
                _ if reason.contains("Image") => return failing(cause(), "correct the image, or its pull secret"),
                _ => return failing(cause(), &kubectl("describe pod")),
            }
            // A container that keeps crashing runs briefly between back-offs, and its Pod can look ready then.
            let end = container.state.terminated.as_ref().or(container.last_state.terminated.as_ref());
            if let Some(end) = end.filter(|end| end.exit_code != 0 && container.restart_count > 1)
                && end.finished_at.is_some_and(|time| !view.has_passed(later(time, STEADY_AFTER)))
            {
                return failing(
                    format!("keeps crashing ({}, exit code {})", or_default(&end.reason, "Error"), end.exit_code),
                    &logs(),
                );
            }
        }
        if !self.is_ready() && since.is_some_and(|since| view.has_passed(later(since, START_GRACE))) {
            return failing("is not ready".into(), &kubectl("describe pod"));
        }
        None
    }
}
