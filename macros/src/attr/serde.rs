//! `#[serde(..)]`, on a type, a variant or a field.

use serde_derive_internals::attr::RenameRule;
use syn::{Attribute, Expr, ExprPath, parse_quote};

use super::{Setting, negates, settings};
use crate::errors::Errors;

/// What serde is told for writing and for reading, which can differ.
#[derive(Clone, Default)]
pub struct Both {
    pub serialize: Option<String>,
    pub deserialize: Option<String>,
}

#[derive(Default)]
pub struct Serde {
    pub rename: Both,
    pub rename_all: Both,
    pub rename_all_fields: Both,
    pub aliases: Vec<String>,
    pub flatten: bool,
    pub transparent: bool,
    pub skip_serializing: bool,
    pub skip_deserializing: bool,
    pub serialize_with: Option<ExprPath>,
    pub deserialize_with: Option<ExprPath>,
    /// The JSON does not follow the Rust fields, so the type has to be a whole value.
    pub reshaped: bool,
}

impl Serde {
    pub fn parse(attrs: &[Attribute], errors: &mut Errors) -> Self {
        let mut serde = Self::default();
        settings(attrs, "serde")
            .iter()
            .for_each(|setting| serde.add(setting, errors));
        serde
    }

    fn add(&mut self, setting: &Setting, errors: &mut Errors) {
        match setting.name.to_string().as_str() {
            "rename" => self.rename.add(setting),
            "rename_all" => self.rename_all.add(setting),
            "rename_all_fields" => self.rename_all_fields.add(setting),
            "alias" => self.aliases.extend(setting.string().map(|alias| alias.value())),
            "flatten" => self.flatten = true,
            "transparent" => self.transparent = true,
            "skip" => (self.skip_serializing, self.skip_deserializing) = (true, true),
            "skip_serializing" => self.skip_serializing = true,
            "skip_deserializing" => self.skip_deserializing = true,
            "with" => {
                self.serialize_with = setting.parsed().map(|module: ExprPath| parse_quote!(#module::serialize));
                self.deserialize_with = setting.parsed().map(|module: ExprPath| parse_quote!(#module::deserialize));
            }
            "serialize_with" => self.serialize_with = setting.parsed(),
            "deserialize_with" => self.deserialize_with = setting.parsed(),
            "tag" | "content" | "untagged" | "other" | "from" | "try_from" | "into" => self.reshaped = true,
            // None of these changes how a field that is set is written.
            "default" | "skip_serializing_if" | "deny_unknown_fields" | "bound" | "borrow" | "crate" | "expecting" => {}
            name => errors.at(
                &setting.name,
                format_args!("cannot tell what JSON `#[serde({name})]` gives; remove this derive, and put `#[apply(as_is)]` on the fields of this type"),
            ),
        }
    }

    pub fn has_codec(&self) -> bool {
        self.serialize_with.is_some() || self.deserialize_with.is_some()
    }

    /// The name on the wire, and the other names that are read. `rename` applies a `rename_all` rule.
    pub fn names(
        &self,
        name: &str,
        rule: &Both,
        rename: fn(RenameRule, &str) -> String,
    ) -> (String, Vec<String>) {
        let cased = |rule: Option<&str>| {
            // serde's own derive reports an unknown rule.
            let rule = rule.and_then(|rule| RenameRule::from_str(rule).ok());
            rename(rule.unwrap_or(RenameRule::None), name)
        };
        let written = self
            .rename
            .serialize
            .clone()
            .unwrap_or_else(|| cased(rule.serialize.as_deref()));
        let read = self
            .rename
            .deserialize
            .clone()
            .unwrap_or_else(|| cased(rule.deserialize.as_deref()));
        let aliases = self
            .aliases
            .iter()
            .cloned()
            .chain([read])
            .filter(|alias| *alias != written)
            .collect();
        (written, aliases)
    }
}

/// The function that gives the default in the schema, where `#[schemars]` overrides `#[serde]`.
pub fn schema_default_function(attrs: &[Attribute]) -> Option<Expr> {
    let default_in = |path| {
        let settings = settings(attrs, path);
        settings
            .iter()
            .find(|setting| setting.name == "default")
            .map(default_function)
    };
    match default_in("schemars") {
        None if !negates(attrs, "schemars", "default") => default_in("serde"),
        overriding => overriding,
    }
}

fn default_function(setting: &Setting) -> Expr {
    setting
        .parsed()
        .unwrap_or_else(|| parse_quote!(::core::default::Default::default))
}

impl Both {
    fn add(&mut self, setting: &Setting) {
        let half = |name: &str| {
            setting.string().or_else(|| {
                setting
                    .nested()
                    .iter()
                    .find(|half| half.name == name)?
                    .string()
            })
        };
        *self = Self {
            serialize: half("serialize").map(|text| text.value()),
            deserialize: half("deserialize").map(|text| text.value()),
        }
        .or(self);
    }

    pub fn or(&self, fallback: &Self) -> Self {
        let Self {
            serialize,
            deserialize,
        } = self.clone();
        let fallback = fallback.clone();
        Self {
            serialize: serialize.or(fallback.serialize),
            deserialize: deserialize.or(fallback.deserialize),
        }
    }
}
