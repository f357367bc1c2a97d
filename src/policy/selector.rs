//! Whom a word in a rule stands for.

use super::addresses::{Addresses, TAILNET};
use std::collections::BTreeSet;
use std::net::IpAddr;
use std::rc::Rc;

/// In this order, `max` is "or" and `min` is "and".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    No,
    Unknown,
    Yes,
}

impl From<bool> for Answer {
    fn from(yes: bool) -> Answer {
        if yes { Answer::Yes } else { Answer::No }
    }
}

impl Answer {
    pub fn any(answers: impl IntoIterator<Item = Answer>) -> Answer {
        answers.into_iter().max().unwrap_or(Answer::No)
    }

    pub fn word(self) -> &'static str {
        match self {
            Answer::No => "no",
            Answer::Unknown => "unknown",
            Answer::Yes => "yes",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    /// An untagged device, by its owner's login name in lower case.
    User(String),
    Tagged(Vec<String>),
    /// A Tailscale Service's name and tags.
    Service(String, Vec<String>),
    Unknown,
}

/// One end of a connection on the tailnet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Peer {
    pub identity: Identity,
    /// Empty if they are not known.
    pub addresses: Vec<IpAddr>,
}

impl From<Identity> for Peer {
    fn from(identity: Identity) -> Peer {
        Peer { identity, addresses: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Selector {
    Any,
    Tag(String),
    Service(String),
    /// One, or a group's. In lower case.
    Users(Rc<BTreeSet<String>>),
    /// Those whose login name ends in this.
    Domain(String),
    /// A role or a synced group: people, but the file does not say who.
    SomeUsers,
    Members,
    Tagged,
    /// The source's own devices, which no tagged one is.
    OwnDevices,
    Internet,
    Addresses(Rc<Addresses>),
    Unknown,
}

impl Selector {
    pub fn covers(&self, peer: &Peer) -> Answer {
        use Identity as Is;
        match (self, &peer.identity) {
            (Selector::Addresses(addresses), _) => covers_address(addresses, peer),
            (Selector::OwnDevices | Selector::Internet, _) => Answer::No,
            // Whether these cover a Tailscale Service is not documented.
            (Selector::Any | Selector::Tagged, Is::Service(..)) => Answer::Unknown,
            (Selector::Any, _) => Answer::Yes,
            (Selector::Unknown, _) | (_, Is::Unknown) | (Selector::SomeUsers, Is::User(_)) => Answer::Unknown,
            (Selector::Tag(tag), Is::Tagged(tags) | Is::Service(_, tags)) => {
                tags.iter().any(|it| it.eq_ignore_ascii_case(tag)).into()
            }
            (Selector::Service(wanted), Is::Service(name, _)) => wanted.eq_ignore_ascii_case(name).into(),
            (Selector::Users(users), Is::User(login)) => users.contains(login).into(),
            (Selector::Domain(ending), Is::User(login)) => login.ends_with(ending).into(),
            (Selector::Members, Is::User(_)) | (Selector::Tagged, Is::Tagged(_)) => Answer::Yes,
            _ => Answer::No,
        }
    }

    /// Whether the file alone says whom it stands for.
    pub fn is_certain(&self) -> bool {
        match self {
            Selector::SomeUsers | Selector::Unknown => false,
            Selector::Addresses(addresses) => !addresses.overlaps(&TAILNET) || addresses.covers(&TAILNET),
            _ => true,
        }
    }

    pub fn is_nobody(&self) -> bool {
        matches!(self, Selector::Users(users) if users.is_empty())
    }
}

fn covers_address(addresses: &Addresses, peer: &Peer) -> Answer {
    if !peer.addresses.is_empty() {
        peer.addresses.iter().any(|address| addresses.has(*address)).into()
    } else if addresses.covers(&TAILNET) {
        Answer::Yes
    } else if addresses.overlaps(&TAILNET) {
        Answer::Unknown
    } else {
        Answer::No
    }
}

/// A selector as a rule's source, with its spelling.
#[derive(Debug, PartialEq)]
pub struct Source {
    pub text: String,
    pub(super) selector: Selector,
}

impl Source {
    pub fn covers(&self, peer: &Peer) -> Answer {
        self.selector.covers(peer)
    }

    pub fn is_certain(&self) -> bool {
        self.selector.is_certain()
    }

    /// The people or the tag that it stands for, where the file names each.
    pub fn members(&self) -> Option<Vec<(&str, Peer)>> {
        match &self.selector {
            Selector::Users(users) => {
                Some(users.iter().map(|it| (it.as_str(), Identity::User(it.clone()).into())).collect())
            }
            Selector::Tag(tag) => Some(vec![(tag, Identity::Tagged(vec![tag.clone()]).into())]),
            _ => None,
        }
    }

    /// Whether it stands for all that `other` does, where that names nobody in particular.
    pub fn includes(&self, other: &Source) -> bool {
        match (&self.selector, &other.selector) {
            (Selector::Any, Selector::Any | Selector::Unknown) => self.text == other.text || other.text == "*",
            (Selector::Any, _) => true,
            (Selector::Addresses(ours), Selector::Addresses(theirs)) => ours.covers(theirs),
            _ => self.text == other.text,
        }
    }
}
