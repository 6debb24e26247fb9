//! The position of an extraction in the object, and the rule for each value: in part, or whole.

use std::cell::Cell;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;

use super::Fidelity;
use super::peers::Place;
use crate::fields::{Element, EntryExt, FieldSet, field_name, is_item_key};
use crate::schema::Schema;
use crate::schema::{Kind, TypeOrigin};
use crate::value::{Error, Fault, List, Node, Part, Source, Take, TakeEntry, View};

/// What holds for a whole extraction.
pub(super) struct Walk<'a> {
    pub kind: &'a Kind<'a>,
    pub entries: &'a [ManagedFieldsEntry],
    /// The entry being extracted.
    pub entry: &'a ManagedFieldsEntry,
    /// The entry's paths are spelled in another `apiVersion` than the object.
    pub at_other_version: bool,
    pub object_is_dynamic: bool,
    pub may_be_slimmed: bool,
    pub fidelity: Cell<Fidelity>,
}

impl Walk<'_> {
    /// Notes that applying the result may change the manager's own entry.
    pub fn inexact(&self) {
        self.fidelity
            .set(self.fidelity.get().min(Fidelity::Inexact));
    }

    pub fn inexact_if(&self, condition: impl FnOnce() -> bool) {
        if self.fidelity.get() == Fidelity::Exact && condition() {
            self.inexact();
        }
    }

    /// An owned path that the apply type has no field for.
    pub fn unknown_path(&self, object_has_it: bool) -> Result<(), Error> {
        self.fidelity.set(Fidelity::Partial);
        let nothing_to_lose = self.object_is_dynamic && !object_has_it;
        let dropped_by_author = self.kind.origin == TypeOrigin::Derived;
        if !self.at_other_version && (nothing_to_lose || dropped_by_author) {
            Ok(())
        } else {
            Err(Error::unknown_field())
        }
    }

    /// An owned path that the object lacks. It is left out, never invented.
    pub fn absent_path(&self, set: FieldSet<'_>, schema: Schema) -> Result<(), Error> {
        self.fidelity.set(Fidelity::Partial);
        set.validate()?;
        match self.kind.origin {
            _ if !self.at_other_version => Ok(()),
            // The value may live on at another path of this version.
            TypeOrigin::Dynamic => Err(Fault::MissingAtThisVersion.into()),
            _ => check_known(set, schema),
        }
    }
}

/// Checks that the apply type knows each path of a set for which the object has no value.
fn check_known(set: FieldSet<'_>, schema: Schema) -> Result<(), Error> {
    set.children().try_for_each(|child| {
        let (key, child) = child?;
        let element = Element::parse(key)?;
        let below = match (schema, &element) {
            (Schema::Struct(table), Element::Field(name)) => table
                .field(name)
                .map(|field| table.schema_of(field, schema)),
            (Schema::Map(_) | Schema::Keyed(..) | Schema::Set | Schema::Atomic, _) => {
                Some(schema.element())
            }
            _ => None,
        };
        below
            .ok_or_else(Error::unknown_field)
            .and_then(|below| check_known(child, below))
            .map_err(|error| error.under(element))
    })
}

/// The part of one value that the manager owns.
#[derive(Clone, Copy)]
pub(crate) struct Owned<'a> {
    pub(super) walk: &'a Walk<'a>,
    pub(super) set: FieldSet<'a>,
    pub(super) schema: Schema,
    pub(super) place: &'a dyn Place,
    /// If the value is an item of a keyed list, the fields that identify it.
    pub(super) keys: &'a [&'a str],
    /// The value is part of the object's metadata, which is the same at every `apiVersion`.
    pub(super) in_metadata: bool,
}

impl Part for Owned<'_> {
    fn entries(&self, object: View<'_>, take: &mut TakeEntry<'_>) -> Result<(), Error> {
        self.owned_entries(object, take)
    }

    fn items(&self, list: &dyn List, take: &mut Take<'_>) -> Result<(), Error> {
        self.owned_items(list, take)
    }

    fn item_count(&self) -> usize {
        self.set.len()
    }
}

impl Owned<'_> {
    /// Fails if an owned child that the object lacks shows that the object is a slimmed copy.
    ///
    /// The server leaves out zeros, but it stores each map entry and list item. `is_entry` says that
    /// the child is one; otherwise it may hold one.
    pub(super) fn check_not_slimmed(
        &self,
        is_entry: bool,
        set: FieldSet<'_>,
        schema: Schema,
    ) -> Result<(), Error> {
        let walk = self.walk;
        // An entry of a subresource owns what was sent beside that, though the server did not store it.
        let is_stored = match walk.entry.subresource() {
            "" => true,
            "status" => !self.in_metadata,
            _ => false,
        };
        if walk.may_be_slimmed
            && is_stored
            && !walk.at_other_version
            && ((is_entry && set.is_member()) || holds_entry(set, schema))
        {
            return Err(Fault::MissingFromCopy.into());
        }
        Ok(())
    }
}

/// An entry can keep its claim to a zero in an item that is gone, so only the item's own path counts.
/// With no schema any part does: only a built-in kind leaves out a struct that has owned fields.
fn holds_entry(set: FieldSet<'_>, schema: Schema) -> bool {
    set.children().flatten().any(|(key, child)| match schema {
        Schema::Struct(table) => {
            let field = field_name(key).and_then(|name| table.field(name));
            field.is_some_and(|field| holds_entry(child, table.schema_of(field, schema)))
        }
        Schema::Map(_) | Schema::Keyed(..) | Schema::Set => child.is_member(),
        Schema::Deduced | Schema::Unknown => true,
        Schema::Atomic => false,
    })
}

impl<'a> Owned<'a> {
    pub(super) fn root(walk: &'a Walk<'a>, set: FieldSet<'a>) -> Self {
        Self {
            walk,
            set,
            schema: walk.kind.schema,
            place: walk,
            keys: &[],
            in_metadata: false,
        }
    }

    /// Gives `take` the part of a live value that this position selects.
    #[inline]
    pub(super) fn select(mut self, node: &Node<'_>, take: &mut Take<'_>) -> Result<(), Error> {
        let view = node.view()?;
        self.schema = node.schema(self.schema);
        if self.is_granular(view)? {
            take(&Source::part(view, &self))
        } else {
            take(&Source::whole(view))
        }
    }

    #[inline]
    fn is_granular(&self, view: View<'_>) -> Result<bool, Error> {
        let can_be_granular = match (view, self.schema) {
            (View::Struct(_) | View::Object(_), schema) => !matches!(schema, Schema::Atomic),
            (View::List(_), schema) => {
                matches!(schema, Schema::Keyed(..) | Schema::Set | Schema::Unknown)
            }
            _ => false,
        };
        let Some(key) = self.set.first_key() else {
            return if can_be_granular {
                self.is_granular_with_nothing_below(view)
            } else {
                Ok(false)
            };
        };
        let fits_value = match view {
            View::List(_) => is_item_key(key),
            _ => view.is_object() && field_name(key).is_some(),
        };
        if fits_value && can_be_granular {
            return Ok(true);
        }
        self.check_taken_whole(view, key, fits_value)?;
        Ok(false)
    }

    /// The entry divides a value that cannot be divided so. `key` is that of its first child.
    #[cold]
    fn check_taken_whole(&self, view: View<'_>, key: &str, fits_value: bool) -> Result<(), Error> {
        self.walk.inexact();
        self.set.validate()?;
        if fits_value {
            return Ok(());
        }
        let element = Element::parse(key)?;
        let checked = match (view, self.walk.kind.origin) {
            (View::Null, _) | (_, TypeOrigin::Dynamic) => {
                self.walk.absent_path(self.set, self.schema)
            }
            _ => self.walk.unknown_path(false),
        };
        checked.map_err(|error| error.under(element))
    }

    /// `"f:x": {}` is all of an atomic value, and none of a granular one.
    fn is_granular_with_nothing_below(&self, view: View<'_>) -> Result<bool, Error> {
        // What is granular at this version may have been atomic at the entry's.
        let schema_decides = self.in_metadata || !self.walk.at_other_version;
        if schema_decides && !matches!(self.schema, Schema::Unknown) {
            return Ok(true);
        }
        self.is_divided_by_peers(view)
    }

    #[cold]
    fn is_divided_by_peers(&self, view: View<'_>) -> Result<bool, Error> {
        let peers = self.place.peers()?;
        let divided = peers
            .iter()
            .any(|peer| peer.at_object_version && peer.set.has_children());
        // Whole is the safe guess: claiming a default is harmless, and wiping a value is not.
        if !divided && view.is_object() && view.has_children() {
            self.walk.inexact();
        }
        Ok(divided)
    }
}
