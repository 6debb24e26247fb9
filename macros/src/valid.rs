//! The rules that an input must keep, one function each.

use kube_apply_codegen::naming;

use crate::ast::{Container, Field, Shape};
use crate::errors::Errors;
use crate::types;

pub fn check(container: &mut Container, errors: &mut Errors) {
    for fields in container.field_lists() {
        check_wire_names_differ(fields, errors);
        fields
            .iter()
            .for_each(|field| check_list_keys_are_on_a_list(field, errors));
    }
    check_kind_has_a_name_of_its_own(container, errors);
    if let Shape::Struct(fields) = &mut container.shape {
        check_method_names_differ(fields, errors);
    }
}

fn check_wire_names_differ(fields: &[Field], errors: &mut Errors) {
    let named: Vec<_> = fields.iter().filter(|field| !field.flatten).collect();
    for (index, field) in named.iter().enumerate() {
        if let Some(earlier) = named[..index]
            .iter()
            .find(|earlier| earlier.wire == field.wire)
        {
            let message = format!(
                "`{}` is written as {:?} too; give one of them another `#[serde(rename)]`",
                earlier.name(),
                field.wire
            );
            errors.at(&field.member, message);
        }
    }
}

fn check_list_keys_are_on_a_list(field: &Field, errors: &mut Errors) {
    let is_no_list = field.flatten
        || types::is_scalar(&field.ty)
        || types::is_named(&field.ty, &["BTreeMap", "HashMap"]);
    if let Some(setting) = field.list_keys_setting.as_ref().filter(|_| is_no_list) {
        errors.at(setting, "this field is not a list; remove `list_keys`, or move it to the field that holds the list");
    }
}

/// kube reports this for `kind`. Reporting it again is less confusing than two `<Name>Apply`.
fn check_kind_has_a_name_of_its_own(container: &mut Container, errors: &mut Errors) {
    if let Some(kube) = container.kube.take_if(|kube| kube.root == container.ident) {
        errors.at(
            &kube.root,
            format_args!(
                "the kind and its spec would both get `{0}Apply`; name the struct `{0}Spec`",
                kube.root
            ),
        );
    }
}

fn check_method_names_differ(fields: &mut [Field], errors: &mut Errors) {
    let has_metadata = fields.iter().any(Field::is_object_meta);
    let mut taken: Vec<(String, String)> = Vec::new();
    for field in fields {
        let name = field.name();
        let editor = (!types::is_scalar(&field.ty)).then(|| naming::editor(&name));
        let methods: Vec<_> = [naming::builder(&name, has_metadata)]
            .into_iter()
            .chain(editor)
            .collect();
        match taken.iter().find(|(method, _)| methods.contains(method)) {
            Some((method, other)) => {
                let fix = format!(
                    "rename one of them in Rust, and keep its name on the wire with `#[serde(rename = {:?})]`",
                    field.wire
                );
                errors.at(
                    &field.member,
                    format_args!(
                        "this field and `{other}` would both get the method `{method}`; {fix}"
                    ),
                );
                field.has_methods = false;
            }
            None => taken.extend(methods.into_iter().map(|method| (method, name.clone()))),
        }
    }
}
