//! Bounded retries, for writes that lose a race.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use super::Call;
use crate::client::error::ApplyError;

/// Enough for fifty writers of one object to all get through.
const MAX_ATTEMPTS: u32 = 30;
const ATTEMPTS_AFTER_FAULTS: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Retries {
    failures: u32,
}

impl Retries {
    /// Counts a round that needs no pause, and fails once there have been too many.
    pub fn count_attempt(&mut self, call: &Call<'_>) -> Result<(), ApplyError> {
        self.failures += 1;
        if self.failures < MAX_ATTEMPTS {
            Ok(())
        } else {
            Err(call.target.stale())
        }
    }

    /// Pauses if `error` says that a race was lost and attempts remain, and else gives it back.
    pub async fn after(&mut self, error: ApplyError) -> Result<(), ApplyError> {
        let attempts = if matches!(error, ApplyError::Stale { .. }) {
            MAX_ATTEMPTS
        } else {
            0
        };
        self.pause(error, attempts).await
    }

    /// Like [`Self::after`], and with a few attempts for any other error that may pass.
    pub async fn after_any_passing(&mut self, error: ApplyError) -> Result<(), ApplyError> {
        match error {
            ApplyError::Request { .. } if error.is_retryable() => {
                self.pause(error, ATTEMPTS_AFTER_FAULTS).await
            }
            _ => self.after(error).await,
        }
    }

    async fn pause(&mut self, error: ApplyError, attempts: u32) -> Result<(), ApplyError> {
        self.failures += 1;
        if self.failures >= attempts {
            return Err(error);
        }
        tracing::debug!(
            failures = self.failures,
            %error, "trying again"
        );
        // At random, or the losers of one race would all meet in the next.
        let random_fraction = (RandomState::new().hash_one(()) % 1024) as f64 / 1024.0;
        tokio::time::sleep(
            FIRST_PAUSE
                .saturating_mul(1 << (self.failures - 1))
                .min(LONGEST_PAUSE)
                .mul_f64(random_fraction),
        )
        .await;
        Ok(())
    }
}
