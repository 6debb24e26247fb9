//! The users and the other managers. A request of theirs that fails has just come at the wrong time.

use std::cell::RefCell;
use std::error::Error;
use std::rc::Rc;

use fastrand::Rng;
use kube::CustomResourceExt;
use kube_apply::testing::FakeCluster;
use serde_json::{Value, json};

use super::world::{App, FINALIZER, Slot, Sort, Widget, World, set};

const APPS: &str = "/apis/example.com/v1/namespaces/default/apps";

/// The name of the object whose request is about to be overtaken.
pub type Aim = Rc<RefCell<Option<String>>>;
type Done = Result<(), Box<dyn Error>>;

pub struct Actors<'a> {
    world: &'a World,
    rng: RefCell<Rng>,
    aim: Aim,
    /// The parent that was edited last, with the patch that takes that back.
    undo: RefCell<Option<(String, Value)>>,
    pub history: RefCell<Vec<String>>,
}

impl<'a> Actors<'a> {
    pub fn new(world: &'a World, rng: Rng, aim: Aim) -> Self {
        Self {
            world,
            rng: RefCell::new(rng),
            aim,
            undo: RefCell::default(),
            history: RefCell::default(),
        }
    }

    fn below(&self, count: usize) -> usize {
        self.rng.borrow_mut().usize(..count)
    }

    fn pick<T: Copy>(&self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// `request` is a method and a path. A `PATCH` is a merge patch.
    async fn send(
        &self,
        cluster: &FakeCluster,
        manager: &str,
        request: String,
        body: Value,
    ) -> Value {
        let (method, path) = request.split_once(' ').unwrap();
        let (method, content_type, force) = match method {
            "APPLY" => ("PATCH", "application/apply-patch+yaml", "&force=true"),
            "PATCH" => (method, "application/merge-patch+json", ""),
            _ => (method, "application/json", ""),
        };
        let sent = http::Request::builder()
            .method(method)
            .uri(format!("{path}?fieldManager={manager}{force}"))
            .header("content-type", content_type)
            .body(body.to_string().into_bytes());
        let answer = cluster.client().request::<Value>(sent.unwrap()).await;
        if method != "GET" && answer.is_ok() {
            let line = format!("{manager}: {request} {body}");
            self.history.borrow_mut().push(line);
        }
        answer.unwrap_or_default()
    }

    pub async fn set_up(&self, cluster: &FakeCluster) -> Done {
        cluster.install(&App::crd())?;
        if self.world.has(Sort::Widget) {
            cluster.install(&Widget::crd())?;
        }
        // It also stands for an owner that is no parent.
        let ledger = json!({"metadata": {"name": "ledger"}});
        let create = format!("POST {}", Sort::ConfigMap.collection());
        self.send(cluster, "user", create, ledger).await;
        for parent in &self.world.parents {
            self.create_parent(cluster, parent).await;
        }
        for (name, slot) in &self.world.slots {
            if self.below(5) == 0 {
                self.create_stranger(cluster, name, *slot).await;
            }
        }
        Ok(())
    }

    async fn create_parent(&self, cluster: &FakeCluster, name: &str) {
        let slots = self.world.slots_of(name).into_iter();
        let wanted = slots.filter(|_| self.below(4) > 0);
        let children: Value = wanted.map(|name| (name, 1 + self.below(3))).collect();
        let app = json!({"apiVersion": "example.com/v1", "kind": "App", "metadata": {"name": name}, "spec": {"children": children}});
        self.send(cluster, "user", format!("POST {APPS}"), app)
            .await;
    }

    async fn create_stranger(&self, cluster: &FakeCluster, name: &str, slot: Slot) {
        let manager = self.pick(&["other", "old"]);
        let sort = slot.sort;
        let mut object = sort.manifest(name, spelled(manager));
        set(&mut object, &format!("{}/{manager}", sort.map()), "kept");
        if self.world.has_mutable_strangers {
            object["immutable"] = json!(false);
        }
        let create = format!("POST {}", sort.collection());
        self.send(cluster, manager, create, object).await;
    }

    /// Most often it goes for the object that the controller is just asking about.
    pub async fn meddle(&self, cluster: &FakeCluster) -> Done {
        let aim = self.aim.take().filter(|_| self.below(8) > 0);
        let undo = self.undo.take();
        match (aim, undo) {
            (Some(name), undo)
                if self.world.slots.contains_key(&name)
                    && (undo.is_none() || self.below(4) > 0) =>
            {
                self.undo.replace(undo);
                self.touch_child(cluster, &name).await;
            }
            (Some(_), Some((request, patch))) => {
                drop(self.send(cluster, "user", request, patch).await)
            }
            _ => {
                let parent = self.pick(&self.world.parents);
                let child = self.pick(&self.world.slots_of(parent));
                // Both together, so that the next round has work to do on what was touched.
                let choice = self.below(4);
                if choice < 2 {
                    self.touch_child(cluster, child).await;
                }
                if choice > 0 {
                    self.edit_parent(cluster, parent, child).await;
                }
            }
        }
        Ok(())
    }

    async fn edit_parent(&self, cluster: &FakeCluster, parent: &str, child: &str) {
        let path = format!("{APPS}/{parent}");
        if self.below(16) == 0 {
            self.send(cluster, "user", format!("DELETE {path}"), json!({}))
                .await;
            return self.create_parent(cluster, parent).await;
        }
        let app = self
            .send(cluster, "user", format!("GET {path}"), json!({}))
            .await;
        let before = &app["spec"]["children"][child];
        let after = match before.as_u64() {
            Some(_) if self.below(2) == 0 => Value::Null,
            number => json!(number.unwrap_or(0) % 3 + 1),
        };
        let patch = |number: &Value| json!({"spec": {"children": {child: number}}});
        let request = format!("PATCH {path}");
        self.undo.replace(Some((request.clone(), patch(before))));
        self.send(cluster, "user", request, patch(&after)).await;
    }

    async fn touch_child(&self, cluster: &FakeCluster, name: &str) {
        let slot = self.world.slots[name];
        let (sort, collection) = (slot.sort, slot.sort.collection());
        let path = format!("{collection}/{name}");
        let get = async |path: &str| {
            self.send(cluster, "", format!("GET {path}"), json!({}))
                .await
        };
        let live = get(&path).await;
        if live.is_null() {
            return self.create_stranger(cluster, name, slot).await;
        }
        let edit = async |manager, pointer: &str, value: Value| {
            let mut patch = json!({});
            set(&mut patch, pointer, value);
            self.send(cluster, manager, format!("PATCH {path}"), patch)
                .await;
        };
        let delete = async || {
            self.send(cluster, "user", format!("DELETE {path}"), json!({}))
                .await
        };
        let key = |manager| format!("{}/{manager}", sort.map());
        match self.below(15) {
            0 => edit("other", &key("other"), "kept".into()).await,
            1 | 2 => {
                let mut body = json!({"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": {"name": name}});
                set(&mut body, &key("other"), "kept");
                self.send(cluster, "other", format!("APPLY {path}"), body)
                    .await;
            }
            3 | 4 => edit("old", &key("old"), "kept".into()).await,
            5 if sort != Sort::Frozen => {
                edit("old", "/metadata/finalizers", json!([FINALIZER])).await
            }
            6 => edit("other", &sort.value(), spelled("other").into()).await,
            7 if slot.initially && sort == Sort::Deployment => {
                edit("scaler", &sort.start(), 7.into()).await
            }
            7 if slot.initially => edit("scaler", &sort.start(), "moved".into()).await,
            7 => edit("user", "/metadata/labels", Value::Null).await,
            8 | 9 => {
                let ledger = get(&format!("{}/ledger", Sort::ConfigMap.collection())).await;
                let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "ledger", "uid": ledger["metadata"]["uid"], "controller": true});
                edit("adopter", "/metadata/ownerReferences", json!([owner])).await;
            }
            10 => {
                let (mut copy, metadata) = (live.clone(), &live["metadata"]);
                copy["metadata"] = json!({"generateName": "copy-", "labels": metadata["labels"], "ownerReferences": metadata["ownerReferences"]});
                self.send(cluster, "user", format!("POST {collection}"), copy)
                    .await;
            }
            11 => {
                delete().await;
                self.create_stranger(cluster, name, slot).await;
            }
            12 => edit("user", "/metadata/ownerReferences", Value::Null).await,
            _ => drop(delete().await),
        }
    }

    /// Lets go of all that a finalizer holds.
    pub async fn release(&self, cluster: &FakeCluster) -> Done {
        for (name, slot) in &self.world.slots {
            let request = format!("PATCH {}/{name}", slot.sort.collection());
            let patch = json!({"metadata": {"finalizers": null}});
            self.send(cluster, "old", request, patch).await;
        }
        Ok(())
    }
}

/// The value that a manager writes in the place of ours. It is a name, and base64 too.
pub fn spelled(manager: &str) -> &'static str {
    if manager == "old" { "olds" } else { "they" }
}
