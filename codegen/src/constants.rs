//! Names a constant for each known value of a struct's fields.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use crate::collisions::{self, Member};
use crate::model::{Constant, Field, Struct, Type};
use crate::naming;

/// In the order of the fields, and then of the values.
///
/// `rivals` are the constants of structs that lost their name to this one. A program may have meant those.
pub(crate) fn of(owner: &Struct, rivals: &[Constant]) -> Vec<Constant> {
    let mut members = Vec::new();
    let mut meanings = Vec::new();
    for (index, field) in owner.fields.iter().chain(&owner.rest).enumerate() {
        // A property can have the name of the map of undeclared entries.
        let mark = if index < owner.fields.len() { "" } else { "*" };
        for value in known_strings(field) {
            members.push(Member {
                plain: naming::constant(&field.wire, value),
                second_choice: None,
                identity: format!("{mark}{}={value}", Value::from(field.wire.as_str())),
                is_fixed: false,
            });
            meanings.push((field, value));
        }
    }
    let plain: HashSet<_> = (members.iter().zip(&meanings))
        .map(|(member, (_, value))| (member.plain.clone(), *value))
        .collect();
    let differing =
        (rivals.iter()).filter(|rival| !plain.contains(&(rival.name.clone(), &rival.value)));
    members.extend(differing.map(|rival| Member {
        plain: rival.name.clone(),
        second_choice: None,
        identity: String::new(),
        is_fixed: true,
    }));
    let names = collisions::resolve(
        &members,
        |name, suffix| format!("{name}_{}", suffix.to_ascii_uppercase()),
        |name| vec![name.to_owned()],
    );
    let named = names.into_iter().zip(meanings);
    named
        .map(|(name, (field, value))| Constant {
            name,
            field: field.wire.clone(),
            value: value.to_owned(),
        })
        .collect()
}

/// An enum that is not of strings has none.
fn known_strings(field: &Field) -> BTreeSet<&str> {
    let is_of_strings = *field.ty.innermost() == Type::String
        || (field.values.iter()).all(|value| value.is_string() || value.is_null());
    let strings = field.values.iter().filter_map(Value::as_str);
    strings.filter(|_| is_of_strings).collect()
}
