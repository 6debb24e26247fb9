//! Tells apart the members of one struct whose names collide, so that no name ever changes its meaning.
//!
//! Each member tries one name after another, and goes on claiming those that it has given up. It takes
//! the first that no other member claims. A new member only adds claims, so it can make an old name
//! vanish, but can never get it.

use std::collections::HashMap;

pub(crate) struct Member {
    pub plain: String,
    /// What to try before a suffix.
    pub second_choice: Option<String>,
    /// What the suffix is made from. It differs among the members that can give way.
    pub identity: String,
    /// The member keeps its plain name, and only others give way.
    pub is_fixed: bool,
}

impl Member {
    fn candidate(&self, attempt: usize, suffixed: fn(&str, &str) -> String) -> String {
        let suffix = match (attempt, &self.second_choice) {
            (0, _) => return self.plain.clone(),
            (1, Some(name)) => return name.clone(),
            (1, None) | (2, Some(_)) => suffix(&self.identity),
            _ => format!("{:08x}", fnv1a(&format!("{attempt} {}", self.identity))),
        };
        suffixed(&self.plain, &suffix)
    }
}

/// The name of each member. `occupies` lists all that taking a name would use up.
pub(crate) fn resolve(
    members: &[Member],
    suffixed: fn(&str, &str) -> String,
    occupies: impl Fn(&str) -> Vec<String>,
) -> Vec<String> {
    let mut names: Vec<_> = members.iter().map(|member| member.plain.clone()).collect();
    let mut attempts = vec![0; members.len()];
    // `None` once a second member has claimed the name.
    let mut sole_claimant: HashMap<String, Option<usize>> = HashMap::new();
    let mut renamed: Vec<usize> = (0..members.len()).collect();
    while !renamed.is_empty() {
        for &index in &renamed {
            for name in occupies(&names[index]) {
                let claimant = sole_claimant.entry(name).or_insert(Some(index));
                claimant.take_if(|first| *first != index);
            }
        }
        let is_contested = |name: &String| sole_claimant[name].is_none();
        renamed = (0..members.len())
            .filter(|&index| !members[index].is_fixed)
            .filter(|&index| occupies(&names[index]).iter().any(is_contested))
            .collect();
        for &index in &renamed {
            attempts[index] += 1;
            names[index] = members[index].candidate(attempts[index], suffixed);
        }
    }
    names
}

/// Four hex digits that depend on nothing but `identity`.
pub(crate) fn suffix(identity: &str) -> String {
    format!("{:04x}", fnv1a(identity) & 0xffff)
}

pub(crate) fn snake_suffixed(name: &str, suffix: &str) -> String {
    format!("{}_{suffix}", name.trim_end_matches('_'))
}

/// Written out because the result is part of users' code, and so must never change.
fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}
