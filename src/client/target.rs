//! The object that a call is about, and its URL.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};

use super::ApplyError;
use crate::schema::Kind;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub(super) fn escaped(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, ESCAPED)
}

#[derive(Clone)]
pub(super) struct Target<'a> {
    pub kind: &'a Kind<'a>,
    pub namespace: Option<&'a str>,
    pub name: &'a str,
    /// Set when the call is about one incarnation of the object only.
    pub uid: Option<&'a str>,
}

impl<'a> Target<'a> {
    /// Refuses a target whose URL would point somewhere else.
    pub fn new(
        kind: &'a Kind<'a>,
        namespace: &'a str,
        name: Option<&'a str>,
        uid: Option<&'a str>,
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
        };
        let (group, version) = kind.group_version();
        let segments = [
            ("name", Some(name)),
            ("namespace", target.namespace),
            ("plural", Some(&kind.plural)),
            ("version", Some(version)),
        ];
        for (role, segment) in segments
            .into_iter()
            .chain([("group", Some(group).filter(|group| !group.is_empty()))])
        {
            segment.map_or(Ok(()), |segment| check_segment(role, segment))?;
        }
        Ok(target)
    }

    pub fn describe(&self) -> String {
        self.kind.describe(self.namespace, Some(self.name))
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind.group_version().0 == group && self.kind.kind == kind
    }

    pub fn collection_path(&self) -> String {
        let mut path = match self.kind.group_version() {
            ("", version) => format!("/api/{}", escaped(version)),
            (group, version) => format!("/apis/{}/{}", escaped(group), escaped(version)),
        };
        path.extend(
            self.namespace
                .map(|namespace| format!("/namespaces/{}", escaped(namespace))),
        );
        format!("{path}/{}", escaped(&self.kind.plural))
    }

    pub fn path(&self, subresource: &str) -> String {
        let separator = if subresource.is_empty() { "" } else { "/" };
        format!(
            "{}/{}{separator}{}",
            self.collection_path(),
            escaped(self.name),
            escaped(subresource)
        )
    }
}

/// The server decodes a path before it splits it, so escaping does not make these safe.
pub(super) fn check_segment(role: &str, segment: &str) -> Result<(), ApplyError> {
    if matches!(segment, "" | "." | "..") || segment.contains(['/', '%']) {
        let message = format!(
            "{segment:?} cannot be a {role}: Kubernetes allows neither \"\", \".\" nor \"..\", and no \"/\" or \"%\""
        );
        return Err(ApplyError::bad_input(message));
    }
    Ok(())
}
