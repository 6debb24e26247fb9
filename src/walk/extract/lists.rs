//! The owned items of a keyed list or a set.

use super::peers::{ItemPlace, PeerItems};
use super::{Owned, spelled};
use crate::fields::{Element, FieldSet, ItemKey};
use crate::schema::Schema;
use crate::value::{Error, Fault, List, Node, Source, Take, View};
use crate::walk::RecordedItems;

impl Owned<'_> {
    /// Gives each owned item of `list` to `take`, in the live order.
    pub(super) fn owned_items(&self, list: &dyn List, take: &mut Take<'_>) -> Result<(), Error> {
        let peers = PeerItems::new(self.place);
        if !self.set.has_children() {
            return self.items_of_nobody_else(list, &peers, take);
        }
        self.walk.inexact_if(|| self.set.has_self_marker());
        if let Schema::Keyed(names, _) = self.schema
            && let Some(matches) = spelled::match_all(list, self.set, names)
        {
            return matches.iter().try_for_each(|(node, key, set)| {
                self.item(node, ItemPlace { list: &peers, key }, *set, names, take)
            });
        }
        self.items_by_parsed_key(list, &peers, take)
    }

    #[inline(never)]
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
        let recorded = RecordedItems::new(self.schema, owned.iter().map(|(key, ..)| key).collect());
        if let Some(key) = recorded.duplicate() {
            return Err(Error::from(Fault::DuplicateKey).under(key));
        }

        let mut is_found = vec![false; owned.len()];
        for node in list.items() {
            let item = node.view()?;
            self.check_keys_are_known(item, recorded.key_names())?;
            let Some(index) = recorded.find(item)? else {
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
                recorded.key_names(),
                take,
            )?;
        }

        let mut absent = owned.iter().zip(is_found).filter(|(_, is_found)| !is_found);
        absent.try_for_each(|((key, _, set), _)| {
            self.check_not_slimmed(true, *set, self.schema.element())
                .and_then(|()| self.walk.absent_path(*set, self.schema.element()))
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
        let theirs = RecordedItems::new(self.schema, peers.by_key()?.keys().collect());
        list.items().try_for_each(|node| {
            let item = node.view()?;
            match theirs.find(item)? {
                Some(_) => Ok(()),
                None => take(&Source::whole(item)),
            }
        })
    }

    /// An item cannot be matched, and so would be deleted, if its type lacks one of the key fields.
    fn check_keys_are_known(&self, item: View<'_>, names: &[&str]) -> Result<(), Error> {
        let declared = if let Schema::Keyed(declared, _) = self.schema {
            declared
        } else {
            &[]
        };
        let mut unknown = names.iter().filter(|name| {
            !declared.contains(name) && item.is_object() && item.entry(name).is_none()
        });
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
