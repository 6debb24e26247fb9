//! `PartialEq` for every apply type, even one that holds a value with no `PartialEq` of its own.

use super::{Node, Read, View};

/// Whether two values of one type hold the same.
pub fn equal(left: &dyn Read, right: &dyn Read) -> bool {
    nodes_equal(&left.read(), &right.read())
}

fn nodes_equal(left: &Node<'_>, right: &Node<'_>) -> bool {
    let (Ok(left), Ok(right)) = (left.view(), right.view()) else {
        return false;
    };
    match (left, right) {
        (View::Absent, View::Absent) | (View::Null, View::Null) => true,
        (View::Bool(left), View::Bool(right)) => left == right,
        (View::Int(left), View::Int(right)) => left == right,
        (View::Uint(left), View::Uint(right)) => left == right,
        (View::F32(left), View::F32(right)) => left == right,
        (View::F64(left), View::F64(right)) => left == right,
        (View::Str(left), View::Str(right)) => left == right,
        (View::Time(left), View::Time(right)) => left == right,
        (View::MicroTime(left), View::MicroTime(right)) => left == right,
        (View::Bytes(left), View::Bytes(right)) => left == right,
        (View::Struct(left), View::Struct(right)) => {
            std::ptr::eq(left.table(), right.table())
                && (0..left.table().fields.len())
                    .all(|index| nodes_equal(&left.field(index), &right.field(index)))
        }
        (View::Object(left), View::Object(right)) => {
            left.entries().count() == right.entries().count()
                && left
                    .entries()
                    .all(|(name, node)| nodes_equal(&node, &right.get(&name)))
        }
        (View::List(left), View::List(right)) => {
            let (left, right) = (left.items(), right.items());
            left.len() == right.len()
                && left
                    .zip(right)
                    .all(|(left, right)| nodes_equal(&left, &right))
        }
        _ => false,
    }
}
