//! The proof that reads no object: an apply that was skipped before, at the same resourceVersion.

use std::hash::{Hash, Hasher};

use super::Snapshot;
use crate::client::applied::Reason;
use crate::client::request::Proof;
use crate::value::{AsNode, hash};

impl Snapshot<'_> {
    /// Asks `judge` for a reason to apply, unless it found none for the same configuration and options
    /// at this version of the object. `call` tells apart callers that make different bodies of those.
    /// With no `options` it always asks.
    pub fn unless_skipped_before(
        &self,
        call: &str,
        configuration: &dyn AsNode,
        options: Option<impl Hash>,
        judge: impl FnOnce() -> Option<Reason>,
    ) -> Option<Reason> {
        let options = options.filter(|_| self.doubt().is_none());
        let proof = options.and_then(|options| self.proof_of_skip(call, configuration, options));
        let Some(proof) = proof else {
            return judge();
        };
        if self.memory.has(self.target, proof) {
            return None;
        }
        let reason = judge();
        if reason.is_none() {
            self.memory.replace(self.target, proof);
        }
        reason
    }

    fn proof_of_skip(
        &self,
        call: &str,
        configuration: &dyn AsNode,
        options: impl Hash,
    ) -> Option<Proof> {
        let known = |text: &'_ Option<String>| text.as_ref().is_some_and(|it| !it.is_empty());
        let version = [&self.metadata.uid, &self.metadata.resource_version];
        if !version.into_iter().all(known) {
            return None;
        }
        let mut write = self.memory.hasher();
        hash(configuration.as_node().view().ok()?, &mut write).ok()?;
        (self.target.manager, &self.target.kind.api_version, options).hash(&mut write);
        Some(Proof {
            topic: self.memory.topic(call, self.target),
            state: self.memory.hash_one(version),
            write: write.finish(),
            is_certain: true,
        })
    }
}
