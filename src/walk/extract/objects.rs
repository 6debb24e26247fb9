//! The owned entries of a struct or a map.

use super::Owned;
use super::peers::EntryPlace;
use crate::fields::{Element, FieldSet, field_name};
use crate::schema::{FieldPlace, SERVICE_ACCOUNT, Schema, Table, TypeOrigin};
use crate::value::{Canonical, Entry, Error, Name, Node, Source, TakeEntry, View};

impl Owned<'_> {
    /// Gives each owned entry of `object` to `take`, and then the keys that identify it in its list.
    pub(super) fn owned_entries(
        &self,
        object: View<'_>,
        take: &mut TakeEntry<'_>,
    ) -> Result<(), Error> {
        let mut is_empty = true;
        let mut owned_keys = 0;
        let mut finder = object.finder();
        for child in self.set.children() {
            let (key, set) = child?;
            let Some(name) = field_name(key) else {
                Element::parse(key)?;
                return Err(Error::malformed(format_args!(
                    "the list key {key:?} stands among fields"
                )));
            };
            if self.only_repeats_service_account(object, name) {
                continue;
            }
            is_empty &= !self
                .entry(finder.find(name), name, set, take)
                .map_err(|error| error.in_field(name))?;
            if owned_keys < self.keys.len() && self.keys.contains(&name) {
                owned_keys += 1;
            }
        }
        if owned_keys < self.keys.len() {
            self.unowned_keys(object, is_empty, take)?;
        }
        Ok(())
    }

    /// Whether this field is the copy of `serviceAccountName` that the client adds to each body.
    #[inline]
    fn only_repeats_service_account(&self, object: View<'_>, name: &str) -> bool {
        let [main, copy] = SERVICE_ACCOUNT;
        if (name != main && name != copy)
            || !self.walk.kind.is_built_in()
            || self.table().is_none_or(|table| table.field(copy).is_none())
        {
            return false;
        }
        let is_owned = |name| matches!(self.set.field(name), Ok(Some(_)));
        let is_set = !object.get(main).is_absent();
        // An apply would add the copy to the entry.
        self.walk.inexact_if(|| is_set && !is_owned(copy));
        name == copy && is_set && is_owned(main) && object.get(main).same_as(&object.get(copy))
    }

    /// Tells whether there was a value to give.
    #[inline]
    fn entry(
        &self,
        entry: Option<Entry<'_>>,
        name: &str,
        set: FieldSet<'_>,
        take: &mut TakeEntry<'_>,
    ) -> Result<bool, Error> {
        let place = entry
            .as_ref()
            .and_then(|entry| entry.place)
            .or_else(|| self.place_in_schema(name));
        // Most owned fields are known scalars with one name, to which no other rule applies.
        if let Some(Entry {
            node: Node::Borrowed(view),
            ..
        }) = entry
            && view.is_scalar()
            && set.is_leaf()
            && place.map_or(self.table().is_none(), |(table, index)| {
                table.fields[index].aliases.is_empty()
            })
        {
            return take(Name { text: name, place }, &Source::whole(view)).map(|()| true);
        }
        self.entry_by_rules(entry, Name { text: name, place }, set, take)
    }

    // Kept apart, so that the loop over scalars stays small.
    #[inline(never)]
    fn entry_by_rules(
        &self,
        entry: Option<Entry<'_>>,
        Name { text: name, place }: Name<'_>,
        set: FieldSet<'_>,
        take: &mut TakeEntry<'_>,
    ) -> Result<bool, Error> {
        let is_present = entry.as_ref().is_some_and(|entry| !entry.node.is_absent());
        let schema = match (place, &entry) {
            (Some((table, index)), _) => Some(table.schema_of(&table.fields[index], self.schema)),
            _ if self.walk.kind.origin == TypeOrigin::Dynamic => Some(self.schema.element()),
            (None, Some(_)) => self.schema_of_undeclared(),
            (None, None) => None,
        };
        let Some(schema) = schema else {
            set.validate()?;
            return self.walk.unknown_path(is_present).map(|()| false);
        };
        let Some(entry) = entry.filter(|_| is_present) else {
            // The server moves a Secret's `stringData` into `data`.
            if !(self.place.is_root() && name == "stringData" && self.walk.kind.is("", "Secret")) {
                let in_metadata = self.in_metadata || (self.place.is_root() && name == "metadata");
                let is_map = matches!(self.schema, Schema::Map(_))
                    || (place.is_none()
                        && self.walk.kind.origin == TypeOrigin::Derived
                        && !matches!(self.schema, Schema::Struct(_)));
                Self {
                    in_metadata,
                    ..*self
                }
                .check_not_slimmed(is_map, set, schema)?;
            }
            return self.walk.absent_path(set, schema).map(|()| false);
        };

        let text = place.map_or(name, |(table, index)| table.fields[index].name);
        // An apply would record the field under its main name, and without a marker.
        self.walk
            .inexact_if(|| text != name || (place.is_some() && set.has_self_marker()));
        let in_metadata = self.in_metadata || (self.place.is_root() && name == "metadata");
        let field = EntryPlace {
            parent: self.place,
            name,
        };
        let owned = Owned {
            walk: self.walk,
            set,
            schema,
            place: &field,
            keys: &[],
            in_metadata,
        };
        owned
            .select(&entry.node, &mut |value| take(Name { text, place }, value))
            .map(|()| true)
    }

    pub(super) fn table(&self) -> Option<&'static Table> {
        match self.schema {
            Schema::Struct(table) => Some(table),
            _ => None,
        }
    }

    fn place_in_schema(&self, name: &str) -> Option<FieldPlace> {
        let table = self.table()?;
        Some((table, table.position(name)?))
    }

    /// The schema of an entry that no field describes, if the apply type can hold one.
    fn schema_of_undeclared(&self) -> Option<Schema> {
        let Some(table) = self.table() else {
            return Some(self.schema.element());
        };
        table.schema_of_undeclared(self.schema)
    }

    /// An item needs its keys even when nobody owns them. Those that the server would default are
    /// left out, so as not to claim them, unless that leaves `{}`, which the server deletes.
    #[inline(never)]
    fn unowned_keys(
        &self,
        item: View<'_>,
        is_empty: bool,
        take: &mut TakeEntry<'_>,
    ) -> Result<(), Error> {
        let mut keys = Vec::new();
        for &text in self.keys {
            if let (None, Some(entry)) = (self.set.field(text)?, item.entry(text))
                && !entry.node.is_absent()
            {
                // A derived type's default is in its CRD, unless somebody wrote that by hand.
                let derived = entry
                    .place
                    .map(|(table, _)| table)
                    .filter(|table| table.derived);
                let table = self
                    .table()
                    .or(derived.filter(|_| !matches!(self.schema, Schema::Unknown)));
                let default = table.and_then(|table| table.field(text)?.default_value());
                let is_default = default.as_ref().and_then(Canonical::of_json)
                    == Some(Canonical::of_node(&entry.node)?);
                keys.push((text, entry, is_default));
            }
        }
        let needs_defaults = is_empty && keys.iter().all(|(_, _, is_default)| *is_default);
        for (text, entry, is_default) in keys {
            if needs_defaults || !is_default {
                self.walk.inexact();
                take(
                    Name {
                        text,
                        place: entry.place,
                    },
                    &Source::whole(entry.node.view()?),
                )?;
            }
        }
        Ok(())
    }
}
