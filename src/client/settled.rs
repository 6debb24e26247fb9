//! Deciding that an apply would change neither the object nor its ownership.
//!
//! There are two proofs. The manager's extraction is exactly the configuration, which needs no
//! memory. Or the same configuration was applied before, and all that it bears on is as that apply
//! left it, which holds however the server rewrote the values.

use std::collections::BTreeSet;
use std::convert::identity;
use std::hash::{DefaultHasher, Hash, Hasher};

use kube::core::ObjectMeta;
use serde_json::{Map, Value};

use super::Outcome;
use super::body::Body;
use super::call::Call;
use super::memory::Settled;
use crate::fields::EntryExt;
use crate::value::{AsNode, Canonical, Error, Source, View};
use crate::walk::{Extraction, Live};

/// A configuration and a copy of its object.
pub(super) struct Comparison<'a> {
    pub call: &'a Call<'a>,
    pub configuration: &'a dyn AsNode,
    /// `modify` sends something else than `apply` does for the same configuration.
    pub is_modify: bool,
    pub live: Live<'a>,
    pub metadata: &'a ObjectMeta,
}

impl Comparison<'_> {
    /// False whenever there is doubt, and so after any error.
    pub fn would_change_nothing(&self) -> bool {
        let Call {
            applier,
            target,
            subresource,
            ..
        } = self.call;
        let is_same_object = self.metadata.name.as_deref() == Some(target.name)
            && self.metadata.namespace.as_deref() == target.namespace
            && self.call.check_uid(self.metadata).is_ok();
        if !is_same_object
            || !applier
                .memory
                .is_current(target, self.metadata.resource_version.as_deref())
        {
            return false;
        }
        let Some(now) = self.fingerprints() else {
            return false;
        };
        if applier.memory.settled(target, subresource) == Some(now) {
            return true;
        }
        let is_exact = self.is_exactly_extracted() == Some(true);
        if is_exact {
            applier.memory.settle(target, subresource, now);
        }
        is_exact
    }

    /// Takes the copy as the server's answer to an apply of the configuration.
    pub fn remember(&self, outcome: Outcome) {
        let Call {
            applier,
            target,
            subresource,
            dry_run: false,
            ..
        } = self.call
        else {
            return;
        };
        let Some(now) = self.fingerprints() else {
            return;
        };
        let before = applier
            .memory
            .settled(target, subresource)
            .map(|before| Settled {
                is_certain: true,
                ..before
            });
        let is_certain = before == Some(now) || self.may_take_two_applies(outcome) == Some(false);
        applier
            .memory
            .settle(target, subresource, Settled { is_certain, ..now });
    }

    fn extraction(&self) -> Extraction<'_> {
        let Call {
            target,
            manager,
            subresource,
            ..
        } = self.call;
        Extraction {
            kind: target.kind,
            live: self.live,
            metadata: self.metadata,
            manager,
            subresource,
        }
    }

    fn body(&self) -> Option<Body> {
        Body::new(self.configuration, &self.call.target).ok()
    }

    fn is_exactly_extracted(&self) -> Option<bool> {
        let extracted: Map<String, Value> = self.extraction().run_if_exact()?;
        let extracted = Body::new(&extracted, &self.call.target).ok()?;
        let wanted = self.body()?.at_version(None);
        Some(
            Canonical::of(View::Object(&extracted.0)).ok()?
                == Canonical::of(View::Object(&wanted.0)).ok()?,
        )
    }

    fn fingerprints(&self) -> Option<Settled> {
        let node = self.configuration.as_node();
        let wanted = node.view().ok()?;
        let mut configuration = Fingerprint::new(self.call);
        self.is_modify.hash(&mut configuration.hasher);
        configuration.add(&Source::whole(wanted)).ok()?;

        let mut state = Fingerprint::new(self.call);
        self.metadata.uid.hash(&mut state.hasher);
        self.extraction().walk(&mut |owned| state.add(owned)).ok()?;
        let mut entries = self.metadata.managed_fields.iter().flatten();
        if let Some(entry) =
            entries.find(|entry| entry.is_apply_by(self.call.manager, self.call.subresource))
        {
            (
                &entry.api_version,
                entry.fields_v1.as_ref().map(|fields| &fields.0),
            )
                .hash(&mut state.hasher);
        }
        let is_secret = self.call.target.is("", "Secret");
        if is_secret || configuration.has_empty_list {
            let body = Value::from(self.body()?.0);
            self.live
                .with_view(self.metadata, &|_| true, &mut |live| {
                    state.add_unowned_effects(&body, live, is_secret)
                })
                .ok()?;
        }
        Some(Settled {
            configuration: configuration.hasher.finish(),
            state: state.hasher.finish(),
            is_certain: true,
        })
    }

    /// An apply deletes a struct that it empties, and the next one puts `{}` back. A list item that
    /// is `{}` comes and goes by turns.
    fn may_take_two_applies(&self, outcome: Outcome) -> Option<bool> {
        let body = Value::from(self.body()?.0);
        let empty_objects = paths_to(&body, &|json| json.as_object().is_some_and(Map::is_empty));
        if empty_objects.is_empty() {
            return Some(false);
        }
        let extracted: Value = self.extraction().run().ok()?;
        let is_lost = |path: &Vec<&str>| {
            count_at(View::of_json(&extracted), path).ok()
                < count_at(View::of_json(&body), path).ok()
        };
        let has_empty_item = |json: &Value| {
            json.as_array()
                .is_some_and(|items| items.contains(&Map::new().into()))
        };
        Some(
            (outcome == Outcome::Applied && empty_objects.iter().any(is_lost))
                || !paths_to(&body, &has_empty_item).is_empty(),
        )
    }
}

struct Fingerprint {
    hasher: DefaultHasher,
    has_empty_list: bool,
}

impl Fingerprint {
    fn new(call: &Call<'_>) -> Self {
        Self {
            hasher: call.applier.memory.hasher(),
            has_empty_list: false,
        }
    }

    fn add(&mut self, source: &Source<'_>) -> Result<(), Error> {
        // These three bytes occur in no string and start no scalar.
        const OBJECT: u8 = 0xfc;
        const LIST: u8 = 0xfd;
        const END: u8 = 0xfe;
        match source.view {
            View::Struct(_) | View::Object(_) => {
                self.hasher.write_u8(OBJECT);
                source.entries(&mut |name, value| {
                    name.text.hash(&mut self.hasher);
                    self.add(value)
                })?;
            }
            View::List(list) => {
                self.has_empty_list |= list.count() == 0;
                self.hasher.write_u8(LIST);
                source.items(&mut |item| self.add(item))?;
            }
            scalar => return Canonical::of(scalar).map(|scalar| scalar.hash(&mut self.hasher)),
        }
        self.hasher.write_u8(END);
        Ok(())
    }

    /// What an apply writes without coming to own it: an empty keyed list or set, and a Secret's `stringData`.
    fn add_unowned_effects(
        &mut self,
        body: &Value,
        live: View<'_>,
        is_secret: bool,
    ) -> Result<(), Error> {
        for path in paths_to(body, &|json| json.as_array().is_some_and(Vec::is_empty)) {
            count_at(live, &path)?.hash(&mut self.hasher);
        }
        let Some(data) = live.entry("data").filter(|_| is_secret) else {
            return Ok(());
        };
        data.node
            .view()?
            .for_each_entry(
                identity,
                &mut |name, _, value| match body["stringData"].get(name) {
                    Some(_) => {
                        Canonical::of_node(value).map(|value| (name, value).hash(&mut self.hasher))
                    }
                    None => Ok(()),
                },
            )
    }
}

/// The names that lead to each matching value. The items of a list share one path.
fn paths_to<'a>(json: &'a Value, matches: &dyn Fn(&Value) -> bool) -> BTreeSet<Vec<&'a str>> {
    let mut paths = match json {
        Value::Array(items) => items
            .iter()
            .flat_map(|item| paths_to(item, matches))
            .collect(),
        Value::Object(entries) => {
            let below = entries.iter().flat_map(|(name, value)| {
                paths_to(value, matches)
                    .into_iter()
                    .map(move |path| (name, path))
            });
            below
                .map(|(name, path)| [&[name.as_str()], &path[..]].concat())
                .collect()
        }
        _ => BTreeSet::new(),
    };
    paths.extend(matches(json).then(Vec::new));
    paths
}

/// How many values there are at such a path.
fn count_at(view: View<'_>, path: &[&str]) -> Result<usize, Error> {
    match (view, path) {
        (_, []) => Ok((!view.is_unset()).into()),
        (View::List(list), _) => list.items().map(|item| count_at(item.view()?, path)).sum(),
        (_, [name, below @ ..]) => view
            .entry(name)
            .map_or(Ok(0), |entry| count_at(entry.node.view()?, below)),
    }
}
