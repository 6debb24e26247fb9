//! Who owns which field of an object.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::Resource;

use super::path::{self, PathError};
use super::{EntryExt, ManagedFieldsError, entries};

/// The owners of each field of an object, read from its `managedFields`.
///
/// `Display` prints them as a table.
///
/// ```
/// # use k8s_openapi::api::apps::v1::Deployment;
/// # fn show(deployment: &Deployment) -> Result<(), Box<dyn std::error::Error>> {
/// let ownership = kube_apply::Ownership::of(deployment)?;
/// for owner in ownership.owners(r#".spec.template.spec.containers[name="web"].image"#)? {
///     println!("{} owns the image", owner.manager);
/// }
/// println!("{ownership}");
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ownership {
    by_path: BTreeMap<String, Vec<Owner>>,
}

/// One entry of `managedFields`. The server treats each as a manager of its own, even under one name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Owner {
    /// The field manager's name.
    pub manager: String,
    /// How it wrote.
    pub operation: Operation,
    /// The subresource it wrote through, if any.
    pub subresource: Option<String>,
}

/// How a manager wrote its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// By server-side apply.
    Apply,
    /// By a create, an update or any other patch.
    Update,
}

impl Owner {
    pub(crate) fn of(entry: &ManagedFieldsEntry) -> Self {
        Self {
            manager: entry.manager().to_owned(),
            operation: if entry.is_apply() {
                Operation::Apply
            } else {
                Operation::Update
            },
            subresource: entry.subresource.clone().filter(|name| !name.is_empty()),
        }
    }
}

impl Ownership {
    /// Reads the object's `managedFields`. If it has none, no field has an owner.
    ///
    /// # Errors
    ///
    /// If an entry is malformed, or nested deeper than 128 levels.
    pub fn of(object: &impl Resource) -> Result<Self, ManagedFieldsError> {
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        for entry in entries(object.meta()) {
            let owner = Owner::of(entry);
            for path in entry.paths()?.paths() {
                by_path.entry(path).or_default().push(owner.clone());
            }
        }
        Ok(Self { by_path })
    }

    /// The owners of exactly this path, spelled as in the server's conflict messages.
    ///
    /// An atomic value is owned at its own path only: ask for `.spec.selector`, not for a label in it.
    ///
    /// # Errors
    ///
    /// If the path is not in that syntax, or is nested deeper than 128 levels.
    pub fn owners(&self, path: &str) -> Result<&[Owner], PathError> {
        // The text as given comes first, since a map key may look like a selector.
        let owners = match self.by_path.get(path) {
            Some(owners) => Some(owners),
            None => self.by_path.get(&path::canonical(path)?),
        };
        Ok(owners.map_or(&[], Vec::as_slice))
    }

    /// Every owned path with its owners, sorted by path.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[Owner])> {
        self.by_path
            .iter()
            .map(|(path, owners)| (path.as_str(), owners.as_slice()))
    }
}

impl Display for Ownership {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        /// One very long path should not push every owner off the screen.
        const WIDEST_COLUMN: usize = 100;
        let widest = self.by_path.keys().map(|path| path.chars().count()).max();
        let width = widest
            .unwrap_or_default()
            .clamp("FIELD".len(), WIDEST_COLUMN);
        write!(f, "{:width$}  OWNERS", "FIELD")?;
        for (path, owners) in self.iter() {
            let owners: Vec<_> = owners.iter().map(Owner::to_string).collect();
            write!(f, "\n{path:width$}  {}", owners.join(", "))?;
        }
        Ok(())
    }
}

impl Display for Owner {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ({:?}", self.manager, self.operation)?;
        match &self.subresource {
            Some(subresource) => write!(f, " of {subresource})"),
            None => f.write_str(")"),
        }
    }
}
