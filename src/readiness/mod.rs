//! Whether an object has reached the state that its spec asks for.

mod conditions;
#[cfg(test)]
mod fixtures;
mod observed;
mod pod;
mod rules;
mod verdict;
mod workloads;

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use kube::Resource;
use kube::core::{ApiResource, DynamicObject};
use serde::Serialize;

use crate::generated::apimachinery::pkg::apis::meta::v1::ConditionApply;
use crate::schema::names::cut_to;
use crate::schema::{Kind, ObjectId};
use crate::types::IntoField;
use crate::value::recode;
use observed::Observed;
use verdict::{Verdict, waiting};

/// How many messages `Display` spells out.
const MESSAGES_SHOWN: usize = 5;

/// The server refuses a condition with a longer message.
const MAX_MESSAGE_BYTES: usize = 32_768;

/// Whether objects have reached the state that their specs ask for, and what they wait for if not.
///
/// It depends on the objects alone, with no request and no clock.
///
/// ```
/// use k8s_openapi::api::batch::v1::Job;
/// use kube_apply::{Readiness, ReadyState};
///
/// let mut job = Job::default();
/// job.metadata.name = Some("migrate".into());
///
/// let readiness = Readiness::of(&job);
/// assert_eq!(readiness.state(), ReadyState::InProgress);
/// assert_eq!(readiness.to_string(), "Job migrate has not completed");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Readiness {
    state: ReadyState,
    /// Sorted, so that the order in which objects were judged changes no condition.
    messages: BTreeSet<String>,
}

/// The verdict of a [`Readiness`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReadyState {
    /// The object is as its spec asks.
    Ready,
    /// It is not there yet.
    InProgress,
    /// Its controller reports that it is stuck. It may still recover.
    Failed,
    /// It is being deleted.
    Terminating,
}

impl Readiness {
    /// Judges an object by the rule for its kind.
    ///
    /// A kind with no rule of its own goes by `observedGeneration`, the conditions `Stalled` and
    /// `Reconciling`, and the first that it has of `Ready`, `Available` and `Programmed`. An object does
    /// not tell whether a status is to come, so a custom resource that has none yet is ready; use
    /// [`of_condition`](Self::of_condition) to wait for one.
    ///
    /// An object that names no kind is in progress; use [`of_dynamic`](Self::of_dynamic) for it.
    pub fn of<K: Resource + Serialize>(object: &K) -> Self {
        Self::by_rule(object, None, rules::judge)
    }

    /// Like [`of`](Self::of), for an object that may lack `apiVersion` and `kind`. The server leaves
    /// those out of the items of a built-in kind's list.
    pub fn of_dynamic(object: &DynamicObject, resource: &ApiResource) -> Self {
        Self::by_rule(
            object,
            Some((&resource.group, &resource.kind)),
            rules::judge,
        )
    }

    /// Judges an object by its condition of this type, whatever its kind.
    ///
    /// The object is ready if the condition is `"True"`, unless the status or the condition has an
    /// `observedGeneration` that is not the object's generation. It is terminating if it is being deleted,
    /// and otherwise in progress, also if the condition is missing.
    ///
    /// ```
    /// use k8s_openapi::api::core::v1::Pod;
    /// use kube_apply::Readiness;
    ///
    /// let mut pod = Pod::default();
    /// pod.metadata.name = Some("web".into());
    ///
    /// let readiness = Readiness::of_condition(&pod, "PodScheduled");
    /// assert_eq!(readiness.to_string(), "Pod web waits for the condition PodScheduled");
    /// ```
    pub fn of_condition<K: Resource + Serialize>(object: &K, type_: &str) -> Self {
        Self::by_rule(object, None, |object, _| conditions::one(object, type_))
    }

    /// Like [`of`](Self::of), but a kind that shows its readiness in a printer column must have a status.
    pub(crate) fn of_child<K: Resource + Serialize>(object: &K, kind: &Kind<'_>) -> Self {
        let group_and_kind = (kind.group_version().0, &*kind.kind);
        Self::by_rule(object, Some(group_and_kind), |object, group_and_kind| {
            if kind.has_readiness_column && !object.has_status() {
                waiting("has no status yet")
            } else {
                rules::judge(object, group_and_kind)
            }
        })
    }

    /// `kind` is the group and the kind. Without it `rule` gets those that the object names, if any.
    fn by_rule<K: Resource + Serialize>(
        object: &K,
        kind: Option<(&str, &str)>,
        rule: impl FnOnce(Observed<'_>, Option<(&str, &str)>) -> Verdict,
    ) -> Self {
        let metadata = object.meta();
        let json = recode(object);
        let observed = json.as_ref().map(|json| Observed::new(json, metadata));
        let kind = kind.or_else(|| observed.ok()?.group_and_kind());
        let verdict = match observed {
            Ok(observed) if observed.is_terminating() => verdict::terminating(),
            Ok(observed) => rule(observed, kind),
            Err(_) => waiting("cannot be serialized"),
        };
        let (group, kind) = kind.unwrap_or(("", "object"));
        let id = ObjectId::new(
            group,
            kind,
            metadata.namespace.as_deref(),
            metadata.name.as_deref(),
        );
        Self::new(verdict.state, format!("{id} {}", verdict.predicate))
    }

    /// The outcome of a rule of your own. Keep times out of `message`, or each condition will differ.
    pub fn new(state: ReadyState, message: impl Into<String>) -> Self {
        Self {
            state,
            messages: BTreeSet::from([message.into()]),
        }
    }

    /// The first of failed, terminating, in progress and ready that any part has, with the messages
    /// of those parts. It is ready if there are none, and their order makes no difference.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self {
            state: ReadyState::Ready,
            messages: BTreeSet::new(),
        };
        for part in parts {
            if part.state == all.state {
                all.messages.extend(part.messages);
            } else if part.state.severity() > all.state.severity() {
                all = part;
            }
        }
        all
    }

    /// The verdict.
    pub fn state(&self) -> ReadyState {
        self.state
    }

    /// Whether the state is [`ReadyState::Ready`].
    pub fn is_ready(&self) -> bool {
        self.state == ReadyState::Ready
    }

    /// Whether the state is [`ReadyState::Failed`].
    pub fn is_failed(&self) -> bool {
        self.state == ReadyState::Failed
    }

    /// A condition that is `"True"` when ready. Its reason is the state's name, and its message this
    /// value's `Display`. [`put_condition`](crate::Conditions::put_condition) gives it its time.
    pub fn to_condition(&self, type_: impl IntoField<String>) -> ConditionApply {
        let mut message = self.to_string();
        message.truncate(cut_to(&message, MAX_MESSAGE_BYTES).len());
        ConditionApply::new(type_, self.is_ready(), self.state.name()).with_message(message)
    }
}

impl Display for Readiness {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut messages = self.messages.iter();
        let Some(first) = messages.next() else {
            return f.write_str("nothing to wait for");
        };
        f.write_str(first)?;
        for message in messages.by_ref().take(MESSAGES_SHOWN - 1) {
            write!(f, "; {message}")?;
        }
        match messages.len() {
            0 => Ok(()),
            more => write!(f, "; and {more} more"),
        }
    }
}

impl ReadyState {
    fn severity(self) -> u8 {
        match self {
            Self::Ready => 0,
            Self::InProgress => 1,
            Self::Terminating => 2,
            Self::Failed => 3,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Ready => "Ready",
            Self::InProgress => "InProgress",
            Self::Failed => "Failed",
            Self::Terminating => "Terminating",
        }
    }
}

impl Display for ReadyState {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::fixtures::{object, told};
    use super::*;

    #[test]
    fn a_child_with_a_readiness_column_waits_for_a_status_that_holds_something() {
        let resource = ApiResource::from_gvk(&kube::core::GroupVersionKind::gvk(
            "example.com",
            "v1",
            "Widget",
        ));
        let plain = Kind::dynamic(&resource, false);
        let with_column = Kind {
            has_readiness_column: true,
            ..plain.clone()
        };
        let waits = "InProgress: has no status yet";
        for (status, expected) in [
            (json!(null), waits),
            (json!({}), waits),
            (json!({"conditions": []}), waits),
            (
                json!({"phase": "", "url": null, "atProvider": {"zones": [{}]}}),
                waits,
            ),
            (json!({"phase": "Running"}), "Ready: is ready"),
            (json!({"replicas": 0}), "Ready: is ready"),
            (
                json!({"conditions": [{"type": "Ready", "status": "False"}]}),
                "InProgress: is not ready",
            ),
        ] {
            let widget = object("example.com/v1", "Widget", &status);
            assert_eq!(
                told(&Readiness::of_child(&widget, &with_column)),
                expected,
                "{status}"
            );
            assert_eq!(
                Readiness::of_child(&widget, &plain),
                Readiness::of(&widget),
                "{status}"
            );
        }
    }

    #[test]
    fn an_object_that_is_being_deleted_is_terminating_by_any_rule() {
        let status = json!({"conditions": [{"type": "Synced", "status": "True"}]});
        let mut widget = object("example.com/v1", "Widget", &status);
        widget.metadata.deletion_timestamp =
            serde_json::from_value(json!("2026-01-01T00:00:00Z")).unwrap();
        assert_eq!(
            Readiness::of_condition(&widget, "Synced").state(),
            ReadyState::Terminating
        );

        widget.data = json!({});
        let kind = Kind::of_typed(&k8s_openapi::api::core::v1::ConfigMap::default())
            .with_readiness_column();
        assert_eq!(
            Readiness::of_child(&widget, &kind).state(),
            ReadyState::Terminating
        );
    }
}
