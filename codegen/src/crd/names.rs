//! Tells apart names that collide, by a rule that does not depend on their order in the input.
//!
//! The claimants are ranked, and the first keeps the plain name. Each other one gets a suffix made
//! from its own name on the wire, so it does not change when a third claimant comes or goes.

use std::collections::HashSet;

use heck::ToLowerCamelCase;

use crate::model::{Source, Struct};
use crate::naming;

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
        let suffix = format!("{:04x}", fnv1a(&claim.identity) & 0xffff);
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

/// Written out because the result is part of users' code, and so must never change.
fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

fn snake_suffixed(name: &str, suffix: &str) -> String {
    format!("{}_{suffix}", name.trim_end_matches('_'))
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

/// Gives the structs of one module, and their fields, their final names.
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
    let mut tables = HashSet::new();
    for (lowered, name) in structs.iter_mut().zip(names) {
        // Tables are private, so any unique name will do.
        lowered.table = naming::table(&name) + "_FIELDS";
        while !tables.insert(lowered.table.clone()) {
            lowered.table.push('_');
        }
        lowered.name = name;
        assign_fields(lowered, notes);
    }
}

fn assign_fields(owner: &mut Struct, notes: &mut Vec<String>) {
    let has_metadata = owner.has_metadata();
    let path = path_of(owner).to_owned();
    let declared = owner.fields.iter().map(|field| {
        let rank = match field.wire.as_str() {
            "apiVersion" | "kind" | "metadata" => 0,
            wire if is_conventional(wire) => 1,
            _ => 2,
        };
        Claim {
            rank: (rank, 0),
            identity: field.wire.clone(),
            shown: format!("{path}.{}", field.wire),
            plain: field.ident.clone(),
        }
    });
    let rest = owner.rest.iter().map(|rest| Claim {
        rank: (3, 0),
        identity: "*".to_owned(),
        shown: format!("the map of the undeclared entries of {path}"),
        plain: rest.ident.clone(),
    });
    let claims: Vec<_> = declared.chain(rest).collect();
    let occupies = |name: &str| {
        vec![
            name.to_owned(),
            naming::builder(name, has_metadata) + "()",
            naming::editor(name) + "()",
        ]
    };
    let names = resolve(&claims, snake_suffixed, &occupies, notes);
    owner
        .fields
        .iter_mut()
        .chain(&mut owner.rest)
        .zip(names)
        .for_each(|(field, name)| field.ident = name);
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
