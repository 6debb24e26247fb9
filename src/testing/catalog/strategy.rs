//! Where the server treats kinds differently, beyond their schemas.

use super::Resource;
use crate::testing::json::FieldPath;
use crate::testing::metadata::NameRule;

impl Resource {
    /// Whether this is a built-in kind whose name or group is listed.
    pub(super) fn is_among(&self, names: &[&str]) -> bool {
        !self.is_custom() && (names.contains(&&*self.kind) || names.contains(&&*self.group))
    }

    pub fn name_rule(&self) -> NameRule {
        let is_lax = self.is_among(&[
            "certificates.k8s.io",
            "rbac.authorization.k8s.io",
            "APIService",
            "IPAddress",
            "LeaseCandidate",
            "PodDisruptionBudget",
        ]);
        if self.is("Service") {
            NameRule::SERVICE
        } else if self.is_among(&["Namespace", "StatefulSet"]) {
            NameRule::Label
        } else if is_lax || self.is_core_event() {
            NameRule::PathSegment
        } else {
            NameRule::Subdomain
        }
    }

    /// Whether a finalizer that is not the server's own must have a domain, as in `example.com/name`.
    pub fn needs_qualified_finalizers(&self) -> bool {
        let is_lax = self.is_among(&[
            "admissionregistration.k8s.io",
            "coordination.k8s.io",
            "APIService",
            "CustomResourceDefinition",
            "PodDisruptionBudget",
            "RuntimeClass",
            "StorageVersion",
        ]);
        !(is_lax || self.is_custom() || self.is_core_event())
    }

    fn is_core_event(&self) -> bool {
        self.is("Event") && self.group.is_empty()
    }

    pub fn has_generation(&self) -> bool {
        self.is_custom()
            || self.is_among(&[
                "admissionregistration.k8s.io",
                "batch",
                "flowcontrol.apiserver.k8s.io",
                "CustomResourceDefinition",
                "DaemonSet",
                "Deployment",
                "DeviceClass",
                "DeviceTaintRule",
                "EndpointSlice",
                "Ingress",
                "IngressClass",
                "NetworkPolicy",
                "Pod",
                "PodDisruptionBudget",
                "PodTemplate",
                "PriorityClass",
                "ReplicaSet",
                "ReplicationController",
                "ResourceSlice",
                "StatefulSet",
            ])
    }

    /// The part of the metadata whose change moves the generation, as any outside it does.
    pub fn metadata_in_generation(&self) -> Option<&'static str> {
        match self.kind.as_str() {
            _ if self.is_custom() => None,
            "Deployment" => Some("annotations"),
            "EndpointSlice" => Some("labels"),
            _ => None,
        }
    }

    /// What a write to this subresource, or to the main resource for `""`, leaves as it is.
    pub fn unwritten_by(&self, subresource: &str) -> &'static [FieldPath] {
        const SPEC: FieldPath = &["spec"];
        const LABELS: FieldPath = &["metadata", "labels"];
        const OWNERS: FieldPath = &["metadata", "ownerReferences"];
        let keeps_metadata = self.is_among(&[
            "admissionregistration.k8s.io",
            "flowcontrol.apiserver.k8s.io",
            "resource.k8s.io",
            "APIService",
            "PodCertificateRequest",
            "ServiceCIDR",
            "StorageVersion",
            "StorageVersionMigration",
            "VolumeAttachment",
        ]);
        match subresource {
            "status" if keeps_metadata => &[
                SPEC,
                LABELS,
                OWNERS,
                &["metadata", "annotations"],
                &["metadata", "finalizers"],
            ],
            "status" if self.is("Deployment") => &[SPEC, LABELS],
            "status" if self.is("Pod") => &[SPEC, OWNERS],
            "status" => &[SPEC],
            _ if self.is("CertificateSigningRequest") => &[SPEC, &["status"]],
            _ if self.has_status => &[&["status"]],
            _ => &[],
        }
    }

    /// A kubelet registers its node together with the status.
    pub fn drops_status_on_create(&self) -> bool {
        self.has_status && !self.is("Node")
    }

    /// Whether the server stores a new object without some default, which each read then fills in.
    /// So the next write moves the resourceVersion, even if it changes nothing.
    pub(super) fn is_defaulted_on_read(&self) -> bool {
        self.is_among(&["Job", "PersistentVolumeClaim"])
    }

    /// Whether a replace creates a missing object.
    pub fn creates_on_replace(&self) -> bool {
        self.is_among(&[
            "rbac.authorization.k8s.io",
            "coordination.k8s.io",
            "Endpoints",
            "Event",
            "LimitRange",
            "RuntimeClass",
            "Service",
        ])
    }

    /// Whether a replace must name a resourceVersion.
    pub fn needs_resource_version(&self) -> bool {
        self.is_custom()
            || self.is_among(&[
                "admissionregistration.k8s.io",
                "coordination.k8s.io",
                "APIService",
                "CSIDriver",
                "CSINode",
                "CSIStorageCapacity",
                "ClusterTrustBundle",
                "CustomResourceDefinition",
                "PodCertificateRequest",
                "PodDisruptionBudget",
                "RuntimeClass",
                "StorageVersion",
                "StorageVersionMigration",
                "VolumeAttachment",
            ])
    }

    /// Whether a delete answers with the object, and not with a `Status`.
    pub fn returns_deleted(&self) -> bool {
        self.is_among(&[
            "resource.k8s.io",
            "storage.k8s.io",
            "PersistentVolume",
            "PersistentVolumeClaim",
            "Pod",
            "PodTemplate",
            "ResourceQuota",
            "Service",
            "ServiceAccount",
        ]) && !self.is("CSIStorageCapacity")
    }

    /// Whether a delete that names no policy orphans the dependents.
    pub fn orphans_by_default(&self) -> bool {
        self.is_among(&["Job", "ReplicationController"])
    }
}
