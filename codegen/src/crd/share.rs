//! Makes one struct of all those that differ only in their names, docs and known values.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::model::{Field, Sharing, Source, Struct, Type};

/// All of a struct that is not its name, its docs or its constants.
#[derive(PartialEq, Eq, Hash)]
struct Shape {
    /// The marker of the struct's own schema, which is emitted in its parent's table.
    atomic: bool,
    fields: Vec<FieldShape>,
    rest: Option<FieldShape>,
}

#[derive(PartialEq, Eq, Hash)]
struct FieldShape {
    wire: String,
    /// With the number of a nested struct's group in place of its id.
    ty: Type,
    is_key: bool,
    /// Any other default is only docs.
    key_default: Option<Value>,
}

/// Structs that become one.
#[derive(Default)]
struct Group<'a> {
    indexes: Vec<usize>,
    /// The value of each of their constants.
    constants: HashMap<&'a str, &'a str>,
}

impl<'a> Group<'a> {
    /// One name cannot stand for two values.
    fn admits(&self, owner: &Struct) -> bool {
        owner.constants.iter().all(|constant| {
            let known = self.constants.get(constant.name.as_str());
            known.is_none_or(|value| *value == constant.value)
        })
    }

    fn add(&mut self, index: usize, owner: &'a Struct) {
        self.indexes.push(index);
        for constant in &owner.constants {
            self.constants.insert(&constant.name, &constant.value);
        }
    }
}

/// Turns all but one struct of each shape into aliases. The structs have their final names and
/// modules, and each comes before those nested in it.
pub(super) fn share(structs: &mut [Struct]) {
    for mut alike in by_shape(structs) {
        alike.sort_by_key(|&index| precedence(&structs[index]));
        let [kept, aliases @ ..] = alike.as_slice() else {
            continue;
        };
        let mut constants: Vec<_> = (alike.iter())
            .flat_map(|&index| std::mem::take(&mut structs[index].constants))
            .collect();
        let mut names = HashSet::new();
        constants.retain(|constant| names.insert(constant.name.clone()));
        constants.sort_by(|a, b| (&a.field, &a.value).cmp(&(&b.field, &b.value)));
        structs[*kept].constants = constants;
        for &alias in aliases {
            let [kept, alias] = structs
                .get_disjoint_mut([*kept, alias])
                .expect("a struct is listed once");
            keep_common_docs(kept, alias);
            kept.sharing = Sharing::Kept {
                aliases: aliases.len(),
            };
            alias.sharing = Sharing::Alias {
                module: kept.module.clone(),
                name: kept.apply_name(),
                table: kept.table.clone(),
            };
        }
    }
}

/// The indexes of the structs that can be one. Kinds are left out.
fn by_shape(structs: &[Struct]) -> Vec<Vec<usize>> {
    let mut atomic = HashMap::new();
    for parent in structs {
        let nested = parent.fields.iter().chain(&parent.rest);
        for (id, is_atomic) in nested.filter_map(|field| nested_struct(&field.ty)) {
            atomic.insert((&parent.module, id), is_atomic);
        }
    }

    let mut numbers_of_shape: HashMap<Shape, Vec<usize>> = HashMap::new();
    let mut number_of_struct = HashMap::new();
    let mut groups: Vec<Group<'_>> = Vec::new();
    // Backwards, so that nested structs have their numbers by the time that their parent needs them.
    for (index, owner) in structs.iter().enumerate().rev() {
        if owner.kind.is_some() {
            continue;
        }
        let place = (&owner.module, owner.id.as_str());
        let shape_of = |field: &Field| FieldShape {
            wire: field.wire.clone(),
            ty: renumbered(&field.ty, &|id| number_of_struct[&(&owner.module, id)]),
            is_key: field.is_key,
            key_default: field.key_default().cloned(),
        };
        let shape = Shape {
            atomic: atomic[&place],
            fields: owner.fields.iter().map(shape_of).collect(),
            rest: owner.rest.as_ref().map(shape_of),
        };
        let numbers = numbers_of_shape.entry(shape).or_default();
        let admitting = numbers.iter().find(|&&number| groups[number].admits(owner));
        let number = admitting.copied().unwrap_or_else(|| {
            numbers.push(groups.len());
            groups.push(Group::default());
            groups.len() - 1
        });
        groups[number].add(index, owner);
        number_of_struct.insert(place, number);
    }
    groups.into_iter().map(|group| group.indexes).collect()
}

/// The id of the struct that a type is or holds, and whether that struct is atomic.
fn nested_struct(ty: &Type) -> Option<(&str, bool)> {
    match ty.innermost() {
        Type::Struct { id, atomic, .. } => Some((id, *atomic)),
        _ => None,
    }
}

fn renumbered(ty: &Type, number_of: &dyn Fn(&str) -> usize) -> Type {
    let mut ty = ty.clone();
    let mut inner = &mut ty;
    while let Type::Map { value: next, .. } | Type::List { item: next, .. } | Type::Nullable(next) =
        inner
    {
        inner = next;
    }
    if let Type::Struct { id, .. } = inner {
        *id = number_of(id).to_string();
    }
    ty
}

/// The lowest keeps the struct, and so gives its name to `Debug` and to the compiler's messages.
fn precedence(owner: &Struct) -> (usize, usize, Vec<String>, String) {
    let depth = match &owner.source {
        Source::Crd { steps, .. } => steps.len(),
        Source::BuiltIn => 0,
    };
    (
        depth,
        owner.name.len(),
        owner.module.clone(),
        owner.name.clone(),
    )
}

/// What the docs say must hold wherever the struct is used.
fn keep_common_docs(kept: &mut Struct, alias: &Struct) {
    if let (
        Source::Crd { description, .. },
        Source::Crd {
            description: other, ..
        },
    ) = (&mut kept.source, &alias.source)
    {
        keep_if_same(description, other);
    }
    for (field, other) in kept.fields.iter_mut().zip(&alias.fields) {
        keep_if_same(&mut field.description, &other.description);
        keep_if_same(&mut field.values, &other.values);
        keep_if_same(&mut field.default, &other.default);
    }
}

fn keep_if_same<T: Default + PartialEq>(kept: &mut T, other: &T) {
    if kept != other {
        *kept = T::default();
    }
}
