//! Chooses the rule for a request, among the routes of one listener.
//!
//! The more particular host wins. Then an exact path wins over a regular expression, and that over the longest prefix.
//! Then a method counts, the number of headers, the number of query parameters, the older route and the earlier rule.

use super::hosts::Hosts;
use super::rule::{BadRoute, RouteInfo, Rule};
use crate::gateway_api::path::prefixes_of;
use crate::workloads::config::gateway::{self as config, Attachment, PathMatch, ValueMatch, whole_match};
use http::{HeaderMap, HeaderName, Method};
use jiff::Timestamp;
use regex::Regex;
use std::cmp::Reverse;
use std::rc::Rc;

/// The parts of a request that routes can match.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// In lower case, without a port.
    pub host: &'a str,
    /// In normal form.
    pub path: &'a str,
    pub method: &'a Method,
    pub headers: &'a HeaderMap,
    pub query: &'a str,
}

pub struct Route {
    pub info: Rc<RouteInfo>,
    created: Option<Timestamp>,
    pub attachments: Box<[Attachment]>,
    matchers: Box<[Rc<Matcher>]>,
}

/// One match of one rule.
pub struct Matcher {
    pub rule: Rc<Rule>,
    path: PathTest,
    method: Option<Method>,
    grpc_method: Option<Box<str>>,
    headers: Box<[(HeaderName, ValueTest)]>,
    query: Box<[(String, ValueTest)]>,
}

enum PathTest {
    Exact(Box<str>),
    Regex(Box<Regex>),
    /// Without a slash at the end.
    Prefix(Box<str>),
}

/// What a matcher is looked up by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PathKey<'a> {
    Exact(&'a str),
    Regex,
    Prefix(&'a str),
}

impl PathTest {
    fn key(&self) -> PathKey<'_> {
        match self {
            PathTest::Exact(path) => PathKey::Exact(path),
            PathTest::Regex(_) => PathKey::Regex,
            PathTest::Prefix(prefix) => PathKey::Prefix(prefix),
        }
    }
}

enum ValueTest {
    Exact(String),
    Regex(Regex),
}

impl Route {
    pub fn new(route: config::Route) -> Result<Route, BadRoute> {
        let info = Rc::new(RouteInfo { name: route.name, capability: route.capability, metrics: Default::default() });
        let (mut matchers, bad) = (Vec::new(), || BadRoute(info.name.clone()));
        for mut rule in route.rules {
            let matches = std::mem::take(&mut rule.matches);
            let rule = Rc::new(Rule::new(&info, rule).ok_or_else(bad)?);
            for matching in matches {
                matchers.push(Rc::new(Matcher::new(&rule, matching).ok_or_else(bad)?));
            }
        }
        // A copy of the attachments has none of the spare room that parsing left in them.
        Ok(Route {
            info,
            created: route.created,
            attachments: route.attachments.as_slice().into(),
            matchers: matchers.into(),
        })
    }

    /// The oldest first, and then by namespace and name.
    pub fn seniority(&self) -> (Timestamp, &str) {
        (self.created.unwrap_or(Timestamp::MAX), self.info.name.split_once('/').map_or("", |(_, name)| name))
    }
}

impl ValueTest {
    fn new(matching: ValueMatch) -> Option<(String, ValueTest)> {
        let ValueMatch { name, value, is_regex } = matching;
        Some((name, if is_regex { ValueTest::Regex(whole_match(&value).ok()?) } else { ValueTest::Exact(value) }))
    }

    fn accepts(&self, value: &str) -> bool {
        match self {
            ValueTest::Exact(wanted) => value == wanted,
            ValueTest::Regex(regex) => regex.is_match(value),
        }
    }
}

impl Matcher {
    fn new(rule: &Rc<Rule>, matching: config::Match) -> Option<Matcher> {
        let header = |matching| ValueTest::new(matching).and_then(|(name, test)| Some((name.parse().ok()?, test)));
        Some(Matcher {
            rule: rule.clone(),
            path: match &matching.path {
                PathMatch::Exact(path) => PathTest::Exact(path.as_str().into()),
                PathMatch::Regex(pattern) => PathTest::Regex(Box::new(whole_match(pattern).ok()?)),
                PathMatch::Prefix(path) => PathTest::Prefix(path.trim_end_matches('/').into()),
            },
            method: matching.method.map(|method| method.parse()).transpose().ok()?,
            grpc_method: matching.grpc_method.map(Into::into),
            headers: matching.headers.into_iter().map(header).collect::<Option<_>>()?,
            query: matching.query.into_iter().map(ValueTest::new).collect::<Option<_>>()?,
        })
    }

    /// How many segments of a path its prefix covers.
    pub fn matched_segments(&self) -> usize {
        if let PathTest::Prefix(prefix) = &self.path { prefix.matches('/').count() } else { 0 }
    }

    /// Among matchers for the same path, the lowest goes first.
    fn rank(&self) -> impl Ord + use<> {
        Reverse((self.method.is_some() || self.grpc_method.is_some(), self.headers.len(), self.query.len()))
    }

    /// A literal path has been matched already, by looking it up.
    fn accepts(&self, question: &Question) -> bool {
        if matches!(&self.path, PathTest::Regex(regex) if !regex.is_match(question.path)) {
            return false;
        }
        // A header that is repeated counts as its values with commas between them.
        let has_header = |(name, test): &(HeaderName, ValueTest)| {
            let values = question.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
            let values = Vec::from_iter(values);
            !values.is_empty() && test.accepts(&values.join(","))
        };
        let has_parameter = |(name, test): &(String, ValueTest)| {
            let first = form_urlencoded::parse(question.query.as_bytes()).find(|(found, _)| found == name);
            first.is_some_and(|(_, value)| test.accepts(&value))
        };
        self.method.as_ref().is_none_or(|method| method == question.method)
            && self.grpc_method.as_deref().is_none_or(|method| question.path.rsplit('/').next() == Some(method))
            && self.headers.iter().all(has_header)
            && self.query.iter().all(has_parameter)
    }
}

/// The matchers for one host, sorted by their path and then by precedence. A list takes far less memory than a map.
#[derive(Default)]
struct Paths(Vec<Rc<Matcher>>);

impl Paths {
    fn find(&self, path: PathKey, question: &Question) -> Option<&Rc<Matcher>> {
        let first = self.0.partition_point(|matcher| matcher.path.key() < path);
        self.0[first..]
            .iter()
            .take_while(|matcher| matcher.path.key() == path)
            .find(|matcher| matcher.accepts(question))
    }
}

#[derive(Default)]
pub struct Router(Hosts<Paths>);

impl Router {
    /// Takes each route with each of its hosts, in the order of the routes' seniority.
    pub fn new(routes: &[(&Route, &str)]) -> Router {
        let mut hosts = Hosts::default();
        for (route, hostname) in routes {
            hosts.entry(hostname, Paths::default).0.extend(route.matchers.iter().cloned());
        }
        for Paths(matchers) in hosts.values_mut() {
            matchers.sort_by(|one, other| (one.path.key(), one.rank()).cmp(&(other.path.key(), other.rank())));
            matchers.shrink_to_fit();
        }
        Router(hosts)
    }

    pub fn find(&self, question: &Question) -> Option<&Rc<Matcher>> {
        self.0.matching(question.host).find_map(|paths| {
            let prefixes = prefixes_of(question.path).map(PathKey::Prefix);
            let mut keys = [PathKey::Exact(question.path), PathKey::Regex].into_iter().chain(prefixes);
            keys.find_map(|key| paths.find(key, question))
        })
    }
}
