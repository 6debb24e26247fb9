//! Status conditions.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;

use super::IntoField;
use crate::generated::apimachinery::pkg::apis::meta::v1::ConditionApply;
use crate::value::{ApplyStruct, Error, Node, Struct, View, encode};

const TRANSITION_TIME: &str = "lastTransitionTime";

/// Keeps a list of conditions settled: putting the same condition again changes nothing.
///
/// It is on a `Vec` of any apply struct that has the fields `type` and `status`, be it built in,
/// derived or generated.
///
/// ```
/// use kube_apply::api::core::v1::PodStatusApply;
/// use kube_apply::apimachinery::pkg::apis::meta::v1::ConditionApply;
/// use kube_apply::prelude::*;
///
/// let mut status = PodStatusApply::default();
/// let conditions = status.conditions_mut();
/// conditions.put_condition(ConditionApply::new("example.com/Warm", true, "CacheFilled"));
///
/// let warm = conditions.condition("example.com/Warm").unwrap();
/// assert_eq!(warm.status.as_deref(), Some("True"));
/// assert!(warm.last_transition_time.is_some());
/// ```
pub trait Conditions: sealed::Sealed {
    /// The list's item.
    type Condition;

    /// Replaces the condition of the same type, or appends.
    ///
    /// `lastTransitionTime` is kept unless the status changed. If it did, it is the one in
    /// `condition`, or else the present time.
    ///
    /// What the item has no field for is left out. If its `type` or `status` is an enum that lacks
    /// the value, the list stays as it is.
    fn put_condition(&mut self, condition: ConditionApply);

    /// The condition of this type.
    fn condition(&self, type_: &str) -> Option<&Self::Condition>;

    /// Takes out the condition of this type.
    fn remove_condition(&mut self, type_: &str) -> Option<Self::Condition>;
}

/// An apply struct with a field named `type`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a condition: it has no field `type`")]
pub trait HasTypeField {}

/// An apply struct with a field named `status`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a condition: it has no field `status`")]
pub trait HasStatusField {}

mod sealed {
    pub trait Sealed {}
    impl<T: super::HasTypeField + super::HasStatusField> Sealed for Vec<T> {}
}

impl<T: ApplyStruct + Default + HasTypeField + HasStatusField> Conditions for Vec<T> {
    type Condition = T;

    fn put_condition(&mut self, condition: ConditionApply) {
        let position = position_of(self, condition.type_.as_deref());
        let previous = position.map(|position| &self[position] as &dyn Struct);
        let mut item = T::default();
        if fill(&mut item, condition, previous).is_err() {
            return;
        }
        match position {
            Some(position) => self[position] = item,
            None => self.push(item),
        }
    }

    fn condition(&self, type_: &str) -> Option<&T> {
        position_of(self, Some(type_)).map(|position| &self[position])
    }

    fn remove_condition(&mut self, type_: &str) -> Option<T> {
        let removed = self.remove(position_of(self, Some(type_))?);
        self.retain(|item| !has_text(item, "type", Some(type_)));
        Some(removed)
    }
}

fn position_of(items: &[impl Struct], type_: Option<&str>) -> Option<usize> {
    items.iter().position(|item| has_text(item, "type", type_))
}

fn has_text(item: &dyn Struct, name: &str, expected: Option<&str>) -> bool {
    match View::Struct(item).get(name).view() {
        Ok(View::Str(text)) => expected == Some(text),
        _ => expected.is_none(),
    }
}

/// Fails if the item cannot hold the condition's type or status.
fn fill(
    item: &mut dyn ApplyStruct,
    mut condition: ConditionApply,
    previous: Option<&dyn Struct>,
) -> Result<(), Error> {
    condition.last_transition_time = condition.last_transition_time.or_else(now);
    View::Struct(&condition).for_each_entry(|name, value| match copy(item, name.text, value) {
        Err(error) if matches!(name.text, "type" | "status") => Err(error),
        _ => Ok(()),
    })?;
    if let Some(previous) = previous
        && has_text(previous, "status", condition.status.as_deref())
        && let since = View::Struct(previous).get(TRANSITION_TIME)
        && !since.view()?.is_unset()
    {
        copy(item, TRANSITION_TIME, &since)?;
    }
    Ok(())
}

fn copy(item: &mut dyn ApplyStruct, name: &str, value: &Node<'_>) -> Result<(), Error> {
    let value = value.view()?;
    item.fill_declared(name, value).or_else(|_| {
        // A generated struct holds a time as a string.
        let json = encode(&value).map_err(Error::message)?;
        item.fill_declared(name, View::of_json(&json))
    })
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
