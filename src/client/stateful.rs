//! The objects whose deletion destroys data that no configuration can bring back.

use kube::api::PropagationPolicy;
use kube::core::DynamicObject;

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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{live, target};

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
