//! `Debug` for every apply type: only what is set, and never a Secret's values.

use std::fmt::{self, Debug, Formatter};

use super::{AsNode, Node, REDACTED, Secrecy, View};

/// Prints what is set.
pub fn debug(value: &dyn AsNode, f: &mut Formatter<'_>) -> fmt::Result {
    Shown(&value.as_node(), Secrecy::Public).fmt(f)
}

struct Shown<'a>(&'a Node<'a>, Secrecy);

impl Debug for Shown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let &Self(node, secrecy) = self;
        let view = match (node.view(), secrecy) {
            (Ok(view), _) => view,
            (Err(_), Secrecy::Data | Secrecy::Hidden) => return f.write_str(REDACTED),
            (Err(error), _) => return write!(f, "<{error}>"),
        };
        let secrecy = secrecy.of_value(view);
        if secrecy.hides(view) {
            return f.write_str(REDACTED);
        }
        match view {
            View::Absent | View::Null => f.write_str("null"),
            View::Bool(flag) => flag.fmt(f),
            View::Int(number) => number.fmt(f),
            View::Uint(number) => number.fmt(f),
            View::F32(number) => number.fmt(f),
            View::F64(number) => number.fmt(f),
            View::Str(text) => text.fmt(f),
            View::Time(time) => time.0.fmt(f),
            View::MicroTime(time) => time.0.fmt(f),
            View::Bytes(bytes) => write!(f, "b\"{}\"", bytes.0.escape_ascii()),
            View::Struct(value) => {
                let mut out = f.debug_struct(value.table().name);
                for (index, field) in value.table().fields.iter().enumerate() {
                    let node = value.field(index);
                    if !node.is_absent() {
                        out.field(field.ident, &Shown(&node, secrecy.of_entry(field.name)));
                    }
                }
                out.finish()
            }
            View::Object(value) => {
                let mut out = f.debug_map();
                for (name, node) in value.entries() {
                    out.entry(&name, &Shown(&node, secrecy.of_entry(&name)));
                }
                out.finish()
            }
            View::List(list) => {
                let mut out = f.debug_list();
                for node in list.items() {
                    out.entry(&Shown(&node, secrecy));
                }
                out.finish()
            }
        }
    }
}
