//! The validation of a pod's volumes.

use std::collections::HashSet;

use super::env;
use crate::testing::builtin::field::Field;
use crate::testing::builtin::storage;

/// In the server's order, which decides the one that is blamed when there are two.
#[rustfmt::skip]
const SOURCES: &[&str] = &[
    "emptyDir", "hostPath", "gitRepo", "gcePersistentDisk", "awsElasticBlockStore", "secret", "nfs",
    "iscsi", "glusterfs", "flocker", "persistentVolumeClaim", "rbd", "cinder", "cephfs", "quobyte",
    "downwardAPI", "fc", "flexVolume", "configMap", "azureFile", "vsphereVolume",
    "photonPersistentDisk", "portworxVolume", "azureDisk", "storageos", "projected", "scaleIO",
    "csi", "ephemeral", "image",
];

/// Returns the names of the valid ones, which alone can be mounted.
pub(super) fn validate_all(volumes: Field<'_>) -> HashSet<&str> {
    let mut names = HashSet::new();
    for volume in volumes.items() {
        let name = volume.get("name");
        let is_valid = volume.passes(|volume| {
            source(volume);
            name.required().into_iter().for_each(Field::dns_label);
            if names.contains(name.text()) {
                name.duplicate();
            }
        });
        names.extend(is_valid.then(|| name.text()));
    }
    names
}

fn source(volume: Field<'_>) {
    let Some((kind, source)) = volume.first_of(SOURCES, "volume type") else {
        return;
    };
    mode(source.get("defaultMode"));
    let required = |name| source.get(name).required();
    match kind {
        "emptyDir" => {
            let limit = source.get("sizeLimit");
            limit.forbidden_if(limit.amount() < 0, "SizeLimit field must not be negative");
        }
        "hostPath" => storage::host_path(source),
        "nfs" => storage::nfs(source),
        "secret" => {
            required("secretName");
            source.get("items").items().for_each(key_to_path);
        }
        "configMap" => keys_of_object(source),
        "persistentVolumeClaim" => _ = required("claimName"),
        "csi" => _ = required("driver"),
        "downwardAPI" => pod_fields(source),
        "projected" => source.get("sources").items().for_each(projection),
        "ephemeral" => {
            if let Some(template) = required("volumeClaimTemplate") {
                storage::claim_spec(template.get("spec"));
            }
        }
        _ => {}
    }
}

fn projection(projection: Field<'_>) {
    for name in ["secret", "configMap"] {
        projection.find(name).into_iter().for_each(keys_of_object);
    }
    if let Some(token) = projection.find("serviceAccountToken") {
        token.get("expirationSeconds").within(600..=1 << 32);
    }
}

fn keys_of_object(source: Field<'_>) {
    source.get("name").required();
    source.get("items").items().for_each(key_to_path);
}

fn key_to_path(item: Field<'_>) {
    item.get("key").required();
    file(item);
}

fn pod_fields(source: Field<'_>) {
    for item in source.get("items").items() {
        // The server names these without their list.
        let item = source.holding(item.value);
        file(item);
        match (item.find("fieldRef"), item.find("resourceFieldRef")) {
            (Some(reference), None) => env::field_ref(reference, env::FOR_FILES),
            (None, Some(reference)) => match reference.get("containerName").required() {
                Some(_) => env::resource_field_ref(reference),
                None => continue,
            },
            (None, None) => item.missing("one of fieldRef and resourceFieldRef is required"),
            _ => item.invalid("fieldRef and resourceFieldRef can not be specified simultaneously"),
        }
    }
}

fn file(item: Field<'_>) {
    if let Some(path) = item.get("path").required() {
        path.relative_path();
        path.invalid_if(path.text().starts_with(".."), "must not start with '..'");
    }
    mode(item.get("mode"));
}

fn mode(mode: Field<'_>) {
    mode.invalid_if(
        !(0..=0o777).contains(&mode.count()),
        "must be a number between 0 and 0777 (octal), both inclusive",
    );
}
