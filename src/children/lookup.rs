//! Finding a parent's children: in a cache if one is running, and else on the server.

use std::sync::Arc;

use kube::core::DynamicObject;

use super::judge::{Candidate, LABEL};
use super::{ChildKind, Round};
use crate::client::Call;
use crate::decide::ApplyError;
use crate::schema::Kind;

impl ChildKind {
    /// The cache's copy of the call's object, once the cache has filled.
    #[cfg(feature = "runtime")]
    pub(super) async fn cached<K: Send + Sync + 'static>(
        &self,
        call: &Call<'_>,
    ) -> Result<Option<Arc<K>>, ApplyError> {
        let target = &call.target;
        let found = self.cache.read(&self.kind, target.namespace, |store| {
            store.get(target.namespace, target.name)
        });
        Ok(found.await?.flatten())
    }

    #[cfg(not(feature = "runtime"))]
    pub(super) async fn cached<K>(&self, _: &Call<'_>) -> Result<Option<Arc<K>>, ApplyError> {
        Ok(None)
    }
}

impl Round {
    /// The parent's children of one kind, sorted by namespace and name.
    pub(super) async fn candidates(
        &self,
        declared: &ChildKind,
    ) -> Result<Vec<Candidate>, ApplyError> {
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
        self.children
            .applier
            .list(kind, namespace, &selector, |object| {
                self.candidate(kind, object)
            })
            .await
    }

    pub(super) fn candidate(&self, kind: &Kind<'_>, object: &DynamicObject) -> Option<Candidate> {
        let candidate = Candidate::of(
            kind,
            object,
            self.children.applier.manager(),
            &self.children.label,
        );
        candidate.filter(|candidate| candidate.controller_uid == self.parent.uid)
    }
}
