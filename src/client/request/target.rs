//! The object and the entry that a call is about, and its URL. kube's URLs escape no name.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::ObjectMeta;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};

use crate::client::error::ApplyError;
use crate::fields::{EntryExt, PathSet, entries};
use crate::schema::{Kind, ObjectId};
use crate::value::is_secret_kind;
use crate::walk::{Extraction, Live};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub(crate) fn escaped(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, ESCAPED)
}

#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub kind: &'a Kind<'a>,
    pub namespace: Option<&'a str>,
    pub name: &'a str,
    /// Set when the call is about one incarnation of the object only.
    pub uid: Option<&'a str>,
    pub manager: &'a str,
    /// `""` for the main resource.
    pub subresource: &'a str,
}

impl<'a> Target<'a> {
    /// Refuses a target whose URL would point somewhere else.
    pub fn new(
        kind: &'a Kind<'a>,
        namespace: &'a str,
        name: Option<&'a str>,
        uid: Option<&'a str>,
        manager: &'a str,
    ) -> Result<Self, ApplyError> {
        let name = name.filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| {
            ApplyError::bad_input(format!(
                "the {} has no name; an apply cannot use generateName",
                kind.kind
            ))
        })?;
        let target = Self {
            kind,
            namespace: kind.namespaced.then_some(namespace),
            name,
            uid: uid.filter(|uid| !uid.is_empty()),
            manager,
            subresource: "",
        };
        check_segment("name", name)?;
        check_collection(kind, target.namespace)?;
        Ok(target)
    }

    pub fn id(&self) -> ObjectId {
        self.kind.id(self.namespace, Some(self.name))
    }

    pub fn is_secret(&self) -> bool {
        is_secret_kind(&self.kind.kind)
    }

    pub fn is_status(&self) -> bool {
        self.subresource == "status"
    }

    /// Whether this is the entry that the call's applies write.
    pub fn owns(&self, entry: &ManagedFieldsEntry) -> bool {
        entry.is_apply_by(self.manager, self.subresource)
    }

    pub fn entry_in<'o>(&self, object: &'o ObjectMeta) -> Option<&'o ManagedFieldsEntry> {
        entries(object).iter().find(|entry| self.owns(entry))
    }

    /// The paths of the entry that the call's applies write.
    pub fn owned(&self, entries: &[ManagedFieldsEntry]) -> Result<PathSet, ApplyError> {
        let entry = entries.iter().find(|entry| self.owns(entry));
        Ok(entry.map(EntryExt::paths).transpose()?.unwrap_or_default())
    }

    /// The paths of all the other entries together.
    pub fn owned_by_others(&self, entries: &[ManagedFieldsEntry]) -> Result<PathSet, ApplyError> {
        let mut others = PathSet::default();
        for entry in entries.iter().filter(|entry| !self.owns(entry)) {
            others.union(entry.paths()?);
        }
        Ok(others)
    }

    /// These entries, with the call's own owning just `paths`.
    pub fn with_owned(
        &self,
        entries: &[ManagedFieldsEntry],
        paths: PathSet,
    ) -> Vec<ManagedFieldsEntry> {
        let (own, mut all): (Vec<_>, Vec<_>) =
            entries.iter().cloned().partition(|entry| self.owns(entry));
        let own = own
            .into_iter()
            .next()
            .unwrap_or_else(|| ManagedFieldsEntry {
                manager: Some(self.manager.to_owned()),
                operation: Some("Apply".to_owned()),
                api_version: Some(self.kind.api_version.to_string()),
                fields_type: Some("FieldsV1".to_owned()),
                subresource: Some(self.subresource.to_owned()).filter(|name| !name.is_empty()),
                ..ManagedFieldsEntry::default()
            });
        all.extend((!paths.is_empty()).then(|| own.with_paths(&paths)));
        all
    }

    pub fn extraction(&self, live: Live<'a>, metadata: &'a ObjectMeta) -> Extraction<'a> {
        Extraction {
            kind: self.kind,
            live,
            metadata,
            manager: self.manager,
            subresource: self.subresource,
            may_be_slimmed: false,
        }
    }

    pub fn check_uid(&self, object: &ObjectMeta) -> Result<(), ApplyError> {
        match self.uid {
            Some(uid) if object.uid.as_deref() != Some(uid) => Err(self.gone()),
            _ => Ok(()),
        }
    }

    pub fn gone(&self) -> ApplyError {
        ApplyError::Gone {
            object: self.id(),
            source: None,
        }
    }

    pub fn stale(&self) -> ApplyError {
        ApplyError::Stale {
            object: self.id(),
            source: None,
        }
    }

    pub fn collection_path(&self) -> String {
        collection_path(self.kind, self.namespace)
    }

    pub fn path(&self) -> String {
        let subresource = self.subresource;
        let separator = if subresource.is_empty() { "" } else { "/" };
        format!(
            "{}/{}{separator}{}",
            self.collection_path(),
            escaped(self.name),
            escaped(subresource)
        )
    }
}

/// With no namespace, the path of a namespaced kind's objects in all of them.
/// Refuses a kind or a namespace whose URL would point somewhere else.
pub(crate) fn check_collection(kind: &Kind<'_>, namespace: Option<&str>) -> Result<(), ApplyError> {
    let (group, version) = kind.group_version();
    let segments = [
        ("namespace", namespace),
        ("plural", Some(&kind.plural)),
        ("version", Some(version)),
        ("group", Some(group).filter(|group| !group.is_empty())),
    ];
    segments.into_iter().try_for_each(|(role, segment)| {
        segment.map_or(Ok(()), |segment| check_segment(role, segment))
    })
}

pub(crate) fn collection_path(kind: &Kind<'_>, namespace: Option<&str>) -> String {
    let mut path = match kind.group_version() {
        ("", version) => format!("/api/{}", escaped(version)),
        (group, version) => format!("/apis/{}/{}", escaped(group), escaped(version)),
    };
    path.extend(namespace.map(|namespace| format!("/namespaces/{}", escaped(namespace))));
    format!("{path}/{}", escaped(&kind.plural))
}

/// The server decodes a path before it splits it, so escaping does not make these safe.
pub(crate) fn check_segment(role: &str, segment: &str) -> Result<(), ApplyError> {
    if matches!(segment, "" | "." | "..") || segment.contains(['/', '%']) {
        let message = format!(
            "{segment:?} cannot be a {role}: Kubernetes allows neither \"\", \".\" nor \"..\", and no \"/\" or \"%\""
        );
        return Err(ApplyError::bad_input(message));
    }
    Ok(())
}
