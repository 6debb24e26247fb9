//! One apply, with the migration and the recreate that its options allow.

use crate::client::applied::{Applied, Outcome, Why};
use crate::client::error::ApplyError;
use crate::client::migrate::Plan;
use crate::client::recreate::{Recreate, Recreation};
use crate::client::request::{Body, Call, Reply};
use crate::client::{emptied, migrate};
use crate::types::{ApplyConfiguration, Migration};

/// What an apply may do about an object that does not take its body as it is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Options<'a> {
    pub migration: Option<&'a Migration>,
    pub recreate: Option<&'a Recreate>,
    /// A recreate fails if somebody else creates the object first.
    pub never_takes_over: bool,
}

impl Options<'_> {
    /// Succeeds only if the apply is known to change nothing.
    pub fn check_settled<A: ApplyConfiguration>(
        &self,
        call: &Call<'_>,
        configuration: &A,
        live: &A::Object,
    ) -> Result<(), Why> {
        let copy = call.snapshot::<A>(live);
        copy.check_settled(configuration)?;
        match self.migration {
            Some(migration)
                if (Plan {
                    migration,
                    target: &call.target,
                })
                .is_pending(copy.metadata) =>
            {
                Err(Why::Migration)
            }
            _ => Ok(()),
        }
    }

    /// Applies a configuration's body, and remembers the answer.
    pub async fn send<A: ApplyConfiguration>(
        self,
        call: &Call<'_>,
        configuration: &A,
        mut body: Body,
    ) -> Result<Applied<A::Object>, ApplyError> {
        let applied = call.applied(self.apply(call, &mut body).await?)?;
        if !call.dry_run {
            call.snapshot::<A>(&applied.object).remember(
                configuration,
                &body,
                applied.outcome != Outcome::Applied,
            );
        }
        Ok(applied)
    }

    /// Migration comes first: it can make a change possible in place.
    pub async fn apply(self, call: &Call<'_>, body: &mut Body) -> Result<Reply, ApplyError> {
        match (self.apply_in_place(call, body).await, self.recreate) {
            (Err(refusal), Some(recreate)) => {
                Box::pin(
                    Recreation {
                        call,
                        body,
                        options: self,
                        recreate,
                    }
                    .run(refusal),
                )
                .await
            }
            (result, _) => result,
        }
    }

    pub async fn apply_in_place(
        self,
        call: &Call<'_>,
        body: &mut Body,
    ) -> Result<Reply, ApplyError> {
        match self.migration {
            Some(migration) => Box::pin(migrate::apply(call, body, migration)).await,
            None => Box::pin(emptied::apply(call, body)).await,
        }
    }
}
