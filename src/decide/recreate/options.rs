//! The options of a recreate, and the ways in which one can end early.

use std::fmt::{self, Debug, Formatter};
use std::ops::Deref;
use std::time::Duration;

use kube::api::PropagationPolicy;
use kube::core::DynamicObject;

use crate::fields::Operation;

/// Allows an apply to delete the object and create it again, when it cannot be changed in place.
///
/// It is considered when the server says that a field cannot change, and when a built-in kind fails
/// validation and no other manager would lose a field. Nothing is deleted until dry runs have shown
/// that the new object can be created and would differ. A CustomResourceDefinition, a subresource
/// and an object that is being deleted are never recreated.
///
/// ```
/// # use kube_apply::{Applier, ApplyError, Recreate, api::batch::v1::JobApply};
/// # async fn replace(applier: &Applier, job: &JobApply) -> Result<(), ApplyError> {
/// let recreate = Recreate::default().timeout(std::time::Duration::from_secs(10));
/// applier.apply(job).recreate(recreate).await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Recreate {
    pub(crate) propagation: PropagationPolicy,
    pub(crate) timeout: Duration,
    /// In lowercase.
    pub(crate) denial_patterns: Vec<String>,
    pub(crate) allows_stateful_kinds: bool,
    pub(crate) allows_partial: bool,
}

impl Default for Recreate {
    fn default() -> Self {
        Self {
            propagation: PropagationPolicy::Background,
            timeout: Duration::from_secs(60),
            denial_patterns: Vec::new(),
            allows_stateful_kinds: false,
            allows_partial: false,
        }
    }
}

impl Recreate {
    /// What becomes of the object's dependents. By default they are deleted in the background.
    pub fn propagation(self, propagation: PropagationPolicy) -> Self {
        Self {
            propagation,
            ..self
        }
    }

    /// How long to wait until the old object is gone. The default is a minute.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Also recreates after an admission denial or a failed CEL rule whose message contains this, in any case.
    pub fn denial_pattern(mut self, pattern: &str) -> Self {
        self.denial_patterns.push(pattern.to_lowercase());
        self
    }

    /// Also recreates a Namespace, a PersistentVolume, a PersistentVolumeClaim or a StatefulSet that
    /// deletes its claims, and so destroys what it holds.
    pub fn allow_stateful_kinds(self) -> Self {
        Self {
            allows_stateful_kinds: true,
            ..self
        }
    }

    /// Also recreates when other managers own fields that the configuration lacks. Those are lost.
    pub fn allow_partial(self) -> Self {
        Self {
            allows_partial: true,
            ..self
        }
    }
}

/// Why an object was not recreated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecreateRefusal {
    /// The apply was to a subresource.
    #[error("the apply was to a subresource")]
    Subresource,
    /// The object is a CustomResourceDefinition.
    #[error("deleting a CustomResourceDefinition deletes every object of its kind")]
    CustomResourceDefinition,
    /// The object is a Namespace, a PersistentVolume, a PersistentVolumeClaim or a StatefulSet that deletes its claims.
    #[error(
        "deleting it destroys what it holds; if that is meant, use Recreate::allow_stateful_kinds"
    )]
    StatefulKind,
    /// The configuration is only a part of the object.
    #[error(
        "{manager:?} {} {field}, which the configuration lacks; to give that up, use Recreate::allow_partial",
        if *operation == Operation::Apply { "applied" } else { "wrote" }
    )]
    #[non_exhaustive]
    Partial {
        /// One of the other managers.
        manager: String,
        /// How it wrote.
        operation: Operation,
        /// One of its fields.
        field: String,
    },
    /// The Service asks for a cluster IP that it does not have now.
    #[error("no dry run can show that the cluster IP {0} is free")]
    ClusterIp(String),
    /// The dry run of the creation failed, as the error's source tells.
    #[error("a dry run did not show that the new object can be created")]
    NotCreatable,
    /// The Service asks for a node port that it does not have now.
    #[error("no dry run can show that the node port {0} is free and in range")]
    NodePort(i64),
    /// The new object could not be stored.
    #[error(
        "with its managedFields, the new object would be larger than the 1.5 MiB that etcd stores"
    )]
    TooLarge,
    /// Admission changed the object when it was created, and would do so again.
    #[error(
        "the new object would be just like this one: the server changes the configuration when it \
         creates the object, and then refuses it as an update"
    )]
    Unchanged,
    /// The object is being deleted. The same call creates the new one once it is gone.
    #[error("it is still being deleted; call again once its finalizers are gone")]
    Terminating,
}

/// How far an unfinished recreate got.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecreateStage {
    /// The request to delete got no clear answer.
    #[error("the delete got no clear answer, so the object may be gone")]
    Deleting,
    /// The time limit passed before the old object was seen to be gone.
    #[error(
        "the object was deleted, and timed out before it was gone; the finalizers in the way are {finalizers:?}"
    )]
    #[non_exhaustive]
    Waiting {
        /// The finalizers that it had when it was last seen.
        finalizers: Vec<String>,
    },
    /// The old object is gone, and creating the new one failed.
    #[error("the object was deleted and is gone, and creating the new one failed")]
    Creating,
}

/// An object as it was just before a recreate deleted it.
///
/// `Debug` shows none of it, since it may be a Secret and errors end up in logs.
#[derive(Clone)]
pub struct LastState(pub(crate) Box<DynamicObject>);

impl Deref for LastState {
    type Target = DynamicObject;

    fn deref(&self) -> &DynamicObject {
        &self.0
    }
}

impl Debug for LastState {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("LastState")
            .field("uid", &self.metadata.uid)
            .finish_non_exhaustive()
    }
}
