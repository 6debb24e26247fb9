//! The other names by which discovery lets a client ask for a kind.

use super::Resource;
use crate::testing::json::{items, text};

/// The OpenAPI specs have none of these.
const SHORT_NAMES: [(&str, &[&str]); 28] = [
    ("CertificateSigningRequest", &["csr"]),
    ("ConfigMap", &["cm"]),
    ("CronJob", &["cj"]),
    ("CustomResourceDefinition", &["crd", "crds"]),
    ("DaemonSet", &["ds"]),
    ("Deployment", &["deploy"]),
    ("Endpoints", &["ep"]),
    ("Event", &["ev"]),
    ("HorizontalPodAutoscaler", &["hpa"]),
    ("IPAddress", &["ip"]),
    ("Ingress", &["ing"]),
    ("LimitRange", &["limits"]),
    ("Namespace", &["ns"]),
    ("NetworkPolicy", &["netpol"]),
    ("Node", &["no"]),
    ("PersistentVolume", &["pv"]),
    ("PersistentVolumeClaim", &["pvc"]),
    ("Pod", &["po"]),
    ("PodDisruptionBudget", &["pdb"]),
    ("PriorityClass", &["pc"]),
    ("ReplicaSet", &["rs"]),
    ("ReplicationController", &["rc"]),
    ("ResourceQuota", &["quota"]),
    ("Service", &["svc"]),
    ("ServiceAccount", &["sa"]),
    ("StatefulSet", &["sts"]),
    ("StorageClass", &["sc"]),
    ("VolumeAttributesClass", &["vac"]),
];

impl Resource {
    pub(super) fn short_names(&self) -> Vec<&str> {
        match SHORT_NAMES.iter().find(|(kind, _)| self.is(kind)) {
            Some((_, names)) => names.to_vec(),
            None => self.declared_names("shortNames"),
        }
    }

    pub(super) fn categories(&self) -> Vec<&str> {
        let is_workload = self.is_among(&[
            "apps",
            "batch",
            "HorizontalPodAutoscaler",
            "Pod",
            "ReplicationController",
            "Service",
        ]);
        if is_workload && !self.is("ControllerRevision") {
            vec!["all"]
        } else if self.is_among(&[
            "admissionregistration.k8s.io",
            "APIService",
            "CustomResourceDefinition",
        ]) {
            vec!["api-extensions"]
        } else {
            self.declared_names("categories")
        }
    }

    fn declared_names(&self, field: &str) -> Vec<&str> {
        let names = self
            .custom
            .iter()
            .flat_map(|custom| items(&custom.names[field]));
        names.map(text).collect()
    }
}
