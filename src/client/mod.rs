//! All of the crate's I/O.

mod applier;
mod apply;
mod body;
mod call;
mod discover;
mod emptied;
mod error;
mod field_owner;
mod finalizer;
mod manager;
mod memory;
mod migrate;
mod modify;
mod recreate;
mod refusal;
mod retry;
mod scale;
mod settled;
mod target;
mod yaml;

pub use applier::{Applied, Applier, Outcome};
pub use apply::Apply;
pub use error::{ApplyError, FieldConflict, InvalidField};
pub use field_owner::with_field_owner;
pub use modify::Modify;
pub use recreate::{LastState, Recreate, RecreateRefusal, RecreateStage};
pub use scale::ApplyScale;

/// What the builders turn into when they are awaited.
type Pending<'a, K> =
    std::pin::Pin<Box<dyn Future<Output = Result<Applied<K>, ApplyError>> + Send + 'a>>;
