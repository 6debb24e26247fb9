//! What an apply type makes of a value at one place in its schema.
//!
//! A JSON schema does not tell which values are read whole or which lists are keyed. The type is asked
//! by having it read a document that holds nothing but that one value.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::schema::{Schema, Table};
use crate::types::merge::AsBuilders;
use crate::value::{AsNode, Build, Error, Node, Source, View, object_of};
use crate::walk::Shape;

/// How serde reports that a struct or an enum lacks a field. Nothing else tells it from a wrong type.
const INCOMPLETE: [&str; 2] = ["missing field ", "data did not match any variant "];

#[derive(Clone)]
pub(super) struct Place {
    /// A field's name, or `None` for a list's item.
    steps: Vec<Option<String>>,
    read: fn(&Value, &[Option<String>]) -> Result<Found, Error>,
}

/// What the type holds at a place.
#[derive(Default)]
struct Found {
    table: Option<&'static Table>,
    keys: Vec<&'static str>,
}

impl Place {
    pub fn root<A: Build + AsNode>() -> Self {
        let read = |json: &Value, steps: &[Option<String>]| {
            let value = A::build(&Source::whole(View::of_json(json)))?;
            Ok(find(&value.as_node(), AsBuilders(Schema::Deduced), steps).unwrap_or_default())
        };
        Self {
            steps: Vec::new(),
            read,
        }
    }

    pub fn below(&self, step: Option<&str>) -> Self {
        let mut below = self.clone();
        below.steps.push(step.map(str::to_owned));
        below
    }

    /// Whether an object here goes through serde, and so cannot be read without its required fields.
    pub fn is_read_whole(&self) -> bool {
        self.fails_on(json!({}), |text| {
            INCOMPLETE.iter().any(|part| text.contains(part))
        })
    }

    /// Whether an int-or-string here holds only 32 bits. A quantity has the same schema, and holds more.
    pub fn holds_32_bits(&self) -> bool {
        self.fails_on(json!(i64::MAX), |text| text.contains("does not fit"))
    }

    /// The table of a struct of Kubernetes' own, or of one that was generated from a CRD.
    pub fn generated_table(&self) -> Option<&'static Table> {
        self.holding(json!({}))
            .ok()?
            .table
            .filter(|table| !table.derived)
    }

    /// The keys by which `merge` matches the items of a list here.
    pub fn list_keys(&self) -> Vec<&'static str> {
        self.holding(json!([])).unwrap_or_default().keys
    }

    /// Whether this may be inside a type that holds itself, where a schema cannot follow and admits anything.
    pub fn may_be_recursive(&self) -> bool {
        let mut tables = HashSet::new();
        (0..=self.steps.len()).any(|depth| {
            let above = Self {
                steps: self.steps[..depth].to_vec(),
                ..*self
            };
            match above.holding(json!({})) {
                Ok(found) => found
                    .table
                    .is_some_and(|table| !tables.insert(std::ptr::from_ref(table))),
                // An enum shows no table.
                Err(error) => error.to_string().contains("one of the variants"),
            }
        })
    }

    fn fails_on(&self, value: Value, is_cause: impl Fn(&str) -> bool) -> bool {
        self.holding(value)
            .is_err_and(|error| is_cause(&error.to_string()))
    }

    fn holding(&self, value: Value) -> Result<Found, Error> {
        // `json!` would copy the inner value at every step.
        let document = self.steps.iter().rfold(value, |inner, step| match step {
            Some(name) => object_of([(name.to_string(), inner)]),
            None => Value::Array(vec![inner]),
        });
        (self.read)(&document, &self.steps)
    }
}

fn find(value: &Node<'_>, shape: AsBuilders, steps: &[Option<String>]) -> Option<Found> {
    let shape = shape.of(value);
    match (steps.split_first(), value.view().ok()?) {
        (None, View::Struct(value)) => Some(Found {
            table: Some(value.table()),
            keys: Vec::new(),
        }),
        (None, _) => Some(Found {
            table: None,
            keys: shape.list_keys()?,
        }),
        (Some((None, rest)), View::List(list)) => find(&list.items().next()?, shape.item(), rest),
        (Some((step, rest)), object) => {
            let mut found = None;
            let visited = object.for_each_entry(|name, entry| {
                if step.as_deref() == Some(name.text) {
                    found = find(entry, shape.field(name), rest);
                }
                Ok(())
            });
            visited.ok().and(found)
        }
    }
}
