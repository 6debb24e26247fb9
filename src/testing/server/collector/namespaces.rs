//! The namespace controller: empties a deleted Namespace, says what holds it, and lets it go.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Item, NAMESPACES, PODS};
use crate::testing::failure::Result;
use crate::testing::json::{self, items, text};
use crate::testing::object::Object;
use crate::testing::server::Server;
use crate::testing::server::controller::condition;

/// The controller's own entry in `spec.finalizers`.
const FINALIZER: &str = "kubernetes";

/// The conditions for failures that cannot happen here: type, reason and message.
const NO_FAILURES: [(&str, &str, &str); 3] = [
    (
        "NamespaceDeletionDiscoveryFailure",
        "ResourcesDiscovered",
        "All resources successfully discovered",
    ),
    (
        "NamespaceDeletionGroupVersionParsingFailure",
        "ParsedGroupVersions",
        "All legacy kube types successfully parsed",
    ),
    (
        "NamespaceDeletionContentFailure",
        "ContentDeleted",
        "All content successfully deleted, may be waiting on finalization",
    ),
];

impl Server {
    /// Takes one step. Each write to the Namespace or its contents brings the next.
    pub(super) fn empty_namespace(&mut self, namespace: &Item) -> Result<()> {
        let keys = self.collector.index.contents(&namespace.key.name);
        let contents: Vec<_> = keys.filter_map(|key| self.item(key.clone())).collect();
        // Pods go first, so that none outlives its NetworkPolicy.
        let has_pods = contents.iter().any(|item| item.key.collection == PODS);
        let revision = self.store.revision();
        for item in &contents {
            if !item.object.is_terminating() && (!has_pods || item.key.collection == PODS) {
                self.delete_item(item, "Background")?;
            }
        }
        if self.store.revision() == revision {
            let conditions = self.with_conditions(&namespace.object, conditions(&contents));
            let patch = json!({"status": {"conditions": conditions}});
            self.patch_as_controller(&namespace.resource, &namespace.object, "status", patch)?;
        }
        if self.store.revision() == revision && contents.is_empty() {
            self.finalize(&namespace.object);
        }
        Ok(())
    }

    fn finalize(&mut self, namespace: &Object) {
        const PATH: &[&str] = &["spec", "finalizers"];
        let finalizers = items(&namespace.content["spec"]["finalizers"]);
        let mut others = finalizers.to_vec();
        others.retain(|finalizer| finalizer != FINALIZER);
        if others.is_empty() && namespace.finalizers().is_empty() {
            self.remove(NAMESPACES, namespace);
        } else if others != finalizers {
            let mut finalized = namespace.clone();
            match others.is_empty() {
                true => drop(json::take(&mut finalized.content, PATH)),
                false => json::set(&mut finalized.content, PATH, others),
            }
            self.save(NAMESPACES, finalized);
        }
    }
}

fn conditions(contents: &[Item]) -> impl Iterator<Item = Value> {
    let kinds = contents
        .iter()
        .map(|Item { resource, .. }| format!("{}.{} has", resource.plural, resource.group));
    let (holds, reason, message) = match tally(kinds) {
        Some(kinds) => (
            true,
            "SomeResourcesRemain",
            format!("Some resources are remaining: {kinds}"),
        ),
        None => (
            false,
            "ContentRemoved",
            "All content successfully removed".to_owned(),
        ),
    };
    let content = condition("NamespaceContentRemaining", holds, reason, &message);

    let finalizers = contents.iter().flat_map(|item| item.object.finalizers());
    let (holds, reason, message) = match tally(finalizers.map(|name| format!("{} in", text(name))))
    {
        Some(names) => (
            true,
            "SomeFinalizersRemain",
            format!("Some content in the namespace has finalizers remaining: {names}"),
        ),
        None => (
            false,
            "ContentHasNoFinalizers",
            "All content-preserving finalizers finished".to_owned(),
        ),
    };
    let finalizers = condition("NamespaceFinalizersRemaining", holds, reason, &message);

    NO_FAILURES
        .into_iter()
        .map(|(type_, reason, message)| condition(type_, false, reason, message))
        .chain([content, finalizers])
}

/// Each phrase with how often it occurs, as in `pods. has 2 resource instances`.
fn tally(phrases: impl Iterator<Item = String>) -> Option<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for phrase in phrases {
        *counts.entry(phrase).or_default() += 1;
    }
    let parts: Vec<_> = counts
        .iter()
        .map(|(phrase, count)| format!("{phrase} {count} resource instances"))
        .collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}
