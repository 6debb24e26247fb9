//! Deletes an object that cannot be changed in place, and creates it again.
//!
//! 1. Validation or admission must have refused the apply (`evidence`).
//! 2. Read the object, and repeat the apply as a dry run, so that the refusal is of that version.
//! 3. The refusal must show that the object cannot change (`evidence`, `causes`).
//! 4. The delete must destroy no state (`guards`).
//! 5. Dry runs must show that the new object can be created and stored (`service`, `size`), would
//!    differ (`trial`), and would lack nothing that others wrote (`guards`, `loss`).
//! 6. Delete that version of the object, wait until it is gone, and apply.
//!
//! Nothing is deleted unless steps 1 to 5 hold. After the delete, each error carries the last state.

mod causes;
mod evidence;
mod guards;
mod loss;
mod send;
mod service;
mod size;
mod trial;

use std::pin::Pin;
use std::time::Duration;

use kube::api::PropagationPolicy;

use crate::client::error::ApplyError;

pub(crate) use send::{run, successor};

/// Allows an apply to delete the object and create it again, when it cannot be changed in place.
///
/// It is considered when Kubernetes' own validation refuses a built-in kind. When a CRD's rule, a
/// webhook or a policy refuses, every cause must be the rule `self == oldSelf`, be as short and plain
/// as "size is immutable", or match a [`denial_pattern`](Self::denial_pattern).
///
/// Nothing is deleted until dry runs have shown that the new object can be created, would differ,
/// and would have every field of the other managers. A CustomResourceDefinition, a subresource and
/// an object that is being deleted are never recreated.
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

/// Whatever decided which objects are wanted, and how. Nothing is deleted on an outdated decision.
pub(crate) trait DecisionGuard: Sync {
    /// Fails if the decision may be out of date.
    fn check_current(&self) -> Pin<Box<dyn Future<Output = Result<(), ApplyError>> + Send + '_>>;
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

    /// Counts each cause that contains this text, in upper or lower case, as saying that a field cannot change.
    ///
    /// It is looked for in the words of a CRD's rule, a webhook or a policy, and not in the field's
    /// path or the value that stands before them. A blank pattern matches nothing.
    pub fn denial_pattern(mut self, pattern: &str) -> Self {
        if !pattern.trim().is_empty() {
            self.denial_patterns.push(pattern.to_lowercase());
        }
        self
    }

    /// Also recreates a Namespace, a PersistentVolume, a PersistentVolumeClaim or a StatefulSet whose
    /// claims would be deleted, with it or because it comes back with fewer replicas. That destroys data.
    pub fn allow_stateful_kinds(self) -> Self {
        Self {
            allows_stateful_kinds: true,
            ..self
        }
    }

    /// Also recreates when the new object would lack what others wrote. That is lost.
    pub fn allow_partial(self) -> Self {
        Self {
            allows_partial: true,
            ..self
        }
    }
}
