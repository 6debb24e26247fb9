//! Reading all that the schema of a `Partial` lets the server store.

use serde_json::Value;

use crate::value::{Build, Error, Fault, List, Part, Source, Take, TakeEntry, View};

/// How serde reports that a struct or an untagged enum lacks a field. Nothing else tells it from a wrong type.
const INCOMPLETE: [&str; 2] = ["missing field ", "data did not match any variant "];

pub(super) fn build<T: Build>(json: &Value) -> Result<T, Error> {
    T::build(&Source::part(View::of_json(json), &WhatFits))
}

/// Selects every entry that the type has a place for.
struct WhatFits;

impl Part for WhatFits {
    fn entries(&self, object: View<'_>, take: &mut TakeEntry<'_>) -> Result<(), Error> {
        Source::whole(object).entries(&mut |name, value| {
            take(name, &Source::part(value.view, self)).or_else(pass_over)
        })
    }

    fn items(&self, list: &dyn List, take: &mut Take<'_>) -> Result<(), Error> {
        Source::whole(View::List(list))
            .items(&mut |item| take(&Source::part(item.view, self)).or_else(pass_over))
    }

    fn item_count(&self) -> usize {
        0
    }
}

fn pass_over(error: Error) -> Result<(), Error> {
    match error.into_parts() {
        (_, Fault::UnknownField) => Ok(()),
        (_, Fault::Message(text)) if INCOMPLETE.iter().any(|start| text.starts_with(start)) => {
            Ok(())
        }
        (path, fault) => Err(Error::from(fault).under(path)),
    }
}
