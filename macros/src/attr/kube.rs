//! `#[kube(..)]`. The group, version and plural are not read here: kube's `Resource` gives them.

use kube_apply_codegen::columns::shows_readiness;
use proc_macro2::Ident;
use serde_json::Value;
use syn::{Attribute, Type};

use super::Setting;

pub struct Kube {
    /// The struct that kube makes for the whole object.
    pub root: Ident,
    pub namespaced: bool,
    pub no_spec: bool,
    pub status: Option<Type>,
    pub schema_is_hand_written: bool,
    pub has_readiness_column: bool,
}

impl Kube {
    pub fn parse(attrs: &[Attribute]) -> Option<Self> {
        let settings = super::settings(attrs, "kube");
        let find = |name: &str| settings.iter().find(|setting| setting.name == name);
        Some(Self {
            root: find("root").or_else(|| find("kind"))?.parsed()?,
            namespaced: find("namespaced").is_some_and(Setting::is_on),
            no_spec: find("no_spec").is_some_and(Setting::is_on),
            status: find("status").and_then(Setting::parsed),
            schema_is_hand_written: find("schema")
                .and_then(Setting::string)
                .is_some_and(|mode| mode.value() != "derived"),
            has_readiness_column: settings
                .iter()
                .filter(|setting| setting.name == "printcolumn")
                .filter_map(name_and_json_path)
                .any(|(name, json_path)| shows_readiness(&name, &json_path)),
        })
    }
}

/// Reads `printcolumn = "JSON"` or `printcolumn(name = "..", json_path = "..")`.
fn name_and_json_path(column: &Setting) -> Option<(String, String)> {
    if let Some(json) = column.string() {
        let json: Value = serde_json::from_str(&json.value()).ok()?;
        let text = |key: &str| json[key].as_str().map(str::to_owned);
        return text("name").zip(text("jsonPath"));
    }
    let fields = column.nested();
    let text = |key: &str| {
        Some(
            fields
                .iter()
                .find(|field| field.name == key)?
                .string()?
                .value(),
        )
    };
    text("name").zip(text("json_path"))
}

#[cfg(test)]
mod tests {
    use syn::parse::Parser;

    use super::*;

    #[test]
    fn a_readiness_column_is_found_in_either_form_and_in_any_attribute() {
        for (attributes, expected) in [
            (
                r##"#[kube(printcolumn = r#"{"name": "Ready", "jsonPath": ".status.ready"}"#)]"##,
                true,
            ),
            (
                r#"#[kube(printcolumn = "{\"jsonPath\": \".status.a\\/b\", \"name\": \"PHASE\"}")]"#,
                true,
            ),
            (
                r#"#[kube(printcolumn(name = "State", priority = -1, json_path = ".status.state"))]"#,
                true,
            ),
            (
                r#"#[kube(printcolumn(name = "Host", json_path = ".spec.host"))]
                   #[kube(printcolumn(name = "Age", json_path = ".status.age"), printcolumn(json_path = ".status.a", name = "status"))]"#,
                true,
            ),
            (
                r#"#[kube(printcolumn(name = "Ready", json_path = ".spec.a"), printcolumn(name = "Host", json_path = ".status.host"))]"#,
                false,
            ),
            (
                r##"#[kube(printcolumn = r#"{"name": "A", "description": "Ready", "jsonPath": ".status.a"}"#)]"##,
                false,
            ),
            (
                r#"#[kube(printcolumn = "no JSON", printcolumn(name = 1), printcolumn)]"#,
                false,
            ),
            ("", false),
        ] {
            let source = format!(r#"#[kube(kind = "Widget")] {attributes}"#);
            let attrs = Attribute::parse_outer.parse_str(&source).unwrap();
            assert_eq!(
                Kube::parse(&attrs).unwrap().has_readiness_column,
                expected,
                "{attributes}"
            );
        }
    }
}
