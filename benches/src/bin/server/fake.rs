//! `FakeCluster`, beside the real server.

use benches::applied_by_owner;
use benches::table::{faster, within};
use benches::timing::{compare, once, task};
use kube::Client;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::prelude::*;
use kube_apply::testing::FakeCluster;
use kube_apply::{Applier, Outcome};
use testbed::Cluster;
use tokio::runtime::{Builder, Runtime};

pub fn run(runtime: &Runtime) {
    let wanted = applied_by_owner();
    let (real_start, mut real) =
        once(|| Subject::create(runtime, runtime.block_on(Cluster::new()).client, &wanted));

    // As `#[tokio::test]` has it.
    let one_thread = Builder::new_current_thread().enable_all().build().unwrap();
    let start_fake = || {
        let client = one_thread.block_on(async { FakeCluster::new().client() });
        Subject::create(&one_thread, client, &wanted)
    };
    let (first_start, mut fake) = once(start_fake);
    let [start] = compare([task(start_fake)]);
    faster(
        "start a `FakeCluster` and apply a Deployment, against the real server",
        start,
        real_start,
        Some(1_000.0),
    );
    faster(
        "the same, for the first one in a process",
        first_start,
        real_start,
        None,
    );

    let [of_fake, of_real] = compare([task(|| fake.change()), task(|| real.change())]);
    faster(
        "each further apply, against the real server",
        of_fake,
        of_real,
        Some(10.0),
    );

    let mut alone = start_fake();
    let mut crowded = start_fake();
    for index in 0..10_000 {
        crowded.create_another(format!("other-{index}"));
    }
    let [of_crowded, of_alone] = compare([task(|| crowded.change()), task(|| alone.change())]);
    within(
        "that apply with 10,000 other Deployments, against none",
        of_crowded,
        of_alone,
        Some(1.2),
    );
}

/// A Deployment on some server.
struct Subject<'a> {
    runtime: &'a Runtime,
    applier: Applier,
    wanted: DeploymentApply,
}

impl<'a> Subject<'a> {
    fn create(runtime: &'a Runtime, client: Client, wanted: &DeploymentApply) -> Self {
        let subject = Self {
            runtime,
            applier: Applier::new(client, "owner").unwrap(),
            wanted: wanted.clone(),
        };
        subject.expect(Outcome::Created, wanted);
        subject
    }

    fn create_another(&self, name: String) {
        self.expect(Outcome::Created, &self.wanted.clone().with_name(name));
    }

    /// Applies one more replica, so that the server has something to store.
    fn change(&mut self) {
        *self.wanted.spec_mut().replicas.get_or_insert_default() += 1;
        self.expect(Outcome::Applied, &self.wanted);
    }

    fn expect(&self, outcome: Outcome, wanted: &DeploymentApply) {
        let apply = self.applier.apply(wanted).into_future();
        let applied = self.runtime.block_on(apply).unwrap();
        assert_eq!(applied.outcome, outcome);
        assert_eq!(
            applied.object.spec.unwrap().replicas,
            wanted.spec.as_ref().unwrap().replicas
        );
    }
}
