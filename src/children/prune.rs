//! Deleting the children that a round did not ask for.

use kube::api::PropagationPolicy;
use kube::core::DynamicObject;
use tracing::Instrument;

use super::label::LABEL;
use super::parent::Candidate;
use super::{ChildKind, Round};
use crate::client::error::ApplyError;
use crate::client::request::{Call, Retries};
use crate::schema::Kind;

/// What a prune did. Each object is named as in `Secret shop/web`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pruned {
    /// The children that were deleted.
    pub deleted: Vec<String>,
    /// The children that are no longer wanted, and were spared because they hold state.
    pub kept: Vec<String>,
}

impl Round {
    /// Deletes the children of the declared kinds that this round neither applied nor kept.
    ///
    /// A child has the parent's controller reference, and an entry of our manager that owns our
    /// label. A CustomResourceDefinition is never deleted, nor a stateful kind unless
    /// [allowed](super::Children::allow_stateful_kinds).
    ///
    /// # Errors
    ///
    /// [`ApplyError::RoundUnfinished`] after an apply that failed or did not finish. The parent is read
    /// before each delete: `Stale` if it has another generation by now, and `Gone` if it is gone or going.
    pub async fn prune(&self) -> Result<Pruned, ApplyError> {
        self.parent.check_alive()?;
        self.start_pruning()?;
        let mut pruned = Pruned::default();
        let mut unwanted = Vec::new();
        for declared in &self.children.kinds {
            let mut candidates = self.candidates(declared).await?;
            candidates.retain(|child| !self.wants(&declared.kind, &child.metadata));
            for child in candidates {
                match self.is_spared(&child) {
                    true => pruned.kept.push(describe(&declared.kind, &child)),
                    false => unwanted.push((&declared.kind, child)),
                }
            }
        }
        for (kind, child) in unwanted {
            let call = self.children.applier.call_about(kind, &child.metadata)?;
            self.delete(&call, child.clone(), &mut pruned)
                .instrument(call.span("prune"))
                .await?;
        }
        // A kind can be declared at two versions.
        pruned.kept.sort();
        pruned.kept.dedup();
        Ok(pruned)
    }

    fn is_spared(&self, child: &Candidate) -> bool {
        child.is_crd || (child.holds_state && !self.children.allows_stateful_kinds)
    }

    /// Deletes the child as it was judged. If it has changed since, it is judged again.
    async fn delete(
        &self,
        call: &Call<'_>,
        mut child: Candidate,
        pruned: &mut Pruned,
    ) -> Result<(), ApplyError> {
        let mut retries = Retries::default();
        loop {
            self.check_parent().await?;
            // Without this policy a Job orphans its pods.
            match call
                .delete(&child.metadata, PropagationPolicy::Background)
                .await
            {
                Ok(()) => break,
                Err(ApplyError::Gone { .. }) => return Ok(()),
                Err(error) => retries.after(error).await?,
            }
            let Some(read) = call.find().await? else {
                return Ok(());
            };
            let Some(now) = self.candidate(call.target.kind, &call.object(&read)?) else {
                return Ok(());
            };
            if self.is_spared(&now) {
                pruned.kept.push(call.target.describe());
                return Ok(());
            }
            child = now;
        }
        tracing::info!("pruned");
        pruned.deleted.push(call.target.describe());
        Ok(())
    }
}

fn describe(kind: &Kind<'_>, child: &Candidate) -> String {
    kind.describe(
        child.metadata.namespace.as_deref(),
        child.metadata.name.as_deref(),
    )
}

impl Round {
    /// The parent's children of one kind, sorted by namespace and name.
    pub(super) async fn candidates(
        &self,
        declared: &ChildKind,
    ) -> Result<Vec<Candidate>, ApplyError> {
        let kind = &declared.kind;
        let namespace = match (self.parent.metadata.namespace.as_deref(), kind.namespaced) {
            (Some(_), false) => return Ok(Vec::new()),
            (None, false) => None,
            (of_parent, true) => of_parent.or(self.children.namespace.as_deref()),
        };
        #[cfg(feature = "runtime")]
        if let Some(mut cached) = declared
            .cache
            .read(kind, namespace, |store| store.children_of(&self.parent.uid))
            .await?
        {
            // A reference to a parent in another namespace makes no child of it.
            cached.retain(|child| {
                namespace.is_none() || child.metadata.namespace.as_deref() == namespace
            });
            return Ok(cached);
        }
        let selector = format!("{LABEL}={}", self.children.label);
        self.children
            .applier
            .list(kind, namespace, &selector, |object| {
                self.candidate(kind, object)
            })
            .await
    }

    pub(super) fn candidate(&self, kind: &Kind<'_>, object: &DynamicObject) -> Option<Candidate> {
        let candidate = Candidate::of(
            kind,
            object,
            self.children.applier.manager(),
            &self.children.label,
        );
        candidate.filter(|candidate| candidate.controller_uid == self.parent.uid)
    }
}
