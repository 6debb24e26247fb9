//! A run's hold on its parent: the reads and writes of the record.
//!
//! It is no lock. A run that loses it stops before its next write, but one that is on its way lands.

use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::lock::Mutex;
use kube::api::PropagationPolicy;
use kube::core::DynamicObject;
use serde_json::json;

use super::Bundle;
use super::apply::Choices;
use super::record::{self, Extent, Record};
use super::verdict::{Set, holds_data};
use crate::client::error::ApplyError;
use crate::client::recreate::DecisionGuard;
use crate::client::request::{Body, Call, MERGE_PATCH, Progress, Target, manager};

/// Reads and writes a bundle's parent.
pub(super) struct Parent<'a> {
    bundle: &'a Bundle,
    pub set: Set<'a>,
    manager: String,
    /// A parent that is being deleted can still have its members deleted.
    is_for_delete: bool,
}

/// A parent as it was read.
pub(super) struct Found {
    object: DynamicObject,
    pub record: Option<Record>,
    /// Whether an operator's parent is as the bundle was given it.
    is_current: bool,
}

pub(super) struct Claim<'a> {
    pub parent: Parent<'a>,
    pub record: Record,
    uid: Option<String>,
    /// How many checks have begun, and the number of the last that passed.
    checks: AtomicUsize,
    passed: Mutex<usize>,
}

impl<'a> Parent<'a> {
    pub fn new(
        bundle: &'a Bundle,
        choices: &'a Choices,
        is_for_delete: bool,
    ) -> Result<Self, ApplyError> {
        let set = Set::new(bundle, choices);
        let manager = manager::validated(record::manager_of_parent(set.manager))?;
        let parent = Self {
            bundle,
            set,
            manager,
            is_for_delete,
        };
        parent.call(&Progress::default())?;
        Ok(parent)
    }

    /// The record is ours to write once its tool has been checked, so the call forces.
    fn call<'c>(&'c self, progress: &'c Progress) -> Result<Call<'c>, ApplyError> {
        let Bundle {
            applier,
            kind,
            metadata,
            ..
        } = self.bundle;
        let (namespace, name) = (metadata.namespace.as_deref(), metadata.name.as_deref());
        let call = applier.call_by_name(kind, namespace, name.unwrap_or_default(), progress)?;
        let target = Target {
            manager: &self.manager,
            uid: metadata.uid.as_deref(),
            ..call.target
        };
        Ok(Call {
            target,
            force: true,
            ..call
        })
    }

    async fn find(&self, call: &Call<'_>) -> Result<Option<Found>, ApplyError> {
        let operator = self.bundle.operator.as_deref();
        let is_as_given = operator.map(|operator| operator.given.before_read());
        let Some(read) = call.find().await? else {
            return Ok(None);
        };
        // Nothing takes a deletion back.
        let is_current = read.metadata.deletion_timestamp.is_some()
            || is_as_given.is_none_or(|is_as_given| is_as_given(&read));
        let object: DynamicObject = call.object(&read)?;
        Ok(Some(Found {
            record: Record::of(&object.metadata),
            object,
            is_current,
        }))
    }

    /// The parent, if there is one, with only a record that is this set's. Fails if it may not be claimed.
    pub async fn read(&self) -> Result<Option<Found>, ApplyError> {
        let progress = Progress::default();
        let call = self.call(&progress)?;
        let is_given = self.bundle.operator.is_some();
        let Some(found) = self.find(&call).await? else {
            return match is_given && !self.is_for_delete {
                true => Err(call.target.gone()),
                false => Ok(None),
            };
        };
        self.check_alive(&found, &call.target)?;
        let record = self.set.record_of(&found.object, is_given)?;
        Ok(Some(Found { record, ..found }))
    }

    fn check_alive(&self, found: &Found, target: &Target<'_>) -> Result<(), ApplyError> {
        if found.object.metadata.deletion_timestamp.is_some() && !self.is_for_delete {
            return Err(target.gone());
        }
        found.is_current.then_some(()).ok_or_else(|| target.stale())
    }

    /// The record that a run with these members has, over what is `found`.
    pub fn record_for(&self, found: Option<&Found>, extent: &Extent, members: &str) -> Record {
        let old = found.and_then(|found| found.record.as_ref());
        let mut extent = old.map_or_else(|| extent.clone(), |old| old.extent.union(extent));
        extent
            .namespaces
            .extend(self.bundle.metadata.namespace.clone());
        Record {
            id: self.set.id.clone(),
            tool: self.set.manager.to_owned(),
            extent,
            members: members.to_owned(),
        }
    }

    /// Writes the union of the old record and the new one, unless nothing differs.
    pub async fn claim(
        self,
        mut found: Option<Found>,
        extent: &Extent,
        members: &str,
    ) -> Result<Claim<'a>, ApplyError> {
        let progress = Progress::default();
        loop {
            let record = self.record_for(found.as_ref(), extent, members);
            match self.write(found.as_ref(), &record).await {
                Ok(uid) => {
                    return Ok(Claim {
                        parent: self,
                        record,
                        uid,
                        checks: AtomicUsize::new(0),
                        passed: Mutex::new(0),
                    });
                }
                Err(error) => progress.retries.after(error).await?,
            }
            found = self.read().await?;
        }
    }

    /// Pinned to what was found, or only to create. Returns the parent's uid.
    async fn write(
        &self,
        found: Option<&Found>,
        record: &Record,
    ) -> Result<Option<String>, ApplyError> {
        let progress = Progress::default();
        let call = self.call(&progress)?;
        let old = found.map(|found| &found.object.metadata);
        let call = call.for_uid(old.and_then(|old| old.uid.as_deref()));
        let finalizer = self.bundle.operator.as_ref().map(|it| &it.finalizer);
        let is_held =
            |name| old.is_some_and(|old| old.finalizers.iter().flatten().any(|it| it == name));
        // None can be added to an object that is being deleted.
        let finalizer = finalizer.filter(|name| !self.is_for_delete || is_held(*name));
        if found.is_some_and(|it| it.record.as_ref() == Some(record))
            && finalizer.is_none_or(is_held)
        {
            return Ok(call.target.uid.map(str::to_owned));
        }
        let mut body = Body::identity(&call.target);
        let metadata = &mut body.0["metadata"];
        let [labels, annotations] = record.to_metadata(call.target.namespace);
        (metadata["labels"], metadata["annotations"]) = (labels, annotations);
        if let Some(finalizer) = finalizer {
            metadata["finalizers"] = json!([finalizer]);
        }
        let body = old.map_or_else(|| body.create_only(), |old| body.pinned_to(old));
        Ok(call.apply(&body).await?.metadata.uid)
    }

    /// Deletes a parent that is only a record, and takes the record and the finalizer off any other.
    pub async fn release(&self, found: &Found) -> Result<(), ApplyError> {
        let (progress, metadata) = (Progress::default(), &found.object.metadata);
        let call = self.call(&progress)?.for_uid(metadata.uid.as_deref());
        let finalizer = self.bundle.operator.as_ref().map(|it| &it.finalizer);
        let released = if finalizer.is_none() && !holds_data(&found.object) {
            call.delete(metadata, PropagationPolicy::Background)
                .await
                .map(drop)
        } else {
            let others = metadata.finalizers.iter().flatten();
            let others = Vec::from_iter(others.filter(|name| Some(*name) != finalizer));
            let [labels, annotations] = Record::removal();
            let patch = json!({"metadata": {
                "resourceVersion": metadata.resource_version,
                "labels": labels,
                "annotations": annotations,
                "finalizers": (!others.is_empty()).then_some(others),
            }});
            call.patch(MERGE_PATCH, &patch).await.map(drop)
        };
        match released {
            Err(ApplyError::Gone { .. }) => Ok(()),
            released => released,
        }
    }
}

impl Claim<'_> {
    /// The parent, if this run still has it.
    async fn read(&self) -> Result<Found, ApplyError> {
        let progress = Progress::default();
        let call = self.parent.call(&progress)?.for_uid(self.uid.as_deref());
        let found = self.parent.find(&call).await?;
        let found = found.ok_or_else(|| call.target.gone())?;
        self.parent.check_alive(&found, &call.target)?;
        let is_ours =
            |now: &Record| (&now.tool, &now.members) == (&self.record.tool, &self.record.members);
        match found.record.as_ref().is_some_and(is_ours) {
            true => Ok(found),
            false => Err(call.target.stale()),
        }
    }

    /// Whether anything has been written under this claim, or was about to be.
    pub fn has_written(&self) -> bool {
        self.checks.load(Ordering::Relaxed) > 0
    }

    /// Takes out of the record what the claim had and `extent` lacks. What others added since stays.
    pub async fn narrow(&self, extent: &Extent) -> Result<(), ApplyError> {
        let claimed = &self.record.extent;
        self.until_written(async |found: Found| {
            let now = found.record.as_ref().map_or(claimed, |it| &it.extent);
            let added = Extent {
                kinds: &now.kinds - &claimed.kinds,
                namespaces: &now.namespaces - &claimed.namespaces,
            };
            let record = self
                .parent
                .record_for(None, &extent.union(&added), &self.record.members);
            self.parent.write(Some(&found), &record).await.map(drop)
        })
        .await
    }

    pub async fn release(&self) -> Result<(), ApplyError> {
        self.until_written(async |found: Found| self.parent.release(&found).await)
            .await
    }

    async fn until_written<F>(&self, write: impl Fn(Found) -> F) -> Result<(), ApplyError>
    where
        F: Future<Output = Result<(), ApplyError>>,
    {
        let progress = Progress::default();
        while let Err(error) = write(self.read().await?).await {
            progress.retries.after(error).await?;
        }
        Ok(())
    }

    /// Adds to the record, whichever run has it now, so that a later one finds what is there.
    pub async fn widen(&self, extent: &Extent) -> Result<(), ApplyError> {
        let progress = Progress::default();
        loop {
            let call = self.parent.call(&progress)?.for_uid(self.uid.as_deref());
            let found = self.parent.find(&call).await?;
            let record = found.as_ref().and_then(|it| it.record.as_ref());
            let Some(old) = record.filter(|it| it.tool == self.record.tool) else {
                return Ok(());
            };
            let record = self.parent.record_for(found.as_ref(), extent, &old.members);
            match self.parent.write(found.as_ref(), &record).await {
                Ok(_) => return Ok(()),
                Err(error) => progress.retries.after(error).await?,
            }
        }
    }
}

impl DecisionGuard for Claim<'_> {
    /// Writes that wait together share one read, if that began after each of them asked.
    fn check_current(&self) -> Pin<Box<dyn Future<Output = Result<(), ApplyError>> + Send + '_>> {
        Box::pin(async {
            let begun_before = self.checks.load(Ordering::Relaxed);
            let mut passed = self.passed.lock().await;
            if *passed <= begun_before {
                let number = self.checks.fetch_add(1, Ordering::Relaxed) + 1;
                self.read().await?;
                *passed = number;
            }
            Ok(())
        })
    }
}
