//! Status conditions.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;

use super::IntoField;
use crate::generated::apimachinery::pkg::apis::meta::v1::ConditionApply;

/// Keeps a list of conditions settled: setting the same condition again changes nothing.
///
/// ```
/// use kube_apply::apimachinery::pkg::apis::meta::v1::ConditionApply;
/// use kube_apply::prelude::*;
///
/// let mut conditions = Vec::new();
/// conditions.set_condition(ConditionApply::new("Ready", true, "Deployed"));
/// let before = conditions.clone();
/// conditions.set_condition(ConditionApply::new("Ready", true, "Deployed"));
/// assert_eq!(conditions, before);
/// ```
pub trait SetCondition: sealed::Sealed {
    /// Replaces the condition of the same type, or appends.
    ///
    /// `lastTransitionTime` is kept unless the status changed. If it did, it is the one in
    /// `condition`, or else the present time.
    fn set_condition(&mut self, condition: ConditionApply);
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for Vec<super::ConditionApply> {}
}

impl SetCondition for Vec<ConditionApply> {
    fn set_condition(&mut self, mut condition: ConditionApply) {
        let previous = self
            .iter_mut()
            .find(|previous| previous.type_ == condition.type_);
        let unchanged = previous
            .as_ref()
            .filter(|previous| previous.status == condition.status);
        let kept = unchanged.and_then(|previous| previous.last_transition_time.clone());
        condition.last_transition_time = kept.or(condition.last_transition_time).or_else(now);
        match previous {
            Some(previous) => *previous = condition,
            None => self.push(condition),
        }
    }
}

/// In whole seconds, as the time will be once it has been to the server and back.
fn now() -> Option<Time> {
    Timestamp::from_second(Timestamp::now().as_second())
        .ok()
        .map(Time)
}

impl ConditionApply {
    /// A condition that is `"True"` or `"False"`, with the empty message that schemas require.
    pub fn new(
        type_: impl IntoField<String>,
        status: bool,
        reason: impl IntoField<String>,
    ) -> Self {
        let status = if status { "True" } else { "False" };
        Self::default()
            .with_type(type_)
            .with_status(status)
            .with_reason(reason)
            .with_message("")
    }
}
