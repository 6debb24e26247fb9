//! The guarded write.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::Resource;
use kube::core::ObjectMeta;
use serde_json::json;

use crate::client::applied::{Applied, Reason};
use crate::client::apply::Intent;
use crate::client::error::{ApplyError, FieldConflict};
use crate::client::migrate::{Migrator, Plan};
use crate::client::options::{Options, Pending};
use crate::client::recreate::DecisionGuard;
use crate::client::request::{Body, Call, Reply, Target, stored};
use crate::fields::{EntryExt, PathSet, entries};
use crate::generated::apimachinery::pkg::apis::meta::v1::ObjectMetaApply;
use crate::types::ApplyConfiguration;
use crate::walk::ExtractErrorKind;

/// Says which objects may be written, and how ours are marked.
pub(crate) trait WriteGuard: DecisionGuard {
    /// Whether the decision is checked before each write, and not only before an adoption or a delete.
    const CHECKS_EACH_WRITE: bool = false;

    /// Fails for an object that is neither to be written nor to be used.
    fn judge(&self, target: &Target<'_>, live: &ObjectMeta) -> Result<WriteVerdict, ApplyError>;

    /// Gives a configuration the marks of ours, for a write over `live`.
    fn mark(
        &self,
        target: &Target<'_>,
        metadata: &mut ObjectMetaApply,
        live: &ObjectMeta,
    ) -> Result<(), ApplyError>;

    /// Whether the object has the marks just as a write would leave them.
    fn is_marked(&self, live: &ObjectMeta) -> bool;

    /// The key of the label among the marks.
    fn label(&self) -> &str;

    /// Whether the conflict is about a mark, which is ours to set even without force.
    fn overrules(&self, conflict: &FieldConflict) -> bool;

    /// Whether the option `recreate` holds for this object.
    fn may_recreate(&self, _live: &ObjectMeta) -> bool {
        true
    }
}

/// What is done with an object that has the wanted name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WriteVerdict {
    /// It is ours.
    Write,
    /// It is nobody's, and becomes ours.
    Adopt,
    /// It is not ours, and is returned as it is.
    Use,
}

pub(crate) fn controller_of(object: &ObjectMeta) -> Option<&OwnerReference> {
    object
        .owner_references
        .iter()
        .flatten()
        .find(|reference| reference.controller == Some(true))
}

/// Whether the manager's `Apply` entry owns the label. A copy of an object has the label, and not that entry.
pub(crate) fn has_applied_label(object: &ObjectMeta, manager: &str, key: &str) -> bool {
    let owned = || {
        let entry = entries(object)
            .iter()
            .find(|entry| entry.is_apply_by(manager, ""))?;
        ["metadata", "labels", key]
            .iter()
            .try_fold(entry.field_set().ok()?, |set, name| set.field(name).ok()?)
    };
    owned().is_some()
}

/// Applies a configuration with the guard's marks.
// Boxed out of line, so that a caller whose object is settled pays for none of it.
#[inline(never)]
pub(crate) fn write<'a, A: ApplyConfiguration>(
    call: &'a Call<'a>,
    configuration: &'a A,
    options: &'a Options,
    guard: &'a impl WriteGuard,
) -> Pending<'a, A::Object> {
    let write = Guarded {
        configuration,
        options,
        guard,
    };
    Box::pin(async move { write.send(call).await })
}

/// Whether a copy shows that [`write`] would have nothing to do. An error is left for that to find again.
#[cfg(any(feature = "bundle", feature = "runtime"))]
pub(crate) fn is_settled<A: ApplyConfiguration>(
    call: &Call<'_>,
    configuration: &A,
    copy: &A::Object,
    options: &Options,
    guard: &impl WriteGuard,
) -> bool {
    let write = Guarded {
        configuration,
        options,
        guard,
    };
    let snapshot = call.snapshot::<A>(copy);
    let judge = || {
        let reason = match options.if_absent {
            true => write.reason_to_send(call, configuration, copy),
            false => write
                .marked(call, copy.meta())
                .and_then(|wanted| write.reason_to_send(call, &wanted, copy)),
        };
        reason.unwrap_or(Some(Reason::Unserializable))
    };
    let reason = match guard.judge(&call.target, copy.meta()) {
        Ok(WriteVerdict::Write) => {
            snapshot.unless_skipped_before("guarded", configuration, options.for_skip(), judge)
        }
        Ok(WriteVerdict::Use) => snapshot.doubt(),
        Ok(WriteVerdict::Adopt) | Err(_) => return false,
    };
    reason.is_none()
}

struct Guarded<'a, A, G> {
    configuration: &'a A,
    options: &'a Options,
    guard: &'a G,
}

impl<A: ApplyConfiguration, G: WriteGuard> Guarded<'_, A, G> {
    fn reason_to_send(
        &self,
        call: &Call<'_>,
        wanted: &A,
        live: &A::Object,
    ) -> Result<Option<Reason>, ApplyError> {
        let reason = Intent::new(call, wanted, self.options)?.reason_to_send(call, live);
        let is_migrating =
            || self.options.if_absent && self.migration(call).is_pending(live.meta());
        Ok(reason
            .or_else(|| is_migrating().then_some(Reason::Migration))
            .or_else(|| (!self.guard.is_marked(live.meta())).then_some(Reason::Unlabelled)))
    }

    async fn send(&self, call: &Call<'_>) -> Result<Applied<A::Object>, ApplyError> {
        let mut live = call.for_uid(None).find().await?;
        loop {
            let written = match &live {
                Some(read) => self.write_over(call, read).await,
                None => self.create(call).await,
            };
            let error = match written {
                Err(error) if may_have_lost_race(&error, call) => error,
                done => return done,
            };
            let now = call.for_uid(None).find().await?;
            let pinned = live
                .as_ref()
                .and_then(|read| read.metadata.resource_version.as_deref());
            call.after_race(error, pinned, now.as_ref()).await?;
            live = now;
        }
    }

    async fn create(&self, call: &Call<'_>) -> Result<Applied<A::Object>, ApplyError> {
        let wanted = self.marked(call, &ObjectMeta::default())?;
        // A new object needs no option, but a bad path must not wait for the next round to be found.
        self.options.plan(&call.target, &wanted)?;
        let mut body = Body::new(&wanted, &call.target)?.create_only();
        let options = Options::default();
        let intent = Intent::new(call, &wanted, &options)?;
        if G::CHECKS_EACH_WRITE {
            self.guard.check_current().await?;
        }
        Box::pin(intent.write(call, &mut body, None, Some(Reason::NoCopy))).await
    }

    async fn write_over(
        &self,
        call: &Call<'_>,
        read: &Reply,
    ) -> Result<Applied<A::Object>, ApplyError> {
        call.target.check_uid(&read.metadata)?;
        let verdict = self.guard.judge(&call.target, &read.metadata)?;
        if verdict == WriteVerdict::Use {
            return Ok(call.skipped(call.object(read)?));
        }
        let wanted = self.marked(call, &read.metadata)?;
        // The write may well mend what the type cannot read.
        let live = call.object::<A::Object>(read).ok();
        let reason = match &live {
            Some(live) => match self.reason_to_send(call, &wanted, live)? {
                None => return Ok(call.skipped(live.clone())),
                reason => reason,
            },
            None => Some(Reason::Unreadable(ExtractErrorKind::WrongType)),
        };

        if G::CHECKS_EACH_WRITE || verdict == WriteVerdict::Adopt {
            self.guard.check_current().await?;
        }

        let call = &call.for_uid(read.metadata.uid.as_deref());
        let body = Body::new(&wanted, &call.target)?;
        if !self.options.if_absent {
            body.check_version(&read.metadata, &call.target)?;
        }
        let read = &match verdict {
            WriteVerdict::Write => self.with_entries(call, read).await?,
            _ => read.clone(),
        };
        let mut options = self.options.clone();
        options
            .recreate
            .take_if(|_| !self.guard.may_recreate(&read.metadata));
        let intent = Intent::new(call, &wanted, &options)?.guarded_by(self.guard);
        let mut call = *call;
        loop {
            let written = match self.options.if_absent {
                true => self.write_marks(&call, read, reason.clone()).await,
                false => {
                    Box::pin(intent.write(
                        &call,
                        &mut body.pinned_to(&read.metadata),
                        live.as_ref(),
                        reason.clone(),
                    ))
                    .await
                }
            };
            match &written {
                // The write is pinned, so force meets no conflict but these.
                Err(ApplyError::Conflict { conflicts, .. })
                    if !call.force
                        && !conflicts.is_empty()
                        && conflicts
                            .iter()
                            .all(|conflict| self.guard.overrules(conflict)) =>
                {
                    call.force = true
                }
                _ => return written,
            }
        }
    }

    /// Gives an object that has lost its entries one of ours. Otherwise the server makes up a manager,
    /// `before-first-apply`, which owns all our fields too and conflicts with each later change.
    async fn with_entries(&self, call: &Call<'_>, read: &Reply) -> Result<Reply, ApplyError> {
        // These ask for the fields of that manager.
        let takes_over = self.options.migration.is_some() || !self.options.exclusive.is_empty();
        if takes_over || !entries(&read.metadata).is_empty() {
            return Ok(read.clone());
        }
        let label = PathSet::of_fields(&["metadata", "labels", self.guard.label()]);
        call.set_entries(&call.target.with_owned(&[], label), &read.metadata)
            .await
    }

    /// Changes no value but the marks. The fields of a migration's old managers become ours, and stay.
    async fn write_marks(
        &self,
        call: &Call<'_>,
        read: &Reply,
        reason: Option<Reason>,
    ) -> Result<Applied<A::Object>, ApplyError> {
        let plan = &self.migration(call);
        let migrator = Migrator { call, plan };
        let moved = match plan.takes_nothing() {
            true => None,
            false => Box::pin(migrator.move_now(read)).await?,
        };
        let read = moved.as_ref().map_or(read, |moved| &moved.after);
        let written = async {
            call.apply(&self.marks_only(call, read)?.pinned_to(&read.metadata))
                .await
        }
        .await;
        if let (Err(_), Some(moved)) = (&written, &moved) {
            migrator.undo(moved).await;
        }
        Ok(Applied {
            reason,
            ..call.compared(written?)?
        })
    }

    /// All that we own in the object, as the server has it, with our marks.
    fn marks_only(&self, call: &Call<'_>, read: &Reply) -> Result<Body, ApplyError> {
        let owned = stored::extract_as_stored(&call.target, &call.object(read)?)?;
        let mut body = Body::of_json(owned, &call.target);
        let mut metadata = serde_json::from_value(body.0["metadata"].take())
            .map_err(|error| call.failed(kube::Error::SerdeError(error)))?;
        self.guard
            .mark(&call.target, &mut metadata, &read.metadata)?;
        body.0["metadata"] = json!(metadata);
        Ok(body)
    }

    fn marked(&self, call: &Call<'_>, live: &ObjectMeta) -> Result<A, ApplyError> {
        let mut marked = self.configuration.clone();
        self.guard.mark(&call.target, marked.metadata_mut(), live)?;
        Ok(marked)
    }

    fn migration<'c>(&'c self, call: &Call<'c>) -> Plan<'c> {
        Plan::new(call.target, self.options.migration.as_ref())
    }
}

/// Whether the object that was read may have changed or gone since. A configuration with a uid wants no other.
fn may_have_lost_race(error: &ApplyError, call: &Call<'_>) -> bool {
    let is_gone = call.target.uid.is_none() && matches!(error, ApplyError::Gone { .. });
    (is_gone || error.may_be_lost_race()) && error.object() == Some(&call.target.id())
}
