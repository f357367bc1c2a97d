//! Where each setting's value comes from: the default, the cluster, the environment or a flag.

use super::definitions::DEFINITIONS;
use crate::api::{Object, kept, official};
use crate::json::unless_empty;
use crate::text::{listed, nearest};
use std::collections::BTreeMap;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Default,
    OfficialDeployment,
    ConfigMap,
    Environment,
    Flag,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Origin::Default => "the default",
            Origin::OfficialDeployment => "the official operator's Deployment",
            Origin::ConfigMap => "ConfigMap tsk8s",
            Origin::Environment => "the environment",
            Origin::Flag => "a flag",
        })
    }
}

pub type Values = BTreeMap<&'static str, (String, Origin)>;

/// This process's flags and environment, which override the settings in the cluster.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub namespace: String,
    pub values: Values,
}

/// Something about the settings that their reader should know.
#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    Overridden {
        name: &'static str,
        value: (String, Origin),
        beneath: (String, Origin),
    },
    Unknown {
        name: String,
        meant: Option<&'static str>,
    },
    /// The official operator has this setting, or any, from an object that is not read.
    NotCopied(Option<&'static str>),
    /// The ConfigMap lacks these settings of the official operator, and they still count.
    Inherited(Vec<&'static str>),
    /// The ConfigMap lacks these settings of the official operator, and they count no more.
    LeftBehind(Vec<&'static str>),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Note::Overridden { name, value: (value, origin), beneath: (held, source) }
                if value.len().max(held.len()) > 200 =>
            {
                write!(f, "{name} is from {origin}, and differs from {source}")
            }
            Note::Overridden { name, value: (value, origin), beneath: (held, source) } => {
                write!(f, "{name} is {value:?} from {origin}, not {held:?} from {source}")
            }
            Note::Unknown { name, meant: Some(meant) } => {
                write!(f, "ConfigMap tsk8s: {name} is not a setting; did you mean {meant}?")
            }
            Note::Unknown { name, meant: None } => {
                write!(f, "ConfigMap tsk8s: {name} is not a setting that the ConfigMap can hold, and is ignored")
            }
            Note::NotCopied(Some(name)) => {
                write!(f, "the official operator takes {name} from another object; copy it into ConfigMap tsk8s")
            }
            Note::Inherited(names) => write!(
                f,
                "ConfigMap tsk8s lacks {}, which the official operator's Deployment gives for as long as it exists; \
                 to store them, apply `tsk8s manifests --from-operator`",
                listed(names)
            ),
            Note::LeftBehind(names) => write!(
                f,
                "the official operator's Deployment sets {}, and ConfigMap tsk8s does not, so the default counts; \
                 put the value that you want in the ConfigMap",
                listed(names)
            ),
            Note::NotCopied(None) => {
                f.write_str("the official operator also has envFrom; copy any settings from there into ConfigMap tsk8s")
            }
        }
    }
}

/// Stored with their present values, so that a later default restarts no proxy.
pub const PINNED: [&str; 2] = ["PROXY_IMAGE", "K8S_PROXY_IMAGE"];

/// Whether ConfigMap `tsk8s` was generated with all the settings. One that was made by hand, to pause or to add a
/// setting, lacks one of the two pinned images.
pub fn is_complete(config_map: &Object) -> bool {
    config_map.entries().is_ok_and(|entries| PINNED.iter().all(|name| entries.contains_key(*name)))
}

fn defaults() -> Values {
    DEFINITIONS.iter().map(|it| (it.name, (it.default.to_owned(), Origin::Default))).collect()
}

/// The official operator's Deployment supplies the settings that ConfigMap `tsk8s` lacks, until that is complete.
pub fn combine(overrides: &Overrides, config_map: Option<&Object>, deployment: Option<&Object>) -> (Values, Vec<Note>) {
    let (mut values, mut notes) = (defaults(), Vec::new());
    let stored = config_map.map(|config_map| from_config_map(config_map, &mut notes)).unwrap_or_default();
    if let Some(container) = deployment.and_then(official::container) {
        let (mut theirs, mut unread) = from_official(&container);
        let is_settled = |name: &str| stored.contains_key(name) || overrides.values.contains_key(name);
        unread.retain(|name| !name.is_some_and(is_settled));
        let differs = |name: &&str| !is_settled(name) && theirs[name].0 != values[name].0 && theirs[name].0 != "false";
        let missing = Vec::from_iter(theirs.keys().copied().filter(differs));
        if config_map.is_some_and(is_complete) {
            notes.extend(unless_empty(missing).map(Note::LeftBehind));
        } else {
            notes.extend(unread.into_iter().map(Note::NotCopied));
            notes.extend(unless_empty(missing).filter(|_| config_map.is_some()).map(Note::Inherited));
            // These two say the same thing, and both at once are an error.
            if stored.contains_key("APISERVER_PROXY") || stored.contains_key("AUTH_PROXY") {
                theirs.retain(|name, _| !matches!(*name, "APISERVER_PROXY" | "AUTH_PROXY"));
            }
            values.extend(theirs);
        }
    }
    values.extend(stored);
    for (name, value) in &overrides.values {
        if let Some(beneath) = values.insert(name, value.clone())
            && beneath.0 != value.0
        {
            notes.push(Note::Overridden { name, value: value.clone(), beneath });
        }
    }
    (values, notes)
}

/// Without the space around it, but for the indentation of a first line, which counts in YAML.
pub fn tidied(value: &str) -> String {
    if value.trim().contains('\n') { value.trim_end().to_owned() } else { value.trim().to_owned() }
}

fn from_config_map(config_map: &Object, notes: &mut Vec<Note>) -> Values {
    let mut values = Values::new();
    for (name, value) in config_map.entries().into_iter().flatten() {
        match DEFINITIONS.iter().find(|it| it.name == name) {
            Some(_) if value.trim().is_empty() => {}
            Some(it) => drop(values.insert(it.name, (tidied(&value), Origin::ConfigMap))),
            None => notes.push(Note::Unknown { meant: nearest(&name, DEFINITIONS.iter().map(|it| it.name)), name }),
        }
    }
    values
}

/// Also the settings that come from another object. `None` stands for any.
fn from_official(container: &kept::Container) -> (Values, Vec<Option<&'static str>>) {
    let mut unread = Vec::new();
    // Without its chart, the official program has defaults of its own.
    let unset = [
        ("PROXY_IMAGE", "tailscale/tailscale:latest"),
        ("K8S_PROXY_IMAGE", "tailscale/k8s-proxy:latest"),
        ("PROXY_FIREWALL_MODE", "none"),
    ];
    let mut values: Values =
        unset.into_iter().map(|(name, value)| (name, (value.to_owned(), Origin::OfficialDeployment))).collect();
    for variable in &container.env {
        let Some(it) = DEFINITIONS.iter().find(|it| variable.name == it.name) else { continue };
        if let Some(value) = variable.value.as_ref().filter(|value| !value.is_empty()) {
            values.insert(it.name, (value.clone(), Origin::OfficialDeployment));
        } else if variable.value_from.as_ref().is_some_and(|source| source.field_ref.is_none()) {
            unread.push(Some(it.name));
        }
    }
    if container.env_from.is_some() {
        unread.push(None);
    }
    (values, unread)
}
