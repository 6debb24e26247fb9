//! A bundle, beside `kubectl apply --server-side`.

use std::process::Stdio;

use benches::table::{faster, within};
use benches::timing::{median, once};
use kube_apply::{Applier, Bundle, Outcome};
use serde_json::{Value, json};
use testbed::Cluster;
use tokio::runtime::Runtime;

pub fn run(runtime: &Runtime) {
    let few = manifests(500);
    let rounds = [(); 3].map(|()| [by_bundle(runtime, &few), by_kubectl(runtime, &few)]);
    let many = by_bundle(runtime, &manifests(5_000));
    for (index, (what, target)) in [("install", 1.0), ("a settled run of", 3.0)]
        .into_iter()
        .enumerate()
    {
        let [ours, theirs] =
            [0, 1].map(|side| median(rounds.iter().map(|it| it[side][index]).collect()));
        let measure = format!("{what} a bundle of 500 manifests, against kubectl");
        faster(&measure, ours, theirs, Some(target));
        within(
            "the same with 5,000, against 500",
            many[index],
            ours,
            Some(15.0),
        );
    }
}

fn manifests(count: usize) -> Vec<Value> {
    let manifest = |index: usize| {
        let labels = json!({"app": format!("app-{index}")});
        let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": "web:1"}]}});
        let mut manifest = match index % 5 {
            0 => {
                json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"selector": {"matchLabels": labels}, "template": pod}})
            }
            1 => {
                json!({"apiVersion": "v1", "kind": "Service", "spec": {"clusterIP": "None", "selector": labels, "ports": [{"port": 80}]}})
            }
            2 => json!({"apiVersion": "v1", "kind": "ServiceAccount"}),
            3 => json!({"apiVersion": "v1", "kind": "Secret", "stringData": labels}),
            _ => json!({"apiVersion": "v1", "kind": "ConfigMap", "data": labels}),
        };
        manifest["metadata"] = json!({"name": labels["app"], "labels": labels});
        manifest
    };
    (0..count).map(manifest).collect()
}

/// The times of the first run and of a second one. Each has a new applier, as a new process would.
fn by_bundle(runtime: &Runtime, manifests: &[Value]) -> [f64; 2] {
    let client = runtime.block_on(Cluster::new()).client;
    [Outcome::Created, Outcome::Skipped].map(|outcome| {
        let bundle = Bundle::new(Applier::new(client.clone(), "sync").unwrap(), "shop", "");
        let (time, run) = once(|| runtime.block_on(bundle.apply(manifests).into_future()));
        assert!(run.unwrap().members.iter().all(|it| it.outcome == outcome));
        time
    })
}

/// The same for kubectl, which here does not prune.
fn by_kubectl(runtime: &Runtime, manifests: &[Value]) -> [f64; 2] {
    let namespace = runtime.block_on(Cluster::new()).namespace;
    let list = json!({"apiVersion": "v1", "kind": "List", "items": manifests}).to_string();
    let apply = || {
        let mut kubectl = testbed::kubectl(Cluster::kubeconfig()).unwrap();
        kubectl.args([
            "apply",
            "--server-side",
            "--filename=-",
            "--namespace",
            &namespace,
        ]);
        let mut child = kubectl
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        std::io::Write::write_all(&mut child.stdin.take().unwrap(), list.as_bytes()).unwrap();
        assert!(child.wait().unwrap().success());
    };
    [(); 2].map(|()| once(apply).0)
}
