//! One planning pass's window on the `World`. It notes what was asked for and not known.

use super::{Answer, Device, Gap, KeyState, Listing, Need, ServiceId, Source, TailscaleService, Tick, Trust, World};
use crate::api::{Key, Object, names};
use jiff::Timestamp;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Deref;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

static NOT_YET: LazyLock<Gap> = LazyLock::new(|| Gap::unchecked("not read yet"));

/// Whether a device is on its tailnet.
pub enum Presence<'w> {
    Present(&'w Device),
    Gone,
    Unknown,
}

type DevicesByName<'w> = HashMap<&'w str, &'w Device>;

pub struct View<'w> {
    pub world: &'w World,
    pub needs: RefCell<BTreeSet<Need>>,
    pub gaps: RefCell<BTreeSet<Gap>>,
    /// When the passing of time alone will change the plan.
    pub wake: Cell<Option<Timestamp>>,
    pub awaits_tailnet: Cell<bool>,
    devices_by_name: RefCell<HashMap<String, Rc<DevicesByName<'w>>>>,
    owner_id: OnceCell<String>,
    /// `--force`: whichever tailnet the credentials reach is the right one.
    pub(super) accepts_any_tailnet: bool,
    pub(super) trust: RefCell<HashMap<String, Trust>>,
}

impl Deref for View<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        self.world
    }
}

impl<'w> View<'w> {
    pub fn new(world: &'w World, accepts_any_tailnet: bool) -> View<'w> {
        let (needs, gaps, wake, awaits_tailnet, devices_by_name, owner_id, trust) = Default::default();
        View { world, needs, gaps, wake, awaits_tailnet, devices_by_name, owner_id, accepts_any_tailnet, trust }
    }

    pub fn owner_id(&self) -> &str {
        self.owner_id.get_or_init(|| self.world.owner_id())
    }

    /// The owner ID under which a Tailscale Service is `parent`'s cluster's.
    pub fn our_owner(&self, service: &TailscaleService, parent: &Key) -> Option<String> {
        service.our_owner(self.owner_id(), self.get(parent).map(Arc::as_ref))
    }

    /// Whether `time` has come. If not, planning is due again then.
    pub fn has_passed(&self, time: Timestamp) -> bool {
        if time > self.now {
            self.wake.set(Some(self.wake.get().map_or(time, |wake| wake.min(time))));
        }
        time <= self.now
    }

    /// An answer obtained no earlier than `since`. The caller accounts for a gap.
    pub fn ask(&self, need: Need, since: Tick) -> Result<(&'w Answer, Tick), &'w Gap> {
        match self.world.facts.answers.get(&need) {
            Some((answer, asked)) if *asked >= since || answer.is_err() => {
                answer.as_ref().as_ref().map(|answer| (answer, *asked))
            }
            _ => {
                self.needs.borrow_mut().insert(need);
                Err(&NOT_YET)
            }
        }
    }

    /// As [`View::ask`], but a gap is reported with the plan.
    pub fn consult(&self, need: Need, since: Tick) -> Option<(&'w Answer, Tick)> {
        self.ask(need, since).map_err(|gap| self.note(gap)).ok()
    }

    pub fn note(&self, gap: &Gap) {
        if !self.gaps.borrow().contains(gap) {
            self.gaps.borrow_mut().insert(gap.clone());
        }
    }

    /// The gaps so far that fail nothing, for a reader that has no use for further answers.
    pub fn unchecked(&self) -> BTreeSet<Gap> {
        self.gaps.borrow().iter().filter(|gap| !gap.is_failure() && **gap != *NOT_YET).cloned().collect()
    }

    /// Objects of a kind that not every run reads.
    pub fn listed(&self, source: Source) -> Result<impl Iterator<Item = &'w Arc<Object>> + use<'w>, &'w Gap> {
        match self.world.listings.get(&source.kind).filter(|(held, _)| *held == source) {
            Some((_, Listing::Missing(gap))) => Err(gap),
            Some(_) => Ok(self.world.all(source.kind)),
            None => {
                self.needs.borrow_mut().insert(Need::List(source));
                Err(&NOT_YET)
            }
        }
    }

    pub fn devices(&self, tailnet: &str, since: Tick) -> Option<(&'w BTreeMap<String, Device>, Tick)> {
        match self.consult(Need::Devices { tailnet: tailnet.to_owned() }, since)? {
            (Answer::Devices(devices), asked) => Some((devices, asked)),
            _ => None,
        }
    }

    /// `Gone` only if that was learnt after `named`, when the ID was last seen in the cluster.
    pub fn device(&self, tailnet: &str, id: &str, named: Tick) -> Presence<'w> {
        let listed = self.devices(tailnet, 0);
        let written =
            self.world.facts.devices.get(id).filter(|(_, tick)| listed.is_none_or(|(_, asked)| asked < *tick));
        match (written, listed.and_then(|(devices, _)| devices.get(id))) {
            (Some((Some(device), _)), _) | (None, Some(device)) => Presence::Present(device),
            (Some((None, deleted)), _) if *deleted >= named => Presence::Gone,
            (Some((None, _)), _) if self.devices(tailnet, named).is_some() => Presence::Gone,
            _ => self.unlisted_device(tailnet, id, named),
        }
    }

    /// A list may be cut short or come back empty, so it alone proves no absence.
    fn unlisted_device(&self, tailnet: &str, id: &str, named: Tick) -> Presence<'w> {
        let Some((devices, _)) = self.devices(tailnet, named) else { return Presence::Unknown };
        if let Some(device) = devices.get(id) {
            return Presence::Present(device);
        }
        if self.trust(tailnet).for_removals().is_err() {
            return Presence::Unknown;
        }
        let need = Need::Device { tailnet: tailnet.to_owned(), id: id.to_owned(), is_list_empty: devices.is_empty() };
        match self.consult(need, named) {
            Some((Answer::Device(Some(device)), _)) => Presence::Present(device),
            Some((Answer::Device(None), _)) => Presence::Gone,
            _ => Presence::Unknown,
        }
    }

    /// The device whose MagicDNS name starts with `label`.
    pub fn device_named(&self, tailnet: &str, label: &str) -> Option<&'w Device> {
        let (devices, _) = self.devices(tailnet, 0)?;
        let index = || {
            Rc::new(
                devices.values().filter(|it| !it.is_external).map(|it| (names::first_label(&it.name), it)).collect(),
            )
        };
        let by_name = self.devices_by_name.borrow_mut().entry(tailnet.to_owned()).or_insert_with(index).clone();
        match self.device(tailnet, &by_name.get(label.to_lowercase().as_str())?.node_id, 0) {
            Presence::Present(device) => Some(device),
            _ => None,
        }
    }

    /// The MagicDNS domain of the tailnet that the credentials reach, unless it has no devices.
    pub fn tailnet_domain(&self, tailnet: &str) -> Option<&'w str> {
        let (devices, _) = self.devices(tailnet, 0)?;
        devices.values().find_map(Device::domain)
    }

    pub fn service(&self, id: &ServiceId) -> Result<Option<&'w TailscaleService>, &'w Gap> {
        let listed = self.ask(Need::Services { tailnet: id.tailnet.clone() }, 0);
        match (self.world.facts.services.get(id), listed) {
            (Some((service, tick)), listed) if listed.ok().is_none_or(|(_, asked)| asked < *tick) => {
                Ok(service.as_ref())
            }
            (_, Ok((Answer::Services(services), asked))) if services.is_empty() => {
                match self.ask(Need::Service(id.clone()), asked)? {
                    (Answer::Service(found), _) => Ok(found.as_deref()),
                    _ => Ok(None),
                }
            }
            (_, Ok((Answer::Services(services), _))) => Ok(services.get(&id.name)),
            (_, listed) => listed.map(|_| None),
        }
    }

    pub fn services(&self, tailnet: &str) -> Vec<(ServiceId, &'w TailscaleService)> {
        let Some((Answer::Services(services), _)) = self.consult(Need::Services { tailnet: tailnet.to_owned() }, 0)
        else {
            return Vec::new();
        };
        let ids = services.keys().map(|name| ServiceId { tailnet: tailnet.to_owned(), name: name.clone() });
        ids.filter_map(|id| self.service(&id).ok().flatten().map(|service| (id, service))).collect()
    }

    /// A key that cannot be checked counts as usable.
    pub fn key(&self, tailnet: &str, id: &str) -> KeyState {
        match self.facts.keys.get(id) {
            Some(true) => return KeyState::Usable,
            Some(false) => return KeyState::Dead,
            None => {}
        }
        let tailnet = tailnet.to_owned();
        match self.consult(Need::Keys { tailnet: tailnet.clone() }, 0) {
            Some((Answer::Keys(usable), _)) if !usable.contains_key(id) => {
                match self.consult(Need::Key { tailnet, id: id.to_owned() }, 0) {
                    Some((Answer::Key(state), _)) => *state,
                    _ => KeyState::Usable,
                }
            }
            _ => KeyState::Usable,
        }
    }
}
