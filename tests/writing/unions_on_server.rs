//! An overlay that makes another choice than its base, judged by a real server.

use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::ServiceApply;
use kube_apply::api::policy::v1::PodDisruptionBudgetApply;
use kube_apply::prelude::*;
use kube_apply::{Applier, DynamicApply};
use serde_json::{Value, json};
use testbed::Cluster;

use crate::support::{json, parse};

/// Each case is a base, an overlay and their merge. `place` makes a manifest of one, to lay over `start`.
async fn judge<A: Extract + Merge>(start: Value, place: fn(&Value) -> Value, cases: &[[Value; 3]]) {
    let applier = Applier::new(Cluster::new().await.client, "me").unwrap();
    let whole = |part: &Value| {
        parse::<A>(start.clone())
            .with_name("web")
            .merge(parse(place(part)))
    };
    for [base, overlay, expected] in cases {
        let (base, overlay) = (whole(base), parse::<A>(place(overlay)));
        let [dynamic_base, dynamic_overlay] =
            [&base, &overlay].map(|typed| DynamicApply::from_typed(typed).unwrap());
        let merged = base.merge(overlay);
        assert_eq!(merged, whole(expected));
        assert_eq!(json(&dynamic_base.merge(dynamic_overlay)), json(&merged));
        applier.apply(&merged).dry_run().await.unwrap();
    }
}

fn replaced(base: Value, overlay: Value) -> [Value; 3] {
    [base, overlay.clone(), overlay]
}

fn deployment() -> Value {
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "web", "image": "web"}]}});
    json!({"spec": {"selector": {"matchLabels": {"app": "web"}}, "template": template}})
}

#[tokio::test]
async fn a_containers_handlers_sources_and_profile_can_be_swapped() {
    let place = |container: &Value| {
        let mut container = container.clone();
        container["name"] = "web".into();
        json!({"spec": {"template": {"spec": {"containers": [container]}}}})
    };
    let exec = json!({"command": ["check"]});
    let variable = |source: &str, value: Value| json!({"env": [{"name": "A", source: value}]});
    let field = || {
        variable(
            "valueFrom",
            json!({"fieldRef": {"fieldPath": "metadata.name"}}),
        )
    };
    let profile = |profile: Value| json!({"securityContext": {"seccompProfile": profile}});
    let cases = [
        [
            json!({"livenessProbe": {"tcpSocket": {"port": 1}, "periodSeconds": 7}}),
            json!({"livenessProbe": {"exec": exec}}),
            json!({"livenessProbe": {"exec": exec, "periodSeconds": 7}}),
        ],
        [
            json!({"livenessProbe": {"httpGet": {"port": 1}}}),
            json!({"livenessProbe": {"httpGet": {"path": "/"}}}),
            json!({"livenessProbe": {"httpGet": {"port": 1, "path": "/"}}}),
        ],
        replaced(
            json!({"lifecycle": {"preStop": {"sleep": {"seconds": 1}}}}),
            json!({"lifecycle": {"preStop": {"exec": exec}}}),
        ),
        replaced(variable("value", json!("1")), field()),
        replaced(field(), variable("value", json!(""))),
        replaced(
            field(),
            variable(
                "valueFrom",
                json!({"secretKeyRef": {"name": "a", "key": "b"}}),
            ),
        ),
        replaced(
            profile(json!({"type": "Localhost", "localhostProfile": "a"})),
            profile(json!({"type": "RuntimeDefault"})),
        ),
    ];
    judge::<DeploymentApply>(deployment(), place, &cases).await;
}

#[tokio::test]
async fn a_volume_and_a_strategy_can_be_swapped() {
    let volume = |source: &str, value: Value| json!({"template": {"spec": {"volumes": [{"name": "cache", source: value}]}}});
    let [recreate, rolling, surge] = [
        json!({"type": "Recreate"}),
        json!({"type": "RollingUpdate"}),
        json!({"rollingUpdate": {"maxSurge": 1}}),
    ]
    .map(|strategy| json!({"strategy": strategy}));
    let cases = [
        replaced(
            volume("emptyDir", json!({})),
            volume("persistentVolumeClaim", json!({"claimName": "big"})),
        ),
        replaced(surge.clone(), recreate.clone()),
        replaced(recreate, surge.clone()),
        [
            surge,
            rolling,
            json!({"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}}}),
        ],
    ];
    judge::<DeploymentApply>(deployment(), |spec| json!({"spec": spec}), &cases).await;
}

#[tokio::test]
async fn a_services_type_and_a_budgets_bound_can_be_swapped() {
    let balanced = json!({"type": "LoadBalancer", "loadBalancerClass": "a.io/b", "externalTrafficPolicy": "Local"});
    let cases = [
        replaced(balanced.clone(), json!({"type": "ClusterIP"})),
        [
            balanced,
            json!({"type": "NodePort"}),
            json!({"type": "NodePort", "externalTrafficPolicy": "Local"}),
        ],
        replaced(
            json!({"ipFamilyPolicy": "SingleStack"}),
            json!({"type": "ExternalName", "externalName": "a.io"}),
        ),
    ];
    judge::<ServiceApply>(
        json!({"spec": {"ports": [{"port": 80}]}}),
        |spec| json!({"spec": spec}),
        &cases,
    )
    .await;
    let cases = [replaced(
        json!({"minAvailable": 1}),
        json!({"maxUnavailable": 1}),
    )];
    judge::<PodDisruptionBudgetApply>(json!({}), |spec| json!({"spec": spec}), &cases).await;
}
