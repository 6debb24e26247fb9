//! What a run would do, found by dry runs.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display, Formatter};

use serde_json::Value;

use super::apply::Choices;
use super::claim::Parent;
use super::discovery::Discovery;
use super::listing::Listing;
use super::member::{self, Member};
use super::prune::Prune;
use super::write::Writer;
use super::{Bundle, side_by_side};
use crate::client::apply::Intent;
use crate::client::error::ApplyError;
use crate::client::guarded::WriteGuard;
use crate::client::pruned::Pruned;
use crate::client::request::Progress;
use crate::schema::ObjectId;
use crate::types::{ApplyConfiguration, Diff};

/// What a run of a [`Bundle`] would do. It prints only what would change, and no Secret's value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BundleDiff {
    /// One for each manifest, in their order.
    ///
    /// `None` stands for a member that is unchecked: the server can try it only once another member
    /// has been applied, such as its Namespace or its CRD.
    pub members: Vec<(ObjectId, Option<Diff>)>,
    /// What would be deleted or spared.
    pub pruned: Pruned,
}

impl BundleDiff {
    /// Whether the run is known to change and delete nothing.
    pub fn is_empty(&self) -> bool {
        let mut diffs = self.members.iter().map(|(_, diff)| diff.as_ref());
        self.pruned.deleted.is_empty() && diffs.all(|diff| diff.is_some_and(Diff::is_empty))
    }
}

pub(super) async fn run(
    bundle: &Bundle,
    manifests: Vec<serde_json::Result<Value>>,
    choices: &Choices,
) -> Result<BundleDiff, ApplyError> {
    let parent = Parent::new(bundle, choices, false)?;
    let (set, client) = (&parent.set, bundle.applier.client());
    let mut discovery = Discovery::new(client);
    let wanted = member::resolve(bundle, manifests, &mut discovery).await?;
    let record = parent.record_for(parent.read().await?.as_ref(), &wanted.extent(), "");
    let mut listing = Listing::of(client, &set.id, &record.extent, &wanted, &mut discovery).await;
    let writer = Writer {
        bundle,
        set,
        claim: None,
    };

    let (mut members, mut failures) = (Vec::new(), std::mem::take(&mut listing.failures));
    let mut earlier = Earlier::default();
    for stage in wanted.stages() {
        let diffs = stage
            .iter()
            .map(|member| of_member(&writer, member, &listing));
        for (member, diff) in stage.iter().zip(side_by_side(diffs.collect()).await) {
            let diff = match diff {
                Ok(diff) => Some(diff),
                Err(error) if earlier.may_cure(member, &error) => None,
                Err(error) => {
                    failures.push(error);
                    continue;
                }
            };
            if diff.as_ref().is_none_or(|diff| !diff.is_empty()) {
                earlier.add(member, listing.objects.contains_key(&member.id));
            }
            members.push((member.number, (member.id.clone(), diff)));
        }
    }
    let pruned = match choices.keeps_unwanted {
        true => Pruned::default(),
        false => Prune::new(set, &wanted, &listing, HashSet::new()).predict(),
    };
    failures.splice(..0, wanted.unresolved.into_iter().map(|(_, error)| error));
    if !failures.is_empty() {
        return Err(ApplyError::BundleUnfinished {
            object: bundle.parent(),
            failures,
            members: Vec::new(),
            held_back: Vec::new(),
            pruned: Box::default(),
        });
    }
    members.sort_by_key(|(number, _)| *number);
    let members = members.into_iter().map(|(_, member)| member).collect();
    Ok(BundleDiff { members, pruned })
}

async fn of_member(
    writer: &Writer<'_>,
    member: &Member,
    listing: &Listing,
) -> Result<Diff, ApplyError> {
    let (configuration, applier) = (&member.configuration, &writer.bundle.applier);
    let (kind, progress) = (configuration.__kind(), Progress::default());
    let mut options = writer.set.choices.options.clone();
    let call = options.configure(applier.call_for(&kind, configuration, &progress)?)?;
    let live = match listing.copy_of(member) {
        Some(copy)
            if Intent::new(&call, configuration, &options)?
                .reason_to_send(&call, copy)
                .is_none() =>
        {
            return Ok(Diff::default());
        }
        Some(copy) => Some(copy.metadata.clone()),
        None => writer.find(member).await?,
    };
    if let Some(live) = &live {
        writer.judge(&call.target, live)?;
        options.recreate = options.recreate.filter(|_| writer.may_recreate(live));
    }
    applier
        .apply(configuration)
        .with_options(options)
        .diff()
        .await
}

/// The members so far that the run would write. A dry run knows nothing of them.
#[derive(Default)]
struct Earlier {
    changed: HashSet<ObjectId>,
    /// By name, the kinds of those that are new to the set.
    new: HashMap<String, Vec<String>>,
}

impl Earlier {
    fn add(&mut self, member: &Member, exists: bool) {
        self.changed.insert(member.id.clone());
        if let Some(name) = member.id.name().filter(|_| !exists) {
            let kinds = self.new.entry(name.to_owned()).or_default();
            kinds.push(member.id.kind().to_lowercase());
        }
    }

    /// Whether the refusal is about the member's CRD, or names a new member and its kind.
    fn may_cure(&self, member: &Member, error: &ApplyError) -> bool {
        let has_new_schema = member
            .definition
            .as_ref()
            .is_some_and(|it| self.changed.contains(it));
        match (error, error.status()) {
            (ApplyError::NotFound { is_kind: true, .. } | ApplyError::Invalid { .. }, _) => {
                has_new_schema
            }
            (_, Some(status)) if matches!(status.code, 403 | 404) => {
                let message = status.message.to_lowercase();
                let mut words = status.message.split([' ', '"', '/']);
                words.any(|word| {
                    self.new
                        .get(word)
                        .is_some_and(|it| it.iter().any(|kind| message.contains(kind)))
                })
            }
            _ => false,
        }
    }
}

impl Display for BundleDiff {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for (member, diff) in &self.members {
            match diff {
                None => lines.push(format!(
                    "{member}: unchecked, since it needs an earlier member"
                )),
                Some(diff) if diff.is_empty() => {}
                Some(diff) => {
                    lines.push(format!("{member}:"));
                    lines.extend(diff.to_string().lines().map(|line| format!("  {line}")));
                }
            }
        }
        let Pruned {
            deleted,
            spared,
            pending,
        } = &self.pruned;
        for (objects, fate) in [
            (deleted, "would be deleted"),
            (spared, "is no longer wanted, and would be spared"),
            (pending, "is being deleted"),
        ] {
            lines.extend(objects.iter().map(|object| format!("{object}: {fate}")));
        }
        match lines.is_empty() {
            true => f.write_str("no changes"),
            false => f.write_str(&lines.join("\n")),
        }
    }
}
