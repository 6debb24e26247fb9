//! Gives each release the known values of those before it, and names their constants.
//!
//! Only a running server publishes enums, and not all of them. A constant does not claim that the list
//! is complete, so a value stays for as long as its field does.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::fixups::Fixups;
use crate::constants;
use crate::model::Struct;

/// The values so far, by schema name and property.
#[derive(Default)]
pub(super) struct KnownValues(BTreeMap<String, BTreeSet<String>>);

impl KnownValues {
    /// Takes the releases from oldest to newest.
    pub fn carry_into(
        &mut self,
        release: &str,
        structs: &mut BTreeMap<String, Struct>,
        fixups: &mut Fixups,
    ) {
        for (id, owner) in structs {
            for field in &mut owner.fields {
                let target = format!("{id}.{}", field.wire);
                let added = fixups.added_values(release, &target);
                let known = self.0.entry(target).or_default();
                let listed = field.values.iter().filter_map(Value::as_str);
                known.extend(listed.chain(added).map(str::to_owned));
                if !known.is_empty() {
                    field.values = known.iter().map(|value| value.as_str().into()).collect();
                }
            }
            owner.constants = constants::of(owner, &[]);
        }
    }
}
