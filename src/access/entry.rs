//! An exposure with who can reach it, and the words for both.

use super::origin::Origin;
use crate::policy::{Answer, Peer, Source};
use crate::reconcilers::exposure::{Exposure, Port, Way};
use crate::text::{listed, some_of};
use std::collections::BTreeMap;
use std::rc::Rc;

/// A source that a rule admits.
#[derive(PartialEq)]
pub struct Admission {
    pub source: Rc<Source>,
    pub line: usize,
    /// Whether the rule applies, apart from who the source is.
    pub(super) applies: Answer,
}

impl Admission {
    pub fn is_certain(&self) -> bool {
        self.applies == Answer::Yes && self.source.is_certain()
    }
}

#[derive(PartialEq)]
pub struct Reach {
    /// The name of the policy's file.
    pub policy: String,
    pub admissions: Vec<Admission>,
}

impl Reach {
    pub fn admits(&self, peer: &Peer) -> Answer {
        Answer::any(self.admissions.iter().map(|it| it.applies.min(it.source.covers(peer))))
    }

    /// Those whom this admits and `other` does not, or less surely.
    pub fn beyond(&self, other: &Reach) -> Vec<String> {
        let same = BTreeMap::from_iter(other.admissions.iter().map(|it| (&it.source.text, it)));
        let mut more = Vec::new();
        for Admission { source, applies, .. } in &self.admissions {
            let theirs = same.get(&source.text).filter(|it| it.applies >= *applies);
            if theirs.is_some_and(|it| it.source == *source) {
                continue;
            }
            let Some(members) = source.members() else {
                let is_included =
                    other.admissions.iter().any(|it| it.applies >= *applies && it.source.includes(source));
                more.extend((!is_included).then(|| source.text.clone()));
                continue;
            };
            let new = Vec::from_iter(members.iter().filter(|(_, peer)| other.admits(peer) < *applies).map(|it| it.0));
            if new.len() == 1 && new[0].eq_ignore_ascii_case(&source.text) {
                more.push(source.text.clone());
            } else if !new.is_empty() {
                more.push(format!("{} ({})", source.text, some_of(&new, 5)));
            }
        }
        more
    }

    pub fn words(&self, most: usize) -> String {
        let one = |it: &Admission| {
            format!("{}{} ({}:{})", if it.is_certain() { "" } else { "maybe " }, it.source.text, self.policy, it.line)
        };
        match self.admissions.len() {
            0 => "nobody".into(),
            count if count <= most => listed(self.admissions.iter().map(one)),
            count => format!("{} and {} more", listed(self.admissions[..most].iter().map(one)), count - most),
        }
    }
}

#[derive(Clone)]
pub struct Entry {
    pub exposure: Exposure,
    /// `None` without a policy.
    pub reach: Option<Rc<Reach>>,
    /// For each `--from`.
    pub from: BTreeMap<String, Answer>,
    /// The tailnet's MagicDNS domain, if it is known.
    pub domain: Option<Rc<str>>,
    /// The policy approves no such route, exit node or host by itself.
    pub needs_approval: bool,
    /// The namespace rule that its resource breaks.
    pub forbidden_by: Option<Box<str>>,
    /// Only in a plan of files.
    pub origin: Option<Rc<Origin>>,
}

impl Entry {
    /// False if `--from` names only those who cannot reach it.
    pub fn is_asked_about(&self) -> bool {
        self.from.is_empty() || self.from.values().any(|answer| *answer != Answer::No)
    }

    /// See [`Origin::place`].
    pub fn cluster_words(&self) -> Option<String> {
        self.origin.as_ref()?.place()
    }

    pub fn source(&self) -> Option<&str> {
        self.origin.as_ref()?.source.as_deref()
    }

    /// What a peer or a Pod connects to.
    pub fn what(&self) -> String {
        let Exposure { way, name, port, path, to, .. } = &self.exposure;
        let port_text = if *port == Port::Any { String::new() } else { format!(" {port}") };
        match way {
            Way::Web => {
                let domain = self.domain.as_ref().filter(|_| !name.contains('.'));
                let host = format!(
                    "{}{}",
                    name.trim_start_matches("svc:"),
                    domain.map(|it| format!(".{it}")).unwrap_or_default()
                );
                let path = path.as_deref().unwrap_or_default();
                match *port {
                    Port::HTTP => format!("http://{host}{path}"),
                    Port::Tcp(number) if number != 443 => format!("{host}:{number}{path}"),
                    _ => format!("https://{host}{path}"),
                }
            }
            Way::Service => format!("{name} {}", if *port == Port::Any { "all ports" } else { port_text.trim() }),
            Way::Route => format!("route {}", to.name.as_deref().unwrap_or_default()),
            Way::ExitNode => format!("exit node {name}"),
            Way::AppConnector => format!("app connector {name}"),
            Way::Egress | Way::KubeApi | Way::Recorder | Way::Relay => format!("{} {name}{port_text}", way.word()),
        }
    }

    /// Where it leads. A route has its subnet in front, and its router here.
    pub fn destination(&self) -> String {
        match (self.exposure.way, &self.exposure.to.name) {
            (Way::Route, _) => self.exposure.name.clone(),
            (_, name) => name.as_deref().unwrap_or_default().replace("Service/", ""),
        }
    }

    /// Who can reach it, and all else that there is to say.
    pub fn remarks(&self, most_sources: usize) -> Vec<String> {
        let exposure = &self.exposure;
        let mut remarks = Vec::from_iter(exposure.is_public.then(|| "PUBLIC on the internet".to_owned()));
        remarks.extend(self.forbidden_by.as_ref().map(|rule| format!("FORBIDDEN by {rule}")));
        remarks.extend(self.needs_approval.then(|| "needs an admin's approval".to_owned()));
        remarks.extend(self.from.iter().map(|(who, answer)| format!("{who}: {}", answer.word())));
        match &self.reach {
            Some(reach) if reach.admissions.is_empty() && exposure.is_public => {}
            Some(reach) if exposure.way == Way::Egress && reach.admissions.is_empty() => {
                remarks.push("nobody: no rule lets it out".into())
            }
            Some(reach) if exposure.way == Way::Egress => {
                remarks.push(format!("allowed for {}", reach.words(most_sources)))
            }
            Some(reach) => remarks.push(reach.words(most_sources)),
            None => {}
        }
        remarks.extend(self.place());
        remarks
    }

    pub fn place(&self) -> Vec<String> {
        let through = self.exposure.through.iter().map(|front| format!("through {}/{}", front.namespace, front.name));
        let tailnet = crate::text::unless_blank(&self.exposure.tailnet).map(|name| format!("on Tailnet {name}"));
        through.chain(tailnet).collect()
    }
}
