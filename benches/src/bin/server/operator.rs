//! An operator whose parents have settled, with the three children of the example's `Website`.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use benches::table::{count, within};
use benches::timing::{compare, task};
use benches::website::{Website, WebsiteApply};
use futures::{StreamExt, stream};
use kube::runtime::controller::{Action, Config, Controller};
use kube::runtime::reflector::Store;
use kube::{Api, Client, CustomResourceExt, ResourceExt};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::{SecretApply, ServiceApply};
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, Children};
use testbed::{Cluster, Proxy};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

const CONCURRENCY: u16 = 8;
/// For how long there must be no request, before an operator counts as settled.
const QUIET: Duration = Duration::from_secs(2);
const SETTLES_WITHIN: Duration = Duration::from_secs(600);

pub fn run(runtime: &Runtime) {
    runtime.block_on(async { Cluster::new().await.install(&Website::crd()).await });
    let many = runtime.block_on(with_many_parents());
    let few = runtime.block_on(async {
        let operator = Operator::start(&namespace_with_sites(100).await);
        operator.settle(100).await;
        operator
    });

    let [among_many, among_few] = compare([&many, &few].map(|operator| {
        let site = operator.sites.state().remove(0);
        task(move || runtime.block_on(operator.context.reconcile(&site)).unwrap())
    }));
    within(
        "a settled round among 1,000 parents, against 100",
        among_many,
        among_few,
        Some(1.2),
    );
}

async fn with_many_parents() -> Operator {
    const SITES: usize = 1_000;
    let client = namespace_with_sites(SITES).await;
    let operator = Operator::start(&client);
    let to_converge = operator.settle(SITES).await;
    assert!(
        to_converge >= 4 * SITES,
        "each site has three children and a status"
    );
    let to_converge = format!("{to_converge} writes to converge");

    let sites = operator.sites.state();
    assert_eq!(sites.len(), SITES);
    for site in sites {
        operator.context.reconcile(&site).await.unwrap();
    }
    let requests = operator.proxy.take().len();
    count(
        "1,000 settled parents of three children, reconciled again",
        requests,
        "requests",
        &to_converge,
        0,
    );

    drop(operator);
    let restarted = Operator::start(&client);
    let writes = restarted.settle(SITES).await;
    count(
        "the same, after a restart",
        writes,
        "writes",
        &to_converge,
        0,
    );
    restarted
}

/// A client whose default namespace holds this many sites.
async fn namespace_with_sites(count: usize) -> Client {
    let client = Cluster::new().await.client;
    let user = Applier::new(client.clone(), "user").unwrap();
    let create = async |index| {
        let site = configuration!(WebsiteApply {
            metadata: { name: format!("site-{index}") },
            spec: { image: "web:1", port: 8080 },
        });
        user.apply(&site).await.unwrap();
    };
    stream::iter(0..count)
        .for_each_concurrent(usize::from(CONCURRENCY), create)
        .await;
    client
}

/// A running controller, behind a layer that counts its requests.
struct Operator {
    context: Arc<Context>,
    sites: Store<Website>,
    proxy: Proxy,
    controller: JoinHandle<()>,
}

struct Context {
    applier: Applier,
    children: Children,
    /// The sites for which the controller has finished a round.
    reconciled: Mutex<HashSet<String>>,
}

impl Operator {
    fn start(client: &Client) -> Self {
        let proxy = Proxy::counting(client);
        let applier = Applier::new(proxy.client.clone(), "operator")
            .unwrap()
            .force(true);
        let children = Children::new(applier.clone())
            .kind::<SecretApply>()
            .kind::<DeploymentApply>()
            .kind::<ServiceApply>()
            .within(client.default_namespace());
        let controller = Controller::new(
            Api::default_namespaced(proxy.client.clone()),
            Default::default(),
        )
        .with_config(Config::default().concurrency(CONCURRENCY));
        let controller = children.watch(controller);
        let sites = controller.store();
        let context = Arc::new(Context {
            applier,
            children,
            reconciled: Mutex::default(),
        });

        let reconcile = |site: Arc<Website>, context: Arc<Context>| async move {
            context.reconcile(&site).await?;
            context.reconciled.lock().unwrap().insert(site.name_any());
            Ok::<_, ApplyError>(Action::await_change())
        };
        let retry = |_, _: &_, _| Action::requeue(QUIET / 4);
        let rounds = controller.run(reconcile, retry, Arc::clone(&context));
        let controller = tokio::spawn(rounds.for_each(async |_| {}));
        Self {
            context,
            sites,
            proxy,
            controller,
        }
    }

    /// Counts the writes until every site has been reconciled and the requests have ended.
    async fn settle(&self, sites: usize) -> usize {
        let started = Instant::now();
        let mut writes = 0;
        loop {
            let is_done = self.context.reconciled.lock().unwrap().len() == sites;
            tokio::time::sleep(QUIET).await;
            let requests = self.proxy.take();
            if is_done && requests.is_empty() {
                return writes;
            }
            writes += requests.iter().filter(|request| request.is_write()).count();
            assert!(
                started.elapsed() < SETTLES_WITHIN,
                "the operator does not settle"
            );
        }
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        self.controller.abort();
    }
}

impl Context {
    async fn reconcile(&self, site: &Website) -> Result<(), ApplyError> {
        let round = self.children.of(site)?;
        round.apply(&site.password()).if_absent().await?;
        round.apply(&site.deployment()).await?;
        round.apply(&site.service(site.spec.port.unwrap())).await?;
        round.prune().await?;

        let ready = round.readiness().to_condition("Ready");
        let report = |mine: &mut WebsiteApply| {
            mine.status_mut()
                .conditions_mut()
                .put_condition(ready.clone())
        };
        self.applier.modify_status(site, report).await?;
        Ok(())
    }
}
