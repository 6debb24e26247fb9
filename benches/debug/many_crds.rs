//! 33 reconciles of the example operator, on three clusters that each have the CRDs in the JSON
//! files that the arguments name.
//!
//! It is a target of the main package, so that `cargo xtask bench debug` reuses the tests' build.

#[expect(dead_code, reason = "no controller runs")]
#[path = "../../examples/operator/controller.rs"]
mod controller;
#[path = "../../examples/operator/website.rs"]
mod website;

use std::error::Error;
use std::sync::Arc;
use std::{env, fs};

use k8s_openapi::api::apps::v1::Deployment;
use kube::{Api, CustomResourceExt};
use kube_apply::Applier;
use kube_apply::prelude::*;
use kube_apply::testing::FakeCluster;

use self::controller::{Context, reconcile};
use self::website::{Website, WebsiteApply};

const CLUSTERS: usize = 3;
const RECONCILES: i64 = 11;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut crds = vec![Website::crd()];
    for file in env::args().skip(1).filter(|argument| argument != "--bench") {
        crds.push(serde_json::from_str(&fs::read_to_string(file)?)?);
    }
    for _ in 0..CLUSTERS {
        let cluster = FakeCluster::new();
        for crd in &crds {
            cluster.install(crd)?;
        }
        let user = Applier::new(cluster.client(), "user")?;
        let sites = Api::<Website>::default_namespaced(cluster.client());
        let context = Context::new(cluster.client())?;
        for version in 0..RECONCILES {
            let site = configuration!(WebsiteApply {
                metadata: { name: "shop" },
                spec: { image: format!("web:{version}") },
            });
            user.apply(&site).await?;
            reconcile(Arc::new(sites.get("shop").await?), context.clone()).await?;
        }
        let deployments = Api::<Deployment>::default_namespaced(cluster.client());
        assert_eq!(
            deployments.get("shop").await?.metadata.generation,
            Some(RECONCILES)
        );
    }
    Ok(())
}
