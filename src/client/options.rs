//! What a caller can ask of a call. All four builders hold one `Options`.

use crate::client::applier::Applier;
use crate::client::error::ApplyError;
use crate::client::recreate::Recreate;
use crate::client::request::{Call, target};
use crate::types::Migration;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub force: bool,
    pub dry_run: bool,
    pub if_absent: bool,
    pub migration: Option<Migration>,
    pub recreate: Option<Recreate>,
}

impl Options {
    pub fn of(applier: &Applier) -> Self {
        Self {
            force: applier.force,
            ..Self::default()
        }
    }

    /// The call with these options. Fails on one that its endpoint cannot follow.
    pub fn configure<'a>(&self, call: Call<'a>) -> Result<Call<'a>, ApplyError> {
        let subresource = call.target.subresource;
        if !subresource.is_empty() {
            target::check_segment("subresource", subresource)?;
            for (option, is_set) in [
                ("if_absent", self.if_absent),
                ("recreate", self.recreate.is_some()),
            ] {
                if is_set {
                    return Err(ApplyError::bad_input(format!(
                        "`{option}` creates an object, which the subresource {subresource:?} of {} cannot do",
                        call.target.id()
                    )));
                }
            }
        }
        Ok(Call {
            force: self.force,
            dry_run: self.dry_run,
            ..call
        })
    }
}
