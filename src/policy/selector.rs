//! The people or devices that a name in a rule stands for.

use super::addresses::{Addresses, TAILNET};
use std::collections::BTreeSet;
use std::net::IpAddr;
use std::ops::Bound;
use std::rc::Rc;

/// People of other tailnets, with whom a device is shared.
const SHARED: &str = "autogroup:shared";
const ROLES: [&str; 8] =
    ["owner", "admin", "it-admin", "network-admin", "billing-admin", "auditor", "shared", "member"];

/// Whether a name is that of a role or a group.
pub fn is_role(text: &str) -> bool {
    match text.split_once(':') {
        Some(("autogroup", role)) => ROLES.contains(&role),
        Some(("group", name)) => !name.is_empty(),
        _ => false,
    }
}

/// In this order, `max` is "or" and `min` is "and".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// An untagged device of someone who has this role, or is in this group.
    Role(String),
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
    /// It does not exist yet, so no policy can have its address.
    pub is_new: bool,
}

impl From<Identity> for Peer {
    fn from(identity: Identity) -> Peer {
        Peer { identity, addresses: Vec::new(), is_new: false }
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
    Role(String),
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
            (Selector::Role(wanted), Is::Role(name)) if wanted == name => Answer::Yes,
            (Selector::Members, Is::Role(name)) if name != SHARED => Answer::Yes,
            (Selector::Unknown, _) | (_, Is::Unknown) | (Selector::Role(_), Is::User(_)) => Answer::Unknown,
            (Selector::Role(_) | Selector::Users(_) | Selector::Domain(_), Is::Role(_)) => Answer::Unknown,
            (Selector::Tag(tag), Is::Tagged(tags) | Is::Service(_, tags)) => {
                tags.iter().any(|it| it.eq_ignore_ascii_case(tag)).into()
            }
            (Selector::Service(wanted), Is::Service(name, _)) => wanted.eq_ignore_ascii_case(name).into(),
            (Selector::Users(users), Is::User(login)) => includes_user(users, login),
            (Selector::Domain(ending), Is::User(login)) => login.ends_with(ending).into(),
            (Selector::Members, Is::User(_)) | (Selector::Tagged, Is::Tagged(_)) => Answer::Yes,
            _ => Answer::No,
        }
    }

    /// Whether it is known what it stands for. A role is, although the file does not say who has it.
    pub fn is_certain(&self) -> bool {
        match self {
            Selector::Unknown => false,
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
    } else if addresses.overlaps(&TAILNET) && !(peer.is_new && addresses.names_tailnet_hosts()) {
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

    /// Whether this source includes everyone in `other`, for an `other` that does not list individuals.
    pub fn includes(&self, other: &Source) -> bool {
        match (&self.selector, &other.selector) {
            (Selector::Any, Selector::Any | Selector::Unknown) => self.text == other.text || other.text == "*",
            (Selector::Any, _) => true,
            (Selector::Members, Selector::Role(name)) => name != SHARED,
            (Selector::Addresses(ours), Selector::Addresses(theirs)) => ours.covers(theirs),
            _ => self.text == other.text && self.selector == other.selector,
        }
    }
}

/// For Headscale, `alice@` is the user of that name, who may or may not be the one with an address that begins so.
fn includes_user(users: &BTreeSet<String>, login: &str) -> Answer {
    if users.contains(login) {
        return Answer::Yes;
    }
    let Some((name, domain)) = login.split_once('@') else { return Answer::No };
    let short = &login[..=name.len()];
    let next = users.range::<str, _>((Bound::Included(short), Bound::Unbounded)).next();
    let has_other_spelling = next.is_some_and(|user| user == short || (domain.is_empty() && user.starts_with(short)));
    if has_other_spelling { Answer::Unknown } else { Answer::No }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_name_and_an_address_that_begins_with_it_may_be_one_person() {
        let users = BTreeSet::from(["alice@".to_owned(), "bob@example.com".to_owned()]);
        for (login, expected) in [
            ("alice@", Answer::Yes),
            ("alice@example.com", Answer::Unknown),
            ("bob@", Answer::Unknown),
            ("bob@example.org", Answer::No),
            ("al@", Answer::No),
        ] {
            assert_eq!(includes_user(&users, login), expected, "{login}");
        }
    }
}
