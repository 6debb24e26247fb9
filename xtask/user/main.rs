//! The program that `cargo xtask package` builds. Its manifest has neither serde nor kube.

#![deny(warnings)]

mod generated;

use generated::routes_example_com::v1::{RouteApply, RouteSpecApply};
use kube_apply::api::core::v1::ConfigMapApply;
use kube_apply::prelude::*;

#[cfg(feature = "derive")]
#[derive(ApplyConfiguration)]
struct Storage {
    gigabytes: u32,
}

fn main() {
    let settings = ConfigMapApply::new("settings", "shop").with_data([("mode", "fast")]);
    let route = RouteApply::new("web", "shop").with_spec(RouteSpecApply::default().with_weight(3));
    assert_eq!(
        (settings.name(), route.name()),
        (Some("settings"), Some("web"))
    );

    #[cfg(feature = "derive")]
    assert_eq!(
        Storage { gigabytes: 1 }.to_apply(),
        StorageApply::default().with_gigabytes(1)
    );
    #[cfg(feature = "yaml")]
    assert_eq!(
        kube_apply::yaml::from_str::<RouteSpecApply>("weight: 010").unwrap(),
        RouteSpecApply::default().with_weight(8)
    );
    #[cfg(feature = "client")]
    let _ = async |applier: kube_apply::Applier| applier.apply(&route).await;
}
