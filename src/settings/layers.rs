//! Where each setting's value comes from: the default, the cluster, the environment or a flag.

use super::definitions::DEFINITIONS;
use crate::api::{Object, kept, official};
use crate::text::nearest;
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

/// What this process was told, which lies over what the cluster holds.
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
            Note::NotCopied(None) => {
                f.write_str("the official operator also has envFrom; copy any settings from there into ConfigMap tsk8s")
            }
        }
    }
}

/// The official operator's Deployment stands in for ConfigMap `tsk8s` until that exists.
pub fn combine(overrides: &Overrides, config_map: Option<&Object>, deployment: Option<&Object>) -> (Values, Vec<Note>) {
    let mut values: Values = DEFINITIONS.iter().map(|it| (it.name, (it.default.to_owned(), Origin::Default))).collect();
    let mut notes = Vec::new();
    if let Some(config_map) = config_map {
        values.extend(from_config_map(config_map, &mut notes));
    } else if let Some(container) = deployment.and_then(official::container) {
        values.extend(from_official(&container, &mut notes));
    }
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

fn from_official(container: &kept::Container, notes: &mut Vec<Note>) -> Values {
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
            notes.push(Note::NotCopied(Some(it.name)));
        }
    }
    if container.env_from.is_some() {
        notes.push(Note::NotCopied(None));
    }
    values
}
