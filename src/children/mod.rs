//! Keeps the objects that a parent owns. One reconcile is one [`Round`]:
//!
//! 1. Give each wanted child the controller reference and our label, and apply it (`apply`).
//! 2. List the parent's children, and delete those that the round did not ask for (`prune`).
//! 3. Report the readiness of the applied children (`round`).
//!
//! With `watch`, caches answer in place of the server, and a settled round makes no request. Only an
//! object that the parent controls is written or deleted, and nothing is pruned after a failed apply.

mod apply;
mod label;
mod parent;
mod prune;
mod round;
#[cfg(feature = "runtime")]
mod watch;

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use kube::Resource;

pub use apply::ApplyChild;
pub use round::Round;

use crate::client::applier::Applier;
use crate::client::error::ApplyError;
use crate::schema::Kind;
use crate::types::Extract;

/// The children that one field manager keeps for its parents, and the kinds that they can have.
///
/// It is cheap to clone. One manager has one set of children for a parent: a second set needs an
/// [`Applier`] with another name.
///
/// ```
/// use k8s_openapi::api::core::v1::ConfigMap;
/// use kube_apply::api::core::v1::SecretApply;
/// use kube_apply::prelude::*;
/// use kube_apply::{Applier, ApplyError, Children};
///
/// async fn reconcile(applier: Applier, parent: &ConfigMap) -> Result<(), ApplyError> {
///     let children = Children::new(applier).kind::<SecretApply>();
///     let round = children.of(parent)?;
///     round.apply(&SecretApply::default().with_name("token").with_data([("a", "b")])).await?;
///     println!("deleted {:?}", round.prune().await?.deleted);
///     Ok(())
/// }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Children {
    applier: Applier,
    /// The value of the label that marks our children.
    label: Arc<str>,
    kinds: Vec<Arc<ChildKind>>,
    namespace: Option<Arc<str>>,
    allows_stateful_kinds: bool,
}

struct ChildKind {
    kind: Kind<'static>,
    #[cfg(feature = "runtime")]
    cache: watch::CacheHandle,
}

impl Children {
    /// Children of no kind yet, which `applier` writes.
    pub fn new(applier: Applier) -> Self {
        let label = label::label_value(applier.manager()).into();
        Self {
            applier,
            label,
            kinds: Vec::new(),
            namespace: None,
            allows_stateful_kinds: false,
        }
    }

    /// Declares a kind that children can have. Only declared kinds are pruned, so keep one declared
    /// for as long as an old child of it may exist.
    pub fn kind<A: Extract>(mut self) -> Self {
        let kind = A::__static_kind();
        if self.declared(&kind).is_none() {
            self.kinds.push(Arc::new(ChildKind {
                kind,
                #[cfg(feature = "runtime")]
                cache: watch::CacheHandle::of::<A::Object>(),
            }));
        }
        self
    }

    /// Looks for children of namespaced kinds in this namespace alone, for a controller that may
    /// not list them in all. A cluster-scoped parent's children in other namespaces are not pruned.
    pub fn within(self, namespace: impl Into<String>) -> Self {
        Self {
            namespace: Some(namespace.into().into()),
            ..self
        }
    }

    /// Also prunes a Namespace, a PersistentVolume, a PersistentVolumeClaim or a StatefulSet that
    /// deletes its claims, and so destroys what it holds.
    pub fn allow_stateful_kinds(self) -> Self {
        Self {
            allows_stateful_kinds: true,
            ..self
        }
    }

    /// Starts one reconcile's round for a parent.
    ///
    /// # Errors
    ///
    /// If `parent` was not read from the server, and so has no uid.
    pub fn of<K: Resource<DynamicType = ()>>(&self, parent: &K) -> Result<Round, ApplyError> {
        Round::new(self.clone(), parent::Parent::of(parent)?)
    }

    fn declared(&self, kind: &Kind<'_>) -> Option<&ChildKind> {
        let mut kinds = self.kinds.iter().map(Arc::as_ref);
        kinds.find(|child| {
            child.kind.api_version == kind.api_version && child.kind.kind == kind.kind
        })
    }
}

impl Debug for Children {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kinds: Vec<_> = self.kinds.iter().map(|child| &child.kind.kind).collect();
        f.debug_struct("Children")
            .field("applier", &self.applier)
            .field("kinds", &kinds)
            .field("namespace", &self.namespace)
            .finish_non_exhaustive()
    }
}
