//! Reads a policy. Sections that say nothing about access to the cluster are passed over.

use super::addresses::Addresses;
use super::assertion::{Assertion, Subject};
use super::document::Policy;
use super::hujson::{Document, Node, PolicyError};
use super::ports::{Ports, Protocol, Traffic};
use super::reach::Memberships;
use super::rule::{KUBERNETES, Rule, Target};
use super::selector::{Identity, Peer, Selector, Source, is_role};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

const RULE_FIELDS: [&str; 10] = ["action", "src", "users", "dst", "ports", "proto", "ip", "app", "via", "srcPosture"];
/// How deep IP sets may include one another. It also ends a circle.
const DEEPEST_SET: usize = 20;

pub fn parse(name: &str, text: &str) -> Result<Policy, PolicyError> {
    let document = Document::parse(text)?;
    let root = document.root()?;
    let mut names = Names::read(root)?;
    let mut policy = Policy::default();
    name.clone_into(&mut policy.name);
    let needs_posture = !root.texts_of(&["defaultSrcPosture"])?.is_empty();
    for acl in root.items_of(&["acls"])? {
        policy.add_rule(Rule { targets: names.acl_targets(acl)?, ..names.rule(acl, needs_posture)? });
    }
    for grant in root.items_of(&["grants"])? {
        policy.add_rule(Rule { targets: names.grant_targets(grant)?, ..names.rule(grant, needs_posture)? });
    }
    if root.field(&["acls"])?.is_none() && root.field(&["grants"])?.is_none() {
        policy.allows_everything = true;
        let targets = vec![(Selector::Any, Ports::parse(Protocol::Unsaid, "*").unwrap_or_default().into())];
        policy.add_rule(Rule { line: root.line(), sources: vec![names.source("*")], targets, ..Rule::default() });
    }
    policy.memberships = Rc::new(names.memberships());
    for (name, selector) in &names.defined {
        if let Selector::Users(members) = selector {
            policy.groups.insert((*name).to_owned(), members.clone());
        }
    }
    for test in root.items_of(&["tests"])? {
        let assertions = names.assertions(&policy, test)?;
        policy.assertions.extend(assertions);
    }
    for (tag, owners) in root.fields_of("tagOwners")? {
        policy.tag_owners.insert(tag.to_lowercase(), owners.texts()?.into_iter().map(str::to_owned).collect());
    }
    if let Some(approvers) = root.field(&["autoApprovers"])? {
        for (route, node) in approvers.fields_of("routes")? {
            let route = route.parse().map_err(|_| node.error("is not a CIDR, such as 10.0.0.0/16"))?;
            names.selectors(node.texts()?).into_iter().for_each(|it| policy.route_approvers.insert(route, it));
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
#[derive(Default)]
struct Names<'a> {
    defined: HashMap<&'a str, Selector>,
    /// All rules share one `Source` for each name, so that a group is compared with its earlier version only once.
    sources: HashMap<&'a str, Rc<Source>>,
}

impl<'a> Names<'a> {
    fn read(root: Node<'a>) -> Result<Names<'a>, PolicyError> {
        let mut names = Names::default();
        for (group, members) in root.fields_of("groups")? {
            let members = members.texts()?;
            let selector =
                if members.iter().all(|member| is_login(member)) { users(&members) } else { Selector::Unknown };
            names.defined.insert(group, selector);
        }
        for (host, node) in root.fields_of("hosts")? {
            let addresses =
                Addresses::parse(node.text()?).ok_or_else(|| node.error("is not an IP address or a CIDR"))?;
            names.defined.insert(host, Selector::Addresses(Rc::new(addresses)));
        }
        let mut sets = HashMap::new();
        for (set, steps) in root.fields_of("ipsets")? {
            sets.insert(set, steps.texts()?);
        }
        sets.keys().for_each(|set| names.resolve_set(set, &sets, 0));
        Ok(names)
    }

    fn resolve_set(&mut self, set: &str, sets: &HashMap<&'a str, Vec<&'a str>>, depth: usize) {
        let Some((set, steps)) =
            sets.get_key_value(set).filter(|_| !self.defined.contains_key(set) && depth < DEEPEST_SET)
        else {
            return;
        };
        self.defined.insert(set, Selector::Unknown);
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
        self.defined.insert(set, Selector::Addresses(Rc::new(addresses)));
    }

    fn selector(&self, text: &str) -> Selector {
        if let Some(defined) = self.defined.get(text.strip_prefix("host:").unwrap_or(text)) {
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
            _ if is_role(text) => Selector::Role(text.into()),
            ("user", pattern) if pattern.starts_with("*@") => Selector::Domain(pattern[1..].to_lowercase()),
            _ if is_login(text) => users(&[text]),
            _ => Selector::Unknown,
        }
    }

    fn selectors(&self, texts: Vec<&str>) -> Vec<Selector> {
        texts.into_iter().map(|text| self.selector(text)).collect()
    }

    fn source(&mut self, text: &'a str) -> Rc<Source> {
        let selector = self.selector(text);
        self.sources.entry(text).or_insert_with(|| Rc::new(Source { text: text.to_owned(), selector })).clone()
    }

    fn memberships(&self) -> Memberships {
        let mut memberships = Memberships::new();
        for source in self.sources.values() {
            let names = match &source.selector {
                Selector::Users(logins) => Vec::from_iter(logins.iter().cloned()),
                Selector::Tag(tag) => vec![tag.to_lowercase()],
                _ => continue,
            };
            names.into_iter().for_each(|name| memberships.entry(name).or_default().push(source.clone()));
        }
        memberships
    }

    fn assertions(&self, policy: &Policy, test: Node) -> Result<Vec<Assertion>, PolicyError> {
        let source = required(test, &["src", "user"])?.text()?;
        let peer = match self.selector(source) {
            _ if is_role(source) => Identity::Role(source.into()).into(),
            Selector::Tag(tag) => Identity::Tagged(vec![tag]).into(),
            Selector::Users(_) => Identity::User(source.to_lowercase()).into(),
            Selector::Addresses(addresses) => Peer {
                addresses: addresses.prefixes().iter().map(|it| it.addr()).collect(),
                ..Identity::Unknown.into()
            },
            _ => Identity::Unknown.into(),
        };
        let peers: Rc<[Peer]> = policy.peers_of(&peer).into();
        let protocol = match Protocol::parse(test.field(&["proto"])?.map_or(Ok(""), Node::text)?) {
            Protocol::Unsaid => Some(Traffic::TCP),
            Protocol::Number(number @ (Traffic::TCP | Traffic::UDP | Traffic::SCTP)) => Some(number),
            _ => None,
        };
        let mut assertions = Vec::new();
        for (must_accept, fields) in [(true, &["accept", "allow"][..]), (false, &["deny"])] {
            for text in test.texts_of(fields)? {
                let (host, port) = text.rsplit_once(':').unwrap_or((text, ""));
                let subject = match self.selector(host) {
                    Selector::Tag(tag) => Subject::Tag(tag.to_lowercase()),
                    Selector::Service(name) => Subject::Service(name.to_lowercase()),
                    Selector::Addresses(all) => all.prefixes().pop().map_or(Subject::Other, Subject::Addresses),
                    _ => Subject::Other,
                };
                let traffic = protocol.zip(port.parse().ok()).map(|(protocol, port)| Traffic::Port(protocol, port));
                let (source, peers, destination) = (source.to_owned(), peers.clone(), text.to_owned());
                assertions.push(Assertion { must_accept, source, peers, destination, subject, traffic });
            }
        }
        Ok(assertions)
    }

    /// Reads everything in a rule except its destinations.
    fn rule(&mut self, node: Node<'a>, needs_posture: bool) -> Result<Rule, PolicyError> {
        let sources = required(node, &["src", "users"])?.texts()?;
        let has_posture =
            node.field(&["srcPosture"])?.map_or(Ok(needs_posture), |it| it.texts().map(|it| !it.is_empty()))?;
        // A field of a later Tailscale may narrow the rule.
        let is_known = |name: &str| RULE_FIELDS.iter().any(|known| known.eq_ignore_ascii_case(name));
        let (mut kubernetes_groups, mut enforces_recording) = (Vec::new(), false);
        for (_, values) in node.fields_of("app")?.into_iter().filter(|(name, _)| *name == KUBERNETES) {
            for value in values.items()? {
                if let Some(impersonate) = value.field(&["impersonate"])? {
                    kubernetes_groups.extend(impersonate.texts_of(&["groups"])?.into_iter().map(str::to_owned));
                }
                enforces_recording |= value.field(&["enforceRecorder"])?.is_some_and(Node::is_true);
            }
        }
        Ok(Rule {
            kubernetes_groups,
            enforces_recording,
            line: node.line(),
            sources: sources.into_iter().map(|text| self.source(text)).collect(),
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
