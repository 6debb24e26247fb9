//! The ways in which a recreate can end early.

use std::fmt::{self, Debug, Formatter};
use std::ops::Deref;

use kube::core::DynamicObject;

use crate::fields::{Operation, Owner};

/// Why an object was not recreated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecreateRefusal {
    /// A CRD's rule, a webhook or a policy refused, and not every cause says that a field cannot change.
    #[error(
        "the refusal does not show that the object can never be changed in place; if it means that, \
         match each of its causes with Recreate::denial_pattern"
    )]
    UnclearDenial,
    /// The object is a CustomResourceDefinition.
    #[error("deleting a CustomResourceDefinition deletes every object of its kind")]
    CustomResourceDefinition,
    /// The object is a Namespace, a PersistentVolume, a PersistentVolumeClaim or a StatefulSet whose claims would be deleted.
    #[error(
        "deleting it destroys what it holds; if that is meant, use Recreate::allow_stateful_kinds"
    )]
    StatefulKind,
    /// Another manager would lose a field, or a part of an atomic value.
    #[error(
        "{:?} {} {field}, which the new object would lack in whole or in part; to give that up, use Recreate::allow_partial",
        owner.manager,
        if owner.operation == Operation::Apply { "applied" } else { "wrote" }
    )]
    #[non_exhaustive]
    Partial {
        /// One of the other managers.
        owner: Owner,
        /// The path of one of its fields.
        field: String,
    },
    /// A key of a Secret or a ConfigMap, or a number of replicas, has no owner and would be lost.
    #[error(
        "nobody owns {field}, which the new object would lose; to give that up, use Recreate::allow_partial"
    )]
    #[non_exhaustive]
    Unowned {
        /// Its path.
        field: String,
    },
    /// The object has no `managedFields`, so nothing shows whose its fields are.
    #[error(
        "it has no managedFields to show whose fields would be lost; to give them up, use Recreate::allow_partial"
    )]
    NoManagedFields,
    /// A manager's entry cannot be read, so nothing shows what it would lose.
    #[error(
        "the managedFields entry of {owner} cannot be read; to give its fields up, use Recreate::allow_partial"
    )]
    #[non_exhaustive]
    UnreadableEntry {
        /// Whose entry it is.
        owner: Owner,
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
