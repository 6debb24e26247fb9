//! The built-in kinds that histories are about, read from `built_in.json`.
//!
//! That file gives each field, by its JSON pointer, a pool of values:
//!
//! | pool | draws |
//! |---|---|
//! | `{"$one": [..]}` | one of these |
//! | `{"$some": [..], "$all": [..]}` | a list with all of the second, and some of the first |
//! | `"$bad": [..]`, beside either | now and then a mistake, as the value or as one more item |
//! | `"$name"` | from the pool of that name in `pools` |
//! | any other object or list | each of its parts. A key that ends in `?` is often left out |
//!
//! An autoscaler gets no quantity such as `1536Mi`. Whether a patch takes over a list that holds one
//! depends on what the server's cache has done with the Go value.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::dice::Dice;
use super::subjects::Subject;

type Pools = BTreeMap<String, Value>;

#[derive(Deserialize)]
struct Catalog {
    /// The fields of every kind.
    metadata: Pools,
    /// The fields of a pod's spec.
    pod: Pools,
    kinds: Vec<Kind>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Kind {
    root: String,
    plural: String,
    #[serde(default)]
    is_cluster_scoped: bool,
    base: Value,
    /// Where the spec of its pod is.
    pod: Option<String>,
    #[serde(default)]
    pod_is_fixed: bool,
    #[serde(default)]
    fixed: Pools,
    fields: Pools,
    status: Option<Value>,
}

pub fn all() -> Vec<Subject> {
    let file: Value = serde_json::from_str(include_str!("built_in.json")).unwrap();
    let catalog = Catalog::deserialize(expand(&file, &file["pools"])).unwrap();
    let subject = |mut kind: Kind| {
        kind.fields.extend(catalog.metadata.clone());
        let mut steady = vec![Vec::from_iter(kind.fixed)];
        let mut changing = vec![Vec::from_iter(kind.fields)];
        if let Some(spec) = kind.pod {
            let fields = catalog.pod.iter();
            let fields: Vec<_> = fields
                .map(|(pointer, pool)| (format!("{spec}{pointer}"), pool.clone()))
                .collect();
            if !kind.pod_is_fixed {
                changing.push(fields.clone());
            }
            steady.push(fields);
        }
        Subject {
            crd: None,
            root: kind.root,
            plural: kind.plural,
            is_cluster_scoped: kind.is_cluster_scoped,
            base: kind.base,
            steady,
            changing,
            status: kind.status,
            draw,
        }
    };
    catalog.kinds.into_iter().map(subject).collect()
}

/// Puts each named pool in the place of its name.
fn expand(json: &Value, pools: &Value) -> Value {
    match json {
        Value::String(text) if let Some(name) = text.strip_prefix('$') => {
            expand(pools.get(name).expect(text), pools)
        }
        Value::Array(items) => items.iter().map(|item| expand(item, pools)).collect(),
        Value::Object(entries) => entries
            .iter()
            .map(|(name, entry)| (name, expand(entry, pools)))
            .collect(),
        _ => json.clone(),
    }
}

fn draw(dice: &mut Dice, pool: &Value) -> Value {
    let options = |name| {
        pool[name]
            .as_array()
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
    };
    let bad = options("$bad");
    let mistake = (!bad.is_empty() && dice.mistake_in(6)).then(|| dice.pick(&bad));
    match pool {
        Value::Object(entries) if entries.contains_key("$one") => {
            let chosen = mistake.unwrap_or_else(|| dice.pick(&options("$one")));
            draw(dice, chosen)
        }
        Value::Object(entries) if entries.contains_key("$some") => {
            let items = [options("$all"), dice.some(&options("$some"), 4)].concat();
            items
                .into_iter()
                .chain(mistake)
                .map(|item| draw(dice, item))
                .collect()
        }
        Value::Object(entries) => {
            let mut object = Map::new();
            for (name, entry) in entries {
                if !name.ends_with('?') || dice.one_in(2) {
                    object.insert(name.trim_end_matches('?').to_owned(), draw(dice, entry));
                }
            }
            object.into()
        }
        Value::Array(items) => items.iter().map(|item| draw(dice, item)).collect(),
        _ => pool.clone(),
    }
}
