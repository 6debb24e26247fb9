//! A value to copy from, together with how much of it to copy.

use super::{Error, List, View};
use crate::schema::{FieldPlace, Table};

/// What [`Build`](super::Build) makes a value from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub(crate) view: View<'a>,
    selection: Selection<'a>,
}

#[derive(Clone, Copy)]
enum Selection<'a> {
    Whole,
    /// All of a copy, in which a `null` is a value wherever the type can hold one.
    Exact,
    /// All but what the server writes.
    Writable,
    Part(&'a dyn Part),
}

/// Receives a value, or an item of a list.
pub(crate) type Take<'a> = dyn FnMut(&Source<'_>) -> Result<(), Error> + 'a;
/// Receives an entry of an object.
pub(crate) type TakeEntry<'a> = dyn FnMut(Name<'_>, &Source<'_>) -> Result<(), Error> + 'a;

/// A walker's choice of what a container holds.
pub(crate) trait Part {
    fn entries(&self, object: View<'_>, take: &mut TakeEntry<'_>) -> Result<(), Error>;
    fn items(&self, list: &dyn List, take: &mut Take<'_>) -> Result<(), Error>;
    /// How many items to make room for.
    fn item_count(&self) -> usize;
}

/// The name of an entry. Its place saves a second look-up when both sides share a table.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub(crate) text: &'a str,
    pub(crate) place: Option<FieldPlace>,
}

impl<'a> From<&'a str> for Name<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, place: None }
    }
}

impl Name<'_> {
    #[inline]
    pub(crate) fn position_in(self, table: &'static Table) -> Option<usize> {
        match self.place {
            Some((known, index)) if std::ptr::eq(known, table) => Some(index),
            _ => table.position(self.text),
        }
    }

    #[inline]
    pub(crate) fn is_server_written(self) -> bool {
        self.place
            .is_some_and(|(table, index)| table.fields[index].server_written)
    }
}

impl<'a> Source<'a> {
    pub(crate) fn whole(view: View<'a>) -> Self {
        Self {
            view,
            selection: Selection::Whole,
        }
    }

    pub(crate) fn exact(view: View<'a>) -> Self {
        Self {
            view,
            selection: Selection::Exact,
        }
    }

    #[inline]
    pub(super) fn is_exact_null(&self) -> bool {
        matches!((self.selection, self.view), (Selection::Exact, View::Null))
    }

    pub(crate) fn writable(view: View<'a>) -> Self {
        Self {
            view,
            selection: Selection::Writable,
        }
    }

    pub(crate) fn part(view: View<'a>, part: &'a dyn Part) -> Self {
        Self {
            view,
            selection: Selection::Part(part),
        }
    }

    /// Whether the value is `null`.
    pub fn is_unset(&self) -> bool {
        self.view.is_unset()
    }

    /// Whether some of the value may be left out.
    pub(crate) fn is_partial(&self) -> bool {
        matches!(self.selection, Selection::Part(_))
    }

    /// Gives each selected entry of an object to `take`.
    pub(crate) fn entries(&self, take: &mut TakeEntry<'_>) -> Result<(), Error> {
        match self.selection {
            Selection::Part(part) if self.view.is_object() => part.entries(self.view, take),
            _ => self
                .all_entries(|name, value| take(name, value).map(|()| true))
                .map(drop),
        }
    }

    /// Gives each selected item of a list to `take`.
    pub(crate) fn items(&self, take: &mut Take<'_>) -> Result<(), Error> {
        match (self.selection, self.view) {
            (Selection::Part(part), View::List(list)) => part.items(list, take),
            _ => self.all_items(|item| take(item).map(|()| true)).map(drop),
        }
    }

    /// Whether `test` holds for each selected entry of an object. Its first `false` is its last call.
    ///
    /// A [`Part`] still lists the remaining entries, though nothing below them. That costs little, and
    /// spares each extraction a check for each entry.
    pub(crate) fn all_entries(
        &self,
        mut test: impl FnMut(Name<'_>, &Source<'_>) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        if !self.view.is_object() {
            return Err(Error::expected("an object", self.view));
        }
        if let Selection::Part(part) = self.selection {
            let mut holds = true;
            part.entries(self.view, &mut |name, value| {
                holds = holds && test(name, value)?;
                Ok(())
            })?;
            return Ok(holds);
        }
        let skips_server_written = matches!(self.selection, Selection::Writable);
        self.view.all_entries(|name, node| {
            if skips_server_written && name.is_server_written() {
                return Ok(true);
            }
            node.view()
                .and_then(|view| test(name, &Source { view, ..*self }))
                .map_err(|error| error.in_field(name.text))
        })
    }

    /// Like [`Self::all_entries`], for the selected items of a list.
    pub(crate) fn all_items(
        &self,
        mut test: impl FnMut(&Source<'_>) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        let View::List(list) = self.view else {
            return Err(Error::expected("a list", self.view));
        };
        if let Selection::Part(part) = self.selection {
            let mut holds = true;
            part.items(list, &mut |item| {
                holds = holds && test(item)?;
                Ok(())
            })?;
            return Ok(holds);
        }
        let mut tested = 0;
        let mut holds = Ok(true);
        list.all(&mut |node| {
            tested += 1;
            holds = node.view().and_then(|view| test(&Source { view, ..*self }));
            matches!(holds, Ok(true))
        });
        holds.map_err(|error| error.under(format_args!("[{}]", tested - 1)))
    }

    /// How many items to make room for.
    pub(crate) fn item_count(&self) -> usize {
        match (self.selection, self.view) {
            (Selection::Part(part), _) => part.item_count(),
            (_, View::List(list)) => list.count(),
            _ => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    struct Everything;

    impl Part for Everything {
        fn entries(&self, object: View<'_>, take: &mut TakeEntry<'_>) -> Result<(), Error> {
            Source::whole(object).entries(take)
        }

        fn items(&self, list: &dyn List, take: &mut Take<'_>) -> Result<(), Error> {
            Source::whole(View::List(list)).items(take)
        }

        fn item_count(&self) -> usize {
            0
        }
    }

    #[test]
    fn a_false_or_an_error_is_the_last_call_of_a_test() {
        for (json, expected, expected_calls) in [
            (json!([true, true]), Ok(true), 2),
            (json!([true, false, 1]), Ok(false), 2),
            (json!([true, 1, false]), Err("[1]: no flag"), 2),
            (json!({"a": true, "b": true}), Ok(true), 2),
            (json!({"a": false, "b": 1}), Ok(false), 1),
            (json!({"a": 1, "b": false}), Err(".a: no flag"), 1),
        ] {
            let view = View::of_json(&json);
            for source in [Source::whole(view), Source::part(view, &Everything)] {
                let mut calls = 0;
                let mut test = |value: &Source<'_>| {
                    calls += 1;
                    match value.view {
                        View::Bool(flag) => Ok(flag),
                        _ => Err(Error::message("no flag")),
                    }
                };
                let answer = match view {
                    View::List(_) => source.all_items(test),
                    _ => source.all_entries(|_, value| test(value)),
                };
                assert_eq!(
                    (answer.map_err(|error| error.to_string()), calls),
                    (expected.map_err(str::to_owned), expected_calls),
                    "{json}"
                );
            }
        }
    }
}
