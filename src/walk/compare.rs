//! Where two values differ, in the paths that the server has for them.

use foldhash::{HashMap, HashMapExt};

use super::{Keying, Shape};
use crate::fields::{Element, ItemKey, Path};
use crate::value::{Error, List, Name, Node, View};

/// How two values differ at one path. Nothing below that path is reported.
#[derive(Clone, Copy)]
pub(crate) enum Difference<'a> {
    /// Two leaves that differ, or a value that one side lacks and has as [`Node::ABSENT`].
    Values {
        old: &'a Node<'a>,
        new: &'a Node<'a>,
    },
    /// All the items of a key that one side has more than once.
    Duplicates {
        old: &'a [Node<'a>],
        new: &'a [Node<'a>],
    },
    /// The items that both lists have stand in another order. Their own differences are reported too.
    Order {
        old: &'a Node<'a>,
        new: &'a Node<'a>,
    },
}

type Report<'a, S> = dyn FnMut(&Path<'_>, Difference<'_>, S) -> Result<(), Error> + 'a;

/// Gives each difference to `report`, with the shape at its path.
pub(crate) fn compare<'s, S: Shape<'s>>(
    old: &Node<'_>,
    new: &Node<'_>,
    shape: S,
    report: &mut Report<'_, S>,
) -> Result<(), Error> {
    compare_at(&Path::Root, old, new, shape, report)
}

fn compare_at<'s, S: Shape<'s>>(
    path: &Path<'_>,
    old: &Node<'_>,
    new: &Node<'_>,
    shape: S,
    report: &mut Report<'_, S>,
) -> Result<(), Error> {
    let shape = shape.of(old).of(new);
    let before = old.view()?;
    let after = new.view()?;
    // Beside a value with children, `null` reads as empty.
    let is_object = |view: View<'_>| view.is_object() || matches!(view, View::Null);
    let has_children = before.has_children() || after.has_children();
    if has_children && is_object(before) && is_object(after) && shape.divides_objects() {
        return compare_entries(path, before, after, shape, report);
    }
    if let (true, Some(before), Some(after)) = (has_children, as_list(before), as_list(after))
        && let Some(keying) = Keying::of(shape)
    {
        // Most lists are unchanged, and finding that out costs far less than matching their items.
        if old.same_as(new) {
            return Ok(());
        }
        let before = Groups::of(before.items().collect(), &keying)?;
        let after = Groups::of(after.items().collect(), &keying)?;
        if !before.shared_keys(&after).eq(after.shared_keys(&before)) {
            report(path, Difference::Order { old, new }, shape)?;
        }
        return compare_items(path, &before, &after, shape.item(), report);
    }
    if old.same_as(new) {
        Ok(())
    } else {
        report(path, Difference::Values { old, new }, shape)
    }
}

fn as_list(view: View<'_>) -> Option<&dyn List> {
    static EMPTY: Vec<bool> = Vec::new();
    match view {
        View::List(list) => Some(list),
        View::Null => Some(&EMPTY),
        _ => None,
    }
}

fn compare_entries<'s, S: Shape<'s>>(
    path: &Path<'_>,
    old: View<'_>,
    new: View<'_>,
    shape: S,
    report: &mut Report<'_, S>,
) -> Result<(), Error> {
    let mut entry = |name: Name<'_>, old: &Node<'_>, new: &Node<'_>| {
        compare_at(&path.field(name.text), old, new, shape.field(name), report)
            .map_err(|error| error.in_field(name.text))
    };
    old.for_each_entry(|name, before| entry(name, before, &new.entry_at(name)))?;
    new.for_each_entry(|name, after| {
        if old.entry_at(name).is_absent() {
            entry(name, &Node::ABSENT, after)
        } else {
            Ok(())
        }
    })
}

fn compare_items<'s, S: Shape<'s>>(
    path: &Path<'_>,
    old: &Groups<'_>,
    new: &Groups<'_>,
    shape: S,
    report: &mut Report<'_, S>,
) -> Result<(), Error> {
    let added = new.keys.iter().filter(|key| old.items(key).is_empty());
    for key in old.keys.iter().chain(added) {
        let path = path.step(Element::Item(key.clone()));
        match (old.items(key), new.items(key)) {
            ([old], [new]) => compare_at(&path, old, new, shape, report)?,
            ([old], []) => compare_at(&path, old, &Node::ABSENT, shape, report)?,
            ([], [new]) => compare_at(&path, &Node::ABSENT, new, shape, report)?,
            (old, new)
                if old.len() == new.len()
                    && old.iter().zip(new).all(|(old, new)| old.same_as(new)) => {}
            (old, new) => report(&path, Difference::Duplicates { old, new }, shape)?,
        }
    }
    Ok(())
}

/// The items of a list, by key.
struct Groups<'a> {
    /// In the order in which they first occur.
    keys: Vec<ItemKey<'static>>,
    items: HashMap<ItemKey<'static>, Vec<Node<'a>>>,
}

impl<'a> Groups<'a> {
    fn of(items: Vec<Node<'a>>, keying: &Keying<'_>) -> Result<Self, Error> {
        let mut groups = Self {
            keys: Vec::with_capacity(items.len()),
            items: HashMap::with_capacity(items.len()),
        };
        for item in items {
            let key = keying.key_of(item.view()?)?.rounded().into_owned();
            let group = groups.items.entry(key).or_insert_with_key(|key| {
                groups.keys.push(key.clone());
                Vec::new()
            });
            group.push(item);
        }
        Ok(groups)
    }

    fn items(&self, key: &ItemKey<'static>) -> &[Node<'a>] {
        self.items.get(key).map_or(&[], Vec::as_slice)
    }

    fn shared_keys(&self, other: &Groups<'_>) -> impl Iterator<Item = &ItemKey<'static>> {
        self.keys
            .iter()
            .filter(|key| other.items.contains_key(*key))
    }
}
