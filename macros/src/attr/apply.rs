//! `#[apply(..)]`.

use proc_macro2::Ident;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, LitStr, Path, Token};

use super::Setting;
use crate::errors::Errors;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Type,
    Variant,
    Field,
}

#[derive(Default)]
pub struct Apply {
    pub as_is: bool,
    /// With the setting's name, for errors.
    pub list_keys: Option<(Ident, Vec<LitStr>)>,
    pub krate: Option<Path>,
}

impl Apply {
    pub fn parse(attrs: &[Attribute], place: Place, errors: &mut Errors) -> Self {
        let mut apply = Self::default();
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("apply")) {
            match super::settings_of(attr) {
                Some(settings) => settings
                    .into_iter()
                    .for_each(|setting| apply.add(setting, place, errors)),
                None => errors.at(attr, "expected a list of options, as in `#[apply(as_is)]`"),
            }
        }
        apply
    }

    fn add(&mut self, setting: Setting, place: Place, errors: &mut Errors) {
        let mistake = match (setting.name.to_string().as_str(), place) {
            _ if setting.is_negated => "an option of `#[apply]` cannot be negated; leave it out",
            ("as_is", Place::Variant) => {
                "`as_is` does not go on a variant; put it on the variant's field, or on the enum"
            }
            ("as_is", _) if setting.value.is_some() || setting.list.is_some() => {
                self.as_is = true;
                "`as_is` takes no value; write `#[apply(as_is)]`"
            }
            ("as_is", _) => return self.as_is = true,
            ("list_keys", Place::Field) => {
                match setting.list.and_then(|list| {
                    Punctuated::<LitStr, Token![,]>::parse_terminated
                        .parse2(list)
                        .ok()
                }) {
                    Some(keys) if !keys.is_empty() => {
                        return self.list_keys = Some((setting.name, keys.into_iter().collect()));
                    }
                    _ => {
                        r#"expected the keys' names on the wire, as in `#[apply(list_keys("name"))]`"#
                    }
                }
            }
            ("list_keys", _) => "`list_keys` goes on the field that holds the list",
            ("crate", Place::Type) => match setting.parsed() {
                Some(path) => return self.krate = Some(path),
                None => r#"expected a path, as in `#[apply(crate = "my_crate::kube_apply")]`"#,
            },
            ("crate", _) => "`crate` goes on the struct or the enum",
            _ => {
                "unknown option; `#[apply]` has `as_is`, `list_keys(..)` and `crate`, and reads the rest from `#[serde]` and `#[kube]`"
            }
        };
        errors.at(setting.name, mistake);
    }
}
