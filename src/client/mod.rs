//! Requests, and the order in which each call makes them.

mod applier;
mod apply;
mod call;
mod cures;
mod diff;
mod discover;
mod editing;
mod emptied;
mod field_owner;
mod finalizer;
mod list;
mod migrate;
mod modify;
mod recreate;
mod reply;
mod retry;
mod scale;

pub use applier::{Applied, Applier, Outcome};
pub use apply::Apply;
pub(crate) use call::Call;
pub(crate) use cures::Cures;
pub use field_owner::with_field_owner;
pub use modify::Modify;
pub(crate) use reply::Reply;
pub(crate) use retry::Retries;
pub use scale::ApplyScale;

use crate::decide::ApplyError;

/// What the builders turn into when they are awaited.
pub(crate) type Pending<'a, K> =
    std::pin::Pin<Box<dyn Future<Output = Result<Applied<K>, ApplyError>> + Send + 'a>>;
