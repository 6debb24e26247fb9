//! Gates the generated tree by the Kubernetes release that the user chose on k8s-openapi.

use std::env;

/// The releases that have a spec in `openapi/`.
const OLDEST_MINOR: u32 = 33;
const NEWEST_MINOR: u32 = 37;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(k8s_since, values(any()))");
    match chosen_minor() {
        Some(chosen @ OLDEST_MINOR..=NEWEST_MINOR) => {
            for minor in OLDEST_MINOR..=chosen {
                println!("cargo::rustc-cfg=k8s_since=\"1.{minor}\"");
            }
        }
        Some(chosen) => println!(
            "cargo::error=kube-apply has no types for Kubernetes 1.{chosen}: enable one of `v1_{OLDEST_MINOR}` to `v1_{NEWEST_MINOR}` on your own k8s-openapi dependency"
        ),
        None => println!(
            "cargo::error=no Kubernetes release is chosen: enable one `v1_*` feature on your own k8s-openapi dependency"
        ),
    }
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
