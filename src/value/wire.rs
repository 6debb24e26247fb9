//! Newtypes of scalars, whose own serde may write something else than the scalar that they hold.
//!
//! The apply type holds the bare scalar. So the field that holds it converts on the way to the wire and back.

use serde::ser::Error as _;
use serde_json::Value;

use super::held::Held;
use super::{Build, Error, Node, Source, View};

/// From the JSON of what a newtype holds to the JSON of the newtype, or the other way.
pub type Convert = fn(&Value) -> Result<Value, Error>;

/// How the scalars in a field are written and read.
#[derive(Clone, Copy)]
pub struct Wire {
    /// How many lists and maps stand around each scalar.
    depth: usize,
    write: Option<Convert>,
    read: Option<Convert>,
}

impl Wire {
    /// That of a newtype. Where it has no conversion, that of its content holds.
    pub fn of_newtype(
        write: Option<Convert>,
        read: Option<Convert>,
        content: Option<Self>,
    ) -> Option<Self> {
        if write.is_none() && read.is_none() {
            return content;
        }
        Some(Self {
            depth: 0,
            write: write.or_else(|| content?.write),
            read: read.or_else(|| content?.read),
        })
    }

    /// That of a list or a map of such values.
    pub(crate) fn in_container(self) -> Self {
        Self {
            depth: self.depth + 1,
            ..self
        }
    }

    pub(super) fn element(self) -> Option<Self> {
        Some(Self {
            depth: self.depth.checked_sub(1)?,
            ..self
        })
    }

    /// A field of an apply type, as it is sent.
    #[inline]
    pub fn write(wire: Option<Self>, field: Node<'_>) -> Node<'_> {
        match wire {
            Some(Self {
                depth,
                write: Some(write),
                ..
            }) if !field.is_absent() => written(&field, depth, write),
            _ => field,
        }
    }

    /// Gives `take` what a field of an apply type holds for `source`.
    #[inline]
    pub fn read<T>(
        wire: Option<Self>,
        source: &Source<'_>,
        take: impl FnOnce(&Source<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match wire {
            Some(Self {
                depth,
                read: Some(read),
                ..
            }) => take(&Source::whole(View::of_json(&converted(
                source, depth, read,
            )?))),
            _ => take(source),
        }
    }
}

fn written(field: &Node<'_>, depth: usize, write: Convert) -> Node<'static> {
    match field
        .view()
        .and_then(|view| converted(&Source::whole(view), depth, write))
    {
        Ok(json) if depth > 0 => Held::Rewritten(json).into(),
        json => Node::encoded(json.map_err(serde_json::Error::custom)),
    }
}

fn converted(source: &Source<'_>, depth: usize, convert: Convert) -> Result<Value, Error> {
    match (source.view, depth.checked_sub(1)) {
        (View::Absent | View::Null, _) => Ok(Value::Null),
        // A scalar has no parts, even if it is written as an object.
        (view, None) => convert(&Value::build(&Source::whole(view))?),
        (View::List(_), Some(below)) => {
            let mut items = Vec::new();
            source
                .items(&mut |item| converted(item, below, convert).map(|item| items.push(item)))?;
            Ok(items.into())
        }
        (View::Struct(_) | View::Object(_), Some(below)) => {
            let mut entries = serde_json::Map::new();
            source.entries(&mut |name, value| {
                entries.insert(name.text.to_owned(), converted(value, below, convert)?);
                Ok(())
            })?;
            Ok(entries.into())
        }
        // The field reports the wrong type.
        _ => Value::build(source),
    }
}
