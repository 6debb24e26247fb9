//! When a deleted claim or volume no longer needs its protection finalizer.

use super::index::Key;
use super::{Item, PODS, has_finalizer};
use crate::testing::builtin::{CLAIM_PROTECTION, VOLUME_PROTECTION};
use crate::testing::json::{items, text};
use crate::testing::object::Object;
use crate::testing::server::Server;

const CLAIMS: &str = "persistentvolumeclaims";
const VOLUMES: &str = "persistentvolumes";

impl Server {
    pub(super) fn needless_protection(&self, item: &Item) -> Option<&'static str> {
        let Item { key, object, .. } = item;
        let finalizer = match key.collection.as_str() {
            CLAIMS if !self.collector.index.is_used(key) => CLAIM_PROTECTION,
            VOLUMES if object.content["status"]["phase"] != "Bound" => VOLUME_PROTECTION,
            _ => return None,
        };
        has_finalizer(object, finalizer).then_some(finalizer)
    }
}

/// The claims that an object holds on to, if it is a Pod on a node. `make_ready` runs a Pod on none.
pub(super) fn claims_used_by(key: &Key, object: &Object) -> impl Iterator<Item = Key> {
    let spec = &object.content["spec"];
    let is_placed = key.collection == PODS
        && (!text(&spec["nodeName"]).is_empty() || object.content["status"]["phase"] == "Running");
    let volumes = if is_placed {
        items(&spec["volumes"])
    } else {
        &[]
    };
    volumes.iter().filter_map(|volume| {
        let name = match volume.get("ephemeral") {
            Some(_) => &format!("{}-{}", key.name, text(&volume["name"])),
            None => volume["persistentVolumeClaim"]["claimName"].as_str()?,
        };
        Some(Key::new(CLAIMS, &key.namespace, name))
    })
}
