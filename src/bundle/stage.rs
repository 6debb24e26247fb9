//! The order in which kinds are applied. A prune takes the reverse. No I/O.

use crate::generated::KINDS;
use crate::schema::{ObjectId, split_api_version};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// What other objects are in, or are instances of.
    Foundations,
    /// A Pod is refused if its class is missing, and limits act only on later Pods.
    Policies,
    /// A binding before its role is refused for a caller who may not `bind`.
    Settings,
    Workloads,
    CustomResources,
    /// A webhook with no backend refuses all that it is asked about.
    Admission,
}

impl Stage {
    pub fn of(object: &ObjectId) -> Self {
        let mut built_in = KINDS.iter().filter_map(|table| table.type_meta);
        let is_built_in = built_in.any(|(api_version, kind)| {
            kind == object.kind() && split_api_version(api_version).0 == object.group()
        });
        match object.kind() {
            _ if object.group() == "admissionregistration.k8s.io" => Self::Admission,
            _ if !is_built_in => Self::CustomResources,
            "CustomResourceDefinition" | "Namespace" => Self::Foundations,
            "ResourceQuota" | "LimitRange" | "NetworkPolicy" | "ServiceAccount" | "Role"
            | "ClusterRole" => Self::Policies,
            kind if kind.ends_with("Class") => Self::Policies,
            "RoleBinding"
            | "ClusterRoleBinding"
            | "Secret"
            | "ConfigMap"
            | "PersistentVolume"
            | "PersistentVolumeClaim"
            | "Service" => Self::Settings,
            _ => Self::Workloads,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::record::split_group_kind;
    use super::*;

    #[test]
    fn a_kind_goes_by_its_group_too() {
        for (kind, stage) in [
            ("Namespace", Stage::Foundations),
            ("PriorityClass.scheduling.k8s.io", Stage::Policies),
            ("Service", Stage::Settings),
            ("APIService.apiregistration.k8s.io", Stage::Workloads),
            ("Service.serving.knative.dev", Stage::CustomResources),
            (
                "GatewayClass.gateway.networking.k8s.io",
                Stage::CustomResources,
            ),
            (
                "ValidatingAdmissionPolicy.admissionregistration.k8s.io",
                Stage::Admission,
            ),
        ] {
            let (group, kind) = split_group_kind(kind);
            assert_eq!(Stage::of(&ObjectId::new(group, kind, None, None)), stage);
        }
    }
}
