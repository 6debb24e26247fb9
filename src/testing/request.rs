//! A request, as a test sees it.

use std::fmt;

use bytes::Bytes;
use http::header::AsHeaderName;
use http::{HeaderMap, Method, Uri};
use serde_json::Value;

use super::json;

/// A request that a [`FakeCluster`](super::FakeCluster) received.
///
/// `Debug` shows the method and the URI, and never the body.
#[derive(Clone, PartialEq, Eq)]
pub struct Request {
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
    /// How many requests its log had forgotten. Without this, a full log of equal requests would
    /// look the same after one more.
    forgotten: u64,
}

impl Request {
    pub(super) async fn read(request: http::Request<kube::client::Body>) -> kube::Result<Self> {
        let (head, body) = request.into_parts();
        Ok(Self {
            method: head.method,
            uri: head.uri,
            headers: head.headers,
            body: body.collect_bytes().await?,
            forgotten: 0,
        })
    }

    pub(super) fn after(self, forgotten: u64) -> Self {
        Self { forgotten, ..self }
    }

    /// The method, which compares with a string such as `"PATCH"`.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// The path and the query.
    pub fn uri(&self) -> &Uri {
        &self.uri
    }

    /// The body as it was sent.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// Whether the request asks for a change: it is neither a read nor a dry run.
    pub fn is_write(&self) -> bool {
        !self.method.is_safe() && self.dry_run().is_empty()
    }

    /// `""` if there is none.
    pub(super) fn header(&self, name: impl AsHeaderName) -> &str {
        let value = self.headers.get(name).and_then(|value| value.to_str().ok());
        value.unwrap_or_default()
    }

    fn parameters(&self, name: &str) -> impl Iterator<Item = String> {
        form_urlencoded::parse(self.uri.query().unwrap_or_default().as_bytes())
            .filter(move |(key, _)| key == name)
            .map(|(_, value)| value.into_owned())
    }

    /// The first value of a query parameter, unless that is empty.
    pub(super) fn parameter(&self, name: &str) -> Option<String> {
        self.parameters(name)
            .next()
            .filter(|value| !value.is_empty())
    }

    /// The server takes any value but two for true.
    pub(super) fn flag(&self, name: &str) -> Option<bool> {
        let value = self.parameters(name).next()?;
        Some(value != "0" && !value.eq_ignore_ascii_case("false"))
    }

    /// The values of the option `dryRun`. A delete with a body has its options there.
    pub(super) fn dry_run(&self) -> Vec<String> {
        if self.method == Method::DELETE && !self.body.is_empty() {
            let options: Value = serde_json::from_slice(&self.body).unwrap_or_default();
            return json::texts(&options["dryRun"]);
        }
        self.parameters("dryRun").collect()
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.uri)
    }
}
