//! `#[kube(..)]`. The group, version and plural are not read here: kube's `Resource` gives them.

use proc_macro2::Ident;
use syn::{Attribute, Type};

pub struct Kube {
    /// The struct that kube makes for the whole object.
    pub root: Ident,
    pub namespaced: bool,
    pub no_spec: bool,
    pub status: Option<Type>,
    pub schema_is_hand_written: bool,
}

impl Kube {
    pub fn parse(attrs: &[Attribute]) -> Option<Self> {
        let settings = super::settings(attrs, "kube");
        let find = |name: &str| settings.iter().find(|setting| setting.name == name);
        Some(Self {
            root: find("root").or_else(|| find("kind"))?.parsed()?,
            namespaced: find("namespaced").is_some_and(super::Setting::is_on),
            no_spec: find("no_spec").is_some_and(super::Setting::is_on),
            status: find("status").and_then(super::Setting::parsed),
            schema_is_hand_written: find("schema")
                .and_then(super::Setting::string)
                .is_some_and(|mode| mode.value() != "derived"),
        })
    }
}
