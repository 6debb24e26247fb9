//! Random values of a schema.

use serde_json::{Map, Value, json};

/// SplitMix64, so that a seed means the same history with any version of any crate.
pub struct Dice {
    pub state: u64,
    /// Whether to make wrong values.
    pub makes_mistakes: bool,
}

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn mistake_in(&mut self, count: usize) -> bool {
        self.makes_mistakes && self.one_in(count)
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// Some of the options, in any order.
    pub fn some<T: Clone>(&mut self, options: &[T], at_most: usize) -> Vec<T> {
        let mut rest = options.to_vec();
        let count = self.below(at_most.min(rest.len()) + 1);
        (0..count)
            .map(|_| rest.swap_remove(self.below(rest.len())))
            .collect()
    }

    /// A value that is nearly always valid. Few scalars are in use, so that writers meet.
    pub fn value(&mut self, schema: &Value) -> Value {
        if (schema["nullable"] == true && self.one_in(6)) || self.mistake_in(60) {
            return Value::Null;
        }
        match schema["type"].as_str() {
            _ if let Some(allowed) = schema["enum"].as_array() => self.pick(allowed),
            _ if self.mistake_in(300) => self.pick(&[json!(true), json!([]), json!({"bogus": 1})]),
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
            if (is_required && !self.mistake_in(40)) || self.one_in(2) {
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
            if items.iter().all(|other| key(other) != key(&item)) || self.mistake_in(30) {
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

    pub fn metadata(&mut self) -> Value {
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
