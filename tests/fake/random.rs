//! Seeded random histories, sent to the real server and to the fake.
//!
//! `FAKE_HISTORIES=5000` sets how many.

use std::collections::BTreeMap;

use futures::{StreamExt, stream};
use serde_json::{Map, Value, json};
use testbed::Cluster;

use crate::wire::{APPLY, JSON_PATCH, MERGE, Pair, Step, widget_crd};

const STEPS: usize = 14;

/// SplitMix64, so that a seed means the same history with any version of any crate.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// Some of the options, in any order.
    fn some<T: Clone>(&mut self, options: &[T], at_most: usize) -> Vec<T> {
        let mut rest = options.to_vec();
        let count = self.below(at_most.min(rest.len()) + 1);
        (0..count)
            .map(|_| rest.swap_remove(self.below(rest.len())))
            .collect()
    }

    /// A value that is nearly always valid. Few scalars are in use, so that writers meet.
    fn value(&mut self, schema: &Value) -> Value {
        if self.one_in(if schema["nullable"] == true { 5 } else { 60 }) {
            return Value::Null;
        }
        match schema["type"].as_str() {
            _ if self.one_in(300) => self.pick(&[json!(true), json!([]), json!({"bogus": 1})]),
            Some("object") => self.object(schema),
            Some("array") => self.list(schema),
            Some("string") => self.pick(&["p", "q", "r"]).into(),
            Some("integer") => self.below(3).into(),
            Some("number") => self.pick(&[json!(1), json!(1.5)]),
            Some("boolean") => self.one_in(2).into(),
            _ if schema["x-kubernetes-int-or-string"] == true => self.pick(&[json!(1), json!("1")]),
            _ => self.free_form(2),
        }
    }

    fn object(&mut self, schema: &Value) -> Value {
        let mut object = Map::new();
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let is_required = required.contains(&json!(name));
            if (is_required && !self.one_in(40)) || self.one_in(2) {
                object.insert(name.clone(), self.value(property));
            }
        }
        for name in self.some(&["k", "l", "m"], 3) {
            if let Some(values) = schema.get("additionalProperties") {
                object.insert(name.to_owned(), self.value(values));
            } else if schema["x-kubernetes-preserve-unknown-fields"] == true {
                object.insert(name.to_owned(), self.free_form(2));
            }
        }
        if schema["x-kubernetes-embedded-resource"] == true {
            object.insert("apiVersion".to_owned(), "v1".into());
            object.insert("kind".to_owned(), "Thing".into());
            if self.one_in(2) {
                object.insert("metadata".to_owned(), self.metadata());
            }
        }
        object.into()
    }

    fn list(&mut self, schema: &Value) -> Value {
        let keys = schema["x-kubernetes-list-map-keys"].as_array();
        let key = |item: &Value| match keys {
            Some(keys) => keys
                .iter()
                .map(|key| item[key.as_str().unwrap()].clone())
                .collect(),
            None => item.clone(),
        };
        let mut items = Vec::new();
        for _ in 0..self.below(5) {
            let item = self.value(&schema["items"]);
            if items.iter().all(|other| key(other) != key(&item)) || self.one_in(30) {
                items.push(item);
            }
        }
        items.into()
    }

    fn free_form(&mut self, depth: usize) -> Value {
        if depth == 0 || self.one_in(2) {
            return self.pick(&[
                json!(1),
                json!(2),
                json!("p"),
                json!(null),
                json!([]),
                json!([1]),
                json!([{"k": null}]),
            ]);
        }
        let names = self.some(&["k", "l"], 2);
        names
            .into_iter()
            .map(|name| (name, self.free_form(depth - 1)))
            .collect()
    }

    fn metadata(&mut self) -> Value {
        let mut metadata = json!({});
        if self.one_in(4) {
            let names = self.some(&["k", "l"], 2).into_iter();
            metadata["labels"] = names.map(|name| (name, self.pick(&["p", "q"]))).collect();
        }
        if self.one_in(8) {
            metadata["finalizers"] = self.some(&["example.com/p", "example.com/q"], 2).into();
        }
        metadata
    }
}

/// Writes to a few fields of one Widget.
struct Author<'a> {
    dice: Dice,
    schema: &'a Value,
    fields: Vec<&'a String>,
    collection: String,
    name: String,
    /// The last body of each applier, to send again.
    applied: BTreeMap<String, Value>,
}

impl Author<'_> {
    fn body(&mut self, is_status: bool) -> Value {
        let mut body = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": self.dice.metadata()});
        body["metadata"]["name"] = self.name.clone().into();
        if is_status != self.dice.one_in(10) {
            body["status"] = self.dice.value(&self.schema["status"]);
        }
        if !is_status || self.dice.one_in(10) {
            for &field in &self.fields {
                if !self.dice.one_in(3) {
                    body["spec"][field] =
                        self.dice.value(&self.schema["spec"]["properties"][field]);
                }
            }
        }
        body
    }

    /// `live` is the object as it was last seen.
    fn step(&mut self, live: &Value) -> Step {
        let is_status = !live.is_null() && self.dice.one_in(7);
        let subresource = if is_status { "/status" } else { "" };
        let object = format!("{}/{}", self.collection, self.name);
        let dry_run = if self.dice.one_in(20) {
            "&dryRun=All"
        } else {
            ""
        };
        let applier = format!(
            "{object}{subresource}?fieldManager={}",
            self.dice.pick(&["a", "b", "c"])
        );
        let query = format!(
            "?fieldManager={}{dry_run}",
            self.dice.pick(&["u", "v", "a"])
        );
        let updater = format!("{object}{subresource}{query}");
        let mut body = self.body(is_status);
        match self.dice.below(30) {
            0..10 if live.is_null() => Step::post(format!("{}{query}", self.collection), body),
            0..5 => Step::patch(updater, MERGE, body),
            5..7 => {
                body["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
                Step::put(updater, body)
            }
            7..9 => Step::patch(updater, JSON_PATCH, json!([self.operation(live)])),
            9 if self.dice.one_in(3) => {
                Step::patch(updater, MERGE, json!({"metadata": {"managedFields": [{}]}}))
            }
            9 => Step::delete(object, Value::Null),
            _ => {
                if let Some(last) = self.applied.get(&applier).filter(|_| self.dice.one_in(4)) {
                    body.clone_from(last);
                }
                self.applied.insert(applier.clone(), body.clone());
                Step::patch(
                    format!("{applier}&force={}{dry_run}", self.dice.one_in(2)),
                    APPLY,
                    body,
                )
            }
        }
    }

    /// An operation on a field, or on something that it holds.
    fn operation(&mut self, live: &Value) -> Value {
        let field = self.dice.pick(&self.fields);
        let path = format!("/spec/{field}");
        let child = match &live["spec"][field] {
            Value::Array(items) if !items.is_empty() => {
                Some(self.dice.below(items.len()).to_string())
            }
            Value::Object(entries) => entries.keys().next_back().cloned(),
            _ => None,
        };
        match child {
            Some(child) if self.dice.one_in(2) => {
                json!({"op": "remove", "path": format!("{path}/{child}")})
            }
            _ => json!({
                "op": self.dice.pick(&["add", "replace", "remove"]),
                "path": path,
                "value": self.dice.value(&self.schema["spec"]["properties"][field]),
            }),
        }
    }
}

/// Returns the status of each answer, or the history up to the first difference.
async fn run(real: &Cluster, crd: &Value, seed: u64) -> Result<Vec<u16>, String> {
    let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"];
    let all: Vec<_> = schema["spec"]["properties"]
        .as_object()
        .unwrap()
        .keys()
        .collect();
    let mut dice = Dice(seed);
    let mut author = Author {
        fields: (0..=dice.below(3)).map(|_| dice.pick(&all)).collect(),
        dice,
        schema,
        collection: format!("/apis/example.com/v1/namespaces/{}/widgets", real.namespace),
        name: format!("seed-{seed}"),
        applied: BTreeMap::new(),
    };
    let mut pair = Pair::new(real, &[crd]).await;
    let mut live = Value::Null;
    let mut history = format!("seed {seed}:\n");
    let mut codes = Vec::new();
    for _ in 0..STEPS {
        let step = author.step(&live);
        let (code, answer) = pair.ask(step.clone()).await;
        if let Some(difference) = pair.differences.pop() {
            return Err(history + &difference);
        }
        history += &format!("{code} {step}\n");
        codes.push(code);
        if code < 300 && !step.path.contains("dryRun") {
            live = if answer["kind"] == "Status" {
                Value::Null
            } else {
                answer
            };
        }
    }
    Ok(codes)
}

#[tokio::test]
async fn random_histories_get_the_real_servers_answers() {
    let count = std::env::var("FAKE_HISTORIES").map_or(60, |count| count.parse().unwrap());
    let real = Cluster::new().await;
    let crd = widget_crd();
    real.install(&crd).await;

    let mut outcomes = stream::iter(0..count)
        .map(|seed| run(&real, &crd, seed))
        .buffered(4);
    let mut answers = BTreeMap::<u16, u64>::new();
    let mut failures = Vec::new();
    while let Some(outcome) = outcomes.next().await {
        match outcome {
            Ok(codes) => codes
                .into_iter()
                .for_each(|code| *answers.entry(code).or_default() += 1),
            Err(history) => failures.push(history),
        }
    }
    println!("{count} histories; answers by status: {answers:?}");
    assert!(
        failures.is_empty(),
        "{}\n\n{} differ",
        failures.join("\n\n"),
        failures.len()
    );
    for code in [200, 201, 409, 422] {
        assert!(answers.contains_key(&code), "no history led to a {code}");
    }
}
