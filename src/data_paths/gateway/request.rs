//! One request, from its head to its response: check it, identify its caller, choose its rule, authorise it, and pass it
//! on.

use super::cors::is_preflight;
use super::edits::{edited_path, redirect_origin};
use super::forward::{forward, start_mirrors};
use super::headers::{self, Refusal};
use super::record::Record;
use super::reply::{Content, Reply};
use super::router::{Matcher, Question};
use super::state::{Connection, Intake};
use super::table::{Listener, Table};
use super::upload::Upload;
use super::websocket;
use crate::gateway_api::path::{BadPath, NormalPath, normalise};
use crate::workloads::config::gateway::PathEdit;
use http::header::{CONTENT_TYPE, HOST, LOCATION};
use http::request::Parts;
use http::uri::PathAndQuery;
use http::{HeaderValue, Method, Request, Response, StatusCode, Uri, Version};
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use std::convert::Infallible;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tokio::time::Instant;

const MOST_TARGET_BYTES: usize = 16 << 10;
/// How old a caller's identity may be, on a route that requires no capability.
const IDENTITY_LIFETIME: Duration = Duration::from_secs(1);

const NO_ROUTE: Refusal = Refusal(StatusCode::NOT_FOUND, "no route matches");
const MISDIRECTED: Refusal = Refusal(StatusCode::MISDIRECTED_REQUEST, "this host needs a connection of its own");
const BAD_TARGET: Refusal = Refusal(StatusCode::BAD_REQUEST, "the path is malformed");
const AMBIGUOUS: Refusal = Refusal(StatusCode::BAD_REQUEST, "backends could read the path in more than one way");

pub async fn handle(connection: Rc<Connection>, request: Request<Incoming>) -> Result<Response<Reply>, Infallible> {
    let mut record = Record::begin(connection, request.method(), request.uri());
    let mut upgrade = None;
    let mut response = match answer(&mut record, request, &mut upgrade).await {
        Ok(response) => response,
        Err(refusal) => refuse(&mut record, refusal),
    };
    record.status = response.status().as_u16();
    if let Some(upgrade) = upgrade.filter(|_| response.status() == StatusCode::SWITCHING_PROTOCOLS) {
        headers::mark_as_websocket(response.headers_mut());
        tokio::task::spawn_local(websocket::join(upgrade, hyper::upgrade::on(&mut response), record));
        return Ok(response.map(|_| Reply { content: Content::default(), record: None }));
    }
    Ok(response.map(|content| Reply { content, record: Some(record) }))
}

fn refuse(record: &mut Record, Refusal(status, why): Refusal) -> Response<Content> {
    if record.error.is_empty() {
        record.error = why.into();
    }
    let text = match record.route.as_ref().and_then(|route| route.capability.as_ref()) {
        Some(capability) if record.is_denied => format!("{why}: {capability}\n"),
        _ => format!("{why}\n"),
    };
    let mut response = Response::new(Content::Own(text.into()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    response
}

async fn answer(
    record: &mut Record,
    request: Request<Incoming>,
    upgrade: &mut Option<OnUpgrade>,
) -> Result<Response<Content>, Refusal> {
    let (connection, uri) = (record.connection.clone(), request.uri().clone());
    let (mut head, incoming) = request.into_parts();
    if headers::promises_to_close(&head) {
        connection.stream.caller_will_close.store(true, Relaxed);
    }
    let authority = headers::authority(&head)?;
    record.authority = Some(authority.clone());
    let (host, path) = (headers::host_in(&authority)?, path_of(&head.method, &uri)?);
    if headers::clean(&mut head)? {
        *upgrade = head.extensions.remove();
    }
    headers::add_origin(&mut head.headers, &connection.peer, &authority, connection.handshake.is_some());

    // The identity comes before the choice of a route, which may match on it.
    let recently = record.began.checked_sub(IDENTITY_LIFETIME).unwrap_or(record.began);
    identify(record, &mut head, recently.max(connection.opened)).await?;
    let matcher = choose_rule(&connection, &head, &host, &path)?;
    let rule = &matcher.rule;
    record.route = Some(rule.route.clone());
    if let Some(capability) = &rule.route.capability {
        Box::pin(authorise(record, &mut head, capability)).await?;
    }

    let allowed_origin = rule.cors.as_ref().and_then(|cors| cors.allowed_origin(&head.headers));
    let mut response = Response::<Content>::default();
    if let Some(cors) = rule.cors.as_ref().filter(|_| is_preflight(&head.method, &head.headers)) {
        *response.status_mut() = StatusCode::NO_CONTENT;
        if allowed_origin.is_some() {
            cors.add_preflight_headers(&head.headers, response.headers_mut());
        }
    } else if let Some(redirect) = &rule.redirect {
        let origin = redirect_origin(redirect, connection.handshake.is_some(), &host, connection.port);
        let location = origin + &target_text(&matcher, &path, redirect.path.as_ref(), &uri);
        response.headers_mut().insert(LOCATION, location.try_into().map_err(|_| BAD_TARGET)?);
        *response.status_mut() = StatusCode::from_u16(redirect.status).unwrap_or(StatusCode::FOUND);
    } else {
        // A stream of HTTP/2, as gRPC uses it, may rightly be silent for long.
        let upload = Upload::new(incoming, (head.version != Version::HTTP_2).then_some(&connection.upload));
        response = pass_on(record, &matcher, &path, &mut Request::from_parts(head, upload), upgrade.is_some()).await?;
    }
    if let Some(cors) = &rule.cors {
        cors.edit_response(allowed_origin, response.headers_mut());
    }
    if let Some(edits) = &rule.edits {
        edits.response.apply(response.headers_mut());
    }
    Ok(response)
}

fn path_of<'a>(method: &Method, uri: &'a Uri) -> Result<NormalPath<'a>, Refusal> {
    if method == Method::CONNECT {
        return Err(Refusal(StatusCode::METHOD_NOT_ALLOWED, "CONNECT is not supported"));
    }
    if uri.path_and_query().is_some_and(|target| target.as_str().len() > MOST_TARGET_BYTES) {
        return Err(Refusal(StatusCode::URI_TOO_LONG, "the path and query are longer than 16 KiB"));
    }
    normalise(uri.path()).map_err(|error| if error == BadPath::HiddenDots { AMBIGUOUS } else { BAD_TARGET })
}

/// Adds the identity headers, from an answer that tailscaled gave no earlier than `since`.
async fn identify(record: &mut Record, head: &mut Parts, since: Instant) -> Result<(), Refusal> {
    let (gateway, peer) = (&record.connection.gateway, &record.connection.peer);
    let table = gateway.table();
    match peer.caller(&gateway.tailscaled, table.head.service.as_deref(), since).await {
        Ok(caller) => {
            headers::add_identity(&mut head.headers, &caller);
            record.caller = Some(caller);
            Ok(())
        }
        Err(error) => {
            record.error = error.to_string().into();
            Err(Refusal(StatusCode::SERVICE_UNAVAILABLE, "the caller cannot be identified just now"))
        }
    }
}

/// Only an answer from after the request's arrival counts, so a revoked grant stops the very next one.
async fn authorise(record: &mut Record, head: &mut Parts, capability: &str) -> Result<(), Refusal> {
    headers::remove_identity(&mut head.headers);
    identify(record, head, record.began).await?;
    let Some(grants) = record.caller.as_ref().and_then(|caller| caller.grants_of(capability)) else {
        // tailscaled knows of no grants while it holds connections.
        if record.connection.gateway.intake.get() != Intake::Open {
            return Err(Refusal(StatusCode::SERVICE_UNAVAILABLE, "this replica is stopping; try again"));
        }
        record.is_denied = true;
        return Err(Refusal(StatusCode::FORBIDDEN, "the tailnet's policy does not grant you this route's capability"));
    };
    head.headers.insert(headers::CAPABILITIES, grants);
    Ok(())
}

/// The handshake must have been the one that the host's listener asks for now. Otherwise a caller could use one
/// listener's handshake to reach another's routes.
fn listener_for<'t>(table: &'t Table, connection: &Connection, host: &str) -> Result<&'t Listener, Refusal> {
    let port = table.ports.get(&connection.port).ok_or(NO_ROUTE)?;
    let listener = port.listener_for(host).ok_or(NO_ROUTE)?;
    let is_meant = match &connection.handshake {
        Some(handshake) => {
            port.has_tls
                && port.listener_for(&handshake.server_name).is_some_and(|greeted| std::ptr::eq(greeted, listener))
                && handshake.proof == connection.gateway.tls.borrow().proof_for(&listener.config)
        }
        None => !port.has_tls,
    };
    if is_meant { Ok(listener) } else { Err(MISDIRECTED) }
}

fn choose_rule(connection: &Connection, head: &Parts, host: &str, path: &NormalPath) -> Result<Rc<Matcher>, Refusal> {
    let table = connection.gateway.table();
    let router = &listener_for(&table, connection, host)?.router;
    let query = head.uri.query().unwrap_or_default();
    let question = Question { host, path: &path.matched, method: &head.method, headers: &head.headers, query };
    let matcher = router.find(&question).ok_or(NO_ROUTE)?;
    // `/admin%2Fx` is not under `/admin`, but a backend may think so.
    if let Some(loose) = &path.loose
        && let Some(other) = router.find(&Question { path: loose, ..question })
        && !Rc::ptr_eq(&other.rule, &matcher.rule)
    {
        return Err(AMBIGUOUS);
    }
    Ok(matcher.clone())
}

/// The path, edited, and the query.
fn target_text(matcher: &Matcher, path: &NormalPath, edit: Option<&PathEdit>, uri: &Uri) -> String {
    let path = match edit {
        Some(edit) => edited_path(&path.sent, matcher.matched_segments(), edit),
        None => path.sent.to_string(),
    };
    match uri.query() {
        Some(query) => format!("{path}?{query}"),
        None => path,
    }
}

async fn pass_on(
    record: &mut Record,
    matcher: &Matcher,
    path: &NormalPath<'_>,
    request: &mut Request<Upload>,
    is_websocket: bool,
) -> Result<Response<Content>, Refusal> {
    let rule = &matcher.rule;
    // gRPC's clients read 503 as "unavailable", which is what its routes must answer.
    let status = if rule.route.is_grpc() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::INTERNAL_SERVER_ERROR };
    let unusable = Refusal(status, "the route has no usable backend; its status says why");
    let backend = rule.choose_backend().ok_or(unusable)?;
    let target = backend.target.as_ref().filter(|target| !target.is_unusable).ok_or(unusable)?;

    *request.version_mut() = Version::HTTP_11;
    request.extensions_mut().clear();
    let all_edits = [rule.edits.as_deref(), backend.edits.as_deref()];
    let path_edit = all_edits.iter().flatten().rev().find_map(|edits| edits.path.as_ref());
    if path_edit.is_some() || path.sent != record.uri.path() || record.uri.authority().is_some() {
        let target = PathAndQuery::try_from(target_text(matcher, path, path_edit, &record.uri));
        *request.uri_mut() = target.map_err(|_| BAD_TARGET)?.into();
    }
    for (edits, is_the_rules) in all_edits.into_iter().zip([true, false]) {
        if let Some(edits) = edits {
            edits.request.apply(request.headers_mut());
            if let Some(host) = &edits.host {
                request.headers_mut().insert(HOST, host.clone());
            }
        }
        // One backend's edits may add a credential, which is not for the mirrors.
        if is_the_rules && !is_websocket {
            start_mirrors(&record.connection.gateway, rule, request);
        }
    }
    if is_websocket {
        headers::mark_as_websocket(request.headers_mut());
    }

    let mut response = forward(record, rule, target, request).await?;
    if response.status().is_informational() && !is_websocket {
        return Err(Refusal(StatusCode::BAD_GATEWAY, "the backend switched protocols unasked"));
    }
    *response.version_mut() = Version::HTTP_11;
    headers::drop_hop_headers(response.headers_mut());
    if let Some(edits) = &backend.edits {
        edits.response.apply(response.headers_mut());
    }
    Ok(response.map(Content::Backend))
}
