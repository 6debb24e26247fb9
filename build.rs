//! Gates the generated tree by the Kubernetes release that the user chose on k8s-openapi.

use std::env;

const OLDEST_MINOR: u32 = 33;

fn main() -> Result<(), &'static str> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(k8s_since, values(any()))");
    let chosen = chosen_minor()
        .ok_or("no Kubernetes release is chosen: enable one `v1_*` feature on your own k8s-openapi dependency")?;
    for minor in OLDEST_MINOR..=chosen {
        println!("cargo::rustc-cfg=k8s_since=\"1.{minor}\"");
    }
    Ok(())
}

/// k8s-openapi's `links` name holds its own version, so the variable is found by its two ends.
fn chosen_minor() -> Option<u32> {
    let (_, packed) = env::vars_os().find(|(name, _)| {
        name.to_str()
            .is_some_and(|name| name.starts_with("DEP_K8S_OPENAPI_") && name.ends_with("_VERSION"))
    })?;
    let [_, _major, minor, _] = packed.to_str()?.parse::<u32>().ok()?.to_be_bytes();
    Some(minor.into())
}
