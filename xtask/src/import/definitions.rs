//! A definitions file has every field and merge marker, but no paths, defaults or enums.
//! Paths and defaults are carried forward from the previous release. Enums are not: a release can
//! add values, and the docs would list too few.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::facts::{self, GVK};
use super::{Facts, entries};

/// The fixup "newer kinds": the release that adds a kind, its name, and its collection's path below
/// the group and version. `tests/parity.rs` checks each plural and scope against k8s-openapi.
const NEWER_KINDS: [(&str, &str, &str); 20] = [
    (
        "1.35",
        "certificates.v1beta1.PodCertificateRequest",
        "namespaces/{namespace}/podcertificaterequests",
    ),
    (
        "1.35",
        "scheduling.v1alpha1.Workload",
        "namespaces/{namespace}/workloads",
    ),
    (
        "1.35",
        "storagemigration.v1beta1.StorageVersionMigration",
        "storageversionmigrations",
    ),
    (
        "1.36",
        "admissionregistration.v1.MutatingAdmissionPolicy",
        "mutatingadmissionpolicies",
    ),
    (
        "1.36",
        "admissionregistration.v1.MutatingAdmissionPolicyBinding",
        "mutatingadmissionpolicybindings",
    ),
    (
        "1.36",
        "resource.v1alpha3.ResourcePoolStatusRequest",
        "resourcepoolstatusrequests",
    ),
    (
        "1.36",
        "resource.v1beta2.DeviceTaintRule",
        "devicetaintrules",
    ),
    (
        "1.36",
        "scheduling.v1alpha2.PodGroup",
        "namespaces/{namespace}/podgroups",
    ),
    (
        "1.36",
        "scheduling.v1alpha2.Workload",
        "namespaces/{namespace}/workloads",
    ),
    (
        "1.37",
        "certificates.v1.ClusterTrustBundle",
        "clustertrustbundles",
    ),
    (
        "1.37",
        "certificates.v1.PodCertificateRequest",
        "namespaces/{namespace}/podcertificaterequests",
    ),
    (
        "1.37",
        "lifecycle.v1alpha1.Eviction",
        "namespaces/{namespace}/evictions",
    ),
    (
        "1.37",
        "lifecycle.v1alpha1.EvictionRequest",
        "namespaces/{namespace}/evictionrequests",
    ),
    ("1.37", "resource.v1.DeviceTaintRule", "devicetaintrules"),
    (
        "1.37",
        "scheduling.v1alpha3.CompositePodGroup",
        "namespaces/{namespace}/compositepodgroups",
    ),
    (
        "1.37",
        "scheduling.v1alpha3.PodGroup",
        "namespaces/{namespace}/podgroups",
    ),
    (
        "1.37",
        "scheduling.v1alpha3.Workload",
        "namespaces/{namespace}/workloads",
    ),
    (
        "1.37",
        "scheduling.v1beta1.PodGroup",
        "namespaces/{namespace}/podgroups",
    ),
    (
        "1.37",
        "scheduling.v1beta1.Workload",
        "namespaces/{namespace}/workloads",
    ),
    (
        "1.37",
        "storagemigration.v1.StorageVersionMigration",
        "storageversionmigrations",
    ),
];

/// The fixup "read-only kinds": they can be listed, but not applied.
const READ_ONLY_KINDS: [&str; 1] = ["io.k8s.api.core.v1.ComponentStatus"];

pub fn convert(file: &Value, previous: &Value, release: &str) -> Result<Facts> {
    let definitions = file
        .get("$defs")
        .or_else(|| file.get("definitions"))
        .context("it has neither `$defs` nor `definitions`")?;
    let mut facts = Facts::default();
    for (name, definition) in entries(definitions) {
        let mut schema = facts::of_schema(definition);
        carry_forward(&mut schema, &previous["components"]["schemas"][name]);
        facts.schemas.insert(name.clone(), schema);
    }

    let mut newer: Vec<_> = NEWER_KINDS
        .iter()
        .filter(|(added_in, ..)| *added_in == release)
        .collect();
    let mut read_only = READ_ONLY_KINDS.to_vec();
    // What can be stored can be listed.
    for (name, schema) in facts
        .schemas
        .iter()
        .filter(|(name, _)| facts.schemas.contains_key(&format!("{name}List")))
    {
        let gvk = &schema[GVK][0];
        if gvk.is_null()
            || schema["properties"]["metadata"].is_null()
            || read_only.extract_if(.., |known| known == name).count() > 0
        {
            continue;
        }
        let known = entries(&previous["paths"])
            .find(|(path, item)| path.ends_with("{name}") && item["patch"][GVK] == *gvk);
        let path = match (
            known,
            newer
                .extract_if(.., |(_, kind, _)| *name == format!("io.k8s.api.{kind}"))
                .next(),
        ) {
            (Some((path, _)), None) => path.clone(),
            (None, Some((.., collection))) => {
                format!(
                    "/apis/{}/{}/{collection}/{{name}}",
                    gvk["group"].as_str().unwrap_or_default(),
                    gvk["version"].as_str().unwrap_or_default()
                )
            }
            (Some(_), Some(_)) => {
                bail!(
                    "the fixup \"newer kinds\" lists {name}, which the previous release has already"
                )
            }
            (None, None) => bail!(
                "{name} is new in {release}; add it to the fixup \"newer kinds\" in xtask/src/import/definitions.rs"
            ),
        };
        let subresources =
            entries(&previous["paths"]).filter(|(other, _)| other.starts_with(&format!("{path}/")));
        facts
            .paths
            .extend(subresources.map(|(path, item)| (path.clone(), item.clone())));
        // In the releases read from a server, every kind with a status has that subresource.
        if schema["properties"].get("status").is_some() {
            facts
                .paths
                .insert(format!("{path}/status"), facts::apply_path(gvk));
        }
        facts.paths.insert(path, facts::apply_path(gvk));
    }
    ensure!(
        newer.is_empty(),
        "the fixup \"newer kinds\" no longer matches {}",
        newer[0].1
    );
    ensure!(
        read_only.is_empty(),
        "the fixup \"read-only kinds\" no longer matches {}",
        read_only[0]
    );
    Ok(facts)
}

fn carry_forward(schema: &mut Value, previous: &Value) {
    let properties = schema
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flatten();
    for (name, property) in
        properties.filter_map(|(name, property)| Some((name, property.as_object_mut()?)))
    {
        // The file's only enums are ones that its converter adds to `apiVersion` and `kind`.
        property.remove("enum");
        if let Some(default) = previous["properties"][name].get("default") {
            property.insert("default".to_owned(), default.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn definitions(kinds: &[&str]) -> Value {
        let kind = |name: &&str| {
            let properties = json!({"metadata": {"$ref": "#/$defs/Meta"}, "protocol": {"type": ["string", "null"]}, "status": {}});
            let schema = json!({GVK: [{"group": "", "version": "v1", "kind": name}], "properties": properties});
            [
                (format!("io.k8s.api.core.v1.{name}"), schema),
                (format!("io.k8s.api.core.v1.{name}List"), json!({})),
            ]
        };
        json!({"$defs": kinds.iter().flat_map(kind).collect::<Value>()})
    }

    fn previous() -> Value {
        let path = facts::apply_path(&json!({"group": "", "version": "v1", "kind": "Pod"}));
        json!({
            "paths": {"/api/v1/pods/{name}": path, "/api/v1/pods/{name}/resize": path},
            "components": {"schemas": {"io.k8s.api.core.v1.Pod": {"properties": {"protocol": {"default": "TCP", "enum": ["TCP"]}}}}},
        })
    }

    #[test]
    fn subresources_and_defaults_are_carried_forward_but_not_enums() {
        let facts = convert(
            &definitions(&["Pod", "ComponentStatus"]),
            &previous(),
            "1.99",
        )
        .unwrap();
        assert_eq!(
            facts.paths.keys().collect::<Vec<_>>(),
            [
                "/api/v1/pods/{name}",
                "/api/v1/pods/{name}/resize",
                "/api/v1/pods/{name}/status"
            ]
        );
        assert_eq!(
            facts.schemas["io.k8s.api.core.v1.Pod"]["properties"]["protocol"],
            json!({"type": "string", "default": "TCP"})
        );
    }

    #[test]
    fn the_fixups_fail_when_they_lack_a_kind_or_list_one_too_many() {
        let error = |kinds: &[&str], release| {
            convert(&definitions(kinds), &previous(), release)
                .unwrap_err()
                .to_string()
        };
        assert!(
            error(&["Pod", "ComponentStatus", "Novel"], "1.99").contains("Novel is new in 1.99")
        );
        assert!(
            error(&["Pod", "ComponentStatus"], "1.35")
                .contains("\"newer kinds\" no longer matches")
        );
        assert!(error(&["Pod"], "1.99").contains("\"read-only kinds\" no longer matches"));
    }
}
