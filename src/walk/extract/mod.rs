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
mod spelled;
mod top_level;

use std::cell::Cell;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

pub use error::{ExtractError, ExtractErrorKind};
pub use live::Live;

use crate::fields::EntryExt;
use crate::schema::Kind;
use crate::value::{Build, Error, Name, Node, Source, Take, View};
use owned::{Owned, Walk};

/// How well an extraction stands for the manager's entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fidelity {
    /// The entry owns something that the object, or its Rust type, lacks.
    Partial,
    /// Applying it may change the entry.
    Inexact,
    /// Applying it is known to leave the entry as it is.
    Exact,
}

#[cfg(feature = "client")]
impl Fidelity {
    pub fn is_exact(self) -> bool {
        self == Self::Exact
    }

    pub fn is_partial(self) -> bool {
        self == Self::Partial
    }
}

/// One extraction: whose fields, of which object.
pub(crate) struct Extraction<'a> {
    pub kind: &'a Kind<'a>,
    pub live: Live<'a>,
    pub metadata: &'a ObjectMeta,
    pub manager: &'a str,
    pub subresource: &'a str,
    /// The object may be a copy that a cache has slimmed down, and nothing else would find that out.
    pub may_be_slimmed: bool,
}

impl Extraction<'_> {
    /// The owned fields, without the object's identity.
    pub fn run<T: Build + Default>(&self) -> Result<T, ExtractError> {
        let mut fields = T::default();
        self.walk(&mut |source| T::build(source).map(|built| fields = built))?;
        Ok(fields)
    }

    /// Like [`Self::walk`], and tells how well the fields stand for the manager's entry.
    #[cfg(feature = "client")]
    pub fn walk_checked(&self, take: &mut Take<'_>) -> Result<Fidelity, ExtractError> {
        self.walk_from(Fidelity::Exact, take)
    }

    /// Gives the owned fields to `take`, if the manager has an entry.
    pub fn walk(&self, take: &mut Take<'_>) -> Result<(), ExtractError> {
        self.walk_from(Fidelity::Partial, take).map(drop)
    }

    /// The result is no better than `best`. Starting lower saves the checks.
    fn walk_from(&self, best: Fidelity, take: &mut Take<'_>) -> Result<Fidelity, ExtractError> {
        if let Some((api_version, kind)) = self.live.other_type_than(self.kind) {
            return Err(ExtractError::wrong_kind(self, &api_version, &kind));
        }
        let entries = self.metadata.managed_fields.as_deref().unwrap_or_default();
        let mut mine = entries
            .iter()
            .filter(|entry| entry.is_apply_by(self.manager, self.subresource));
        let Some(entry) = mine.next() else {
            if entries.iter().all(|entry| entry.fields_v1.is_none()) && self.holds_data() {
                return Err(ExtractError::no_managed_fields(self));
            }
            return Ok(best);
        };
        let other_version = entry
            .api_version
            .as_deref()
            .filter(|version| *version != self.kind.api_version);
        let failed = |error| ExtractError::of_walk(self, other_version, error);
        if mine.next().is_some() {
            return Err(failed(Error::malformed(
                "the manager has two Apply entries",
            )));
        }

        let walk = Walk {
            kind: self.kind,
            entries,
            entry,
            at_other_version: other_version.is_some(),
            object_is_dynamic: matches!(self.live, Live::Dynamic(_)),
            may_be_slimmed: self.may_be_slimmed,
            fidelity: Cell::new(best),
        };
        walk.inexact_if(|| other_version.is_some());
        let set = entry.field_set().map_err(failed)?;
        let is_owned = |name: &str| !matches!(set.field(name), Ok(None));
        let root = Owned::root(&walk, set);
        self.live
            .with_view(self.metadata, &is_owned, &mut |view| {
                take(&Source::part(view, &root))
            })
            .map_err(failed)?;
        Ok(walk.fidelity.get())
    }

    /// Whether the object holds more than its identity and what the server writes, or cannot be read.
    fn holds_data(&self) -> bool {
        let is_data = |name: Name<'_>, node: &Node<'_>| match (name.text, node.view()?) {
            ("apiVersion" | "kind", _) | (_, View::Null) => Ok(false),
            ("metadata", metadata) => metadata.any_entry(|name, _| {
                Ok(!name.is_server_written() && !matches!(name.text, "name" | "namespace"))
            }),
            // Go writes a built-in kind's `spec: {}` whether or not anybody set it.
            (_, value) if value.is_object() && self.kind.is_built_in() => Ok(value.has_children()),
            _ => Ok(true),
        };
        self.live
            .with_view(self.metadata, &|_| true, &mut |object| {
                object.any_entry(is_data)
            })
            .unwrap_or(true)
    }
}
