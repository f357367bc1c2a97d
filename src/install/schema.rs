//! Whether replacing an installed CRD would take fields away from its resources.

use crate::json::Json;
use serde_json::Value;

/// The API server drops from every resource what the schema no longer has.
pub fn would_narrow(installed: &Value, ours: &Value) -> bool {
    installed.items("spec.versions").iter().any(|version| {
        let same = ours.items("spec.versions").iter().find(|it| it["name"] == version["name"]);
        same.is_none_or(|same| allows_more(version.at("schema.openAPIV3Schema"), same.at("schema.openAPIV3Schema")))
    })
}

fn allows_more(theirs: &Value, ours: &Value) -> bool {
    const KEEPS_ANY_FIELD: &str = "x-kubernetes-preserve-unknown-fields";
    if !theirs.is_object() {
        return false;
    }
    let has_more_choices = || {
        let (choices, our_choices) = (theirs.items("enum"), ours.items("enum"));
        !our_choices.is_empty() && choices.iter().any(|choice| !our_choices.contains(choice))
    };
    !ours.is_object()
        || (theirs[KEEPS_ANY_FIELD] == true && ours[KEEPS_ANY_FIELD] != true)
        || has_more_choices()
        || theirs.pairs("properties").any(|(name, field)| allows_more(field, &ours["properties"][name]))
        || ["items", "additionalProperties"].iter().any(|inner| allows_more(&theirs[inner], &ours[inner]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn crd(version: &str, item: Value) -> Value {
        let schema = json!({"properties": {"spec": {"properties": {"routes": {"items": item}}}}});
        json!({"spec": {"versions": [{"name": version, "schema": {"openAPIV3Schema": schema}}]}})
    }

    #[test]
    fn a_further_field_choice_or_version_is_not_given_up() {
        let ours = crd("v1alpha1", json!({"properties": {"a": {"enum": ["x", "y"]}, "b": {}}}));
        assert!(!would_narrow(&ours, &ours));
        assert!(!would_narrow(&crd("v1alpha1", json!({"properties": {"a": {"enum": ["x"]}}})), &ours));
        for newer in [
            crd("v1alpha1", json!({"properties": {"c": {}}})),
            crd("v1alpha1", json!({"properties": {"a": {"enum": ["z"]}}})),
            crd("v1alpha1", json!({"x-kubernetes-preserve-unknown-fields": true})),
            crd("v1", json!({})),
        ] {
            assert!(would_narrow(&newer, &ours), "{newer}");
        }
    }
}
