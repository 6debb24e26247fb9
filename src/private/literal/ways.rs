//! How an expression gets into its field, item or entry, and which error it gets if it cannot.
//!
//! Each [`Way`] dereferences to the next, and has a `set` only for the types that it is about. The
//! compiler takes the first `set` that may apply. So a value whose type is still open takes the first
//! way, and is inferred as for a builder; and each mistake gets the one piece of advice that fits it.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ops::Deref;

use crate::types::{ApplyConfiguration, HasApply};
use crate::value::Struct;

/// Where a value goes.
pub trait Slot {
    /// The type that is set.
    type Target;
    /// [`InStruct`], [`InList`] or [`InMap`].
    type Position;
}

pub enum InStruct {}
pub enum InList {}
pub enum InMap {}

/// A slot that takes a `V` as a builder would.
pub trait Takes<V> {
    fn take(self, value: V);
}

/// The `N`th way to put a `V` into the slot `S`.
pub struct Way<const N: u8, S, V>(PhantomData<fn(S, V)>);

/// The first way.
pub fn ways<S, V>(_: &S, _: &V) -> Way<0, S, V> {
    Way(PhantomData)
}

macro_rules! in_this_order {
    ($last:literal) => {};
    ($way:literal $next:literal $($later:literal)*) => {
        impl<S, V> Deref for Way<$way, S, V> {
            type Target = Way<$next, S, V>;

            fn deref(&self) -> &Self::Target {
                &Way(PhantomData)
            }
        }

        in_this_order!($next $($later)*);
    };
}
in_this_order!(0 1 2 3 4 5 6 7 8 9 10);

/// A way that is a mistake. Nothing implements its trait, whose message is the error.
macro_rules! mistake {
    ($way:literal, $name:ident, $message:literal, $label:literal $(, where $($bounds:tt)*)?) => {
        #[diagnostic::on_unimplemented(message = $message, label = $label)]
        pub trait $name<Target> {}

        impl<S: Slot, V> Way<$way, S, V> $(where $($bounds)*)? {
            /// Does not compile.
            pub fn set(&self, _: S, _: V) where V: $name<S::Target> {}
        }
    };
}

impl<S: Takes<V>, V> Way<0, S, V> {
    /// Sets what a builder takes.
    pub fn set(&self, slot: S, value: V) {
        slot.take(value);
    }
}

// `to_apply` leaves out a kind's status and claims all else, which the caller should see.
mistake!(
    1, WholeKind, "a whole kind is not converted to `{Target}` implicitly",
    "call `.to_apply()` if you mean to claim every field that it sets",
    where S::Target: HoldsKind, V: Deref<Target: HasApply>, S: Takes<<V::Target as HasApply>::Apply>
);

impl<S: Takes<F::Apply>, F: HasApply> Way<2, S, &F> {
    /// Sets a reference to a full type.
    pub fn set(&self, slot: S, full: &F) {
        slot.take(full.to_apply());
    }
}

mistake!(
    3, WholeKinds, "whole kinds are not converted to `{Target}` implicitly",
    "call `.to_apply()` on each if you mean to claim every field that it sets",
    where S::Target: HoldsKind, V: IntoIterator<Item: Deref<Target: HasApply>>,
        S: Takes<Vec<<<V::Item as Deref>::Target as HasApply>::Apply>>
);

impl<'a, S: Takes<Vec<F::Apply>>, F: HasApply + 'a, I: IntoIterator<Item = &'a F>> Way<4, S, I> {
    /// Sets a list from references to full types.
    pub fn set(&self, slot: S, items: I) {
        slot.take(items.into_iter().map(F::to_apply).collect());
    }
}

mistake!(
    5, OptionInField, "this field is given an `Option`; write `name?: option`",
    "with a `?` after the field's name, `None` leaves the field unset",
    where S: Slot<Position = InStruct>, V: IsOption
);

mistake!(
    6, OptionInList, "this item is an `Option`; write `?option`",
    "with a `?` before it, `None` adds no item",
    where S: Slot<Position = InList>, V: IsOption
);

mistake!(
    7, OptionInMap, "this entry is given an `Option`; write `\"key\"?: option`",
    "with a `?` after the key, `None` adds no entry",
    where S: Slot<Position = InMap>, V: IsOption
);

mistake!(
    8, OwnedFullType, "`{Self}` is a full type, and `{Target}` is expected",
    "borrow it, or call `.to_apply()`",
    where V: HasApply + HoldsStruct, S: Takes<V::Apply>
);

mistake!(
    9, ListInList, "`{Self}` is not one item of type `{Target}`",
    "write `..items` to add each of its items",
    where S: Slot<Position = InList>, V: IntoIterator
);

mistake!(
    10,
    WrongType,
    "a field of type `{Target}` cannot be set from `{Self}`",
    "this has the wrong type"
);

pub trait IsOption {}

impl<T> IsOption for Option<T> {}
impl<T: IsOption> IsOption for &T {}

/// The apply type of a kind, or a container of one.
pub trait HoldsKind {}

impl<T: ApplyConfiguration> HoldsKind for T {}
impl<T: HoldsKind> HoldsKind for Option<T> {}
impl<T: HoldsKind> HoldsKind for Vec<T> {}
impl<K, V: HoldsKind> HoldsKind for BTreeMap<K, V> {}

/// A struct, or a container of one. An integer literal has no type yet, and must not pass for a full type.
pub trait HoldsStruct {}

impl<T: Struct> HoldsStruct for T {}
impl<T: HoldsStruct> HoldsStruct for Option<T> {}
impl<T: HoldsStruct> HoldsStruct for Vec<T> {}
impl<K, V: HoldsStruct> HoldsStruct for BTreeMap<K, V> {}
