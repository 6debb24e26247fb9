//! Getting one request to the server, and its answer back.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http::header::RETRY_AFTER;
use http::{Request, Response, StatusCode};
use kube::Client;
use kube::core::Status;

use super::Progress;

/// With their pauses, these attempts outlast a server that is away for a second or two.
const MAX_UNANSWERED: u32 = 10;

pub(super) type Answer = kube::Result<Response<Arc<[u8]>>>;

/// kube may send the request again after a 429, a 503 or a 504, and does not tell.
pub(super) async fn send(client: &Client, request: Request<kube::client::Body>) -> Answer {
    // `Client::request` would hide the status code and the warnings.
    let (head, body) = client.send(request).await?.into_parts();
    Ok(Response::from_parts(
        head,
        (*body.collect_bytes().await?).into(),
    ))
}

/// Sends a write that is pinned to a resourceVersion, and repeats it in kube's place, so that the call
/// knows of each attempt that may have landed.
pub(super) async fn send_edit(
    client: &Client,
    request: Request<Vec<u8>>,
    progress: &Progress,
) -> Answer {
    let mut unanswered = 0;
    loop {
        let (head, bytes) = request.clone().into_parts();
        let answer = send(
            client,
            Request::from_parts(head, not_for_resending(bytes).await?),
        )
        .await;
        match answer.as_ref().map(|answer| answer.status().as_u16()) {
            Ok(429) => {}
            Ok(503 | 504) | Err(_) => {
                progress.wrote(true);
                unanswered += 1;
            }
            Ok(_) => return answer,
        }
        if unanswered > MAX_UNANSWERED || !progress.retries.wait(retry_after(&answer)).await {
            return answer;
        }
    }
}

/// Reads a document of discovery. `None` is a 404. kube would repeat the request for minutes after
/// the 503 of a group that is down.
#[cfg(feature = "bundle")]
pub(crate) async fn get_once<T: serde::de::DeserializeOwned>(
    client: &Client,
    path: String,
) -> kube::Result<Option<T>> {
    let request = Request::get(path).body(not_for_resending(Vec::new()).await?);
    let answer = send(client, request.map_err(kube::Error::HttpError)?).await?;
    match answer.status() {
        StatusCode::NOT_FOUND => Ok(None),
        code if code.is_success() => {
            serde_json::from_slice(answer.body()).map_err(kube::Error::SerdeError)
        }
        code => Err(kube::Error::Api(status_of(code, answer.body()).boxed())),
    }
}

/// kube resends only a body that it can clone. It cannot clone a response's, and has no other way to make one such.
async fn not_for_resending(bytes: Vec<u8>) -> kube::Result<kube::client::Body> {
    let echo = tower::service_fn(async |request: Request<kube::client::Body>| {
        Ok::<_, Infallible>(Response::new(request.into_body()))
    });
    let echoed = Client::new(echo, "")
        .send(Request::new(bytes.into()))
        .await?;
    Ok(echoed.into_body())
}

fn retry_after(answer: &Answer) -> Duration {
    let header = answer
        .as_ref()
        .ok()
        .and_then(|answer| answer.headers().get(RETRY_AFTER));
    let seconds = header.and_then(|header| header.to_str().ok()?.parse().ok());
    Duration::from_secs(seconds.unwrap_or_default())
}

pub(super) fn status_of(code: StatusCode, body: &[u8]) -> Status {
    // A proxy in between answers in its own words.
    let status = serde_json::from_slice(body)
        .ok()
        .filter(|status: &Status| status.code != 0);
    status.unwrap_or_else(|| {
        Status::failure(String::from_utf8_lossy(body).trim(), "").with_code(code.as_u16())
    })
}
