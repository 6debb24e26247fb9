//! Each request of a recreate and of a migration fails in turn, before and after it takes effect.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kube_apply::api::core::v1::ConfigMapApply;
use kube_apply::error::RecreateRefusal;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, Migration, Outcome, Recreate};
use serde_json::json;
use testbed::{Fault, Proxy};

use crate::fixtures::*;

/// Runs `scenario` with each fault on each request, until a run makes fewer requests than that.
async fn with_each_fault(least_requests: usize, scenario: impl AsyncFn(&Setup, Applier)) {
    let setup = Setup::new().await;
    for request in 1.. {
        for fault in Fault::each() {
            let proxy = Proxy::new(&setup.cluster.client, move |seen| {
                (seen.len() == request).then(|| fault.clone())
            });
            scenario(&setup, Applier::new(proxy.client.clone(), "me").unwrap()).await;
            if setup.exists::<ConfigMap>().await {
                setup.delete::<ConfigMap>().await;
            }
            if proxy.take().len() < request {
                return assert!(request > least_requests);
            }
        }
    }
}

#[tokio::test]
async fn a_recreate_that_fails_at_any_request_says_so_and_converges() {
    for has_uid in [false, true] {
        with_each_fault(7, async |setup, faulty| {
            let old = setup.me.apply(&immutable("1")).await.unwrap().object;
            let new = if has_uid {
                immutable("2").with_uid(old.uid().unwrap())
            } else {
                immutable("2")
            };
            let first = faulty.apply(&new).recreate(Recreate::default()).await;
            let survived = setup
                .cluster
                .api::<ConfigMap>()
                .get_opt("web")
                .await
                .unwrap()
                .is_some_and(|now| now.uid() == old.uid());
            match first {
                Ok(applied) => assert_eq!(applied.outcome, Outcome::Recreated),
                Err(ApplyError::RecreateUnfinished { last_state, .. }) => {
                    assert_eq!(json!(*last_state), json!(old))
                }
                Err(error) => {
                    assert!(
                        survived && error.is_retryable(),
                        "the object is gone, and the error is {error:?}"
                    )
                }
            }
            match setup.me.apply(&new).recreate(Recreate::default()).await {
                Err(ApplyError::Gone { .. }) if has_uid && !survived => {}
                second => assert_eq!(json!(second.unwrap().object.data), json!({"a": "2"})),
            }
        })
        .await;
    }
}

#[tokio::test]
async fn a_migration_that_fails_at_any_request_says_so_and_converges() {
    for value in ["1", "in conflict"] {
        with_each_fault(3, async |setup, faulty| {
            setup
                .applier("old")
                .apply(&config_map(json!({"keep": "1", "drop": "1"})))
                .await
                .unwrap();
            let (mine, migration) = (
                config_map(json!({"keep": value})),
                Migration::from_managers(["old"]),
            );
            if let Err(error) = faulty.apply(&mine).migrate(migration.clone()).await {
                assert!(
                    matches!(error, ApplyError::Request { .. }) && error.is_retryable(),
                    "{error:?}"
                );
            }
            let after = setup
                .me
                .apply(&mine)
                .migrate(migration)
                .await
                .unwrap()
                .object;
            assert_eq!(
                (json!(after.data), after.managed_fields().len()),
                (json!({"keep": value}), 1)
            );
        })
        .await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_object_that_is_replaced_during_a_recreate_is_not_deleted() {
    // Before the read, and before the delete.
    for request in [2, 6] {
        let setup = Setup::new().await;
        setup.me.apply(&immutable("1")).await.unwrap();
        let rival = setup.applier("me");
        let proxy = Proxy::new(&setup.cluster.client, move |seen| {
            (seen.len() == request).then(|| {
                meanwhile(
                    rival
                        .apply(&immutable("2"))
                        .recreate(Recreate::default())
                        .into_future(),
                )
                .unwrap()
            });
            None
        });
        let applied = Applier::new(proxy.client, "me")
            .unwrap()
            .apply(&immutable("2"))
            .recreate(Recreate::default())
            .await
            .unwrap();
        assert_eq!(applied.outcome, Outcome::Applied);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_between_the_read_and_the_patch_of_a_migration_keeps_its_entry() {
    let setup = Setup::new().await;
    setup
        .applier("old")
        .apply(&config_map(json!({"drop": "1"})))
        .await
        .unwrap();
    let other = setup.applier("other");
    let proxy = Proxy::new(&setup.cluster.client, move |seen| {
        (seen.len() == 2).then(|| {
            meanwhile(
                other
                    .apply(&config_map(json!({"theirs": "1"})))
                    .into_future(),
            )
            .unwrap()
        });
        None
    });
    let applier = Applier::new(proxy.client, "me").unwrap();
    let after = applier
        .apply(&web::<ConfigMapApply>(json!({})))
        .migrate(Migration::from_managers(["old"]))
        .await
        .unwrap()
        .object;
    assert_eq!(
        (json!(after.data), owners(&after, ".data.theirs")),
        (json!({"theirs": "1"}), vec!["other".to_owned()])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_field_that_is_applied_after_the_guards_ran_stops_the_delete() {
    let setup = Setup::new().await;
    let uid = setup.me.apply(&immutable("1")).await.unwrap().object.uid();
    let other = setup.applier("other");
    let annotate = move || {
        let other = other.clone();
        async move {
            other
                .apply(&config_map(json!(null)).with_annotations([("theirs", "1")]))
                .await
                .unwrap()
        }
    };
    let raced = setup.raced(|seen| seen.last().unwrap().method == "DELETE", annotate);
    let result = raced
        .apply(&immutable("2"))
        .recreate(Recreate::default())
        .await;
    assert_fails!(
        result,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::Partial { .. },
            ..
        }
    );
    assert_eq!(setup.get::<ConfigMap>().await.uid(), uid);
}

#[tokio::test]
async fn a_delete_that_is_sent_twice_ends_in_a_recreate_or_says_that_it_did_not() {
    let setup = Setup::new().await;
    let resending = setup.faulty(|seen| (seen.last()?.method == "DELETE").then_some(Fault::Resend));
    setup.me.apply(&immutable("1")).await.unwrap();
    let second = resending
        .apply(&immutable("2"))
        .recreate(Recreate::default())
        .await
        .unwrap();
    assert_eq!(second.outcome, Outcome::Recreated);
    let pinned = immutable("3").with_uid(second.object.uid().unwrap());
    let result = resending.apply(&pinned).recreate(Recreate::default()).await;
    assert_fails!(result, ApplyError::RecreateUnfinished { last_state, .. } if last_state.uid() == second.object.uid());
}

#[tokio::test]
async fn a_migration_is_undone_even_if_its_patch_seemed_to_fail_and_the_server_is_away() {
    let setup = Setup::new().await;
    setup
        .applier("old")
        .apply(&config_map(json!({"a": "1", "b": "1"})))
        .await
        .unwrap();
    for fault in [Fault::Resend, Fault::DropAfter] {
        // The apply, the check, the move, the read that finds it landed, and then no answers.
        let faulty = setup.faulty(move |seen| match seen.len() {
            3 => Some(fault.clone()),
            5..=12 => Some(Fault::Drop),
            _ => None,
        });
        let result = faulty
            .apply(&config_map(json!({"a": "1"})))
            .migrate(Migration::from_managers(["old"]))
            .await;
        assert_fails!(result, ApplyError::Request { .. });
        assert_eq!(owners(&setup.get::<ConfigMap>().await, ".data.b"), ["old"]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn all_the_steps_of_a_call_share_one_budget_of_attempts() {
    let setup = Setup::new().await;
    setup
        .applier("old")
        .apply(&config_map(json!({"a": "1", "b": "1"})))
        .await
        .unwrap();
    let parent = parent(&setup, "parent").await;
    // Each write loses a race.
    let (rival, count) = (setup.clone(), std::sync::atomic::AtomicU32::new(0));
    let proxy = Proxy::new(&setup.cluster.client, move |seen| {
        if seen.last().unwrap().is_write() {
            let count = count.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            meanwhile(rival.update::<ConfigMap>(json!({"data": {"count": count.to_string()}})));
        }
        None
    });
    let children = children_by(&Applier::new(proxy.client.clone(), "me").unwrap());
    let round = children.of(&parent).unwrap();
    let settings = config_map(json!({"a": "1"}));
    let result = round
        .apply(&settings)
        .adopt()
        .migrate(Migration::from_managers(["old"]))
        .await;
    let error = assert_fails!(result, ApplyError::Stale { .. });
    assert_eq!(error.object().unwrap().name(), Some("web"));
    assert_eq!(error.status().unwrap().code, 409);
    assert_eq!(
        proxy.take().iter().filter(|seen| seen.is_write()).count(),
        30
    );
}
