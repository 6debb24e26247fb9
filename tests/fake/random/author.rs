//! The steps of one history.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::dice::Dice;
use super::subjects::Subject;
use crate::wire::{APPLY, JSON_PATCH, MERGE, Step};

/// Writes to a few fields of one object, under several names.
pub struct Author<'a> {
    dice: Dice,
    subject: &'a Subject,
    fields: Vec<&'a (String, Value)>,
    collection: String,
    name: String,
    /// The last body of each applier, to send again.
    applied: BTreeMap<String, Value>,
}

impl<'a> Author<'a> {
    pub fn new(subject: &'a Subject, namespace: &str, seed: u64) -> Self {
        let mut dice = Dice {
            state: seed,
            makes_mistakes: subject.crd.is_some(),
        };
        let all: Vec<_> = subject.fields.iter().collect();
        Self {
            fields: (0..=dice.below(3)).map(|_| dice.pick(&all)).collect(),
            dice,
            subject,
            collection: format!("{}/namespaces/{namespace}/{}", subject.root, subject.plural),
            name: format!("seed-{seed}"),
            applied: BTreeMap::new(),
        }
    }

    pub fn object(&self) -> String {
        format!("{}/{}", self.collection, self.name)
    }

    fn body(&mut self, is_status: bool) -> Value {
        let mut body = self.subject.base.clone();
        body["metadata"] = self.dice.metadata();
        body["metadata"]["name"] = self.name.clone().into();
        if let Some(status) = &self.subject.status
            && is_status != self.dice.one_in(10)
        {
            body["status"] = self.dice.value(status);
        }
        if !is_status || self.dice.one_in(10) {
            for (pointer, schema) in &self.fields {
                if !self.dice.one_in(3) {
                    *place(&mut body, pointer) = self.dice.value(schema);
                }
            }
        }
        body
    }

    /// `live` is the object as it was last seen.
    pub fn step(&mut self, live: &Value) -> Step {
        let is_status = self.subject.status.is_some() && !live.is_null() && self.dice.one_in(7);
        let endpoint = self.object() + if is_status { "/status" } else { "" };
        let dry_run = if self.dice.one_in(20) {
            "&dryRun=All"
        } else {
            ""
        };
        let applier = format!(
            "{endpoint}?fieldManager={}",
            self.dice.pick(&["a", "b", "c"])
        );
        let query = format!(
            "?fieldManager={}{dry_run}",
            self.dice.pick(&["u", "v", "a"])
        );
        let updater = format!("{endpoint}{query}");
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
            9 => Step::delete(self.object(), Value::Null),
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
        let (path, schema) = self.dice.pick(&self.fields);
        let child = match live.pointer(path) {
            Some(Value::Array(items)) if !items.is_empty() => {
                Some(self.dice.below(items.len()).to_string())
            }
            Some(Value::Object(entries)) => entries.keys().next_back().cloned(),
            _ => None,
        };
        match child {
            Some(child) if self.dice.one_in(2) => {
                json!({"op": "remove", "path": format!("{path}/{child}")})
            }
            _ => {
                json!({"op": self.dice.pick(&["add", "replace", "remove"]), "path": path, "value": self.dice.value(schema)})
            }
        }
    }
}

/// Makes the objects on the way.
fn place<'v>(json: &'v mut Value, pointer: &str) -> &'v mut Value {
    pointer
        .split('/')
        .skip(1)
        .fold(json, |json, step| match step.parse::<usize>() {
            Ok(index) => &mut json[index],
            Err(_) => &mut json[step],
        })
}
