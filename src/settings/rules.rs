//! `TSK8S_NAMESPACE_RULES`: what the resources of each namespace may ask for.

use crate::api::validate;
use crate::text::{cut, listed, nearest, some_of};
use globset::{Glob, GlobMatcher};
use ipnet::IpNet;
use serde_json::{Map, Value};
use std::fmt;
use std::net::IpAddr;

const FIELDS: [&str; 11] = [
    "namespaces",
    "tags",
    "hostnames",
    "funnel",
    "egress",
    "externalNames",
    "proxyClasses",
    "proxyGroups",
    "gateways",
    "domains",
    "maxResources",
];

/// `None` does not limit.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// From 1.
    number: usize,
    namespaces: Vec<Pattern>,
    pub tags: Option<Vec<Pattern>>,
    pub hostnames: Option<Vec<Pattern>>,
    pub funnel: bool,
    pub egress: Option<Vec<Target>>,
    /// Where an exposed ExternalName may lead, besides to its own namespace.
    pub external_names: Option<Vec<Target>>,
    pub proxy_classes: Option<Vec<Pattern>>,
    pub proxy_groups: Option<Vec<Pattern>>,
    /// The Gateways that its routes may attach to, as `namespace/name`.
    pub gateways: Option<Vec<Pattern>>,
    /// The hosts that its routes may answer for.
    pub domains: Option<Vec<Pattern>>,
    pub max_resources: Option<usize>,
}

impl Rule {
    /// Why `name` is refused, unless `allowed`, which is one of this rule's lists, has it.
    pub fn unless_listed(&self, allowed: &Option<Vec<Pattern>>, what: &str, name: &str) -> Option<String> {
        let allowed = allowed.as_ref()?;
        (!allowed.iter().any(|pattern| pattern.matches(name))).then(|| self.refusal(what, name, allowed))
    }

    pub fn refusal(&self, what: &str, name: &str, allowed: &[impl fmt::Display]) -> String {
        let fix = if allowed.is_empty() { "none".to_owned() } else { some_of(allowed, 8) };
        format!("{self} forbids {what} {name}; it allows {fix}")
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rule {} of TSK8S_NAMESPACE_RULES", self.number)
    }
}

/// A name in which `*` stands for any text.
#[derive(Clone, Debug)]
pub struct Pattern(GlobMatcher);

impl Pattern {
    /// `is_name` judges it with a letter for each star.
    fn new(text: &str, is_name: impl Fn(&str) -> bool) -> Option<Pattern> {
        let is_usable = text.len() <= 253 && !text.contains("**") && (text == "*" || is_name(&text.replace('*', "x")));
        is_usable.then(|| Some(Pattern(Glob::new(text).ok()?.compile_matcher())))?
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Pattern) -> bool {
        self.0.glob() == other.0.glob()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.glob().fmt(f)
    }
}

/// Where egress or an ExternalName may lead.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Range(IpNet),
    Name(Pattern),
}

impl Target {
    fn new(text: &str, is_name: impl Fn(&str) -> bool) -> Option<Target> {
        if let Ok(range) = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)) {
            return (range == range.trunc()).then_some(Target::Range(range));
        }
        Pattern::new(&text.trim_end_matches('.').to_lowercase(), is_name).map(Target::Name)
    }

    fn on_a_tailnet(text: &str) -> Option<Target> {
        // Anything else, such as a mistyped address, could match no target.
        Target::new(text, |name| {
            validate::is_magic_dns_name(name)
                || (validate::is_own_domain_name(name) && !text.ends_with('*'))
                || (text.contains('*') && name.ends_with(".ts.net") && validate::is_dns_name(name))
        })
    }

    fn anywhere(text: &str) -> Option<Target> {
        Target::new(text, |name| validate::is_dns_name(name) && text.contains(|c: char| c.is_ascii_alphabetic()))
    }

    /// A name is not resolved, so it admits no address, nor a range any name.
    pub fn admits(&self, target: &str) -> bool {
        match (self, target.parse::<IpAddr>()) {
            (Target::Range(range), Ok(address)) => range.contains(&address.to_canonical()),
            (Target::Name(pattern), Err(_)) => pattern.matches(&target.to_lowercase()),
            _ => false,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Target::Range(range) => range.fmt(f),
            Target::Name(pattern) => pattern.fmt(f),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamespaceRules {
    rules: Vec<Rule>,
}

impl NamespaceRules {
    pub fn parse(text: &str) -> Result<NamespaceRules, String> {
        let items = match crate::yaml::read_strictly(text)? {
            Value::Null if text.lines().all(|line| line.trim().is_empty() || line.trim().starts_with('#')) => {
                Vec::new()
            }
            Value::Array(items) => items,
            _ => return Err("write a list of rules, each starting with `- namespaces:`".into()),
        };
        let rule = |(number, item)| rule(number, item).map_err(|why| format!("rule {number}: {why}"));
        Ok(NamespaceRules { rules: (1..).zip(&items).map(rule).collect::<Result<_, _>>()? })
    }

    /// The first that matches. A cluster's own resources, whose namespace is empty, have none.
    pub fn of(&self, namespace: &str) -> Option<&Rule> {
        let is_for_it = |rule: &&Rule| rule.namespaces.iter().any(|pattern| pattern.matches(namespace));
        if namespace.is_empty() { None } else { self.rules.iter().find(is_for_it) }
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }
}

fn rule(number: usize, item: &Value) -> Result<Rule, String> {
    let fields = item.as_object().ok_or("write it as fields, starting with `namespaces:`")?;
    if let Some(unknown) = fields.keys().find(|name| !FIELDS.contains(&name.as_str())) {
        let fix =
            nearest(unknown, FIELDS).map_or(format!("use {}", listed(FIELDS)), |it| format!("did you mean {it}?"));
        return Err(format!("{:?} is not a field; {fix}", cut(unknown, 80)));
    }
    let object_names = |field, example| list(fields, field, example, |it| Pattern::new(it, validate::is_object_name));
    let namespaces = object_names("namespaces", r#"[shop, "team-*"]"#)?.filter(|patterns| !patterns.is_empty());
    let tag = |text: &str| Pattern::new(text, |name| validate::tag(name).is_ok());
    let hostname = |text: &str| Pattern::new(&text.to_lowercase(), validate::is_dns_label);
    let domain = |text: &str| Pattern::new(&text.to_lowercase(), validate::is_dns_name);
    let is_a_key = |text: &str| {
        text.split_once('/').is_some_and(|(it, name)| [it, name].into_iter().all(validate::is_object_name))
    };
    let gateway = |text: &str| Pattern::new(text, is_a_key);
    let targets = |field, example, read: fn(&str) -> Option<Target>| match fields.get(field) {
        Some(Value::Bool(is_allowed)) => Ok((!is_allowed).then(Vec::new)),
        _ => list(fields, field, example, read),
    };
    let count = |value: &Value| value.as_u64().and_then(|count| count.try_into().ok());
    Ok(Rule {
        number,
        namespaces: namespaces.ok_or(r#"namespaces: list those that it is for, or ["*"] for all"#)?,
        tags: list(fields, "tags", r#"[tag:k8s, "tag:shop-*"]"#, tag)?,
        hostnames: list(fields, "hostnames", r#"[web, "shop-*"]"#, hostname)?,
        funnel: fields.get("funnel").map_or(Some(true), Value::as_bool).ok_or("funnel: write true or false")?,
        egress: targets("egress", "false, or [100.64.0.7, 10.0.0.0/16, nas.example-net.ts.net]", Target::on_a_tailnet)?,
        external_names: targets(
            "externalNames",
            r#"false, or [db.example.com, "*.data.svc.cluster.local"]"#,
            Target::anywhere,
        )?,
        proxy_classes: object_names("proxyClasses", "[small]")?,
        proxy_groups: object_names("proxyGroups", "[inbound]")?,
        gateways: list(fields, "gateways", r#"[net/edge, "shop/*"]"#, gateway)?,
        domains: list(fields, "domains", r#"[shop.example.com, "*.shop.example.com"]"#, domain)?,
        max_resources: match fields.get("maxResources") {
            Some(value) => Some(count(value).ok_or("maxResources: write a whole number")?),
            None => None,
        },
    })
}

/// A field that is there with no value is an error, as it could mean both "nothing" and "anything".
fn list<T>(
    fields: &Map<String, Value>,
    field: &str,
    example: &str,
    read: impl Fn(&str) -> Option<T>,
) -> Result<Option<Vec<T>>, String> {
    let Some(value) = fields.get(field) else { return Ok(None) };
    let unusable =
        |value: &Value| format!("{field}: {} cannot be used; write as in {example}", cut(&value.to_string(), 80));
    let items = value.as_array().ok_or_else(|| unusable(value))?;
    items
        .iter()
        .map(|item| item.as_str().and_then(&read).ok_or_else(|| unusable(item)))
        .collect::<Result<_, _>>()
        .map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_rule_that_matches_applies() {
        let text = "\u{feff}- &first\r\n  namespaces: [shop, team-*]\r\n  funnel: false\r\n- {<<: *first, namespaces: ['*']}\r\n";
        let rules = NamespaceRules::parse(text).unwrap();
        let number = |namespace| rules.of(namespace).map(|rule| rule.number);
        assert_eq!(["shop", "team-a", "shops", ""].map(number), [Some(1), Some(1), Some(2), None]);
        assert!(!rules.of("other").unwrap().funnel);
        for none in ["", "[]", "# not yet\n"] {
            assert!(NamespaceRules::parse(none).unwrap().is_empty());
        }
    }

    #[test]
    fn nothing_malformed_reads_as_no_limit() {
        for (text, error) in [
            ("namespaces: [a]", "write a list of rules"),
            ("~", "write a list of rules"),
            ("- a", "rule 1: write it as fields"),
            ("- tags: []", "rule 1: namespaces: list those"),
            ("- namespaces: []", "namespaces: list those"),
            ("- namespaces: [Shop]", "namespaces: \"Shop\" cannot be used"),
            ("- namespaces: ['a,b']", "cannot be used"),
            ("- namespaces: [*]", "not valid YAML"),
            ("- namespaces: [a]\n  funnel: false\n  namespaces: [b]", "duplicate"),
            ("- namespaces: [a]\n---\n- namespaces: [b]", "more than one document"),
            (
                "[{namespaces: [a]}, {namespaces: [b], hostname: [b]}]",
                "rule 2: \"hostname\" is not a field; did you mean hostnames?",
            ),
            ("- {namespaces: [a], tags: }", "tags: null cannot be used"),
            ("- {namespaces: [a], tags: 'tag:a'}", "write as in [tag:k8s"),
            ("- {namespaces: [a], tags: [k8s]}", "tags: \"k8s\""),
            ("- {namespaces: [a], tags: [tag: k8s]}", "tags: {"),
            ("- {namespaces: [a], hostnames: [a.example-net.ts.net]}", "hostnames: "),
            ("- {namespaces: [a], funnel: no}", "funnel: write true or false"),
            ("- {namespaces: [a], egress: 'false'}", "egress: "),
            ("- {namespaces: [a], egress: [10.0.0.1/8]}", "egress: "),
            ("- {namespaces: [a], egress: [100.64.0.300]}", "egress: "),
            ("- {namespaces: [a], egress: ['100.64.*']}", "egress: "),
            ("- {namespaces: [a], externalNames: ['10.0.*']}", "externalNames: "),
            ("- {namespaces: [a], maxResources: -1}", "maxResources: write a whole number"),
            (&"[".repeat(100_000), "nested more than"),
            (&"#".repeat(200_000), "longer than 128 KiB"),
        ] {
            let found = NamespaceRules::parse(text).unwrap_err();
            assert!(found.contains(error), "{}: {found}", cut(text, 80));
        }
    }

    #[test]
    fn a_range_admits_addresses_and_a_name_names() {
        for (allowed, target, is_admitted) in [
            ("10.0.0.0/16", "10.0.9.9", true),
            ("10.0.0.0/16", "10.1.0.0", false),
            ("::/0", "::ffff:10.0.0.1", false),
            ("fd7a::1", "fd7a:0::1", true),
            ("NAS.example-net.ts.net.", "nas.Example-net.ts.net", true),
            ("db-*.example-net.ts.net", "nas.example-net.ts.net", false),
            ("*.ts.net", "nas.example-net.ts.net", true),
            ("*.mesh.example.org", "nas.mesh.example.org", true),
            ("*", "100.64.0.1", false),
        ] {
            assert_eq!(Target::on_a_tailnet(allowed).unwrap().admits(target), is_admitted, "{allowed} and {target}");
        }
    }
}
