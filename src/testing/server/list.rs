//! Lists, whole or in pages.

use std::ops::Bound;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::StatusCode;
use serde::Serialize;
use serde_json::{Value, json};

use super::route::Target;
use super::{Answer, Server, options};
use crate::testing::Request;
use crate::testing::failure::{Cause, Failure, Result};
use crate::testing::object::{Form, Shown};
use crate::testing::selector::Selector;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct List<'a> {
    api_version: &'a str,
    kind: &'a str,
    metadata: Value,
    items: Vec<Shown<'a>>,
}

/// Where a page starts. All the pages of a list show one revision.
struct Cursor {
    revision: u64,
    /// The key of the last object of the page before.
    after: String,
}

impl Cursor {
    fn token(&self) -> String {
        URL_SAFE_NO_PAD.encode(format!("{} {}", self.revision, self.after))
    }

    fn of_token(token: &str) -> Option<Self> {
        let text = String::from_utf8(URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
        let (revision, after) = text.split_once(' ')?;
        Some(Self {
            revision: revision.parse().ok()?,
            after: after.to_owned(),
        })
    }
}

impl Server {
    pub(super) fn list(&self, request: &Request, target: &Target) -> Result<Answer> {
        let resource = &target.resource;
        let selector = Selector::of(request, resource, &target.namespace)?;
        options::number(request, "timeoutSeconds")?;
        let limit = options::number(request, "limit")?;
        let limit = limit
            .and_then(|limit| usize::try_from(limit).ok())
            .filter(|limit| *limit > 0);
        let Cursor { revision, after } = self.cursor(request, limit.is_some())?;

        let snapshot = self.store.snapshot(&resource.collection, revision)?;
        let mut selected = Vec::new();
        for (key, stored) in
            snapshot.range::<str, _>((Bound::Excluded(after.as_str()), Bound::Unbounded))
        {
            selected.extend(
                selector
                    .select(resource, stored)?
                    .map(|object| (*key, object)),
            );
        }
        let mut metadata = json!({"resourceVersion": revision.to_string()});
        if resource.is_custom() && target.form == Form::Whole {
            metadata["continue"] = "".into();
        }
        if let Some(limit) = limit.filter(|limit| *limit < selected.len()) {
            let after = selected[limit - 1].0.to_owned();
            metadata["continue"] = Cursor { revision, after }.token().into();
            if selector.is_empty() {
                metadata["remainingItemCount"] = (selected.len() - limit).into();
            }
            selected.truncate(limit);
        }

        let list_kind = resource.list_kind();
        let (api_version, kind, form) = match target.form {
            Form::Metadata => (
                "meta.k8s.io/v1",
                "PartialObjectMetadataList",
                Form::Metadata,
            ),
            _ if resource.is_custom() => (&*resource.api_version, &*list_kind, Form::Whole),
            _ => (&*resource.api_version, &*list_kind, Form::Untyped),
        };
        Ok(Answer::ok(List {
            api_version,
            kind,
            metadata,
            items: selected
                .iter()
                .map(|(_, object)| object.shown(form))
                .collect(),
        }))
    }

    fn cursor(&self, request: &Request, is_paged: bool) -> Result<Cursor> {
        let matching = request.parameter("resourceVersionMatch");
        let token = request.parameter("continue");
        let version = request.parameter("resourceVersion");
        let forbidden = |why| Some(Cause::forbidden("resourceVersionMatch", why));
        let cause = match (matching.as_deref(), version.as_deref()) {
            _ if request.flag("sendInitialEvents").is_some() => Some(Cause::forbidden(
                "sendInitialEvents",
                "it is only for a watch",
            )),
            (Some(_), None) => forbidden("it needs a resourceVersion"),
            (Some(_), _) if token.is_some() => forbidden("it cannot go with continue"),
            (Some("Exact"), Some("0")) => forbidden("Exact cannot go with the resourceVersion 0"),
            (None | Some("Exact" | "NotOlderThan"), _) => None,
            (Some(other), _) => Some(Cause::unsupported(
                "resourceVersionMatch",
                other,
                &["Exact", "NotOlderThan", ""],
            )),
        };
        options::check(request, cause.as_slice())?;

        let is_exact = matching.map_or(is_paged, |matching| matching == "Exact");
        match (token, self.reached_revision(request)?) {
            (Some(_), Some(_)) => Err(Failure::bad_request(
                "specifying resource version is not allowed when using continue",
            )),
            (Some(token), None) => Cursor::of_token(&token)
                .ok_or_else(|| Failure::bad_request("invalid continue token")),
            (None, asked) => Ok(Cursor {
                revision: asked.filter(|_| is_exact).unwrap_or(self.store.revision()),
                after: String::new(),
            }),
        }
    }

    /// The revision that a read names, which must not lie ahead.
    pub(super) fn reached_revision(&self, request: &Request) -> Result<Option<u64>> {
        let current = self.store.revision();
        match named_revision(request)? {
            Some(asked) if asked > current => {
                let message =
                    format!("Timeout: Too large resource version: {asked}, current: {current}");
                let cause = Cause::new("ResourceVersionTooLarge", "", "Too large resource version");
                Err(Failure::new(StatusCode::GATEWAY_TIMEOUT, message).with_causes(&[cause]))
            }
            asked => Ok(asked),
        }
    }
}

/// `None` also for 0, which stands for any.
pub(super) fn named_revision(request: &Request) -> Result<Option<u64>> {
    let Some(text) = request.parameter("resourceVersion") else {
        return Ok(None);
    };
    match text.parse() {
        Ok(revision) => Ok(Some(revision).filter(|revision| *revision > 0)),
        Err(error) => Err(Failure::bad_request(format_args!(
            "invalid resourceVersion {text:?}: {error}"
        ))),
    }
}
