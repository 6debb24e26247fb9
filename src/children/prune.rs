//! Deleting the children that a round did not ask for.

use kube::core::DynamicObject;
use tracing::Instrument;

use super::label::LABEL;
use super::parent::Candidate;
use super::{ChildKind, Round};
use crate::client::error::ApplyError;
use crate::client::guarded::{DeleteGuard, PruneVerdict, Pruned};
use crate::client::request::{Progress, Target};
use crate::client::{guarded, request};
use crate::schema::Kind;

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
                    true => pruned.spared.push(declared.kind.id_of(&child.metadata)),
                    false => unwanted.push((&declared.kind, child)),
                }
            }
        }
        for (kind, child) in unwanted {
            let progress = Progress::default();
            let call = self
                .children
                .applier
                .call_about(kind, &child.metadata, &progress)?;
            guarded::delete(&call, child.metadata.clone(), self, &mut pruned)
                .instrument(call.span("prune"))
                .await?;
        }
        // A kind can be declared at two versions.
        pruned.spared.sort();
        pruned.spared.dedup();
        Ok(pruned)
    }

    fn is_spared(&self, child: &Candidate) -> bool {
        child.is_crd || (child.holds_state && !self.children.allows_stateful_kinds)
    }

    /// The parent's children of one kind, sorted by namespace and name.
    async fn candidates(&self, declared: &ChildKind) -> Result<Vec<Candidate>, ApplyError> {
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
        request::list(
            self.children.applier.client(),
            kind,
            namespace,
            &selector,
            |object| self.candidate(kind, object),
        )
        .await
    }

    fn candidate(&self, kind: &Kind<'_>, object: &DynamicObject) -> Option<Candidate> {
        let candidate = Candidate::of(
            kind,
            object,
            self.children.applier.manager(),
            &self.children.label,
        );
        candidate.filter(|candidate| candidate.controller_uid == self.parent.uid)
    }
}

impl DeleteGuard for Round {
    async fn check_current(&self) -> Result<(), ApplyError> {
        self.check_parent().await
    }

    fn judge(&self, target: &Target<'_>, live: &DynamicObject) -> PruneVerdict {
        match self.candidate(target.kind, live) {
            None => PruneVerdict::Ignore,
            Some(child) if self.is_spared(&child) => PruneVerdict::Spare,
            Some(_) => PruneVerdict::Delete,
        }
    }
}
