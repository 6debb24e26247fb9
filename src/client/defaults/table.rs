//! The defaults that depend on another field.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use serde_json::Value;

use crate::client::error::ApplyError;
use crate::client::request::{Body, Target};
use crate::fields::PathSet;
use crate::value::is_empty_container;
use crate::walk::remove_sent;

pub(crate) struct Defaulted {
    group: &'static str,
    kind: &'static str,
    path: &'static [&'static str],
    /// Tells from the object that the default no longer fits. `None` where the server refuses that.
    is_outdated: Option<fn(&Value) -> bool>,
}

const TABLE: [Defaulted; 3] = [
    Defaulted {
        group: "apps",
        kind: "Deployment",
        path: &["spec", "strategy", "rollingUpdate"],
        is_outdated: None,
    },
    Defaulted {
        group: "apps",
        kind: "StatefulSet",
        path: &["spec", "updateStrategy", "rollingUpdate"],
        is_outdated: None,
    },
    Defaulted {
        group: "networking.k8s.io",
        kind: "NetworkPolicy",
        path: &["spec", "policyTypes"],
        is_outdated: Some(|policy| {
            let has_rules = policy["spec"]["egress"].get(0).is_some();
            let types = policy["spec"]["policyTypes"].as_array();
            types.is_some_and(|types| types.contains(&"Egress".into()) != has_rules)
        }),
    },
];

impl Defaulted {
    pub fn of(target: &Target<'_>) -> Option<&'static Self> {
        let mut rows = TABLE.iter().filter(|_| target.subresource.is_empty());
        rows.find(|row| target.kind.is(row.group, row.kind))
    }

    pub fn path(&self) -> PathSet {
        PathSet::of_fields(self.path)
    }

    pub(super) fn parent(&self) -> PathSet {
        PathSet::of_fields(&self.path[..self.path.len() - 1])
    }

    pub fn can_be_outdated(&self) -> bool {
        self.is_outdated.is_some()
    }

    pub fn is_outdated(&self, object: &Value) -> bool {
        self.is_outdated
            .is_some_and(|is_outdated| is_outdated(object))
    }

    pub(super) fn is_only_cause(&self, refusal: &ApplyError) -> bool {
        let field = self.path.join(".");
        matches!(refusal, ApplyError::Invalid { causes, .. } if causes.iter().all(|cause| cause.field == field))
    }

    /// Whether the object has the value, and neither the body nor any manager wants it.
    ///
    /// A call that was cut short may have left the bare path in our entry, which is then extracted as `{}`.
    pub fn is_unwanted(
        &self,
        target: &Target<'_>,
        body: &Body,
        object: &Value,
        entries: &[ManagedFieldsEntry],
    ) -> Result<bool, ApplyError> {
        let owned = target.owned(entries)?;
        let (owned, sent) = (owned.at(self.path), self.value_in(&body.0));
        Ok(!entries.is_empty()
            && !self.value_in(object).is_null()
            && (sent.is_null() || (is_empty_container(sent) && owned.is_member()))
            && !owned.has_children()
            && target.owned_by_others(entries)?.at(self.path).is_empty())
    }

    pub fn remove_from(&self, target: &Target<'_>, object: &mut Value) {
        remove_sent(object, &self.path(), target.kind.schema);
    }

    fn value_in<'v>(&self, object: &'v Value) -> &'v Value {
        self.path.iter().fold(object, |value, name| &value[name])
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{body, live, target};
    use crate::fields::entries;

    #[test]
    fn only_a_default_that_nobody_wants_may_go() {
        let target = target("apps/v1 Deployment");
        let strategy = |update: Value| json!({"spec": {"strategy": {"rollingUpdate": update}}});
        let owning = |update: Value| json!({"f:spec": {"f:strategy": {"f:rollingUpdate": update}}});
        let unrelated = json!({"f:spec": {"f:paused": {}}});
        for (sent, entry, expected) in [
            (json!({}), Some(("me", "Apply", unrelated.clone())), true),
            (json!({}), None, false),
            (strategy(json!({})), Some(("me", "Apply", unrelated)), false),
            (
                strategy(json!({})),
                Some(("me", "Apply", owning(json!({})))),
                true,
            ),
            (json!({}), Some(("me", "Update", owning(json!({})))), false),
            (
                json!({}),
                Some(("other", "Apply", owning(json!({"f:maxSurge": {}})))),
                false,
            ),
        ] {
            let object = live(&target, strategy(json!({"maxSurge": 1})), entry.as_slice());
            let row = Defaulted::of(&target).unwrap();
            let found = row.is_unwanted(
                &target,
                &body(&target, &sent),
                &json!(object),
                entries(&object.metadata),
            );
            assert_eq!(found.unwrap(), expected, "{sent} {entry:?}");
        }
    }
}
