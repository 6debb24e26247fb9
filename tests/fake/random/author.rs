//! The steps of one history.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::dice::Dice;
use super::subjects::{Field, Subject};
use crate::wire::{APPLY, JSON_PATCH, MERGE, Step};

const STRATEGIC: &str = "application/strategic-merge-patch+json";

/// Writes to a few fields of one object, under several names.
pub struct Author<'a> {
    dice: Dice,
    subject: &'a Subject,
    /// The steady fields, with the values that they have in this history.
    steady: Vec<(&'a Field, Value)>,
    fields: Vec<&'a Field>,
    collection: String,
    name: String,
    /// The last body of each applier, to send again.
    applied: BTreeMap<String, Value>,
}

impl<'a> Author<'a> {
    pub fn new(subject: &'a Subject, namespace: &str, seed: u64) -> Self {
        let mut dice = Dice {
            state: seed,
            makes_mistakes: false,
        };
        let mut steady = Vec::new();
        for group in &subject.steady {
            for field in dice.some(&Vec::from_iter(group), 6) {
                steady.push((field, (subject.draw)(&mut dice, &field.1)));
            }
        }
        let mut fields = Vec::new();
        for group in &subject.changing {
            fields.extend((0..=dice.below(3)).map(|_| &group[dice.below(group.len())]));
        }
        // An object is drawn before what it holds.
        fields.sort_by_key(|(pointer, _)| pointer);
        // Each is a good name for some kinds only.
        let prefix = match dice.below(80) {
            0 => "Seed_".to_owned(),
            1 => "1.seed-".to_owned(),
            2 => "s".repeat(55),
            3 => "s".repeat(64),
            _ => "seed-".to_owned(),
        };
        let Subject { root, plural, .. } = subject;
        let collection = if subject.is_cluster_scoped {
            format!("{root}/{plural}")
        } else {
            format!("{root}/namespaces/{namespace}/{plural}")
        };
        Self {
            dice,
            subject,
            steady,
            fields,
            collection,
            name: format!("{prefix}{seed}"),
            applied: BTreeMap::new(),
        }
    }

    pub fn object(&self) -> String {
        format!("{}/{}", self.collection, self.name)
    }

    fn body(&mut self, is_status: bool) -> Value {
        let (dice, draw) = (&mut self.dice, self.subject.draw);
        // A pool's mistakes are far more frequent than a schema's.
        dice.makes_mistakes = self.subject.crd.is_some() || dice.one_in(2);
        let mut body = self.subject.base.clone();
        body["metadata"] = dice.metadata();
        body["metadata"]["name"] = self.name.clone().into();
        if let Some(status) = &self.subject.status
            && is_status != dice.one_in(10)
        {
            body["status"] = draw(dice, status);
        }
        for ((pointer, source), value) in &self.steady {
            *place(&mut body, pointer) = if dice.mistake_in(5) {
                draw(dice, source)
            } else {
                value.clone()
            };
        }
        if !is_status || dice.one_in(10) {
            for (pointer, source) in &self.fields {
                if !dice.one_in(3) {
                    *place(&mut body, pointer) = draw(dice, source);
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
            0..2 | 10..14 if self.subject.crd.is_none() && !live.is_null() => {
                self.add_directive(&mut body);
                Step::patch(updater, STRATEGIC, body)
            }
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

    /// Now and then tells a strategic merge patch to replace or delete a field, or one of its items.
    fn add_directive(&mut self, patch: &mut Value) {
        let (pointer, _) = self.dice.pick(&self.fields);
        match (patch.pointer_mut(pointer), self.dice.below(4)) {
            (Some(object @ Value::Object(_)), 0) => object["$patch"] = "replace".into(),
            (Some(object @ Value::Object(_)), 1) => *object = json!({"$patch": "delete"}),
            (Some(Value::Array(items)), choice) if items.first().is_some_and(Value::is_object) => {
                match choice {
                    0 => items.push(json!({"$patch": "replace"})),
                    1 => items[0]["$patch"] = "delete".into(),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// An operation on a field, or on something that it holds.
    fn operation(&mut self, live: &Value) -> Value {
        let (path, source) = self.dice.pick(&self.fields);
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
                json!({"op": self.dice.pick(&["add", "replace", "remove"]), "path": path, "value": (self.subject.draw)(&mut self.dice, source)})
            }
        }
    }
}

/// Makes the objects on the way, and an item just past a list's end.
fn place<'v>(json: &'v mut Value, pointer: &str) -> &'v mut Value {
    pointer
        .split('/')
        .skip(1)
        .fold(json, |json, step| match step.parse::<usize>() {
            Ok(index) => {
                let items = json.as_array_mut().unwrap();
                items.resize(items.len().max(index + 1), Value::Null);
                &mut items[index]
            }
            Err(_) => &mut json[step],
        })
}
