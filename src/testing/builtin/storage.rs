//! Claims, volumes, storage classes and drivers.

use serde_json::{Value, json};

use super::defaults::or_default;
use super::field::Field;
use super::quantity::{Quantity, is_same};
use super::{Change, Rules};
use crate::testing::failure::{Failure, Result, Subject};
use crate::testing::json::{self, items, text};
use crate::testing::object::time_text;

pub(in crate::testing) const CLAIM_PROTECTION: &str = "kubernetes.io/pvc-protection";
pub(in crate::testing) const VOLUME_PROTECTION: &str = "kubernetes.io/pv-protection";
const CLASSES: &str = "storageclasses";
const SIZE: &[&str] = &["resources", "requests", "storage"];

pub(super) const CLAIM: Rules = Rules {
    prepare: prepare_claim,
    admit: admit_resize,
    object: |claim| claim_spec(claim.get("spec")),
    update: claim_update,
    status: |claim, _| {
        for (_, amount) in claim.get("status.capacity").entries() {
            amount.invalid_if(amount.amount() < 0, "must be a valid resource quantity");
        }
    },
};

pub(super) const VOLUME: Rules = Rules {
    prepare: prepare_volume,
    object: volume,
    update: volume_update,
    ..Rules::NONE
};

pub(super) const CLASS: Rules = Rules {
    object: |class| {
        class.get("provisioner").required();
        class.get("reclaimPolicy").one_of(&["Delete", "Retain"]);
        let modes = ["Immediate", "WaitForFirstConsumer"];
        class.get("volumeBindingMode").one_of(&modes);
    },
    update: |new, old| {
        for name in ["provisioner", "parameters", "reclaimPolicy"] {
            new.get(name).forbidden_if(
                new.value[name] != old[name],
                format_args!("updates to {name} are forbidden."),
            );
        }
        new.immutable(old, &["volumeBindingMode"]);
    },
    ..Rules::NONE
};

pub(super) const DRIVER: Rules = Rules {
    update: |new, old| {
        let attach = new.get("spec.attachRequired");
        // So the server spells it.
        attach.named("spec.attachedRequired").invalid_if(
            *attach.value != old["spec"]["attachRequired"],
            "field is immutable",
        );
        new.immutable(old, &["spec.volumeLifecycleModes"]);
    },
    ..Rules::NONE
};

fn protect(object: &mut Value, finalizer: &str) {
    let mut finalizers = items(&object["metadata"]["finalizers"]).to_vec();
    if !finalizers.contains(&finalizer.into()) {
        finalizers.push(finalizer.into());
        object["metadata"]["finalizers"] = finalizers.into();
    }
}

fn prepare_claim(change: &mut Change<'_>) -> Result<()> {
    if change.old.is_none() {
        protect(change.new, CLAIM_PROTECTION);
        let defaults = change.store.objects(CLASSES).filter(|class| {
            class.meta("annotations")["storageclass.kubernetes.io/is-default-class"] == "true"
        });
        let newest =
            defaults.min_by_key(|class| std::cmp::Reverse(text(class.meta("creationTimestamp"))));
        if let Some(class) = newest {
            or_default(&mut change.new["spec"], "storageClassName", class.name());
        }
    }
    let spec = &mut change.new["spec"];
    let had_source = change
        .old
        .is_some_and(|old| !old["spec"]["dataSource"].is_null());
    match (spec.get("dataSource"), spec.get("dataSourceRef")) {
        (Some(source), None) => {
            let is_known = matches!(
                (text(&source["apiGroup"]), text(&source["kind"])),
                ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
            );
            if is_known || had_source {
                spec["dataSourceRef"] = with_group(source);
            } else {
                json::take(spec, &["dataSource"]);
            }
        }
        (None, Some(source)) if source["namespace"].is_null() => {
            spec["dataSource"] = with_group(source);
        }
        _ => {}
    }
    Ok(())
}

fn with_group(source: &Value) -> Value {
    json!({"apiGroup": source["apiGroup"], "kind": source["kind"], "name": source["name"]})
}

fn size(spec: &Value) -> i128 {
    let size = json::get(spec, SIZE).and_then(|size| Quantity::parse(text(size)));
    size.map_or(0, |size| size.nanos)
}

fn admit_resize(change: &mut Change<'_>) -> Result<()> {
    let spec = &change.new["spec"];
    if change
        .old
        .is_none_or(|old| size(spec) <= size(&old["spec"]))
    {
        return Ok(());
    }
    let class = change
        .store
        .get(CLASSES, "", text(&spec["storageClassName"]));
    if class.is_some_and(|class| class.content["allowVolumeExpansion"] == true) {
        return Ok(());
    }
    let subject = Subject {
        name: text(&change.new["metadata"]["name"]),
        group: "",
        kind: "persistentvolumeclaims",
    };
    Err(Failure::forbidden(
        subject,
        "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize",
    ))
}

pub(super) fn claim_spec(spec: Field<'_>) {
    access_modes(spec);
    spec.get("selector").label_selector();
    let size = spec.get("resources").key("storage");
    let size = size.holding(&spec.value["resources"]["requests"]["storage"]);
    if let Some(size) = size.required() {
        size.invalid_if(size.amount() <= 0, "must be greater than zero");
    }
    let sources = ["dataSource", "dataSourceRef"].map(|name| spec.find(name));
    for source in sources.into_iter().flatten() {
        source.get("name").required();
        let kind = source.get("kind");
        kind.required();
        source.invalid_if(
            source.get("apiGroup").is_blank() && !kind.is("PersistentVolumeClaim"),
            "must be 'PersistentVolumeClaim' when referencing the default apiGroup",
        );
    }
    if let [Some(source), Some(reference)] = sources {
        let differs = with_group(source.value) != with_group(reference.value);
        spec.invalid_if(differs, "dataSource must match dataSourceRef");
    }
}

/// With the other fields that a claim and a volume share.
fn access_modes(spec: Field<'_>) {
    const MODES: [&str; 4] = [
        "ReadOnlyMany",
        "ReadWriteMany",
        "ReadWriteOnce",
        "ReadWriteOncePod",
    ];
    let modes = spec.get("accessModes");
    modes.missing_if(modes.is_blank(), "at least 1 access mode is required");
    for mode in modes.items() {
        modes.holding(mode.value).one_of(&MODES);
    }
    let has = |names: &[&str]| modes.items().any(|mode| names.contains(&mode.text()));
    modes.forbidden_if(
        has(&MODES[3..]) && has(&MODES[..3]),
        "may not use ReadWriteOncePod with other access modes",
    );
    if let Some(name) = spec.get("storageClassName").filled() {
        name.subdomain();
    }
    spec.get("volumeMode").one_of(&["Block", "Filesystem"]);
}

fn claim_update(new: Field<'_>, old: &Value) {
    let spec = new.get("spec");
    let mut allowed = old["spec"].clone();
    for name in ["volumeName", "storageClassName"] {
        if allowed[name].is_null() {
            json::copy(spec.value, &mut allowed, &[name]);
        }
    }
    if old["status"]["phase"] == "Bound" {
        json::copy(spec.value, &mut allowed, &["volumeAttributesClassName"]);
        if json::get(spec.value, SIZE).is_some() {
            json::copy(spec.value, &mut allowed, SIZE);
        }
    }
    spec.forbidden_if(
        !is_same(spec.value, &allowed),
        "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims",
    );
    let capacity = new.get("status.capacity.storage").amount();
    spec.get("resources.requests.storage").forbidden_if(
        size(spec.value) < size(&old["spec"]) && size(spec.value) <= capacity,
        "field can not be less than status.capacity",
    );
    let mode = spec.get("volumeMode").named("volumeMode");
    mode.invalid_if(
        *mode.value != old["spec"]["volumeMode"],
        "field is immutable",
    );
}

fn prepare_volume(change: &mut Change<'_>) -> Result<()> {
    const TIME: &[&str] = &["status", "lastPhaseTransitionTime"];
    let now = time_text(change.now);
    let Some(old) = change.old else {
        protect(change.new, VOLUME_PROTECTION);
        change.new["status"] = json!({"phase": "Pending", "lastPhaseTransitionTime": now});
        return Ok(());
    };
    let sent = json::get(change.new, TIME);
    if change.new["status"]["phase"] == old["status"]["phase"] {
        if sent.is_none() {
            json::copy(old, change.new, TIME);
        }
    } else if sent.is_none() || sent == json::get(old, TIME) {
        json::set(change.new, TIME, now);
    }
    Ok(())
}

/// The fields of a volume's spec that say where its data is.
fn sources(spec: &Value) -> impl Iterator<Item = (&String, &Value)> {
    json::entries(spec).filter(|(name, value)| {
        value.is_object() && !matches!(name.as_str(), "capacity" | "claimRef" | "nodeAffinity")
    })
}

fn volume(volume: Field<'_>) {
    let spec = volume.get("spec");
    access_modes(spec);
    spec.get("capacity").required();
    spec.get("persistentVolumeReclaimPolicy")
        .one_of(&["Delete", "Recycle", "Retain"]);
    spec.missing_if(
        sources(spec.value).next().is_none(),
        "must specify a volume type",
    );
    spec.find("hostPath").into_iter().for_each(host_path);
    spec.find("nfs").into_iter().for_each(nfs);
    let affinity = spec.get("nodeAffinity");
    affinity.missing_if(
        spec.get("local").is_set() && !affinity.is_set(),
        "Local volume requires node affinity",
    );
}

fn volume_update(new: Field<'_>, old: &Value) {
    let mut spec = new.value["spec"].clone();
    // It can be set once.
    let secret = ["csi", "controllerExpandSecretRef"];
    if json::get(&old["spec"], &secret).is_none() {
        json::take(&mut spec, &secret);
    }
    new.get("spec.persistentvolumesource").forbidden_if(
        !sources(&spec).eq(sources(&old["spec"])),
        "spec.persistentvolumesource is immutable after creation",
    );
    let mode = new.get("spec.volumeMode").named("volumeMode");
    mode.invalid_if(
        *mode.value != old["spec"]["volumeMode"],
        "field is immutable",
    );
}

pub(super) fn host_path(source: Field<'_>) {
    if let Some(path) = source.get("path").required() {
        path.no_backsteps();
        source.get("type").one_of(&[
            "",
            "BlockDevice",
            "CharDevice",
            "Directory",
            "DirectoryOrCreate",
            "File",
            "FileOrCreate",
            "Socket",
        ]);
    }
}

pub(super) fn nfs(source: Field<'_>) {
    source.get("server").required();
    let path = source.get("path");
    path.required();
    path.invalid_if(!path.text().starts_with('/'), "must be an absolute path");
}
