//! Reads an object into a type. An object that has been trimmed says so, and never reads as empty.

use super::object::Extent;
use super::{FieldError, Kind, Object, decode_entry};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The entries of a Secret or ConfigMap, as text.
pub type Entries = BTreeMap<String, String>;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unreadable {
    #[error("only a part of it was kept")]
    Trimmed,
    #[error("{0}")]
    Malformed(FieldError),
}

impl From<Unreadable> for FieldError {
    fn from(error: Unreadable) -> FieldError {
        match error {
            Unreadable::Malformed(field_error) => field_error,
            Unreadable::Trimmed => FieldError::new("spec", error.to_string()),
        }
    }
}

#[derive(Deserialize)]
struct WithSpec<T> {
    spec: T,
}

#[derive(Deserialize)]
struct WithStatus<T> {
    status: Option<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WithData {
    data: Option<BTreeMap<String, Option<String>>>,
    binary_data: Option<BTreeMap<String, Option<String>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Conditions {
    conditions: Vec<Condition>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Condition {
    r#type: String,
    status: String,
}

impl Object {
    /// The whole body. The error never quotes it, as it may be a Secret's.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Unreadable> {
        if self.extent != Extent::Whole {
            return Err(Unreadable::Trimmed);
        }
        let malformed = |_| Unreadable::Malformed(FieldError::new("kind", "a field has the wrong type; correct it"));
        serde_json::from_str(self.body_text()).map_err(malformed)
    }

    pub fn spec<T: DeserializeOwned>(&self) -> Result<T, Unreadable> {
        match self.read::<WithSpec<T>>() {
            Ok(body) => Ok(body.spec),
            // The slow way names the field, and takes a missing spec for an empty one.
            Err(_) => self.spec_and_unknown_fields().map(|(spec, _)| spec),
        }
    }

    /// The spec, and the paths of the fields in it that this version does not know.
    pub fn spec_and_unknown_fields<T: DeserializeOwned>(&self) -> Result<(T, Vec<String>), Unreadable> {
        let spec = self.read::<Value>()?.get_mut("spec").map_or_else(|| json!({}), Value::take);
        let mut unknown = Vec::new();
        let mut note = |path: serde_ignored::Path| unknown.push(format!("spec.{}", path.to_string().replace("?.", "")));
        match serde_path_to_error::deserialize(serde_ignored::Deserializer::new(spec, &mut note)) {
            Ok(spec) => Ok((spec, unknown)),
            Err(error) => {
                let (field, message) =
                    (format!("spec.{}", error.path()), format!("{}; correct this value", error.inner()));
                Err(Unreadable::Malformed(FieldError::new(field.trim_end_matches('.'), message)))
            }
        }
    }

    pub fn status<T: DeserializeOwned + Default>(&self) -> Result<T, Unreadable> {
        Ok(self.read::<WithStatus<T>>()?.status.unwrap_or_default())
    }

    /// Whether a custom resource, which is never trimmed, has this condition with the status `True`.
    pub fn has_condition(&self, name: &str) -> bool {
        debug_assert!(self.key.kind.is_custom() || self.key.kind.is_served_gateway_api());
        let holds = |condition: &Condition| condition.r#type == name && condition.status == "True";
        self.status::<Conditions>().is_ok_and(|status| status.conditions.iter().any(holds))
    }

    /// Whether a Service has one of the conditions that tsk8s and the official operator set.
    pub fn has_a_tailscale_condition(&self) -> bool {
        let is_ours = |condition: &Condition| condition.r#type.starts_with("Tailscale");
        self.status::<Conditions>().is_ok_and(|status| status.conditions.iter().any(is_ours))
    }

    pub fn entries(&self) -> Result<Entries, Unreadable> {
        let WithData { data, binary_data } = self.read()?;
        let mut entries = Entries::new();
        for (section, is_encoded) in [(data, self.key.kind == Kind::Secret), (binary_data, true)] {
            for (name, value) in section.into_iter().flatten() {
                let value = value.unwrap_or_default();
                entries.insert(name, if is_encoded { decode_entry(&value) } else { value });
            }
        }
        Ok(entries)
    }

    /// For the types in `kept`, which have only what trimming leaves.
    pub(super) fn kept<T: DeserializeOwned>(&self) -> Option<T> {
        if self.extent == Extent::Nothing { None } else { serde_json::from_str(self.body_text()).ok() }
    }
}
