//! The fake's collector, held to kube-controller-manager: each scenario runs on both.

use std::time::Duration;

use kube::Client;
use kube_apply::testing::FakeCluster;
use serde_json::{Value, json};
use testbed::{Cluster, eventually};

const HOLD: &str = "example.com/hold";

/// One cluster, and a namespace of the scenario's own. Objects are named as `plural/name`.
struct World {
    client: Client,
    namespace: String,
    is_fake: bool,
}

async fn on_both(scenario: impl AsyncFn(&World)) {
    let real = Cluster::with_controllers().await;
    let mut world = World {
        client: real.client,
        namespace: real.namespace,
        is_fake: false,
    };
    scenario(&world).await;
    world.client = FakeCluster::new().with_garbage_collector().client();
    world.is_fake = true;
    world.apply("namespaces/", json!({})).await;
    scenario(&world).await;
}

impl World {
    /// The path, kind and name of an object. A cluster-scoped name starts with the namespace's.
    fn locate(&self, object: &str) -> (String, &'static str, String) {
        let (plural, name) = object.split_once('/').unwrap_or(("configmaps", object));
        let (kind, is_namespaced) = match plural {
            "configmaps" => ("ConfigMap", true),
            "events" => ("Event", true),
            "persistentvolumeclaims" => ("PersistentVolumeClaim", true),
            "pods" => ("Pod", true),
            "namespaces" => ("Namespace", false),
            "persistentvolumes" => ("PersistentVolume", false),
            "nodes" => ("Node", false),
            _ => panic!("no kind for {plural}"),
        };
        let namespace = &self.namespace;
        let (scope, name) = match is_namespaced {
            true => (format!("namespaces/{namespace}/"), name.to_owned()),
            false => (String::new(), format!("{namespace}{name}")),
        };
        (format!("/api/v1/{scope}{plural}/{name}"), kind, name)
    }

    async fn send(
        &self,
        method: &str,
        object: &str,
        rest: &str,
        body: Value,
    ) -> kube::Result<Value> {
        let content_type = match method {
            "PATCH" if rest.contains("force") => "application/apply-patch+yaml",
            "PATCH" => "application/merge-patch+json",
            _ => "application/json",
        };
        let request = http::Request::builder()
            .method(method)
            .uri(format!("{}{rest}", self.locate(object).0))
            .header("content-type", content_type)
            .body(body.to_string().into_bytes());
        self.client.request(request.unwrap()).await
    }

    /// Returns a reference to the object.
    async fn apply(&self, object: &str, mut body: Value) -> Value {
        let (_, kind, name) = self.locate(object);
        body["apiVersion"] = "v1".into();
        body["kind"] = kind.into();
        body["metadata"]["name"] = name.clone().into();
        let query = "?fieldManager=test&force=true";
        // A Pod is refused until its service account is there.
        let stored = eventually("the object is admitted", async || {
            match self.send("PATCH", object, query, body.clone()).await {
                Err(kube::Error::Api(status)) if status.code == 403 => None,
                result => Some(result.unwrap()),
            }
        })
        .await;
        json!({"apiVersion": "v1", "kind": kind, "name": name, "uid": stored["metadata"]["uid"]})
    }

    async fn owned(&self, object: &str, owners: &[&Value], finalizers: &[&str]) -> Value {
        let mut metadata = json!({"ownerReferences": owners, "finalizers": finalizers});
        metadata
            .as_object_mut()
            .unwrap()
            .retain(|_, list| *list != json!([]));
        self.apply(object, json!({"metadata": metadata})).await
    }

    async fn patch(&self, object: &str, subresource: &str, patch: Value) {
        let rest = format!("{subresource}?fieldManager=editor");
        self.send("PATCH", object, &rest, patch).await.unwrap();
    }

    async fn release(&self, object: &str) {
        self.patch(object, "", json!({"metadata": {"finalizers": null}}))
            .await;
    }

    async fn delete(&self, object: &str, policy: &str) {
        // The real collector must have seen the dependents before it sees their owner go.
        self.settle().await;
        let options = json!({"propagationPolicy": policy, "gracePeriodSeconds": 0});
        self.send("DELETE", object, "", options).await.unwrap();
    }

    /// `null` if the object is gone.
    async fn get(&self, object: &str) -> Value {
        match self.send("GET", object, "", Value::Null).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Value::Null,
            result => result.unwrap(),
        }
    }

    async fn settle(&self) {
        if !self.is_fake {
            tokio::time::sleep(Duration::from_millis(300)).await;
        }
    }

    /// The real cluster must come to this and stay there. The fake must be there at once.
    async fn reaches(&self, wanted: Value, look: impl AsyncFn() -> Value) {
        for _ in 0..if self.is_fake { 0 } else { 600 } {
            if look().await == wanted {
                break;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        self.settle().await;
        assert_eq!(look().await, wanted, "on the fake: {}", self.is_fake);
    }

    /// Takes the state of each object by its name.
    async fn expect(&self, states: Value) {
        self.reaches(states.clone(), async || {
            let mut found = json!({});
            for name in states.as_object().unwrap().keys() {
                found[name] = json!(match self.get(name).await {
                    Value::Null => "gone",
                    object if object["metadata"]["deletionTimestamp"].is_null() => "live",
                    _ => "terminating",
                });
            }
            found
        })
        .await;
    }

    /// The object's references, and the fields of each manager.
    async fn ownership(&self, object: &str) -> Value {
        let metadata = self.get(object).await["metadata"].take();
        let mut found = json!({"references": metadata["ownerReferences"]});
        for entry in metadata["managedFields"].as_array().into_iter().flatten() {
            found[entry["manager"].as_str().unwrap()] = entry["fieldsV1"].clone();
        }
        found
    }
}

fn with(reference: &Value, field: &str, value: impl Into<Value>) -> Value {
    let mut reference = reference.clone();
    reference[field] = value.into();
    reference
}

fn blocking(reference: &Value) -> Value {
    with(reference, "blockOwnerDeletion", true)
}

/// The `fieldsV1` of one owner reference.
fn fields_of(reference: &Value) -> Value {
    let key = format!("k:{}", json!({"uid": reference["uid"]}));
    json!({"f:metadata": {"f:ownerReferences": {key: {}}}})
}

#[tokio::test]
async fn a_child_goes_with_its_last_owner_and_until_then_only_loses_references() {
    on_both(async |world| {
        let one = world.owned("one", &[], &[]).await;
        let other = world.owned("nodes/-other", &[], &[]).await;
        let child = world.owned("child", &[&one, &other], &[]).await;
        world.owned("grandchild", &[&child], &[]).await;
        world.delete("one", "Background").await;
        let left = json!({"references": [other], "test": fields_of(&other)});
        world
            .reaches(left, async || world.ownership("child").await)
            .await;
        world.delete("nodes/-other", "Background").await;
        world
            .expect(json!({"child": "gone", "grandchild": "gone"}))
            .await;
    })
    .await;
}

#[tokio::test]
async fn a_dangling_reference_is_collected_and_one_that_cannot_be_looked_up_is_not() {
    on_both(async |world| {
        let owner = world.owned("owner", &[], &[]).await;
        let dangling = with(&owner, "uid", format!("{}-gone", world.namespace));
        let unserved = with(&with(&owner, "uid", "unserved"), "kind", "Unserved");
        world.owned("dangling", &[&dangling], &[]).await;
        world.owned("unserved", &[&unserved], &[]).await;
        world.owned("both", &[&dangling, &unserved], &[]).await;
        world.owned("nodes/-wide", &[&owner], &[]).await;
        let involved = json!({"namespace": world.namespace});
        let event = json!({"metadata": {"ownerReferences": [owner]}, "involvedObject": involved});
        world.apply("events/event", event).await;
        world.expect(json!({"dangling": "gone"})).await;
        world.delete("owner", "Background").await;
        let kept = json!({"unserved": "live", "both": "live", "nodes/-wide": "live", "events/event": "live"});
        world.expect(kept).await;
    })
    .await;
}

#[tokio::test]
async fn a_finalizer_keeps_an_objects_children_until_it_goes() {
    on_both(async |world| {
        let parent = world.owned("parent", &[], &[HOLD]).await;
        let child = world.owned("child", &[&parent], &[HOLD]).await;
        world.owned("grandchild", &[&child], &[]).await;
        world.delete("parent", "Background").await;
        world
            .expect(json!({"parent": "terminating", "child": "live"}))
            .await;
        world.release("parent").await;
        world
            .expect(json!({"child": "terminating", "grandchild": "live"}))
            .await;
        world.release("child").await;
        world
            .expect(json!({"child": "gone", "grandchild": "gone"}))
            .await;
    })
    .await;
}

#[tokio::test]
async fn a_foreground_deletion_waits_only_for_blocking_children() {
    on_both(async |world| {
        let parent = world.owned("parent", &[], &[]).await;
        let other = world.owned("other", &[], &[]).await;
        let child = world.owned("child", &[&blocking(&parent)], &[]).await;
        world.owned("grandchild", &[&blocking(&child)], &[HOLD]).await;
        world.owned("loose", &[&parent], &[HOLD]).await;
        world.owned("shared", &[&blocking(&parent), &other], &[]).await;
        world.delete("parent", "Foreground").await;
        let waiting = json!({
            "parent": "terminating", "child": "terminating", "grandchild": "terminating",
            "loose": "terminating", "shared": "live",
        });
        world.expect(waiting).await;
        // The real collector may pass over this one until another child changes.
        world.owned("late", &[&blocking(&parent)], &[]).await;
        world.release("grandchild").await;
        let done = json!({"parent": "gone", "child": "gone", "late": "gone", "loose": "terminating", "shared": "live"});
        world.expect(done).await;
    })
    .await;
}

#[tokio::test]
async fn orphans_lose_the_reference_and_stay() {
    on_both(async |world| {
        let parent = world.owned("parent", &[], &[]).await;
        let child = world.owned("child", &[&parent], &[]).await;
        let orphaning = world.owned("orphaning", &[&child], &["orphan"]).await;
        world.owned("last", &[&orphaning], &[]).await;
        world.delete("parent", "Orphan").await;
        world
            .expect(json!({"parent": "gone", "child": "live"}))
            .await;
        assert_eq!(world.ownership("child").await, json!({"references": null}));
        world.delete("child", "Background").await;
        world
            .expect(json!({"orphaning": "gone", "last": "live"}))
            .await;
    })
    .await;
}

#[tokio::test]
async fn a_cycle_stays_until_a_member_is_deleted_and_then_blocks_nothing() {
    on_both(async |world| {
        let a = world.owned("a", &[], &[]).await;
        let b = world.owned("b", &[&blocking(&a)], &[HOLD]).await;
        world.owned("a", &[&blocking(&b)], &[]).await;
        world.expect(json!({"a": "live", "b": "live"})).await;
        world.delete("a", "Foreground").await;
        world.expect(json!({"a": "gone", "b": "terminating"})).await;
        let unblocked = json!({
            "references": [with(&a, "blockOwnerDeletion", false)],
            "test": {"f:metadata": {"f:finalizers": {format!("v:{HOLD:?}"): {}}}},
            "kube-controller-manager": fields_of(&a),
        });
        assert_eq!(world.ownership("b").await, unblocked);
    })
    .await;
}

#[tokio::test]
async fn a_namespace_loses_its_objects_says_what_holds_it_and_goes_after_the_last() {
    on_both(async |world| {
        world.owned("plain", &[], &[]).await;
        world.owned("held", &[], &[HOLD]).await;
        world.owned("namespaces/", &[], &[HOLD]).await;
        world.delete("namespaces/", "Background").await;
        let conditions = async || {
            let namespace = world.get("namespaces/").await;
            let all = namespace["status"]["conditions"].as_array().into_iter().flatten();
            all.map(|one| json!([one["type"], one["status"], one["reason"], one["message"]]))
                .collect()
        };
        let mut wanted = json!([
            ["NamespaceDeletionDiscoveryFailure", "False", "ResourcesDiscovered", "All resources successfully discovered"],
            ["NamespaceDeletionGroupVersionParsingFailure", "False", "ParsedGroupVersions", "All legacy kube types successfully parsed"],
            ["NamespaceDeletionContentFailure", "False", "ContentDeleted", "All content successfully deleted, may be waiting on finalization"],
            ["NamespaceContentRemaining", "True", "SomeResourcesRemain", "Some resources are remaining: configmaps. has 1 resource instances"],
            ["NamespaceFinalizersRemaining", "True", "SomeFinalizersRemain",
             "Some content in the namespace has finalizers remaining: example.com/hold in 1 resource instances"],
        ]);
        world.reaches(wanted.clone(), &conditions).await;
        world.expect(json!({"plain": "gone", "held": "terminating"})).await;

        world.release("held").await;
        wanted[3] = json!(["NamespaceContentRemaining", "False", "ContentRemoved", "All content successfully removed"]);
        wanted[4] = json!(["NamespaceFinalizersRemaining", "False", "ContentHasNoFinalizers", "All content-preserving finalizers finished"]);
        world.reaches(wanted, &conditions).await;
        let finalizers = async || world.get("namespaces/").await["spec"]["finalizers"].clone();
        world.reaches(Value::Null, finalizers).await;
        world.release("namespaces/").await;
        world.expect(json!({"namespaces/": "gone"})).await;
    })
    .await;
}

fn pod(node: Option<&str>) -> Value {
    let volume = json!({"name": "data", "persistentVolumeClaim": {"claimName": "data"}});
    let container = json!({"name": "web", "image": "web:1"});
    json!({"spec": {"nodeName": node, "containers": [container], "volumes": [volume]}})
}

#[tokio::test]
async fn a_namespace_loses_its_pods_first() {
    on_both(async |world| {
        let held = with(&pod(None), "metadata", json!({"finalizers": [HOLD]}));
        world.apply("pods/web", held).await;
        world.owned("plain", &[], &[]).await;
        world.delete("namespaces/", "Background").await;
        world
            .expect(json!({"pods/web": "terminating", "plain": "live"}))
            .await;
        world.release("pods/web").await;
        world
            .expect(json!({"plain": "gone", "namespaces/": "gone"}))
            .await;
    })
    .await;
}

#[tokio::test]
async fn a_claim_is_protected_while_a_pod_on_a_node_names_it() {
    const CLAIM: &str = "persistentvolumeclaims/data";
    on_both(async |world| {
        let claim = json!({
            "metadata": {"finalizers": ["kubernetes.io/pvc-protection"]},
            "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
        });
        world.apply(CLAIM, claim).await;
        world.apply("pods/pending", pod(None)).await;
        world.apply("pods/placed", pod(Some("node"))).await;
        world.delete(CLAIM, "Background").await;
        world.expect(json!({CLAIM: "terminating"})).await;
        let ended = json!({"status": {"phase": "Succeeded"}});
        world.patch("pods/placed", "/status", ended).await;
        // This makes the controller look again, whatever it makes of the Pod's change.
        let touch = json!({"metadata": {"labels": {"touched": "yes"}}});
        world.patch(CLAIM, "", touch).await;
        world.settle().await;
        world.expect(json!({CLAIM: "terminating"})).await;
        world.delete("pods/placed", "Background").await;
        world.expect(json!({CLAIM: "gone"})).await;
    })
    .await;
}

#[tokio::test]
async fn a_volume_is_protected_while_it_is_bound() {
    const VOLUME: &str = "persistentvolumes/-data";
    on_both(async |world| {
        let volume = json!({
            "metadata": {"finalizers": ["kubernetes.io/pv-protection"]},
            "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/data"}},
        });
        let phase = |phase| json!({"status": {"phase": phase}});
        world.apply(VOLUME, volume).await;
        world.patch(VOLUME, "/status", phase("Bound")).await;
        world.delete(VOLUME, "Background").await;
        world.expect(json!({VOLUME: "terminating"})).await;
        world.patch(VOLUME, "/status", phase("Released")).await;
        world.expect(json!({VOLUME: "gone"})).await;
    })
    .await;
}
