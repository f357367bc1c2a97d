//! Which sources a policy lets make one request.

use super::extent::Extent;
use super::selector::{Answer, Identity, Peer, Selector, Source};
use crate::text::{digest, listed};
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

/// Something that a rule grants, and whether it surely does.
pub type Grant = (Answer, Extent);

/// For each login name and tag, in lower case, the sources that name it or a group with it.
pub type Memberships = HashMap<String, Vec<Rc<Source>>>;

/// A source that a rule admits.
pub struct Admission {
    pub source: Rc<Source>,
    /// The line of the first rule that certainly admits the source, or else of the first that may.
    pub line: usize,
    /// Whether that rule applies, apart from who the source is.
    applies: Answer,
    /// The grants of all the rules that admit the source.
    pub(super) grants: Vec<Grant>,
}

impl Admission {
    pub fn is_certain(&self) -> bool {
        self.applies == Answer::Yes && self.source.is_certain()
    }

    /// The Kubernetes groups that it acts as.
    pub fn groups(&self) -> BTreeSet<&str> {
        let groups = self.grants.iter().filter_map(|(_, extent)| match extent {
            Extent::Group(name) => Some(name.as_str()),
            _ => None,
        });
        groups.collect()
    }
}

pub struct Reach {
    /// The name of the policy's file.
    pub policy: String,
    /// Each source once, in the file's order.
    pub admissions: Vec<Admission>,
    places: HashMap<String, usize>,
    /// The indices of the sources that stand for people or devices which the file does not list.
    broad: Vec<usize>,
    /// The indices of roles and synced groups, which cannot be known to include any particular person.
    roles: Vec<usize>,
    memberships: Rc<Memberships>,
    digest: OnceCell<String>,
}

impl Reach {
    pub(super) fn new(policy: &str, memberships: &Rc<Memberships>) -> Reach {
        let (admissions, places, broad, roles, digest) = Default::default();
        Reach { policy: policy.to_owned(), admissions, places, broad, roles, memberships: memberships.clone(), digest }
    }

    pub(super) fn admit(&mut self, source: &Rc<Source>, line: usize, grants: Vec<Grant>) {
        let applies = Answer::any(grants.iter().map(|(answer, _)| *answer));
        if applies == Answer::No {
            return;
        }
        if let Some(place) = self.places.get(&source.text) {
            let held = &mut self.admissions[*place];
            if held.applies < applies {
                (held.line, held.applies) = (line, applies);
            }
            return held.grants.extend(grants);
        }
        let place = self.admissions.len();
        match source.selector {
            Selector::Users(_) | Selector::Tag(_) => {}
            Selector::Role(_) => self.roles.push(place),
            _ => self.broad.push(place),
        }
        self.places.insert(source.text.clone(), place);
        self.admissions.push(Admission { source: source.clone(), line, applies, grants });
    }

    pub(super) fn of_source(&self, text: &str) -> Option<&Admission> {
        Some(&self.admissions[*self.places.get(text)?])
    }

    pub(super) fn broad(&self) -> impl Iterator<Item = &Admission> {
        self.broad.iter().map(|place| &self.admissions[*place])
    }

    /// The admissions whose source includes `peer` with at least the given certainty.
    pub(super) fn holding(&self, peer: &Peer, at_least: Answer) -> Vec<&Admission> {
        let names = match &peer.identity {
            Identity::User(login) => vec![login.clone()],
            Identity::Tagged(tags) => tags.iter().map(|tag| tag.to_lowercase()).collect(),
            _ => Vec::new(),
        };
        let named = Vec::from_iter(names.iter().filter_map(|name| self.memberships.get(name)));
        let mut found = Vec::new();
        if names.is_empty() || named.iter().any(|sources| sources.len() > self.admissions.len()) {
            found.extend(&self.admissions);
        } else {
            found.extend(named.into_iter().flatten().filter_map(|source| self.of_source(&source.text)));
            found.extend(self.broad());
            if at_least < Answer::Yes {
                found.extend(self.roles.iter().map(|place| &self.admissions[*place]));
            }
        }
        found.retain(|admission| admission.source.covers(peer) >= at_least);
        found
    }

    pub fn admits(&self, peer: &Peer) -> Answer {
        Answer::any(self.holding(peer, Answer::Unknown).iter().map(|it| it.applies.min(it.source.covers(peer))))
    }

    /// For a group whose members differ in this, the answer depends on who asks, and so is unknown.
    pub fn admits_all(&self, peers: &[Peer]) -> Answer {
        let mut answers = peers.iter().map(|peer| self.admits(peer));
        let first = answers.next().unwrap_or(Answer::No);
        if answers.all(|answer| answer == first) { first } else { Answer::Unknown }
    }

    /// A digest of who is admitted to what, down to the members of groups. It leaves out the rules' line numbers.
    pub fn digest(&self) -> &str {
        let one = |it: &Admission| format!("{} {:?} {:?}", it.source.text, it.source.selector, it.grants);
        self.digest.get_or_init(|| digest(listed(BTreeSet::from_iter(self.admissions.iter().map(one))), 32))
    }

    pub fn words(&self, most: usize) -> String {
        let one = |it: &Admission| {
            let (maybe, groups) = (if it.is_certain() { "" } else { "maybe " }, Vec::from_iter(it.groups()));
            let acting = if groups.is_empty() { String::new() } else { format!(" as {}", groups.join(" and ")) };
            format!("{maybe}{}{acting} ({}:{})", it.source.text, self.policy, it.line)
        };
        match self.admissions.len() {
            0 => "nobody".into(),
            count if count <= most => listed(self.admissions.iter().map(one)),
            count => format!("{} and {} more", listed(self.admissions[..most].iter().map(one)), count - most),
        }
    }
}
