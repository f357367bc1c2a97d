//! Who is calling, according to tailscaled.

use super::log_line::CallerFields;
use crate::api_error::ApiError;
use crate::tailscale::local::{LocalApi, Whois};
use foldhash::HashMap;
use http::HeaderValue;
use serde_json::Value;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::net::IpAddr;
use std::rc::{Rc, Weak};
use tokio::sync::Mutex;
use tokio::time::Instant;

#[derive(Default)]
pub struct Caller {
    /// Empty for an address that is no device's, such as one behind a subnet router.
    pub for_the_log: CallerFields,
    /// `None` for a tagged device, which has no user.
    pub user: Option<User>,
    grants: BTreeMap<String, Option<Vec<Value>>>,
}

pub struct User {
    pub login_header: HeaderValue,
    pub name_header: HeaderValue,
    pub picture_header: HeaderValue,
}

impl Caller {
    fn of(whois: Whois) -> Caller {
        let is_tagged = whois.node.tags.is_some_and(|tags| !tags.is_empty());
        let profile = whois.user_profile;
        let login = if is_tagged { "" } else { &profile.login_name };
        let user = User {
            login_header: encoded(login),
            name_header: encoded(&profile.display_name),
            picture_header: encoded(&profile.picture),
        };
        Caller {
            for_the_log: CallerFields::new(login, whois.node.name.trim_end_matches('.')),
            user: if login.is_empty() { None } else { Some(user) },
            grants: whois.cap_map.unwrap_or_default(),
        }
    }

    /// The caller's grants of one capability, as `Tailscale-App-Capabilities` carries them. `None` if it has none.
    pub fn grants_of(&self, capability: &str) -> Option<HeaderValue> {
        let grants = self.grants.get(capability)?;
        Some(encoded(&serde_json::json!({capability: grants}).to_string()))
    }
}

/// As `tailscale serve` does it: text that is not plain ASCII becomes the encoded words of RFC 2047.
fn encoded(text: &str) -> HeaderValue {
    const LONGEST_WORD: usize = 63;
    let mut value = text.to_owned();
    if !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        let mut words = vec![String::new()];
        for character in text.chars() {
            let mut spelt = String::new();
            match character {
                ' ' => spelt.push('_'),
                '!'..='~' if !matches!(character, '=' | '?' | '_') => spelt.push(character),
                _ => character.to_string().bytes().for_each(|byte| _ = write!(spelt, "={byte:02X}")),
            }
            match words.last_mut() {
                Some(word) if word.len() + spelt.len() <= LONGEST_WORD => word.push_str(&spelt),
                _ => words.push(spelt),
            }
        }
        value = format!("=?utf-8?q?{}?=", words.join("?= =?utf-8?q?"));
    }
    HeaderValue::try_from(value).unwrap_or(HeaderValue::from_static(""))
}

/// An address on the tailnet. All its connections share one of these.
pub struct Peer {
    pub address: IpAddr,
    pub address_header: HeaderValue,
    last_answer: RefCell<Option<Answer>>,
    /// Held while tailscaled is being asked, so that all requests that arrive meanwhile share the next question.
    turn: Mutex<()>,
}

struct Answer {
    asked: Instant,
    service: Option<String>,
    caller: Rc<Caller>,
}

impl Peer {
    fn known(&self, since: Instant, service: Option<&str>) -> Option<Rc<Caller>> {
        let answer = self.last_answer.borrow();
        let answer = answer.as_ref().filter(|it| it.asked >= since && it.service.as_deref() == service)?;
        Some(answer.caller.clone())
    }

    /// The answer to a question that was asked no earlier than `since`.
    pub async fn caller(
        &self,
        tailscaled: &LocalApi,
        service: Option<&str>,
        since: Instant,
    ) -> Result<Rc<Caller>, ApiError> {
        match self.known(since, service) {
            Some(caller) => Ok(caller),
            // Boxed, so that the usual request does not carry the room for this.
            None => Box::pin(self.ask(tailscaled, service, since)).await,
        }
    }

    async fn ask(&self, tailscaled: &LocalApi, service: Option<&str>, since: Instant) -> Result<Rc<Caller>, ApiError> {
        let _turn = self.turn.lock().await;
        if let Some(caller) = self.known(since, service) {
            return Ok(caller);
        }
        let asked = Instant::now();
        let caller = Rc::new(match tailscaled.whois_address(self.address, service).await {
            Ok(whois) => Caller::of(whois),
            Err(error) if error.is(404) => Caller::default(),
            Err(error) => return Err(error),
        });
        self.last_answer.replace(Some(Answer { asked, service: service.map(str::to_owned), caller: caller.clone() }));
        Ok(caller)
    }
}

/// The peers that have a connection.
#[derive(Default)]
pub struct Peers(RefCell<HashMap<IpAddr, Weak<Peer>>>);

impl Peers {
    pub fn at(&self, address: IpAddr) -> Rc<Peer> {
        let mut peers = self.0.borrow_mut();
        if let Some(peer) = peers.get(&address).and_then(Weak::upgrade) {
            return peer;
        }
        let address_header = encoded(&address.to_string());
        let peer = Rc::new(Peer { address, address_header, last_answer: RefCell::default(), turn: Mutex::default() });
        peers.insert(address, Rc::downgrade(&peer));
        peer
    }

    pub fn forget_departed(&self) {
        self.0.borrow_mut().retain(|_, peer| peer.strong_count() > 0);
    }
}

#[cfg(test)]
#[test]
fn a_name_that_a_header_cannot_hold_is_encoded() {
    assert_eq!(encoded("dev@example.com"), "dev@example.com");
    assert_eq!(encoded("Zo\u{eb} a=b"), "=?utf-8?q?Zo=C3=AB_a=3Db?=");
    assert_eq!(encoded("a\r\nX-Admin: 1"), "=?utf-8?q?a=0D=0AX-Admin:_1?=");
    assert_eq!(encoded(&"\u{eb}".repeat(11)), format!("=?utf-8?q?{}?= =?utf-8?q?=C3=AB?=", "=C3=AB".repeat(10)));
}
