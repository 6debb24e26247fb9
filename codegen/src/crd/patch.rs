//! Tells a kustomize patch from the CRD that it patches. Both have the kind `CustomResourceDefinition`.

use serde_json::Value;

pub(super) const REMEDY: &str =
    "to generate from the patched CRD, pass the output of `kustomize build`";

/// Whether the document does not say which kind it defines.
pub(super) fn is_patch(crd: &Value) -> bool {
    crd["spec"]["group"].is_null() && crd["spec"]["names"]["kind"].is_null()
}

/// Whether the document lacks something that each CRD has, as a patch may.
pub(super) fn may_be_patch(crd: &Value) -> bool {
    let lacks = |json: &Value, pointers: &[&str]| {
        (pointers.iter()).any(|pointer| json.pointer(pointer).is_none())
    };
    let spec = &crd["spec"];
    let mut versions = spec["versions"].as_array().into_iter().flatten();
    lacks(
        spec,
        &[
            "/group",
            "/names/kind",
            "/names/plural",
            "/scope",
            "/versions",
        ],
    ) || versions.any(|version| lacks(version, &["/served", "/schema"]))
}
