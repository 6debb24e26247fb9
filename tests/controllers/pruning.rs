//! Children and the garbage collector.

use k8s_openapi::api::core::v1::{ConfigMap, Pod, Secret};
use kube::ResourceExt;
use kube::api::DeleteParams;
use kube_apply::ApplyError;
use kube_apply::api::batch::v1::JobApply;
use kube_apply::api::core::v1::SecretApply;
use kube_apply::prelude::*;
use serde_json::json;
use testbed::{Cluster, eventually};

use crate::fixtures::*;

#[tokio::test]
async fn the_collector_takes_a_pruned_childs_dependents_and_a_deleted_parents_children() {
    let setup = Setup::on(Cluster::with_controllers().await);
    let parent = parent(&setup, "web").await;
    let children = children_by(&setup.me).kind::<JobApply>();
    let mut template = template();
    template["spec"]["restartPolicy"] = "Never".into();
    let job = children
        .of(&parent)
        .unwrap()
        .apply(&web::<JobApply>(json!({"spec": {"template": template}})))
        .await
        .unwrap();
    let dependent = pod().with_controller(&job.object).unwrap();
    eventually("the pod is admitted", async || {
        setup.me.apply(&dependent).await.ok()
    })
    .await;
    keep_only(&children, &parent, &["web"]).await.unwrap();
    eventually("the pod is collected", async || {
        (!setup.exists::<Pod>().await).then_some(())
    })
    .await;
    setup.delete::<Secret>().await;
    eventually("the child is collected", async || {
        (!setup.exists::<ConfigMap>().await).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_child_that_was_orphaned_is_not_claimed_again_for_a_stale_parent() {
    let setup = Setup::on(Cluster::with_controllers().await);
    let stale = parent(&setup, "web").await;
    let children = children_by(&setup.me).kind::<SecretApply>();
    keep_only(&children, &stale, &["web"]).await.unwrap();
    setup
        .cluster
        .api::<Secret>()
        .delete("web", &DeleteParams::orphan())
        .await
        .unwrap();
    eventually("the parent is gone", async || {
        (!setup.exists::<Secret>().await).then_some(())
    })
    .await;
    assert_fails!(
        keep_only(&children, &stale, &["web"]).await,
        ApplyError::NotOurs { .. }
    );
    assert_fails!(
        children
            .of(&stale)
            .unwrap()
            .apply(&config_map(json!({})))
            .adopt()
            .await,
        ApplyError::Gone { .. }
    );
    keep_only(&children, &stale, &[]).await.unwrap();
    assert!(setup.get::<ConfigMap>().await.owner_references().is_empty());
}
