//! The router against a naive one, which tries every match of every route and sorts those that fit.

use super::*;
use crate::data_paths::gateway::router::Question;
use crate::workloads::config::gateway::{Attachment, Listener, Match, PathMatch, Rule, ValueMatch};
use fastrand::Rng;
use http::{HeaderMap, Method};
use std::cmp::Reverse;

const HOSTS: [&str; 5] = ["example.com", "a.example.com", "b.example.com", "b.a.example.com", "example.org"];
const WILDCARDS: [&str; 4] = ["", "*.com", "*.example.com", "*.a.example.com"];
const METHODS: [&str; 2] = ["GET", "POST"];

struct Request {
    host: &'static str,
    path: String,
    method: &'static str,
    headers: Vec<(&'static str, &'static str)>,
    query: Vec<(&'static str, &'static str)>,
}

fn any<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn any_path(rng: &mut Rng) -> String {
    let path = String::from_iter((0..rng.usize(..4)).map(|_| any(rng, &["/a", "/b", "/ab"])));
    if path.is_empty() || rng.u8(..4) == 0 { path + "/" } else { path }
}

fn any_pairs(rng: &mut Rng, one_in: u8) -> Vec<(&'static str, &'static str)> {
    let all = ["x", "y"].map(|name| (name, any(rng, &["1", "2"])));
    all.into_iter().filter(|_| rng.u8(..one_in) == 0).collect()
}

fn any_match(rng: &mut Rng) -> Match {
    let values = |rng: &mut Rng| {
        let pairs = any_pairs(rng, 4).into_iter();
        pairs.map(|(name, value)| ValueMatch { name: name.into(), value: value.into(), is_regex: false }).collect()
    };
    Match {
        path: match rng.u8(..20) {
            0 => PathMatch::Regex("/a.*b".into()),
            1..6 => PathMatch::Exact(any_path(rng)),
            _ => PathMatch::Prefix(any_path(rng)),
        },
        method: (rng.u8(..4) == 0).then(|| any(rng, &METHODS).into()),
        grpc_method: None,
        headers: values(rng),
        query: values(rng),
    }
}

/// Each rule has a timeout of its own, by which it is known.
fn any_route(rng: &mut Rng, number: u64) -> Route {
    let patterns = [&HOSTS[..], &WILDCARDS].concat();
    let hostnames = (0..rng.usize(1..3)).map(|_| any(rng, &patterns).to_owned()).collect();
    let (name, created) =
        (format!("HTTPRoute/shop/{}{number}", rng.lowercase()), jiff::Timestamp::from_second(rng.i64(0..3)).ok());
    let rules = (0..rng.u64(1..4)).map(|place| Rule {
        matches: (0..rng.usize(1..3)).map(|_| any_match(rng)).collect(),
        timeout_ms: Some(number * 10 + place),
        ..Rule::default()
    });
    Route {
        name,
        created,
        capability: None,
        attachments: vec![Attachment { listener: "http".into(), hostnames }],
        rules: rules.collect(),
    }
}

/// Higher is better. `None` if the pattern does not fit.
fn host_score(pattern: &str, host: &str) -> Option<(bool, usize)> {
    let fits_a_wildcard = pattern.is_empty() || (pattern.starts_with('*') && host.ends_with(&pattern[1..]));
    (pattern == host || fits_a_wildcard).then_some((pattern == host, pattern.len()))
}

fn path_score(matching: &PathMatch, path: &str) -> Option<(u8, usize)> {
    match matching {
        PathMatch::Exact(exact) => (exact == path).then_some((2, 0)),
        PathMatch::Regex(_) => (path.starts_with("/a") && path.ends_with('b')).then_some((1, 0)),
        PathMatch::Prefix(prefix) => {
            let prefix = prefix.trim_end_matches('/');
            format!("{path}/").starts_with(&format!("{prefix}/")).then_some((0, prefix.len()))
        }
    }
}

fn naive_choice(routes: &[Route], request: &Request) -> Option<u64> {
    let has_all =
        |wanted: &[ValueMatch], given: &[(&str, &str)]| wanted.iter().all(|it| given.contains(&(&it.name, &it.value)));
    let mut candidates = Vec::new();
    for route in routes {
        let host = route.attachments[0].hostnames.iter().filter_map(|pattern| host_score(pattern, request.host)).max();
        for rule in &route.rules {
            for matching in &rule.matches {
                if let Some((host, path)) = host.zip(path_score(&matching.path, &request.path))
                    && matching.method.as_ref().is_none_or(|method| method == request.method)
                    && has_all(&matching.headers, &request.headers)
                    && has_all(&matching.query, &request.query)
                {
                    let score = (host, path, matching.method.is_some(), matching.headers.len(), matching.query.len());
                    candidates.push((Reverse(score), route.created, &route.name, rule.timeout_ms));
                }
            }
        }
    }
    candidates.into_iter().min()?.3
}

fn choice(table: &Table, request: &Request) -> Option<u64> {
    let headers =
        HeaderMap::from_iter(request.headers.iter().map(|(name, it)| (name.parse().unwrap(), it.parse().unwrap())));
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&request.query).finish();
    let method: Method = request.method.parse().unwrap();
    let question =
        Question { host: request.host, path: &request.path, method: &method, headers: &headers, query: &query };
    let found = table.ports[&80].listener_for(request.host)?.router.find(&question)?;
    found.rule.timeout.map(|timeout| timeout.as_millis() as u64)
}

#[test]
fn it_chooses_the_rule_that_a_naive_router_would() {
    let (mut matched, mut unmatched) = (0, 0);
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let routes = Vec::from_iter((0..rng.u64(1..16)).map(|number| any_route(rng, number)));
        let listeners = vec![Listener { id: "http".into(), port: 80, ..Listener::default() }];
        let table = table_of(listeners, &routes);
        for _ in 0..100 {
            let (host, path, method) = (any(rng, &HOSTS), any_path(rng), any(rng, &METHODS));
            let request = Request { host, path, method, headers: any_pairs(rng, 2), query: any_pairs(rng, 2) };
            let wanted = naive_choice(&routes, &request);
            assert_eq!(choice(&table, &request), wanted, "seed {seed}: {method} {host}{}", request.path);
            *if wanted.is_some() { &mut matched } else { &mut unmatched } += 1;
        }
    }
    assert!(matched > 10_000 && unmatched > 1000, "{matched} {unmatched}");
}
