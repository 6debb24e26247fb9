//! Status, scale and the others.

use k8s_openapi::api::apps::v1::Deployment;
use kube::ResourceExt;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::certificates::v1::CertificateSigningRequestApply;
use kube_apply::api::core::v1::PodApply;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, Outcome};
use serde_json::json;
use testbed::Proxy;

use crate::fixtures::*;
use crate::support::gadget::{Gadget, GadgetApply};
use crate::support::{parse, read_json};

#[tokio::test]
async fn what_is_applied_to_a_subresource_is_extracted_from_it() {
    let setup = Setup::new().await;
    let resources = |cpu| json!({"spec": {"containers": [{"name": "web", "resources": {"requests": {"cpu": cpu}}}]}});
    let mut sized: PodApply = web(resources("1"));
    sized.spec_mut().containers_mut()[0].image = Some("i".into());
    setup.me.apply(&sized).await.unwrap();

    let debugger = json!({"spec": {"ephemeralContainers": [{"name": "debug", "image": "i"}]}});
    for (subresource, fields) in [
        ("status", json!({"status": {"message": "m"}})),
        ("resize", resources("2")),
        ("ephemeralcontainers", debugger),
    ] {
        let wanted = web::<PodApply>(fields).with_namespace(&setup.cluster.namespace);
        let pod = setup
            .me
            .apply_subresource(subresource, &wanted)
            .force(true)
            .await
            .unwrap()
            .object;
        assert_eq!(
            PodApply::extract_subresource(&pod, "me", subresource).unwrap(),
            wanted
                .clone()
                .with_uid(pod.uid().unwrap())
                .with_resource_version(pod.resource_version().unwrap())
        );
        assert_eq!(
            setup
                .me
                .apply_subresource(subresource, &wanted)
                .if_changed(Some(&pod))
                .await
                .unwrap()
                .outcome,
            Outcome::Skipped
        );
    }
    assert_fails!(
        setup.me.apply_subresource("nothing", &sized).await,
        ApplyError::NotFound { .. }
    );
}

#[tokio::test]
async fn a_certificate_request_is_approved() {
    let setup = Setup::new().await;
    let named = |fields| {
        parse::<CertificateSigningRequestApply>(fields).with_name(&setup.cluster.namespace)
    };
    setup
        .me
        .apply(&named(
            read_json("tests/data/kinds.json")["CertificateSigningRequest"].take(),
        ))
        .await
        .unwrap();
    let approval =
        named(json!({"status": {"conditions": [{"type": "Approved", "status": "True"}]}}));
    let approved = setup
        .me
        .apply_subresource("approval", &approval)
        .await
        .unwrap()
        .object;
    assert_eq!(
        approved.status.unwrap().conditions.unwrap()[0].type_,
        "Approved"
    );
}

#[tokio::test]
async fn a_built_in_kind_is_scaled() {
    let (setup, identity) = (Setup::new().await, web::<DeploymentApply>(json!({})));
    setup
        .applier("other")
        .apply(&deployment(json!({"replicas": 2})))
        .await
        .unwrap();
    assert_fails!(
        setup.me.apply_scale(&identity, 0).await,
        ApplyError::Conflict { .. }
    );
    setup
        .me
        .apply_scale(&identity, 0)
        .force(true)
        .await
        .unwrap();
    assert_eq!(
        setup
            .me
            .apply_scale(&identity, 5)
            .dry_run()
            .await
            .unwrap()
            .object
            .spec
            .unwrap()
            .replicas,
        Some(5)
    );
    assert_eq!(
        setup.get::<Deployment>().await.spec.unwrap().replicas,
        Some(0)
    );
}

#[tokio::test]
async fn a_custom_resource_is_scaled_with_its_owners_and_uid_checked() {
    let setup = Setup::with_gadgets().await;
    let identity = GadgetApply::for_object(
        &setup
            .applier("other")
            .apply(&gadget(json!({"size": 2})))
            .await
            .unwrap()
            .object,
    );
    assert_fails!(setup.me.apply_scale(&identity, 3).await, ApplyError::Conflict { conflicts, .. } if conflicts[0].owner.manager == "other");
    setup
        .me
        .apply_scale(&identity, 3)
        .force(true)
        .await
        .unwrap();
    setup.me.apply_scale(&identity, 4).await.unwrap();
    setup.me.apply_scale(&identity, 4).await.unwrap();
    setup.me.apply_scale(&identity, 5).await.unwrap();
    setup.me.apply_scale(&identity, 9).dry_run().await.unwrap();
    assert_fails!(
        setup.applier("third").apply_scale(&identity, 6).await,
        ApplyError::Conflict { .. }
    );
    assert_fails!(
        setup
            .me
            .apply_scale(&identity.clone().with_resource_version("1"), 6)
            .await,
        ApplyError::Stale { .. }
    );
    assert_eq!(setup.get::<Gadget>().await.spec.size, 5);
    for replicas in [0, 2] {
        setup.me.apply_scale(&identity, replicas).await.unwrap();
        assert_eq!(setup.get::<Gadget>().await.spec.size, replicas);
    }

    setup.delete::<Gadget>().await;
    setup.me.apply(&gadget(json!({"size": 1}))).await.unwrap();
    assert_fails!(
        setup.me.apply_scale(&identity, 7).force(true).await,
        ApplyError::Gone { .. }
    );
    assert_eq!(setup.get::<Gadget>().await.spec.size, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_owner_who_comes_between_the_check_and_the_patch_is_respected() {
    let setup = Setup::with_gadgets().await;
    setup
        .me
        .apply(&gadget(json!({"image": "i"})))
        .await
        .unwrap();
    setup
        .me
        .apply_scale(&gadget(json!({})), 2)
        .force(true)
        .await
        .unwrap();
    let other = setup.applier("other").force(true);
    let proxy = Proxy::new(&setup.cluster.client, move |seen| {
        // The third request is the merge patch.
        (seen.len() == 3)
            .then(|| meanwhile(other.apply(&gadget(json!({"size": 8}))).into_future()).unwrap());
        None
    });
    assert_fails!(
        Applier::new(proxy.client, "me")
            .unwrap()
            .apply_scale(&gadget(json!({})), 3)
            .await,
        ApplyError::Conflict { .. }
    );
    assert_eq!(setup.get::<Gadget>().await.spec.size, 8);
}
