//! ConfigMaps and Secrets. No fault that is reported here shows a value.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value};

use super::Rules;
use super::field::Field;
use crate::testing::failure::Cause;
use crate::testing::json::{self, text};

const MAX_BYTES: usize = 1 << 20;

pub(super) const CONFIG_MAP: Rules = Rules {
    object: config_map,
    update: keeps_immutable_data,
    ..Rules::NONE
};

pub(super) const SECRET: Rules = Rules {
    object: secret,
    update: |new, old| {
        new.immutable(old, &["type"]);
        keeps_immutable_data(new, old);
    },
    ..Rules::NONE
};

pub(super) fn default_secret(secret: &mut Value) {
    let plain = json::take(secret, &["stringData"]).unwrap_or_default();
    for (key, value) in json::entries(&plain) {
        json::set(secret, &["data", key], STANDARD.encode(text(value)));
    }
}

/// Checks a map's keys, and returns the size of its values.
fn keys(map: Field<'_>, is_base64: bool) -> usize {
    let sizes = map.entries().map(|(key, value)| {
        value.data_key(key);
        match is_base64 {
            true => value.text().trim_end_matches('=').len() * 3 / 4,
            false => value.text().len(),
        }
    });
    sizes.sum()
}

fn config_map(map: Field<'_>) {
    let (data, binary) = (map.get("data"), map.get("binaryData"));
    if keys(data, false) + keys(binary, true) > MAX_BYTES {
        map.report([Cause::too_long("[]", MAX_BYTES)]);
    }
    for (key, value) in data.entries() {
        if binary.key(key).is_set() {
            let why = "duplicate of key present in binaryData";
            map.report([Cause::invalid(value, key, why)]);
        }
    }
}

fn secret(secret: Field<'_>) {
    let data = secret.get("data");
    if keys(data, true) > MAX_BYTES {
        secret.report([Cause::too_long(data, MAX_BYTES)]);
    }
    let needs = |keys: &[&'static str]| {
        let absent = keys.iter().map(|key| data.key(key));
        data.report(absent.filter(|it| !it.is_set()).map(Cause::required));
    };
    let needs_json = |key| {
        needs(&[key]);
        let value = data.key(key);
        let bytes = STANDARD.decode(value.text()).unwrap_or_default();
        let parsed = serde_json::from_slice::<Option<Map<_, _>>>(&bytes);
        if value.is_set() && parsed.is_err() {
            let why = "must be a JSON object";
            data.report([Cause::invalid(value, "<secret contents redacted>", why)]);
        }
    };
    match secret.get("type").text() {
        "kubernetes.io/tls" => needs(&["tls.crt", "tls.key"]),
        "kubernetes.io/dockercfg" => needs_json(".dockercfg"),
        "kubernetes.io/dockerconfigjson" => needs_json(".dockerconfigjson"),
        "kubernetes.io/ssh-auth" => _ = data.key("ssh-privatekey").required(),
        "kubernetes.io/basic-auth" => {
            let either = ["username", "password"];
            if !either.iter().any(|key| data.key(key).is_set()) {
                needs(&either);
            }
        }
        "kubernetes.io/service-account-token" => {
            let annotations = secret.get("metadata.annotations");
            annotations
                .key("kubernetes.io/service-account.name")
                .required();
        }
        _ => {}
    }
}

fn keeps_immutable_data(new: Field<'_>, old: &Value) {
    if old["immutable"] == true {
        for name in ["immutable", "data", "binaryData"] {
            new.get(name).forbidden_if(
                new.value[name] != old[name],
                "field is immutable when `immutable` is set",
            );
        }
    }
}
