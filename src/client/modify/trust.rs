//! How far a cache's copy of an object can be trusted by an edit.

use std::hash::{Hash, Hasher};

use crate::client::request::Proof;
use crate::client::skip::Snapshot;
use crate::fields::entries;
use crate::value::{Canonical, Error, Source, View};
use crate::walk::Live;

/// How far a caller's copy can stand in for the server's object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Trust {
    /// It lacks something that the manager owns, or its `managedFields`. An edit must not see it.
    None,
    /// It can show that an edit changes nothing.
    ToSkip,
    /// Each owned value is as the server has it.
    ToWrite,
}

impl Snapshot<'_> {
    pub fn trust(&self) -> Trust {
        let is_lossless = self.target.kind.is_built_in() || matches!(self.live, Live::Dynamic(_));
        // A cache may have dropped just our entry.
        let mut is_plain = false;
        let walked = self
            .target
            .extraction(self.live, self.metadata)
            .walk_checked(&mut |owned| {
                is_plain = holds_only_plain(owned)? && is_lossless;
                Ok(())
            });
        match walked {
            Ok(fidelity) if fidelity.is_exact() && is_plain => Trust::ToWrite,
            Ok(fidelity) if !fidelity.is_partial() => Trust::ToSkip,
            _ if self.is_known_whole() => Trust::ToSkip,
            _ => Trust::None,
        }
    }

    /// Notes that the server's object is just this, so that what it lacks is no cache's doing.
    pub fn remember_whole(&self) {
        if let Ok(proof) = self.proof_of_whole() {
            self.memory.replace(self.target, proof);
        }
    }

    /// [`Self::remember_whole`], for an answer of which nobody has asked yet. Most need no such note.
    pub fn remember_if_partial(&self) {
        if self.trust() == Trust::None {
            self.remember_whole();
        }
    }

    pub fn is_known_whole(&self) -> bool {
        self.proof_of_whole()
            .is_ok_and(|proof| self.memory.has(self.target, proof))
    }

    fn proof_of_whole(&self) -> Result<Proof, Error> {
        let mut state = self.values(View::Absent)?;
        let entry = self
            .target
            .entry_in(self.metadata)
            .and_then(|entry| entry.fields_v1.as_ref());
        (
            &self.metadata.resource_version,
            entries(self.metadata).len(),
            entry.map(|fields| &fields.0),
        )
            .hash(&mut state);
        let topic = self.memory.topic("whole", self.target);
        Ok(Proof {
            topic,
            state: state.finish(),
            write: 0,
            is_certain: true,
        })
    }
}

/// False for a value that a cache could have slimmed down unseen: a zero, or one that is owned as a whole.
///
/// It visits every value, since the walk finds what the copy lacks only where it goes.
fn holds_only_plain(owned: &Source<'_>) -> Result<bool, Error> {
    let mut is_plain = true;
    let mut visit = |part: &Source<'_>| holds_only_plain(part).map(|plain| is_plain &= plain);
    match owned.view {
        View::List(_) if owned.is_partial() => owned.items(&mut visit)?,
        _ if owned.is_partial() => owned.entries(&mut |_, value| visit(value))?,
        leaf => return Ok(leaf.is_scalar() && !Canonical::of(leaf)?.is_zero()),
    }
    Ok(is_plain)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{live, target};
    use crate::client::request::Memory;

    #[test]
    fn how_far_a_copy_is_trusted() {
        let target = target("example.com/v1 Rule");
        let mine = [("me", "Apply", json!({"f:spec": {"f:a": {}}}))];
        let theirs = [("other", "Apply", json!({"f:spec": {"f:a": {}}}))];
        for (spec, entries, expected) in [
            (json!({"a": "x"}), &mine[..], Trust::ToWrite),
            (json!({"a": ""}), &mine, Trust::ToSkip),
            (json!({"a": ["x"]}), &mine, Trust::ToSkip),
            (json!({"a": "x"}), &theirs, Trust::ToSkip),
            (json!({}), &mine, Trust::None),
            (json!({"a": "x"}), &[], Trust::None),
        ] {
            let memory = Memory::default();
            let object = live(&target, json!({"spec": spec}), entries);
            let copy = Snapshot {
                memory: &memory,
                target: &target,
                live: Live::Dynamic(&object),
                metadata: &object.metadata,
            };
            assert_eq!(copy.trust(), expected, "{spec}");
            copy.remember_whole();
            assert_ne!(copy.trust(), Trust::None, "{spec}");
        }
    }
}
