//! Deleting the members that no manifest names.

use std::collections::{BTreeSet, HashSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::{DynamicObject, ObjectMeta};
use tracing::Instrument;

use super::Bundle;
use super::claim::Claim;
use super::listing::{Listed, Listing};
use super::member::Wanted;
use super::record::PARENT;
use super::stage::Stage;
use super::verdict::{Set, is_any_tools_member};
use crate::client::error::ApplyError;
use crate::client::guarded::{self, DeleteGuard, PruneVerdict};
use crate::client::pruned::Pruned;
use crate::client::request::{Progress, Target};
use crate::fields::{EntryExt, entries};
use crate::schema::ObjectId;

/// Decides for one listed object after another, in the reverse of the order of an apply.
pub(super) struct Prune<'a> {
    set: &'a Set<'a>,
    unwanted: Vec<(Stage, &'a ObjectId, &'a Listed)>,
    /// The namespaces of the parent and the wanted members. `None` if a kind could not be listed.
    needed_namespaces: Option<BTreeSet<&'a str>>,
    pub pruned: Pruned,
    pub failures: Vec<ApplyError>,
    /// The unwanted members that still exist, or may.
    pub left: Vec<&'a ObjectId>,
}

impl<'a> Prune<'a> {
    /// `uids` are those of the wanted members, since two groups can serve one object.
    pub fn new(
        set: &'a Set<'a>,
        wanted: &'a Wanted,
        listing: &'a Listing,
        mut uids: HashSet<&'a str>,
    ) -> Self {
        let ids: HashSet<_> = wanted.ids().chain([&set.parent]).collect();
        let uid = |listed: &'a Listed| listed.object.metadata.uid.as_deref();
        uids.extend(ids.iter().filter_map(|id| uid(listing.objects.get(id)?)));
        let mut unwanted = Vec::new();
        for (id, listed) in &listing.objects {
            if !ids.contains(id) && uid(listed).is_none_or(|uid| uids.insert(uid)) {
                unwanted.push((Stage::of(id), id, listed));
            }
        }
        unwanted.sort_by_key(|(stage, ..)| std::cmp::Reverse(*stage));
        let namespaces = ids.into_iter().filter_map(ObjectId::namespace);
        Self {
            set,
            unwanted,
            needed_namespaces: listing.unknown.is_empty().then(|| namespaces.collect()),
            pruned: Pruned::default(),
            failures: Vec::new(),
            left: Vec::new(),
        }
    }

    fn verdict(&self, id: &ObjectId, listed: &Listed) -> PruneVerdict {
        let is_needed = || {
            let name = id.name().unwrap_or_default();
            let mut kept = self.pruned.spared.iter();
            self.needed_namespaces
                .as_ref()
                .is_none_or(|it| it.contains(name))
                || kept.any(|kept| kept.namespace() == Some(name))
        };
        match self
            .set
            .judge_unwanted(&listed.served.kind(), &listed.object)
        {
            PruneVerdict::Delete if (id.group(), id.kind()) == ("", "Namespace") && is_needed() => {
                PruneVerdict::Spare
            }
            verdict => verdict,
        }
    }

    /// What a prune would do, if no finalizer held it up.
    pub fn predict(mut self) -> Pruned {
        for (_, id, listed) in std::mem::take(&mut self.unwanted) {
            match self.verdict(id, listed) {
                PruneVerdict::Delete => self.pruned.deleted.push(id.clone()),
                verdict => self.pruned.leave(id.clone(), verdict),
            }
        }
        self.pruned
    }

    /// Fails only if the claim is lost. Deletes go one at a time, so that few can land after that.
    pub async fn run(&mut self, bundle: &Bundle, claim: &Claim<'_>) -> Result<(), ApplyError> {
        // The controller that a deleted custom resource waits for may be a later member.
        let mut awaits_controller = false;
        for (stage, id, listed) in std::mem::take(&mut self.unwanted) {
            let is_held = awaits_controller && stage < Stage::CustomResources;
            let obstacles = |prune: &Self| prune.pruned.pending.len() + prune.failures.len();
            let (before, deleted) = (obstacles(self), self.pruned.deleted.len());
            let verdict = self.verdict(id, listed);
            match verdict {
                PruneVerdict::Ignore if !is_any_tools_member(&listed.object.metadata) => continue,
                _ if self.set.choices.keeps_unwanted => {}
                PruneVerdict::Delete if is_held => {}
                PruneVerdict::Delete => match self.delete(bundle, claim, listed).await {
                    Err(error) if self.set.is_lost_claim(&error) => return Err(error),
                    deleted => self.failures.extend(deleted.err()),
                },
                verdict => self.pruned.leave(id.clone(), verdict),
            }
            let is_obstacle = obstacles(self) > before;
            awaits_controller |= is_obstacle && stage == Stage::CustomResources;
            if is_obstacle || self.pruned.deleted.len() == deleted {
                self.left.push(id);
            }
        }
        Ok(())
    }

    async fn delete(
        &mut self,
        bundle: &Bundle,
        claim: &Claim<'_>,
        listed: &Listed,
    ) -> Result<(), ApplyError> {
        let (kind, progress) = (listed.served.kind(), Progress::default());
        let metadata = &listed.object.metadata;
        let call = bundle.applier.call_about(&kind, metadata, &progress)?;
        let deleted = guarded::delete(&call, metadata.clone(), claim, &mut self.pruned);
        deleted.instrument(call.span("prune")).await
    }
}

impl DeleteGuard for Claim<'_> {
    fn judge(&self, target: &Target<'_>, live: &DynamicObject) -> PruneVerdict {
        self.parent.set.judge_unwanted(target.kind, live)
    }

    /// Gives up our annotation, which any run that wants the member then has to take back.
    fn entries_before_delete(&self, live: &ObjectMeta) -> Option<Vec<ManagedFieldsEntry>> {
        let (mut all, manager) = (entries(live).to_vec(), self.parent.set.manager);
        let ours = all.iter_mut().find(|it| it.is_apply_by(manager, ""))?;
        let mut paths = ours.paths().ok()?;
        let was_owned = !paths.take(&["metadata", "annotations", PARENT]).is_empty();
        *ours = ours.with_paths(&paths);
        was_owned.then_some(all)
    }
}
