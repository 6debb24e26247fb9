//! Laying one value over another, as an apply does before it prunes.

use foldhash::{HashMap, HashMapExt};

use super::{Keying, Shape};
use crate::value::{Build, Error, List, Node, Part, Source, Take, TakeEntry, View};

/// `overlay` laid over `base`, as a value of any type.
pub(crate) fn merge<'s, T: Build>(
    base: &Node<'_>,
    overlay: &Node<'_>,
    shape: impl Shape<'s>,
) -> Result<T, Error> {
    merge_into(base, overlay, shape, &mut T::build)
}

/// Gives the merged value to `take`.
pub(crate) fn merge_into<'s, T>(
    base: &Node<'_>,
    overlay: &Node<'_>,
    shape: impl Shape<'s>,
    take: &mut dyn FnMut(&Source<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    let shape = shape.of(overlay);
    let above = overlay.view()?;
    if matches!(above, View::Absent) {
        return take(&Source::exact(base.view()?));
    }
    let below = base.view()?;
    let is_divided = match below {
        View::List(_) => shape.list_keys().is_some(),
        _ => shape.of(base).divides_objects(),
    };
    match (below, above) {
        _ if !is_divided || !below.has_children() => take(&Source::exact(above)),
        // `null` reads as empty, and so removes nothing.
        (_, View::Null) => take(&Source::exact(below)),
        (View::List(_), View::List(_)) => take(&Source::part(above, &Over { base: below, shape })),
        _ if can_share_entries(below, above) => {
            take(&Source::part(above, &Over { base: below, shape }))
        }
        _ => take(&Source::exact(above)),
    }
}

/// Two variants of an enum cannot stand in one value.
fn can_share_entries(base: View<'_>, overlay: View<'_>) -> bool {
    match overlay {
        View::Object(variant) if variant.is_variant() => variant
            .entries()
            .all(|(name, _)| !base.get(&name).is_absent()),
        _ => base.is_object() && overlay.is_object(),
    }
}

/// What is below a container of the overlay.
struct Over<'a, S> {
    base: View<'a>,
    shape: S,
}

impl<'s, S: Shape<'s>> Part for Over<'_, S> {
    fn entries(&self, overlay: View<'_>, take: &mut TakeEntry<'_>) -> Result<(), Error> {
        self.base.for_each_entry(|name, below| {
            let above = overlay.entry_at(name);
            if above.is_absent()
                && (is_displaced(self.base, overlay, name.text)
                    || self.shape.displaces(self.base, overlay, name.text))
            {
                return Ok(());
            }
            merge_into(below, &above, self.shape.field(name), &mut |merged| {
                take(name, merged)
            })
            .map_err(|error| error.in_field(name.text))
        })?;
        Source::exact(overlay).entries(
            &mut |name, above| match self.base.entry_at(name).is_absent() {
                true => take(name, above),
                false => Ok(()),
            },
        )
    }

    fn items(&self, overlay: &dyn List, take: &mut Take<'_>) -> Result<(), Error> {
        let (View::List(base), Some(keying)) = (self.base, Keying::of(self.shape)) else {
            return Source::exact(View::List(overlay)).items(take);
        };
        let base: Vec<_> = base.items().collect();
        let overlay: Vec<_> = overlay.items().collect();
        let pairing = Pairing::find(&base, &overlay, &keying)?;
        for origin in pairing.order() {
            match origin {
                Origin::Base(index) => take(&Source::exact(base[index].view()?))?,
                Origin::Overlay(index) => match pairing.in_base[index] {
                    BaseItems::One(below) => {
                        merge_into(&base[below], &overlay[index], self.shape.item(), take)?
                    }
                    BaseItems::None | BaseItems::Several => {
                        take(&Source::exact(overlay[index].view()?))?
                    }
                },
            }
        }
        Ok(())
    }

    fn item_count(&self) -> usize {
        match self.base {
            View::List(list) => list.count(),
            _ => 0,
        }
    }
}

/// Whether an entry of the base belongs to a flattened enum or whole value that the overlay replaces.
fn is_displaced(base: View<'_>, overlay: View<'_>, name: &str) -> bool {
    let (View::Struct(base), View::Struct(overlay)) = (base, overlay) else {
        return false;
    };
    base.table().flattened().any(|(index, _)| {
        let below = base.field(index);
        let above = overlay.field(index);
        match (below.view(), above.view()) {
            (_, Ok(View::Absent | View::Null)) => false,
            (Ok(View::Str(variant)), _) => variant == name,
            (Ok(inner_base), Ok(inner))
                if !above.is_opaque() && can_share_entries(inner_base, inner) =>
            {
                is_displaced(inner_base, inner, name)
            }
            (Ok(replaced), _) => !replaced.get(name).is_absent(),
            (Err(_), _) => false,
        }
    })
}

/// Which items of two lists have the same key.
struct Pairing {
    /// For each item of the base.
    in_overlay: Vec<Option<usize>>,
    /// For each item of the overlay.
    in_base: Vec<BaseItems>,
}

#[derive(Clone, Copy, PartialEq)]
enum BaseItems {
    None,
    One(usize),
    /// Duplicates, which are all replaced.
    Several,
}

/// An item of the merged list, by its index in the list that it comes from.
pub(crate) enum Origin {
    Base(usize),
    Overlay(usize),
}

/// The items that two keyed lists or sets give together, in order.
pub(crate) fn merged_order(
    base: &[Node<'_>],
    overlay: &[Node<'_>],
    keying: &Keying<'_>,
) -> Result<Vec<Origin>, Error> {
    Ok(Pairing::find(base, overlay, keying)?.order())
}

impl Pairing {
    fn find(base: &[Node<'_>], overlay: &[Node<'_>], keying: &Keying<'_>) -> Result<Self, Error> {
        let mut by_key = HashMap::with_capacity(overlay.len());
        for (index, item) in overlay.iter().enumerate() {
            by_key
                .entry(keying.identity_of(item.view()?)?)
                .or_insert(index);
        }
        let mut in_overlay = Vec::with_capacity(base.len());
        let mut in_base = vec![BaseItems::None; overlay.len()];
        for (index, item) in base.iter().enumerate() {
            let above = by_key.get(&keying.identity_of(item.view()?)?).copied();
            if let Some(above) = above {
                in_base[above] = if in_base[above] == BaseItems::None {
                    BaseItems::One(index)
                } else {
                    BaseItems::Several
                };
            }
            in_overlay.push(above);
        }
        Ok(Self {
            in_overlay,
            in_base,
        })
    }

    /// The server's order: each list keeps its own, and where they disagree the overlay's wins.
    fn order(&self) -> Vec<Origin> {
        let mut order = Vec::with_capacity(self.in_overlay.len() + self.in_base.len());
        let mut shared = (0..self.in_base.len())
            .filter(|&index| self.in_base[index] != BaseItems::None)
            .peekable();
        let mut waiting = 0;
        for (index, above) in self.in_overlay.iter().enumerate() {
            match above {
                None => order.push(Origin::Base(index)),
                Some(above) if shared.next_if_eq(above).is_some() => {
                    order.extend((waiting..=*above).map(Origin::Overlay));
                    waiting = above + 1;
                }
                Some(_) => {}
            }
        }
        order.extend((waiting..self.in_base.len()).map(Origin::Overlay));
        order
    }
}
