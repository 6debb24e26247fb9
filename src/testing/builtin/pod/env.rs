//! The validation of a container's environment, and of references to a pod's own fields.

use crate::testing::builtin::field::Field;

/// What both a variable and a file can show of a pod.
const METADATA: [&str; 3] = ["metadata.name", "metadata.namespace", "metadata.uid"];
pub(super) const FOR_FILES: &[&str] = &["metadata.annotations", "metadata.labels"];
const FOR_VARIABLES: &[&str] = &[
    "spec.nodeName",
    "spec.host",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

pub(super) fn validate(container: Field<'_>) {
    for variable in container.get("env").items() {
        if let Some(name) = variable.get("name").required() {
            variable_name(name);
        }
        if let Some(source) = variable.find("valueFrom") {
            value_from(source, variable.get("value").is_set());
        }
    }
    let list = container.get("envFrom");
    for source in list.items() {
        source.find("prefix").into_iter().for_each(variable_name);
        let references = ["configMapRef", "secretRef"].map(|name| source.find(name));
        for reference in references.into_iter().flatten() {
            if let Some(name) = reference.get("name").required() {
                name.subdomain();
            }
        }
        list.invalid_if(
            references.iter().flatten().count() != 1,
            "must specify exactly one of: `configMapRef` or `secretRef`",
        );
    }
}

fn variable_name(name: Field<'_>) {
    let is_allowed = |char: char| matches!(char, ' '..='~') && char != '=';
    name.invalid_if(
        !name.text().chars().all(is_allowed),
        "a valid environment variable name must consist only of printable ASCII characters other than '='",
    );
}

fn value_from(source: Field<'_>, has_value: bool) {
    if let Some(reference) = source.find("fieldRef") {
        field_ref(reference, FOR_VARIABLES);
    }
    if let Some(reference) = source.find("resourceFieldRef") {
        resource_field_ref(reference);
    }
    for name in ["configMapKeyRef", "secretKeyRef"] {
        if let Some(reference) = source.find(name) {
            let name = reference.get("name");
            name.invalid_if(name.is_blank(), "must not be empty");
            name.subdomain();
            if let Some(key) = reference.get("key").required() {
                key.data_key(key.text());
            }
        }
    }
    match source.value.as_object().map_or(0, |sources| sources.len()) {
        0 => source.invalid(
            "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`",
        ),
        _ if has_value => source.invalid("may not be specified when `value` is not empty"),
        1 => {}
        _ => source.invalid("may not have more than one field specified at a time"),
    }
}

pub(super) fn field_ref(reference: Field<'_>, others: &[&str]) {
    let Some(path) = reference.get("fieldPath").required() else {
        return;
    };
    let text = path.text();
    let is_entry = |map: &&str| {
        text.strip_prefix(map)
            .is_some_and(|key| key.starts_with("['"))
    };
    if METADATA.contains(&text) || others.contains(&text) || FOR_FILES.iter().any(is_entry) {
        return;
    }
    let known_elsewhere = [
        FOR_FILES,
        FOR_VARIABLES,
        &["spec.restartPolicy", "status.phase"],
    ];
    if known_elsewhere.concat().contains(&text) {
        path.unsupported(&[&METADATA, others].concat());
    } else {
        path.invalid(format_args!(
            "error converting fieldPath: field label not supported: {text}"
        ));
    }
}

pub(super) fn resource_field_ref(reference: Field<'_>) {
    let Some(resource) = reference.get("resource").required() else {
        return;
    };
    let name = match resource.text().split_once('.') {
        Some(("limits" | "requests", name)) => name,
        _ => "",
    };
    let divisors: &[&str] = match name {
        "cpu" => &["1m", "1"],
        _ if matches!(name, "memory" | "ephemeral-storage") || name.starts_with("hugepages-") => &[
            "1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei",
        ],
        _ => {
            return resource.unsupported(&[
                "limits.cpu",
                "limits.ephemeral-storage",
                "limits.memory",
                "requests.cpu",
                "requests.ephemeral-storage",
                "requests.memory",
            ]);
        }
    };
    let divisor = reference.get("divisor");
    divisor.invalid_if(
        divisor.amount() != 0 && !divisors.contains(&divisor.text()),
        format_args!("only the divisors {} are supported", divisors.join(", ")),
    );
}
