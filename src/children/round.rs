//! One reconcile's round: its parent, its namespace, and what it has done so far.

use std::fmt::{self, Debug, Formatter};
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard};

use kube::Resource;
use kube::core::ApiResource;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Children;
use super::parent::Parent;
use super::wanted::Wanted;
use crate::client::error::ApplyError;
use crate::client::guarded::Given;
use crate::client::recreate::DecisionGuard;
use crate::client::request::{Progress, lock};
use crate::readiness::{Readiness, ReadyState};
use crate::schema::{Kind, ObjectId};
use crate::types::Extract;

/// One reconcile's work on a parent's children: apply each that it wants, and then prune the rest.
///
/// Its methods take `&self`, so applies can run side by side.
#[must_use]
pub struct Round {
    pub(super) children: Children,
    pub(super) parent: Parent,
    given: Given,
    namespace: Option<String>,
    wanted: Mutex<Wanted>,
}

impl Round {
    pub(super) fn new<K>(
        children: &Children,
        kind: Kind<'static>,
        object: &K,
    ) -> Result<Self, ApplyError>
    where
        K: Resource + Serialize + DeserializeOwned,
    {
        let parent = Parent::new(kind, object.meta())?;
        Ok(Self {
            given: Given::new(&children.applier, &parent.kind, object)?,
            children: children.clone(),
            parent,
            namespace: None,
            wanted: Mutex::default(),
        })
    }

    /// Sets the namespace of the children that name none, for a cluster-scoped parent.
    ///
    /// Without it they are in the namespace of [`within`](Children::within), or else are refused.
    pub fn in_namespace(self, namespace: impl Into<String>) -> Self {
        Self {
            namespace: Some(namespace.into()).filter(|namespace| !namespace.is_empty()),
            ..self
        }
    }

    /// Whether the parent is being deleted. Its round then writes nothing: an apply or a prune is `Gone`.
    pub fn is_terminating(&self) -> bool {
        self.parent.metadata.deletion_timestamp.is_some()
    }

    /// Spares the children of this kind and name, in any namespace, without applying them.
    ///
    /// A failed apply of theirs then no longer blocks a prune.
    pub fn keep<A: Extract>(&self, name: impl AsRef<str>) {
        self.wanted().keep(&A::__static_kind(), Some(name.as_ref()));
    }

    /// Like [`keep`](Self::keep), for a kind that is known only at run time.
    pub fn keep_dynamic(&self, resource: &ApiResource, name: impl AsRef<str>) {
        self.wanted()
            .keep(&Kind::dynamic(resource, true), Some(name.as_ref()));
    }

    /// Like [`keep`](Self::keep), for all the children of a kind.
    pub fn keep_all<A: Extract>(&self) {
        self.wanted().keep(&A::__static_kind(), None);
    }

    /// The readiness of all the children that this round applied or tried to apply.
    ///
    /// A failed apply counts with its message: as in progress if it is retryable, and else as failed.
    pub fn readiness(&self) -> Readiness {
        let wanted = self.wanted();
        match wanted.count_if_all_ready() {
            Some(1) => Readiness::new(ReadyState::Ready, "1 child is ready"),
            Some(count @ 2..) => {
                Readiness::new(ReadyState::Ready, format!("{count} children are ready"))
            }
            _ => Readiness::all(
                wanted
                    .each_readiness()
                    .into_iter()
                    .map(|(_, readiness)| readiness),
            ),
        }
    }

    /// The parts of [`readiness`](Self::readiness), in the order of the applies.
    pub fn each_readiness(&self) -> Vec<(ObjectId, Readiness)> {
        self.wanted().each_readiness()
    }

    /// The namespace of a child of this kind that names `given`.
    pub(super) fn namespace_for<'a>(
        &'a self,
        kind: &Kind<'_>,
        given: Option<&'a str>,
    ) -> Option<&'a str> {
        let given = given
            .filter(|namespace| !namespace.is_empty())
            .or(self.namespace.as_deref());
        let namespace = given
            .or(self.parent.metadata.namespace.as_deref())
            .or(self.children.namespace.as_deref());
        namespace.filter(|_| kind.namespaced)
    }

    /// Refuses a child that has no namespace, or one in which no prune would find it.
    pub(super) fn check_namespace(
        &self,
        kind: &Kind<'_>,
        child: &ObjectId,
    ) -> Result<(), ApplyError> {
        let mistake = match (child.namespace(), self.children.namespace.as_deref()) {
            (None, _) if kind.namespaced => {
                "names no namespace, and its parent has none; give it one, or use `in_namespace`"
                    .to_owned()
            }
            (Some(namespace), Some(within)) if namespace != within => {
                format!(
                    "is outside the namespace {within:?} that `within` names, so it could not be pruned"
                )
            }
            _ => return Ok(()),
        };
        Err(ApplyError::bad_input(format!("{child} {mistake}")))
    }

    pub(super) fn wanted(&self) -> MutexGuard<'_, Wanted> {
        lock(&self.wanted)
    }
}

impl DecisionGuard for Round {
    fn check_current(&self) -> Pin<Box<dyn Future<Output = Result<(), ApplyError>> + Send + '_>> {
        Box::pin(async {
            let Parent { kind, metadata, .. } = &self.parent;
            let progress = Progress::default();
            let call = self
                .children
                .applier
                .call_about(kind, metadata, &progress)?;
            let is_as_given = self.given.before_read();
            let now = call.get().await?;
            if now.metadata.deletion_timestamp.is_some() {
                return Err(call.target.gone());
            }
            is_as_given(&now)
                .then_some(())
                .ok_or_else(|| call.target.stale())
        })
    }
}

impl Debug for Round {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Round")
            .field("parent", &self.parent.id())
            .finish_non_exhaustive()
    }
}
