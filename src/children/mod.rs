//! Keeps the objects that a parent owns. One reconcile is one [`Round`]:
//!
//! 1. Give each wanted child the controller reference and our label, and apply it (`apply`, `wanted`).
//! 2. List the parent's children (`lookup`), and delete those that the round did not ask for (`prune`).
//!    Those that pods may still mount go last, or stay for now (`mounts`).
//! 3. Report the readiness of the applied children (`round`).
//!
//! With `watch`, caches answer in place of the server, and a settled round makes no request. Only an
//! object that the parent controls is written or deleted (`parent`, `child`). Nothing is pruned after
//! a failed apply, and nothing is deleted for a parent that has changed (`guarded::Given`).

mod apply;
mod child;
mod label;
mod lookup;
mod mounts;
mod parent;
mod prune;
mod round;
mod wanted;
#[cfg(feature = "runtime")]
mod watch;

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use kube::Resource;
use kube::core::discovery::Scope;
use kube::core::{ApiResource, DynamicObject};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use apply::ApplyChild;
use label::Label;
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
    applier: Arc<Applier>,
    label: Arc<Label>,
    kinds: Arc<Vec<Arc<ChildKind>>>,
    namespace: Option<Arc<str>>,
    allows_stateful_kinds: bool,
}

struct ChildKind {
    kind: Kind<'static>,
    #[cfg(feature = "runtime")]
    caches: watch::Caches,
}

impl Children {
    /// Children of no kind yet, which `applier` writes.
    pub fn new(applier: Applier) -> Self {
        let label = Label::of(applier.manager()).into();
        Self {
            applier: applier.into(),
            label,
            kinds: Arc::default(),
            namespace: None,
            allows_stateful_kinds: false,
        }
    }

    /// Declares a kind that children can have. Only declared kinds are pruned, so keep one declared
    /// for as long as an old child of it may exist.
    pub fn kind<A: Extract>(self) -> Self {
        self.declare(A::__static_kind())
    }

    /// Like [`kind`](Self::kind), for a kind that is known only at run time.
    pub fn kind_dynamic(self, resource: ApiResource, scope: Scope) -> Self {
        self.declare(Kind::dynamic(&resource, scope == Scope::Namespaced).into_owned())
    }

    /// Keeps the children of namespaced kinds in this namespace alone, for a controller that may not
    /// list them in all. A child in any other is refused.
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
    pub fn of<K>(&self, parent: &K) -> Result<Round, ApplyError>
    where
        K: Resource<DynamicType = ()> + Serialize + DeserializeOwned,
    {
        Round::new(self, Kind::of_typed(parent), parent)
    }

    /// Like [`of`](Self::of), for a parent whose kind is known only at run time.
    ///
    /// # Errors
    ///
    /// As for [`of`](Self::of).
    pub fn of_dynamic(
        &self,
        parent: &DynamicObject,
        resource: &ApiResource,
    ) -> Result<Round, ApplyError> {
        let kind = Kind::of_object(resource, &parent.metadata).into_owned();
        Round::new(self, kind, parent)
    }

    fn declare(mut self, kind: Kind<'static>) -> Self {
        if self.declared(&kind).is_err() {
            Arc::make_mut(&mut self.kinds).push(Arc::new(ChildKind {
                kind,
                #[cfg(feature = "runtime")]
                caches: watch::Caches::default(),
            }));
        }
        self
    }

    fn declared(&self, kind: &Kind<'_>) -> Result<&Arc<ChildKind>, ApplyError> {
        let is_same = |other: &Kind<'_>| {
            (&other.api_version, &other.kind, other.namespaced)
                == (&kind.api_version, &kind.kind, kind.namespaced)
        };
        self.kinds.iter().find(|declared| is_same(&declared.kind)).ok_or_else(|| {
            ApplyError::bad_input(format!(
                "the {} kind {} of {} was not declared with `Children::kind`, so it could not be pruned",
                if kind.namespaced { "namespaced" } else { "cluster-scoped" }, kind.kind, kind.api_version,
            ))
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
