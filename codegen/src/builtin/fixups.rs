//! Where a spec does not tell the truth about the server or about k8s-openapi.
//!
//! A fixup that matches nothing in any release fails the run, so none outlives its reason.

use std::collections::BTreeSet;

use crate::error::{Error, Result};

pub(super) struct Fixup {
    name: &'static str,
    /// A schema's name without `io.k8s.`, and then perhaps a property.
    targets: &'static [&'static str],
}

/// Types that serialize as something other than their schema says. They are k8s-openapi's own, and
/// atomic: `RawExtension` too, although its schema is a bare object.
pub(super) const LEAF_TYPES: Fixup = Fixup {
    name: "leaf types",
    targets: &[
        "apiextensions-apiserver.pkg.apis.apiextensions.v1.JSON",
        "apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaPropsOrArray",
        "apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaPropsOrBool",
        "apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaPropsOrStringArray",
        "apimachinery.pkg.api.resource.Quantity",
        "apimachinery.pkg.apis.meta.v1.FieldsV1",
        "apimachinery.pkg.apis.meta.v1.MicroTime",
        "apimachinery.pkg.apis.meta.v1.Time",
        "apimachinery.pkg.runtime.RawExtension",
        "apimachinery.pkg.util.intstr.IntOrString",
    ],
};

/// The body of the `scale` subresource, which has no resource of its own.
pub(super) const SCALE: Fixup = Fixup {
    name: "Scale",
    targets: &["api.autoscaling.v1.Scale"],
};

/// The spec says this only in prose.
pub(super) const SERVER_WRITTEN_METADATA: Fixup = Fixup {
    name: "server-written metadata",
    targets: &[
        "apimachinery.pkg.apis.meta.v1.ObjectMeta.creationTimestamp",
        "apimachinery.pkg.apis.meta.v1.ObjectMeta.deletionGracePeriodSeconds",
        "apimachinery.pkg.apis.meta.v1.ObjectMeta.deletionTimestamp",
        "apimachinery.pkg.apis.meta.v1.ObjectMeta.generation",
        "apimachinery.pkg.apis.meta.v1.ObjectMeta.managedFields",
        "apimachinery.pkg.apis.meta.v1.ObjectMeta.resourceVersion",
        "apimachinery.pkg.apis.meta.v1.ObjectMeta.selfLink",
        "apimachinery.pkg.apis.meta.v1.ObjectMeta.uid",
    ],
};

/// Optional on the server, and a plain `String` in k8s-openapi, which invents `""` for them.
pub(super) const NAMES_MADE_REQUIRED: Fixup = Fixup {
    name: "names that k8s-openapi makes required",
    targets: &[
        "api.core.v1.ConfigMapEnvSource.name",
        "api.core.v1.ConfigMapKeySelector.name",
        "api.core.v1.ConfigMapProjection.name",
        "api.core.v1.ConfigMapVolumeSource.name",
        "api.core.v1.LocalObjectReference.name",
        "api.core.v1.SecretEnvSource.name",
        "api.core.v1.SecretKeySelector.name",
        "api.core.v1.SecretProjection.name",
    ],
};

/// Values that came after the last spec with enums: the minor release, the values, and their fields.
const ADDED_VALUES: [(u32, &[&str], Fixup); 3] = [
    (
        35,
        &["Gt", "Lt"],
        Fixup {
            name: "added values: tolerations that compare",
            targets: &["api.core.v1.Toleration.operator"],
        },
    ),
    (
        35,
        &["None"],
        Fixup {
            name: "added values: device taints with no effect",
            targets: &[
                "api.resource.v1.DeviceTaint.effect",
                "api.resource.v1alpha3.DeviceTaint.effect",
                "api.resource.v1beta1.DeviceTaint.effect",
                "api.resource.v1beta2.DeviceTaint.effect",
            ],
        },
    ),
    (
        37,
        &["Recreate"],
        Fixup {
            name: "added values: StatefulSets that recreate their pods",
            targets: &["api.apps.v1.StatefulSetUpdateStrategy.type"],
        },
    ),
];

/// Fields that k8s-openapi names otherwise than our rule does.
const FIELD_NAMES: [(&str, &str); 3] = [
    ("$ref", "ref_path"),
    ("openAPIV3Schema", "open_api_v3_schema"),
    ("stubPKCS10Request", "stub_pkc_s10_request"),
];

/// Remembers which targets have matched.
#[derive(Default)]
pub(super) struct Fixups {
    matched: BTreeSet<&'static str>,
}

impl Fixups {
    pub fn applies(&mut self, fixup: &Fixup, target: &str) -> bool {
        let found = fixup
            .targets
            .iter()
            .find(|known| target.strip_prefix("io.k8s.") == Some(known));
        self.matched.extend(found);
        found.is_some()
    }

    /// The full names of the fixup's schemas, for one that adds to the model.
    pub fn schemas(&mut self, fixup: &Fixup) -> impl Iterator<Item = String> + use<> {
        self.matched.extend(fixup.targets);
        fixup
            .targets
            .iter()
            .map(|target| format!("io.k8s.{target}"))
    }

    /// The values that a field has in this release, although no spec lists them.
    pub fn added_values(&mut self, release: &str, target: &str) -> Vec<&'static str> {
        let minor = release
            .strip_prefix("1.")
            .and_then(|minor| minor.parse().ok());
        ADDED_VALUES
            .iter()
            .filter(|(since, _, fixup)| minor >= Some(*since) && self.applies(fixup, target))
            .flat_map(|(_, values, _)| values.iter().copied())
            .collect()
    }

    pub fn field_name(&mut self, wire: &str) -> Option<&'static str> {
        let (wire, ident) = FIELD_NAMES.iter().find(|(known, _)| *known == wire)?;
        self.matched.insert(wire);
        Some(ident)
    }

    pub fn check_all_matched(&self) -> Result<()> {
        let listed = [
            LEAF_TYPES,
            SCALE,
            SERVER_WRITTEN_METADATA,
            NAMES_MADE_REQUIRED,
        ];
        let added_values = ADDED_VALUES.map(|(.., fixup)| fixup);
        let targets = listed
            .iter()
            .chain(&added_values)
            .flat_map(|fixup| fixup.targets.iter().map(|target| (fixup.name, target)));
        let mut all = targets.chain(FIELD_NAMES.iter().map(|(wire, _)| ("field names", wire)));
        match all.find(|(_, target)| !self.matched.contains(*target)) {
            Some((name, target)) => Err(Error::new(format_args!(
                "the fixup {name:?} no longer matches {target} in any release; remove that entry"
            ))),
            None => Ok(()),
        }
    }
}
