//! The builder of a run, and its result.

use std::fmt::{self, Debug, Formatter};
use std::pin::Pin;

use kube::core::DynamicObject;
use serde::Serialize;
use serde_json::Value;

use super::{Bundle, BundleDiff, diff, record, run};
use crate::client::applied::Applied;
use crate::client::error::ApplyError;
use crate::client::options::Options;
use crate::client::pruned::Pruned;
use crate::client::recreate::Recreate;
use crate::readiness::{Readiness, ReadyState};
use crate::types::Migration;

/// A run of a [`Bundle`], which starts when it is awaited. Its options hold for every member.
#[must_use = "a bundle is applied only when this is awaited"]
pub struct ApplyBundle<'a> {
    bundle: &'a Bundle,
    manifests: Vec<serde_json::Result<Value>>,
    choices: Choices,
}

/// The options of a run.
#[derive(Debug, Default)]
pub(super) struct Choices {
    pub options: Options,
    pub adopts: bool,
    /// The id of the set whose members may be taken.
    pub takes_from: Option<String>,
    /// The tool whose parent may be taken.
    pub takes_over: Option<String>,
    pub keeps_unwanted: bool,
}

/// What a run of a [`Bundle`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AppliedBundle {
    /// One for each manifest, in their order.
    pub members: Vec<Applied<DynamicObject>>,
    /// What became of the objects that have left the set.
    pub pruned: Pruned,
}

impl Bundle {
    /// Applies the manifests that changed, and then deletes the members that are not among them.
    ///
    /// A manifest is anything that serializes as a Kubernetes object, in any order. A namespaced one
    /// with no namespace gets the parent's. The run waits for its own CRDs, and for no workload.
    ///
    /// # Errors
    ///
    /// - `BadInput`, before any write, if there is no manifest, or one is malformed or given twice.
    /// - `NotOurs` if the parent belongs to another tool.
    /// - `Stale` once another run has claimed the parent, and `Gone` if it is gone or going.
    /// - [`ApplyError::BundleUnfinished`] if any member failed. The others were applied, and nothing was pruned.
    pub fn apply(&self, manifests: impl IntoIterator<Item = impl Serialize>) -> ApplyBundle<'_> {
        ApplyBundle {
            bundle: self,
            manifests: manifests.into_iter().map(serde_json::to_value).collect(),
            choices: Choices {
                options: Options::of(&self.applier),
                ..Choices::default()
            },
        }
    }
}

impl ApplyBundle<'_> {
    /// Sets whether conflicting fields are taken from their owners.
    pub fn force(mut self, force: bool) -> Self {
        self.choices.options.force = force;
        self
    }

    /// As [`Apply::migrate`](crate::Apply::migrate). The members that the old managers applied can be pruned too.
    pub fn migrate(mut self, migration: Migration) -> Self {
        self.choices.options.migration = Some(migration);
        self
    }

    /// As [`Apply::recreate`](crate::Apply::recreate), for every member but those that a prune must
    /// keep by their annotations. **This destroys data.**
    pub fn recreate(mut self, recreate: Recreate) -> Self {
        self.choices.options.recreate = Some(recreate);
        self
    }

    /// Takes over the objects that exist, are in no set and have no controller. They can then be pruned.
    pub fn adopt(mut self) -> Self {
        self.choices.adopts = true;
        self
    }

    /// Takes over the wanted objects that are members of `other`. Run this before `other` drops them.
    pub fn take_from(mut self, other: &Bundle) -> Self {
        self.choices.takes_from = Some(record::set_id(&other.parent()));
        self
    }

    /// Takes over a parent that this tool wrote, such as `kubectl`, or another manager of this library.
    ///
    /// Add a [migration](Self::migrate) from its manager, so that its members can be changed and pruned.
    pub fn take_over(mut self, tool: impl Into<String>) -> Self {
        self.choices.takes_over = Some(tool.into());
        self
    }

    /// Deletes nothing. The other members stay in the set, for a later run to prune.
    pub fn without_prune(mut self) -> Self {
        self.choices.keeps_unwanted = true;
        self
    }

    /// Asks the server what the run would change and delete, and writes nothing.
    ///
    /// # Errors
    ///
    /// As the run would fail.
    pub async fn diff(self) -> Result<BundleDiff, ApplyError> {
        diff::run(self.bundle, self.manifests, &self.choices).await
    }
}

impl AppliedBundle {
    /// The readiness of all members, as the run saw them. Run it again to see their progress.
    pub fn readiness(&self) -> Readiness {
        let all = Readiness::all(self.members.iter().map(|it| Readiness::of(&it.object)));
        match self.members.len() {
            count @ 2.. if all.is_ready() => {
                Readiness::new(ReadyState::Ready, format!("{count} members are ready"))
            }
            _ => all,
        }
    }
}

impl<'a> IntoFuture for ApplyBundle<'a> {
    type Output = Result<AppliedBundle, ApplyError>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send + 'a>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { run::apply(self.bundle, self.manifests, &self.choices).await })
    }
}

impl Debug for ApplyBundle<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApplyBundle")
            .field("bundle", self.bundle)
            .field("manifests", &self.manifests.len())
            .field("choices", &self.choices)
            .finish()
    }
}
