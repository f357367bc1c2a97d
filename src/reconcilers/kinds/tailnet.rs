//! Tailnet: credentials for a further tailnet. It cannot be deleted while anything still uses it.

use crate::api::crd::{Column, Crd};
use crate::api::specs::{CommonSpec, NoStatus, TailnetSpec};
use crate::api::{FieldError, Key, Kind, Object, kept};
use crate::reconcilers::{Context, ExposureSet, Outcome, Reconciler, ResourceState, Status};
use crate::settings;
use crate::workloads::{NotReadyReason, Wanted};
use crate::world::{Query, ReadGap, ReadGapKind, World};

const READY: &str = "TailnetReady";

pub struct Tailnets;

struct Checked {
    login_server: String,
    /// False if this run could not try the credentials.
    proven: bool,
}

/// The login server of the usable tailnet that `spec.tailnet` names.
pub fn login_server(cx: &Context, name: &str) -> Result<String, NotReadyReason> {
    if name.is_empty() {
        return Ok(cx.world.settings.login_server.clone());
    }
    let unusable = |not_ready| match not_ready {
        NotReadyReason::Missing(field_error) => NotReadyReason::NoTailnet(field_error),
        _ => NotReadyReason::NoTailnet(FieldError::new(
            "spec.tailnet",
            format!("Tailnet/{name} is not ready; see its status"),
        )),
    };
    let tailnet = match cx.dependency(Kind::Tailnet, name, "spec.tailnet") {
        Err(_) if cx.world.may_exist_unseen(&Kind::Tailnet.key("", name)) => {
            return Ok(cx.world.settings.login_server.clone());
        }
        found => found.map_err(unusable)?,
    };
    cx.view
        .shared(&cx.cache.login_servers, tailnet.key.clone(), || Ok(checked(cx, tailnet)?.login_server))
        .map_err(unusable)
}

fn checked(cx: &Context, tailnet: &Object) -> Result<Checked, NotReadyReason> {
    let spec: TailnetSpec = cx.spec(tailnet)?;
    let login_server =
        settings::login_server(&spec.login_url).map_err(|fix| NotReadyReason::invalid("spec.loginUrl", fix))?;
    if cx.world.secrets_unreadable() {
        return Ok(Checked { login_server, proven: false });
    }
    let key = cx.world.local_key(Kind::Secret, &spec.credentials.secret_name);
    if cx.world.may_exist_unseen(&key) {
        cx.view.note(&ReadGap::unseen(&key));
        return Ok(Checked { login_server, proven: false });
    }
    let bad_secret =
        |fix: &str| FieldError::new("spec.credentials.secretName", format!("{key} {fix}")).with_reason("InvalidSecret");
    let secret = cx.world.get(&key).ok_or_else(|| bad_secret("does not exist; create it"))?;
    let is_complete = |it: kept::Secret| it.client_id().is_some() && it.client_secret().or(it.audience()).is_some();
    if !kept::Secret::of(secret).is_some_and(is_complete) {
        return Err(bad_secret("needs `client_id`, and `client_secret` or `audience`").into());
    }
    let name = || tailnet.name().to_owned();
    let mut proven = true;
    let scopes =
        [Query::Devices { tailnet: name() }, Query::Keys { tailnet: name() }, Query::Services { tailnet: name() }];
    for gap in scopes.map(|query| cx.view.ask(query, 0).err()).into_iter().flatten() {
        match gap.kind {
            ReadGapKind::Unavailable => {}
            ReadGapKind::Refused => {
                return Err(NotReadyReason::invalid("spec.credentials", format!("{gap}; check {key}")));
            }
            ReadGapKind::Failed => return Err(NotReadyReason::Failed(gap.why.clone())),
            ReadGapKind::Unchecked | ReadGapKind::Unseen | ReadGapKind::Late => {
                cx.view.note(gap);
                proven = false;
            }
        }
    }
    Ok(Checked { login_server, proven })
}

impl Reconciler for Tailnets {
    fn crd(&self) -> Option<Crd> {
        Some(Crd::of::<TailnetSpec, NoStatus>(Some("tn"), &[Column::Age, Column::Status]))
    }

    fn reconcile(&self, cx: &Context, tailnet: &Object) -> Result<Outcome, NotReadyReason> {
        if !checked(cx, tailnet)?.proven {
            return Ok(Outcome {
                state: ResourceState::Unchecked,
                ..Outcome::new(Wanted::default(), Status::default())
            });
        }
        Ok(Outcome::new(Wanted::default(), Status::of(READY, true, "TailnetValid", "the credentials work")))
    }

    fn exposures(&self, _: &Context, tailnet: &Object) -> Result<ExposureSet, NotReadyReason> {
        Ok(ExposureSet::nothing(&tailnet.key))
    }

    fn stopped(&self, _: &Context, _: &Object, not_ready: &NotReadyReason) -> Status {
        let reason = match not_ready {
            NotReadyReason::Invalid(_) => not_ready.reason_or("InvalidOAuth"),
            _ => "TailnetUnreachable",
        };
        Status::of(READY, false, reason, not_ready.message())
    }

    fn finalizer_when_stopped(&self, _: &Object) -> Option<&'static str> {
        None
    }

    fn blocks_release(&self, world: &World, tailnet: &Key) -> Option<String> {
        let name = &*tailnet.name;
        let names_it = |parent: &Object| {
            parent.key.kind.is_custom()
                && parent.has_our_finalizer()
                && parent.spec::<CommonSpec>().is_ok_and(|spec| spec.tailnet == name)
        };
        let user = world.parents().find(|parent| names_it(parent)).map(|parent| &parent.key);
        let mut tailnet_records = world.ledger().ok()?.tailnet_records.iter();
        let holder = tailnet_records.find(|(_, held)| held.tailnets().any(|it| it == name)).map(|(key, _)| key);
        user.or(holder).map(|key| format!("{key}, which uses it, to go"))
    }
}
