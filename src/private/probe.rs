//! Lets the derive report once that a field's type has no apply type.
//!
//! Each use of such a type in the expansion would be an error of its own. So the expansion uses a
//! stand-in for it, and only [`require_apply_type`] names the type itself.

use std::marker::PhantomData;

use serde_json::Value;

use crate::types::HasApply;

/// `Probe::<T>::HAS_APPLY` tells whether `T` has an apply type.
pub struct Probe<T>(PhantomData<T>);

impl<T: HasApply> Probe<T> {
    /// The compiler prefers this to the constant of [`LacksApply`].
    pub const HAS_APPLY: bool = true;
}

/// The answer of a [`Probe`] for any other type.
pub trait LacksApply {
    /// See [`Probe`].
    const HAS_APPLY: bool = false;
}

impl<T> LacksApply for Probe<T> {}

/// A field's type, with the answer of its [`Probe`].
pub struct Probed<T, const HAS_APPLY: bool>(PhantomData<T>);

/// What the expansion uses for a field of type `T`.
pub trait FieldType {
    /// `T`.
    type Declared;
    /// `T`, or the stand-in.
    type Usable: HasApply;

    /// The field, or a stand-in that no program that compiles can see.
    fn usable(field: &Self::Declared) -> &Self::Usable;
}

impl<T: HasApply> FieldType for Probed<T, true> {
    type Declared = T;
    type Usable = T;

    #[inline]
    fn usable(field: &T) -> &T {
        field
    }
}

impl<T> FieldType for Probed<T, false> {
    type Declared = T;
    type Usable = Value;

    fn usable(_: &T) -> &Value {
        &Value::Null
    }
}

/// Does not compile unless `T` has an apply type.
pub const fn require_apply_type<T: HasApply>() {}
