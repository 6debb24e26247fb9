//! Gives a struct's fields and constants their final names, and notes those that collided.

use crate::collisions::{self, Member};
use crate::model::{Constant, Field, Struct};
use crate::{constants, naming};

/// `path` names the struct in the notes. `rivals` are as for [`constants::of`].
pub(super) fn assign(owner: &mut Struct, path: &str, rivals: &[Constant], notes: &mut Vec<String>) {
    let names = field_names(owner);
    let declared = owner.fields.len();
    let fields = owner.fields.iter_mut().chain(&mut owner.rest);
    for (index, (field, name)) in fields.zip(names).enumerate() {
        if field.ident == name {
            continue;
        }
        let shown = match index < declared {
            true => format!("{path}.{}", field.wire),
            false => format!("the map of the undeclared entries of {path}"),
        };
        notes.push(format!(
            "{shown} collides with another name, so it is called {name}"
        ));
        field.ident = name;
    }

    owner.constants = constants::of(owner, rivals);
    for of_field in owner.constants.chunk_by(|a, b| a.field == b.field) {
        let suffixed: Vec<_> = of_field
            .iter()
            .filter(|constant| constant.name != naming::constant(&constant.field, &constant.value))
            .map(|constant| format!("{:?} is called {}", constant.value, constant.name))
            .collect();
        if !suffixed.is_empty() {
            notes.push(format!(
                "constants of {path}.{} collide with other names, so {}",
                of_field[0].field,
                suffixed.join(", ")
            ));
        }
    }
}

/// Those of the declared fields, and then that of the map of undeclared entries.
fn field_names(owner: &Struct) -> Vec<String> {
    let has_metadata = owner.has_metadata();
    let has = |wire| owner.fields.iter().any(|field| field.wire == wire);
    let is_resource = has_metadata && has("apiVersion") && has("kind");
    let declared = |field: &Field| Member {
        plain: field.ident.clone(),
        second_choice: naming::is_identifier(&field.wire).then(|| field.wire.clone()),
        identity: field.wire.clone(),
        // The runtime needs these names, and a resource has had them from the start.
        is_fixed: match field.wire.as_str() {
            "apiVersion" | "kind" => is_resource,
            "metadata" => has_metadata,
            _ => false,
        },
    };
    let rest = owner.rest.iter().map(|rest| Member {
        plain: rest.ident.clone(),
        second_choice: None,
        identity: "*".to_owned(),
        is_fixed: false,
    });
    let members: Vec<_> = owner.fields.iter().map(declared).chain(rest).collect();
    collisions::resolve(&members, collisions::snake_suffixed, |name| {
        vec![
            name.to_owned(),
            naming::builder(name, has_metadata) + "()",
            naming::editor(name) + "()",
        ]
    })
}
