//! Reading all that the schema of a `Partial` lets the server store.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde_json::Value;

use super::place::Place;
use crate::value::{AsNode, Build, Error, Fault, List, Part, Source, Take, TakeEntry, View};

/// The ends of the errors for a wrong JSON type, which a schema refuses as far as it reaches.
const TYPE_NAMES: [&str; 6] = [
    "a boolean",
    "an integer",
    "a number",
    "a string",
    "an object",
    "a list",
];

/// The value, and the path of each part that it could not hold.
pub(super) fn build<T: Build + AsNode>(json: &Value) -> Result<(T, Vec<String>), Error> {
    let passed_over = &RefCell::default();
    let whole = WhatFits {
        at: At::Root(&Place::root::<T>()),
        passed_over,
    };
    let value = T::build(&Source::part(View::of_json(json), &whole))?;
    Ok((value, passed_over.take().into_iter().collect()))
}

/// Selects every entry that the type has a place for.
struct WhatFits<'a> {
    at: At<'a>,
    passed_over: &'a RefCell<BTreeSet<String>>,
}

enum At<'a> {
    Root(&'a Place),
    Field(&'a At<'a>, &'a str),
    Item(&'a At<'a>, usize),
}

impl Part for WhatFits<'_> {
    fn entries(&self, object: View<'_>, take: &mut TakeEntry<'_>) -> Result<(), Error> {
        Source::whole(object).entries(&mut |name, value| {
            self.offer(At::Field(&self.at, name.text), value.view, &mut |value| {
                take(name, value)
            })
        })
    }

    fn items(&self, list: &dyn List, take: &mut Take<'_>) -> Result<(), Error> {
        let mut count = 0;
        Source::whole(View::List(list)).items(&mut |item| {
            count += 1;
            self.offer(At::Item(&self.at, count - 1), item.view, take)
        })
    }

    fn item_count(&self) -> usize {
        0
    }
}

impl WhatFits<'_> {
    fn offer(&self, at: At<'_>, value: View<'_>, take: &mut Take<'_>) -> Result<(), Error> {
        let below = WhatFits {
            at,
            passed_over: self.passed_over,
        };
        let Err(error) = take(&Source::part(value, &below)) else {
            return Ok(());
        };
        let is_wrong_type = |text: &str| {
            text.rsplit_once(", found ")
                .is_some_and(|(_, found)| TYPE_NAMES.contains(&found))
        };
        match error.into_parts() {
            (path, Fault::Message(text))
                if is_wrong_type(&text) && !below.at.place().may_be_recursive() =>
            {
                Err(Error::message(text).under(path))
            }
            _ => {
                self.passed_over.borrow_mut().insert(below.at.path());
                Ok(())
            }
        }
    }
}

impl At<'_> {
    fn path(&self) -> String {
        match self {
            Self::Root(_) => String::new(),
            Self::Field(above, name) => format!("{}.{name}", above.path()),
            Self::Item(above, index) => format!("{}[{index}]", above.path()),
        }
    }

    fn place(&self) -> Place {
        match self {
            Self::Root(root) => (*root).clone(),
            Self::Field(above, name) => above.place().below(Some(name)),
            Self::Item(above, _) => above.place().below(None),
        }
    }
}
