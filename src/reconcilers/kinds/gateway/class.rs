//! GatewayClass: accepted if its controller is ours.

use super::conditions::{ACCEPTED, and_unless, pending, status_only};
use crate::api::crd::Crd;
use crate::api::{FieldError, Object};
use crate::gateway_api::GatewayClassSpec;
use crate::reconcilers::routing::ours::is_our_class;
use crate::reconcilers::{Context, ExposureSet, Outcome, Reconciler, ResourceState, Status};
use crate::workloads::NotReadyReason;
use crate::world::World;
use serde_json::json;

/// In the order that the API asks for. The conformance suite tests exactly these.
const FEATURES: [&str; 41] = [
    "BackendTLSPolicy",
    "BackendTLSPolicySANValidation",
    "GRPCRoute",
    "GRPCRouteNamedRouteRule",
    "Gateway",
    "GatewayAddressEmpty",
    "GatewayBackendClientCertificate",
    "GatewayFrontendClientCertificateValidation",
    "GatewayFrontendClientCertificateValidationInsecureFallback",
    "GatewayHTTPListenerIsolation",
    "GatewayHTTPSListenerDetectMisdirectedRequests",
    "GatewayPort8080",
    "HTTPRoute",
    "HTTPRoute303RedirectStatusCode",
    "HTTPRoute307RedirectStatusCode",
    "HTTPRoute308RedirectStatusCode",
    "HTTPRouteBackendProtocolH2C",
    "HTTPRouteBackendProtocolWebSocket",
    "HTTPRouteBackendRequestHeaderModification",
    "HTTPRouteBackendTimeout",
    "HTTPRouteCORS",
    "HTTPRouteDestinationPortMatching",
    "HTTPRouteHostRewrite",
    "HTTPRouteMethodMatching",
    "HTTPRouteNamedRouteRule",
    "HTTPRouteParentRefPort",
    "HTTPRoutePathRedirect",
    "HTTPRoutePathRewrite",
    "HTTPRoutePortRedirect",
    "HTTPRouteQueryParamMatching",
    "HTTPRouteRequestMirror",
    "HTTPRouteRequestMultipleMirrors",
    "HTTPRouteRequestPercentageMirror",
    "HTTPRouteRequestTimeout",
    "HTTPRouteResponseHeaderModification",
    "HTTPRouteRetry",
    "HTTPRouteRetryBackendTimeout",
    "HTTPRouteRetryConnectionError",
    "HTTPRouteSchemeRedirect",
    "ListenerSet",
    "ReferenceGrant",
];

pub struct GatewayClasses;

pub fn check(class: &Object) -> Result<(), NotReadyReason> {
    if class.spec::<GatewayClassSpec>()?.parameters_ref.is_some() {
        let message =
            "tsk8s takes no parameters; remove this, and annotate each Gateway with tailscale.com/proxy-class";
        return Err(FieldError::new("spec.parametersRef", message).with_reason("InvalidParameters").into());
    }
    Ok(())
}

impl Reconciler for GatewayClasses {
    fn crd(&self) -> Option<Crd> {
        None
    }

    fn serves(&self, _: &World, class: &Object) -> bool {
        is_our_class(class)
    }

    fn reconcile(&self, _: &Context, class: &Object) -> Result<Outcome, NotReadyReason> {
        check(class)?;
        let features = FEATURES.iter().map(|name| json!({"name": name})).collect();
        let status = and_unless(Status::default(), ACCEPTED, None).with_list("supportedFeatures", features);
        Ok(status_only(status, ResourceState::Ready))
    }

    fn stopped(&self, _: &Context, _: &Object, not_ready: &NotReadyReason) -> Status {
        Status::of(ACCEPTED, false, not_ready.reason_or("Pending"), not_ready.message())
    }

    fn exposures(&self, _: &Context, class: &Object) -> Result<ExposureSet, NotReadyReason> {
        Ok(ExposureSet::nothing(&class.key))
    }

    fn finalizer_when_stopped(&self, _: &Object) -> Option<&'static str> {
        None
    }

    fn retired(&self, _: &World, class: &Object) -> Status {
        if is_our_class(class) {
            pending(&[ACCEPTED]).with_list("supportedFeatures", Vec::new())
        } else {
            Status::default()
        }
    }

    fn status_needs_secrets(&self) -> bool {
        false
    }

    fn waits_outside_the_cluster(&self) -> bool {
        false
    }
}
