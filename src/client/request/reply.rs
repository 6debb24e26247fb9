//! A successful response, and what a call makes of it.

use std::sync::Arc;

use kube::core::ObjectMeta;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Call, Secrets, redact};
use crate::client::applied::{Applied, Outcome};
use crate::client::error::ApplyError;
use crate::fields::PathSet;
use crate::fields::path::unquote;
use crate::schema::Schema;
use crate::value::recode;
use crate::walk::remove_sent;

/// A successful response that holds an object.
#[derive(Clone)]
pub(crate) struct Reply {
    pub outcome: Outcome,
    pub metadata: ObjectMeta,
    pub warnings: Vec<String>,
    pub json: Arc<[u8]>,
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(default)]
    metadata: ObjectMeta,
}

impl Call<'_> {
    pub fn reply(
        &self,
        outcome: Outcome,
        json: Arc<[u8]>,
        warnings: Vec<String>,
    ) -> Result<Reply, ApplyError> {
        Ok(Reply {
            outcome,
            metadata: self.parse::<Envelope>(&json)?.metadata,
            warnings,
            json,
        })
    }

    /// The same reply, with another object in it.
    pub fn predicted(&self, reply: Reply, object: &Value) -> Result<Reply, ApplyError> {
        self.reply(
            reply.outcome,
            object.to_string().into_bytes().into(),
            reply.warnings,
        )
    }

    pub fn object<K: DeserializeOwned>(&self, reply: &Reply) -> Result<K, ApplyError> {
        self.parse(&reply.json)
    }

    pub fn applied<K: DeserializeOwned>(&self, reply: Reply) -> Result<Applied<K>, ApplyError> {
        let object = self.object(&reply)?;
        let is_secret = self.target.is_secret();
        let (warnings, withheld_warnings) = match is_secret {
            true => (
                reply
                    .warnings
                    .iter()
                    .map(|text| redact::withhold_warning(text))
                    .collect(),
                reply.warnings,
            ),
            false => (reply.warnings, Vec::new()),
        };
        Ok(Applied {
            object,
            outcome: reply.outcome,
            warnings,
            withheld_warnings,
            reason: None,
            changed: (reply.outcome != Outcome::Applied)
                .then_some(reply.outcome != Outcome::Skipped),
            is_secret,
        })
    }

    /// Like [`Self::applied`], and compares the answer with what the call saw before.
    pub fn compared<K: DeserializeOwned + Serialize>(
        &self,
        reply: Reply,
    ) -> Result<Applied<K>, ApplyError> {
        let mut applied = self.applied::<K>(reply)?;
        applied.changed = applied.changed.or_else(|| {
            // Both sides go through the type, so that both lack what it cannot hold.
            let Ok(before) = serde_json::from_slice::<K>(&self.progress.before()?) else {
                return Some(true);
            };
            Some(self.is_change(recode(&before).ok()?, recode(&applied.object).ok()?))
        });
        Ok(applied)
    }

    /// Takes the caller's copy for the object before the call.
    pub fn saw(&self, copy: &impl Serialize) {
        if let Ok(json) = serde_json::to_vec(copy) {
            self.progress.saw(json.into());
        }
    }

    fn is_change(&self, mut before: Value, mut after: Value) -> bool {
        let version = |object: &Value| object["metadata"]["resourceVersion"].clone();
        if version(&before) == version(&after) && !self.dry_run {
            return false;
        }
        let mut ignored = PathSet::default();
        // The items of a list lack the first two.
        for path in [
            &["apiVersion"][..],
            &["kind"],
            &["metadata", "resourceVersion"],
            &["metadata", "managedFields"],
        ] {
            ignored.union(PathSet::of_fields(path));
        }
        if self.target.kind.has_status && self.target.subresource.is_empty() {
            ignored.union(PathSet::of_fields(&["status"]));
        }
        for object in [&mut before, &mut after] {
            remove_sent(object, &ignored, Schema::Unknown);
        }
        before != after
    }

    pub fn skipped<K>(&self, object: K) -> Applied<K> {
        tracing::debug!("skipped: nothing would change");
        Applied {
            object,
            outcome: Outcome::Skipped,
            warnings: Vec::new(),
            withheld_warnings: Vec::new(),
            reason: None,
            changed: Some(false),
            is_secret: self.target.is_secret(),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T, ApplyError> {
        let failed = |error| {
            self.failed(kube::Error::SerdeError(
                Secrets::new(&self.target, None).parse_error(error),
            ))
        };
        serde_json::from_slice(json).map_err(failed)
    }
}

/// The texts of a `Warning` header: `299 - "text" "date"`, or several of those with commas between.
pub(crate) fn in_header(header: &str) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut rest = header;
    while let Some((text, after)) = rest.find('"').and_then(|start| unquote(&rest[start..])) {
        warnings.push(text);
        rest = unquote(after.trim_start()).map_or(after, |(_date, after)| after);
    }
    warnings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_no_warning() {
        let date = r#""Sat, 25 Aug 2012 23:34:45 GMT""#;
        assert_eq!(
            in_header(&format!(
                r#"299 - "a, \"b\"" {date}, 299 - "c",299 host "d" {date}"#
            )),
            [r#"a, "b""#, "c", "d"]
        );
    }
}
