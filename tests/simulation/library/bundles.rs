//! Bundles: runs that are cut short, and runs that overlap. The model uses none of the library's code.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use futures::future::join_all;
use kube::Client;
use kube_apply::testing::__simulation::{Change, Director, Exchange, Fault, Point};
use kube_apply::testing::{FailureKind, Request, Simulation};
use kube_apply::{Applier, ApplyError, Bundle};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use super::operator::named;

/// The kind and the namespace of each possible member. Its name is its index.
const POOL: [(&str, &str); 6] = [
    ("ConfigMap", "default"),
    ("ConfigMap", "kube-public"),
    ("Secret", "default"),
    ("Secret", "default"),
    ("ServiceAccount", "kube-system"),
    ("ClusterRole.rbac.authorization.k8s.io", ""),
];

/// What a run wants. An empty one deletes the bundle.
type Members = BTreeSet<usize>;

#[derive(Default)]
struct Model {
    /// By name.
    objects: BTreeMap<String, Value>,
    /// What each of the runs wants that are under way.
    running: Vec<Members>,
    /// What the run wants that claimed the parent last.
    claimed: Members,
}

impl Model {
    fn members(&self) -> Members {
        let names = self.objects.keys();
        names.filter_map(|name| name.parse().ok()).collect()
    }

    fn annotation(&self, key: &str) -> &str {
        let parent = self.objects.get("shop").unwrap_or(&Value::Null);
        let value = &parent["metadata"]["annotations"][key];
        value.as_str().unwrap_or_default()
    }

    fn follow(&mut self, change: &Change, run: usize) {
        let hash = self.annotation("kube-apply/members").to_owned();
        let [old, new] = change.contents();
        let name = new.or(old).unwrap()["metadata"]["name"].as_str().unwrap();
        if let Some(new) = new {
            self.objects.insert(name.to_owned(), new.clone());
        } else {
            let is_wanted = name.parse().is_ok_and(|it| self.running[run].contains(&it));
            assert!(!is_wanted, "a run deleted {name}, which it wants");
            self.objects.remove(name);
        }
        if hash != self.annotation("kube-apply/members") {
            self.claimed = self.running[run].clone();
        }
    }

    fn assert_none_leaked(&self) {
        let has = |key, item| {
            let list = self.annotation(&format!("applyset.kubernetes.io/{key}"));
            list.split(',').any(|it| it == item)
        };
        for (kind, namespace) in self.members().into_iter().map(|it| POOL[it]) {
            let is_placed =
                ["", "default"].contains(&namespace) || has("additional-namespaces", namespace);
            assert!(
                is_placed && has("contains-group-kinds", kind),
                "the record lacks a {kind} in {namespace:?}"
            );
        }
    }
}

/// Strikes at the requests with these numbers.
struct Schedule<'a> {
    model: &'a RefCell<Model>,
    faults: BTreeMap<usize, Fault>,
    requests: usize,
}

impl Director for Schedule<'_> {
    fn fault_at(&mut self, _: &Point, _: Option<&Request>) -> Option<Fault> {
        self.requests += 1;
        self.faults.remove(&self.requests)
    }

    fn answered(&mut self, exchange: &Exchange<'_>) -> Result<(), (FailureKind, String)> {
        let mut model = self.model.borrow_mut();
        for change in exchange.changes {
            model.follow(change, exchange.agent.parse().unwrap());
        }
        Ok(())
    }

    fn others_changed(&mut self, _: &[Change]) {}
}

fn manifest(index: &usize) -> Value {
    let (kind, namespace) = POOL[*index];
    let (kind, api_version) = match kind.split_once('.') {
        Some((kind, group)) => (kind, format!("{group}/v1")),
        None => (kind, "v1".to_owned()),
    };
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": index.to_string(), "namespace": namespace}})
}

/// Some writes take longer than a whole run. The second run starts late, so often during one of those.
fn delayed(client: Client, run: usize, mut rng: Rng) -> Client {
    let start = Instant::now() + Duration::from_millis(run as u64 * rng.u64(..4000));
    let service = tower::service_fn(move |request: http::Request<_>| {
        let is_slow = request.method() != "GET" && rng.usize(..2 + 6 * run) == 0;
        let delay = if is_slow { 1000 } else { rng.u64(1..8) };
        let client = client.clone();
        async move {
            sleep_until(start.max(Instant::now()) + Duration::from_millis(delay)).await;
            client.send(request).await
        }
    });
    Client::new(service, "default")
}

async fn sync(client: Client, members: &Members) -> Result<(), ApplyError> {
    let bundle = Bundle::new(Applier::new(client, "me")?, "shop", "default");
    match members.is_empty() {
        true => bundle.delete().await.map(drop),
        false => bundle.apply(members.iter().map(manifest)).await.map(drop),
    }
}

/// The runs of each turn overlap, and a crash ends its turn. Returns the number of requests.
fn play(
    turns: &[Vec<Members>],
    faults: BTreeMap<usize, Fault>,
    seed: u64,
) -> Result<usize, String> {
    let (model, next) = (RefCell::new(Model::default()), Cell::new(0));
    let describe = |why| format!("seed {seed}, with the runs {turns:?} and {faults:?}: {why}");
    let process = async |client: Client| {
        let mut rng = Rng::with_seed(seed);
        while let Some(runs) = turns.get(next.replace(next.get() + 1)) {
            model.borrow().assert_none_leaked();
            model.borrow_mut().running.clone_from(runs);
            let started = runs.iter().enumerate().map(|(number, members)| {
                sync(
                    delayed(named(client.clone(), number), number, rng.fork()),
                    members,
                )
            });
            let results = join_all(started).await;
            let model = model.borrow();
            match &results[..] {
                [Ok(())] => assert_eq!(model.members(), runs[0], "a run left other members"),
                [Err(error)] => assert!(error.is_retryable() && !faults.is_empty(), "{error}"),
                _ => {
                    let mut errors = results.iter().filter_map(|it| it.as_ref().err());
                    let (first, second) = (errors.next(), errors.next());
                    assert!(
                        matches!(
                            (first, second),
                            (None | Some(ApplyError::Stale { .. }), None)
                        ),
                        "{results:?}"
                    );
                    assert!(
                        model.members().is_superset(&model.claimed),
                        "a wanted member was lost"
                    );
                }
            }
        }
        model.borrow().assert_none_leaked();
        std::future::pending::<()>().await
    };
    let mut schedule = Schedule {
        model: &model,
        faults: faults.clone(),
        requests: 0,
    };
    Simulation::new(process)
        .__run(&mut schedule)
        .map_err(describe)?;
    Ok(schedule.requests)
}

/// An even seed has faults, and an odd one has runs that overlap.
pub fn run(seed: u64) -> Result<(), String> {
    let mut rng = Rng::with_seed(seed);
    let has_faults = seed.is_multiple_of(2);
    let mut members = |may_be_empty: bool| {
        let count = rng.usize(usize::from(!may_be_empty)..5);
        Members::from_iter(rng.choose_multiple(0..POOL.len(), count))
    };
    let turns = [1, 2, 2, 1].map(|runs| match has_faults {
        true => vec![members(true)],
        false => (0..runs).map(|_| members(false)).collect(),
    });
    let sorts = [Fault::Refused, Fault::AnswerLost, Fault::Crash];
    let faults = sorts.map(|fault| (rng.usize(1..80), fault)).into_iter();
    play(&turns, faults.filter(|_| has_faults).collect(), seed).map(drop)
}

#[test]
fn after_a_crash_at_any_request_the_next_run_leaves_exactly_its_members() {
    let [old, new] = [[0, 1, 2], [0, 4, 5]].map(Members::from);
    let first = [vec![old.clone()], vec![new.clone()]];
    let [start, end] = [1, 2].map(|turns| play(&first[..turns], BTreeMap::new(), 0).unwrap());
    for last in [old, new, [3].into(), [].into()] {
        let turns = [&first[..], &[vec![last]]].concat();
        for request in start + 1..=end {
            play(&turns, [(request, Fault::Crash)].into(), 0).unwrap();
        }
    }
}
