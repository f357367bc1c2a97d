//! `tsk8s doctor`: whether the set-up can work, and the fix for each thing that cannot.

mod checkup;
mod install;
mod proxies;

use super::manifests::found;
use super::output::{ListFormat, print};
use super::policies::Policies;
use super::session::{Connection, NO_CREDENTIALS, Session};
use super::{advice, helm};
use crate::access::{Finding, Judge, Snapshot};
use crate::api::Kind;
use crate::engine::{Remote, observe};
use crate::install::{Mode, Present, rbac};
use crate::json::to_value;
use crate::plan::Plan;
use crate::tailscale::{Api, lacks_feature};
use crate::text::{listed, some_of};
use crate::world::World;
use anyhow::{Context, Result, anyhow, bail};
use checkup::Checkup;
use futures::StreamExt;
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec, SubjectAccessReview,
    SubjectAccessReviewSpec, SubjectAccessReviewStatus,
};
use std::path::PathBuf;

pub struct Doctor {
    pub connection: Connection,
    /// The way of running to check for. By default it is the installed one.
    pub mode: Option<Mode>,
    /// Whose rights to check, in place of our own.
    pub service_account: Option<String>,
    pub policy: Option<PathBuf>,
    pub format: ListFormat,
}

/// Returns whether every check passed.
pub async fn run(args: Doctor) -> Result<bool> {
    let mut checkup = Checkup::default();
    let session = Session::reading(&args.connection).await?;
    let namespace = &session.overrides.namespace;
    let mut world = match observe::settings(&session.live, &session.overrides).await {
        Ok(world) => {
            checkup.check(
                "settings",
                Ok(format!("read from namespace {namespace} of {}", session.live.cluster.config.cluster_url)),
            );
            world
        }
        Err(why) => {
            checkup.check("settings", Err(why.into()));
            World::new(crate::settings::Settings::resolve(&session.overrides, None, None)?, jiff::Timestamp::now())
        }
    };
    world.notes().iter().for_each(|note| checkup.warn("settings", note));
    if world.is_paused() {
        checkup.warn("pause", "nothing is written; remove the annotation tsk8s/paused from ConfigMap tsk8s to go on");
    }
    let found = found::present(&session.live.cluster, namespace).await;
    match &found {
        Ok(present) => install::check(&mut checkup, &session.live.cluster, &world, present).await,
        Err(why) => checkup.skip("install", &why.to_string()),
    }
    let present = found.unwrap_or(Present { is_unread: true, ..Present::default() });
    let mode = args.mode.or(present.mode()).unwrap_or(Mode::Cronjob);
    match denied_rights(&args, mode, &session, &world).await {
        Ok(denied) => rights(&mut checkup, &args, mode, &present, denied),
        Err(why) => checkup.check("RBAC", Err(why)),
    }
    match observe::fill(&session.live, &session.overrides, &mut world).await {
        Ok(_) => objects(&mut checkup, mode, &present, &session, &world).await,
        Err(why) => checkup.check("cluster", Err(why.into())),
    }
    session.live.configure(&world);
    for tailnet in [""].into_iter().chain(world.all(Kind::Tailnet).map(|tailnet| tailnet.name())) {
        let topic = if tailnet.is_empty() { "credentials".to_owned() } else { format!("Tailnet/{tailnet}") };
        match session.live.client(tailnet) {
            Ok(client) => checkup.check(&topic, scopes(&client, mode).await),
            Err(gap) if gap.is_failure() => checkup.check(&topic, Err(gap.into())),
            Err(_) if tailnet.is_empty() && mode != Mode::Ci => checkup.check(&topic, Err(anyhow!(NO_CREDENTIALS))),
            Err(gap) => checkup.warn(&topic, &format!("not checked: {}", gap.why)),
        }
    }
    match Policies::read(args.policy.as_deref(), Some(&session.live), &world).await {
        Ok(policies) => policy(&mut checkup, &policies, &world),
        Err(why) => checkup.check("policy", Err(why)),
    }
    match args.format {
        ListFormat::Text => print(&checkup.text())?,
        ListFormat::Json => print(&format!("{:#}\n", checkup.document()))?,
    }
    Ok(checkup.has_passed())
}

fn policy(checkup: &mut Checkup, policies: &Policies, world: &World) {
    policies.failures.iter().for_each(|why| checkup.warn("policy", why));
    let snapshot = Snapshot::of(world);
    let side = snapshot.as_requested(&Plan::default(), &snapshot.served());
    let judge = Judge::new(world, &policies.tailnets, &[]);
    let findings = judge.findings(&side, &judge.entries(&side));
    for Finding { resource, message, snippet } in &findings {
        let fix = if snippet.is_empty() { String::new() } else { format!("; add {snippet}") };
        checkup.warn("policy", &format!("{resource}: {message}{fix}"));
    }
    match policies.name() {
        Some(_) if findings.is_empty() => {
            checkup.check("policy", Ok("it allows all that the resources ask for".into()))
        }
        None if policies.failures.is_empty() => checkup.skip("policy", crate::render::NO_POLICY),
        _ => {}
    }
}

async fn objects(checkup: &mut Checkup, mode: Mode, present: &Present, session: &Session, world: &World) {
    let namespace = &world.settings.namespace;
    match listed(Kind::custom().filter(|kind| !world.is_installed(*kind))).as_str() {
        "" => checkup.check("CRDs", Ok("all are installed".into())),
        missing => checkup.warn(
            "CRDs",
            &format!("{missing} cannot be used; run `tsk8s crds | kubectl create -f -`, which replaces no other"),
        ),
    }
    proxies::rights(checkup, world, &install::reinstall(present, ""));
    proxies::pod_security(checkup, world);
    install::api_server_proxy(checkup, world);
    let class = Kind::IngressClass.key("", &world.settings.ingress_class);
    if let Ok(None) = session.live.cluster.get(&class).await {
        checkup.warn("IngressClass", &format!("{class} does not exist; {}", install::reinstall(present, "")));
    }
    checkup.check(
        "ledger",
        world
            .ledger()
            .map(|_| format!("readable; the owner ID is {}", world.owner_id()))
            .map_err(|error| error.clone().into()),
    );
    checkup.check(
        "official operator",
        world.official_operator().map_or(Ok("not running".into()), |running| Err(running.into())),
    );
    match helm::exposed(&session.live.cluster, namespace).await {
        Err(api_error) => checkup.warn("Helm", &format!("not checked: {api_error}")),
        Ok(releases) => releases.iter().for_each(|(release, objects)| {
            let fix = "upgrade the release to the tsk8s chart, or see \"Switching over\" in the manual";
            checkup.warn("Helm", &format!("`helm uninstall {release}` would delete {}; {fix}", listed(objects)));
        }),
    }
    if mode == Mode::Cronjob
        && !present.is_watching()
        && let Some(advice) = advice::against_a_schedule(world)
    {
        checkup.warn("CronJob", advice);
    }
}

/// A verb and a resource.
struct Right(&'static str, String);

async fn denied_rights(args: &Doctor, mode: Mode, session: &Session, world: &World) -> Result<Vec<Right>> {
    let (needs, namespace) = (rbac::needed(mode, &world.settings, false), world.settings.namespace.as_str());
    let mut rules = vec![(needs.cluster, ""), (needs.namespace, namespace)];
    if world.settings.gateway {
        let more = rbac::for_gateways(mode);
        rules.extend([(more.cluster, ""), (more.namespace, namespace)]);
        let with_certificates = world.settings.certificate_namespaces.iter().filter(|_| mode != Mode::Ci);
        rules.extend(with_certificates.map(|namespace| (rbac::for_certificates(), namespace.as_str())));
    }
    let mut questions = Vec::new();
    for (rule, scope) in rules.iter().flat_map(|(rules, scope)| rules.iter().map(|rule| (rule, *scope))) {
        for (resource, verb) in
            rule.resources.iter().flat_map(|resource| rule.verbs.iter().map(move |verb| (resource, verb)))
        {
            let (plural, subresource) = resource.split_once('/').unwrap_or((resource, ""));
            let attributes = ResourceAttributes {
                group: Some(rule.group.into()),
                resource: Some(plural.into()),
                subresource: Some(subresource.into()),
                verb: Some(verb.to_string()),
                namespace: Some(scope.into()),
                name: rule.names.first().cloned(),
                ..Default::default()
            };
            questions.push((Right(verb, resource.clone()), attributes));
        }
    }
    let ask = async |(right, attributes): (Right, ResourceAttributes)| {
        let is_allowed =
            is_allowed(session, args.service_account.as_deref(), attributes).await.context("cannot ask")?;
        anyhow::Ok((!is_allowed).then_some(right))
    };
    let denied: Vec<Option<Right>> =
        futures::TryStreamExt::try_collect(futures::stream::iter(questions).map(ask).buffered(16)).await?;
    Ok(denied.into_iter().flatten().collect())
}

fn rights(checkup: &mut Checkup, args: &Doctor, mode: Mode, present: &Present, denied: Vec<Right>) {
    let who =
        args.service_account.as_ref().map_or("this identity".to_owned(), |account| format!("ServiceAccount {account}"));
    let mode = format!("{mode:?}").to_lowercase();
    // Advice with a guessed mode could turn an operator into a CronJob.
    let is_guessed = present.is_unread && args.mode.is_none();
    let fix = install::reinstall(present, &if is_guessed { String::new() } else { format!(" --mode {mode}") });
    if denied.is_empty() {
        checkup.check("RBAC", Ok(format!("{who} has every right that {mode} mode needs")));
    } else {
        let denied = Vec::from_iter(denied.iter().map(|Right(verb, resource)| format!("{verb} {resource}")));
        checkup.check("RBAC", Err(anyhow!("{who} cannot {}; {fix}", some_of(&denied, 8))));
    }
}

/// Asks about a ServiceAccount in the operator's namespace, or else about this identity.
async fn is_allowed(session: &Session, account: Option<&str>, attributes: ResourceAttributes) -> Result<bool> {
    let (namespace, resource_attributes) = (&session.overrides.namespace, Some(attributes));
    let (plural, review) = if let Some(account) = account {
        let groups = ["system:authenticated", "system:serviceaccounts", &format!("system:serviceaccounts:{namespace}")];
        let spec = SubjectAccessReviewSpec {
            user: Some(format!("system:serviceaccount:{namespace}:{account}")),
            groups: Some(groups.map(str::to_owned).into()),
            resource_attributes,
            ..Default::default()
        };
        ("subjectaccessreviews", to_value(&SubjectAccessReview { spec, ..Default::default() }))
    } else {
        let spec = SelfSubjectAccessReviewSpec { resource_attributes, non_resource_attributes: None };
        ("selfsubjectaccessreviews", to_value(&SelfSubjectAccessReview { spec, ..Default::default() }))
    };
    let path = format!("/apis/authorization.k8s.io/v1/{plural}");
    let mut reply = session.live.cluster.call(http::Method::POST, &path, Some(&review)).await?;
    let status = reply.get_mut("status").map(serde_json::Value::take).unwrap_or_default();
    Ok(serde_json::from_value::<SubjectAccessReviewStatus>(status)?.allowed)
}

async fn scopes(client: &crate::tailscale::Client, mode: Mode) -> Result<String> {
    let granted = client
        .scopes()
        .await
        .map_err(|api_error| anyhow!("{api_error}; check the client's ID and secret, and OPERATOR_LOGIN_SERVER"))?;
    let (devices, keys, services) = futures::join!(client.devices(), client.usable_keys(), client.services());
    let offers_services = !services.as_ref().is_err_and(lacks_feature);
    let suffixes: &[&str] = if mode == Mode::Ci { &["", ":read"] } else { &[""] };
    if let Some(granted) = &granted {
        let has = |scope: &str| {
            granted.split(' ').any(|held| {
                suffixes.iter().any(|suffix| held == format!("{scope}{suffix}") || held == format!("all{suffix}"))
            })
        };
        let missing = listed(
            ["auth_keys", "devices:core", "services"]
                .into_iter()
                .filter(|scope| !has(scope) && (offers_services || *scope != "services"))
                .map(|scope| format!("{scope}{}", suffixes[suffixes.len() - 1])),
        );
        if !missing.is_empty() {
            bail!("they lack the scopes {missing}; make a client that has them in the admin console");
        }
    }
    let services = services.err().filter(|_| offers_services);
    match devices.err().or(keys.err()).or(services) {
        Some(api_error) => Err(anyhow!("the API refused a list: {api_error}")),
        None if !offers_services => Ok("they work; this tailnet has no Tailscale Services".into()),
        None => Ok(granted.map_or("the API token can list devices, keys and Services".into(), |scopes| {
            format!("they work, with the scopes {scopes}")
        })),
    }
}
