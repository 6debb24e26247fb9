//! What lies between one life of a controller and the run that answers it.

use std::future::pending;
use std::pin::pin;
use std::time::Duration;

use futures::future::{Either, select};
use futures::{StreamExt, stream};
use http::{Response, StatusCode};
use http_body::Frame;
use http_body_util::StreamBody;
use kube::Client;
use serde_json::json;
use tokio::sync::{mpsc, oneshot, watch};

use crate::testing::Request;
use crate::testing::cluster::Frames;
use crate::testing::failure::Failure;

/// A request that waits for its answer.
pub(super) type Call = (Request, oneshot::Sender<Response<Frames>>);

/// Dropping it leaves the client dead: no request of it is answered, and no watch goes on.
pub(super) struct Wire {
    pub calls: mpsc::UnboundedReceiver<Call>,
    gate: watch::Sender<Gate>,
}

#[derive(Clone, Copy, Default)]
struct Gate {
    is_held: bool,
    /// A watch ends when this moves.
    compactions: u32,
}

impl Wire {
    pub fn new() -> (Self, Client) {
        let (sender, calls) = mpsc::unbounded_channel();
        let service = tower::service_fn(move |request| {
            let sender = sender.clone();
            async move {
                let (answer, answered) = oneshot::channel();
                let _ = sender.send((Request::read(request).await?, answer));
                match answered.await {
                    Ok(response) => Ok::<_, kube::Error>(response),
                    Err(_) => pending().await,
                }
            }
        });
        let gate = watch::Sender::default();
        (Self { calls, gate }, Client::new(service, "default"))
    }

    pub fn hold_events(&self) {
        self.gate.send_modify(|gate| gate.is_held = true);
    }

    /// Delivers the events that were held back, or loses them.
    pub fn release_events(&self, are_lost: bool) {
        self.gate.send_modify(|gate| {
            gate.is_held = false;
            gate.compactions += u32::from(are_lost);
        });
    }

    /// Puts a watch under the gate. Each of its events comes `lag` late.
    pub fn gated(&self, events: Frames, lag: Duration) -> Frames {
        let gate = self.gate.subscribe();
        let opened_at = gate.borrow().compactions;
        let frames = stream::unfold(Some((events, gate)), move |state| async move {
            let (mut events, mut gate) = state?;
            let is_lost = |gate: &Gate| gate.compactions != opened_at;
            let frame = match select(pin!(wait(&mut gate, is_lost)), events.next()).await {
                Either::Left(_) => None,
                Either::Right((frame, _)) => frame,
            };
            if !lag.is_zero() {
                tokio::time::sleep(lag).await;
            }
            // A watch that has run its time ends, held or not.
            let now = wait(&mut gate, |gate| !gate.is_held || frame.is_none()).await;
            match is_lost(&now) {
                true => Some((Ok(Frame::data(expired().into())), None)),
                false => Some((frame?, Some((events, gate)))),
            }
        });
        StreamBody::new(frames.fuse().boxed())
    }
}

/// Never ends once the wire has been dropped.
async fn wait(gate: &mut watch::Receiver<Gate>, until: impl FnMut(&Gate) -> bool) -> Gate {
    let reached = gate.wait_for(until).await.map(|gate| *gate).ok();
    match reached.filter(|_| gate.has_changed().is_ok()) {
        Some(gate) => gate,
        None => pending().await,
    }
}

fn expired() -> String {
    let status = Failure::new(StatusCode::GONE, "too old resource version").to_json();
    format!("{}\n", json!({"type": "ERROR", "object": status}))
}
