//! The owned items of a keyed list or a set.

use foldhash::{HashMap, HashMapExt};

use super::peers::{ItemPlace, PeerItems};
use super::{Owned, Take, spelled};
use crate::fields::{Element, FieldSet};
use crate::reflect::{Error, Fault, ItemKey, List, Node, Scalar, Schema, Source, Table, View};

impl Owned<'_> {
    /// Gives each owned item of `list` to `take`, in the live order.
    pub(crate) fn items(&self, list: &dyn List, take: &mut Take<'_>) -> Result<(), Error> {
        let peers = PeerItems::new(self.place);
        if !self.set.has_children() {
            return self.items_of_nobody_else(list, &peers, take);
        }
        self.walk.inexact_if(|| self.set.has_self_marker());
        if let Schema::Keyed(names, _) = self.schema
            && let Some(matches) =
                spelled::match_all(list, self.set, names, self.schema.item_table())
        {
            return matches.iter().try_for_each(|(node, key, set)| {
                self.item(node, ItemPlace { list: &peers, key }, *set, names, take)
            });
        }
        self.items_by_parsed_key(list, &peers, take)
    }

    fn items_by_parsed_key(
        &self,
        list: &dyn List,
        peers: &PeerItems<'_>,
        take: &mut Take<'_>,
    ) -> Result<(), Error> {
        let owned = self
            .set
            .children()
            .map(parse_item)
            .collect::<Result<Vec<_>, _>>()?;
        let keying = Keying::new(self.schema, owned.iter().map(|(key, ..)| key));
        let mut by_key = HashMap::with_capacity(owned.len());
        for (index, (key, ..)) in owned.iter().enumerate() {
            if by_key.insert(key, index).is_some() {
                return Err(Error::from(Fault::DuplicateKey).under(key));
            }
        }

        let mut is_found = vec![false; owned.len()];
        for node in list.items() {
            let item = node.view()?;
            self.check_keys_are_known(item, &keying)?;
            let Some(index) = keying.find(item, &mut |key| by_key.get(key).copied())? else {
                continue;
            };
            let (key, text, set) = &owned[index];
            if std::mem::replace(&mut is_found[index], true) {
                return Err(Error::from(Fault::DuplicateKey).under(key));
            }
            self.item(
                &node,
                ItemPlace {
                    list: peers,
                    key: text,
                },
                *set,
                &keying.names,
                take,
            )?;
        }

        let mut absent = owned.iter().zip(is_found).filter(|(_, is_found)| !is_found);
        absent.try_for_each(|((key, _, set), _)| {
            self.walk
                .absent_path(*set, self.schema.element())
                .map_err(|error| error.under(key))
        })
    }

    fn item(
        &self,
        node: &Node<'_>,
        place: ItemPlace<'_, '_>,
        set: FieldSet<'_>,
        keys: &[&str],
        take: &mut Take<'_>,
    ) -> Result<(), Error> {
        self.walk.inexact_if(|| !set.is_member());
        let schema = if keys.is_empty() {
            Schema::Atomic
        } else {
            self.schema.element()
        };
        let owned = Owned {
            set,
            schema,
            place: &place,
            keys,
            ..*self
        };
        owned
            .select(node, take)
            .map_err(|error| match Element::parse(place.key) {
                Ok(key) => error.under(key),
                Err(invalid) => invalid,
            })
    }

    /// A granular list that is owned with nothing below it was atomic when it was applied, or `null`.
    fn items_of_nobody_else(
        &self,
        list: &dyn List,
        peers: &PeerItems<'_>,
        take: &mut Take<'_>,
    ) -> Result<(), Error> {
        self.walk.inexact();
        let theirs = peers.by_key()?;
        let keying = Keying::new(self.schema, theirs.keys());
        list.items().try_for_each(|node| {
            let item = node.view()?;
            match keying.find(item, &mut |key| theirs.contains_key(key).then_some(0))? {
                Some(_) => Ok(()),
                None => take(&Source::whole(item)),
            }
        })
    }

    /// An item cannot be matched, and so would be deleted, if its type lacks one of the key fields.
    fn check_keys_are_known(&self, item: View<'_>, keying: &Keying<'_>) -> Result<(), Error> {
        let mut unknown = keying.names[keying.in_schema..]
            .iter()
            .filter(|name| item.is_object() && item.entry(name).is_none());
        unknown.try_for_each(|name| {
            self.walk
                .unknown_path(false)
                .map_err(|error| error.in_field(name).under("[]"))
        })
    }
}

fn parse_item<'a>(
    child: Result<(&'a str, FieldSet<'a>), Error>,
) -> Result<(ItemKey<'a>, &'a str, FieldSet<'a>), Error> {
    let (key, set) = child?;
    match Element::parse(key)? {
        Element::Item(parsed) => Ok((parsed, key, set)),
        _ => Err(Error::malformed(format_args!(
            "{key:?} stands among the items of a list"
        ))),
    }
}

/// How the items of one list are identified.
struct Keying<'a> {
    /// The key fields of the schema, then any others that the entries use. None for a set.
    names: Vec<&'a str>,
    in_schema: usize,
    item_table: Option<&'static Table>,
}

impl<'a> Keying<'a> {
    fn new(schema: Schema, recorded: impl Iterator<Item = &'a ItemKey<'a>>) -> Self {
        let declared = if let Schema::Keyed(names, _) = schema {
            names
        } else {
            &[]
        };
        let mut names = declared.to_vec();
        for key in recorded {
            if matches!(key, ItemKey::Value(_)) {
                return Self {
                    names: Vec::new(),
                    in_schema: 0,
                    item_table: None,
                };
            }
            for name in key.names() {
                if !names.contains(&name.as_ref()) {
                    names.push(name);
                }
            }
        }
        Self {
            names,
            in_schema: declared.len(),
            item_table: schema.item_table(),
        }
    }

    fn find(
        &self,
        item: View<'_>,
        look_up: &mut dyn FnMut(&ItemKey<'_>) -> Option<usize>,
    ) -> Result<Option<usize>, Error> {
        if self.names.is_empty() {
            return Ok(look_up(&ItemKey::Value(Scalar::of(item)?).rounded()));
        }
        let key = ItemKey::of_item(item, &self.names, self.item_table)?.rounded();
        match (look_up(&key), key) {
            // Go keys an omitted string as "", though the object does not hold it.
            (None, ItemKey::Fields(mut fields)) if fields.as_slice().len() < self.names.len() => {
                for &name in &self.names {
                    if !fields.as_slice().iter().any(|(present, _)| present == name) {
                        fields.push(name.into(), Scalar::Str("".into()));
                    }
                }
                Ok(look_up(&ItemKey::Fields(fields)))
            }
            (found, _) => Ok(found),
        }
    }
}
