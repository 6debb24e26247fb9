//! A parent from the moment that a round or a bundle is given it.

use kube::Resource;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::stale::Seen;
use crate::client::applier::Applier;
use crate::client::error::ApplyError;
use crate::client::request::{Progress, Reply, WriteLog};
use crate::schema::Kind;

/// A parent as it was given, and what the applier has written to it since.
pub(crate) struct Given {
    version: Option<String>,
    seen: Seen,
    written: WriteLog,
}

impl Given {
    /// Fails unless the parent can be read again.
    pub fn new<K>(applier: &Applier, kind: &Kind<'_>, parent: &K) -> Result<Self, ApplyError>
    where
        K: Resource + Serialize + DeserializeOwned,
    {
        let metadata = parent.meta();
        applier.call_about(kind, metadata, &Progress::default())?;
        Ok(Self {
            version: metadata.resource_version.clone(),
            seen: Seen::of(parent),
            written: applier.log_writes_to(metadata.uid.as_deref().unwrap_or_default()),
        })
    }

    /// Gives the test of whether a read shows the parent as it was given. It is made before the read,
    /// since a write that is answered later may not be in that.
    pub fn before_read(&self) -> impl FnOnce(&Reply) -> bool {
        let writes = self.written.writes();
        move |now| {
            now.metadata.resource_version == self.version || self.seen.leads_to(&writes, &now.json)
        }
    }
}
