//! Deletes an object that cannot be changed in place, and creates it again.
//!
//! 1. The refusal must be one that a new object could avoid (`evidence`).
//! 2. Read the object, and repeat the apply as a dry run, so that the refusal is of that version.
//! 3. The delete must destroy no state and no other manager's field (`guards`).
//! 4. Dry runs must show that the new object can be created, and would differ (`service`, `trial`).
//! 5. Delete that version of the object, wait until it is gone, and apply.
//!
//! Nothing is deleted unless steps 1 to 4 hold. After the delete, each error carries the last state.

mod evidence;
mod guards;
mod send;
mod service;
mod trial;

use std::time::Duration;

use kube::api::PropagationPolicy;

pub(crate) use send::{run, successor};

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
    /// Fails if somebody else creates the object first, where a plain apply would take it over.
    pub(crate) only_creates: bool,
}

impl Default for Recreate {
    fn default() -> Self {
        Self {
            propagation: PropagationPolicy::Background,
            timeout: Duration::from_secs(60),
            denial_patterns: Vec::new(),
            allows_stateful_kinds: false,
            allows_partial: false,
            only_creates: false,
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
