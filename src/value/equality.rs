//! The one equality and the one hash. Two values are the same when the server would take them for the
//! same, whatever their Rust types: leaves compare by their [`Canonical`] form. Only `==` is stricter.

use std::hash::{Hash, Hasher};

use super::{AsNode, Canonical, Error, Node, Source, View};

/// `PartialEq` for every apply type, even one that holds a value with no `PartialEq` of its own.
pub fn equal(left: &dyn AsNode, right: &dyn AsNode) -> bool {
    left.as_node().matches(&right.as_node(), Leaves::Exact)
}

/// How two leaves are compared.
#[derive(Clone, Copy)]
enum Leaves {
    /// As a derived `PartialEq` would: `1` is not `1.0`, and a time keeps its fraction of a second.
    Exact,
    Canonical,
}

impl Node<'_> {
    /// False if either cannot be read.
    pub(crate) fn same_as(&self, other: &Node<'_>) -> bool {
        self.matches(other, Leaves::Canonical)
    }

    fn matches(&self, other: &Node<'_>, leaves: Leaves) -> bool {
        match (self.view(), other.view()) {
            (Ok(left), Ok(right)) => matches(&Source::whole(left), right, leaves),
            _ => false,
        }
    }
}

/// Whether what `source` selects is all of `view`. False if either cannot be read.
#[inline]
pub(crate) fn same(source: &Source<'_>, view: View<'_>) -> bool {
    matches(source, view, Leaves::Canonical)
}

#[inline]
fn matches(source: &Source<'_>, view: View<'_>, leaves: Leaves) -> bool {
    match (source.view, view) {
        // Most values are strings, and need no call.
        (View::Str(left), View::Str(right)) => left == right,
        _ => non_string_matches(source, view, leaves),
    }
}

fn non_string_matches(source: &Source<'_>, view: View<'_>, leaves: Leaves) -> bool {
    match (source.view, view) {
        (View::Int(left), View::Int(right)) => left == right,
        (View::Bool(left), View::Bool(right)) => left == right,
        (View::Bytes(left), View::Bytes(right)) => left == right,
        // The normal form would round the largest of these, and make NaN equal to itself.
        (View::Uint(left), View::Uint(right)) => left == right,
        (View::F32(left), View::F32(right)) => left == right,
        (View::F64(left), View::F64(right)) => left == right,
        (View::Absent, other) | (other, View::Absent) => matches!(other, View::Absent),
        (View::List(_), View::List(list)) => {
            let mut items = list.items();
            let all_match = source.all_items(|item| match items.next() {
                Some(other) => Ok(matches(item, other.view()?, leaves)),
                None => Ok(false),
            });
            all_match.unwrap_or(false) && items.next().is_none()
        }
        (left, right) if left.is_object() && right.is_object() => {
            let mut count = 0;
            let all_match = source.all_entries(|name, value| {
                count += 1;
                Ok(matches(value, right.entry_at(name).view()?, leaves))
            });
            all_match.unwrap_or(false) && right.entry_count() == count
        }
        (left, right) if left.is_scalar() && right.is_scalar() => leaves.agree(left, right),
        _ => false,
    }
}

impl Leaves {
    fn agree(self, left: View<'_>, right: View<'_>) -> bool {
        match (self, left, right) {
            (Self::Canonical, ..) => match (Canonical::of(left), Canonical::of(right)) {
                (Ok(left), Ok(right)) => left == right,
                _ => false,
            },
            (Self::Exact, View::Null, View::Null) => true,
            (Self::Exact, View::Time(left), View::Time(right)) => left == right,
            (Self::Exact, View::MicroTime(left), View::MicroTime(right)) => left == right,
            (Self::Exact, ..) => false,
        }
    }
}

// These bytes occur in no string and start no other leaf.
const TEXT: u8 = 0xfb;
const OBJECT: u8 = 0xfc;
const LIST: u8 = 0xfd;
const END: u8 = 0xfe;

/// Feeds a value to a hasher. Equal values of one Rust type give the same bytes.
#[inline(always)]
pub(crate) fn hash(view: View<'_>, hasher: &mut impl Hasher) -> Result<(), Error> {
    // Most values are strings, and need no call.
    let View::Str(text) = view else {
        return hash_non_string(&view, hasher);
    };
    hasher.write_u8(TEXT);
    hasher.write(text.as_bytes());
    hasher.write_u8(END);
    Ok(())
}

fn hash_non_string(view: &View<'_>, hasher: &mut impl Hasher) -> Result<(), Error> {
    match *view {
        View::Struct(_) | View::Object(_) => {
            hasher.write_u8(OBJECT);
            view.for_each_entry(|name, node| {
                name.text.hash(hasher);
                hash(node.view()?, hasher)
            })?;
        }
        View::List(list) => {
            hasher.write_u8(LIST);
            let mut hashed = Ok(());
            list.all(&mut |item| {
                hashed = item.view().and_then(|item| hash(item, hasher));
                hashed.is_ok()
            });
            hashed?;
        }
        leaf => return Canonical::of(leaf).map(|leaf| leaf.hash(hasher)),
    }
    hasher.write_u8(END);
    Ok(())
}
