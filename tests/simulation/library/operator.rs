//! The controller under test. It has no timer, so only the library's watches wake it.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::runtime::controller::{Action, Controller};
use kube::{Api, Client, ResourceExt};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::{ConfigMapApply, PersistentVolumeClaimApply, SecretApply};
use kube_apply::{Applier, ApplyError, Children, Extract, Migration, Outcome, Recreate, Round};
use serde::de::DeserializeOwned;

use super::world::{App, AppApply, Slot, Sort, WidgetApply, World, set};

struct Context {
    world: Arc<World>,
    client: Client,
    applier: Applier,
    children: Children,
    tokens: Arc<AtomicU64>,
    /// The generations that this process has written into the ledger.
    recorded: Mutex<HashSet<(Option<String>, Option<i64>)>>,
    /// The last version of each child that this process has written.
    written: Mutex<HashMap<String, u64>>,
}

pub async fn run(client: Client, world: &Arc<World>, tokens: &Arc<AtomicU64>) {
    let replicas = (0..world.replicas).map(async |replica| {
        let client = named(client.clone(), replica);
        let applier = Applier::new(client.clone(), "operator").unwrap();
        let applier = applier.force(world.force);
        let mut children = Children::new(applier.clone());
        for slot in world.slots.values() {
            children = match slot.sort {
                Sort::ConfigMap | Sort::Frozen => children.kind::<ConfigMapApply>(),
                Sort::Secret => children.kind::<SecretApply>(),
                Sort::Deployment => children.kind::<DeploymentApply>(),
                Sort::Claim => children.kind::<PersistentVolumeClaimApply>(),
                Sort::Widget => children.kind::<WidgetApply>(),
            };
        }
        let apps = Controller::new(Api::default_namespaced(client.clone()), Default::default());
        let context = Context {
            world: Arc::clone(world),
            client,
            applier,
            children: children.clone(),
            tokens: Arc::clone(tokens),
            recorded: Mutex::default(),
            written: Mutex::default(),
        };
        let controller = children.watch(apps);
        let controller = controller.run(reconcile, after_error, Arc::new(context));
        controller.for_each(async |_| {}).await;
    });
    futures::future::join_all(replicas).await;
}

/// So that the model can tell what each replica has read.
pub fn named(client: Client, replica: usize) -> Client {
    let service = tower::service_fn(move |mut request: http::Request<kube::client::Body>| {
        request.headers_mut().insert("user-agent", replica.into());
        let client = client.clone();
        async move { client.send(request).await }
    });
    Client::new(service, "default")
}

/// An edit whose outcome is unknown must not simply be repeated, but a round computes its status afresh.
fn needs_another_round(error: &ApplyError) -> bool {
    error.is_retryable() || matches!(error, ApplyError::OutcomeUnknown { .. })
}

fn after_error(_: Arc<App>, error: &ApplyError, _: Arc<Context>) -> Action {
    tracing::warn!("{error} {error:?}");
    match needs_another_round(error) {
        true => Action::requeue(Duration::from_secs(5)),
        false => Action::await_change(),
    }
}

async fn reconcile(app: Arc<App>, context: Arc<Context>) -> Result<Action, ApplyError> {
    let round = context.children.of(&*app)?;
    let mut errors = Vec::new();
    for (name, number) in &app.spec.children {
        let slot = context.world.slots[name];
        let child = (&round, name.as_str(), *number, slot, &*context);
        let applied = match slot.sort {
            Sort::ConfigMap | Sort::Frozen => apply::<ConfigMapApply>(child).await,
            Sort::Secret => apply::<SecretApply>(child).await,
            Sort::Deployment => apply::<DeploymentApply>(child).await,
            Sort::Claim => apply::<PersistentVolumeClaimApply>(child).await,
            Sort::Widget => apply::<WidgetApply>(child).await,
        };
        errors.extend(applied.err());
    }
    let ready = round.readiness().is_ready();
    let report = |mine: &mut AppApply| mine.status_mut().ready = Some(ready);
    errors.extend(context.applier.modify_status(&*app, report).await.err());
    errors.extend(round.prune().await.err());
    if context.world.keeps_ledger {
        errors.extend(record(&app, &context).await.err());
    }
    match errors.into_iter().max_by_key(needs_another_round) {
        Some(error) => Err(error),
        None => Ok(Action::await_change()),
    }
}

async fn apply<A: Extract + DeserializeOwned>(
    (round, name, number, slot, context): (&Round, &str, i32, Slot, &Context),
) -> Result<(), ApplyError> {
    let sort = slot.sort;
    // Such a value is another each time, as a password would be.
    let number = match slot.if_absent {
        true => (10 + context.tokens.fetch_add(1, Ordering::Relaxed) % 9000) as i32,
        false => number,
    };
    let mut manifest = sort.manifest(name, &sort.spell(number));
    match (slot.initially, sort) {
        (false, _) => {}
        (true, Sort::Deployment) => set(&mut manifest, &sort.start(), number),
        (true, _) => set(&mut manifest, &sort.start(), sort.spell(number)),
    }
    let child: A = serde_json::from_value(manifest).unwrap();
    let path = |pointer: &str| pointer.replace('/', ".");
    let mut apply = round.apply(&child);
    if sort == Sort::Secret {
        tracing::info!("{apply:?}");
    }
    if slot.recreate {
        apply = apply.recreate(Recreate::default());
    }
    if slot.migrate {
        apply = apply.migrate(Migration::from_managers(["old"]));
    }
    if slot.if_absent {
        apply = apply.if_absent();
    }
    if slot.initially {
        apply = apply.initially(path(&sort.start()));
    }
    if slot.exclusive {
        apply = apply.exclusive(path(sort.map()));
    }
    if slot.adopt {
        apply = apply.adopt();
    }
    let written = context.written.lock().unwrap().get(name).copied();
    let applied = apply.await.map(|applied| {
        let version = applied.object.resource_version().unwrap().parse().unwrap();
        assert!(
            Some(version) >= written,
            "{name} is older than our own write"
        );
        if applied.outcome != Outcome::Skipped {
            context
                .written
                .lock()
                .unwrap()
                .insert(name.to_owned(), version);
        }
    });
    // A child that is not kept holds up the prune, which is right only until the next try.
    applied.inspect_err(|error| match error.is_retryable() {
        true => {}
        false => round.keep::<A>(name),
    })
}

/// Appends a token to the ledger, which is an edit that must not land twice.
async fn record(app: &App, context: &Context) -> Result<(), ApplyError> {
    let key = (app.uid(), app.metadata.generation);
    if !context.recorded.lock().unwrap().insert(key) {
        return Ok(());
    }
    let ledgers = Api::<ConfigMap>::default_namespaced(context.client.clone());
    let Ok(ledger) = ledgers.get("ledger").await else {
        return Ok(());
    };
    let token = format!("{} ", context.tokens.fetch_add(1, Ordering::Relaxed));
    let append = |mine: &mut ConfigMapApply| {
        *mine.data_mut().entry("log".to_owned()).or_default() += &token;
    };
    context.applier.modify(&ledger, append).await.map(drop)
}
