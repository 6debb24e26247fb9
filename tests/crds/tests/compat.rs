//! The programs of each release, against what today's generator makes from their CRDs.

#[rustfmt::skip]
#[path = "../../compat/v0_1"]
mod v0_1 {
    mod custom;
    mod generated {
        include!(concat!(env!("OUT_DIR"), "/compat_v0_1.rs"));
    }

    #[derive(kube::CustomResource, Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    #[kube(group = "compat.example.com", version = "v1", kind = "Zone")]
    pub struct ZoneSpec {
        region: String,
    }
}

#[rustfmt::skip]
#[path = "../../compat/v0_1_shapes"]
mod v0_1_shapes {
    pub mod program;
    mod generated {
        include!(concat!(env!("OUT_DIR"), "/compat_v0_1_shapes.rs"));
    }
}
