//! Extraction: the live values of the fields that one manager applied.
//!
//! The rules are stated once, in [`Owned`], for every kind of object and of apply type.
//! `docs/extraction.md` lists them.

mod error;
mod lists;
mod live;
mod objects;
mod owned;
mod peers;
mod top_level;

use std::cell::Cell;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

pub use error::{ExtractError, ExtractErrorKind};
pub use live::Live;
pub(crate) use owned::Owned;

use crate::fields::EntryExt;
use crate::kind::Kind;
use crate::reflect::{Build, Error, Source, View};
use owned::Walk;

/// One extraction: whose fields, of which object.
pub(crate) struct Extraction<'a> {
    pub kind: &'a Kind<'a>,
    pub live: Live<'a>,
    pub metadata: &'a ObjectMeta,
    pub manager: &'a str,
    pub subresource: &'a str,
}

/// The owned fields, without the object's identity.
pub(crate) struct Extracted<T> {
    /// `None` if the manager has no entry.
    pub fields: Option<T>,
    /// Whether applying the fields is known to leave the manager's entry as it is.
    #[cfg_attr(not(feature = "client"), expect(dead_code))]
    pub exact: bool,
}

impl Extraction<'_> {
    pub fn run<T: Build>(&self) -> Result<Extracted<T>, ExtractError> {
        let mut fields = None;
        let exact = self.walk(&mut |source| T::build(source).map(|built| fields = Some(built)))?;
        Ok(Extracted { fields, exact })
    }

    /// Gives the owned fields to `build`, if there are any, and tells whether they are [`Extracted::exact`].
    pub fn walk(&self, build: &mut dyn FnMut(&Source<'_>) -> Result<(), Error>) -> Result<bool, ExtractError> {
        if let Some((api_version, kind)) = self.live.other_type_than(self.kind) {
            return Err(ExtractError::wrong_kind(self, &api_version, &kind));
        }
        let entries = self.metadata.managed_fields.as_deref().unwrap_or_default();
        let mut mine = entries.iter().filter(|entry| entry.is_apply_by(self.manager, self.subresource));
        let Some(entry) = mine.next() else {
            if entries.iter().all(|entry| entry.fields_v1.is_none()) && self.holds_data() {
                return Err(ExtractError::no_managed_fields(self));
            }
            return Ok(true);
        };
        let other_version = entry.api_version.as_deref().filter(|version| *version != self.kind.api_version);
        let failed = |error| ExtractError::of_walk(self, other_version, error);
        if mine.next().is_some() {
            return Err(failed(Error::malformed("the manager has two Apply entries")));
        }

        let walk = Walk {
            kind: self.kind,
            entries,
            entry,
            at_other_version: other_version.is_some(),
            object_is_dynamic: matches!(self.live, Live::Dynamic(_)),
            exact: Cell::new(other_version.is_none()),
        };
        let set = entry.field_set().map_err(failed)?;
        let is_owned = |name: &str| !matches!(set.field(name), Ok(None));
        let root = Owned::root(&walk, set);
        self.live
            .with_view(self.metadata, &is_owned, &mut |view| build(&Source::owned(view, &root)))
            .map_err(failed)?;
        Ok(walk.exact.get())
    }

    /// Whether the object holds more than its identity and what the server writes.
    fn holds_data(&self) -> bool {
        let found = || Err(Error::unknown_field());
        let fail = std::convert::identity;
        let searched = self.live.with_view(self.metadata, &|_| true, &mut |object| {
            object.for_each_entry(fail, &mut |name, _, node| match (name, node.view()?) {
                ("apiVersion" | "kind", _) | (_, View::Null) => Ok(()),
                ("metadata", metadata) => metadata.for_each_entry(fail, &mut |name, place, _| {
                    let server_written = place.is_some_and(|(table, index)| table.fields[index].server_written);
                    if server_written || matches!(name, "name" | "namespace") { Ok(()) } else { found() }
                }),
                // Go writes a built-in kind's `spec: {}` whether or not anybody set it.
                (_, value) if value.is_object() && self.kind.is_built_in() => {
                    value.for_each_entry(fail, &mut |_, _, _| found())
                }
                _ => found(),
            })
        });
        searched.is_err()
    }
}
