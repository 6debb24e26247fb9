//! A layer in front of the real server that counts requests and injects faults.

use std::sync::{Arc, Mutex};

use http::{Request, Response};
use kube::Client;
use kube::client::Body;
use serde_json::{Value, json};
use tower::BoxError;

/// A request that reached the layer.
#[derive(Clone, Debug)]
pub struct Seen {
    /// Such as `PATCH`.
    pub method: String,
    /// The path and the query.
    pub uri: String,
}

impl Seen {
    /// Whether the request could change something.
    pub fn is_write(&self) -> bool {
        self.method != "GET" && !self.uri.contains("dryRun=All")
    }
}

/// What becomes of a request.
#[derive(Clone, Debug)]
pub enum Fault {
    /// It is answered with this `Status`, and never reaches the server.
    Refuse(Value),
    /// It takes effect, and is then answered with this code, as by a gateway that timed out.
    AnswerLost(u16),
    /// The connection breaks before it is sent.
    Drop,
    /// It takes effect, and the connection breaks before the answer.
    DropAfter,
    /// It takes effect, and is never answered.
    HangAfter,
    /// It takes effect and is sent again, as kube does after a 504. The second answer comes back.
    Resend,
}

impl Fault {
    /// Failing and dropping, before and after the request takes effect.
    pub fn each() -> [Self; 4] {
        [
            Self::Refuse(server_error(500)),
            Self::AnswerLost(500),
            Self::Drop,
            Self::DropAfter,
        ]
    }
}

fn server_error(code: u16) -> Value {
    json!({"kind": "Status", "status": "Failure", "code": code, "reason": "InternalError", "message": "injected"})
}

/// A client that passes through the layer.
#[derive(Clone)]
pub struct Proxy {
    /// The client to give to the code under test.
    pub client: Client,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Proxy {
    /// A layer that only counts.
    pub fn counting(inner: &Client) -> Self {
        Self::new(inner, |_| None)
    }

    /// A layer that asks `plan` about each request, which is the last of those seen so far.
    pub fn new(inner: &Client, plan: impl Fn(&[Seen]) -> Option<Fault> + Send + 'static) -> Self {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&seen);
        let server = inner.clone();
        let service = tower::service_fn(move |request: Request<Body>| {
            let mut log = log.lock().expect("a plan panicked");
            log.push(Seen {
                method: request.method().to_string(),
                uri: request.uri().to_string(),
            });
            forward(server.clone(), request, plan(&log))
        });
        Self {
            client: Client::new(service, inner.default_namespace()),
            seen,
        }
    }

    /// The requests since the last call of this method.
    pub fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut self.seen.lock().expect("a plan panicked"))
    }

    /// The methods of those requests.
    pub fn take_methods(&self) -> Vec<String> {
        self.take().into_iter().map(|seen| seen.method).collect()
    }
}

async fn forward(
    server: Client,
    request: Request<Body>,
    fault: Option<Fault>,
) -> Result<Response<Body>, BoxError> {
    let Some(fault) = fault else {
        return Ok(server.send(request).await?);
    };
    let (head, body) = request.into_parts();
    let body = body.collect_bytes().await?;
    let request = || Request::from_parts(head.clone(), Body::from(body.clone()));
    if matches!(
        fault,
        Fault::AnswerLost(_) | Fault::DropAfter | Fault::HangAfter | Fault::Resend
    ) {
        server
            .send(request())
            .await?
            .into_body()
            .collect_bytes()
            .await?;
    }
    let status = match fault {
        Fault::Refuse(status) => status,
        Fault::AnswerLost(code) => server_error(code),
        Fault::Resend => return Ok(server.send(request()).await?),
        Fault::Drop | Fault::DropAfter => return Err("the connection broke".into()),
        Fault::HangAfter => std::future::pending().await,
    };
    let code = u16::try_from(status["code"].as_u64().unwrap_or(500))?;
    Ok(Response::builder()
        .status(code)
        .body(status.to_string().into_bytes().into())?)
}
