//! The kinds that a cluster serves, and how each behaves.

mod aliases;
pub(super) mod definition;
pub(super) mod discovery;
mod resource;
mod selectable;
mod strategy;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde_json::Value;

pub(super) use self::resource::{Resource, ScalePaths};
pub(super) use self::selectable::SelectableField;
use super::generated::KINDS;

static BUILT_IN: LazyLock<Vec<Arc<Resource>>> = LazyLock::new(|| {
    KINDS
        .iter()
        .map(|kind| Arc::new(Resource::built_in(kind)))
        .collect()
});

/// The body of the `scale` subresource.
pub(super) static SCALE: LazyLock<Resource> = LazyLock::new(|| {
    Resource::built_in(&(
        "autoscaling",
        "v1",
        "Scale",
        "scale",
        true,
        &[],
        "autoscaling.v1.Scale",
    ))
});

pub(super) fn is_named_built_in_group(group: &str) -> bool {
    !group.is_empty() && BUILT_IN.iter().any(|resource| resource.group == group)
}

#[derive(Default)]
pub(super) struct Catalog {
    /// The served versions of each CRD, by its name.
    custom: BTreeMap<String, Vec<Arc<Resource>>>,
}

impl Catalog {
    pub fn all(&self) -> impl Iterator<Item = &Arc<Resource>> {
        BUILT_IN.iter().chain(self.custom.values().flatten())
    }

    pub fn find(&self, api_version: &str, plural: &str) -> Option<&Arc<Resource>> {
        self.all()
            .find(|resource| resource.plural == plural && resource.api_version == api_version)
    }

    /// False once the resource's CRD has changed or gone.
    pub fn still_serves(&self, resource: &Arc<Resource>) -> bool {
        let mut versions = self.defined_by(&resource.collection).iter();
        !resource.is_custom() || versions.any(|served| Arc::ptr_eq(served, resource))
    }

    /// The served versions of the CRD of this name.
    pub fn defined_by(&self, name: &str) -> &[Arc<Resource>] {
        self.custom.get(name).map_or(&[], Vec::as_slice)
    }

    /// Serves what a valid CRD defines, in place of what it defined before.
    pub fn define(&mut self, name: &str, crd: &Value) {
        let resources = definition::resources(crd).into_iter().map(Arc::new);
        self.serve(name, resources.collect());
    }

    pub fn serve(&mut self, name: &str, resources: Vec<Arc<Resource>>) {
        self.custom.insert(name.to_owned(), resources);
    }

    pub fn forget(&mut self, name: &str) {
        self.custom.remove(name);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::schema::Link;

    #[test]
    fn a_schema_is_freed_with_its_definition() {
        let version = json!({"name": "v1", "served": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
        let crd =
            json!({"spec": {"group": "a.b", "names": {"plural": "things"}, "versions": [version]}});
        let mut catalog = Catalog::default();
        catalog.define("things.a.b", &crd);
        let Link::Owned(schema) = &catalog.find("a.b/v1", "things").unwrap().schema else {
            panic!("a CRD owns its schema");
        };
        let schema = Arc::downgrade(schema);
        catalog.forget("things.a.b");
        assert!(schema.upgrade().is_none());
    }
}
