//! Finding a parent's children: in the cache while that is current, and else on the server.

use std::sync::Arc;

use kube::core::DynamicObject;
use serde::de::DeserializeOwned;

use super::child::{Child, Name};
use super::label::Labelling;
use super::parent::ControlledBy;
use super::{ChildKind, Round};
use crate::client::error::ApplyError;
use crate::client::request::{Collection, Progress};
use crate::schema::Kind;
use crate::types::Extract;

/// A parent's children of one kind.
#[derive(Default)]
pub(super) struct Found {
    /// Sorted by namespace and name.
    pub children: Vec<Arc<Child>>,
    /// Those that a round has written or deleted, where the cache does not show that yet.
    pub behind: Vec<Name>,
}

impl Round {
    /// The parent's child of this kind and name, in the round's namespace.
    ///
    /// It is at least as new as what rounds have written. A child that lacks our label is not found.
    /// The round's apply of that name then only puts the label back, and is `Stale`.
    ///
    /// # Errors
    ///
    /// If the kind was not declared, if it cannot be read, or if its Rust type cannot hold the child.
    pub async fn get<A: Extract>(
        &self,
        name: impl AsRef<str>,
    ) -> Result<Option<Arc<A::Object>>, ApplyError> {
        let declared = self.children.declared(&A::__static_kind())?;
        let (kind, name) = (&declared.kind, name.as_ref());
        let namespace = self.namespace_for(kind, None);
        let id = kind.id(namespace, Some(name));
        self.check_namespace(kind, &id)?;
        let name = (namespace.map(str::to_owned), name.to_owned());
        let child = match self.cached_child(declared, &name).await? {
            Some(cached) => cached,
            None => self.read(kind, &name).await?,
        };
        let child = child.filter(|child| child.is_of(&self.parent.uid));
        match child {
            Some(_) => self.wanted().missed.remove(&id),
            None => self.wanted().missed.insert(id),
        };
        child.map(|child| self.parse(kind, &child)).transpose()
    }

    /// The parent's children of this kind, sorted by namespace and name.
    ///
    /// They are at least as new as what rounds have written. A kind that is not served has none.
    ///
    /// # Errors
    ///
    /// If the kind was not declared, if it cannot be listed, or if its Rust type cannot hold a child.
    pub async fn list<A: Extract>(&self) -> Result<Vec<Arc<A::Object>>, ApplyError> {
        let declared = self.children.declared(&A::__static_kind())?;
        let Found {
            mut children,
            behind,
        } = self.find(declared).await?;
        children.retain(|child| behind.binary_search(&child.name()).is_err());
        for name in &behind {
            children.extend(self.read(&declared.kind, name).await?);
        }
        children.retain(|child| child.is_of(&self.parent.uid) && child.label != Labelling::Copied);
        children.sort_by_cached_key(|child| child.name());
        children
            .iter()
            .map(|child| self.parse(&declared.kind, child))
            .collect()
    }

    /// Whether the server serves this kind, which for a custom resource means that its CRD is installed.
    ///
    /// With `watch` it makes no request, and parents are woken when the answer changes.
    ///
    /// # Errors
    ///
    /// If the kind cannot be listed for another reason, such as a missing permission.
    pub async fn serves<A: Extract>(&self) -> Result<bool, ApplyError> {
        let kind = &A::__static_kind();
        let namespace = self.namespace_to_list(kind);
        #[cfg(feature = "runtime")]
        if let Ok(declared) = self.children.declared(kind)
            && let Some(cache) = self.cache(declared, namespace)
            && let Some(is_served) = cache.read(|store| store.is_some()).await?
        {
            return Ok(is_served);
        }
        let all = Collection {
            client: self.children.applier.client(),
            kind,
            namespace,
            selector: "",
        };
        Ok(all.version().await?.is_some())
    }

    /// The objects with our label that the parent controls.
    pub(super) async fn find(&self, declared: &ChildKind) -> Result<Found, ApplyError> {
        let kind = &declared.kind;
        if self.parent.metadata.namespace.is_some() && !kind.namespaced {
            return Ok(Found::default());
        }
        let namespace = self.namespace_to_list(kind);
        #[cfg(feature = "runtime")]
        if let Some(cache) = self.cache(declared, namespace) {
            let look = |store: Option<&super::watch::Store>| {
                store.map(|store| store.children_of(&self.parent.uid, namespace))
            };
            if let Some(found) = cache.read(look).await? {
                return Ok(found.unwrap_or_default());
            }
        }
        let mut found = Found::default();
        let selector = &self.children.label.selector();
        let labelled = Collection {
            client: self.children.applier.client(),
            kind,
            namespace,
            selector,
        };
        let take = |object: DynamicObject| {
            if self.parent.controlled_by(&object.metadata) == ControlledBy::Parent {
                found
                    .children
                    .push(Arc::new(Child::new(kind, object, &self.children.label)));
            }
        };
        Box::pin(labelled.list(take)).await?;
        Ok(found)
    }

    /// The server's object of this name, whoever it belongs to.
    pub(super) async fn read(
        &self,
        kind: &Kind<'_>,
        (namespace, name): &Name,
    ) -> Result<Option<Arc<Child>>, ApplyError> {
        let progress = Progress::default();
        let call =
            self.children
                .applier
                .call_by_name(kind, namespace.as_deref(), name, &progress)?;
        match call.find().await {
            Ok(Some(read)) => Ok(Some(Arc::new(Child::new(
                kind,
                call.object(&read)?,
                &self.children.label,
            )))),
            Ok(None) | Err(ApplyError::NotFound { is_kind: true, .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(super) fn parse<K: DeserializeOwned + Send + Sync + 'static>(
        &self,
        kind: &Kind<'_>,
        child: &Child,
    ) -> Result<Arc<K>, ApplyError> {
        child.object(&self.children.applier.call_about(
            kind,
            &child.metadata,
            &Progress::default(),
        )?)
    }

    fn namespace_to_list(&self, kind: &Kind<'_>) -> Option<&str> {
        let namespace = self
            .parent
            .metadata
            .namespace
            .as_deref()
            .or(self.children.namespace.as_deref());
        namespace.filter(|_| kind.namespaced)
    }

    /// `None` if only the server can tell.
    #[cfg(feature = "runtime")]
    async fn cached_child(
        &self,
        declared: &ChildKind,
        name: &Name,
    ) -> Result<Option<Option<Arc<Child>>>, ApplyError> {
        let Some(cache) = self.cache(declared, name.0.as_deref()) else {
            return Ok(None);
        };
        let found = cache.read(|store| match store {
            Some(store) if store.is_behind(&self.parent.uid, name) => None,
            store => Some(store.and_then(|store| store.get(name)).cloned()),
        });
        Ok(found.await?.flatten())
    }

    #[cfg(not(feature = "runtime"))]
    async fn cached_child(
        &self,
        _: &ChildKind,
        _: &Name,
    ) -> Result<Option<Option<Arc<Child>>>, ApplyError> {
        Ok(None)
    }
}
