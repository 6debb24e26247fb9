//! The fields that a kind's objects can be selected by.

use std::borrow::Cow;

use serde_json::Value;

use super::Resource;
use crate::testing::failure::{Failure, Result};
use crate::testing::json;

/// How a selector's label is read from an object.
enum Source {
    /// At the path that the label spells.
    Own,
    /// Likewise, but an absent value reads as this.
    OwnOr(&'static str),
    /// At the first of these paths that has a value, or else the text.
    Other(&'static [&'static str], &'static str),
}

use Source::{Other, Own, OwnOr};

/// The labels beyond the name and the namespace, by apiVersion and kind.
type Labels = (
    &'static str,
    &'static str,
    &'static [(&'static str, Source)],
);

#[rustfmt::skip]
const BUILT_IN: &[Labels] = &[
    ("v1", "Event", &[
        ("involvedObject.apiVersion", Own),
        ("involvedObject.fieldPath", Own),
        ("involvedObject.kind", Own),
        ("involvedObject.name", Own),
        ("involvedObject.namespace", Own),
        ("involvedObject.resourceVersion", Own),
        ("involvedObject.uid", Own),
        ("reason", Own),
        ("reportingComponent", Own),
        ("source", Other(&["source.component", "reportingComponent"], "")),
        ("type", Own),
    ]),
    ("v1", "Namespace", &[("status.phase", Own)]),
    ("v1", "Node", &[("spec.unschedulable", OwnOr("false"))]),
    ("v1", "Pod", &[
        ("spec.host", Other(&["spec.nodeName"], "")),
        ("spec.hostNetwork", OwnOr("false")),
        ("spec.nodeName", Own),
        ("spec.restartPolicy", Own),
        ("spec.schedulerName", Own),
        ("spec.serviceAccountName", Own),
        ("status.nominatedNodeName", Own),
        ("status.phase", Own),
        ("status.podIP", Own),
        // The server knows the label, and gives it no value.
        ("status.podIPs", Other(&[], "")),
    ]),
    ("v1", "ReplicationController", &[("status.replicas", OwnOr("0"))]),
    ("v1", "Secret", &[("type", Own)]),
    ("v1", "Service", &[("spec.clusterIP", Own), ("spec.type", Own)]),
    ("batch/v1", "Job", &[("status.successful", Other(&["status.succeeded"], "0"))]),
    ("certificates.k8s.io/v1", "CertificateSigningRequest", &[("spec.signerName", Own)]),
    ("events.k8s.io/v1", "Event", &[
        ("reason", Own),
        ("regarding.apiVersion", Own),
        ("regarding.fieldPath", Own),
        ("regarding.kind", Own),
        ("regarding.name", Own),
        ("regarding.namespace", Own),
        ("regarding.resourceVersion", Own),
        ("regarding.uid", Own),
        ("reportingController", Own),
        ("type", Own),
    ]),
    ("resource.k8s.io/v1", "ResourceSlice", &[("spec.driver", Own), ("spec.nodeName", Own)]),
];

pub(in crate::testing) struct SelectableField {
    paths: Vec<Vec<String>>,
    if_absent: &'static str,
}

impl SelectableField {
    fn new(label: &str, source: &Source) -> Self {
        let (paths, if_absent) = match *source {
            Own => (&[label][..], ""),
            OwnOr(text) => (&[label][..], text),
            Other(paths, text) => (paths, text),
        };
        let paths = paths.iter().copied().map(json::split_path).collect();
        Self { paths, if_absent }
    }

    /// The text that a selector compares.
    pub fn read<'a>(&self, object: &'a Value) -> Cow<'a, str> {
        let mut values = self.paths.iter().filter_map(|path| json::get(object, path));
        match values.find(|value| !value.is_null() && *value != "") {
            None => self.if_absent.into(),
            Some(Value::String(text)) => text.into(),
            Some(other) => other.to_string().into(),
        }
    }
}

impl Resource {
    pub fn selectable_field(&self, label: &str) -> Result<SelectableField> {
        let row = BUILT_IN
            .iter()
            .find(|(api_version, kind, _)| self.api_version == *api_version && self.is(kind));
        let source = match (label, &self.custom, row) {
            // A kind with no labels of its own has both of these, whatever its scope.
            ("metadata.name", ..) | ("metadata.namespace", None, None) => Some(&Own),
            ("metadata.namespace", ..) => self.is_namespaced.then_some(&Own),
            (_, Some(custom), _) => {
                let mut declared = custom.selectable_fields.iter();
                declared.any(|name| name == label).then_some(&Own)
            }
            (_, None, Some((.., labels))) => {
                let found = labels.iter().find(|(name, _)| *name == label);
                found.map(|(_, source)| source)
            }
            (_, None, None) => {
                return Err(Failure::bad_request(format_args!(
                    r#"{label:?} is not a known field selector: only "metadata.name", "metadata.namespace""#
                )));
            }
        };
        source
            .map(|source| SelectableField::new(label, source))
            .ok_or_else(|| Failure::bad_request(format_args!("field label not supported: {label}")))
    }
}
