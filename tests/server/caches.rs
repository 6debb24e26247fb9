//! The caches of `Children::watch`: when they answer, when they do not, and whom they wake.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Secret, ServiceAccount};
use kube::runtime::controller::{Action, Config, Controller};
use kube::runtime::watcher;
use kube::{Api, CustomResourceExt, Resource, ResourceExt};
use kube_apply::api::core::v1::ConfigMapApply;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, Children, DynamicApply, Round};
use serde_json::json;
use testbed::{Cluster, Fault, Seen, eventually};
use tokio::task::JoinSet;

use crate::fixtures::*;

/// A running controller, which counts its rounds. Dropping it kills the controller.
struct Running {
    rounds: Arc<AtomicUsize>,
    task: JoinSet<()>,
}

impl Running {
    /// It never requeues, so only a wake brings another round.
    fn start<K, F>(
        controller: Controller<K>,
        reconcile: impl Fn(Arc<K>) -> F + Send + 'static,
    ) -> Self
    where
        K: Resource + Clone + serde::de::DeserializeOwned + std::fmt::Debug + Send + Sync + 'static,
        K::DynamicType: Clone + Eq + std::hash::Hash + std::fmt::Debug + Unpin + Send + Sync,
        F: Future<Output = Result<(), ApplyError>> + Send + 'static,
    {
        let rounds = Arc::new(AtomicUsize::new(0));
        let counted = move |parent, rounds: Arc<AtomicUsize>| {
            let round = reconcile(parent);
            async move {
                let result = round.await;
                rounds.fetch_add(1, Ordering::SeqCst);
                result.map(|()| Action::await_change())
            }
        };
        let run = controller.run(
            counted,
            |_, _, _| Action::await_change(),
            Arc::clone(&rounds),
        );
        Self {
            rounds,
            task: JoinSet::from_iter([run.for_each(async |_| {})]),
        }
    }

    async fn until_it_has_run(&self, rounds: usize) {
        eventually("the rounds have run", async || {
            (self.rounds.load(Ordering::SeqCst) >= rounds).then_some(())
        })
        .await;
    }
}

fn named<
    K: Resource<DynamicType = ()>
        + Clone
        + serde::de::DeserializeOwned
        + std::fmt::Debug
        + Send
        + Sync
        + 'static,
>(
    api: Api<K>,
    name: &str,
) -> Controller<K> {
    Controller::new(
        api,
        watcher::Config::default().fields(&format!("metadata.name={name}")),
    )
}

fn within(setup: &Setup, applier: &Applier) -> Children {
    children_by(applier).within(&setup.cluster.namespace)
}

/// Keeps the ConfigMap `web` for the controller's parents.
fn operate(children: &Children, controller: Controller<Secret>) -> Running {
    let (controller, children) = (children.watch(controller), children.clone());
    Running::start(controller, move |parent| {
        let round = children.of(&*parent);
        async move {
            let round = round?;
            round.apply(&config_map(json!({"a": "wanted"}))).await?;
            round.prune().await.map(drop)
        }
    })
}

fn idle(children: &Children, setup: &Setup) -> Running {
    Running::start(
        children.watch(named(setup.cluster.api::<Secret>(), "parent")),
        async |_| Ok(()),
    )
}

async fn until_wanted(setup: &Setup) {
    eventually("the child is as wanted", async || {
        let child = setup
            .cluster
            .api::<ConfigMap>()
            .get_opt("web")
            .await
            .unwrap()?;
        (json!(child.data) == json!({"a": "wanted"})).then_some(())
    })
    .await;
}

/// Deletes the object that is in the child's way, and waits for the child.
async fn free_the_name(setup: &Setup, running: &Running) {
    running.until_it_has_run(1).await;
    // The wakes that starting the watches brings must not do the work.
    until_no_request(setup, async || {
        tokio::time::sleep(Duration::from_millis(500)).await
    })
    .await;
    setup.delete::<ConfigMap>().await;
    until_wanted(setup).await;
}

async fn until_no_request(setup: &Setup, mut round: impl AsyncFnMut()) {
    eventually("a round makes no request", async || {
        setup.proxy.take();
        round().await;
        setup.proxy.take().is_empty().then_some(())
    })
    .await;
}

fn is_watch(seen: &[Seen]) -> bool {
    seen.last()
        .is_some_and(|seen| seen.uri.contains("watch=true"))
}

fn refusal(code: u16) -> Fault {
    Fault::Refuse(json!({"kind": "Status", "code": code, "message": "no"}))
}

#[tokio::test]
async fn a_settled_round_makes_no_request_however_it_names_its_children() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let children = within(&setup, &setup.me);
    let _running = idle(&children, &setup);
    let dynamic =
        DynamicApply::from_typed(&config_map(json!({"a": "1"})).with_name("dynamic")).unwrap();
    let existing = config_map(json!({})).with_name("existing");
    setup.create("somebody", &existing).await;
    until_no_request(&setup, async || {
        let round = children.of(&parent).unwrap();
        round.apply(&config_map(json!({}))).await.unwrap();
        round.apply(&dynamic).await.unwrap();
        round.apply(&existing).or_use_existing().await.unwrap();
        assert!(round.serves::<ConfigMapApply>().await.unwrap());
        assert!(round.get::<ConfigMapApply>("web").await.unwrap().is_some());
        assert!(
            round
                .get::<ConfigMapApply>("existing")
                .await
                .unwrap()
                .is_none()
        );
        assert_eq!(round.list::<ConfigMapApply>().await.unwrap().len(), 2);
        assert!(round.prune().await.unwrap().deleted.is_empty());
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn settled_parents_get_no_request_and_after_a_restart_no_write() {
    const PARENTS: usize = 100;
    let setup = Setup::new().await;
    for index in 0..PARENTS {
        parent(&setup, &format!("parent-{index}")).await;
    }
    let parents = setup
        .cluster
        .api::<Secret>()
        .list(&Default::default())
        .await
        .unwrap();
    let reconcile = async |children: Children, parent: Arc<Secret>| {
        let round = children.of(&*parent)?;
        round
            .apply(&config_map(json!({"a": "1"})).with_name(parent.name_any()))
            .await?;
        round.prune().await.map(drop)
    };
    for writes in [PARENTS, 0] {
        let children = within(
            &setup,
            &Applier::new(setup.proxy.client.clone(), "me").unwrap(),
        );
        let controller = Controller::new(setup.cluster.api(), Default::default())
            .with_config(Config::default().concurrency(8));
        let context = children.clone();
        let running = Running::start(children.watch(controller), move |parent| {
            reconcile(context.clone(), parent)
        });
        running.until_it_has_run(PARENTS).await;
        let mut written = 0;
        eventually("all the rounds make no request", async || {
            for parent in &parents {
                reconcile(children.clone(), Arc::new(parent.clone()))
                    .await
                    .unwrap();
            }
            let requests = setup.proxy.take();
            written += requests.iter().filter(|seen| seen.is_write()).count();
            requests.is_empty().then_some(())
        })
        .await;
        // These rounds can race with the controller's for a child that is not made yet.
        assert!(
            written >= writes && (written == 0) == (writes == 0),
            "{written} writes"
        );
    }
}

#[tokio::test]
async fn get_and_list_show_what_rounds_have_just_written_and_deleted() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let children = within(&setup, &setup.me);
    let _running = idle(&children, &setup);
    let listed = async |round: &Round| {
        round
            .list::<ConfigMapApply>()
            .await
            .unwrap()
            .iter()
            .map(|child| child.name_any())
            .collect::<Vec<_>>()
    };
    until_no_request(&setup, async || {
        drop(listed(&children.of(&parent).unwrap()).await)
    })
    .await;
    for index in 0..20 {
        let (round, name) = (children.of(&parent).unwrap(), format!("child-{index}"));
        let applied = round
            .apply(&config_map(json!({})).with_name(&name))
            .await
            .unwrap()
            .object;
        assert_eq!(
            round.get::<ConfigMapApply>(&name).await.unwrap().as_deref(),
            Some(&applied)
        );
        let deleted = round.prune().await.unwrap().deleted;
        let names = listed(&round).await;
        assert!(
            names.contains(&name)
                && deleted
                    .iter()
                    .all(|child| !names.iter().any(|name| child.name() == Some(name))),
            "{names:?}"
        );
    }
}

#[tokio::test]
async fn a_cluster_scoped_parent_has_children_in_any_namespace_and_is_woken_by_them() {
    let setup = Setup::new().await;
    let elsewhere = Cluster::new().await;
    let name = &setup.cluster.namespace;
    // Its name is no label value, and no other test has it.
    let children = children_by(&setup.applier(&format!("example.com/{name}")));
    let resource = kube::api::ApiResource::erase::<Namespace>(&());
    let only = watcher::Config::default().fields(&format!("metadata.name={name}"));
    let controller = Controller::new_with(
        Api::all_with(setup.cluster.client.clone(), &resource),
        only,
        resource.clone(),
    );
    let (controller, namespace) = (
        children.watch_dynamic(controller, &resource),
        elsewhere.namespace.clone(),
    );
    let _running = Running::start(controller, move |parent| {
        let round = children
            .of_dynamic(&parent, &resource)
            .map(|round| round.in_namespace(&namespace));
        async move {
            round?
                .apply(&config_map(json!({"a": "wanted"})))
                .await
                .map(drop)
        }
    });
    let elsewhere = Setup::on(elsewhere);
    for _ in 0..3 {
        until_wanted(&elsewhere).await;
        elsewhere.delete::<ConfigMap>().await;
    }
}

#[tokio::test]
async fn a_watch_that_is_refused_or_unanswered_is_not_trusted() {
    for fault in [refusal(403), refusal(410), Fault::HangAfter] {
        let setup = Setup::new().await;
        let parent = parent(&setup, "parent").await;
        let children = within(
            &setup,
            &setup.faulty(move |seen| is_watch(seen).then(|| fault.clone())),
        );
        let running = idle(&children, &setup);
        running.until_it_has_run(1).await;
        let settings = config_map(json!({}));
        children
            .of(&parent)
            .unwrap()
            .apply(&settings)
            .await
            .unwrap();
        assert_eq!(
            children
                .of(&parent)
                .unwrap()
                .prune()
                .await
                .unwrap()
                .deleted
                .len(),
            1
        );
    }
}

#[tokio::test]
async fn a_child_that_comes_and_goes_between_two_lists_is_put_back() {
    let setup = Setup::new().await;
    parent(&setup, "parent").await;
    let may_list = Arc::new(AtomicBool::new(false));
    let permission = Arc::clone(&may_list);
    let applier = setup.faulty(move |seen| {
        (seen.last()?.uri.contains("limit=") && !permission.load(Ordering::SeqCst))
            .then(|| refusal(403))
    });
    let running = operate(
        &within(&setup, &applier),
        named(setup.cluster.api(), "parent"),
    );
    running.until_it_has_run(1).await;
    setup.delete::<ConfigMap>().await;
    may_list.store(true, Ordering::SeqCst);
    until_wanted(&setup).await;
}

#[tokio::test]
async fn a_parent_is_woken_when_the_name_of_its_child_comes_free() {
    for is_a_siblings in [true, false] {
        let setup = Setup::new().await;
        let sibling = parent(&setup, "sibling").await;
        parent(&setup, "parent").await;
        let (children, theirs) = (within(&setup, &setup.me), config_map(json!({})));
        match is_a_siblings {
            true => drop(children.of(&sibling).unwrap().apply(&theirs).await.unwrap()),
            false => drop(setup.create("somebody", &theirs).await),
        }
        let running = operate(&children, named(setup.cluster.api(), "parent"));
        free_the_name(&setup, &running).await;
    }
}

#[tokio::test]
async fn controllers_share_one_cache_whether_they_run_or_not() {
    let setup = Setup::new().await;
    parent(&setup, "parent").await;
    let children = within(&setup, &setup.me);
    let accounts = || children.watch(named(setup.cluster.api::<ServiceAccount>(), "none"));
    let _unstarted = accounts();
    let first = Running::start(accounts(), async |_| Ok(()));
    let _second = operate(&children, named(setup.cluster.api(), "parent"));
    until_wanted(&setup).await;
    drop(first);
    setup.delete::<ConfigMap>().await;
    until_wanted(&setup).await;
    assert_eq!(
        setup
            .proxy
            .take()
            .iter()
            .filter(|seen| seen.uri.contains("watch=true"))
            .count(),
        1
    );
}

#[tokio::test]
async fn a_graceful_shutdown_ends_while_a_round_waits_for_the_cache() {
    let setup = Setup::new().await;
    parent(&setup, "parent").await;
    let children = within(
        &setup,
        &setup.faulty(|seen| is_watch(seen).then_some(Fault::HangAfter)),
    );
    let controller = named(setup.cluster.api(), "parent")
        .graceful_shutdown_on(tokio::time::sleep(Duration::from_secs(1)));
    let mut running = operate(&children, controller);
    tokio::time::timeout(Duration::from_secs(60), running.task.join_next())
        .await
        .expect("the controller stops");
}

#[derive(
    kube::CustomResource,
    ApplyConfiguration,
    Clone,
    Debug,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[kube(
    group = "caches.example.com",
    version = "v1",
    kind = "Latecomer",
    namespaced
)]
pub struct LatecomerSpec {}

#[tokio::test]
async fn a_kind_that_is_not_served_has_no_children_and_wakes_its_parents_when_it_comes() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let children = Children::new(setup.me.clone())
        .kind::<LatecomerApply>()
        .within(&setup.cluster.namespace);
    let child: LatecomerApply = web(json!({"spec": {}}));
    assert!(
        !children
            .of(&parent)
            .unwrap()
            .serves::<LatecomerApply>()
            .await
            .unwrap()
    );

    let (context, wanted) = (children.clone(), child.clone());
    let running = Running::start(
        children.watch(named(setup.cluster.api::<Secret>(), "parent")),
        move |parent| {
            let (round, child) = (context.of(&*parent), wanted.clone());
            async move {
                let round = round?;
                if round.serves::<LatecomerApply>().await? {
                    round.apply(&child).await?;
                }
                Ok(())
            }
        },
    );
    running.until_it_has_run(1).await;
    until_no_request(&setup, async || {
        drop(children.of(&parent).unwrap().prune().await.unwrap())
    })
    .await;
    assert!(
        children
            .of(&parent)
            .unwrap()
            .apply(&child)
            .await
            .unwrap_err()
            .is_retryable()
    );

    setup.cluster.install(&Latecomer::crd()).await;
    eventually("the child is made", async || {
        setup.exists::<Latecomer>().await.then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_parent_is_woken_when_an_object_goes_that_it_failed_to_adopt() {
    let setup = Setup::new().await;
    let site = parent(&setup, "parent").await;
    setup
        .create("somebody", &config_map(json!({"a": "theirs"})))
        .await;
    let children = within(&setup, &setup.me);
    let controller = children.watch(named(setup.cluster.api::<Secret>(), "parent"));
    let running = Running::start(controller, move |_| {
        let round = children.of(&site).unwrap();
        async move {
            // The conflict is not tried again.
            let _ = round
                .apply(&config_map(json!({"a": "wanted"})))
                .adopt()
                .await;
            Ok(())
        }
    });
    free_the_name(&setup, &running).await;
}
