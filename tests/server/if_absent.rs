//! `.if_absent()`.

use kube_apply::prelude::*;
use kube_apply::{ApplyError, Outcome};
use serde_json::json;

use crate::fixtures::*;

#[tokio::test(flavor = "multi_thread")]
async fn twenty_racing_calls_leave_one_password_and_all_return_it() {
    let setup = Setup::new().await;
    let spawn = |index: u32| {
        let applier = setup
            .applier(["me", "other"][index as usize % 2])
            .force(index.is_multiple_of(3));
        tokio::spawn(async move {
            applier
                .apply(&config_map(json!({"password": index.to_string()})))
                .if_absent()
                .await
                .unwrap()
        })
    };
    let results = futures::future::try_join_all((0..20).map(spawn))
        .await
        .unwrap();
    let stored = setup.data().await;
    assert!(
        results
            .iter()
            .all(|applied| json!(applied.object.data) == stored)
    );
    let count = |outcome| {
        results
            .iter()
            .filter(|applied| applied.outcome == outcome)
            .count()
    };
    assert_eq!([count(Outcome::Created), count(Outcome::Skipped)], [1, 19]);
}

#[tokio::test]
async fn an_object_that_exists_costs_a_read_or_nothing() {
    let setup = Setup::new().await;
    let wanted = config_map(json!({"a": "2"}));
    assert_eq!(
        setup
            .me
            .apply(&wanted)
            .if_absent()
            .dry_run()
            .await
            .unwrap()
            .outcome,
        Outcome::Created
    );
    let live = setup
        .applier("other")
        .apply(&config_map(json!({"a": "1"})))
        .await
        .unwrap()
        .object;
    setup.proxy.take();
    for copy in [None, Some(&live)] {
        assert_eq!(
            setup
                .me
                .apply(&wanted)
                .if_absent()
                .if_changed(copy)
                .await
                .unwrap()
                .object,
            live
        );
    }
    assert_eq!(setup.proxy.take_methods(), ["GET"]);
    assert_fails!(
        setup
            .me
            .apply(&wanted.clone().with_uid("other"))
            .if_absent()
            .await,
        ApplyError::Gone { .. }
    );
    assert_fails!(
        setup.me.apply_status(&wanted).if_absent().await,
        ApplyError::BadInput { .. }
    );
}
