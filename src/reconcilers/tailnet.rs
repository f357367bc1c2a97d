//! Tailnet: further credentials, which stay for as long as anything needs them.

use super::{Context, Outcome, Reconciler, Status, Verdict};
use crate::api::specs::TailnetSpec;
use crate::api::{Key, Kind, Object};
use crate::json::Json;
use crate::proxy::{Stop, Wanted};
use crate::world::{GapKind, Need, World};

const READY: &str = "TailnetReady";
const SECRET_FIELD: &str = "spec.credentials.secretName";
const CREDENTIALS_FIELD: &str = "spec.credentials";

pub struct Tailnets;

pub struct Checked {
    pub login_server: String,
    /// False if this run could not try the credentials.
    proven: bool,
}

pub fn checked(cx: &Context, tailnet: &Object) -> Result<Checked, Stop> {
    let spec: TailnetSpec = cx.spec(tailnet)?;
    let login_server =
        crate::settings::login_server(&spec.login_url).map_err(|fix| Stop::invalid("spec.loginUrl", fix))?;
    if cx.is_blind() {
        return Ok(Checked { login_server, proven: false });
    }
    let key = cx.local_key(Kind::Secret, &spec.credentials.secret_name);
    let entries =
        cx.get(&key).ok_or_else(|| Stop::invalid(SECRET_FIELD, format!("{key} does not exist; create it")))?.entries();
    let has = |name: &str| entries.get(name).is_some_and(|text| !text.trim().is_empty());
    if !has("client_id") || !(has("client_secret") || has("audience")) {
        return Err(Stop::invalid(SECRET_FIELD, format!("{key} needs `client_id`, and `client_secret` or `audience`")));
    }
    let name = || tailnet.name().to_owned();
    let mut proven = true;
    let scopes =
        [Need::Devices { tailnet: name() }, Need::Keys { tailnet: name() }, Need::Services { tailnet: name() }];
    for gap in scopes.map(|need| cx.ask(need, 0).err()).into_iter().flatten() {
        match gap.kind {
            _ if gap.why.contains("feature unavailable") => {}
            GapKind::Refused => return Err(Stop::invalid(CREDENTIALS_FIELD, format!("{}; check {key}", gap.why))),
            GapKind::Failed => return Err(Stop::Failed(gap.why.clone())),
            GapKind::Unchecked => {
                cx.note(gap);
                proven = false;
            }
        }
    }
    Ok(Checked { login_server, proven })
}

impl Reconciler for Tailnets {
    fn reconcile(&self, cx: &Context, tailnet: &Object) -> Result<Outcome, Stop> {
        Ok(match checked(cx, tailnet)?.proven {
            true => Outcome::new(Wanted::default(), Status::of(READY, true, "TailnetValid", "the credentials work")),
            false => Outcome { verdict: Verdict::Unchecked, ..Outcome::new(Wanted::default(), Status::default()) },
        })
    }

    fn stopped(&self, _: &Context, _: &Object, stop: &Stop) -> Status {
        let reason = match stop {
            Stop::Invalid(problems) if problems.iter().any(|problem| problem.field == SECRET_FIELD) => "InvalidSecret",
            Stop::Invalid(_) => "InvalidOAuth",
            _ => "TailnetUnreachable",
        };
        Status::of(READY, false, reason, stop.message())
    }

    fn standing_finalizer(&self, _: &Object) -> Option<&'static str> {
        None
    }

    fn blocks_release(&self, world: &World, tailnet: &Key) -> Option<String> {
        let ledger = world.ledger().ok()?;
        let holder = ledger
            .holdings
            .iter()
            .find(|(_, held)| held.tailnets().any(|name| name == &*tailnet.name))
            .map(|(key, _)| key);
        let is_served = |parent: &&std::sync::Arc<Object>| {
            parent.key.kind.is_custom()
                && parent.meta.finalizers.iter().any(|it| crate::api::names::finalizer::is_ours(it))
        };
        let user =
            world.parents().filter(is_served).find(|parent| parent.body().text("spec.tailnet") == &*tailnet.name);
        user.map(|parent| &parent.key).or(holder).map(|key| format!("{key}, which uses it, to go"))
    }
}
