//! The body of an apply.

use serde_json::{Map, Value};

use super::ApplyError;
use super::target::Target;
use crate::value::{AsNode, Build, Source, is_empty_container};

/// The server does not store these when they are empty. On a custom resource it then sees a change in
/// every apply, and on any kind it lets the owner of an empty one block the next manager.
const NOT_SENT_EMPTY: [&str; 4] = ["labels", "annotations", "finalizers", "ownerReferences"];

/// A configuration as it is sent.
#[derive(Clone)]
pub(super) struct Body(pub Map<String, Value>);

impl Body {
    pub fn new(configuration: &dyn AsNode, target: &Target<'_>) -> Result<Self, ApplyError> {
        let fields = configuration
            .as_node()
            .view()
            .and_then(|view| Map::build(&Source::whole(view)));
        let mut body = Self(fields.map_err(|error| {
            ApplyError::bad_input(format!("cannot serialize {}: {error}", target.describe()))
        })?);
        for (name, value) in [
            ("apiVersion", &target.kind.api_version),
            ("kind", &target.kind.kind),
        ] {
            body.0.entry(name).or_insert_with(|| value.as_ref().into());
        }
        body.set_metadata("name", Some(target.name));
        body.set_metadata("namespace", target.namespace);
        body.set_metadata("uid", target.uid);
        for name in NOT_SENT_EMPTY {
            if is_empty_container(&body.0["metadata"][name]) {
                body.set_metadata(name, None);
            }
        }
        Ok(body)
    }

    /// The identity alone, to add fields to.
    pub fn identity(target: &Target<'_>) -> Result<Self, ApplyError> {
        Self::new(&Map::new(), target)
    }

    pub fn metadata(&self, name: &str) -> Option<&str> {
        self.0
            .get("metadata")?
            .get(name)?
            .as_str()
            .filter(|value| !value.is_empty())
    }

    pub fn set_metadata(&mut self, name: &str, value: Option<&str>) {
        let Some(metadata) = self
            .0
            .entry("metadata")
            .or_insert_with(|| Map::new().into())
            .as_object_mut()
        else {
            return;
        };
        match value {
            Some(value) => metadata.insert(name.to_owned(), value.into()),
            None => metadata.remove(name),
        };
    }

    /// This body, guarded by a resourceVersion.
    pub fn at_version(&self, resource_version: Option<&str>) -> Self {
        let mut pinned = self.clone();
        pinned.set_metadata("resourceVersion", resource_version);
        pinned
    }

    /// This body, for an object that does not exist yet.
    pub fn afresh(&self) -> Self {
        let mut fresh = self.at_version(None);
        fresh.set_metadata("uid", None);
        fresh
    }
}
