//! The one budget of attempts that all the steps of a call share.

use std::iter::Zip;
use std::ops::RangeFrom;
use std::sync::Mutex;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

use super::lock;
use crate::client::error::ApplyError;

/// Enough for fifty writers of one object to all get through.
const MAX_ATTEMPTS: u32 = 30;
/// Only an undo may use these, so that it has some left when the call has run out.
const RESERVE: u32 = 6;

/// The jitter keeps the losers of one race from meeting in the next. It can double a pause.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_micros(2500))
    .with_max_delay(Duration::from_millis(500))
    .without_max_times()
    .with_jitter();

/// The number of each failure, with the pause after it.
type Pauses = Zip<RangeFrom<u32>, ExponentialBackoff>;

/// Most calls never fail, so the pauses are made at the first failure.
#[derive(Default)]
pub(crate) struct Retries(Mutex<Option<Box<Pauses>>>);

impl Retries {
    /// Counts an attempt that needs no pause, and tells whether another is allowed.
    pub fn count_attempt(&self) -> bool {
        self.next_pause(MAX_ATTEMPTS).is_some()
    }

    /// Pauses if `error` says that a race was lost and attempts remain, and else gives it back.
    pub async fn after(&self, error: ApplyError) -> Result<(), ApplyError> {
        match error {
            ApplyError::Stale { .. } => self.pause(error, MAX_ATTEMPTS).await,
            _ => Err(error),
        }
    }

    /// Like [`Self::after`], with the reserve, and for any error that may pass.
    pub async fn after_failed_undo(&self, error: ApplyError) -> Result<(), ApplyError> {
        match error.is_retryable() {
            true => self.pause(error, MAX_ATTEMPTS + RESERVE).await,
            false => Err(error),
        }
    }

    /// Pauses for at least this long if another attempt is allowed, and tells whether it is.
    pub async fn wait(&self, at_least: Duration) -> bool {
        let Some(pause) = self.next_pause(MAX_ATTEMPTS) else {
            return false;
        };
        tokio::time::sleep(pause.max(at_least)).await;
        true
    }

    async fn pause(&self, error: ApplyError, attempts: u32) -> Result<(), ApplyError> {
        let Some(pause) = self.next_pause(attempts) else {
            return Err(error);
        };
        tracing::debug!(%error, "trying again");
        tokio::time::sleep(pause).await;
        Ok(())
    }

    fn next_pause(&self, attempts: u32) -> Option<Duration> {
        let mut pauses = lock(&self.0);
        let pauses = pauses.get_or_insert_with(|| Box::new((1..).zip(PAUSES.build())));
        let (failures, pause) = pauses.next()?;
        (failures < attempts).then_some(pause)
    }
}
