//! An object with our label, as a list or a cache has it. No I/O.

use std::any::{Any, TypeId};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::PropagationPolicy;
use kube::core::{DynamicObject, ObjectMeta, TypeMeta};
use serde::de::DeserializeOwned;

use super::label::{Label, Labelling};
use crate::client::error::ApplyError;
use crate::client::guarded::{PruneVerdict, controller_of};
use crate::client::request::{Call, lock};
use crate::client::stateful;
use crate::readiness::Readiness;
use crate::schema::Kind;

/// The namespace and the name.
pub(super) type Name = (Option<String>, String);

pub(super) fn name_of(object: &ObjectMeta) -> Name {
    (
        object.namespace.clone(),
        object.name.clone().unwrap_or_default(),
    )
}

pub(super) struct Child {
    /// Only the name, namespace, uid and resourceVersion.
    pub metadata: ObjectMeta,
    pub controller: Option<OwnerReference>,
    pub label: Labelling,
    /// A prune has deleted it, or found it changed. A cache has this copy until its watch tells it so.
    is_outdated: AtomicBool,
    is_terminating: bool,
    is_crd: bool,
    holds_state: bool,
    /// Whole, so that any type can read it, and one that cannot stops nothing else.
    json: Arc<[u8]>,
    /// What it has been read as.
    parsed: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
    /// As the first type to be judged shows it.
    readiness: OnceLock<(TypeId, Arc<Readiness>)>,
}

impl Child {
    pub fn new(kind: &Kind<'_>, mut object: DynamicObject, label: &Label) -> Self {
        // The server leaves these out of the items of a list.
        object.types = Some(TypeMeta {
            api_version: kind.api_version.to_string(),
            kind: kind.kind.to_string(),
        });
        let metadata = &object.metadata;
        Self {
            metadata: ObjectMeta {
                name: metadata.name.clone(),
                namespace: metadata.namespace.clone(),
                uid: metadata.uid.clone(),
                resource_version: metadata.resource_version.clone(),
                ..ObjectMeta::default()
            },
            controller: controller_of(metadata).cloned(),
            label: label.on(metadata),
            is_outdated: AtomicBool::new(false),
            is_terminating: metadata.deletion_timestamp.is_some(),
            is_crd: stateful::is_crd(kind),
            holds_state: stateful::holds_state(kind, &object, &PropagationPolicy::Background),
            // What was read from JSON can be written as JSON.
            json: serde_json::to_vec(&object).unwrap_or_default().into(),
            parsed: Mutex::default(),
            readiness: OnceLock::new(),
        }
    }

    pub fn name(&self) -> Name {
        name_of(&self.metadata)
    }

    /// The readiness of a `K` with this metadata, which is judged only once if that is this version.
    pub fn readiness<K: 'static>(
        &self,
        of: &ObjectMeta,
        judge: impl Fn() -> Arc<Readiness>,
    ) -> Arc<Readiness> {
        let is_this = (&of.uid, &of.resource_version)
            == (&self.metadata.uid, &self.metadata.resource_version);
        let first = || self.readiness.get_or_init(|| (TypeId::of::<K>(), judge()));
        match is_this.then(first) {
            Some((type_id, readiness)) if *type_id == TypeId::of::<K>() => readiness.clone(),
            _ => judge(),
        }
    }

    pub fn is_outdated(&self) -> bool {
        self.is_outdated.load(Ordering::Relaxed)
    }

    pub fn outdate(&self) {
        self.is_outdated.store(true, Ordering::Relaxed);
    }

    pub fn is_of(&self, parent_uid: &str) -> bool {
        self.label != Labelling::Absent
            && self
                .controller
                .as_ref()
                .is_some_and(|controller| controller.uid == parent_uid)
    }

    /// What becomes of it if the parent no longer wants it.
    pub fn verdict(&self, parent_uid: &str, allows_stateful_kinds: bool) -> PruneVerdict {
        let can_be_pinned = self.metadata.uid.is_some() && self.metadata.resource_version.is_some();
        if !self.is_of(parent_uid) || self.label != Labelling::Applied || !can_be_pinned {
            PruneVerdict::Ignore
        } else if self.is_terminating {
            PruneVerdict::Wait
        } else if self.is_crd || (self.holds_state && !allows_stateful_kinds) {
            PruneVerdict::Spare
        } else {
            PruneVerdict::Delete
        }
    }

    pub fn object<K: DeserializeOwned + Send + Sync + 'static>(
        &self,
        call: &Call<'_>,
    ) -> Result<Arc<K>, ApplyError> {
        let mut parsed = lock(&self.parsed);
        if let Some(object) = parsed
            .iter()
            .find_map(|object| Arc::clone(object).downcast().ok())
        {
            return Ok(object);
        }
        let object = Arc::new(call.parse::<K>(&self.json)?);
        parsed.push(object.clone());
        Ok(object)
    }
}
