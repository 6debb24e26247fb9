//! Applies a set of manifests in order, and prunes what has left the set. One run (`run`):
//!
//! 1. Checks all input (`input`), and finds each manifest's kind (`member`, `discovery`).
//! 2. Claims the parent: adds the kinds and namespaces to its record (`claim`, `record`).
//! 3. Lists each recorded kind by the set's label (`listing`).
//! 4. Applies the members by stages (`stage`, `write`), and goes on after a failure.
//! 5. If none failed, deletes the others in the reverse order (`prune`).
//! 6. Narrows the record to what is left.
//!
//! The record names each kind before any member of it exists, so a run can end at any moment and
//! leak nothing. The parent is read before each write, so a run stops once another has claimed it.
//! Only an object of this set is written or deleted (`verdict`).

mod apply;
mod claim;
mod diff;
mod discovery;
mod input;
mod listing;
mod member;
mod prune;
mod record;
mod run;
mod stage;
mod verdict;
mod write;

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::Resource;
use kube::core::ObjectMeta;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::apply::{AppliedBundle, ApplyBundle};
pub use self::diff::BundleDiff;
use crate::client::applier::Applier;
use crate::client::error::ApplyError;
use crate::client::guarded::Given;
use crate::client::pruned::Pruned;
use crate::schema::{Kind, ObjectId, Schema};

/// How many requests of one step are on their way at once.
const SIDE_BY_SIDE: usize = 16;

/// A set of manifests that are known at run time: applied in order, and pruned when they leave the set.
///
/// One object, the parent, records the set's kinds and namespaces in kubectl's ApplySet format. Members
/// can be of any kind and in any namespace. They get a label, and no owner reference.
///
/// ```
/// use kube_apply::{Applier, ApplyError, Bundle};
///
/// async fn sync(applier: Applier, manifests: &[serde_json::Value]) -> Result<(), ApplyError> {
///     let bundle = Bundle::new(applier, "shop", "default");
///     println!("{}", bundle.apply(manifests).diff().await?);
///     let run = bundle.apply(manifests).await?;
///     println!("deleted {:?}; {}", run.pruned.deleted, run.readiness());
///     Ok(())
/// }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Bundle {
    applier: Applier,
    /// The parent's. Only an operator's has a uid here.
    kind: Kind<'static>,
    metadata: ObjectMeta,
    operator: Option<Arc<Operator>>,
    allows_stateful_kinds: bool,
    timeout: Duration,
}

/// What is known of a parent that the bundle did not make.
struct Operator {
    finalizer: String,
    given: Given,
}

impl Bundle {
    /// A bundle whose parent is a ConfigMap, which the first run creates.
    pub fn new(applier: Applier, name: impl Into<String>, namespace: impl Into<String>) -> Self {
        let namespace = Some(namespace.into()).filter(|namespace| !namespace.is_empty());
        let metadata = ObjectMeta {
            name: Some(name.into()),
            namespace: namespace.or_else(|| Some(applier.client().default_namespace().to_owned())),
            ..ObjectMeta::default()
        };
        Self {
            applier,
            kind: Kind::derived::<ConfigMap>(true, Schema::Unknown),
            metadata,
            operator: None,
            allows_stateful_kinds: false,
            timeout: Duration::from_secs(60),
        }
    }

    /// A bundle whose parent is the object that an operator reconciles. Make one in each reconcile.
    ///
    /// The first run adds `finalizer` to the parent, and [`delete`](Self::delete) takes it off.
    ///
    /// # Errors
    ///
    /// If `parent` was not read from the server, and so has no uid.
    pub fn of<K>(
        applier: Applier,
        parent: &K,
        finalizer: impl Into<String>,
    ) -> Result<Self, ApplyError>
    where
        K: Resource<DynamicType = ()> + Serialize + DeserializeOwned,
    {
        let (kind, given) = (Kind::of_typed(parent), parent.meta());
        let operator = Operator {
            finalizer: finalizer.into(),
            given: Given::new(&applier, &kind, parent)?,
        };
        Ok(Self {
            kind,
            metadata: ObjectMeta {
                name: given.name.clone(),
                namespace: given.namespace.clone(),
                uid: given.uid.clone(),
                ..ObjectMeta::default()
            },
            operator: Some(Arc::new(operator)),
            ..Self::new(applier, "", "")
        })
    }

    /// Makes the parent of [`new`](Self::new) a Secret, as kubectl's is by default. That is another set.
    pub fn in_secret(mut self) -> Self {
        if self.operator.is_none() {
            self.kind = Kind::derived::<Secret>(true, Schema::Unknown);
        }
        self
    }

    /// Also prunes a Namespace, a PersistentVolume, a PersistentVolumeClaim or a StatefulSet that
    /// deletes its claims, and so destroys what it holds.
    pub fn allow_stateful_kinds(self) -> Self {
        Self {
            allows_stateful_kinds: true,
            ..self
        }
    }

    /// Sets how long a run waits until the bundle's own CRDs are served. The default is a minute.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Prunes every member, and then deletes the parent, or takes the record and the finalizer off an
    /// operator's. Members that are spared stay in the cluster.
    ///
    /// While the result has `pending` objects the parent stays, so call it again.
    ///
    /// # Errors
    ///
    /// As for a [run](Self::apply). A bundle that does not exist counts as deleted.
    pub async fn delete(&self) -> Result<Pruned, ApplyError> {
        run::delete(self).await
    }

    /// The parent of the bundle that applied this object, for kube's `Controller::watches`.
    pub fn parent_of(member: &impl Resource) -> Option<ObjectId> {
        record::parent_of(member.meta())
    }

    fn parent(&self) -> ObjectId {
        self.kind.id_of(&self.metadata)
    }
}

impl Debug for Bundle {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bundle")
            .field("applier", &self.applier)
            .field("parent", &self.parent())
            .finish_non_exhaustive()
    }
}

/// The results are in the order of the futures.
async fn side_by_side<F: Future>(futures: Vec<F>) -> Vec<F::Output> {
    stream::iter(futures).buffered(SIDE_BY_SIDE).collect().await
}
