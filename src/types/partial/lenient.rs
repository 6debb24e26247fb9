//! Reading all that the schema of a `Partial` lets the server store.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde_json::Value;

use crate::value::{Build, Error, Fault, List, Part, Source, Take, TakeEntry, View};

/// The ends of the errors for a wrong JSON type, which no schema admits.
const TYPE_NAMES: [&str; 6] = [
    "a boolean",
    "an integer",
    "a number",
    "a string",
    "an object",
    "a list",
];

/// The value, and the path of each part that it could not hold.
pub(super) fn build<T: Build>(json: &Value) -> Result<(T, Vec<String>), Error> {
    let passed_over = &RefCell::default();
    let value = T::build(&Source::part(
        View::of_json(json),
        &WhatFits {
            path: String::new(),
            passed_over,
        },
    ))?;
    Ok((value, passed_over.take().into_iter().collect()))
}

/// Selects every entry that the type has a place for.
struct WhatFits<'a> {
    path: String,
    passed_over: &'a RefCell<BTreeSet<String>>,
}

impl Part for WhatFits<'_> {
    fn entries(&self, object: View<'_>, take: &mut TakeEntry<'_>) -> Result<(), Error> {
        Source::whole(object).entries(&mut |name, value| {
            self.offer(
                format!("{}.{}", self.path, name.text),
                value.view,
                &mut |value| take(name, value),
            )
        })
    }

    fn items(&self, list: &dyn List, take: &mut Take<'_>) -> Result<(), Error> {
        let mut count = 0;
        Source::whole(View::List(list)).items(&mut |item| {
            count += 1;
            self.offer(format!("{}[{}]", self.path, count - 1), item.view, take)
        })
    }

    fn item_count(&self) -> usize {
        0
    }
}

impl WhatFits<'_> {
    fn offer(&self, path: String, value: View<'_>, take: &mut Take<'_>) -> Result<(), Error> {
        let below = WhatFits { path, ..*self };
        let Err(error) = take(&Source::part(value, &below)) else {
            return Ok(());
        };
        match error.into_parts() {
            (path, Fault::Message(text))
                if text
                    .rsplit_once(", found ")
                    .is_some_and(|(_, found)| TYPE_NAMES.contains(&found)) =>
            {
                Err(Error::message(text).under(path))
            }
            _ => {
                self.passed_over.borrow_mut().insert(below.path);
                Ok(())
            }
        }
    }
}
