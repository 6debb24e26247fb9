//! Applying the members, stage by stage.

use std::collections::HashMap;
use std::pin::Pin;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::core::{DynamicObject, ObjectMeta};
use tokio::time::{Instant, sleep};
use tracing::Instrument;

use super::claim::Claim;
use super::listing::Listing;
use super::member::{Member, Wanted};
use super::record::PART_OF;
use super::stage::Stage;
use super::verdict::{Set, is_marked_to_keep};
use super::{Bundle, side_by_side};
use crate::client::applied::{Applied, Outcome};
use crate::client::error::{ApplyError, FieldConflict};
use crate::client::guarded::{self, WriteGuard, WriteVerdict};
use crate::client::recreate::DecisionGuard;
use crate::client::request::{Progress, Target};
use crate::generated::apimachinery::pkg::apis::meta::v1::ObjectMetaApply;
use crate::schema::ObjectId;
use crate::types::ApplyConfiguration;

const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(20))
    .with_max_delay(Duration::from_millis(500))
    .without_max_times();
/// The server goes by a CRD's old schema for a moment, and no status shows when that ends.
const SCHEMA_LAG: Duration = Duration::from_secs(3);

type Written = Result<Applied<DynamicObject>, ApplyError>;

/// What became of the members so far.
#[derive(Default)]
pub(super) struct Results {
    /// Each with the number of its manifest.
    pub applied: HashMap<ObjectId, (usize, Applied<DynamicObject>)>,
    pub failures: Vec<ApplyError>,
    /// The webhooks and policies that were not created, since what they rely on may have failed.
    pub held_back: Vec<ObjectId>,
}

/// Applies members of one set. Before the claim, that is only the parent's own Namespace.
pub(super) struct Writer<'a> {
    pub bundle: &'a Bundle,
    pub set: &'a Set<'a>,
    pub claim: Option<&'a Claim<'a>>,
}

impl Writer<'_> {
    /// Fails only if the claim is lost. `results` may have members already.
    pub async fn apply_all(
        &self,
        wanted: &Wanted,
        listing: &Listing,
        results: &mut Results,
    ) -> Result<(), ApplyError> {
        let mut unresolved = wanted.unresolved.iter();
        let mut may_lack_backend = unresolved.any(|(id, _)| Stage::of(id) <= Stage::Workloads);
        for stage in wanted.stages() {
            let mut members = Vec::new();
            for member in stage
                .iter()
                .filter(|it| !results.applied.contains_key(&it.id))
            {
                let is_held = member.stage == Stage::Admission && may_lack_backend;
                match is_held && !matches!(self.find(member).await, Ok(Some(_))) {
                    true => results.held_back.push(member.id.clone()),
                    false => members.push(member),
                }
            }
            let began = Instant::now();
            let writes = members.iter().map(|member| {
                let definition = member
                    .definition
                    .as_ref()
                    .and_then(|it| results.applied.get(it));
                self.apply_when_served(
                    member,
                    listing.copy_of(member),
                    definition.map(|it| &it.1),
                    began,
                )
            });
            let written = side_by_side(writes.collect()).await;
            for (member, written) in members.into_iter().zip(written) {
                match written {
                    Ok(applied) => drop(
                        results
                            .applied
                            .insert(member.id.clone(), (member.number, applied)),
                    ),
                    Err(error) if self.set.is_lost_claim(&error) => return Err(error),
                    Err(error) => {
                        may_lack_backend |= member.stage <= Stage::Workloads;
                        results.failures.push(error);
                    }
                }
            }
        }
        Ok(())
    }

    /// The object that has a member's name, whoever it belongs to.
    pub async fn find(&self, member: &Member) -> Result<Option<ObjectMeta>, ApplyError> {
        let (kind, progress) = (member.configuration.__kind(), Progress::default());
        let applier = &self.bundle.applier;
        let call = applier.call_for(&kind, &member.configuration, &progress)?;
        Ok(call.find().await?.map(|read| read.metadata))
    }

    pub async fn apply(&self, member: &Member, copy: Option<&DynamicObject>) -> Written {
        let configuration = &member.configuration;
        let (kind, progress) = (configuration.__kind(), Progress::default());
        let options = &self.set.choices.options;
        let call = options.configure(self.bundle.applier.call_for(
            &kind,
            configuration,
            &progress,
        )?)?;
        let written = async {
            match copy
                .filter(|copy| guarded::is_settled(&call, configuration, *copy, options, self))
            {
                Some(copy) => Ok(call.skipped(copy.clone())),
                None => guarded::write(&call, configuration, options, self).await,
            }
        };
        written.instrument(call.span("apply_member")).await
    }

    /// Tries again while the server has yet to take in `definition`, the CRD that this run applied.
    async fn apply_when_served(
        &self,
        member: &Member,
        copy: Option<&DynamicObject>,
        definition: Option<&Applied<DynamicObject>>,
        began: Instant,
    ) -> Written {
        let mut pauses = PAUSES.build();
        loop {
            let (definition, mut error) = match (definition, self.apply(member, copy).await) {
                (Some(definition), Err(error)) => (definition, error),
                (_, written) => return written,
            };
            let is_changed =
                definition.outcome == Outcome::Applied && definition.changed() != Some(false);
            let may_pass = match &mut error {
                ApplyError::NotFound {
                    is_kind: true,
                    missing,
                    ..
                } => {
                    let (is_final, obstacle) = self.obstacle_to(&definition.object).await;
                    *missing += &obstacle;
                    !is_final && began.elapsed() < self.bundle.timeout
                }
                ApplyError::Invalid { .. } => is_changed && began.elapsed() < SCHEMA_LAG,
                _ => false,
            };
            match pauses.next().filter(|_| may_pass) {
                Some(pause) => sleep(pause).await,
                None => return Err(error),
            }
        }
    }

    /// Why a CRD is not served, as far as its status tells, and whether no wait can help.
    async fn obstacle_to(&self, crd: &DynamicObject) -> (bool, String) {
        let crds = kube::Api::<CustomResourceDefinition>::all(self.bundle.applier.client().clone());
        let now = crds
            .get(crd.metadata.name.as_deref().unwrap_or_default())
            .await;
        let conditions = now
            .ok()
            .and_then(|crd| crd.status?.conditions)
            .unwrap_or_default();
        let unmet = ["NamesAccepted", "Established"]
            .into_iter()
            .find_map(|type_| {
                conditions
                    .iter()
                    .find(|it| it.type_ == type_ && it.status == "False")
            });
        unmet.map_or_else(Default::default, |unmet| {
            let [reason, message] =
                [&unmet.reason, &unmet.message].map(|it| it.as_deref().unwrap_or_default());
            let obstacle = format!(" (its CRD is not {}: {reason}: {message})", unmet.type_);
            (unmet.type_ == "NamesAccepted", obstacle)
        })
    }
}

impl DecisionGuard for Writer<'_> {
    fn check_current(&self) -> Pin<Box<dyn Future<Output = Result<(), ApplyError>> + Send + '_>> {
        match self.claim {
            Some(claim) => claim.check_current(),
            None => Box::pin(async { Ok(()) }),
        }
    }
}

impl WriteGuard for Writer<'_> {
    const CHECKS_EACH_WRITE: bool = true;

    fn judge(&self, target: &Target<'_>, live: &ObjectMeta) -> Result<WriteVerdict, ApplyError> {
        self.set.judge_wanted(target.id(), live)
    }

    /// A member's configuration has its marks from the start.
    fn mark(
        &self,
        _: &Target<'_>,
        _: &mut ObjectMetaApply,
        _: &ObjectMeta,
    ) -> Result<(), ApplyError> {
        Ok(())
    }

    fn is_marked(&self, live: &ObjectMeta) -> bool {
        self.set.is_applied(live)
    }

    fn label(&self) -> &str {
        PART_OF
    }

    fn overrules(&self, _: &FieldConflict) -> bool {
        false
    }

    /// The option is for all members at once, so it must not reach one that is marked to be kept.
    fn may_recreate(&self, live: &ObjectMeta) -> bool {
        !is_marked_to_keep(live)
    }
}
