//! A successful response, and what a call makes of it.

use std::sync::Arc;

use kube::core::ObjectMeta;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Call, Secrets};
use crate::client::applied::{Applied, Outcome};
use crate::client::error::ApplyError;
use crate::fields::path::unquote;

/// A successful response that holds an object.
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
    pub fn predicted(&self, reply: Reply, object: &serde_json::Value) -> Result<Reply, ApplyError> {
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
        Ok(Applied {
            object,
            outcome: reply.outcome,
            warnings: reply.warnings,
            reason: None,
            is_secret: self.target.is_secret(),
        })
    }

    pub fn skipped<K>(&self, object: K) -> Applied<K> {
        tracing::debug!("skipped: nothing would change");
        Applied {
            object,
            outcome: Outcome::Skipped,
            warnings: Vec::new(),
            reason: None,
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
