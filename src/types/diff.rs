//! What differs between two configurations or objects.

use std::fmt::{self, Display, Formatter};

use serde_json::Value;

use super::ApplyConfiguration;

use crate::value::{Build, Canonical, Error, Name, Node, Secrecy, Source};
use crate::walk::{self, Difference, Shape};

/// The changes from one configuration or object to another. It holds no value of a Secret.
///
/// `Display` gives a line to each change.
///
/// ```
/// use kube_apply::Diff;
/// use kube_apply::api::core::v1::ConfigMapApply;
///
/// let old = ConfigMapApply::new("settings", "shop").with_data([("mode", "slow")]);
/// let new = old.clone().with_data([("mode", "fast")]);
/// assert_eq!(Diff::between(&old, &new).to_string(), r#"~ .data.mode: "slow" -> "fast""#);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    changes: Vec<Change>,
}

/// One change of a [`Diff`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// In the server's syntax, as [`Ownership`](crate::Ownership) takes it. An atomic value changes as a whole.
    pub path: String,
    /// `None` if the value is added.
    pub old: Option<Value>,
    /// `None` if the value is removed.
    pub new: Option<Value>,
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
        let compared = walk::compare(
            old,
            new,
            root,
            &mut |path, difference, Guarded { secrecy, .. }| {
                let [old, new] = match difference {
                    Difference::Values { old, new } | Difference::Order { old, new } => {
                        [old, new].map(|side| shown(side, secrecy))
                    }
                    Difference::Duplicates { old, new } => [old, new].map(|items| {
                        let items: Vec<_> = items
                            .iter()
                            .filter_map(|item| shown(item, secrecy))
                            .collect();
                        (!items.is_empty()).then(|| items.into())
                    }),
                };
                changes.push(Change {
                    path: path.to_string(),
                    old,
                    new,
                });
                Ok(())
            },
        );
        if let Err((path, _)) = compared.map_err(Error::into_parts) {
            changes.push(Change {
                path,
                old: None,
                new: None,
            });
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

fn shown(node: &Node<'_>, secrecy: Secrecy) -> Option<Value> {
    let view = node.view().ok().filter(|_| !node.is_absent())?;
    let mut json = Value::build(&Source::whole(view)).ok()?;
    secrecy.redact(&mut json);
    Some(json)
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
        // A map's key can hold a line break.
        let path = self.path.replace('\n', "\\n").replace('\r', "\\r");
        match (&self.old, &self.new) {
            (Some(old), Some(new)) => write!(f, "~ {path}: {old} -> {new}"),
            (None, Some(new)) => write!(f, "+ {path}: {new}"),
            (Some(old), None) => write!(f, "- {path}: {old}"),
            (None, None) => write!(f, "? {path}"),
        }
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
            .map_or(self.secrecy, |view| self.secrecy.of_object(view));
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
        self.schema.list_keys()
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
