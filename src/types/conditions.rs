//! Status conditions.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;

use super::IntoField;
use crate::generated::apimachinery::pkg::apis::meta::v1::ConditionApply;
use crate::value::{ApplyStruct, Build, Error, Fault, Node, Struct, View, encode};

const TRANSITION_TIME: &str = "lastTransitionTime";
const GENERATION: &str = "observedGeneration";
const TEXT_FIELDS: [&str; 4] = ["type", "status", "reason", "message"];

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

    /// What [`put_condition`](Self::put_condition) returns: `()` if the item holds any text in its `type`,
    /// `status`, `reason` and `message`, and `Result<(), ConditionError>` if one of them is an enum or another type.
    type Outcome;

    /// Replaces the condition of the same type, or appends.
    ///
    /// `lastTransitionTime` is kept unless the status changed. If it did, it is the one in
    /// `condition`, or else the present time.
    ///
    /// What the item has no field for is left out.
    ///
    /// # Errors
    ///
    /// A [`ConditionError`] if a field of the item cannot hold its value. The list then stays as it is.
    fn put_condition(&mut self, condition: ConditionApply) -> Self::Outcome;

    /// The condition of this type.
    fn condition(&self, type_: &str) -> Option<&Self::Condition>;

    /// Takes out the condition of this type.
    fn remove_condition(&mut self, type_: &str) -> Option<Self::Condition>;
}

/// A condition has a value that the list's item cannot hold, such as a status that its enum lacks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot put the condition: the field `{field}` of {item} cannot hold {value:?}")]
#[non_exhaustive]
pub struct ConditionError {
    /// The name of the item's type.
    pub item: &'static str,
    /// The field's name on the wire: `type`, `status`, `reason` or `message`.
    pub field: &'static str,
    /// The value that was given.
    pub value: String,
}

/// `()` for an item that holds any condition, and else a `Result`.
pub trait Outcome {
    /// The outcome for an item that also has the fields which `Other` is about.
    type And<Other: Outcome>: Outcome;

    fn of(result: Result<(), ConditionError>) -> Self;
}

impl Outcome for () {
    type And<Other: Outcome> = Other;

    fn of(_: Result<(), ConditionError>) {}
}

impl Outcome for Result<(), ConditionError> {
    type And<Other: Outcome> = Self;

    fn of(result: Self) -> Self {
        result
    }
}

/// Picks an [`Outcome`] by a constant, since a macro sees no types.
pub trait PickOutcome<const HOLDS_ANY_TEXT: bool> {
    type Outcome: Outcome;
}

impl PickOutcome<true> for () {
    type Outcome = ();
}

impl PickOutcome<false> for () {
    type Outcome = Result<(), ConditionError>;
}

/// The `Outcome` for fields that do, or do not, hold any text.
pub type OutcomeIf<const HOLDS_ANY_TEXT: bool> = <() as PickOutcome<HOLDS_ANY_TEXT>>::Outcome;

/// Whether the field that the function picks holds any text.
pub const fn holds_any_text<S, T: Build>(_: fn(&S) -> &Option<T>) -> bool {
    T::IS_TEXT
}

/// An apply struct with a field named `type`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a condition: it has no field `type`")]
pub trait HasTypeField {
    /// Whether setting the field can fail.
    type Outcome: Outcome;
}

/// An apply struct with a field named `status`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a condition: it has no field `status`")]
pub trait HasStatusField {
    /// Whether setting the field can fail.
    type Outcome: Outcome;
}

mod sealed {
    pub trait Sealed {}
    impl<T: super::HasTypeField + super::HasStatusField> Sealed for Vec<T> {}
}

impl<T: ApplyStruct + Default + HasTypeField + HasStatusField> Conditions for Vec<T> {
    type Condition = T;
    type Outcome = <<T as HasTypeField>::Outcome as Outcome>::And<<T as HasStatusField>::Outcome>;

    fn put_condition(&mut self, condition: ConditionApply) -> Self::Outcome {
        let position = position_of(self, condition.type_.as_deref());
        let previous = position.map(|position| &self[position] as &dyn Struct);
        let mut item = T::default();
        Outcome::of(
            fill(&mut item, condition, previous).map(|()| match position {
                Some(position) => self[position] = item,
                None => self.push(item),
            }),
        )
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

/// Fails if the item cannot hold the condition's text.
fn fill(
    item: &mut dyn ApplyStruct,
    mut condition: ConditionApply,
    previous: Option<&dyn Struct>,
) -> Result<(), ConditionError> {
    condition.last_transition_time = condition.last_transition_time.or_else(now);
    let given = View::Struct(&condition);
    for field in TEXT_FIELDS {
        if let Ok(View::Str(text)) = given.get(field).view() {
            set_text(item, field, text)?;
        }
    }
    let kept_time = previous
        .filter(|previous| has_text(*previous, "status", condition.status.as_deref()))
        .map(|previous| View::Struct(previous).get(TRANSITION_TIME))
        .filter(|since| since.view().is_ok_and(|since| !since.is_unset()));
    let time = kept_time.unwrap_or_else(|| given.get(TRANSITION_TIME));
    for (name, value) in [(TRANSITION_TIME, time), (GENERATION, given.get(GENERATION))] {
        // A struct need not have these, and a field of another type is not what Kubernetes means by the name.
        if !value.is_absent() {
            let _ = copy(item, name, &value);
        }
    }
    Ok(())
}

fn set_text(
    item: &mut dyn ApplyStruct,
    field: &'static str,
    text: &str,
) -> Result<(), ConditionError> {
    match item
        .fill_declared(field, View::Str(text))
        .map_err(Error::into_parts)
    {
        // An enum with `#[serde(other)]` takes any text, and holds another.
        Ok(()) if has_text(item, field, Some(text)) => Ok(()),
        Err((_, Fault::UnknownField)) if matches!(field, "reason" | "message") => Ok(()),
        _ => Err(ConditionError {
            item: item.table().name,
            field,
            value: text.to_owned(),
        }),
    }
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
