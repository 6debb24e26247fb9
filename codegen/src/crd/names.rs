//! Tells apart types and modules whose names collide, whatever their order in the input.
//!
//! The claimants are ranked, and the first keeps the plain name. Each other one gets a suffix made
//! from its own name on the wire, so it does not change when a third claimant comes or goes.

use std::collections::{HashMap, HashSet};

use heck::ToLowerCamelCase;

use super::members;
use crate::collisions::{self, snake_suffixed};
use crate::model::{Constant, Source, Struct};
use crate::{constants, naming};

struct Claim {
    /// Lower goes first. Equal ranks go by `identity`.
    rank: (usize, usize),
    /// What the suffix is made from.
    identity: String,
    /// For the note.
    shown: String,
    plain: String,
}

/// The name for each claim. `occupies` lists all that taking a name would use up.
fn resolve(
    claims: &[Claim],
    suffixed: fn(&str, &str) -> String,
    occupies: &dyn Fn(&str) -> Vec<String>,
    notes: &mut Vec<String>,
) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut take = |name: &str| {
        let names = occupies(name);
        let is_free = names.iter().all(|name| !taken.contains(name));
        if is_free {
            taken.extend(names);
        }
        is_free
    };
    let mut order: Vec<usize> = (0..claims.len()).collect();
    order.sort_by_key(|&index| (claims[index].rank, &claims[index].identity));
    // Every plain name is handed out before any suffix, so that a suffix never displaces one.
    order.retain(|&index| !take(&claims[index].plain));

    let mut names: Vec<_> = claims.iter().map(|claim| claim.plain.clone()).collect();
    for index in order {
        let claim = &claims[index];
        let name = &mut names[index];
        let suffix = collisions::suffix(&claim.identity);
        *name = suffixed(name, &suffix);
        while !take(name) {
            *name = suffixed(name, &suffix);
        }
        notes.push(format!(
            "{} collides with another name, so it is called {}",
            claim.shown,
            occupies(name)[0]
        ));
    }
    names
}

/// The module for each group, or for each version of a group.
pub(super) fn modules<'a>(
    names: impl Iterator<Item = &'a String>,
    notes: &mut Vec<String>,
) -> Vec<String> {
    let claim = |name: &String| Claim {
        rank: (0, 0),
        identity: name.clone(),
        shown: name.clone(),
        plain: naming::snake_identifier(name),
    };
    resolve(
        &names.map(claim).collect::<Vec<_>>(),
        snake_suffixed,
        &|name| vec![name.to_owned()],
        notes,
    )
}

/// Gives the structs of one module, and their members, their final names.
pub(super) fn assign(structs: &mut [Struct], notes: &mut Vec<String>) {
    let claim = |lowered: &Struct| Claim {
        // A kind goes before a nested type, and a shallow type before a deep one.
        rank: match &lowered.source {
            Source::Crd { steps, .. } => (
                steps.len(),
                steps.iter().filter(|step| !is_conventional(step)).count(),
            ),
            Source::BuiltIn => (0, 0),
        },
        identity: lowered.id.clone(),
        shown: path_of(lowered).to_owned(),
        plain: lowered.name.clone(),
    };
    let claims: Vec<_> = structs.iter().map(claim).collect();
    let names = resolve(
        &claims,
        |name, suffix| format!("{name}X{suffix}"),
        &|name| vec![naming::apply_type(name)],
        notes,
    );
    let mut rivals: HashMap<String, Vec<Constant>> = HashMap::new();
    for (lowered, name) in structs.iter().zip(&names) {
        if lowered.name != *name {
            let of_name = rivals.entry(lowered.name.clone()).or_default();
            of_name.extend(constants::of(lowered, &[]));
        }
    }
    let mut tables = HashSet::new();
    for (lowered, name) in structs.iter_mut().zip(names) {
        // Tables are private, so any unique name will do.
        lowered.table = naming::table(&name) + "_FIELDS";
        while !tables.insert(lowered.table.clone()) {
            lowered.table.push('_');
        }
        let rivals = rivals.remove(&name).unwrap_or_default();
        lowered.name = name;
        let path = path_of(lowered).to_owned();
        members::assign(lowered, &path, &rivals, notes);
    }
}

/// Whether a name is the plain camelCase of its words: `proxyUrl`, and not `proxyURL`.
fn is_conventional(wire: &str) -> bool {
    wire == naming::words(wire).join("_").to_lower_camel_case()
}

fn path_of(lowered: &Struct) -> &str {
    match &lowered.source {
        Source::Crd { path, .. } => path,
        Source::BuiltIn => &lowered.name,
    }
}
