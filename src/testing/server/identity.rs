//! What names a new object, and the namespaces that need no create.

use serde_json::json;

use super::{NAMESPACES, Server};
use crate::testing::builtin::activate_namespace;
use crate::testing::json::text;
use crate::testing::object::{Object, time_text};

/// Every cluster has these. Here each appears with its first object, so that a test can also create it.
pub(super) const SYSTEM_NAMESPACES: [&str; 3] = ["kube-node-lease", "kube-public", "kube-system"];
/// No vowels, so that a generated name spells no word.
const NAME_CHARACTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_LENGTH: u32 = 5;

impl Server {
    /// Gives a new object its uid, its creation time and, if it asks for one, its name.
    pub(super) fn give_identity(&mut self, object: &mut Object) {
        self.uids += 1;
        object.set_meta("uid", uid(self.uids));
        object.set_meta("creationTimestamp", time_text(self.now));
        object.remove_meta("selfLink");
        let prefix: String = text(object.meta("generateName")).chars().take(58).collect();
        if object.name().is_empty() && !prefix.is_empty() {
            object.set_meta("name", prefix + &suffix(self.uids));
        }
    }

    pub(super) fn add_namespace(&mut self, name: &str) {
        let mut namespace = Object {
            content: json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}),
            entries: Vec::new(),
        };
        self.give_identity(&mut namespace);
        activate_namespace(&mut namespace.content);
        self.save(NAMESPACES, namespace);
    }
}

/// A UUID of version 4 to look at. An odd factor gives each count a uid of its own.
fn uid(count: u64) -> String {
    let bits = u128::from(count).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
    let hex = format!("{bits:032x}");
    let [a, b, c, d, e] = [2..10, 10..14, 14..17, 17..20, 20..32].map(|range| &hex[range]);
    format!("{a}-{b}-4{c}-8{d}-{e}")
}

/// The factor is no multiple of 3, so a suffix returns only after all 27^5 of them.
fn suffix(count: u64) -> String {
    let base = NAME_CHARACTERS.len() as u64;
    let number = count.wrapping_mul(8_868_101);
    let digits = (0..SUFFIX_LENGTH).map(|place| number / base.pow(place) % base);
    digits
        .map(|digit| char::from(NAME_CHARACTERS[digit as usize]))
        .collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn uids_and_suffixes_do_not_repeat() {
        for make in [uid, suffix] {
            assert_eq!((1..=20_000).map(make).collect::<HashSet<_>>().len(), 20_000);
        }
        assert_eq!(uid(1), "3779b97f-4a7c-415f-839c-c0605cedc835");
    }
}
