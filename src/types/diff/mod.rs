//! What differs between two configurations or objects.
//!
//! The compare walker finds the changes, at the server's paths. `describe` words each for a person.

mod align;
mod describe;
mod text;

use std::fmt::{self, Display, Formatter};

use serde::Serialize;
use serde_json::Value;

use super::ApplyConfiguration;

use crate::value::{Build, Canonical, Error, Name, Node, Secrecy, Source, View, items};
use crate::walk::{self, Difference, Keying, Shape};

/// The changes from one configuration or object to another. It holds no value or annotation of a Secret.
///
/// `Display` is for a person. It goes into atomic values, shows only the items and fields that
/// differ, and compares text line by line. A program should use [`changes`](Self::changes), or
/// serialize the diff, which gives `{"changes": [{"path": .., "old": .., "new": ..}]}`.
///
/// ```
/// use kube_apply::Diff;
/// use kube_apply::api::core::v1::ConfigMapApply;
///
/// let old = ConfigMapApply::new("settings", "shop").with_data([("mode", "slow")]);
/// let new = old.clone().with_data([("mode", "fast")]);
/// assert_eq!(Diff::between(&old, &new).to_string(), r#"~ .data.mode: "slow" -> "fast""#);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Diff {
    changes: Vec<Change>,
}

/// One change of a [`Diff`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// In the server's syntax, as [`Ownership`](crate::Ownership) takes it. An atomic value changes as a whole.
    pub path: String,
    /// `None` if the value is added. It is then not serialized, since `null` is a value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<Value>,
    /// `None` if the value is removed. It is then not serialized.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<Value>,
    /// Made at once, since `old` and `new` do not show which of a Secret's values differ.
    #[serde(skip)]
    description: String,
}

impl Diff {
    /// Compares two configurations of one kind, with no request.
    pub fn between<A: ApplyConfiguration>(old: &A, new: &A) -> Self {
        Self::of(&old.as_node(), &new.as_node(), new.__kind().schema)
    }

    /// A value that cannot be serialized is a change at its path, with no value on either side.
    pub(crate) fn of<'s>(old: &Node<'_>, new: &Node<'_>, schema: impl Shape<'s>) -> Self {
        let mut changes = Vec::new();
        let root = Guarded {
            schema,
            secrecy: Secrecy::Public,
        };
        let compared = walk::compare(old, new, root, &mut |path, difference, shape| {
            let (sides, keying) = match difference {
                Difference::Values { old, new } => ([old, new].map(json), None),
                Difference::Order { old, new } => ([old, new].map(json), Keying::of(shape)),
                Difference::Duplicates { old, new } => {
                    let lists = [old, new].map(|items| {
                        let items: Vec<_> = items.iter().filter_map(json).collect();
                        (!items.is_empty()).then(|| items.into())
                    });
                    (lists, None)
                }
            };
            changes.push(Change::new(path.to_string(), sides, shape.secrecy, keying));
            Ok(())
        });
        if let Err((path, _)) = compared.map_err(Error::into_parts) {
            changes.push(Change::new(path, [None, None], Secrecy::Public, None));
        }
        Self { changes }
    }

    /// The changes, each at the deepest path that the server has for it.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Whether there is no change.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }
}

impl Change {
    /// `reordered` is the keying of a list of which only the order is meant.
    fn new(
        path: String,
        sides: [Option<Value>; 2],
        secrecy: Secrecy,
        reordered: Option<Keying<'_>>,
    ) -> Self {
        // A map's key can hold a line break.
        let shown_path = text::escaped(&path);
        let borrowed = sides.each_ref().map(Option::as_ref);
        let mut lines = Vec::new();
        match reordered {
            Some(keying) => {
                let [old, new] = borrowed.map(|list| keys(list, &keying));
                describe::order(&shown_path, &old, &new, &mut lines);
            }
            None => describe::values(&shown_path, borrowed, secrecy, &mut lines),
        }
        if lines.is_empty() {
            // The Rust values differ in a way that their JSON does not show.
            lines.push(format!("? {shown_path}"));
        }
        let [old, new] = sides.map(|side| Some(secrecy.redacted(side?)));
        Self {
            path,
            old,
            new,
            description: lines.join("\n"),
        }
    }
}

fn json(node: &Node<'_>) -> Option<Value> {
    let view = node.view().ok().filter(|_| !node.is_absent())?;
    Value::build(&Source::whole(view)).ok()
}

/// The step to each item of a list, in the path syntax.
fn keys(list: Option<&Value>, keying: &Keying<'_>) -> Vec<String> {
    let items = list.map(items).unwrap_or_default().iter();
    let key = |item| Some(keying.key_of(View::of_json(item)).ok()?.to_string());
    items.map(|item| key(item).unwrap_or_default()).collect()
}

impl Display for Diff {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, change) in self.changes.iter().enumerate() {
            write!(f, "{}{change}", if index == 0 { "" } else { "\n" })?;
        }
        Ok(())
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

/// The server's schema, and whether the values here are a Secret's.
#[derive(Clone, Copy)]
struct Guarded<S> {
    schema: S,
    secrecy: Secrecy,
}

impl<'s, S: Shape<'s>> Shape<'s> for Guarded<S> {
    fn of(self, value: &Node<'_>) -> Self {
        let secrecy = value
            .view()
            .map_or(self.secrecy, |view| self.secrecy.of_value(view));
        Self {
            schema: self.schema.of(value),
            secrecy,
        }
    }

    fn divides_objects(self) -> bool {
        // The keys inside a secret value are part of it.
        self.schema.divides_objects() && !matches!(self.secrecy, Secrecy::Hidden)
    }

    fn list_keys(self) -> Option<Vec<&'s str>> {
        // The path of a set's item would spell it out.
        let is_secret = matches!(self.secrecy, Secrecy::Data | Secrecy::Hidden);
        self.schema.list_keys().filter(|_| !is_secret)
    }

    fn key_default(self, name: &str) -> Option<Canonical<'static>> {
        self.schema.key_default(name)
    }

    fn field(self, name: Name<'_>) -> Self {
        Self {
            schema: self.schema.field(name),
            secrecy: self.secrecy.of_entry(name.text),
        }
    }

    fn item(self) -> Self {
        Self {
            schema: self.schema.item(),
            ..self
        }
    }
}
