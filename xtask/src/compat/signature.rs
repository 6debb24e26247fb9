//! Writes rustdoc's types and bounds as text that stays the same when private code moves.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::api::elements;

/// Stands for an item that has no public path. Programs cannot name it, so it may be renamed.
pub(super) const HIDDEN: &str = "{hidden}";

#[derive(Clone, Copy)]
pub(super) struct Signatures<'a> {
    /// Where each item, of any crate, is defined.
    definitions: &'a Value,
    public_paths: &'a HashMap<u64, &'a str>,
    names_lifetimes: bool,
}

impl<'a> Signatures<'a> {
    pub fn new(json: &'a Value, public_paths: &'a HashMap<u64, &'a str>) -> Self {
        Self {
            definitions: &json["paths"],
            public_paths,
            names_lifetimes: true,
        }
    }

    /// For the header of an impl, where `'a` and `'_` say the same.
    pub fn without_lifetimes(self) -> Self {
        Self {
            names_lifetimes: false,
            ..self
        }
    }

    /// A line for each thing that these generics demand, wherever it is written.
    pub fn demands(&self, generics: &Value) -> String {
        let parameters = elements(&generics["params"])
            .filter(|parameter| parameter["kind"]["type"].is_object())
            .map(|parameter| (&parameter["name"], &parameter["kind"]["type"]["bounds"]));
        let predicates = elements(&generics["where_predicates"])
            .map(|predicate| &predicate["bound_predicate"])
            .map(|predicate| (&predicate["type"], &predicate["bounds"]));
        let sized = |subject| format!("{}: Sized\n", self.text(subject));
        let mut demands: BTreeSet<_> = parameters.clone().map(|(name, _)| sized(name)).collect();
        for (subject, bounds) in parameters.chain(predicates) {
            for bound in elements(bounds) {
                match bound["trait_bound"]["modifier"] == "maybe" {
                    true => demands.remove(&sized(subject)),
                    false => {
                        demands.insert(format!("{}: {}\n", self.text(subject), self.text(bound)))
                    }
                };
            }
        }
        demands.into_iter().collect()
    }

    pub fn of_item(&self, kind: &str, inner: &Value) -> String {
        match kind {
            "struct_field" | "proc_macro" => self.text(inner),
            "function" => self.of_function(inner),
            _ => {
                let parts = ["generics", "bounds", "type"].map(|part| &inner[part]);
                self.joined(parts.into_iter())
            }
        }
    }

    fn of_function(&self, function: &Value) -> String {
        // Of a parameter's name, only `self` matters to a caller.
        let inputs: Vec<_> = elements(&function["sig"]["inputs"])
            .map(|input| match input[0] == "self" {
                true => format!("self: {}", self.text(&input[1])),
                false => self.text(&input[1]),
            })
            .collect();
        format!(
            "{} fn<{}>({}) -> {}",
            self.text(&function["header"]),
            self.text(&function["generics"]),
            inputs.join(", "),
            self.text(&function["sig"]["output"]),
        )
    }

    /// Any part of a signature. What has no rule here is written as rustdoc names it.
    pub fn text(&self, json: &Value) -> String {
        match json {
            Value::Null | Value::Bool(false) => String::new(),
            Value::String(text)
                if !self.names_lifetimes && text.starts_with('\'') && text != "'static" =>
            {
                String::new()
            }
            Value::String(text) => text.clone(),
            Value::Array(parts) => self.joined(parts.iter()),
            Value::Object(path) if path.contains_key("id") => match self.text(&json["args"]) {
                arguments if arguments.is_empty() => self.path(json),
                arguments => format!("{}<{arguments}>", self.path(json)),
            },
            // The parameter behind an `impl Trait`, whose name is its source text.
            Value::Object(_) if json["kind"]["type"]["is_synthetic"] == true => String::new(),
            Value::Object(parts) => {
                let parts = parts
                    .iter()
                    .filter_map(|(name, part)| self.labelled(name, part));
                parts.collect::<Vec<_>>().join(" ")
            }
            other => other.to_string(),
        }
    }

    fn labelled(&self, name: &str, part: &Value) -> Option<String> {
        match (name, self.text(part).as_str()) {
            (_, "") | ("modifier", "none") | ("abi", "Rust") => None,
            (_, "true") => Some(name.to_owned()),
            (
                "resolved_path" | "primitive" | "generic" | "type" | "angle_bracketed" | "args"
                | "trait_bound" | "trait" | "name" | "kind",
                text,
            ) => Some(text.to_owned()),
            (_, text) => Some(format!("{name}({text})")),
        }
    }

    fn joined<'v>(&self, parts: impl Iterator<Item = &'v Value>) -> String {
        let texts = parts.map(|part| self.text(part));
        let texts: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
        texts.join(", ")
    }

    fn path(&self, reference: &Value) -> String {
        let id = &reference["id"];
        if let Some(path) = id.as_u64().and_then(|id| self.public_paths.get(&id)) {
            return (*path).to_owned();
        }
        let definition = &self.definitions[id.to_string()];
        let segments: Vec<_> = elements(&definition["path"])
            .filter_map(Value::as_str)
            .collect();
        match segments.as_slice() {
            // Its modules are what tells one version of a kind from another.
            ["k8s_openapi", ..] => segments.join("::"),
            [krate, .., name] if definition["crate_id"] != 0 => format!("{krate}::{name}"),
            _ => HIDDEN.to_owned(),
        }
    }
}
