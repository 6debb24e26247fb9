//! `Debug` for every apply type: only what is set, and never a Secret's values.

use std::fmt::{self, Debug, Formatter};

use super::{Node, Read, View};
use crate::metadata::LAST_APPLIED_ANNOTATION;

/// Prints what is set.
pub fn debug(value: &dyn Read, f: &mut Formatter<'_>) -> fmt::Result {
    Shown(&value.read(), Secrecy::Public).fmt(f)
}

/// Where a value stands in relation to a Secret's contents.
#[derive(Clone, Copy)]
enum Secrecy {
    Public,
    InSecret,
    Data,
    Hidden,
}

impl Secrecy {
    fn of_object(self, object: View<'_>) -> Self {
        let is_secret = || {
            object
                .entry("kind")
                .is_some_and(|kind| matches!(kind.node.view(), Ok(View::Str("Secret"))))
        };
        match self {
            Self::Public if is_secret() => Self::InSecret,
            other => other,
        }
    }

    fn of_entry(self, name: &str) -> Self {
        match (self, name) {
            (Self::InSecret, "data" | "stringData") => Self::Data,
            // kubectl copies the whole Secret into this annotation.
            (Self::InSecret, LAST_APPLIED_ANNOTATION) | (Self::Data, _) => Self::Hidden,
            (other, _) => other,
        }
    }
}

struct Shown<'a>(&'a Node<'a>, Secrecy);

impl Debug for Shown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let &Self(node, secrecy) = self;
        let view = match (node.view(), secrecy) {
            (Ok(view), Secrecy::Data) if view.is_object() => view,
            (_, Secrecy::Data | Secrecy::Hidden) => return f.write_str("<redacted>"),
            (Ok(view), _) => view,
            (Err(error), _) => return write!(f, "<{error}>"),
        };
        let secrecy = secrecy.of_object(view);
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
