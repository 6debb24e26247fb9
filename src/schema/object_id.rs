//! The name of an object in errors and reports.

use std::fmt::{self, Debug, Display, Formatter};
use std::sync::Arc;

/// Names an object by its group, kind, namespace and name. It is the same at every version of a kind.
///
/// `Display` and `Debug` give `Secret shop/web`. With no name it stands for the kind's objects as a
/// whole, and gives `Secret in shop` or `Secret`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(Arc<Parts>); // One word, so that errors stay small.

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Parts {
    group: Box<str>,
    kind: Box<str>,
    namespace: Option<Box<str>>,
    name: Option<Box<str>>,
}

impl ObjectId {
    pub(crate) fn new(
        group: &str,
        kind: &str,
        namespace: Option<&str>,
        name: Option<&str>,
    ) -> Self {
        Self(Arc::new(Parts {
            group: group.into(),
            kind: kind.into(),
            namespace: namespace.map(Box::from),
            name: name.map(Box::from),
        }))
    }

    /// The API group, which is `""` for the core group.
    pub fn group(&self) -> &str {
        &self.0.group
    }

    /// The kind, such as `Deployment`.
    pub fn kind(&self) -> &str {
        &self.0.kind
    }

    /// `None` for a cluster-scoped object, and for an owner, since its reference names no namespace.
    pub fn namespace(&self) -> Option<&str> {
        self.0.namespace.as_deref()
    }

    /// `None` for a list, a watch or discovery.
    pub fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }
}

impl Display for ObjectId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kind = self.kind();
        f.pad(&match (self.namespace(), self.name()) {
            (Some(namespace), Some(name)) => format!("{kind} {namespace}/{name}"),
            (None, Some(name)) => format!("{kind} {name}"),
            (Some(namespace), None) => format!("{kind} in {namespace}"),
            (None, None) => kind.to_owned(),
        })
    }
}

impl Debug for ObjectId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
