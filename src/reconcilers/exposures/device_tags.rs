//! The tags that a resource's devices really have, where the tailnet shows others than the ledger does.

use super::exposure::ExposureSet;
use crate::api::Key;
use crate::reconcilers::Context;
use crate::reconcilers::quotas::rules;
use crate::world::same_set;
use std::collections::BTreeSet;

pub struct DeviceTags {
    /// Of all its replicas together.
    tags: Vec<String>,
    /// A run will give them the wanted tags.
    pub is_retag_due: bool,
}

impl DeviceTags {
    /// `None` if no device of the resource is in a list that has been read.
    pub fn of(cx: &Context, key: &Key, wanted: Option<&ExposureSet>) -> Option<DeviceTags> {
        let (mut tags, mut is_retag_due, mut is_seen) = (BTreeSet::new(), cx.world.settings.retag, false);
        for (id, record) in &cx.world.tailnet_records(key)?.devices {
            let Some(device) = cx.view.known_device(&record.tailnet, id) else { continue };
            is_seen = true;
            tags.extend(device.tags.iter().cloned());
            is_retag_due |= record.has_attempted(&device.tags)
                || wanted.is_some_and(|wanted| !same_set(&wanted.tags, &record.tags))
                || device.tags.iter().any(|tag| rules::is_reserved_tag(cx, key, tag));
        }
        is_seen.then(|| DeviceTags { tags: tags.into_iter().collect(), is_retag_due })
    }

    /// Puts these tags on the resource's exposures. Those that another resource's devices carry keep their tags.
    pub fn put_on(&self, set: &mut ExposureSet) {
        if same_set(&set.tags, &self.tags) || set.devices.is_empty() {
            return;
        }
        set.tags.clone_from(&self.tags);
        for exposure in set.exposures.iter_mut().filter(|exposure| exposure.proxy == exposure.resource) {
            exposure.tags.clone_from(&self.tags);
        }
    }
}
