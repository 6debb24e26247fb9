//! What every call is made of: its target, its body, its requests and what their answers mean.

mod body;
mod call;
mod fetched;
mod fingerprint;
mod list;
mod lock;
pub(crate) mod manager;
mod memory;
pub(crate) mod patch;
mod progress;
mod redact;
mod reply;
mod retry;
pub(crate) mod status;
pub(crate) mod stored;
pub(crate) mod target;
mod transmit;
mod write_log;

pub(crate) use body::Body;
pub(crate) use call::{Call, JSON_PATCH, MERGE_PATCH};
pub(crate) use fetched::Fetched;
pub(crate) use fingerprint::Fingerprint;
pub(crate) use list::Collection;
pub(crate) use lock::lock;
pub(crate) use memory::{Memory, Proof};
pub(crate) use progress::Progress;
pub(crate) use redact::Secrets;
pub(crate) use reply::Reply;
pub(crate) use retry::Retries;
pub(crate) use target::Target;
#[cfg(feature = "bundle")]
pub(crate) use transmit::get_once;
pub(crate) use write_log::{WriteLog, WriteLogs, Written};
