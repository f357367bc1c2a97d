//! Reads a policy. Sections that say nothing about access to the cluster are passed over.

use super::addresses::Addresses;
use super::document::Policy;
use super::hujson::{Document, Node, PolicyError};
use super::ports::{Ports, Protocol};
use super::rule::{Rule, Target};
use super::selector::{Selector, Source};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

const ROLES: [&str; 7] = ["owner", "admin", "it-admin", "network-admin", "billing-admin", "auditor", "shared"];
const RULE_FIELDS: [&str; 10] = ["action", "src", "users", "dst", "ports", "proto", "ip", "app", "via", "srcPosture"];
/// How deep IP sets may include one another. It also ends a circle.
const DEEPEST_SET: usize = 20;

pub fn parse(name: &str, text: &str) -> Result<Policy, PolicyError> {
    let document = Document::parse(text)?;
    let root = document.root()?;
    let names = Names::read(root)?;
    let mut policy = Policy::default();
    name.clone_into(&mut policy.name);
    let needs_posture = !root.texts_of(&["defaultSrcPosture"])?.is_empty();
    for acl in root.items_of(&["acls"])? {
        policy.add_rule(Rule { targets: names.acl_targets(acl)?, ..names.rule(acl, needs_posture)? });
    }
    for grant in root.items_of(&["grants"])? {
        policy.add_rule(Rule { targets: names.grant_targets(grant)?, ..names.rule(grant, needs_posture)? });
    }
    for (tag, owners) in root.fields_of("tagOwners")? {
        policy.tag_owners.insert(tag.to_lowercase(), owners.texts()?.into_iter().map(str::to_owned).collect());
    }
    if let Some(approvers) = root.field(&["autoApprovers"])? {
        for (route, node) in approvers.fields_of("routes")? {
            let route = route.parse().map_err(|_| node.error("is not a CIDR, such as 10.0.0.0/16"))?;
            policy.route_approvers.push((route, names.selectors(node.texts()?)));
        }
        policy.exit_node_approvers = names.selectors(approvers.texts_of(&["exitNode"])?);
        for (service, node) in approvers.fields_of("services")? {
            policy.service_approvers.insert(service.to_lowercase(), names.selectors(node.texts()?));
        }
    }
    for attributes in root.items_of(&["nodeAttrs"])? {
        if attributes.texts_of(&["attr"])?.contains(&"funnel") {
            policy.funnel_nodes.extend(names.selectors(attributes.texts_of(&["target"])?));
        }
    }
    Ok(policy)
}

/// What the policy's groups, hosts and IP sets stand for.
struct Names<'a>(HashMap<&'a str, Selector>);

impl<'a> Names<'a> {
    fn read(root: Node<'a>) -> Result<Names<'a>, PolicyError> {
        let mut names = Names(HashMap::new());
        for (group, members) in root.fields_of("groups")? {
            let members = members.texts()?;
            let selector =
                if members.iter().all(|member| is_login(member)) { users(&members) } else { Selector::Unknown };
            names.0.insert(group, selector);
        }
        for (host, node) in root.fields_of("hosts")? {
            let addresses =
                Addresses::parse(node.text()?).ok_or_else(|| node.error("is not an IP address or a CIDR"))?;
            names.0.insert(host, Selector::Addresses(Rc::new(addresses)));
        }
        let mut sets = HashMap::new();
        for (set, steps) in root.fields_of("ipsets")? {
            sets.insert(set, steps.texts()?);
        }
        sets.keys().for_each(|set| names.resolve_set(set, &sets, 0));
        Ok(names)
    }

    fn resolve_set(&mut self, set: &str, sets: &HashMap<&'a str, Vec<&'a str>>, depth: usize) {
        let Some((set, steps)) = sets.get_key_value(set).filter(|_| !self.0.contains_key(set) && depth < DEEPEST_SET)
        else {
            return;
        };
        self.0.insert(set, Selector::Unknown);
        let mut addresses = Addresses::default();
        for step in steps {
            let (verb, operand) = step.split_once(' ').unwrap_or(("add", step));
            self.resolve_set(operand.trim(), sets, depth + 1);
            match (verb, self.selector(operand.trim())) {
                ("add", Selector::Addresses(more)) => addresses.add(&more),
                ("remove", Selector::Addresses(fewer)) => addresses.remove(&fewer),
                _ => return,
            }
        }
        self.0.insert(set, Selector::Addresses(Rc::new(addresses)));
    }

    fn selector(&self, text: &str) -> Selector {
        if let Some(defined) = self.0.get(text.strip_prefix("host:").unwrap_or(text)) {
            return defined.clone();
        }
        if let Some(addresses) = Addresses::parse(text.trim_matches(['[', ']'])) {
            return Selector::Addresses(Rc::new(addresses));
        }
        match text.split_once(':').unwrap_or(("", text)) {
            ("", "*") | ("autogroup", "danger-all") => Selector::Any,
            ("tag", _) => Selector::Tag(text.into()),
            ("svc", _) => Selector::Service(text.into()),
            ("autogroup", "member" | "members") => Selector::Members,
            ("autogroup", "tagged") => Selector::Tagged,
            ("autogroup", "self") => Selector::OwnDevices,
            ("autogroup", "internet") => Selector::Internet,
            ("autogroup", role) if ROLES.contains(&role) => Selector::SomeUsers,
            ("group", _) => Selector::SomeUsers,
            ("user", pattern) if pattern.starts_with("*@") => Selector::Domain(pattern[1..].to_lowercase()),
            _ if is_login(text) => users(&[text]),
            _ => Selector::Unknown,
        }
    }

    fn selectors(&self, texts: Vec<&str>) -> Vec<Selector> {
        texts.into_iter().map(|text| self.selector(text)).collect()
    }

    /// All but the destinations.
    fn rule(&self, node: Node, needs_posture: bool) -> Result<Rule, PolicyError> {
        let sources = required(node, &["src", "users"])?.texts()?;
        let source = |text: &str| Rc::new(Source { text: text.to_owned(), selector: self.selector(text) });
        let has_posture =
            node.field(&["srcPosture"])?.map_or(Ok(needs_posture), |it| it.texts().map(|it| !it.is_empty()))?;
        // A field of a later Tailscale may narrow the rule.
        let is_known = |name: &str| RULE_FIELDS.iter().any(|known| known.eq_ignore_ascii_case(name));
        Ok(Rule {
            line: node.line(),
            sources: sources.into_iter().map(source).collect(),
            targets: Vec::new(),
            capabilities: node.fields_of("app")?.into_iter().map(|(name, _)| name.to_owned()).collect(),
            via: node.texts_of(&["via"])?.into_iter().map(str::to_owned).collect(),
            is_conditional: has_posture || !node.fields()?.iter().all(|(name, _)| is_known(name)),
        })
    }

    fn acl_targets(&self, acl: Node) -> Result<Vec<Target>, PolicyError> {
        if let Some(action) = acl.field(&["action"])?
            && !action.text()?.eq_ignore_ascii_case("accept")
        {
            return Err(action.error("rules can only add access; write \"accept\""));
        }
        let protocol = Protocol::parse(acl.field(&["proto"])?.map_or(Ok(""), Node::text)?);
        let mut targets = Vec::new();
        for node in required(acl, &["dst", "ports"])?.items()? {
            let text = node.text()?;
            let target = text.rsplit_once(':').and_then(|(host, ports)| Some((host, Ports::parse(protocol, ports)?)));
            let (host, ports) =
                target.ok_or_else(|| node.error(format!("{text:?} needs ports, as in tag:web:443 or tag:web:*")))?;
            targets.push((self.selector(host), ports.into()));
        }
        Ok(targets)
    }

    fn grant_targets(&self, grant: Node) -> Result<Vec<Target>, PolicyError> {
        let mut ports = Vec::new();
        for node in grant.items_of(&["ip"])? {
            let text = node.text()?;
            let (protocol, range) = text.split_once(':').unwrap_or(("", text));
            let fix = || node.error(format!("{text:?} is not a port; write *, 443, 80-443 or tcp:443"));
            ports.extend(Ports::parse(Protocol::parse(protocol), range).ok_or_else(fix)?);
        }
        let ports: Rc<[Ports]> = ports.into();
        Ok(required(grant, &["dst"])?.texts()?.into_iter().map(|text| (self.selector(text), ports.clone())).collect())
    }
}

fn required<'a>(rule: Node<'a>, names: &[&str]) -> Result<Node<'a>, PolicyError> {
    rule.field(names)?.ok_or_else(|| rule.error(format!("this rule has no {:?}; add it", names[0])))
}

fn is_login(text: &str) -> bool {
    text.contains('@') && !text.contains([':', '*'])
}

fn users(logins: &[&str]) -> Selector {
    Selector::Users(Rc::new(BTreeSet::from_iter(logins.iter().map(|login| login.to_lowercase()))))
}
