//! Lets the derive ask whether a struct holds any condition, so that `put_condition` cannot fail.

use serde_json::Value;

use super::probe::Probe;
use crate::types::conditions::{HasStatusField, HasTypeField};

/// A full type of which every string is a value.
pub trait AnyText {}

impl AnyText for String {}
impl AnyText for Value {}
impl<T: AnyText> AnyText for Option<T> {}
impl<T: AnyText> AnyText for Box<T> {}

/// A derived apply struct that may have a `type`, `status`, `reason` or `message`.
pub trait ConditionText {
    /// Whether one of those cannot hold every string.
    const REFUSES_TEXT: bool;
}

impl<T: ConditionText> ConditionText for Box<T> {
    const REFUSES_TEXT: bool = T::REFUSES_TEXT;
}

// The compiler prefers these constants to those of `OtherType`.
impl<T: AnyText> Probe<T> {
    /// Whether every string is a value of the type.
    pub const IS_TEXT: bool = true;
}

impl<T: ConditionText> Probe<T> {
    /// See [`ConditionText`].
    pub const REFUSES_TEXT: bool = T::REFUSES_TEXT;
}

impl<T: HasTypeField<Outcome = ()> + HasStatusField<Outcome = ()>> Probe<T> {
    /// Whether the type holds any condition.
    pub const IS_PLAIN_CONDITION: bool = true;
}

/// The answers of a [`Probe`] for any other type.
pub trait OtherType {
    /// See [`Probe`].
    const IS_TEXT: bool = false;
    /// See [`Probe`].
    const REFUSES_TEXT: bool = false;
    /// See [`Probe`].
    const IS_PLAIN_CONDITION: bool = false;
}

impl<T> OtherType for Probe<T> {}
