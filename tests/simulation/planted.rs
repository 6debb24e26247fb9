//! Controllers on plain kube, each right but for one fault that can be planted in it.
//!
//! Each ConfigMap with the label `role=parent` gets a Secret of its name.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::api::{DeleteParams, Patch, PatchParams, Preconditions};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::{WatchStreamExt, reflector, watcher};
use kube::{Api, Client, Resource, ResourceExt};
use kube_apply::testing::{Failure, FailureKind, FakeCluster, Simulation};
use serde_json::{Value, json};

pub type Done = Result<(), Box<dyn Error>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Bug {
    None,
    /// It marks the parent as done before the child exists.
    DoneTooEarly,
    /// The same, but it takes the mark back after an error, so only a crash shows it.
    DoneTooEarlyButUndone,
    /// It deletes a child that the parent no longer wants, whoever has taken it since the read.
    DeletesUnpinned,
    HotLoop,
    ReadsInALoop,
    PanicsOnError,
}

pub fn parents(client: Client) -> Api<ConfigMap> {
    Api::default_namespaced(client)
}

pub fn secrets(client: Client) -> Api<Secret> {
    Api::default_namespaced(client)
}

fn only_parents() -> watcher::Config {
    watcher::Config::default().labels("role=parent")
}

pub async fn edit<K>(api: &Api<K>, name: &str, patch: Value) -> kube::Result<()>
where
    K: Clone + serde::de::DeserializeOwned + std::fmt::Debug,
{
    let patch = Patch::Merge(patch);
    api.patch(name, &PatchParams::default(), &patch).await?;
    Ok(())
}

fn secret(metadata: Value) -> Secret {
    let password = getrandom::u64().unwrap().to_string();
    serde_json::from_value(json!({"metadata": metadata, "stringData": {"password": password}}))
        .unwrap()
}

async fn reconcile(parent: Arc<ConfigMap>, context: Arc<(Client, Bug)>) -> kube::Result<Action> {
    let (client, bug) = Arc::unwrap_or_clone(context);
    let (parents, secrets) = (parents(client.clone()), secrets(client));
    let name = &parent.name_any();
    let mark = async |value: Value| {
        edit(
            &parents,
            name,
            json!({"metadata": {"annotations": {"done": value}}}),
        )
        .await
    };
    let (is_done, owner) = (
        parent.annotations().contains_key("done"),
        parent.controller_owner_ref(&()),
    );
    let create = async || {
        let child = secret(json!({"name": name, "ownerReferences": [owner]}));
        secrets.create(&Default::default(), &child).await.map(drop)
    };
    let is_wanted = !parent.labels().contains_key("off");
    match bug {
        Bug::HotLoop => mark(parent.resource_version().into()).await?,
        Bug::ReadsInALoop => loop {
            parents.get(name).await?;
        },
        Bug::DoneTooEarly | Bug::DoneTooEarlyButUndone if is_done => {}
        Bug::DoneTooEarly => {
            mark("yes".into()).await?;
            create().await?;
        }
        Bug::DoneTooEarlyButUndone => {
            let made = async {
                mark("yes".into()).await?;
                create().await
            };
            match made.await {
                Err(kube::Error::Api(status)) if status.is_already_exists() => {}
                Err(error) => return mark(Value::Null).await.and(Err(error)),
                Ok(()) => {}
            }
        }
        _ => match secrets.get_opt(name).await {
            Err(error) if bug == Bug::PanicsOnError => panic!("cannot read: {error}"),
            Err(error) => return Err(error),
            Ok(None) if is_wanted => create().await?,
            Ok(Some(child)) if !is_wanted && !child.owner_references().is_empty() => {
                let pinned = DeleteParams::default().preconditions(Preconditions {
                    resource_version: child
                        .resource_version()
                        .filter(|_| bug != Bug::DeletesUnpinned),
                    uid: None,
                });
                secrets.delete(name, &pinned).await?;
            }
            Ok(_) => {}
        },
    }
    // A timer that only reads.
    Ok(Action::requeue(Duration::from_secs(240)))
}

pub async fn controller(client: Client, bug: Bug) {
    let retry = |_, _: &_, _| Action::requeue(Duration::from_secs(5));
    Controller::new(parents(client.clone()), only_parents())
        .owns(secrets(client.clone()), Default::default())
        .run(reconcile, retry, Arc::new((client, bug)))
        .for_each(async |_| {})
        .await;
}

pub async fn create_parent(cluster: &FakeCluster, name: &str) -> Done {
    let parent = json!({"metadata": {"name": name, "labels": {"role": "parent"}}});
    let api = parents(cluster.client());
    api.create(&Default::default(), &serde_json::from_value(parent)?)
        .await?;
    Ok(())
}

pub async fn turn_off(cluster: FakeCluster) -> Done {
    let patch = json!({"metadata": {"labels": {"off": "yes"}}});
    Ok(edit(&parents(cluster.client()), "shop", patch).await?)
}

pub fn with_a_parent<'a>(bug: Bug) -> Simulation<'a> {
    Simulation::new(move |client| controller(client, bug))
        .step(async |cluster| create_parent(&cluster, "shop").await)
}

/// Checks the kind and the fault, and that the line to paste gives the same failure.
#[track_caller]
fn assert_fails(simulation: Simulation<'_>, kind: FailureKind, run: &str) -> Failure {
    let failure = simulation.check().unwrap_err();
    assert_eq!((failure.kind(), &*failure.run()), (kind, run), "{failure}");
    assert!(failure.to_string().ends_with(&format!(".only({run:?})")));
    let again = simulation.only(run).check().unwrap_err();
    assert_eq!((again.kind(), &*again.run()), (kind, run), "{again}");
    failure
}

#[test]
fn a_right_controller_survives_each_fault_and_several() {
    let simulation = with_a_parent(Bug::None)
        .step(async |cluster| create_parent(&cluster, "blog").await)
        .step(turn_off);
    let report = simulation.seeds(20).check().unwrap().to_string();
    for fault in [
        "refused",
        "answer lost",
        "crash",
        "overtaken",
        "stale",
        "relist",
        "at random",
    ] {
        assert!(report.contains(fault), "{report}");
    }
}

#[test]
fn a_refusal_shows_work_that_was_marked_as_done_too_early() {
    let run = "answer lost at PATCH /api/v1/namespaces/default/configmaps/shop #1";
    assert_fails(with_a_parent(Bug::DoneTooEarly), FailureKind::Diverged, run);
    let run = "refused at POST /api/v1/namespaces/default/secrets #1";
    let failure = with_a_parent(Bug::DoneTooEarly)
        .only(run)
        .check()
        .unwrap_err();
    let expected = r#"the controller left other objects than it does with no fault:

  - Secret default/shop is missing

The simulation had injected:
  refused at POST /api/v1/namespaces/default/secrets #1
    (the request got a 500, and had no effect)

The last writes and steps, in simulated seconds:
       0  step 1
       0  PATCH /api/v1/namespaces/default/configmaps/shop #1 -> 200
       0  FAULT: refused at POST /api/v1/namespaces/default/secrets #1
       0  POST /api/v1/namespaces/default/secrets #1 -> 500, no change

To repeat just this run, add this before `.check()`:
  .only("refused at POST /api/v1/namespaces/default/secrets #1")"#;
    assert_eq!(format!("{failure:?}"), expected);
}

#[test]
fn a_crash_shows_what_error_handling_hides() {
    let run = "crash at PATCH /api/v1/namespaces/default/configmaps/shop #1";
    assert_fails(
        with_a_parent(Bug::DoneTooEarlyButUndone),
        FailureKind::Diverged,
        run,
    );
}

#[test]
fn a_lost_answer_shows_a_second_create() {
    // With no watch of its children, nothing but an error makes it try again.
    let controller = async |client: Client| {
        let child = secret(json!({"generateName": "shop-"}));
        while secrets(client.clone())
            .create(&Default::default(), &child)
            .await
            .is_err()
        {}
        std::future::pending::<()>().await;
    };
    let run = "answer lost at POST /api/v1/namespaces/default/secrets #1";
    let failure = assert_fails(Simulation::new(controller), FailureKind::Diverged, run);
    let line = "~ Secret default/shop-*: there should be 1, but there are 2";
    assert!(failure.to_string().contains(line), "{failure}");
}

#[test]
fn an_overtaken_request_shows_a_delete_with_no_precondition() {
    // The user takes the Secret for their own, or makes it if it has gone.
    let take = async |cluster: FakeCluster| -> Done {
        let api = secrets(cluster.client());
        if edit(&api, "shop", json!({"metadata": {"ownerReferences": null}}))
            .await
            .is_err()
        {
            api.create(&Default::default(), &secret(json!({"name": "shop"})))
                .await?;
        }
        Ok(())
    };
    let steps = |bug| with_a_parent(bug).step(turn_off).step(take);
    let run = "overtaken at DELETE /api/v1/namespaces/default/secrets/shop #1";
    assert_fails(steps(Bug::DeletesUnpinned), FailureKind::Diverged, run);
    steps(Bug::None).check().unwrap();
}

/// Each minute it deletes the Secrets whose parent is not in its cache.
async fn sweeper(client: Client, asks_server: bool) {
    let (cache, writer) = reflector::store();
    let events = watcher(parents(client.clone()), only_parents()).default_backoff();
    tokio::spawn(events.reflect(writer).for_each(async |_| {}));
    cache.wait_until_ready().await.unwrap();
    let api = secrets(client.clone());
    loop {
        for child in api.list(&Default::default()).await.into_iter().flatten() {
            let name = child.name_any();
            let is_orphan = cache.find(|parent| parent.name_any() == name).is_none()
                && (!asks_server
                    || matches!(parents(client.clone()).get_opt(&name).await, Ok(None)));
            if is_orphan {
                let _ = api.delete(&name, &Default::default()).await;
            }
        }
        tokio::time::sleep(Duration::from_secs(60)).await;
    }
}

async fn create_parent_and_child(cluster: FakeCluster) -> Done {
    create_parent(&cluster, "shop").await?;
    let child = secret(json!({"name": "shop"}));
    secrets(cluster.client())
        .create(&Default::default(), &child)
        .await?;
    Ok(())
}

#[test]
fn a_stale_cache_shows_a_delete_that_trusts_it() {
    let steps = |asks_server| {
        Simulation::new(move |client| sweeper(client, asks_server))
            .step(async |_| Ok(()))
            .step(create_parent_and_child)
    };
    let failure = steps(false).only("stale at step 2").check().unwrap_err();
    assert_eq!(failure.kind(), FailureKind::Deleted);
    assert!(failure.to_string().contains("deleted Secret default/shop"));
    assert_eq!(
        steps(false).check().unwrap_err().kind(),
        FailureKind::Deleted
    );
    steps(true).check().unwrap();
}

#[test]
fn a_relist_shows_a_child_that_is_left_behind() {
    // Only the event of a parent's deletion removes its child.
    let controller = async |client: Client| {
        let api = secrets(client.clone());
        let mut events = std::pin::pin!(watcher(parents(client), only_parents()).default_backoff());
        while let Some(event) = events.next().await {
            if let Ok(watcher::Event::Delete(parent)) = event {
                let name = parent.name_any();
                while api.get_opt(&name).await.ok() != Some(None) {
                    let _ = api.delete(&name, &Default::default()).await;
                }
            }
        }
    };
    let simulation = || {
        Simulation::new(controller)
            .step(create_parent_and_child)
            .step(async |cluster| {
                parents(cluster.client())
                    .delete("shop", &Default::default())
                    .await?;
                Ok(())
            })
    };
    simulation().only("stale at step 2").check().unwrap();
    let failure = simulation().only("relist at step 2").check().unwrap_err();
    let line = "+ Secret default/shop should not be there";
    assert!(failure.to_string().contains(line), "{failure}");
    assert_eq!(
        simulation().check().unwrap_err().kind(),
        FailureKind::Diverged
    );
}

#[test]
fn a_hot_loop_never_settles_whether_it_writes_or_reads() {
    let failure = assert_fails(
        with_a_parent(Bug::HotLoop).max_writes(50),
        FailureKind::NeverSettled,
        "no fault",
    );
    assert!(failure.to_string().contains("It made 50 writes in step 1."));
    let failure = with_a_parent(Bug::ReadsInALoop)
        .max_writes(50)
        .check()
        .unwrap_err();
    assert_eq!(failure.kind(), FailureKind::NeverSettled);
}

#[test]
fn a_panic_in_a_reconcile_is_reported_with_its_place() {
    let run = "refused at GET /api/v1/namespaces/default/secrets/shop #1";
    let failure = assert_fails(
        with_a_parent(Bug::PanicsOnError),
        FailureKind::Panicked,
        run,
    );
    let text = failure.to_string();
    assert!(
        text.contains("planted.rs") && text.contains("cannot read"),
        "{text}"
    );
}

#[test]
fn an_invariant_is_checked_after_each_write() {
    let simulation = with_a_parent(Bug::DoneTooEarly).always(|cluster| {
        let is_done = cluster.objects::<ConfigMap>()[0]
            .annotations()
            .contains_key("done");
        match is_done && cluster.objects::<Secret>().is_empty() {
            true => Err("done, but there is no Secret".to_owned()),
            false => Ok(()),
        }
    });
    let failure = assert_fails(simulation, FailureKind::Invariant, "no fault");
    assert!(failure.to_string().contains("done, but there is no Secret"));
}
