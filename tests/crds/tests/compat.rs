//! The programs of each release, against what today's generator makes from their CRDs, with and
//! without `share`.

#![allow(clippy::duplicate_mod)]

macro_rules! programs {
    ($v0_1:ident, $v0_1_shapes:ident) => {
        #[path = "../../compat/v0_1"]
        mod $v0_1 {
            mod custom;
            mod generated {
                include!(concat!(
                    env!("OUT_DIR"),
                    "/compat_",
                    stringify!($v0_1),
                    ".rs"
                ));
            }

            #[derive(
                kube::CustomResource,
                Clone,
                Debug,
                serde::Serialize,
                serde::Deserialize,
                schemars::JsonSchema,
            )]
            #[kube(group = "compat.example.com", version = "v1", kind = "Zone")]
            pub struct ZoneSpec {
                region: String,
            }
        }

        #[path = "../../compat/v0_1_shapes"]
        mod $v0_1_shapes {
            pub mod program;
            mod generated {
                include!(concat!(
                    env!("OUT_DIR"),
                    "/compat_",
                    stringify!($v0_1_shapes),
                    ".rs"
                ));
            }
        }
    };
}

programs!(v0_1, v0_1_shapes);
programs!(v0_1_shared, v0_1_shapes_shared);
