//! The objects whose deletion destroys data that no configuration can bring back.

use std::ops::Range;

use kube::api::PropagationPolicy;
use kube::core::DynamicObject;
use serde_json::Value;

use crate::schema::Kind;

const STATEFUL_KINDS: [&str; 3] = ["Namespace", "PersistentVolume", "PersistentVolumeClaim"];

/// Deleting one deletes every object of its kind.
pub(crate) fn is_crd(kind: &Kind<'_>) -> bool {
    kind.is("apiextensions.k8s.io", "CustomResourceDefinition")
}

/// Whether deleting the object destroys data that no configuration can bring back.
pub(crate) fn holds_state(
    kind: &Kind<'_>,
    object: &DynamicObject,
    propagation: &PropagationPolicy,
) -> bool {
    let deletes_claims = kind.is("apps", "StatefulSet")
        && object.data["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete"
        && !matches!(propagation, PropagationPolicy::Orphan);
    deletes_claims || STATEFUL_KINDS.iter().any(|name| kind.is("", name))
}

/// Whether a StatefulSet's successor would remove some of its pods, and their claims with them.
///
/// The successor adopts orphaned pods, so no propagation policy prevents that.
pub(crate) fn scales_claims_away(kind: &Kind<'_>, old: &Value, new: &Value) -> bool {
    let deletes_claims =
        |set: &Value| set["spec"]["persistentVolumeClaimRetentionPolicy"]["whenScaled"] == "Delete";
    let (before, after) = (ordinals(old), ordinals(new));
    kind.is("apps", "StatefulSet")
        && (deletes_claims(old) || deletes_claims(new))
        && !before.is_empty()
        && (before.start < after.start || before.end > after.end)
}

fn ordinals(set: &Value) -> Range<i64> {
    let start = set["spec"]["ordinals"]["start"].as_i64().unwrap_or(0);
    start..start.saturating_add(set["spec"]["replicas"].as_i64().unwrap_or(1))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{live, target};

    #[test]
    fn a_successor_deletes_the_claims_of_the_ordinals_that_it_lacks() {
        let kind = target("apps/v1 StatefulSet").kind;
        let set = |(policy, start, replicas): (&str, i32, Option<i32>)| {
            let retention = json!({"whenScaled": policy});
            json!({"spec": {"persistentVolumeClaimRetentionPolicy": retention, "ordinals": {"start": start}, "replicas": replicas}})
        };
        for (old, new, expected) in [
            (("Delete", 0, Some(3)), ("Delete", 0, None), true),
            (("Retain", 0, Some(3)), ("Delete", 0, Some(2)), true),
            (("Delete", 0, Some(3)), ("Delete", 1, Some(3)), true),
            (("Delete", 0, Some(3)), ("Delete", 0, Some(3)), false),
            (("Delete", 0, Some(0)), ("Delete", 5, Some(1)), false),
            (("Retain", 0, Some(3)), ("Retain", 0, None), false),
        ] {
            assert_eq!(
                scales_claims_away(kind, &set(old), &set(new)),
                expected,
                "{old:?} {new:?}"
            );
        }
    }

    #[test]
    fn a_stateful_set_holds_state_only_if_its_claims_go_with_it() {
        let target = target("apps/v1 StatefulSet");
        for (policy, propagation, expected) in [
            ("Delete", PropagationPolicy::Background, true),
            ("Delete", PropagationPolicy::Orphan, false),
            ("Retain", PropagationPolicy::Background, false),
        ] {
            let object = live(
                &target,
                json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": policy}}}),
                &[],
            );
            assert_eq!(holds_state(target.kind, &object, &propagation), expected);
        }
    }
}
